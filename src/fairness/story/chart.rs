//! The messages between the parties, and the state after each step.

use alloy_primitives::Address;

use super::{Act, Replay};
use crate::fairness::{
    machine::{Event, Scope, View, balance, briefly, ether, signed_ether},
    results::{Message, MessageKind, Scene, Story},
};

/// With its sender and its receiver.
type Sent = (MessageKind, Address, Address, String);

impl Replay<'_> {
    /// `text` is the property's: the variables that it names are shown even if they do not change.
    pub fn story(&self, text: &str, summary: String) -> Story {
        let machine = self.machine;
        let sent: Vec<_> =
            [self.deployment()].into_iter().chain(self.acts.iter().map(|act| self.messages(act))).collect();
        let this = machine.address(machine.spec.this());
        let mut parties: Vec<_> = sent.iter().flatten().flat_map(|sent| [sent.1, sent.2]).chain([this]).collect();
        parties.sort_by_key(|&address| (machine.name_of(address).unwrap_or(usize::MAX), address));
        parties.dedup();
        let place = |address: Address| parties.iter().take_while(|&&party| party != address).count();
        let words: Vec<_> = text.split(|character: char| !character.is_alphanumeric() && character != '_').collect();
        let is_named =
            |label: &str| !label.contains('[') && words.contains(&label.split('.').next().unwrap_or_default());
        let mut rows = self.rows(&self.views);
        rows.retain(|(label, values)| is_named(label) || values.iter().any(|value| *value != values[0]));
        let scene = |(step, sent): (usize, Vec<Sent>)| Scene {
            messages: sent
                .into_iter()
                .map(|(kind, from, to, label)| Message { kind, from: place(from), to: place(to), label })
                .collect(),
            values: rows.iter().map(|(_, values)| values[step].clone()).collect(),
        };
        Story {
            summary,
            steps: sent.into_iter().enumerate().map(scene).collect(),
            parties: parties.iter().map(|&address| machine.show_address(address)).collect(),
            variables: rows.iter().map(|(label, _)| label.clone()).collect(),
            loops_from: self.loops_from.map(|act| act + 1),
        }
    }

    fn deployment(&self) -> Vec<Sent> {
        let (machine, spec) = (self.machine, self.machine.spec);
        let this = machine.address(spec.this());
        let set_up =
            spec.setup.iter().map(|test| (MessageKind::Note, this, this, format!("{}.setUp() has run", test.name)));
        let deployed = spec.deployments.iter().zip(&machine.starts[self.start].deployed).map(
            |(deployment, (arguments, value))| {
                let label = format!("deploys{}", machine.show_deployment(deployment, arguments, *value));
                (MessageKind::Landed, machine.address(deployment.by), machine.address(deployment.name), label)
            },
        );
        set_up.chain(deployed).collect()
    }

    fn messages(&self, act: &Act) -> Vec<Sent> {
        let machine = self.machine;
        let this = machine.address(machine.spec.this());
        let (tx, signed, run, is_probe) = match act {
            Act::Sign(tx) => {
                return vec![(
                    MessageKind::Signed,
                    machine.address(tx.actor),
                    machine.address(tx.actor),
                    format!("signs {}", machine.show_call(tx)),
                )];
            }
            Act::Wait(until, _) => return vec![(MessageKind::Note, this, this, format!("time passes, to {until}"))],
            Act::Force(amount, _) => {
                return vec![(MessageKind::Note, this, this, format!("{} arrives with no call", ether(*amount)))];
            }
            Act::Call { tx, signed, run, is_probe } => (tx, signed, run, is_probe),
        };
        let (sender, target, call) = (machine.address(tx.actor), machine.target(tx), machine.show_call(tx));
        let label = match (signed, is_probe) {
            (Some(_), _) => format!("{call} lands"),
            (None, true) => format!("tries {call}"),
            (None, false) => call,
        };
        let inside = run.events.iter().map(|event| match *event {
            Event::Paid { from, to, amount } => (MessageKind::Paid, from, to, format!("pays {}", ether(amount))),
            Event::Rejected { from, to, amount } => {
                (MessageKind::Reverted, from, to, format!("{} is rejected", ether(amount)))
            }
            Event::Forced { from } => (MessageKind::Paid, from, this, "forces in 1 wei".into()),
            Event::Reentered(tx) => {
                let tx = machine.txs.get(tx);
                (
                    MessageKind::Landed,
                    machine.address(tx.actor),
                    machine.target(&tx),
                    format!("re-enters {}", machine.show_call(&tx)),
                )
            }
        });
        let reverted =
            run.after.is_none().then(|| (MessageKind::Reverted, target, sender, format!("reverts: {}", run.reason)));
        [(MessageKind::Landed, sender, target, label)].into_iter().chain(inside).chain(reverted).collect()
    }

    /// Each thing that can be shown, with its value in each state.
    pub(super) fn rows(&self, views: &[View]) -> Vec<(String, Vec<String>)> {
        let (machine, spec) = (self.machine, self.machine.spec);
        let row = |label: String, value: &dyn Fn(&View) -> String| (label, views.iter().map(value).collect());
        let mut rows = vec![row("time".into(), &|view| view.time().to_string())];
        for watch in &spec.watches {
            rows.push(row(watch.label.clone(), &|view| {
                let value = machine
                    .evaluate(watch.term, Scope::of(view))
                    .ok()
                    .and_then(|value| watch.shown_as.abi.abi_decode(&value).ok());
                value.map_or("?".into(), |value| briefly(machine.show_as(&value, &watch.shown_as)))
            }));
        }
        for (index, ghost) in spec.ghosts.iter().enumerate() {
            let ty = ghost
                .ty
                .split(' ')
                .next()
                .and_then(|ty| ty.parse().ok())
                .unwrap_or(alloy_dyn_abi::DynSolType::Uint(256));
            rows.push(row(ghost.name.clone(), &|view| {
                ty.abi_decode(&view.ghost(index).to_be_bytes_vec())
                    .map_or("?".into(), |value| briefly(machine.show(&value)))
            }));
        }
        let this = machine.address(spec.this());
        for token in machine.tokens().into_iter().filter(|&token| token != this) {
            for holder in (0..=spec.this()).map(|name| machine.address(name)) {
                let label = format!("{}.balanceOf({})", machine.show_address(token), machine.show_address(holder));
                rows.push(row(label, &|view| {
                    machine.token_balance(view, token, holder).map_or("?".into(), |amount| briefly(amount.to_string()))
                }));
            }
        }
        rows.push(row(format!("{}'s ether", spec.contract.name), &|view| ether(balance(machine.world(view), this))));
        for actor in 0..spec.actors {
            rows.push(row(format!("net({})", spec.names[actor].name), &|view| {
                signed_ether(machine.net(view, machine.address(actor)))
            }));
        }
        rows
    }
}
