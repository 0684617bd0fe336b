//! What `scx fairness` found. This is the shape of `--json`.

use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub contracts: Vec<ContractReport>,
    /// About the sources as a whole.
    pub warnings: Vec<Remark>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ContractReport {
    pub name: String,
    pub path: String,
    pub line: usize,
    pub models: Models,
    /// Of the static checks.
    pub findings: Vec<StaticFinding>,
    /// What the verdicts are about, a line for each part.
    pub scenario: Vec<String>,
    /// Why an engine was or was not used.
    pub notes: Vec<String>,
    /// Calls that never succeed, and premises that are never true.
    pub warnings: Vec<Remark>,
    pub search: Option<Search>,
    pub properties: Vec<PropertyReport>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Models {
    pub promela: Option<String>,
    pub uppaal: Option<String>,
}

/// The evm engine's walk through the scenario.
#[derive(Clone, Debug, Serialize)]
pub struct Search {
    pub states: usize,
    pub transitions: usize,
    /// None if it saw every state.
    pub depth: Option<u32>,
    pub seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StaticFinding {
    pub rule: &'static str,
    pub line: usize,
    pub column: usize,
    pub message: String,
    #[serde(skip)]
    pub description: &'static str,
    /// The code that it is about, on one line.
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remark {
    pub path: String,
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Holds,
    Bounded,
    Violated,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct PropertyReport {
    pub name: String,
    pub verdict: Verdict,
    pub engine: &'static str,
    pub states: usize,
    pub reason: Option<String>,
    /// The calls in the order in which they land.
    pub trace: Vec<TraceCall>,
    pub test: Option<String>,
    /// The directive. For a race, the one that would guard against it.
    pub text: String,
    pub path: String,
    pub line: usize,
    /// For `bounded`: every run of this many transactions was tried.
    pub depth: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub race: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uppaal: Option<String>,
    pub story: Option<Story>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TraceCall {
    pub actor: String,
    pub call: String,
    pub args: Vec<String>,
    pub value: String,
    pub time: u64,
    pub reverted: bool,
}

/// A run, as a chart and a table show it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Story {
    /// Who lost what.
    pub summary: String,
    pub parties: Vec<String>,
    pub variables: Vec<String>,
    /// The first is the deployment.
    pub steps: Vec<Scene>,
    /// The steps from here on repeat for ever. If there are none, nothing more happens.
    pub loops_from: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Scene {
    pub messages: Vec<Message>,
    /// Of the variables, after it.
    pub values: Vec<String>,
}

/// An arrow between two parties, or a note on one.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub kind: MessageKind,
    pub from: usize,
    pub to: usize,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MessageKind {
    Signed,
    Landed,
    Reverted,
    Paid,
    Note,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        ["holds", "bounded", "violated", "unknown"][self as usize]
    }
}

impl Report {
    pub fn properties(&self) -> impl Iterator<Item = (&ContractReport, &PropertyReport)> {
        self.contracts.iter().flat_map(|contract| contract.properties.iter().map(move |property| (contract, property)))
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.properties().filter(|(_, property)| property.verdict == verdict).count()
    }
}
