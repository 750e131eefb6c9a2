//! Saving and loading.

mod closures;
mod damage;
mod directing;
mod loops;
mod natural;
mod parts;
mod patches;
mod recovery;
mod released;
#[path = "../support/scratch.rs"]
mod scratch;
#[path = "../support/mod.rs"]
mod support;
mod values;

use coroutine_runtime::LoadError;
use coroutine_runtime::prelude::*;
use support::{Game, Rig};

const FORMATS: [&str; 3] = ["json", "ron", "postcard"];

fn write(registry: &Registry<Game>, rig: &Rig, format: &str) -> Vec<u8> {
    let save = registry.save(&rig.scheduler.snapshot().unwrap()).unwrap();
    match format {
        "json" => serde_json::to_vec_pretty(&save).unwrap(),
        "ron" => ron::to_string(&save).unwrap().into_bytes(),
        _ => postcard::to_allocvec(&save).unwrap(),
    }
}

fn read(
    registry: &Registry<Game>,
    bytes: &[u8],
    format: &str,
) -> Result<Snapshot<Game>, LoadError> {
    match format {
        "json" => registry.load(&mut serde_json::Deserializer::from_slice(bytes)),
        "ron" => registry.load(
            &mut ron::Deserializer::from_bytes(bytes)
                .map_err(|e| LoadError::Unreadable(e.to_string()))?,
        ),
        _ => registry.load(&mut postcard::Deserializer::from_bytes(bytes)),
    }
}

fn restored(snapshot: &Snapshot<Game>, game: Game) -> Rig {
    let mut rig = Rig { game, ..Rig::default() };
    rig.scheduler.restore(snapshot);
    rig
}

#[test]
fn a_fault_after_a_load_names_its_function() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("boom");
        }
    }
    #[co::coroutine]
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    fn bomber(#[context] _: &mut Game) -> Bomb {
        yield_!();
        Bomb
    }
    let registry = Registry::new().add("key", bomber);
    let file = write(&registry, &Rig::with(bomber()), "json");
    let mut rig = restored(&read(&registry, &file, "json").unwrap(), Game::default());
    rig.note_faults();
    assert!(rig.run(2).starts_with("2:coroutine `bomber` (#1) panicked"));
}
