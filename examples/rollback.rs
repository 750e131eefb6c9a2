//! Runs coroutines under a ggrs sync test, which rolls back seven frames in every frame and compares
//! checksums. It exits with an error at the first mismatch.

use std::error::Error;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use coroutine_runtime::prelude::*;
use coroutine_runtime::{SyncSnapshot, ThreadSafe};
use ggrs::{GgrsRequest, SessionBuilder};
use serde::{Deserialize, Serialize};

const FRAMES: u32 = 10_000;
const PUNCH: u8 = 1;
const BLOCK: u8 = 2;

#[derive(Clone, Default, Hash)]
struct Fight {
    buttons: [u8; 2],
    blocking: [bool; 2],
    damage: [u32; 2],
}

struct Session;

impl ggrs::Config for Session {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = (Fight, SyncSnapshot<Fight>);
    type Address = ();
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn combo(
    #[context] fight: &mut Fight,
    #[frame] frame: &mut Frame<Fight>,
    victim: usize,
    hits: Channel<usize>,
) {
    for power in 1..=3 {
        yield_!(Wait::seconds(0.1));
        if !fight.blocking[victim] {
            fight.damage[victim] += power;
            frame.send(hits, victim);
            frame.restart(Owner(victim as u64), bleed(victim));
        }
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn bleed(#[context] fight: &mut Fight, victim: usize) {
    for _ in 0..4 {
        yield_!(Wait::frames(20));
        fight.damage[victim] += 1;
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn block(#[context] fight: &mut Fight, player: usize) {
    fight.blocking[player] = true;
    defer! { fight.blocking[player] = false; }
    wait_while!(fight.buttons[player] != PUNCH);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn get_hit(player: usize, hits: Channel<usize>) {
    while yield_from!(hits.receive()) != player {}
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn fighter(#[context] fight: &mut Fight, player: usize, hits: Channel<usize>) {
    loop {
        match fight.buttons[player] {
            PUNCH => _ = yield_from!(race(combo(1 - player, hits), get_hit(player, hits))),
            BLOCK => _ = yield_from!(timeout(Duration::from_millis(400), block(player))),
            _ => {}
        }
        yield_!();
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let registry =
        Registry::new().add("fighter", fighter).add("bleed", bleed).add_event::<usize>("hit");
    let types = ThreadSafe::new().add(fighter).add(bleed).add_event::<usize>();
    let (mut scheduler, mut fight) = (Scheduler::new(), Fight::default());
    let hits = scheduler.channel();
    (0..2).for_each(|player| _ = scheduler.spawn(fighter(player, hits)));

    let mut session =
        SessionBuilder::<Session>::new().with_check_distance(7).start_synctest_session()?;
    let (mut buttons, mut rollbacks) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..FRAMES {
        for player in 0..2 {
            session.add_local_input(player, buttons.u8(..12))?;
        }
        for request in session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let snapshot = types.check(scheduler.snapshot()?)?;
                    let world = BuildHasherDefault::<DefaultHasher>::new().hash_one(&fight);
                    let checksum =
                        u128::from(world) << 64 | u128::from(registry.checksum(&snapshot)?);
                    cell.save(frame, Some((fight.clone(), snapshot)), Some(checksum));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    let (saved, snapshot) =
                        cell.load().ok_or("ggrs asked for a frame that was not saved")?;
                    (fight, rollbacks) = (saved, rollbacks + 1);
                    scheduler.restore(&snapshot);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    fight.buttons = [inputs[0].0, inputs[1].0];
                    scheduler.tick(&mut fight, Duration::from_secs(1) / 60);
                }
            }
        }
    }
    println!(
        "{FRAMES} frames, {rollbacks} rollbacks, no mismatch; damage taken: {:?}",
        fight.damage
    );
    if fight.damage.contains(&0) { Err("nobody fought".into()) } else { Ok(()) }
}
