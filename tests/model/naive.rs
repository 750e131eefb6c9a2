//! The rules of docs/scheduler.md for whole coroutines, with plain lists and no cleverness.
//! `strands.rs` has those for what is inside one.

use std::collections::VecDeque;

use coroutine_runtime::Ending;

use crate::plan::{Control, Event, Pause, Who};
use crate::strands::{Machine, Mode, Panicked, Step, Strand, Times, Waiting};

pub struct Task {
    kind: usize,
    name: Option<&'static str>,
    owner: Option<u64>,
    root: usize,
    pub paused: bool,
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
    delta: u64,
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

    pub fn control(&mut self, control: Control) {
        match control {
            Control::Spawn { kind, dice, name, owner } => {
                if !self.kinds.contains(&kind) {
                    self.kinds.push(kind);
                }
                let number = self.tasks.len();
                let root = self.add_strand(number, None, Machine::of_kind(kind, dice));
                let (paused, has_run, ending, awake) = (false, false, None, self.in_tick);
                self.tasks.push(Task { kind, name, owner, root, paused, awake, has_run, ending });
                self.running.push(number);
            }
            Control::Stop(who) => {
                self.select(who).into_iter().for_each(|number| self.stop(number, Ending::Stopped))
            }
            Control::Pause(who) => {
                self.select(who).into_iter().for_each(|number| self.tasks[number].paused = true)
            }
            Control::Resume(who) => {
                self.select(who).into_iter().for_each(|number| self.tasks[number].paused = false)
            }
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
        self.stopped.push_back(number);
        self.end(number, ending);
    }

    fn end(&mut self, number: usize, ending: Ending) {
        self.running.retain(|&other| other != number);
        self.tasks[number].ending = Some(ending);
        self.forget_mail(self.tasks[number].root);
        self.fire(Pause::Finished(number));
    }

    pub fn start(&mut self, spawn: Control) {
        self.clean_up(self.delta);
        self.control(spawn);
        self.resume(self.tasks.len() - 1, Mode::Between, self.delta);
        self.clean_up(self.delta);
    }

    pub fn tick(&mut self, dt: u64) {
        self.delta = (dt as f64 * f64::from(self.scale)).round() as u64;
        let elapsed: Times = [self.delta as i64, dt as i64, 1];
        for number in self.running.clone() {
            self.tasks[number].has_run = false;
            if !self.tasks[number].paused {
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
        loop {
            self.clean_up(delta);
            let waits = |&number: &usize| {
                let is_for_phase =
                    |&id: &usize| self.strands[id].waiting == Waiting::Key(phase, false);
                !self.tasks[number].paused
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
        while let Some(number) = self.stopped.pop_front() {
            self.step = Step::new(number, Mode::Between, delta);
            self.stop_strand(self.tasks[number].root);
            self.step = Step::default();
        }
    }

    fn resume(&mut self, number: usize, mode: Mode, delta: u64) {
        let root = self.tasks[number].root;
        self.tasks[number].has_run = true;
        self.step = Step::new(number, mode, delta);
        let result = self.poll(root);
        self.step = Step::default();
        let is_running = self.tasks[number].ending.is_none();
        match result {
            Ok(Some(_)) if is_running => self.end(number, Ending::Completed),
            Ok(_) => self.tasks[number].awake = self.has_unseen_news(root),
            Err(Panicked) => {
                self.trace.push(Event::Panicked(number));
                if is_running {
                    self.stop(number, Ending::Panicked);
                }
            }
        }
    }
}
