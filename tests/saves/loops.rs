//! What a save holds of a machine.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;
use crate::{FORMATS, read, restored, write};

#[co::coroutine]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
fn all_loops(#[context] game: &mut Game, names: Vec<String>) {
    for n in 1..=2u8 {
        yield_!();
        game.note(n);
    }
    for (i, n) in (250..=255u8).step_by(2).rev().enumerate() {
        yield_!();
        game.note(format!("{i}={n}"));
    }
    for (name, [x, y]) in names.iter().rev().zip([[1.5, f32::INFINITY], [2.5, f32::NAN]]) {
        yield_!();
        game.note(format!("{name}@{x},{y}"));
    }
    let mut scores = [1, 2];
    for score in &mut scores {
        yield_!();
        *score *= 10;
    }
    let by_place = BTreeMap::from([((0, 1), u128::MAX)]);
    for letter in "é!".chars() {
        yield_!();
        game.note(letter);
    }
    for name in names.into_iter().skip(1) {
        yield_!();
        game.note(format!("{name}{scores:?}{}", by_place[&(0, 1)] % 10));
    }
}

/// What `machine` notes if it is saved and loaded before each tick.
fn notes_through_saves(
    registry: &Registry<Game>,
    machine: impl Script<Game> + 'static,
    format: &str,
) -> String {
    let (mut rig, mut notes) = (Rig::with(machine), Vec::new());
    while !rig.scheduler.is_empty() {
        let file = write(registry, &rig, format);
        rig = restored(&read(registry, &file, format).unwrap(), rig.game);
        notes.push(rig.run(1));
    }
    notes.retain(|note| !note.is_empty());
    notes.join(" ")
}

#[test]
fn ordinary_loops_survive_a_save_at_every_tick() {
    let registry = Registry::new().add("loops", all_loops);
    for format in FORMATS {
        let machine = all_loops(vec!["a".into(), "b\"\n".into()]);
        let expected = "2:1 3:2 4:0=254 5:1=252 6:2=250 7:b\"\n@1.5,inf 8:a@2.5,NaN 11:é 12:! 13:b\"\n[10, 20]5";
        assert_eq!(notes_through_saves(&registry, machine, format), expected, "{format}");
    }
}

#[test]
fn long_arrays_and_constant_slices_survive_a_save_at_every_tick() {
    const LINES: &[&str] = &["a", "b"];
    #[co::coroutine]
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    fn tally(#[context] game: &mut Game, mut given: [u8; 40]) {
        let mut grid = [[0u16; 2]; 100];
        for (row, line) in LINES.iter().enumerate() {
            let mut names: [String; 33] = std::array::from_fn(|index| index.to_string());
            let unused = [0; 64];
            game.note(unused.len());
            yield_!();
            names[32] += line;
            (grid[99 - row][1], given[39]) = (7, given[39] + 1);
            yield_!();
            game.note(&names[32]);
        }
        game.note(grid.as_flattened().iter().sum::<u16>() + u16::from(given[39]));
    }
    let registry = Registry::new().add("tally", tally);
    for format in FORMATS {
        let notes = notes_through_saves(&registry, tally([1; 40]), format);
        assert_eq!(notes, "1:64 3:32a 3:64 5:32b 5:17", "{format}");
    }
}

#[test]
fn an_array_whose_length_is_a_constant_is_written_as_serde_writes_it() {
    const LEN: usize = 2;
    #[co::coroutine(yields = u8)]
    #[derive(Serialize, Deserialize)]
    fn pair(items: [u8; LEN]) {
        yield_!(items[1]);
    }
    let mut machine = pair([3, 4]);
    let text = ron::to_string(&machine).unwrap();
    assert!(text.ends_with(&format!("(items:{})", ron::to_string(&[3, 4]).unwrap())), "{text}");
    machine = ron::from_str(&text.replace("(3,4)", "(5,6)")).unwrap();
    assert_eq!(machine.next(), Some(6));
}

#[test]
fn a_generator_is_saved_on_its_own() {
    #[co::coroutine(yields = u8)]
    #[derive(PartialEq, Serialize, Deserialize)]
    fn count() {
        for n in 1..=3 {
            yield_!(n);
        }
    }
    let mut machine = count();
    machine.nth(1);
    let mut copies = [
        serde_json::from_str(&serde_json::to_string(&machine).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_allocvec(&machine).unwrap()).unwrap(),
        machine,
    ];
    assert!(copies[0] == copies[2] && copies[1] == copies[2]);
    assert_eq!(copies.each_mut().map(|copy| copy.collect::<Vec<_>>()), [[3], [3], [3]]);
}

thread_local!(static NEW_IDS: RefCell<HashMap<u64, u64>> = RefCell::default());

/// An entity's id, which is looked up in a table as it is loaded.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
struct Entity(u64);

impl From<u64> for Entity {
    fn from(saved: u64) -> Self {
        Self(NEW_IDS.with_borrow(|new| new.get(&saved).copied().unwrap_or(saved)))
    }
}

impl From<Entity> for u64 {
    fn from(entity: Entity) -> Self {
        entity.0
    }
}

#[test]
fn entity_ids_are_remapped_in_locals_and_owners() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn chase(#[context] game: &mut Game, target: Entity) {
        yield_!();
        game.note(target.0);
    }
    let (registry, mut rig) = (Registry::new().add("chase", chase), Rig::default());
    rig.scheduler.start_as(&mut rig.game, Owner(1), chase(Entity(2)));
    let file = write(&registry, &rig, "json");
    NEW_IDS.set(HashMap::from([(1, 10), (2, 20)]));
    let mut snapshot = read(&registry, &file, "json").unwrap();
    snapshot.map_owners(|owner| Owner(Entity::from(owner.0).0));
    let mut rig = restored(&snapshot, rig.game);
    assert!(rig.scheduler.is_running(Owner(10)) && !rig.scheduler.is_running(Owner(1)));
    assert_eq!(rig.run(1), "1:20");
}

#[test]
fn what_could_not_be_loaded_is_not_saved() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Lopsided {
        #[serde(rename(serialize = "other"))]
        value: u8,
    }
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn hold(_value: Lopsided, channel: Channel<u8>) {
        yield_from!(channel.receive());
    }
    let (registry, mut rig) = (Registry::new().add("hold", hold), Rig::default());
    let channel = rig.scheduler.channel();
    let error = |registry: &Registry<_>, rig: &Rig| {
        registry.save(&rig.scheduler.snapshot().unwrap()).unwrap_err().to_string()
    };
    rig.scheduler.spawn(hold(Lopsided { value: 1 }, channel));
    assert!(error(&registry, &rig).starts_with("cannot save `hold`"));
    assert!(error(&Registry::new(), &rig).starts_with("cannot save coroutine `hold`"));
    rig.scheduler.stop_all();
    rig.scheduler.spawn(channel.receive());
    rig.run(1);
    rig.scheduler.send(channel, 1);
    let registry = Registry::new().add("receive", |channel: Channel<u8>| channel.receive());
    assert!(error(&registry, &rig).starts_with("cannot save an event of type `u8`"));
}

#[test]
fn a_function_that_is_not_saved_keeps_its_place_in_the_order() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn beat(#[context] game: &mut Game) {
        loop {
            game.note("beat");
            yield_!();
        }
    }
    let (registry, mut rig) = (
        Registry::new().add("beat", beat),
        Rig { scheduler: Scheduler::grouped(), ..Rig::default() },
    );
    rig.start(after(Wait::next_frame(), "first"));
    rig.start(beat());
    rig.run(1);
    let mut loaded = restored(
        &read(&registry, &write(&registry, &rig, "ron"), "ron").unwrap(),
        rig.game.clone(),
    );
    let ids = [&mut rig, &mut loaded].map(|rig| rig.start(after(Wait::next_frame(), "first")));
    assert_eq!((loaded.run(1).as_str(), ids[1]), ("2:first 2:beat", ids[0]));
}

#[test]
fn items_that_are_passed_from_the_back_drop_as_they_do_in_plain_rust() {
    thread_local!(static DROPPED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    #[derive(Serialize, Deserialize)]
    struct Item(u8);
    impl Drop for Item {
        fn drop(&mut self) {
            DROPPED.with_borrow_mut(|all| all.push(self.0));
        }
    }
    macro_rules! both {
        ($($body:tt)*) => {
            #[co::coroutine(yields = ())]
            #[derive(Serialize, Deserialize)]
            fn machine() { $($body)* }
            fn plain() {
                macro_rules! yield_ { ($value:expr) => {}; }
                $($body)*
            }
        };
    }
    both! {
        let items = || [1, 2, 3, 4].map(Item);
        for _item in items().into_iter().rev().skip(2) { yield_!(()); }
        for _item in Vec::from(items()).into_iter().rev().skip(2) { yield_!(()); }
        for _item in BTreeMap::from_iter((0..).zip(items())).into_iter().rev().skip(2) { yield_!(()); }
        let mut named = Vec::from(items()).into_iter();
        yield_!(());
        named.nth_back(2);
    }
    plain();
    let expected = DROPPED.take();
    assert_eq!((machine().count(), DROPPED.take()), (7, expected));
}
