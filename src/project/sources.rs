//! Finding Solidity files and what they import.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use foundry_compilers::{
    Graph, ProjectPathsConfig,
    artifacts::{Remapping, SolcLanguage, Source},
    resolver::parse::SolParser,
};
use semver::VersionReq;

use super::{PathGlobs, Project};

/// Some entry files and all that they import, in memory. Paths are from the root, with `/`.
///
/// Change a copy of it to compile edited text; the files on disk are never written.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    entries: BTreeSet<String>,
    files: BTreeMap<String, File>,
    pub(super) warnings_allowed: bool,
    pub(super) comparable: bool,
    pub(super) imports_apart: bool,
}

#[derive(Clone, Debug)]
struct File {
    text: Arc<str>,
    imports: Arc<[String]>,
    pragma: Option<VersionReq>,
}

impl Sources {
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(String::as_str)
    }

    /// Each file's path and text.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Arc<str>)> {
        self.files.iter().map(|(path, file)| (path.as_str(), &file.text))
    }

    pub fn text(&self, path: &str) -> Option<&Arc<str>> {
        self.files.get(path).map(|file| &file.text)
    }

    /// Replaces a file's text, which must import nothing new.
    pub fn set_text(&mut self, path: &str, text: impl Into<Arc<str>>) {
        self.files.get_mut(path).expect("the file is among the sources").text = text.into();
    }

    /// Adds an entry file that is not on disk. It may import the given files, and what they import.
    pub fn add_entry(&mut self, path: String, text: impl Into<Arc<str>>, imports: &[&str]) {
        let imports = imports.iter().map(|&path| path.to_owned()).collect();
        self.files.insert(path.clone(), File { text: text.into(), imports, pragma: None });
        self.entries.insert(path);
    }

    /// Adds a file that imports what another does, and has its pragma.
    pub fn add_copy(&mut self, original: &str, path: String, text: impl Into<Arc<str>>) {
        self.files.insert(path, File { text: text.into(), ..self.files[original].clone() });
    }

    /// Has a file compiled by a version of solc that another's pragma allows.
    pub fn copy_pragma(&mut self, from: &str, to: &str) {
        let pragma = self.pragma(from).cloned();
        self.files.get_mut(to).expect("the file is among the sources").pragma = pragma;
    }

    /// Lifts the project's `deny`, which is not meant for generated code.
    pub fn allow_warnings(&mut self) {
        self.warnings_allowed = true;
    }

    /// Has these compiled with the optimizer and with no hash of the sources, so that like code gives like bytes.
    pub fn make_comparable(&mut self) {
        (self.comparable, self.warnings_allowed) = (true, true);
    }

    /// Says that the entry files hold no code of their imports, so that other solc processes can compile those.
    pub fn compile_imports_apart(&mut self) {
        self.imports_apart = true;
    }

    /// The files that a file imports directly.
    pub fn imports(&self, path: &str) -> impl Iterator<Item = &str> {
        self.files.get(path).into_iter().flat_map(|file| file.imports.iter().map(String::as_str))
    }

    /// The given files and all that they import, at any depth.
    pub fn closure<'a>(&'a self, paths: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<_> = paths.into_iter().collect();
        while let Some(path) = pending.pop() {
            if let Some(file) = self.files.get(path).filter(|_| reached.insert(path)) {
                pending.extend(file.imports.iter().map(String::as_str));
            }
        }
        reached
    }

    /// These sources cut down to other entry files, which must be among them.
    pub fn narrowed<'a>(&'a self, entries: impl IntoIterator<Item = &'a str>) -> Self {
        let entries: BTreeSet<_> = entries.into_iter().collect();
        let files =
            self.closure(entries.iter().copied()).into_iter().map(|path| (path.to_owned(), self.files[path].clone()));
        Self { files: files.collect(), entries: entries.into_iter().map(str::to_owned).collect(), ..*self }
    }

    pub(super) fn pragma(&self, path: &str) -> Option<&VersionReq> {
        self.files.get(path)?.pragma.as_ref()
    }
}

impl Project {
    /// What `forge build` compiles: the files in `src`, `test` and `script`, less those in `skip`.
    pub fn input_files(&self) -> Result<Vec<String>> {
        let skip = PathGlobs::new(self.config.skip.iter().map(|pattern| match pattern.as_str() {
            "test" | "tests" => "*.t.sol",
            "script" | "scripts" => "*.s.sol",
            pattern => pattern,
        }))?;
        let folders = [&self.config.src, &self.config.test, &self.config.script];
        let files: BTreeSet<_> = folders.into_iter().flat_map(|folder| self.solidity_files(folder)).collect();
        Ok(files.into_iter().filter(|path| !skip.matches(path)).collect())
    }

    /// The files that a command's PATH arguments name: files, folders or globs, from here or from the root.
    /// With none, the project's `src`. A folder or glob leaves out the tests, mocks and scripts below it.
    pub fn select_files(&self, arguments: &[String]) -> Result<Vec<String>> {
        let inputs = self.input_files()?;
        let product_code_in = |folder: &Path| {
            let prefix = self.relative(folder);
            let below = |path: &String| Path::new(path).strip_prefix(&prefix).is_ok_and(|rest| !is_test_support(rest));
            let is_input_folder = inputs.iter().any(|path| Path::new(path).starts_with(&prefix));
            let all = if is_input_folder { inputs.clone() } else { self.solidity_files(folder).collect() };
            all.into_iter().filter(below).filter(|path| !self.is_in_tests_below(path, folder)).collect::<Vec<_>>()
        };
        if arguments.is_empty() {
            let files = product_code_in(&self.config.src);
            ensure!(!files.is_empty(), "no Solidity sources in {}", self.config.src.display());
            return Ok(files);
        }
        let in_root = |path: &Path| path.strip_prefix(&self.home).map_or(path.to_owned(), |rest| self.root.join(rest));
        let current = in_root(&dunce::canonicalize(".")?);
        let bases = [current, self.root.clone()]
            .map(|base| if base.starts_with(&self.root) { base } else { self.root.clone() });
        let mut selected = BTreeSet::new();
        for argument in arguments {
            let candidates = bases.iter().map(|base| base.join(argument)).chain([PathBuf::from(argument)]);
            let candidates = candidates.chain(dunce::canonicalize(argument).map(|path| in_root(&path)));
            let files = match candidates.filter_map(|path| self.locate(&path)).next() {
                Some(path) if path.is_dir() => product_code_in(&path),
                Some(path) if is_solidity(&path) => vec![self.relative(&path)],
                Some(_) => bail!("`{argument}` is not a Solidity file"),
                None => {
                    let from = |base: &PathBuf| format!("{}/{argument}", globset::escape(&self.relative(base)));
                    let globs =
                        PathGlobs::new(bases.iter().map(from).map(|glob| glob.trim_start_matches('/').to_owned()))?;
                    let literal: PathBuf = Path::new(argument)
                        .iter()
                        .take_while(|part| !part.to_string_lossy().contains(['*', '?', '[', '{']))
                        .collect();
                    let wanted = |path: &&String| {
                        !is_test_support(Path::new(path).strip_prefix(&literal).unwrap_or(Path::new(path)))
                    };
                    inputs.iter().filter(|path| globs.matches(path)).filter(wanted).cloned().collect()
                }
            };
            ensure!(!files.is_empty(), "`{argument}` matches no Solidity source in {}", self.root.display());
            selected.extend(files);
        }
        Ok(selected.into_iter().collect())
    }

    /// An existing path inside the project. One that leaves it by a link keeps the link's name, as imports do.
    fn locate(&self, path: &Path) -> Option<PathBuf> {
        let real = dunce::canonicalize(path).ok()?;
        [real, path.components().collect()]
            .into_iter()
            .find(|path| path.starts_with(&self.root) && !path.iter().any(|part| part == ".."))
    }

    fn is_in_tests_below(&self, path: &str, folder: &Path) -> bool {
        let path = self.root.join(path);
        [&self.config.test, &self.config.script].into_iter().any(|tests| {
            path.starts_with(tests) && tests != folder && tests.starts_with(folder) && *tests != self.config.src
        })
    }

    fn solidity_files(&self, folder: &Path) -> impl Iterator<Item = String> {
        let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        let entries = walk.filter_entry(|entry| entry.file_name() != "scx-out").flatten();
        entries
            .filter(|entry| entry.file_type().is_file() && is_solidity(entry.path()))
            .map(|entry| self.relative(entry.path()))
    }

    /// Reads entry files and all that they import. An import that is missing is left for solc to report.
    pub fn read_sources(&self, entries: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Sources> {
        let entries: BTreeSet<String> = entries.into_iter().map(|path| path.as_ref().to_owned()).collect();
        let texts = entries.iter().map(|path| Ok((self.root.join(path), Source::new(self.read_text(path)?))));
        let graph = Graph::<SolParser>::resolve_sources(&self.paths(), texts.collect::<Result<_>>()?)?;
        let name = |index: usize| self.relative(graph.node(index).path());
        let mut files = BTreeMap::new();
        for (index, node) in graph.nodes.iter().enumerate() {
            let path = name(index);
            // The graph's text has its line breaks changed, which would move every offset.
            let text = self.read_text(&path)?.into();
            let imports = graph.imported_nodes(index).iter().map(|&import| name(import)).collect();
            files.insert(path, File { text, imports, pragma: node.data.version_req.clone() });
        }
        Ok(Sources { entries, files, ..Sources::default() })
    }

    fn read_text(&self, path: &str) -> Result<String> {
        fs::read_to_string(self.root.join(path)).with_context(|| format!("cannot read {path}"))
    }

    fn paths(&self) -> ProjectPathsConfig<SolcLanguage> {
        let absolute = |remapping: &Remapping| Remapping {
            path: self.root.join(&remapping.path).to_string_lossy().into_owned(),
            ..remapping.clone()
        };
        ProjectPathsConfig::builder()
            .sources(&self.config.src)
            .tests(&self.config.test)
            .scripts(&self.config.script)
            .libs(&self.config.libs)
            .remappings(self.config.remappings.iter().map(absolute))
            .include_paths(&self.config.include_paths)
            .build_with_root(&self.root)
    }
}

fn is_solidity(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "sol")
}

/// Whether a path is named like a test, a mock or a script.
fn is_test_support(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_mock = name.strip_prefix("Mock").is_some_and(|rest| !rest.starts_with(char::is_lowercase))
        || name.ends_with("Mock.sol");
    let mut folders = path.parent().into_iter().flatten().map(|folder| folder.to_string_lossy().to_lowercase());
    is_mock
        || name.ends_with(".t.sol")
        || name.ends_with(".s.sol")
        || folders.any(|folder| ["test", "tests", "mock", "mocks", "script", "scripts"].contains(&folder.as_str()))
}
