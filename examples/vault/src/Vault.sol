// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

import {Fees} from "./Fees.sol";

/// @notice Holds ether for a week after each deposit, and takes a fee on the way out.
contract Vault {
    uint256 constant LOCK = 7 days;

    address public immutable owner;
    uint256 public feeRate;
    uint256 public fees;
    mapping(address => uint256) public balanceOf;
    mapping(address => uint256) public unlockTime;

    event Withdrawn(address indexed saver, uint256 amount);

    constructor() {
        owner = msg.sender;
    }

    modifier onlyOwner() {
        require(msg.sender == owner, "not owner");
        _;
    }

    function deposit() external payable {
        balanceOf[msg.sender] += msg.value;
        unlockTime[msg.sender] = block.timestamp + LOCK;
    }

    function withdraw(uint256 amount) external {
        require(block.timestamp >= unlockTime[msg.sender], "locked");
        uint256 fee = Fees.charge(amount, feeRate);
        balanceOf[msg.sender] -= amount;
        fees += fee;
        emit Withdrawn(msg.sender, amount);
        payable(msg.sender).transfer(amount - fee);
    }

    function setFee(uint256 rate) external onlyOwner {
        require(rate <= Fees.MAX_RATE, "too high");
        feeRate = rate;
    }

    function collectFees() external onlyOwner {
        uint256 amount = fees;
        fees = 0;
        payable(owner).transfer(amount);
    }
}
