//! Refuses a save that is damaged, or that no scheduler could have made.

use alloc::collections::BTreeSet;
use alloc::format;

use super::checksum::checksum;
use super::format::{Contents, Coroutine, Direction, Extension, Machine, Scope, Waiting};
use crate::ids::CoroutineId;
use crate::state::directions::Subject;
use crate::state::export::OWN_SCOPE;
use crate::wait::Topic;

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(fault)
}

/// Gives what is wrong with a save of any format.
pub(super) fn check(save: &Contents) -> Result<(), &'static str> {
    require(
        save.checksum == format!("{:016x}", checksum(save)),
        "its checksum does not match its contents",
    )?;
    let scale = f32::from_bits(save.time_scale_bits);
    require(
        scale >= 0.0 && scale.is_finite() && save.clocks.iter().all(|&now| now < u64::MAX),
        "its clocks are out of range",
    )?;
    require(
        save.next_serial < CoroutineId::MAX_SERIAL && save.next_signal < u64::MAX / 2,
        "its next ids are out of range",
    )?;
    require(save.functions.len() <= 1 << 16, "a list is too long")?;
    require(
        save.coroutines.is_sorted_by(|a, b| a.machine.id.serial() < b.machine.id.serial()),
        "its coroutines are out of order",
    )?;
    for Machine { id, function, .. } in
        save.coroutines.iter().map(|coroutine| &coroutine.machine).chain(&save.stopped)
    {
        require(usize::from(*function) < save.functions.len(), "a coroutine has no function")?;
        require(
            id.serial() < save.next_serial && id.lane() == if save.grouped { *function } else { 0 },
            "an id is out of range",
        )?;
    }
    for coroutine in &save.coroutines {
        require(
            coroutine.lag.iter().zip(save.clocks).all(|(&lag, now)| lag <= now),
            "a pause is older than the game",
        )?;
        require(
            has_possible_waits(coroutine, save.format),
            "a coroutine has waits that cannot occur together",
        )?;
    }
    require(save.extension.is_some() == (save.format > 1), "it does not fit its format")?;
    save.extension.as_ref().map_or(Ok(()), check_extension)
}

fn has_possible_waits(Coroutine { waits, several, awake, .. }: &Coroutine, format: u32) -> bool {
    let mut has_timer = [false; 3];
    let is_possible = |wait: &Waiting| match *wait {
        Waiting::Key { fired, .. } if format > 1 => !several && *awake == fired.is_some(),
        Waiting::Key { topic, fired, .. } => {
            *several || !awake && fired.is_none() && topic != Topic::Channel
        }
        Waiting::Timer { clock, .. } => {
            (*several || !awake) && !core::mem::replace(&mut has_timer[clock as usize], true)
        }
        Waiting::Event { .. } => *several && format == 1,
        Waiting::Woken | Waiting::Expired { .. } => !several && *awake,
    };
    (*several || waits.len() <= 1) && waits.iter().all(is_possible)
}

fn check_extension(extension: &Extension) -> Result<(), &'static str> {
    require(extension.next_sequence < 1 << 62, "its next ids are out of range")?;
    require(
        extension.scopes.is_sorted_by(|a, b| a.coroutine.serial() < b.coroutine.serial()),
        "its coroutines are out of order",
    )?;
    require(
        extension.leads.is_sorted_by(|a, b| a.coroutine.serial() < b.coroutine.serial())
            && extension.directions.is_sorted_by(|a, b| a.subject < b.subject),
        "its coroutines are out of order",
    )?;
    for &Direction { subject, time_scale_bits, parent, .. } in &extension.directions {
        let scale = f32::from_bits(time_scale_bits);
        require(scale >= 0.0 && scale.is_finite(), "its clocks are out of range")?;
        let is_older = |parent| matches!(subject, Subject::Coroutine(child) if parent < child);
        require(parent.is_none_or(is_older), "a child is older than its parent")?;
    }
    let mut all = BTreeSet::new();
    for scopes in &extension.scopes {
        let mut own = BTreeSet::from([OWN_SCOPE]);
        for (index, &Scope { id, parent, .. }) in scopes.list.iter().enumerate() {
            let is_new = if id == OWN_SCOPE { index == 0 } else { all.insert(id) };
            let fits = is_new && id < extension.next_sequence && own.contains(&parent);
            require(fits, "the branches of a coroutine do not form a tree")?;
            own.insert(id);
        }
    }
    Ok(())
}
