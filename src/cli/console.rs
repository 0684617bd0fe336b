//! The terminal: results on stdout, everything else on stderr.

use std::{
    fmt::Display,
    io::{IsTerminal, Write},
    time::Duration,
};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::report::text::printable;

/// Text may hold ANSI styles: they are dropped where colour is off.
#[derive(Clone)]
pub struct Console {
    quiet: bool,
    bars: MultiProgress,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        let target = if quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        Self { quiet, bars: MultiProgress::with_draw_target(target) }
    }

    /// Prints a result. A reader that has gone away, such as `head`, is no error.
    pub fn result(&self, text: impl Display) -> Result<()> {
        self.write(anstream::stdout(), &format!("{text}\n"))
    }

    /// Prints text whose every byte matters, such as a patch. Only a terminal is spared its control characters.
    pub fn verbatim(&self, text: &str) -> Result<()> {
        if std::io::stdout().is_terminal() {
            let shown = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
            return text.lines().try_for_each(|line| self.result(shown(line)));
        }
        self.write(std::io::stdout(), text)
    }

    fn write(&self, mut stdout: impl Write, text: &str) -> Result<()> {
        match self.bars.suspend(|| stdout.write_all(text.as_bytes())) {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write to stdout"),
        }
    }

    pub fn json(&self, document: &impl serde::Serialize) -> Result<()> {
        let mut text = String::new();
        // JSON may leave DEL and the C1 controls as they are, which a terminal would obey.
        for character in serde_json::to_string(document)?.chars() {
            match character {
                '\u{7f}'..='\u{9f}' => text += &format!("\\u{:04x}", u32::from(character)),
                _ => text.push(character),
            }
        }
        self.write(std::io::stdout(), &(text + "\n"))
    }

    /// Says what is going on, unless `-q` was given.
    pub fn status(&self, text: impl Display) {
        if !self.quiet {
            self.to_stderr(text);
        }
    }

    pub fn warning(&self, text: impl Display) {
        const STYLE: Style = AnsiColor::Yellow.on_default().bold();
        self.status(format_args!("{STYLE}warning:{STYLE:#} {text}"));
    }

    pub fn error(&self, text: impl Display) {
        const STYLE: Style = AnsiColor::Red.on_default().bold();
        self.to_stderr(format_args!("{STYLE}error:{STYLE:#} {text}"));
    }

    /// Prints even under `-q`.
    pub fn to_stderr(&self, text: impl Display) {
        // There is nowhere left to report that stderr is closed.
        let _ = self.bars.suspend(|| writeln!(anstream::stderr(), "{text}"));
    }

    /// A bar with an ETA, shown on a terminal until it is dropped.
    pub fn progress(&self, label: &str, length: usize) -> ProgressBar {
        self.add(ProgressBar::new(length as u64), "{prefix} [{bar:30}] {pos}/{len} ETA {eta} {wide_msg}", label)
    }

    /// For work of unknown length.
    pub fn spinner(&self, label: &str) -> ProgressBar {
        self.add(ProgressBar::new_spinner(), "{spinner} {prefix} {elapsed} {wide_msg}", label)
    }

    fn add(&self, bar: ProgressBar, template: &str, label: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template).expect("valid template").progress_chars("=> ");
        let bar =
            self.bars.add(bar.with_style(style).with_prefix(label.to_owned()).with_finish(ProgressFinish::AndClear));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        bar
    }
}
