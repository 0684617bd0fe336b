use std::{cell::RefCell, rc::Rc};

use alloy_primitives::{Address, Bytes, U256, hex};

use super::*;

const USER: Address = Address::repeat_byte(0xaa);
const CONTRACT: Address = Address::repeat_byte(0xcc);

fn world_with(code: &str) -> World {
    let mut world = World::default();
    world.edit(CONTRACT, |account| account.code = Bytecode::new_legacy(hex::decode(code).unwrap().into()));
    world
}

fn machine(code: &str) -> Evm {
    let mut evm = Evm::default();
    evm.load(&world_with(code), &Env::default());
    evm
}

fn call(evm: &mut Evm) -> Reply {
    evm.call(USER, CONTRACT, U256::ZERO, Bytes::new())
}

#[test]
fn a_world_is_unchanged_by_the_transactions_that_start_from_it() {
    let increment = "60015f54015f55";
    let mut evm = machine(increment);
    assert_eq!([call(&mut evm).gas_used(), call(&mut evm).gas_used()], [43_110, 26_010]);
    assert_eq!(evm.state.world().slot(CONTRACT, U256::ZERO), Ok(U256::from(2)));
    assert_eq!(*evm.state.loaded(), world_with(increment));
}

#[test]
fn a_rolled_back_transaction_leaves_an_equal_world() {
    let mut evm = machine("60015f555f5f5ff0");
    assert!(evm.execute(USER, Some(CONTRACT), U256::ZERO, Bytes::new(), &mut ()).is_ok());
    evm.state.set_balance(USER, U256::ONE);
    assert_ne!(evm.state.world(), *evm.state.loaded());
    evm.state.roll_back();
    assert_eq!(evm.state.world(), *evm.state.loaded());
}

#[test]
fn markers_reach_the_probe_and_do_nothing_without_one() {
    struct Recorder(Vec<(u32, U256, U256)>);
    impl Probe for Recorder {
        fn read(&mut self, site: u32) -> u64 {
            u64::from(site) + 1
        }
        fn report(&mut self, site: u32, a: U256, b: U256) {
            self.0.push((site, a, b));
        }
    }
    let mut evm = machine(&format!("6f{1:x}6009186f{0:x}356f{1:x}3e", marker(6), marker(u32::MAX)));
    assert!(call(&mut evm).is_ok());
    let recorder = Rc::new(RefCell::new(Recorder(Vec::new())));
    evm.probe = Some(recorder.clone());
    assert!(call(&mut evm).is_ok());
    assert_eq!(recorder.borrow().0, [(u32::MAX, U256::from(7), U256::from(9))]);
}

#[test]
fn a_loop_that_cannot_end_runs_out_of_gas_without_being_run() {
    let mut evm = machine("5b5f56");
    let reply = call(&mut evm);
    assert_eq!((reply.status, reply.gas_used()), (Status::OutOfGas, evm.env.gas_limit));
    assert!(evm.meter.work < 300_000, "{}", evm.meter.work);
}

#[test]
fn loops_that_count_in_the_stack_memory_storage_or_gas_run_to_their_end() {
    let counters = [
        "5f5b6001018061c3501160015700",
        "5b5f51600101805f5261c350115f5700",
        "5b5f5c600101805f5d612710115f5700",
        "5b5f54600101805f55612710115f5700",
        "5b633ff000005a115f5700",
    ];
    for code in counters {
        let mut evm = machine(code);
        assert_eq!(call(&mut evm).status, Status::Stop, "{code}");
        assert!(evm.meter.work > 1_000_000, "{code}");
    }
}

#[test]
fn a_budget_stops_a_long_run_but_forfeited_gas_is_no_work() {
    for (code, abort) in [("5f5b600101600156", Some(Abort::OverBudget)), ("fe", None)] {
        let mut evm = machine(code);
        evm.meter.budget = Some(50_000);
        assert!(!call(&mut evm).is_ok());
        assert_eq!(evm.aborted(), abort);
        assert!(evm.meter.work < 50_100);
    }
}

#[test]
fn gas_that_is_only_passed_to_a_call_is_not_seen() {
    for (code, seen) in [("5f5f5f5f5f5afa", false), ("5a", true)] {
        let mut evm = machine(code);
        call(&mut evm);
        assert_eq!(evm.meter.saw_gas, seen);
    }
}
