//! From a save to a snapshot. It is built by the calls that a running scheduler uses, from checked
//! values, so no save can give a broken one.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::Any;

use serde::{Deserialize, Deserializer};

use super::check::check;
use super::directing;
use super::errors::{LoadError, Refused};
use super::format::{
    Contents, Coroutine, Event, Extension, Function, Lead, Machine, Save, Scopes, Waiting,
};
use super::format1::migrate;
use super::registry::{Entry, Registry};
use crate::fault::Ending;
use crate::ids::{CoroutineId, Tags};
use crate::lowering::CLEAN_UP_MARK;
use crate::notation::{Context, Ids};
use crate::scheduler::Snapshot;
use crate::scheduler::pool::Pools;
use crate::state::endings::{Endings, Generation};
use crate::state::export::{self, Awaited};
use crate::state::payloads::Letter;
use crate::state::whole::{Location, Settings, State};
use crate::time::{Deadline, NEVER, Times};
use crate::wait::{Key, Topic};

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
    /// [restarted](Self::add_restartable) or [recovered](Self::add_recoverable), or else counts as stopped, with no `defer!` run.
    ///
    /// # Errors
    ///
    /// If the save is damaged.
    pub fn open_lenient(&self, save: &Save) -> Result<(Snapshot<W>, Vec<Refused>), LoadError> {
        self.open_mapping(save, None)
    }

    pub(super) fn open_mapping(
        &self,
        save: &Save,
        ids: Option<&Ids>,
    ) -> Result<(Snapshot<W>, Vec<Refused>), LoadError> {
        let is_of_format_1 = save.0.extension.is_none();
        let context = Context { ids, is_ambiguous: is_of_format_1, ..self.context() };
        check(&save.0).map_err(LoadError::Corrupt)?;
        let save = match save.0.extension {
            Some(_) => Cow::Borrowed(&save.0),
            None => Cow::Owned(migrate(save.0.clone())),
        };
        let extension = save.extension.as_ref().expect("a migration adds it");
        let mut loader = Loader::new(self, context, &save, extension)?;
        let mut scopes = extension.scopes.iter().peekable();
        let mut leads = extension.leads.iter().peekable();
        for coroutine in &save.coroutines {
            let id = coroutine.machine.id;
            let lead = leads.next_if(|next| next.coroutine == id);
            loader.coroutine(coroutine, scopes.next_if(|next| next.coroutine == id), lead);
        }
        if scopes.next().is_some() {
            return Err(LoadError::Corrupt("some branches belong to no coroutine"));
        }
        save.stopped.iter().for_each(|machine| loader.stopped(machine));
        let Loader { mut state, pools, mut refused, watched, .. } = loader;
        refused.iter_mut().for_each(|refused| refused.had_clean_up |= is_of_format_1);
        refused.extend(directing::restore_results(self, &mut state, &extension.results, &context));
        directing::restore_directions(&mut state, &extension.directions);
        watched.into_iter().for_each(|id| export::watch_or_release(&mut state, id));
        Ok((Snapshot::new(state, pools), refused))
    }
}

struct Loader<'a, W> {
    registry: &'a Registry<W>,
    context: Context<'a>,
    /// For each function of the save: its key or name there, and its entry in the registry.
    functions: Vec<(&'a str, Option<&'a Entry<W>>)>,
    state: State,
    pools: Pools<W>,
    refused: Vec<Refused>,
    /// The coroutines whose end is waited for.
    watched: Vec<CoroutineId>,
}

impl<'a, W: 'static> Loader<'a, W> {
    fn new(
        registry: &'a Registry<W>,
        context: Context<'a>,
        save: &'a Contents,
        extension: &Extension,
    ) -> Result<Self, LoadError> {
        let settings = Settings {
            grouped: save.grouped,
            delta: save.delta,
            real_delta: extension.real_delta,
            fixed_delta: extension.fixed_delta,
            is_scaled_by_engine: extension.scaled_by_engine,
            time_scale: f32::from_bits(save.time_scale_bits),
            end_of_frame_was_called: save.end_of_frame_was_called,
            next_serial: save.next_serial,
            next_signal: save.next_signal,
            next_sequence: extension.next_sequence,
        };
        let (mut state, mut functions) = (State::new(settings, save.clocks), Vec::new());
        state.endings = Endings::new([
            Generation::new(save.forgotten_below, &save.endings),
            Generation::new(extension.recent_from, &extension.recent_endings),
        ]);
        for function in &save.functions {
            let (name, entry) = match function {
                Function::Registered(key) => (key, registry.function_by_key(key)),
                Function::Unregistered(name) => (name, None),
            };
            if entry.is_some_and(|entry| state.functions.find(entry.type_id).is_some()) {
                return Err(LoadError::Corrupt("a function is listed twice"));
            }
            state.add_function(entry.map(|entry| entry.type_id), name);
            functions.push((name.as_str(), entry));
        }
        let (pools, refused, watched) = Default::default();
        Ok(Self { registry, context, functions, state, pools, refused, watched })
    }

    fn entry(&self, machine: &Machine) -> Option<&'a Entry<W>> {
        self.functions[usize::from(machine.function)].1
    }

    fn read(&self, machine: &Machine) -> Result<Box<dyn Any>, String> {
        self.entry(machine).ok_or("it is not in the registry")?.read(&machine.state, &self.context)
    }

    fn read_event(&mut self, Event { sequence, key, payload }: &Event) -> Result<Letter, String> {
        let entry = self.registry.event_by_key(key);
        let entry = entry.ok_or_else(|| format!("its event `{key}` is not in the registry"))?;
        let event = entry.coder.read(payload, &self.context);
        let event = event.map_err(|reason| format!("its event `{key}` has changed: {reason}"))?;
        Ok((entry.post)(event, self.state.events.mail.payloads_mut(), *sequence))
    }

    /// Reads all of a coroutine's events, or none.
    fn read_events(&mut self, scopes: Option<&Scopes>) -> Result<Vec<Letter>, String> {
        let mailboxes =
            scopes.into_iter().flat_map(|all| &all.list).flat_map(|scope| &scope.mailboxes);
        let mut letters = Vec::new();
        for event in mailboxes.flat_map(|mailbox| &mailbox.events) {
            letters.push(self.read_event(event).inspect_err(|_| {
                let payloads = self.state.events.mail.payloads_mut();
                letters.iter().for_each(|&letter| payloads.release(letter));
            })?);
        }
        Ok(letters)
    }

    fn place(&mut self, location: Location, machine: Box<dyn Any>) {
        let entry = self.functions[usize::from(location.pool)].1.expect("it has read the machine");
        (entry.place)(machine, &mut self.pools, location);
        let name = self.pools.get(location.pool).name(location.index);
        self.state.functions.set_name(location.pool, name.unwrap_or_default());
    }

    fn refuse(&mut self, machine: &Machine, tags: Tags, reason: String, restarted: bool) {
        // Each refusal has a copy, so a long key could make a small file take much memory.
        let key = self.functions[usize::from(machine.function)].0.chars().take(256).collect();
        let (id, name, owner) = (machine.id, tags.name.map(String::from), tags.owner);
        // The later lines of a state are those of its checkpoints.
        let had_clean_up =
            machine.state.split('\n').next().is_some_and(|now| now.contains(CLEAN_UP_MARK));
        self.refused.push(Refused { id, key, name, owner, reason, restarted, had_clean_up });
    }

    fn stopped(&mut self, machine: &Machine) {
        match self.read(machine) {
            Ok(loaded) => {
                let index = self.state.functions.places(machine.function).take();
                let location = Location { id: machine.id, pool: machine.function, index };
                self.place(location, loaded);
                self.state.queue_clean_up(location);
            }
            Err(reason) => self.refuse(machine, Tags::default(), reason, false),
        }
    }

    fn coroutine(&mut self, saved: &Coroutine, scopes: Option<&Scopes>, lead: Option<&Lead>) {
        let (lead, fraction) = lead.map_or(([0; 3], 0), |lead| (lead.lead, lead.fraction));
        let own = |clock: usize| self.state.timers.now()[clock] - saved.lag[clock];
        let now =
            core::array::from_fn(|clock| own(clock).saturating_add(lead[clock]).min(NEVER - 1));
        let (machine, tags) =
            (&saved.machine, Tags { name: saved.name.as_deref(), owner: saved.owner });
        let mut task = export::Task {
            paused: saved.paused,
            now: (now, fraction),
            awake: true,
            awaited: Awaited::Nothing,
            scopes: Vec::new(),
            inherits_waits: false,
        };
        let loaded =
            match self.read(machine).and_then(|loaded| Ok((loaded, self.read_events(scopes)?))) {
                Ok((loaded, letters)) => {
                    task.awake = saved.awake;
                    task.awaited = awaited(saved, now);
                    task.scopes =
                        scopes.map_or_else(Vec::new, |scopes| with_letters(scopes, letters));
                    task.inherits_waits = scopes.is_some_and(|scopes| scopes.inherited);
                    loaded
                }
                Err(reason) => {
                    let restart = self
                        .entry(machine)
                        .and_then(|entry| entry.recover.as_ref()?(&machine.state, &self.context));
                    self.refuse(machine, tags, reason, restart.is_some());
                    let Some(restart) = restart else {
                        let State { endings, settings, .. } = &mut self.state;
                        return endings.insert(machine.id, Ending::Stopped, settings.next_serial);
                    };
                    restart
                }
            };
        let own_key =
            if let Awaited::Key(key, fired) = task.awaited { Some((key, fired)) } else { None };
        for key in task.scopes.iter().filter_map(|scope| scope.key).chain(own_key) {
            if let (Key(Topic::Finished, id), None) = key {
                self.watched.push(CoroutineId(id));
            }
        }
        let (handle, location) = self.state.add_task(machine.id.serial(), machine.function, tags);
        self.place(location, loaded);
        export::import(&mut self.state, handle, task);
    }
}

/// `now` is the time on the coroutine's own clocks.
fn awaited(saved: &Coroutine, now: Times) -> Awaited {
    let mut deadlines = [NEVER; 3];
    for wait in &saved.waits {
        return match *wait {
            Waiting::Timer { clock, left, slack } => {
                let due = now[clock as usize].saturating_add(left);
                if saved.several {
                    deadlines[clock as usize] = due;
                    continue;
                }
                Awaited::Timer(clock, Deadline { due, slack })
            }
            Waiting::Expired { clock, late } => {
                Awaited::Timer(clock, Deadline::exact(now[clock as usize].saturating_sub(late)))
            }
            Waiting::Key { topic, value, fired } => Awaited::Key(Key(topic, value), fired),
            Waiting::Woken | Waiting::Event { .. } => Awaited::Nothing,
        };
    }
    match saved {
        Coroutine { several: true, .. } => Awaited::Branches(deadlines),
        Coroutine { awake: true, .. } => Awaited::NextTick,
        _ => Awaited::Nothing,
    }
}

/// `letters` are the events of `scopes`, in their order.
fn with_letters(scopes: &Scopes, letters: Vec<Letter>) -> Vec<export::Scope> {
    let (mut letters, mut list) = (letters.into_iter(), Vec::new());
    for scope in &scopes.list {
        let mailboxes = scope.mailboxes.iter().map(|mailbox| export::Mailbox {
            channel: mailbox.channel,
            subscription: mailbox.subscription,
            letters: letters.by_ref().take(mailbox.events.len()).collect(),
        });
        let (id, parent, key, is_woken) =
            (scope.id, scope.parent, scope.key.map(|key| (key, scope.fired)), scope.woken);
        list.push(export::Scope { id, parent, key, is_woken, mailboxes: mailboxes.collect() });
    }
    list
}
