//! The files beside this one were saved in released formats, and have to open for ever.
//! Neither they nor these coroutines may change.

use std::collections::BTreeMap;
use std::time::Duration;

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;
use crate::{FORMATS, read, restored, write};

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn wait(#[context] game: &mut Game, wait: Wait, label: String) {
    defer! { game.note(&label); }
    yield_!(wait);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn recite(#[context] game: &mut Game, lines: Vec<String>) {
    for (number, line) in (1..=9).zip(&lines) {
        for word in line.split(' ') {
            for letter in word.chars().step_by(2) {
                for repeat in [false] {
                    yield_!(Wait::seconds(0.15), label = "letter");
                    game.note(format!("{number}{letter}{repeat}"));
                }
            }
        }
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn juggle(#[context] game: &mut Game, hits: Channel<u32>, other: CoroutineId) {
    let listening =
        join3(hits.receive(), ended(other), race_all(vec![Wait::frames(1), Wait::frames(99)]));
    let outcome = yield_from!(timeout(Duration::from_secs(9), listening));
    game.note(format!("{outcome:?}"));
    yield_from!(fixed_step(TENTH, wait(Wait::frames(1), "stepped".into())));
}

pub fn registry() -> Registry<Game> {
    Registry::new()
        .add("wait", wait)
        .add("recite", recite)
        .add("juggle", juggle)
        .add_event::<u32>("hit")
}

/// A game with some of everything that a save can hold.
pub fn scene() -> Rig {
    let mut rig = Rig::default();
    let (fired, silent, hits) =
        (rig.scheduler.signal(), rig.scheduler.signal(), rig.scheduler.channel());
    rig.start(after(Wait::next_frame(), "unregistered"));
    rig.start(recite(vec!["héllo a".into(), "b".into()]));
    let stopped = rig.start(wait(Wait::signal(silent), "stopped".into()));
    rig.start(juggle(hits, stopped));
    for (until, label) in [
        (Wait::seconds(0.5), "paused"),
        (Wait::realtime(TENTH * 5), "real"),
        (Wait::frames(4), "frames"),
        (Wait::signal(fired), "fired"),
        (Wait::signal(silent), "silent"),
        (Wait::fixed_update(), "fixed"),
    ] {
        rig.scheduler.start_as(&mut rig.game, (Owner(3), label), wait(until, label.into()));
    }
    rig.run(2);
    rig.scheduler.pause("paused");
    rig.run(1);
    rig.scheduler.set_time_scale(2.0);
    rig.scheduler.stop(stopped);
    rig.scheduler.fire(fired);
    rig.scheduler.send(hits, 7);
    rig.scheduler.spawn(wait(Wait::next_frame(), "new".into()));
    rig
}

fn sequel(mut rig: Rig) -> String {
    rig.scheduler.fixed_tick(&mut rig.game, TENTH);
    let first = rig.run(2);
    rig.scheduler.resume(Owner(3));
    format!("{first} {} {:?}", rig.run(9), rig.scheduler.spawn(Wait::next_frame()))
}

const SEQUEL: &str = "3:stopped 3:fixed 4:1ofalse 4:Some((7, Stopped, (0, ()))) 4:stepped 4:frames 4:fired \
                      5:1afalse 5:real 5:new 6:2bfalse 7:paused #12";

#[test]
fn format_1_opens_whole() {
    assert_eq!(sequel(scene()), SEQUEL);
    for format in FORMATS {
        let path = format!("{}/tests/saves/files/format1.{format}", env!("CARGO_MANIFEST_DIR"));
        let snapshot = read(&registry(), &std::fs::read(path).unwrap(), format).unwrap();
        let again = write(&registry(), &restored(&snapshot, scene().game), format);
        let again = read(&registry(), &again, format).unwrap();
        assert_eq!(registry().checksum(&snapshot), registry().checksum(&again));
        assert_eq!(sequel(restored(&again, scene().game)), SEQUEL, "{format}");
        assert_eq!(sequel(restored(&snapshot, scene().game)), SEQUEL, "{format}");
    }
}

#[test]
fn keys_may_come_in_any_order_and_lines_may_end_any_way() {
    let text = include_str!("files/format1.json");
    let sorted = serde_json::from_str::<serde_json::Value>(text).unwrap().to_string();
    assert!(sorted.starts_with("{\"checksum\""));
    for text in [sorted, text.replace('\n', "\r\n")] {
        assert_eq!(
            sequel(restored(&read(&registry(), text.as_bytes(), "json").unwrap(), scene().game)),
            SEQUEL
        );
    }
}

/// Whether a local sits in a `Running` variant shows in a save, so the same code must keep its choice.
#[test]
fn a_local_that_is_moved_on_the_way_out_of_a_loop_stays_where_format_1_has_it() {
    #[derive(Serialize, Deserialize)]
    struct Big {
        name: String,
    }
    fn consume(_: Big) {}
    #[co::coroutine(yields = u8)]
    #[derive(Serialize, Deserialize)]
    fn moves(v: Big) -> bool {
        loop {
            yield_!(1);
            if v.name.is_empty() {
                consume(v);
                break;
            }
        }
        true
    }
    let saved = r#"{"Yield1_58d633b2ef0ba8f2":{"v":{"name":""}}}"#;
    let mut machine = moves(Big { name: String::new() });
    assert_eq!(machine.resume(()), CoroutineState::Yielded(1));
    machine = serde_json::from_str(saved).unwrap();
    assert_eq!(machine.resume(()), CoroutineState::Complete(true));
}

/// These borrows are named after the yield, but no path leads from the yield to their use.
#[test]
fn a_borrow_that_crosses_no_yield_leaves_a_save_its_shape() {
    fn stock() -> Vec<u32> {
        vec![1, 2]
    }
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn search(#[context] w: &mut Vec<u32>) {
        let v = stock();
        let Some(p) = v.iter().find(|p| **p > 1) else { return };
        if w.is_empty() {
            yield_!();
            return;
        }
        w.push(*p);
    }
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn choice(#[context] w: &mut Vec<u32>) {
        let a = String::from("a");
        let s = if w.is_empty() { a.as_str() } else { "x" };
        if w.is_empty() {
            yield_!();
            return;
        }
        w.push(s.len() as u32);
    }
    let registry = Registry::new().add("a", search).add("c", choice);
    for file in [include_str!("files/search.json"), include_str!("files/choice.json")] {
        let mut scheduler = Scheduler::new();
        scheduler.restore(&registry.load(&mut serde_json::Deserializer::from_str(file)).unwrap());
        assert_eq!(scheduler.len(), 1);
        scheduler.tick(&mut Vec::new(), Duration::ZERO);
        assert!(scheduler.is_empty());
    }
}

#[test]
fn a_lookup_that_is_not_used_again_keeps_its_field() {
    #[co::coroutine(yields = i32)]
    #[derive(Serialize, Deserialize)]
    fn restock() {
        let mut stock: BTreeMap<u8, i32> = BTreeMap::from([(1, 2)]);
        let mut queue = vec![3];
        if let Some(count) = stock.get_mut(&1) {
            *count += 1;
            let last = queue.last_mut().unwrap();
            *last += *count;
            yield_!(1);
        }
        yield_!(stock[&1] + queue[0]);
    }
    let saved =
        r#"{"Yield1_c67416d2b0a52352":{"last":null,"count":null,"queue":[6],"stock":{"1":3}}}"#;
    let mut machine = restock();
    assert_eq!(machine.next(), Some(1));
    machine = serde_json::from_str(saved).unwrap();
    assert!(machine.eq([9]));
}
