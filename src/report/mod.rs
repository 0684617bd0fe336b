//! Results in the forms that people and other tools read. Each command's renderers have a folder here.

pub mod fairness;
mod finding;
pub mod github;
pub mod html;
pub mod markdown;
pub mod mutation;
pub mod sarif;
pub mod text;

pub use finding::{Finding, Level, Rule};

/// A command's results, in the formats that `--html`, `--markdown`, `--sarif` and `--github` ask for.
pub trait Render {
    /// The stem of the files under `scx-out/`, and the category of the SARIF run.
    const NAME: &'static str;

    /// One page that works offline.
    fn html(&self) -> anyhow::Result<String>;

    /// A summary for a job page or a pull request.
    fn markdown(&self) -> String;

    /// What to mark in the sources, the gravest first.
    fn findings(&self) -> Vec<Finding>;
}
