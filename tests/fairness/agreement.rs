//! SPIN and the evm engine on random contracts and specs. `SCX_SEED` and `SCX_CONTRACTS` make other and longer runs.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{properties, support::Scratch};

struct Writer(Xoshiro256PlusPlus);

impl Writer {
    /// One of some patterns, with each `<kind>` in it filled in. Earlier patterns end the recursion.
    fn any(&mut self, kind: &str, depth: usize) -> String {
        let (plain, patterns): (usize, &[&str]) = match kind {
            "n" => (
                6,
                &[
                    "a",
                    "b",
                    "m[alice]",
                    "m[last]",
                    "uint256(1)",
                    "uint256(2)",
                    "(<n> + <n>)",
                    "(<n> * <n> % 3)",
                    "(<c> ? <n> : <n>)",
                ],
            ),
            "c" => (
                5,
                &[
                    "f",
                    "a == b",
                    "a > 0",
                    "last == alice",
                    "address(this).balance > 1",
                    "<n> < <n>",
                    "(<c> && <c>)",
                    "(<c> || <c>)",
                    "!(<c>)",
                ],
            ),
            "s" => (
                9,
                &[
                    "a = (<n> + x) % 3;",
                    "b = (b + 1) % 3;",
                    "f = <c>;",
                    "m[msg.sender] = <n> % 3;",
                    "last = msg.sender;",
                    "a -= x;",
                    "require(<c>);",
                    "if (address(this).balance > 1) f = payable(last).send(1);",
                    "require(block.timestamp >= 5 || <c>);",
                    "if (<c>) { <s> } else { <s> }",
                    "if (<c>) { <s> return; }",
                    "for (uint256 i; i < x; i++) { b = (b + a) % 3; if (<c>) break; }",
                    "payable(msg.sender).transfer(x);",
                ],
            ),
            "f" => (2, &["f0", "f1"]),
            "t" => (
                2,
                &[
                    "<> (<c>)",
                    "[] (<c>)",
                    "[] <> (<c>)",
                    "<> [] (<c>)",
                    "(<c>) U (<c>)",
                    "(<c>) W (<c>)",
                    "[] ((<c>) -> <> (<c>))",
                    "(<t>) || (<t>)",
                    "!(<t>)",
                ],
            ),
            "x" => (3, &["{0, 1}", "{1, 2}", "a"]),
            "d" => (
                5,
                &[
                    "receiver bob rejects",
                    "assume alice eventually calls <f>",
                    "assume bob eventually calls <f>",
                    "forced {1} times 1",
                    "wait {3} times 2",
                ],
            ),
            _ => (
                9,
                &[
                    "always @: (<c>) || (<c>) || (<c>)",
                    "ensures @ on <f>: old(<n>) <= <n> + 1",
                    "ensures @ on <f>: seen(a) == old(a) || gained(msg.sender) > 0",
                    "succeeds @ on <f>: <c>",
                    "reverts @ on <f>: (<c>) && x > 1",
                    "ltl @: <t>",
                    "ltl @: <t>",
                    "ctl @: E[] (<c>)",
                    "ctl @: (<c>) --> (<c>)",
                ],
            ),
        };
        let mut text = patterns[self.0.random_range(0..if depth > 2 { plain } else { patterns.len() })].to_owned();
        while let Some(hole) = ["<n>", "<c>", "<s>", "<f>", "<t>"].into_iter().find(|hole| text.contains(hole)) {
            text = text.replacen(hole, &self.any(&hole[1..2], depth + 1), 1);
        }
        text
    }

    fn contract(&mut self, number: u64) -> String {
        let mut directives = vec!["actors alice, bob".to_owned(), "deploy() value 3".to_owned()];
        directives.extend((0..2).map(|function| format!("call f{function}({})", self.any("x", 0))));
        directives.extend(std::collections::BTreeSet::from_iter((0..3).map(|_| self.any("d", 0))));
        directives.extend((0..6).map(|property| self.any("p", 0).replace('@', &format!("p{property}"))));
        let functions = (0..2).map(|function| {
            format!(
                "    function f{function}(uint256 x) external {{ {} }}\n",
                [0; 3].map(|_| self.any("s", 0)).join(" ")
            )
        });
        // The code has no actors' names.
        let functions = String::from_iter(functions).replace("alice", "first");
        let state = "uint256 a; uint256 b; bool f; address first = msg.sender; address last = msg.sender; mapping(address => uint256) m;";
        let tags = String::from_iter(directives.iter().map(|directive| format!("/// @custom:fairness {directive}\n")));
        format!("{tags}contract C{number} {{\n    {state}\n    constructor() payable {{}}\n{functions}}}\n")
    }
}

#[test]
fn spin_and_the_evm_engine_agree_on_random_contracts() {
    let setting = |name: &str, default: u64| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (mut writer, count) =
        (Writer(Xoshiro256PlusPlus::seed_from_u64(setting("SCX_SEED", 1))), setting("SCX_CONTRACTS", 8));
    let source = String::from_iter((0..count).map(|number| writer.contract(number)));
    let scratch = Scratch::with_files(&[("src/Random.sol", &source)]);
    let [spin, evm] =
        ["spin", "evm"].map(|engine| scratch.scx(&["fairness", "--json", "--engine", engine]).exits(1).json());
    for ((name, by_spin), (_, by_evm)) in properties(&spin).into_iter().zip(properties(&evm)) {
        assert!(
            by_spin["verdict"] == by_evm["verdict"] && by_spin["engine"] == "spin",
            "{name}: {} against {}: {}\n{source}",
            by_spin["verdict"],
            by_evm["verdict"],
            by_spin["reason"]
        );
    }
    let holding = properties(&spin).into_iter().filter(|(_, property)| property["verdict"] == "holds").count() as u64;
    assert!(properties(&spin).len() as u64 == 6 * count && holding > count / 2, "only {holding} properties hold");
}
