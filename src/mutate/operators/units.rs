//! Shared by the operators on a literal's unit.

use crate::{
    mutate::{
        change::{Change, Form},
        semantics::numbers::{fold, number, value_of},
    },
    syntax::Node,
};

/// `units` has each name and its size, smallest first. The next smaller unit subsumes the others.
pub fn replace<'a>(literal: Node<'a>, units: &[(&str, i64)]) -> Option<Vec<Change<'a>>> {
    let place = units.iter().position(|(unit, _)| *unit == literal.string("subdenomination"))?;
    let (old, old_size) = units[place];
    let value = value_of(literal).filter(|value| !value.is_zero())?;
    let amount = literal.text().strip_suffix(old)?;
    let change = |(other, &(unit, size)): (usize, &(&str, i64))| {
        let value = fold(fold(value, "*", number(size))?, "/", number(old_size))?;
        let is_nearest = other == place.checked_sub(1).unwrap_or(1);
        Some(Change::replace(literal, format!("{amount}{unit}")).form(Form::Number(value)).subsumed_if(!is_nearest))
    };
    Some(units.iter().enumerate().filter(|&(other, _)| other != place).filter_map(change).collect())
}
