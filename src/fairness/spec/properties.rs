//! The directives that say what must be so.

use alloy_dyn_abi::DynSolType;

use super::{
    Can, Claim, Condition, On, Origin, Parameter, Placed, Property, TermId,
    builder::Builder,
    expand::{Moment, Scope},
};
use crate::fairness::{
    annotation::{self, Directive, Expression, Subject, Tree, split_implication},
    problem::{Parsed, Problem},
};

impl<'a> Builder<'a> {
    pub fn add_property(&mut self, placed: &Placed<'a>) -> Parsed<()> {
        let Directive::Property(name, claim) = &placed.directive else { return Ok(()) };
        if self.spec.properties.iter().any(|property| property.name == name.text) {
            let message = format!("{} has another property named `{}`", self.contract.name(), name.text);
            return Err(Problem::new(name.span, message));
        }
        Self::check_room(self.spec.properties.len(), "properties", name.span)?;
        let state = self.scope(placed, Moment::State);
        let mut premise = None;
        let claim = match claim {
            annotation::Claim::Always(expression) => {
                premise = self.premise(expression, &state)?;
                Claim::Always(self.condition(expression, &state)?)
            }
            annotation::Claim::Throughout(expression) => {
                let midway = self.scope(placed, Moment::Midway);
                premise = self.premise(expression, &midway)?;
                Claim::Throughout(self.condition(expression, &midway)?)
            }
            annotation::Claim::Ensures(subject, expression) => {
                let mut conditions = Vec::new();
                for (on, scope) in self.scopes_after(subject, placed)? {
                    conditions.push(Condition {
                        on,
                        term: self.condition(expression, &scope)?,
                        premise: self.premise(expression, &scope)?,
                    });
                }
                Claim::Ensures(conditions)
            }
            annotation::Claim::Outcome { subject, succeeds, when } => {
                Claim::Outcome { succeeds: *succeeds, cases: self.cases(subject, when, placed)? }
            }
            annotation::Claim::Can { who, goal, when, despite } => {
                let when = when.as_ref().map(|when| self.condition(when, &state)).transpose()?;
                premise = when;
                let goal = self.condition(goal, &self.scope(placed, Moment::Later))?;
                Claim::Can(Can { who: self.players(who, &state)?, goal, when, despite: self.all_actors(despite)? })
            }
            annotation::Claim::Temporal { formula, some_run } => {
                premise = match (formula.premise(), formula.atoms().as_slice()) {
                    _ if *some_run => None,
                    (Some(premise), _) => Some(self.term(premise, &state, "bool")?),
                    (None, [only]) if matches!(formula, super::Formula::Always(_)) => self.premise(only, &state)?,
                    _ => None,
                };
                Claim::Temporal { formula: formula.try_map(&mut |atom| self.atom(atom, &state))?, some_run: *some_run }
            }
        };
        let origin = Origin { path: state.path.to_owned(), span: name.span };
        self.spec.properties.push(Property {
            name: name.text.clone(),
            origin,
            text: placed.text.clone(),
            claim,
            premise,
        });
        Ok(())
    }

    /// Where an expression that follows each call of a subject is read.
    pub fn scopes_after(&mut self, subject: &Subject, placed: &Placed<'a>) -> Parsed<Vec<(On, Scope<'a>)>> {
        let scope = self.scope(placed, Moment::AfterCall);
        let Some(signatures) = self.signatures(subject, placed)? else { return Ok(vec![(On::EveryStep, scope)]) };
        let scopes = signatures
            .into_iter()
            .map(|signature| (On::Call(signature.function), Scope { signature: Some(signature), ..scope.clone() }));
        Ok(scopes.collect())
    }

    fn cases(&mut self, subject: &Subject, when: &Expression, placed: &Placed<'a>) -> Parsed<Vec<Condition>> {
        let scope = self.scope(placed, Moment::BeforeCall);
        let Some(signatures) = self.signatures(subject, placed)? else {
            let term = self.condition(when, &scope)?;
            let own = self
                .spec
                .functions
                .iter()
                .enumerate()
                .filter(|(_, function)| function.target == self.spec.this() && !function.is_view);
            return Ok(own.map(|(id, _)| Condition { on: On::Call(id), term, premise: None }).collect());
        };
        let case = |signature: super::functions::Signature| {
            let on = On::Call(signature.function);
            Ok(Condition {
                on,
                term: self.condition(when, &Scope { signature: Some(signature), ..scope.clone() })?,
                premise: None,
            })
        };
        signatures.into_iter().map(case).collect()
    }

    /// A boolean term whose comparisons with the clock are deadlines.
    fn condition(&mut self, expression: &Expression, scope: &Scope<'a>) -> Parsed<TermId> {
        let term = self.term(expression, scope, "bool")?;
        self.note_deadlines(&expression.0, scope);
        Ok(term)
    }

    fn premise(&mut self, expression: &Expression, scope: &Scope<'a>) -> Parsed<Option<TermId>> {
        split_implication(&expression.0)?.map(|(premise, _)| self.term(&premise, scope, "bool")).transpose()
    }

    fn atom(&mut self, atom: &Expression, scope: &Scope<'a>) -> Parsed<usize> {
        Self::check_room(self.spec.atoms.len(), "expressions in temporal formulas", atom.span())?;
        let term = self.condition(atom, scope)?;
        self.spec.atoms.push(term);
        Ok(self.spec.atoms.len() - 1)
    }

    fn players(&mut self, who: &Expression, scope: &Scope<'a>) -> Parsed<Vec<TermId>> {
        let address = Parameter::of_type(DynSolType::Address);
        let named = |name: &str| Expression(vec![Tree { text: name.to_owned(), ..who.0[0].clone() }]);
        let members = self
            .coalition(&who.0)
            .map(|members| members.iter().map(|&member| named(&self.spec.names[member].name)).collect());
        members
            .unwrap_or_else(|| vec![who.clone()])
            .iter()
            .map(|player| self.argument(player, scope, &address))
            .collect()
    }
}
