//! The rules of docs/scheduler.md, with one list and no cleverness.

use std::collections::VecDeque;

use crate::plan::{Control, Dice, Event, Pause, QUIET, Step, Who};

const GAME: usize = 0;
const REAL: usize = 1;
const FRAMES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Timer { clock: usize, left: i64, tolerance: i64 },
    Listening(Pause),
    Fired(Pause),
    Done,
}

const NEXT_TICK: Branch = Branch::Timer { clock: FRAMES, left: 1, tolerance: 0 };

struct Task {
    kind: usize,
    dice: Dice,
    name: Option<&'static str>,
    owner: Option<u64>,
    branches: Vec<Branch>,
    needs_all: bool,
    started: bool,
    paused: bool,
    awake: bool,
    has_run: bool,
}

/// A clock, and how late on it the last wait ended.
type Carry = Option<(usize, i64)>;

pub struct Naive {
    pub trace: Vec<Event>,
    pub scale: f32,
    grouped: bool,
    kinds: Vec<usize>,
    tasks: Vec<Task>,
    running: Vec<usize>,
    stopped: VecDeque<usize>,
    in_tick: bool,
    end_of_frame_was_called: bool,
}

impl Naive {
    pub fn new(grouped: bool) -> Self {
        let (trace, kinds, tasks, running, stopped) = Default::default();
        Self {
            trace,
            scale: 1.0,
            grouped,
            kinds,
            tasks,
            running,
            stopped,
            in_tick: false,
            end_of_frame_was_called: false,
        }
    }

    pub fn len(&self) -> usize {
        self.running.len()
    }

    fn rank(&self, number: usize) -> impl Ord + use<> {
        (
            self.kinds
                .iter()
                .position(|&kind| kind == self.tasks[number].kind)
                .filter(|_| self.grouped),
            number,
        )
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
                self.running.push(self.tasks.len());
                let branches = vec![Branch::Timer {
                    clock: FRAMES,
                    left: (!self.in_tick).into(),
                    tolerance: 0,
                }];
                let (needs_all, started, paused, has_run) = Default::default();
                self.tasks.push(Task {
                    kind,
                    dice,
                    name,
                    owner,
                    branches,
                    needs_all,
                    started,
                    paused,
                    awake: self.in_tick,
                    has_run,
                });
            }
            Control::Stop(who) => {
                for number in self.select(who) {
                    self.end(number);
                    self.stopped.push_back(number);
                }
            }
            Control::Pause(who) => {
                self.select(who).into_iter().for_each(|number| self.tasks[number].paused = true)
            }
            Control::Resume(who) => {
                self.select(who).into_iter().for_each(|number| self.tasks[number].paused = false)
            }
            Control::Ask(who) => self.trace.push(Event::Running(!self.select(who).is_empty())),
            Control::Fire(signal) => self.fire(Pause::Signal(signal), &self.running.clone()),
        }
    }

    fn fire(&mut self, pause: Pause, among: &[usize]) {
        for &number in among {
            let task = &mut self.tasks[number];
            for branch in
                task.branches.iter_mut().filter(|branch| **branch == Branch::Listening(pause))
            {
                (*branch, task.awake) = (Branch::Fired(pause), true);
            }
        }
    }

    fn end(&mut self, number: usize) {
        self.running.retain(|&other| other != number);
        self.fire(Pause::Finished(number), &self.running.clone());
    }

    pub fn tick(&mut self, dt: u64) {
        let elapsed = [(dt as f64 * f64::from(self.scale)).round() as i64, dt as i64, 1];
        for &number in &self.running {
            let task = &mut self.tasks[number];
            task.has_run = false;
            for branch in task.branches.iter_mut().filter(|_| !task.paused) {
                if let Branch::Timer { clock, left, tolerance } = branch {
                    *left -= elapsed[*clock];
                    task.awake |= *left <= *tolerance;
                }
            }
        }
        if !std::mem::take(&mut self.end_of_frame_was_called) {
            self.fire(Pause::EndOfFrame, &self.running.clone());
        }
        self.in_tick = true;
        loop {
            self.clean_up(0);
            let is_due = |&number: &usize| {
                matches!(
                    self.tasks[number],
                    Task { awake: true, paused: false, has_run: false, .. }
                )
            };
            let Some(next) =
                self.running.iter().copied().filter(is_due).min_by_key(|&number| self.rank(number))
            else {
                break;
            };
            self.resume(next);
        }
        self.in_tick = false;
    }

    pub fn phase(&mut self, phase: Pause) {
        self.end_of_frame_was_called |= phase == Pause::EndOfFrame;
        let waits = |task: &Task| !task.paused && task.branches.contains(&Branch::Listening(phase));
        let (spared, mut last) = (self.stopped.len(), None);
        while let Some(number) = (self.running.iter().copied())
            .filter(|&number| waits(&self.tasks[number]) && Some(self.rank(number)) > last)
            .min_by_key(|&number| self.rank(number))
        {
            last = Some(self.rank(number));
            self.fire(phase, &[number]);
            self.resume(number);
            self.clean_up(spared);
        }
    }

    fn clean_up(&mut self, spared: usize) {
        while let Some(number) = self.stopped.remove(spared) {
            self.defer(number);
        }
    }

    fn defer(&mut self, number: usize) {
        if std::mem::take(&mut self.tasks[number].started) {
            self.trace.push(Event::CleanedUp(number));
            let spawned = self.tasks.len();
            self.tasks[number]
                .dice
                .last_words(spawned)
                .into_iter()
                .for_each(|last| self.control(last));
        }
    }

    fn resume(&mut self, number: usize) {
        let (task, mut ended) = (&mut self.tasks[number], None);
        (task.awake, task.has_run) = (false, true);
        for (index, branch) in task.branches.iter_mut().enumerate() {
            let carry = match *branch {
                Branch::Timer { clock, left, tolerance } if self.in_tick && left <= tolerance => {
                    Some((clock, -left)).filter(|_| -left > tolerance)
                }
                Branch::Fired(pause)
                    if self.in_tick || matches!(pause, Pause::Fixed | Pause::EndOfFrame) =>
                {
                    None
                }
                Branch::Fired(_) => {
                    *branch = Branch::Timer { clock: FRAMES, left: 0, tolerance: 0 };
                    continue;
                }
                _ => continue,
            };
            (*branch, ended) =
                (Branch::Done, Some((if task.needs_all { 0 } else { index as u8 }, carry)));
            if !task.needs_all {
                task.branches.clear();
                break;
            }
        }
        if let Some((winner, carry)) =
            ended.filter(|_| task.branches.iter().all(|branch| *branch == Branch::Done))
        {
            task.branches.clear();
            self.run(number, winner, carry);
        }
    }

    fn run(&mut self, number: usize, mut winner: u8, carry: Carry) {
        let is_quiet = self.tasks[number].kind >= QUIET;
        self.tasks[number].started = !is_quiet;
        let (pauses, needs_all) = loop {
            self.trace.push(Event::Ran(number, std::mem::take(&mut winner)));
            let spawned = self.tasks.len();
            let dice = &mut self.tasks[number].dice;
            match if is_quiet { dice.quiet_step(spawned) } else { dice.step(spawned) } {
                Step::Control(control) => self.control(control),
                Step::Wait(pause) => break (vec![pause], false),
                Step::Race(first, second) => break (vec![first, second], false),
                Step::Join(first, second) => break (vec![first, second], true),
                Step::Panic => {
                    self.tasks[number].started = false;
                    self.end(number);
                    return self.trace.push(Event::Panicked(number));
                }
                Step::Return => {
                    self.defer(number);
                    return self.end(number);
                }
            }
        };
        let branches = pauses.into_iter().map(|pause| self.begin(pause, carry)).collect();
        (self.tasks[number].branches, self.tasks[number].needs_all) = (branches, needs_all);
    }

    fn begin(&self, pause: Pause, carry: Carry) -> Branch {
        let timer = |clock: usize, length: u64, carry: Carry| {
            let (length, millionth) = (length as i64, length as i64 / 1_000_000);
            // It is kept to ten significant bits.
            let lost = (millionth.max(1).ilog2() + 1).saturating_sub(10);
            let tolerance = millionth >> lost << lost;
            let late = carry
                .filter(|&(on, late)| on == clock && length - late > tolerance)
                .map_or(0, |(_, late)| late);
            if length == 0 {
                NEXT_TICK
            } else {
                Branch::Timer { clock, left: length - late, tolerance }
            }
        };
        match pause {
            Pause::Frames(count) => {
                Branch::Timer { clock: FRAMES, left: count.max(1).into(), tolerance: 0 }
            }
            Pause::Time(length) => timer(GAME, length, carry),
            Pause::AtLeast(length) => timer(GAME, length, None),
            Pause::Realtime(length) => timer(REAL, length, carry),
            Pause::Finished(number) if !self.running.contains(&number) => NEXT_TICK,
            other => Branch::Listening(other),
        }
    }
}
