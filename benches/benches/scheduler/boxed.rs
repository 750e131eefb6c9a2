//! The scheduler to beat: boxed futures, a no-op waker and a timer heap. It has no ids, stop or
//! pause, and does not keep spawn order.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

type Task = Pin<Box<dyn Future<Output = ()>>>;

#[derive(Clone, Copy)]
pub enum Until {
    NextFrame,
    Frames(u32),
    Signal(u32),
}

/// What futures share with their scheduler. They cannot be lent a `&mut`, so it is made of cells.
pub struct Shared {
    pub cells: Vec<Cell<u64>>,
    /// What the future that was polled last waits for.
    pub request: Cell<Until>,
}

impl Shared {
    pub fn add(&self, cell: u32, amount: u64) {
        self.cells[cell as usize].update(|value| value.wrapping_add(amount));
    }

    pub fn wait(&self, until: Until) -> impl Future<Output = ()> + use<> {
        self.request.set(until);
        let mut has_waited = false;
        std::future::poll_fn(move |_| {
            if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}

pub struct Executor {
    pub shared: &'static Shared,
    frame: u32,
    awake: Vec<Task>,
    next: Vec<Task>,
    timers: BinaryHeap<Reverse<(u32, u32)>>,
    beds: Vec<Option<Task>>,
    free_beds: Vec<u32>,
    listeners: Vec<Vec<Task>>,
}

impl Executor {
    pub fn new(size: u32) -> Self {
        let shared = Box::leak(Box::new(Shared {
            cells: vec![Cell::new(0); size as usize],
            request: Cell::new(Until::NextFrame),
        }));
        let (awake, next, timers, beds, free_beds) = Default::default();
        Self {
            shared,
            frame: 0,
            awake,
            next,
            timers,
            beds,
            free_beds,
            listeners: (0..size).map(|_| Vec::new()).collect(),
        }
    }

    pub fn spawn(&mut self, task: impl Future<Output = ()> + 'static) {
        self.awake.push(Box::pin(task));
    }

    pub fn fire(&mut self, signal: u32) {
        self.awake.append(&mut self.listeners[signal as usize]);
    }

    pub fn tick(&mut self) {
        self.frame += 1;
        while let Some(&Reverse((due, bed))) = self.timers.peek()
            && due <= self.frame
        {
            self.timers.pop();
            self.free_beds.push(bed);
            self.awake.extend(self.beds[bed as usize].take());
        }
        for mut task in self.awake.drain(..) {
            if task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
                continue;
            }
            match self.shared.request.get() {
                Until::NextFrame => self.next.push(task),
                Until::Signal(signal) => self.listeners[signal as usize].push(task),
                Until::Frames(count) => {
                    let bed = self.free_beds.pop().unwrap_or(self.beds.len() as u32);
                    self.beds.resize_with(self.beds.len().max(bed as usize + 1), || None);
                    self.beds[bed as usize] = Some(task);
                    self.timers.push(Reverse((self.frame + count, bed)));
                }
            }
        }
        std::mem::swap(&mut self.awake, &mut self.next);
    }
}
