//! Contracts that let a test call internal functions.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    scene::{
        Member,
        catalogue::{members, outermost},
        title_of,
    },
    write::words::{capitalised, uncapitalised},
};
use crate::{
    mutate::semantics::shapes::variables,
    syntax::{Kind, Node},
};

pub struct Harness<'a> {
    pub name: String,
    /// The state variable that holds it. One for an abstract contract is deployed by each test instead.
    pub variable: Option<String>,
    /// The abstract contract that it makes concrete.
    pub base: Option<Node<'a>>,
    pub members: Vec<Member>,
    pub symbols: BTreeMap<String, Node<'a>>,
}

impl<'a> Harness<'a> {
    /// One for each library and each complete abstract contract of a file, and one for its free functions.
    pub fn all_in(file: Node<'a>) -> Vec<Self> {
        let is_callable = |member: &Node| {
            member.is(Kind::FunctionDefinition)
                && matches!(member.string("kind"), "function" | "freeFunction")
                && member.string("visibility") != "private"
        };
        let mut all = Vec::new();
        for contract in file.children().filter(|node| node.is(Kind::ContractDefinition)) {
            let functions = contract.list("nodes").filter(is_callable);
            if contract.string("contractKind") == "library" {
                all.push(Self::new(contract.name(), None, functions.collect()));
            } else if contract.flag("abstract") && contract.flag("fullyImplemented") {
                let internal = functions.filter(|function| function.string("visibility") == "internal");
                all.push(Self::new(contract.name(), Some(contract), internal.collect()));
            }
        }
        all.push(Self::new(
            &format!("{}Functions", title_of(file)),
            None,
            file.children().filter(is_callable).collect(),
        ));
        all.retain(|harness| harness.base.is_some() || !harness.members.is_empty());
        all
    }

    fn new(title: &str, base: Option<Node<'a>>, functions: Vec<Node<'a>>) -> Self {
        let variable = Some(uncapitalised(title)).filter(|name| name != title).unwrap_or(format!("{title}Under"));
        let mut harness = Self {
            name: format!("{}Harness", capitalised(title)),
            variable: base.is_none().then_some(variable),
            base,
            members: Vec::new(),
            symbols: base.iter().map(|&base| (base.name().to_owned(), base)).collect(),
        };
        let inherited = base.into_iter().flat_map(members);
        let taken = inherited.chain(functions.iter().copied()).map(Node::name).collect();
        if let Some((base, constructor)) = base.and_then(|base| Some((base, constructor(base)?))) {
            let (parameters, arguments) = harness.parameters(constructor, &taken);
            let text = format!("constructor({parameters}) {}({arguments}) {{}}", base.name());
            harness.members.push(Member { name: String::new(), text, is_needed: true });
        }
        let mut signatures = BTreeSet::new();
        for function in functions.into_iter().filter(|&function| can_wrap(function)) {
            harness.wrap(function, &taken, &mut signatures);
        }
        harness
    }

    fn wrap(&mut self, function: Node<'a>, taken: &BTreeSet<&str>, signatures: &mut BTreeSet<String>) {
        let owner = outermost(function);
        self.symbols.insert(owner.name().to_owned(), owner);
        let (mut name, callee) = match owner.string("contractKind") {
            "library" => (function.name().to_owned(), format!("{}.{}", owner.name(), function.name())),
            _ => (format!("exposed_{}", function.name().trim_start_matches('_')), function.name().to_owned()),
        };
        // Overloads that differ in storage, or in types that the ABI does not tell apart, need names of their own.
        let passed = variables(function, "parameters").filter(|&parameter| !is_stored(parameter));
        let shape: Vec<_> = passed.map(abi_shape).collect();
        let stem = name.clone();
        for number in 2.. {
            if signatures.insert(format!("{name}{shape:?}")) {
                break;
            }
            name = format!("{stem}_{number}");
        }
        let (parameters, arguments) = self.parameters(function, taken);
        let results: Vec<_> = variables(function, "returnParameters").map(|result| self.declared(result)).collect();
        let uses_storage = variables(function, "parameters").any(is_stored);
        let mutability = match function.string("stateMutability") {
            "pure" if !uses_storage => " pure",
            "pure" | "view" => " view",
            _ if function.text().contains("msg.value") => " payable",
            _ => "",
        };
        let (returns, keyword) = match &results[..] {
            [] => (String::new(), ""),
            _ => (format!(" returns ({})", results.join(", ")), "return "),
        };
        let text = format!(
            "function {name}({parameters}) external{mutability}{returns} {{\n        {keyword}{callee}({arguments});\n    }}"
        );
        self.members.push(Member { name, text, is_needed: false });
    }

    /// A parameter list, and the arguments that pass it on. What lies in storage is the harness's own.
    fn parameters(&mut self, function: Node<'a>, taken: &BTreeSet<&str>) -> (String, String) {
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (place, parameter) in variables(function, "parameters").enumerate() {
            if is_stored(parameter) {
                arguments.push(self.storage_for(parameter));
                continue;
            }
            let name = match parameter.name() {
                "" => format!("argument{place}"),
                name if taken.contains(name) => format!("{name}_"),
                name => name.to_owned(),
            };
            let location = if parameter.string("storageLocation") == "calldata" { " calldata" } else { " memory" };
            parameters.push(format!("{} {name}", self.declared(parameter).replace(" memory", location)));
            arguments.push(name);
        }
        (parameters.join(", "), arguments.join(", "))
    }

    fn storage_for(&mut self, parameter: Node<'a>) -> String {
        let ty = self.type_of(parameter);
        let words = ty.rsplit('.').next().unwrap_or_default().replace("[]", " array");
        let name =
            format!("stored{}", words.split(|c: char| !c.is_alphanumeric()).map(capitalised).collect::<String>());
        if !self.members.iter().any(|member| member.name == name) {
            let text = format!("{ty} internal {name};");
            self.members.insert(0, Member { name: name.clone(), text, is_needed: false });
        }
        name
    }

    fn declared(&mut self, variable: Node<'a>) -> String {
        self.type_of(variable) + if variable.ty().is_word() { "" } else { " memory" }
    }

    fn type_of(&mut self, variable: Node<'a>) -> String {
        let named = variable.descendants().filter(|part| part.is(Kind::UserDefinedTypeName));
        let definitions = named.filter_map(Node::declaration).map(outermost);
        self.symbols.extend(definitions.map(|definition| (definition.name().to_owned(), definition)));
        let words = variable.type_string().split_inclusive([' ', '(']);
        words.filter(|word| !matches!(*word, "struct " | "enum " | "contract ")).collect()
    }
}

fn constructor(contract: Node<'_>) -> Option<Node<'_>> {
    let constructor = contract.list("nodes").find(|member| member.string("kind") == "constructor")?;
    variables(constructor, "parameters").next().map(|_| constructor)
}

fn is_stored(variable: Node) -> bool {
    variable.string("storageLocation") == "storage"
}

fn can_wrap(function: Node) -> bool {
    let all = variables(function, "parameters").chain(variables(function, "returnParameters"));
    !variables(function, "returnParameters").any(is_stored)
        && all.filter(|&variable| !is_stored(variable)).all(|variable| is_encodable(variable, 0))
}

/// No function, and no struct that holds itself.
fn is_encodable(variable: Node, depth: usize) -> bool {
    let mut definitions = variable.descendants().filter_map(Node::declaration);
    depth < 8
        && !variable.descendants().any(|part| part.is(Kind::FunctionTypeName))
        && definitions.all(|definition| definition.list("members").all(|member| is_encodable(member, depth + 1)))
}

/// Equal for any two types that the ABI may take for the same.
fn abi_shape(variable: Node<'_>) -> &str {
    match variable.child("typeName").and_then(Node::declaration) {
        Some(definition) if definition.is(Kind::EnumDefinition) => "uint8",
        Some(definition) if definition.is(Kind::ContractDefinition) => "address",
        Some(definition) => definition.child("underlyingType").map_or("tuple", Node::type_string),
        None => variable.type_string().trim_end_matches(" payable"),
    }
}
