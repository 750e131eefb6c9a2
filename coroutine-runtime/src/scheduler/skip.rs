//! Plays some coroutines forward at once, while nothing else gets time.

use alloc::vec::Vec;
use core::time::Duration;

use super::driver::Driver;
use super::public::Scheduler;
use crate::frame::Frame;
use crate::ids::Target;
use crate::inspect::{Call, Waiting};
use crate::state::record::Sleep;
use crate::time::{Clock, Times};
use crate::wait::Key;

/// How many frames one skip plays. A stretch in which all of its coroutines sleep counts as one.
const BUDGET: u32 = 65_536;
/// For this many frames nothing may change before scripts that only poll count as blocked. Under a
/// fixed step, they do not test their conditions in every frame.
const PATIENCE: u32 = 128;
/// Seeing what scripts wait for costs several frames, so scripts that go on get this many unseen.
const UNSEEN: u32 = 32;
const MOST_FIXED_UPDATES: u64 = 64;
/// The length of a frame if no tick has had one.
const USUAL_FRAME: u64 = 16_666_667;

/// Where [`Scheduler::skip`] has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skipped {
    /// All of the coroutines have ended.
    ToTheEnd,
    /// Only the player or another script can let them go on: they wait for an event, a signal, a
    /// condition or another coroutine, or their time stands still.
    UntilBlocked,
    /// They are still going after 65,536 frames of work, which is 18 minutes at 60 Hz.
    OutOfBudget,
}

/// What the coroutines of a skip wait for.
#[derive(Default)]
struct Outlook {
    /// Those that are not plainly asleep.
    calls: Vec<Call>,
    /// Time alone will have one of them do more than test a condition.
    goes_on: bool,
    awaits_phase: bool,
    awaits_real_time: bool,
}

impl Outlook {
    /// `has_time` unless the coroutine's own scale is 0.
    fn add(&mut self, waiting: Waiting, has_time: bool) {
        self.awaits_phase |= matches!(waiting, Waiting::FixedUpdate | Waiting::EndOfFrame);
        self.awaits_real_time |= matches!(waiting, Waiting::Realtime(_));
        self.goes_on |= match waiting {
            Waiting::Frames(_) | Waiting::Realtime(_) | Waiting::EndOfFrame => true,
            Waiting::Time(_) | Waiting::FixedUpdate => has_time,
            _ => false,
        };
    }
}

fn each_wait(call: &Call, visit: &mut impl FnMut(Waiting)) {
    call.waiting.filter(|_| call.children.is_empty()).into_iter().for_each(&mut *visit);
    call.children.iter().for_each(|child| each_wait(child, visit));
}

/// Ends a skip, however it is left.
struct Playing<'a, W: 'static>(&'a mut Scheduler<W>);

impl<W: 'static> Drop for Playing<'_, W> {
    fn drop(&mut self) {
        self.0.context_mut().end_skip();
    }
}

impl<W: 'static> Scheduler<W> {
    /// Plays coroutines and their [children](Frame::spawn_child) forward now, so that the world
    /// ends as if they had been watched. Nothing else gets time.
    ///
    /// Each frame is as long as the last tick, and fixed updates as long as the last of those.
    ///
    /// ```
    /// # use coroutine_runtime::{Skipped, prelude::*};
    /// #[co::coroutine]
    /// fn intro(#[context] gold: &mut u32) {
    ///     yield_!(Wait::seconds(90.0));
    ///     *gold += 5;
    /// }
    ///
    /// let (mut scheduler, mut gold) = (Scheduler::new(), 0);
    /// scheduler.spawn_named("intro", intro());
    /// assert_eq!((scheduler.skip(&mut gold, "intro"), gold), (Skipped::ToTheEnd, 5));
    /// ```
    pub fn skip<'a>(&mut self, world: &mut W, target: impl Into<Target<'a>>) -> Skipped {
        self.context_mut().begin_call();
        self.play_skip(world, Some(target.into()), false)
    }

    /// At the end of a call in which a script may have ordered one.
    #[inline]
    pub(super) fn play_ordered_skip(&mut self, world: &mut W, was_fixed_update: bool) {
        if self.driver().context().has_skip_order() {
            self.play_skip(world, None, was_fixed_update);
        }
    }

    /// Coroutines that come to be `target` meanwhile are skipped too.
    #[cold]
    fn play_skip(
        &mut self,
        world: &mut W,
        target: Option<Target>,
        was_fixed_update: bool,
    ) -> Skipped {
        let playing = Playing(self);
        let (settings, this) = (playing.0.state().settings, &mut *playing.0);
        let (mut last_calls, mut quiet, mut fixed_time) = (Vec::new(), 0, 0);
        let mut next_look = 0;
        this.driver_mut().run(world, Driver::do_chores);
        this.context_mut().take_condition_met();
        for played in 0..BUDGET {
            target.into_iter().for_each(|target| this.context_mut().order_skip(target));
            if this.driver().context().skipped_tasks().next().is_none() {
                return Skipped::ToTheEnd;
            }
            let mut outlook = Outlook::default();
            if played >= next_look || this.has_uneven_frames() {
                outlook = this.outlook();
                let has_changed =
                    this.context_mut().take_condition_met() || outlook.calls != last_calls;
                quiet = if outlook.goes_on || has_changed { 0 } else { quiet + 1 };
                next_look = played + if outlook.goes_on { UNSEEN } else { 1 };
                last_calls = core::mem::take(&mut outlook.calls);
            }
            let frame = this.skipped_frame(outlook.awaits_real_time);
            let due_in = this.driver().context().frames_until_due(frame);
            let Some(count) =
                outlook.awaits_phase.then_some(1).or(due_in).filter(|_| quiet < PATIENCE)
            else {
                return Skipped::UntilBlocked;
            };
            if outlook.awaits_phase && !(played == 0 && was_fixed_update) {
                if played > 0 || !settings.end_of_frame_was_called {
                    this.play_phase(world, Key::END_OF_FRAME, frame);
                }
                let step = Some(settings.fixed_delta).filter(|&step| step > 0).unwrap_or(frame[1]);
                fixed_time = frame[0].saturating_add(fixed_time);
                for _ in 0..(fixed_time / step).min(MOST_FIXED_UPDATES) {
                    this.play_phase(world, Key::FIXED_UPDATE, [step, frame[1], 1]);
                }
                fixed_time %= step;
            }
            this.context_mut().begin_skipped_tick(frame, count);
            this.driver_mut().run(world, Driver::sweep_skipped);
        }
        Skipped::OutOfBudget
    }

    fn play_phase(&mut self, world: &mut W, phase: Key, frame: Times) {
        self.context_mut().begin_skipped_phase(phase, frame);
        self.driver_mut().run(world, Driver::sweep_skipped);
    }

    /// Whether the length or the phases of the next frame may depend on what the scripts wait for.
    fn has_uneven_frames(&self) -> bool {
        let (state, mut tasks) = (self.state(), self.driver().context().skipped_tasks());
        let is_awaited = |phase| state.events.listeners.has_any(phase);
        self.skipped_frame(true)[Clock::Game as usize] == 0
            || (is_awaited(Key::FIXED_UPDATE) || is_awaited(Key::END_OF_FRAME))
                && tasks.any(|task| state.tasks.record(task).may_listen())
    }

    /// The length of the next frame. Time that stands still goes on, unless that is a hit-stop which
    /// a wait in real time will end.
    fn skipped_frame(&self, awaits_real_time: bool) -> Times {
        let settings = self.state().settings;
        let real = Some(settings.real_delta).filter(|&real| real > 0).unwrap_or(USUAL_FRAME);
        let game = if settings.is_scaled_by_engine { settings.delta } else { self.game_time(real) };
        [if game == 0 && !awaits_real_time { real } else { game }, real, 1]
    }

    fn outlook(&self) -> Outlook {
        let (state, mut outlook) = (self.state(), Outlook::default());
        for task in self.driver().context().skipped_tasks() {
            let id = state.tasks.id(task);
            let pace = state.directions.pace(id, state.tags(id).owner);
            let mut add = |waiting| outlook.add(waiting, pace.scale > 0.0);
            match state.tasks.record(task).sleep() {
                _ if pace.is_paused => {}
                Sleep::Timer(Clock::Game, _) => add(Waiting::Time(Duration::ZERO)),
                _ => {
                    let (call, mut is_known) = (self.report_on(task).call, false);
                    each_wait(&call, &mut |waiting| (add(waiting), is_known = true).0);
                    outlook.goes_on |= !is_known;
                    outlook.calls.push(call);
                }
            }
        }
        outlook
    }
}

impl<W> Frame<W> {
    /// Orders a [`skip`](Scheduler::skip), which is played at the end of this tick, phase or `start`.
    ///
    /// ```
    /// # use coroutine_runtime::prelude::*;
    /// #[co::coroutine]
    /// fn skip_button(#[context] is_pressed: &mut bool, #[frame] frame: &mut Frame<bool>) {
    ///     wait_until!(*is_pressed);
    ///     frame.skip("cutscene");
    /// }
    /// ```
    pub fn skip<'a>(&mut self, target: impl Into<Target<'a>>) {
        self.context_mut().order_skip(target.into());
    }

    /// Whether this coroutine is being [skipped](Scheduler::skip), and so had better play no sound.
    pub fn is_skipping(&self) -> bool {
        self.context().is_skipping()
    }
}
