//! The branches of a join, which keep what they have returned until all have.

use super::branch::{Branch, Poll};
use super::declare::combinator;
use super::driver::Driver;
use crate::context::fields::Context;
use crate::frame::Frame;
use crate::inspect::{Call, Clocks};
use crate::script::{NotClone, Script};
use crate::time::Carry;

combinator! {
    #[cfg_attr(feature = "serde", serde(rename = "Part"))]
    pub struct Joined<M, T> {
        branch: Branch<M>,
        output: Option<T>,
    }
}

impl<M, T> Joined<M, T> {
    pub(super) fn new(machine: M) -> Self {
        Self { branch: Branch::new(machine), output: None }
    }

    pub(super) fn machine(&self) -> &M {
        self.branch.machine()
    }

    pub(super) fn branch(&self) -> &Branch<M> {
        &self.branch
    }

    pub(super) fn branch_mut(&mut self) -> &mut Branch<M> {
        &mut self.branch
    }

    #[inline(always)]
    pub(super) fn is_done(&self) -> bool {
        self.output.is_some()
    }

    pub(super) fn output(&self) -> Option<&T> {
        self.output.as_ref()
    }

    pub(super) fn take(&mut self) -> T {
        self.output.take().expect("a join was resumed after it finished")
    }

    #[inline(always)]
    pub(super) fn report(&self, context: &mut Context) {
        if !self.is_done() {
            self.branch.report(context);
        }
    }

    pub(super) fn stop<W>(
        &mut self,
        driver: &mut impl Driver<W, M>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) where
        M: Script<W>,
    {
        if !self.is_done() {
            self.branch.stop_by(driver, world, frame);
        }
    }

    pub(super) fn describe<W>(&self, clocks: &Clocks) -> Option<Call>
    where
        M: Script<W>,
    {
        (!self.is_done()).then(|| self.branch.describe::<W>(clocks))
    }

    pub(super) fn try_clone<W>(&self) -> Result<Self, NotClone>
    where
        M: Script<W, Output = T>,
    {
        let clone = |output| {
            self.machine().clone_output(output).ok_or(NotClone(core::any::type_name::<T>()))
        };
        Ok(Self {
            branch: self.branch.try_clone::<W>()?,
            output: self.output.as_ref().map(clone).transpose()?,
        })
    }
}

/// One step of a join. Each part begins with the same carry, and the join ends with that of the
/// part whose wait ended last.
pub(super) struct Joining {
    outer: Carry,
    latest: Option<Carry>,
    wants_next_tick: bool,
}

impl Joining {
    #[inline(always)]
    pub fn new<W>(frame: &Frame<W>) -> Self {
        Self { outer: frame.carry(), latest: None, wants_next_tick: false }
    }

    /// Gives whether the part wants the next tick.
    #[inline(always)]
    pub fn poll<W, M: Script<W>>(
        &mut self,
        part: &mut Joined<M, M::Output>,
        driver: &mut impl Driver<W, M>,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> bool {
        if part.is_done() {
            return false;
        }
        match part.branch.drive(driver, world, frame) {
            Poll::Ready(output) => {
                part.output = Some(output);
                let carry = frame.carry();
                self.latest = Some(self.latest.map_or(carry, |latest| latest.latest(carry)));
                frame.set_carry(self.outer);
                false
            }
            Poll::NextTick => {
                self.wants_next_tick = true;
                true
            }
            Poll::Asleep => false,
        }
    }

    #[inline(always)]
    pub fn wants_next_tick(&self) -> bool {
        self.wants_next_tick
    }

    pub fn finish<W>(self, frame: &mut Frame<W>) {
        frame.set_carry(self.latest.unwrap_or(self.outer));
    }
}
