//! `scx report` on the shards of a campaign.

use scx::mutate::results::{Report, Shard};

use crate::{sample::bank, support::Scratch};

fn shard(index: usize, count: usize) -> Report {
    let mut report = bank();
    report.scx.shard = Some(Shard { index, count });
    for file in report.files.values_mut() {
        file.mutants = file.mutants.iter().skip(index - 1).step_by(count).cloned().collect();
    }
    report
}

#[test]
fn shards_merge_in_any_order_into_the_whole_report() {
    let scratch = Scratch::empty();
    (1..=3).for_each(|index| scratch.save(&format!("{index}.json"), &shard(index, 3)));
    let merge = |files: [&str; 3]| scratch.scx(&[&["report", "--json"][..], &files].concat()).exits(4).stdout;
    let printed = merge(["3.json", "1.json", "2.json"]);
    assert_eq!(printed, merge(["1.json", "2.json", "3.json"]));
    let mut merged: Report = serde_json::from_str(&printed).unwrap();
    assert_eq!((merged.scx.cost.builds, merged.scx.cost.run_seconds), (3, 1.5));
    merged.scx.cost = bank().scx.cost;
    // Mutants of one place have no order of their own.
    merged.files.values_mut().for_each(|file| file.mutants.sort_by_key(|mutant| mutant.id.clone()));
    assert_eq!(merged, bank());
}

#[test]
fn shards_that_are_missing_repeated_or_of_another_campaign_are_refused() {
    let scratch = Scratch::empty();
    let changed = |change: fn(&mut Report)| {
        let mut report = shard(2, 2);
        change(&mut report);
        report
    };
    scratch.save("a.json", &shard(1, 2));
    scratch.scx(&["report", "a.json"]).exits(2).says("only 1 of 2 shards were given; missing: 2/2");
    for (other, refusal) in [
        (shard(1, 2), "a.json and b.json are both shard 1 of 2"),
        (shard(2, 3), "a.json is one of 2 shards, but b.json is one of 3"),
        (shard(3, 2), "b.json claims to be shard 3 of 2"),
        (bank(), "b.json is a whole report"),
        (changed(|report| report.scx.fingerprint.push('2')), "a.json and b.json are from different sources"),
        (
            changed(|report| report.files.values_mut().for_each(|file| file.source.push(' '))),
            "text of src/Bank.sol differs",
        ),
        (changed(|report| report.files = bank().files), "mutant m1 is in another shard too"),
    ] {
        scratch.save("b.json", &other);
        assert_eq!(scratch.scx(&["report", "a.json", "b.json"]).exits(2).says(refusal).stdout, "");
    }
}
