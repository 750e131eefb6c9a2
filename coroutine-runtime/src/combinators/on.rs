//! Runs a script of one part of a world inside a script of the whole.

use alloc::boxed::Box;
use alloc::string::String;
use core::marker::PhantomData;

use super::branch::{Branch, NEXT_TICK, Poll, REGISTERED};
use super::declare::combinator;
use super::driver::{Driver, Own, driven_by};
use super::stray::{self, Stray};
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{FrameUse, NotClone, Script, Strays, described_by};
use crate::wait::Wait;

/// A key that finds one part of a world `W`, such as an entity. See [`OnPart::on`].
pub trait Part<W> {
    /// What it finds.
    type Target;

    /// `None` once the part is gone.
    fn find<'w>(&self, world: &'w mut W) -> Option<&'w mut Self::Target>;
}

/// Names the type of a part, and has each trait that a machine may derive.
type Of<P> = PhantomData<fn(&mut P)>;

/// Gives each script of `P` the method [`on`](Self::on).
pub trait OnPart<P>: Script<P> + Sized {
    /// Makes this a script of the world that `key` is a [`Part`] of.
    ///
    /// The part is looked up at each resume. Once it is gone, the script ends with `None`, and only
    /// its destructors run. What it spawns runs on the same part, in a box. For saves,
    /// register that as `|key| function(…).on(key)`.
    ///
    /// ```
    /// # use coroutine_runtime::prelude::*;
    /// struct Actor { x: i32 }
    ///
    /// #[derive(Clone)]
    /// struct Id(usize);
    ///
    /// impl Part<Vec<Actor>> for Id {
    ///     type Target = Actor;
    ///
    ///     fn find<'w>(&self, actors: &'w mut Vec<Actor>) -> Option<&'w mut Actor> {
    ///         actors.get_mut(self.0)
    ///     }
    /// }
    ///
    /// #[co::coroutine]
    /// fn walk_to(#[context] actor: &mut Actor, x: i32) {
    ///     while actor.x < x {
    ///         actor.x += 1;
    ///         yield_!();
    ///     }
    /// }
    ///
    /// let mut actors = vec![Actor { x: 0 }];
    /// Scheduler::new().start(&mut actors, walk_to(9).on(Id(0)));
    /// assert_eq!(actors[0].x, 1);
    /// ```
    fn on<K>(self, key: K) -> On<K, Self, Of<P>> {
        On { branch: Branch::new(Lookup { key, machine: self, part: PhantomData }) }
    }
}

impl<P, M: Script<P>> OnPart<P> for M {}

combinator! {
    /// See [`OnPart::on`]. `T` only names the type of the part.
    pub struct On<K, M, T> {
        /// A machine that uses its frame runs as a branch, so that its waits and subscriptions end
        /// with it even if it cannot be stopped.
        branch: Branch<Lookup<K, M, T>>,
    }

    struct Lookup<K, M, T> {
        key: K,
        machine: M,
        #[cfg_attr(feature = "serde", serde(skip))]
        part: PhantomData<T>,
    }
}

fn with_key<W: 'static, K: Part<W> + Clone + 'static>(stray: Stray<K::Target>, key: K) -> Stray<W> {
    stray.within::<K, W, _>(|machine| Lookup { key, machine, part: PhantomData::<Of<K::Target>> })
}

/// The frame while a part has it. However it is given back, what was spawned gets the key.
struct Lent<'a, W: 'static, K: Part<W> + Clone + 'static> {
    frame: &'a mut Frame<W>,
    key: &'a K,
    strays: usize,
}

impl<'a, W: 'static, K: Part<W> + Clone + 'static> Lent<'a, W, K> {
    #[inline(always)]
    fn new(frame: &'a mut Frame<W>, key: &'a K) -> Self {
        Self { strays: frame.enter_part(), frame, key }
    }

    #[cold]
    fn pass_on_strays(&mut self) {
        for (location, stray) in self.frame.strays().split_off(self.strays) {
            let stray: Option<_> = stray::unpack(stray);
            stray::leave(
                self.frame,
                location,
                stray.map(|stray| with_key(stray, self.key.clone())),
            );
        }
    }
}

impl<W: 'static, K: Part<W> + Clone + 'static> Drop for Lent<'_, W, K> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.frame.leave_part() > self.strays {
            self.pass_on_strays();
        }
    }
}

impl<W: 'static, P, K, M, D> Driver<W, Lookup<K, M, Of<P>>> for (D,)
where
    K: Part<W, Target = P> + Clone + 'static,
    M: Script<P>,
    D: Driver<P, M>,
{
    #[inline(always)]
    fn step(
        &mut self,
        lookup: &mut Lookup<K, M, Of<P>>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, Option<M::Output>> {
        let Some(part) = lookup.key.find(world) else { return CoroutineState::Complete(None) };
        let state = if M::frame_use().needs_scope() {
            let lent = Lent::new(frame, &lookup.key);
            self.0.step(&mut lookup.machine, part, lent.frame.for_part())
        } else {
            self.0.step(&mut lookup.machine, part, frame.for_part())
        };
        match state {
            CoroutineState::Yielded(wait) => CoroutineState::Yielded(wait),
            CoroutineState::Complete(output) => CoroutineState::Complete(Some(output)),
        }
    }

    fn stop(&mut self, lookup: &mut Lookup<K, M, Of<P>>, world: &mut W, frame: &mut Frame<W>) {
        if let Some(part) = lookup.key.find(world) {
            let lent = Lent::new(frame, &lookup.key);
            self.0.stop(&mut lookup.machine, part, lent.frame.for_part());
        }
    }
}

impl<W: 'static, P, K, M> Script<W> for Lookup<K, M, Of<P>>
where
    K: Part<W, Target = P> + Clone + 'static,
    M: Script<P>,
{
    type Output = Option<M::Output>;

    driven_by!((Own,));

    described_by!(machine: M);

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(Self { key: self.key.clone(), machine: self.machine.try_clone()?, part: PhantomData })
    }

    fn clone_output(&self, output: &Self::Output) -> Option<Self::Output> {
        output.as_ref().map_or(Some(None), |output| self.machine.clone_output(output).map(Some))
    }

    fn failure(&self, output: &Self::Output) -> Option<String> {
        self.machine.failure(output.as_ref()?)
    }
}

impl<W: 'static, P, K, M, D> Driver<W, On<K, M, Of<P>>> for (D,)
where
    K: Part<W, Target = P> + Clone + 'static,
    M: Script<P>,
    D: Driver<P, M>,
{
    #[inline(always)]
    fn step(
        &mut self,
        on: &mut On<K, M, Of<P>>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<Wait, Option<M::Output>> {
        if !M::frame_use().needs_scope() {
            return self.step(on.branch.machine_mut(), world, frame);
        }
        match on.branch.drive(self, world, frame) {
            Poll::Ready(output) => CoroutineState::Complete(output),
            Poll::NextTick => CoroutineState::Yielded(NEXT_TICK),
            Poll::Asleep => {
                on.branch.report(frame.context_mut());
                CoroutineState::Yielded(REGISTERED)
            }
        }
    }

    fn stop(&mut self, on: &mut On<K, M, Of<P>>, world: &mut W, frame: &mut Frame<W>) {
        if M::frame_use().needs_scope() {
            on.branch.stop_by(self, world, frame);
        } else {
            self.stop(on.branch.machine_mut(), world, frame);
        }
    }
}

impl<W: 'static, P, K, M> Script<W> for On<K, M, Of<P>>
where
    K: Part<W, Target = P> + Clone + 'static,
    M: Script<P>,
{
    type Output = Option<M::Output>;

    driven_by!((Own,));

    #[inline(always)]
    fn frame_use() -> FrameUse {
        M::frame_use()
    }

    fn outline(outliner: &mut crate::script::Outliner) {
        M::outline(outliner);
    }

    fn strays() -> Option<Strays<Self>>
    where
        Self: 'static,
    {
        Some(Strays {
            levels: 1 + M::strays().map_or(0, |inner| inner.levels),
            catch: |stray, levels| {
                let lookup: &Lookup<K, Stray<P>, Of<P>> =
                    stray.downcast_ref::<Stray<W>>()?.machine()?;
                Some(lookup.machine.catch::<M>(levels - 1)?.on(lookup.key.clone()))
            },
            release: |on, levels| {
                let Lookup { key, machine, .. } = on.branch.into_machine();
                Box::new(with_key::<W, K>(Stray::release(machine, levels - 1), key))
            },
        })
    }

    fn name(&self) -> &'static str {
        self.branch.machine().name()
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        if M::frame_use().needs_scope() {
            self.branch.describe::<W>(clocks)
        } else {
            self.branch.machine().describe(clocks)
        }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(Self { branch: self.branch.try_clone::<W>()? })
    }

    fn clone_output(&self, output: &Self::Output) -> Option<Self::Output> {
        self.branch.machine().clone_output(output)
    }

    fn failure(&self, output: &Self::Output) -> Option<String> {
        self.branch.machine().failure(output)
    }
}
