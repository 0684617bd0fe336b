//! Runs a project's tests in process, with the results that `forge test` gives.
//!
//! ```text
//! let filter = TestFilter::of(&project)?;
//! let sources = test_sources(&project, &filter)?;
//! let runner = Runner::new(&project, &sources, &project.build(&sources)?, &filter)?;
//! let fixture = runner.set_up(suite, &watch).0?;          // deploy and `setUp`, once
//! let (outcome, usage) = runner.run_case(&fixture, test, case, &watch);
//! ```

mod cheats;
mod child;
mod config;
mod contracts;
mod discover;
mod filter;
mod fixture;
mod forge;
mod fuzz;
mod inline;
mod invariant;
mod outcome;
mod reasons;
mod runner;
mod scratch;
mod selection;
mod session;
mod set_up;
mod text;

pub use cheats::VM;
pub use child::output_of;
pub use config::TestConfig;
pub use discover::{Suite, Test, TestKind};
pub use filter::{TestArgs, TestFilter};
pub use fixture::{Fixture, Transacted};
pub use forge::{ForgeResult, ForgeRun, ForgeStatus, ForgeWorkspace};
pub(crate) use fuzz::Rng;
pub use invariant::Understudies;
pub use outcome::{Cases, Failure, Input, Outcome, Outside, Step, Usage, Watch};
pub use runner::{Runner, TestRun};
pub use selection::{test_files, test_sources};
pub use text::is_test_library;
