//! The calls that [`Scheduler`] and [`Frame`] share, so that they work alike outside and inside a tick.

use crate::{Channel, CoroutineId, Frame, Scheduler, Script, Signal, Tags, Target};

macro_rules! control {
    ($type:ident, $($ledger:ident).+) => {
        impl<W: 'static> $type<W> {
            /// Adds a coroutine. It first runs in the next tick, or later in this one.
            #[inline]
            pub fn spawn(&mut self, machine: impl Script<W> + 'static) -> CoroutineId {
                self.spawn_as(Tags::default(), machine)
            }

            /// Spawns with a name, which other coroutines may share.
            pub fn spawn_named(&mut self, name: impl AsRef<str>, machine: impl Script<W> + 'static) -> CoroutineId {
                self.spawn_as(name.as_ref(), machine)
            }

            /// Spawns with a name, an [`Owner`](crate::Owner), or a pair of the two.
            #[inline(always)]
            pub fn spawn_as<'a>(&mut self, tags: impl Into<Tags<'a>>, machine: impl Script<W> + 'static) -> CoroutineId {
                self.add(tags.into(), machine)
            }

            /// Stops those that have `tags`, and spawns `machine` in their place. Their clean-up
            /// runs before it does.
            pub fn restart<'a>(&mut self, tags: impl Into<Tags<'a>>, machine: impl Script<W> + 'static) -> CoroutineId {
                let tags = tags.into();
                self.stop(tags);
                self.spawn_as(tags, machine)
            }

            /// Stops a coroutine by its id, or all that have a name or an owner.
            ///
            /// It is at once not running. Its `defer!`s and destructors run in this tick, or else at
            /// the start of the next. One that stops itself goes on to its next yield.
            pub fn stop<'a>(&mut self, target: impl Into<Target<'a>>) {
                self.$($ledger).+.for_each(target.into(), super::Ledger::stop);
            }

            /// Stops every coroutine.
            pub fn stop_all(&mut self) {
                self.$($ledger).+.stop_all();
            }

            /// Freezes coroutines. They keep the time and frames that they have left, and miss no signal.
            pub fn pause<'a>(&mut self, target: impl Into<Target<'a>>) {
                self.$($ledger).+.for_each(target.into(), super::Ledger::pause);
            }

            /// Ends a [`pause`](Self::pause).
            pub fn resume<'a>(&mut self, target: impl Into<Target<'a>>) {
                self.$($ledger).+.for_each(target.into(), super::Ledger::resume);
            }

            /// Whether any of them has neither ended nor been stopped. A paused one is running.
            pub fn is_running<'a>(&self, target: impl Into<Target<'a>>) -> bool {
                self.$($ledger).+.books.select(target.into()).next().is_some()
            }

            /// A new signal. It owns no storage while nothing waits on it.
            pub fn signal(&mut self) -> Signal {
                let books = &mut self.$($ledger).+.books;
                books.next_signal += 1;
                Signal(books.next_signal - 1)
            }

            /// Wakes all that wait on `signal` now. It is not remembered.
            #[inline]
            pub fn fire(&mut self, signal: Signal) {
                self.$($ledger).+.fire_signal(signal.0);
            }

            /// A new channel, which is a signal with a payload.
            pub fn channel<T>(&mut self) -> Channel<T> {
                Channel::new(self.signal())
            }

            /// Gives a copy of `event` to each coroutine that waits on `channel` now.
            pub fn send<T: Clone + 'static>(&mut self, channel: Channel<T>, event: T) {
                self.$($ledger).+.send(channel.signal.0, &event);
            }
        }
    };
}

control!(Scheduler, frame.ledger);
control!(Frame, ledger);
