//! solc's errors and warnings, and which of them fail a build.

use std::{fmt, path::Path};

use serde::Deserialize;

use super::{Config, Deny};
use crate::syntax::Span;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    pub message: String,
    /// With the file, line and source excerpt.
    formatted_message: Option<String>,
    severity: String,
    pub error_code: Option<String>,
    source_location: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct Location {
    file: String,
    start: i64,
    end: i64,
}

/// The names that `ignored_error_codes` takes.
const WARNING_NAMES: [(&str, i64); 19] = [
    ("license", 1878),
    ("constructor-visibility", 2462),
    ("code-size", 5574),
    ("init-code-size", 3860),
    ("func-mutability", 2018),
    ("unused-var", 2072),
    ("unused-param", 5667),
    ("unused-return", 9302),
    ("virtual-interfaces", 5815),
    ("missing-receive-ether", 3628),
    ("shadowing", 2519),
    ("same-varname", 8760),
    ("unnamed-return", 6321),
    ("unreachable", 5740),
    ("pragma-solidity", 3420),
    ("transient-storage", 2394),
    ("too-many-warnings", 4591),
    ("transfer-deprecated", 9207),
    ("natspec-memory-safe-assembly-deprecated", 2424),
];

impl Diagnostic {
    /// The file and the bytes that it is about.
    pub fn location(&self) -> Option<(&str, Span)> {
        let location = self.source_location.as_ref()?;
        Some((&location.file, Span::new(location.start.try_into().ok()?, location.end.try_into().ok()?)))
    }

    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }

    /// Whether it is a warning that the project's `deny` makes an error.
    pub(super) fn is_denied(&self, config: &Config) -> bool {
        let code = self.error_code.as_ref().and_then(|code| code.parse::<i64>().ok());
        let is_this = |ignored: &toml::Value| {
            let named = WARNING_NAMES.iter().find(|(name, _)| ignored.as_str() == Some(name));
            ignored.as_integer().or(named.map(|&(_, code)| code)) == code
        };
        let file = self.source_location.as_ref().map_or("", |location| &location.file);
        // forge never counts a test's licence or size against it.
        let is_test_noise = file.ends_with(".t.sol") && matches!(code, Some(1878 | 5574));
        config.deny == Deny::Warnings
            && self.severity == "warning"
            && !is_test_noise
            && !config.ignored_error_codes.iter().any(is_this)
            && !config.ignored_warnings_from.iter().any(|folder| Path::new(file).starts_with(folder))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.formatted_message.as_ref().unwrap_or(&self.message).trim_end())
    }
}

/// solc ran, and rejected the sources.
#[derive(Clone, Debug)]
pub struct CompileFailure {
    pub errors: Vec<Diagnostic>,
}

impl CompileFailure {
    /// The first error, without its place.
    pub fn first_message(&self) -> String {
        self.errors.first().map(|error| error.message.clone()).unwrap_or_default()
    }
}

impl fmt::Display for CompileFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the project does not compile")?;
        self.errors.iter().try_for_each(|error| write!(f, "\n\n{error}"))
    }
}

impl std::error::Error for CompileFailure {}
