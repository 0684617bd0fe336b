//! Recognises common shapes in the tree.

use crate::syntax::{Kind, Node, Span, Type, comments};

/// The parts of a binary operation.
#[derive(Clone, Copy)]
pub struct Binary<'a> {
    pub node: Node<'a>,
    pub operator: &'a str,
    pub left: Node<'a>,
    pub right: Node<'a>,
}

impl<'a> Binary<'a> {
    /// A built-in operation. One that a `using … for` binds to a function is not.
    pub fn of(node: Node<'a>) -> Option<Self> {
        if !node.is(Kind::BinaryOperation) || node.attribute("function").is_some() {
            return None;
        }
        let (left, right) = (node.child("leftExpression")?, node.child("rightExpression")?);
        Some(Self { node, operator: node.string("operator"), left, right })
    }

    /// Whether the right operand keeps its own type, as a shift's amount and an exponent do.
    pub fn is_lopsided(self) -> bool {
        matches!(self.operator, "<<" | ">>" | "**")
    }
}

/// The operator and operand of a built-in unary operation.
pub fn unary(node: Node<'_>) -> Option<(&str, Node<'_>)> {
    let is_built_in = node.is(Kind::UnaryOperation) && node.attribute("function").is_none();
    Some((node.string("operator"), node.child("subExpression").filter(|_| is_built_in)?))
}

/// The call that makes up a whole statement.
pub fn call_statement(node: Node<'_>) -> Option<Node<'_>> {
    node.child("expression").filter(|call| node.is(Kind::ExpressionStatement) && call.is(Kind::FunctionCall))
}

/// The name that a call uses, without what comes before a dot.
pub fn callee_name(call: Node<'_>) -> &str {
    callee(call)
        .map_or("", |callee| if callee.is(Kind::MemberAccess) { callee.string("memberName") } else { callee.name() })
}

/// What a call calls, without its `{value: …}`.
pub fn callee(call: Node<'_>) -> Option<Node<'_>> {
    let callee = call.child("expression").filter(|_| call.is(Kind::FunctionCall))?;
    if callee.is(Kind::FunctionCallOptions) { callee.child("expression") } else { Some(callee) }
}

pub fn is_conversion(node: Node) -> bool {
    node.is(Kind::FunctionCall) && node.string("kind") == "typeConversion"
}

/// Whether a call leaves the contract.
pub fn is_external_call(node: Node) -> bool {
    matches!(
        node.call_kind(),
        Some(
            "external"
                | "delegatecall"
                | "barecall"
                | "baredelegatecall"
                | "barestaticcall"
                | "send"
                | "transfer"
                | "creation"
        )
    )
}

/// For `msg.sender`, `block.number` and their like, that name.
pub fn global(node: Node) -> Option<String> {
    let base = node.child("expression").filter(|_| node.is(Kind::MemberAccess))?;
    let is_global = matches!(base.type_identifier(), "t_magic_message" | "t_magic_block" | "t_magic_transaction");
    is_global.then(|| format!("{}.{}", base.name(), node.string("memberName")))
}

/// Whether an expression names storage: a state variable, or a part of something in storage.
pub fn is_storage(place: Node) -> bool {
    let base = place.child("baseExpression").or_else(|| place.child("expression"));
    match place.kind() {
        Kind::Identifier => place.declaration().is_some_and(|declaration| declaration.flag("stateVariable")),
        Kind::TupleExpression => place.children().any(is_storage),
        _ => base.is_some_and(|base| {
            base.type_identifier().starts_with("t_mapping") || base.type_string().contains(" storage")
        }),
    }
}

/// The place that an assignment, `++`, `--` or `delete` writes.
pub fn written_place(node: Node<'_>) -> Option<Node<'_>> {
    match unary(node) {
        Some(("++" | "--" | "delete", place)) => Some(place),
        _ => node.child("leftHandSide"),
    }
}

/// Whether an expression is a place that is written, not a value that is read.
pub fn is_written(node: Node) -> bool {
    node.parent().is_some_and(|parent| {
        written_place(parent) == Some(node) || parent.is(Kind::TupleExpression) && is_written(parent)
    })
}

/// Whether solc knows an expression's value when it compiles it.
pub fn is_constant(node: Node) -> bool {
    node.flag("isPure") || node.declaration().is_some_and(|declaration| declaration.flag("constant"))
}

/// The function or modifier that holds a node.
pub fn enclosing_callable(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().find(|node| matches!(node.kind(), Kind::FunctionDefinition | Kind::ModifierDefinition))
}

/// The constant whose initialiser holds a node.
pub fn enclosing_constant(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().skip(1).find(|node| node.is(Kind::VariableDeclaration) && node.flag("constant"))
}

/// The variables of `parameters` or `returnParameters`.
pub fn variables<'a>(callable: Node<'a>, list: &'a str) -> impl Iterator<Item = Node<'a>> {
    callable.child(list).into_iter().flat_map(Node::children)
}

/// The first and third parts of a `for` are statements in the tree, but take only an expression.
pub fn is_loop_header(statement: Node) -> bool {
    matches!(statement.field(), "initializationExpression" | "loopExpression")
}

/// Whether nothing uses an expression's value.
pub fn is_discarded(expression: Node) -> bool {
    expression.parent().is_some_and(|parent| parent.is(Kind::ExpressionStatement))
}

/// The name and arguments of a call in assembly.
pub fn yul_call(node: Node<'_>) -> Option<(&str, Vec<Node<'_>>)> {
    Some((node.child("functionName")?.name(), node.list("arguments").collect()))
}

/// A node's span, with the `;` that ends it if it is a statement.
pub fn full_span(node: Node) -> Span {
    let span = node.span();
    let end = match node.kind() {
        Kind::IfStatement | Kind::ForStatement | Kind::WhileStatement => {
            node.children().last().map(|last| full_span(last).end)
        }
        Kind::Block | Kind::UncheckedBlock | Kind::TryStatement | Kind::InlineAssembly => None,
        kind if kind.is_statement() && !is_loop_header(node) && !node.text().ends_with(';') => {
            find_code(node, Span::new(span.end, node.file().text.len()), ";").map(|semicolon| semicolon.end)
        }
        _ => None,
    };
    Span::new(span.start, end.unwrap_or(span.end))
}

/// The first place in part of a node's file where a token stands outside a comment.
pub fn find_code(node: Node, within: Span, token: &str) -> Option<Span> {
    let text = &node.file().text[within.range()];
    let in_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
    let stands_alone = |offset: usize| {
        !token.starts_with(in_word)
            || !(text[..offset].ends_with(in_word) || text[offset + token.len()..].starts_with(in_word))
    };
    let in_comment = |offset: usize| {
        text[..offset].contains('/')
            && comments(text)
                .take_while(|comment| comment.span.start <= offset)
                .any(|comment| offset < comment.span.end)
            || text[offset..].starts_with("//")
            || text[offset..].starts_with("/*")
    };
    let (offset, _) = text.match_indices(token).find(|&(offset, _)| stands_alone(offset) && !in_comment(offset))?;
    Some(Span::new(within.start + offset, within.start + offset + token.len()))
}

/// Whether assembly computes the new free memory pointer, which may mostly be a little off with no harm.
pub fn sizes_an_allocation(node: Node) -> bool {
    let mut calls = node.ancestors().filter_map(yul_call);
    calls.any(|(name, arguments)| name == "mstore" && matches!(arguments[0].text(), "0x40" | "64"))
}

/// For a comparison of an integer with zero, the other operand.
pub fn compared_with_zero(node: Node<'_>) -> Option<Node<'_>> {
    let binary = Binary::of(node).filter(|_| node.ty() == Type::Bool && node.common_type().integer().is_some())?;
    (binary.right.text() == "0").then_some(binary.left)
}

/// Whether a condition decides if the call reverts. Projects also name functions for that, such as `revertWith`.
pub fn guards_a_revert(condition: Node) -> bool {
    let statement = condition.ancestors().find(|node| node.kind().is_statement());
    let says_so = |text: &str| ["revert", "require", "assert"].iter().any(|word| text.contains(word));
    statement.is_some_and(|statement| match statement.child("trueBody") {
        Some(body) => body.children().count() <= 1 && says_so(body.text()),
        None => says_so(statement.text()),
    })
}
