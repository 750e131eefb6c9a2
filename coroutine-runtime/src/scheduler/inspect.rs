//! Builds the inspector's report on each coroutine.

use alloc::string::String;

use super::public::Scheduler;
use crate::context::armed::Armed;
use crate::ids::Target;
use crate::inspect::{Clocks, Inspection, Report};
use crate::state::record::Sleep;
use crate::state::scopes::root_of;
use crate::state::tasks::Handle;
use crate::state::whole::{Location, State};
use crate::wait::Key;

/// What the task's own code waits for.
fn own_wait(state: &State, task: Handle) -> Armed {
    let record = state.tasks.record(task);
    match (state.awaited_key(task), record.sleep()) {
        (Some((Key(topic, value), None)), _) => Armed::Key(topic, value),
        (_, Sleep::Timer(clock, deadline)) if !state.is_awake(task) => {
            Armed::timer(clock, deadline)
        }
        (_, Sleep::Branches(..)) => Armed::Nested,
        _ if state.is_awake(task) => Armed::Frames(0),
        _ if state.events.scopes.children(root_of(record.serial())).next().is_some() => {
            Armed::Nested
        }
        _ => Armed::Never,
    }
}

impl<W: 'static> Scheduler<W> {
    /// Where each coroutine is and what it waits for. Nothing is recorded for this in advance.
    #[must_use]
    pub fn inspect(&self) -> Inspection {
        Inspection(self.state().tasks.iter().map(|task| self.report_on(task)).collect())
    }

    /// [`inspect`](Self::inspect) for an id, a name or an owner.
    pub fn inspect_only<'a>(&self, target: impl Into<Target<'a>>) -> Inspection {
        Inspection(self.state().select(target.into()).map(|task| self.report_on(task)).collect())
    }

    pub(super) fn report_on(&self, task: Handle) -> Report {
        let state = self.state();
        let Location { id, pool, index } = state.location(task);
        let (tags, clocks) =
            (state.tags(id), Clocks(state.timers.local_now(state.tasks.record(task))));
        let (mut call, size) = self.driver().pools().get(pool).describe(index, &clocks);
        call.set_wait(clocks.waiting(own_wait(state, task)));
        let (name, paused) = (tags.name.map(String::from), state.tasks.is_paused(task));
        let (time_scale, parent) =
            (state.directions.pace(id, tags.owner).scale, state.directions.parent(id));
        Report {
            id,
            name,
            owner: tags.owner,
            parent,
            paused,
            scale_bits: (time_scale as f32).to_bits(),
            size,
            call,
        }
    }
}
