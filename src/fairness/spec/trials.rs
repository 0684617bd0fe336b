//! The calls that `possible`, `surely` and `upon` name.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;

use super::{Source, Trial, builder::Builder, expand::Scope};
use crate::fairness::{
    annotation::{Call, Expression},
    problem::{Parsed, Problem},
};

impl<'a> Builder<'a> {
    /// Reads `f(ARGS) [value V]`. Returns its place among the trials.
    pub fn trial(&mut self, expression: &Expression, scope: &Scope<'a>) -> Parsed<usize> {
        let (name, call) = Call::parse(expression)?;
        let problem = |message: &str| Problem::new(expression.span(), message);
        let (Some((arguments, _)), [], None) = (&call.arguments, call.by.as_slice(), call.times) else {
            return Err(problem("expected `f(ARGS)` or `f(ARGS) value V`"));
        };
        let functions = self.find_functions(&name)?;
        let mut fitting = functions.iter().filter(|&&id| self.spec.functions[id].parameters.len() == arguments.len());
        let id = *fitting.next().unwrap_or(&functions[0]);
        if fitting.next().is_some() {
            return Err(problem("several overloads take this many arguments"));
        }
        let function = self.spec.functions[id].clone();
        // Whether a function takes ether may be the very question.
        let listed =
            self.call_values(&call, &function.parameters, true, &format!("`{}`", function.signature), scope)?;
        let mut values = Vec::new();
        for (place, listed) in listed.iter().enumerate() {
            values.push(match listed.sources.as_slice() {
                [only] => only.clone(),
                _ if place == arguments.len() && call.value.is_none() => {
                    Source::Literal(DynSolValue::Uint(U256::ZERO, 256))
                }
                _ => return Err(problem("a call in an expression takes single values, not sets or `_`")),
            });
        }
        self.spec.trials.push(Trial { function: id, values });
        Ok(self.spec.trials.len() - 1)
    }
}
