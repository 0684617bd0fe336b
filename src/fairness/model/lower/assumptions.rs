//! Weak fairness: each assumption, and then time, has its turn.

use super::{
    Expr, Group, Lowered, Lowerer, Place, Stmt, Var,
    contract::Mode,
    parties::{Books, Options, increment, is_below},
};
use crate::fairness::{
    model::Op,
    spec::{NameId, Repeated, Time},
};

impl Lowerer<'_> {
    /// Everyone may stop, but an assumption's turn passes only if its call lands or would not succeed.
    pub(super) fn fairness(&mut self, books: &Books) -> Lowered<Options> {
        let (spec, mut options) = (self.spec, Vec::new());
        let Some((turn, turns)) = books.turn else {
            return Vec::from_iter(spec.has_temporal_property().then(|| self.option(Expr::Bool(true), |_| Ok(()))))
                .into_iter()
                .collect();
        };
        for index in 0..turns {
            options.push(self.option(Expr::var(turn).equals(Expr::count(index)), |this| {
                let is_due = this.variable("is_due", Group::Scratch, true, None);
                match spec.assumptions.get(index) {
                    Some(assumption) => {
                        let lines = spec.lines.iter().enumerate().filter(|(_, line)| {
                            assumption.functions.contains(&line.function) && line.by.contains(&assumption.actor)
                        });
                        lines
                            .into_iter()
                            .try_for_each(|(line, _)| this.try_calls(line, assumption.actor, is_due, books))?;
                    }
                    None => {
                        let is_limited = matches!(spec.time, Time::Jumps(Repeated { times: Some(_), .. }));
                        this.when(is_below(books.waits.filter(|_| is_limited)), |this| {
                            this.next_times(&mut |this, latest| {
                                this.catching("no_time", |this| {
                                    let is_ahead = latest(this)?.op(Op::Gt, Expr::var(this.common.time));
                                    this.set(is_due, Expr::var(is_due).op(Op::Or, is_ahead));
                                    Ok(())
                                })
                            })
                        })?;
                    }
                }
                this.when(!Expr::var(is_due), |this| {
                    this.pass_turn(index, books);
                    Ok(())
                })
            })?);
        }
        Ok(options)
    }

    /// Sets `is_due` if some call of a line, or the pending one, would succeed.
    fn try_calls(&mut self, line: usize, actor: NameId, is_due: Var, books: &Books) -> Lowered<()> {
        let (address, combination) = (self.address(actor), self.variable("combination", Group::Scratch, false, None));
        let attempt = |this: &mut Self| {
            this.send(line, Mode::Try, address.clone(), books);
            this.set(is_due, Expr::var(is_due).op(Op::Or, Expr::var(this.common.ok)));
            Ok(())
        };
        self.when(self.has_turns(line, actor, books), |this| {
            this.labelled("all_tried", |this, exit| {
                let round = this.body(|this| {
                    this.catching("no_value", |this| {
                        this.pick_values(line, address.clone(), Some(combination), false, books)
                            .and_then(|()| attempt(this))
                    })?;
                    this.emit(increment(combination.into()));
                    this.branch(
                        Expr::var(combination).equals(Expr::count(this.spec.lines[line].combinations())),
                        vec![Stmt::Leave(exit)],
                        Vec::new(),
                    );
                    Ok(())
                })?;
                this.emit(Stmt::Loop(round));
                Ok(())
            })
        })?;
        self.when(
            if self.spec.lines[line].pends { self.has_signed(Some(line), actor, books) } else { Expr::Bool(false) },
            |this| {
                for &(_, sent, signed) in &books.lines[line].values {
                    this.block
                        .extend(signed.map(|signed| Stmt::Set(sent.into(), Place::at(signed, address.clone()).read())));
                }
                attempt(this)
            },
        )
    }
}
