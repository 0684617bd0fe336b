// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.28;

/// @notice Rates are in basis points.
library Fees {
    uint256 constant MAX_RATE = 500;

    function charge(uint256 amount, uint256 rate) internal pure returns (uint256) {
        return (amount * rate) / 10_000;
    }
}
