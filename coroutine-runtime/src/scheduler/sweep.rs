//! Resumes all in a queue, by the fastest way that each stretch of them allows.

use super::batch::{Batch, Due, ENOUGH, MOST, Ticket};
use super::bits::take_lowest;
use super::lane::{Handle, Queue};
use super::pool::Slot;
use super::task::Entry;
use super::{NONE, StepHook};
use crate::{Frame, Scheduler};

impl<W: 'static> Scheduler<W> {
    /// Goes on from the frontier. The first `spared` of the stopped are not cleaned up.
    pub(super) fn sweep(&mut self, world: &mut W, queue: Queue, spared: usize) {
        self.catch_up(world, spared);
        // What has been gathered is lost at an interruption, so after one the batches start small.
        let mut enough = ENOUGH;
        loop {
            let Self { frame, pools, batch, .. } = self;
            let ledger = &mut frame.ledger;
            let Handle { lane: number, position } = ledger.frontier;
            let Some(lane) = ledger.books.lanes.get(usize::from(number)) else { return };
            let Some((first, due)) = lane.queues[queue as usize].first_from(position) else {
                if usize::from(number) + 1 == ledger.books.lanes.len() {
                    return;
                }
                ledger.frontier = Handle { lane: number + 1, position: 0 };
                continue;
            };
            let (page, base) = (lane.pages[first], first as u32 * 64);
            let is_whole = page.is_whole(due, queue);
            ledger.postponed.make_room(ledger.books.running);
            (ledger.current.lane, ledger.stepping) = (number, true);
            if let Some(hook) = self.step_hook {
                self.resume_with_hook(world, hook, queue, base, due);
            } else if is_whole && page.first_index != NONE {
                let run = lane.run(first);
                pools[page.pool as usize].resume_run(world, frame, run);
            } else if let Some(row) = page.row(first, due)
                && queue == Queue::Tick
                && pools[page.pool as usize].is_quiet
            {
                pools[page.pool as usize].resume_rows(world, frame, row);
            } else if is_whole
                && let Some(&entries) = lane.entries[base as usize..].first_chunk()
                && !is_stretch(entries.iter().map(|entry| entry.pool().into()))
            {
                resume_page(pools, world, frame, base, &entries);
            } else {
                batch.due.make_room(ledger.books.running, Due::default());
                batch.gather(lane, queue, (first, due), enough);
                resume_batch(pools, world, frame, batch);
            }
            let ledger = &mut self.frame.ledger;
            ledger.settle_postponed();
            (ledger.stepping, ledger.frontier.position) = (false, ledger.current.position + 1);
            enough = if ledger.interrupted { 1 } else { ENOUGH.min(enough * 2) };
            if ledger.interrupted {
                self.catch_up(world, spared);
            }
        }
    }

    /// Resumes those of a page that are `due`, until the frame is interrupted.
    fn resume_with_hook(
        &mut self,
        world: &mut W,
        hook: StepHook<W>,
        queue: Queue,
        base: u32,
        mut due: u64,
    ) {
        let lane = self.frame.ledger.current.lane;
        let involved =
            self.frame.ledger.books.lanes[usize::from(lane)].pages[base as usize / 64].involved;
        while due != 0 && !self.frame.ledger.interrupted {
            let offset = take_lowest(&mut due);
            self.run_alone(
                world,
                lane,
                Ticket::new(base + offset, queue, involved >> offset & 1 != 0),
            );
            self.frame.ledger.frontier.position = base + offset + 1;
            hook(world, &mut self.frame);
        }
    }

    /// Resumes one that is started, or was woken after its turn.
    pub(super) fn run_now(&mut self, world: &mut W, task: Handle) {
        self.frame.ledger.postponed.make_room(1);
        self.run_alone(world, task.lane, Ticket::new(task.position, Queue::Tick, true));
    }

    #[inline(always)]
    fn run_alone(&mut self, world: &mut W, lane: u16, ticket: Ticket) {
        let ledger = &mut self.frame.ledger;
        (ledger.current, ledger.stepping) = (Handle { lane, position: ticket.position() }, true);
        let entry = ledger.books.entry(ledger.current);
        let pool = &mut self.pools[usize::from(entry.pool())];
        (pool.resume_one)(pool, world, &mut self.frame, ticket, entry.index);
        self.frame.ledger.settle_postponed();
        self.frame.ledger.stepping = false;
    }
}

/// Resumes a whole page of mixed functions, which needs no list.
#[inline(never)]
fn resume_page<W>(
    pools: &mut [Slot<W>],
    world: &mut W,
    frame: &mut Frame<W>,
    base: u32,
    entries: &[Entry; 64],
) {
    resume_mixed(pools, world, frame, entries, |offset, entry| Due {
        ticket: Ticket::new(base + offset as u32, Queue::Tick, false),
        index: entry.index,
        pool: entry.pool().into(),
    });
}

#[inline(never)]
fn resume_batch<W>(pools: &mut [Slot<W>], world: &mut W, frame: &mut Frame<W>, batch: &Batch) {
    let mut due = batch.due.items();
    if batch.is_sparse && batch.is_uniform {
        pools[due[0].pool as usize].warm(due, None);
    } else if batch.is_sparse {
        warm_mixed(pools, due);
    }
    while !due.is_empty() && !frame.ledger.interrupted {
        let done = if is_stretch(due.iter().map(|due| due.pool)) {
            pools[due[0].pool as usize].resume_each(world, frame, due)
        } else {
            let some = &due[..due.len().min(32)];
            resume_mixed(pools, world, frame, some, |_, &due| due);
            some.len()
        };
        due = &due[done..];
    }
}

/// Whether so many of one function follow that its own loop is worth entering.
#[inline(always)]
fn is_stretch(mut pools: impl Iterator<Item = u32>) -> bool {
    let first = pools.next().unwrap_or(0);
    pools.take(5).fold(0, |differences, pool| differences | pool ^ first) == 0
}

/// Resumes `items` until the frame is interrupted.
#[inline(always)]
fn resume_mixed<W, T>(
    pools: &mut [Slot<W>],
    world: &mut W,
    frame: &mut Frame<W>,
    items: &[T],
    due: impl Fn(usize, &T) -> Due,
) {
    // The processor cannot predict these calls, so it at least gets each address a call early.
    let mut resume = pools[due(0, &items[0]).pool as usize].resume_one;
    let mut at = 0;
    while at + 1 < items.len() {
        let (this, next) = (due(at, &items[at]), due(at + 1, &items[at + 1]));
        let now = core::mem::replace(&mut resume, pools[next.pool as usize].resume_one);
        if !now(&mut pools[this.pool as usize], world, frame, this.ticket, this.index) {
            return;
        }
        at += 1;
    }
    let last = due(at, &items[at]);
    resume(&mut pools[last.pool as usize], world, frame, last.ticket, last.index);
}

/// Has each pool load its machines in one go.
fn warm_mixed<W>(pools: &mut [Slot<W>], due: &[Due]) {
    // Each is linked to the one before it in its pool.
    let mut earlier = [u16::MAX; MOST];
    for ((due, earlier), at) in due.iter().zip(&mut earlier).zip(0..) {
        *earlier = core::mem::replace(&mut pools[due.pool as usize].last_due, at);
    }
    for (first, _) in due.iter().zip(earlier).filter(|&(_, earlier)| earlier == u16::MAX) {
        let pool = &mut pools[first.pool as usize];
        let last = core::mem::replace(&mut pool.last_due, u16::MAX);
        pool.warm(due, Some((&earlier, last)));
    }
}
