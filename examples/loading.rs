//! Spreads a long job over frames within a time budget, while another thread reads a file.
//! It also shows a kind of wait of one's own.

use std::time::{Duration, Instant};

use coroutine_runtime::Flag;
use coroutine_runtime::prelude::*;

#[derive(Default)]
struct Game {
    meshes: Vec<u64>,
    progress: f32,
    frame_began: Option<Instant>,
}

/// Goes on at once while this frame has time left, and otherwise in the next.
struct WithinBudget {
    budget: Duration,
    has_waited: bool,
}

fn within(budget: Duration) -> WithinBudget {
    WithinBudget { budget, has_waited: false }
}

impl Script<Game> for WithinBudget {
    type Output = ();

    fn step(&mut self, game: &mut Game, _: &mut Frame<Game>) -> CoroutineState<Wait, ()> {
        if self.has_waited || game.frame_began.is_some_and(|began| began.elapsed() < self.budget) {
            return CoroutineState::Complete(());
        }
        self.has_waited = true;
        CoroutineState::Yielded(Wait::next_frame())
    }
}

fn build_mesh(seed: u16) -> u64 {
    std::thread::sleep(Duration::from_micros(500));
    seed.into()
}

#[co::coroutine]
fn load_level(#[context] game: &mut Game, file_is_read: Flag, meshes: u16) {
    yield_from!(file_is_read);
    for mesh in 0..meshes {
        game.meshes.push(build_mesh(mesh));
        game.progress = f32::from(mesh + 1) / f32::from(meshes);
        yield_from!(within(Duration::from_millis(4)));
    }
}

fn main() {
    let (mut scheduler, mut game, file_is_read) = (Scheduler::new(), Game::default(), Flag::new());
    scheduler.spawn(load_level(file_is_read.clone(), 60));
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(30));
        file_is_read.set();
    });
    while !scheduler.is_empty() {
        game.frame_began = Some(Instant::now());
        scheduler.tick(&mut game, Duration::from_millis(16));
        println!("loading: {:>3.0}%", game.progress * 100.0);
        std::thread::sleep(Duration::from_millis(12));
    }
    assert_eq!(game.meshes.len(), 60);
}
