//! Terms, their inputs, and the properties that are made of them.

use super::{Expr, Group, Lowered, Lowerer, OnRevert, Place, Stmt, Value, Var};
use crate::{
    fairness::{
        model::{self, Op},
        spec::{Claim, Formula, InputId, InputKind, On, TermId},
    },
    syntax::{Integer, Node},
};

const INT256: Integer = Integer { signed: true, bits: 256 };

impl<'a> Lowerer<'a> {
    /// A term that must not revert.
    pub(super) fn term(&mut self, term: TermId) -> Lowered<Expr> {
        let outer = std::mem::replace(&mut self.on_revert, OnRevert::Stop);
        let value = self.reverting_term(term);
        self.on_revert = outer;
        value
    }

    pub(super) fn reverting_term(&mut self, term: TermId) -> Lowered<Expr> {
        self.place = super::place_of(self.sources, &self.spec.terms[term].origin);
        self.word(self.marks.terms[term])
    }

    /// `node` is the input with its parentheses.
    pub(super) fn input(&mut self, input: InputId, node: Node<'a>) -> Lowered<Value> {
        let argument = node.children().next().and_then(|call| call.child("arguments")).unwrap_or(node);
        let ether = self.common.ether;
        Ok(Value::Word(match self.spec.inputs[input].kind {
            InputKind::Name(name) => self.address(name),
            InputKind::Ghost(ghost) => self.read(self.common.ghosts[ghost].into()),
            InputKind::Value => Expr::var(self.common.value),
            InputKind::Argument(place) => {
                return Ok(self.call.as_ref().map_or(Value::Opaque, |call| call.1[place].clone()));
            }
            InputKind::Result(place) => {
                return Ok(self.call.as_ref().map_or(Value::Opaque, |call| call.2[place].clone()));
            }
            InputKind::Net => self.word(argument).map(|who| self.read(Place::at(ether, who)))?,
            InputKind::Gained => {
                let who = self.word(argument)?;
                self.arithmetic(
                    Op::Sub,
                    Place::at(ether, who.clone()).read(),
                    Place::at(self.olds[&ether], who).read(),
                    INT256,
                    true,
                )
            }
            InputKind::Called(history) => {
                let who = self.spec.histories[history].by_caller.then(|| self.word(argument)).transpose()?;
                self.read(Place { var: self.common.histories[history], index: who.map(Box::new) })
            }
            InputKind::Old(term) => {
                self.reads_old = true;
                let value = self.word(self.marks.terms[term]);
                self.reads_old = false;
                value?
            }
            InputKind::Seen(_) if self.call.is_some() => {
                Place::at(self.common.seen[&input], Expr::var(self.common.sender)).read()
            }
            InputKind::Seen(_) => return self.refuse("`seen` in a step that is no call"),
            InputKind::Quoted(_) => return self.refuse("`quoted`"),
            InputKind::Possible(goal) => return self.refuse(if goal.is_sure { "`surely`" } else { "`possible`" }),
            InputKind::Upon { .. } => return self.refuse("`upon`"),
            InputKind::Selector | InputKind::Data => return self.refuse("`msg.sig` or `msg.data`"),
        }))
    }

    /// Updates the history and the ghosts after a step, and checks what it must ensure.
    pub(super) fn after_step(&mut self, function: Option<usize>) -> Lowered<()> {
        let spec = self.spec;
        let ons = Vec::from_iter(function.map(On::Call).into_iter().chain([On::EveryStep]));
        for (history, var) in spec.histories.iter().zip(self.common.histories.clone()) {
            if function.is_some_and(|function| history.functions.contains(&function)) {
                self.set(
                    Place { var, index: history.by_caller.then(|| Expr::var(self.common.sender).into()) },
                    Expr::Bool(true),
                );
            }
        }
        for update in spec.updates.iter().filter(|update| ons.contains(&update.on)) {
            let term = &spec.terms[update.value];
            self.note(&term.origin, &format!("{} = {}", spec.ghosts[update.ghost].name, term.text));
            let value = self.term(update.value)?;
            self.set(self.common.ghosts[update.ghost], value);
        }
        for (property, condition) in ons.into_iter().flat_map(|on| spec.ensured(on)) {
            self.note(&spec.properties[property].origin, &spec.properties[property].text);
            let holds = self.term(condition.term)?;
            self.set(self.flag(property), holds);
        }
        Ok(())
    }

    pub(super) fn flag(&self, property: usize) -> Var {
        self.common.flags[property].expect("a property about calls or states has a flag")
    }

    /// Adds the claims. Returns the routine's body that sets what they read of a state.
    pub(super) fn add_claims(&mut self) -> Lowered<Vec<Stmt>> {
        let spec = self.spec;
        self.body(|this| {
            let mut observed = Vec::new();
            for (index, property) in spec.properties.iter().enumerate() {
                let mut observe = |this: &mut Self, var: Var, term: TermId| {
                    this.note(&spec.terms[term].origin, &spec.terms[term].text);
                    this.term(term).map(|value| observed.push((var, value)))
                };
                let (formula, some_run) = match &property.claim {
                    Claim::Can(_) => continue,
                    Claim::Temporal { formula, some_run } => {
                        let mut atom = |&atom: &usize| {
                            let var = this.noted(
                                &format!("p_{}", property.name),
                                Group::Property,
                                true,
                                None,
                                &spec.terms[spec.atoms[atom]].text,
                            );
                            observe(this, var, spec.atoms[atom]).map(|()| var)
                        };
                        (formula.try_map(&mut atom)?, *some_run)
                    }
                    other => {
                        if let Claim::Always(term) = other {
                            observe(this, this.flag(index), *term)?;
                        }
                        (Formula::Always(Formula::Atom(this.flag(index)).into()), false)
                    }
                };
                let (name, is_flag) = (this.name(&property.name), this.common.flags[index].is_some());
                this.model.claims.push(model::Claim {
                    property: index,
                    name,
                    text: property.text.clone(),
                    formula,
                    some_run,
                    is_flag,
                });
            }
            observed.push((this.model.started, Expr::Bool(true)));
            this.emit(Stmt::SetTogether(observed));
            Ok(())
        })
    }
}
