//! Crowds large enough for whole batches, and for a compaction that takes several ticks.

use coroutine_runtime::prelude::*;

use crate::support::TENTH;

type Log = Vec<usize>;

#[co::coroutine]
#[derive(Clone)]
fn member(#[context] log: &mut Log, number: usize, wait: Wait) {
    loop {
        yield_!(wait);
        log.push(number);
    }
}

#[test]
fn waits_ids_and_order_hold_while_a_crowd_is_compacted() {
    let (mut scheduler, mut rng) = (Scheduler::new(), fastrand::Rng::with_seed(1));
    // For each that is running: its number, id and signal.
    let (mut running, mut spawned, mut stale) = (Vec::new(), 0, Vec::new());
    for tick in 0..30 {
        for _ in 0..if tick == 0 { 60_000 } else { 500 } {
            let (signal, owner) = (scheduler.signal(), Owner(spawned as u64));
            let waits = [
                Wait::next_frame(),
                Wait::duration(TENTH),
                Wait::signal(signal),
                Wait::fixed_update(),
            ];
            let id = scheduler.spawn_as(owner, member(spawned, waits[spawned % 4]));
            running.push((spawned, id, signal));
            spawned += 1;
        }
        let new = spawned - if tick == 0 { 60_000 } else { 500 };
        running.retain(|&(number, id, _)| {
            let stays = rng.u32(..100) >= if tick == 3 { 60 } else { 4 };
            match (stays, rng.bool()) {
                (true, _) => assert!(scheduler.is_running(id)),
                (false, true) => scheduler.stop(id),
                (false, false) => scheduler.stop(Owner(number as u64)),
            }
            stale.extend((!stays).then_some(id));
            stays
        });
        assert!(stale.iter().all(|&id| !scheduler.is_running(id)));
        running.iter().for_each(|&(.., signal)| scheduler.fire(signal));
        if tick % 2 == 0 {
            scheduler.restore(&scheduler.snapshot().unwrap());
        }
        let (mut ticked, mut fixed) = (Log::new(), Log::new());
        scheduler.tick(&mut ticked, TENTH);
        scheduler.fixed_tick(&mut fixed, TENTH);
        let numbers = || running.iter().map(|&(number, ..)| number);
        assert!(numbers().filter(|&number| number % 4 != 3 && number < new).eq(ticked), "{tick}");
        assert!(numbers().filter(|number| number % 4 == 3).eq(fixed), "{tick}");
        assert_eq!(scheduler.len(), running.len());
    }
}
