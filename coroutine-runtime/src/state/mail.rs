//! Unread events: queues of letters, and a mailbox for each scope and channel that has any.

use indexmap::map::Entry;

use super::payloads::{Letter, Payloads};
use crate::collections::lists::{Link, List, Lists};
use crate::collections::map::Map;
use crate::collections::multimap::MultiMap;
use crate::collections::reuse::reusing_clone;

/// The id of a scope and the number of a channel.
pub(crate) type Address = (u64, u64);

#[derive(Clone, Copy)]
pub(crate) struct Subscription {
    /// How many times the scope has subscribed.
    pub count: u32,
    /// The sequence number of the first event that it can have brought.
    pub since: u64,
    pub listener: Link,
}

#[derive(Clone, Copy)]
struct Mailbox {
    /// Oldest first.
    queue: List,
    subscription: Option<Subscription>,
    /// Its entry in `channels`.
    link: Link,
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Mail {
        payloads: Payloads,
        letters: Lists<Letter>,
        /// Only those that have a letter or a subscription.
        mailboxes: Map<Address, Mailbox>,
        /// The channels for which each scope has a mailbox.
        channels: MultiMap<u64, u64>,
    }
}

impl Mail {
    pub fn payloads(&self) -> &Payloads {
        &self.payloads
    }

    #[inline(always)]
    pub fn payloads_mut(&mut self) -> &mut Payloads {
        &mut self.payloads
    }

    #[inline]
    pub fn push(&mut self, queue: &mut List, letter: Letter) {
        self.payloads.retain(letter);
        self.letters.push(queue, letter);
    }

    /// The caller has to release the letter.
    #[inline]
    pub fn pop(&mut self, queue: &mut List) -> Option<Letter> {
        self.letters.pop_first(queue)
    }

    #[inline]
    pub fn iter(&self, queue: List) -> impl Iterator<Item = Letter> {
        self.letters.iter(queue)
    }

    pub fn copy(&mut self, queue: List) -> List {
        let (mut copy, mut link) = (List::default(), queue.first());
        while let Some(this) = link {
            self.push(&mut copy, self.letters[this]);
            link = self.letters.after(queue, this);
        }
        copy
    }

    #[inline]
    pub fn clear(&mut self, mut queue: List) {
        while let Some(letter) = self.letters.pop_first(&mut queue) {
            self.payloads.release(letter);
        }
    }

    fn open<'a>(
        mailboxes: &'a mut Map<Address, Mailbox>,
        channels: &mut MultiMap<u64, u64>,
        (scope, channel): Address,
    ) -> &'a mut Mailbox {
        mailboxes.entry((scope, channel)).or_insert_with(|| Mailbox {
            queue: List::default(),
            subscription: None,
            link: channels.push(scope, channel),
        })
    }

    /// Adds a letter, unless the mailbox has that or a later one. Gives whether the scope's parent
    /// is to get it too: not if it has had it, and not past a subscription.
    pub fn deliver(&mut self, address: Address, letter: Letter) -> bool {
        let mailbox = Self::open(&mut self.mailboxes, &mut self.channels, address);
        let last = self.letters.last(mailbox.queue).map(|last| self.letters[last].sequence());
        if last >= Some(letter.sequence()) {
            return false;
        }
        self.payloads.retain(letter);
        self.letters.push(&mut mailbox.queue, letter);
        mailbox.subscription.is_none()
    }

    /// The oldest letter, and whether the scope has subscribed.
    #[inline]
    pub fn oldest(&self, address: Address) -> Option<(Letter, bool)> {
        let mailbox = self.mailboxes.get(&address)?;
        Some((self.letters[mailbox.queue.first()?], mailbox.subscription.is_some()))
    }

    pub fn queue(&self, address: Address) -> List {
        self.mailboxes.get(&address).map(|mailbox| mailbox.queue).unwrap_or_default()
    }

    /// Drops the letters up to and including number `sequence`.
    pub fn discard_through(&mut self, address: Address, sequence: u64) {
        self.discard(address, |letters, queue| {
            queue.first().filter(|&first| letters[first].sequence() <= sequence)
        });
    }

    /// Drops letters for as long as `pick` gives one, and then the mailbox if it has no more use.
    fn discard(&mut self, address: Address, pick: impl Fn(&Lists<Letter>, List) -> Option<Link>) {
        let Entry::Occupied(mut entry) = self.mailboxes.entry(address) else { return };
        let mailbox = entry.get_mut();
        while let Some(link) = pick(&self.letters, mailbox.queue) {
            self.payloads.release(self.letters.remove(&mut mailbox.queue, link));
        }
        if mailbox.queue.is_empty() && mailbox.subscription.is_none() {
            self.channels.remove(address.0, entry.swap_remove().link);
        }
    }

    pub fn subscription(&self, address: Address) -> Option<Subscription> {
        self.mailboxes.get(&address)?.subscription
    }

    pub fn set_subscription(&mut self, address: Address, subscription: Subscription) {
        Self::open(&mut self.mailboxes, &mut self.channels, address).subscription =
            Some(subscription);
    }

    /// Ends a subscription, and drops the letters that it has brought.
    pub fn unsubscribe(&mut self, address: Address) -> Option<Subscription> {
        let subscription = self.mailboxes.get_mut(&address)?.subscription.take()?;
        self.discard(address, |letters, queue| {
            letters.last(queue).filter(|&last| letters[last].sequence() >= subscription.since)
        });
        Some(subscription)
    }

    /// The channels for which a scope has a mailbox.
    #[inline]
    pub fn channels(&self, scope: u64) -> impl Iterator<Item = u64> {
        self.channels.get(scope)
    }
}
