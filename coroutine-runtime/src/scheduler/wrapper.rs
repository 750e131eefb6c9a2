//! What an engine puts around each step, and the mark that it keeps for each coroutine.

use alloc::vec::Vec;

use crate::state::record::Record;

/// What an engine does around each step. See [`Scheduler::set_step_wrapper`](crate::Scheduler::set_step_wrapper).
pub trait StepWrapper<W> {
    /// Whether it uses `mark`, which costs 16 bytes for each coroutine.
    const HAS_MARKS: bool = true;

    /// Has to call `step`. Gives whether the step hook is needed before the next one.
    ///
    /// `mark` is the engine's own, for this coroutine. It begins as `None`, and is in no snapshot.
    fn wrap(world: &mut W, mark: &mut Option<u32>, step: impl FnOnce(&mut W)) -> bool;
}

pub(super) struct NoWrapper;

impl<W> StepWrapper<W> for NoWrapper {
    const HAS_MARKS: bool = false;

    #[inline(always)]
    fn wrap(world: &mut W, _: &mut Option<u32>, step: impl FnOnce(&mut W)) -> bool {
        step(world);
        true
    }
}

/// For each place of each pool: the serial number of a coroutine, and its mark.
#[derive(Default)]
pub(super) struct Marks(Vec<Vec<(u64, Option<u32>)>>);

impl Marks {
    #[inline(always)]
    pub fn of(&mut self, record: &Record) -> &mut Option<u32> {
        let (pool, index) = (usize::from(record.pool()), record.index() as usize);
        if self.0.get(pool).is_none_or(|marks| index >= marks.len()) {
            self.grow(pool, index);
        }
        let (serial, mark) = &mut self.0[pool][index];
        if *serial != record.serial() {
            (*serial, *mark) = (record.serial(), None);
        }
        mark
    }

    #[cold]
    fn grow(&mut self, pool: usize, index: usize) {
        self.0.resize_with(self.0.len().max(pool + 1), Vec::new);
        self.0[pool].resize(index + 1, (0, None));
    }
}
