//! Bodies that use each part of the lowering.
#![no_std]
#![forbid(unsafe_code)]
#![warn(clippy::pedantic, missing_docs, unused_qualifications, elided_lifetimes_in_paths, unused_lifetimes)]
#![warn(trivial_casts, unreachable_pub, unused_import_braces)]

extern crate alloc;

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

/// A world.
pub struct Game {
    names: Vec<String>,
    score: u32,
}

/// Has a destructor.
pub struct Lock(u32);

impl Lock {
    fn release(self) -> u32 {
        self.0
    }

    fn level(&self) -> u32 {
        self.0
    }
}

impl Drop for Lock {
    fn drop(&mut self) {}
}

macro_rules! require {
    ($test:expr) => {
        if !$test {
            return None;
        }
    };
}

/// Saves, and loops over locals.
#[co::coroutine]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub fn recite(#[context] game: &mut Game, lines: Vec<String>) -> Option<u32> {
    defer! { game.score += 1; }
    let mut count = 0;
    'lines: for (index, line) in lines.iter().enumerate().rev() {
        for letter in line.chars() {
            require!(letter != '!');
            if letter == '#' {
                continue 'lines;
            }
            count += u32::try_from(index).ok()?;
            yield_!(Wait::seconds(0.1));
        }
    }
    wait_until!(game.names.is_empty());
    Some(count)
}

/// Moves and shadows.
#[co::coroutine]
pub fn locks(#[context] game: &mut Game, first: Lock, _held: Lock, pair: (Lock, Lock)) -> Lock {
    let (taken, _) = pair;
    let name = game.names.last_mut();
    game.score = u32::from(name.is_some()) + taken.release();
    if game.score > 1 {
        drop(first);
    }
    let first = Lock(2);
    let bonus = |extra: u32| first.level() + extra;
    let late;
    yield_!();
    let total = Lock(3).level() + yield_from!(timeout(Duration::ZERO, recite(Vec::new()))).flatten().unwrap_or(0);
    match game.score {
        0 if yield_from!(recite(Vec::new())).is_some() => late = 1,
        _ => late = bonus(total),
    }
    let first = Lock(late);
    yield_!();
    first
}

/// Borrows from its caller, and keeps a large local in place.
#[co::coroutine(yields = u8)]
pub fn table(#[context] sent: u8, text: &str) -> usize {
    let mut cells = [0; 256];
    for byte in text.bytes() {
        cells[usize::from(byte)] += sent;
        yield_!(cells[0]);
        yield_!(cells[1]);
    }
    text.len()
}

#[coroutines]
impl Game {
    /// A method.
    #[coroutine]
    pub fn wait_for_score(#[context] &mut self, #[frame] frame: &mut Frame<Self>, goal: u32) {
        while self.score < goal {
            self.score += 1;
            yield_!(Wait::duration(frame.delta()));
        }
    }
}

#[co::coroutine]
fn fallible(#[context] _: &mut Game, marks: &mut Vec<u32>, text: &str) -> Result<(), ()> {
    for word in text.split(' ') {
        marks.push(u32::from(word.is_empty()));
        yield_!();
    }
    Err(())
}

/// Lends, and drops errors.
#[co::coroutine]
pub fn lender(#[context] game: &mut Game, text: String, (names, _): (Vec<String>, Lock)) {
    let (mut marks, mut total) = (Vec::new(), 0);
    let mut add = || total += 1;
    for _ in 0..2 {
        add();
        yield_!();
    }
    _ = yield_from!(race(fallible(&mut marks, &names[0]), wait_until!(game.score > total)));
    yield_from!(fallible(&mut marks, &text)); // warns
    yield_from!(timeout(Duration::ZERO, fallible(&mut marks, &text))); // warns
    yield_from!(race(Wait::next_frame(), fallible(&mut marks, &text))); // warns
    yield_from!(race(Wait::next_frame(), Wait::next_frame()));
}

/// A pattern that moves one field.
#[co::coroutine(yields = usize)]
pub fn partial(range: core::ops::Range<String>) {
    let core::ops::Range { start, .. } = range;
    yield_!(0);
    yield_!(start.len());
}

/// Mistakes.
#[co::coroutine(yields = u32)]
pub fn careless(
    ignored: Lock, // warns
    mut fixed: u32, // warns
) -> u32 {
    let forgotten = Lock(1); // warns
    let mut constant = 2; // warns
    let spare = 3; // warns
    yield_!(constant + fixed);
    let small = u64::from(constant) as u8; // warns
    yield_!(constant + fixed);
    return u32::from(small);
    yield_!(0); // warns
}

/// Parentheses around an operand that waits.
#[co::coroutine(yields = u8)]
pub fn parentheses_around_a_waiting_operand(n: u8) -> u8 {
    #[co::coroutine(yields = u8)]
    fn ask() -> u8 {
        yield_!(0);
        1
    }
    (n + 1) * yield_from!(ask()) + (if n > 1 { n } else { 0 }) * yield_from!(ask())
}

/// Braces after a pattern that moves.
#[co::coroutine(yields = usize)]
pub fn braces_after_a_pattern_that_moves(name: Option<String>) {
    let length = if let Some(name) = name { name.len() } else { 0 };
    yield_!(length);
}

/// Only a closure that is lent changes `count`.
#[co::coroutine]
pub fn counts_by_a_closure() {
    #[co::coroutine]
    fn call(step: &u8, mut act: impl FnMut(u8)) {
        yield_!();
        act(*step);
    }
    let mut count = 0;
    yield_from!(call(&1, |step| count += step));
}
