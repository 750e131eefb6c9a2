use coroutine_runtime::prelude::*;

#[co::coroutine(yields = u32)]
fn in_a_generator(hits: Channel<u32>) {
    subscribe!(hits);
    yield_!(1);
}

#[co::coroutine]
fn in_a_closure(hits: Channel<u32>) {
    let begin = || {
        subscribe!(hits);
    };
    begin();
}

#[co::coroutine]
fn to_two(hits: Channel<u32>) {
    subscribe!(hits, hits);
}

fn outside(hits: Channel<u32>) {
    subscribe!(hits);
}

fn main() {}
