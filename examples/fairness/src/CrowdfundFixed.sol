// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @notice Pledges go to the owner if they reach a goal by a deadline, and otherwise back to the backers.
/// A pledge is cleared before it is refunded.
/// @custom:fairness actors founder, alice, bob
/// @custom:fairness deploy(5 ether, 7 days)
/// @custom:fairness call pledge() value {1 ether, 3 ether} by alice, bob times 1
/// @custom:fairness receiver bob reenters
/// @custom:fairness always noBackerProfits: net(alice) <= 0 && net(bob) <= 0
/// @custom:fairness can refundable: alice reach net(alice) == 0 when block.timestamp >= deadline && raised < goal despite bob
contract CrowdfundFixed {
    address immutable owner = msg.sender;
    uint256 immutable goal;
    uint256 immutable deadline;
    uint256 raised;
    mapping(address => uint256) pledged;

    constructor(uint256 goal_, uint256 duration) {
        goal = goal_;
        deadline = block.timestamp + duration;
    }

    /// @custom:fairness succeeds openUntilDeadline: block.timestamp < deadline
    /// @custom:fairness reverts noLatePledge: block.timestamp >= deadline
    function pledge() external payable {
        require(block.timestamp < deadline);
        pledged[msg.sender] += msg.value;
        raised += msg.value;
    }

    /// @custom:fairness reverts onlyIfFunded: raised < goal
    /// @custom:fairness succeeds fundedPaysOut: msg.sender == owner && block.timestamp >= deadline && raised >= goal
    /// @custom:fairness ensures ownerTakesAll: msg.sender == owner && block.timestamp >= deadline && address(this).balance == 0
    function collect() external {
        require(msg.sender == owner && block.timestamp >= deadline && raised >= goal); // scx-allow timestamp
        (bool paid,) = owner.call{value: address(this).balance}("");
        require(paid);
    }

    /// @custom:fairness reverts onlyIfFailed: block.timestamp < deadline || raised >= goal
    function refund() external {
        require(block.timestamp >= deadline && raised < goal && pledged[msg.sender] > 0); // scx-allow timestamp
        uint256 amount = pledged[msg.sender];
        pledged[msg.sender] = 0;
        (bool paid,) = msg.sender.call{value: amount}("");
        require(paid);
    }
}
