use coroutine_runtime::prelude::*;

#[co::coroutine]
fn with_seconds(#[context] x: &mut f32) {
    tween!(0.5, |t| *x = t);
}

#[co::coroutine]
fn without_a_length(#[context] x: &mut f32) {
    tween!(|t| *x = t);
}

#[co::coroutine]
fn with_a_yield() {
    tween!(Wait::frames(3), |_| yield_!());
}

fn main() {}
