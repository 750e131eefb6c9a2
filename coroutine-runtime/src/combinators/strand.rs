//! The building block for combinators of one's own.

use core::array;

use super::branch::{Branch, REGISTERED, script_of_branch};
use super::combinator;
use crate::scheduler::clock::{Carry, Times};
use crate::scheduler::turn::OwnTime;
use crate::scheduler::waiting::Armed;
use crate::{Call, Clocks, CoroutineState, Frame, Script, Wait};

combinator! {
    /// One of several machines that share a coroutine, with a wait and clocks of its own.
    ///
    /// A hand-written [`Script`] steps each of its strands once in every one of its own steps, and
    /// yields the `Wait` that any of them yields. Each runs only when its own wait is over.
    pub struct Strand<M> {
        branch: Branch<M>,
        /// How long it has been paused in all.
        lag: Times,
        paused_at: Option<Times>,
    }
}

impl<M> Strand<M> {
    /// One that starts at its first step.
    pub fn new(machine: M) -> Self {
        Self { branch: Branch::new(machine), lag: [0; 3], paused_at: None }
    }

    /// Stops or restarts its clocks. A paused strand still has to be stepped, to miss no signal,
    /// and may be stepped once more after it is let go on.
    pub fn set_paused<W>(&mut self, paused: bool, frame: &Frame<W>) {
        let now = frame.ledger.local_now();
        let since = self.paused_at.take().unwrap_or(now);
        self.lag = array::from_fn(|clock| self.lag[clock] + now[clock] - since[clock]);
        self.paused_at = paused.then_some(now);
    }

    fn clocks(&self, outer: Times) -> Times {
        array::from_fn(|clock| {
            self.paused_at.unwrap_or(outer)[clock].saturating_sub(self.lag[clock])
        })
    }
}

/// Leaves the frame as it was, also for a caller that catches a panic.
struct Entered<'a, W>(&'a mut Frame<W>, Option<OwnTime>, Carry, u32);

impl<W> Drop for Entered<'_, W> {
    fn drop(&mut self) {
        let turn = &mut self.0.ledger.turn;
        (turn.own_time, turn.carry, turn.strand) = (self.1, self.2, self.3);
    }
}

impl<W, M: Script<W>> Script<W> for Strand<M> {
    type Output = M::Output;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, M::Output> {
        let holding = self.paused_at.is_some() || frame.is_held();
        let own = OwnTime {
            now: self.clocks(frame.ledger.local_now()),
            delta: frame.delta_nanos(),
            holding,
            repeating: frame.ledger.turn.is_repeating(),
        };
        let turn = &mut frame.ledger.turn;
        let (first, outer, carry, strand) =
            (turn.registered.len(), turn.own_time.replace(own), turn.carry, turn.strand);
        let entered = Entered(frame, outer, carry, strand);
        if let Some(output) = self.branch.poll(world, entered.0) {
            return CoroutineState::Complete(output);
        }
        for (armed, _) in entered.0.ledger.turn.registered[first..]
            .iter_mut()
            .filter(|_| holding || self.lag != [0; 3])
        {
            *armed = match *armed {
                Armed::Timer(..) | Armed::Ready if holding => Armed::Never,
                Armed::Timer(clock, deadline) => {
                    Armed::Timer(clock, deadline.delayed(self.lag[clock as usize]))
                }
                other => other,
            };
        }
        CoroutineState::Yielded(REGISTERED)
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        self.branch.describe::<W>(&Clocks(self.clocks(clocks.0)))
    }

    script_of_branch!();
}
