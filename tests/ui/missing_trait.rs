use coroutine_runtime::prelude::*;

struct Sound;

#[co::coroutine]
#[derive(Clone)]
fn play(#[context] _: &mut ()) {
    let sound = Sound;
    yield_!();
    drop(sound);
}

fn main() {}
