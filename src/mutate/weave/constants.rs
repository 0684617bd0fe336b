//! Switches in constants.
//!
//! A constant's initialiser may call no function, but it may name a library's address, which the
//! optimizer cannot see through. Linking then puts a probe where that address would be pushed.

use alloy_primitives::U256;
use revm::bytecode::opcode::{CALLDATALOAD, JUMPDEST, PUSH16};

use crate::{
    evm::marker,
    mutate::{
        change::{Change, Form},
        semantics::numbers::{refold, value_of, word},
    },
    project::Code,
    syntax::{Kind, Node, Type},
};

const LIBRARY_PREFIX: &str = "$ScxConstant";

/// The library whose address stands for the variant that is on at a site.
pub fn library(site: u32) -> String {
    format!("{LIBRARY_PREFIX}{site}")
}

/// Replaces each push of such an address with code of the same length that reads the switch.
pub fn link(code: &mut Code) {
    let site_of = |name: &str| name.strip_prefix(LIBRARY_PREFIX)?.parse::<u32>().ok();
    let mut bytes = None;
    for link in code.links.extract_if(.., |link| site_of(&link.name).is_some()) {
        let marker = marker(site_of(&link.name).unwrap_or_default()).to::<u128>().to_be_bytes();
        let probe = [&[PUSH16], &marker[..], &[CALLDATALOAD], &[JUMPDEST; 3]].concat();
        for offset in link.offsets {
            bytes.get_or_insert_with(|| code.bytes.to_vec())[offset - 1..][..probe.len()].copy_from_slice(&probe);
        }
    }
    if let Some(bytes) = bytes {
        code.bytes = bytes.into();
    }
}

/// The initialiser that a name stands for, through any constants that only name another.
fn initialiser(mut constant: Node<'_>) -> Option<Node<'_>> {
    loop {
        let value = constant.child("value").filter(|_| constant.flag("constant"))?;
        match value.declaration() {
            Some(aliased) => constant = aliased,
            None => return Some(value),
        }
    }
}

/// Each name in an assembly block that stands for a constant, with that constant's initialiser.
pub fn uses_in_assembly(assembly: Node<'_>) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
    let references = assembly.attribute("externalReferences").and_then(|list| list.as_array()).into_iter().flatten();
    references.filter_map(move |reference| {
        let value = initialiser(assembly.ast().node(reference["declaration"].as_i64()?)?)?;
        let start: usize = reference["src"].as_str()?.split(':').next()?.parse().ok()?;
        Some((assembly.descendants().find(|name| name.is(Kind::YulIdentifier) && name.span().start == start)?, value))
    })
}

/// The word that assembly sees for an initialiser, as written or with a change. Assembly takes only plain numbers.
pub fn word_in_assembly(value: Node, change: Option<&Change>) -> Option<U256> {
    let number = match change {
        Some(&Change { node, form: Form::Number(number), .. }) => refold(node, number)?,
        Some(_) => return None,
        None => value_of(value)?,
    };
    match value.parent()?.ty() {
        Type::FixedBytes(size) => Some(word(number) << (256 - 8 * usize::from(size))),
        _ => Some(word(number)),
    }
}

/// An initialiser that is not made of numbers alone may be switched only if no assembly names it.
/// A use as an array's length, or in a file that was not analysed, shows as an error in the woven build.
pub fn can_switch(change: &Change, value: Node) -> bool {
    let blocks = value.ast().roots().flat_map(Node::descendants).filter(|node| node.is(Kind::InlineAssembly));
    word_in_assembly(value, Some(change)).is_some() || !blocks.flat_map(uses_in_assembly).any(|(_, used)| used == value)
}
