//! Rolls a Bevy world back under a ggrs sync test, seven frames in every frame, and compares
//! checksums. It exits with an error at the first mismatch.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::Time;
use coroutine_bevy::CoroutineSnapshot;
use coroutine_bevy::coroutine_runtime::ThreadSafe;
use coroutine_bevy::prelude::*;
use ggrs::{GgrsRequest, SessionBuilder};
use serde::{Deserialize, Serialize};

const FRAMES: u32 = 10_000;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Simulate;

#[derive(Component, Clone, Default, Hash)]
struct Damage(u32);

#[derive(Message, Clone, Serialize, Deserialize)]
struct Punch(Entity);

struct Session;

impl ggrs::Config for Session {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ([Damage; 2], CoroutineSnapshot);
    type Address = ();
}

/// Takes each punch, also those that come while it is reeling.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn fighter(#[context] world: &mut World, #[frame] frame: &mut Frame<World>, me: Entity) {
    subscribe!(messages::<Punch>(world, frame));
    loop {
        if yield_from!(next_message::<Punch>()).0 == me {
            world.entity_mut(me).restart_coroutine("bleed", bleed().on(ComponentOf::new(me)));
            yield_!(Wait::seconds(0.1));
        }
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn bleed(#[context] damage: &mut Damage) {
    for amount in [3, 2, 1] {
        damage.0 += amount;
        yield_!(Wait::frames(5));
    }
}

fn main() -> Result {
    let mut app = App::new();
    app.add_plugins(CoroutinePlugin::in_schedule(Simulate))
        .add_message::<Punch>()
        .init_resource::<Time>();
    let world = app.world_mut();
    let players = [(); 2].map(|()| world.spawn(Damage::default()).id());
    players.iter().for_each(|&me| _ = world.entity_mut(me).start_coroutine(fighter(me)));

    let bleeding = |me| bleed().on(ComponentOf::<Damage>::new(me));
    let types = ThreadSafe::new().add(fighter).add(bleeding).add_event::<Punch>();
    let registry =
        Registry::new().add("fighter", fighter).add("bleed", bleeding).add_event::<Punch>("punch");
    let damage = |world: &World| {
        players.map(|player| world.get::<Damage>(player).cloned().unwrap_or_default())
    };
    let hasher = BuildHasherDefault::<DefaultHasher>::new();

    let mut session =
        SessionBuilder::<Session>::new().with_check_distance(7).start_synctest_session()?;
    for frame in 0..FRAMES {
        for player in 0..2 {
            session.add_local_input(player, (hasher.hash_one((frame, player)) % 16) as u8)?;
        }
        for request in session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let state = (damage(world), world.snapshot_coroutines(&types)?);
                    let checksum =
                        hasher.hash_one((&state.0, registry.checksum(state.1.scheduler())?));
                    cell.save(frame, Some(state), Some(checksum.into()));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    let (damage, coroutines) =
                        cell.load().ok_or("ggrs asked for a frame that was not saved")?;
                    players
                        .iter()
                        .zip(damage)
                        .for_each(|(&player, damage)| _ = world.entity_mut(player).insert(damage));
                    world.restore_coroutines(&coroutines);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    let punches =
                        players.iter().rev().zip(&inputs).filter(|(_, (button, _))| *button == 0);
                    world.write_message_batch(punches.map(|(&victim, _)| Punch(victim)));
                    world.resource_mut::<Time>().advance_by(Duration::from_secs(1) / 60);
                    world.run_schedule(Simulate);
                    world.resource_mut::<Messages<Punch>>().update();
                }
            }
        }
    }
    let damage = damage(world).map(|damage| damage.0);
    println!("{FRAMES} frames, no mismatch; damage taken: {damage:?}");
    if damage.contains(&0) { Err("nobody fought".into()) } else { Ok(()) }
}
