//! How a step closure suspends and returns.
//!
//! Where it can, the closure has the function's own return type, so that `return` and `?` work as
//! written, even inside a macro. Failing that, it has at least the same type of error. To suspend,
//! it leaves the value in its [`Step`] and returns a placeholder.

use alloc::string::String;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::marker::PhantomData;
use core::ops::ControlFlow;

use crate::combinators::driver::Driver;
use crate::frame::Frame;
use crate::generator::{Context, Coroutine, CoroutineState, Lent, Sent, Shared};
use crate::script::Script;
use crate::wait::Wait;

/// The return type of a step closure.
pub trait Exit {
    type Output;

    /// A value that can be made and dropped unseen.
    fn placeholder() -> Self;

    fn from_output(output: Self::Output) -> Self;

    fn into_output(self) -> Self::Output;
}

/// What `return output` becomes in a closure that has another type than its function.
#[inline(always)]
pub fn returns<R, X: Exit<Output = R>>(output: R) -> X {
    X::from_output(output)
}

/// The exit for a return type that has no placeholder.
pub enum Outcome<R> {
    Return(R),
    Suspend,
}

impl<R> Exit for Outcome<R> {
    type Output = R;

    #[inline(always)]
    fn placeholder() -> Self {
        Self::Suspend
    }

    #[inline(always)]
    fn from_output(output: R) -> Self {
        Self::Return(output)
    }

    #[inline(always)]
    fn into_output(self) -> R {
        if let Self::Return(output) = self { output } else { super::never() }
    }
}

/// The `Ok` of a `Result` that has no placeholder.
pub struct Success<T>(Outcome<T>);

impl<T, E> Exit for Result<Success<T>, E> {
    type Output = Result<T, E>;

    #[inline(always)]
    fn placeholder() -> Self {
        Ok(Success(Outcome::Suspend))
    }

    #[inline(always)]
    fn from_output(output: Result<T, E>) -> Self {
        output.map(|value| Success(Outcome::Return(value)))
    }

    #[inline(always)]
    fn into_output(self) -> Result<T, E> {
        self.map(|success| success.0.into_output())
    }
}

macro_rules! exits {
    ($([$($generics:tt)*] $ty:ty = $placeholder:expr;)*) => {$(
        impl<$($generics)*> Exit for $ty {
            type Output = Self;

            #[inline(always)]
            fn placeholder() -> Self {
                $placeholder
            }

            #[inline(always)]
            fn from_output(output: Self) -> Self {
                output
            }

            #[inline(always)]
            fn into_output(self) -> Self {
                self
            }
        }
    )*};
    ($($ty:ty)*) => { exits!($([] $ty = Default::default();)*); };
}
exits! { [T] Option<T> = None; [T] Vec<T> = Vec::new(); [T: Exit, E] Result<T, E> = Ok(T::placeholder()); }
exits!(() bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize String);

/// What a step is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Resume,
    /// To stop the child, and nothing else.
    StopChild,
    /// To run the `defer!`s.
    Stop,
}

/// One resume, as the step closure sees it.
pub struct Step<Y> {
    pub(super) yielded: Option<Y>,
    goal: Goal,
    pub(super) has_met_condition: bool,
}

impl<Y> Step<Y> {
    pub(super) const RESUME: Self =
        Self { yielded: None, goal: Goal::Resume, has_met_condition: false };

    #[inline(always)]
    pub(super) fn new(goal: Goal) -> Self {
        Self { yielded: None, goal, has_met_condition: false }
    }

    /// At the end of a `wait_until!` or a `wait_while!`.
    #[inline(always)]
    pub fn condition_met(&mut self) {
        self.has_met_condition = true;
    }

    #[inline(always)]
    pub fn yields(&mut self, value: Y) {
        self.yielded = Some(value);
    }

    /// Whether the machine is only resumed to run its `defer!`s.
    #[inline(always)]
    pub fn is_stopping(&self) -> bool {
        self.goal == Goal::Stop
    }

    #[inline(always)]
    fn pass_on<R>(&mut self, state: CoroutineState<Y, R>) -> Option<R> {
        match state {
            CoroutineState::Yielded(value) => self.yielded = Some(value),
            CoroutineState::Complete(output) => return Some(output),
        }
        None
    }

    #[inline(always)]
    pub fn delegate<C, M>(&mut self, child: &mut M, context: impl Lend<C>) -> Option<M::Return>
    where
        C: for<'a> Context<'a>,
        M: Coroutine<C, Yield = Y>,
    {
        self.pass_on(context.resume(child))
    }
}

impl Step<Wait> {
    #[inline(always)]
    pub fn call<W, M: Script<W>>(
        &mut self,
        child: &mut M,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> Option<M::Output> {
        match self.goal {
            Goal::Resume => return self.pass_on(child.step(world, frame)),
            Goal::StopChild => stop(child, world, frame),
            Goal::Stop => {}
        }
        None
    }

    /// The call of a child that may borrow.
    #[inline(always)]
    pub fn drive<W, M: Script<W>>(
        &mut self,
        child: &mut M,
        mut driver: impl Driver<W, M>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> Option<M::Output> {
        match self.goal {
            Goal::Resume => return self.pass_on(driver.step(child, world, frame)),
            Goal::StopChild => driver.stop(child, world, frame),
            Goal::Stop => {}
        }
        None
    }
}

/// It is kept out of the step, where the optimiser would inline it again at each level of calls.
#[cold]
#[inline(never)]
fn stop<W>(child: &mut impl Script<W>, world: &mut W, frame: &mut Frame<W>) {
    child.stop(world, frame);
}

/// A parent's context, which serves a child that takes the same, less or none.
#[diagnostic::on_unimplemented(
    message = "this generator has no context that its child can use",
    label = "the child takes `{C}`",
    note = "give both the same `#[context]` parameter; one that is passed by value has to be `Clone`"
)]
pub trait Lend<C: for<'a> Context<'a>> {
    fn resume<M: Coroutine<C>>(self, child: &mut M) -> CoroutineState<M::Yield, M::Return>;
}

/// A context that was passed by value.
pub struct Forward<'a, T>(pub &'a T);

macro_rules! lends {
    ($([$($generics:tt)*] $parent:ty => $child:ty = |$context:pat_param| $input:expr;)*) => {$(
        impl<$($generics)*> Lend<$child> for $parent {
            #[inline(always)]
            fn resume<M: Coroutine<$child>>(self, child: &mut M) -> CoroutineState<M::Yield, M::Return> {
                let $context = self;
                child.resume($input)
            }
        }
    )*};
}
lends! {
    [P] P => () = |_| ();
    [T: ?Sized] &mut T => Lent<T> = |context| context;
    [T: ?Sized] &mut T => Shared<T> = |context| context;
    [T: ?Sized] &T => Shared<T> = |context| context;
    [T: Clone] Forward<'_, T> => Sent<T> = |context| context.0.clone();
}

/// Runs code that either sets its value or returns from the function.
#[inline(always)]
pub fn intercept<X: Exit, V>(
    _: PhantomData<X>,
    code: impl FnOnce(&mut Option<V>) -> X,
) -> ControlFlow<X::Output, V> {
    let mut value = None;
    let exit = code(&mut value);
    value.map_or_else(|| ControlFlow::Break(exit.into_output()), ControlFlow::Continue)
}

/// `core::ops::Try`, which is unstable.
#[diagnostic::on_unimplemented(message = "the `?` operator cannot be applied to `{Self}`")]
pub trait Try {
    type Output;
    type Residual;

    fn branch(self) -> ControlFlow<Self::Residual, Self::Output>;
}

#[diagnostic::on_unimplemented(
    message = "this `?` cannot return early from a coroutine that returns `{Self}`"
)]
pub trait FromResidual<R> {
    fn from_residual(residual: R) -> Self;
}

impl<T> Try for Option<T> {
    type Output = T;
    type Residual = Option<Infallible>;

    #[inline]
    fn branch(self) -> ControlFlow<Self::Residual, T> {
        self.map_or(ControlFlow::Break(None), ControlFlow::Continue)
    }
}

impl<T> FromResidual<Option<Infallible>> for Option<T> {
    #[inline]
    fn from_residual(_: Option<Infallible>) -> Self {
        None
    }
}

impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = Result<Infallible, E>;

    #[inline]
    fn branch(self) -> ControlFlow<Self::Residual, T> {
        self.map_or_else(|error| ControlFlow::Break(Err(error)), ControlFlow::Continue)
    }
}

impl<T, E, F: From<E>> FromResidual<Result<Infallible, E>> for Result<T, F> {
    #[inline]
    #[track_caller]
    fn from_residual(Err(error): Result<Infallible, E>) -> Self {
        Err(error.into())
    }
}

impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;
    type Residual = ControlFlow<B, Infallible>;

    #[inline]
    fn branch(self) -> ControlFlow<Self::Residual, C> {
        self.map_break(ControlFlow::Break)
    }
}

impl<B, C> FromResidual<ControlFlow<B, Infallible>> for ControlFlow<B, C> {
    #[inline]
    fn from_residual(ControlFlow::Break(value): ControlFlow<B, Infallible>) -> Self {
        Self::Break(value)
    }
}
