use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn owns_text(#[context] log: &mut Vec<usize>, name: String) {
    let length = move || name.len();
    yield_!();
    log.push(length());
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn fade(#[context] world: &mut (f32, f32), field: impl Fn(&mut (f32, f32)) -> &mut f32) {
    yield_!();
    *field(world) = 0.0;
}

fn main() {}
