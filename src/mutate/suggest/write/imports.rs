//! The head of a generated file.

use std::collections::{BTreeMap, BTreeSet};

use super::words::{identifiers, quoted};
use crate::{
    project::Project,
    syntax::{Kind, Node},
};

/// A file that is not on disk.
pub struct Generated {
    pub text: String,
    /// The paths of the files that it imports.
    pub imports: Vec<String>,
}

/// Puts the licence and pragmas of the file `like` above some code, and imports the symbols that it names.
pub fn with_head(project: &Project, like: Node, symbols: &BTreeMap<String, Node>, code: &str) -> Generated {
    let usings = like.children().filter(|node| node.is(Kind::UsingForDirective) && !node.flag("global"));
    let code = usings.map(|using| format!("{}\n\n", using.text())).collect::<String>() + code;
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    let mut modules = Vec::new();
    for (name, node) in identifiers(&code).into_iter().filter_map(|name| Some((name, *symbols.get(name)?))) {
        match node.kind() {
            Kind::ImportDirective => modules.push((name, node.string("absolutePath"))),
            _ if node.name() == name => drop(files.entry(&node.file().path[..]).or_default().insert(name.to_owned())),
            _ => drop(files.entry(&node.file().path[..]).or_default().insert(format!("{} as {name}", node.name()))),
        }
    }
    let spelled = |path: &str| quoted(spelling(project, path).as_bytes());
    let by_name = files.iter().map(|(path, names)| {
        format!("import {{{}}} from {};\n", Vec::from_iter(names.iter().cloned()).join(", "), spelled(path))
    });
    let imports: String =
        by_name.chain(modules.iter().map(|(name, path)| format!("import {} as {name};\n", spelled(path)))).collect();
    let pragmas = like.children().filter(|node| node.is(Kind::PragmaDirective));
    let pragmas: String = pragmas.map(|pragma| format!("{}\n", pragma.text())).collect();
    let licence = Some(like.string("license")).filter(|it| !it.is_empty()).unwrap_or("UNLICENSED");
    Generated {
        text: format!("// SPDX-License-Identifier: {licence}\n{pragmas}\n{imports}\n{code}"),
        imports: files.into_keys().chain(modules.into_iter().map(|(_, path)| path)).map(str::to_owned).collect(),
    }
}

/// From the root, so that the file works in any folder; a dependency by its remapping.
fn spelling(project: &Project, path: &str) -> String {
    let is_dependency = project.config.libs.iter().any(|folder| project.root.join(path).starts_with(folder));
    let remappings = project.config.remappings.iter().filter(|remapping| is_dependency && remapping.context.is_none());
    let spellings = remappings.filter_map(|it| Some(format!("{}{}", it.name, path.strip_prefix(&it.path)?)));
    spellings.min_by_key(String::len).unwrap_or_else(|| path.to_owned())
}
