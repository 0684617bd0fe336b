//! One mutant as a unified diff.

use similar::TextDiff;

use super::excerpt::Source;
use crate::mutate::results::Report;

/// A patch that `git apply` and `patch -p1` take in the project's root, if the report has the mutant.
pub fn patch(report: &Report, id: &str) -> Option<String> {
    let (path, mutant) = report.mutants().find(|(_, mutant)| mutant.id == id)?;
    let original = report.files[path].source.as_str();
    let mut mutated = original.to_owned();
    mutated.replace_range(Source::new(original).span(mutant.location)?.range(), &mutant.replacement);
    // Git ends a line only at `\n`.
    let [old, new] = [original, &mutated].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
    Some(diff.unified_diff().header(&file_name("a", path), &file_name("b", path)).to_string())
}

/// As Git spells it: quoted if it has to be, and closed by a tab if it has a space.
fn file_name(side: &str, path: &str) -> String {
    let is_special = |character: char| character.is_ascii_control() || matches!(character, '"' | '\\');
    if path.contains(is_special) {
        let escape = |c: char| if is_special(c) { format!("\\{:03o}", u32::from(c)) } else { c.to_string() };
        format!("\"{side}/{}\"", path.chars().map(escape).collect::<String>())
    } else {
        format!("{side}/{path}{}", if path.contains(' ') { "\t" } else { "" })
    }
}
