//! The functions that woven code calls: a library for each file, and Yul functions for each assembly block.

use std::fmt::Write;

use semver::Version;

use crate::{evm::marker, project::solc::FIRST_MEMORY_SAFE};

/// What all the compilers of a file have in common.
#[derive(Clone, Debug)]
pub struct Dialect {
    pub oldest_solc: Version,
    /// Via IR the left operand is evaluated first, and otherwise the right one.
    pub via_ir: bool,
    /// Whether an optimizer may delete reports.
    pub loses_reports: bool,
}

impl Dialect {
    pub fn of(solc: &Version, via_ir: bool) -> Self {
        // These two delete a `returndatacopy` to memory that is not read again.
        let loses_reports = (Version::new(0, 8, 13)..Version::new(0, 8, 15)).contains(solc);
        Self { oldest_solc: solc.clone(), via_ir, loses_reports }
    }

    /// The flag that lets via-IR move variables to memory in spite of an assembly block.
    pub fn memory_safe_flag(&self) -> &'static str {
        if self.oldest_solc >= FIRST_MEMORY_SAFE { "(\"memory-safe\") " } else { "" }
    }
}

/// Functions, each written once however often it is asked for.
#[derive(Default)]
pub struct Helpers(Vec<String>);

impl Helpers {
    /// The name of the function with this parameter list and body.
    pub fn name(&mut self, definition: String) -> String {
        let place = self.0.iter().position(|known| *known == definition).unwrap_or_else(|| {
            self.0.push(definition);
            self.0.len() - 1
        });
        format!("$scx{place}")
    }

    pub fn definitions(&self) -> String {
        self.0.iter().enumerate().map(|(place, definition)| format!("function $scx{place}{definition} ")).collect()
    }
}

/// Reports two words from the site `$s`. The marker is added here, since solc is slow on many distinct large constants.
fn report(a: &str, b: &str) -> String {
    format!("$s := add({:#x}, $s) returndatacopy($s, {a}, xor($s, {b}))", marker(0))
}

/// `(site) -> variant`: reports that the site is reached.
pub fn enter(dialect: &Dialect) -> String {
    let (flag, report) = (dialect.memory_safe_flag(), report("0", "0"));
    format!(
        "(uint256 $s) internal pure returns (uint256 $k) {{ assembly {flag}{{ {report} $k := calldataload($s) }} }}"
    )
}

/// `(value, site) -> value`: reports that the site's original has reached its end.
pub fn leave(dialect: &Dialect) -> String {
    let (flag, report) = (dialect.memory_safe_flag(), report("$a", "1"));
    format!("(bool $a, uint256 $s) internal pure returns (bool) {{ assembly {flag}{{ {report} }} return $a; }}")
}

/// The types of an operation's left operand, right operand and result.
pub struct Signature {
    pub left: String,
    pub right: String,
    pub result: String,
    pub unchecked: bool,
}

/// `(operand, operand, site) -> result`, with the operands in the order in which they are evaluated.
pub fn operation(dialect: &Dialect, signature: &Signature, operators: &[&str]) -> String {
    let mut parameters = [format!("{} $a", signature.left), format!("{} $b", signature.right)];
    if !dialect.via_ir {
        parameters.reverse();
    }
    let mut choice = String::new();
    for (variant, operator) in operators.iter().enumerate() {
        let test = if variant + 1 < operators.len() { format!("if ($s == {variant}) ") } else { String::new() };
        write!(choice, "{test}return $a {operator} $b; ").expect("strings take any text");
    }
    format!(
        "({}, uint256 $s) internal pure returns ({}) {{ assembly {}{{ {} $s := calldataload($s) }} {}{{ {choice}}} }}",
        parameters.join(", "),
        signature.result,
        dialect.memory_safe_flag(),
        report("$a", "$b"),
        if signature.unchecked { "unchecked " } else { "" },
    )
}

pub fn yul_enter() -> String {
    format!("($s) -> $k {{ {} $k := calldataload($s) }}", report("0", "0"))
}

/// Like [`yul_enter`], with no report.
pub fn yul_read() -> String {
    format!("($s) -> $k {{ $k := calldataload(add({:#x}, $s)) }}", marker(0))
}

pub fn yul_leave() -> String {
    format!("($s) {{ {} }}", report("0", "1"))
}

/// `(site, variant, new, old) -> value`
pub fn yul_pick() -> String {
    format!("($s, $k, $a, $b) -> $r {{ {} $r := $b if eq(calldataload($s), $k) {{ $r := $a }} }}", report("0", "0"))
}

/// `(site, operands…) -> result`, where variant `n` gives the `n`-th expression over `$a`, `$b` and `$c`.
pub fn yul_choice(parameters: &str, reported: (&str, &str), expressions: &[String]) -> String {
    let cases: String =
        expressions.iter().enumerate().map(|(variant, value)| format!("case {variant} {{ $r := {value} }} ")).collect();
    format!("($s, {parameters}) -> $r {{ {} switch calldataload($s) {cases}}}", report(reported.0, reported.1))
}
