//! A generated enum and its step closure, as a [`Script`] or a [`Coroutine`].

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::code::{Code, GeneratorStep, ScriptStep};
use super::diagram::diagram;
use super::exit::{Exit, Goal, Step};
use super::lending::{BorrowingGenerator, BorrowingScript};
use super::tween::Tween;
use crate::frame::Frame;
use crate::generator::{Context, Coroutine, CoroutineState};
use crate::inspect::{Call, Clocks, Source, Waiting};
use crate::script::{FrameUse, NotClone, Outliner, Script};
use crate::unwind::Unwind;
use crate::wait::Wait;

/// Where a machine is. A number is that of a line of its outline.
pub enum Position<'a, W> {
    At(usize),
    /// In a `wait_until!` or a `wait_while!`.
    Testing(usize),
    Calling(usize, &'a dyn Child<W>),
    Tweening(usize, &'a Tween),
    Finished,
    Panicked,
}

impl<W> Position<'_, W> {
    #[inline]
    pub(super) fn piece(&self) -> Option<usize> {
        match *self {
            Self::At(piece)
            | Self::Testing(piece)
            | Self::Calling(piece, _)
            | Self::Tweening(piece, _) => Some(piece),
            Self::Finished | Self::Panicked => None,
        }
    }
}

/// A generated enum. For a generator, `W` is `()`.
pub trait State<W>: Sized {
    type Children: Children<W>;

    const FUNCTION: Source;
    /// A line for each piece of the body, such as `Fade -> 2 6 [*]: fade(2.0)`. The numbers are the
    /// lines that it leads to. rustc checks one string much faster than a table.
    const OUTLINE: &str;
    const DEFERS: bool = false;
    /// That of its own code, without its children.
    const FRAME_USE: FrameUse = FrameUse::Delta;
    /// For binary formats: a hash of the function's code, and the one that format 1 had.
    const FINGERPRINTS: [u64; 2] = [0; 2];

    /// The name under which each line of the outline is saved, one to a line.
    const SAVED_NAMES: &str = "";

    /// `Finished`, or else `Panicked`.
    fn ended(finished: bool) -> Self;

    fn position(&self) -> Position<'_, W>;

    fn try_clone(&self) -> Option<Self> {
        None
    }

    fn locals(&self) -> Option<&dyn Debug> {
        None
    }
}

/// The types of a machine's children, as a tree of tuples.
pub trait Children<W> {
    fn outline(outliner: &mut Outliner);
    fn frame_use() -> FrameUse;
}

impl<W> Children<W> for () {
    fn outline(_: &mut Outliner) {}

    #[inline(always)]
    fn frame_use() -> FrameUse {
        FrameUse::Delta
    }
}

impl<W, M: Script<W>> Children<W> for (M,) {
    fn outline(outliner: &mut Outliner) {
        M::outline(outliner);
    }

    #[inline(always)]
    fn frame_use() -> FrameUse {
        M::frame_use()
    }
}

impl<W, A: Children<W>, B: Children<W>> Children<W> for (A, B) {
    fn outline(outliner: &mut Outliner) {
        A::outline(outliner);
        B::outline(outliner);
    }

    #[inline(always)]
    fn frame_use() -> FrameUse {
        A::frame_use().and(B::frame_use())
    }
}

/// A script, whatever it returns.
pub trait Child<W> {
    fn describe_child(&self, clocks: &Clocks) -> Call;
}

impl<W, M: Script<W>> Child<W> for M {
    fn describe_child(&self, clocks: &Clocks) -> Call {
        self.describe(clocks)
    }
}

/// The state of a function that did not compile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Broken;

impl<W> State<W> for Broken {
    type Children = ();

    const FUNCTION: Source = ("", "", &[]);
    const OUTLINE: &str = "";

    fn ended(_: bool) -> Self {
        Self
    }

    fn position(&self) -> Position<'_, W> {
        Position::Panicked
    }
}

/// The closures `F` and `G` capture nothing, so this is exactly as large as the enum.
pub struct Machine<F: Code, G, W> {
    pub(super) state: F::State,
    pub(super) code: (F, G),
    pub(super) world: PhantomData<fn(&mut W)>,
}

#[derive(Clone, Copy)]
pub struct Generator;

#[inline(always)]
pub fn script<W, S, X, L, F, G>(
    _: PhantomData<W>,
    state: S,
    step: F,
    abilities: G,
) -> Machine<F, G, W>
where
    X: Exit,
    F: Fn() -> ScriptStep<S, W, X, L>,
    G: Fn(&X::Output) -> Abilities<X::Output>,
{
    Machine { state, code: (step, abilities), world: PhantomData }
}

#[inline(always)]
pub fn generator<C, Y, S, X, L, F>(
    _: PhantomData<(C, Y)>,
    state: S,
    step: F,
) -> Machine<F, Generator, ()>
where
    C: for<'a> Context<'a>,
    F: Fn() -> GeneratorStep<S, C, Y, X, L>,
{
    Machine { state, code: (step, Generator), world: PhantomData }
}

/// What can be done with a return value, which depends on its type.
pub struct Abilities<T> {
    pub failure: fn(&T) -> Option<String>,
    pub clone: fn(&T) -> Option<T>,
}

pub fn copy_abilities<T: Copy>(_: &T) -> Abilities<T> {
    Abilities { failure: |_| None, clone: |output| Some(*output) }
}

/// Drops what is still in a generator's enum if a step unwinds. A script keeps that, as its callers'
/// `defer!`s have yet to run.
struct Unwinding<'a, S: State<W>, W>(&'a mut S, PhantomData<W>);

impl<S: State<W>, W> Drop for Unwinding<'_, S, W> {
    fn drop(&mut self) {
        *self.0 = S::ended(false);
    }
}

// A resume is written out in each method that makes one, as every call in between would be compiled
// for each coroutine, and made for real in a build that is not optimised.

/// The result of a resume whose step has returned `$exit`.
macro_rules! outcome {
    ($state:expr, $step:ident, $exit:ident) => {
        match $step.yielded {
            Some(value) => CoroutineState::Yielded(value),
            None => {
                $state = S::ended(true);
                CoroutineState::Complete($exit.into_output())
            }
        }
    };
}

macro_rules! step_script {
    ($machine:ident, $loans:expr, $world:ident, $frame:ident) => {{
        let mut step = Step::RESUME;
        let exit = ($machine.code.0)().0(&mut $machine.state, $world, $frame, &mut step, $loans);
        if step.has_met_condition {
            $frame.context_mut().note_condition_met();
        }
        outcome!($machine.state, step, exit)
    }};
}

macro_rules! resume_generator {
    ($machine:ident, $loans:expr, $input:ident) => {{
        let (mut step, code) = (Step::RESUME, ($machine.code.0)().0);
        let exit = if const { core::mem::needs_drop::<S>() } {
            let guard = Unwinding(&mut $machine.state, PhantomData);
            let exit = code(guard.0, $input, &mut step, $loans);
            core::mem::forget(guard);
            exit
        } else {
            code(&mut $machine.state, $input, &mut step, $loans)
        };
        outcome!($machine.state, step, exit)
    }};
}

#[diagnostic::do_not_recommend]
impl<W, S, X, L, F, G> BorrowingScript<W, L> for Machine<F, G, W>
where
    S: State<W>,
    X: Exit,
    L: Default,
    F: Fn() -> ScriptStep<S, W, X, L> + Copy,
    G: Fn(&X::Output) -> Abilities<X::Output> + Copy,
{
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step_with(
        &mut self,
        loans: &mut L,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, X::Output> {
        step_script!(self, loans, world, frame)
    }

    fn stop_with(&mut self, loans: &mut L, world: &mut W, frame: &mut Frame<W>) {
        let mut state = core::mem::replace(&mut self.state, S::ended(true));
        if !S::DEFERS && !matches!(state.position(), Position::Calling(..)) {
            return;
        }
        // This keeps the optimiser from inlining the step here too.
        let (mut unwind, code) = (Unwind::default(), core::hint::black_box((self.code.0)().0));
        if let Position::Calling(..) = state.position() {
            unwind.postpone(|| {
                _ = code(&mut state, world, frame, &mut Step::new(Goal::StopChild), loans)
            });
        }
        // With no `defer!` pending, the step sees that it is stopping and only drops its locals.
        if S::DEFERS && matches!(state.position().piece(), Some(1..)) {
            code(&mut state, world, frame, &mut Step::new(Goal::Stop), loans);
        }
        unwind.resume();
    }
}

impl<W, S, X, L, F, G> Script<W> for Machine<F, G, W>
where
    S: State<W>,
    X: Exit,
    L: Default,
    F: Fn() -> ScriptStep<S, W, X, L> + Copy,
    G: Fn(&X::Output) -> Abilities<X::Output> + Copy,
{
    type Output = X::Output;

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, X::Output> {
        step_script!(self, &mut L::default(), world, frame)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.stop_with(&mut L::default(), world, frame);
    }

    #[inline(always)]
    fn frame_use() -> FrameUse {
        S::FRAME_USE.and(S::Children::frame_use())
    }

    fn name(&self) -> &'static str {
        S::FUNCTION.0
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        Call {
            location: self.line().map(|line| (S::FUNCTION.1, line)),
            locals: self.state.locals().map(|locals| format!("{locals:?}")),
            waiting: matches!(self.at(), Position::Testing(_)).then_some(Waiting::Condition),
            children: match self.at() {
                Position::Calling(_, child) => alloc::vec![child.describe_child(clocks)],
                Position::Tweening(_, tween) => alloc::vec![tween.describe(clocks)],
                _ => Vec::new(),
            },
            ..Call::new(S::FUNCTION.0)
        }
    }

    #[inline]
    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(Self { state: self.state.try_clone().ok_or(NotClone(S::FUNCTION.0))?, ..*self })
    }

    #[inline]
    fn failure(&self, output: &X::Output) -> Option<String> {
        ((self.code.1)(output).failure)(output)
    }

    fn outline(outliner: &mut Outliner) {
        if outliner.functions.insert(typeid::of::<S>(), (S::FUNCTION, S::SAVED_NAMES)).is_none() {
            S::Children::outline(outliner);
        }
    }

    fn clone_output(&self, output: &X::Output) -> Option<X::Output> {
        ((self.code.1)(output).clone)(output)
    }

    fn diagram(&self) -> Option<String> {
        Some(diagram(S::FUNCTION.0, S::OUTLINE, S::FUNCTION.2))
    }
}

impl<C, Y, S, X, L, F> BorrowingGenerator<C, L> for Machine<F, Generator, ()>
where
    C: for<'a> Context<'a>,
    S: State<()>,
    X: Exit,
    L: Default,
    F: Fn() -> GeneratorStep<S, C, Y, X, L>,
{
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume_with(
        &mut self,
        loans: &mut L,
        input: <C as Context<'_>>::Input,
    ) -> CoroutineState<Y, X::Output> {
        resume_generator!(self, loans, input)
    }
}

impl<C, Y, S, X, L, F> Coroutine<C> for Machine<F, Generator, ()>
where
    C: for<'a> Context<'a>,
    S: State<()>,
    X: Exit,
    L: Default,
    F: Fn() -> GeneratorStep<S, C, Y, X, L>,
{
    type Yield = Y;
    type Return = X::Output;

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume(&mut self, input: <C as Context<'_>>::Input) -> CoroutineState<Y, X::Output> {
        resume_generator!(self, &mut L::default(), input)
    }

    fn diagram(&self) -> Option<String> {
        Some(diagram(S::FUNCTION.0, S::OUTLINE, S::FUNCTION.2))
    }
}

impl<Y, S: State<()>, X: Exit, F: Fn() -> GeneratorStep<S, (), Y, X, ()>> Iterator
    for Machine<F, Generator, ()>
{
    type Item = Y;

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Y> {
        if let Position::Finished = self.state.position() {
            None
        } else {
            self.resume(()).yielded()
        }
    }
}

impl<S: State<W>, F: Code<State = S>, G, W> Machine<F, G, W> {
    #[inline(always)]
    pub(super) fn at<'a>(&'a self) -> Position<'a, W>
    where
        S: 'a,
    {
        self.state.position()
    }

    fn line(&self) -> Option<u32> {
        S::FUNCTION.2.get(self.at().piece()?).copied()
    }
}

impl<S: Clone, F: Code<State = S> + Copy, G: Copy, W> Clone for Machine<F, G, W> {
    #[inline]
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), ..*self }
    }
}

impl<S: PartialEq, F: Code<State = S>, G, W> PartialEq for Machine<F, G, W> {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl<S: Eq, F: Code<State = S>, G, W> Eq for Machine<F, G, W> {}

impl<S: Hash, F: Code<State = S>, G, W> Hash for Machine<F, G, W> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state.hash(hasher);
    }
}

impl<S: Debug + State<W>, F: Code<State = S>, G, W> Debug for Machine<F, G, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, file, _) = S::FUNCTION;
        match self.line() {
            Some(line) => write!(f, "{name} at {file}:{line}, ")?,
            None => write!(f, "{name}, ")?,
        }
        self.state.fmt(f)
    }
}
