//! A closure that is lent to a child is no part of a save.

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::natural::play;
use crate::support::{Game, Rig};

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn animate(#[context] game: &mut Game, frames: u32, show: impl Fn(&mut Game, u32)) {
    defer! { show(game, 0); }
    for frame in 1..=frames {
        show(game, frame);
        yield_!();
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn count<T: Clone, F>(from: T, to: T, mut set: F)
where
    F: FnMut(T),
{
    set(from);
    yield_!();
    set(to);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn twice(#[context] _: &mut Game, show: impl Fn(&mut Game, u32)) {
    yield_from!(animate(1, |game, frame| show(game, frame * 10)));
    yield_from!(animate(1, show));
}

fn shout(game: &mut Game, frame: u32) {
    game.note(format_args!("!{frame}"));
}

#[test]
fn it_borrows_and_changes_its_callers_locals_through_saves() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn scene(#[context] game: &mut Game, name: String, scale: u32) {
        let (mut seen, mut last) = (Vec::new(), String::new());
        yield_from!(race(animate(9, |g, n| g.note(format!("{name}{n}"))), Wait::frames(1)));
        yield_from!(twice(move |g, n| g.note(n * scale)));
        yield_from!(join(
            count(1, 2, |n| seen.push(n)),
            count(name.clone(), "b".into(), |s| last = s)
        ));
        yield_from!(count(5, 6, |n| game.note(n)));
        yield_from!(animate(1, shout));
        game.note(format!("{}{last}", seen.iter().sum::<u32>()));
    }
    let notes = play(&Registry::new().add("scene", scene), || scene("a".into(), 2));
    assert_eq!(notes, "1:a1 2:a2 2:a0 2:20 3:0 3:2 4:0 5:5 6:6 6:!1 7:!0 7:3b");
}

#[test]
fn one_that_has_no_parent_is_in_a_snapshot_and_not_in_a_save() {
    let alone = || animate(2, shout);
    let mut rig = Rig::with(alone());
    assert_eq!(rig.run(1), "1:!1");
    let snapshot = rig.scheduler.snapshot().unwrap();
    let error = Registry::new().add("alone", alone).save(&snapshot).unwrap_err().to_string();
    assert!(error.contains("`animate`") && error.contains("it holds a closure"), "{error}");
    rig.scheduler.restore(&snapshot);
    assert_eq!(rig.run(2), "2:!2 3:!0");
}
