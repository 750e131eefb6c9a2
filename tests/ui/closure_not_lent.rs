use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn each_frame(#[context] total: &mut usize, amount: impl Fn() -> usize) {
    yield_!();
    *total += amount();
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn owns_a_string(#[context] _: &mut usize, name: String) {
    yield_from!(each_frame(move || name.len()));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn has_its_own_copy(#[context] _: &mut usize, mut amount: usize) {
    yield_from!(join(each_frame(move || amount), {
        amount += 1;
        Wait::frames(2)
    }));
}

fn main() {}
