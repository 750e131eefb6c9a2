//! The parent's side of a call.
//!
//! Only rustc knows whether a callee takes loans. So each thing that generated code does with a
//! [`Lends`] can also be done with a [`No`], and then comes to an ordinary call.

use core::marker::PhantomData;
use core::panic::UnwindSafe;

use super::cast::{Detached, Owned, Takes, detach, relend};
use super::slots::{Loan, Loans};
use super::with_loans::{BorrowingGenerator, BorrowingScript, WithLoans};
use crate::combinators::driver::{Driver, Own};
use crate::frame::Frame;
use crate::generator::{Context, Coroutine, CoroutineState};
use crate::lowering::exit::{Lend, Step};
use crate::lowering::never;
use crate::lowering::probe::Probe;
use crate::lowering::verdict::{No, Yes};
use crate::script::{Script, described_by};
use crate::wait::Wait;

/// The hash of the name in a call. Another function might return a [`WithLoans`] too, but would
/// have other parameters.
pub struct Named<const NAME: u32>;

/// Says that a call lends `L` to the machine `M`.
pub struct Lends<L, M>(Of<(L, M)>);

impl<L, M> Copy for Lends<L, M> {}

impl<L, M> Clone for Lends<L, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L, M> Default for Lends<L, M> {
    #[inline(always)]
    fn default() -> Self {
        Self(PhantomData)
    }
}

/// What a parent stores of a child that borrows. Only its [`Driver`] can resume it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Borrower<M, K, T> {
    machine: M,
    /// The temporaries and indices in its arguments, and the references that are not lent again.
    kept: K,
    /// `T` only names the machine's world.
    #[cfg_attr(feature = "serde", serde(skip))]
    world: PhantomData<T>,
}

type Of<W> = PhantomData<fn(&mut W)>;
type Resumed<T> = CoroutineState<Wait, T>;

impl<M: UnwindSafe, K: Owned, T> Owned for Borrower<M, K, T> {}

impl<Any, W, M: Script<W>, K> Script<Any> for Borrower<M, K, Of<W>> {
    type Output = M::Output;

    fn step(&mut self, _: &mut Any, _: &mut Frame<Any>) -> Resumed<M::Output> {
        never()
    }

    described_by!(machine: M);
}

impl<C: for<'a> Context<'a>, M: Coroutine<C>, K> Coroutine<C> for Borrower<M, K, ()> {
    type Yield = M::Yield;
    type Return = M::Return;

    fn resume(&mut self, _: <C as Context<'_>>::Input) -> CoroutineState<M::Yield, M::Return> {
        never()
    }
}

/// A closure of the parent's that makes the loans, and steps the machine or, if told to, stops it.
pub struct Lending<F>(F);

impl<W, P, M: Script<P>, K, F> Driver<W, Borrower<M, K, Of<P>>> for Lending<F>
where
    F: FnMut(&mut M, &mut K, &mut W, &mut Frame<W>, bool) -> Resumed<M::Output>,
{
    #[inline(always)]
    fn step(
        &mut self,
        child: &mut Borrower<M, K, Of<P>>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> Resumed<M::Output> {
        self.0(&mut child.machine, &mut child.kept, world, frame, false)
    }

    fn stop(&mut self, child: &mut Borrower<M, K, Of<P>>, world: &mut W, frame: &mut Frame<W>) {
        self.0(&mut child.machine, &mut child.kept, world, frame, true);
    }
}

/// A generator with its loans for one resume.
struct Attached<'a, M, L>(&'a mut M, L);

impl<C: for<'a> Context<'a>, L, M: BorrowingGenerator<C, L>> Coroutine<C> for Attached<'_, M, L> {
    type Yield = M::Yield;
    type Return = M::Return;

    #[inline(always)]
    fn resume(&mut self, input: <C as Context<'_>>::Input) -> CoroutineState<M::Yield, M::Return> {
        self.0.resume_with(&mut self.1, input)
    }
}

impl<A: Loan, B: Loans, M> Lends<(A, B), M> {
    #[inline(always)]
    pub fn lends_receiver(&self) -> A::IsLoan {
        Default::default()
    }
}

impl<L: Loans, M> Lends<L, M> {
    #[inline(always)]
    pub fn lends(&self) -> Yes {
        Yes
    }

    /// It is only there for its type.
    pub fn machine(&self) -> M {
        never()
    }

    #[inline(always)]
    pub fn slots<S>(&self, _shape: S) -> L::Slots {
        Default::default()
    }

    /// Keeps the parent's own loans out of the type that it stores.
    #[inline(always)]
    pub fn forever(self) -> Self
    where
        L: 'static,
        M: Takes<L>,
    {
        self
    }

    #[inline(always)]
    pub fn detach<K: Loan, A, S, const NAME: u32>(
        &self,
        call: WithLoans<K, A, NAME>,
        _shape: S,
    ) -> (M, K::Stored)
    where
        // rustc quotes the next line if the bound is not met.
        A: Detached<K>, // the child keeps a borrow of a loan across a yield: have it keep a copy or an index
        M: Detached<L>,
    {
        (detach(call.machine), call.loans)
    }

    #[inline(always)]
    pub fn script<K, W>(&self, machine: M, kept: K) -> Borrower<M, K, Of<W>> {
        Borrower { machine, kept, world: PhantomData }
    }

    #[inline(always)]
    pub fn generator<K>(&self, machine: M, kept: K) -> Borrower<M, K, ()> {
        Borrower { machine, kept, world: PhantomData }
    }

    #[inline(always)]
    pub fn driver<K, W, T, F>(&self, _: Probe<K, 0>, lend: F) -> Lending<F>
    where
        F: FnMut(&mut M, &mut K, &mut W, &mut Frame<W>, bool) -> Resumed<T>,
    {
        Lending(lend)
    }

    /// The same for a closure that borrows from the world.
    #[inline(always)]
    pub fn world_driver<K, W, T, F>(&self, kept: Probe<K, 0>, lend: F) -> Lending<F>
    where
        F: FnMut(&mut M, &mut K, &mut W, &mut Frame<W>, bool) -> Resumed<T>,
    {
        self.driver(kept, lend)
    }

    #[inline(always)]
    pub fn resume<W, K, A: Detached<K>>(
        &self,
        machine: &mut A,
        mut loans: L,
        world: &mut W,
        frame: &mut Frame<W>,
        stops: bool,
    ) -> Resumed<M::Output>
    where
        M: BorrowingScript<W, L> + Detached<L>,
    {
        let machine: &mut M = relend(machine);
        if !stops {
            return machine.step_with(&mut loans, world, frame);
        }
        machine.stop_with(&mut loans, world, frame);
        CoroutineState::Yielded(Wait::next_frame())
    }

    /// The same for a child that is lent a part of the world, and so cannot have the whole.
    #[inline(always)]
    pub fn resume_apart<W, K, A: Detached<K>, B>(
        &self,
        machine: &mut A,
        loans: L,
        frame: &mut Frame<W>,
        stops: bool,
    ) -> Resumed<B::Output>
    where
        // As a parameter of the method, it is not looked at until that has been found.
        Self: Into<Lends<L, B>>,
        B: BorrowingScript<(), L> + Detached<L>,
    {
        let lends: Lends<L, B> = (*self).into();
        Lends::resume(&lends, machine, loans, &mut (), frame.for_part(), stops)
    }

    #[inline(always)]
    pub fn open<'a, A, K>(
        &self,
        child: &'a mut Borrower<A, K, ()>,
        _: Probe<K, 0>,
    ) -> (&'a mut A, &'a mut K) {
        (&mut child.machine, &mut child.kept)
    }

    #[inline(always)]
    pub fn delegate<C: for<'a> Context<'a>, K, A: Detached<K>>(
        &self,
        machine: &mut A,
        loans: L,
        step: &mut Step<M::Yield>,
        context: impl Lend<C>,
    ) -> Option<M::Return>
    where
        M: BorrowingGenerator<C, L> + Detached<L>,
    {
        step.delegate(&mut Attached::<M, L>(relend(machine), loans), context)
    }
}

impl No {
    pub fn lends_receiver(&self) -> No {
        No
    }

    #[inline(always)]
    pub fn lends(&self) -> No {
        No
    }

    pub fn machine(&self) {}

    #[inline(always)]
    pub fn slots<S: Loans>(&self, _shape: S) -> S::Slots {
        Default::default()
    }

    #[inline(always)]
    pub fn forever(self) -> Self {
        self
    }

    #[inline(always)]
    pub fn detach<M, S>(&self, call: M, shape: S) -> (M, S) {
        (call, shape)
    }

    #[inline(always)]
    pub fn script<M, K>(&self, machine: M, _: K) -> M {
        machine
    }

    #[inline(always)]
    pub fn generator<M, K>(&self, machine: M, _: K) -> M {
        machine
    }

    pub fn driver<K>(
        &self,
        _: Probe<K, 0>,
        _: impl FnMut(&mut (), &mut K, &mut (), &mut Frame<()>, bool),
    ) -> Own {
        Own
    }

    pub fn world_driver<K, W>(
        &self,
        _: Probe<K, 0>,
        _: impl FnMut(&mut (), &mut K, &mut W, &mut Frame<W>, bool),
    ) -> Own {
        Own
    }

    pub fn resume<A, L, W, F>(&self, _: A, _: L, _: W, _: F, _: bool) {}

    pub fn resume_apart<A, L, F>(&self, _: A, _: L, _: F, _: bool) {}

    pub fn open<'a, A, K>(&self, _: &'a mut A, _: Probe<K, 0>) -> (&'a mut (), &'a mut K) {
        never()
    }

    pub fn delegate<A, L, S, C, T>(&self, _: A, _: L, _: S, _: C) -> T {
        never()
    }
}
