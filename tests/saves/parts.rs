//! What the script of a part spawns is saved as `function(…).on(key)`.

use coroutine_runtime::ThreadSafe;
use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::{Game, TENTH};

#[derive(Clone, Serialize, Deserialize)]
struct At(usize);

impl<T> Part<Vec<T>> for At {
    type Target = T;

    fn find<'w>(&self, list: &'w mut Vec<T>) -> Option<&'w mut T> {
        list.get_mut(self.0)
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn burn(#[context] game: &mut Game, turns: u32) -> u32 {
    let damage = yield_from!(race(Wait::frames(turns), Channel::<u32>::named("water").receive()));
    game.note(format_args!("{damage:?}"));
    turns
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn ignite(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>) {
    let turns = yield_from!(frame.spawn_for_result(burn(2)));
    game.note(format_args!("{turns:?}"));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn lead(#[frame] frame: &mut Frame<Vec<Game>>) {
    frame.spawn(burn(99).on(At(0)));
    yield_from!(ignite().on(At(1)));
}

fn started() -> (Scheduler<Vec<Vec<Game>>>, Vec<Vec<Game>>) {
    let (mut scheduler, mut world) = (Scheduler::new(), vec![vec![Game::default(); 2]; 2]);
    scheduler.start(&mut world, lead().on(At(1)));
    (scheduler, world)
}

#[test]
fn it_goes_on_with_its_keys_and_its_result() {
    let registry = Registry::new().add("lead", |at: At| lead().on(at)).add_event::<u32>("number");
    let (mut scheduler, mut world) = started();
    let error = registry.save(&scheduler.snapshot().unwrap()).unwrap_err().to_string();
    assert!(error.ends_with("add `|key| burn(…).on(key)` to the registry"), "{error}");

    let registry = registry.add("burn", |outer: At, inner: At| burn(0).on(inner).on(outer));
    for tick in 0..9 {
        let snapshot = scheduler.snapshot().unwrap();
        let loaded = registry.open(&registry.save(&snapshot).unwrap()).unwrap();
        assert_eq!(registry.checksum(&loaded), registry.checksum(&snapshot));
        scheduler.restore(&loaded);
        if tick == 6 {
            scheduler.send(Channel::named("water"), 5u32);
        }
        scheduler.tick(&mut world, TENTH);
    }
    let notes: Vec<_> = world.iter().flatten().map(|game| game.notes.join(" ")).collect();
    assert_eq!(notes, ["", "", "0:Second(5)", "0:First(()) 0:Ok(2)"]);
    assert!(scheduler.is_empty());
}

#[test]
fn it_is_thread_safe_if_its_function_and_keys_are() {
    let check = |known: &ThreadSafe| known.check(started().0.snapshot().unwrap()).map(drop);
    let known = ThreadSafe::new().add(|at: At| lead().on(at)).add_event::<u32>();
    let known = known.add(|at: At| burn(0).on(at));
    assert!(check(&known).unwrap_err().0.ends_with("At"));
    let known = known.add_key::<At>();
    assert_eq!(check(&known).unwrap_err().0, "burn");
    assert_eq!(check(&known.add(burn)), Ok(()));
}
