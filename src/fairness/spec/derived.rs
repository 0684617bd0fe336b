//! Terms that nobody wrote: what parameters are compared with, and the state to show.

use alloy_dyn_abi::DynSolType;

use super::{
    NameId, Origin, Parameter, Piece, Source, Watch,
    builder::{Builder, Member},
    expand::{Moment, Scope, text, wrapped},
};
use crate::{
    fairness::{
        annotation::Expression,
        solidity::{
            Stability, bases, comparison, constant, is_clock, is_global, is_read_only, is_word, parameters, reachable,
        },
    },
    syntax::{Kind, Node, Type},
};

/// Each costs compile time.
const MAX_WATCHES: usize = 60;

impl<'a> Builder<'a> {
    pub fn derive_terms(&mut self) {
        self.find_deadlines_in_code();
        (0..self.spec.lines.len()).for_each(|line| self.add_compared_values(line));
        for base in bases(self.contract).into_iter().rev() {
            for variable in base.list("nodes").filter(|node| node.flag("stateVariable") && !node.flag("constant")) {
                let origin = Origin { path: base.file().path.clone(), span: variable.span() };
                let pieces = vec![text(variable.name(), origin.span)];
                self.watch(variable.name().to_owned(), pieces, variable.child("typeName"), None, (base, &origin));
            }
        }
    }

    pub fn code_scope(&self, node: Node<'a>) -> Option<Scope<'a>> {
        let host = node.enclosing(Kind::ContractDefinition).filter(|host| bases(self.contract).contains(host))?;
        let path = &host.file().path;
        Some(Scope {
            host,
            path,
            moment: Moment::Code,
            has_past: false,
            is_moved: false,
            signature: None,
            bound: Vec::new(),
        })
    }

    /// Adds to a line's default values what its function compares them with.
    fn add_compared_values(&mut self, line: usize) {
        let (id, definition) = (self.spec.lines[line].function, self.definitions[self.spec.lines[line].function]);
        let function = self.spec.functions[id].clone();
        let declared = parameters(definition);
        let place_of = |node: Node| match is_global(node, "msg", "value") {
            true => Some(function.parameters.len()),
            false => declared
                .iter()
                .position(|&parameter| node.declaration() == Some(parameter))
                .filter(|&place| place < function.parameters.len()),
        };
        for node in reachable([definition], self.contract).into_iter().flat_map(Node::descendants) {
            let spent = || {
                Some([node.child("leftHandSide")?, node.child("rightHandSide")?])
                    .filter(|_| node.string("operator") == "-=")
            };
            let Some([left, right]) = comparison(node).or_else(spent).filter(|_| function.target == self.spec.this())
            else {
                continue;
            };
            for (place, other) in [(place_of(left), right), (place_of(right), left)] {
                let Some(place) = place.filter(|&place| self.spec.lines[line].values[place].is_default) else {
                    continue;
                };
                let parameter =
                    function.parameters.get(place).cloned().unwrap_or(Parameter::of_type(DynSolType::Uint(256)));
                self.add_compared_value(line, place, &parameter, other);
            }
        }
    }

    fn add_compared_value(&mut self, line: usize, place: usize, parameter: &Parameter, other: Node<'a>) -> Option<()> {
        let is_same_type = self.spec.imports.type_of(other).is_some_and(|ty| ty == parameter.ty);
        let is_usable = is_same_type
            && parameter.abi != DynSolType::Address
            && constant(other).is_none()
            && parameter.members.is_empty();
        free_addresses(other).filter(|names| is_usable && names.iter().all(|&name| name == "msg.sender"))?;
        let expression = Expression::read(&other.file().text, other.span()).ok()?;
        let is_known = |source: &Source| matches!(source, Source::Compared(term, _) if self.spec.terms[*term].text == expression.to_string());
        if !self.spec.lines[line].values[place].sources.iter().any(is_known) {
            let term = self.term(&expression, &self.code_scope(other)?, &parameter.ty).ok()?;
            // The neighbours of a value that the call may store would lead on for ever.
            let has_neighbours = other.ty().integer().is_some()
                && other.descendants().all(|node| Stability::of(node) < Stability::Varies);
            let offsets: &[i8] = if has_neighbours { &[0, -1, 1] } else { &[0] };
            self.spec.lines[line].values[place]
                .sources
                .extend(offsets.iter().map(|&offset| Source::Compared(term, offset)));
        }
        Some(())
    }

    /// Watches the words that a variable holds, for each actor where it is a mapping of addresses.
    fn watch(
        &mut self,
        label: String,
        pieces: Vec<Piece>,
        ty: Option<Node<'a>>,
        holder: Option<NameId>,
        place: (Node<'a>, &Origin),
    ) -> Option<()> {
        let (ty, (host, origin)) = (ty.filter(|_| self.spec.watches.len() < MAX_WATCHES)?, place);
        let longer = |suffix: Vec<Piece>| [pieces.clone(), suffix].concat();
        match ty.ty() {
            Type::Mapping
                if matches!(ty.child("keyType")?.ty(), Type::Address { .. }) && label.matches('[').count() < 2 =>
            {
                for actor in 0..self.spec.actors {
                    let key = self.member(&Member::Name(actor), &self.code_scope(host)?, origin.span);
                    let (label, holder) = (
                        format!("{label}[{}]", self.spec.names[actor].name),
                        Some(actor).filter(|_| !label.contains('[')),
                    );
                    self.watch(
                        label,
                        longer(wrapped("[", key, "]", origin.span)),
                        ty.child("valueType"),
                        holder,
                        place,
                    );
                }
            }
            Type::Struct if label.matches('.').count() < 2 => {
                for field in ty.declaration()?.list("members") {
                    let suffix = format!(".{}", field.name());
                    self.watch(
                        label.clone() + &suffix,
                        longer(vec![text(suffix, origin.span)]),
                        field.child("typeName"),
                        holder,
                        place,
                    );
                }
            }
            Type::Array if ty.child("length").is_none() => {
                let (label, shown_as) = (label + ".length", Parameter::of_type(DynSolType::Uint(256)));
                let term = self.add_term(
                    host,
                    origin.clone(),
                    label.clone(),
                    longer(vec![text(".length", origin.span)]),
                    Some("uint256"),
                );
                self.spec.watches.push(Watch { label, term, shown_as, holder: None });
            }
            _ => {
                let shown_as = self.parameter(ty).filter(|value| is_word(&value.abi))?;
                let term = self.add_term(host, origin.clone(), label.clone(), pieces, Some(&shown_as.ty));
                self.spec.watches.push(Watch { label, term, shown_as, holder });
            }
        }
        Some(())
    }
}

/// If an expression can be evaluated between transactions: the names in it that stand for any address.
pub(super) fn free_addresses(expression: Node<'_>) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    for node in expression.descendants() {
        let local =
            node.declaration().filter(|declared| node.is(Kind::Identifier) && declared.is(Kind::VariableDeclaration));
        match local.filter(|local| !local.flag("stateVariable") && !local.flag("constant")) {
            Some(local) if matches!(local.ty(), Type::Address { .. }) && local.parent()?.is(Kind::ParameterList) => {
                names.push(node.name())
            }
            Some(_) => return None,
            None if is_global(node, "msg", "sender") => names.push("msg.sender"),
            None => {
                let is_of_call = ["value", "data", "sig"].iter().any(|member| is_global(node, "msg", member))
                    || node.name() == "super";
                let changes = node.is(Kind::Assignment) || ["++", "--", "delete"].contains(&node.string("operator"));
                if is_of_call || changes || is_clock(node) || (node.is(Kind::FunctionCall) && !is_read_only(node)) {
                    return None;
                }
            }
        }
    }
    Some(names)
}
