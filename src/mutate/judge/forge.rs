//! Judges mutants by patching the text in a scratch copy and running `forge test`.

use std::sync::Mutex;

use anyhow::{Result, bail};

use super::BaselineFailure;
use crate::{
    interrupt,
    mutate::{change::Change, results::Status, verdict::Verdict},
    project::{Project, Sources},
    suite::{ForgeResult, ForgeRun, ForgeStatus, ForgeWorkspace, TestFilter},
};

pub struct Forge<'a> {
    project: &'a Project,
    sources: &'a Sources,
    /// Each has forge's cache warm.
    idle: Mutex<Vec<ForgeWorkspace>>,
}

impl<'a> Forge<'a> {
    pub fn new(project: &'a Project, sources: &'a Sources) -> Self {
        Self { project, sources, idle: Mutex::default() }
    }

    /// The ids of the tests, which must all pass.
    pub fn baseline(&self, filter: &TestFilter) -> Result<Vec<String>> {
        let results = match self.with_workspace(|workspace| workspace.test(filter, false))? {
            ForgeRun::CompileError(message) => bail!("forge cannot compile the project:\n{message}"),
            ForgeRun::Ran(results) => results,
        };
        let failures = results.iter().filter(|result| result.status == ForgeStatus::Failure);
        BaselineFailure::unless_empty(failures.map(|result| (id(result), reason(result))))?;
        Ok(results.iter().map(id).collect())
    }

    /// `Survived` also where no test reaches the change, since forge does not tell.
    pub fn judge(&self, change: &Change, filter: &TestFilter) -> Result<Verdict> {
        let run = self.with_workspace(|workspace| {
            workspace.write(change.path(), &change.patched_file())?;
            let run = workspace.test(filter, true);
            workspace.write(change.path(), &change.node.file().text)?;
            Ok(run)
        })?;
        interrupt::check()?;
        Ok(match run {
            Err(error) => Verdict::because(Status::RuntimeError, format!("{error:#}")),
            Ok(ForgeRun::CompileError(message)) => Verdict::because(Status::CompileError, message),
            Ok(ForgeRun::Ran(results)) => {
                let failures = results.iter().filter(|result| result.status == ForgeStatus::Failure);
                match failures.min_by_key(|result| result.out_of_gas) {
                    Some(result) => Verdict::killed(id(result), result.out_of_gas, self.public_reason(result)),
                    None => Verdict::new(Status::Survived),
                }
            }
        })
    }

    /// forge does not tell which variables a test read, so any that is set and that the sources name may be in it.
    fn public_reason(&self, result: &ForgeResult) -> String {
        let test_file = result.suite.rsplit_once(':').map_or("", |(path, _)| path);
        let texts: Vec<_> =
            self.sources.closure([test_file]).into_iter().filter_map(|path| self.sources.text(path)).collect();
        let is_named = |name: &&str| texts.iter().any(|text| text.contains(&format!("\"{name}\"")));
        let named = self.project.settings.environment.iter().map(|(name, _)| name).filter(is_named);
        super::secrets::withheld(self.project, named).unwrap_or_else(|| reason(result))
    }

    fn with_workspace<T>(&self, work: impl FnOnce(&mut ForgeWorkspace) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().expect("no panic while lending").pop();
        let mut workspace = idle.map_or_else(|| ForgeWorkspace::new(self.project, self.sources), Ok)?;
        let result = work(&mut workspace)?;
        self.idle.lock().expect("no panic while lending").push(workspace);
        Ok(result)
    }
}

fn id(result: &ForgeResult) -> String {
    format!("{}:{}", result.suite, result.test)
}

fn reason(result: &ForgeResult) -> String {
    result.reason.clone().unwrap_or_else(|| "it fails under forge".to_owned())
}
