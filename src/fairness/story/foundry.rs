//! A counterexample as a Foundry test, which fails while the run ends as it did.
//!
//! Calls are made by signature, so the test still compiles, and passes, once a fix has changed a function. The end
//! is judged by the property's own expression where an heir of the contract can evaluate it, and otherwise by the
//! state that the run left. For `throughout`, the test undoes the last call change by change, and judges each moment.

use std::collections::BTreeSet;

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256, hex};
use anyhow::Result;
use minijinja::{Environment, context};

use super::{Act, Replay, reader::Reader};
use crate::{
    fairness::{
        instrument::string_literal,
        machine::{Choice, Detail, FUNDS, Reaction, Run, Tx},
        spec::{Claim, Entry, Property},
    },
    syntax::Node,
};

const TEMPLATE: &str = include_str!("../../../templates/fairness/Counterexample.t.sol");
/// Of the calls that could lead out of a dead end.
const MAX_ATTEMPTS: usize = 24;

pub struct TestPlan<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub summary: &'a str,
    /// None for a race.
    pub property: Option<&'a Property>,
    pub contract: Node<'a>,
}

impl Replay<'_> {
    pub fn foundry_test(&self, plan: &TestPlan) -> Result<String> {
        let (machine, spec) = (self.machine, self.machine.spec);
        let mut reader = Reader::default();
        let judged = self.judged_term(plan).and_then(|term| self.read(term, plan.contract, &mut reader));
        let reader = if judged.is_some() { reader } else { Reader::default() };
        let steps_back = judged.is_some()
            && plan.property.is_some_and(|property| matches!(property.claim, Claim::Throughout(_)))
            && matches!(self.acts.last(), Some(Act::Call { .. }));
        let mut body = Vec::new();
        for state in 0..=self.acts.len() {
            body.extend(reader.reads.iter().filter(|(at, _)| *at == state).map(|(_, read)| read.clone()));
            if reader.needs_balances && state + 1 == self.acts.len() {
                body.push("scxNoteBalances(scxBefore);".into());
            }
            if steps_back && state + 1 == self.acts.len() {
                body.push("SCX_VM.startStateDiffRecording();".into());
            }
            body.extend(self.acts.get(state).into_iter().flat_map(|act| self.act(act, state + 1)));
        }
        let failure = string_literal(format!("{}: {}", plan.name, plan.summary).as_bytes());
        match &judged {
            Some(call) if steps_back => body.extend([
                String::new(),
                "// Each moment of that call, from the last to the first".into(),
                "scxNoteChanges();".into(),
                format!("do {{ require({call}, {failure}); }} while (scxUndoChange());"),
            ]),
            Some(call) => body.extend([String::new(), format!("require({call}, {failure});")]),
            None => body.extend(self.pinned_end(plan, &failure)),
        }
        let deployments = spec.deployments.iter().zip(&machine.starts[self.start].deployed).map(
            |(deployment, (arguments, value))| {
                let ty = if judged.is_some() && deployment.name == spec.this() { "ScxReader" } else { &deployment.ty };
                let code = format!("abi.encodePacked(type({ty}).creationCode, {})", self.encoded(arguments, None));
                format!(
                    "{} = scxDeploy({}, {value}, {code});",
                    self.party(machine.address(deployment.name)),
                    self.party(machine.address(deployment.by))
                )
            },
        );
        let named = (0..spec.names.len()).filter(|&name| {
            machine.name_of(machine.address(name)) == Some(name) && (name <= spec.this() || spec.setup.is_none())
        });
        let parties = named.map(|name| {
            let (is_fixed, address) = (name < spec.actors || spec.setup.is_some(), machine.address(name));
            context! { name => self.party(address), address => is_fixed.then(|| address.to_string()), is_actor => name < spec.actors }
        });
        let constructor = spec.deployments.last().filter(|_| judged.is_some()).map(|deployment| {
            let parameters = deployment
                .parameters
                .iter()
                .enumerate()
                .map(|(place, parameter)| format!("{} scx{place}", parameter.returned_type()));
            let arguments = (0..deployment.parameters.len()).map(|place| format!("scx{place}"));
            format!(
                "constructor({}) payable {}({}) {{}}",
                Vec::from_iter(parameters).join(", "),
                deployment.ty,
                Vec::from_iter(arguments).join(", ")
            )
        });
        let line = |text: &str| text.replace(char::is_control, " ");
        let context = context! {
            name => plan.name, contract => spec.contract.name.clone(), base => spec.names[spec.this()].ty.clone(), path => line(&spec.contract.path),
            text => line(plan.text), summary => line(plan.summary), funds => FUNDS.to_string(), body, constructor,
            setup => spec.setup.as_ref().map(|test| test.name.clone()), parties => Vec::from_iter(parties), deployments => Vec::from_iter(deployments),
            functions => reader.functions, needs_balances => reader.needs_balances, has_receivers => spec.has_habits(), is_judged => judged.is_some(),
            start_time => self.views[0].time(), steps_back,
            is_lapse => plan.property.is_some_and(|property| self.lapse(property).is_some()),
        };
        let mut environment = Environment::new();
        environment.set_syntax(
            minijinja::syntax::SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?,
        );
        let mut code = environment.render_str(TEMPLATE, context)?;
        let used = Vec::from_iter(
            spec.imports.used_in(&code).map(|(alias, name, path)| [alias, name, path].map(str::to_owned)),
        );
        let mut imports: BTreeSet<_> = spec
            .setup
            .iter()
            .map(|test| format!("import {{{}}} from {};", test.name, string_literal(test.path.as_bytes())))
            .collect();
        for [alias, name, path] in used {
            code = code.replace(&alias, &name);
            imports.insert(format!("import {{{name}}} from {};", string_literal(path.as_bytes())));
        }
        if judged.is_some() {
            // The expression may name anything that the contract's file has.
            imports.insert(format!("import {};", string_literal(spec.contract.path.as_bytes())));
        }
        Ok(code.replacen("IMPORTS", &Vec::from_iter(imports).join("\n"), 1))
    }

    pub(super) fn party(&self, address: Address) -> String {
        let spec = self.machine.spec;
        match self.machine.name_of(address).filter(|&name| name <= spec.this() || spec.setup.is_none()) {
            Some(name) if name == spec.this() => "TARGET".into(),
            Some(name) => {
                format!("{}_{}", if name < spec.actors { "ACTOR" } else { "CONTRACT" }, spec.names[name].name)
            }
            None => format!("address({address})"),
        }
    }

    pub(super) fn literal(&self, value: &DynSolValue) -> Option<String> {
        Some(match value {
            DynSolValue::Address(address) => self.party(*address),
            DynSolValue::FixedBytes(word, _) => format!("bytes32(uint256(0x00{word:x}))"),
            DynSolValue::Bytes(bytes) => format!("hex\"{}\"", hex::encode(bytes)),
            DynSolValue::Bool(_) | DynSolValue::Int(..) | DynSolValue::Uint(..) | DynSolValue::String(_) => {
                self.machine.show(value)
            }
            _ => return None,
        })
    }

    /// Code for some values in the ABI's encoding, after the selector of a signature if there is one.
    fn encoded(&self, values: &[DynSolValue], signature: Option<&str>) -> String {
        let signature = signature.map(|signature| format!("\"{signature}\""));
        let literals = values.iter().map(|value| self.literal(value)).collect::<Option<Vec<_>>>();
        let raw = || format!("hex\"{}\"", hex::encode(DynSolValue::Tuple(values.to_vec()).abi_encode_params()));
        match (signature, literals) {
            (Some(signature), Some(literals)) => {
                format!("abi.encodeWithSignature({})", [vec![signature], literals].concat().join(", "))
            }
            (Some(signature), None) => format!("abi.encodePacked(bytes4(keccak256({signature})), {})", raw()),
            (None, Some(literals)) => format!("abi.encode({})", literals.join(", ")),
            (None, None) => raw(),
        }
    }

    /// The target, the ether and the data of a call.
    fn message(&self, tx: &Tx) -> String {
        let (machine, function) = (self.machine, self.machine.function_of(tx));
        let data = match function.entry {
            Entry::Selector(_) => self.encoded(&machine.arguments(tx), Some(&function.signature)),
            _ => format!("hex\"{}\"", hex::encode(&tx.input)),
        };
        format!("{}, {}, {data}", self.party(machine.target(tx)), tx.value)
    }

    fn act(&self, act: &Act, number: usize) -> Vec<String> {
        let (machine, names) = (self.machine, &self.machine.spec.names);
        let (comment, code) = match act {
            Act::Sign(tx) => (format!("{} signs {}", names[tx.actor].name, machine.show_call(tx)), Vec::new()),
            Act::Call { tx, run, .. } => {
                (format!("{}'s {} lands", names[tx.actor].name, machine.show_call(tx)), self.call_code(tx, run))
            }
            Act::Wait(until, _) => (
                "Time passes".into(),
                vec![
                    format!("SCX_VM.warp({until});"),
                    format!("SCX_VM.roll({});", machine.clock_at(self.last(), *until).block),
                ],
            ),
            Act::Force(amount, _) => {
                ("Ether arrives with no call".into(), vec![format!("SCX_VM.deal(TARGET, TARGET.balance + {amount});")])
            }
        };
        [vec![format!("// {number}. {comment}")], code].concat()
    }

    fn call_code(&self, tx: &Tx, run: &Run) -> Vec<String> {
        let is_hostile = |choice: &&Choice| choice.reaction != Reaction::Accept;
        let hostile: BTreeSet<_> = run.choices.iter().filter(is_hostile).map(|choice| choice.actor).collect();
        let party = |actor: usize| self.party(self.machine.address(actor));
        let mut code: Vec<_> = hostile
            .iter()
            .map(|&actor| format!("SCX_VM.etch({}, type(ScxReceiver).runtimeCode);", party(actor)))
            .collect();
        for choice in run.choices.iter().filter(|choice| hostile.contains(&choice.actor)) {
            let script = match choice.reaction {
                Reaction::Accept if choice.on_stipend => continue,
                Reaction::Accept => "accept()".into(),
                Reaction::Reject => "reject()".into(),
                Reaction::Force => "force(TARGET)".into(),
                Reaction::Forward(other) => format!("forward({})", party(other)),
                Reaction::Reenter(inner) => format!("reenter({})", self.message(&self.machine.txs.get(inner))),
            };
            code.push(format!("ScxReceiver(payable({})).{script};", party(choice.actor)));
        }
        code.push(format!(
            "if ({}scxSend({}, {})) return;",
            if run.after.is_some() { "!" } else { "" },
            party(tx.actor),
            self.message(tx)
        ));
        code.extend(hostile.iter().map(|&actor| {
            format!("ScxReceiver(payable({0})).forget();\n        SCX_VM.etch({0}, \"\");", party(actor))
        }));
        code
    }

    /// Passes if the run has left another state, or if a way on has opened.
    fn pinned_end(&self, plan: &TestPlan, failure: &str) -> Vec<String> {
        let (machine, spec) = (self.machine, self.machine.spec);
        let mut code = vec![String::new()];
        let is_probe = matches!(self.acts.last(), Some(Act::Call { is_probe: true, .. }));
        let mut changes: Vec<_> = self
            .views
            .iter()
            .flat_map(|view| machine.changes(&self.views[0], view))
            .map(|(address, key, _)| (address, key))
            .collect();
        changes.sort();
        changes.dedup();
        code.extend((!is_probe && !changes.is_empty()).then(|| "// The state that the faulty run leaves".into()));
        for (address, key) in changes.into_iter().filter(|_| !is_probe) {
            let (world, party) = (machine.world(self.last()), self.party(address));
            code.push(match key {
                Some(key) => format!(
                    "if (scxLoad({party}, {key}) != {}) return;",
                    world.slot(address, key).unwrap_or(U256::ZERO)
                ),
                None => {
                    format!("if ({party}.balance != {}) return;", crate::fairness::machine::balance(world, address))
                }
            });
        }
        let is_stuck =
            plan.property.is_some_and(|property| matches!(property.claim, Claim::Can(_))) || self.loops_from.is_some();
        let mut attempts =
            Replay { machine, start: self.start, views: vec![self.last().clone()], acts: Vec::new(), loops_from: None };
        let latest = machine.next_times(self.last(), &[]).unwrap_or_default().pop().filter(|_| is_stuck);
        if let Some((until, run)) =
            latest.and_then(|until| Some((until, machine.wait(self.last(), until, Detail::Effects).ok()?)))
        {
            attempts.push(Act::Wait(until, 0), run.after);
        }
        let stuck = attempts.last().clone();
        let offers = (0..spec.actors)
            .flat_map(|actor| machine.lines_open_to(&stuck, actor).map(move |line| (line, actor)).collect::<Vec<_>>());
        let offers = offers
            .filter(|_| is_stuck)
            .flat_map(|(line, actor)| machine.offers(&stuck, line, actor, false).unwrap_or_default().into_owned());
        for offer in offers.take(4 * MAX_ATTEMPTS) {
            let failing =
                machine.runs(&stuck, &offer.tx, Detail::Effects).into_iter().flatten().find(|run| run.after.is_none());
            attempts.acts.extend(failing.filter(|_| attempts.acts.len() < MAX_ATTEMPTS).map(|run| Act::Call {
                tx: (*offer.tx).clone(),
                signed: None,
                run,
                is_probe: true,
            }));
        }
        code.extend((!attempts.acts.is_empty()).then(|| "// None of these ways on is open".into()));
        code.extend(attempts.acts.iter().flat_map(|act| self.act(act, 0).into_iter().skip(1)));
        code.push(format!("revert({failure});"));
        code
    }
}
