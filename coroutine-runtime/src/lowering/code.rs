//! A machine's step, in a type that names the enum only once.
//!
//! rustc expands a child's type anew at each mention, so a machine that named both its enum and its
//! step closure, which takes the enum, would double the time to compile at each level of calls. It
//! names only a closure that returns the step as a function pointer, which the optimiser inlines.

use core::marker::PhantomData;

use super::exit::Step;
use crate::frame::Frame;
use crate::generator::Context;
use crate::wait::Wait;

pub struct ScriptStep<S, W, X, L>(
    pub fn(&mut S, &mut W, &mut Frame<W>, &mut Step<Wait>, &mut L) -> X,
);

pub struct GeneratorStep<S, C: for<'a> Context<'a>, Y, X, L>(
    pub for<'a> fn(&mut S, <C as Context<'a>>::Input, &mut Step<Y>, &mut L) -> X,
);

/// One of the two above.
pub trait AnyStep {
    type State;
    type Loans;
}

impl<S, W, X, L> AnyStep for ScriptStep<S, W, X, L> {
    type State = S;
    type Loans = L;
}

impl<S, C: for<'a> Context<'a>, Y, X, L> AnyStep for GeneratorStep<S, C, Y, X, L> {
    type State = S;
    type Loans = L;
}

/// The closure that returns it.
pub trait Code {
    type State;
    type Loans;
}

impl<F: Fn() -> P, P: AnyStep> Code for F {
    type State = P::State;
    type Loans = P::Loans;
}

// A closure that is cast to a pointer gets a shim that is not `inline(always)`. The functions
// below make one that is. Their first arguments have rustc settle the types before it reads the closure.

#[inline(always)]
pub fn script_step<S, W, X, L, F>(
    _: PhantomData<(S, W, L)>,
    _: PhantomData<X>,
    _: F,
) -> ScriptStep<S, W, X, L>
where
    F: Fn(&mut S, &mut W, &mut Frame<W>, &mut Step<Wait>, &mut L) -> X + Copy + 'static,
{
    #[inline(always)]
    fn call<S, W, X, L, F>(
        state: &mut S,
        world: &mut W,
        frame: &mut Frame<W>,
        step: &mut Step<Wait>,
        loans: &mut L,
    ) -> X
    where
        F: Fn(&mut S, &mut W, &mut Frame<W>, &mut Step<Wait>, &mut L) -> X + Copy + 'static,
    {
        conjure::<F>()(state, world, frame, step, loans)
    }
    ScriptStep(call::<S, W, X, L, F>)
}

#[inline(always)]
pub fn generator_step<S, C, Y, X, L, F>(
    _: PhantomData<(S, C, Y, L)>,
    _: PhantomData<X>,
    _: F,
) -> GeneratorStep<S, C, Y, X, L>
where
    C: for<'a> Context<'a>,
    F: for<'a> Fn(&mut S, <C as Context<'a>>::Input, &mut Step<Y>, &mut L) -> X + Copy + 'static,
{
    #[inline(always)]
    fn call<S, C, Y, X, L, F>(
        state: &mut S,
        input: <C as Context<'_>>::Input,
        step: &mut Step<Y>,
        loans: &mut L,
    ) -> X
    where
        C: for<'a> Context<'a>,
        F: for<'a> Fn(&mut S, <C as Context<'a>>::Input, &mut Step<Y>, &mut L) -> X
            + Copy
            + 'static,
    {
        conjure::<F>()(state, input, step, loans)
    }
    GeneratorStep(call::<S, C, Y, X, L, F>)
}

/// The one value of a closure that captures nothing. Such a closure is `'static` in any function.
#[inline(always)]
pub(super) fn conjure<F: Copy + 'static>() -> F {
    const { assert!(size_of::<F>() == 0) };
    #[allow(unsafe_code)]
    // SAFETY: The value has no bytes, may be copied freely, and stands for no borrow that could end.
    const {
        unsafe { core::mem::zeroed() }
    }
}
