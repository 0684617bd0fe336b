//! The statements of one test.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use alloy_json_abi::StateMutability;
use alloy_primitives::{Address, U256};

use super::{
    literal::duration,
    toolbox::{self, Cheat, Toolbox},
    words::{uncapitalised, unused},
};
use crate::{
    mutate::suggest::{
        scene::{
            Entry, Named, Scene, address_of,
            step::{Call, Dial, Step},
            types::{Value, Word},
        },
        search::{Draft, Line},
    },
    syntax::Node,
};

/// The name of the cheatcodes that a file declares itself.
pub const OWN_CHEATS: &str = "CHEATS";

/// What a test needs its file to have.
#[derive(Clone, Default)]
pub struct Needs<'a> {
    pub cheats: BTreeSet<Cheat>,
    /// Declarations.
    pub events: BTreeSet<String>,
    pub symbols: BTreeMap<String, Node<'a>>,
    pub receive: bool,
}

/// What the compiler's settings allow.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// `emit Vault.Withdrawn(…)`
    pub emits_foreign_events: bool,
    /// The optimizer may take `block.timestamp` for a constant.
    pub via_ir: bool,
}

pub struct Body<'b, 'a> {
    pub scene: &'b Scene<'a>,
    pub toolbox: Toolbox<'a>,
    pub dialect: Dialect,
    pub lines: Vec<String>,
    pub needs: Needs<'a>,
    pub mutability: StateMutability,
    pub deployed: Vec<Named>,
    /// The variable for each type, purpose and value.
    pub arrays: HashMap<(String, String, Value), String>,
    actors: BTreeMap<Address, String>,
    locals: BTreeSet<String>,
}

impl<'b, 'a> Body<'b, 'a> {
    pub fn of(draft: &Draft, scene: &'b Scene<'a>, dialect: Dialect) -> Self {
        let mut body = Self {
            scene,
            toolbox: Toolbox(scene.outline.toolbox),
            dialect,
            lines: Vec::new(),
            needs: Needs::default(),
            mutability: StateMutability::View,
            deployed: Vec::new(),
            arrays: HashMap::new(),
            actors: BTreeMap::new(),
            locals: BTreeSet::new(),
        };
        if scene.is_pranked {
            body.cheat(toolbox::STOP_PRANK, "");
        }
        for (place, line) in draft.lines.iter().enumerate() {
            // Arrange, act and assert stand apart.
            if place > 0 && (place + 1 == draft.acts || place == draft.acts) {
                body.lines.push(String::new());
            }
            body.line(line, place + 1 == draft.lines.len());
        }
        let declare = |(address, name): (&Address, &String)| {
            format!("address {name} = address({:#X});", U256::from_be_slice(&address[..]))
        };
        let actors: Vec<_> = body.actors.iter().rev().map(declare).collect();
        body.lines.splice(0..0, actors);
        body
    }

    /// A name for a new variable.
    pub fn local(&mut self, wanted: &str, otherwise: &str) -> String {
        let wanted =
            Some(wanted.trim_matches('_')).filter(|it| it.starts_with(char::is_alphabetic)).unwrap_or(otherwise);
        let outline = self.scene.outline;
        let name = unused(wanted, "", |name| {
            self.locals.contains(name)
                || outline.symbols.contains_key(name)
                || outline.members.iter().any(|member| member.name == name)
                || self.toolbox.members().any(|member| member.name() == name)
        });
        self.locals.insert(name.clone());
        name
    }

    pub fn actor(&mut self, name: &str, address: Address) -> String {
        if !self.actors.contains_key(&address) {
            let name = self.local(name, name);
            self.actors.insert(address, name);
        }
        self.actors[&address].clone()
    }

    pub fn cheat_call(&mut self, cheat: Cheat, arguments: &str) -> String {
        self.mutability = StateMutability::NonPayable;
        let holder = self.toolbox.holder_of(cheat).unwrap_or_else(|| {
            self.needs.cheats.insert(cheat);
            OWN_CHEATS
        });
        format!("{holder}.{}({arguments})", cheat.name)
    }

    pub fn cheat(&mut self, cheat: Cheat, arguments: &str) {
        let call = self.cheat_call(cheat, arguments);
        self.lines.push(call + ";");
    }

    fn line(&mut self, line: &Line, is_last: bool) {
        self.needs.receive |= line.seen.paid_test;
        match line.step {
            Step::Call(ref call) => self.call(call, line, is_last),
            Step::Balance(address) => self.balance(address, U256::from_be_slice(&line.seen.output)),
            Step::Advance(Dial::Chain, _) => self.cheat(toolbox::CHAIN_ID, &line.block.chain_id.to_string()),
            Step::Advance(Dial::Time, _) if self.dialect.via_ir => {
                self.cheat(toolbox::WARP, &line.block.timestamp.to_string())
            }
            Step::Advance(Dial::Block, _) if self.dialect.via_ir => {
                self.cheat(toolbox::ROLL, &line.block.number.to_string())
            }
            Step::Advance(Dial::Time, by) => self.cheat(toolbox::WARP, &format!("block.timestamp + {}", duration(by))),
            Step::Advance(Dial::Block, by) => self.cheat(toolbox::ROLL, &format!("block.number + {by}")),
        }
    }

    /// What forge gives a test contract is no number to write down, so a large balance is compared with its start.
    fn balance(&mut self, address: Address, now: U256) {
        let balance = format!("{}.balance", self.address(address));
        let start = self.scene.fixture.world().account(address).map_or(U256::ZERO, |account| account.balance);
        if start.min(now).bit_len() < 90 {
            return self.assert_word(&balance, Word::uint(256), now);
        }
        let before = self.local("balanceBefore", "");
        self.lines.insert(0, format!("uint256 {before} = {balance};"));
        let change = if now < start { format!("{before} - {balance}") } else { format!("{balance} - {before}") };
        self.assert_word(&change, Word::uint(256), now.abs_diff(start));
    }

    fn call(&mut self, call: &Call, line: &Line, is_last: bool) {
        let (scene, sender) = (self.scene, address_of(call.sender));
        let function = scene.function(call);
        if !function.only_reads() {
            self.mutability = StateMutability::NonPayable;
        }
        let arguments = self.arguments(&function.inputs, &call.arguments, function.is_ambiguous).join(", ");
        let value = self.word(Word::uint(256), call.value);
        let options = if call.value.is_zero() { String::new() } else { format!("{{value: {value}}}") };
        if line.seen.dealt {
            let account = self.address(sender);
            self.cheat(toolbox::DEAL, &format!("{account}, {value}"));
        }
        for &log in &line.events {
            self.expect_event(&line.seen.logs[log], call.target);
        }
        if line.counts_events {
            self.cheat(toolbox::RECORD_LOGS, "");
        }
        if !line.seen.ok && function.entry != Entry::Receive {
            self.expect_revert(&line.seen.output);
        }
        if sender != scene.address() {
            let sender = self.address(sender);
            self.cheat(toolbox::PRANK, &sender);
        }
        let handle = self.handle(call.target, |contract| contract == function.contract).unwrap_or_default();
        match function.entry {
            Entry::Constructor(_) => {
                let contract = &scene.contracts[function.contract];
                let ty = contract.definition.map_or_else(|| contract.name.clone(), |definition| self.refer(definition));
                let creation = format!("new {ty}{options}({arguments});");
                if is_last {
                    self.lines.push(creation);
                } else {
                    let name = self.local(&uncapitalised(&ty), "deployed");
                    self.lines.push(format!("{ty} {name} = {creation}"));
                    let contract = Some(function.contract);
                    self.deployed.push(Named { expression: name, address: call.target, contract, is_plain: false });
                }
            }
            Entry::Receive => {
                let sent = self.local("sent", "sent");
                self.lines.push(format!("(bool {sent},) = address({handle}).call{options}(\"\");"));
                self.assert_word(&sent, Word::Bool, U256::from(line.seen.ok));
            }
            Entry::Selector(_) => {
                let expression = format!("{handle}.{}{options}({arguments})", function.name);
                let outputs = function.outputs.as_deref().filter(|_| line.seen.ok && line.checks_result);
                self.assert_results(&expression, outputs.unwrap_or_default(), &line.seen.output);
            }
        }
        if line.counts_events {
            let count = self.cheat_call(toolbox::GET_RECORDED_LOGS, "") + ".length";
            self.assert_word(&count, Word::uint(256), U256::from(line.seen.logs.len()));
        }
    }
}
