//! What scripts naturally hold: text, loans, maps, boxes and large arrays.

use std::collections::{HashMap, HashSet};

use coroutine_runtime::SaveError;
use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::{Game, Rig};
use crate::{FORMATS, read, restored, write};

/// The notes of `machine`, which have to be the same if it is saved and loaded before every tick.
pub fn play<M: Script<Game> + 'static>(
    registry: &Registry<Game>,
    machine: impl Fn() -> M,
) -> String {
    let notes = FORMATS.map(|format| {
        let (mut rig, mut notes) = (Rig::with(machine()), Vec::new());
        while !rig.scheduler.is_empty() {
            rig = restored(
                &read(registry, &write(registry, &rig, format), format).unwrap(),
                rig.game,
            );
            notes.extend(rig.run(1).split_terminator(' ').map(String::from));
        }
        notes.join(" ")
    });
    assert_eq!(notes, [(); 3].map(|()| Rig::with(machine()).run(200)));
    notes[0].clone()
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn say(#[context] game: &mut Game, text: &str) {
    for word in text.split(' ') {
        yield_!();
        game.note(word);
    }
}

#[test]
fn text_is_saved_as_it_is_written() {
    const SIGN: &[&str] = &["north", "south"];
    #[derive(Clone, Serialize, Deserialize)]
    struct Line {
        who: &'static str,
    }
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn scene(#[context] game: &mut Game, name: String, asides: Vec<Option<(&'static str, u8)>>) {
        let line = Line { who: "a\"b" };
        yield_from!(race(say(&format!("{name} {name}")), say("x y z")));
        for way in SIGN {
            yield_from!(say(way));
        }
        for side in ["l", "r"].into_iter().cycle().take(3) {
            yield_from!(say(side));
        }
        game.note(format!("{}{}", line.who, asides[0].unwrap().0));
    }
    let notes =
        play(&Registry::new().add("scene", scene), || scene("Tom".into(), vec![Some(("!", 1))]));
    assert_eq!(notes, "2:Tom 2:x 3:Tom 4:north 5:south 6:l 7:r 8:l 8:a\"b!");
    assert_eq!(play(&Registry::new().add("say", say), || say("a b")), "2:a 3:b");
}

#[test]
fn a_loop_over_a_hash_map_visits_each_entry_once() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn total(#[context] game: &mut Game) {
        let (prices, mut seen, mut sum) =
            ((0..30).map(|n| (n, n)).collect::<HashMap<u32, u32>>(), HashSet::new(), 0);
        for (item, price) in &prices {
            yield_!();
            assert!(seen.insert(*item));
            sum += price;
        }
        for item in seen.drain() {
            yield_!();
            sum += item;
        }
        game.note(sum);
    }
    assert_eq!(play(&Registry::new().add("total", total), total), "61:870");
}

#[test]
fn boxed_children_are_saved_by_their_keys() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn countdown(#[context] game: &mut Game, from: u32) {
        yield_!();
        if from > 0 {
            yield_from!(boxed(from - 1));
        } else {
            for ability in [say("a").boxed(), say("b").boxed()] {
                yield_from!(ability);
            }
        }
    }
    fn boxed(from: u32) -> BoxedScript<'static, Game> {
        countdown(from).boxed()
    }
    let registry = Registry::new().add("countdown", countdown);
    let mut rig = Rig::with(countdown(0));
    rig.run(2);
    let error = registry.save(&rig.scheduler.snapshot().unwrap()).unwrap_err();
    assert!(error.to_string().contains("add the boxed coroutine `say`"), "{error}");
    assert_eq!(play(&registry.add("say", say), || countdown(20)), "23:a 24:b");
}

#[test]
fn a_generic_wrapper_needs_no_bounds() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn framed<M: Script<Game>>(
        #[context] game: &mut Game,
        body: M,
        after: impl Script<Game>,
    ) -> M::Output {
        defer! { game.note("framed"); }
        let result = yield_from!(body);
        yield_from!(after);
        result
    }
    let scene = || framed(say("a"), Wait::next_frame());
    assert_eq!(play(&Registry::new().add("scene", scene), scene), "2:a 3:framed");
}

#[test]
fn a_missing_registration_names_the_branches() {
    let rig = Rig::with(race(say("a"), join(Wait::next_frame(), say("b"))));
    let error = Registry::new().save(&rig.scheduler.snapshot().unwrap()).unwrap_err();
    assert_eq!(error, SaveError::Unregistered("race(say, join(wait, say))"));
}

#[test]
fn a_large_array_is_saved_on_a_small_stack() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn grid(#[context] game: &mut Game) {
        let mut cells = [0u32; 8192];
        cells[9] = 1;
        yield_!();
        game.note(cells[9]);
    }
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    assert_eq!(
        thread.spawn(|| play(&Registry::new().add("grid", grid), grid)).unwrap().join().unwrap(),
        "2:1"
    );
}

#[test]
fn constants_are_lent_and_tested_whether_or_not_they_could_be_saved() {
    struct Ring(u32);
    type Step = (&'static str, fn(u32) -> bool);
    const RINGS: &[Ring] = &[Ring(1), Ring(2)];
    const LIMITS: [(u32, u32); 2] = [(0, 1), (1, 0)];
    const STEPS: [Step; 2] = [("a", |n| n > 1), ("b", |n| n > 0)];

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn fire(#[context] game: &mut Game, ring: &Ring) {
        yield_!();
        game.note(ring.0);
    }

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn level(#[context] game: &mut Game) {
        for ring in RINGS {
            yield_from!(fire(ring));
        }
        for (low, high) in LIMITS {
            let end = yield_from!(race(Wait::next_frame(), wait_until!(low < high)));
            game.note(end == Either::First(()));
        }
        for (hint, is_done) in STEPS {
            yield_from!(race(Wait::next_frame(), wait_until!(is_done(1))));
            game.note(hint);
        }
    }
    let notes = play(&Registry::new().add("level", level), level);
    assert_eq!(notes, "2:1 3:2 3:false 4:true 5:a 5:b");
}

#[test]
fn a_plain_closure_an_ordered_map_and_a_generic_literal() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn toast(#[context] game: &mut Game, text: impl ToString) {
        yield_!();
        game.note(text.to_string());
    }

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn upkeep(#[context] game: &mut Game) {
        let double = |number: u32| number * 2;
        let mut stacks = std::collections::BTreeMap::from([(1, 10), (2, 20)]);
        for (id, count) in &mut stacks {
            yield_from!(toast("tick"));
            *count += double(*id);
        }
        game.note(stacks[&1] + stacks[&2]);
    }
    assert_eq!(play(&Registry::new().add("upkeep", upkeep), upkeep), "2:tick 3:tick 3:36");
}

#[test]
fn constants_are_lent_and_their_items_are_held_by_index() {
    struct Page {
        text: &'static str,
        next: &'static [usize],
    }
    static PAGES: [Page; 3] = [
        Page { text: "hello", next: &[2] },
        Page { text: "bye", next: &[] },
        Page { text: "well", next: &[1] },
    ];
    const ANSWERS: [&str; 2] = ["yes", "no"];
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Spot(u8);
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn menu(#[context] game: &mut Game, options: &[&str]) {
        yield_!();
        game.note(options.join("/"));
    }
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn visit(#[context] game: &mut Game, spots: &[Spot]) {
        for pair in spots.windows(2) {
            let [from, to] = pair else { unreachable!() };
            yield_!();
            game.note(from.0 + to.0);
        }
    }
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn talk(#[context] game: &mut Game) {
        let (first, mut page) = (0, 2);
        page -= 1;
        let last = &PAGES[page];
        let mut page = &PAGES[first];
        while let [next] = page.next {
            page = &PAGES[*next];
            yield_from!(say(page.text));
        }
        yield_from!(menu(&["ask", "leave"]));
        yield_from!(menu(&ANSWERS));
        yield_from!(visit(&[Spot(1), Spot(2), Spot(4)]));
        game.note(last.text);
    }
    let notes = play(&Registry::new().add("talk", talk), talk);
    assert_eq!(notes, "2:well 3:bye 4:ask/leave 5:yes/no 6:3 7:6 7:bye");
}

#[test]
fn parts_of_text_lists_of_borrows_and_named_iterators_are_saved() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn run(#[context] game: &mut Game, source: &'static str, bonus: (u8, u8)) {
        let add = move |n: u8| n + bonus.1;
        let mut limits = [1, 9].into_iter().peekable();
        let mut left = vec![1, 1, 2];
        let mut right = vec![];
        for line in source.lines().filter(|line| !line.starts_with('#')) {
            let line = line.to_uppercase();
            match line.split_once(' ') {
                Some(("SAY", text)) => yield_from!(say(text)),
                _ => {
                    for hand in [&mut left, &mut right] {
                        yield_!();
                        hand.push(add(limits.next_if(|&limit| limit < 5).unwrap_or(0)));
                    }
                }
            }
        }
        for equal in left.chunk_by(|a, b| a == b) {
            yield_!();
            game.note(format!("{}x{}", equal.len(), equal[0]));
        }
        game.note(right[0] + limits.sum::<u8>());
    }
    let notes = play(&Registry::new().add("run", run), || run("#no\nsay hi\ndeal", (0, 1)));
    assert_eq!(notes, "2:HI 5:2x1 6:2x2 6:10");
}

#[test]
fn a_script_calls_itself_in_a_box() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn count(#[context] game: &mut Game, from: u8) {
        yield_!();
        if from > 0 {
            yield_from!(Box::new(count(from - 1)));
        }
        game.note(from);
    }
    assert_eq!(play(&Registry::new().add("count", count), || count(1)), "3:0 3:1");
}

#[test]
fn a_function_pointer_is_lent_and_a_search_of_any_sequence_is_kept() {
    fn double(n: u8) -> u8 {
        2 * n
    }
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn apply(#[context] game: &mut Game, n: u8, ease: fn(u8) -> u8) {
        yield_!();
        game.note(ease(n));
    }
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn scene(#[context] game: &mut Game, recipe: (Vec<(String, u8)>, u8)) {
        let (inputs, least) = recipe;
        if let Some((name, count)) = inputs.iter().find(|(_, count)| *count > least) {
            yield_from!(apply(*count, double));
            yield_from!(apply(*count, |n| n + 1));
            game.note(name);
        }
    }
    let recipe = || (vec![("ore".into(), 1), ("wood".into(), 3)], 1);
    assert_eq!(play(&Registry::new().add("scene", scene), || scene(recipe())), "2:6 3:4 3:wood");
}
