//! Plays the game with no window.

use coroutine_runtime::prelude::*;

use crate::game::{Game, WIDTH};
use crate::{STEP, scripts};

/// Plays with a pilot who cannot be hurt, until `is_done`. Gives the number of frames.
fn play(
    (scheduler, game): &mut (Scheduler<Game>, Game),
    mut is_done: impl FnMut(&mut Scheduler<Game>, &Game) -> bool,
) -> usize {
    let last = (0..60 * 180).position(|_| {
        (game.player.health, game.input.fire) = (5, true);
        game.player.at[0] = game.enemies.first().map_or(WIDTH / 2.0, |enemy| enemy.at[0]);
        scheduler.tick(game, STEP);
        is_done(scheduler, game)
    });
    last.expect("three minutes are enough") + 1
}

#[test]
fn saving_and_loading_all_the_time_changes_nothing() {
    let (registry, mut frames) = (scripts::registry(), 0);
    let plain = play(&mut (scripts::begin(), Game::new()), |_, game| game.banner == "You win!");
    let loaded = play(&mut (scripts::begin(), Game::new()), |scheduler, game| {
        frames += 1;
        if frames % 3 == 0 {
            let save = registry.save(&scheduler.snapshot().unwrap()).unwrap();
            scheduler.restore(&registry.open(&save).unwrap());
        }
        game.banner == "You win!"
    });
    assert_eq!(loaded, plain);
}

#[test]
fn a_skip_leaves_the_boss_in_its_place() {
    let mut session = (scripts::begin(), Game::new());
    play(&mut session, |_, game| game.dialogue == "Ward");
    session.1.input.skip = true;
    assert_eq!(play(&mut session, |_, game| !game.input_locked), 1);
    assert_eq!((session.1.enemies[0].at, &*session.1.dialogue), ([WIDTH / 2.0, 170.0], ""));
}
