//! The random choices that both schedulers are given.

pub const SIGNALS: usize = 5;
pub const CHANNELS: usize = 3;
/// More branches than are polled one by one.
pub const WIDE: usize = 34;
/// The first of the kinds of coroutine that do without the frame.
pub const QUIET: usize = 3;
const MILLI: u64 = 1_000_000;

/// Coroutines go by their number in spawn order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// With what its last wait gave, as a number, and the frame's delta.
    Ran(usize, u32, u64),
    /// With whether it was cut short.
    CleanedUp(usize, bool),
    Panicked(usize),
    Running(bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pause {
    Frames(u32),
    Time(u64),
    AtLeast(u64),
    Realtime(u64),
    Fixed,
    EndOfFrame,
    Signal(usize),
    Finished(usize),
    /// What `receive` waits for.
    Event(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Who {
    Number(usize),
    Tagged(Option<&'static str>, Option<u64>),
}

#[derive(Clone, Copy, Debug)]
pub enum Control {
    Spawn {
        kind: usize,
        dice: Dice,
        name: Option<&'static str>,
        owner: Option<u64>,
    },
    /// With its kind. Between calls it is a plain spawn.
    SpawnChild(usize, Dice),
    /// An actor, with its owner.
    Start(Dice, Option<u64>),
    Scale(Who, f32),
    Hold(Who),
    /// The hold that was made this many before the last, if there is one.
    Release(usize),
    Stop(Who),
    Pause(Who),
    Resume(Who),
    Ask(Who),
    Fire(usize),
    Send(usize, u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Control(Control),
    Wait(Pause),
    Receive(usize),
    Ended(usize),
    Race(Pause, Pause),
    Join(Pause, Pause),
    /// An event, or else the end of a wait.
    ReceiveOr(usize, Pause),
    /// Each of these runs children, which have their own dice.
    Timeout(u64, Dice),
    RaceChildren(Dice, Dice),
    JoinChildren(Dice, Dice),
    RaceMany(Dice),
    JoinMany(Dice),
    Stepped(u64, Dice),
    /// In a strand that is paused while the world says so.
    Stutter(Dice),
    Subscribed(usize, Dice),
    Panic,
    Return,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        let mut rng = fastrand::Rng::with_seed(self.0);
        let value = rng.u64(..limit as u64) as usize;
        self.0 = rng.get_seed();
        value
    }

    pub fn fork(&mut self) -> Self {
        Self(self.below(1 << 31) as u64 * 0x1_0001)
    }

    /// The dice for the branches of a wide race or join.
    pub fn many(mut self) -> Vec<Self> {
        (0..WIDE).map(|_| self.fork()).collect()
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
        match if spawned == 0 { 0 } else { self.below(36) } {
            0..=4 => {
                let (name, owner) = self.tags();
                Control::Spawn { kind: self.below(QUIET + 2), dice: self.fork(), name, owner }
            }
            5 => Control::Stop(self.who(spawned)),
            6..=7 => Control::Pause(self.who(spawned)),
            8..=12 => Control::Resume(self.who(spawned)),
            13 => Control::Ask(self.who(spawned)),
            14..=19 => Control::Fire(self.below(SIGNALS)),
            20 | 21 => Control::SpawnChild(self.below(QUIET + 2), self.fork()),
            22 => Control::Start(self.fork(), self.tags().1),
            23 | 24 => Control::Scale(self.who(spawned), [0.0, 0.5, 1.0, 1.0, 2.0][self.below(5)]),
            25 => Control::Hold(self.who(spawned)),
            26..=29 => Control::Release(self.below(4)),
            _ => Control::Send(self.below(CHANNELS), 2 + self.below(1_000) as u32),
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

    /// `depth` is how many levels of children may still follow.
    pub fn step(&mut self, spawned: usize, depth: u8) -> Step {
        match self.below(300) {
            0 => Step::Panic,
            1..=39 => Step::Return,
            40..=119 => Step::Control(self.control(spawned)),
            120..=149 => Step::Receive(self.below(CHANNELS)),
            150..=152 => Step::Ended(self.recent(spawned)),
            153..=169 => Step::Race(self.pause(spawned), self.pause(spawned)),
            170..=179 => Step::Join(self.pause(spawned), self.pause(spawned)),
            180..=199 => Step::ReceiveOr(self.below(CHANNELS), self.pause(spawned)),
            200..=206 => Step::Timeout(self.length(), self.fork()),
            207..=213 => Step::RaceChildren(self.fork(), self.fork()),
            214..=219 => Step::JoinChildren(self.fork(), self.fork()),
            220 if depth == 1 => Step::RaceMany(self.fork()),
            221 if depth == 1 => Step::JoinMany(self.fork()),
            222..=231 => Step::Stepped([3, 10, 25][self.below(3)] * MILLI, self.fork()),
            232..=236 => Step::Stutter(self.fork()),
            237..=242 => Step::Subscribed(self.below(CHANNELS), self.fork()),
            _ => Step::Wait(self.pause(spawned)),
        }
    }

    /// Mostly the waits that crowds repeat.
    pub fn quiet_step(&mut self, spawned: usize) -> Step {
        let habit = [Pause::Frames(1), Pause::Fixed, Pause::Signal(0), Pause::Time(30 * MILLI)];
        match self.below(201) {
            0 => Step::Panic,
            1..=24 => Step::Return,
            25..=50 => Step::Wait(self.pause(spawned)),
            51..=120 => Step::Wait(Pause::Frames(1)),
            _ => Step::Wait(habit[self.below(4)]),
        }
    }

    /// Mostly one channel, so that a crowd waits alike.
    pub fn listener_step(&mut self, spawned: usize) -> Step {
        match self.below(200) {
            0..=3 => Step::Return,
            4..=11 => Step::Control(self.control(spawned)),
            12..=19 => Step::Wait(self.pause(spawned)),
            20..=24 => Step::Receive(1),
            _ => Step::Receive(0),
        }
    }

    /// Enough of one kind, or of two, to fill whole pages of the scheduler.
    pub fn crowd(&mut self) -> Vec<Control> {
        let (kind, variety) = ([0, 2, 2, 3, 3, 3][self.below(6)], 1 + self.below(2));
        let spawn = |_| Control::Spawn {
            kind: kind + self.below(variety),
            dice: self.fork(),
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
