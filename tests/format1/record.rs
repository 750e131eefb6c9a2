//! Saves that commit f5cf218 made in format 1. Each has to load, and to play to the end that it
//! played to then.
//!
//! Neither `saves.postcard` nor the coroutines in `games.rs` and `bodies.rs` may change, as a save
//! names its state by a fingerprint of the function's text.

#[rustfmt::skip]
mod bodies;
mod games;
mod stage;

use std::collections::BTreeMap;

use coroutine_runtime::Save;
use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};
use stage::World;

#[derive(Serialize, Deserialize)]
struct Record {
    /// A key of [`registries`].
    game: String,
    world: World,
    dice: u64,
    save: Save,
    /// What [`stage::play_on`] gave for the game that was saved.
    sequel: u64,
}

fn registries() -> BTreeMap<String, Registry<World>> {
    let bodies = bodies::ALL.iter().map(|(name, registry, _)| (name.to_string(), registry()));
    bodies.chain([("games".into(), games::registry())]).collect()
}

#[test]
fn each_save_plays_to_the_same_end() {
    let records: Vec<Record> = postcard::from_bytes(include_bytes!("saves.postcard")).unwrap();
    let registries = registries();
    assert!(registries.keys().all(|game| records.iter().any(|record| record.game == *game)));
    for (number, Record { game, world, dice, save, sequel }) in records.iter().enumerate() {
        let registry = &registries[game];
        let loaded = registry.open(save).unwrap_or_else(|error| panic!("{game}: {error}"));
        // A player may save again before anything has run.
        let saved_again = registry.open(&registry.save(&loaded).unwrap()).unwrap();
        for snapshot in [loaded, saved_again] {
            let mut scheduler = Scheduler::new();
            scheduler.restore(&snapshot);
            let (hash, log) = stage::play_on(scheduler, world.clone(), *dice);
            assert_eq!(hash, *sequel, "save {number}, of {game}, went on otherwise:\n{log}");
        }
    }
}
