//! A generated enum and its step closure, as a [`Script`] or a [`Coroutine`].

use alloc::format;
use alloc::string::String;
use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::code::{Code, GeneratorStep, ScriptStep};
use super::diagram::diagram;
use super::exit::{Exit, Goal, Step};
use super::lending::{BorrowingGenerator, BorrowingScript};
use crate::frame::Frame;
use crate::generator::{Context, Coroutine, CoroutineState};
use crate::inspect::{Call, Clocks, Function, Waiting};
use crate::script::{NotClone, Outliner, Script};
use crate::unwind::Unwind;
use crate::wait::Wait;

pub enum Position {
    At(usize),
    Finished,
    Panicked,
}

/// A generated enum. For a generator, `W` is `()`.
pub trait State<W>: Sized {
    const FUNCTION: Function;
    const DEFERS: bool = false;
    /// For binary formats: a hash of the function's code, and the one that format 1 had.
    const FINGERPRINTS: [u64; 2] = [0; 2];

    /// The name under which each line of the outline is saved, one to a line.
    const SAVED_NAMES: &str = "";

    fn outline_children(_: &mut Outliner) {}

    /// `Finished`, or else `Panicked`.
    fn ended(finished: bool) -> Self;

    fn position(&self) -> Position;

    fn uses_frame() -> bool {
        false
    }

    /// Whether it is in a `wait_until!` or a `wait_while!`.
    fn awaits_condition(&self) -> bool {
        false
    }

    fn child(&self) -> Option<&dyn Child<W>> {
        None
    }

    /// Its child, unless that may borrow. Such a one can only be stopped through the step.
    fn child_mut(&mut self) -> Option<&mut dyn Child<W>> {
        None
    }

    fn try_clone(&self) -> Option<Self> {
        None
    }

    fn locals(&self) -> Option<&dyn Debug> {
        None
    }
}

/// A script, whatever it returns.
pub trait Child<W> {
    fn stop_child(&mut self, world: &mut W, frame: &mut Frame<W>);
    fn describe_child(&self, clocks: &Clocks) -> Call;
}

impl<W, M: Script<W>> Child<W> for M {
    fn stop_child(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.stop(world, frame);
    }

    fn describe_child(&self, clocks: &Clocks) -> Call {
        self.describe(clocks)
    }
}

/// The state of a function that did not compile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Broken;

impl<W> State<W> for Broken {
    const FUNCTION: Function = Function("", "", "", &[]);

    fn ended(_: bool) -> Self {
        Self
    }

    fn position(&self) -> Position {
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
pub fn script<W, S, X, L, F, G>(state: S, step: F, abilities: G) -> Machine<F, G, W>
where
    X: Exit,
    F: Fn() -> ScriptStep<S, W, X, L>,
    G: Fn(&X::Output) -> Abilities<X::Output>,
{
    Machine { state, code: (step, abilities), world: PhantomData }
}

#[inline(always)]
pub fn generator<C, Y, S, X, L, F>(state: S, step: F) -> Machine<F, Generator, ()>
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

pub fn unit_abilities((): &()) -> Abilities<()> {
    Abilities { failure: |()| None, clone: |()| Some(()) }
}

/// Drops what is still in a generator's enum if a step unwinds. A script keeps that, as its callers'
/// `defer!`s have yet to run.
struct Unwinding<'a, S: State<W>, W>(&'a mut S, PhantomData<W>);

impl<S: State<W>, W> Drop for Unwinding<'_, S, W> {
    fn drop(&mut self) {
        *self.0 = S::ended(false);
    }
}

#[inline(always)]
fn advance<S: State<W>, W, Y, X: Exit>(
    state: &mut S,
    code: impl FnOnce(&mut S, &mut Step<Y>) -> X,
) -> CoroutineState<Y, X::Output> {
    let mut step = Step::new(Goal::Resume);
    let exit = code(state, &mut step);
    if let Some(value) = step.yielded {
        return CoroutineState::Yielded(value);
    }
    *state = S::ended(true);
    CoroutineState::Complete(exit.into_output())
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
    #[inline(always)]
    fn step_with(
        &mut self,
        loans: &mut L,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, X::Output> {
        advance(
            &mut self.state,
            #[inline(always)]
            |state, step| {
                let exit = (self.code.0)().0(state, world, frame, step, loans);
                if step.has_met_condition {
                    frame.context_mut().note_condition_met();
                }
                exit
            },
        )
    }

    fn stop_with(&mut self, loans: &mut L, world: &mut W, frame: &mut Frame<W>) {
        let mut state = core::mem::replace(&mut self.state, S::ended(true));
        let (mut unwind, code) = (Unwind::default(), (self.code.0)().0);
        if let Some(child) = state.child_mut() {
            unwind.postpone(|| child.stop_child(world, frame));
        } else if state.child().is_some() {
            unwind.postpone(|| {
                _ = code(&mut state, world, frame, &mut Step::new(Goal::StopChild), loans)
            });
        }
        // With no `defer!` pending, the step sees that it is stopping and only drops its locals.
        if S::DEFERS && matches!(state.position(), Position::At(1..)) {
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

    #[inline(always)]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, X::Output> {
        self.step_with(&mut L::default(), world, frame)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.stop_with(&mut L::default(), world, frame);
    }

    #[inline(always)]
    fn uses_frame() -> bool {
        S::uses_frame()
    }

    fn name(&self) -> &'static str {
        S::FUNCTION.0
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        Call {
            location: self.line().map(|line| (S::FUNCTION.1, line)),
            locals: self.state.locals().map(|locals| format!("{locals:?}")),
            waiting: self.state.awaits_condition().then_some(Waiting::Condition),
            children: self
                .state
                .child()
                .map(|child| child.describe_child(clocks))
                .into_iter()
                .collect(),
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
            S::outline_children(outliner);
        }
    }

    fn clone_output(&self, output: &X::Output) -> Option<X::Output> {
        ((self.code.1)(output).clone)(output)
    }

    fn diagram(&self) -> Option<String> {
        Some(diagram(S::FUNCTION.0, S::FUNCTION.2, S::FUNCTION.3))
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
    #[inline(always)]
    fn resume_with(
        &mut self,
        loans: &mut L,
        input: <C as Context<'_>>::Input,
    ) -> CoroutineState<Y, X::Output> {
        let guard = Unwinding(&mut self.state, PhantomData);
        let result = advance(
            guard.0,
            #[inline(always)]
            |state, step| (self.code.0)().0(state, input, step, loans),
        );
        core::mem::forget(guard);
        result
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

    #[inline(always)]
    fn resume(&mut self, input: <C as Context<'_>>::Input) -> CoroutineState<Y, X::Output> {
        self.resume_with(&mut L::default(), input)
    }

    fn diagram(&self) -> Option<String> {
        Some(diagram(S::FUNCTION.0, S::FUNCTION.2, S::FUNCTION.3))
    }
}

impl<Y, S: State<()>, X: Exit, F: Fn() -> GeneratorStep<S, (), Y, X, ()>> Iterator
    for Machine<F, Generator, ()>
{
    type Item = Y;

    #[inline(always)]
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
    pub(super) fn at(&self) -> Position {
        self.state.position()
    }

    fn line(&self) -> Option<u32> {
        if let Position::At(index) = self.state.position() {
            S::FUNCTION.3.get(index).copied()
        } else {
            None
        }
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
        let Function(name, file, ..) = S::FUNCTION;
        match self.line() {
            Some(line) => write!(f, "{name} at {file}:{line}, ")?,
            None => write!(f, "{name}, ")?,
        }
        self.state.fmt(f)
    }
}
