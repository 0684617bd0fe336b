//! The directives that say what may happen.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, U256};

use super::{
    Assumption, Function, Ghost, Line, On, Origin, Parameter, Placed, Repeated, Source, Time, Update, Values,
    builder::{Builder, Member, declaration},
    combinations,
    expand::{Moment, Scope},
};
use crate::fairness::{
    annotation::{Call, Choice, Directive, Expression},
    problem::{Parsed, Problem},
};

/// The most calls that one `call` line may list.
const MAX_COMBINATIONS: usize = 4096;
/// Time takes one more bit of a 32-bit set.
const MAX_ASSUMPTIONS: usize = 31;

impl Values {
    /// For some parameters, and then for the ether.
    pub(super) fn defaults(parameters: usize, is_payable: bool) -> Vec<Self> {
        let default = Self { sources: Vec::new(), is_default: true };
        let nothing = Self { sources: vec![Source::Literal(DynSolValue::Uint(U256::ZERO, 256))], is_default: false };
        std::iter::repeat_n(default.clone(), parameters).chain([if is_payable { default } else { nothing }]).collect()
    }
}

impl<'a> Builder<'a> {
    pub fn declare_ghost_or_coalition(&mut self, placed: &Placed<'a>) -> Parsed<()> {
        match &placed.directive {
            Directive::Coalition(name, members) => {
                self.check_new_name(name)?;
                self.coalitions.push((name.text.clone(), self.all_actors(members)?));
            }
            Directive::Ghost { ty, name, .. } => {
                self.check_new_name(name)?;
                if declaration(self.contract, &name.text).is_some() {
                    return Err(Problem::new(
                        name.span,
                        format!("`{}` is a name in {} already", name.text, self.contract.name()),
                    ));
                }
                self.spec.ghosts.push(Ghost { name: name.text.clone(), ty: ty.to_string(), initial: 0 });
                if ty.0.iter().any(|tree| tree.inside.is_some() || tree.is("string") || tree.is("bytes")) {
                    let help = "use a number, a bool, an address, a `bytes32` or an enum; keep one for each actor";
                    return Err(Problem::new(ty.span(), "a ghost holds one value").help(help));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The actors, the other contracts, and the addresses that calls are given.
    pub fn find_domain(&mut self, directives: &[&Placed]) {
        let this = self.spec.this();
        let is_other = |&name: &usize| self.spec.names[name].is_address && name != this;
        let is_this_again = |name: usize| {
            name > this
                && self.spec.names[name].getter.is_some()
                && self.spec.names[name].getter == self.spec.names[this].getter
        };
        self.domain = (0..self.spec.names.len())
            .filter(is_other)
            .filter(|&name| !is_this_again(name))
            .map(Member::Name)
            .collect();
        let is_address = |parameter: &Parameter| parameter.abi.to_string().contains("address");
        let own_functions =
            self.spec.functions.iter().enumerate().filter(|(_, function)| function.target == this && !function.is_view);
        let mut on_defaults: Vec<_> = own_functions.map(|(id, _)| id).collect();
        let mut named = Vec::new();
        for placed in directives {
            let (names, call) = match &placed.directive {
                Directive::Call(name, call) => (std::slice::from_ref(name), Some(call)),
                Directive::Skip(names) => (names.as_slice(), None),
                _ => continue,
            };
            for id in names.iter().flat_map(|name| self.find_functions(name).unwrap_or_default()) {
                on_defaults.retain(|&other| other != id);
                let parameters = self.spec.functions[id].parameters.iter().enumerate();
                for (place, _) in parameters.filter(|(_, parameter)| call.is_some() && is_address(parameter)) {
                    match call.and_then(|call| call.arguments.as_ref()?.0.get(place)) {
                        Some(Choice::OneOf(values)) => {
                            named.extend(values.iter().filter_map(|value| named_address(value, this)))
                        }
                        _ => named.push(Member::Literal(Address::ZERO)),
                    }
                }
            }
        }
        if on_defaults.iter().any(|&id| self.spec.functions[id].parameters.iter().any(is_address)) {
            named.push(Member::Literal(Address::ZERO));
        }
        for member in named {
            if !self.domain.contains(&member) {
                self.domain.push(member);
            }
        }
    }

    pub fn add_to_scenario(&mut self, placed: &Placed<'a>) -> Parsed<()> {
        match &placed.directive {
            Directive::Call(name, call) => {
                let functions = self.find_functions(name)?;
                let fits = |function: &Function| {
                    call.arguments.as_ref().is_none_or(|(given, _)| given.len() == function.parameters.len())
                };
                let any_fits = functions.iter().any(|&id| fits(&self.spec.functions[id]));
                let by = if call.by.is_empty() { (0..self.spec.actors).collect() } else { self.all_actors(&call.by)? };
                for id in functions {
                    let (function, scope) = (self.spec.functions[id].clone(), self.scope(placed, Moment::Signing));
                    let what = format!("`{}`", function.signature);
                    // An overload that the arguments do not fit keeps its default values, unless another line lists some.
                    let is_listed = any_fits == fits(&function);
                    if !is_listed && self.spec.lines.iter().any(|line| line.function == id) {
                        continue;
                    }
                    self.spec.lines.retain(|line| line.function != id || line.origin.is_some());
                    let values = match is_listed {
                        true => self.call_values(call, &function.parameters, function.is_payable, &what, &scope)?,
                        false => Values::defaults(function.parameters.len(), function.is_payable),
                    };
                    let origin = is_listed.then(|| Origin { path: scope.path.to_owned(), span: placed.tag });
                    self.spec.lines.push(Line {
                        function: id,
                        values,
                        by: by.clone(),
                        times: call.times,
                        pends: false,
                        origin,
                    });
                }
            }
            Directive::Skip(names) => names.iter().try_for_each(|name| self.find_functions(name).map(drop))?,
            Directive::Wait(amounts, times) => self.spec.time = Time::Jumps(self.repeated(amounts, *times, placed)?),
            Directive::Forced(amounts, times) => self.spec.forced = Some(self.repeated(amounts, *times, placed)?),
            Directive::Receiver(actors, habits) => {
                for actor in self.all_actors(actors)? {
                    let known = &mut self.spec.habits[actor];
                    known.extend(habits);
                    known.sort();
                    known.dedup();
                }
            }
            Directive::Frontrunner(actors) => {
                let new = self.all_actors(actors)?.into_iter().filter(|actor| !self.spec.frontrunners.contains(actor));
                self.spec.frontrunners.extend(new.collect::<Vec<_>>());
            }
            Directive::Depth(depth) => self.spec.depth = Some(*depth),
            Directive::Ghost { name, initial, .. } => {
                let Some(ghost) = self.spec.ghosts.iter().position(|ghost| ghost.name == name.text) else {
                    return Ok(());
                };
                let ty = self.spec.ghosts[ghost].ty.clone();
                self.spec.ghosts[ghost].initial = self.term(initial, &self.scope(placed, Moment::State), &ty)?;
            }
            Directive::After(subject, name, value) => {
                let ghosts = || self.spec.ghosts.iter().map(|ghost| ghost.name.as_str());
                let unknown = || {
                    Problem::new(name.span, format!("there is no ghost `{}`", name.text)).suggest(&name.text, ghosts())
                };
                let ghost = ghosts().position(|ghost| ghost == name.text).ok_or_else(unknown)?;
                let ty = self.spec.ghosts[ghost].ty.clone();
                for (on, scope) in self.scopes_after(subject, placed)? {
                    let value = self.term(value, &scope, &ty)?;
                    self.spec.updates.push(Update { ghost, on, value });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn repeated(&mut self, amounts: &[Expression], times: Option<u32>, placed: &Placed<'a>) -> Parsed<Repeated> {
        let scope = self.scope(placed, Moment::State);
        Ok(Repeated {
            amounts: amounts.iter().map(|amount| self.term(amount, &scope, "uint256")).collect::<Parsed<_>>()?,
            times,
        })
    }

    /// The values of each parameter, and then of the ether.
    pub fn call_values(
        &mut self,
        call: &Call,
        parameters: &[Parameter],
        is_payable: bool,
        what: &str,
        scope: &Scope<'a>,
    ) -> Parsed<Vec<Values>> {
        let mut values = Values::defaults(parameters.len(), is_payable);
        if let Some((given, span)) = &call.arguments {
            if given.len() != parameters.len() {
                let message = format!("{what} takes {} arguments, not {}", parameters.len(), given.len())
                    .replace("1 arguments", "1 argument");
                return Err(Problem::new(*span, message).help("`_` stands for the default values"));
            }
            for (place, (choice, parameter)) in given.iter().zip(parameters).enumerate() {
                self.choose(&mut values[place], choice, parameter, scope)?;
            }
            if combinations(&Vec::from_iter(values.iter().filter(|values| !values.is_default).cloned()))
                > MAX_COMBINATIONS
            {
                return Err(Problem::new(*span, format!("these sets make more than {MAX_COMBINATIONS} calls")));
            }
        }
        match &call.value {
            Some((_, span)) if !is_payable => return Err(Problem::new(*span, format!("{what} is not payable"))),
            Some((choice, _)) => {
                self.choose(&mut values[parameters.len()], choice, &Parameter::of_type(DynSolType::Uint(256)), scope)?
            }
            None => {}
        }
        Ok(values)
    }

    fn choose(&mut self, values: &mut Values, choice: &Choice, parameter: &Parameter, scope: &Scope<'a>) -> Parsed<()> {
        if let Choice::OneOf(expressions) = choice {
            let terms = expressions.iter().map(|expression| self.argument(expression, scope, parameter));
            *values = Values {
                sources: terms.map(|term| term.map(Source::Written)).collect::<Parsed<_>>()?,
                is_default: false,
            };
        }
        Ok(())
    }

    /// Gives a line to each function that has none, and takes the callers from those that are skipped.
    pub fn add_default_lines(&mut self, directives: &[&Placed]) {
        let skips = directives
            .iter()
            .filter_map(|placed| if let Directive::Skip(names) = &placed.directive { Some(names) } else { None });
        let skipped: Vec<_> = skips.flatten().flat_map(|name| self.find_functions(name).unwrap_or_default()).collect();
        let mut lines = std::mem::take(&mut self.spec.lines);
        let is_tried = |id: usize| {
            self.spec.expected(id).next().is_some() || self.spec.trials.iter().any(|trial| trial.function == id)
        };
        for (id, function) in self.spec.functions.iter().enumerate() {
            let is_watched = self.spec.ensured(On::Call(id)).next().is_some()
                || self.spec.histories.iter().any(|history| history.functions.contains(&id));
            let is_called = function.target == self.spec.this() && (!function.is_view || is_watched);
            let has_line = lines.iter().any(|line| line.function == id);
            if !has_line && (is_called || is_tried(id)) {
                let by = if is_called { (0..self.spec.actors).collect() } else { Vec::new() };
                let values = Values::defaults(function.parameters.len(), function.is_payable);
                lines.push(Line { function: id, values, by, times: None, pends: false, origin: None });
            }
        }
        lines.iter_mut().filter(|line| skipped.contains(&line.function)).for_each(|line| line.by.clear());
        lines.retain(|line| !line.by.is_empty() || is_tried(line.function));
        self.spec.lines = lines;
    }

    pub fn add_assumption(&mut self, placed: &Placed<'a>) -> Parsed<()> {
        let Directive::Assume(word, name) = &placed.directive else { return Ok(()) };
        let functions = self.find_functions(name)?;
        for actor in self.actors(word)? {
            if !self.spec.lines.iter().any(|line| functions.contains(&line.function) && line.by.contains(&actor)) {
                let message =
                    format!("the scenario does not let {} call `{}`", self.spec.names[actor].name, name.function.text);
                return Err(Problem::new(name.function.span, message).help("see its `call` and `skip` lines"));
            }
            if self.spec.assumptions.len() == MAX_ASSUMPTIONS {
                return Err(Problem::new(placed.tag, format!("a contract may have {MAX_ASSUMPTIONS} assumptions")));
            }
            self.spec.assumptions.push(Assumption { actor, functions: functions.clone() });
        }
        Ok(())
    }
}

/// The address that an argument spells out, through any conversions.
fn named_address(expression: &Expression, this: usize) -> Option<Member> {
    match expression.0.as_slice() {
        [only] if only.is("this") => Some(Member::Name(this)),
        [only] => only.text.parse::<U256>().ok().map(|number| Member::Literal(Address::from_word(number.into()))),
        [conversion, inside] if conversion.is_name() => named_address(&Expression(inside.group("(")?.to_vec()), this),
        _ => None,
    }
}
