//! The cheatcodes and assertions that a project's test base has.

use alloy_json_abi::StateMutability;

use crate::{
    mutate::{
        semantics::shapes::variables,
        suggest::scene::catalogue::{members, type_definition},
    },
    syntax::{Kind, Node},
};

/// A cheatcode, with how to declare it where the base has not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cheat {
    pub name: &'static str,
    types: &'static [&'static str],
    pub declaration: &'static str,
}

const fn cheat(name: &'static str, types: &'static [&'static str], declaration: &'static str) -> Cheat {
    Cheat { name, types, declaration }
}

pub const CHAIN_ID: Cheat = cheat("chainId", &["uint256"], "(uint256 id) external");
pub const DEAL: Cheat = cheat("deal", &["address", "uint256"], "(address account, uint256 balance) external");
pub const EXPECT_EMIT: Cheat = cheat(
    "expectEmit",
    &["bool", "bool", "bool", "bool", "address"],
    "(bool topic1, bool topic2, bool topic3, bool data, address emitter) external",
);
pub const EXPECT_ANY_EMIT: Cheat =
    cheat("expectEmit", &["bool"; 4], "(bool topic1, bool topic2, bool topic3, bool data) external");
pub const EXPECT_REVERT: Cheat = cheat("expectRevert", &["bytes"], "(bytes calldata reason) external");
pub const GET_RECORDED_LOGS: Cheat = cheat("getRecordedLogs", &[], "() external returns (Log[] memory logs)");
pub const PRANK: Cheat = cheat("prank", &["address"], "(address sender) external");
pub const RECORD_LOGS: Cheat = cheat("recordLogs", &[], "() external");
pub const ROLL: Cheat = cheat("roll", &["uint256"], "(uint256 number) external");
pub const STOP_PRANK: Cheat = cheat("stopPrank", &[], "() external");
pub const WARP: Cheat = cheat("warp", &["uint256"], "(uint256 timestamp) external");

#[derive(Clone, Copy)]
pub struct Toolbox<'a>(pub Option<Node<'a>>);

impl<'a> Toolbox<'a> {
    pub fn members(self) -> impl Iterator<Item = Node<'a>> {
        self.0.into_iter().flat_map(members)
    }

    /// The variable that has a cheatcode, such as `vm`.
    pub fn holder_of(self, cheat: Cheat) -> Option<&'a str> {
        let has_it = |variable: &Node| {
            let ty = type_definition(*variable).filter(|_| variable.is(Kind::VariableDeclaration));
            ty.is_some_and(|ty| {
                function(ty, cheat.name, cheat.types).is_some() && function(ty, WARP.name, WARP.types).is_some()
                    || function(ty, cheat.name, cheat.types).is_some() && matches!(variable.name(), "vm" | "hevm")
            })
        };
        self.members().find(has_it).map(Node::name)
    }

    /// What an assertion may do, if the base has it.
    pub fn assertion(self, name: &str, types: &[&str]) -> Option<StateMutability> {
        Some(match function(self.0?, name, types)?.string("stateMutability") {
            "pure" => StateMutability::Pure,
            "view" => StateMutability::View,
            _ => StateMutability::NonPayable,
        })
    }
}

fn function<'a>(contract: Node<'a>, name: &str, types: &[&str]) -> Option<Node<'a>> {
    let takes_them = |function| variables(function, "parameters").map(Node::type_string).eq(types.iter().copied());
    members(contract).find(|&member| member.is(Kind::FunctionDefinition) && member.name() == name && takes_them(member))
}
