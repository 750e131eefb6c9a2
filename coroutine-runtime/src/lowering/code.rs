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

pub struct ScriptStep<S, W, X>(pub fn(&mut S, &mut W, &mut Frame<W>, &mut Step<Wait>) -> X);

pub struct GeneratorStep<S, C: for<'a> Context<'a>, Y, X>(
    pub for<'a> fn(&mut S, <C as Context<'a>>::Input, &mut Step<Y>) -> X,
);

/// One of the two above.
pub trait AnyStep {
    type State;
}

impl<S, W, X> AnyStep for ScriptStep<S, W, X> {
    type State = S;
}

impl<S, C: for<'a> Context<'a>, Y, X> AnyStep for GeneratorStep<S, C, Y, X> {
    type State = S;
}

/// The closure that returns it.
pub trait Code {
    type State;
}

impl<F: Fn() -> P, P: AnyStep> Code for F {
    type State = P::State;
}

// A closure that is cast to a pointer gets a shim that is not `inline(always)`. The functions
// below make one that is. Their first argument has rustc settle the types before it reads the closure.

#[inline(always)]
pub fn script_step<S, W, X, F>(_: PhantomData<(S, W, X)>, _: F) -> ScriptStep<S, W, X>
where
    F: Fn(&mut S, &mut W, &mut Frame<W>, &mut Step<Wait>) -> X + Copy,
{
    #[inline(always)]
    fn call<S, W, X, F>(
        state: &mut S,
        world: &mut W,
        frame: &mut Frame<W>,
        step: &mut Step<Wait>,
    ) -> X
    where
        F: Fn(&mut S, &mut W, &mut Frame<W>, &mut Step<Wait>) -> X + Copy,
    {
        conjure::<F>()(state, world, frame, step)
    }
    ScriptStep(call::<S, W, X, F>)
}

#[inline(always)]
pub fn generator_step<S, C, Y, X, F>(
    _: PhantomData<(S, C, Y, X)>,
    _: F,
) -> GeneratorStep<S, C, Y, X>
where
    C: for<'a> Context<'a>,
    F: for<'a> Fn(&mut S, <C as Context<'a>>::Input, &mut Step<Y>) -> X + Copy,
{
    #[inline(always)]
    fn call<S, C, Y, X, F>(state: &mut S, input: <C as Context<'_>>::Input, step: &mut Step<Y>) -> X
    where
        C: for<'a> Context<'a>,
        F: for<'a> Fn(&mut S, <C as Context<'a>>::Input, &mut Step<Y>) -> X + Copy,
    {
        conjure::<F>()(state, input, step)
    }
    GeneratorStep(call::<S, C, Y, X, F>)
}

/// The one value of closures that the macro wrote. It is for no other type.
#[inline(always)]
pub(super) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    #[allow(unsafe_code)]
    // SAFETY: They capture nothing, so that value has no bytes and vouches for nothing.
    const {
        unsafe { core::mem::zeroed() }
    }
}
