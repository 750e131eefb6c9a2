//! The calls that [`Scheduler`] and [`Frame`] share, so that they work alike outside and inside a tick.

use core::any::TypeId;

use super::pool;
use super::public::Scheduler;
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

fn add_in_step<W: 'static, M: Script<W> + 'static>(
    frame: &mut Frame<W>,
    tags: Tags,
    machine: M,
) -> CoroutineId {
    let context = frame.context_mut();
    let pool = context.state_mut().pool_of(TypeId::of::<M>(), machine.name());
    let location = context.spawn(pool, tags);
    pool::hold(frame, location, machine);
    location.id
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
            /// runs before it does.
            pub fn restart<'a>(&mut self, tags: impl Into<Tags<'a>>, machine: impl Script<W> + 'static) -> CoroutineId {
                let tags = tags.into();
                self.stop(tags);
                self.spawn_as(tags, machine)
            }

            /// Stops a coroutine by its id, or all that have a name or an owner.
            ///
            /// It is at once not running. Its `defer!`s and destructors run before anything else is
            /// resumed or started. One that stops itself goes on to its next yield.
            pub fn stop<'a>(&mut self, target: impl Into<Target<'a>>) {
                self.context_mut().stop(target.into());
            }

            /// Stops every coroutine.
            pub fn stop_all(&mut self) {
                self.context_mut().stop_all();
            }

            /// Freezes coroutines. They keep the time and frames that they have left, and miss no signal.
            pub fn pause<'a>(&mut self, target: impl Into<Target<'a>>) {
                self.context_mut().pause(target.into());
            }

            /// Ends a [`pause`](Self::pause).
            pub fn resume<'a>(&mut self, target: impl Into<Target<'a>>) {
                self.context_mut().resume(target.into());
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
