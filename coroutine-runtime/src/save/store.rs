//! From a snapshot to a save. It holds what each coroutine waits for, not where that is stored.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::Cell;

use super::checksum::{Sum, add_save, checksum};
use super::directing;
use super::errors::SaveError;
use super::format::{
    Contents, Coroutine, Event, Extension, FORMAT, Function, Lead, Machine, Mailbox, Save, Scope,
    Scopes, Waiting,
};
use super::registry::{Entry, Registry};
use crate::inspect::{Call, Clocks};
use crate::notation::{Digest, intern};
use crate::scheduler::Snapshot;
use crate::scheduler::pool::Pools;
use crate::state::endings::Generation;
use crate::state::export::{self, Awaited};
use crate::state::payloads::Letter;
use crate::state::whole::{Location, State};
use crate::time::{Clock, NEVER, Times};
use crate::wait::Key;

impl<W: 'static> Registry<W> {
    /// Turns a snapshot into something that any serde format can write.
    ///
    /// # Errors
    ///
    /// If a machine or an undelivered event could not be loaded again. Each is read back to see.
    pub fn save(&self, snapshot: &Snapshot<W>) -> Result<Save, SaveError> {
        let mut save = Writer::new(self, snapshot, None).save()?;
        let results = directing::results(self, snapshot.contents().0)?;
        save.extension
            .iter_mut()
            .zip([results])
            .for_each(|(extension, all)| extension.results = all);
        Ok(Save(Contents { checksum: format!("{:016x}", checksum(&save)), ..save }))
    }

    /// A hash of all that a save would hold, for finding desyncs. It is equal for equal games, across
    /// processes and platforms. It leaves out [results](crate::ResultHandle), as an old snapshot can
    /// keep one alive.
    ///
    /// # Errors
    ///
    /// As [`save`](Self::save).
    pub fn checksum(&self, snapshot: &Snapshot<W>) -> Result<u64, SaveError> {
        let writer = Writer::new(self, snapshot, Some(Digest::EMPTY.into()));
        let rest = writer.save()?;
        Ok(add_save(Sum(writer.digest.map_or(Digest::EMPTY, Cell::into_inner)), &rest).get())
    }
}

struct Writer<'a, W> {
    registry: &'a Registry<W>,
    state: &'a State,
    pools: &'a Pools<W>,
    /// For each pool.
    entries: Vec<Option<&'a Entry<W>>>,
    /// If it is set, coroutines and events go into this instead of the save.
    digest: Option<Cell<Digest>>,
}

impl<'a, W: 'static> Writer<'a, W> {
    fn new(
        registry: &'a Registry<W>,
        snapshot: &'a Snapshot<W>,
        digest: Option<Cell<Digest>>,
    ) -> Self {
        let (state, pools) = snapshot.contents();
        let entries =
            state.functions.iter().map(|(type_id, _)| registry.function_by_type(type_id?));
        Self { registry, state, pools, entries: entries.collect(), digest }
    }

    fn save(&self) -> Result<Contents, SaveError> {
        self.state.results.without_pinning(|| self.contents())
    }

    fn contents(&self) -> Result<Contents, SaveError> {
        let (state, settings) = (self.state, self.state.settings);
        let count = if self.digest.is_some() { 0 } else { state.tasks.len() };
        let (mut coroutines, mut scopes) = (Vec::with_capacity(count), Vec::new());
        let mut leads = Vec::new();
        for handle in state.tasks_by_id() {
            let (location, task) = (state.location(handle), export::export(state, handle));
            let coroutine = self.coroutine(location, &task)?;
            match &self.digest {
                Some(all) => all.update(|all| Sum(all).with_coroutine(&coroutine)),
                None => coroutines.push(coroutine),
            }
            let (lead, fraction) = (beyond(task.now.0, state.timers.now()), task.now.1);
            if (lead, fraction) != ([0; 3], 0) {
                leads.push(Lead { coroutine: location.id, lead, fraction });
            }
            if task.inherits_waits || !task.scopes.is_empty() {
                let list =
                    task.scopes.iter().map(|scope| self.scope(scope)).collect::<Result<_, _>>()?;
                scopes.push(Scopes {
                    coroutine: location.id,
                    inherited: task.inherits_waits,
                    list,
                });
            }
        }
        let functions = self.entries.iter().zip(state.functions.iter()).map(|pair| match pair {
            (Some(entry), _) => Function::Registered(entry.key.clone()),
            (None, (_, name)) => Function::Unregistered(name.into()),
        });
        // A machine that panicked while it was dropped has left nothing to clean up.
        let stopped = state.pending_clean_ups().iter();
        let stopped = stopped.filter(|at| self.pools.get(at.pool).machine(at.index).is_some());
        let [(forgotten_below, endings), (recent_from, recent_endings)] =
            state.endings.generations().map(Generation::to_parts);
        let next_sequence = settings.next_sequence;
        Ok(Contents {
            format: FORMAT,
            grouped: settings.grouped,
            clocks: state.timers.now(),
            delta: settings.delta,
            time_scale_bits: settings.time_scale.to_bits(),
            next_serial: settings.next_serial,
            next_signal: settings.next_signal,
            end_of_frame_was_called: settings.end_of_frame_was_called,
            functions: functions.collect(),
            coroutines,
            stopped: stopped.map(|&at| self.machine(at)).collect::<Result<_, _>>()?,
            endings,
            forgotten_below,
            checksum: String::new(),
            extension: Some(Extension {
                next_sequence,
                recent_from,
                recent_endings,
                scopes,
                real_delta: settings.real_delta,
                fixed_delta: settings.fixed_delta,
                scaled_by_engine: settings.is_scaled_by_engine,
                leads,
                directions: directing::directions(state),
                results: Vec::new(),
            }),
        })
    }

    fn text(
        &self,
        name: &'static str,
        write: impl FnOnce() -> Result<String, String>,
        digest: impl FnOnce(Digest) -> Result<Digest, String>,
    ) -> Result<String, SaveError> {
        let unwritable = |reason| SaveError::Unwritable(name, reason);
        let Some(all) = &self.digest else { return write().map_err(unwritable) };
        all.set(digest(all.get()).map_err(unwritable)?);
        Ok(String::new())
    }

    fn machine(
        &self,
        Location { id, pool: function, index }: Location,
    ) -> Result<Machine, SaveError> {
        let pool = self.pools.get(function);
        let (machine, name) = pool.machine(index).zip(pool.name(index)).expect("it has a machine");
        let entry = self.entries[usize::from(function)].ok_or_else(|| {
            let call = pool.describe(index, &Clocks(self.state.timers.now())).0;
            SaveError::Unregistered(intern(&spelled(&call)))
        })?;
        let context = self.registry.context();
        let state = self.text(
            name,
            || entry.write(machine, &context),
            |all| entry.digest(machine, all, &context),
        )?;
        Ok(Machine { id, function, state })
    }

    fn coroutine(&self, location: Location, task: &export::Task) -> Result<Coroutine, SaveError> {
        let (tags, now) = (self.state.tags(location.id), self.state.timers.now());
        Ok(Coroutine {
            machine: self.machine(location)?,
            name: tags.name.map(String::from),
            owner: tags.owner,
            paused: task.paused,
            lag: beyond(now, task.now.0),
            awake: task.awake,
            several: matches!(task.awaited, Awaited::Branches(_)),
            waits: waits(task, task.now.0),
        })
    }

    fn scope(&self, scope: &export::Scope) -> Result<Scope, SaveError> {
        let mailbox = |&export::Mailbox { channel, subscription, ref letters }| {
            let events =
                letters.iter().map(|&letter| self.event(letter)).collect::<Result<_, _>>()?;
            Ok(Mailbox { channel, subscription, events })
        };
        let mailboxes = scope.mailboxes.iter().map(mailbox).collect::<Result<_, _>>()?;
        Ok(Scope {
            id: scope.id,
            parent: scope.parent,
            key: scope.key.map(|(key, _)| key),
            fired: scope.key.and_then(|(_, fired)| fired),
            woken: scope.is_woken,
            mailboxes,
        })
    }

    fn event(&self, letter: Letter) -> Result<Event, SaveError> {
        let (payload, name) = self.state.events.mail.payloads().get(letter);
        let entry = self.registry.event_by_type(payload.type_id());
        let entry = entry.ok_or(SaveError::UnregisteredEvent(name))?;
        let (coder, context) = (&entry.coder, self.registry.context());
        let payload = self.text(
            name,
            || coder.write(payload, &context),
            |all| coder.digest(payload, all, &context),
        )?;
        Ok(Event { sequence: letter.sequence(), key: entry.key.clone(), payload })
    }
}

/// A call as the user would write it: a combinator with its branches, or a function's name.
fn spelled(call: &Call) -> String {
    if call.location.is_some() || call.children.is_empty() {
        return call.function.clone().into();
    }
    format!(
        "{}({})",
        call.function,
        call.children.iter().map(spelled).collect::<Vec<_>>().join(", ")
    )
}

/// By how much each clock of `first` is ahead of that of `second`.
fn beyond(first: Times, second: Times) -> Times {
    core::array::from_fn(|clock| first[clock].saturating_sub(second[clock]))
}

/// `now` is the time on the task's own clocks.
fn waits(task: &export::Task, now: Times) -> Vec<Waiting> {
    let timer = |clock: Clock, due: u64, slack| Waiting::Timer {
        clock,
        left: due.saturating_sub(now[clock as usize]),
        slack,
    };
    let only = match task.awaited {
        Awaited::Branches(deadlines) => {
            let set = Clock::ALL.into_iter().zip(deadlines).filter(|&(_, due)| due != NEVER);
            return set.map(|(clock, due)| timer(clock, due, 0)).collect();
        }
        Awaited::Timer(clock, deadline) if task.awake => {
            Waiting::Expired { clock, late: deadline.lateness(now[clock as usize]) }
        }
        Awaited::Timer(clock, deadline) => timer(clock, deadline.due, deadline.slack),
        Awaited::Key(Key(topic, value), fired) => Waiting::Key { topic, value, fired },
        Awaited::Nothing if task.awake => Waiting::Woken,
        Awaited::Nothing | Awaited::NextTick => return Vec::new(),
    };
    Vec::from([only])
}
