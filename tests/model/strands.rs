//! The naive scheduler's rules for what is inside a coroutine: waits, branches, events and time.
//!
//! A strand is a coroutine's own code or one branch. Timers count down, every strand is looked at
//! in every step, and each has its own copy of each event.

use std::mem::{replace, take};

use crate::machines::Carry;
pub use crate::machines::Machine;
use crate::naive::Naive;
use crate::plan::{CHANNELS, Pause};

pub const GAME: usize = 0;
pub const REAL: usize = 1;
const FRAMES: usize = 2;

pub type Times = [i64; 3];

pub struct Panicked;

#[derive(Clone, Copy, PartialEq)]
pub enum Waiting {
    New,
    Timer {
        clock: usize,
        left: i64,
        tolerance: i64,
    },
    /// With whether it has fired.
    Key(Pause, bool),
    Branches,
    /// It is in its step, or has ended.
    Nothing,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    Tick,
    Phase(Pause),
    #[default]
    Between,
    Held,
}

/// What stands between a strand and its parent's clock.
#[derive(Clone, Copy, PartialEq)]
pub enum Clock {
    Shared,
    Stutter {
        is_paused: bool,
    },
    /// With whether it has counted this tick.
    Fixed {
        has_counted: bool,
    },
}

pub struct Strand {
    task: usize,
    parent: Option<usize>,
    pub children: Vec<usize>,
    machine: Option<Machine>,
    pub waiting: Waiting,
    pub clock: Clock,
    /// Its key has fired since its last turn.
    has_news: bool,
    began: u64,
    mail: [Vec<(u64, u32)>; CHANNELS],
    /// For each subscription, the number of the first event that it can bring.
    subscriptions: [Vec<u64>; CHANNELS],
}

#[derive(Clone, Copy, PartialEq)]
enum Note {
    Heard(Pause),
    Missed(Pause),
    /// Sent by a script that had been waiting on that channel.
    Echo(usize, u64, u32),
}

/// The resume that is under way.
#[derive(Default)]
pub struct Step {
    pub task: Option<usize>,
    pub mode: Mode,
    pub delta: u64,
    pub carry: Carry,
    pub is_halted: bool,
    pub is_stopping: bool,
    strand: usize,
    /// The first event, and the first note, of the innermost strand that was running already.
    horizon: u64,
    first_note: usize,
    notes: Vec<Note>,
}

impl Step {
    pub fn new(task: usize, mode: Mode, delta: u64) -> Self {
        Self { task: Some(task), mode, delta, ..Self::default() }
    }
}

impl Naive {
    pub fn add_strand(&mut self, task: usize, parent: Option<usize>, machine: Machine) -> usize {
        let (id, (children, mail, subscriptions)) = (self.strands.len(), Default::default());
        let (machine, waiting, clock) = (Some(machine), Waiting::New, Clock::Shared);
        let (has_news, began) = (false, 0);
        self.strands.push(Strand {
            task,
            parent,
            children,
            machine,
            waiting,
            clock,
            has_news,
            began,
            mail,
            subscriptions,
        });
        parent.into_iter().for_each(|parent| self.strands[parent].children.push(id));
        id
    }

    pub fn add_branch(&mut self, machine: Machine) -> usize {
        self.add_strand(self.step.task.unwrap(), Some(self.step.strand), machine)
    }

    pub fn subtree(&self, id: usize) -> Vec<usize> {
        let below = self.strands[id].children.iter().flat_map(|&child| self.subtree(child));
        [id].into_iter().chain(below).collect()
    }

    /// A strand and those around it, from the innermost.
    fn path(&self, id: usize) -> Vec<usize> {
        std::iter::successors(Some(id), |&id| self.strands[id].parent).collect()
    }

    pub fn is_stopped(&self) -> bool {
        self.step.task.is_none_or(|task| self.tasks[task].ending.is_some())
    }

    pub fn may_resume(&self) -> bool {
        self.step.mode == Mode::Tick && !self.is_stopped()
    }

    pub fn is_held(&self) -> bool {
        self.step.mode == Mode::Held || self.step.is_halted
    }

    /// Counts the timers of a subtree down. Gives whether it wants this tick.
    pub fn pass_time(&mut self, id: usize, elapsed: Times) -> bool {
        match &mut self.strands[id].clock {
            Clock::Fixed { has_counted } => (*has_counted = false, true).1,
            Clock::Stutter { is_paused: true } => true,
            clock => (*clock != Clock::Shared) | self.pass_own_time(id, elapsed),
        }
    }

    pub fn pass_own_time(&mut self, id: usize, elapsed: Times) -> bool {
        let is_due = match &mut self.strands[id].waiting {
            Waiting::Timer { clock, left, tolerance } => {
                *left -= elapsed[*clock];
                *left <= *tolerance
            }
            waiting => matches!(waiting, Waiting::New | Waiting::Key(_, true)),
        };
        let children = self.strands[id].children.clone().into_iter();
        children.fold(is_due, |is_due, child| self.pass_time(child, elapsed) | is_due)
    }

    pub fn has_unseen_news(&self, root: usize) -> bool {
        matches!(self.strands[root].waiting, Waiting::Key(_, true))
            || self.subtree(root).into_iter().any(|id| self.strands[id].has_news)
    }

    pub fn fire(&mut self, key: Pause) {
        self.step
            .notes
            .iter_mut()
            .filter(|note| matches!(key, Pause::Signal(_)) && **note == Note::Heard(key))
            .for_each(|note| *note = Note::Heard(Pause::Fixed));
        for id in self.live_strands() {
            let strand = &mut self.strands[id];
            if strand.waiting == Waiting::Key(key, false) {
                (strand.waiting, strand.has_news) = (Waiting::Key(key, true), true);
                self.tasks[strand.task].awake = true;
            }
        }
    }

    fn notes(&self) -> &[Note] {
        &self.step.notes[self.step.first_note..]
    }

    /// The last thing that has become of a signal in this step.
    fn note_on(&self, key: Pause) -> Option<Note> {
        self.notes()
            .iter()
            .copied()
            .rfind(|&note| note == Note::Heard(key) || note == Note::Missed(key))
    }

    pub fn send(&mut self, channel: usize, event: u32) {
        self.sequence += 1;
        for id in self.live_strands() {
            let strand = &self.strands[id];
            let waits =
                matches!(strand.waiting, Waiting::Key(Pause::Event(on), _) if on == channel);
            if waits || !strand.subscriptions[channel].is_empty() {
                self.deliver(id, channel, (self.sequence, event));
            }
        }
        if !self.is_stopped() && self.note_on(Pause::Event(channel)).is_some() {
            self.step.notes.push(Note::Echo(channel, self.sequence, event));
        }
        self.fire(Pause::Event(channel));
    }

    /// A script waits for whatever its branches do, as far out as the nearest subscription.
    fn deliver(&mut self, id: usize, channel: usize, letter: (u64, u32)) {
        for id in self.path(id) {
            let strand = &mut self.strands[id];
            if strand.mail[channel].last().is_some_and(|last| last.0 >= letter.0) {
                return;
            }
            strand.mail[channel].push(letter);
            if !strand.subscriptions[channel].is_empty() {
                return;
            }
        }
    }

    fn oldest_event(&self, channel: usize) -> Option<(u64, u32)> {
        let (mut began, mut visible) = (u64::MAX, Vec::new());
        for strand in self.path(self.step.strand).into_iter().map(|id| &self.strands[id]) {
            let is_subscribed = !strand.subscriptions[channel].is_empty();
            visible.extend(
                strand.mail[channel].iter().filter(|letter| is_subscribed || letter.0 <= began),
            );
            began = strand.began;
        }
        visible.into_iter().min()
    }

    pub fn receive(&mut self, channel: usize) -> Option<u32> {
        let is_there = |letter: &(u64, u32)| letter.0 <= self.step.horizon && !self.is_held();
        let (sequence, event) = self.oldest_event(channel).filter(is_there)?;
        for id in self.path(self.step.strand) {
            self.strands[id].mail[channel].retain(|letter| letter.0 > sequence);
        }
        Some(event)
    }

    pub fn subscribe(&mut self, channel: usize) {
        if !self.is_stopped() {
            self.strands[self.step.strand].subscriptions[channel].push(self.sequence + 1);
        }
    }

    pub fn unsubscribe(&mut self, channel: usize) {
        let strand = &mut self.strands[self.step.strand];
        if let (Some(since), []) =
            (strand.subscriptions[channel].pop(), &strand.subscriptions[channel][..])
        {
            strand.mail[channel].retain(|letter| letter.0 < since);
        }
    }

    pub fn forget_mail(&mut self, root: usize) {
        for id in self.subtree(root) {
            (self.strands[id].mail, self.strands[id].subscriptions) = Default::default();
        }
    }

    /// Resumes a strand if its wait is over. Gives what it returns, and then leaves its carry.
    pub fn poll(&mut self, id: usize) -> Result<Option<u32>, Panicked> {
        let Strand { waiting, parent, .. } = self.strands[id];
        self.strands[id].has_news = false;
        let is_phase = |key| self.step.mode == Mode::Phase(key) && !self.is_stopped();
        let carry = match waiting {
            Waiting::New if !self.is_held() => self.step.carry,
            Waiting::Timer { clock, left, tolerance } if self.may_resume() && left <= tolerance => {
                Carry::new(clock, if -left > tolerance && clock != FRAMES { -left } else { 0 })
            }
            Waiting::Key(_, true) if self.may_resume() => Carry::default(),
            Waiting::Key(key, false) if is_phase(key) => Carry::default(),
            Waiting::Branches => Carry::default(),
            _ => return Ok(None),
        };
        let outer = (self.step.strand, self.step.horizon, self.step.first_note, self.step.carry);
        if waiting == Waiting::New {
            self.strands[id].began = self.sequence;
        }
        if waiting != Waiting::New || parent.is_none() {
            (self.step.horizon, self.step.first_note) = (self.sequence, self.step.notes.len());
        }
        if let Waiting::Key(key, _) = waiting {
            self.step.notes.push(Note::Heard(key));
        }
        (self.step.strand, self.step.carry, self.strands[id].waiting) =
            (id, carry, Waiting::Nothing);
        let mut machine = self.strands[id].machine.take().unwrap();
        let result = machine.step(self);
        self.strands[id].machine = Some(machine);
        let output = match result? {
            Ok(output) => (self.detach(id), Some(output)).1,
            Err(pause) => {
                self.step.is_halted = self.is_stopped();
                self.strands[id].waiting =
                    pause.map_or(Waiting::Branches, |pause| self.begin(pause));
                self.step.carry = outer.3;
                None
            }
        };
        (self.step.strand, self.step.horizon, self.step.first_note) = (outer.0, outer.1, outer.2);
        Ok(output)
    }

    fn detach(&mut self, id: usize) {
        self.strands[id].machine = None;
        if let Some(parent) = self.strands[id].parent {
            self.strands[parent].children.retain(|&child| child != id);
        }
    }

    /// Runs its clean-up, unless it has ended.
    pub fn stop_strand(&mut self, id: usize) {
        let Some(mut machine) = self.strands[id].machine.take() else { return };
        match replace(&mut self.strands[id].waiting, Waiting::Nothing) {
            _ if self.is_stopped() => {}
            Waiting::Key(key @ Pause::Event(_), _) => self.step.notes.push(Note::Heard(key)),
            Waiting::Key(key @ Pause::Signal(_), true)
                if self.note_on(key) != Some(Note::Heard(key)) =>
            {
                self.step.notes.push(Note::Missed(key));
            }
            _ => {}
        }
        let outer = (replace(&mut self.step.strand, id), replace(&mut self.step.is_stopping, true));
        machine.stop(self);
        (self.step.strand, self.step.is_stopping) = outer;
        take(&mut self.strands[id].subscriptions);
        self.detach(id);
    }

    fn begin(&mut self, pause: Pause) -> Waiting {
        let frames = |count: i64| Waiting::Timer { clock: FRAMES, left: count, tolerance: 0 };
        let timer = |clock: usize, length: u64, late: i64| {
            let (length, millionth) = (length as i64, length as i64 / 1_000_000);
            // It is kept to ten significant bits.
            let lost = (millionth.max(1).ilog2() + 1).saturating_sub(10);
            let tolerance = millionth >> lost << lost;
            let left = if length - late > tolerance { length - late } else { length };
            if length == 0 { frames(1) } else { Waiting::Timer { clock, left, tolerance } }
        };
        match pause {
            Pause::Frames(count) => frames(count.max(1).into()),
            Pause::Time(length) => timer(GAME, length, self.step.carry.late_on(GAME)),
            Pause::AtLeast(length) => timer(GAME, length, 0),
            Pause::Realtime(length) => timer(REAL, length, self.step.carry.late_on(REAL)),
            Pause::Finished(number) if self.tasks[number].ending.is_some() => frames(1),
            Pause::Signal(_) => {
                Waiting::Key(pause, self.note_on(pause) == Some(Note::Missed(pause)))
            }
            Pause::Event(channel) => {
                for note in self.notes().to_vec() {
                    if let Note::Echo(on, sequence, event) = note
                        && on == channel
                    {
                        self.deliver(self.step.strand, channel, (sequence, event));
                    }
                }
                Waiting::Key(pause, self.oldest_event(channel).is_some())
            }
            other => Waiting::Key(other, false),
        }
    }
}
