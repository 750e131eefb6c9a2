//! A changing set of strands, of which only those that are due cost anything.

use alloc::vec::Vec;
use core::fmt;

use super::agenda::Agenda;
use super::branch::{NEXT_TICK, Poll, REGISTERED, Restore};
use super::strand::Strand;
use crate::frame::Frame;
use crate::generator::CoroutineState;
use crate::script::{NotClone, Script};
use crate::unwind::Unwind;
use crate::wait::Wait;

/// Identifies one strand of a [`Strands`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct StrandId(u64);

struct Member<M> {
    strand: Strand<M>,
    follows: bool,
    /// The step in which it was last polled.
    polled: u32,
}

/// Any number of [`Strand`]s, for a combinator of your own. Those that sleep cost nothing.
///
/// In each of its steps, the combinator calls [`begin`](Self::begin), then
/// [`step_next`](Self::step_next) until that gives `None`, and yields what [`end`](Self::end) gives.
///
/// ```
/// use coroutine_runtime::{Strands, prelude::*};
///
/// /// Runs waits side by side, and counts those that end.
/// struct Count(Vec<Wait>, Strands<Wait>);
///
/// impl Script<u32> for Count {
///     type Output = ();
///
///     fn step(&mut self, ended: &mut u32, frame: &mut Frame<u32>) -> CoroutineState<Wait, ()> {
///         self.1.begin(frame);
///         self.0.drain(..).for_each(|wait| _ = self.1.push(frame, wait));
///         while let Some((_, state)) = self.1.step_next(ended, frame) {
///             *ended += u32::from(state == CoroutineState::Complete(()));
///         }
///         let wait = self.1.end(frame);
///         if self.1.is_empty() { CoroutineState::Complete(()) } else { CoroutineState::Yielded(wait) }
///     }
///
///     fn stop(&mut self, ended: &mut u32, frame: &mut Frame<u32>) {
///         self.1.stop(ended, frame);
///     }
/// }
///
/// let (mut scheduler, mut ended) = (Scheduler::new(), 0);
/// scheduler.start(&mut ended, Count(vec![Wait::frames(1), Wait::frames(9)], Strands::new()));
/// scheduler.tick(&mut ended, std::time::Duration::ZERO);
/// assert_eq!(ended, 1);
/// ```
pub struct Strands<M> {
    /// The id of the scope around them, or 0 until there is one.
    scope: u64,
    /// In the order in which they were added, with gaps where they have ended.
    members: Vec<Option<Member<M>>>,
    ids: Vec<u64>,
    len: usize,
    steps: u32,
    agenda: Agenda,
}

impl<M> Strands<M> {
    /// An empty set.
    #[must_use]
    pub fn new() -> Self {
        let (members, ids, agenda) = Default::default();
        Self { scope: 0, members, ids, len: 0, steps: 0, agenda }
    }

    /// As it is between two steps. Each strand has its id, and whether it follows those before it.
    fn from_parts(scope: u64, all: Vec<(u64, bool, Strand<M>)>) -> Self {
        let member = |(id, follows, strand)| (id, Some(Member { strand, follows, polled: 0 }));
        let ((ids, members), mut agenda): ((Vec<_>, _), _) =
            (all.into_iter().map(member).unzip(), Agenda::default());
        agenda.resize(ids.len());
        Self { scope, len: ids.len(), members, ids, steps: 0, agenda }
    }

    fn parts(&self) -> impl Iterator<Item = (u64, bool, &Strand<M>)> {
        let all = self.ids.iter().zip(&self.members);
        all.filter_map(|(&id, member)| member.as_ref().map(|it| (id, it.follows, &it.strand)))
    }

    /// For the combinator's [`Script::try_clone`].
    ///
    /// # Errors
    ///
    /// If a strand is not `Clone`.
    pub fn try_clone<W>(&self) -> Result<Self, NotClone>
    where
        M: Script<W>,
    {
        let all = self.parts().map(|(id, follows, strand)| Ok((id, follows, strand.try_clone()?)));
        Ok(Self::from_parts(self.scope, all.collect::<Result<_, _>>()?))
    }

    /// How many have not ended.
    #[must_use]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether all have.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// In the order in which they were added, which is the order in which they run.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Strand<M>> {
        self.members.iter().flatten().map(|member| &member.strand)
    }

    /// The one that was added last.
    #[must_use]
    pub fn last(&self) -> Option<(StrandId, &Strand<M>)> {
        Some((StrandId(*self.ids.last()?), &self.members.last()?.as_ref()?.strand))
    }

    /// Adds a strand, which begins in this step, with the frame's carry at its turn.
    pub fn push<W>(&mut self, frame: &mut Frame<W>, machine: M) -> StrandId {
        self.add(frame, machine, false)
    }

    /// Adds one that carries on from those that have ended, and so gets the events that they have
    /// left unread.
    pub fn push_successor<W>(&mut self, frame: &mut Frame<W>, machine: M) -> StrandId {
        self.add(frame, machine, true)
    }

    fn add<W>(&mut self, frame: &mut Frame<W>, machine: M, follows: bool) -> StrandId {
        if self.scope == 0 {
            self.scope = frame.context_mut().new_scope_id();
        }
        let mut strand = Strand::new(machine);
        let id = strand.ensure_id(frame.context_mut());
        self.members.push(Some(Member { strand, follows, polled: self.steps.wrapping_sub(1) }));
        self.ids.push(id);
        self.len += 1;
        self.agenda.resize(self.ids.len());
        StrandId(id)
    }

    fn slot(&self, id: StrandId) -> Option<usize> {
        self.ids.binary_search(&id.0).ok().filter(|&slot| self.members[slot].is_some())
    }

    /// Has a strand stepped although its wait is not over: in this step if its turn has not gone
    /// by, and otherwise in the next tick. Gives the strand, unless it has ended.
    pub fn wake(&mut self, id: StrandId) -> Option<&mut Strand<M>> {
        let slot = self.slot(id)?;
        self.agenda.wake(slot);
        Some(&mut self.members[slot].as_mut()?.strand)
    }

    /// Begins a step of the combinator.
    #[inline]
    pub fn begin<W>(&mut self, frame: &mut Frame<W>) {
        self.steps = self.steps.wrapping_add(1);
        if self.ids.len() > 2 * self.len + 16 {
            let mut is_live = self.members.iter().map(Option::is_some);
            self.ids.retain(|_| is_live.next() == Some(true));
            self.members.retain(Option::is_some);
            self.agenda.reset(self.len);
        }
        let context = frame.context_mut();
        context.push_inner_scope(self.scope, true);
        self.agenda.begin(context, |id| self.ids.binary_search(&id).ok());
        context.pop_scope();
    }

    /// Steps the next strand that is due. One that ends leaves the set, and leaves its carry in the
    /// frame.
    #[inline]
    pub fn step_next<W>(
        &mut self,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> Option<(StrandId, CoroutineState<(), M::Output>)>
    where
        M: Script<W>,
    {
        frame.context_mut().push_inner_scope(self.scope, true);
        let stepped = loop {
            let slot_of = |id| self.ids.binary_search(&id).ok();
            let Some(slot) = self.agenda.next(frame.context(), slot_of) else { break None };
            match &self.members[slot] {
                Some(member) if member.polled == self.steps => self.agenda.wake(slot),
                Some(_) => break Some((StrandId(self.ids[slot]), self.poll(slot, world, frame))),
                None => {}
            }
        };
        frame.context_mut().pop_scope();
        stepped
    }

    /// Steps one strand out of turn, as [`step_next`](Self::step_next) would. `None` if it has ended
    /// before.
    pub fn step<W>(
        &mut self,
        id: StrandId,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> Option<CoroutineState<(), M::Output>>
    where
        M: Script<W>,
    {
        let slot = self.slot(id)?;
        self.agenda.take(slot);
        frame.context_mut().push_inner_scope(self.scope, true);
        let state = self.poll(slot, world, frame);
        frame.context_mut().pop_scope();
        Some(state)
    }

    #[inline]
    fn poll<W>(
        &mut self,
        slot: usize,
        world: &mut W,
        frame: &mut Frame<W>,
    ) -> CoroutineState<(), M::Output>
    where
        M: Script<W>,
    {
        let mark = frame.context().mark();
        let member = self.members[slot].as_mut().expect("the caller has checked");
        member.polled = self.steps;
        let wants_next_tick = match member.strand.poll(world, frame, member.follows) {
            Poll::Ready(output) => {
                frame.context_mut().withdraw(mark);
                self.remove(slot);
                return CoroutineState::Complete(output);
            }
            Poll::NextTick => true,
            Poll::Asleep => false,
        };
        self.agenda.record(frame.context_mut(), slot, mark, wants_next_tick);
        CoroutineState::Yielded(())
    }

    fn remove(&mut self, slot: usize) {
        let member = self.members[slot].take();
        self.agenda.forget(slot);
        self.len -= 1;
        while self.members.pop_if(|last| last.is_none()).is_some() {
            self.ids.pop();
        }
        self.agenda.resize(self.ids.len());
        drop(member);
    }

    /// Ends a step of the combinator, and gives what that is to yield.
    #[inline]
    pub fn end<W>(&mut self, frame: &mut Frame<W>) -> Wait {
        let context = frame.context_mut();
        if context.has_news() {
            context.review_children(self.scope, true);
        }
        let wait = self.agenda.end(context);
        context.report_strands(wait == NEXT_TICK);
        REGISTERED
    }

    /// Stops the one that was added last.
    pub fn stop_last<W>(&mut self, world: &mut W, frame: &mut Frame<W>)
    where
        M: Script<W>,
    {
        if let Some(last) = self.members.len().checked_sub(1) {
            self.stop_slot(last, world, frame);
        }
    }

    /// Stops all, first to last.
    pub fn stop<W>(&mut self, world: &mut W, frame: &mut Frame<W>)
    where
        M: Script<W>,
    {
        let mut unwind = Unwind::default();
        for slot in 0..self.members.len() {
            unwind.postpone(|| self.stop_slot(slot, world, frame));
        }
        frame.context_mut().close_scope(self.scope);
        unwind.resume();
    }

    fn stop_slot<W>(&mut self, slot: usize, world: &mut W, frame: &mut Frame<W>)
    where
        M: Script<W>,
    {
        if let Some(Some(member)) = self.members.get_mut(slot) {
            let (outer, mut unwind) = (Restore::new(frame), Unwind::default());
            outer.frame.context_mut().push_inner_scope(self.scope, true);
            unwind.postpone(|| member.strand.stop(world, outer.frame));
            self.remove(slot);
            unwind.resume();
        }
    }
}

impl<M> Default for Strands<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> fmt::Debug for Strands<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Strands").field("len", &self.len).finish_non_exhaustive()
    }
}

#[cfg(feature = "serde")]
impl<M: serde::Serialize> serde::Serialize for Strands<M> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (self.scope, self.parts().collect::<Vec<_>>()).serialize(to)
    }
}

#[cfg(feature = "serde")]
impl<'de, M: serde::Deserialize<'de>> serde::Deserialize<'de> for Strands<M> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        serde::Deserialize::deserialize(from).map(|(scope, all)| Self::from_parts(scope, all))
    }
}
