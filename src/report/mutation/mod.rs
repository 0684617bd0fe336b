//! The reports of `scx mutate`.

mod excerpt;
mod findings;
mod gaps;
mod html;
mod markdown;
mod patch;
mod stored;
mod tally;
pub mod terminal;

use super::{Finding, Render};
use crate::mutate::results::Report;

pub use patch::patch;
pub use stored::{Stored, merge};
pub use tally::Tally;

impl Render for Report {
    const NAME: &'static str = "mutation";

    fn html(&self) -> anyhow::Result<String> {
        html::page(self)
    }

    fn markdown(&self) -> String {
        markdown::summary(self)
    }

    fn findings(&self) -> Vec<Finding> {
        findings::of(self)
    }
}
