//! Static checks: patterns that often make a contract unfair. They are hints, and need no annotation.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    results::StaticFinding,
    solidity::{
        callee, comparison, constant, is_clock, is_global, is_read_only, operands, parameters, state_variable, user_of,
    },
};
use crate::syntax::{Kind, Node, Type, comments};

/// Gives a message for a node that breaks it. The flag says whether solc checks arithmetic.
type Rule = fn(Node, bool) -> Option<&'static str>;

const RULES: [(&str, &str, Rule); 6] = [
    ("timestamp", "The outcome depends on the exact time of a block, which its builder can shift.", timestamp),
    ("unchecked-call", "A call that fails goes unnoticed.", unchecked_call),
    ("wrapping-arithmetic", "A number can wrap around.", wrapping),
    ("write-after-call", "The state changes after another contract has had control.", write_after_call),
    ("tx-origin", "`tx.origin` is taken as authority.", tx_origin),
    ("open-delegatecall", "A caller chooses the code that `delegatecall` runs.", open_delegatecall),
];

/// The findings in a contract or a free function.
pub fn findings(unit: Node, checks_arithmetic: bool) -> Vec<StaticFinding> {
    let mut found: Vec<StaticFinding> = Vec::new();
    for (node, (rule, description, check)) in unit.descendants().flat_map(|node| RULES.map(|rule| (node, rule))) {
        let Some(message) = check(node, checks_arithmetic) else { continue };
        let (position, code) = (node.position(), node.text().split_whitespace().collect::<Vec<_>>().join(" "));
        if !found.iter().any(|known| (known.rule, known.line) == (rule, position.line)) && !is_silenced(node, rule) {
            found.push(StaticFinding {
                rule,
                line: position.line,
                column: position.column,
                message: message.into(),
                description,
                code,
            });
        }
    }
    found
}

/// By `// scx-allow RULE, …` on the line, on the line before, or on the line before the function or contract.
fn is_silenced(node: Node, rule: &str) -> bool {
    static ALLOW: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"scx-allow\b([\w\s,-]*)").expect("valid pattern"));
    let file = node.file();
    let starts = node.ancestors().filter(|above| {
        *above == node
            || above.kind().is_statement()
            || matches!(above.kind(), Kind::FunctionDefinition | Kind::ContractDefinition)
    });
    let lines: Vec<_> = starts.filter(|above| !above.is(Kind::Block)).map(|above| above.position().line).collect();
    comments(&file.text).any(|comment| {
        let line = file.lines.line(comment.span.end);
        let stands_alone = file.lines.line_text(&file.text, line).trim_start().starts_with('/');
        let names_it = |rules: &str| rules.trim().is_empty() || rules.split([',', ' ']).any(|name| name == rule);
        lines.contains(&(line + usize::from(stands_alone)))
            && ALLOW.captures(comment.text).is_some_and(|rules| names_it(&rules[1]))
    })
}

/// Before or after a deadline is sound. The very second, a remainder or a hash of it are the builder's to choose.
fn timestamp(node: Node, _: bool) -> Option<&'static str> {
    let user = user_of(node).filter(|_| is_clock(node) && node.string("memberName") != "number")?;
    let is_hashed = || {
        node.ancestors().any(|above| matches!(above.call_kind(), Some("keccak256" | "sha256")))
            && node.ancestors().any(|above| {
                above.string("operator") == "%" || above.ty().integer().is_some() && above.is(Kind::FunctionCall)
            })
    };
    let pays = || {
        node.enclosing(Kind::FunctionDefinition)
            .is_some_and(|function| is_callable(function) && function.descendants().any(is_payment))
    };
    match user.string("operator") {
        "==" | "!=" => Some("this depends on the exact second of a block"),
        "%" | "&" => Some("a block's builder can choose this remainder of the time"),
        _ if is_hashed() => Some("a block's builder can choose this hash of the time"),
        _ if comparison(user).is_some() && pays() => {
            Some("the time decides a payment here, and a block's builder can shift it by some seconds")
        }
        _ => None,
    }
}

/// What an internal function needs is for its callers to check.
fn is_callable(function: Node) -> bool {
    ["public", "external"].contains(&function.string("visibility"))
}

fn is_payment(node: Node) -> bool {
    let has_value = node.child("expression").is_some_and(|callee| callee.is(Kind::FunctionCallOptions));
    matches!(node.call_kind(), Some("transfer" | "send")) || (node.call_kind() == Some("barecall") && has_value)
}

fn unchecked_call(node: Node, _: bool) -> Option<&'static str> {
    let is_token_call = node.call_kind() == Some("external")
        && node.ty() == Type::Bool
        && ["transfer", "transferFrom"].contains(&callee(node)?.string("memberName"));
    let user = user_of(node).filter(|_| {
        is_token_call || matches!(node.call_kind(), Some("send" | "barecall" | "baredelegatecall" | "barestaticcall"))
    })?;
    let is_ignored = match user.kind() {
        Kind::ExpressionStatement => true,
        Kind::VariableDeclarationStatement => {
            user.list("declarations").find(|declared| declared.place() == 0).is_none_or(|success| {
                let is_read = |other: Node| {
                    other.declaration() == Some(success)
                        && !other.parent().is_some_and(|parent| parent.is(Kind::ExpressionStatement))
                };
                !user.parent().is_some_and(|block| {
                    block.descendants().any(|other| {
                        is_read(other) || (other.is(Kind::YulIdentifier) && other.name() == success.name())
                    })
                })
            })
        }
        _ => false,
    };
    is_ignored.then_some("the result of this call is ignored, so a failure goes unnoticed")
}

/// Arithmetic on the state that no check in the same function speaks of.
fn wrapping(node: Node, checks_arithmetic: bool) -> Option<&'static str> {
    let function = node.enclosing(Kind::FunctionDefinition)?;
    let is_compared = |operand: Node| {
        let mut checks = function
            .descendants()
            .filter(|other| ["<", "<=", ">", ">=", "==", "!="].contains(&other.string("operator")));
        checks.any(|check| check.descendants().any(|inner| inner.text() == operand.text()))
    };
    // A comment in or above the function's code is taken as the author's argument.
    let is_explained = || {
        comments(function.text())
            .map(|comment| comment.text)
            .chain(function.child("documentation").map(Node::text))
            .any(|text| ["overflow", "underflow"].iter().any(|word| text.to_lowercase().contains(word)))
    };
    let touches_state = |above: Node| above.descendants().any(|inner| state_variable(inner).is_some());
    let statement = node.ancestors().find(|above| above.kind().is_statement())?;
    if node.string("kind") == "typeConversion" {
        let (argument, to) = (node.child("arguments")?, node.ty().integer()?);
        let is_input = argument.declaration().is_some_and(|declared| parameters(function).contains(&declared))
            || is_global(argument, "msg", "value");
        let is_narrowing = argument.ty().integer()?.bits > to.bits
            && (is_input || touches_state(argument))
            && touches_state(statement);
        return (is_narrowing && !is_compared(argument) && !is_explained())
            .then_some("this cast drops the high bits of a value that nothing has checked");
    }
    let [left, right] = operands(node).or_else(|| Some([node.child("leftHandSide")?, node.child("rightHandSide")?]))?;
    let is_arithmetic =
        ["+", "-", "*", "+=", "-=", "*="].contains(&node.string("operator")) && node.ty().integer().is_some();
    let is_unchecked = !checks_arithmetic || node.enclosing(Kind::UncheckedBlock).is_some();
    let is_counting = constant(right).is_some() && (node.string("operator").starts_with('+') || !is_callable(function));
    let is_guarded = || [left, right].into_iter().any(|operand| constant(operand).is_none() && is_compared(operand));
    (is_arithmetic && is_unchecked && touches_state(statement) && !is_counting && !is_guarded() && !is_explained())
        .then_some("this arithmetic is unchecked, and can wrap around")
}

fn write_after_call(node: Node, _: bool) -> Option<&'static str> {
    let changes = node.is(Kind::Assignment) || ["++", "--", "delete"].contains(&node.string("operator"));
    let written = node.children().next().filter(|_| changes)?.descendants().find(|inner| inner.is(Kind::Identifier))?;
    let is_stored = state_variable(written).is_some()
        || (written.declaration()?.string("storageLocation") == "storage" && written.parent() != Some(node));
    let function = node
        .enclosing(Kind::FunctionDefinition)
        .filter(|function| is_stored && function.string("kind") != "constructor")?;
    let is_lock =
        |modifier: Node| ["reentr", "lock", "mutex"].iter().any(|word| modifier.text().to_lowercase().contains(word));
    let hands_over = |call: Node| match call.call_kind() {
        Some("barecall") => true,
        Some("external") => {
            !is_read_only(call)
                && is_callable(function)
                && call.child("expression").is_some_and(|callee| {
                    callee.is(Kind::FunctionCallOptions)
                        || function.descendants().any(|earlier| {
                            earlier.span().end < call.span().start
                                && earlier.is(Kind::Identifier)
                                && earlier.declaration() == written.declaration()
                        })
                })
        }
        _ => false,
    };
    // A call in another branch of an `if`, or in one that has ended the function, does not come before.
    let leads_here = |call: Node| {
        let mut branches = call
            .ancestors()
            .filter(|above| ["trueBody", "falseBody"].contains(&above.field()) && !above.span().contains(node.span()));
        !branches.any(|branch| {
            branch.parent().is_some_and(|fork| fork.span().contains(node.span()))
                || branch
                    .children()
                    .last()
                    .is_some_and(|last| matches!(last.kind(), Kind::Return | Kind::RevertStatement))
        })
    };
    let is_late =
        function.descendants().any(|call| call.span().end <= node.span().start && hands_over(call) && leads_here(call));
    // A flag that is raised around the call is a lock, or is meant to be seen.
    let is_raised = |earlier: Node| {
        earlier.span().end < node.span().start
            && earlier.flag("lValueRequested")
            && earlier.ty() == Type::Bool
            && earlier.declaration() == written.declaration()
    };
    (is_late && !function.list("modifiers").any(is_lock) && !function.descendants().any(is_raised))
        .then_some("this is written after an external call, which can re-enter and see the old value")
}

fn tx_origin(node: Node, _: bool) -> Option<&'static str> {
    let user = user_of(node).filter(|_| is_global(node, "tx", "origin"))?;
    let is_authority = match comparison(user) {
        Some(sides) => !sides.iter().any(|&side| is_global(side, "msg", "sender") || side.text() == "_msgSender()"),
        None => user.is(Kind::IndexAccess) && user.ty() == Type::Bool,
    };
    is_authority.then_some("any contract that this account calls can pass this check; use `msg.sender`")
}

fn open_delegatecall(node: Node, _: bool) -> Option<&'static str> {
    let target = callee(node).filter(|_| node.call_kind() == Some("baredelegatecall"))?.child("expression")?;
    let function = node.enclosing(Kind::FunctionDefinition).filter(|&function| is_callable(function))?;
    let is_chosen = target.descendants().any(|inner| {
        is_global(inner, "msg", "sender")
            || inner.declaration().is_some_and(|declared| parameters(function).contains(&declared))
    });
    let is_restricted = function.child("modifiers").is_some()
        || function.descendants().filter_map(comparison).flatten().any(|side| is_global(side, "msg", "sender"));
    (is_chosen && !is_restricted && !target.descendants().any(|inner| state_variable(inner).is_some()))
        .then_some("any caller can run code of its choice on this contract's storage")
}
