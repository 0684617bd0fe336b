//! solc's JSON tree as an arena, so that a node knows its parent, its text and what it refers to.
//!
//! Fields keep solc's names (`leftExpression`, `isConstant`), which are stable from 0.6 on.

use std::{collections::HashMap, fmt, sync::Arc};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Kind, LineIndex, Position, Span, Type};

/// The trees of the files of one compilation.
#[derive(Debug, Default)]
pub struct Ast {
    files: Vec<SourceFile>,
    /// In pre-order and source order, so that a subtree is a run of this list.
    nodes: Vec<NodeData>,
    by_id: HashMap<i64, usize>,
}

#[derive(Debug)]
pub struct SourceFile {
    /// From the project's root, with `/`.
    pub path: String,
    pub text: Arc<str>,
    pub lines: LineIndex,
    root: usize,
}

#[derive(Debug)]
struct NodeData {
    kind: Kind,
    span: Span,
    file: usize,
    parent: Option<usize>,
    /// The parent's field that holds this node, and its place if that is a list.
    field: (String, usize),
    subtree_end: usize,
    attributes: Map<String, Value>,
}

impl Ast {
    /// Adds a file from the `ast` of solc's output.
    pub fn add_file(&mut self, path: String, text: Arc<str>, tree: Map<String, Value>) {
        let lines = LineIndex::new(&text);
        self.files.push(SourceFile { path, text, lines, root: self.nodes.len() });
        self.add_node(tree, None, (String::new(), 0));
    }

    fn add_node(&mut self, json: Map<String, Value>, parent: Option<usize>, field: (String, usize)) {
        let index = self.nodes.len();
        let kind = json.get("nodeType").and_then(|name| Kind::deserialize(name).ok()).unwrap_or(Kind::Unknown);
        let span = span_of(&json);
        if let Some(id) = json.get("id").and_then(Value::as_i64) {
            self.by_id.insert(id, index);
        }
        let mut attributes = Map::new();
        let mut children = Vec::new();
        for (name, value) in json {
            let items = match value {
                Value::Array(items) if items.iter().any(is_node) => items,
                value if is_node(&value) => vec![value],
                value => {
                    attributes.insert(name, value);
                    continue;
                }
            };
            for (place, item) in items.into_iter().enumerate() {
                if let Value::Object(child) = item {
                    children.push((child, (name.clone(), place)));
                }
            }
        }
        let file = self.files.len() - 1;
        self.nodes.push(NodeData { kind, span, file, parent, field, subtree_end: 0, attributes });
        children.sort_by_cached_key(|(child, _)| span_of(child).start);
        for (child, field) in children {
            self.add_node(child, Some(index), field);
        }
        self.nodes[index].subtree_end = self.nodes.len();
    }

    /// The source unit of each file.
    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.files.iter().map(|file| Node { ast: self, index: file.root })
    }

    pub fn root(&self, path: &str) -> Option<Node<'_>> {
        self.roots().find(|root| root.file().path == path)
    }

    /// The node with one of solc's ids.
    pub fn node(&self, id: i64) -> Option<Node<'_>> {
        self.by_id.get(&id).map(|&index| Node { ast: self, index })
    }
}

fn is_node(value: &Value) -> bool {
    value.get("nodeType").is_some()
}

fn span_of(json: &Map<String, Value>) -> Span {
    let source = json.get("src").and_then(Value::as_str).unwrap_or_default();
    let mut numbers = source.split(':').map(|number| number.parse().unwrap_or(0));
    let start = numbers.next().unwrap_or(0);
    Span::new(start, start + numbers.next().unwrap_or(0))
}

/// A cursor into an [`Ast`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    ast: &'a Ast,
    index: usize,
}

impl<'a> Node<'a> {
    fn data(self) -> &'a NodeData {
        &self.ast.nodes[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { ast: self.ast, index }
    }

    pub fn ast(self) -> &'a Ast {
        self.ast
    }

    pub fn kind(self) -> Kind {
        self.data().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    /// As solc gives it: a simple statement's span stops before its `;`.
    pub fn span(self) -> Span {
        self.data().span
    }

    pub fn file(self) -> &'a SourceFile {
        &self.ast.files[self.data().file]
    }

    pub fn text(self) -> &'a str {
        &self.file().text[self.span().range()]
    }

    pub fn position(self) -> Position {
        self.file().lines.position(&self.file().text, self.span().start)
    }

    pub fn parent(self) -> Option<Self> {
        self.data().parent.map(|index| self.at(index))
    }

    /// The name of the parent's field that holds this node.
    pub fn field(self) -> &'a str {
        &self.data().field.0
    }

    /// Its place in the parent's list, counting the holes of a tuple.
    pub fn place(self) -> usize {
        self.data().field.1
    }

    /// This node, then its parent, and so on up to the source unit.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The nearest node of a kind, from this one upward.
    pub fn enclosing(self, kind: Kind) -> Option<Self> {
        self.ancestors().find(|node| node.is(kind))
    }

    /// This node and all below it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.data().subtree_end).map(move |index| self.at(index))
    }

    /// The nodes directly below, in source order.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let inside = move |index: usize| (index < self.data().subtree_end).then(|| self.at(index));
        std::iter::successors(inside(self.index + 1), move |child| inside(child.data().subtree_end))
    }

    pub fn child(self, field: &str) -> Option<Self> {
        self.list(field).next()
    }

    /// The nodes of a list field, without the holes of a tuple.
    pub fn list(self, field: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.field() == field)
    }

    /// A field that holds no node.
    pub fn attribute(self, name: &str) -> Option<&'a Value> {
        self.data().attributes.get(name).filter(|value| !value.is_null())
    }

    /// A text field; empty where the node has none.
    pub fn string(self, name: &str) -> &'a str {
        self.attribute(name).and_then(Value::as_str).unwrap_or_default()
    }

    /// A boolean field; false where the node has none.
    pub fn flag(self, name: &str) -> bool {
        self.attribute(name).and_then(Value::as_bool).unwrap_or(false)
    }

    pub fn name(self) -> &'a str {
        self.string("name")
    }

    /// solc's id. Yul nodes have none.
    pub fn id(self) -> Option<i64> {
        self.attribute("id")?.as_i64()
    }

    /// The declaration that a name refers to. Built-ins have none.
    pub fn declaration(self) -> Option<Self> {
        self.ast.node(self.attribute("referencedDeclaration")?.as_i64()?)
    }

    pub fn ty(self) -> Type {
        Type::from_identifier(self.type_identifier())
    }

    /// The type in which a binary operation is computed.
    pub fn common_type(self) -> Type {
        Type::from_identifier(self.type_field("commonType", "typeIdentifier"))
    }

    /// Such as `t_function_require_pure$_t_bool_$returns$__$`.
    pub fn type_identifier(self) -> &'a str {
        self.type_field("typeDescriptions", "typeIdentifier")
    }

    /// Such as `uint256[] memory`.
    pub fn type_string(self) -> &'a str {
        self.type_field("typeDescriptions", "typeString")
    }

    fn type_field(self, field: &str, form: &str) -> &'a str {
        self.attribute(field).and_then(|description| description[form].as_str()).unwrap_or_default()
    }

    /// For a call, solc's word for what is called: `internal`, `external`, `require`, `transfer`, `barecall`, ….
    pub fn call_kind(self) -> Option<&'a str> {
        let callee = self.child("expression").filter(|_| self.is(Kind::FunctionCall))?;
        callee.type_identifier().strip_prefix("t_function_")?.split(['_', '$']).next()
    }

    /// The expression inside any parentheses.
    pub fn unparenthesised(self) -> Self {
        let is_group = self.is(Kind::TupleExpression) && !self.flag("isInlineArray") && self.children().count() == 1;
        match self.children().next() {
            Some(inner) if is_group && inner.type_identifier() == self.type_identifier() => inner.unparenthesised(),
            _ => self,
        }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.ast, other.ast)
    }
}

impl Eq for Node<'_> {}

impl std::hash::Hash for Node<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {}:{}", self.kind(), self.file().path, self.position().line)
    }
}
