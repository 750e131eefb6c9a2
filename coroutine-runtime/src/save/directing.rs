//! Scales, pauses, holds, children and results, into a save and out of one.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::errors::{Refused, SaveError};
use super::format::{Direction, Outcome};
use super::registry::Registry;
use crate::fault::Ending;
use crate::notation::Context;
use crate::state::directions::Subject;
use crate::state::results::Slot;
use crate::state::whole::State;

pub(super) fn directions(State { directions, .. }: &State) -> Vec<Direction> {
    let direction = |subject| {
        let ((scale, paused), mut holds) = (directions.own(subject), Vec::new());
        holds.extend(directions.holds(subject));
        holds.sort_unstable();
        let parent =
            if let Subject::Coroutine(id) = subject { directions.parent(id) } else { None };
        Direction { subject, time_scale_bits: scale.to_bits(), paused, holds, parent }
    };
    let mut all: Vec<_> = directions.subjects().map(direction).collect();
    all.retain(|direction| *direction != Direction::none(direction.subject));
    all.sort_unstable_by_key(|direction| direction.subject);
    all
}

/// After all coroutines have been added. The children of one that was refused are stopped.
pub(super) fn restore_directions(state: &mut State, all: &[Direction]) {
    let mut orphans = Vec::new();
    for saved in all {
        if let Subject::Coroutine(id) = saved.subject {
            let Some(task) = state.tasks.find(id) else { continue };
            state.subject(task);
            match saved.parent.map(|parent| state.tasks.find(parent)) {
                Some(Some(parent)) => _ = state.adopt(parent, task),
                Some(None) => orphans.push(task),
                None => {}
            }
        }
        state.directions.set_scale(saved.subject, f32::from_bits(saved.time_scale_bits));
        state.directions.set_paused(saved.subject, saved.paused);
        saved.holds.iter().for_each(|&hold| state.directions.hold(saved.subject, hold));
    }
    if !all.is_empty() {
        state.tasks_by_id().into_iter().for_each(|task| state.redirect(task, |_| true));
    }
    orphans.into_iter().for_each(|task| state.stop(task, Ending::Stopped));
}

pub(super) fn results<W: 'static>(
    registry: &Registry<W>,
    state: &State,
) -> Result<Vec<Outcome>, SaveError> {
    let outcome = |(coroutine, ending, slot): (_, _, &dyn Slot)| {
        let (type_id, name, value) = slot.contents();
        let entry = registry.event_by_type(type_id).ok_or(SaveError::UnregisteredResult(name))?;
        let unwritable = |reason| SaveError::Unwritable(name, reason);
        let payload = value
            .map(|value| entry.coder.write(value, &registry.context()))
            .transpose()
            .map_err(unwritable)?;
        Ok(Outcome { coroutine, ending, key: entry.key.clone(), payload })
    };
    state.results.without_pinning(|| state.results.export().into_iter().map(outcome).collect())
}

/// Gives those that cannot be read. Their handles are told `Forgotten`.
pub(super) fn restore_results<W: 'static>(
    registry: &Registry<W>,
    state: &mut State,
    all: &[Outcome],
    context: &Context,
) -> Vec<Refused> {
    let mut refused = Vec::new();
    for &Outcome { coroutine: id, ending, ref key, ref payload } in all {
        let entry =
            registry.event_by_key(key).ok_or_else(|| String::from("it is not in the registry"));
        let slot = entry.and_then(|entry| {
            let result = payload.as_ref().map(|text| entry.coder.read(text, context));
            result.transpose().map(entry.slot)
        });
        match slot {
            Ok(slot) => {
                let ending = ending.or_else(|| (!state.watch(id)).then_some(Ending::Stopped));
                state.results.import(id, ending, slot);
            }
            Err(reason) => {
                let (key, reason) = (key.clone(), format!("its result cannot be read: {reason}"));
                refused.push(Refused {
                    id,
                    key,
                    name: None,
                    owner: None,
                    reason,
                    restarted: false,
                    had_clean_up: false,
                });
            }
        }
    }
    refused
}
