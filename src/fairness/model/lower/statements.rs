//! Solidity statements.

use super::{Expr, Group, Lowered, Lowerer, Stmt, Value, shapes::is_modelled};
use crate::{
    fairness::model::Op,
    syntax::{Kind, Node, Span, Type},
};

/// On the EVM an endless loop runs out of gas, which a model does not have.
const MAX_ROUNDS: usize = 64;

impl<'a> Lowerer<'a> {
    /// Notes a statement's source, up to its body.
    pub(super) fn note_source(&mut self, node: Node) {
        let end = ["trueBody", "body"]
            .iter()
            .find_map(|field| node.child(field))
            .map_or(node.span().end, |body| body.span().start);
        self.place = format!("{}:{}", node.file().path, node.position().line);
        let text = &node.file().text[Span::new(node.span().start, end).range()];
        self.emit(Stmt::Note(self.place.clone(), text.chars().take(160).collect()));
    }

    pub(super) fn statement(&mut self, node: Node<'a>) -> Lowered<()> {
        if !matches!(node.kind(), Kind::Block | Kind::UncheckedBlock | Kind::PlaceholderStatement) {
            self.note_source(node);
        }
        let child = |field: &str| node.child(field).unwrap_or(node);
        match node.kind() {
            Kind::Block | Kind::UncheckedBlock => return node.children().try_for_each(|inner| self.statement(inner)),
            Kind::ExpressionStatement => drop(self.value(child("expression"))?),
            Kind::EmitStatement => drop(self.value(child("eventCall"))?),
            Kind::RevertStatement => self.require(Expr::Bool(false)),
            Kind::VariableDeclarationStatement => {
                let value = node.child("initialValue").map(|value| self.copy_of(value)).transpose()?;
                for declared in node.list("declarations") {
                    let value = match &value {
                        Some(Value::Tuple(values)) => values.get(declared.place()).cloned(),
                        value => value.clone(),
                    };
                    self.declare_local(declared, value)?;
                }
            }
            Kind::IfStatement => {
                let condition = self.word(child("condition"))?;
                let mut side =
                    |field: &str| self.body(|this| node.child(field).map_or(Ok(()), |body| this.statement(body)));
                let (then, otherwise) = (side("trueBody")?, side("falseBody")?);
                self.branch(condition, then, otherwise);
            }
            Kind::ForStatement | Kind::WhileStatement | Kind::DoWhileStatement => self.repeat(node)?,
            Kind::Break => self.block.extend(self.frame.loops.last().map(|&(exit, _)| Stmt::Leave(exit))),
            Kind::Continue => self.block.extend(self.frame.loops.last().map(|&(_, next)| Stmt::Leave(next))),
            Kind::Return => {
                if let Some(expression) = node.child("expression") {
                    let values = match self.copy_of(expression)? {
                        Value::Tuple(values) => values,
                        // The caller would share a struct or an array in memory with the function's source of it.
                        part @ Value::Part(..)
                            if !is_modelled(expression.ty()) && !self.is_stored(&part) && !is_own(expression) =>
                        {
                            return self.refuse_node(node);
                        }
                        value => vec![value],
                    };
                    let stored = self
                        .frame
                        .returns
                        .clone()
                        .iter()
                        .zip(&values)
                        .try_for_each(|(result, value)| self.store(result, value));
                    stored.map_or_else(|| self.refuse_node(node), Ok)?;
                }
                self.block.extend(self.frame.on_return.map(Stmt::Leave));
            }
            Kind::PlaceholderStatement => {
                let Some((function, next, frame)) = self.frame.rest.clone() else { return self.refuse_node(node) };
                let modifier = std::mem::replace(&mut self.frame, *frame);
                self.modified(function, next)?;
                self.frame = modifier;
            }
            Kind::InlineAssembly => return self.refuse("assembly"),
            _ => return self.refuse_node(node),
        }
        Ok(())
    }

    fn repeat(&mut self, node: Node<'a>) -> Lowered<()> {
        let (place, rounds) = (self.place.clone(), self.variable("rounds", Group::Scratch, false, None));
        node.child("initializationExpression").map_or(Ok(()), |first| self.statement(first))?;
        self.set(rounds, Expr::Number(0));
        self.labelled("after_loop", |this, exit| {
            let test = |this: &mut Self| {
                this.place.clone_from(&place);
                let condition =
                    node.child("condition").map_or(Ok(Expr::Bool(true)), |condition| this.word(condition))?;
                this.branch(!condition, vec![Stmt::Leave(exit)], Vec::new());
                Ok(())
            };
            let body = this.body(|this| {
                this.set(rounds, Expr::var(rounds).op(Op::Add, Expr::Number(1)));
                this.limit(
                    Expr::var(rounds).op(Op::Le, Expr::count(MAX_ROUNDS + 1)),
                    &format!("a loop of more than {MAX_ROUNDS} rounds"),
                );
                if !node.is(Kind::DoWhileStatement) {
                    test(this)?;
                }
                this.labelled("next_round", |this, next| {
                    this.frame.loops.push((exit, next));
                    node.child("body").map_or(Ok(()), |body| this.statement(body))?;
                    this.frame.loops.pop();
                    Ok(())
                })?;
                if node.is(Kind::DoWhileStatement) {
                    test(this)
                } else {
                    node.child("loopExpression").map_or(Ok(()), |step| this.statement(step))
                }
            })?;
            this.emit(Stmt::Loop(body));
            Ok(())
        })
    }
}

/// Whether nothing outside the function can refer to a value in memory, or it does not matter.
fn is_own(expression: Node) -> bool {
    expression.string("kind") == "structConstructorCall" || expression.ty() == Type::ByteArray
}
