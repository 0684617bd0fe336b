// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @notice Pledges go to the owner if they reach a goal by a deadline, and otherwise back to the backers.
/// A backer can take its refund twice, by calling again from inside the payment.
/// @custom:fairness actors founder, alice, bob
/// @custom:fairness deploy(5 ether, 7 days)
/// @custom:fairness call pledge() value {1 ether, 3 ether} by alice, bob times 1
/// @custom:fairness receiver bob reenters
/// @custom:fairness always noBackerProfits: net(alice) <= 0 && net(bob) <= 0
/// @custom:fairness can refundable: alice reach net(alice) == 0 when block.timestamp >= deadline && raised < goal despite bob
contract Crowdfund {
    address immutable owner = msg.sender;
    uint256 immutable goal;
    uint256 immutable deadline;
    uint256 raised;
    mapping(address => uint256) pledged;

    constructor(uint256 goal_, uint256 duration) {
        goal = goal_;
        deadline = block.timestamp + duration;
    }

    function pledge() external payable {
        require(block.timestamp < deadline);
        pledged[msg.sender] += msg.value;
        raised += msg.value;
    }

    /// @custom:fairness reverts onlyIfFunded: raised < goal
    function collect() external {
        require(msg.sender == owner && block.timestamp >= deadline && raised >= goal); // scx-allow timestamp
        (bool paid,) = owner.call{value: address(this).balance}("");
        require(paid);
    }

    function refund() external {
        require(block.timestamp >= deadline && raised < goal && pledged[msg.sender] > 0); // scx-allow timestamp
        (bool paid,) = msg.sender.call{value: pledged[msg.sender]}("");
        require(paid);
        pledged[msg.sender] = 0;
    }
}
