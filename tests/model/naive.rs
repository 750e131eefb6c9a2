//! The rules of docs/scheduler.md for whole coroutines, with plain lists and no cleverness.
//! `strands.rs` has those for what is inside one.

use std::collections::VecDeque;

use coroutine_runtime::Ending;

use crate::plan::{Control, Dice, Event, Pause, Who};
use crate::strands::{Machine, Mode, Panicked, Step, Strand, Times, Waiting};

/// What has been ordered for one coroutine or owner.
#[derive(Clone, Default)]
struct Orders {
    scale: Option<f32>,
    paused: bool,
    holds: Vec<usize>,
}

impl Task {
    /// A span of game time in its own, in 2^-32 nanoseconds.
    fn scaled(&self, span: u64) -> u128 {
        u128::from(span) * (self.scale * 2f64.powi(32)) as u128
    }
}

pub struct Task {
    kind: usize,
    name: Option<&'static str>,
    owner: Option<u64>,
    root: usize,
    parent: Option<usize>,
    orders: Orders,
    /// What follows from all the orders that concern it.
    pub paused: bool,
    scale: f64,
    /// Of a nanosecond of its game time, out of 2^32.
    fraction: u128,
    /// What it waited for is over, so it runs as soon as it can.
    pub awake: bool,
    has_run: bool,
    pub ending: Option<Ending>,
}

#[derive(Default)]
pub struct Naive {
    pub trace: Vec<Event>,
    pub scale: f32,
    pub stutters: Option<bool>,
    pub tasks: Vec<Task>,
    pub strands: Vec<Strand>,
    /// Numbers events and the beginnings of strands.
    pub sequence: u64,
    pub step: Step,
    grouped: bool,
    kinds: Vec<usize>,
    running: Vec<usize>,
    stopped: VecDeque<usize>,
    owners: [Orders; 6],
    holds: usize,
    /// Those whose panics the handler has yet to be told of.
    faults: Vec<usize>,
    delta: u64,
    delta_of_call: u64,
    in_tick: bool,
    end_of_frame_was_called: bool,
}

impl Naive {
    pub fn new(grouped: bool) -> Self {
        Self { scale: 1.0, grouped, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.running.len()
    }

    fn rank(&self, number: usize) -> impl Ord + use<> {
        let kind = self.kinds.iter().position(|&kind| kind == self.tasks[number].kind);
        (kind.filter(|_| self.grouped), number)
    }

    fn select(&self, who: Who) -> Vec<usize> {
        let is_meant = |&number: &usize| match (who, &self.tasks[number]) {
            (Who::Number(wanted), _) => number == wanted,
            (Who::Tagged(None, None), _) => false,
            (Who::Tagged(name, owner), task) => {
                (name.is_none() || name == task.name) && (owner.is_none() || owner == task.owner)
            }
        };
        self.running.iter().copied().filter(is_meant).collect()
    }

    fn spawn(
        &mut self,
        kind: usize,
        dice: Dice,
        tags: (Option<&'static str>, Option<u64>),
        parent: Option<usize>,
    ) -> usize {
        if !self.kinds.contains(&kind) {
            self.kinds.push(kind);
        }
        let (number, (name, owner)) = (self.tasks.len(), tags);
        let root = self.add_strand(number, None, Machine::of_kind(kind, dice));
        let (orders, paused, scale, fraction, awake, has_run, ending) = Default::default();
        self.tasks.push(Task {
            kind,
            name,
            owner,
            root,
            parent,
            orders,
            paused,
            scale,
            fraction,
            awake,
            has_run,
            ending,
        });
        self.running.push(number);
        self.follow_orders(number);
        self.tasks[number].awake = self.in_tick && !self.tasks[number].paused;
        number
    }

    fn follow_orders(&mut self, number: usize) {
        let line = std::iter::successors(Some(number), |&number| self.tasks[number].parent);
        let of_owner = self.tasks[number].owner.map(|owner| &self.owners[owner as usize]);
        let all: Vec<_> = line.map(|number| &self.tasks[number].orders).chain(of_owner).collect();
        let paused = all.iter().any(|orders| orders.paused || !orders.holds.is_empty());
        let scale = all.iter().filter_map(|orders| orders.scale).map(f64::from).product();
        (self.tasks[number].paused, self.tasks[number].scale) = (paused, scale);
    }

    /// `may_be_owner` if an order for an owner goes to the owner itself.
    fn order(&mut self, who: Who, may_be_owner: bool, give: impl Fn(&mut Orders)) {
        match who {
            Who::Tagged(None, Some(owner)) if may_be_owner => {
                give(&mut self.owners[owner as usize])
            }
            _ => {
                self.select(who).into_iter().for_each(|number| give(&mut self.tasks[number].orders))
            }
        }
        self.running.clone().into_iter().for_each(|number| self.follow_orders(number));
    }

    pub fn control(&mut self, control: Control) {
        match control {
            Control::Spawn { kind, dice, name, owner } => {
                _ = self.spawn(kind, dice, (name, owner), None)
            }
            Control::SpawnChild(kind, dice) => {
                let parent = self.step.task.filter(|_| !self.is_stopped());
                let owner = parent.and_then(|parent| self.tasks[parent].owner);
                let child = self.spawn(kind, dice, (None, owner), parent);
                if parent != self.step.task {
                    self.stop(child, Ending::Stopped);
                }
            }
            Control::Start(dice, owner) => self.start(dice, owner),
            Control::Scale(who, scale) => {
                self.order(who, true, |orders| orders.scale = Some(scale))
            }
            Control::Hold(who) => {
                let hold = self.holds;
                self.holds += 1;
                self.order(who, true, |orders| orders.holds.push(hold));
            }
            Control::Release(age) => {
                let released = self.holds.checked_sub(age + 1);
                let all =
                    self.tasks.iter_mut().map(|task| &mut task.orders).chain(&mut self.owners);
                all.for_each(|orders| orders.holds.retain(|&hold| Some(hold) != released));
                self.running.clone().into_iter().for_each(|number| self.follow_orders(number));
            }
            Control::Stop(who) => {
                self.select(who).into_iter().for_each(|number| self.stop(number, Ending::Stopped));
                self.order(who, true, |orders| *orders = Orders::default());
            }
            Control::Pause(who) => self.order(who, false, |orders| orders.paused = true),
            Control::Resume(who) => self.order(who, false, |orders| orders.paused = false),
            Control::Ask(who) => self.trace.push(Event::Running(!self.select(who).is_empty())),
            Control::Fire(signal) => self.fire(Pause::Signal(signal)),
            Control::Send(channel, event) => self.send(channel, event),
        }
    }

    /// The strands of the coroutines that are running.
    pub fn live_strands(&self) -> Vec<usize> {
        self.running.iter().flat_map(|&number| self.subtree(self.tasks[number].root)).collect()
    }

    fn stop(&mut self, number: usize, ending: Ending) {
        if self.tasks[number].ending.is_none() {
            self.end(number, ending);
            self.stopped.push_back(number);
        }
    }

    fn end(&mut self, number: usize, ending: Ending) {
        let (mut family, mut next) = (vec![number], 0);
        while let Some(&parent) = family.get(next) {
            family.extend(
                self.running.iter().filter(|&&child| self.tasks[child].parent == Some(parent)),
            );
            next += 1;
        }
        family[1..].iter().rev().for_each(|&child| self.stop(child, Ending::Stopped));
        self.running.retain(|&other| other != number);
        self.tasks[number].ending = Some(ending);
        self.forget_mail(self.tasks[number].root);
        self.fire(Pause::Finished(number));
    }

    fn start(&mut self, dice: Dice, owner: Option<u64>) {
        let is_nested = self.step.task.is_some();
        if !is_nested {
            self.clean_up(self.delta);
        }
        let number = self.spawn(1, dice, (None, owner), None);
        if !self.tasks[number].paused && self.stopped.iter().all(|&old| self.tasks[old].kind != 1) {
            let outer = std::mem::take(&mut self.step);
            self.resume(number, Mode::Between, self.delta_of_call);
            self.step = outer;
        }
        if !is_nested {
            self.clean_up(self.delta);
        }
    }

    pub fn tick(&mut self, dt: u64) {
        self.delta = (dt as f64 * f64::from(self.scale)).round() as u64;
        for number in self.running.clone() {
            self.tasks[number].has_run = false;
            if !self.tasks[number].paused {
                let game = self.tasks[number].scaled(self.delta) + self.tasks[number].fraction;
                self.tasks[number].fraction = game % (1 << 32);
                let elapsed: Times = [(game >> 32) as i64, dt as i64, 1];
                self.tasks[number].awake |= self.pass_time(self.tasks[number].root, elapsed);
            }
        }
        if !std::mem::take(&mut self.end_of_frame_was_called) {
            self.fire(Pause::EndOfFrame);
        }
        self.in_tick = true;
        loop {
            self.clean_up(self.delta);
            let is_due = |&number: &usize| {
                matches!(
                    self.tasks[number],
                    Task { awake: true, paused: false, has_run: false, .. }
                )
            };
            let due = self.running.iter().copied().filter(is_due);
            let Some(next) = due.min_by_key(|&number| self.rank(number)) else { break };
            self.resume(next, Mode::Tick, self.delta);
        }
        self.in_tick = false;
    }

    pub fn phase(&mut self, phase: Pause, delta: Option<u64>) {
        self.end_of_frame_was_called |= phase == Pause::EndOfFrame;
        let (delta, mut last) = (delta.unwrap_or(self.delta), None);
        let first_new = self.tasks.len();
        loop {
            self.clean_up(delta);
            let waits = |&number: &usize| {
                let is_for_phase =
                    |&id: &usize| self.strands[id].waiting == Waiting::Key(phase, false);
                !self.tasks[number].paused
                    && number < first_new
                    && Some(self.rank(number)) > last
                    && self.subtree(self.tasks[number].root).iter().any(is_for_phase)
            };
            let waiting = self.running.iter().copied().filter(waits);
            let Some(next) = waiting.min_by_key(|&number| self.rank(number)) else { break };
            last = Some(self.rank(next));
            self.resume(next, Mode::Phase(phase), delta);
        }
    }

    fn clean_up(&mut self, delta: u64) {
        self.delta_of_call = delta;
        loop {
            self.trace.extend(self.faults.drain(..).map(Event::Panicked));
            let Some(number) = self.stopped.pop_front() else { break };
            self.step = Step::new(number, Mode::Between, delta);
            self.stop_strand(self.tasks[number].root);
            self.step = Step::default();
        }
    }

    fn resume(&mut self, number: usize, mode: Mode, delta: u64) {
        let root = self.tasks[number].root;
        self.tasks[number].has_run = true;
        let delta = (self.tasks[number].scaled(delta) + (1 << 31)) >> 32;
        self.step = Step::new(number, mode, delta as u64);
        let result = self.poll(root);
        self.step = Step::default();
        let is_running = self.tasks[number].ending.is_none();
        match result {
            Ok(Some(_)) if is_running => self.end(number, Ending::Completed),
            Ok(_) => self.tasks[number].awake = self.has_unseen_news(root),
            Err(Panicked) => {
                self.faults.push(number);
                self.stop(number, Ending::Panicked);
            }
        }
    }
}
