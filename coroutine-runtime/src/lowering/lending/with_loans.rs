//! What a function with reference parameters returns.

use alloc::string::String;
use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};
use core::panic::{RefUnwindSafe, UnwindSafe};

use super::cast::Takes;
use super::slots::Loan;
use crate::frame::Frame;
use crate::generator::{Context, Coroutine, CoroutineState};
use crate::script::{NotClone, Script, described_by, returns_as};
use crate::wait::Wait;

/// A gameplay machine that is given the loans `L` at each step.
#[diagnostic::on_unimplemented(
    message = "this coroutine has a world of its own, so it cannot also be lent a part of the world",
    note = "lend it a clone; or remove its `#[context]` and `#[frame]`; or make the part its `#[context]`, and run it with `.on(key)`"
)]
pub trait BorrowingScript<W, L>: Script<W> + Takes<L> {
    fn step_with(
        &mut self,
        loans: &mut L,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, Self::Output>;

    fn stop_with(&mut self, loans: &mut L, world: &mut W, frame: &mut Frame<W>);
}

/// A generator that is.
pub trait BorrowingGenerator<C: for<'a> Context<'a>, L>: Coroutine<C> + Takes<L> {
    fn resume_with(
        &mut self,
        loans: &mut L,
        input: <C as Context<'_>>::Input,
    ) -> CoroutineState<Self::Yield, Self::Return>;
}

/// A machine `M`, and the references that it was called with. `NAME` is a hash of its function's.
#[must_use = "a coroutine does nothing until it is resumed, or given to `yield_from!`, `spawn` or `start`"]
pub struct WithLoans<L: Loan, M, const NAME: u32> {
    pub(super) machine: M,
    pub(super) loans: L::Stored,
}

impl<L: Loan, M, const NAME: u32> WithLoans<L, M, NAME> {
    #[inline(always)]
    pub fn new(loans: L::Stored, machine: M) -> Self {
        Self { machine, loans }
    }

    #[inline(always)]
    fn lend<T>(&mut self, step: impl FnOnce(&mut M, &mut L) -> T) -> T {
        let mut lent = Lent(L::take(&mut self.loans), &mut self.loans);
        step(&mut self.machine, &mut lent.0)
    }
}

/// The loans of one step, which are put back however that is left.
struct Lent<'a, L: Loan>(L, &'a mut L::Stored);

impl<L: Loan> Drop for Lent<'_, L> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.put_back(self.1);
    }
}

impl<L: Loan<Stored: Clone>, M: Clone, const NAME: u32> Clone for WithLoans<L, M, NAME> {
    fn clone(&self) -> Self {
        Self { machine: self.machine.clone(), loans: self.loans.clone() }
    }
}

impl<L: Loan<Stored: Debug>, M: Debug, const NAME: u32> Debug for WithLoans<L, M, NAME> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { machine, loans } = self;
        f.debug_struct("WithLoans").field("machine", machine).field("loans", loans).finish()
    }
}

impl<L: Loan<Stored: PartialEq>, M: PartialEq, const NAME: u32> PartialEq
    for WithLoans<L, M, NAME>
{
    fn eq(&self, other: &Self) -> bool {
        self.machine == other.machine && self.loans == other.loans
    }
}

impl<L: Loan<Stored: Eq>, M: Eq, const NAME: u32> Eq for WithLoans<L, M, NAME> {}

impl<L: Loan<Stored: Hash>, M: Hash, const NAME: u32> Hash for WithLoans<L, M, NAME> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.machine, &self.loans).hash(hasher);
    }
}

// On the machine, these two traits stand for something else. See `cast.rs`.
impl<L: Loan<Stored: UnwindSafe>, M, const NAME: u32> UnwindSafe for WithLoans<L, M, NAME> {}
impl<L: Loan<Stored: RefUnwindSafe>, M, const NAME: u32> RefUnwindSafe for WithLoans<L, M, NAME> {}

impl<W, L: Loan, M: BorrowingScript<W, L>, const NAME: u32> Script<W> for WithLoans<L, M, NAME> {
    type Output = M::Output;

    #[inline(always)]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, M::Output> {
        self.lend(
            #[inline(always)]
            |machine, loans| machine.step_with(loans, world, frame),
        )
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.lend(|machine, loans| machine.stop_with(loans, world, frame));
    }

    described_by!(machine: M);

    fn try_clone(&self) -> Result<Self, NotClone> {
        let loans = L::try_clone(&self.loans).ok_or(NotClone(self.name()))?;
        Ok(Self { machine: self.machine.try_clone()?, loans })
    }

    returns_as!(machine);
}

impl<C: for<'a> Context<'a>, L: Loan, M: BorrowingGenerator<C, L>, const NAME: u32> Coroutine<C>
    for WithLoans<L, M, NAME>
{
    type Yield = M::Yield;
    type Return = M::Return;

    #[inline(always)]
    fn resume(&mut self, input: <C as Context<'_>>::Input) -> CoroutineState<M::Yield, M::Return> {
        self.lend(
            #[inline(always)]
            |machine, loans| machine.resume_with(loans, input),
        )
    }

    fn diagram(&self) -> Option<String> {
        self.machine.diagram()
    }
}

impl<L: Loan, M: BorrowingGenerator<(), L>, const NAME: u32> Iterator for WithLoans<L, M, NAME> {
    type Item = M::Yield;

    #[inline(always)]
    fn next(&mut self) -> Option<M::Yield> {
        if self.machine.is_finished() { None } else { self.resume(()).yielded() }
    }
}

#[cfg(feature = "serde")]
mod saving {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Loan, WithLoans};
    use crate::lowering::reader::read;

    impl<L: Loan<Stored: Serialize>, M: Serialize, const NAME: u32> Serialize
        for WithLoans<L, M, NAME>
    {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            (&self.loans, &self.machine).serialize(serializer)
        }
    }

    impl<'de, L: Loan<Stored: Deserialize<'static>>, M: Deserialize<'static>, const NAME: u32>
        Deserialize<'de> for WithLoans<L, M, NAME>
    {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            let (loans, machine) = read(from)?;
            Ok(Self { machine, loans })
        }
    }
}
