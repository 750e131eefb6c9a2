//! The calls that [`Scheduler`] and [`Frame`] share, so that they work alike outside and inside a tick.

use super::public::Scheduler;
use super::spawning;
use crate::combinators::Channel;
use crate::frame::Frame;
use crate::ids::{CoroutineId, Signal, Tags, Target};
use crate::script::Script;

#[inline(always)]
fn add_between_calls<W: 'static>(
    scheduler: &mut Scheduler<W>,
    tags: Tags,
    machine: impl Script<W> + 'static,
) -> CoroutineId {
    scheduler.driver_mut().add(tags, machine).1
}

fn add_in_step<W: 'static>(
    frame: &mut Frame<W>,
    tags: Tags,
    machine: impl Script<W> + 'static,
) -> CoroutineId {
    spawning::spawn(frame, tags, false, machine)
}

#[inline(always)]
fn fire_between_calls<W: 'static>(scheduler: &mut Scheduler<W>, signal: Signal) {
    scheduler.context_mut().state_mut().fire_between_calls(signal.0);
}

fn fire_in_step<W>(frame: &mut Frame<W>, signal: Signal) {
    frame.context_mut().fire(signal);
}

macro_rules! control {
    ($type:ident, $add:ident, $fire:ident, $($state:ident).+) => {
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
                $add(self, tags.into(), machine)
            }

            /// Stops those that have `tags`, and spawns `machine` in their place. Their clean-up
            /// runs before it does. An owner keeps its time scale and its holds.
            pub fn restart<'a>(&mut self, tags: impl Into<Tags<'a>>, machine: impl Script<W> + 'static) -> CoroutineId {
                let tags = tags.into();
                self.context_mut().stop(tags.into());
                self.spawn_as(tags, machine)
            }

            /// Stops a coroutine by its id, or all that have a name or an owner.
            ///
            /// It is at once not running. Its `defer!`s and destructors run before anything else is
            /// resumed or started. One that stops itself goes on to its next yield.
            pub fn stop<'a>(&mut self, target: impl Into<Target<'a>>) {
                let target = target.into();
                self.context_mut().stop(target);
                self.context_mut().forget_owner(target);
            }

            /// Stops every coroutine.
            pub fn stop_all(&mut self) {
                self.context_mut().stop_all();
                self.context_mut().forget_all_owners();
            }

            /// Freezes coroutines. They keep the time and frames that they have left, and miss no signal.
            pub fn pause<'a>(&mut self, target: impl Into<Target<'a>>) {
                self.context_mut().set_paused(target.into(), true);
            }

            /// Ends a [`pause`](Self::pause), however often that was called, but no [`hold`](Self::hold).
            pub fn resume<'a>(&mut self, target: impl Into<Target<'a>>) {
                self.context_mut().set_paused(target.into(), false);
            }

            /// Whether any of them has neither ended nor been stopped. A paused one is running.
            pub fn is_running<'a>(&self, target: impl Into<Target<'a>>) -> bool {
                self$(.$state())+.select(target.into()).next().is_some()
            }

            /// A new signal. It owns no storage while nothing waits on it.
            pub fn signal(&mut self) -> Signal {
                self.context_mut().signal()
            }

            /// Wakes all that wait on `signal` now. It is not remembered.
            #[inline]
            pub fn fire(&mut self, signal: Signal) {
                $fire(self, signal);
            }

            /// A new channel, which is a signal with a payload.
            pub fn channel<T>(&mut self) -> Channel<T> {
                Channel::new(self.signal())
            }

            /// Gives a copy of `event` to each coroutine that waits on `channel` now, or has
            /// [subscribed](crate::subscribe) to it.
            pub fn send<T: Clone + 'static>(&mut self, channel: Channel<T>, event: T) {
                self.context_mut().send(channel.number(), event);
            }
        }
    };
}

control!(Scheduler, add_between_calls, fire_between_calls, state);
control!(Frame, add_in_step, fire_in_step, context.state);
