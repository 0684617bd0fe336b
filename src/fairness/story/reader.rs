//! A property's expression as Solidity that a counterexample's test can evaluate.

use alloy_dyn_abi::DynSolValue;

use super::{Act, Replay, TestPlan};
use crate::{
    fairness::{
        machine::Scope,
        solidity::bases,
        spec::{Claim, InputKind, On, Piece, TermId},
    },
    syntax::{Kind, Node},
};

/// A term as a function of an heir of the contract.
#[derive(Default)]
pub(super) struct Reader {
    pub functions: Vec<String>,
    /// Statements for the test, each with the state that it must run in.
    pub reads: Vec<(usize, String)>,
    pub needs_balances: bool,
}

impl Replay<'_> {
    /// The term that is false at the end or inside the last call, if the test could evaluate it there.
    pub(super) fn judged_term(&self, plan: &TestPlan) -> Option<TermId> {
        let (machine, property) = (self.machine, plan.property.filter(|_| self.machine.spec.setup.is_none())?);
        match (&property.claim, self.acts.last()) {
            (Claim::Always(term), _) => Some(*term),
            // Where the state itself breaks it, `old` is not the state before the last act.
            (Claim::Throughout(term), last) if last.is_none() || self.is_broken(property) => Some(*term),
            (Claim::Ensures(conditions), Some(Act::Call { tx, run, .. })) if run.broken_inside == 0 => {
                let is_on = |on: On| [On::EveryStep, On::Call(machine.spec.lines[tx.line].function)].contains(&on);
                conditions.iter().find(|condition| is_on(condition.on)).map(|condition| condition.term)
            }
            _ => None,
        }
    }

    /// Adds a term to the reader. Returns the call that evaluates it.
    pub(super) fn read(&self, term: TermId, contract: Node, reader: &mut Reader) -> Option<String> {
        let spec = self.machine.spec;
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        let code = self.spell(&spec.terms[term].pieces, contract, reader, &mut parameters, &mut arguments)?;
        let (name, ty) = (
            format!("scxRead{}", reader.functions.len()),
            spec.terms[term].ty.as_deref().filter(|ty| !ty.ends_with("memory"))?,
        );
        reader.functions.push(format!(
            "function {name}({}) external view returns ({ty}) {{\n        return {code};\n    }}",
            parameters.join(", ")
        ));
        Some(format!("ScxReader({}).{name}({})", self.party(self.machine.address(spec.this())), arguments.join(", ")))
    }

    fn spell(
        &self,
        pieces: &[Piece],
        contract: Node,
        reader: &mut Reader,
        parameters: &mut Vec<String>,
        arguments: &mut Vec<String>,
    ) -> Option<String> {
        let (machine, spec, mut code) = (self.machine, self.machine.spec, String::new());
        let last_call = || match self.acts.last() {
            Some(Act::Call { tx, signed, .. }) => Some((tx, signed.unwrap_or(self.acts.len() - 1))),
            _ => None,
        };
        for piece in pieces {
            let (name, ty, value) = match piece {
                Piece::Text(text, _) if text == "msg.sender" => {
                    ("scxSender".into(), "address", self.party(machine.address(last_call()?.0.actor)))
                }
                Piece::Text(text, _) => {
                    let is_hidden = |member: Node| {
                        member.name() == text
                            && (member.string("visibility") == "private"
                                || (member.is(Kind::FunctionDefinition) && member.text().contains("msg.sender")))
                    };
                    (!bases(contract).into_iter().flat_map(Node::children).any(is_hidden)
                        && !["tx", "super", "_msgSender"].contains(&&**text))
                    .then_some(())?;
                    code += text;
                    continue;
                }
                Piece::Input(input, address, _) => {
                    let ty = spec.input_type(*input);
                    match spec.inputs[*input].kind {
                        InputKind::Name(name) => (
                            format!("scx_{}", spec.names[name].name),
                            ty,
                            format!("{}({})", ty.trim_start_matches("address "), self.party(machine.address(name))),
                        ),
                        InputKind::Value => ("scxValue".into(), ty, last_call()?.0.value.to_string()),
                        InputKind::Argument(place) => {
                            let value = machine
                                .arguments(last_call()?.0)
                                .into_iter()
                                .nth(place)
                                .filter(DynSolValue::is_word)?;
                            (
                                format!("scxArgument{place}"),
                                ty,
                                format!(
                                    "abi.decode(abi.encode({}), ({}))",
                                    self.literal(&value)?,
                                    ty.trim_end_matches(" payable")
                                ),
                            )
                        }
                        kind @ (InputKind::Old(term) | InputKind::Seen(term)) => {
                            let state = if matches!(kind, InputKind::Old(_)) {
                                self.acts.len().checked_sub(1)?
                            } else {
                                last_call()?.1
                            };
                            let (name, call) = (format!("scxEarlier{input}"), self.read(term, contract, reader)?);
                            // The expression may guard against a revert of this part.
                            machine
                                .evaluate(
                                    term,
                                    Scope {
                                        call: last_call().map(|(tx, _)| machine.facts(tx)).as_ref(),
                                        ..Scope::of(&self.views[state])
                                    },
                                )
                                .ok()?;
                            reader.reads.push((state, format!("{ty} {name} = {call};")));
                            (name.clone(), ty, name)
                        }
                        kind @ (InputKind::Gained | InputKind::Net) => {
                            reader.needs_balances = true;
                            let address = self.spell(address, contract, reader, parameters, arguments)?;
                            code += &format!(
                                "ScxLedger(msg.sender).{}({address})",
                                if kind == InputKind::Net { "net" } else { "gained" }
                            );
                            continue;
                        }
                        _ => return None,
                    }
                }
            };
            let parameter = format!("{ty} {name}");
            if !parameters.contains(&parameter) {
                arguments.push(if ty == "address payable" && value.starts_with("abi.") {
                    format!("payable({value})")
                } else {
                    value
                });
                parameters.push(parameter);
            }
            code += &name;
        }
        // More would not fit the stack.
        (parameters.len() <= 6 && reader.reads.len() <= 6).then_some(code)
    }
}
