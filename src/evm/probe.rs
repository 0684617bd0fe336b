//! How woven code talks to the engine: through two opcodes whose first operand is a marker.
//!
//! On any other EVM, `calldataload` of a marker reads 0, as it does here with no probe.

use std::{cell::RefCell, rc::Rc};

use alloy_primitives::{Address, Bytes, U256};

use super::Block;

/// 96 bits that no real offset starts with.
const MARKER: u128 = 0xb7e1_5c3a_9d04_6f28_c15b_e873;

/// Works in every frame: constructors, static calls and isolated calls too.
pub trait Probe {
    /// `calldataload(marker(site))` yields this.
    fn read(&mut self, site: u32) -> u64;
    /// `returndatacopy(marker(site), a, xor(marker(site), b))` does only this, for its static gas.
    /// The `xor` is there since solc's optimizer drops the first operand where it knows the last to be 0.
    fn report(&mut self, site: u32, a: U256, b: U256);
    /// The one site at which it may read other than 0, if it also ignores all reports. Code runs faster then.
    fn only_site(&self) -> Option<u32> {
        None
    }
    /// A frame has ended by an arithmetic overflow, or by a halt such as running out of gas.
    fn overflowed(&mut self) {}
    /// The code that the transaction runs, such as a test, starts a frame.
    fn sent(&mut self, _sent: Sent, _block: &Block) {}
}

/// A call or a creation.
pub struct Sent {
    pub from: Address,
    pub to: Address,
    pub value: U256,
    pub input: Bytes,
    pub creates: bool,
}

/// The machine outlives any borrow, so the probe's owner shares it, and keeps a handle of the concrete type.
pub type SharedProbe = Rc<RefCell<dyn Probe>>;

pub fn marker(site: u32) -> U256 {
    U256::from(MARKER << 32 | u128::from(site))
}

/// The inverse of [`marker`].
#[inline(always)]
pub fn marked_site(word: &U256) -> Option<u32> {
    let [low, high, third, fourth] = *word.as_limbs();
    let is_marker = high == (MARKER >> 32) as u64 && (low >> 32) as u32 == MARKER as u32 && third | fourth == 0;
    is_marker.then_some(low as u32)
}
