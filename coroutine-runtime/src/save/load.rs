//! From a save to a snapshot. It is built by the calls that a running scheduler uses, from checked
//! values, so no save can give a broken one.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::{Deserialize, Deserializer};

use super::format::{Coroutine, Function, Machine, Save, Waiting};
use super::{Entry, LoadError, Placer, Refused, Registry};
use crate::scheduler::clock::Deadline;
use crate::scheduler::lane::{Handle, Queue};
use crate::scheduler::ledger::{Books, ENDINGS_REMEMBERED, Ledger, Location};
use crate::scheduler::lists::Role;
use crate::scheduler::mail::Letter;
use crate::scheduler::map::{Key, Topic};
use crate::scheduler::pool::{self, Slot};
use crate::scheduler::task::{Status, Task};
use crate::scheduler::waiting::Armed;
use crate::{CoroutineId, Ending, Snapshot, Tags};

impl<W: 'static> Registry<W> {
    /// Reads a save, for [`Scheduler::restore`](crate::Scheduler::restore).
    ///
    /// # Errors
    ///
    /// If it is damaged, or a coroutine in it does not fit this program.
    pub fn load<'de>(
        &self,
        deserializer: impl Deserializer<'de>,
    ) -> Result<Snapshot<W>, LoadError> {
        self.open(
            &Save::deserialize(deserializer)
                .map_err(|error| LoadError::Unreadable(error.to_string()))?,
        )
    }

    /// [`load`](Self::load) for a save that has been deserialised already.
    ///
    /// # Errors
    ///
    /// As [`load`](Self::load).
    pub fn open(&self, save: &Save) -> Result<Snapshot<W>, LoadError> {
        let (snapshot, refused) = self.open_lenient(save)?;
        refused
            .into_iter()
            .next()
            .map_or(Ok(snapshot), |first| Err(Refused { restarted: false, ..first }.into()))
    }

    /// As [`open`](Self::open), but keeps the rest when a coroutine is refused. That one is
    /// [restarted](Self::add_restartable), or else counts as stopped, with no `defer!` run.
    ///
    /// # Errors
    ///
    /// If the save is damaged.
    pub fn open_lenient(&self, save: &Save) -> Result<(Snapshot<W>, Vec<Refused>), LoadError> {
        check(save).map_err(LoadError::Corrupt)?;
        let mut books = Books::new(save.grouped, save.clocks);
        (books.delta, books.time_scale) = (save.delta, f32::from_bits(save.time_scale_bits));
        (books.next_serial, books.next_signal) = (save.next_serial, save.next_signal);
        (books.end_of_frame_was_called, books.forgotten_below) =
            (save.end_of_frame_was_called, save.forgotten_below);
        books.endings.extend(&save.endings);
        let mut entries = Vec::new();
        for function in &save.functions {
            let (Function::Registered(name) | Function::Unregistered(name)) = function;
            let entry = self
                .functions
                .iter()
                .find(|entry| matches!(function, Function::Registered(key) if *key == entry.key));
            if entry.is_some_and(|entry| {
                books.types.binary_search_by_key(&entry.type_id, |(known, _)| *known).is_ok()
            }) {
                return Err(LoadError::Corrupt("a function is listed twice"));
            }
            books.add_shelf(entry.map(|entry| entry.type_id), name);
            entries.push(entry);
        }
        let mut loader = Loader {
            registry: self,
            entries,
            ledger: Ledger::new(books),
            pools: Vec::new(),
            refused: Vec::new(),
        };
        save.coroutines.iter().for_each(|coroutine| loader.coroutine(coroutine));
        save.stopped.iter().for_each(|machine| loader.stopped(machine));
        loader.release_waiters(save);
        Ok((Snapshot { books: loader.ledger.books, pools: loader.pools }, loader.refused))
    }
}

fn check(save: &Save) -> Result<(), &'static str> {
    let require = |holds: bool, fault| holds.then_some(()).ok_or(fault);
    require(
        save.checksum == format!("{:016x}", save.sum()),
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
    require(
        save.functions.len() <= 1 << 16 && save.endings.len() <= ENDINGS_REMEMBERED,
        "a list is too long",
    )?;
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
        require(has_possible_waits(coroutine), "a coroutine has waits that cannot occur together")?;
    }
    Ok(())
}

fn has_possible_waits(Coroutine { waits, several, awake, .. }: &Coroutine) -> bool {
    let mut has_timer = [false; 3];
    let is_possible = |wait: &Waiting| match *wait {
        Waiting::Key { topic: Topic::Name | Topic::Owner | Topic::Extras, .. } => false,
        Waiting::Key { topic, fired, .. } => {
            *several || !awake && fired.is_none() && topic != Topic::Channel
        }
        Waiting::Timer { clock, .. } => {
            (*several || !awake) && !core::mem::replace(&mut has_timer[clock as usize], true)
        }
        Waiting::Event { .. } => *several,
        Waiting::Woken | Waiting::Expired { .. } => !several && *awake,
    };
    (*several || waits.len() <= 1) && waits.iter().all(is_possible)
}

struct Loader<'a, W> {
    registry: &'a Registry<W>,
    /// For each function of the save.
    entries: Vec<Option<&'a Entry<W>>>,
    ledger: Ledger,
    pools: Vec<Slot<W>>,
    refused: Vec<Refused>,
}

impl<W: 'static> Loader<'_, W> {
    fn read(&self, machine: &Machine) -> Result<Placer<W>, String> {
        (self.entries[usize::from(machine.function)].ok_or("it is not in the registry")?.read)(
            &machine.state,
        )
    }

    fn read_events(&mut self, waits: &[Waiting]) -> Result<Vec<Letter>, String> {
        let mut letters = Vec::new();
        for wait in waits {
            let Waiting::Event { channel, key, payload } = wait else { continue };
            let entry = self.registry.events.iter().find(|entry| entry.key == *key);
            let entry = entry.ok_or_else(|| format!("its event `{key}` is not in the registry"))?;
            let letter = (entry.read)(payload, &mut self.ledger.books.post, *channel);
            letters
                .push(letter.map_err(|reason| format!("its event `{key}` has changed: {reason}"))?);
        }
        Ok(letters)
    }

    fn place(&mut self, function: u16, placer: Placer<W>) -> u32 {
        let index = self.ledger.books.take_place(function);
        let pool = pool::slot(&mut self.pools, function);
        placer(pool, index);
        self.ledger.books.shelves[usize::from(function)].name =
            pool.name(index).unwrap_or_default();
        index
    }

    fn refuse(&mut self, machine: &Machine, tags: Tags, reason: String, restarted: bool) {
        let key = self.ledger.books.shelves[usize::from(machine.function)].function.clone();
        self.refused.push(Refused {
            id: machine.id,
            key,
            name: tags.name.map(String::from),
            owner: tags.owner,
            reason,
            restarted,
        });
    }

    fn stopped(&mut self, machine: &Machine) {
        match self.read(machine) {
            Ok(placer) => {
                let index = self.place(machine.function, placer);
                self.ledger.books.stopped.push_back(Location {
                    id: machine.id,
                    pool: machine.function,
                    index,
                });
            }
            Err(reason) => self.refuse(machine, Tags::default(), reason, false),
        }
    }

    fn coroutine(&mut self, saved: &Coroutine) {
        let (machine, tags) =
            (&saved.machine, Tags { name: saved.name.as_deref(), owner: saved.owner });
        let (placer, letters) = match self
            .read(machine)
            .and_then(|placer| Ok((placer, self.read_events(&saved.waits)?)))
        {
            Ok((placer, letters)) => (placer, Some(letters)),
            Err(reason) => {
                let restart = self.entries[usize::from(machine.function)]
                    .and_then(|entry| entry.restart.as_ref());
                self.refuse(machine, tags, reason, restart.is_some());
                let Some(restart) = restart else {
                    return self.ledger.books.remember(machine.id, Ending::Stopped);
                };
                (restart(), None)
            }
        };
        let index = self.place(machine.function, placer);
        let books = &mut self.ledger.books;
        let task = books.add_task(machine.id.serial(), machine.function, index);
        books.lane(task).set_asleep(task.position);
        if tags != Tags::default() || saved.paused || saved.lag != [0; 3] {
            books.tag(task, tags);
            let (now, extras) = (books.now, books.extras_mut(task));
            (extras.lag, extras.paused_at) = (saved.lag, now);
        }
        let awake = letters.is_none() || saved.awake;
        if let Some(letters) = letters {
            wait_as_saved(books, task, saved, letters);
        }
        if saved.paused {
            books.task_mut(task).flags |= Task::PAUSED | if awake { Task::DUE } else { 0 };
            books.set_aside(task);
        } else if awake {
            books.lane(task).enter(Queue::Tick, task.position);
        }
    }

    /// Has each coroutine that is waited for know of it. Those that were left out count as stopped.
    fn release_waiters(&mut self, save: &Save) {
        for wait in save.coroutines.iter().flat_map(|coroutine| &coroutine.waits) {
            if let Waiting::Key { topic: Topic::Finished, value, fired: None } = *wait
                && self.ledger.watch(CoroutineId(value)).is_none()
            {
                self.ledger.fire(Key(Topic::Finished, value), Ending::Stopped);
            }
        }
    }
}

fn wait_as_saved(books: &mut Books, task: Handle, saved: &Coroutine, letters: Vec<Letter>) {
    books.task_mut(task).status = if saved.awake { Status::Ready } else { Status::Idle };
    let mut letters = letters.into_iter();
    for wait in &saved.waits {
        match *wait {
            Waiting::Woken => books.task_mut(task).status = Status::Woken,
            Waiting::Expired { clock, late } => {
                let (deadline, state) =
                    (books.now[clock as usize].wrapping_sub(late), books.task_mut(task));
                state.status = Status::Expired;
                state.set_clock(clock);
                state.set_note(deadline);
            }
            Waiting::Timer { clock, left, slack } => {
                let deadline =
                    Deadline { due: books.now[clock as usize].saturating_add(left), slack };
                if saved.several {
                    books.add_timer(task, clock, deadline)
                } else {
                    books.sleep(task, Armed::Timer(clock, deadline))
                }
            }
            Waiting::Key { topic, value, fired } if saved.several => {
                books.add_wait(task, Key(topic, value), fired.map_or(Role::Listed, Role::Fired));
            }
            Waiting::Key { topic, value, .. } => books.sleep(task, Armed::Key(Key(topic, value))),
            Waiting::Event { .. } => {
                letters.next().into_iter().for_each(|letter| books.deliver(task, letter))
            }
        }
    }
    // Its only timer is due, and it still counts as having several waits.
    if saved.several && saved.waits.is_empty() {
        books.add_wait(task, Key::UNUSED, Role::Timer(crate::scheduler::clock::Clock::Frames));
    }
}
