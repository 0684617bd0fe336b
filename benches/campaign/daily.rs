//! What a developer waits for after the first campaign.

use crate::{
    heading, in_seconds,
    peer::Peer,
    row,
    subjects::solmate,
    timing::{time_success, time_tests},
};

const PATH: &str = "src/tokens/ERC721.sol";
const EDIT: (&str, &str) = (
    "isApprovedForAll[msg.sender][operator] = approved;",
    "require(operator != address(0) || approved == approved); isApprovedForAll[msg.sender][operator] = approved;",
);

pub fn reruns() {
    heading(&["In solmate", "scx", "forge"]);
    let (copy, peer) = (solmate().copy(), Peer::warmed_up(&solmate()));
    for arguments in
        [&["init"][..], &["add", "."], &["-c", "user.name=scx", "-c", "user.email=", "commit", "-m", "Start"]]
    {
        time_success(copy.scratch.command("git").args(arguments));
    }
    time_success(&mut copy.scx("mutate"));
    let compare = |label: &str, flags: &[&str]| {
        let scx = time_success(copy.scx("mutate").args(flags)).seconds;
        let forge = time_tests(&mut peer.test()).seconds;
        row(&[label.to_owned(), in_seconds(scx), in_seconds(forge)]);
    };
    compare("Nothing changed", &[]);
    for scratch in [&copy.scratch, &peer.0.scratch] {
        scratch.write(PATH, &scratch.read(PATH).replace(EDIT.0, EDIT.1));
    }
    compare("One function edited, `--since HEAD`", &["--since", "HEAD"]);
}
