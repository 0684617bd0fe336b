//! The HTML report. Each counterexample is a picture in SVG, with its table of states. It needs no script.

use anyhow::Result;
use minijinja::{Value, context};

use super::{basis, chart, guard_lines, headline};
use crate::{
    fairness::results::{ContractReport, PropertyReport, Report, Story},
    report::{html, text::clip_end},
};

const TEMPLATE: &str = include_str!("../../../templates/report/fairness.html");
/// In pixels.
const LEFT: usize = 110;
const TOP: usize = 44;
const ROW: usize = 38;
const CHARACTER: usize = 8;

pub(super) fn page(report: &Report) -> Result<String> {
    html::page(
        TEMPLATE,
        context! { headline => headline(report), contracts => Vec::from_iter(report.contracts.iter().map(contract)) },
    )
}

fn contract(contract: &ContractReport) -> Value {
    let findings = contract
        .findings
        .iter()
        .map(|finding| format!("{}:{}: {}: {}", contract.path, finding.line, finding.rule, finding.message));
    let remarks = contract.warnings.iter().map(super::terminal::remark).chain(findings);
    context! {
        name => contract.name.clone(), path => contract.path.clone(), scenario => contract.scenario.join("\n"), notes => contract.notes.clone(),
        remarks => Vec::from_iter(remarks), properties => Vec::from_iter(contract.properties.iter().map(property)),
    }
}

fn property(property: &PropertyReport) -> Value {
    context! {
        name => property.name.clone(), verdict => property.verdict.word(), basis => basis(property), reason => property.reason.clone(),
        text => if property.race { String::new() } else { property.text.clone() }, guard => Vec::from_iter(guard_lines(property)).join("\n"),
        place => format!("{}:{}", property.path, property.line), test => property.test.clone(), story => property.story.as_ref().map(story),
    }
}

fn story(story: &Story) -> Value {
    let messages = || {
        story.steps.iter().enumerate().flat_map(|(step, scene)| {
            scene.messages.iter().enumerate().map(move |(place, message)| (step, place, message))
        })
    };
    let label = |text: &str| clip_end(text, 60);
    let gap = messages()
        .map(|(_, _, message)| {
            label(&message.label).chars().count() * CHARACTER / message.from.abs_diff(message.to).max(1) + 30
        })
        .fold(150, usize::max);
    let (x, loop_note) = (|party: usize| LEFT + party * gap, chart::loop_note(story));
    let y = |row: usize, step: usize| {
        TOP + ROW * (1 + row + usize::from(loop_note.is_some_and(|(first, _)| step >= first)))
    };
    let arrows = messages().enumerate().map(|(row, (step, place, message))| {
        let (kind, number) = (format!("{:?}", message.kind).to_lowercase(), (place == 0).then(|| step.to_string()));
        context! { kind, number, y => y(row, step), from => x(message.from), to => x(message.to), left => x(message.from.min(message.to)) + 12, label => label(&message.label) }
    });
    let repeats = loop_note
        .map(|(first, note)| context! { note, y => y(messages().filter(|(step, ..)| *step < first).count(), 0) });
    let parties =
        story.parties.iter().enumerate().map(|(party, name)| context! { name => clip_end(name, 18), x => x(party) });
    let cell = |(text, changed): (String, bool)| context! { text, changed };
    context! {
        summary => story.summary.clone(), width => x(story.parties.len()), height => y(messages().count(), usize::MAX), repeats,
        parties => Vec::from_iter(parties), arrows => Vec::from_iter(arrows),
        table => Vec::from_iter(chart::states(story).into_iter().map(|row| Vec::from_iter(row.into_iter().map(cell)))),
    }
}
