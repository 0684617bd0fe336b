//! A story in plain text: a message sequence chart, and a table of the state.

use crate::{
    fairness::results::{Message, MessageKind, Story},
    report::text::{clip_end, printable},
};

const MAX_LABEL: usize = 90;
const MARGIN: usize = 4;

/// What stands at the place where a run starts to repeat.
pub(super) fn loop_note(story: &Story) -> Option<(usize, &'static str)> {
    story.loops_from.map(|first| {
        (first, if first == story.steps.len() { "then nothing, for ever" } else { "from here on, again and again" })
    })
}

/// Each party has a line down the page. Labels stand to the right of all of them, so that they can be long.
pub(super) fn sequence(story: &Story) -> Vec<String> {
    let names: Vec<_> = story.parties.iter().map(|name| clip_end(&printable(name), 16)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).max(6) + 2;
    let lifelines = || {
        (0..(names.len() - 1) * width + 1).map(|column| if column % width == 0 { '│' } else { ' ' }).collect::<Vec<_>>()
    };
    let mut lines = vec![
        format!("{:MARGIN$}{}", "", names.iter().map(|name| format!("{name:width$}")).collect::<String>())
            .trim_end()
            .to_owned(),
    ];
    for step in 0..=story.steps.len() {
        if let Some((_, note)) = loop_note(story).filter(|&(first, _)| first == step) {
            lines.push(format!("{:MARGIN$}{}  {note}", "", "┄".repeat(lifelines().len())));
        }
        for (place, Message { kind, from, to, label }) in
            story.steps.get(step).into_iter().flat_map(|scene| &scene.messages).enumerate()
        {
            let (mut row, (from, to)) = (lifelines(), (from * width, to * width));
            if from == to {
                row[from] = if *kind == MessageKind::Signed { '◇' } else { '•' };
            } else {
                row[from.min(to) + 1..from.max(to)].fill(if *kind == MessageKind::Landed { '─' } else { '╌' });
                let (head, tail, arrow, joint) =
                    if from < to { (to - 1, from, '▶', '├') } else { (to + 1, from, '◀', '┤') };
                (row[head], row[tail]) = (if *kind == MessageKind::Reverted { '✕' } else { arrow }, joint);
            }
            let number = if place == 0 { step.to_string() } else { String::new() };
            lines.push(format!("{number:>2}  {}  {}", String::from_iter(row), clip_end(&printable(label), MAX_LABEL)));
        }
    }
    lines
}

/// A row for each variable and a column for each step. Each cell says whether the step changed it.
pub(super) fn states(story: &Story) -> Vec<Vec<(String, bool)>> {
    let row = |(index, name): (usize, &String)| {
        let value = |step: usize| &story.steps[step].values[index];
        let cells =
            (0..story.steps.len()).map(|step| (value(step).clone(), step > 0 && value(step) != value(step - 1)));
        [(name.clone(), false)].into_iter().chain(cells).collect()
    };
    let header = ["after step".to_owned()]
        .into_iter()
        .chain((0..story.steps.len()).map(|step| step.to_string()))
        .map(|title| (title, false));
    [header.collect()]
        .into_iter()
        .chain(story.variables.iter().enumerate().map(row))
        .filter(|_| !story.variables.is_empty())
        .collect()
}

/// The table in aligned columns, with a `*` on each change.
pub(super) fn table(story: &Story, mark: impl Fn(&str) -> String) -> Vec<String> {
    let cell = |(text, is_changed): &(String, bool)| {
        (clip_end(&printable(text), 44) + if *is_changed { "*" } else { "" }, *is_changed)
    };
    let rows: Vec<Vec<_>> = states(story).iter().map(|row| row.iter().map(cell).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].0.chars().count()).max().unwrap_or(0) + 2;
    let padded = |(column, (text, is_changed)): (usize, &(String, bool))| {
        format!(
            "{}{}",
            if *is_changed { mark(text) } else { text.clone() },
            " ".repeat(width(column) - text.chars().count())
        )
    };
    rows.iter().map(|row| row.iter().enumerate().map(padded).collect::<String>().trim_end().to_owned()).collect()
}
