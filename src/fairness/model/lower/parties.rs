//! Who takes steps: the actors, time, forced ether, and a prober for `succeeds` and `reverts`.

use alloy_dyn_abi::DynSolType;

use super::{
    Expr, Group, Lowered, Lowerer, Place, Procedure, Stmt, Var,
    contract::{Mode, is_passed},
};
use crate::fairness::{
    machine::Start,
    model::{Op, Party},
    solidity::abi_integer,
    spec::{Claim, NameId, Repeated, Source, Time},
};

pub(super) type Options = Vec<(Expr, Vec<Stmt>)>;

/// Emits the code for a time that may come next, and returns that time.
pub(super) type Latest<'f, 'a> = &'f dyn Fn(&mut Lowerer<'a>) -> Lowered<Expr>;

/// The variables of the scenario.
pub(super) struct Books {
    /// For each actor's address, 1 more than the line of its pending call.
    pending: Option<Var>,
    /// Which combination of a line's values is being sent.
    choice: Var,
    pub lines: Vec<LineBooks>,
    /// The transactions so far, and their limit.
    depth: Option<(Var, u32)>,
    pub waits: Option<(Var, u32)>,
    /// Whose turn it is to be treated fairly: each assumption's, then time's.
    pub turn: Option<(Var, usize)>,
}

pub(super) struct LineBooks {
    /// For each parameter that is passed and then for the ether: its place in the line, the value being sent, and
    /// the pending values by address.
    pub values: Vec<(usize, Var, Option<Var>)>,
    made: Option<Var>,
}

pub(super) fn increment(place: Place) -> Stmt {
    Stmt::Set(place.clone(), place.read().op(Op::Add, Expr::Number(1)))
}

pub(super) fn is_below(counter: Option<(Var, u32)>) -> Expr {
    counter.map_or(Expr::Bool(true), |(var, limit)| Expr::var(var).op(Op::Lt, Expr::Number(limit.into())))
}

impl<'a> Lowerer<'a> {
    pub(super) fn add_parties(&mut self, starts: &[Start], depth: Option<u32>) -> Lowered<()> {
        let (spec, books) = (self.spec, &self.open_books(depth));
        for actor in 0..spec.actors {
            let options = self.actor(actor, books)?;
            self.add_party(&format!("actor_{}", spec.names[actor].name), options);
        }
        self.time(books).map(|options| self.add_party("time_passes", options))?;
        self.forced(books).map(|options| self.add_party("ether_is_forced", options))?;
        self.prober(books).map(|options| self.add_party("prober", options))?;
        self.fairness(books).map(|options| self.add_party("fairness", options))?;
        self.model.start = self.body(|this| {
            this.deploy(starts)?;
            this.observe();
            this.run(Procedure::End);
            Ok(())
        })?;
        self.add_procedures();
        Ok(())
    }

    fn open_books(&mut self, depth: Option<u32>) -> Books {
        let (spec, by_address) = (self.spec, Some(self.addresses.len()));
        let mut lines = Vec::new();
        for line in &spec.lines {
            let function = &spec.functions[line.function];
            let passed = function.parameters.iter().enumerate().filter(|(_, parameter)| is_passed(parameter));
            let passed = passed
                .map(|(place, parameter)| (place, parameter.name.trim_matches('_'), parameter.abi == DynSolType::Bool));
            let mut values = Vec::new();
            for (place, name, is_bool) in
                passed.chain(function.is_payable.then_some((function.parameters.len(), "value", false)))
            {
                let name = format!("{}_{name}", function.name);
                let signed =
                    line.pends.then(|| self.variable(&format!("signed_{name}"), Group::Scenario, is_bool, by_address));
                values.push((place, self.variable(&format!("arg_{name}"), Group::Scratch, is_bool, None), signed));
            }
            let made = line.times.map(|_| {
                self.noted(&format!("made_{}", function.name), Group::Scenario, false, by_address, "successful calls")
            });
            lines.push(LineBooks { values, made });
        }
        let mut counter = |name: &str, limit: Option<u32>| {
            limit.map(|limit| (self.variable(name, Group::Scenario, false, None), limit))
        };
        let waits =
            counter("waits_made", if let Time::Jumps(jumps) = &spec.time { jumps.times.or(depth) } else { None });
        let depth = counter("transactions", depth);
        let has_time = !matches!(&spec.time, Time::Deadlines { known, .. } if known.is_empty());
        self.model.time = has_time.then_some(self.common.time);
        let turns = Some(spec.assumptions.len() + usize::from(has_time))
            .filter(|&turns| turns > 0 && spec.has_temporal_property());
        self.model.fair =
            turns.map(|_| self.noted("fair", Group::Property, true, None, "each assumption has had its turn"));
        let turn = turns
            .map(|turns| (self.noted("fair_turn", Group::Scenario, false, None, "the assumption that is due"), turns));
        let pending =
            spec.lines.iter().any(|line| line.pends).then(|| {
                self.noted("pending", Group::Scenario, false, by_address, "the call that each actor has signed")
            });
        Books {
            pending,
            choice: self.noted("choice", Group::Scratch, false, None, "which values were picked"),
            lines,
            depth,
            waits,
            turn,
        }
    }

    fn add_party(&mut self, name: &str, options: Options) {
        if !options.is_empty() {
            let name = self.name(name);
            self.model.parties.push(Party { name, options });
        }
    }

    /// A step that nothing comes between.
    pub(super) fn option(
        &mut self,
        guard: Expr,
        work: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<(Expr, Vec<Stmt>)> {
        let body = self.body(|this| {
            this.run(Procedure::Begin);
            this.catching("given_up", work)?;
            this.run(Procedure::End);
            Ok(())
        })?;
        Ok(((!Expr::var(self.common.busy)).and(guard), body))
    }

    fn observe(&mut self) {
        self.emit(Stmt::Call(self.model.routines.len() - 1, Vec::new()));
    }

    pub(super) fn has_turns(&self, line: usize, actor: NameId, books: &Books) -> Expr {
        let limit = books.lines[line].made.zip(self.spec.lines[line].times);
        limit.map_or(Expr::Bool(true), |(made, times)| {
            Place::at(made, self.address(actor)).read().op(Op::Lt, Expr::Number(times.into()))
        })
    }

    pub(super) fn has_signed(&self, line: Option<usize>, actor: NameId, books: &Books) -> Expr {
        books.pending.map_or(Expr::Bool(line.is_none()), |pending| {
            Place::at(pending, self.address(actor)).read().equals(Expr::count(line.map_or(0, |line| line + 1)))
        })
    }

    fn actor(&mut self, actor: NameId, books: &Books) -> Lowered<Options> {
        let (spec, address, mut options) = (self.spec, self.address(actor), Vec::new());
        for (index, line) in spec.lines.iter().enumerate().filter(|(_, line)| line.by.contains(&actor)) {
            let (who, function, ok) =
                (&spec.names[actor].name, &spec.functions[line.function].name, Expr::var(self.common.ok));
            let log = |verb: &str| {
                Stmt::Log(format!("{who} {verb} {function} [call {actor} {index} %d]"), vec![Expr::var(books.choice)])
            };
            let signed = || {
                books.lines[index]
                    .values
                    .iter()
                    .filter_map(|&(_, sent, signed)| Some((sent, Place::at(signed?, address.clone()))))
            };
            let guard = self.has_signed(None, actor, books).and(self.has_turns(index, actor, books));
            options.push(self.option(if line.pends { guard } else { guard.and(is_below(books.depth)) }, |this| {
                this.note(
                    line.origin.as_ref().unwrap_or(&spec.origin),
                    &format!("{who} {} {function}", if line.pends { "signs" } else { "sends" }),
                );
                this.pick_values(index, address.clone(), None, true, books)?;
                this.send(index, if line.pends { Mode::Sign } else { Mode::Land }, address.clone(), books);
                this.when(ok.clone(), |this| {
                    this.emit(log(if line.pends { "signs" } else { "sends" }));
                    match books.pending.filter(|_| line.pends) {
                        Some(pending) => this.set(Place::at(pending, address.clone()), Expr::count(index + 1)),
                        None => this.landed(index, actor, Expr::Bool(true), books),
                    }
                    signed().for_each(|(sent, signed)| this.set(signed, Expr::var(sent)));
                    Ok(())
                })
            })?);
            let Some(pending) = books.pending.filter(|_| line.pends) else { continue };
            options.push(self.option(
                self.has_signed(Some(index), actor, books).and(is_below(books.depth)),
                |this| {
                    this.note(
                        line.origin.as_ref().unwrap_or(&spec.origin),
                        &format!("{who}'s {function} lands, and may revert"),
                    );
                    signed().for_each(|(sent, signed)| this.set(sent, signed.read()));
                    this.send(index, Mode::Land, address.clone(), books);
                    this.emit(Stmt::Log(format!("{function} of {who} lands [land {actor}]"), Vec::new()));
                    let seen = spec.functions[line.function]
                        .remembered
                        .iter()
                        .filter_map(|input| this.common.seen.get(input).copied());
                    let kept: Vec<_> = seen
                        .chain([pending])
                        .map(|var| Place::at(var, address.clone()))
                        .chain(signed().map(|(_, signed)| signed))
                        .collect();
                    kept.into_iter().for_each(|place| this.set(place, Expr::Number(0)));
                    this.landed(index, actor, ok.clone(), books);
                    Ok(())
                },
            )?);
        }
        Ok(options)
    }

    fn landed(&mut self, line: usize, actor: NameId, ok: Expr, books: &Books) {
        let made = books.lines[line].made.map(|made| increment(Place::at(made, self.address(actor))));
        self.branch(ok, made.into_iter().collect(), Vec::new());
        self.block.extend(books.depth.map(|(transactions, _)| increment(transactions.into())));
        for (index, assumption) in self.spec.assumptions.iter().enumerate() {
            if assumption.actor == actor && assumption.functions.contains(&self.spec.lines[line].function) {
                self.pass_turn(index, books);
            }
        }
        self.observe();
    }

    pub(super) fn pass_turn(&mut self, from: usize, books: &Books) {
        let Some(((turn, turns), fair)) = books.turn.zip(self.model.fair) else { return };
        let passed = vec![
            Stmt::Set(turn.into(), Expr::count((from + 1) % turns)),
            Stmt::Set(fair.into(), Expr::Bool(from + 1 == turns)),
        ];
        self.branch(Expr::var(turn).equals(Expr::count(from)), passed, Vec::new());
    }

    /// Picks any combination of a line's values, or the one that `wanted` holds.
    /// A value that does not exist reverts, as does a written one that reverts unless `is_strict`.
    pub(super) fn pick_values(
        &mut self,
        line: usize,
        sender: Expr,
        wanted: Option<Var>,
        is_strict: bool,
        books: &Books,
    ) -> Lowered<()> {
        let (values, function) = (&self.spec.lines[line].values, &self.spec.functions[self.spec.lines[line].function]);
        if values.iter().flat_map(|values| &values.sources).any(|source| !matches!(source, Source::Literal(_))) {
            self.set(self.common.sender, sender);
        }
        for &(place, sent, _) in &books.lines[line].values {
            let (stride, count) =
                (crate::fairness::spec::combinations(&values[place + 1..]), values[place].sources.len());
            let mut branches = Vec::new();
            for (index, source) in values[place].sources.iter().enumerate() {
                let body = self.body(|this| {
                    let value = match *source {
                        Source::Literal(ref value) => this.literal(value)?.unwrap_or(Expr::Number(0)),
                        Source::Written(term) if is_strict => this.term(term)?,
                        Source::Written(term) | Source::Compared(term, 0) => this.reverting_term(term)?,
                        Source::Compared(term, offset) => {
                            let (value, op) = (this.reverting_term(term)?, if offset < 0 { Op::Sub } else { Op::Add });
                            this.arithmetic(
                                op,
                                value,
                                Expr::Number(1),
                                abi_integer(function.parameters.get(place).map(|parameter| &parameter.abi)),
                                true,
                            )
                        }
                    };
                    this.set(sent, value);
                    if index > 0 && wanted.is_none() {
                        this.set(books.choice, Expr::var(books.choice).op(Op::Add, Expr::count(index * stride)));
                    }
                    Ok(())
                })?;
                let digit = |wanted: Var| {
                    Expr::var(wanted)
                        .op(Op::Div, Expr::count(stride))
                        .op(Op::Mod, Expr::count(count))
                        .equals(Expr::count(index))
                };
                branches.push((wanted.map_or(Expr::Bool(true), digit), body));
            }
            self.either(branches);
        }
        Ok(())
    }

    pub(super) fn send(&mut self, line: usize, mode: Mode, sender: Expr, books: &Books) {
        let function = self.spec.lines[line].function;
        let mut values: Vec<_> = books.lines[line].values.iter().map(|&(_, sent, _)| Expr::var(sent)).collect();
        let value = values.pop_if(|_| self.spec.functions[function].is_payable).unwrap_or(Expr::Number(0));
        let routine = self.called_functions().into_iter().take_while(|&called| called != function).count();
        self.emit(Stmt::Call(routine, [vec![mode.named(), sender, value], values].concat()));
    }

    /// The times that may come next. Each is computed by some statements, and they may revert.
    pub(super) fn next_times(&mut self, each: &mut dyn FnMut(&mut Self, Latest<'_, 'a>) -> Lowered<()>) -> Lowered<()> {
        let (spec, now) = (self.spec, Expr::var(self.common.time));
        let uint = abi_integer(None);
        match &spec.time {
            Time::Jumps(jumps) => jumps.amounts.iter().try_for_each(|&jump| {
                each(self, &|this| this.term(jump).map(|jump| this.arithmetic(Op::Add, now.clone(), jump, uint, true)))
            }),
            Time::Deadlines { known, .. } => known.iter().try_for_each(|deadline| {
                each(self, &|this| {
                    this.note(&spec.terms[deadline.term].origin, &spec.terms[deadline.term].text);
                    let value = this.reverting_term(deadline.term)?;
                    Ok(this.arithmetic(Op::Add, value, Expr::Number(1), uint, true))
                })
            }),
        }
    }

    fn time(&mut self, books: &Books) -> Lowered<Options> {
        let (mut options, now) = (Vec::new(), self.common.time);
        let has_neighbours = matches!(self.spec.time, Time::Deadlines { .. });
        self.next_times(&mut |this, latest| {
            let option = this.option(is_below(books.waits), |this| {
                let (latest, next) = (latest(this)?, this.temporary(false));
                let earlier = |seconds: i128| {
                    (Expr::Bool(true), vec![Stmt::Set(next.into(), latest.clone().op(Op::Sub, Expr::Number(seconds)))])
                };
                this.either((0..if has_neighbours { 3 } else { 1 }).map(earlier).collect());
                this.require(Expr::var(next).op(Op::Gt, Expr::var(now)));
                this.run(Procedure::Save);
                this.emit(Stmt::Elapse(Expr::var(next)));
                this.set(now, Expr::var(next));
                this.emit(Stmt::Log("time passes [wait %d]".into(), vec![Expr::var(now)]));
                this.block.extend(books.waits.map(|(waits, _)| increment(waits.into())));
                this.pass_turn(this.spec.assumptions.len(), books);
                this.after_step(None).map(|()| this.observe())
            })?;
            options.push(option);
            Ok(())
        })?;
        Ok(options)
    }

    fn forced(&mut self, books: &Books) -> Lowered<Options> {
        let Some(Repeated { amounts, times }) = &self.spec.forced else { return Ok(Vec::new()) };
        let made = times.map(|times| (self.variable("forced_made", Group::Scenario, false, None), times));
        let option = |(index, &amount): (usize, &usize)| {
            self.option(is_below(made).and(is_below(books.depth)), |this| {
                let (amount, balance) =
                    (this.term(amount)?, Place::at(this.common.ether, this.address(this.spec.this())));
                this.run(Procedure::Save);
                this.set(balance.clone(), balance.read().op(Op::Add, amount));
                this.emit(Stmt::Log(format!("ether arrives with no call [force {index}]"), Vec::new()));
                this.block
                    .extend([made, books.depth].into_iter().flatten().map(|(counter, _)| increment(counter.into())));
                this.after_step(None).map(|()| this.observe())
            })
        };
        amounts.iter().enumerate().map(option).collect()
    }

    fn prober(&mut self, books: &Books) -> Lowered<Options> {
        let spec = self.spec;
        let probed = (0..spec.lines.len()).filter(|&line| spec.expected(spec.lines[line].function).next().is_some());
        let option = |line: usize| {
            self.option(Expr::Bool(true), |this| {
                let (function, sender) = (&spec.functions[spec.lines[line].function].name, this.common.sender);
                this.note(
                    spec.lines[line].origin.as_ref().unwrap_or(&spec.origin),
                    &format!("any actor tries {function}"),
                );
                this.either(
                    (0..spec.actors)
                        .map(|actor| (Expr::Bool(true), vec![Stmt::Set(sender.into(), this.address(actor))]))
                        .collect(),
                );
                this.pick_values(line, Expr::var(sender), None, false, books)?;
                this.send(line, Mode::Probe, Expr::var(sender), books);
                Ok(())
            })
        };
        probed.map(option).collect()
    }

    fn add_procedures(&mut self) {
        let busy = |value: bool| Stmt::Set(self.common.busy.into(), Expr::Bool(value));
        let is_of_call =
            |property: usize| matches!(self.spec.properties[property].claim, Claim::Ensures(_) | Claim::Outcome { .. });
        let mended = (0..self.spec.properties.len())
            .filter(|&property| is_of_call(property))
            .map(|property| Stmt::Set(self.flag(property).into(), Expr::Bool(true)));
        let begin = [busy(true), Stmt::Log("[step]".into(), Vec::new())]
            .into_iter()
            .chain(mended)
            .chain(self.model.fair.map(|fair| Stmt::Set(fair.into(), Expr::Bool(false))));
        let state = || (0..self.model.variables.len()).filter_map(|var| Some((var, *self.olds.get(&var)?)));
        let passing = (0..self.model.variables.len())
            .filter(|&var| matches!(self.model.variables[var].group, Group::Old | Group::Scratch));
        self.model.procedures = vec![
            ("begin_step".into(), begin.collect()),
            ("save_state".into(), state().map(|(var, old)| Stmt::Copy(old, var)).collect()),
            ("restore_state".into(), state().map(|(var, old)| Stmt::Copy(var, old)).collect()),
            ("end_step".into(), passing.map(Stmt::Clear).chain([busy(false)]).collect()),
        ];
    }
}
