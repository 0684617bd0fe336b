//! Findings as workflow commands, which GitHub Actions shows on the lines of a pull request.

use super::{Finding, Level, text::printable};

/// One line that annotates a finding. Its path must be from the repository's root.
pub fn annotation(finding: &Finding) -> String {
    let Finding { start, end, .. } = finding;
    let command = match finding.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
    };
    let extent = match end {
        // GitHub takes columns only within one line, and its end is inclusive.
        Some(end) if end.line == start.line => {
            format!(",col={},endColumn={}", start.column, start.column.max(end.column.saturating_sub(1)))
        }
        Some(end) => format!(",endLine={}", end.line),
        None => String::new(),
    };
    let (file, title) = (property(&finding.path), property(&finding.title));
    format!("::{command} file={file},line={}{extent},title={title}::{}", start.line, data(&finding.message))
}

fn data(text: &str) -> String {
    text.lines().map(|line| printable(line).replace('%', "%25")).collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
