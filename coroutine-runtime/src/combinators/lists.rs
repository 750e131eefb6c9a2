//! Races and joins of any number of machines of one type.

use alloc::string::String;
use alloc::vec::Vec;

use super::branch::{Branch, Part, REGISTERED};
use super::combinator;
use crate::{Call, Clocks, CoroutineState, Frame, NotClone, Script, Wait};

/// An array, which is stored inline, or a `Vec`.
pub trait List: AsRef<[Self::Item]> + AsMut<[Self::Item]> + Sized {
    /// What it holds.
    type Item;
    /// The same kind of list, of `T`s.
    type Of<T>: List<Item = T>;

    /// Changes each item.
    fn map<T>(self, map: impl FnMut(Self::Item) -> T) -> Self::Of<T>;

    /// A list of `item(0)`, `item(1)` and so on. An array ignores `len`.
    ///
    /// # Errors
    ///
    /// The first that `item` gives.
    fn try_from_fn<E>(
        len: usize,
        item: impl FnMut(usize) -> Result<Self::Item, E>,
    ) -> Result<Self, E>;
}

impl<I> List for Vec<I> {
    type Item = I;
    type Of<T> = Vec<T>;

    fn map<T>(self, map: impl FnMut(I) -> T) -> Vec<T> {
        self.into_iter().map(map).collect()
    }

    fn try_from_fn<E>(len: usize, item: impl FnMut(usize) -> Result<I, E>) -> Result<Self, E> {
        (0..len).map(item).collect()
    }
}

impl<I, const N: usize> List for [I; N] {
    type Item = I;
    type Of<T> = [T; N];

    fn map<T>(self, map: impl FnMut(I) -> T) -> [T; N] {
        self.map(map)
    }

    fn try_from_fn<E>(_: usize, mut item: impl FnMut(usize) -> Result<I, E>) -> Result<Self, E> {
        let mut error = None;
        let items: [_; N] = core::array::from_fn(|index| {
            item(index).map_err(|new| _ = error.get_or_insert(new)).ok()
        });
        error.map_or_else(|| Ok(items.map(|item| item.expect("there was no error"))), Err)
    }
}

combinator! {
    /// See [`race_all`].
    pub struct RaceAll<L>(L);

    /// See [`join_all`].
    pub struct JoinAll<L>(L);
}

/// A [`race`](crate::race) of a list. Gives the winner's index and what it returned.
///
/// A race of none never ends.
pub fn race_all<L: List>(machines: L) -> RaceAll<L::Of<Branch<L::Item>>> {
    RaceAll(machines.map(Branch::new))
}

/// A [`join`](crate::join) of a list. Gives the list of what they returned.
pub fn join_all<L: List, T>(machines: L) -> JoinAll<L::Of<Part<L::Item, T>>> {
    JoinAll(machines.map(Part::new))
}

impl<W, M: Script<W>, L: List<Item = Branch<M>>> Script<W> for RaceAll<L> {
    type Output = (usize, M::Output);

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        let (registered, branches) = (frame.ledger.turn.registered.len(), self.0.as_mut());
        let won = branches
            .iter_mut()
            .enumerate()
            .find_map(|(index, branch)| Some((index, branch.poll(world, frame)?)));
        let Some((winner, output)) = won else { return CoroutineState::Yielded(REGISTERED) };
        frame.ledger.turn.registered.truncate(registered);
        for (_, loser) in branches.iter_mut().enumerate().filter(|(index, _)| *index != winner) {
            loser.machine.stop(world, frame);
        }
        CoroutineState::Complete((winner, output))
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.0.as_mut().iter_mut().for_each(|branch| branch.machine.stop(world, frame));
    }

    fn name(&self) -> &'static str {
        "race"
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        Call {
            children: self.0.as_ref().iter().map(|branch| branch.describe::<W>(clocks)).collect(),
            ..Call::new("race")
        }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        let branches = self.0.as_ref();
        L::try_from_fn(branches.len(), |index| branches[index].try_clone::<W>()).map(Self)
    }

    fn clone_output(&self, (winner, output): &Self::Output) -> Option<Self::Output> {
        Some((*winner, self.0.as_ref()[*winner].machine.clone_output(output)?))
    }

    fn failure(&self, (winner, output): &Self::Output) -> Option<String> {
        self.0.as_ref()[*winner].machine.failure(output)
    }
}

impl<W, T, M: Script<W, Output = T>, L: List<Item = Part<M, T>>> Script<W> for JoinAll<L> {
    type Output = L::Of<T>;

    fn step(&mut self, world: &mut W, frame: &mut Frame<W>) -> CoroutineState<Wait, Self::Output> {
        let parts = self.0.as_mut();
        if !parts.iter_mut().fold(true, |done, part| part.poll(world, frame) & done) {
            return CoroutineState::Yielded(REGISTERED);
        }
        let Ok(outputs) = List::try_from_fn::<core::convert::Infallible>(parts.len(), |index| {
            Ok(parts[index].take())
        });
        CoroutineState::Complete(outputs)
    }

    fn stop(&mut self, world: &mut W, frame: &mut Frame<W>) {
        self.0.as_mut().iter_mut().for_each(|part| part.stop(world, frame));
    }

    fn name(&self) -> &'static str {
        "join"
    }

    fn describe(&self, clocks: &Clocks) -> Call {
        Call {
            children: self
                .0
                .as_ref()
                .iter()
                .filter_map(|part| part.describe::<W>(clocks))
                .collect(),
            ..Call::new("join")
        }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        let parts = self.0.as_ref();
        L::try_from_fn(parts.len(), |index| parts[index].try_clone::<W>()).map(Self)
    }

    fn clone_output(&self, outputs: &Self::Output) -> Option<Self::Output> {
        let (parts, outputs) = (self.0.as_ref(), outputs.as_ref());
        List::try_from_fn(parts.len(), |index| {
            parts[index].machine().clone_output(&outputs[index]).ok_or(())
        })
        .ok()
    }

    fn failure(&self, outputs: &Self::Output) -> Option<String> {
        self.0
            .as_ref()
            .iter()
            .zip(outputs.as_ref())
            .find_map(|(part, output)| part.machine().failure(output))
    }
}
