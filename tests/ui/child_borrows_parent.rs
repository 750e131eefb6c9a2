use coroutine_runtime::prelude::*;

#[co::coroutine]
fn say(line: &str) {
    yield_!();
    println!("{line}");
}

#[co::coroutine]
fn talk() {
    let line = String::from("hello");
    yield_from!(say(&line));
}

fn main() {}
