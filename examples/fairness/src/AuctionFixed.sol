// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @notice An English auction in which bids are binding, and those who are outbid fetch their own refunds.
/// @custom:fairness actors seller, alice, bob, carol
/// @custom:fairness coalition ring = bob, carol
/// @custom:fairness receiver bob rejects
/// @custom:fairness call bid() value {1 ether, 3 ether} by bob, carol times 1
/// @custom:fairness call bid() value 2 ether by alice times 1
/// @custom:fairness call close() by seller
/// @custom:fairness ghost uint256 bestBid = 0
/// @custom:fairness after bid: bestBid = msg.value > bestBid ? msg.value : bestBid
/// @custom:fairness always ringPaysItsBid: (closed && (leader == bob || leader == carol)) -> net(ring) <= -int256(bestBid)
/// @custom:fairness always losersPayNothing: closed -> forall(x: x == leader || net(x) + int256(refunds[x]) >= 0)
contract AuctionFixed {
    address payable immutable beneficiary = payable(msg.sender);
    uint256 immutable end = block.timestamp + 1 days;
    address leader;
    uint256 highestBid;
    mapping(address => uint256) refunds;
    bool closed;

    /// @custom:fairness succeeds canOutbid: block.timestamp < end && msg.value > highestBid
    /// @custom:fairness ensures bidLeads: leader == msg.sender && highestBid == msg.value && msg.value > old(highestBid)
    /// @custom:fairness reverts noLateBid: block.timestamp >= end
    function bid() external payable {
        require(block.timestamp < end && msg.value > highestBid);
        refunds[leader] += highestBid;
        (leader, highestBid) = (msg.sender, msg.value);
    }

    /// @custom:fairness ensures refundedInFull: gained(msg.sender) == int256(old(refunds[msg.sender])) && refunds[msg.sender] == 0
    function withdraw() external {
        uint256 amount = refunds[msg.sender];
        require(amount > 0);
        refunds[msg.sender] = 0;
        payable(msg.sender).transfer(amount);
    }

    /// @custom:fairness ensures sellerIsPaid: gained(beneficiary) == int256(highestBid)
    /// @custom:fairness succeeds closesOnTime: block.timestamp >= end && !closed
    /// @custom:fairness reverts closesOnce: block.timestamp < end || closed
    function close() external {
        require(block.timestamp >= end && !closed); // scx-allow timestamp
        closed = true;
        beneficiary.transfer(highestBid);
    }
}
