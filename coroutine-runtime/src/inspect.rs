//! The logical call stacks of suspended coroutines, and diagrams of their states.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};
use core::time::Duration;

use crate::lowering::Function;
use crate::scheduler::clock::{Clock, Times};
use crate::scheduler::lane::Handle;
use crate::scheduler::map::{Key, Topic};
use crate::scheduler::task::Task;
use crate::scheduler::waiting::Armed;
use crate::{CoroutineId, Owner, Scheduler, Signal, Target};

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
    /// Whether it is paused.
    pub paused: bool,
    /// The bytes of its machine, inline children included.
    pub size: usize,
    /// The function that was spawned.
    pub call: Call,
}

/// Coroutines in the order in which they are resumed. It prints as a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inspection(pub Vec<Report>);

/// The time as one coroutine reads it, for [`Script::describe`](crate::Script::describe) to pass on.
pub struct Clocks(pub(crate) Times);

impl Clocks {
    pub(crate) fn waiting(&self, armed: Armed) -> Option<Waiting> {
        Some(match armed {
            Armed::Timer(clock, deadline) => match (clock, deadline.left(self.0[clock as usize])) {
                (Clock::Game, left) => Waiting::Time(Duration::from_nanos(left)),
                (Clock::Real, left) => Waiting::Realtime(Duration::from_nanos(left)),
                (Clock::Frames, left) => Waiting::Frames(left.max(1)),
            },
            Armed::Key(Key(Topic::Signal, signal)) => Waiting::Signal(Signal(signal)),
            Armed::Key(Key(Topic::Finished, id)) => Waiting::Finished(CoroutineId(id)),
            Armed::Key(Key(Topic::FixedUpdate, _)) => Waiting::FixedUpdate,
            Armed::Key(Key(Topic::EndOfFrame, _)) => Waiting::EndOfFrame,
            Armed::Key(_) => Waiting::Event,
            Armed::Ready | Armed::NotStarted => Waiting::Frames(1),
            Armed::Never => Waiting::Never,
            Armed::Registered => return None,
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
            Self::Never => f.write_str("for ever"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.id)?;
        self.name.as_ref().map_or(Ok(()), |name| write!(f, " {name:?}"))?;
        self.owner.map_or(Ok(()), |owner| write!(f, " of {owner:?}"))?;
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

impl<W: 'static> Scheduler<W> {
    /// Where each coroutine is and what it waits for. Nothing is recorded for this in advance.
    #[must_use]
    pub fn inspect(&self) -> Inspection {
        Inspection(self.frame.ledger.books.all().map(|task| self.report_on(task)).collect())
    }

    /// [`inspect`](Self::inspect) for an id, a name or an owner.
    pub fn inspect_only<'a>(&self, target: impl Into<Target<'a>>) -> Inspection {
        Inspection(
            self.frame
                .ledger
                .books
                .select(target.into())
                .map(|task| self.report_on(task))
                .collect(),
        )
    }

    fn report_on(&self, task: Handle) -> Report {
        let books = &self.frame.ledger.books;
        let (entry, tags) = (books.entry(task), books.tags(task));
        let pool = &self.pools[usize::from(entry.pool())];
        let (mut call, size) = pool.describe(entry.index, &Clocks(books.local_now(task)));
        call.set_wait(Clocks(books.frozen_now(task)).waiting(books.single_wait(task)));
        Report {
            id: books.id(task),
            name: tags.name.map(String::from),
            owner: tags.owner,
            paused: books.task(task).has(Task::PAUSED),
            size,
            call,
        }
    }
}

/// A Mermaid state diagram.
pub(crate) fn diagram(Function(name, _, outline, lines): Function) -> String {
    let mut text =
        format!("stateDiagram-v2\n    state \"{}\" as Start\n    [*] --> Start\n", escaped(name));
    for (site, line) in outline.lines().zip(lines) {
        let (edges, operand) = site.split_at(site.find(':').unwrap_or(site.len()));
        let (state, targets) = edges.split_once(" ->").unwrap_or((edges, ""));
        if state != "Start" {
            _ = writeln!(text, "    state \"{state}, line {line}{}\" as {state}", escaped(operand));
        }
        for target in targets.split_whitespace() {
            _ = writeln!(text, "    {state} --> {target}");
        }
    }
    text
}

/// Mermaid reads `#code;` as that character, and as nothing else.
fn escaped(text: &str) -> String {
    let escape = |char: char| match char {
        char if char.is_ascii_alphanumeric() || "(),.".contains(char) => String::from(char),
        // A plain space would let `direction LR` through as a command.
        char if char.is_whitespace() => "#32;".into(),
        char => format!("#{};", u32::from(char)),
    };
    text.chars().map(escape).collect()
}
