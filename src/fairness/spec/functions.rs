//! The functions that a scenario can call, and finding them by name.

use alloy_dyn_abi::DynSolType;

use super::{ContractName, Entry, Function, FunctionId, NameId, Parameter, Placed, builder::Builder};
use crate::{
    fairness::{
        annotation::{FunctionName, Subject},
        problem::{Parsed, Problem},
        solidity::{abi_type, bases, entry_points, is_word, parameters, returns},
    },
    syntax::{Kind, Node, Span, Type},
};

/// A function, with the names that its parameters have where the directive stands.
#[derive(Clone, Debug)]
pub(super) struct Signature {
    pub function: FunctionId,
    pub parameters: Vec<Parameter>,
    pub returns: Vec<Parameter>,
}

impl Parameter {
    /// Its type as a function returns it.
    pub fn returned_type(&self) -> String {
        if is_word(&self.abi) { self.ty.clone() } else { format!("{} memory", self.ty) }
    }

    pub fn of_type(abi: DynSolType) -> Self {
        Self { name: String::new(), ty: abi.to_string(), abi, is_contract: false, members: Vec::new() }
    }
}

impl Function {
    pub fn entry_of(definition: Node) -> Entry {
        match (definition.string("kind"), definition.string("functionSelector").parse()) {
            ("receive", _) => Entry::Receive,
            (_, Ok(selector)) => Entry::Selector(selector),
            _ => Entry::Fallback,
        }
    }
}

impl<'a> Builder<'a> {
    pub fn declare_functions(&mut self) {
        for (target, instance) in self.instances.clone().into_iter().enumerate() {
            for definition in instance.into_iter().flat_map(entry_points) {
                self.declare_function(target, instance.unwrap_or(self.contract), definition);
            }
        }
    }

    fn declare_function(&mut self, target: NameId, contract: Node, definition: Node<'a>) {
        let entry = Function::entry_of(definition);
        let own_name = if definition.name().is_empty() { definition.string("kind") } else { definition.name() };
        let (parameters, returns) = match entry {
            Entry::Selector(_) => (self.parameters(parameters(definition)), self.parameters(returns(definition))),
            _ => Default::default(),
        };
        let types: Vec<_> = parameters.iter().map(|parameter| parameter.abi.to_string().replace(",)", ")")).collect();
        let prefix =
            if target == self.spec.this() { String::new() } else { format!("{}.", self.spec.names[target].name) };
        self.spec.functions.push(Function {
            target,
            contract: ContractName::of(contract),
            name: prefix + own_name,
            signature: format!("{own_name}({})", types.join(",")),
            entry,
            parameters,
            returns,
            is_payable: definition.string("stateMutability") == "payable",
            is_view: ["view", "pure"].contains(&definition.string("stateMutability")),
            remembered: Vec::new(),
        });
        self.definitions.push(definition);
    }

    pub fn parameters(&mut self, declarations: Vec<Node>) -> Vec<Parameter> {
        let named = |declaration: &Node| {
            Some(Parameter { name: declaration.name().to_owned(), ..self.parameter(declaration.child("typeName")?)? })
        };
        declarations.iter().filter_map(named).collect()
    }

    /// An unnamed value of a type, if the ABI has that type.
    pub fn parameter(&mut self, ty: Node) -> Option<Parameter> {
        let members = ty.declaration().filter(|declared| declared.is(Kind::EnumDefinition));
        Some(Parameter {
            name: String::new(),
            abi: abi_type(ty)?,
            ty: self.spec.imports.type_name(ty),
            is_contract: ty.ty() == Type::Contract,
            members: members
                .into_iter()
                .flat_map(|declared| declared.list("members"))
                .map(|member| member.name().to_owned())
                .collect(),
        })
    }

    /// Every overload of a name.
    pub fn find_functions(&self, name: &FunctionName) -> Parsed<Vec<FunctionId>> {
        let target = match &name.contract {
            None => self.spec.this(),
            Some(word) => {
                self.find_name(&word.text).filter(|&name| self.instances[name].is_some()).ok_or_else(|| {
                    let contracts =
                        self.spec.names.iter().zip(&self.instances).filter(|(_, instance)| instance.is_some());
                    let problem = Problem::new(word.span, format!("the scenario has no contract `{}`", word.text));
                    problem.suggest(&word.text, contracts.map(|(name, _)| name.name.as_str()))
                })?
            }
        };
        let own_name = |function: &'_ Function| function.name.rsplit('.').next().unwrap_or_default().to_owned();
        let of_target = self.spec.functions.iter().enumerate().filter(|(_, function)| function.target == target);
        let (ids, names): (Vec<_>, Vec<_>) = of_target.map(|(id, function)| (id, own_name(function))).unzip();
        let word = &name.function;
        let found: Vec<_> =
            ids.into_iter().zip(&names).filter(|(_, name)| **name == word.text).map(|(id, _)| id).collect();
        if found.is_empty() {
            let contract = self.instances[target].map_or("", Node::name);
            let problem =
                Problem::new(word.span, format!("{contract} has no public or external function `{}`", word.text));
            return Err(problem.suggest(&word.text, names.iter().map(String::as_str)));
        }
        Ok(found)
    }

    /// The functions that a directive is about. None stands for `*`.
    pub fn signatures(&mut self, subject: &Subject, placed: &Placed<'a>) -> Parsed<Option<Vec<Signature>>> {
        let functions = match subject {
            Subject::EveryStep => return Ok(None),
            Subject::Function(name) => self.find_functions(name)?,
            Subject::FunctionBelow => vec![self.function_at(placed.member, placed.tag)?],
        };
        Ok(Some(functions.into_iter().map(|function| self.signature(function, placed.contract)).collect()))
    }

    fn function_at(&self, member: Option<Node>, tag: Span) -> Parsed<FunctionId> {
        let help = "name one with `on f`, or write `on *` for every step";
        let Some(definition) = member.filter(|member| member.is(Kind::FunctionDefinition)) else {
            return Err(Problem::new(tag, "no function follows this directive").help(help));
        };
        if definition.string("kind") == "constructor" {
            return Err(
                Problem::new(tag, "a constructor is not called in a run").help(format!("use `always`, or {help}"))
            );
        }
        let is_it = |function: &Function| {
            function.target == self.spec.this() && function.entry == Function::entry_of(definition)
        };
        let is_callable = ["public", "external"].contains(&definition.string("visibility"));
        let found = self.spec.functions.iter().position(is_it).filter(|_| is_callable);
        found.ok_or_else(|| Problem::new(tag, format!("no transaction can call `{}`", definition.name())).help(help))
    }

    pub fn signature(&mut self, function: FunctionId, scope: Node) -> Signature {
        let Function { entry, target, parameters: own, returns: own_returns, .. } =
            self.spec.functions[function].clone();
        let is_it = |member: &Node| member.is(Kind::FunctionDefinition) && Function::entry_of(*member) == entry;
        let in_scope = bases(scope).into_iter().flat_map(Node::children).find(is_it);
        match in_scope.filter(|_| target == self.spec.this() && matches!(entry, Entry::Selector(_))) {
            Some(declared) => Signature {
                function,
                parameters: self.parameters(parameters(declared)),
                returns: self.parameters(returns(declared)),
            },
            None => Signature { function, parameters: own, returns: own_returns },
        }
    }
}
