//! The first step of one coroutine, inside a step of another.

use alloc::boxed::Box;
use core::mem::swap;

use super::fields::{Claim, Context, Lists, Mode, Running, View};
use crate::state::tasks::Handle;
use crate::state::whole::State;
use crate::time::Carry;

/// Starts that lie deeper within others are only spawns, so that a chain cannot overflow the stack.
const DEEPEST: u32 = 64;

/// The resume that has been set aside.
pub(crate) struct Outer {
    /// `None` if they were all empty.
    lists: Option<Box<Lists>>,
    claim: Claim,
    running: Running,
    current: Handle,
    horizon: u64,
    carry: Carry,
    view: View,
    flags: [bool; 6],
}

impl Context {
    fn swap_lists(&mut self, lists: &mut Lists) {
        swap(&mut self.path, &mut lists.path);
        swap(&mut self.outer_carries, &mut lists.outer_carries);
        swap(&mut self.deadlines, &mut lists.deadlines);
        swap(&mut self.notes, &mut lists.notes);
        swap(&mut self.inherited, &mut lists.inherited);
    }

    fn flags(&mut self) -> [&mut bool; 6] {
        let Self { has_news, is_stopped, is_halted, is_stopping, .. } = self;
        [
            has_news,
            is_stopped,
            is_halted,
            is_stopping,
            &mut self.may_inherit,
            &mut self.has_resumed_any,
        ]
    }

    /// The last task that this pass has come to. A first step inside another is out of turn.
    pub(super) fn last_turn(&self) -> Option<Handle> {
        if self.nesting > 0 {
            self.turn_set_aside
        } else {
            self.has_resumed_any.then_some(self.current)
        }
    }

    /// Sets the present resume aside and claims `task`, which has just been spawned. Gives `None`
    /// if that cannot run now.
    pub fn begin_nested(&mut self, task: Handle) -> Option<Outer> {
        let State { tasks, .. } = &self.state;
        // The clean-up of an earlier run of the same function would undo this one's first step.
        if tasks.is_paused(task)
            || self.state.has_clean_up(tasks.record(task).pool())
            || self.nesting == DEEPEST
        {
            return None;
        }
        let has_lists = !(self.path.is_empty()
            && self.deadlines.is_empty()
            && self.notes.is_empty()
            && self.inherited.is_empty());
        let mut lists = has_lists.then(|| self.spare_lists.pop().unwrap_or_default());
        lists.iter_mut().for_each(|lists| self.swap_lists(lists));
        let flags = self.flags().map(|flag| *flag);
        let Self { claim, running, current, horizon, carry, view, .. } = *self;
        self.turn_set_aside = self.last_turn();
        self.nesting += 1;
        self.claim_alone(task);
        self.is_dirty = true;
        self.set_view(View { mode: Mode::Between, ..self.view });
        Some(Outer { lists, claim, running, current, horizon, carry, view, flags })
    }

    pub fn end_nested(&mut self, outer: Outer) {
        self.release_claim();
        self.end_resume_fully();
        self.nesting -= 1;
        if let Some(mut lists) = outer.lists {
            self.swap_lists(&mut lists);
            self.spare_lists.push(lists);
        }
        self.flags().into_iter().zip(outer.flags).for_each(|(flag, old)| *flag = old);
        (self.claim, self.running, self.current) = (outer.claim, outer.running, outer.current);
        (self.horizon, self.carry) = (outer.horizon, outer.carry);
        self.set_view(outer.view);
        self.interrupt();
        self.look_for_news();
    }
}
