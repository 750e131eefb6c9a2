//! One frame of a whole game, beside the same game on boxed futures.
//!
//! Each guard patrols by tweens and waits until its squad hears an alarm, and then fires shots that
//! it owns. In each frame one squad is alarmed, and one guard in 500 is stopped and replaced.

mod boxed;
mod ours;

use divan::Bencher;

const SIZES: [u32; 3] = [500, 5_000, 50_000];
const SQUADS: u32 = 400;
const WARM_UP: u32 = 4_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Guard {
    x: f32,
    shots_flown: u32,
}

/// Where a guard walks to, for how many frames, and for how many it then rests.
fn route(guard: u32) -> [(f32, u32, u32); 2] {
    [(10.0, 30 + guard % 31, 60 + guard % 67), (-10.0, 40 + guard % 23, 90 + guard % 41)]
}

trait Game {
    fn new(size: u32) -> Self;
    /// Stops all the scripts of `guard`, and starts its brain.
    fn replace(&mut self, guard: u32);
    fn alarm(&mut self, squad: u32);
    fn tick(&mut self);
    fn guards(&self) -> Vec<Guard>;
}

/// Warms up a game. Gives its guards then, and a function that plays a further frame.
fn warmed_up<G: Game>(size: u32) -> (Vec<Guard>, impl FnMut()) {
    let (mut game, mut rng) = (G::new(size), fastrand::Rng::with_seed(1));
    (0..size).for_each(|guard| game.replace(guard));
    let mut play = move |game: &mut G| {
        game.alarm(rng.u32(..SQUADS));
        (0..size / 500).for_each(|_| game.replace(rng.u32(..size)));
        game.tick();
    };
    (0..WARM_UP).for_each(|_| play(&mut game));
    (game.guards(), move || play(&mut game))
}

#[divan::bench(types = [ours::Coroutines, boxed::Futures], args = SIZES, sample_count = 1000, sample_size = 1)]
fn frame<G: Game>(bencher: Bencher, size: u32) {
    let (guards, play) = warmed_up::<G>(size);
    assert!(guards == warmed_up::<boxed::Futures>(size).0, "the games differ");
    bencher.bench_local(play);
}

fn main() {
    divan::main();
}
