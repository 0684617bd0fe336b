// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {Vault} from "../src/Vault.sol";
import {Test} from "./Base.sol";

contract VaultTest is Test {
    address constant ALICE = address(0xa11ce);
    uint256 constant START = 1_700_000_000;

    Vault vault;

    function setUp() public {
        vm.warp(START);
        vault = new Vault();
        vm.deal(ALICE, 10 ether);
        vm.prank(ALICE);
        vault.deposit{value: 10 ether}();
    }

    function testFuzz_depositsAddUp(uint96 amount) public {
        vm.deal(ALICE, amount);
        vm.prank(ALICE);
        vault.deposit{value: amount}();
        assertEq(vault.balanceOf(ALICE), 10 ether + uint256(amount));
    }

    function test_withdrawIsLockedAtFirst() public {
        vm.warp(START + 6 days);
        vm.expectRevert("locked");
        vm.prank(ALICE);
        vault.withdraw(1 ether);
    }

    function test_withdrawTakesTheFee() public {
        vault.setFee(100);
        vm.warp(START + 8 days);
        vm.prank(ALICE);
        vault.withdraw(1 ether);
        vm.prank(ALICE);
        vault.withdraw(3 ether);
        assertEq(ALICE.balance, 3.96 ether);
        assertEq(vault.balanceOf(ALICE), 6 ether);
        assertEq(vault.fees(), 0.04 ether);
    }

    function test_setFeeHasACeiling() public {
        vm.expectRevert("too high");
        vault.setFee(501);
    }
}
