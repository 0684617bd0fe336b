//! Outside judges of what scx writes: schemas, parsers and a browser.

use std::path::Path;

use crate::support::{Ran, Scratch, repository, tool};

impl Scratch {
    #[track_caller]
    fn node(&self, script: &str, arguments: &[&str]) -> Ran {
        let script = repository().join("tests/workflow/node").join(script);
        Ran::of(self.command("node").arg(script).args(arguments).env("NODE_PATH", tool("node/node_modules")))
    }

    /// `schema` is `mutation` or `sarif`.
    #[track_caller]
    pub fn validate(&self, schema: &str, file: &str) -> Ran {
        self.node("validate.cjs", &[schema, file])
    }

    #[track_caller]
    pub fn yaml(&self, file: impl AsRef<Path>) -> serde_json::Value {
        self.node("convert.cjs", &[file.as_ref().to_str().unwrap()]).exits(0).json()
    }

    #[track_caller]
    pub fn markdown_as_html(&self, file: &str) -> String {
        self.node("convert.cjs", &[file]).exits(0).stdout
    }

    /// The page's text at first and after each step. `browse.cjs` lists the steps.
    #[track_caller]
    pub fn browse<const N: usize>(&self, file: &str, steps: &[&str]) -> [String; N] {
        let texts = self.node("browse.cjs", &[&[file], steps].concat()).exits(0).json();
        serde_json::from_value::<Vec<String>>(texts).unwrap().try_into().unwrap()
    }
}
