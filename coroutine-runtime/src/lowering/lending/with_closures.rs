//! The machine of a function with closure parameters that it only calls. They stay outside its
//! state, so they are no obstacle to saving it or to giving it other lifetimes.

use alloc::string::String;
use core::fmt;
use core::marker::PhantomData;
use core::mem::{swap, take};
use core::panic::{RefUnwindSafe, UnwindSafe};

use super::cast::Takes;
use super::with_loans::{BorrowingGenerator, BorrowingScript};
use crate::frame::Frame;
use crate::generator::{Context, Coroutine, CoroutineState};
use crate::lowering::code::{Code, GeneratorStep, ScriptStep};
use crate::lowering::exit::Exit;
use crate::lowering::machine::{Abilities, Generator, Machine, generator, script};
use crate::lowering::never;
use crate::lowering::verdict::{No, Yes};
use crate::script::{NotClone, Script, described_by, returns_as};
use crate::wait::Wait;

/// A closure that a function was called with, until that is dropped. `IsClone` is `Yes` if the
/// function derives `Clone`.
pub struct OwnClosure<F, IsClone>(pub Option<F>, pub IsClone);

impl<F, IsClone: Default> Default for OwnClosure<F, IsClone> {
    #[inline(always)]
    fn default() -> Self {
        Self(None, IsClone::default())
    }
}

impl<F: Clone> Clone for OwnClosure<F, Yes> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), Yes)
    }
}

/// One of those, or a list of them.
pub trait Closures: Default {
    fn is_empty(&self) -> bool;

    fn try_clone(&self) -> Option<Self> {
        None
    }
}

impl<F> Closures for OwnClosure<F, No> {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl<F: Clone> Closures for OwnClosure<F, Yes> {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn try_clone(&self) -> Option<Self> {
        Some(self.clone())
    }
}

impl<First: Closures, Rest: Closures> Closures for (First, Rest) {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.0.is_empty() && self.1.is_empty()
    }

    fn try_clone(&self) -> Option<Self> {
        Some((self.0.try_clone()?, self.1.try_clone()?))
    }
}

impl Closures for () {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        true
    }

    fn try_clone(&self) -> Option<()> {
        Some(())
    }
}

/// The machine `M`, and the closures that it calls unless others are lent to it. Its step is given
/// the pair of its loans and these.
#[derive(Clone)]
pub struct WithClosures<M, C> {
    machine: M,
    closures: C,
}

// These two let rustc know `C` when it reads the step.

#[inline(always)]
pub fn script_with_closures<W, S, X, L, C, F, G>(
    world: PhantomData<W>,
    closures: C,
    state: S,
    step: F,
    abilities: G,
) -> WithClosures<Machine<F, G, W>, C>
where
    X: Exit,
    F: Fn() -> ScriptStep<S, W, X, (L, C)>,
    G: Fn(&X::Output) -> Abilities<X::Output>,
{
    WithClosures { machine: script(world, state, step, abilities), closures }
}

#[inline(always)]
pub fn generator_with_closures<K: for<'a> Context<'a>, Y, S, X, L, C, F>(
    types: PhantomData<(K, Y)>,
    closures: C,
    state: S,
    step: F,
) -> WithClosures<Machine<F, Generator, ()>, C>
where
    F: Fn() -> GeneratorStep<S, K, Y, X, (L, C)>,
{
    WithClosures { machine: generator(types, state, step), closures }
}

/// The loans and the closures of one step, which are put back however that is left.
struct Pair<'a, L, C> {
    both: (L, C),
    loans: &'a mut L,
    closures: &'a mut C,
}

impl<'a, L: Default, C: Default> Pair<'a, L, C> {
    #[inline(always)]
    fn new(loans: &'a mut L, closures: &'a mut C) -> Self {
        Self { both: (take(loans), take(closures)), loans, closures }
    }
}

impl<L, C> Drop for Pair<'_, L, C> {
    #[inline(always)]
    fn drop(&mut self) {
        swap(self.loans, &mut self.both.0);
        swap(self.closures, &mut self.both.1);
    }
}

/// It is only given other lifetimes while it has no closures.
impl<M: RefUnwindSafe, C> RefUnwindSafe for WithClosures<M, C> {}
impl<M: UnwindSafe, C> UnwindSafe for WithClosures<M, C> {}

impl<L, C: Closures, F: Code<Loans = (L, C)>, G, W> Takes<L> for WithClosures<Machine<F, G, W>, C>
where
    Machine<F, G, W>: Takes<(L, C)>,
{
    #[inline(always)]
    fn is_finished(&self) -> bool {
        self.machine.is_finished()
    }

    #[inline(always)]
    fn drop_closures(&mut self) {
        self.closures = C::default();
    }

    #[inline(always)]
    fn has_closures(&self) -> bool {
        !self.closures.is_empty()
    }
}

impl<W, M: Script<W>, C: Closures> Script<W> for WithClosures<M, C> {
    type Output = M::Output;

    /// It is only resumed with loans.
    fn step(&mut self, _: &mut W, _: &mut Frame<W>) -> CoroutineState<Wait, M::Output> {
        never()
    }

    described_by!(machine: M);

    fn try_clone(&self) -> Result<Self, NotClone> {
        let closures = self.closures.try_clone().ok_or(NotClone(self.name()))?;
        Ok(Self { machine: self.machine.try_clone()?, closures })
    }

    returns_as!(machine);
}

#[diagnostic::do_not_recommend]
impl<W, L: Default, C: Closures, M: BorrowingScript<W, (L, C)>> BorrowingScript<W, L>
    for WithClosures<M, C>
where
    Self: Takes<L>,
{
    #[inline(always)]
    fn step_with(
        &mut self,
        loans: &mut L,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, M::Output> {
        let mut pair = Pair::new(loans, &mut self.closures);
        let state = self.machine.step_with(&mut pair.both, world, frame);
        if let CoroutineState::Complete(_) = state {
            pair.both.1 = C::default();
        }
        state
    }

    fn stop_with(&mut self, loans: &mut L, world: &mut W, frame: &mut Frame<W>) {
        let mut both = (take(loans), take(&mut self.closures));
        self.machine.stop_with(&mut both, world, frame);
    }
}

impl<K: for<'a> Context<'a>, M: Coroutine<K>, C> Coroutine<K> for WithClosures<M, C> {
    type Yield = M::Yield;
    type Return = M::Return;

    /// It is only resumed with loans.
    fn resume(&mut self, _: <K as Context<'_>>::Input) -> CoroutineState<M::Yield, M::Return> {
        never()
    }

    fn diagram(&self) -> Option<String> {
        self.machine.diagram()
    }
}

impl<K: for<'a> Context<'a>, L: Default, C: Closures, M: BorrowingGenerator<K, (L, C)>>
    BorrowingGenerator<K, L> for WithClosures<M, C>
where
    Self: Takes<L>,
{
    #[inline(always)]
    fn resume_with(
        &mut self,
        loans: &mut L,
        input: <K as Context<'_>>::Input,
    ) -> CoroutineState<M::Yield, M::Return> {
        let mut both = (take(loans), take(&mut self.closures));
        let state = self.machine.resume_with(&mut both, input);
        if let CoroutineState::Yielded(_) = state {
            (*loans, self.closures) = both;
        }
        state
    }
}

impl<M: fmt::Debug, C> fmt::Debug for WithClosures<M, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.machine.fmt(f)
    }
}

#[cfg(feature = "serde")]
mod saving {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

    use super::{Closures, WithClosures};

    impl<M: Serialize, C: Closures> Serialize for WithClosures<M, C> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            if !self.closures.is_empty() {
                return Err(ser::Error::custom(
                    "it holds a closure; write that without `move`, in a `yield_from!` of another coroutine",
                ));
            }
            self.machine.serialize(serializer)
        }
    }

    impl<'de, M: Deserialize<'de>, C: Closures> Deserialize<'de> for WithClosures<M, C> {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            M::deserialize(from).map(|machine| Self { machine, closures: C::default() })
        }
    }
}
