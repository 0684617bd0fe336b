//! Forks of an anvil on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use scx::evm::Endpoints;
use serde_json::{Value, json};

use crate::{
    parity::{assert_alike, results},
    support::{Scratch, copy_folder, repository, tool},
};

struct Anvil {
    process: Child,
    url: String,
}

impl Anvil {
    fn start() -> Self {
        let mut command = Command::new(tool("bin/anvil"));
        let mut process =
            command.args(["--port", "0", "--no-mining", "--chain-id", "777"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let address = lines.find_map(|line| Some(line.strip_prefix("Listening on ")?.to_owned())).unwrap();
        std::thread::spawn(move || lines.count());
        Self { process, url: format!("http://{address}") }
    }

    fn send(&self, method: &str, parameters: Value) -> Value {
        Endpoints::default().endpoint(&self.url).unwrap().request(method, parameters).unwrap()
    }

    /// Mines a block of payments to the fixtures' `ALICE`, and returns the last one's hash.
    fn pay(&self, amounts: &[&str]) -> Value {
        let from = &self.send("eth_accounts", json!([]))[0];
        let to = "0x00000000000000000000000000000000000a11ce";
        let pay = |value| self.send("eth_sendTransaction", json!([{ "from": from, "to": to, "value": value }]));
        let mut hashes: Vec<_> = amounts.iter().map(pay).collect();
        self.send("evm_mine", json!([]));
        hashes.pop().unwrap()
    }
}

impl Drop for Anvil {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn fork_cheatcodes_and_the_fork_flag_give_what_forge_gives() {
    let anvil = Anvil::start();
    let remote = "0x000000000000000000000000000000000000c0de";
    anvil.send("anvil_setCode", json!([remote, "0x5f545f5260205ff3"]));
    anvil.send("anvil_setStorageAt", json!([remote, "0x0", format!("0x{:064x}", 42)]));
    anvil.pay(&["0x5"]);
    let last = anvil.pay(&["0x6", "0x7"]);

    let project = Scratch::copy_of("tests/runner/fixtures/forks").with_forge_std();
    copy_folder(&repository().join("tests/runner/fixtures/parity/src"), &project.root.join("src"));
    project.write("test/Base.sol", include_str!("fixtures/parity/test/Base.sol"));
    let settings =
        "[profile.default]\nsolc = '0.8.28'\nno_storage_caching = true\n[rpc_endpoints]\nlocal = '${NODE}'\n";
    project.write("foundry.toml", settings);
    project.write(".env", &format!("NODE={}\nLAST_TRANSACTION={last}\n", anvil.url));
    for flags in [&[][..], &["--fork-url", "local", "--fork-block-number", "1", "--match-contract", "Flag"]] {
        let arguments = [&["test", "--json", "-vv"], flags].concat();
        assert!(assert_alike(&project.scx(&arguments), &project.forge(&arguments)) > 0);
    }
}

#[test]
fn an_endpoint_that_fails_gives_no_verdict_even_if_the_test_catches_it_and_its_key_is_not_shown() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/very-secret-key", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in server.incoming().map(Result::unwrap) {
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            stream.write_all(b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").unwrap();
        }
    });
    let test = r#"
        interface Vm {
            function createSelectFork(string calldata) external returns (uint256);
            function rpcUrl(string calldata) external returns (string memory);
        }
        contract T {
            Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
            function test_catches() public { try vm.createSelectFork("node") {} catch {} }
            function test_tells() public { revert(vm.rpcUrl("node")); }
        }"#;
    let project = Scratch::with_files(&[("test/T.t.sol", test)]);
    project.write("foundry.toml", &format!("{}[rpc_endpoints]\nnode = '{url}'\n", project.read("foundry.toml")));
    let ran = project.scx(&["test", "--json"]);
    assert!(!format!("{ran:?}").contains("very-secret-key"));
    assert_eq!(Vec::from_iter(results(&ran).into_values().map(|result| result.0)), ["Unsupported", "Failure"]);
    project.scx(&["test", "--mt", "catches"]).exits(4).prints("HTTP status 401");
}
