use coroutine_runtime::prelude::*;

struct Sound;

#[co::coroutine]
#[derive(Clone)]
fn play(#[context] _: &mut ()) {
    let sound = Sound;
    yield_!();
    drop(sound);
}

#[co::coroutine]
#[derive(Clone, serde::Serialize, serde::Deserialize)]
fn saved(#[context] _: &mut (), since: std::time::Instant) {
    let _music = Box::new(Sound);
    yield_!();
    yield_from!(play());
    _ = since.elapsed();
}

fn main() {}

#[co::coroutine]
#[derive(serde::Serialize, serde::Deserialize)]
fn count_down(#[context] sum: &mut u32, scores: Vec<u32>) {
    let best = scores.iter().max().unwrap();
    let mut halves = std::iter::successors(Some(8), |number| Some(number / 2));
    halves.next();
    yield_!();
    *sum += best + halves.next().unwrap();
}
