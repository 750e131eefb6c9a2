use coroutine_runtime::prelude::*;

struct Game {
    names: Vec<String>,
}

#[co::coroutine]
fn seen_by_the_macro(#[context] game: &mut Game) {
    let name = &game.names[0];
    yield_!();
    println!("{name}");
    for _name in &game.names {
        yield_!();
    }
}

#[co::coroutine]
fn seen_by_rustc(#[context] game: &mut Game) {
    let name = game.names.last();
    yield_!();
    println!("{name:?}");
}

#[co::coroutine]
#[derive(Clone, serde::Serialize, serde::Deserialize)]
fn in_a_saved_loop(#[context] game: &mut Game) {
    for _name in &game.names {
        yield_!();
    }
}

fn main() {}
