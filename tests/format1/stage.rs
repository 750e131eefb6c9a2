//! The world that the recorded games run in, and what the player does to it.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

pub const TENTH: Duration = Duration::from_millis(100);

thread_local! {
    pub static DICE: Cell<u64> = const { Cell::new(0) };
    static LOG: RefCell<String> = const { RefCell::new(String::new()) };
}

pub fn note(text: impl std::fmt::Display) {
    let text = format!("{text}; ");
    LOG.with_borrow_mut(|log| log.push_str(&text));
}

pub fn roll(sides: u64) -> i32 {
    DICE.set(DICE.get().wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    ((DICE.get() >> 33) % sides) as i32
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct World {
    pub total: i32,
    pub tick: u32,
    pub bell: Signal,
    pub hits: Channel<i32>,
}

/// One frame. It ends with the player's input, so a save holds what nobody has heard yet.
pub fn frame(scheduler: &mut Scheduler<World>, world: &mut World) {
    world.tick += 1;
    note(format_args!("tick {}", world.tick));
    scheduler.tick(world, TENTH);
    scheduler.fixed_tick(world, TENTH);
    if !world.tick.is_multiple_of(4) {
        scheduler.end_of_frame(world);
    }
    if world.tick.is_multiple_of(3) {
        scheduler.fire(world.bell);
    }
    if world.tick.is_multiple_of(2) {
        scheduler.send(world.hits, world.tick.cast_signed());
    }
    match world.tick % 11 {
        2 => scheduler.pause(Owner(1)),
        7 => scheduler.resume(Owner(1)),
        9 => scheduler.stop("doomed"),
        _ => {}
    }
}

/// Plays for a while and shuts down. Gives the log and its hash.
pub fn play_on(mut scheduler: Scheduler<World>, mut world: World, dice: u64) -> (u64, String) {
    DICE.set(dice);
    LOG.take();
    for _ in 0..40 {
        frame(&mut scheduler, &mut world);
    }
    note(scheduler.len());
    scheduler.shutdown(&mut world);
    note(format_args!("{} {:?}", world.total, scheduler.spawn(Wait::next_frame())));
    let log = LOG.take();
    let hash = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    (log.bytes().fold(0, hash), log)
}
