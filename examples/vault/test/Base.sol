// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

interface Vm {
    function deal(address account, uint256 balance) external;
    function expectRevert(bytes calldata reason) external;
    function prank(address sender) external;
    function warp(uint256 timestamp) external;
}

/// @notice The little of forge-std that these tests use.
abstract contract Test {
    Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

    function assertEq(uint256 actual, uint256 expected) internal pure {
        require(actual == expected, "assertEq failed");
    }
}
