use coroutine_runtime::prelude::*;

#[co::coroutine]
fn longest(line: &str) {
    let word = line.split(' ').max_by_key(|word| word.len());
    yield_!();
    println!("{word:?}");
}

#[co::coroutine]
fn talk(#[context] _: &mut ()) {
    let line = String::from("hello there");
    yield_from!(longest(&line));
}

fn main() {}
