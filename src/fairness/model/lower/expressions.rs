//! Solidity expressions. What can revert or has an effect becomes statements, and a pure expression is left.

use alloy_primitives::I256;

use super::{Expr, Lowered, Lowerer, Place, Stmt, Value, shapes::is_modelled};
use crate::{
    fairness::{
        instrument::Mark,
        model::Op,
        solidity::{constant, is_clock, is_global, is_read_only, limits, operands},
    },
    syntax::{Integer, Kind, Node, Type},
};

/// No number of a model comes near the end of a type this wide.
const WIDE: u16 = 128;

/// Whether evaluating it may change a variable.
pub fn has_effects(expression: Node) -> bool {
    expression.descendants().any(|node| {
        let changes = node.is(Kind::Assignment) || ["++", "--", "delete"].contains(&node.string("operator"));
        changes || (node.is(Kind::FunctionCall) && !is_read_only(node))
    })
}

impl<'a> Lowerer<'a> {
    pub(super) fn word(&mut self, node: Node<'a>) -> Lowered<Expr> {
        let value = self.value(node)?;
        self.word_of(&value).map_or_else(|| self.refuse_node(node), Ok)
    }

    pub(super) fn number(&self, number: I256) -> Lowered<Expr> {
        i128::try_from(number)
            .map(Expr::Number)
            .or_else(|_| self.refuse(format!("the number {number}, which does not fit SPIN's 32 bits")))
    }

    /// A value that is read now, if it is a word.
    pub(super) fn copy_of(&mut self, node: Node<'a>) -> Lowered<Value> {
        let value = self.value(node)?;
        Ok(self.word_of(&value).map_or(value, Value::Word))
    }

    /// Evaluates from left to right.
    pub(super) fn values(&mut self, nodes: &[Node<'a>]) -> Lowered<Vec<Value>> {
        let mut values = Vec::new();
        for (place, &node) in nodes.iter().enumerate() {
            let value = self.copy_of(node)?;
            values.push(if nodes[place + 1..].iter().copied().any(has_effects) { self.pinned(value) } else { value });
        }
        Ok(values)
    }

    pub(super) fn value(&mut self, node: Node<'a>) -> Lowered<Value> {
        if let Some(&Mark::Input(input)) = self.marks.by_node.get(&node) {
            return self.input(input, node);
        }
        let has_input =
            || node.descendants().any(|inner| matches!(self.marks.by_node.get(&inner), Some(Mark::Input(_))));
        if let Some(number) = constant(node).filter(|_| !has_input()) {
            return self.number(number).map(Value::Word);
        }
        let child = |field: &str| node.child(field).unwrap_or(node);
        let value = match node.kind() {
            Kind::Literal if node.ty() == Type::Bool => Some(Value::Word(Expr::Bool(node.string("value") == "true"))),
            Kind::Literal if node.ty() == Type::StringLiteral => Some(Value::Opaque),
            Kind::Identifier | Kind::MemberAccess => self.named(node)?,
            Kind::TupleExpression if !node.flag("isInlineArray") => {
                let mut values = Vec::from_iter(node.children());
                match values.pop_if(|_| node.ty() != Type::Tuple || node.unparenthesised() != node) {
                    Some(only) => Some(self.value(only)?),
                    None => Some(self.values(&values).map(|values| self.pinned(Value::Tuple(values)))?),
                }
            }
            Kind::IndexAccess if !has_effects(child("baseExpression")) => {
                let mut base = self.value(child("baseExpression"))?;
                if has_effects(child("indexExpression")) {
                    base = self.pinned(base);
                }
                let key = self.word(child("indexExpression"))?;
                self.element(&base, key)
            }
            Kind::BinaryOperation if node.attribute("function").is_none() => Some(Value::Word(self.binary(node)?)),
            Kind::UnaryOperation if node.attribute("function").is_none() => self.unary(node, child("subExpression"))?,
            Kind::Conditional if is_modelled(node.ty()) => {
                let (condition, result) = (self.word(child("condition"))?, self.temporary(node.ty() == Type::Bool));
                let mut side =
                    |field: &str| self.body(|this| this.word(child(field)).map(|value| this.set(result, value)));
                let (then, otherwise) = (side("trueExpression")?, side("falseExpression")?);
                self.branch(condition, then, otherwise);
                Some(Value::Word(Expr::var(result)))
            }
            Kind::Assignment => self.assignment(node, child("leftHandSide"), child("rightHandSide"))?,
            Kind::FunctionCall => self.call(node)?,
            _ => None,
        };
        value.map_or_else(|| self.refuse_node(node), Ok)
    }

    fn named(&mut self, node: Node<'a>) -> Lowered<Option<Value>> {
        let word = |expr: Expr| Ok(Some(Value::Word(expr)));
        let this = self.address(self.spec.this());
        match (node.declaration(), node.child("expression")) {
            _ if is_clock(node) => word(self.read(self.common.time.into())),
            _ if is_global(node, "msg", "sender") || is_global(node, "tx", "origin") => {
                word(Expr::var(self.common.sender))
            }
            _ if is_global(node, "msg", "value") => word(Expr::var(self.common.value)),
            (None, None) if node.name() == "this" => word(this),
            (_, Some(base)) if node.ty() == Type::Enum && base.type_identifier().starts_with("t_type") => {
                let member = base.declaration().and_then(|declared| {
                    declared.list("members").find(|member| member.name() == node.string("memberName"))
                });
                Ok(member.map(|member| Value::Word(self.member(member))))
            }
            (Some(declared), _) if declared.flag("constant") => match declared.child("value") {
                Some(value) if is_modelled(declared.ty()) => self.value(value).map(Some),
                _ => Ok(Some(Value::Opaque)),
            },
            (Some(declared), _) if node.ty() != Type::Function && self.state.contains_key(&declared) => {
                Ok(self.state.get(&declared).cloned())
            }
            (Some(declared), None) => Ok(self.frame.locals.get(&declared).cloned()),
            (_, Some(base)) if node.string("memberName") == "balance" && matches!(base.ty(), Type::Address { .. }) => {
                let is_own = self.word(base)?.equals(this.clone());
                if is_own == Expr::Bool(false) {
                    return self.refuse("the balance of an actor; `net` and `gained` it can");
                }
                self.limit(is_own, "the balance of an actor; `net` and `gained` it can");
                word(self.read(Place::at(self.common.ether, this)))
            }
            (_, Some(base)) if matches!(base.ty(), Type::Struct | Type::Array) => {
                self.value(base).map(|base| self.field(&base, node.string("memberName")))
            }
            _ => Ok(None),
        }
    }

    /// The constant for a member of an enum.
    fn member(&mut self, member: Node<'a>) -> Expr {
        for (value, sibling) in member.parent().into_iter().flat_map(|declared| declared.list("members")).enumerate() {
            if !self.members.contains_key(&sibling) {
                let name =
                    self.constant(&format!("{}_{}", member.parent().map_or("", Node::name), sibling.name()), value);
                self.members.insert(sibling, name);
            }
        }
        Expr::Named(self.members[&member].clone())
    }

    fn binary(&mut self, node: Node<'a>) -> Lowered<Expr> {
        let sides = node.child("leftExpression").zip(node.child("rightExpression"));
        let Some((op, (left, right))) = Op::of(node.string("operator")).zip(sides) else {
            return self.refuse_node(node);
        };
        if matches!(op, Op::And | Op::Or) {
            let first = self.word(left)?;
            let (mut rest, second) = self.capture(|this| this.word(right))?;
            if rest.is_empty() {
                return Ok(first.op(op, second));
            }
            let result = self.temporary(true);
            self.set(result, first);
            rest.push(Stmt::Set(result.into(), second));
            self.branch(if op == Op::And { Expr::var(result) } else { !Expr::var(result) }, rest, Vec::new());
            return Ok(Expr::var(result));
        }
        let is_fixed = |side: Node| side.flag("isPure");
        if operands(node).is_some_and(|[left, right]| {
            (has_effects(left) && !is_fixed(right)) || (has_effects(right) && !is_fixed(left))
        }) {
            return self.refuse("operands with effects, whose order Solidity leaves open");
        }
        let (left, right) = (self.word(left)?, self.word(right)?);
        match (op, node.common_type()) {
            (Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Mod, Type::Integer(ty)) => {
                Ok(self.arithmetic(op, left, right, ty, self.is_checked(node)))
            }
            (Op::Eq | Op::Ne, _)
            | (Op::Lt | Op::Le | Op::Gt | Op::Ge, Type::Integer(_) | Type::Enum | Type::Rational) => {
                Ok(left.op(op, right))
            }
            _ => self.refuse_node(node),
        }
    }

    fn is_checked(&self, node: Node) -> bool {
        self.typed.analysis.solc.minor >= 8 && node.enclosing(Kind::UncheckedBlock).is_none()
    }

    pub(super) fn arithmetic(&mut self, op: Op, left: Expr, right: Expr, ty: Integer, is_checked: bool) -> Expr {
        let check = |this: &mut Self, condition| {
            if is_checked { this.require(condition) } else { this.limit(condition, "arithmetic that wraps") }
        };
        match op {
            Op::Div | Op::Mod if !matches!(right, Expr::Number(1..)) => {
                self.require(right.clone().op(Op::Ne, Expr::Number(0)))
            }
            Op::Sub if !ty.signed => check(self, left.clone().op(Op::Ge, right.clone())),
            _ => {}
        }
        let result = self.temporary(false);
        self.set(result, left.op(op, right));
        if ty.bits < WIDE && (ty.signed || matches!(op, Op::Add | Op::Mul)) {
            check(self, within(&Expr::var(result), ty, ty.signed));
        }
        Expr::var(result)
    }

    fn unary(&mut self, node: Node<'a>, operand: Node<'a>) -> Lowered<Option<Value>> {
        let step = match (node.string("operator"), node.ty().integer()) {
            ("!", _) => return Ok(Some(Value::Word(!self.word(operand)?))),
            ("-", Some(ty)) => {
                let value = self.word(operand)?;
                return Ok(Some(Value::Word(self.arithmetic(
                    Op::Sub,
                    Expr::Number(0),
                    value,
                    ty,
                    self.is_checked(node),
                ))));
            }
            ("delete", _) if self.is_rebinding(operand) => None,
            ("delete", _) => {
                let target = self.value(operand).map(|target| self.pinned(target))?;
                self.clear(&target);
                return Ok(Some(Value::Opaque));
            }
            ("++", Some(ty)) => Some((Op::Add, ty)),
            ("--", Some(ty)) => Some((Op::Sub, ty)),
            _ => None,
        };
        let Some((op, ty)) = step else { return Ok(None) };
        let (target, is_used) = (self.target(operand, node)?, is_used(node));
        let Some(before) = self.word_of(&target).map(|before| if is_used { self.frozen(before) } else { before })
        else {
            return Ok(None);
        };
        let after = Value::Word(self.arithmetic(op, before.clone(), Expr::Number(1), ty, self.is_checked(node)));
        Ok(self
            .finish_assignment(node, &target, after)
            .map(|after| if node.flag("prefix") { after } else { Value::Word(before) }))
    }

    /// Whether assigning to it would make a variable refer to something else.
    fn is_rebinding(&self, target: Node) -> bool {
        let is_local =
            target.is(Kind::Identifier) && target.declaration().is_some_and(|declared| !declared.flag("stateVariable"));
        matches!(target.ty(), Type::Struct | Type::Array | Type::Mapping)
            && (is_local || target.type_identifier().ends_with("memory_ptr"))
    }

    fn target(&mut self, node: Node<'a>, assignment: Node) -> Lowered<Value> {
        if self.is_rebinding(node) {
            return self.refuse_node(assignment);
        }
        let target = self.value(node)?;
        // Writing one field must not move the next.
        Ok(if target.place().is_some() { target } else { self.pinned(target) })
    }

    fn assignment(&mut self, node: Node<'a>, left: Node<'a>, right: Node<'a>) -> Lowered<Option<Value>> {
        let value = self.copy_of(right)?;
        if left.ty() == Type::Tuple {
            let Value::Tuple(values) = value else { return Ok(None) };
            let mut targets = Vec::new();
            for component in left.children() {
                let target = self.target(component, node)?;
                targets.push((self.pinned(target), &values[component.place()]));
            }
            // solc assigns from right to left.
            return Ok(targets
                .iter()
                .rev()
                .try_for_each(|(target, value)| self.store(target, value))
                .map(|()| Value::Opaque));
        }
        let mut value = if has_effects(left) || !is_modelled(left.ty()) { self.pinned(value) } else { value };
        let target = self.target(left, node)?;
        if let Some(operator) = node.string("operator").strip_suffix('=').filter(|operator| !operator.is_empty()) {
            let operands = self.word_of(&target).zip(self.word_of(&value));
            let Some(((op, ty), (before, operand))) = Op::of(operator).zip(left.ty().integer()).zip(operands) else {
                return Ok(None);
            };
            value = Value::Word(self.arithmetic(op, before, operand, ty, self.is_checked(node)));
        }
        Ok(self.finish_assignment(node, &target, value))
    }

    fn finish_assignment(&mut self, node: Node, target: &Value, value: Value) -> Option<Value> {
        if !is_used(node) {
            return self.move_into(target, &value).map(|()| Value::Opaque);
        }
        let value = self.pinned(value);
        self.store(target, &value).map(|()| if matches!(value, Value::Word(_)) { value } else { target.clone() })
    }

    pub(super) fn convert(&mut self, node: Node<'a>, argument: Node<'a>) -> Lowered<Option<Value>> {
        let is_address = |ty: Type| matches!(ty, Type::Address { .. } | Type::Contract);
        let value = match (argument.ty(), node.ty()) {
            (from, to) if is_address(from) && is_address(to) => self.word(argument)?,
            (_, to) if is_address(to) && constant(argument) == Some(I256::ZERO) => {
                Expr::Named(self.addresses[0].clone())
            }
            (from @ (Type::Integer(_) | Type::Enum), Type::Integer(to)) => {
                let (value, from) =
                    (self.word(argument)?, from.integer().unwrap_or(Integer { signed: false, bits: 8 }));
                let is_narrower = to.bits < WIDE && to.bits < from.bits + u16::from(to.signed && !from.signed);
                if is_narrower {
                    self.limit(within(&value, to, from.signed), "a conversion that wraps");
                } else if from.signed && !to.signed {
                    self.limit(value.clone().op(Op::Ge, Expr::Number(0)), "a conversion that wraps");
                }
                value
            }
            (Type::Integer(_) | Type::Rational, Type::Enum) => {
                let declared = node.child("expression").and_then(Node::declaration);
                let Some(last) = declared.and_then(|declared| declared.list("members").last()) else { return Ok(None) };
                let (value, last) = (self.word(argument)?, self.member(last));
                self.require(value.clone().op(Op::Ge, Expr::Number(0)).and(value.clone().op(Op::Le, last)));
                value
            }
            (from, to) if from == to && is_modelled(to) => self.word(argument)?,
            _ => return Ok(None),
        };
        Ok(Some(Value::Word(value)))
    }
}

fn is_used(node: Node) -> bool {
    !node.parent().is_some_and(|parent| parent.is(Kind::ExpressionStatement))
}

/// Whether a value is in the range of a type that is not wide.
pub fn within(value: &Expr, ty: Integer, may_be_negative: bool) -> Expr {
    let (min, max) = limits(ty);
    let bound = |number: I256| {
        Expr::Bound(number.try_into().unwrap_or(if number.is_negative() { i128::MIN + 1 } else { i128::MAX }))
    };
    let below = value.clone().op(Op::Le, bound(max.unwrap_or(I256::MAX)));
    if may_be_negative { value.clone().op(Op::Ge, bound(min)).and(below) } else { below }
}
