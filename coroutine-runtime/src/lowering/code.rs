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
    TableLengths,
);

pub struct GeneratorStep<S, C: for<'a> Context<'a>, Y, X, L>(
    pub for<'a> fn(&mut S, <C as Context<'a>>::Input, &mut Step<Y>, &mut L) -> X,
    TableLengths,
);

/// For a position, a hash of the lengths of the constants that its loops use, or 0. It is a closure
/// beside the step, as no item inside a function can name `Self`.
type TableLengths = fn(usize) -> u32;

#[inline(always)]
pub fn with_tables<P: AnyStep>(mut step: P, lengths: TableLengths) -> P {
    *step.table_lengths() = lengths;
    step
}

fn no_tables(_: usize) -> u32 {
    0
}

/// One of the two above.
pub trait AnyStep {
    type State;
    type Loans;

    fn table_lengths(&mut self) -> &mut TableLengths;
}

impl<S, W, X, L> AnyStep for ScriptStep<S, W, X, L> {
    type State = S;
    type Loans = L;

    fn table_lengths(&mut self) -> &mut TableLengths {
        &mut self.1
    }
}

impl<S, C: for<'a> Context<'a>, Y, X, L> AnyStep for GeneratorStep<S, C, Y, X, L> {
    type State = S;
    type Loans = L;

    fn table_lengths(&mut self) -> &mut TableLengths {
        &mut self.1
    }
}

/// The closure that returns it.
pub trait Code {
    type State;
    type Loans;

    fn table_lengths(&self) -> TableLengths;
}

impl<F: Fn() -> P, P: AnyStep> Code for F {
    type State = P::State;
    type Loans = P::Loans;

    fn table_lengths(&self) -> TableLengths {
        *self().table_lengths()
    }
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
        (Conjured::<F>::VALUE)(state, world, frame, step, loans)
    }
    ScriptStep(call::<S, W, X, L, F>, no_tables)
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
        (Conjured::<F>::VALUE)(state, input, step, loans)
    }
    GeneratorStep(call::<S, C, Y, X, L, F>, no_tables)
}

pub(super) struct Conjured<F>(F);

impl<F: Copy + 'static> Conjured<F> {
    /// The one value of a closure that captures nothing. Such a closure is `'static` in any function.
    #[allow(unsafe_code)]
    pub(super) const VALUE: F = {
        assert!(size_of::<F>() == 0);
        // SAFETY: The value has no bytes, may be copied freely, and stands for no borrow that could end.
        unsafe { core::mem::zeroed() }
    };
}
