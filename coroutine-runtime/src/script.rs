//! Machines that a scheduler drives.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks, Source};
use crate::wait::{Until, Wait};

/// Goes through the calls that are inlined in a machine.
#[doc(hidden)]
#[derive(Default)]
pub struct Outliner {
    /// Each generated function with its saved names, by the type of its state.
    pub(crate) functions: BTreeMap<TypeId, (Source, &'static str)>,
    /// What hand-written machines have to tell an engine's plugin.
    pub notes: Vec<Box<dyn Any>>,
}

/// How much of its frame a machine may use. The less, the less has to be set up for its step.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum FrameUse {
    Delta,
    /// The clocks and the carry too, as a tween does.
    Time,
    All,
}

impl FrameUse {
    #[inline(always)]
    pub(crate) fn and(self, other: Self) -> Self {
        if self as u8 >= other as u8 { self } else { other }
    }

    /// Whether the frame has to know which coroutine is running.
    #[inline(always)]
    pub(crate) fn needs_task(self) -> bool {
        !matches!(self, Self::Delta)
    }

    /// Whether it also has to know which branch of that.
    #[inline(always)]
    pub(crate) fn needs_scope(self) -> bool {
        matches!(self, Self::All)
    }
}

/// What the script of a part spawns is not an `M`, but is saved as one. See `stray.rs`.
#[doc(hidden)]
pub struct Strays<M> {
    /// How many `on`s an `M` has. The two functions take how many of those stand for parts that it
    /// was spawned in.
    pub(crate) levels: usize,
    pub(crate) catch: fn(&dyn Any, usize) -> Option<M>,
    pub(crate) release: fn(M, usize) -> Box<dyn Any>,
}

/// A gameplay coroutine in the world `W`: what a function with `#[co::coroutine]` returns.
///
/// Implement it by hand for a kind of wait of your own. Only [`step`](Self::step) is required.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// struct UntilTrue;
///
/// impl Script<bool> for UntilTrue {
///     type Output = ();
///
///     fn step(&mut self, world: &mut bool, _: &mut Frame<bool>) -> CoroutineState<Wait, ()> {
///         match world {
///             true => CoroutineState::Complete(()),
///             false => CoroutineState::Yielded(Wait::next_frame()),
///         }
///     }
/// }
///
/// Scheduler::new().spawn(UntilTrue);
/// ```
#[must_use = "a coroutine does nothing until it is given to `yield_from!`, `spawn` or `start`"]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a gameplay coroutine of the world `{W}`",
    label = "this cannot run in `{W}`",
    note = "a coroutine runs in the world that its `#[context]` or `#[frame]` parameter names",
    note = "one with neither runs anywhere, but calls only others like it: add `#[context] _: &mut YourWorld`",
    note = "for recursion, write `.boxed()` on the call, and pass values that it owns"
)]
pub trait Script<W> {
    /// What it returns.
    type Output;

    /// Runs to the next wait, or to the end. It is not called again after the end.
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output>;

    /// Runs pending clean-up, when it is stopped, loses a race, or has panicked in a step. It is
    /// dropped afterwards.
    fn stop(&mut self, _world: &mut W, _frame: &mut Frame<W>) {}

    /// What [`step`](Self::step) may use its `frame` for.
    #[doc(hidden)]
    #[must_use]
    #[inline(always)]
    fn frame_use() -> FrameUse
    where
        Self: Sized,
    {
        FrameUse::All
    }

    /// Goes through the generated functions that it may be in.
    #[doc(hidden)]
    fn outline(_outliner: &mut Outliner)
    where
        Self: Sized,
    {
    }

    /// `None` unless it runs on a part.
    #[doc(hidden)]
    #[must_use]
    fn strays() -> Option<Strays<Self>>
    where
        Self: Sized + 'static,
    {
        None
    }

    /// For a box, the machine that a save holds in its place.
    #[doc(hidden)]
    fn wrapped(&self) -> Option<&dyn Any>
    where
        Self: 'static,
    {
        None
    }

    /// What errors and the inspector call it.
    fn name(&self) -> &'static str {
        core::any::type_name::<Self>()
    }

    /// Where it is, for the inspector.
    fn describe(&self, _clocks: &Clocks) -> Call {
        Call::new(self.name())
    }

    /// A copy for a snapshot.
    ///
    /// # Errors
    ///
    /// If it, or a part of it, is not `Clone`.
    fn try_clone(&self) -> Result<Self, NotClone>
    where
        Self: Sized,
    {
        Err(NotClone(self.name()))
    }

    /// A copy of what it returned, for a snapshot of a [`join`](crate::join) that is holding that.
    fn clone_output(&self, _output: &Self::Output) -> Option<Self::Output> {
        None
    }

    /// The error in `output`, which the scheduler reports if nothing else receives it.
    fn failure(&self, _output: &Self::Output) -> Option<String> {
        None
    }

    /// Its states and transitions as a Mermaid diagram, if `#[coroutine]` made it.
    fn diagram(&self) -> Option<String> {
        None
    }

    /// Moves it to the heap and forgets its type, for recursion and for lists of behaviours.
    fn boxed<'a>(self) -> BoxedScript<'a, W, Self::Output>
    where
        Self: Sized + 'a,
    {
        BoxedScript(Box::new(self))
    }
}

impl<W> Script<W> for Wait {
    type Output = ();

    #[inline(always)]
    fn step(&mut self, _: &mut W, _: &mut Frame<W>) -> CoroutineState<Wait, ()> {
        match core::mem::replace(&mut self.0, Until::Over) {
            Until::Over => CoroutineState::Complete(()),
            until => CoroutineState::Yielded(Self(until)),
        }
    }

    #[inline(always)]
    fn frame_use() -> FrameUse {
        FrameUse::Delta
    }

    fn name(&self) -> &'static str {
        "wait"
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(*self)
    }

    fn clone_output(&self, (): &()) -> Option<()> {
        Some(())
    }
}

/// A snapshot could not be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "cannot take a snapshot: `{0}` is not `Clone` (for a coroutine, put `#[derive(Clone)]` under its attribute)"
)]
pub struct NotClone(
    /// The name of the machine.
    pub &'static str,
);

/// Any gameplay coroutine with these types. See [`Script::boxed`].
#[must_use = "a coroutine does nothing until it is given to `yield_from!`, `spawn` or `start`"]
pub struct BoxedScript<'a, W, R = ()>(Box<dyn Erased<'a, W, R> + 'a>);

trait Erased<'a, W, R>: Script<W, Output = R> {
    fn try_clone_boxed(&self) -> Result<Box<dyn Erased<'a, W, R> + 'a>, NotClone>;

    fn as_any(&self) -> &dyn Any
    where
        'a: 'static;
}

impl<'a, W, M: Script<W> + 'a> Erased<'a, W, M::Output> for M {
    fn try_clone_boxed(&self) -> Result<Box<dyn Erased<'a, W, M::Output> + 'a>, NotClone> {
        Ok(Box::new(self.try_clone()?))
    }

    fn as_any(&self) -> &dyn Any
    where
        'a: 'static,
    {
        self.wrapped().unwrap_or(self)
    }
}

impl<'a, W, R> BoxedScript<'a, W, R> {
    #[doc(hidden)]
    pub fn from_box(machine: Box<impl Script<W, Output = R> + 'a>) -> Self {
        Self(machine)
    }
}

/// # Panics
///
/// If the machine in the box is not `Clone`.
impl<W, R> Clone for BoxedScript<'_, W, R> {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<W, R> core::fmt::Debug for BoxedScript<'_, W, R> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("BoxedScript").field(&self.name()).finish()
    }
}

/// The methods of [`Script`] for a wrapper that runs the machine in one of its fields as it is, and
/// returns what that does.
macro_rules! returns_as {
    ($field:tt) => {
        fn clone_output(&self, output: &Self::Output) -> Option<Self::Output> {
            self.$field.clone_output(output)
        }

        fn failure(&self, output: &Self::Output) -> Option<String> {
            self.$field.failure(output)
        }

        fn diagram(&self) -> Option<String> {
            self.$field.diagram()
        }
    };
}
pub(crate) use returns_as;

impl<W, R> Script<W> for BoxedScript<'_, W, R> {
    type Output = R;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, R> {
        self.0.step(world, frame)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.0.stop(world, frame);
    }

    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.0.describe(clocks)
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(Self(self.0.try_clone_boxed()?))
    }

    returns_as!(0);

    fn wrapped(&self) -> Option<&dyn Any>
    where
        Self: 'static,
    {
        Some(self.0.as_any())
    }
}

/// The methods of [`Script`] by which a wrapper passes for the machine in one of its fields.
macro_rules! described_by {
    ($field:tt: $machine:ty) => {
        #[inline(always)]
        fn frame_use() -> $crate::script::FrameUse {
            <$machine>::frame_use()
        }

        fn outline(outliner: &mut $crate::script::Outliner) {
            <$machine>::outline(outliner);
        }

        fn name(&self) -> &'static str {
            self.$field.name()
        }

        fn describe(&self, clocks: &$crate::inspect::Clocks) -> $crate::inspect::Call {
            self.$field.describe(clocks)
        }
    };
}
pub(crate) use described_by;
