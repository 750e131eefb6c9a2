//! Plays some coroutines forward at once, while nothing else gets time.

use alloc::vec::Vec;

use super::driver::Driver;
use super::public::Scheduler;
use crate::frame::Frame;
use crate::ids::Target;
use crate::inspect::{Call, Waiting};
use crate::time::Times;
use crate::wait::Key;

/// How many frames one skip plays. A stretch in which all of its coroutines sleep counts as one.
const BUDGET: u32 = 65_536;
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
#[derive(Default, PartialEq)]
struct Outlook {
    calls: Vec<Call>,
    /// In how many frames the first of them is due.
    due_in: Option<u64>,
    /// Time alone will have one of them do more than test a condition.
    goes_on: bool,
    awaits_phase: bool,
}

fn each_wait(call: &Call, visit: &mut impl FnMut(Option<Waiting>)) {
    if call.children.is_empty() {
        visit(call.waiting);
    }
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
    /// Each frame is as long as the last tick, with one fixed update before it and one end of frame
    /// after it.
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
        self.context_mut().order_skip(target.into());
        self.play_skip(world)
    }

    /// At the end of a call in which a script may have ordered one.
    #[inline]
    pub(super) fn play_ordered_skip(&mut self, world: &mut W) {
        if self.driver().context().has_skip_order() {
            self.play_skip(world);
        }
    }

    #[cold]
    fn play_skip(&mut self, world: &mut W) -> Skipped {
        let (playing, mut last) = (Playing(self), Outlook::default());
        let (settings, this) = (playing.0.state().settings, &mut *playing.0);
        let real = Some(settings.real_delta).filter(|&real| real > 0).unwrap_or(USUAL_FRAME);
        let frame = [Some(settings.delta).filter(|&game| game > 0).unwrap_or(real), real, 1];
        this.driver_mut().run(world, Driver::do_chores);
        for played in 0..BUDGET {
            if this.driver().context().skipped_tasks().next().is_none() {
                return Skipped::ToTheEnd;
            }
            let outlook = this.outlook(frame);
            // One may have made another's condition true, so a whole frame has to change nothing.
            let Some(count) = outlook.due_in.filter(|_| outlook.goes_on || outlook != last) else {
                return Skipped::UntilBlocked;
            };
            let is_frame_over = played == 0 && settings.end_of_frame_was_called;
            let phases = &[Key::END_OF_FRAME, Key::FIXED_UPDATE][usize::from(is_frame_over)..];
            for &phase in phases.iter().filter(|_| outlook.awaits_phase) {
                this.context_mut().begin_skipped_phase(phase, frame);
                this.driver_mut().run(world, Driver::sweep_skipped);
            }
            this.context_mut().begin_skipped_tick(frame, count);
            this.driver_mut().run(world, Driver::sweep_skipped);
            last = outlook;
        }
        Skipped::OutOfBudget
    }

    fn outlook(&self, frame: Times) -> Outlook {
        let (context, mut outlook) = (self.driver().context(), Outlook::default());
        for task in context.skipped_tasks().filter(|&task| !self.state().tasks.is_paused(task)) {
            let (call, mut polls, mut moves) = (self.report_on(task).call, false, false);
            each_wait(&call, &mut |waiting| match waiting {
                Some(Waiting::Condition) => polls = true,
                Some(Waiting::FixedUpdate | Waiting::EndOfFrame) => outlook.awaits_phase = true,
                Some(Waiting::Frames(_) | Waiting::Time(_) | Waiting::Realtime(_)) => moves = true,
                _ => {}
            });
            let is_next = self.state().is_awake(task) || outlook.awaits_phase;
            let due_in = if is_next { Some(1) } else { context.frames_until_due(task, frame) };
            outlook.goes_on |= due_in.is_some() && (moves || !polls) || outlook.awaits_phase;
            outlook.due_in = outlook.due_in.into_iter().chain(due_in).min();
            outlook.calls.push(call);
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
