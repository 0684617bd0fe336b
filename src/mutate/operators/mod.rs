//! The mutation operators. Each is one file with its table of cases; [`ALL`] lists them.

#[cfg(test)]
mod cases;
mod checks;
mod keywords;
mod replacements;
mod selection;
mod units;
mod values;

mod address_variable;
mod argument_swap;
mod arithmetic;
mod arithmetic_insertion;
mod assert_deletion;
mod assert_negation;
mod assigned_value;
mod assignment;
mod bitwise;
mod bool_literal;
mod call_deletion;
mod call_kind;
mod cast_narrowing;
mod catch_deletion;
mod condition;
mod conditional;
mod data_location;
mod delete_keyword;
mod early_division;
mod emit_deletion;
mod enum_literal;
mod ether_unit;
mod function_state;
mod function_visibility;
mod global_variable;
mod ignored_success;
mod late_write;
mod loop_jump;
mod modifier_deletion;
mod modular_function;
mod number_literal;
mod operand_swap;
mod payable_keyword;
mod relational;
mod require_deletion;
mod require_negation;
mod returned_value;
mod revert_deletion;
mod rounding;
mod statement_deletion;
mod super_deletion;
mod time_unit;
mod unary;
mod unchecked;
mod variable_type;
mod yul_condition;
mod yul_literal;
mod yul_opcode;
mod yul_statement;

use semver::Version;

pub use self::selection::{Selection, check_name};
use super::change::Change;
use crate::syntax::Node;

/// Where two operators make the same mutant, the earlier one names it.
pub const ALL: &[Operator] = &[
    require_deletion::OPERATOR,
    require_negation::OPERATOR,
    assert_deletion::OPERATOR,
    assert_negation::OPERATOR,
    revert_deletion::OPERATOR,
    emit_deletion::OPERATOR,
    call_deletion::OPERATOR,
    statement_deletion::OPERATOR,
    modifier_deletion::OPERATOR,
    catch_deletion::OPERATOR,
    arithmetic::OPERATOR,
    arithmetic_insertion::OPERATOR,
    relational::OPERATOR,
    conditional::OPERATOR,
    bitwise::OPERATOR,
    assignment::OPERATOR,
    condition::OPERATOR,
    returned_value::OPERATOR,
    assigned_value::OPERATOR,
    number_literal::OPERATOR,
    bool_literal::OPERATOR,
    enum_literal::OPERATOR,
    unary::OPERATOR,
    loop_jump::OPERATOR,
    argument_swap::OPERATOR,
    operand_swap::OPERATOR,
    cast_narrowing::OPERATOR,
    call_kind::OPERATOR,
    super_deletion::OPERATOR,
    global_variable::OPERATOR,
    address_variable::OPERATOR,
    modular_function::OPERATOR,
    ether_unit::OPERATOR,
    time_unit::OPERATOR,
    delete_keyword::OPERATOR,
    payable_keyword::OPERATOR,
    function_state::OPERATOR,
    function_visibility::OPERATOR,
    data_location::OPERATOR,
    variable_type::OPERATOR,
    yul_opcode::OPERATOR,
    yul_literal::OPERATOR,
    yul_statement::OPERATOR,
    yul_condition::OPERATOR,
    late_write::OPERATOR,
    ignored_success::OPERATOR,
    early_division::OPERATOR,
    rounding::OPERATOR,
    unchecked::OPERATOR,
];

pub struct Operator {
    pub code: &'static str,
    pub summary: &'static str,
    /// The sets that have it, besides `all`.
    pub sets: &'static [Set],
    /// Called on every node of a file.
    pub(super) mutate: for<'a> fn(Node<'a>, &Context) -> Option<Vec<Change<'a>>>,
    /// A statement or member in the frame of `cases.rs`, and the replacement text of each of its mutants.
    #[cfg(test)]
    cases: &'static [(&'static str, &'static [&'static str])],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    Default,
    /// The 24 of MuSC (Li et al., ASE 2019).
    Musc,
}

/// What an operator knows besides the tree.
pub struct Context<'a> {
    pub solc: &'a Version,
}

impl Context<'_> {
    fn solc_is_at_least(&self, minor: u64, patch: u64) -> bool {
        *self.solc >= Version::new(0, minor, patch)
    }
}
