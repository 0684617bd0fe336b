// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @notice A remote purchase. Each side locks twice the price, so that both want the deal to end well.
/// If the buyer falls silent, the seller can release the deposits after a while.
/// @custom:fairness actors alice, bob
/// @custom:fairness deploy() value 2 ether
/// @custom:fairness call purchase() value 2 ether by bob
/// @custom:fairness assume alice eventually calls collect
/// @custom:fairness assume alice eventually calls expire
/// @custom:fairness ctl solvent: A[] (state == State.Locked -> address(this).balance == 4 * price)
/// @custom:fairness ctl canComplete: E<> (state == State.Over && net(alice) == int256(price))
/// @custom:fairness ctl sellerIsPaid: state == State.Locked --> net(alice) == int256(price)
/// @custom:fairness ltl noGainBeforeRelease: (net(alice) <= 0) W (state == State.Released)
/// @custom:fairness ltl releaseEndsIt: [] (state == State.Released -> <> (state == State.Over))
contract PurchaseFixed {
    enum State { Offered, Locked, Released, Over }

    address payable immutable seller = payable(msg.sender);
    uint256 immutable price;
    address payable buyer;
    State state;
    uint256 expiry;

    modifier only(address party, State expected) {
        require(msg.sender == party && state == expected);
        _;
    }

    constructor() payable {
        price = msg.value / 2;
        require(2 * price == msg.value);
    }

    /// @custom:fairness ensures abortRefunds: old(state) == State.Offered && state == State.Over && net(seller) == 0
    function abort() external only(seller, State.Offered) {
        state = State.Over;
        seller.transfer(2 * price);
    }

    function purchase() external payable {
        require(state == State.Offered && msg.value == 2 * price);
        buyer = payable(msg.sender);
        state = State.Locked;
        expiry = block.timestamp + 30 days;
    }

    /// @custom:fairness ensures buyerPaysThePrice: net(buyer) == -int256(price)
    function confirmReceipt() external only(buyer, State.Locked) {
        state = State.Released;
        buyer.transfer(price);
    }

    /// @custom:fairness ensures buyerHadTime: block.timestamp > expiry && net(buyer) == -int256(price)
    function expire() external only(seller, State.Locked) {
        require(block.timestamp > expiry); // scx-allow timestamp
        state = State.Released;
        buyer.transfer(price);
    }

    function collect() external only(seller, State.Released) {
        state = State.Over;
        seller.transfer(3 * price);
    }
}
