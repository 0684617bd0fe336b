use std::path::Path;

use crate::support::{Ran, Scratch, tool};

#[track_caller]
fn assert_resolves_as_forge(root: &Path, variables: &[(&str, &str)]) {
    let scratch = Scratch::empty();
    let config = |mut command: std::process::Command| {
        Ran::of(command.args(["config", "--json"]).current_dir(root).envs(variables.iter().copied())).exits(0).json()
    };
    let (ours, forges) = (config(scratch.scx_command()), config(scratch.command("forge")));
    for (key, value) in ours.as_object().unwrap() {
        assert_eq!(value, &forges[key], "`{key}` in {} with {variables:?}", root.display());
    }
}

#[test]
fn real_projects_resolve_as_in_forge() {
    for project in ["", "lib/solmate", "lib/openzeppelin-contracts", "lib/forge-std"] {
        assert_resolves_as_forge(&tool("v4-core").join(project), &[]);
    }
    assert_resolves_as_forge(&tool("v4-core"), &[("FOUNDRY_PROFILE", "debug"), ("FOUNDRY_SOLC", "0.8.28")]);
}

#[test]
fn profiles_variables_and_remappings_layer_as_in_forge() {
    let project = Scratch::with_files(&[
        ("remappings.txt", "a/=lib/a/from-file/\r\n\r\nsrc/x:c/=lib/c/\r\n"),
        ("base.toml", "[profile.ci]\nskip = ['Base.sol']\nbytecode_hash = 'none'\n"),
        ("lib/a/src/A.sol", ""),
        ("lib/b/foundry.toml", "[profile.default]\nsrc = 'code'\nremappings = ['d/=deps/d/']\n"),
        ("lib/b/code/B.sol", ""),
        ("node_modules/@scope/pkg/contracts/P.sol", ""),
        ("contracts/C.sol", ""),
    ]);
    project.write(
        "foundry.toml",
        "[profile.default]\nsolc_version = '0.8.19'\noptimizer-runs = 7\nremappings = ['a/=lib/a/from-config/', 'e/=e/']\n\
         [profile.default.optimizer_details]\nyul = false\n\
         [profile.ci]\nextends = 'base.toml'\nvia_ir = true\nskip = ['Own.sol']\nevm_version = 'london'\n\
         [external.scx]\noperators = ['ROR']\n",
    );
    assert_resolves_as_forge(&project.root, &[]);
    assert_resolves_as_forge(&project.root, &[("FOUNDRY_PROFILE", "ci")]);
    assert_resolves_as_forge(
        &project.root,
        &[("FOUNDRY_OPTIMIZER", "false"), ("FOUNDRY_TEST", "checks"), ("FOUNDRY_REMAPPINGS", "a/=lib/a/from-env/")],
    );
    project.write(".env", "FOUNDRY_OPTIMIZER_RUNS=99\n");
    assert_resolves_as_forge(&project.root, &[]);
}

#[test]
fn bad_settings_are_named_by_place() {
    let project = Scratch::empty();
    project.scx(&["config"]).exits(2).says("no foundry.toml");
    project.write("foundry.toml", "[profile.default]\nsrc = 'src\n");
    project.scx(&["config"]).exits(2).says("foundry.toml:2:").says("invalid TOML");
    project.write("foundry.toml", "[profile.default]\n\noptimizer_runs = 'many'\n");
    project.scx(&["config"]).exits(2).says("foundry.toml:3: bad value for `optimizer_runs`");
    project.write("foundry.toml", "");
    Ran::of(project.scx_command().arg("config").env("FOUNDRY_VIA_IR", "maybe"))
        .exits(2)
        .says("FOUNDRY_VIA_IR: bad value");
    project.write("remappings.txt", "a/=b/\nnonsense\n");
    project.scx(&["config"]).exits(2).says("remappings.txt:2: bad remapping");
}
