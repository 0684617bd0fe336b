// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @notice Pays a reward for an answer. An answer names the reward that it expects.
/// @custom:fairness actors alice, bob
/// @custom:fairness deploy() value 5
/// @custom:fairness call update() value reward - 1 by alice times 1
/// @custom:fairness call submit(42, reward) by bob times 1
/// @custom:fairness ltl answerFirst: !(net(bob) > 0) W (solution != 0)
contract PuzzleFixed {
    address owner = msg.sender;
    uint256 reward;
    uint256 solution;

    constructor() payable {
        reward = msg.value;
    }

    /// @custom:fairness ensures refunded: gained(msg.sender) == int256(seen(reward)) - int256(msg.value)
    function update() external payable {
        require(msg.sender == owner && solution == 0);
        payable(owner).transfer(reward);
        reward = msg.value;
    }

    /// @custom:fairness ensures paidAsSeen: gained(msg.sender) == int256(seen(reward))
    function submit(uint256 answer, uint256 expected) external {
        require(solution == 0 && answer == 42 && reward == expected);
        solution = answer;
        payable(msg.sender).transfer(reward);
    }
}
