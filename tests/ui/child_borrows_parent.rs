use coroutine_runtime::prelude::*;

#[co::coroutine]
fn first_word(line: &str) -> &str {
    yield_!();
    line.split(' ').next().unwrap_or_default()
}

#[co::coroutine]
fn returns_a_borrow() {
    let line = String::from("hello there");
    yield_from!(first_word(&line));
}

struct Game {
    name: String,
}

#[co::coroutine]
fn say(#[context] _: &mut Game, _text: &str) {
    yield_!();
}

#[co::coroutine]
fn lends_the_world_twice(#[context] game: &mut Game) {
    yield_from!(say(&game.name));
}

#[co::coroutine]
fn lends_to_a_list(#[context] _: &mut Game, lines: Vec<String>) {
    yield_from!(join_all(lines.iter().map(|line| say(line))));
}

fn main() {}
