//! The calls for slow motion, holds and results, which [`Scheduler`] and [`Frame`] share.

use super::public::Scheduler;
use crate::combinators::ResultHandle;
use crate::fault::Ending;
use crate::frame::Frame;
use crate::ids::{Hold, Tags, Target};
use crate::script::Script;

#[track_caller]
fn check_scale(scale: f32) {
    assert!(
        scale >= 0.0 && scale.is_finite(),
        "the time scale has to be finite and not negative, but is {scale}"
    );
}

macro_rules! directing {
    ($type:ident, $($state:ident).+ $(, [$(#[$scale:meta])*] [$(#[$hold:meta])*] [$(#[$result:meta])*])?) => {
        impl<W: 'static> $type<W> {
            /// Scales game time from the next tick on. At 0, frame and real-time waits go on.
            ///
            /// # Panics
            ///
            /// If `scale` is negative, infinite or NaN.
            #[track_caller]
            pub fn set_time_scale(&mut self, scale: f32) {
                check_scale(scale);
                self.context_mut().state_mut().settings.time_scale = scale;
            }

            /// The scale of game time, which is 1 at first.
            #[must_use]
            pub fn time_scale(&self) -> f32 {
                self$(.$state())+.settings.time_scale
            }

            /// Scales the waits and the delta of some coroutines, on top of the scheduler's scale.
            ///
            /// The scale of an [`Owner`](crate::Owner) also holds for the coroutines that it gets
            /// later, until it is set to 1 or the owner is [stopped](Self::stop). A coroutine's own
            /// scale, its owner's and its parent's multiply.
            ///
            /// # Panics
            ///
            /// As [`set_time_scale`](Self::set_time_scale).
            ///
            $($(#[$scale])*)?
            #[track_caller]
            pub fn set_time_scale_of<'a>(&mut self, target: impl Into<Target<'a>>, scale: f32) {
                check_scale(scale);
                self.context_mut().set_scale(target.into(), scale);
            }

            /// A [`pause`](Self::pause) that stacks: they go on once each hold on them has been
            /// [released](Self::release).
            ///
            /// A hold on an [`Owner`](crate::Owner) also holds the coroutines that it gets later,
            /// until it is released or the owner is [stopped](Self::stop).
            ///
            $($(#[$hold])*)?
            pub fn hold<'a>(&mut self, target: impl Into<Target<'a>>) -> Hold {
                Hold(self.context_mut().hold(target.into()))
            }

            /// Ends a [`hold`](Self::hold). Doing so again does nothing.
            pub fn release(&mut self, hold: Hold) {
                self.context_mut().release(hold.0);
            }

            /// Spawns a coroutine, and gives a handle for what it returns. An `Err` goes to the
            /// handle, and not to the fault handler.
            ///
            $($(#[$result])*)?
            pub fn spawn_for_result<M>(&mut self, machine: M) -> ResultHandle<M::Output>
            where
                M: Script<W, Output: Clone> + 'static,
            {
                self.spawn_for_result_as(Tags::default(), machine)
            }

            /// [`spawn_for_result`](Self::spawn_for_result) with a name or an owner.
            pub fn spawn_for_result_as<'a, M>(&mut self, tags: impl Into<Tags<'a>>, machine: M) -> ResultHandle<M::Output>
            where
                M: Script<W, Output: Clone> + 'static,
            {
                let id = self.spawn_as(tags, machine);
                let state = self.context_mut().state_mut();
                state.watch(id);
                ResultHandle::new(id, Some(state.results.expect::<M::Output>(id)))
            }

            /// What the coroutine has returned, or how it has ended without that. `None` while it
            /// is running.
            pub fn take_result<T: 'static>(&mut self, handle: &ResultHandle<T>) -> Option<Result<T, Ending>> {
                self.context_mut().take_result(handle.id())
            }
        }
    };
}

directing!(Frame, context.state);
directing! {
    Scheduler, state,
    [
        /// ```
        /// # use coroutine_runtime::prelude::*;
        /// let mut scheduler = Scheduler::new();
        /// scheduler.set_time_scale_of(Owner(7), 0.5);
        /// scheduler.start_as(&mut (), Owner(7), Wait::seconds(1.0));
        /// scheduler.tick(&mut (), std::time::Duration::from_millis(1_900));
        /// assert!(scheduler.is_running(Owner(7)));
        /// ```
    ]
    [
        /// ```
        /// # use coroutine_runtime::prelude::*;
        /// #[co::coroutine]
        /// fn stun(#[frame] frame: &mut Frame<()>, victim: Owner) {
        ///     let hold = frame.hold(victim);
        ///     defer! { frame.release(hold); }
        ///     yield_!(Wait::seconds(2.0));
        /// }
        /// ```
    ]
    [
        /// ```
        /// # use coroutine_runtime::prelude::*;
        /// #[co::coroutine]
        /// fn roll() -> u32 {
        ///     yield_!(Wait::seconds(1.0));
        ///     6
        /// }
        ///
        /// let mut scheduler = Scheduler::new();
        /// let handle = scheduler.spawn_for_result(roll());
        /// scheduler.skip(&mut (), handle.id());
        /// assert_eq!(scheduler.take_result(&handle), Some(Ok(6)));
        /// ```
    ]
}
