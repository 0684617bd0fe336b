//! `ffi`. A command runs in a copy of the project that holds the run's own files. What it writes there becomes the
//! run's own too, and the copy is put back as it was.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
    time::SystemTime,
};

use alloy_primitives::hex;
use walkdir::WalkDir;

use super::{
    disk::{Entry, Files},
    table::prelude::*,
};
use crate::suite::{child::output_of, scratch::Scratch};

/// Dependencies and build products, which are too many to look through after each command.
const UNWATCHED: [&str; 6] = ["lib", "dependencies", "node_modules", "target", "cache", "out"];

pub struct Sandbox {
    scratch: Scratch,
    /// As it is when no run has it.
    clean: Listing,
}

/// Each path from the root. A file has its size and time.
type Listing = BTreeMap<PathBuf, Option<(u64, Option<SystemTime>)>>;

pub fn add(vm: &mut Table) {
    vm.on("tryFfi", |cx, (words,): (Vec<String>,)| give(run(cx, &words)?));
    vm.on("ffi", |cx, (words,): (Vec<String>,)| {
        let (code, stdout, stderr) = run(cx, &words)?;
        require!(code == 0, "`{}` exited with code {code}: {}", words[0], String::from_utf8_lossy(&stderr).trim());
        give(stdout)
    });
}

fn run(cx: &mut Cx, words: &[String]) -> Result<(i32, Bytes, Bytes), Stop> {
    require!(cx.session.config.ffi, "FFI is disabled; pass --ffi or set `ffi = true`");
    require!(words.first().is_some_and(|program| !program.is_empty()), "the command is empty");
    cx.session.outside.ffi = true;
    let out = cx.surroundings().out.file_name().unwrap_or_default().to_string_lossy();
    let names_artifact = |word: &String| {
        word.contains(&format!("{out}/build-info")) || word.contains(&format!("{out}/")) && word.contains(".sol/")
    };
    if words.iter().any(names_artifact) {
        return Err(Stop::Unsupported(
            "an `ffi` command reads forge's artifact files, which scx does not write".to_owned(),
        ));
    }
    let output =
        in_sandbox(cx, words).map_err(|error| Stop::Unsupported(format!("cannot run an `ffi` command: {error:#}")))?;
    let output = output.map_err(|error| format!("cannot run `{}`: {error}", words[0]))?;
    let stdout = std::str::from_utf8(&output.stdout)?.trim();
    let stdout = hex::decode(stdout).unwrap_or_else(|_| stdout.into());
    Ok((output.status.code().unwrap_or(69), stdout.into(), output.stderr.into()))
}

/// The outer error is scx's, the inner one the command's.
fn in_sandbox(cx: &mut Cx, words: &[String]) -> anyhow::Result<std::io::Result<Output>> {
    let surroundings = cx.surroundings();
    let root = &surroundings.project.root;
    let idle = || surroundings.sandboxes.lock().expect("no panic while lending");
    let sandbox = idle().pop();
    let mut sandbox = match sandbox {
        Some(sandbox) => sandbox,
        None => surroundings.project.copy().map(|scratch| Sandbox { clean: listing(&scratch.root), scratch })?,
    };
    let cheats = cx.cheats();
    let own = cheats.files.get().into_iter().flat_map(|files| &files.written);
    let mut touched = Vec::new();
    for (path, entry) in own {
        let outside = || anyhow::anyhow!("the test has written {}, which is outside the project", path.display());
        let path = path.strip_prefix(root).map_err(|_| outside())?;
        sandbox.put(path, entry)?;
        touched.push(path.to_owned());
    }
    let before = if touched.is_empty() { sandbox.clean.clone() } else { listing(&sandbox.scratch.root) };

    let (real, copy) = (root.to_string_lossy(), sandbox.scratch.root.to_string_lossy());
    let words: Vec<_> = words.iter().map(|word| word.replace(&*real, &copy)).collect();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(&*copy).envs(surroundings.environment.iter()).env("PWD", &*copy);
    let output = output_of(command.envs(cheats.variables.get().into_iter().flatten()));
    crate::interrupt::check()?;

    let after = listing(&sandbox.scratch.root);
    if after != before {
        sandbox.absorb(&before, &after, root, cheats.files.edit())?;
    }
    if after != sandbox.clean || !touched.is_empty() {
        sandbox.restore(&after, touched, root)?;
    }
    idle().push(sandbox);
    Ok(output)
}

impl Sandbox {
    fn put(&self, path: &Path, entry: &Entry) -> anyhow::Result<()> {
        let path = self.scratch.own(path)?;
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).ok();
        match entry {
            Entry::File(contents) => fs::write(path, contents)?,
            Entry::Folder => fs::create_dir(path)?,
            Entry::Removed => {}
        }
        Ok(())
    }

    fn absorb(&self, before: &Listing, after: &Listing, root: &Path, files: &mut Files) -> anyhow::Result<()> {
        for path in before.keys().rev().filter(|path| !after.contains_key(*path)) {
            files.put(&root.join(path), Entry::Removed);
        }
        for (path, file) in after.iter().filter(|(path, file)| before.get(*path) != Some(file)) {
            let contents = file.map(|_| fs::read(self.scratch.root.join(path))).transpose()?;
            files.put(&root.join(path), contents.map_or(Entry::Folder, |contents| Entry::File(contents.into())));
        }
        Ok(())
    }

    fn restore(&mut self, now: &Listing, mut paths: Vec<PathBuf>, root: &Path) -> anyhow::Result<()> {
        paths.extend(
            now.keys().chain(self.clean.keys()).filter(|path| now.get(*path) != self.clean.get(*path)).cloned(),
        );
        paths.sort();
        for path in paths {
            let original = root.join(&path);
            if original.is_dir() {
                fs::create_dir_all(self.scratch.own(&path)?)?;
            } else if self.scratch.root.join(&path).parent().is_some_and(Path::exists) {
                self.put(&path, &Entry::Removed)?;
                original.is_file().then(|| fs::copy(original, self.scratch.root.join(&path))).transpose()?;
            }
        }
        self.clean = listing(&self.scratch.root);
        Ok(())
    }
}

fn listing(root: &Path) -> Listing {
    let is_watched = |entry: &walkdir::DirEntry| {
        let is_bulk = entry.file_type().is_dir() && UNWATCHED.iter().any(|name| entry.file_name() == *name);
        !is_bulk && !entry.path_is_symlink()
    };
    let describe = |entry: walkdir::DirEntry| {
        let file = entry.metadata().ok().filter(fs::Metadata::is_file).map(|file| (file.len(), file.modified().ok()));
        Some((entry.path().strip_prefix(root).ok()?.to_owned(), file))
    };
    WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_watched).flatten().filter_map(describe).collect()
}
