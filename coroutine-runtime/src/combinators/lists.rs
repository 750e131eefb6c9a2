//! Races and joins of any number of machines of one type.

use alloc::string::String;
use core::convert::Infallible;

use super::branch::{Branch, Poll};
use super::branches::Branches;
use super::declare::combinator;
use super::driver::Own;
use super::joined::{Joined, Joining};
use super::list::{IntoList, List};
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::inspect::{Call, Clocks};
use crate::script::{NotClone, Script};
use crate::unwind::Unwind;
use crate::wait::Wait;

combinator! {
    /// See [`race_all`].
    pub struct RaceAll<L>(Branches<L>);

    /// See [`join_all`].
    pub struct JoinAll<L>(Branches<L>);
}

/// A [`race`](crate::race) of an array, a `Vec` or an iterator. Gives the winner's index and what it returned.
///
/// A race of none never ends.
pub fn race_all<L: List, K>(
    machines: impl IntoList<K, List = L>,
) -> RaceAll<L::Of<Branch<L::Item>>> {
    RaceAll(Branches::new(machines.into_list().map(Branch::new)))
}

/// A [`join`](crate::join) of an array, a `Vec` or an iterator. Gives the list of what they returned.
pub fn join_all<L: List, T, K>(
    machines: impl IntoList<K, List = L>,
) -> JoinAll<L::Of<Joined<L::Item, T>>> {
    JoinAll(Branches::new(machines.into_list().map(Joined::new)))
}

impl<W, M: Script<W>, L: List<Item = Branch<M>>> Script<W> for RaceAll<L> {
    type Output = (usize, M::Output);

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        let mark = frame.context().mark();
        match self.0.poll(frame, |branch, frame| branch.poll(world, frame)) {
            Ok(won) => {
                frame.context_mut().withdraw(mark);
                self.stop(world, frame);
                CoroutineState::Complete(won)
            }
            Err(wait) => CoroutineState::Yielded(wait),
        }
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        let mut unwind = Unwind::default();
        for branch in self.0.list_mut().as_mut() {
            unwind.postpone(|| branch.stop(world, frame));
        }
        unwind.resume();
    }

    fn outline(outliner: &mut crate::script::Outliner) {
        M::outline(outliner);
    }

    fn name(&self) -> &'static str {
        "race"
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        Call {
            children: self
                .0
                .list()
                .as_ref()
                .iter()
                .map(|branch| branch.describe::<W>(clocks))
                .collect(),
            ..Call::new("race")
        }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        let branches = self.0.list().as_ref();
        L::try_from_fn(branches.len(), |index| branches[index].try_clone::<W>())
            .map(|list| Self(Branches::new(list)))
    }

    fn clone_output(&self, (winner, output): &Self::Output) -> Option<Self::Output> {
        Some((*winner, self.0.list().as_ref()[*winner].machine().clone_output(output)?))
    }

    fn failure(&self, (winner, output): &Self::Output) -> Option<String> {
        self.0.list().as_ref()[*winner].machine().failure(output)
    }
}

impl<W, T, M: Script<W, Output = T>, L: List<Item = Joined<M, T>>> Script<W> for JoinAll<L> {
    type Output = L::Of<T>;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        let mut joining = Joining::new(frame);
        let Err(wait) = self.0.poll(frame, |part, frame| {
            if joining.poll(part, &mut Own, world, frame) {
                Poll::<Infallible>::NextTick
            } else {
                Poll::Asleep
            }
        });
        if !self.0.are_done() {
            return CoroutineState::Yielded(wait);
        }
        joining.finish(frame);
        let parts = self.0.list_mut().as_mut();
        let Ok(outputs) =
            List::try_from_fn::<Infallible>(parts.len(), |index| Ok(parts[index].take()));
        CoroutineState::Complete(outputs)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        let mut unwind = Unwind::default();
        for part in self.0.list_mut().as_mut() {
            unwind.postpone(|| part.stop(&mut Own, world, frame));
        }
        unwind.resume();
    }

    fn outline(outliner: &mut crate::script::Outliner) {
        M::outline(outliner);
    }

    fn name(&self) -> &'static str {
        "join"
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        Call {
            children: self
                .0
                .list()
                .as_ref()
                .iter()
                .filter_map(|part| part.describe::<W>(clocks))
                .collect(),
            ..Call::new("join")
        }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        let parts = self.0.list().as_ref();
        L::try_from_fn(parts.len(), |index| parts[index].try_clone::<W>())
            .map(|list| Self(Branches::new(list)))
    }

    fn clone_output(&self, outputs: &Self::Output) -> Option<Self::Output> {
        let (parts, outputs) = (self.0.list().as_ref(), outputs.as_ref());
        List::try_from_fn(parts.len(), |index| {
            parts[index].machine().clone_output(&outputs[index]).ok_or(())
        })
        .ok()
    }

    fn failure(&self, outputs: &Self::Output) -> Option<String> {
        self.0
            .list()
            .as_ref()
            .iter()
            .zip(outputs.as_ref())
            .find_map(|(part, output)| part.machine().failure(output))
    }
}
