//! Hand-written coroutines, with each kind of loop, large local, combinator and wait.

use std::collections::{BTreeMap, VecDeque};

use coroutine_runtime::Strand;
use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::stage::{TENTH, World, note};

const LINES: &[&str] = &["one", "two"];

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn loops(#[context] world: &mut World, names: Vec<String>) {
    for (i, n) in (250..=255u8).step_by(2).rev().enumerate() {
        yield_!();
        note(format!("{i}={n}"));
    }
    for (name, [x, y]) in names.iter().rev().zip([[1.5, f32::INFINITY], [2.5, f32::NAN]]) {
        yield_!();
        note(format!("{name}@{x},{y}"));
    }
    let mut scores = [1, 2];
    for score in &mut scores {
        yield_!();
        *score *= 10;
    }
    let by_place = BTreeMap::from([((0, 1), u128::MAX)]);
    for (at, letter) in "é!".char_indices() {
        yield_!();
        note(format!("{at}{letter}"));
    }
    for line in LINES.iter() {
        for byte in line.bytes().skip(1) {
            yield_!();
            note(byte);
        }
    }
    for name in names.into_iter().skip(1) {
        yield_!();
        note(format!("{name}{scores:?}{}", by_place[&(0, 1)] % 10));
    }
    let mut queue = VecDeque::from([3, 4]);
    while let Some(next) = queue.pop_front() {
        yield_!();
        world.total += next;
    }
    let text = String::from("a b\nc");
    for line in text.lines() {
        for word in line.split_whitespace() {
            yield_!(Wait::next_frame(), label = "word");
            note(word);
        }
    }
    wait_until!(world.tick.is_multiple_of(5));
    wait_while!(world.tick.is_multiple_of(5));
    let found = loop {
        yield_!();
        if world.tick.is_multiple_of(2) {
            break world.tick;
        }
    };
    note(found);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn large(mut given: [u8; 40]) {
    let mut grid = [[0u16; 2]; 34];
    for row in 0..2 {
        let mut names: [String; 33] = std::array::from_fn(|_| String::new());
        yield_!(Wait::frames(2));
        names[32] += "x";
        (grid[33 - row][1], given[39]) = (7, given[39] + 1);
        yield_!();
        note(&names[32]);
    }
    note(grid.as_flattened().iter().sum::<u16>() + u16::from(given[39]));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn guarded(wait: Wait, label: String) {
    defer! { note(&label); }
    yield_!(wait);
    note("woke");
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn waits(#[context] world: &mut World, other: CoroutineId) {
    for _ in 0..9 {
        yield_!(Wait::seconds(0.13));
        note("beat");
    }
    for wait in [
        Wait::realtime(TENTH * 5 / 2),
        Wait::at_least(TENTH * 3 / 2),
        Wait::signal(world.bell),
        Wait::fixed_update(),
        Wait::end_of_frame(),
        Wait::finished(other),
        Wait::frames(2),
        Wait::seconds(f32::INFINITY),
    ] {
        yield_from!(guarded(wait, "waited".into()));
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn listen(#[context] world: &mut World, label: char) {
    loop {
        let hit = yield_from!(world.hits.receive());
        note(format!("{label}{hit}"));
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn ring(#[context] world: &mut World, wait: Wait) {
    loop {
        yield_!(wait);
        world.total += 1;
        note("ring");
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn combine(#[context] world: &mut World, other: CoroutineId) {
    let slow = guarded(Wait::frames(99), "lost".into());
    let first = yield_from!(race3(slow, Wait::signal(world.bell), Wait::realtime(TENTH * 9)));
    note(format!("{first:?}"));
    let all = join3(world.hits.receive(), ended(other), race_all(vec![Wait::frames(3); 2]));
    let second = yield_from!(timeout(TENTH * 20, all));
    note(format!("{second:?}"));
    let phases = [Wait::end_of_frame(), Wait::fixed_update(), Wait::frames(2)];
    yield_from!(join_all(phases.map(|wait| guarded(wait, "phase".into()))));
    let bell = Wait::signal(world.bell);
    yield_from!(timeout(TENTH * 7, join3(listen('a'), listen('b'), ring(bell))));
    let stepped = join(ring(Wait::seconds(0.25)), ring(bell));
    yield_from!(race(fixed_step(TENTH * 3 / 4, stepped), Wait::frames(9)));
}

/// A combinator of a game's own, which pauses its strand in two ticks out of five.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stutter<M>(Strand<M>);

impl<M: Script<World> + Clone> Script<World> for Stutter<M> {
    type Output = M::Output;

    fn step(
        &mut self,
        world: &mut World,
        frame: &mut Frame<World>,
    ) -> CoroutineState<Wait, M::Output> {
        self.0.set_paused(world.tick % 5 > 2, frame);
        _ = Strand::new(Wait::next_frame()).step(world, frame);
        self.0.step(world, frame)
    }

    fn try_clone(&self) -> Result<Self, coroutine_runtime::NotClone> {
        Ok(self.clone())
    }
}

pub fn stutter<M>(machine: M) -> Stutter<M> {
    Stutter(Strand::new(machine))
}

pub fn registry() -> Registry<World> {
    Registry::new()
        .add("loops", loops)
        .add("large", large)
        .add("guarded", guarded)
        .add("waits", waits)
        .add("listen", listen)
        .add("combine", combine)
        .add("stuttering listener", || stutter(listen('s')))
        .add("stuttering ringer", |wait| stutter(ring(wait)))
        .add_event::<i32>("hit")
}
