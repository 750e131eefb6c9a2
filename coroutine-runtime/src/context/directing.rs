//! Pauses, holds and time scales.

use alloc::collections::BTreeSet;

use super::fields::{Context, Mode};
use crate::ids::{Owner, Tags, Target};
use crate::state::directions::{Directions, Subject};
use crate::state::tasks::Handle;

/// The owner, if `target` is nothing more than that.
fn sole_owner(target: Target) -> Option<Owner> {
    let Target::Tagged(Tags { name: None, owner }) = target else { return None };
    owner
}

impl Context {
    fn redirect(&mut self, task: Handle) {
        let is_phase = matches!(self.shared_view.mode, Mode::Phase(_));
        let last = self.last_turn();
        self.state.redirect(task, |task| !is_phase || Some(task) <= last);
    }

    fn direct_each(&mut self, target: Target, order: impl Fn(&mut Directions, Subject)) {
        self.for_each(target, |this, task| {
            let subject = this.state.subject(task);
            order(&mut this.state.directions, subject);
            this.redirect(task);
        });
    }

    /// An order for an owner also holds for the coroutines that it gets later.
    fn direct(&mut self, target: Target, order: impl Fn(&mut Directions, Subject)) {
        let Some(owner) = sole_owner(target) else { return self.direct_each(target, order) };
        order(&mut self.state.directions, Subject::Owner(owner));
        self.redirect_all(Subject::Owner(owner));
    }

    fn redirect_all(&mut self, subject: Subject) {
        match subject {
            Subject::Coroutine(id) => self.for_each(id.into(), Self::redirect),
            Subject::Owner(owner) => {
                self.state.directions.prune(owner);
                self.for_each(owner.into(), Self::redirect);
            }
        }
    }

    pub fn set_paused(&mut self, target: Target, is_paused: bool) {
        self.direct_each(target, |directions, subject| directions.set_paused(subject, is_paused));
    }

    pub fn set_scale(&mut self, target: Target, scale: f32) {
        self.direct(target, |directions, subject| directions.set_scale(subject, scale));
    }

    /// Gives the number of the new hold.
    pub fn hold(&mut self, target: Target) -> u64 {
        let hold = self.signal().0;
        self.direct(target, |directions, subject| directions.hold(subject, hold));
        hold
    }

    /// Only those that change are touched, as a pause that ends and begins again can cost a tick.
    pub fn set_disabled(&mut self, owners: &[Owner]) {
        /// No other hold has this number.
        const DISABLED: u64 = 0;
        let directions = &mut self.state.directions;
        let before: BTreeSet<_> =
            core::iter::from_fn(|| directions.release_next(DISABLED)).collect();
        let now: BTreeSet<_> = owners.iter().copied().map(Subject::Owner).collect();
        now.iter().for_each(|&subject| directions.hold(subject, DISABLED));
        before.symmetric_difference(&now).for_each(|&subject| self.redirect_all(subject));
    }

    pub fn release(&mut self, hold: u64) {
        while let Some(subject) = self.state.directions.release_next(hold) {
            self.redirect_all(subject);
        }
    }

    /// After all of `target` have been stopped: an owner loses its scale and its holds.
    pub fn forget_owner(&mut self, target: Target) {
        sole_owner(target)
            .into_iter()
            .for_each(|owner| self.state.directions.remove(Subject::Owner(owner)));
    }

    /// After every coroutine has been stopped.
    pub fn forget_all_owners(&mut self) {
        if !self.state.directions.is_empty() {
            self.state.directions = Directions::default();
        }
    }
}
