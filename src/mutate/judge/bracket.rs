//! Judges a run on woven code that looks at gas.
//!
//! Woven code costs more than plain code, and under cheap gas it costs less. What is the same at both
//! prices holds for the plain code between them. Anything else only a plain build can decide.

use std::{
    mem::discriminant,
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::suite::{Outcome, Usage, Watch};

/// A `setUp` gives a fixture, and a case nothing.
pub type Ran<T> = (Result<T, Outcome>, Usage);

pub struct Bracketed<T> {
    /// The better of the two, where they differ.
    pub result: Result<T, Outcome>,
    pub usage: Usage,
    pub is_disputed: bool,
}

/// The cheap run goes on where the other may have stopped early, but not for ever.
const CHEAP_BUDGET: u64 = 4_000_000;

pub fn run<T>(watch: &Watch, is_woven: bool, run: impl Fn(&Watch) -> Ran<T>) -> Bracketed<T> {
    // Mutants run code that nobody wrote, and a fault of scx on one must not end the campaign.
    let run = |watch: &Watch| {
        let fault = |_| (Err(Outcome::Unsupported("scx has a fault here".to_owned())), Usage::default());
        catch_unwind(AssertUnwindSafe(|| run(watch))).unwrap_or_else(fault)
    };
    let (result, mut usage) = run(watch);
    if !is_woven || !usage.saw_gas || matches!(result, Err(Outcome::OverBudget | Outcome::Unsupported(_))) {
        return Bracketed { result, usage, is_disputed: false };
    }
    let gas_budget = Some(usage.gas.saturating_add(CHEAP_BUDGET));
    let (cheap, cheap_usage) = run(&Watch { cheap_gas: true, gas_budget, ..watch.clone() });
    // Code that stopped short under both may not have been seen whole.
    let is_cut_short = matches!(cheap, Err(Outcome::OverBudget));
    usage.add(cheap_usage);
    let is_disputed = result.as_ref().err().map(discriminant) != cheap.as_ref().err().map(discriminant);
    let result = match result {
        _ if is_cut_short => Err(Outcome::OverBudget),
        Err(Outcome::Failed(_)) if is_disputed => cheap,
        result => result,
    };
    Bracketed { result, usage, is_disputed }
}

/// A case's outcome in the shape of a `setUp`'s.
pub fn of_case((outcome, usage): (Outcome, Usage)) -> Ran<()> {
    (if outcome == Outcome::Passed { Ok(()) } else { Err(outcome) }, usage)
}
