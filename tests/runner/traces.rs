//! Hot code runs as traces, which must do just what revm does.

use std::{cell::RefCell, rc::Rc};

use alloy_primitives::{Address, U256};
use proptest::{prelude::*, test_runner::RngSeed};
use revm::bytecode::{Bytecode, opcode as op};

use scx::evm::{Env, Evm, Opcodes, Probe, World, marker};

const CONTRACT: Address = Address::repeat_byte(0xcc);
const BLOCKS: usize = 6;
/// Blocks are padded to it, so that jumps know where they start.
const BLOCK_BYTES: usize = 400;

const SITES: u32 = 4;

/// Turns one site on, and sums up the reports if it wants them.
#[derive(Clone, Debug, PartialEq)]
struct Switch {
    site: u32,
    reports: Option<U256>,
}

impl Probe for Switch {
    fn read(&mut self, site: u32) -> u64 {
        (site == self.site).into()
    }

    fn report(&mut self, site: u32, a: U256, b: U256) {
        self.reports = self.reports.map(|sum| sum.rotate_left(7).wrapping_add(a ^ b.rotate_left(1) ^ U256::from(site)));
    }

    fn only_site(&self) -> Option<u32> {
        self.reports.is_none().then_some(self.site)
    }
}

fn push(value: U256) -> Vec<u8> {
    [vec![op::PUSH0 + value.byte_len() as u8], value.to_be_bytes_trimmed_vec()].concat()
}

fn small(value: usize) -> Vec<u8> {
    push(U256::from(value))
}

/// A few opcodes that mostly leave the stack as high as it was.
fn phrase() -> impl Strategy<Value = Vec<u8>> {
    let binary = (op::ADD..=op::SMOD).chain(op::EXP..=op::SIGNEXTEND).chain(op::LT..=op::EQ).chain(op::AND..=op::XOR);
    let binary = prop::sample::select(binary.chain(op::BYTE..=op::SAR).collect::<Vec<_>>());
    let unary = prop::sample::select(vec![op::ISZERO, op::NOT, op::SLOAD, op::TLOAD, op::CALLDATALOAD, op::CLZ]);
    let dup = || (0..8_u8).prop_map(|depth| vec![op::DUP1 + depth]);
    let site = || (0..SITES).prop_map(|site| push(marker(site)));
    let operand = prop_oneof![
        8 => dup(),
        2 => site().prop_map(|site| [site, vec![op::CALLDATALOAD]].concat()),
        1 => (0..300_usize).prop_map(small),
        1 => Just(small(0)),
        1 => Just([small(0), vec![op::NOT]].concat()),
        1 => any::<u32>().prop_map(|bits| [small(bits as usize), small(224), vec![op::SHL]].concat()),
    ];
    let block = || (0..BLOCKS).prop_map(|block| small(block * BLOCK_BYTES + BLOCK_BYTES));
    let address = || dup().prop_map(|dup| [dup, small(0xff), vec![op::AND]].concat());
    prop_oneof![
        30 => (operand.clone(), operand, binary, 0..8_u8).prop_map(|(a, b, it, to)| [a, b, vec![it, op::SWAP1 + to, op::POP]].concat()),
        10 => unary.prop_map(|it| vec![it]),
        10 => (0..12_u8).prop_map(|depth| vec![op::SWAP1 + depth]),
        4 => address().prop_map(|at| [at, vec![op::MLOAD, op::XOR]].concat()),
        6 => (dup(), address(), prop::sample::select(vec![op::MSTORE, op::MSTORE8, op::TSTORE, op::SSTORE]))
            .prop_map(|(value, at, it)| [value, at, vec![it]].concat()),
        2 => (dup(), dup()).prop_map(|(a, b)| [a, b, vec![op::DUP5, op::MULMOD, op::ADD]].concat()),
        2 => address().prop_map(|at| [small(64), at, vec![op::KECCAK256, op::ADD]].concat()),
        2 => (dup(), dup(), site()).prop_map(|(a, b, site)| [a, b, site, vec![op::RETURNDATACOPY]].concat()),
        1 => Just([push(U256::MAX / U256::from(3)), vec![op::XOR]].concat()),
        1 => Just(vec![op::GAS, op::ADD]),
        8 => (dup(), 0..3_usize, block()).prop_map(|(it, flips, to)| [it, small(3), vec![op::AND], vec![op::ISZERO; flips], to, vec![op::JUMPI]].concat()),
        2 => block().prop_map(|to| [to, vec![op::CALLVALUE, op::ADD, op::JUMP]].concat()),
        1 => prop_oneof![dup(), Just(vec![op::POP]), block().prop_map(|to| [to, vec![op::JUMP]].concat())],
    ]
}

/// It starts with a stack drawn from the calldata, and in the end returns its stack and memory.
fn program(blocks: &[Vec<Vec<u8>>]) -> Vec<u8> {
    let seed = [small(0), vec![op::CALLDATALOAD], small(0), vec![op::MSTORE]].concat();
    let mut code =
        [seed, [small(32), small(0), vec![op::KECCAK256, op::DUP1], small(0), vec![op::MSTORE]].concat().repeat(20)]
            .concat();
    for (index, phrases) in blocks.iter().enumerate() {
        code.resize((index + 1) * BLOCK_BYTES, op::JUMPDEST);
        code.push(op::JUMPDEST);
        code.extend(phrases.concat());
    }
    code.extend((0..12).flat_map(|place| [small(320 + 32 * place), vec![op::MSTORE]].concat()));
    [code, small(704), small(0), vec![op::RETURN]].concat()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn traces_give_the_output_gas_and_state_that_revm_gives(
        blocks in prop::collection::vec(prop::collection::vec(phrase(), 0..12), BLOCKS),
        // Too little for the search for endless loops, which traps upset.
        gas_limit in 22_000..200_000_u64,
    ) {
        let mut world = World::default();
        world.edit(CONTRACT, |account| account.code = Bytecode::new_legacy(program(&blocks).into()));
        let (mut traced, mut plain) = (Evm::default(), Evm::default());
        for input in 0..90_u8 {
            // With its `JUMPDEST`s trapped, no trace fits.
            let [with, without] = [(&mut traced, Opcodes::NONE), (&mut plain, Opcodes::of(&[op::JUMPDEST]))].map(|(evm, traps)| {
                evm.load(&world, &Env { gas_limit, ..Env::default() });
                evm.set_traps(traps);
                let switch = Switch { site: u32::from(input) % (SITES + 1), reports: (input % 3 == 0).then_some(U256::ZERO) };
                let switch = Rc::new(RefCell::new(switch));
                evm.probe = Some(switch.clone());
                evm.state.footprint = (input >= 50).then(Box::default);
                let reply = evm.call(Address::ZERO, CONTRACT, U256::ZERO, vec![input].into());
                // A trace may run out of gas a few opcodes later.
                let seen = reply.is_ok().then(|| (switch.borrow().clone(), evm.state.footprint.take()));
                (reply.status, reply.gas_used(), reply.output, evm.state.world(), seen)
            });
            prop_assert_eq!(with, without);
        }
    }
}
