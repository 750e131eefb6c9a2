//! The coroutines that are being skipped, or that a script has ordered to be.

use alloc::vec::Vec;

use crate::collections::map::Map;
use crate::ids::CoroutineId;

#[derive(Default)]
pub(super) struct Skip {
    members: Map<CoroutineId, ()>,
    /// Those of them that may still be running.
    running: Vec<CoroutineId>,
}

impl Skip {
    pub fn add(&mut self, id: CoroutineId) {
        if !self.members.contains_key(&id) {
            self.members.insert(id, ());
            self.running.push(id);
        }
    }

    pub fn contains(&self, id: CoroutineId) -> bool {
        !self.running.is_empty() && self.members.contains_key(&id)
    }

    #[inline]
    pub fn running(&self) -> &[CoroutineId] {
        &self.running
    }

    pub fn retain_running(&mut self, is_running: impl FnMut(&CoroutineId) -> bool) {
        self.running.retain(is_running);
    }

    pub fn clear(&mut self) {
        self.members.clear();
        self.running.clear();
    }
}
