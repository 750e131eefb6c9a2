use std::rc::Rc;

use coroutine_runtime::prelude::*;

use crate::support::*;

/// An item of a list, whatever the list holds.
#[derive(Clone)]
struct At(usize);

impl<T> Part<Vec<Option<T>>> for At {
    type Target = T;

    fn find<'w>(&self, list: &'w mut Vec<Option<T>>) -> Option<&'w mut T> {
        list[self.0].as_mut()
    }
}

type Party = Vec<Option<Game>>;

fn notes(party: &Party) -> Vec<String> {
    party.iter().flatten().map(|game| game.notes.join(" ")).collect()
}

#[co::coroutine]
#[derive(Clone)]
fn busy(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>) {
    defer! { frame.spawn(after(Wait::next_frame(), "last words")); }
    frame.spawn(after(Wait::frames(2), "spawned"));
    frame.start(game, after(Wait::next_frame(), "started"));
    frame.spawn_child(guarded(Wait::frames(99), "child"));
    let result = yield_from!(frame.spawn_for_result(timeout(TENTH * 3, Wait::frames(9))));
    game.note(format!("{result:?}"));
}

#[test]
fn what_a_script_spawns_runs_on_the_same_part_to_any_depth() {
    let party = vec![Some(Game::default()); 2];
    let (mut scheduler, mut world) = (Scheduler::new(), vec![Some(party.clone()), Some(party)]);
    scheduler.spawn(join(busy().on(At(1)).on(At(0)), busy().on(At(0)).on(At(1))));
    for _ in 0..9 {
        scheduler.tick(&mut world, TENTH);
        scheduler.restore(&scheduler.snapshot().unwrap());
    }
    let all = "0:started 0:spawned 0:Ok(None) 0:child 0:last words";
    let seen: Vec<_> = world.iter().flatten().flat_map(notes).collect();
    assert_eq!(seen, ["", all, all, ""]);
    assert!(scheduler.is_empty());
}

#[test]
fn a_script_whose_part_is_gone_ends_with_only_its_destructors() {
    #[co::coroutine]
    fn listen(#[frame] frame: &mut Frame<Game>, events: Channel<Rc<()>>, _held: Rc<()>) {
        defer! { frame.stop_all(); }
        subscribe!(events);
        yield_!(Wait::frames(2));
    }
    #[co::coroutine]
    fn scene(#[context] party: &mut Party, events: Channel<Rc<()>>, held: Rc<()>) {
        let result = yield_from!(listen(events, held).on(At(1)));
        party[0].as_mut().unwrap().note(format!("{result:?}"));
        yield_!(Wait::seconds(99.0));
    }
    let (mut scheduler, mut party) = (Scheduler::new(), vec![Some(Game::default()); 2]);
    let (events, counted) = (scheduler.channel(), Rc::new(()));
    scheduler.start(&mut party, scene(events, counted.clone()));
    party[1] = None;
    (0..2).for_each(|_| scheduler.tick(&mut party, TENTH));
    scheduler.send(events, counted.clone());
    assert_eq!((notes(&party), scheduler.len()), (vec!["0:None".into()], 1));
    assert_eq!(Rc::strong_count(&counted), 1);
}

#[test]
fn a_part_is_cleaned_up_when_it_is_stopped_and_shows_in_the_inspector() {
    let (mut scheduler, mut party) = (Scheduler::new(), vec![Some(Game::default())]);
    let id = scheduler.start(&mut party, guarded(Wait::frames(5), "cleaned").on(At(0)));
    assert!(scheduler.inspect().to_string().contains("waits 5 frames"));
    scheduler.stop(id);
    scheduler.tick(&mut party, TENTH);
    assert_eq!(notes(&party), ["0:cleaned"]);
}
