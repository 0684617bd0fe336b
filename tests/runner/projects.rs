//! Projects of other shapes.

use crate::support::{Scratch, solc};

#[test]
fn tests_run_across_compilers_profiles_and_kinds_of_dependency() {
    let project = Scratch::empty();
    let outside = Scratch::empty();
    let library =
        |name: &str| format!("library {name} {{ function one() internal pure returns (uint256) {{ return 1; }} }}");
    outside.write("src/Linked.sol", &library("Linked"));
    project.write("node_modules/@scope/package/Packaged.sol", &library("Packaged"));
    project.write("dependencies/soldeer-1.0.0/src/Fetched.sol", &library("Fetched"));
    std::fs::create_dir(project.root.join("lib")).unwrap();
    std::os::unix::fs::symlink(&outside.root, project.root.join("lib/linked")).unwrap();
    project.write("remappings.txt", "soldeer/=dependencies/soldeer-1.0.0/src/\n");
    project.write(
        "foundry.toml",
        "[profile.default]\nlibs = ['lib', 'node_modules', 'dependencies']\nevm_version = 'cancun'\n\
         additional_compiler_profiles = [{ name = 'ir', via_ir = true, optimizer = true }]\n\
         compilation_restrictions = [{ paths = 'test/New.t.sol', via_ir = true }]\n",
    );
    project.write(
        "src/Old.sol",
        "pragma solidity 0.6.12; contract Old { function down(uint x) external pure returns (uint) { return x - 1; } }",
    );
    project.write(
        "test/Old.t.sol",
        "pragma solidity 0.6.12; import '../src/Old.sol';
         contract OldTest { function test_wraps() public { assert(new Old().down(0) == uint(-1)); } }",
    );
    let seventeen: Vec<_> = (0..17).map(|index| format!("a{index}")).collect();
    project.write(
        "test/New.t.sol",
        &format!(
            "pragma solidity 0.8.28;
             import '@scope/package/Packaged.sol'; import 'soldeer/Fetched.sol'; import 'linked/Linked.sol';
             interface Vm {{ function deployCode(string calldata) external returns (Down); }}
             interface Down {{ function down(uint) external returns (uint); }}
             contract NewTest {{
                 function test_deep(uint8 {}) public pure {{ require(uint256(0) + {} < 4352); }}
                 function test_all() public {{
                     Down old = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D).deployCode(\"Old.sol\");
                     require(old.down(Packaged.one() + Fetched.one() + Linked.one()) == 2);
                 }}
             }}",
            seventeen.join(", uint8 "),
            seventeen.join(" + "),
        ),
    );
    ["0.6.12", "0.8.28"].into_iter().for_each(|version| drop(solc(version)));
    project.scx(&["test"]).exits(0).prints("3 passed");
    project.scx(&["test", "--mc", "New"]).exits(0).prints("2 passed");
}
