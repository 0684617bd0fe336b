// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @notice A withdrawal is announced and waits two days, in which a guardian can cancel it.
/// Every change of the amount restarts the wait.
/// @custom:fairness actors alice, bob
/// @custom:fairness deploy(bob) value 3 ether
/// @custom:fairness call request({1 ether, 3 ether}) by alice times 2
/// @custom:fairness ghost uint256 announced = 0
/// @custom:fairness after request: announced = block.timestamp
/// @custom:fairness can notStuck: alice reach address(this).balance < old(address(this).balance) when requested > 0
contract TimeVaultFixed {
    uint256 constant DELAY = 2 days;

    address payable immutable owner = payable(msg.sender);
    address immutable guardian;
    uint256 requested;
    uint256 unlocksAt;

    constructor(address guardian_) payable {
        guardian = guardian_;
    }

    /// @custom:fairness succeeds ownerCanRequest: msg.sender == owner && amount > 0 && amount <= address(this).balance
    /// @custom:fairness ensures requestStands: requested == amount && amount <= address(this).balance
    /// @custom:fairness reverts onlyOwnerRequests: msg.sender != owner
    function request(uint256 amount) external {
        require(msg.sender == owner && amount > 0 && amount <= address(this).balance);
        unlocksAt = block.timestamp + DELAY;
        requested = amount;
    }

    /// @custom:fairness succeeds guardianCanCancel: msg.sender == guardian && requested > 0
    /// @custom:fairness ensures cancelled: msg.sender == guardian && requested == 0
    function cancel() external {
        require(msg.sender == guardian && requested > 0);
        requested = 0;
    }

    /// @custom:fairness ensures waited: block.timestamp >= announced + DELAY
    /// @custom:fairness ensures paidOnce: msg.sender == owner && gained(owner) == int256(old(requested)) && requested == 0
    function withdraw() external {
        require(msg.sender == owner && requested > 0 && block.timestamp >= unlocksAt); // scx-allow timestamp
        uint256 amount = requested;
        requested = 0;
        owner.transfer(amount);
    }
}
