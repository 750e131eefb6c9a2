use coroutine_runtime::prelude::*;

struct Game;

#[co::coroutine]
async fn asynchronous() {}

#[co::coroutine]
const fn constant() {}

#[co::coroutine(yield = u8)]
fn misspelled() {}

#[co::coroutine]
#[derive(Default)]
fn underivable(#[context] _game: &Game, #[frame] _frame: Frame<Game>) {}

#[co::coroutine(yields = u8)]
fn two_contexts(#[context] _a: u8, #[context] _b: u8) {
    yield_!(1, label = "a b");
}

#[co::coroutine]
struct NotAFunction;

fn main() {}
