//! From a snapshot to a save. It holds what each coroutine waits for, not where that is stored.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;

use super::format::{Coroutine, FORMAT, Function, Machine, Save, Waiting};
use super::{Entry, Registry, SaveError};
use crate::Snapshot;
use crate::scheduler::clock::Clock;
use crate::scheduler::lane::Handle;
use crate::scheduler::ledger::Location;
use crate::scheduler::lists::Role;
use crate::scheduler::mail::Post;
use crate::scheduler::map::Key;
use crate::scheduler::task::{Status, Task};

impl<W: 'static> Registry<W> {
    /// Turns a snapshot into something that any serde format can write.
    ///
    /// # Errors
    ///
    /// If a machine or an undelivered event could not be loaded again. Each is read back to see.
    pub fn save(&self, snapshot: &Snapshot<W>) -> Result<Save, SaveError> {
        let save = Writer::new(self, snapshot, true).save()?;
        Ok(Save { checksum: format!("{:016x}", save.sum()), ..save })
    }

    /// A hash of all that a save would hold, for finding desyncs. It is equal across processes and
    /// platforms, as long as the locals serialise alike, which a `HashMap` does not.
    ///
    /// # Errors
    ///
    /// As [`save`](Self::save).
    pub fn checksum(&self, snapshot: &Snapshot<W>) -> Result<u64, SaveError> {
        Ok(Writer::new(self, snapshot, false).save()?.sum())
    }
}

struct Writer<'a, W> {
    registry: &'a Registry<W>,
    snapshot: &'a Snapshot<W>,
    /// For each pool.
    entries: Vec<Option<&'a Entry<W>>>,
    reads_back: bool,
}

impl<'a, W: 'static> Writer<'a, W> {
    fn new(registry: &'a Registry<W>, snapshot: &'a Snapshot<W>, reads_back: bool) -> Self {
        let shelves = snapshot.books.shelves.iter();
        let entries = shelves
            .map(|shelf| {
                registry.functions.iter().find(|entry| Some(entry.type_id) == shelf.type_id)
            })
            .collect();
        Self { registry, snapshot, entries, reads_back }
    }

    fn save(&self) -> Result<Save, SaveError> {
        let books = &self.snapshot.books;
        let mut tasks: Vec<_> = books.all().collect();
        tasks.sort_by_key(|&task| books.id(task));
        let functions = self.entries.iter().zip(&books.shelves).map(|(entry, shelf)| {
            entry.map_or_else(
                || Function::Unregistered(shelf.function.clone()),
                |entry| Function::Registered(entry.key.clone()),
            )
        });
        Ok(Save {
            format: FORMAT,
            grouped: books.grouped,
            clocks: books.now,
            delta: books.delta,
            time_scale_bits: books.time_scale.to_bits(),
            next_serial: books.next_serial,
            next_signal: books.next_signal,
            end_of_frame_was_called: books.end_of_frame_was_called,
            functions: functions.collect(),
            coroutines: tasks
                .into_iter()
                .map(|task| self.coroutine(task))
                .collect::<Result<_, _>>()?,
            stopped: books
                .stopped
                .iter()
                .map(|&stopped| self.machine(stopped))
                .collect::<Result<_, _>>()?,
            endings: books.endings.iter().copied().collect(),
            forgotten_below: books.forgotten_below,
            checksum: String::new(),
        })
    }

    fn machine(
        &self,
        Location { id, pool: function, index }: Location,
    ) -> Result<Machine, SaveError> {
        let pool = &self.snapshot.pools[usize::from(function)];
        let (machine, name): (&dyn Any, _) = pool.machine(index);
        let entry = self.entries[usize::from(function)].ok_or(SaveError::Unregistered(name))?;
        let state = (entry.write)(machine).map_err(|reason| SaveError::Unwritable(name, reason))?;
        if self.reads_back {
            drop((entry.read)(&state).map_err(|reason| SaveError::Unwritable(name, reason))?);
        }
        Ok(Machine { id, function, state })
    }

    fn coroutine(&self, task: Handle) -> Result<Coroutine, SaveError> {
        let books = &self.snapshot.books;
        let (state, tags) = (books.task(task), books.tags(task));
        let (now, local) = (books.frozen_now(task), books.local_now(task));
        let (mut waits, is_awake) = (Vec::new(), books.is_awake(task));
        for node in books.nodes(task).map(|node| &books.lists[node]) {
            let (topic, value) = (node.key.0, node.key.1);
            waits.push(match node.role {
                Role::Listed => Waiting::Key { topic, value, fired: None },
                Role::Fired(ending) => Waiting::Key { topic, value, fired: Some(ending) },
                Role::Letter => self.event(value, books.post.payload(node.previous, node.next))?,
                Role::Timer(_) => continue,
            });
        }
        waits.reverse();
        for (clock, timer) in Clock::ALL.into_iter().zip(books.timers(task)) {
            waits.extend(timer.map(|timer| Waiting::Timer {
                clock,
                left: timer.due.saturating_sub(now[clock as usize]),
                slack: timer.slack,
            }));
        }
        match state.status {
            Status::Solo | Status::InPhase => waits
                .push(books.unlisted_key(task).map_or(Waiting::Woken, |Key(topic, value)| {
                    Waiting::Key { topic, value, fired: None }
                })),
            Status::Woken => waits.push(Waiting::Woken),
            Status::Expired => {
                let clock = state.clock();
                waits.push(Waiting::Expired { clock, late: state.lateness(now[clock as usize]) })
            }
            _ => {}
        }
        Ok(Coroutine {
            machine: self.machine(books.location(task))?,
            name: tags.name.map(String::from),
            owner: tags.owner,
            paused: state.has(Task::PAUSED),
            lag: core::array::from_fn(|clock| books.now[clock] - local[clock]),
            awake: state.has(Task::DUE) || is_awake,
            several: state.status == Status::Registered,
            waits,
        })
    }

    fn event(
        &self,
        channel: u64,
        (payload, name): (&dyn Any, &'static str),
    ) -> Result<Waiting, SaveError> {
        let entry = self.registry.events.iter().find(|entry| entry.type_id == payload.type_id());
        let entry = entry.ok_or(SaveError::UnregisteredEvent(name))?;
        let payload =
            (entry.write)(payload).map_err(|reason| SaveError::Unwritable(name, reason))?;
        if self.reads_back {
            (entry.read)(&payload, &mut Post::default(), channel)
                .map_err(|reason| SaveError::Unwritable(name, reason))?;
        }
        Ok(Waiting::Event { channel, key: entry.key.clone(), payload })
    }
}
