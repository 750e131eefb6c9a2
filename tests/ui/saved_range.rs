use coroutine_runtime::prelude::*;

use std::ops::RangeInclusive;

#[co::coroutine(yields = u8)]
#[derive(serde::Serialize)]
fn advanced(mut waves: RangeInclusive<u8>) {
    while let Some(wave) = waves.next() {
        yield_!(wave);
    }
}

fn deal(cards: &mut impl Iterator<Item = u8>) -> u8 {
    cards.next().unwrap_or(0)
}

#[co::coroutine(yields = u8)]
#[derive(serde::Serialize)]
fn lent() {
    let mut cards = RangeInclusive::new(1, 3);
    loop {
        yield_!(deal(&mut cards));
    }
}

#[co::coroutine(yields = u8)]
#[derive(serde::Serialize)]
fn accepted(mut damage: RangeInclusive<u8>) {
    let mut cards = 1..4;
    loop {
        damage = *damage.start()..=deal(&mut cards);
        yield_!(damage.contains(&2).into());
    }
}

fn main() {}
