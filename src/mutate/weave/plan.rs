//! Gathers mutants into sites.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    constants,
    difference::{Difference, Operation},
    host::{self, Host},
    probes::Switchboard,
    stack::has_room_for_call,
};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{
            effects::{is_effect_free, is_inert, is_inert_yul},
            numbers::{literal_tree, refold, word},
            shapes::full_span,
        },
    },
    syntax::{Kind, Node, Span},
};

pub struct Site<'a> {
    pub id: u32,
    pub node: Node<'a>,
    pub span: Span,
    pub host: Host,
    /// Variant 1 and up: each mutant's number and its change.
    pub variants: Vec<(usize, &'a Change<'a>)>,
    /// Whether the original reports that it has reached its end, and with what value.
    pub reports_end: bool,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub sites: Vec<Site<'a>>,
    pub switchboard: Switchboard,
    /// The mutants that need a build of their own.
    pub unwoven: Vec<usize>,
    by_place: HashMap<(&'a str, Span, Host), usize>,
}

impl<'a> Plan<'a> {
    /// `lean` has the mutants whose function is short of stack.
    pub fn new(
        mutants: &BTreeMap<usize, &'a Change<'a>>,
        lean: &HashSet<usize>,
        is_overridden: impl Fn(Node) -> bool,
        loses_reports: impl Fn(&str) -> bool,
    ) -> Self {
        let mut plan = Self::default();
        for (&mutant, &change) in mutants {
            let lean = lean.contains(&mutant);
            let is_usable = |(node, host): &(Node, Host)| match host {
                Host::Modifier => !is_overridden(*node),
                Host::Constant(_) => constants::can_switch(change, *node),
                _ => true,
            };
            let Some((node, host)) = host::find(change, lean).filter(is_usable) else {
                plan.unwoven.push(mutant);
                continue;
            };
            let site = plan.site(node, host);
            plan.sites[site].variants.push((mutant, change));
            let difference = if loses_reports(change.path()) { None } else { plan.difference(site, change, lean) };
            let (watched, difference) = difference.unwrap_or((site, Difference::Always));
            plan.sites[watched].reports_end |=
                matches!(difference, Difference::Unfinished | Difference::Truth(_) | Difference::Overflow);
            plan.switchboard.connect(
                mutant,
                site as u32,
                plan.sites[site].variants.len() as u64,
                watched as u32,
                difference,
            );
        }
        plan
    }

    fn site(&mut self, node: Node<'a>, host: Host) -> usize {
        let span = full_span(node);
        *self.by_place.entry((&node.file().path, span, host.clone())).or_insert_with(|| {
            self.switchboard.add_site(matches!(host, Host::Operation | Host::YulOperation));
            self.sites.push(Site {
                id: self.sites.len() as u32,
                node,
                span,
                host,
                variants: Vec::new(),
                reports_end: false,
            });
            self.sites.len() - 1
        })
    }

    /// The site whose reports tell when a mutant differs, if that is less often than it is reached.
    fn difference(&mut self, site: usize, change: &Change<'a>, lean: bool) -> Option<(usize, Difference)> {
        let node = self.sites[site].node;
        let difference = match (&self.sites[site].host, change.form) {
            _ if is_only_logged(change) => Difference::Logged,
            (Host::Statement, Form::Wrapping) => Difference::Overflow,
            (Host::Operation | Host::YulOperation, Form::Operator(name)) => Difference::Result {
                original: Operation::of(node)?,
                mutant: Operation::at(node, name)?,
                operands: [None; 2],
            },
            (Host::Expression(Some(_)) | Host::YulLiteral, Form::Number(value))
                if !lean && node == literal_tree(change.node) =>
            {
                return self.operand_difference(node, word(refold(change.node, value)?));
            }
            (Host::Expression(_), Form::Truth(value))
                if node == change.node
                    && is_effect_free(node)
                    && !node.is(Kind::Literal)
                    && !lean
                    && has_room_for_call(node) =>
            {
                Difference::Truth(value)
            }
            (Host::YulCondition, Form::Truth(value)) => Difference::Truth(value),
            (Host::Statement, Form::Deletion) if is_effect_free(node) => Difference::Unfinished,
            (Host::YulStatement, Form::Truth(false)) if is_inert_yul(change.node) && is_effect_free(node) => {
                Difference::Unfinished
            }
            _ => return None,
        };
        Some((site, difference))
    }

    /// A number that is an operand matters only where it changes the operation's result.
    fn operand_difference(&mut self, operand: Node<'a>, value: alloy_primitives::U256) -> Option<(usize, Difference)> {
        let parent = operand.parent()?;
        let operation = Operation::of(parent)?;
        let (host, place) = match parent.kind() {
            Kind::YulFunctionCall if has_room_for_call(parent) => (Host::YulOperation, operand.place()),
            _ if host::can_call(parent) => (Host::Operation, usize::from(operand.field() == "rightExpression")),
            _ => return None,
        };
        let mut operands = [None; 2];
        operands[place] = Some(value);
        Some((self.site(parent, host), Difference::Result { original: operation, mutant: operation, operands }))
    }
}

/// Whether a change is to the arguments of an event, which have no effects and cannot revert, before or after it.
fn is_only_logged(change: &Change) -> bool {
    let Some(event) = change.node.enclosing(Kind::EmitStatement).and_then(|emit| emit.child("eventCall")) else {
        return false;
    };
    // A literal or a global gives way to another, and the event's own arguments are only swapped.
    let stays_inert = change.node == event || matches!(change.node.kind(), Kind::Literal | Kind::MemberAccess);
    stays_inert && !change.edit.text.contains(['+', '-']) && event.list("arguments").all(is_inert)
}
