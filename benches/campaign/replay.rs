//! Turns a kill by fuzzing into a unit test that forge can run.

use alloy_primitives::hex;
use scx::{
    mutate::results::{FailingCall, MutantResult},
    suite::VM,
};

use crate::{subjects::Copy, support::Ran, timing::time};

pub struct Replay<'a> {
    path: &'a str,
    contract: String,
}

impl<'a> Replay<'a> {
    /// Nothing for a mutant that no drawn input killed.
    pub fn of(mutant: &'a MutantResult) -> Option<Self> {
        let [path, suite, test] = mutant.killed_by.first()?.split(':').collect::<Vec<_>>()[..] else {
            unreachable!("a test's id")
        };
        let (calls, input) = match &mutant.failing_input {
            Some(input) => (String::new(), format!("hex'{}'", input.trim_start_matches("0x"))),
            None if mutant.failing_calls.is_empty() => return None,
            None => (mutant.failing_calls.iter().map(send).collect(), format!("abi.encodeWithSignature('{test}')")),
        };
        let contract = format!(
            "contract ScxReplay{} is {suite} {{ function test_scxReplay() public {{ {calls}
                (bool passed, bytes memory output) = address(this).delegatecall({input});
                require(passed || keccak256(output) == keccak256('FOUNDRY::ASSUME')); }} }}",
            mutant.id.replace(|c: char| !c.is_alphanumeric(), "_")
        );
        Some(Self { path, contract })
    }
}

/// Runs them under forge, and counts those that fail.
pub fn failures(copy: &Copy, replays: &[Replay]) -> usize {
    let originals: Vec<_> = replays.iter().map(|replay| (replay.path, copy.scratch.read(replay.path))).collect();
    for Replay { path, contract } in replays {
        copy.scratch.write(path, &format!("{}\n{contract}", copy.scratch.read(path)));
    }
    let mut forge = copy.forge_test();
    forge.args(["--match-test", "test_scxReplay"]).env("FOUNDRY_DYNAMIC_TEST_LINKING", "true");
    let Ran { stdout, stderr, .. } = time(&mut forge).ran;
    originals.iter().for_each(|(path, text)| copy.scratch.write(path, text));
    // forge lists the failures a second time.
    let results = stdout.split("Failing tests:").next().unwrap_or_default();
    let [passed, failed] = ["[PASS", "[FAIL"].map(|mark| results.matches(mark).count());
    assert_eq!(passed + failed, replays.len(), "{stdout}{stderr}");
    failed
}

fn send(call: &FailingCall) -> String {
    let cheat = |call: String| format!("{VM}.call(abi.encodeWithSignature({call}));");
    let FailingCall { sender, target, calldata, seconds, blocks } = call;
    [
        cheat(format!("'warp(uint256)', block.timestamp + {seconds}")),
        cheat(format!("'roll(uint256)', block.number + {blocks}")),
        cheat(format!("'prank(address,address)', {sender}, {sender}")),
        format!("{target}.call(hex'{}');", hex::encode(calldata)),
    ]
    .concat()
}
