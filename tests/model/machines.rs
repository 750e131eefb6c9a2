//! What the coroutines of `actors.rs` and the combinators do, as an interpreter for the naive scheduler.

use std::mem::replace;

use crate::naive::Naive;
use crate::plan::{Dice, Event, Pause, QUIET, Step};
use crate::strands::{Clock, GAME, Mode, Panicked, Waiting};

/// How late the last wait ended, and what the last fixed step left of this tick.
#[derive(Clone, Copy, Default)]
pub struct Carry {
    late: Option<(usize, i64)>,
    /// The time, and whether the next one begins in the same step.
    spare: Option<(u64, bool)>,
}

impl Carry {
    pub fn new(clock: usize, late: i64) -> Self {
        Self { late: Some((clock, late)), spare: None }
    }

    pub fn late_on(self, clock: usize) -> i64 {
        self.late.filter(|&(on, _)| on == clock).map_or(0, |(_, late)| late)
    }

    fn latest(self, other: Self) -> Self {
        let late = self.late.map(|(clock, late)| (clock, late.min(other.late_on(clock))));
        let amount = |late: Option<(usize, i64)>| late.map_or(0, |(_, late)| late);
        let spares = [self, other].into_iter().filter_map(|carry| {
            carry.spare.map(|(time, shares)| (time, shares && amount(carry.late) == amount(late)))
        });
        Self { late, spare: spares.min_by_key(|&(time, _)| time) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// With how many levels of actors are below it.
    Actor(u8),
    Quiet,
    Listener,
}

pub enum Machine {
    Script {
        kind: Kind,
        dice: Dice,
        must_clean_up: bool,
        child: Option<Box<Machine>>,
    },
    /// With whether it has been yielded.
    Wait(Pause, bool),
    Receive(usize),
    Ended(usize),
    Subscribed(usize, Box<Machine>),
    /// It gives the winner's number, or what the first gives if that is more.
    Race(Vec<usize>),
    /// With those that have not ended.
    Join(Vec<usize>),
    FixedStep {
        strand: usize,
        step: u64,
        remainder: u64,
        has_begun: bool,
        steps: u64,
    },
    Stutter(usize),
}

/// What it returns, or else what it waits for, which is `None` for its branches.
type Stepped = Result<Result<u32, Option<Pause>>, Panicked>;

impl Machine {
    pub fn of_kind(kind: usize, dice: Dice) -> Self {
        let kind = match kind {
            0 | 1 => Kind::Actor(kind as u8),
            QUIET.. => Kind::Quiet,
            _ => Kind::Listener,
        };
        Self::Script { kind, dice, must_clean_up: false, child: None }
    }

    /// The machine that `step` calls, in an actor of this `depth`.
    fn of_step(step: Step, depth: u8, naive: &mut Naive) -> Self {
        let child = |dice| Self::of_kind(depth.checked_sub(1).map_or(QUIET, usize::from), dice);
        let wait = |pause| Self::Wait(pause, false);
        let mut branches =
            |all: Vec<Self>| all.into_iter().map(|one| naive.add_branch(one)).collect::<Vec<_>>();
        let many = |dice: Dice| dice.many().into_iter().map(child).collect();
        match step {
            Step::Wait(pause) => wait(pause),
            Step::Receive(channel) => Self::Receive(channel),
            Step::Ended(other) => Self::Ended(other),
            Step::Race(first, second) => Self::Race(branches(vec![wait(first), wait(second)])),
            Step::Join(first, second) => Self::Join(branches(vec![wait(first), wait(second)])),
            Step::ReceiveOr(channel, pause) => {
                Self::Race(branches(vec![Self::Receive(channel), wait(pause)]))
            }
            Step::Timeout(limit, dice) => {
                Self::Race(branches(vec![child(dice), wait(Pause::Time(limit))]))
            }
            Step::RaceChildren(first, second) => {
                Self::Race(branches(vec![child(first), child(second)]))
            }
            Step::JoinChildren(first, second) => {
                Self::Join(branches(vec![child(first), child(second)]))
            }
            Step::RaceMany(dice) => Self::Race(branches(many(dice))),
            Step::JoinMany(dice) => Self::Join(branches(many(dice))),
            Step::Stepped(step, dice) => {
                let strand = naive.add_branch(child(dice));
                naive.strands[strand].clock = Clock::Fixed { has_counted: false };
                Self::FixedStep { strand, step, remainder: 0, has_begun: false, steps: 0 }
            }
            Step::Stutter(dice) => Self::Stutter(naive.add_branch(child(dice))),
            Step::Subscribed(channel, dice) => {
                naive.subscribe(channel);
                Self::Subscribed(channel, Box::new(child(dice)))
            }
            Step::Control(_) | Step::Panic | Step::Return => unreachable!("these call nothing"),
        }
    }

    pub fn step(&mut self, naive: &mut Naive) -> Stepped {
        Ok(match self {
            Self::Script { .. } => return self.run(naive),
            Self::Wait(pause, has_begun) => {
                if replace(has_begun, true) {
                    Ok(0)
                } else {
                    Err(Some(*pause))
                }
            }
            Self::Receive(channel) => naive.receive(*channel).ok_or(Some(Pause::Event(*channel))),
            Self::Ended(other) => {
                let ending = naive.tasks[*other].ending.filter(|_| !naive.is_held());
                ending.map(|ending| ending as u32).ok_or(Some(Pause::Finished(*other)))
            }
            Self::Subscribed(channel, inner) => {
                inner.step(naive)?.inspect(|_| naive.unsubscribe(*channel))
            }
            Self::Race(branches) => {
                for (&id, number) in branches.iter().zip(0..) {
                    if let Some(output) = naive.poll(id)? {
                        branches.iter().for_each(|&loser| naive.stop_strand(loser));
                        return Ok(Ok(output.max(number)));
                    }
                }
                Err(None)
            }
            Self::Join(branches) => {
                let (outer, mut latest) = (naive.step.carry, None::<Carry>);
                for id in branches.clone() {
                    if naive.poll(id)?.is_some() {
                        let carry = replace(&mut naive.step.carry, outer);
                        latest = Some(latest.map_or(carry, |latest| latest.latest(carry)));
                        branches.retain(|&other| other != id);
                    }
                }
                naive.step.carry = latest.unwrap_or(outer);
                if branches.is_empty() { Ok(0) } else { Err(None) }
            }
            Self::FixedStep { .. } => return self.run_fixed_steps(naive),
            Self::Stutter(id) => {
                let was_paused = naive.strands[*id].clock == Clock::Stutter { is_paused: true };
                let is_paused = naive.stutters.unwrap_or(was_paused);
                naive.strands[*id].clock = Clock::Stutter { is_paused };
                let outer = naive.step.mode;
                naive.step.mode = if is_paused { Mode::Held } else { outer };
                let output = naive.poll(*id)?;
                naive.step.mode = outer;
                // It then begins a wait for the next frame, in a strand of its own.
                naive.step.is_halted |= output.is_none() && !naive.is_held() && naive.is_stopped();
                output.ok_or(None)
            }
        })
    }

    fn run(&mut self, naive: &mut Naive) -> Stepped {
        let Self::Script { kind, dice, must_clean_up, child } = self else { unreachable!() };
        let number = naive.step.task.unwrap();
        *must_clean_up = matches!(kind, Kind::Actor(_));
        loop {
            let got = match child.as_mut().map(|child| child.step(naive)).transpose()? {
                Some(Err(pause)) => return Ok(Err(pause)),
                Some(Ok(got)) => (*child = None, got).1,
                None => 0,
            };
            let spawned = naive.tasks.len();
            let (step, depth, delta) = match *kind {
                Kind::Actor(depth) => (dice.step(spawned, depth), depth, naive.step.delta),
                Kind::Quiet => (dice.quiet_step(spawned), 0, 0),
                Kind::Listener => (dice.listener_step(spawned), 0, 0),
            };
            naive.trace.push(Event::Ran(number, got, delta));
            match step {
                Step::Control(control) => naive.control(control),
                Step::Panic => return (*must_clean_up = false, Err(Panicked)).1,
                Step::Return => return (self.stop(naive), Ok(Ok(0))).1,
                call => *child = Some(Box::new(Self::of_step(call, depth, naive))),
            }
        }
    }

    /// Adds this tick's time, once. Only the clock around the strand can start a new tick for it.
    fn count_tick(naive: &mut Naive, strand: usize, remainder: &mut u64, has_begun: &mut bool) {
        let counted = Clock::Fixed { has_counted: true };
        if naive.may_resume() && replace(&mut naive.strands[strand].clock, counted) != counted {
            (*remainder, *has_begun) = (*remainder + naive.step.delta, true);
        }
    }

    fn run_fixed_steps(&mut self, naive: &mut Naive) -> Stepped {
        let Self::FixedStep { strand, step, remainder, has_begun, steps } = self else {
            unreachable!()
        };
        let (outer, mut shared) = ((naive.step.mode, naive.step.delta), None);
        if let Some((time, shares)) =
            naive.step.carry.spare.filter(|_| !*has_begun && !naive.is_held())
        {
            (*remainder, *has_begun) = (time, true);
            naive.strands[*strand].clock = Clock::Fixed { has_counted: true };
            let late = (naive.step.carry.late_on(GAME) - time as i64).max(0);
            shared = shares.then(|| Carry::new(GAME, late));
        }
        Self::count_tick(naive, *strand, remainder, has_begun);
        let mut due = if naive.may_resume() { (*remainder + *step / 1_000_000) / *step } else { 0 };
        (*remainder, due) = (remainder.saturating_sub(due * *step), due.min(64));
        loop {
            let takes_step = shared.is_some() || due > 0;
            due -= u64::from(shared.is_none() && takes_step);
            if takes_step {
                *steps += 1;
                naive.pass_own_time(*strand, [*step as i64, *step as i64, 1]);
            }
            let is_phase = matches!(outer.0, Mode::Phase(_)) && *steps > 0;
            naive.step.mode = if takes_step || is_phase { outer.0 } else { Mode::Held };
            (naive.step.delta, naive.step.carry) = (*step, shared.take().unwrap_or_default());
            let has_waited = naive.strands[*strand].waiting != Waiting::New;
            let output = naive.poll(*strand)?;
            (naive.step.mode, naive.step.delta) = outer;
            let unspent = *remainder + due * *step;
            if let Some(output) = output {
                let late = Some((GAME, unspent as i64 + naive.step.carry.late_on(GAME)));
                naive.step.carry = Carry { late, spare: Some((unspent, has_waited)) };
                return Ok(Ok(output));
            }
            if due == 0 || naive.is_stopped() || naive.tasks[naive.step.task.unwrap()].paused {
                *remainder = unspent;
                return Ok(Err(None));
            }
        }
    }

    pub fn stop(&mut self, naive: &mut Naive) {
        match self {
            Self::Script { dice, must_clean_up, child, .. } => {
                child.take().into_iter().for_each(|mut child| child.stop(naive));
                if replace(must_clean_up, false) {
                    let is_cut_short = naive.is_stopped() || naive.step.is_stopping;
                    naive.trace.push(Event::CleanedUp(naive.step.task.unwrap(), is_cut_short));
                    dice.last_words(naive.tasks.len())
                        .into_iter()
                        .for_each(|last| naive.control(last));
                }
            }
            Self::Subscribed(channel, inner) => (inner.stop(naive), naive.unsubscribe(*channel)).0,
            Self::Race(branches) | Self::Join(branches) => {
                branches.iter().for_each(|&id| naive.stop_strand(id));
            }
            Self::FixedStep { strand, remainder, has_begun, .. } => {
                if *has_begun && naive.step.carry.spare.is_none() {
                    Self::count_tick(naive, *strand, remainder, has_begun);
                    naive.step.carry.spare = Some((*remainder, false));
                }
                naive.stop_strand(*strand);
            }
            Self::Stutter(id) => {
                let outer = naive.step.mode;
                if naive.strands[*id].clock == (Clock::Stutter { is_paused: true }) {
                    naive.step.mode = Mode::Held;
                }
                naive.stop_strand(*id);
                naive.step.mode = outer;
            }
            Self::Wait(..) | Self::Receive(_) | Self::Ended(_) => {}
        }
    }
}
