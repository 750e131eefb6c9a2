//! A machine together with its own wait, so that several can share one coroutine.

use super::combinator;
use crate::scheduler::clock::Carry;
use crate::scheduler::lane::Queue;
use crate::scheduler::map::{Key, Topic};
use crate::scheduler::waiting::Armed;
use crate::wait::Until;
use crate::{Call, Clocks, CoroutineState, Frame, NotClone, Script, Wait};

/// What a combinator yields once its branches have registered their waits.
pub(crate) const REGISTERED: Wait = Wait(Until::Registered);

combinator! {
    pub struct Branch<M> {
        pub(crate) machine: M,
        pub(crate) armed: Armed,
    }

    /// A branch of a join.
    pub struct Part<M, T> {
        branch: Branch<M>,
        output: Option<T>,
    }
}

/// The methods of a `Script<W>` that wraps the one machine `M` in its field `branch`.
macro_rules! script_of_branch {
    () => {
        fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
            self.branch.machine.stop(world, frame);
        }

        fn name(&self) -> &'static str {
            self.branch.machine.name()
        }

        fn try_clone(&self) -> Result<Self, crate::NotClone> {
            Ok(Self { branch: self.branch.try_clone::<W>()?, ..*self })
        }

        fn clone_output(&self, output: &M::Output) -> Option<M::Output> {
            self.branch.machine.clone_output(output)
        }

        fn failure(&self, output: &M::Output) -> Option<alloc::string::String> {
            self.branch.machine.failure(output)
        }
    };
}
pub(super) use script_of_branch;

impl<M> Branch<M> {
    pub(crate) fn new(machine: M) -> Self {
        Self { machine, armed: Armed::NotStarted }
    }

    /// Resumes the machine if its wait is over, and registers what it waits for then.
    #[inline]
    pub(crate) fn poll<W>(&mut self, world: &mut W, frame: &mut Frame<W>) -> Option<M::Output>
    where
        M: Script<W>,
    {
        let (now, is_holding, ledger) =
            (frame.ledger.local_now(), frame.is_held(), &mut frame.ledger);
        let may_go_on = ledger.pass == Some(Queue::Tick) && !is_holding;
        let (outer_carry, outer_strand) = (ledger.turn.carry, ledger.turn.strand);
        let carry = match self.armed {
            Armed::NotStarted if !is_holding => Some(outer_carry),
            Armed::Registered => Some(Carry::NONE),
            Armed::Ready if may_go_on => Some(Carry::NONE),
            Armed::Timer(clock, deadline) if may_go_on && deadline.due <= now[clock as usize] => {
                Some(Carry { clock, late: deadline.lateness(now[clock as usize]) })
            }
            Armed::Key(key @ Key(Topic::FixedUpdate | Topic::EndOfFrame, _)) => {
                (!is_holding && ledger.turn.has_fired(key).is_some()).then_some(Carry::NONE)
            }
            Armed::Key(key) if ledger.turn.has_fired(key).is_some() => {
                self.armed = Armed::Ready;
                may_go_on.then_some(Carry::NONE)
            }
            _ => None,
        };
        if let Some(carry) = carry {
            ledger.use_turn();
            ledger.turn.carry = carry;
            if self.armed != Armed::NotStarted {
                ledger.turn.strands += 1;
                ledger.turn.strand = ledger.turn.strands;
            }
            let state = self.machine.step(world, frame);
            frame.ledger.turn.strand = outer_strand;
            match state {
                // The carry stays, for the parent's next wait.
                CoroutineState::Complete(output) => return Some(output),
                CoroutineState::Yielded(Wait(until)) => {
                    self.armed = frame.ledger.arm(until, now, || self.machine.name())
                }
            }
            frame.ledger.turn.carry = outer_carry;
        }
        frame.ledger.await_also(self.armed);
        None
    }

    pub(crate) fn describe<W>(&self, clocks: &Clocks) -> Call
    where
        M: Script<W>,
    {
        let mut call = self.machine.describe(clocks);
        call.set_wait(clocks.waiting(self.armed));
        call
    }

    #[inline]
    pub(crate) fn try_clone<W>(&self) -> Result<Self, NotClone>
    where
        M: Script<W>,
    {
        Ok(Self { machine: self.machine.try_clone()?, armed: self.armed })
    }
}

impl<M, T> Part<M, T> {
    pub(crate) fn new(machine: M) -> Self {
        Self { branch: Branch::new(machine), output: None }
    }

    pub(crate) fn machine(&self) -> &M {
        &self.branch.machine
    }

    pub(crate) fn take(&mut self) -> T {
        self.output.take().expect("a join was resumed after it finished")
    }

    /// Whether it is done.
    #[inline]
    pub(crate) fn poll<W>(&mut self, world: &mut W, frame: &mut Frame<W>) -> bool
    where
        M: Script<W, Output = T>,
    {
        if self.output.is_none() {
            self.output = self.branch.poll(world, frame);
        }
        self.output.is_some()
    }

    pub(crate) fn stop<W>(&mut self, world: &mut W, frame: &mut Frame<W>)
    where
        M: Script<W>,
    {
        if self.output.is_none() {
            self.branch.machine.stop(world, frame);
        }
    }

    pub(crate) fn describe<W>(&self, clocks: &Clocks) -> Option<Call>
    where
        M: Script<W>,
    {
        self.output.is_none().then(|| self.branch.describe::<W>(clocks))
    }

    pub(crate) fn try_clone<W>(&self) -> Result<Self, NotClone>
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
