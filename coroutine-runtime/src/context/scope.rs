//! Beginning a wait, listening and receiving, for the scope that is running.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::iter::once;

use super::armed::Armed;
use super::fields::{Context, Entry};
use super::notes::Note;
use crate::fault::{Cause, Ending, Fault};
use crate::ids::CoroutineId;
use crate::state::payloads::Letter;
use crate::time::{Clock, Deadline};
use crate::wait::{Key, Topic, Until};

impl Context {
    /// Begins a wait now. `function` names the machine that has yielded it.
    ///
    /// # Panics
    ///
    /// If it is for NaN seconds.
    #[inline(always)]
    pub(super) fn arm(&mut self, until: Until, function: impl FnOnce() -> &'static str) -> Armed {
        let now = self.view.now;
        let frames = |count: u64| Armed::Frames(now[Clock::Frames as usize].saturating_add(count));
        let timer = |clock: Clock, length, late| {
            let deadline = Deadline::after(now[clock as usize], length, late);
            deadline.map_or(Armed::Never, |deadline| Armed::timer(clock, deadline))
        };
        match until {
            Until::NextFrame
            | Until::Over
            | Until::Time(0)
            | Until::AtLeast(0)
            | Until::Realtime(0) => frames(1),
            Until::Frames(count) => frames(count),
            Until::Time(length) => timer(Clock::Game, length, self.carry.late_on(Clock::Game)),
            Until::AtLeast(length) => timer(Clock::Game, length, 0),
            Until::Realtime(length) => timer(Clock::Real, length, self.carry.late_on(Clock::Real)),
            Until::FixedUpdate => Armed::Key(Topic::FixedUpdate, 0),
            Until::EndOfFrame => Armed::Key(Topic::EndOfFrame, 0),
            Until::Signal(signal) => Armed::Key(Topic::Signal, signal.0),
            Until::Event(channel) => Armed::Key(Topic::Channel, channel),
            Until::Finished(id) if self.watch(id) => Armed::Key(Topic::Finished, id.0),
            Until::Finished(_) => frames(1),
            Until::Registered | Until::RegisteredNextFrame => Armed::Nested,
            Until::NotANumber => self.refuse_nan(function()),
        }
    }

    /// Whether `id` is running. If so, its end will fire its key.
    pub(super) fn watch(&mut self, id: CoroutineId) -> bool {
        // It may be one of the claim.
        self.interrupt();
        self.state.watch(id)
    }

    #[cold]
    fn refuse_nan(&self, function: &'static str) -> ! {
        panic!("{}", self.fault(function, Cause::Error("it waited for NaN seconds".into())))
    }

    /// A fault of the coroutine that is running.
    ///
    /// # Panics
    ///
    /// If none is.
    pub fn fault(&self, function: &'static str, cause: Cause) -> Fault {
        let id = self.running_id().expect("no coroutine is running");
        let tags = self.state.tags(id);
        Fault { id, function, name: tags.name.map(Into::into), owner: tags.owner, cause }
    }

    /// Gives each scope that is being stepped a record, and gives the innermost's id.
    fn open_path(&mut self) -> u64 {
        let (root, scopes) = (self.open_root(), &mut self.state.events.scopes);
        let known = self.path.iter().rposition(|entry| scopes.contains(entry.id));
        let mut parent = known.map_or(root, |known| self.path[known].id);
        for entry in &self.path[known.map_or(0, |known| known + 1)..] {
            scopes.insert(entry.id, Some(parent));
            parent = entry.id;
        }
        parent
    }

    /// Has the innermost scope wait on `key`. Gives whether that counts as fired already.
    pub(super) fn listen(&mut self, key: Key, fired: Option<Ending>) -> bool {
        if !self.is_alive() {
            return false;
        }
        let (scope, Entry { horizon, notes_from, .. }) = (self.open_path(), self.innermost());
        let is_there = match key {
            Key(Topic::Signal, _) => self.notes.get(key, notes_from) == Some(Note::Missed),
            Key(Topic::Channel, channel) => {
                let events = &mut self.state.events;
                let mut echoes = events.mail.copy(self.notes.echoes(key, notes_from));
                while let Some(letter) = events.mail.pop(&mut echoes) {
                    if letter.sequence() >= horizon {
                        events.deliver(scope, channel, letter);
                    }
                    events.mail.payloads_mut().release(letter);
                }
                self.oldest_letter(channel).is_some()
            }
            _ => false,
        };
        let fired = fired.or(is_there.then_some(Ending::Completed));
        self.state.events.listen(self.current, scope, key, fired);
        fired.is_some()
    }

    /// Ends the wait of the innermost scope, which goes on.
    pub(super) fn hear(&mut self, scope: u64) {
        match self.state.events.stop_listening(scope) {
            Some((key @ Key(Topic::Signal | Topic::Channel, _), _)) => {
                self.notes.add(key, Note::Heard)
            }
            Some((Key(Topic::Finished, id), Some(ending))) => {
                self.notes.add(Key(Topic::Finished, id), Note::Ended(ending));
            }
            _ => {}
        }
    }

    /// The scopes that are being stepped, from the innermost.
    #[inline]
    fn enclosing(&self) -> impl Iterator<Item = Entry> + Clone {
        self.path.iter().rev().copied().chain(once(self.root()))
    }

    /// The oldest event that the innermost scope has, or that it may take from one around it:
    /// under a subscription, or because it came before the branch began.
    fn oldest_letter(&self, channel: u64) -> Option<Letter> {
        let (mut oldest, mut began) = (None::<Letter>, u64::MAX);
        for Entry { id, inherits, .. } in self.enclosing() {
            if let Some((letter, is_subscribed)) = self.state.events.mail.oldest((id, channel))
                && (is_subscribed || letter.sequence() < began)
                && oldest.is_none_or(|oldest| letter.sequence() < oldest.sequence())
            {
                oldest = Some(letter);
            }
            began = if inherits { id } else { 0 };
        }
        oldest
    }

    /// Takes the next event on `channel` that is there for the running branch.
    #[inline(always)]
    pub fn receive<T: Clone + 'static>(&mut self, channel: u64) -> Option<T> {
        if channel != self.inbox_channel {
            return self.receive_from_mailbox(channel);
        }
        let letter = *self.inbox.get(self.inbox_read)?;
        self.inbox_read += 1;
        Some(self.state.events.mail.payloads_mut().read(letter))
    }

    #[inline(never)]
    fn receive_from_mailbox<T: Clone + 'static>(&mut self, channel: u64) -> Option<T> {
        let letter = self.next_letter(channel)?;
        let event = self.state.events.mail.payloads_mut().read(letter);
        self.discard_through(channel, letter);
        Some(event)
    }

    fn next_letter(&mut self, channel: u64) -> Option<Letter> {
        if !self.is_scoped() {
            return None;
        }
        if core::mem::take(&mut self.may_inherit) {
            self.inherit_letters(channel);
        }
        let is_news = |letter: &Letter| letter.sequence() < self.innermost().horizon;
        self.oldest_letter(channel).filter(is_news).filter(|_| !self.is_held())
    }

    /// A script that has taken an event has no use for that or older ones in any of its scopes.
    fn discard_through(&mut self, channel: u64, letter: Letter) {
        self.is_dirty = true;
        self.ask_for_early_mail(channel);
        for scope in once(self.root().id).chain(self.path.iter().map(|entry| entry.id)) {
            self.state.events.mail.discard_through((scope, channel), letter.sequence());
        }
    }

    /// Gives the running branch its copy of the events that a save of format 1 holds for its task.
    fn inherit_letters(&mut self, channel: u64) {
        let Some(&holder) = self.inherited.get(&Key(Topic::Channel, channel)) else { return };
        let (scope, mail) = (self.open_path(), &mut self.state.events.mail);
        let mut letters = mail.copy(mail.queue((holder, channel)));
        while let Some(letter) = mail.pop(&mut letters) {
            mail.deliver((scope, channel), letter);
            mail.payloads_mut().release(letter);
        }
    }

    /// Gives the running branch the events that a save of format 1 holds inside its machine. They
    /// are older than any other.
    #[cold]
    #[allow(clippy::box_collection, reason = "the caller stays small if it need not unbox them")]
    pub fn restore_events<T: Clone + 'static>(
        &mut self,
        channel: u64,
        events: Option<Box<Vec<T>>>,
    ) {
        if self.is_alive() {
            let (scope, mail) = (self.open_path(), &mut self.state.events.mail);
            for (event, sequence) in events.into_iter().flat_map(|events| *events).zip(0..) {
                let letter = mail.payloads_mut().insert(event, sequence);
                mail.deliver((scope, channel), letter);
                mail.payloads_mut().release(letter);
            }
        }
    }

    /// Keeps each event on `channel` for the running branch, whatever that is doing.
    pub fn subscribe(&mut self, channel: u64) {
        if self.is_alive() {
            self.interrupt();
            self.ask_for_early_mail(channel);
            let (scope, since) = (self.open_path(), self.state.settings.next_sequence);
            self.state.events.subscribe(self.current, scope, channel, 1, since);
        }
    }

    pub fn unsubscribe(&mut self, channel: u64) {
        if self.is_scoped() {
            self.is_dirty = true;
            self.state.events.unsubscribe(self.innermost().id, channel);
        }
    }

    /// Whether `key` had fired for the task, in a save of format 1.
    pub(super) fn inherited_firing(&self, key: Key) -> Option<Ending> {
        self.state.events.scopes.listening(*self.inherited.get(&key)?)?.fired
    }

    /// How a coroutine has ended, or `None` if it is running. One that was waited for is never
    /// forgotten.
    pub fn ending_of(&self, id: CoroutineId) -> Option<Ending> {
        if self.state.tasks.find(id).is_some() {
            return None;
        }
        let key = Key(Topic::Finished, id.0);
        let heard = match (self.claim.ending, self.notes.get(key, 0)) {
            (Some((ended, ending)), _) if ended == id => Some(ending),
            (_, Some(Note::Ended(ending))) => Some(ending),
            _ => self.inherited_firing(key),
        };
        Some(heard.unwrap_or_else(|| self.state.endings.get(id)))
    }
}
