//! The times and block numbers that the contract and the properties compare the clock with.

use super::{
    Deadline, Origin, Time,
    builder::{Builder, Member},
    derived::free_addresses,
    expand::{Moment, Scope, wrapped},
};
use crate::{
    fairness::{
        annotation::{Expression, Tree, span_of},
        solidity::{bases, comparison, is_clock, operands, reachable, user_of},
    },
    syntax::{Kind, Node},
};

const COMPARISONS: [&str; 6] = ["<", "<=", "==", "!=", ">=", ">"];

impl<'a> Builder<'a> {
    pub fn find_deadlines_in_code(&mut self) {
        let own_lines =
            self.spec.lines.iter().filter(|line| self.spec.functions[line.function].target == self.spec.this());
        self.find_deadlines_in(own_lines.map(|line| self.definitions[line.function]).collect());
        // Other contracts, and those that this one creates, have no terms.
        let creates = |base: Node| base.descendants().any(|node| node.call_kind() == Some("creation"));
        if self.spec.names.len() > self.spec.this() + 1 || bases(self.contract).into_iter().any(creates) {
            self.hide_deadlines(self.spec.origin.clone());
        }
    }

    fn find_deadlines_in(&mut self, functions: Vec<Node<'a>>) {
        for clock in
            reachable(functions, self.contract).into_iter().flat_map(Node::descendants).filter(|&node| is_clock(node))
        {
            if self.deadline_in_code(clock).is_none() {
                self.hide_deadlines(Origin { path: clock.file().path.clone(), span: clock.span() });
            }
        }
    }

    fn hide_deadlines(&mut self, origin: Origin) {
        if let Time::Deadlines { hidden, .. } = &mut self.spec.time {
            hidden.get_or_insert(origin);
        }
    }

    /// Notes the deadline that a use of the clock is compared with. None if it may have one that no term can give.
    fn deadline_in_code(&mut self, clock: Node<'a>) -> Option<()> {
        let mut side = clock;
        let mut shifts = Vec::new();
        loop {
            let user = user_of(side)?;
            let Some([left, right]) = operands(user) else { return only_records(side, user).then_some(()) };
            let other = if left == side { right } else { left };
            match user.string("operator") {
                "+" => shifts.push((" - ", other)),
                "-" if left == side => shifts.push((" + ", other)),
                _ if comparison(user).is_some() => break shifts.push(("", other)),
                _ => return None,
            }
            side = user;
        }
        let (mut trees, mut label, mut addresses) = (Vec::new(), String::new(), Vec::new());
        for (operator, operand) in shifts.into_iter().rev() {
            addresses.extend(free_addresses(operand)?);
            let inside = Expression::read(&operand.file().text, operand.span()).ok()?;
            label += &format!("{operator}{inside}");
            let token =
                |text: &str, inside| Tree { text: text.to_owned(), span: operand.span(), spaced: false, inside };
            trees.extend([token(&format!("{operator}uint256"), None), token("(", Some(inside.0))]);
        }
        let is_block = clock.string("memberName") == "number";
        self.add_deadline(&Expression(trees), &label, is_block, &addresses, &self.code_scope(clock)?)
    }

    /// Adds a deadline, once for each actor if `addresses` names something that may be any of them.
    fn add_deadline(
        &mut self,
        value: &Expression,
        label: &str,
        is_block: bool,
        addresses: &[&str],
        scope: &Scope<'a>,
    ) -> Option<()> {
        if addresses.iter().any(|name| *name != addresses[0]) {
            return None;
        }
        let actors: Vec<_> = if addresses.is_empty() { vec![None] } else { (0..self.spec.actors).map(Some).collect() };
        for actor in actors {
            let mut scope = scope.clone();
            scope.bound.extend(actor.map(|actor| (addresses[0].to_owned(), Member::Name(actor))));
            let mut label = label.to_owned();
            if let Some(actor) = actor {
                label = label.replace(addresses[0], &self.spec.names[actor].name);
            }
            let Time::Deadlines { known, .. } = &self.spec.time else { return Some(()) };
            if known.iter().any(|known| known.is_block == is_block && self.spec.terms[known.term].text == label) {
                continue;
            }
            let pieces = wrapped("uint256(", self.expand(&value.0, &scope).ok()?, ")", value.span());
            let term = self.term_of(value, pieces, &scope, Some("uint256"));
            self.spec.terms[term].text = label;
            if let Time::Deadlines { known, .. } = &mut self.spec.time {
                known.push(Deadline { term, is_block });
            }
        }
        Some(())
    }

    /// Notes what an expression of a property compares the clock with.
    pub fn note_deadlines(&mut self, trees: &[Tree], scope: &Scope<'a>) {
        let is_looser = |tree: &Tree| ["&&", "||", "->", "?", ":", ","].iter().any(|token| tree.is(token));
        let is_clock = |trees: &[Tree]| matches!(trees, [block, _, member] if block.is("block") && (member.is("timestamp") || member.is("number")));
        for part in trees.split(is_looser) {
            if part.windows(3).any(is_clock) {
                let sides = part
                    .iter()
                    .position(|tree| COMPARISONS.contains(&&*tree.text))
                    .map(|at| (&part[..at], &part[at + 1..]));
                let sides = sides.map(|(left, right)| if is_clock(left) { (left, right) } else { (right, left) });
                let noted = sides
                    .filter(|(clock, _)| is_clock(clock))
                    .and_then(|(clock, other)| self.deadline_in_property(clock, other, scope));
                if noted.is_none() {
                    self.hide_deadlines(Origin { path: scope.path.to_owned(), span: span_of(part) });
                }
            }
            for function in part
                .iter()
                .filter(|tree| tree.is_name())
                .filter_map(|tree| super::builder::declaration(scope.host, &tree.text))
            {
                if function.is(Kind::FunctionDefinition) {
                    self.find_deadlines_in(vec![function]);
                }
            }
            part.iter().filter_map(|tree| tree.inside.as_deref()).for_each(|inside| self.note_deadlines(inside, scope));
        }
    }

    fn deadline_in_property(&mut self, clock: &[Tree], other: &[Tree], scope: &Scope<'a>) -> Option<()> {
        fn words<'t>(trees: &'t [Tree], found: &mut Vec<&'t str>) {
            for (at, tree) in trees.iter().enumerate() {
                found
                    .extend(Some(tree.text.as_str()).filter(|_| tree.is_name() && (at == 0 || !trees[at - 1].is("."))));
                words(tree.inside.as_deref().unwrap_or_default(), found);
            }
        }
        let mut names = Vec::new();
        words(other, &mut names);
        // Anything else is a parameter, a quantifier's variable, or looks at another moment.
        let is_plain = |name: &&str| {
            let is_parameter = scope
                .signature
                .iter()
                .flat_map(|signature| &signature.parameters)
                .any(|parameter| parameter.name == **name);
            let is_known = super::builder::declaration(scope.host, name).is_some()
                || self.scenario_names().any(|known| known == *name);
            let is_keyword =
                ["msg", "seconds", "minutes", "hours", "days", "weeks"].contains(name) || name.starts_with("uint");
            !is_parameter && (is_known || is_keyword)
        };
        let addresses = if names.contains(&"msg") { vec!["msg.sender"] } else { Vec::new() };
        let state = Scope { moment: Moment::State, has_past: false, signature: None, ..scope.clone() };
        names.iter().all(is_plain).then_some(())?;
        let value = Expression::new(other, span_of(clock)).ok()?;
        self.add_deadline(&value, &value.to_string(), clock[2].is("number"), &addresses, &state)
    }
}

/// Whether a value made from the clock is only stored or logged.
fn only_records(value: Node, user: Node) -> bool {
    let is_stored = |target: Node| {
        let root = target.descendants().find(|node| node.is(Kind::Identifier)).and_then(Node::declaration);
        root.is_some_and(|root| root.flag("stateVariable") || root.string("storageLocation") == "storage")
    };
    match user.kind() {
        Kind::Assignment => value.field() == "rightHandSide" && user.child("leftHandSide").is_some_and(is_stored),
        Kind::FunctionCall if user.string("kind") != "functionCall" => {
            user_of(user).is_some_and(|next| only_records(user, next))
        }
        Kind::FunctionCall => matches!(user.call_kind(), Some("event" | "error" | "arraypush")),
        _ => false,
    }
}
