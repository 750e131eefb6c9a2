use coroutine_runtime::prelude::*;

use std::collections::HashMap;

#[co::coroutine(yields = u8)]
fn runs_user_code(prices: HashMap<u8, u8>) {
    let price = &prices[&1];
    yield_!(0);
    yield_!(*price);
}

#[co::coroutine(yields = u8)]
fn assigned_twice() {
    let lives = 3;
    yield_!(lives);
    lives = 2;
}

macro_rules! hold_lock {
    () => {
        let _lock = String::new();
    };
}

#[co::coroutine(yields = u8)]
fn declared_by_a_macro() {
    hold_lock!();
    yield_!(0);
}

fn main() {}
