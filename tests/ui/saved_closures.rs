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

// Each resume brings another value, which a closure that is made again would see.
#[co::coroutine(yields = u8)]
#[derive(PartialEq)]
fn first_input(#[context] input: u8) {
    let first = move || input;
    yield_!(0);
    yield_!(first());
}

fn main() {}
