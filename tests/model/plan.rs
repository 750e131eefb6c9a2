//! The random choices that both schedulers are given.

pub const SIGNALS: usize = 5;
/// The first of the kinds of coroutine that do without the frame.
pub const QUIET: usize = 3;
const MILLI: u64 = 1_000_000;

/// Coroutines go by their number in spawn order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// With the branch that won its race.
    Ran(usize, u8),
    CleanedUp(usize),
    Panicked(usize),
    Running(bool),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Frames(u32),
    Time(u64),
    AtLeast(u64),
    Realtime(u64),
    Fixed,
    EndOfFrame,
    Signal(usize),
    Finished(usize),
}

#[derive(Clone, Copy)]
pub enum Who {
    Number(usize),
    Tagged(Option<&'static str>, Option<u64>),
}

#[derive(Clone, Copy)]
pub enum Control {
    Spawn { kind: usize, dice: Dice, name: Option<&'static str>, owner: Option<u64> },
    Stop(Who),
    Pause(Who),
    Resume(Who),
    Ask(Who),
    Fire(usize),
}

#[derive(Clone, Copy)]
pub enum Step {
    Control(Control),
    Wait(Pause),
    Race(Pause, Pause),
    Join(Pause, Pause),
    Panic,
    Return,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        let mut rng = fastrand::Rng::with_seed(self.0);
        let value = rng.u64(..limit as u64) as usize;
        self.0 = rng.get_seed();
        value
    }

    /// Mostly frames, some a little off; and pauses and hitches.
    pub fn dt(&mut self) -> u64 {
        match self.below(100) {
            0 => 0,
            1 => 5_000 * MILLI,
            2 => [20_000, 20_000, 9_000_000, 40_000_000][self.below(4)] * MILLI,
            3..20 => 10 * MILLI - 2 + 2 * self.below(3) as u64,
            _ => [2, 10, 10, 20, 50][self.below(5)] * MILLI,
        }
    }

    fn length(&mut self) -> u64 {
        [0, 1, 10, 20, 30, 100, 100, 250, 1_000, 30_000, 60_000, 20_000_000][self.below(12)] * MILLI
    }

    fn recent(&mut self, spawned: usize) -> usize {
        spawned - 1 - self.below(spawned.min(40))
    }

    fn tags(&mut self) -> (Option<&'static str>, Option<u64>) {
        (
            ["a", "b", "c", ""].get(self.below(9)).copied(),
            Some(self.below(12) as u64).filter(|&owner| owner < 6),
        )
    }

    fn who(&mut self, spawned: usize) -> Who {
        let (name, owner) = self.tags();
        if self.below(4) == 0 {
            Who::Tagged(name, owner)
        } else {
            Who::Number(self.recent(spawned))
        }
    }

    pub fn control(&mut self, spawned: usize) -> Control {
        match if spawned == 0 { 0 } else { self.below(20) } {
            0..=4 => {
                let (name, owner) = self.tags();
                Control::Spawn {
                    kind: self.below(QUIET + 2),
                    dice: Dice(self.below(1 << 31) as u64 * 0x1_0001),
                    name,
                    owner,
                }
            }
            5 => Control::Stop(self.who(spawned)),
            6..=7 => Control::Pause(self.who(spawned)),
            8..=12 => Control::Resume(self.who(spawned)),
            13 => Control::Ask(self.who(spawned)),
            _ => Control::Fire(self.below(SIGNALS)),
        }
    }

    fn pause(&mut self, spawned: usize) -> Pause {
        match self.below(16) {
            0..=3 => Pause::Frames([0, 1, 1, 1, 2, 5, 40, 3_000][self.below(8)]),
            4..=7 => Pause::Time(self.length()),
            8 => Pause::AtLeast(self.length()),
            9 => Pause::Realtime(self.length()),
            10 => Pause::Fixed,
            11 => Pause::EndOfFrame,
            12 => Pause::Finished(self.recent(spawned)),
            _ => Pause::Signal(self.below(SIGNALS)),
        }
    }

    pub fn step(&mut self, spawned: usize) -> Step {
        match self.below(100) {
            0 => Step::Panic,
            1..=7 => Step::Return,
            8..=39 => Step::Control(self.control(spawned)),
            40..=54 => Step::Race(self.pause(spawned), self.pause(spawned)),
            55..=62 => Step::Join(self.pause(spawned), self.pause(spawned)),
            _ => Step::Wait(self.pause(spawned)),
        }
    }

    /// Mostly the waits that crowds repeat.
    pub fn quiet_step(&mut self, spawned: usize) -> Step {
        let habit = [Pause::Frames(1), Pause::Fixed, Pause::Signal(0), Pause::Time(30 * MILLI)];
        match self.below(200) {
            0 => Step::Panic,
            1..=12 => Step::Return,
            13..=40 => Step::Wait(self.pause(spawned)),
            41..=120 => Step::Wait(Pause::Frames(1)),
            _ => Step::Wait(habit[self.below(4)]),
        }
    }

    /// Enough of one kind, or of two, to fill whole pages of the scheduler.
    pub fn crowd(&mut self) -> Vec<Control> {
        let (kind, variety) = (self.below(QUIET + 1), 1 + self.below(2));
        let spawn = |_| Control::Spawn {
            kind: kind + self.below(variety),
            dice: Dice(self.below(1 << 31) as u64 * 0x1_0001),
            name: None,
            owner: None,
        };
        (0..200).map(spawn).collect()
    }

    /// What a `defer!` does.
    pub fn last_words(&mut self, spawned: usize) -> Option<Control> {
        (self.below(4) == 0).then(|| self.control(spawned))
    }
}
