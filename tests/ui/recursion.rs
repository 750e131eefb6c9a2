use coroutine_runtime::prelude::*;

#[co::coroutine(yields = u32)]
fn count_down(n: u32) {
    yield_!(n);
    if n > 0 {
        yield_from!(count_down(n - 1));
    }
}

fn main() {}
