//! The Solidity around a scene's tests: one of the project's test contracts less its tests, or a new one.

use std::collections::{BTreeMap, HashMap};

use super::catalogue::{self, Catalogue, has_tests, is_test, lineage, members, type_definition};
use crate::{
    mutate::suggest::harness::Harness,
    suite::is_test_library,
    syntax::{Kind, Node, Type},
};

/// How the name of the function that gives the values of [`Outline::names`] starts.
pub const NAMES: &str = "$scxNames";

pub struct Outline<'a> {
    pub catalogue: &'a Catalogue<'a>,
    /// The test file, or for a fresh start the mutated one.
    pub file: Node<'a>,
    /// The project's test contract. A fresh start has none.
    pub suite: Option<Node<'a>>,
    /// The contract that a test gets its cheatcodes and assertions from.
    pub toolbox: Option<Node<'a>>,
    /// Such as `Vault`.
    pub title: String,
    pub bases: Vec<String>,
    pub members: Vec<Member>,
    pub harnesses: Vec<Harness<'a>>,
    /// Each address that a test can name, with its type if that is a contract of the project.
    pub names: Vec<(String, Option<Node<'a>>)>,
    /// What the text above may refer to.
    pub symbols: BTreeMap<String, Node<'a>>,
}

/// A piece of a contract's body.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub text: String,
    /// Otherwise it is left out unless something names it.
    pub is_needed: bool,
}

impl<'a> Outline<'a> {
    pub fn of_suite(catalogue: &'a Catalogue<'a>, suite: Node<'a>) -> Option<Self> {
        let file = suite.parent()?;
        let name = suite.name();
        let title = ["Tests", "Test"].iter().find_map(|end| name.strip_suffix(end)).filter(|rest| !rest.is_empty());
        Some(Self {
            catalogue,
            file,
            suite: Some(suite),
            toolbox: Some(suite),
            title: title.unwrap_or(name).to_owned(),
            bases: suite.list("baseContracts").map(|base| base.text().to_owned()).collect(),
            members: suite.list("nodes").filter(|&member| !is_test(member)).map(member).collect(),
            harnesses: Vec::new(),
            names: names(suite),
            symbols: catalogue::symbols(file),
        })
    }

    /// A start from nothing but the harnesses of a file's libraries.
    pub fn fresh(catalogue: &'a Catalogue<'a>, file: Node<'a>) -> Self {
        let harnesses = Harness::all_in(file);
        let toolbox = commonest_base(catalogue);
        let mut members = Vec::new();
        let mut set_up = String::new();
        for (harness, variable) in harnesses.iter().filter_map(|harness| Some((harness, harness.variable.as_ref()?))) {
            let text = format!("{} internal {variable};", harness.name);
            members.push(Member { name: variable.clone(), text, is_needed: true });
            set_up += &format!("        {variable} = new {}();\n", harness.name);
        }
        if !set_up.is_empty() {
            let text = format!("function setUp() public {{\n{set_up}    }}");
            members.push(Member { name: "setUp".to_owned(), text, is_needed: true });
        }
        let mut symbols = catalogue::symbols(file);
        symbols.extend(harnesses.iter().flat_map(|harness| harness.symbols.clone()));
        symbols.extend(toolbox.map(|base| (base.name().to_owned(), base)));
        Self {
            catalogue,
            file,
            suite: None,
            toolbox,
            title: title_of(file),
            bases: toolbox.iter().map(|base| base.name().to_owned()).collect(),
            members,
            names: harnesses.iter().filter_map(|harness| Some((harness.variable.clone()?, None))).collect(),
            harnesses,
            symbols,
        }
    }

    pub fn path(&self) -> &'a str {
        &self.file.file().path
    }

    /// A function that returns who its calls come from, and then the value of each name.
    pub fn names_function(&self, number: usize) -> String {
        let values = self.names.iter().map(|(name, _)| format!("address({name})"));
        let values: Vec<_> = [format!("this.$scxSender{number}()")].into_iter().chain(values).collect();
        let stores: String =
            values.iter().enumerate().map(|(place, value)| format!("$a[{place}] = {value}; ")).collect();
        format!(
            "function $scxSender{number}() external view returns (address) {{ return msg.sender; }} \
             function {NAMES}{number}() external view returns (address[{}] memory $a) {{ {stores}}} ",
            values.len()
        )
    }
}

/// A file's name as an identifier.
pub fn title_of(file: Node) -> String {
    let name = file.file().path.rsplit('/').next().unwrap_or_default().split('.').next().unwrap_or_default();
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).skip_while(char::is_ascii_digit).collect();
    if letters.is_empty() { "Contract".to_owned() } else { letters[..1].to_uppercase() + &letters[1..] }
}

fn member(node: Node) -> Member {
    let is_variable = node.is(Kind::VariableDeclaration);
    let is_needed = match node.kind() {
        Kind::UsingForDirective => true,
        Kind::VariableDeclaration if !node.flag("constant") && node.child("value").is_some() => {
            node.descendants().any(|part| part.string("kind") == "functionCall")
        }
        Kind::FunctionDefinition if node.name().starts_with("fixture") || node.name() == "beforeTestSetup" => false,
        Kind::FunctionDefinition if node.name() == "setUp" || may_be_called_back(node) => true,
        _ => node.string("kind") == "constructor" || node.attribute("baseFunctions").is_some(),
    };
    let text = node.text().replace("\r\n", "\n") + if is_variable { ";" } else { "" };
    Member { name: node.name().to_owned(), text, is_needed }
}

/// Test contracts also hold public helpers, and tests that were switched off by renaming them.
fn may_be_called_back(function: Node) -> bool {
    let name = function.name().to_lowercase();
    let answers = function.child("returnParameters").is_some_and(|list| list.children().next().is_some());
    match function.string("visibility") {
        "public" => {
            answers || name.starts_with("on") || ["callback", "hook", "receive"].iter().any(|it| name.contains(it))
        }
        visibility => visibility == "external",
    }
}

fn names(suite: Node<'_>) -> Vec<(String, Option<Node<'_>>)> {
    let is_address = |variable: &Node| matches!(variable.ty(), Type::Contract | Type::Address { .. });
    let mut names = Vec::new();
    for variable in members(suite).filter(|member| member.is(Kind::VariableDeclaration)) {
        if is_test_library(&variable.file().path) {
            continue;
        }
        if is_address(&variable) {
            names.push((variable.name().to_owned(), type_definition(variable)));
        } else if let Some(definition) = type_definition(variable).filter(|_| variable.ty() == Type::Struct) {
            let fields = definition.list("members").filter(is_address);
            names.extend(fields.map(|field| (format!("{}.{}", variable.name(), field.name()), type_definition(field))));
        }
    }
    names
}

/// The base that most test contracts have, of those that need nothing and set nothing up.
fn commonest_base<'a>(catalogue: &Catalogue<'a>) -> Option<Node<'a>> {
    let is_bare = |base: &Node| {
        base.flag("fullyImplemented")
            && members(*base).any(|member| member.name() == "assertEq")
            && !members(*base).any(|member| {
                let takes_arguments = member.child("parameters").is_some_and(|list| list.children().next().is_some());
                is_test(member) || member.name() == "setUp" || member.string("kind") == "constructor" && takes_arguments
            })
    };
    let mut uses = HashMap::<_, usize>::new();
    for suite in catalogue.contracts().filter(|&contract| has_tests(contract)) {
        lineage(suite).find(is_bare).into_iter().for_each(|base| *uses.entry(base).or_default() += 1);
    }
    let best = uses.into_iter().max_by_key(|&(base, uses)| (uses, std::cmp::Reverse((base.name(), base.id()))));
    best.map(|(base, _)| base)
}
