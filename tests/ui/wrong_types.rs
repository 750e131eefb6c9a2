use coroutine_runtime::prelude::*;

struct Game;
struct Menu;

#[co::coroutine]
fn in_menu(#[context] _: &mut Menu) {}

#[co::coroutine]
fn wrong_world(#[context] _: &mut Game) {
    yield_from!(in_menu());
}

#[co::coroutine]
fn wrong_wait() {
    yield_!(0.5);
}

#[co::coroutine(yields = u8)]
fn wrong_item() {
    yield_!("one");
}

fn main() {}
