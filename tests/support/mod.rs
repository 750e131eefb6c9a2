//! A world that records what happened at which tick.

#![allow(dead_code, reason = "each test crate uses a part")]

use std::time::Duration;

use coroutine_runtime::prelude::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Game {
    pub tick: u32,
    pub notes: Vec<String>,
}

impl Game {
    pub fn note(&mut self, what: impl std::fmt::Display) {
        self.notes.push(format!("{}:{what}", self.tick));
    }
}

pub const TENTH: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Rig {
    pub scheduler: Scheduler<Game>,
    pub game: Game,
}

impl Rig {
    pub fn with(machine: impl Script<Game> + 'static) -> Self {
        let mut rig = Self::default();
        rig.scheduler.spawn(machine);
        rig
    }

    pub fn start(&mut self, machine: impl Script<Game> + 'static) -> CoroutineId {
        self.scheduler.start(&mut self.game, machine)
    }

    /// Runs ticks of a tenth of a second, and gives the notes that are new.
    pub fn run(&mut self, ticks: u32) -> String {
        self.run_at(ticks, TENTH)
    }

    pub fn run_at(&mut self, ticks: u32, dt: Duration) -> String {
        for _ in 0..ticks {
            self.game.tick += 1;
            self.scheduler.tick(&mut self.game, dt);
        }
        std::mem::take(&mut self.game.notes).join(" ")
    }

    pub fn note_faults(&mut self) {
        self.scheduler.set_fault_handler(|game: &mut Game, fault| game.note(fault));
    }
}

#[co::coroutine]
#[derive(Clone)]
pub fn after(#[context] game: &mut Game, wait: Wait, label: &'static str) {
    yield_!(wait);
    game.note(label);
}

/// Waits, and notes its clean-up.
#[co::coroutine]
#[derive(Clone)]
pub fn guarded(#[context] game: &mut Game, wait: Wait, label: &'static str) {
    defer! { game.note(label); }
    yield_!(wait);
}
