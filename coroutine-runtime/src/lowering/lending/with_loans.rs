//! What a function with reference parameters returns.

use alloc::string::String;
use core::panic::{RefUnwindSafe, UnwindSafe};

use super::cast::Takes;
use super::slots::Loans;
use crate::frame::Frame;
use crate::generator::{Context, Coroutine, CoroutineState};
use crate::script::{NotClone, Script, described_by};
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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use = "a coroutine does nothing until it is resumed, or given to `yield_from!`, `spawn` or `start`"]
pub struct WithLoans<L, M, const NAME: u32> {
    pub(super) machine: M,
    pub(super) loans: L,
}

impl<L, M, const NAME: u32> WithLoans<L, M, NAME> {
    #[inline(always)]
    pub fn new(loans: L, machine: M) -> Self {
        Self { machine, loans }
    }
}

// On the machine, these two traits stand for something else. See `cast.rs`.
impl<L: UnwindSafe, M, const NAME: u32> UnwindSafe for WithLoans<L, M, NAME> {}
impl<L: RefUnwindSafe, M, const NAME: u32> RefUnwindSafe for WithLoans<L, M, NAME> {}

impl<W, L: Loans, M: BorrowingScript<W, L>, const NAME: u32> Script<W> for WithLoans<L, M, NAME> {
    type Output = M::Output;

    #[inline(always)]
    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, M::Output> {
        self.machine.step_with(&mut self.loans, world, frame)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.machine.stop_with(&mut self.loans, world, frame);
    }

    described_by!(machine: M);

    fn try_clone(&self) -> Result<Self, NotClone> {
        let loans = self.loans.try_clone().ok_or(NotClone(self.name()))?;
        Ok(Self { machine: self.machine.try_clone()?, loans })
    }

    fn clone_output(&self, output: &M::Output) -> Option<M::Output> {
        self.machine.clone_output(output)
    }

    fn failure(&self, output: &M::Output) -> Option<String> {
        self.machine.failure(output)
    }

    fn diagram(&self) -> Option<String> {
        self.machine.diagram()
    }
}

impl<C: for<'a> Context<'a>, L, M: BorrowingGenerator<C, L>, const NAME: u32> Coroutine<C>
    for WithLoans<L, M, NAME>
{
    type Yield = M::Yield;
    type Return = M::Return;

    #[inline(always)]
    fn resume(&mut self, input: <C as Context<'_>>::Input) -> CoroutineState<M::Yield, M::Return> {
        self.machine.resume_with(&mut self.loans, input)
    }

    fn diagram(&self) -> Option<String> {
        self.machine.diagram()
    }
}

impl<L, M: BorrowingGenerator<(), L>, const NAME: u32> Iterator for WithLoans<L, M, NAME> {
    type Item = M::Yield;

    #[inline(always)]
    fn next(&mut self) -> Option<M::Yield> {
        if self.machine.is_finished() { None } else { self.resume(()).yielded() }
    }
}

#[cfg(feature = "serde")]
mod saving {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::WithLoans;
    use crate::lowering::reader::read;

    impl<L: Serialize, M: Serialize, const NAME: u32> Serialize for WithLoans<L, M, NAME> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            (&self.loans, &self.machine).serialize(serializer)
        }
    }

    impl<'de, L: Deserialize<'static>, M: Deserialize<'static>, const NAME: u32> Deserialize<'de>
        for WithLoans<L, M, NAME>
    {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            let (loans, machine) = read(from)?;
            Ok(Self { machine, loans })
        }
    }
}
