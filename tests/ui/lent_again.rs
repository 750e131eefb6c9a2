//! Each of these could give another value than in plain Rust, if it were lent at each resume.

use std::collections::BTreeMap;

use coroutine_runtime::prelude::*;

#[co::coroutine(yields = ())]
fn key_behind_a_reference(key: &mut u8) {
    let names = BTreeMap::from([(0, "a"), (1, "b")]);
    let name = names.get(&*key);
    *key = 1;
    yield_!(());
    println!("{name:?}");
}

#[co::coroutine(yields = ())]
fn say_and_count(text: &str, count: &mut u8) {
    *count += 1;
    yield_!(());
    println!("{text}");
}

#[co::coroutine(yields = ())]
fn key_that_the_child_changes() {
    let (names, mut key) = (BTreeMap::from([(0, String::new())]), 0);
    yield_from!(say_and_count(&names[&key], &mut key));
}

#[co::coroutine(yields = ())]
fn say_and_call(text: &str, mut act: impl FnMut()) {
    act();
    yield_!(());
    println!("{text}");
}

#[co::coroutine(yields = ())]
fn key_of_a_named_borrow() {
    let (names, mut key) = (BTreeMap::from([(0, String::new())]), 0);
    let name = &names[&key];
    yield_from!(say_and_count(name, &mut key));
    let other = &names[&key];
    yield_from!(say_and_call(other, || key += 1));
}

macro_rules! is_odd {
    ($number:ident) => {
        $number % 2 == 1
    };
}

#[co::coroutine]
fn hidden_in_a_condition(total: u8) {
    yield_from!(race(Wait::frames(2), wait_until!(is_odd!(total))));
}

fn main() {}
