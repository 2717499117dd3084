//! For this project's own tests.

use crate::scheduler::Scheduler;

/// Panics unless the scheduler's tables agree with each other, and each task has a machine to itself.
pub fn check_invariants<W: ?Sized>(scheduler: &Scheduler<W>) {
    let (kernel, pools) = (scheduler.cx.kernel(), &scheduler.pools);
    kernel.check();
    let mut machines = alloc::collections::BTreeSet::new();
    for machine in kernel.all_tasks().map(|task| kernel.machine(task)) {
        assert!(pools[machine.pool].machine(machine.slot).is_some());
        assert!(machines.insert((machine.pool.0, machine.slot)));
    }
    assert_eq!(machines.len(), pools.iter().map(|pool| pool.in_use()).sum());
}

/// Makes the scheduler number its waits afresh after `waits` more, as it does in a long game.
pub fn use_up_orders<W: ?Sized>(scheduler: &mut Scheduler<W>, waits: u32) {
    scheduler.cx.kernel_mut().use_up_orders(waits);
}
