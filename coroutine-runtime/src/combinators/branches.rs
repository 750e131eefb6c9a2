//! Polls a list of branches: each in turn if they are few, and otherwise those that are due.

use alloc::boxed::Box;
use core::fmt;
use core::hash::{Hash, Hasher};

use super::agenda::Agenda;
use super::branch::{Branch, NEXT_TICK, Poll, REGISTERED};
use super::joined::Joined;
use super::list::List;
use crate::context::fields::Context;
use crate::frame::Frame;
use crate::wait::Wait;

/// Up to this many branches are all polled in each step, which allocates nothing.
const FEW: usize = 32;

/// What a long list keeps to save work. It can be worked out again, so it is no part of the value.
#[derive(Default)]
struct Cache {
    agenda: Option<Box<Agenda>>,
    /// This many parts of a join, from the first on, are done.
    done: usize,
}

impl Clone for Cache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Cache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Cache {}

impl Hash for Cache {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub(super) struct Branches<L> {
    list: L,
    #[cfg_attr(feature = "serde", serde(skip))]
    cache: Cache,
}

impl<L: fmt::Debug> fmt::Debug for Branches<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list.fmt(f)
    }
}

/// A branch of a race, or a part of a join.
pub(super) trait Member {
    type Machine;

    fn branch(&self) -> &Branch<Self::Machine>;
    fn branch_mut(&mut self) -> &mut Branch<Self::Machine>;
    fn report(&self, context: &mut Context);
}

impl<M> Member for Branch<M> {
    type Machine = M;

    fn branch(&self) -> &Self {
        self
    }

    fn branch_mut(&mut self) -> &mut Self {
        self
    }

    fn report(&self, context: &mut Context) {
        self.report(context);
    }
}

impl<M, T> Member for Joined<M, T> {
    type Machine = M;

    fn branch(&self) -> &Branch<M> {
        self.branch()
    }

    fn branch_mut(&mut self) -> &mut Branch<M> {
        self.branch_mut()
    }

    fn report(&self, context: &mut Context) {
        self.report(context);
    }
}

/// Members begin in order, so their ids rise, and those that have none yet come last.
fn slot_of(members: &[impl Member], id: u64) -> Option<usize> {
    members.binary_search_by_key(&id, |member| member.branch().id().unwrap_or(u64::MAX)).ok()
}

impl<L> Branches<L> {
    pub fn new(list: L) -> Self {
        Self { list, cache: Cache::default() }
    }

    pub fn list(&self) -> &L {
        &self.list
    }

    pub fn list_mut(&mut self) -> &mut L {
        &mut self.list
    }

    /// Whether all parts of a join are done. A part that is done is not looked at again.
    pub fn are_done<M, T>(&mut self) -> bool
    where
        L: List<Item = Joined<M, T>>,
    {
        let rest = &self.list.as_ref()[self.cache.done..];
        let done = rest.iter().take_while(|part| part.is_done()).count();
        self.cache.done += done;
        done == rest.len()
    }

    /// Polls those that are due until one is ready. Gives that one, or what to yield.
    #[inline]
    pub fn poll<W, T>(
        &mut self,
        frame: &mut Frame<W>,
        mut poll: impl FnMut(&mut L::Item, &mut Frame<W>) -> Poll<T>,
    ) -> Result<(usize, T), Wait>
    where
        L: List<Item: Member>,
    {
        let (members, mark) = (self.list.as_mut(), frame.context().mark());
        if members.len() > FEW && self.cache.agenda.is_none() {
            // Only those from a save of format 1 have begun without an id.
            for branch in members.iter_mut().map(Member::branch_mut).filter(|b| b.has_started()) {
                branch.ensure_id(frame.context_mut());
            }
            self.cache.agenda.insert(Box::default()).resize(members.len());
        }
        let mut agenda = self.cache.agenda.as_deref_mut();
        agenda
            .iter_mut()
            .for_each(|agenda| agenda.begin(frame.context(), |id| slot_of(members, id)));
        let (mut all, mut wants_next_tick) = (0..members.len(), false);
        while let Some(slot) = match &mut agenda {
            Some(agenda) => agenda.next(frame.context(), |id| slot_of(members, id)),
            None => all.next(),
        } {
            let is_next = match poll(&mut members[slot], frame) {
                Poll::Ready(output) => return Ok((slot, output)),
                Poll::NextTick => true,
                Poll::Asleep => false,
            };
            wants_next_tick |= is_next;
            if let Some(agenda) = &mut agenda {
                members[slot].report(frame.context_mut());
                agenda.record(frame.context_mut(), slot, mark, is_next);
            }
        }
        Err(match agenda {
            Some(agenda) => agenda.end(frame.context_mut()),
            None if wants_next_tick => NEXT_TICK,
            None => {
                members.iter().for_each(|member| member.report(frame.context_mut()));
                REGISTERED
            }
        })
    }
}
