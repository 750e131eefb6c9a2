//! The logical call stacks of suspended coroutines.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use crate::context::armed::Armed;
use crate::ids::{CoroutineId, Owner, Signal};
use crate::time::{Clock, Times};
use crate::wait::Topic;

/// What a coroutine or a branch waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Waiting {
    /// This many ticks. 1 is the next.
    Frames(u64),
    /// This much game time.
    Time(Duration),
    /// This much unscaled time.
    Realtime(Duration),
    /// The next `fixed_tick`.
    FixedUpdate,
    /// The next `end_of_frame`.
    EndOfFrame,
    /// This signal.
    Signal(Signal),
    /// An event on a channel.
    Event,
    /// The end of this coroutine.
    Finished(CoroutineId),
    /// A condition that it tests in each frame, as `wait_until!` does.
    Condition,
    /// Nothing will wake it.
    Never,
}

/// One entry of a logical call stack.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// The function, or the kind of combinator.
    pub function: Cow<'static, str>,
    /// The file and line at which it is suspended.
    pub location: Option<(&'static str, u32)>,
    /// Its state and locals, if it derives `Debug`.
    pub locals: Option<String>,
    /// What it waits for, unless that is its children.
    pub waiting: Option<Waiting>,
    /// Its inline child, or its branches.
    pub children: Vec<Call>,
}

/// One running coroutine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Its id.
    pub id: CoroutineId,
    /// Its name.
    pub name: Option<String>,
    /// Its owner.
    pub owner: Option<Owner>,
    /// The coroutine that it [belongs to](crate::Frame::spawn_child).
    pub parent: Option<CoroutineId>,
    /// Whether it is paused or held.
    pub paused: bool,
    pub(crate) scale_bits: u32,
    /// The bytes of its machine, inline children included.
    pub size: usize,
    /// The function that was spawned.
    pub call: Call,
}

impl Report {
    /// The product of its own time scale, its owner's and its ancestors'.
    #[must_use]
    pub fn time_scale(&self) -> f32 {
        f32::from_bits(self.scale_bits)
    }
}

/// Coroutines in the order in which they are resumed. It prints as a tree.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// let mut scheduler = Scheduler::<()>::new();
/// scheduler.spawn_as("intro", Wait::seconds(1.0));
/// assert!(scheduler.inspect().to_string().contains("intro"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inspection(pub Vec<Report>);

/// The time as one coroutine reads it, for [`Script::describe`](crate::Script::describe) to pass on.
#[derive(Debug)]
pub struct Clocks(pub(crate) Times);

impl Clocks {
    pub(crate) fn waiting(&self, armed: Armed) -> Option<Waiting> {
        if let Some((clock, deadline)) = armed.deadline() {
            let left = deadline.left(self.0[clock as usize]);
            return Some(match clock {
                Clock::Game => Waiting::Time(Duration::from_nanos(left)),
                Clock::Real => Waiting::Realtime(Duration::from_nanos(left)),
                Clock::Frames => Waiting::Frames(left.max(1)),
            });
        }
        Some(match armed {
            Armed::Key(Topic::Signal, signal) => Waiting::Signal(Signal(signal)),
            Armed::Key(Topic::Finished, id) => Waiting::Finished(CoroutineId(id)),
            Armed::Key(Topic::FixedUpdate, _) => Waiting::FixedUpdate,
            Armed::Key(Topic::EndOfFrame, _) => Waiting::EndOfFrame,
            Armed::Key(Topic::Channel, _) => Waiting::Event,
            Armed::Never => Waiting::Never,
            Armed::Nested | Armed::Done => return None,
            _ => Waiting::Frames(1),
        })
    }
}

impl Call {
    /// An entry with only a name.
    pub fn new(function: impl Into<Cow<'static, str>>) -> Self {
        Self { function: function.into(), ..Self::default() }
    }

    /// Gives the wait to the innermost call, unless that has its own.
    pub(crate) fn set_wait(&mut self, waiting: Option<Waiting>) {
        match &mut self.children[..] {
            [] => self.waiting = self.waiting.or(waiting),
            [only] => only.set_wait(waiting),
            _ => {}
        }
    }

    fn print(&self, f: &mut fmt::Formatter<'_>, indent: &mut String, is_last: bool) -> fmt::Result {
        write!(
            f,
            "{indent}{} {}",
            if is_last { "└─" } else { "├─" },
            self.function.escape_debug()
        )?;
        self.location.map_or(Ok(()), |(file, line)| write!(f, " at {file}:{line}"))?;
        self.waiting.map_or(Ok(()), |waiting| write!(f, ", waits {waiting}"))?;
        self.locals
            .as_ref()
            .map_or(Ok(()), |locals| write!(f, ": {}", locals.replace('\n', " ")))?;
        writeln!(f)?;
        let outer = indent.len();
        indent.push_str(if is_last { "   " } else { "│  " });
        for (index, child) in self.children.iter().enumerate() {
            child.print(f, indent, index + 1 == self.children.len())?;
        }
        indent.truncate(outer);
        Ok(())
    }
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Frames(1) => f.write_str("for the next frame"),
            Self::Frames(count) => write!(f, "{count} frames"),
            Self::Time(left) => write!(f, "{:.3} s", left.as_secs_f64()),
            Self::Realtime(left) => write!(f, "{:.3} s of real time", left.as_secs_f64()),
            Self::FixedUpdate => f.write_str("for the fixed update"),
            Self::EndOfFrame => f.write_str("for the end of the frame"),
            Self::Signal(signal) => write!(f, "for {signal:?}"),
            Self::Event => f.write_str("for an event"),
            Self::Finished(id) => write!(f, "for {id:?} to end"),
            Self::Condition => f.write_str("for a condition"),
            Self::Never => f.write_str("for ever"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.id)?;
        self.name.as_ref().map_or(Ok(()), |name| write!(f, " {name:?}"))?;
        self.owner.map_or(Ok(()), |owner| write!(f, " of {owner:?}"))?;
        self.parent.map_or(Ok(()), |parent| write!(f, ", child of {parent:?}"))?;
        if self.time_scale() != 1.0 {
            write!(f, ", time scale {}", self.time_scale())?;
        }
        let unit = if self.size == 1 { "byte" } else { "bytes" };
        writeln!(f, ", {} {unit}{}", self.size, if self.paused { ", paused" } else { "" })?;
        self.call.print(f, &mut String::new(), true)
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|report| report.fmt(f))
    }
}

/// A generated function: its name, its file, and the line in that of each piece of its body.
#[doc(hidden)]
pub type Source = (&'static str, &'static str, &'static [u32]);
