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
