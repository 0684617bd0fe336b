//! Puts drafts into Solidity.

mod body;
mod checks;
mod imports;
mod literal;
mod title;
mod toolbox;
pub mod words;

use std::collections::BTreeSet;

use alloy_json_abi::StateMutability;

pub use self::{
    body::Dialect,
    imports::{Generated, with_head},
};
use self::{
    body::{Body, Needs, OWN_CHEATS},
    words::{identifiers, unused},
};
use super::{
    harness::Harness,
    scene::{Member, Outline, Scene},
    search::Draft,
};
use crate::project::Project;

const NOTICE: &str = "\
// Suggested by `scx mutate --suggest`. These tests record what the code does today:
// confirm that each is the intended behaviour before you keep it.
";

/// A test function.
#[derive(Clone)]
pub struct Test<'a> {
    pub name: String,
    /// The function that it is about.
    pub subject: String,
    /// The lines above it.
    pub comments: Vec<String>,
    /// Those that it was made for.
    pub mutants: Vec<usize>,
    /// The plainest first.
    names: Vec<String>,
    statements: Vec<String>,
    is_view: bool,
    needs: Needs<'a>,
}

impl<'a> Test<'a> {
    pub fn of(draft: &Draft, scene: &Scene<'a>, dialect: Dialect) -> Self {
        let body = Body::of(draft, scene, dialect);
        Self {
            name: String::new(),
            subject: title::subject(&draft.lines[draft.acts.saturating_sub(1)].step, scene),
            comments: Vec::new(),
            mutants: draft.mutants.clone(),
            names: title::names(draft, scene),
            statements: body.lines,
            is_view: body.mutability <= StateMutability::View,
            needs: body.needs,
        }
    }

    pub fn length(&self) -> usize {
        self.statements.len()
    }

    fn text(&self) -> String {
        let comments: String = self.comments.iter().map(|comment| format!("{comment}\n    ")).collect();
        let indented = |line: &String| if line.is_empty() { "\n".to_owned() } else { format!("        {line}\n") };
        let statements: String = self.statements.iter().map(indented).collect();
        format!(
            "{comments}function {}() public{} {{\n{statements}    }}",
            self.name,
            if self.is_view { " view" } else { "" }
        )
    }
}

/// Gives each test the plainest name that no other wants.
pub fn name_all(tests: &mut [Test], outline: &Outline) {
    let inherited = toolbox::Toolbox(outline.toolbox).members();
    let mut taken: BTreeSet<_> = inherited.map(|member| member.name().to_owned()).collect();
    for place in 0..tests.len() {
        let is_own = |name: &&String| tests.iter().filter(|test| test.names.contains(name)).count() == 1;
        let names = &tests[place].names;
        let name = unused(names.iter().find(is_own).unwrap_or(&names[names.len() - 1]), "_", |it| taken.contains(it));
        taken.insert(name.clone());
        tests[place].name = name;
    }
}

/// A test file whose contract has a name.
pub fn file(project: &Project, outline: &Outline, name: &str, tests: &[Test]) -> Generated {
    let mut needs = Needs { symbols: outline.symbols.clone(), ..Needs::default() };
    for test in tests {
        needs.cheats.extend(&test.needs.cheats);
        needs.events.extend(test.needs.events.iter().cloned());
        needs.symbols.extend(test.needs.symbols.clone());
        needs.receive |= test.needs.receive;
    }
    let code: String = tests.iter().flat_map(|test| &test.statements).map(|line| format!("{line}\n")).collect();
    let mut members: Vec<_> = needs.events.iter().cloned().collect();
    let mut parts = Vec::new();
    if !needs.cheats.is_empty() {
        let ty = unused("Cheats", "", |name| needs.symbols.contains_key(name));
        let log = "struct Log {\n        bytes32[] topics;\n        bytes data;\n        address emitter;\n    }";
        let log = needs.cheats.contains(&toolbox::GET_RECORDED_LOGS).then(|| log.to_owned());
        let functions = needs.cheats.iter().map(|cheat| format!("function {}{};", cheat.name, cheat.declaration));
        parts.push(definition(&format!("interface {ty}"), &[], log.into_iter().chain(functions).collect()));
        members.push(format!("{ty} internal constant {OWN_CHEATS} = {ty}({});", crate::suite::VM));
    }
    members.extend(named_by(&outline.members, identifiers(&code)));
    members.extend(needs.receive.then(|| "receive() external payable {}".to_owned()));
    let around = members.concat() + &code;
    let called: BTreeSet<_> = code.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '$')).collect();
    for harness in outline.harnesses.iter().filter(|harness| identifiers(&around).contains(harness.name.as_str())) {
        parts.push(harness_text(harness, named_by(&harness.members, called.clone())));
    }
    members.extend(tests.iter().map(Test::text));
    parts.push(NOTICE.to_owned() + &definition(&format!("contract {name}"), &outline.bases, members));
    for harness in &outline.harnesses {
        needs.symbols.remove(&harness.name);
    }
    with_head(project, outline.file, &needs.symbols, &parts.join("\n"))
}

pub fn harness_text(harness: &Harness, members: Vec<String>) -> String {
    let bases: Vec<_> = harness.base.iter().map(|base| base.name().to_owned()).collect();
    definition(&format!("contract {}", harness.name), &bases, members)
}

/// One-line members of a kind stand together.
pub fn definition(head: &str, bases: &[String], members: Vec<String>) -> String {
    let mut text = format!("{head}{}{} {{\n", if bases.is_empty() { "" } else { " is " }, bases.join(", "));
    let kind = |member: &str| {
        let marks = ["using ", "event ", "error ", " constant "].map(|mark| member.contains(mark));
        (member.ends_with(';') && !member.contains('\n')).then_some(marks)
    };
    for (place, member) in members.iter().enumerate() {
        let stands_apart = place > 0 && (kind(member).is_none() || kind(member) != kind(&members[place - 1]));
        text += &format!("{}    {member}\n", if stands_apart { "\n" } else { "" });
    }
    text + "}\n"
}

/// The members that are needed, and those that they or the tests name.
fn named_by<'m>(members: &'m [Member], mut words: BTreeSet<&'m str>) -> Vec<String> {
    let mut kept = vec![false; members.len()];
    let is_wanted = |member: &Member, words: &BTreeSet<&str>| {
        member.is_needed || !member.name.is_empty() && words.contains(member.name.as_str())
    };
    while let Some(place) = (0..members.len()).find(|&place| !kept[place] && is_wanted(&members[place], &words)) {
        kept[place] = true;
        words.extend(identifiers(&members[place].text));
    }
    members.iter().zip(kept).filter(|(_, kept)| *kept).map(|(member, _)| member.text.clone()).collect()
}
