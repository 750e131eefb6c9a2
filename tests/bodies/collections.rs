//! Loops over local collections, lookups in them, and moves out of a part of a local.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use crate::Guard;

struct Wave {
    spots: Vec<Guard>,
    boss: Option<Guard>,
    gap: i32,
    banner: Guard,
}

fn wave() -> Wave {
    Wave { spots: vec![Guard(1), Guard(2)], boss: Some(Guard(3)), gap: 5, banner: Guard(4) }
}

enum Action {
    Item { name: String, heal: i32, icon: Guard },
    Flee,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Name(String);

#[derive(Clone, Copy)]
struct Page {
    choices: [usize; 2],
}

static PAGES: [Page; 2] = [Page { choices: [1, 1] }, Page { choices: [0, 0] }];

struct Dial(i32);

impl Dial {
    fn get(&self, offset: i32) -> Option<Guard> {
        crate::log("get");
        Some(Guard(self.0 + offset))
    }

    fn drain(&mut self) -> Vec<i32> {
        vec![self.0; 2]
    }
}

same! {
    loops_over_maps_and_sets(world) {
        let mut scores = BTreeMap::from([(1, Guard(10)), (2, Guard(20)), (3, Guard(30))]);
        for (id, score) in &scores { yield_!(*id); score.peek(); log(scores.len()); }
        for (index, id) in scores.keys().enumerate().rev().skip(1) { yield_!(*id); log((index, id)); }
        for score in scores.values_mut().filter(|score| score.0 > 10) { yield_!(1); score.0 += 1; }
        let names = BTreeSet::from([Name("a".into()), Name("b".into())]);
        for name in &names { yield_!(2); log(name); }
        let words: HashMap<String, i32> = HashMap::from([("one".into(), 1)]);
        for (word, count) in words.iter() { yield_!(*count); log(word); }
    }

    a_drain_that_is_left_early(world) {
        let mut queue = VecDeque::from([Guard(1), Guard(2), Guard(3), Guard(4)]);
        for next in queue.drain(..3).rev() {
            yield_!(next.0);
            if next.0 == 2 { break; }
        }
        log(queue.len());
        let mut dial = Dial(7);
        for n in dial.drain() { yield_!(n); }
    }

    a_cycle_over_a_local(world) {
        let spots = vec![Guard(1), Guard(2), Guard(3)];
        for (round, spot) in spots.iter().skip(1).cycle().take(5).enumerate() {
            yield_!(round as i32);
            spot.peek();
        }
    }

    lookups_in_local_collections(world) {
        let mut paths = HashMap::from([(1, vec![4, 5]), (2, vec![6])]);
        let key = 2;
        if let Some(path) = paths.get(&1) {
            for step in path { yield_!(*step); }
        }
        let short = paths.get_mut(&key).unwrap();
        yield_!(0);
        short.push(7);
        for step in &paths[&key] { yield_!(*step); }
        let list = vec![Guard(1), Guard(2)];
        let mut index = 0;
        let first = list.get(index).expect("two");
        index += 1;
        let Some(last) = list.last() else { return };
        yield_!(index as i32);
        log((first, last));
    }

    a_get_of_the_games_own_runs_once(world) {
        let dial = Dial(1);
        let found = dial.get(2);
        yield_!(1);
        log(found);
    }

    iterators_with_names(world) {
        let text = String::from("a bb ccc");
        let words = text.split(' ');
        let mut lengths = Vec::new();
        for word in words.skip(1) { yield_!(1); lengths.push(word.len()); }
        let mut rest = lengths.iter().rev();
        while let Some(length) = rest.next() { yield_!(2); log(length); }
        let mut numbers = 0..5;
        for n in &mut numbers { yield_!(n); if n == 1 { break; } }
        for n in numbers.by_ref().take(2) { yield_!(n); }
        log(numbers);
    }

    fields_are_moved_out_of_a_local(world) {
        let wave = wave();
        let _later = Guard(9);
        for spot in wave.spots { yield_!(spot.0 + wave.gap); }
        if let Some(boss) = wave.boss { yield_!(boss.0); }
        yield_!(0);
    }

    a_field_is_moved_on_one_path(world) {
        for round in 0..2 {
            let wave = wave();
            if round == 0 { drop(wave.spots); } else { let boss = wave.boss.unwrap(); yield_!(1); }
            yield_!(wave.gap);
        }
    }

    a_pattern_with_a_rest_moves_a_field(world) {
        let action = Action::Item { name: "herb".into(), heal: 2, icon: Guard(1) };
        match action {
            Action::Item { mut name, heal, .. } => { yield_!(heal); name.push('s'); log(name); }
            Action::Flee => {}
        }
        for Wave { spots, .. } in [wave(), wave()] { yield_!(spots.len() as i32); }
        let Wave { boss, gap, .. } = wave();
        yield_!(gap);
    }

    a_closure_consumes_a_local(world) {
        let (guard, _other) = (Guard(1), Guard(2));
        let finish = || drop(guard);
        yield_!(1);
        yield_!(2);
        finish();
        yield_!(3);
    }

    a_suspension_in_the_index_of_a_reassigned_reference(world) {
        let mut page = &PAGES[0];
        for _ in 0..3 {
            let next = page.choices[yield_from!(ask(1)) as usize];
            page = &PAGES[next];
            log(next);
        }
    }
}
