use coroutine_runtime::prelude::*;

macro_rules! twice {
    ($action:expr) => {{
        $action;
        $action;
    }};
}

#[co::coroutine]
fn all_in_one_go() {
    (0..3).for_each(|_| yield_!());
    twice!(yield_!());
    defer! { yield_!(); }
    defer! { return; }
}

#[co::coroutine(yields = u8)]
fn generator() {
    defer! {}
}

fn plain_function() {
    yield_!();
}

fn main() {}
