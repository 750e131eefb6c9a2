//! The coroutines that the real scheduler runs. Each does what its dice say.

use std::borrow::BorrowMut;
use std::time::Duration;

use coroutine_runtime::prelude::*;
use coroutine_runtime::{NotClone, Strand, Target};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::plan::{Control, Dice, Event, Pause, Step, Who};

#[derive(Clone, Default)]
pub struct World {
    pub trace: Vec<Event>,
    pub ids: Vec<CoroutineId>,
    pub holds: Vec<Hold>,
    pub signals: Vec<Signal>,
    pub channels: Vec<Channel<u32>>,
    /// Set only during a tick, as a phase need not poll a branch that does not wait for it.
    pub stutters: Option<bool>,
}

impl World {
    pub fn number(&self, id: CoroutineId) -> usize {
        self.ids.binary_search(&id).unwrap()
    }

    fn wait(&self, pause: Pause) -> Wait {
        match pause {
            Pause::Frames(count) => Wait::frames(count),
            Pause::Time(nanos) => Wait::duration(Duration::from_nanos(nanos)),
            Pause::AtLeast(nanos) => Wait::at_least(Duration::from_nanos(nanos)),
            Pause::Realtime(nanos) => Wait::realtime(Duration::from_nanos(nanos)),
            Pause::Fixed => Wait::fixed_update(),
            Pause::EndOfFrame => Wait::end_of_frame(),
            Pause::Signal(signal) => Wait::signal(self.signals[signal]),
            Pause::Finished(number) => Wait::finished(self.ids[number]),
            Pause::Event(_) => unreachable!("only the naive scheduler has this as a wait"),
        }
    }

    /// An actor that is started learns its id before its starter does.
    pub fn learn(&mut self, id: CoroutineId) {
        if self.ids.last() < Some(&id) {
            self.ids.push(id);
        }
    }

    pub fn target(&self, who: Who) -> Target<'static> {
        match who {
            Who::Number(number) => self.ids[number].into(),
            Who::Tagged(name, owner) => Tags { name, owner: owner.map(Owner) }.into(),
        }
    }
}

/// Calls `$spawn` with a machine of this kind.
macro_rules! spawn_kind {
    ($world:expr, $kind:expr, $dice:expr, |$machine:ident| $spawn:expr) => {{
        let id = match $kind {
            0 => {
                let $machine = actor::<Quiet>($dice);
                $spawn
            }
            1 => {
                let $machine = actor::<Over<Quiet>>($dice);
                $spawn
            }
            2 => {
                let $machine = listener($world.ids.len(), $dice);
                $spawn
            }
            3 => {
                let $machine = quiet::<0>($world.ids.len(), $dice);
                $spawn
            }
            _ => {
                let $machine = quiet::<1>($world.ids.len(), $dice);
                $spawn
            }
        };
        $world.ids.push(id);
    }};
}
pub(crate) use spawn_kind;

/// The same calls on a `Scheduler` or on a `Frame`.
macro_rules! control {
    ($on:expr, $world:expr, $control:expr, $spawn_child:ident) => {
        match $control {
            Control::Spawn { kind, dice, name, owner } => {
                let tags = Tags { name, owner: owner.map(Owner) };
                spawn_kind!($world, kind, dice, |machine| $on.spawn_as(tags, machine))
            }
            Control::SpawnChild(kind, dice) => {
                spawn_kind!($world, kind, dice, |machine| $on.$spawn_child(machine))
            }
            Control::Start(dice, owner) => {
                let tags = Tags { name: None, owner: owner.map(Owner) };
                let id = $on.start_as($world.borrow_mut(), tags, actor::<Over<Quiet>>(dice));
                $world.learn(id);
            }
            Control::Scale(who, scale) => $on.set_time_scale_of($world.target(who), scale),
            Control::Hold(who) => {
                let hold = $on.hold($world.target(who));
                $world.holds.push(hold);
            }
            Control::Release(age) => {
                $world.holds.iter().rev().nth(age).into_iter().for_each(|&hold| $on.release(hold))
            }
            Control::Stop(who) => $on.stop($world.target(who)),
            Control::Pause(who) => $on.pause($world.target(who)),
            Control::Resume(who) => $on.resume($world.target(who)),
            Control::Ask(who) => {
                $world.trace.push(Event::Running($on.is_running($world.target(who))))
            }
            Control::Fire(signal) => $on.fire($world.signals[signal]),
            Control::Send(channel, event) => $on.send($world.channels[channel], event),
        }
    };
}
pub(crate) use control;

fn act(frame: &mut Frame<World>, world: &mut World, action: Control) {
    control!(frame, world, action, spawn_child);
}

/// The children of an actor.
pub trait Level: 'static {
    const DEPTH: u8;

    fn child(
        number: usize,
        dice: Dice,
    ) -> impl Script<World, Output = ()> + Clone + Serialize + DeserializeOwned + 'static;
}

pub struct Quiet;
pub struct Over<L>(L);

impl Level for Quiet {
    const DEPTH: u8 = 0;

    fn child(
        number: usize,
        dice: Dice,
    ) -> impl Script<World, Output = ()> + Clone + Serialize + DeserializeOwned + 'static {
        quiet::<0>(number, dice)
    }
}

impl<L: Level> Level for Over<L> {
    const DEPTH: u8 = L::DEPTH + 1;

    fn child(
        _: usize,
        dice: Dice,
    ) -> impl Script<World, Output = ()> + Clone + Serialize + DeserializeOwned + 'static {
        actor::<L>(dice)
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn actor<L: Level>(
    #[context] world: &mut World,
    #[frame] frame: &mut Frame<World>,
    mut dice: Dice,
) {
    world.learn(frame.id());
    let number = world.number(frame.id());
    defer! {
        world.trace.push(Event::CleanedUp(number, frame.is_stopped()));
        if let Some(last) = dice.last_words(world.ids.len()) {
            act(frame, world, last);
        }
    }
    let mut got = 0;
    loop {
        world.trace.push(Event::Ran(number, got, frame.delta().as_nanos() as u64));
        got = 0;
        match dice.step(world.ids.len(), L::DEPTH) {
            Step::Control(action) => act(frame, world, action),
            Step::Wait(pause) => yield_!(world.wait(pause)),
            Step::Receive(channel) => got = yield_from!(world.channels[channel].receive()),
            Step::Ended(other) => got = yield_from!(ended(world.ids[other])) as u32,
            Step::Race(first, second) => {
                let won = yield_from!(race(world.wait(first), world.wait(second)));
                got = u32::from(won == Either::Second(()));
            }
            Step::Join(first, second) => {
                _ = yield_from!(join(world.wait(first), world.wait(second)))
            }
            Step::ReceiveOr(channel, pause) => {
                let won = yield_from!(race(world.channels[channel].receive(), world.wait(pause)));
                got = if let Either::First(event) = won { event } else { 1 };
            }
            Step::Timeout(limit, child) => {
                let done =
                    yield_from!(timeout(Duration::from_nanos(limit), L::child(number, child)));
                got = u32::from(done.is_none());
            }
            Step::RaceChildren(first, second) => {
                let won = yield_from!(race(L::child(number, first), L::child(number, second)));
                got = u32::from(won == Either::Second(()));
            }
            Step::JoinChildren(first, second) => {
                _ = yield_from!(join(L::child(number, first), L::child(number, second)))
            }
            Step::RaceMany(all) => got = yield_from!(race_all(children::<L>(number, all))).0 as u32,
            Step::JoinMany(all) => _ = yield_from!(join_all(children::<L>(number, all))),
            Step::Stepped(step, child) => {
                yield_from!(fixed_step(Duration::from_nanos(step), L::child(number, child)))
            }
            Step::Stutter(child) => yield_from!(Stutter(Strand::new(L::child(number, child)))),
            Step::Subscribed(channel, child) => {
                subscribe!(world.channels[channel]);
                yield_from!(L::child(number, child));
            }
            Step::Panic => std::panic::resume_unwind(Box::new(())),
            Step::Return => return,
        }
    }
}

fn children<L: Level>(
    number: usize,
    dice: Dice,
) -> Vec<impl Script<World, Output = ()> + Clone + Serialize + DeserializeOwned + 'static> {
    dice.many().into_iter().map(|dice| L::child(number, dice)).collect()
}

/// The scheduler resumes these with no bookkeeping in between.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn quiet<const KIND: u8>(#[context] world: &mut World, number: usize, mut dice: Dice) {
    loop {
        world.trace.push(Event::Ran(number, 0, 0));
        match dice.quiet_step(world.ids.len()) {
            Step::Wait(pause) => yield_!(world.wait(pause)),
            Step::Panic => std::panic::resume_unwind(Box::new(())),
            _ => return,
        }
    }
}

/// Crowds of these share their listeners and their events.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn listener(
    #[context] world: &mut World,
    #[frame] frame: &mut Frame<World>,
    number: usize,
    mut dice: Dice,
) {
    let mut got = 0;
    loop {
        world.trace.push(Event::Ran(number, got, 0));
        got = 0;
        match dice.listener_step(world.ids.len()) {
            Step::Control(action) => act(frame, world, action),
            Step::Wait(pause) => yield_!(world.wait(pause)),
            Step::Receive(channel) => got = yield_from!(world.channels[channel].receive()),
            _ => return,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Stutter<M>(Strand<M>);

impl<M: Script<World, Output = ()> + Clone> Script<World> for Stutter<M> {
    type Output = ();

    fn step(&mut self, world: &mut World, frame: &mut Frame<World>) -> CoroutineState<Wait, ()> {
        world.stutters.into_iter().for_each(|is_paused| self.0.set_paused(is_paused, frame));
        match self.0.step(world, frame) {
            CoroutineState::Yielded(_) => Strand::new(Wait::next_frame()).step(world, frame),
            done => done,
        }
    }

    fn stop(&mut self, world: &mut World, frame: &mut Frame<World>) {
        self.0.stop(world, frame);
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }

    fn clone_output(&self, (): &()) -> Option<()> {
        Some(())
    }
}

pub fn registry() -> Registry<World> {
    Registry::new()
        .add("0", actor::<Quiet>)
        .add("1", actor::<Over<Quiet>>)
        .add("2", listener)
        .add("3", quiet::<0>)
        .add("4", quiet::<1>)
        .add_event::<u32>("event")
}
