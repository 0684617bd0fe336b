//! The files of suggested tests: their names, their layout, and writing them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{Seek, Write},
    process::{Command, Stdio},
};

use anyhow::Result;

use super::{
    scene::Outline,
    search::cover,
    write::{self, Generated, Test, words},
};
use crate::{
    mutate::{
        generate::Mutant,
        results::{Shard, Suggestion},
    },
    project::{Project, write_atomically},
};

const FOLDER: &str = "suggested";
/// A test's comment names no more mutants than this.
const MOST_LISTED: usize = 4;

pub struct TestFile<'a> {
    pub outline: &'a Outline<'a>,
    pub contract: String,
    /// Its path once it is copied into the test folder.
    pub place: String,
    pub tests: Vec<Test<'a>>,
}

impl<'a> TestFile<'a> {
    /// Its name is none of the `others`', nor one that copying it would overwrite.
    pub fn new(
        project: &Project,
        outline: &'a Outline<'a>,
        mut tests: Vec<Test<'a>>,
        others: &[Self],
        shard: Option<Shard>,
    ) -> Self {
        write::name_all(&mut tests, outline);
        let part = shard.map(|shard| format!("Shard{}Part", shard.index)).unwrap_or_default();
        let place = |stem: &str| project.config.test.join(format!("{stem}.t.sol"));
        let stem = words::unused(&format!("{}Suggested{part}", outline.title.replace('$', "")), "", |stem| {
            place(stem).exists()
                || outline.symbols.contains_key(&format!("{stem}Test"))
                || others.iter().any(|other| other.contract.eq_ignore_ascii_case(&format!("{stem}Test")))
        });
        Self { outline, contract: format!("{stem}Test"), place: project.relative(&place(&stem)), tests }
    }

    pub fn text(&self, project: &Project) -> Generated {
        write::file(project, self.outline, &self.contract, &self.tests)
    }
}

/// Keeps few tests that kill all that any does, and gives each its mutants.
pub fn keep_fewest(files: &mut Vec<TestFile>, kills: Vec<Vec<BTreeSet<usize>>>, mutants: &[Mutant]) {
    let mut kills: Vec<_> = kills.into_iter().flatten().collect();
    let mut tests: Vec<_> = files.iter_mut().flat_map(|file| &mut file.tests).collect();
    // A test of one function does not stand in for a test of another.
    let mut subjects = BTreeMap::new();
    for (test, kills) in tests.iter().zip(&kills) {
        subjects.extend(test.mutants.iter().filter(|it| kills.contains(it)).map(|&it| (it, test.subject.clone())));
    }
    for (test, kills) in tests.iter().zip(&mut kills) {
        kills.retain(|mutant| subjects.get(mutant).is_none_or(|subject| *subject == test.subject));
    }
    let mut killers = BTreeMap::new();
    let chosen = cover(&kills, |place| tests[place].length());
    for (place, mutants) in &chosen {
        killers.extend(mutants.iter().map(|&mutant| (mutant, *place)));
    }
    // The test that was made for a mutant says most about it.
    for &(place, _) in &chosen {
        killers
            .extend(tests[place].mutants.iter().filter(|it| kills[place].contains(it)).map(|&mutant| (mutant, place)));
    }
    for (place, test) in tests.iter_mut().enumerate() {
        test.mutants = killers.iter().filter(|(_, killer)| **killer == place).map(|(&mutant, _)| mutant).collect();
        test.comments = comments(test.mutants.iter().map(|&mutant| &mutants[mutant]).collect());
    }
    for file in files.iter_mut() {
        file.tests.retain(|test| !test.mutants.is_empty());
        file.tests.sort_by_key(|test| test.mutants[0]);
        write::name_all(&mut file.tests, file.outline);
    }
    files.retain(|file| !file.tests.is_empty());
}

fn comments(killed: Vec<&Mutant>) -> Vec<String> {
    let line = |mutant: &&Mutant| format!("Kills in {}: {}", mutant.definition, mutant.change.description);
    let mut lines: Vec<_> = killed.iter().map(line).collect();
    lines.dedup();
    if lines.len() > MOST_LISTED {
        lines.truncate(MOST_LISTED - 1);
        lines.push(format!("Kills {} mutants in all.", killed.len()));
    }
    lines.iter().map(|line| words::comment(line)).collect()
}

/// Removes what earlier runs suggested. A shard leaves the files of the other shards.
pub fn clear(project: &Project, shard: Option<Shard>) -> Result<()> {
    let own = format!("Suggested{}", shard.map(|shard| format!("Shard{}Part", shard.index)).unwrap_or_default());
    for entry in fs::read_dir(project.out_dir(FOLDER)?)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(|name| name.contains(&own) && name.ends_with(".t.sol")) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Writes a file. Returns its path, and the test for each of its mutants.
pub fn save(project: &Project, file: &TestFile) -> Result<(String, Vec<(usize, Suggestion)>)> {
    let text = file.text(project).text;
    let text = formatted(project, &text).unwrap_or(text);
    let name = file.place.rsplit('/').next().unwrap_or_default();
    write_atomically(&project.out_dir(FOLDER)?.join(name), text.as_bytes())?;
    let suggestions = file.tests.iter().flat_map(|test| {
        let suggestion = Suggestion { name: test.name.clone(), code: function_in(&text, &test.name) };
        test.mutants.iter().map(move |&mutant| (mutant, suggestion.clone()))
    });
    Ok((format!("scx-out/{FOLDER}/{name}"), suggestions.collect()))
}

/// By `forge fmt`, with the project's settings for it. The text is valid without that, only with some long lines.
fn formatted(project: &Project, text: &str) -> Option<String> {
    let mut input = tempfile::tempfile().ok()?;
    input.write_all(text.as_bytes()).and_then(|()| input.rewind()).ok()?;
    let mut forge = Command::new("forge");
    let output = forge
        .args(["fmt", "--raw", "-"])
        .current_dir(&project.root)
        .stdin(input)
        .stderr(Stdio::null())
        .output()
        .ok()?;
    String::from_utf8(output.stdout).ok().filter(|text| output.status.success() && !text.is_empty())
}

/// A function of a contract, without its indentation.
fn function_in(text: &str, name: &str) -> String {
    let head = format!("function {name}(");
    let mut lines = text.lines().skip_while(|line| !line.trim_start().starts_with(&head)).peekable();
    let indent = lines.peek().map_or("", |line| &line[..line.len() - line.trim_start().len()]);
    let lines = lines.map(|line| line.strip_prefix(indent).unwrap_or(line));
    lines.take_while(|line| *line != "}").chain(["}"]).collect::<Vec<_>>().join("\n")
}
