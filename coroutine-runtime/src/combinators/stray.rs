//! Machines that a script of a part has spawned, on their way out to the scheduler.
//!
//! The one who spawns knows only the part, and the scheduler only the world. So the machine is boxed,
//! and each `on` that the step returns through puts its key around it. A save holds it as
//! `machine.on(key)`, which is a type that the game can register.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{BoxedScript, NotClone, Script, Strays, described_by};
use crate::state::whole::Location;
use crate::wait::Wait;

/// Stands for the function of them all.
pub(crate) enum AnyStray {}

/// Its error, if it has one that nobody else has received.
pub(crate) struct Failure(Option<String>);

pub(crate) struct Stray<W> {
    script: BoxedScript<'static, W, Failure>,
    /// The types of the machine and of the keys around it, with their names.
    types: Vec<(TypeId, &'static str)>,
}

impl<W: 'static> Stray<W> {
    pub fn new<M: Script<W> + 'static>(machine: M) -> Self {
        let types = [(TypeId::of::<M>(), machine.name())].into();
        Self { script: Reporting(machine).boxed(), types }
    }

    /// Makes it one of the world that its own is a part of. `wrap` adds a key of type `K`.
    pub fn within<K: 'static, V: 'static, M: Script<V> + 'static>(
        mut self,
        wrap: impl FnOnce(Self) -> M,
    ) -> Stray<V> {
        let mut types = core::mem::take(&mut self.types);
        types.push((TypeId::of::<K>(), core::any::type_name::<K>()));
        Stray { script: Reporting(wrap(self)).boxed(), types }
    }

    pub fn types(&self) -> &[(TypeId, &'static str)] {
        &self.types
    }

    /// What it was made from, if that is an `M`.
    pub fn machine<M: 'static>(&self) -> Option<&M> {
        Some(&self.script.wrapped()?.downcast_ref::<Reporting<M>>()?.0)
    }

    /// A copy of it as an `M`, whose outer `levels` of `on` stand for the parts that it has left.
    pub fn catch<M: Script<W> + 'static>(&self, levels: usize) -> Option<M> {
        match M::strays().filter(|_| levels > 0) {
            Some(Strays { catch, .. }) => catch(self, levels),
            None => self.machine::<M>()?.try_clone().ok(),
        }
    }

    /// Undoes [`catch`](Self::catch).
    pub fn release<M: Script<W> + 'static>(machine: M, levels: usize) -> Self {
        match M::strays().filter(|_| levels > 0) {
            Some(Strays { release, .. }) => unpack(release(machine, levels)),
            None => Self::new(machine),
        }
    }
}

impl<W> Script<W> for Stray<W> {
    type Output = Failure;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Failure> {
        self.script.step(world, frame)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.script.stop(world, frame);
    }

    described_by!(script: BoxedScript<W, Failure>);

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(Self { script: self.script.try_clone()?, types: self.types.clone() })
    }

    fn failure(&self, output: &Failure) -> Option<String> {
        output.0.clone()
    }
}

/// Gives what its machine returns to the handle, if there is one.
struct Reporting<M>(M);

impl<W: 'static, M: Script<W> + 'static> Script<W> for Reporting<M> {
    type Output = Failure;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        match self.0.step(world, frame) {
            CoroutineState::Yielded(wait) => CoroutineState::Yielded(wait),
            CoroutineState::Complete(output) => {
                let unwanted = frame.context_mut().keep_result(output);
                CoroutineState::Complete(Failure(
                    unwanted.and_then(|output| self.0.failure(&output)),
                ))
            }
        }
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.0.stop(world, frame);
    }

    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.0.describe(clocks)
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        self.0.try_clone().map(Self)
    }
}

/// Leaves a machine in the frame of its part. `None` for one that has ended.
pub(crate) fn leave<W: 'static>(frame: &mut Frame<W>, at: Location, stray: Option<Stray<W>>) {
    frame.strays().push((at, Box::new(stray)));
}

/// What [`leave`] has left, or [`Strays::release`] has made.
pub(crate) fn unpack<T: 'static>(stray: Box<dyn Any>) -> T {
    *stray.downcast().expect("a stray has the world of the frame that holds it")
}
