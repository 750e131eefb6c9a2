//! Applies the [`Directions`](super::directions::Directions) to the tasks' clocks and lives.

use alloc::vec::Vec;

use super::directions::Subject;
use super::record::Flag;
use super::tasks::Handle;
use super::whole::State;
use crate::fault::Ending;
use crate::ids::{CoroutineId, Owner};

impl State {
    /// Notes that a task is about to get directions.
    pub fn subject(&mut self, task: Handle) -> Subject {
        self.tasks.set_flag(task, Flag::Directed);
        Subject::Coroutine(self.tasks.id(task))
    }

    /// Brings the clocks of a task and of its descendants into line with their directions.
    /// `has_passed` is whether a task's turn in a phase that is under way has gone by.
    pub fn redirect(&mut self, task: Handle, has_passed: impl Fn(Handle) -> bool) {
        let (mut next, mut rest) = (Some(task), core::mem::take(&mut self.scratch));
        while let Some(task) = next {
            let id = self.tasks.id(task);
            let pace = self.directions.pace(id, self.tags(id).owner);
            self.timers.set_scale(&mut self.tasks, task, pace.scale);
            if pace.is_paused {
                self.timers.pause(&mut self.tasks, task);
            } else {
                self.timers.resume(&mut self.tasks, task, has_passed(task));
            }
            if self.directions.pass_on(id) {
                rest.extend(self.directions.children(id).filter_map(|id| self.tasks.find(id)));
            }
            next = rest.pop();
        }
        self.scratch = rest;
    }

    /// Makes a task the child of another. Gives whether it has to be [redirected](Self::redirect).
    pub fn adopt(&mut self, parent: Handle, child: Handle) -> bool {
        // Its end then interrupts a claim, as the child may be in that.
        self.tasks.set_flag(parent, Flag::Watched);
        self.tasks.set_flag(parent, Flag::Directed);
        self.tasks.set_flag(child, Flag::Directed);
        self.directions.adopt(self.tasks.id(parent), self.tasks.id(child))
    }

    /// Adds the descendants of `tasks` to them, each after its parent.
    fn add_descendants(&self, tasks: &mut Vec<Handle>) {
        let mut next = 0;
        while let Some(&task) = tasks.get(next) {
            let children = self.directions.children(self.tasks.id(task));
            tasks.extend(children.filter_map(|child| self.tasks.find(child)));
            next += 1;
        }
    }

    /// For a task that ends. Its descendants are stopped, the deepest first.
    pub(super) fn end_directions(&mut self, task: Handle, id: CoroutineId) {
        if self.directions.children(id).next().is_some() {
            let mut family = core::mem::take(&mut self.scratch);
            family.push(task);
            self.add_descendants(&mut family);
            family.drain(1..).rev().for_each(|task| self.stop(task, Ending::Stopped));
            family.clear();
            self.scratch = family;
        }
        self.directions.remove(Subject::Coroutine(id));
    }

    pub(super) fn map_directed_owners(&mut self, map: &mut impl FnMut(Owner) -> Owner) {
        let mut owners: Vec<_> = self.directions.subjects().collect();
        owners.sort_unstable();
        let mut moved = Vec::new();
        for subject in owners {
            if let Subject::Owner(owner) = subject {
                let holds: Vec<_> = self.directions.holds(subject).collect();
                moved.push((Subject::Owner(map(owner)), self.directions.own(subject).0, holds));
                self.directions.remove(subject);
            }
        }
        for (subject, scale, holds) in moved {
            self.directions.set_scale(subject, scale);
            holds.into_iter().for_each(|hold| self.directions.hold(subject, hold));
        }
    }
}
