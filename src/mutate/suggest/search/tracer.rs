//! Watches one call: its logs, the paths that it takes and what it compares.

use alloy_primitives::{Bytes, Log, U256};
use revm::{
    bytecode::opcode as op,
    interpreter::{Interpreter, interpreter_types::Jumps},
};

use crate::{
    evm::{Call, Create, Evm, Hooks, Opcodes, Reply},
    mutate::suggest::scene::{Scene, catalogue::takes_ether},
    suite::VM,
};

const LOGS: Opcodes = Opcodes::of(&[op::LOG0, op::LOG1, op::LOG2, op::LOG3, op::LOG4]);
const PATHS: Opcodes = Opcodes::of(&[op::JUMPI, op::SLOAD, op::SSTORE]);
/// solc tests for inequality with a subtraction or an exclusive or.
const COMPARISONS: Opcodes = Opcodes::of(&[op::LT, op::GT, op::SLT, op::SGT, op::EQ, op::SUB, op::XOR]);
const MOST_COMPARISONS: usize = 256;

pub type Comparison = [U256; 2];

pub enum Trace {
    Nothing,
    /// A number for each way that a branch went, and for each kind of value that was loaded or stored at a place.
    Features(Vec<u64>),
    Comparisons(Vec<Comparison>),
}

pub struct Tracer<'t, 'a> {
    scene: &'t Scene<'a>,
    is_static: bool,
    trace: &'t mut Trace,
    /// Less those of frames that reverted.
    pub logs: Vec<Log>,
    pub used_cheatcode: bool,
    pub paid_test: bool,
}

impl<'t, 'a> Tracer<'t, 'a> {
    pub fn new(scene: &'t Scene<'a>, is_static: bool, trace: &'t mut Trace, evm: &mut Evm) -> Self {
        evm.set_traps(match trace {
            Trace::Nothing if is_static => Opcodes::NONE,
            Trace::Nothing => LOGS,
            Trace::Features(_) => LOGS | PATHS,
            Trace::Comparisons(_) => COMPARISONS,
        });
        Self { scene, is_static, trace, logs: Vec::new(), used_cheatcode: false, paid_test: false }
    }

    fn frame(&mut self, evm: &mut Evm, run: impl FnOnce(&mut Self, &mut Evm) -> Reply) -> Reply {
        // A prank leaves `tx.origin` as it is.
        evm.env.origin = self.scene.fixture.env().origin;
        let logged = self.logs.len();
        let reply = run(self, evm);
        if !reply.is_ok() {
            self.logs.truncate(logged);
        }
        reply
    }
}

impl Hooks for Tracer<'_, '_> {
    fn call(&mut self, evm: &mut Evm, mut call: Call) -> Reply {
        call.is_static |= self.is_static;
        self.used_cheatcode |= call.target == VM;
        let is_payment = call.code_address == self.scene.address() && call.input.is_empty();
        if is_payment && !self.scene.outline.toolbox.is_some_and(takes_ether) {
            (self.paid_test, call.code) = (true, Default::default());
        }
        if let Trace::Features(features) = self.trace {
            features.push(u64::from(call.value.is_zero()) + 2 * call.code.len() as u64);
        }
        let mocked = self.scene.fixture.mocked_reply(evm, &mut call);
        mocked.unwrap_or_else(|| self.frame(evm, |tracer, evm| evm.run_call(&call, tracer)))
    }

    fn create(&mut self, evm: &mut Evm, create: Create) -> Reply {
        self.frame(evm, |tracer, evm| evm.run_create(&create, tracer))
    }

    fn before(&mut self, evm: &mut Evm, frame: &mut Interpreter, opcode: u8) -> Result<(), Bytes> {
        let [top, next] = [0, 1].map(|depth| frame.stack.peek(depth).unwrap_or_default());
        match self.trace {
            Trace::Features(features) => {
                let kind = match opcode {
                    op::JUMPI => u64::from(next.is_zero()),
                    op::SLOAD => u64::from(evm.state.slot(frame.input.target_address, top).is_zero()),
                    op::SSTORE => {
                        let old = evm.state.slot(frame.input.target_address, top);
                        (old.cmp(&next) as i8 + 1) as u64 * 2 + u64::from(next.is_zero())
                    }
                    _ => return Ok(()),
                };
                features.push((frame.bytecode.len() as u64) << 32 | (frame.bytecode.pc() as u64) << 3 | kind);
            }
            // The last ones are nearest to where the call went wrong.
            Trace::Comparisons(made) if !made.contains(&[top, next]) => {
                if made.len() == MOST_COMPARISONS {
                    made.remove(MOST_COMPARISONS / 2);
                }
                made.push([top, next]);
            }
            _ => {}
        }
        Ok(())
    }

    fn log(&mut self, log: Log) -> Result<(), Bytes> {
        self.logs.push(log);
        Ok(())
    }
}
