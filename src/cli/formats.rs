//! The flags that ask for a report in other formats, for every command that has one.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::Args;

use super::{Console, GlobalArgs};
use crate::{
    project::{out_dir, write_atomically},
    report::{Finding, Render, github, sarif},
};

// A file needs its `=`, or `--html src/Vault.sol` would overwrite a source.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reports")]
pub struct FormatArgs {
    /// Write a page that works offline, under scx-out/ or to FILE
    #[arg(long, value_name = "FILE", require_equals = true)]
    html: Option<Option<PathBuf>>,

    /// Write a Markdown summary, under scx-out/ or to FILE
    #[arg(long, value_name = "FILE", require_equals = true)]
    markdown: Option<Option<PathBuf>>,

    /// Write SARIF 2.1.0 for code scanning, under scx-out/ or to FILE
    #[arg(long, value_name = "FILE", require_equals = true)]
    sarif: Option<Option<PathBuf>>,

    /// In GitHub Actions, annotate the lines and add the summary to the job's page
    #[arg(long)]
    github: bool,
}

impl FormatArgs {
    /// Writes the formats that were asked for. `home` is the project's own folder.
    pub fn write<R: Render>(&self, results: &R, home: &Path, global: &GlobalArgs, console: &Console) -> Result<()> {
        let folder = folder_in_repository(home);
        let findings = || {
            let from_repository = |finding: Finding| Finding { path: format!("{folder}{}", finding.path), ..finding };
            results.findings().into_iter().map(from_repository).collect::<Vec<_>>()
        };
        let sarif = || Ok(serde_json::to_string_pretty(&sarif::log(&format!("scx/{folder}{}", R::NAME), &findings()))?);
        let files: [(_, _, &dyn Fn() -> Result<String>); 3] = [
            (&self.html, "html", &|| results.html()),
            (&self.markdown, "md", &|| Ok(results.markdown())),
            (&self.sarif, "sarif", &sarif),
        ];
        for (flag, extension, render) in files {
            let path = match flag {
                None => continue,
                Some(None) => out_dir(home, "")?.join(R::NAME).with_extension(extension),
                Some(Some(path)) => path.clone(),
            };
            write_file(&path, &render()?)?;
            let current = dunce::canonicalize(".").unwrap_or_default();
            console.status(format_args!("Wrote {}", path.strip_prefix(current).unwrap_or(&path).display()));
        }
        if self.github {
            for annotation in findings().iter().map(github::annotation) {
                // The runner reads both streams, and under `--json` stdout is taken.
                if global.json { console.to_stderr(annotation) } else { console.result(annotation)? }
            }
            append_to_job_summary(&results.markdown())?;
        }
        Ok(())
    }
}

/// The root of the Git repository that holds a project, or else the project's own.
pub fn repository_root(home: &Path) -> &Path {
    home.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(home)
}

/// The project's path from [`repository_root`]: empty, or with a final `/`.
pub fn folder_in_repository(home: &Path) -> String {
    let below = home.iter().skip(repository_root(home).iter().count());
    below.map(|name| format!("{}/", name.to_string_lossy())).collect()
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    let failed = || format!("cannot write {}", path.display());
    // A link, a pipe or a device such as /dev/stdout is written through, not replaced.
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, text).with_context(failed);
    }
    fs::create_dir_all(path.parent().unwrap_or(path)).with_context(failed)?;
    write_atomically(path, text.as_bytes())
}

fn append_to_job_summary(markdown: &str) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return Ok(()) };
    let file = fs::File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{markdown}")).with_context(|| format!("cannot write {}", path.display()))
}
