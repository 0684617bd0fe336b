//! `prank` and its kin: who the next calls seem to come from.

use super::{Cheats, table::prelude::*};
use crate::evm::CallScheme;

/// At most one for each depth, the shallowest first.
#[derive(Clone, Copy, PartialEq)]
pub struct Prank {
    pub depth: usize,
    prankster: Address,
    real_origin: Address,
    pub sender: Address,
    origin: Option<Address>,
    once: bool,
    delegates: bool,
    used: bool,
}

pub fn add(vm: &mut Table) {
    for (name, once) in [("prank", true), ("startPrank", false)] {
        vm.on(name, move |cx, (sender,)| start(cx, sender, None, once, false));
        vm.on(name, move |cx, (sender, origin)| start(cx, sender, Some(origin), once, false));
        vm.on(name, move |cx, (sender, delegates)| start(cx, sender, None, once, delegates));
        vm.on(name, move |cx, (sender, origin, delegates)| start(cx, sender, Some(origin), once, delegates));
    }
    vm.on("stopPrank", |cx, ()| {
        let depth = cx.depth();
        cx.cheats().pranks.retain(|prank| prank.depth != depth);
        done()
    });
    vm.on("readCallers", |cx, ()| {
        let (origin, cheats) = (cx.evm.env.origin, &cx.session.cheats);
        let (mode, sender, origin) = match (cheats.prank_at(cx.depth()), &cheats.broadcast) {
            (Some(prank), _) => (4 - u16::from(prank.once), prank.sender, prank.origin.unwrap_or(origin)),
            (None, Some(broadcast)) => (2 - u16::from(broadcast.once), broadcast.sender, broadcast.sender),
            (None, None) => (0, origin, origin),
        };
        give((mode, sender, origin))
    });
}

fn start(cx: &mut Cx, sender: Address, origin: Option<Address>, once: bool, delegates: bool) -> Answer {
    cx.evm.state.warm(sender);
    require!(!delegates || !cx.evm.state.code(sender).is_empty(), "cannot `prank` delegate call from an EOA");
    let (depth, prankster, real_origin) = (cx.depth(), cx.call.caller, cx.evm.env.origin);
    let cheats = cx.cheats();
    if let Some(earlier) = cheats.prank_at(depth) {
        require!(earlier.used, "the prank before has not been used yet");
        require!(earlier.once == once, "`prank` and `startPrank` cannot override each other");
    }
    require!(cheats.broadcast.is_none(), "a broadcast is going on");
    cheats.put_prank(Prank { depth, prankster, real_origin, sender, origin, once, delegates, used: false });
    done()
}

impl Cheats {
    /// The prank of a depth, or else of the nearest caller that has one.
    pub(super) fn prank_at(&self, depth: usize) -> Option<Prank> {
        self.pranks.iter().rfind(|prank| prank.depth <= depth).copied()
    }

    fn put_prank(&mut self, prank: Prank) {
        match self.pranks.binary_search_by_key(&prank.depth, |other| other.depth) {
            Ok(place) => self.pranks[place] = prank,
            Err(place) => self.pranks.insert(place, prank),
        }
    }

    pub(super) fn prank_call(&mut self, evm: &mut Evm, call: &mut Call) {
        if call.scheme == CallScheme::DelegateCall
            && let Some(prank) =
                self.prank_at(evm.depth()).filter(|prank| prank.delegates && prank.depth == evm.depth())
        {
            (call.target, call.caller) = (prank.sender, prank.sender);
            evm.env.origin = prank.origin.unwrap_or(evm.env.origin);
        }
        self.prank_caller(evm, &mut call.caller);
    }

    pub(super) fn prank_caller(&mut self, evm: &mut Evm, caller: &mut Address) {
        let Some(prank) = self.prank_at(evm.depth()).filter(|prank| prank.prankster == *caller) else { return };
        evm.env.origin = prank.origin.unwrap_or(evm.env.origin);
        if prank.depth == evm.depth() {
            *caller = prank.sender;
            self.put_prank(Prank { used: true, ..prank });
        }
    }

    /// forge ends the pranks of all depths when a single one is spent on a creation.
    pub(super) fn end_prank(&mut self, evm: &mut Evm, created: bool) {
        let Some(prank) = self.prank_at(evm.depth()).filter(|prank| prank.depth == evm.depth()) else { return };
        evm.env.origin = prank.real_origin;
        if prank.once {
            self.pranks.retain(|other| other.depth != prank.depth && !created);
        }
    }
}
