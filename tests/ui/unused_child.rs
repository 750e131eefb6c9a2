use coroutine_runtime::prelude::*;

#[co::coroutine]
fn child() {
    yield_!();
}

#[deny(unused_must_use)]
#[co::coroutine]
fn parent(#[context] _: &mut ()) {
    child::<()>();
    Wait::seconds(1.0);
}

fn main() {}
