//! The contract: its state, a routine for each function that is called, and its deployment.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::I256;

use super::{Expr, Frame, Group, Lowered, Lowerer, Place, Procedure, Stmt, Value, shapes::is_modelled};
use crate::{
    fairness::{
        machine::Start,
        model::Routine,
        solidity::{bases, constructor, entry_points, is_word, parameters},
        spec::{Claim, Entry, Function, FunctionId, InputKind, Parameter},
    },
    syntax::{Node, Type},
};

/// Why a routine is called. All but `Land` undo the call.
#[derive(Clone, Copy)]
pub enum Mode {
    Try,
    Sign,
    Land,
    Probe,
}

const MODES: [&str; 4] = ["TRY", "SIGN", "LAND", "PROBE"];

impl Mode {
    pub fn named(self) -> Expr {
        Expr::Named(MODES[self as usize].into())
    }
}

/// Whether the model has a variable for a parameter. Nothing may depend on the others.
pub fn is_passed(parameter: &Parameter) -> bool {
    is_word(&parameter.abi) && !matches!(parameter.abi, DynSolType::FixedBytes(_))
}

impl<'a> Lowerer<'a> {
    pub(super) fn declare(&mut self) -> Lowered<()> {
        let spec = self.spec;
        MODES.iter().enumerate().for_each(|(value, mode)| drop(self.constant(mode, value)));
        let names = ["nobody"]
            .into_iter()
            .chain(spec.names[..spec.actors].iter().map(|actor| actor.name.as_str()))
            .chain(["this"]);
        self.addresses = names.enumerate().map(|(value, name)| self.constant(name, value)).collect();
        let by_address = Some(self.addresses.len());
        self.common.ether = self.noted(
            "ether",
            Group::State,
            false,
            by_address,
            "what each address has gained since before the deployment",
        );
        self.common.time = self.noted("block_time", Group::State, false, None, "block.timestamp, and block.number too");
        self.common.busy = self.noted("busy", Group::Scenario, true, None, "a step is under way");
        self.model.variables[self.common.busy].starts_true = true;
        self.model.started = self.noted("started", Group::Property, true, None, "the contract is deployed");
        self.common.mode = self.noted("call_mode", Group::Scratch, false, None, "all modes but LAND undo the call");
        self.common.sender = self.variable("msg_sender", Group::Scratch, false, None);
        self.common.value = self.variable("msg_value", Group::Scratch, false, None);
        self.common.ok = self.noted("call_ok", Group::Scratch, true, None, "the call succeeded");
        for variable in bases(self.contract)
            .into_iter()
            .rev()
            .flat_map(Node::children)
            .filter(|node| node.flag("stateVariable") && !node.flag("constant"))
        {
            if variable.string("storageLocation") != "transient" {
                let value = self.allocate(
                    &format!("s_{}", variable.name().trim_matches('_')),
                    variable.child("typeName").unwrap_or(variable),
                    Group::State,
                )?;
                self.state.insert(variable, value);
            }
        }
        for ghost in &spec.ghosts {
            let var = self.noted(&format!("g_{}", ghost.name), Group::State, ghost.ty == "bool", None, "a ghost");
            self.common.ghosts.push(var);
        }
        for history in &spec.histories {
            let name = format!("called_{}", spec.functions[history.functions[0]].name);
            let var = self.variable(&name, Group::State, true, by_address.filter(|_| history.by_caller));
            self.common.histories.push(var);
        }
        for (id, input) in spec.inputs.iter().enumerate() {
            if let InputKind::Seen(term) = input.kind {
                let note = format!("{}, as each sender saw it", spec.terms[term].text);
                let var = self.noted(
                    "was_seen",
                    Group::Scenario,
                    self.marks.terms[term].ty() == Type::Bool,
                    by_address,
                    &note,
                );
                self.common.seen.insert(id, var);
            }
        }
        for property in &spec.properties {
            let has_flag = !matches!(property.claim, Claim::Can(_) | Claim::Temporal { .. });
            let flag = has_flag.then(|| {
                self.noted(
                    &format!("p_{}", property.name),
                    Group::Property,
                    true,
                    None,
                    "false right after it is broken",
                )
            });
            flag.into_iter().for_each(|flag| self.model.variables[flag].starts_true = true);
            self.common.flags.push(flag);
        }
        Ok(())
    }

    /// The functions that have a routine, in the order of the routines. That for the properties' atoms follows.
    pub(super) fn called_functions(&self) -> Vec<FunctionId> {
        (0..self.spec.functions.len())
            .filter(|&function| self.spec.lines.iter().any(|line| line.function == function))
            .collect()
    }

    pub(super) fn add_routines(&mut self) -> Lowered<()> {
        for id in self.called_functions() {
            let function = &self.spec.functions[id];
            let definition = entry_points(self.contract)
                .into_iter()
                .find(|&definition| Function::entry_of(definition) == function.entry);
            let Some(definition) = definition else { return self.refuse("this function") };
            let name = self.name(&format!("fn_{}", function.name));
            let mut routine = Routine {
                name,
                parameters: vec![self.common.mode, self.common.sender, self.common.value],
                body: Vec::new(),
            };
            let mut arguments = Vec::new();
            for (parameter, declared) in function.parameters.iter().zip(parameters(definition)) {
                self.place = format!("{}:{}", declared.file().path, declared.position().line);
                if !is_modelled(declared.ty()) && !matches!(declared.ty(), Type::ByteArray | Type::FixedBytes(_)) {
                    return self.refuse(format!("a parameter of type `{}`", declared.type_string()));
                }
                let name = format!("v_{}", parameter.name.trim_matches('_'));
                let var = is_passed(parameter)
                    .then(|| self.variable(&name, Group::Scratch, parameter.abi == DynSolType::Bool, None));
                routine.parameters.extend(var);
                arguments.push(var.map_or(Value::Opaque, |var| Value::Word(Expr::var(var))));
            }
            if function.entry == Entry::Fallback && !parameters(definition).is_empty() {
                return self.refuse("the data of a fallback function");
            }
            self.model.routines.push(routine);
            let body = self.body(|this| this.transaction(id, definition, arguments))?;
            self.model.routines.last_mut().into_iter().for_each(|routine| routine.body = body.clone());
        }
        let (name, body) = (self.name("observe"), self.add_claims()?);
        self.model.routines.push(Routine { name, parameters: Vec::new(), body });
        Ok(())
    }

    fn transaction(&mut self, id: FunctionId, definition: Node<'a>, arguments: Vec<Value>) -> Lowered<()> {
        let (spec, ok, sender) = (self.spec, self.common.ok, Expr::var(self.common.sender));
        let is_mode = |this: &Self, mode: Mode| Expr::var(this.common.mode).equals(mode.named());
        self.note_source(definition);
        self.run(Procedure::Save);
        self.set(ok, Expr::Bool(false));
        let mut results = Vec::new();
        self.catching("reverted", |this| {
            if spec.functions[id].is_payable {
                this.transfer(sender.clone(), this.address(spec.this()), &Expr::var(this.common.value));
            }
            results = match this.inline(definition, arguments.clone())? {
                Value::Tuple(values) => values,
                value => vec![value],
            };
            this.set(ok, Expr::Bool(true));
            Ok(())
        })?;
        self.call = Some((id, arguments, results));
        let landed = self.body(|this| this.after_step(Some(id)))?;
        let undone = self.body(|this| {
            this.run(Procedure::Restore);
            this.when(Expr::var(ok).and(is_mode(this, Mode::Sign)), |this| {
                for &input in &spec.functions[id].remembered {
                    let InputKind::Seen(term) = spec.inputs[input].kind else { return this.refuse("`quoted`") };
                    let value = this.term(term)?;
                    this.set(Place::at(this.common.seen[&input], sender.clone()), value);
                }
                Ok(())
            })?;
            this.when(is_mode(this, Mode::Probe), |this| {
                for (property, succeeds, condition) in spec.expected(id) {
                    this.note(&spec.properties[property].origin, &spec.properties[property].text);
                    let (applies, is_right) =
                        (this.term(condition.term)?, if succeeds { Expr::var(ok) } else { !Expr::var(ok) });
                    this.branch(applies, vec![Stmt::Set(this.flag(property).into(), is_right)], Vec::new());
                }
                Ok(())
            })
        })?;
        self.call = None;
        self.branch(Expr::var(ok).and(is_mode(self, Mode::Land)), landed, undone);
        Ok(())
    }

    /// None for what a model has no variable for.
    pub(super) fn literal(&self, value: &DynSolValue) -> Lowered<Option<Expr>> {
        Ok(Some(match value {
            DynSolValue::Bool(value) => Expr::Bool(*value),
            DynSolValue::Int(value, _) => self.number(*value)?,
            DynSolValue::Uint(value, _) => match I256::try_from(*value) {
                Ok(value) => self.number(value)?,
                Err(_) => {
                    return self.refuse(
                        "the largest `uint256`, which does not fit SPIN's 32 bits; list the values in a `call`",
                    );
                }
            },
            DynSolValue::Address(address) if address.is_zero() => Expr::Named(self.addresses[0].clone()),
            DynSolValue::Address(address) => {
                match (0..self.spec.actors).find(|&actor| self.spec.placeholder(actor) == *address) {
                    Some(actor) => self.address(actor),
                    None => return self.refuse(format!("the address {address}")),
                }
            }
            _ => return Ok(None),
        }))
    }

    /// The deployment, in any of the ways that the scenario allows.
    pub(super) fn deploy(&mut self, starts: &[Start]) -> Lowered<()> {
        let (spec, deployment) = (self.spec, &self.spec.deployments[0]);
        self.note(&deployment.origin, &format!("{} deploys {}", spec.names[deployment.by].name, spec.contract.name));
        self.set(self.common.time, Expr::Number(1));
        self.set(self.common.sender, self.address(deployment.by));
        self.frame = Frame::default();
        let declared = constructor(self.contract).map(parameters).unwrap_or_default();
        let mut targets = Vec::new();
        for &parameter in &declared {
            let var = is_modelled(parameter.ty()).then(|| {
                self.variable(
                    &format!("v_{}", parameter.name().trim_matches('_')),
                    Group::Scratch,
                    parameter.ty() == Type::Bool,
                    None,
                )
            });
            self.frame.locals.insert(parameter, var.map_or(Value::Opaque, Value::variable));
            targets.push(var);
        }
        let mut ways = Vec::new();
        for (index, start) in starts.iter().enumerate() {
            let (arguments, ether) = &start.deployed[0];
            let mut way = vec![Stmt::Log(format!("{} is deployed [start {index}]", spec.contract.name), Vec::new())];
            for (var, value) in targets
                .iter()
                .copied()
                .zip(arguments)
                .chain([(Some(self.common.value), &DynSolValue::Uint(*ether, 256))])
            {
                way.extend(
                    var.map(|var| self.literal(value).map(|value| value.map(|value| Stmt::Set(var.into(), value))))
                        .transpose()?
                        .flatten(),
                );
            }
            ways.push((Expr::Bool(true), way));
        }
        self.either(ways);
        self.transfer(self.address(deployment.by), self.address(spec.this()), &Expr::var(self.common.value));
        self.construct_bases()?;
        self.set(self.common.sender, Expr::Named(self.addresses[0].clone()));
        for (ghost, var) in spec.ghosts.iter().zip(self.common.ghosts.clone()) {
            self.term(ghost.initial).map(|value| self.set(var, value))?;
        }
        Ok(())
    }

    fn construct_bases(&mut self) -> Lowered<()> {
        let mut contracts = bases(self.contract);
        for &base in &contracts[1..] {
            let names_it = |field: &str, node: &Node| {
                node.child(field).and_then(Node::declaration) == Some(base) && node.child("arguments").is_some()
            };
            let mut mentions = contracts.iter().flat_map(|&heir| {
                heir.list("baseContracts").chain(constructor(heir).into_iter().flat_map(|code| code.list("modifiers")))
            });
            let given = mentions.find(|node| names_it("baseName", node) || names_it("modifierName", node));
            let given = Vec::from_iter(given.into_iter().flat_map(|node| node.list("arguments")));
            if let Some(&argument) = given.iter().find(|argument| {
                argument.descendants().any(|node| {
                    node.call_kind() == Some("internal") || crate::fairness::solidity::state_variable(node).is_some()
                })
            }) {
                return self.refuse_node(argument);
            }
            for (parameter, argument) in
                constructor(base).map(parameters).unwrap_or_default().into_iter().zip(self.values(&given)?)
            {
                self.declare_local(parameter, Some(argument))?;
            }
        }
        contracts.reverse();
        // The legacy pipeline gives every variable its first value before any constructor runs.
        let phases: Vec<_> =
            if self.typed.analysis.via_ir { contracts.chunks(1).collect() } else { vec![&contracts[..]] };
        for phase in phases {
            for variable in phase.iter().flat_map(|contract| contract.children()) {
                let Some((target, initial)) = self.state.get(&variable).cloned().zip(variable.child("value")) else {
                    continue;
                };
                self.note_source(variable);
                let value = if initial.flag("isPure") && matches!(variable.ty(), Type::ByteArray | Type::FixedBytes(_))
                {
                    Value::Opaque
                } else {
                    self.value(initial)?
                };
                self.store(&target, &value).map_or_else(|| self.refuse_node(variable), Ok)?;
            }
            phase
                .iter()
                .filter_map(|&contract| constructor(contract))
                .try_for_each(|code| self.run_function(code).map(drop))?;
        }
        Ok(())
    }

    pub(super) fn either(&mut self, mut branches: Vec<(Expr, Vec<Stmt>)>) {
        match branches.as_mut_slice() {
            [(_, only)] => self.block.append(only),
            _ => self.emit(Stmt::Either(branches)),
        }
    }
}
