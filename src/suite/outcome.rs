//! What a run is given, and what it ends with.

use std::{collections::BTreeSet, fmt};

use alloy_primitives::{Address, Bytes, U256};

use super::invariant::SharedUnderstudies;
use crate::evm::{Footprint, SharedProbe};

/// How a run is observed and limited. The default is a run as under forge.
#[derive(Clone, Default)]
pub struct Watch {
    pub probe: Option<SharedProbe>,
    /// The most [`Usage::gas`] that the run may take before it ends as [`Outcome::OverBudget`].
    pub gas_budget: Option<u64>,
    /// See [`Meter::cheap_gas`](crate::evm::Meter::cheap_gas).
    pub cheap_gas: bool,
    /// Whether to keep [`Usage::footprint`].
    pub footprint: bool,
    /// For an invariant test.
    pub understudies: Option<SharedUnderstudies>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// A fuzz case that `vm.assume` turned down. It does not count toward [`Cases::wanted`].
    Rejected,
    /// `vm.skip`, with its reason. It ends the whole test.
    Skipped(Option<String>),
    Failed(Box<Failure>),
    OverBudget,
    /// scx cannot tell what forge would give: a missing cheatcode, an RPC failure or Ctrl-C.
    /// It holds even where the test catches the revert.
    Unsupported(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failure {
    pub reason: String,
    /// The test used up its `gas_limit`.
    pub out_of_gas: bool,
    pub input: Option<Input>,
    /// The input was drawn with far higher odds of edge values than forge's fuzzer has. Where the unmutated code
    /// fails such a case, `forge test` most likely still passes: leave the case out, as if it were rejected.
    pub sharp: bool,
    /// The test contract's constructor failed, not its `setUp`.
    pub in_constructor: bool,
}

/// What made a fuzz, table or invariant test fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Call { calldata: Bytes, arguments: String },
    Sequence(Vec<Step>),
}

/// One call of an invariant test's sequence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub sender: Address,
    pub target: Address,
    pub calldata: Bytes,
    /// The seconds and the blocks that pass before it.
    pub delay: (U256, U256),
    /// Such as `Handler.deposit(5)`.
    pub text: String,
}

/// How many cases make a test. Run case 0, 1, 2, … until `wanted` have passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cases {
    pub wanted: u32,
    /// With more rejected cases than this, the test ends as [`Cases::too_many_rejects`].
    pub max_rejects: u32,
}

/// What a run took and looked at.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The gas of the opcodes that ran, which measures time.
    pub gas: u64,
    /// The run read the gas left or used, or some frame ran out of it.
    pub saw_gas: bool,
    /// A cheatcode looked at single opcodes, such as logs or reads of storage.
    pub watched: bool,
    pub outside: Outside,
    pub footprint: Option<Box<Footprint>>,
}

/// What a run depends on besides the build and the settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outside {
    /// Files and folders read from the disk: from the root, or absolute where they are not under it.
    pub files: BTreeSet<String>,
    /// The names of the environment variables read.
    pub variables: BTreeSet<String>,
    pub ffi: bool,
    pub fork: bool,
    /// It read the time of day.
    pub clock: bool,
}

impl Outcome {
    pub(super) fn failed(reason: impl Into<String>) -> Self {
        Self::Failed(Box::new(Failure { reason: reason.into(), ..Failure::default() }))
    }

    /// Adds to a failure, and leaves any other outcome as it is.
    pub(super) fn amended(mut self, amend: impl FnOnce(&mut Failure)) -> Self {
        if let Self::Failed(failure) = &mut self {
            amend(failure);
        }
        self
    }
}

impl Cases {
    pub fn too_many_rejects(&self) -> Outcome {
        Outcome::failed(format!("`vm.assume` rejected more than {} inputs", self.max_rejects))
    }
}

impl Usage {
    pub fn add(&mut self, other: Self) {
        self.gas = self.gas.saturating_add(other.gas);
        self.saw_gas |= other.saw_gas;
        self.watched |= other.watched;
        self.outside.add(&other.outside);
        other.footprint.into_iter().for_each(|footprint| self.footprint.get_or_insert_default().add(*footprint));
    }
}

impl Outside {
    pub fn add(&mut self, other: &Self) {
        self.files.extend(other.files.iter().cloned());
        self.variables.extend(other.variables.iter().cloned());
        self.ffi |= other.ffi;
        self.fork |= other.fork;
        self.clock |= other.clock;
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        self.input.iter().try_for_each(|input| write!(f, "; {input}"))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Call { arguments, .. } => write!(f, "arguments: ({arguments})"),
            Self::Sequence(steps) if steps.is_empty() => f.write_str("before any call"),
            Self::Sequence(steps) => {
                write!(f, "calls: {}", steps.iter().map(Step::to_string).collect::<Vec<_>>().join(", then "))
            }
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} from {}", self.text, self.sender)?;
        match self.delay {
            (U256::ZERO, U256::ZERO) => Ok(()),
            (seconds, blocks) => write!(f, " after {seconds} seconds and {blocks} blocks"),
        }
    }
}
