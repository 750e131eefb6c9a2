//! A small shooter in which everything is a coroutine: `cargo run -p shooter`.

mod draw;
mod game;
mod scripts;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::error::Error;
use std::time::Duration;

use coroutine_runtime::Save;
use coroutine_runtime::prelude::*;
use game::{Game, Input};
use macroquad::prelude::*;

const STEP: Duration = Duration::from_nanos(16_666_667);
const REWIND_STEPS: usize = 60 * 20;
const SAVE_FILE: &str = "shooter-save.json";

struct Session {
    game: Game,
    scheduler: Scheduler<Game>,
    history: VecDeque<(Game, Snapshot<Game>)>,
}

impl Session {
    fn step(&mut self, input: Input) -> Result<(), Box<dyn Error>> {
        // A game that is over would push its last moments out of the history.
        if self.scheduler.is_empty() {
            return Ok(());
        }
        if self.history.len() == REWIND_STEPS {
            self.history.pop_front();
        }
        self.history.push_back((self.game.clone(), self.scheduler.snapshot()?));
        self.game.input = input;
        self.scheduler.tick(&mut self.game, STEP);
        Ok(())
    }

    fn rewind(&mut self) {
        if let Some((game, snapshot)) = self.history.pop_back() {
            self.game = game;
            self.scheduler.restore(&snapshot);
        }
    }

    /// Through a second file, so that a failed write leaves the old save whole.
    fn save(&self) -> Result<(), Box<dyn Error>> {
        let (coroutines, draft) =
            (scripts::registry().save(&self.scheduler.snapshot()?)?, format!("{SAVE_FILE}.new"));
        std::fs::write(&draft, serde_json::to_string(&(&self.game, coroutines))?)?;
        Ok(std::fs::rename(draft, SAVE_FILE)?)
    }

    fn load(&mut self) -> Result<(), Box<dyn Error>> {
        let (game, coroutines): (Game, Save) =
            serde_json::from_str(&std::fs::read_to_string(SAVE_FILE)?)?;
        self.scheduler.restore(&scripts::registry().open(&coroutines)?);
        self.game = game;
        self.history.clear();
        Ok(())
    }
}

fn input() -> Input {
    let axis = |less, more| f32::from(is_key_down(more)) - f32::from(is_key_down(less));
    Input {
        direction: [axis(KeyCode::Left, KeyCode::Right), axis(KeyCode::Up, KeyCode::Down)],
        fire: is_key_down(KeyCode::Space),
        skip: is_key_down(KeyCode::Enter),
    }
}

fn window() -> Conf {
    let (window_width, window_height) = ((game::WIDTH + draw::PANEL) as i32, game::HEIGHT as i32);
    Conf {
        window_title: "Shooter".into(),
        window_width,
        window_height,
        window_resizable: false,
        ..Conf::default()
    }
}

#[macroquad::main(window)]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut session =
        Session { game: Game::new(), scheduler: scripts::begin(), history: VecDeque::new() };
    let (mut is_paused, mut inspects, mut status, mut unspent) =
        (false, true, String::new(), Duration::ZERO);
    loop {
        is_paused ^= is_key_pressed(KeyCode::P);
        inspects ^= is_key_pressed(KeyCode::I);
        if is_key_pressed(KeyCode::S) {
            status = session.save().map_or_else(
                |error| format!("not saved: {error}"),
                |()| format!("saved to {SAVE_FILE}"),
            );
        }
        if is_key_pressed(KeyCode::L) {
            status = session
                .load()
                .map_or_else(|error| format!("not loaded: {error}"), |()| "loaded".into());
        }
        unspent += Duration::from_secs_f32(get_frame_time().min(0.1));
        while let Some(rest) = unspent.checked_sub(STEP) {
            unspent = rest;
            if is_key_down(KeyCode::R) {
                session.rewind();
            } else if !is_paused {
                session.step(input())?;
            }
        }
        draw::playfield(&session.game);
        draw::panel(
            if is_paused { "paused" } else { &status },
            inspects.then(|| session.scheduler.inspect().to_string()),
        );
        next_frame().await;
    }
}
