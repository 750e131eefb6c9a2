//! Tweens, results, skips and parts in saves. The model test has scales, holds and children.

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;
use crate::{FORMATS, read, restored, write};

#[derive(Clone, Serialize, Deserialize)]
struct Whole;

impl Part<Game> for Whole {
    type Target = Game;

    fn find<'w>(&self, game: &'w mut Game) -> Option<&'w mut Game> {
        Some(game)
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn fade(#[context] game: &mut Game, seconds: f32) -> u32 {
    let mut frames = 0;
    tween!(Wait::seconds(seconds), |t| {
        frames += 1;
        game.note(t);
    });
    frames
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn film(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>, go: Signal) {
    yield_!(Wait::seconds(77.7));
    yield_!(Wait::signal(go));
    let handles = [0.1, 0.9].map(|seconds| frame.spawn_for_result(fade(seconds)));
    let own = yield_from!(fade(0.33).on(Whole));
    let all = yield_from!(join_all(handles));
    game.note(format!("{own:?} {all:?}"));
}

fn registry() -> Registry<Game> {
    Registry::new().add("fade", fade).add("film", film).add_event::<u32>("count")
}

#[test]
fn a_scene_goes_on_alike_through_a_save_in_each_tick() {
    let play = |format: Option<&str>| {
        let mut rig = Rig::default();
        let go = rig.scheduler.signal();
        rig.scheduler.set_time_scale_of(Owner(1), 0.7);
        let id = rig.scheduler.spawn_as(Owner(1), film(go));
        rig.scheduler.skip(&mut rig.game, id);
        rig.scheduler.fire(go);
        let tick = |_| {
            if let Some(format) = format {
                let file = write(&registry(), &rig, format);
                rig = restored(&read(&registry(), &file, format).unwrap(), rig.game.clone());
            }
            rig.run(1)
        };
        (0..10).map(tick).collect::<Vec<_>>()
    };
    assert_eq!(play(None)[9], "10:1 10:Some(6) [Ok(2), Ok(10)]");
    FORMATS.into_iter().for_each(|format| assert_eq!(play(Some(format)), play(None)));
}

#[test]
fn a_handle_that_the_game_has_serialised_still_gets_its_result() {
    let mut rig = Rig::default();
    let text = serde_json::to_string(&rig.scheduler.spawn_for_result(fade(0.1))).unwrap();
    rig.run(100);
    let error = Registry::new().save(&rig.scheduler.snapshot().unwrap()).unwrap_err();
    assert!(error.to_string().starts_with("cannot save a result of type `u32`"));
    let handle: ResultHandle<u32> = serde_json::from_str(&text).unwrap();
    assert_eq!(rig.scheduler.take_result(&handle), Some(Ok(2)));
}

#[test]
fn holds_and_scales_follow_their_owners_to_new_ids() {
    let mut rig = Rig::default();
    rig.scheduler.set_time_scale_of(Owner(1), 2.0);
    let hold = rig.scheduler.hold(Owner(1));
    rig.scheduler.spawn_as(Owner(1), fade(0.4));
    let mut snapshot = read(&registry(), &write(&registry(), &rig, "json"), "json").unwrap();
    snapshot.map_owners(|Owner(old)| Owner(old + 1));
    let mut rig = restored(&snapshot, Game::default());
    assert_eq!(rig.run(2), "");
    rig.scheduler.release(hold);
    assert_eq!(rig.run(9), "3:0 4:0.5 5:1");
}

#[test]
fn the_child_of_a_refused_coroutine_is_stopped() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn parent(#[frame] frame: &mut Frame<Game>) {
        frame.spawn_child(fade(9.0));
        yield_!(Wait::seconds(9.0));
    }
    let mut rig = Rig::with(parent());
    rig.run(1);
    let save = registry().add("parent", parent).save(&rig.scheduler.snapshot().unwrap()).unwrap();
    let (snapshot, refused) = registry().open_lenient(&save).unwrap();
    assert_eq!((snapshot.len(), refused.len()), (0, 1));
}
