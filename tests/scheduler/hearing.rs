//! What a coroutine hears of events and signals that come while it is busy or in a race.

use coroutine_runtime::Strand;
use coroutine_runtime::prelude::*;

use crate::support::*;

/// Takes two frames over each event.
#[co::coroutine]
fn slow_reader(#[context] game: &mut Game, events: Channel<u32>) {
    loop {
        let event = yield_from!(events.receive());
        game.note(event);
        yield_!(Wait::frames(2));
    }
}

#[test]
fn only_what_came_during_a_wait_is_kept() {
    let mut rig = Rig::default();
    let events = rig.scheduler.channel();
    rig.start(slow_reader(events));
    (1..=3).for_each(|event| rig.scheduler.send(events, event));
    assert_eq!(rig.run(1), "1:1");
    rig.scheduler.send(events, 4);
    assert_eq!(rig.run(9), "3:2 5:3");
}

#[test]
fn a_subscriber_misses_nothing_until_its_block_ends() {
    #[co::coroutine]
    fn reader(#[context] game: &mut Game, events: Channel<u32>) {
        {
            subscribe!(events);
            yield_from!(timeout(TENTH * 4, slow_reader(events)));
        }
        let event = yield_from!(events.receive());
        game.note(format!("after {event}"));
    }
    let mut rig = Rig::default();
    let events = rig.scheduler.channel();
    rig.start(reader(events));
    let heard = [1, 2, 3, 4, 5].map(|event| (rig.scheduler.send(events, event), rig.run(1)).1);
    assert_eq!(heard, ["1:1", "", "3:2", "", "5:after 5"]);
}

#[test]
fn an_event_is_dropped_with_the_last_that_could_read_it() {
    #[co::coroutine]
    fn hoard(events: Channel<std::rc::Rc<()>>) {
        subscribe!(events);
        yield_!(Wait::seconds(f32::INFINITY));
    }
    let (mut rig, event) = (Rig::default(), std::rc::Rc::new(()));
    let events = rig.scheduler.channel();
    let ids = [(); 2].map(|()| rig.start(hoard(events)));
    (0..5).for_each(|_| rig.scheduler.send(events, event.clone()));
    let counts = ids.map(|id| {
        rig.scheduler.stop(id);
        rig.run(1);
        std::rc::Rc::strong_count(&event) - 1
    });
    assert_eq!(counts, [5, 0]);
}

#[test]
fn a_signal_that_loses_a_tie_is_there_for_the_next_wait() {
    #[co::coroutine]
    fn guard(#[context] game: &mut Game, noises: Channel<u32>, relieved: Signal) {
        while let Either::First(noise) = yield_from!(race(noises.receive(), Wait::signal(relieved)))
        {
            game.note(noise);
        }
        game.note("relieved");
    }
    let mut rig = Rig::default();
    let (noises, relieved) = (rig.scheduler.channel(), rig.scheduler.signal());
    rig.start(guard(noises, relieved));
    rig.scheduler.fire(relieved);
    (1..=2).for_each(|noise| rig.scheduler.send(noises, noise));
    assert_eq!(rig.run(4), "1:1 1:2 2:relieved");
}

#[test]
fn an_event_comes_once_however_many_fixed_steps_there_are() {
    let mut rig = Rig::default();
    let events = rig.scheduler.channel();
    rig.start(fixed_step(TENTH / 10, slow_reader(events)));
    rig.run(1);
    (1..=2).for_each(|event| rig.scheduler.send(events, event));
    assert_eq!(rig.run(3), "2:1 2:2");
}

#[test]
fn a_strand_that_is_dropped_stops_collecting_events() {
    struct Careless<M>(Option<Strand<M>>);
    impl<M: Script<Game>> Script<Game> for Careless<M> {
        type Output = ();

        fn step(&mut self, game: &mut Game, frame: &mut Frame<Game>) -> CoroutineState<Wait, ()> {
            self.0.take().map(|mut strand| strand.step(game, frame));
            Strand::new(Wait::next_frame()).step(game, frame)
        }
    }
    let (mut rig, event) = (Rig::default(), std::rc::Rc::new(()));
    let events = rig.scheduler.channel();
    rig.start(Careless(Some(Strand::new(events.receive()))));
    for _ in 0..100 {
        rig.scheduler.send(events, event.clone());
        rig.run(1);
    }
    assert!(std::rc::Rc::strong_count(&event) <= 2);
}
