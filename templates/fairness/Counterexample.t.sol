// SPDX-License-Identifier: UNLICENSED
pragma solidity >=0.6.2;
pragma experimental ABIEncoderV2;

// Written by `scx fairness` for {{ contract }} in {{ path }}. Copy it into the test folder.
//
//   {{ text }}
//
// {{ summary }}
//
{% if steps_back %}
// The test fails while this run breaks the property. It passes once the property holds throughout its last call, or a call is refused.
{% elif is_judged %}
// The test fails while this run breaks the property. It passes once the property holds at its end, or a call is refused.
{% else %}
// The test fails while this run goes exactly as it did. It passes once a call or the state at the end is different.
{% if is_lapse %}
// It cannot evaluate the property inside the last call, so a fix that changes only those moments leaves it failing.
{% endif %}
{% endif %}

IMPORTS

interface ScxVm {
    function prank(address sender, address origin) external;
    function deal(address account, uint256 balance) external;
    function warp(uint256 timestamp) external;
    function roll(uint256 number) external;
    function etch(address account, bytes calldata code) external;
    function load(address account, bytes32 slot) external view returns (bytes32);
{% if steps_back %}
    function store(address account, bytes32 slot, bytes32 value) external;
    function startStateDiffRecording() external;
    function stopAndReturnStateDiff() external returns (AccountAccess[] memory);

    struct StorageAccess { address account; bytes32 slot; bool isWrite; bytes32 previousValue; bytes32 newValue; bool reverted; }
    struct AccountAccess {
        uint256 forkId; uint256 chainId; uint8 kind; address account; address accessor; bool initialized;
        uint256 oldBalance; uint256 newBalance; bytes deployedCode; uint256 value; bytes data; bool reverted;
        StorageAccess[] storageAccesses;
    }
{% endif %}
}
{% if needs_balances %}

interface ScxLedger {
    function gained(address account) external view returns (int256);
    function net(address account) external view returns (int256);
}
{% endif %}
{% if is_judged %}

// The contract, with the property's expressions as functions.
contract ScxReader is {{ base }} {
    {{ constructor }}
{% for function in functions %}

    {{ function }}
{% endfor %}
}
{% endif %}
{% if has_receivers %}

// Stands in for an actor during one call, and takes each payment as it was told to.
contract ScxReceiver {
    enum Way { Accept, Reject, Forward, Reenter, Force }
    struct Reaction { Way way; address target; uint256 value; bytes data; }

    bool rejects;
    uint256 next;
    Reaction[] script;

    function accept() external { script.push(Reaction(Way.Accept, address(0), 0, "")); }
    function reject() external { script.push(Reaction(Way.Reject, address(0), 0, "")); rejects = true; }
    function forward(address to) external { script.push(Reaction(Way.Forward, to, 0, "")); }
    function reenter(address to, uint256 value, bytes memory data) external { script.push(Reaction(Way.Reenter, to, value, data)); }
    function force(address into) external { script.push(Reaction(Way.Force, into, 1, "")); }
    function forget() external { delete script; next = 0; rejects = false; }

    receive() external payable {
        if (gasleft() <= 2300) return require(!rejects);
        if (next == script.length) return;
        Reaction memory reaction = script[next++];
        if (reaction.way == Way.Force) {
            // A contract that self-destructs at once, in favour of the target
            bytes memory code = abi.encodePacked(hex"73", reaction.target, hex"ff");
            assembly { pop(create(1, add(code, 32), mload(code))) }
            reaction = script[next++];
        }
        require(reaction.way != Way.Reject);
        if (reaction.way == Way.Accept) return;
        (bool done,) = reaction.target.call{value: reaction.way == Way.Forward ? msg.value : reaction.value}(reaction.data);
        done;
    }
}
{% endif %}

contract {{ contract }}_{{ name }}_Test {% if setup %}is {{ setup }} {% endif %}{
    ScxVm constant SCX_VM = ScxVm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
{% for party in parties %}
{% if party.address %}
    address payable constant {{ party.name }} = payable({{ party.address }});
{% else %}
    address payable {{ party.name }};
{% endif %}
{% endfor %}
{% if needs_balances %}
    mapping(address => uint256) scxFirst;
    mapping(address => uint256) scxBefore;
{% endif %}
{% if steps_back %}

    // A payment if it has an amount, else a write
    struct ScxChange { address account; address payer; uint256 amount; bytes32 slot; bytes32 previous; }
    ScxChange[] scxChanges;
{% endif %}

    function test_{{ name }}() public {
{% for party in parties if party.is_actor %}
        if ({{ party.name }}.balance == 0) SCX_VM.deal({{ party.name }}, {{ funds }});
{% endfor %}
{% if needs_balances %}
        scxNoteBalances(scxFirst);
{% endif %}
{% if not setup %}
        SCX_VM.warp({{ start_time }});
        SCX_VM.roll(1);
{% endif %}
{% for line in deployments %}
        {{ line }}
{% endfor %}

{% for line in body %}
{{ "        " ~ line if line else "" }}
{% endfor %}
    }

    function scxSend(address from, address to, uint256 value, bytes memory data) internal returns (bool succeeded) {
        SCX_VM.prank(from, from);
        (succeeded,) = to.call{value: value}(data);
    }
{% if not setup %}

    function scxDeploy(address from, uint256 value, bytes memory code) internal returns (address payable deployed) {
        SCX_VM.prank(from, from);
        assembly {
            deployed := create(value, add(code, 32), mload(code))
        }
        require(deployed != address(0), "the deployment fails");
    }
{% endif %}
{% if steps_back %}

    function scxNoteChanges() internal {
        ScxVm.AccountAccess[] memory accesses = SCX_VM.stopAndReturnStateDiff();
        for (uint256 i; i < accesses.length; i++) {
            ScxVm.AccountAccess memory access = accesses[i];
            // A call, a creation or a selfdestruct
            bool pays = access.value > 0 && (access.kind == 0 || access.kind == 4 || access.kind == 5);
            if (pays && !access.reverted) scxChanges.push(ScxChange(access.account, access.accessor, access.value, 0, 0));
            for (uint256 j; j < access.storageAccesses.length; j++) {
                ScxVm.StorageAccess memory word = access.storageAccesses[j];
                if (word.isWrite && !word.reverted) scxChanges.push(ScxChange(word.account, address(0), 0, word.slot, word.previousValue));
            }
        }
    }

    function scxUndoChange() internal returns (bool) {
        if (scxChanges.length == 0) return false;
        ScxChange memory change = scxChanges[scxChanges.length - 1];
        scxChanges.pop();
        if (change.amount == 0) {
            SCX_VM.store(change.account, change.slot, change.previous);
        } else {
            SCX_VM.deal(change.account, change.account.balance - change.amount);
            SCX_VM.deal(change.payer, change.payer.balance + change.amount);
        }
        return true;
    }
{% endif %}
{% if not is_judged %}

    function scxLoad(address account, uint256 slot) internal view returns (uint256) {
        return uint256(SCX_VM.load(account, bytes32(slot)));
    }
{% endif %}
{% if needs_balances %}

    function scxNoteBalances(mapping(address => uint256) storage balances) internal {
        balances[address(0)] = address(0).balance;
{% for party in parties %}
        balances[{{ party.name }}] = {{ party.name }}.balance;
{% endfor %}
    }

    function gained(address account) external view returns (int256) {
        return int256(account.balance) - int256(scxBefore[account]);
    }

    function net(address account) external view returns (int256) {
        return int256(account.balance) - int256(scxFirst[account]);
    }
{% endif %}
}
