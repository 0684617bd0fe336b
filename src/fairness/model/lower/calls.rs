//! Calls: of internal functions with their modifiers, of built-ins, and payments.

use super::{Expr, Frame, Group, Lowered, Lowerer, Place, Stmt, Value, expressions::has_effects, shapes::is_modelled};
use crate::{
    fairness::{
        model::Op,
        solidity::{callee, parameters, resolve, returns},
    },
    syntax::{Kind, Node, Type},
};

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, node: Node<'a>) -> Lowered<Option<Value>> {
        let (Some(callee), arguments) = (callee(node), Vec::from_iter(node.list("arguments"))) else { return Ok(None) };
        let base = callee.child("expression").unwrap_or(callee);
        match (node.string("kind"), node.call_kind().unwrap_or_default(), arguments.as_slice()) {
            ("typeConversion", _, &[argument]) => return self.convert(node, argument),
            ("structConstructorCall", ..) => return self.construct(node, callee, &arguments),
            (_, "require" | "assert", [condition, message @ ..]) => {
                let mut condition = self.word(*condition)?;
                if message.iter().copied().any(has_effects) {
                    condition = self.frozen(condition);
                }
                self.discard(message)?;
                self.require(condition);
            }
            (_, "revert", _) => self.require(Expr::Bool(false)),
            (_, "event" | "error", _) => self.discard(&arguments)?,
            (_, "internal", _) => {
                let Some(function) = resolve(callee, self.contract) else { return Ok(None) };
                let declared = callee.declaration().map(parameters).unwrap_or_default();
                let attached = Some(base).filter(|_| declared.len() > arguments.len());
                // Which of `x` and `y` comes first in `x.f(y)` depends on the pipeline.
                if attached.is_some_and(|base| has_effects(base) || arguments.iter().copied().any(has_effects)) {
                    return Ok(None);
                }
                let names: Vec<_> =
                    declared.iter().skip(usize::from(attached.is_some())).map(|parameter| parameter.name()).collect();
                let Some(ordered) = in_order(node, &arguments, &names) else { return Ok(None) };
                let values = self.values(&Vec::from_iter(attached.into_iter().chain(ordered)))?;
                return self.inline(function, values).map(Some);
            }
            (_, kind @ ("arraypush" | "arraypop"), _) => {
                let (array, values) = (self.value(base).map(|array| self.pinned(array))?, self.values(&arguments)?);
                let value = values.into_iter().next().map(|value| self.pinned(value));
                let element = self.resize(&array, kind == "arraypush");
                return Ok(element.filter(|element| value.is_none_or(|value| self.store(element, &value).is_some())));
            }
            (_, kind @ ("transfer" | "send"), &[amount]) => {
                let is_paid = self.pay(base, Some(amount))?;
                if kind == "send" {
                    return Ok(Some(Value::Word(is_paid)));
                }
                self.require(is_paid);
            }
            (_, "barecall", [data])
                if data.ty() == Type::StringLiteral && data.string("hexValue").is_empty() && data.is(Kind::Literal) =>
            {
                let options: Vec<_> =
                    node.child("expression").into_iter().flat_map(|callee| callee.list("options")).collect();
                let names = node
                    .child("expression")
                    .and_then(|callee| callee.attribute("names")?.as_array().cloned())
                    .unwrap_or_default();
                if names.iter().any(|name| name != "value") {
                    return Ok(None);
                }
                return Ok(Some(Value::Tuple(vec![
                    Value::Word(self.pay(base, options.first().copied())?),
                    Value::Opaque,
                ])));
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::Opaque))
    }

    /// Evaluates the arguments of an event or a message, for what may revert or change.
    fn discard(&mut self, nodes: &[Node<'a>]) -> Lowered<()> {
        let is_harmless = |node: Node| matches!(node.kind(), Kind::Literal | Kind::Identifier);
        nodes.iter().filter(|&&node| !is_harmless(node)).try_for_each(|&node| self.value(node).map(drop))
    }

    fn construct(&mut self, node: Node<'a>, ty: Node<'a>, arguments: &[Node<'a>]) -> Lowered<Option<Value>> {
        let fields: Vec<_> =
            ty.declaration().into_iter().flat_map(|declared| declared.list("members")).map(Node::name).collect();
        let Some(ordered) = in_order(node, arguments, &fields).filter(|ordered| ordered.len() == fields.len()) else {
            return Ok(None);
        };
        // A struct in memory would share a struct or an array with its source.
        if ordered.iter().any(|argument| matches!(argument.ty(), Type::Struct | Type::Array)) {
            return Ok(None);
        }
        let (values, made) = (self.values(&ordered)?, self.allocate_struct("v_new", ty)?);
        Ok(fields
            .iter()
            .zip(&values)
            .try_for_each(|(name, value)| self.store(&self.field(&made, name)?, value))
            .map(|()| made))
    }

    /// Sends ether to an account that has no code. Returns whether it arrived.
    fn pay(&mut self, receiver: Node<'a>, amount: Option<Node<'a>>) -> Lowered<Expr> {
        let mut values = self
            .values(&Vec::from_iter([receiver].into_iter().chain(amount)))?
            .into_iter()
            .map(|value| self.word_of(&value));
        let (Some(Some(to)), Some(amount)) = (values.next(), values.next().unwrap_or(Some(Expr::Number(0)))) else {
            return self.refuse_node(receiver);
        };
        let (this, is_paid) = (self.address(self.spec.this()), self.temporary(true));
        let amount = self.frozen(amount);
        self.limit(to.clone().op(Op::Ne, this.clone()), "a payment of the contract to itself");
        self.set(is_paid, Place::at(self.common.ether, this.clone()).read().op(Op::Ge, amount.clone()));
        let hostile = (0..self.spec.actors)
            .filter(|&actor| !self.spec.habits[actor].is_empty())
            .map(|actor| to.clone().equals(self.address(actor)));
        if let Some(is_hostile) = hostile.reduce(|a, b| a.op(Op::Or, b)) {
            let accepts = vec![Stmt::Log("the receiver accepts [choice 0]".into(), Vec::new())];
            let rejects = vec![
                Stmt::Log("the receiver rejects [choice 1]".into(), Vec::new()),
                Stmt::Set(is_paid.into(), Expr::Bool(false)),
            ];
            self.branch(
                Expr::var(is_paid).and(is_hostile),
                vec![Stmt::Either(vec![(Expr::Bool(true), accepts), (Expr::Bool(true), rejects)])],
                Vec::new(),
            );
        }
        self.when(Expr::var(is_paid), |lowerer| {
            lowerer.transfer(this, to, &amount);
            Ok(())
        })?;
        Ok(Expr::var(is_paid))
    }

    pub(super) fn transfer(&mut self, from: Expr, to: Expr, amount: &Expr) {
        for (account, op) in [(from, Op::Sub), (to, Op::Add)] {
            let balance = Place::at(self.common.ether, account);
            self.set(balance.clone(), balance.read().op(op, amount.clone()));
        }
    }

    /// Makes a variable or a parameter, with a value or else with zero.
    pub(super) fn declare_local(&mut self, declared: Node<'a>, value: Option<Value>) -> Lowered<Value> {
        let (location, ty) = (declared.string("storageLocation"), declared.child("typeName").unwrap_or(declared));
        let is_assigned = || {
            let mut uses = declared
                .ancestors()
                .find(|node| matches!(node.kind(), Kind::FunctionDefinition | Kind::ModifierDefinition))
                .into_iter()
                .flat_map(Node::descendants);
            uses.any(|node| node.declaration() == Some(declared) && node.flag("lValueRequested"))
        };
        let local = match value {
            Some(Value::Word(expr)) if is_modelled(declared.ty()) && self.is_fixed(&expr) && !is_assigned() => {
                Value::Word(expr)
            }
            Some(part @ Value::Part(..))
                if !is_modelled(declared.ty()) && (location == "storage" || !self.is_stored(&part)) =>
            {
                self.pinned(part)
            }
            None if location == "storage" => return self.refuse("a function that returns a reference to storage"),
            value => {
                let name = if declared.name().is_empty() { "result" } else { declared.name().trim_matches('_') };
                let local = self.allocate(&format!("v_{name}"), ty, Group::Scratch)?;
                match value {
                    Some(value) if self.store(&local, &value).is_none() => return self.refuse_node(declared),
                    Some(_) => {}
                    None => self.clear(&local),
                }
                local
            }
        };
        self.frame.locals.insert(declared, local.clone());
        Ok(local)
    }

    /// Whether it has one value for the whole of a call.
    fn is_fixed(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Read(place) => {
                self.model.routines.last().is_some_and(|routine| routine.parameters.contains(&place.var))
            }
            _ => self.is_steady(expr),
        }
    }

    /// Runs a function's modifiers and body in place. Returns what it returns.
    pub(super) fn inline(&mut self, function: Node<'a>, arguments: Vec<Value>) -> Lowered<Value> {
        let outer = std::mem::take(&mut self.frame);
        for (parameter, argument) in parameters(function).into_iter().zip(arguments) {
            self.declare_local(parameter, Some(argument))?;
        }
        let mut results = self.run_function(function)?;
        self.frame = outer;
        let result = |value: Value| self.word_of(&value).map_or(value, Value::Word);
        Ok(if results.len() == 1 {
            result(results.remove(0))
        } else {
            Value::Tuple(results.into_iter().map(result).collect())
        })
    }

    /// As [`inline`](Self::inline), with the parameters in the present frame.
    pub(super) fn run_function(&mut self, function: Node<'a>) -> Lowered<Vec<Value>> {
        if self.inlining.contains(&function) {
            return self.refuse("recursion");
        }
        let place = self.place.clone();
        self.inlining.push(function);
        self.frame.returns =
            returns(function).into_iter().map(|result| self.declare_local(result, None)).collect::<Lowered<_>>()?;
        self.modified(function, 0)?;
        self.inlining.pop();
        self.place = place;
        Ok(self.frame.returns.clone())
    }

    /// A function from one of its modifiers on.
    pub(super) fn modified(&mut self, function: Node<'a>, next: usize) -> Lowered<()> {
        let invoked =
            |invocation: Node<'a>| Some((invocation, resolve(invocation.child("modifierName")?, self.contract)?));
        let (code, frame) = match function.list("modifiers").filter_map(invoked).nth(next) {
            None => (function, self.frame.clone()),
            Some((invocation, modifier)) => {
                let arguments = self.values(&Vec::from_iter(invocation.list("arguments")))?;
                let own = std::mem::take(&mut self.frame);
                self.frame.rest = Some((function, next + 1, own.clone().into()));
                for (parameter, argument) in parameters(modifier).into_iter().zip(arguments) {
                    self.declare_local(parameter, Some(argument))?;
                }
                (modifier, std::mem::replace(&mut self.frame, own))
            }
        };
        let Some(body) = code.child("body") else { return self.refuse_node(code) };
        let outer = std::mem::take(&mut self.frame);
        self.labelled(&format!("after_{}", code.name().trim_matches('_')), |this, label| {
            this.frame = Frame { on_return: Some(label), ..frame };
            this.statement(body)
        })?;
        self.frame = outer;
        Ok(())
    }
}

/// The arguments in the order of the parameters, unless they are named and the order could matter.
fn in_order<'a>(call: Node<'a>, arguments: &[Node<'a>], parameters: &[&str]) -> Option<Vec<Node<'a>>> {
    let names = call.attribute("names").and_then(|names| names.as_array()).filter(|names| !names.is_empty());
    let Some(names) = names else { return Some(arguments.to_vec()) };
    let named = |parameter: &&str| {
        arguments
            .get(names.iter().position(|name| name == parameter)?)
            .copied()
            .filter(|&argument| !has_effects(argument))
    };
    parameters.iter().map(named).collect()
}
