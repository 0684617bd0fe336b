//! The exit codes that scripts rely on.

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Done, and no gate failed.
    Success = 0,
    /// A score under `--min-score`, a violated property, or a failing test in `scx test`.
    GateFailed = 1,
    /// Bad usage, config, annotation or source, or a missing tool.
    BadInput = 2,
    /// The tests fail before any mutation.
    BaselineFailed = 3,
    /// No verdict for something that was asked.
    NoVerdict = 4,
    /// Stopped by Ctrl-C or a signal.
    Interrupted = 130,
}
