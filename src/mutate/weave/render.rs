//! Writes the woven text of a file.
//!
//! Lines keep their numbers, and each variant stands between two comments that name its mutant,
//! so that solc's errors can be traced back.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::{
    constants,
    helpers::{self, Dialect, Helpers, Signature},
    host::Host,
    plan::Site,
};
use crate::{
    mutate::{
        change::{Change, Form},
        semantics::{
            effects::is_inert,
            shapes::{Binary, yul_call},
            typing::{demanded_type, elementary_name, zero_of},
        },
    },
    syntax::{Edit, Kind, Node, Span, Type, apply_edits, comments},
};

pub const VARIANT_OPENS: &str = "/*$scx<";
pub const VARIANT_CLOSES: &str = "/*$scx>*/";

/// Something that takes the place of a span.
#[derive(Clone, Copy)]
pub enum Piece<'p, 'a> {
    /// A modifier's definition, followed by a copy for each use that can be switched off.
    Modifier(Node<'a>, &'p [&'p Site<'a>]),
    Site(&'p Site<'a>),
    /// An assembly block, which gets the Yul functions that its sites call.
    Assembly(Node<'a>),
    /// A name in assembly for a constant that has a site.
    ConstantUse(Node<'a>, &'p Site<'a>),
}

impl Piece<'_, '_> {
    fn span(&self) -> Span {
        match *self {
            Self::Site(site) => site.span,
            Self::Modifier(node, _) | Self::Assembly(node) | Self::ConstantUse(node, _) => node.span(),
        }
    }

    /// Outer pieces come before those inside them.
    fn order(&self) -> impl Ord + use<> {
        let host = if let Self::Site(site) = self { Some(site.host.clone()) } else { None };
        (self.span().start, std::cmp::Reverse(self.span().end), host.is_none(), host)
    }
}

struct Renderer<'p> {
    text: &'p str,
    dialect: &'p Dialect,
    library: String,
    helpers: Helpers,
    yul_helpers: Helpers,
    /// The plain value of each switched constant that the present assembly block names.
    yul_constants: HashMap<String, String>,
    constant_libraries: String,
}

/// `number` makes the names of the file's libraries its own.
pub fn file(text: &str, number: usize, dialect: &Dialect, mut pieces: Vec<Piece>) -> String {
    pieces.sort_by_cached_key(Piece::order);
    let mut renderer = Renderer {
        text,
        dialect,
        library: format!("$Scx{number}"),
        helpers: Helpers::default(),
        yul_helpers: Helpers::default(),
        yul_constants: HashMap::new(),
        constant_libraries: String::new(),
    };
    let body = renderer.span(Span::new(0, text.len()), &pieces);
    format!(
        "{body}\nlibrary {} {{ {}}}\n{}",
        renderer.library,
        renderer.helpers.definitions(),
        renderer.constant_libraries
    )
}

impl Renderer<'_> {
    /// The text of a span, with those of the pieces that lie in it woven.
    fn span(&mut self, span: Span, pieces: &[Piece]) -> String {
        let mut edits = Vec::new();
        let mut rest = &pieces[pieces.partition_point(|piece| piece.span().start < span.start)..];
        while let Some((piece, later)) = rest.split_first().filter(|(piece, _)| span.contains(piece.span())) {
            let (inner, after) = later.split_at(later.partition_point(|next| next.span().start < piece.span().end));
            edits.push(Edit::new(piece.span(), self.piece(*piece, inner)));
            rest = after;
        }
        apply_edits(self.text, span, &edits)
    }

    fn piece(&mut self, piece: Piece, inner: &[Piece]) -> String {
        match piece {
            Piece::Modifier(definition, uses) => self.modifier_copies(definition, uses, inner),
            Piece::Assembly(block) => self.assembly(block, inner),
            Piece::ConstantUse(_, site) => {
                let word = |change: Option<&Change>| {
                    format!("{:#x}", constants::word_in_assembly(site.node, change).unwrap_or_default())
                };
                self.yul_picks(site, word(None), |change| word(Some(change)))
            }
            Piece::Site(site) => match &site.host {
                Host::Statement => self.statement(site, inner),
                Host::Expression(cast) => {
                    let switch = self.enter(site);
                    self.conditional(site, &switch, cast.as_deref(), inner)
                }
                Host::Constant(cast) => {
                    let library = constants::library(site.id);
                    self.constant_libraries += &format!("library {library} {{}}\n");
                    self.conditional(site, &format!("uint160(address({library}))"), cast.as_deref(), inner)
                }
                Host::Operation => self.operation(site, inner).expect("the site is on a binary operation"),
                Host::Modifier => self.modifier_use(site, inner).expect("the site is on a modifier's use"),
                Host::YulStatement => self.yul_statement(site, inner),
                Host::YulCondition => self.yul_condition(site, inner),
                Host::YulOperation => self.yul_operation(site, inner).expect("the site is on a call"),
                Host::YulLiteral => {
                    self.yul_picks(site, site.node.text().to_owned(), |change| change.edit.text.clone())
                }
            },
        }
    }

    fn call(&mut self, definition: String) -> String {
        format!("{}.{}", self.library, self.helpers.name(definition))
    }

    fn enter(&mut self, site: &Site) -> String {
        format!("{}({})", self.call(helpers::enter(self.dialect)), site.id)
    }

    fn leave(&mut self, site: &Site, value: &str) -> String {
        format!("{}({value}, {})", self.call(helpers::leave(self.dialect)), site.id)
    }

    fn statement(&mut self, site: &Site, inner: &[Piece]) -> String {
        let (switch, original) = (self.enter(site), self.span(site.span, inner));
        let end = if site.reports_end { self.leave(site, "false") + ";" } else { String::new() };
        let mut woven = format!("{{ if ({switch} == 0) {{ {original} {end} }}");
        for (variant, text) in variants(site, site.span) {
            woven +=
                &format!(" else {}{{ {text} }}", unless_last(site, variant, format!("if ({switch} == {variant}) ")));
        }
        woven + " }"
    }

    fn conditional(&mut self, site: &Site, switch: &str, cast: Option<&str>, inner: &[Piece]) -> String {
        let cast = cast.unwrap_or_default();
        let mut original = format!("{cast}({})", self.span(site.span, inner));
        if site.reports_end {
            original = self.leave(site, &original);
        }
        let mut woven = format!("({switch} == 0 ? {original}");
        for (variant, text) in variants(site, site.span) {
            woven += &format!(" : {}{cast}({text})", unless_last(site, variant, format!("{switch} == {variant} ? ")));
        }
        woven + ")"
    }

    fn operation(&mut self, site: &Site, inner: &[Piece]) -> Option<String> {
        let binary = Binary::of(site.node)?;
        let left = elementary_name(site.node.common_type()).unwrap_or_else(|| "address".to_owned());
        let signature = Signature {
            right: if binary.is_lopsided() { "uint256".to_owned() } else { left.clone() },
            result: if site.node.ty() == Type::Bool { "bool".to_owned() } else { left.clone() },
            left,
            unchecked: site.node.enclosing(Kind::UncheckedBlock).is_some(),
        };
        let helper = self.call(helpers::operation(self.dialect, &signature, &operators(site, binary.operator)));
        let mut operands = [binary.left, binary.right].map(|operand| self.span(operand.span(), inner));
        if !self.dialect.via_ir {
            operands.reverse();
        }
        let breaks = line_breaks(&self.text[binary.left.span().end..binary.right.span().start]);
        // The space keeps `return(a + b)`'s keyword apart from the name.
        Some(format!(" {helper}({}, {breaks}{}, {})", operands[0], operands[1], site.id))
    }

    fn modifier_use(&mut self, site: &Site, inner: &[Piece]) -> Option<String> {
        let name = site.node.child("modifierName")?;
        let mut edits = vec![Edit::new(Span::at(name.span().end), format!("$scx{}", site.id))];
        for argument in site.node.list("arguments") {
            let mut woven = self.span(argument.span(), inner);
            if let Some(ty) = demanded_type(argument).filter(|_| !is_inert(argument)) {
                woven =
                    format!("({} == 0 ? {2}({woven}) : {2}({}))", self.enter(site), zero_of(ty)?, elementary_name(ty)?);
            }
            edits.push(Edit::new(argument.span(), woven));
        }
        Some(apply_edits(self.text, site.span, &edits))
    }

    fn modifier_copies(&mut self, definition: Node, uses: &[&Site], inner: &[Piece]) -> String {
        let mut woven = self.span(definition.span(), inner);
        let body = definition.child("body").map(|body| one_line(&self.span(body.span(), inner))).unwrap_or_default();
        let parameters: Vec<_> = definition
            .child("parameters")
            .into_iter()
            .flat_map(Node::children)
            .map(|parameter| one_line(parameter.text()))
            .collect();
        for site in uses {
            let (name, switch) = (definition.name(), self.enter(site));
            woven += &format!(
                " modifier {name}$scx{}({}) {{ if ({switch} == 0) {body} else {{ _; }} }}",
                site.id,
                parameters.join(", ")
            );
        }
        woven
    }

    fn assembly(&mut self, block: Node, inner: &[Piece]) -> String {
        let plain_value = |piece: &Piece| match piece {
            Piece::ConstantUse(name, site) => {
                Some((name.name().to_owned(), format!("{:#x}", constants::word_in_assembly(site.node, None)?)))
            }
            _ => None,
        };
        self.yul_constants = inner.iter().filter_map(plain_value).collect();
        let code = block.child("AST").map_or(block.span(), Node::span);
        let statements = self.span(Span::new(code.start + 1, code.end), inner);
        // A block that leaves memory alone is memory-safe without saying so, and the probes must not change that.
        let writes_pointer = || {
            block.attribute("externalReferences").and_then(|list| list.as_array()).into_iter().flatten().any(
                |reference| {
                    let variable = reference["declaration"].as_i64().and_then(|id| block.ast().node(id));
                    variable.is_some_and(|variable| variable.string("storageLocation") == "memory")
                },
            )
        };
        let leaves_memory_alone = block.descendants().filter_map(yul_call).all(|(name, _)| !touches_memory(name));
        let needs_flag = block.attribute("flags").is_none() && leaves_memory_alone && !writes_pointer();
        let flag = if needs_flag { self.dialect.memory_safe_flag() } else { "" };
        let definitions = std::mem::take(&mut self.yul_helpers).definitions();
        format!("{}{flag}{{ {definitions}{statements}", &self.text[block.span().start..code.start])
    }

    fn yul_statement(&mut self, site: &Site, inner: &[Piece]) -> String {
        static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w$.]+").expect("valid pattern"));
        // `let x := …` becomes `let x` and a switch of assignments, so that `x` stays in scope.
        let names = site.node.list("variables").map(Node::name).collect::<Vec<_>>().join(", ");
        let (declaration, assignment, span) =
            match site.node.child("value").filter(|_| site.node.is(Kind::YulVariableDeclaration)) {
                Some(value) => {
                    let breaks = line_breaks(&self.text[site.span.start..value.span().start]);
                    (format!("let {names} {breaks}"), format!("{names} := "), value.span())
                }
                None => (String::new(), String::new(), site.span),
            };
        let end = if site.reports_end {
            format!("{}({})", self.yul_helpers.name(helpers::yul_leave()), site.id)
        } else {
            String::new()
        };
        let switch = format!("{}({})", self.yul_helpers.name(helpers::yul_enter()), site.id);
        // `if`, since a `switch` would keep its value on the stack.
        let mut woven = format!("{declaration}if iszero({switch}) {{ {assignment}{} {end} }}", self.span(span, inner));
        for (variant, text) in
            variants(site, span).filter(|&(variant, _)| site.variants[variant - 1].1.form != Form::Deletion)
        {
            let text = NAME.replace_all(&text, |name: &Captures| {
                self.yul_constants.get(&name[0]).cloned().unwrap_or_else(|| name[0].to_owned())
            });
            let switch = format!("{}({})", self.yul_helpers.name(helpers::yul_read()), site.id);
            woven += &format!(" if eq({switch}, {variant}) {{ {assignment}{text} }}");
        }
        woven
    }

    fn yul_condition(&mut self, site: &Site, inner: &[Piece]) -> String {
        let values = site.variants.iter().map(|(_, change)| change.edit.text.clone());
        let expressions: Vec<_> = ["$a".to_owned()].into_iter().chain(values).collect();
        let helper = self.yul_helpers.name(helpers::yul_choice("$a", ("$a", "1"), &expressions));
        format!("{helper}({}, {})", site.id, self.span(site.span, inner))
    }

    fn yul_operation(&mut self, site: &Site, inner: &[Piece]) -> Option<String> {
        let (name, arguments) = yul_call(site.node)?;
        let parameters = ["$a", "$b", "$c"][..arguments.len()].join(", ");
        let apply = |name: &&str| if name.is_empty() { parameters.clone() } else { format!("{name}({parameters})") };
        let expressions: Vec<_> = operators(site, name).iter().map(apply).collect();
        let helper = self.yul_helpers.name(helpers::yul_choice(
            &parameters,
            ("$a", if arguments.len() > 1 { "$b" } else { "0" }),
            &expressions,
        ));
        let first = arguments[0].span().start;
        let breaks = line_breaks(&self.text[site.span.start..first]);
        // Arguments are evaluated last to first, so the site's number is pushed after the operands.
        Some(format!("{helper}({}, {breaks}{}", site.id, self.span(Span::new(first, site.span.end), inner)))
    }

    fn yul_picks(&mut self, site: &Site, original: String, value: impl Fn(&Change) -> String) -> String {
        let pick = self.yul_helpers.name(helpers::yul_pick());
        let numbered = site.variants.iter().zip(1..);
        numbered.fold(original, |inner, ((_, change), variant)| {
            format!("{pick}({}, {variant}, {}, {inner})", site.id, value(change))
        })
    }
}

/// Each variant's number, and the patched text of a span on one line. Only one mutant is ever on, so it is not woven further.
fn variants<'s>(site: &'s Site, span: Span) -> impl Iterator<Item = (usize, String)> + 's {
    let text = move |(mutant, change): &(usize, &Change)| {
        format!("{VARIANT_OPENS}{mutant}*/{} {VARIANT_CLOSES}", one_line(&change.applied(span)))
    };
    (1..).zip(site.variants.iter().map(text))
}

fn unless_last(site: &Site, variant: usize, test: String) -> String {
    if variant < site.variants.len() { test } else { String::new() }
}

/// The operator of each variant, from the original's.
fn operators<'s>(site: &Site, original: &'s str) -> Vec<&'s str> {
    let replacement =
        |(_, change): &(usize, &Change)| if let Form::Operator(name) = change.form { name } else { original };
    [original].into_iter().chain(site.variants.iter().map(replacement)).collect()
}

fn touches_memory(built_in: &str) -> bool {
    let is_call = built_in.ends_with("call") || built_in == "callcode";
    is_call
        || ["mload", "mstore", "msize", "keccak256", "log", "create"].iter().any(|start| built_in.starts_with(start))
        || built_in.ends_with("copy")
        || matches!(built_in, "return" | "revert")
}

fn line_breaks(text: &str) -> String {
    text.matches('\n').collect()
}

fn one_line(code: &str) -> String {
    let line_comments = comments(code).filter(|comment| comment.text.starts_with("//"));
    let edits: Vec<_> = line_comments.map(|comment| Edit::new(comment.span, "")).collect();
    apply_edits(code, Span::new(0, code.len()), &edits).replace(['\r', '\n'], " ")
}
