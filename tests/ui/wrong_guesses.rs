use coroutine_runtime::prelude::*;

struct Lock;

impl Drop for Lock {
    fn drop(&mut self) {}
}

impl Lock {
    fn as_mut(&mut self) -> Lock {
        Lock
    }

    fn level(&self) -> u8 {
        0
    }
}

#[co::coroutine]
fn accessor(mut lock: Lock) {
    let _inner = lock.as_mut();
    yield_!();
}

#[co::coroutine]
fn unit_as_a_receiver() {
    match Lock.level() {
        0 => yield_!(),
        _ => {}
    }
}

struct Bag(Vec<u8>);

impl std::ops::Deref for Bag {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

#[co::coroutine]
fn deref_before_an_argument(bag: Bag) {
    _ = bag.contains({
        yield_!();
        &1
    });
}

#[derive(Clone, Copy)]
struct Leader;

impl std::ops::Index<Leader> for Vec<u8> {
    type Output = u8;

    fn index(&self, _: Leader) -> &u8 {
        &self[0]
    }
}

#[co::coroutine]
fn own_index(party: Vec<u8>, who: Leader) -> u8 {
    let leader = &party[who];
    yield_!();
    *leader
}

struct Deck;
struct Cards;

impl Deck {
    fn iter(&self) -> Cards {
        Cards
    }
}

impl Cards {
    fn skip(self, _: usize) -> Cards {
        self
    }
}

impl Iterator for Cards {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        None
    }
}

#[co::coroutine]
fn own_adaptor(deck: Deck) {
    for _ in deck.iter().skip(1) {
        yield_!();
    }
}

fn main() {}
