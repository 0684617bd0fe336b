//! Structs, mappings and arrays as flat variables: one for each field, with a dimension for each key.

use std::rc::Rc;

use super::{Expr, Group, Lowered, Lowerer, Place, Stmt, Var};
use crate::{
    fairness::{model::Op, solidity::constant},
    syntax::{Kind, Node, Type},
};

/// How many elements a dynamic array, and how many keys a mapping of numbers, may have.
const CAPACITY: usize = 8;
const MAX_ELEMENTS: usize = 4096;

#[derive(Debug)]
pub enum Shape {
    Word(Var),
    Struct(Vec<(String, Rc<Shape>)>),
    Mapping {
        keys: usize,
        has_any_key: bool,
        value: Rc<Shape>,
    },
    /// One that has no `length` is of fixed size.
    Array {
        length: Option<Var>,
        capacity: usize,
        element: Rc<Shape>,
    },
    /// Text and the like. It can be passed on and stored, but nothing may depend on it.
    Opaque,
}

#[derive(Clone, Debug)]
pub enum Value {
    Word(Expr),
    /// A part of some variables, with its place in them.
    Part(Rc<Shape>, Option<Expr>),
    Tuple(Vec<Value>),
    Opaque,
}

fn place(var: Var, index: &Option<Expr>) -> Place {
    Place { var, index: index.clone().map(Box::new) }
}

fn inside(row: &Option<Expr>, length: usize, column: Expr) -> Option<Expr> {
    Some(row.clone().map_or(column.clone(), |row| Expr::Index(row.into(), length, column.into())))
}

fn mentions(place: &Place, var: Var) -> bool {
    fn reads(expr: &Expr, var: Var) -> bool {
        match expr {
            Expr::Read(place) => mentions(place, var),
            Expr::Not(inner) => reads(inner, var),
            Expr::Binary(_, left, right) | Expr::Index(left, _, right) => reads(left, var) || reads(right, var),
            _ => false,
        }
    }
    place.var == var || place.index.as_ref().is_some_and(|index| reads(index, var))
}

pub fn is_modelled(ty: Type) -> bool {
    matches!(ty, Type::Bool | Type::Integer(_) | Type::Address { .. } | Type::Contract | Type::Enum)
}

impl Value {
    pub fn variable(var: Var) -> Self {
        Self::Part(Shape::Word(var).into(), None)
    }

    pub fn place(&self) -> Option<Place> {
        match self {
            Self::Part(shape, index) if let Shape::Word(var) = **shape => Some(place(var, index)),
            _ => None,
        }
    }
}

impl<'a> Lowerer<'a> {
    /// New variables for a value of a type.
    pub(super) fn allocate(&mut self, name: &str, ty: Node, group: Group) -> Lowered<Value> {
        Ok(Value::Part(self.shape(name, ty, group, None)?, None))
    }

    /// New variables for the struct that an expression names.
    pub(super) fn allocate_struct(&mut self, name: &str, ty: Node) -> Lowered<Value> {
        Ok(Value::Part(self.fields(name, ty, Group::Scratch, None)?.into(), None))
    }

    fn fields(&mut self, name: &str, ty: Node, group: Group, size: Option<usize>) -> Lowered<Shape> {
        let mut fields = Vec::new();
        for field in ty.declaration().into_iter().flat_map(|declared| declared.list("members")) {
            let shape =
                self.shape(&format!("{name}_{}", field.name()), field.child("typeName").unwrap_or(field), group, size)?;
            fields.push((field.name().to_owned(), shape));
        }
        Ok(Shape::Struct(fields))
    }

    /// Whether a part is in storage, so that a variable in memory gets a copy of it.
    pub(super) fn is_stored(&self, part: &Value) -> bool {
        fn any(shape: &Shape, test: &impl Fn(Var) -> bool) -> bool {
            match shape {
                Shape::Word(var) => test(*var),
                Shape::Struct(fields) => fields.iter().any(|(_, field)| any(field, test)),
                Shape::Mapping { .. } => true,
                Shape::Array { length, element, .. } => length.is_some_and(test) || any(element, test),
                Shape::Opaque => false,
            }
        }
        matches!(part, Value::Part(shape, _) if any(shape, &|var| self.model.variables[var].group == Group::State))
    }

    fn shape(&mut self, name: &str, ty: Node, group: Group, size: Option<usize>) -> Lowered<Rc<Shape>> {
        if size.is_some_and(|size| size > MAX_ELEMENTS) || name.len() > 200 {
            return Ok(Shape::Opaque.into());
        }
        let times = |length: usize| Some(size.unwrap_or(1).saturating_mul(length));
        let part = |field: &str| ty.child(field).unwrap_or(ty);
        let members = |node: Node<'_>| node.declaration().map_or(0, |declared| declared.list("members").count());
        Ok(Rc::new(match ty.ty() {
            word if is_modelled(word) => {
                Shape::Word(self.noted(name, group, word == Type::Bool, size, ty.type_string()))
            }
            Type::Struct => self.fields(name, ty, group, size)?,
            Type::Mapping => {
                let (keys, has_any_key) = match part("keyType").ty() {
                    Type::Address { .. } | Type::Contract => (self.addresses.len(), true),
                    Type::Bool => (2, true),
                    Type::Enum => (members(part("keyType")), true),
                    Type::Integer(_) => (CAPACITY, false),
                    _ => return Ok(Shape::Opaque.into()),
                };
                Shape::Mapping { keys, has_any_key, value: self.shape(name, part("valueType"), group, times(keys))? }
            }
            Type::Array if ty.is(Kind::ArrayTypeName) => {
                let fixed = ty
                    .child("length")
                    .map(|length| constant(length).and_then(|length| length.try_into().ok()).unwrap_or(usize::MAX));
                let length = fixed.is_none().then(|| self.variable(&format!("{name}_length"), group, false, size));
                let capacity = fixed.unwrap_or(CAPACITY);
                let element = self.shape(name, part("baseType"), group, times(capacity))?;
                if capacity > MAX_ELEMENTS { Shape::Opaque } else { Shape::Array { length, capacity, element } }
            }
            _ => Shape::Opaque,
        }))
    }

    pub(super) fn word_of(&self, value: &Value) -> Option<Expr> {
        match value {
            Value::Word(expr) => Some(expr.clone()),
            _ => value.place().map(|place| self.read(place)),
        }
    }

    pub(super) fn field(&self, base: &Value, name: &str) -> Option<Value> {
        let Value::Part(shape, index) = base else { return None };
        match &**shape {
            Shape::Struct(fields) => fields
                .iter()
                .find(|(field, _)| field == name)
                .map(|(_, shape)| Value::Part(shape.clone(), index.clone())),
            Shape::Array { length: Some(length), .. } if name == "length" => {
                Some(Value::Word(self.read(place(*length, index))))
            }
            Shape::Array { capacity, .. } if name == "length" => Some(Value::Word(Expr::count(*capacity))),
            _ => None,
        }
    }

    pub(super) fn element(&mut self, base: &Value, key: Expr) -> Option<Value> {
        let Value::Part(shape, index) = base else { return None };
        let (size, element) = match &**shape {
            Shape::Mapping { keys, has_any_key, value } => {
                if !has_any_key {
                    let is_small =
                        key.clone().op(Op::Ge, Expr::Number(0)).and(key.clone().op(Op::Lt, Expr::count(*keys)));
                    self.limit(is_small, &format!("a mapping's key that is not from 0 to {}", keys - 1));
                }
                (*keys, value)
            }
            Shape::Array { capacity, element, .. } => {
                let length = self.word_of(&self.field(base, "length")?)?;
                self.require(key.clone().op(Op::Lt, length));
                (*capacity, element)
            }
            _ => return None,
        };
        Some(Value::Part(element.clone(), inside(index, size, key)))
    }

    /// Lengthens an array by one zero element, which it returns, or shortens it.
    pub(super) fn resize(&mut self, array: &Value, grows: bool) -> Option<Value> {
        let Value::Part(shape, index) = array else { return None };
        let Shape::Array { length: Some(length), capacity, element } = &**shape else { return None };
        let (length, last) = (place(*length, index), self.temporary(false));
        if grows {
            self.limit(
                length.clone().read().op(Op::Lt, Expr::count(*capacity)),
                &format!("an array of more than {capacity} elements"),
            );
            self.set(last, length.clone().read());
            self.set(length, Expr::var(last).op(Op::Add, Expr::Number(1)));
        } else {
            self.require(length.clone().read().op(Op::Gt, Expr::Number(0)));
            self.set(last, length.clone().read().op(Op::Sub, Expr::Number(1)));
            self.set(length, Expr::var(last));
        }
        let element = Value::Part(element.clone(), inside(index, *capacity, Expr::var(last)));
        if !grows {
            self.clear(&element);
        }
        Some(element)
    }

    /// A value that later changes to the state leave as it is. A part stays the same part.
    pub(super) fn pinned(&mut self, value: Value) -> Value {
        match value {
            Value::Word(expr) => Value::Word(self.frozen(expr)),
            Value::Part(shape, index) => Value::Part(shape, index.map(|index| self.frozen(index))),
            Value::Tuple(values) => Value::Tuple(values.into_iter().map(|value| self.pinned(value)).collect()),
            Value::Opaque => Value::Opaque,
        }
    }

    pub(super) fn is_steady(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Bool(_) | Expr::Number(_) | Expr::Named(_) => true,
            Expr::Read(Place { var, index: None }) => {
                [self.common.sender, self.common.value].contains(var)
                    || self.model.variables[*var].name.starts_with("tmp")
            }
            _ => false,
        }
    }

    pub(super) fn is_bool(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Read(place) => self.model.variables[place.var].is_bool,
            Expr::Binary(op, ..) => *op as usize >= Op::Eq as usize,
            _ => matches!(expr, Expr::Bool(_) | Expr::Not(_)),
        }
    }

    pub(super) fn frozen(&mut self, expr: Expr) -> Expr {
        if self.is_steady(&expr) {
            return expr;
        }
        let kept = self.temporary(self.is_bool(&expr));
        self.set(kept, expr);
        Expr::var(kept)
    }

    /// Copies a value into a part. None if they do not match.
    pub(super) fn store(&mut self, target: &Value, value: &Value) -> Option<()> {
        if let Some(place) = target.place() {
            let value = self.word_of(value)?;
            self.set(place, value);
            return Some(());
        }
        let Value::Part(shape, index) = target else { return None };
        match (&**shape, value) {
            (Shape::Opaque, _) => {}
            (Shape::Struct(fields), Value::Part(..)) => {
                for (name, _) in fields {
                    self.store(&self.field(target, name)?, &self.field(value, name)?)?;
                }
            }
            (Shape::Array { length, capacity, element }, Value::Part(other, from)) => {
                let Shape::Array { length: from_length, capacity: from_capacity, element: from_element } = &**other
                else {
                    return None;
                };
                (capacity == from_capacity && length.is_some() == from_length.is_some()).then_some(())?;
                for column in 0..*capacity {
                    let part = |element: &Rc<Shape>, index| {
                        Value::Part(element.clone(), inside(index, *capacity, Expr::count(column)))
                    };
                    self.store(&part(element, index), &part(from_element, from))?;
                }
                if let Some((to, from_length)) = length.zip(*from_length) {
                    self.set(place(to, index), self.read(place(from_length, from)));
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Copies a value that nothing else uses. One that has just been computed is computed straight into its place.
    pub(super) fn move_into(&mut self, target: &Value, value: &Value) -> Option<()> {
        let newest = self.model.variables.len() - 1;
        let is_fresh = matches!(value, Value::Word(expr) if *expr == Expr::var(newest) && self.is_steady(expr));
        match (self.block.last_mut(), target.place()) {
            (Some(Stmt::Set(last, Expr::Binary(..))), Some(place))
                if is_fresh && last.var == newest && !mentions(&place, newest) =>
            {
                *last = place;
                self.model.variables.pop().map(|unused| _ = self.names.remove(&unused.name))
            }
            _ => self.store(target, value),
        }
    }

    /// As `delete` does: a mapping stays as it is.
    pub(super) fn clear(&mut self, target: &Value) {
        let Value::Part(shape, index) = target else { return };
        match &**shape {
            Shape::Word(var) => self.set(
                place(*var, index),
                if self.model.variables[*var].is_bool { Expr::Bool(false) } else { Expr::Number(0) },
            ),
            Shape::Struct(fields) => {
                fields.iter().for_each(|(_, shape)| self.clear(&Value::Part(shape.clone(), index.clone())))
            }
            Shape::Array { length, capacity, element } => {
                (0..*capacity).for_each(|column| {
                    self.clear(&Value::Part(element.clone(), inside(index, *capacity, Expr::count(column))))
                });
                length.iter().for_each(|&length| self.set(place(length, index), Expr::Number(0)));
            }
            Shape::Mapping { .. } | Shape::Opaque => {}
        }
    }
}
