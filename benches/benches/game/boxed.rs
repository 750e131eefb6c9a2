//! The game on boxed futures, with an executor that has only what this game needs. It keeps no
//! order, and has no pausing, clean-up or payloads.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use crate::{Game, Guard, SQUADS, route};

type Boxed = Pin<Box<dyn Future<Output = ()>>>;

/// What futures share with their executor.
#[derive(Default)]
struct Shared {
    guards: Vec<Cell<Guard>>,
    frame: Cell<u32>,
    running: Cell<usize>,
    /// The frame in which the running task wants its next poll.
    due: Cell<u32>,
    /// For each squad, the number of its alarms and the tasks that wait for the next.
    alarms: Vec<(Cell<u32>, RefCell<Vec<usize>>)>,
    spawned: RefCell<Vec<(u32, Boxed)>>,
}

impl Shared {
    fn wait(&self, frames: u32) -> impl Future<Output = ()> {
        let due = self.frame.get() + frames;
        poll_fn(move |_| {
            if self.frame.get() >= due {
                return Poll::Ready(());
            }
            self.due.set(self.due.get().min(due));
            Poll::Pending
        })
    }

    async fn until_alarm(&self, squad: u32, other: impl Future<Output = ()>) {
        let (count, listeners) = &self.alarms[squad as usize];
        let (heard, mut other) = (count.get(), pin!(other));
        listeners.borrow_mut().push(self.running.get());
        poll_fn(|cx| if count.get() > heard { Poll::Ready(()) } else { other.as_mut().poll(cx) })
            .await;
    }

    async fn walk_to(&self, id: u32, to: f32, frames: u32) {
        let guard = &self.guards[id as usize];
        let from = guard.get().x;
        for step in 0..=frames {
            let t = step as f32 / frames as f32;
            guard.set(Guard { x: from + (to - from) * t, ..guard.get() });
            self.wait(u32::from(step < frames)).await;
        }
    }

    async fn patrol(&self, id: u32) {
        loop {
            for (to, walk, rest) in route(id) {
                self.walk_to(id, to, walk).await;
                self.wait(rest).await;
            }
        }
    }

    async fn shot(&self, id: u32) {
        for _ in 0..20 {
            self.guards[id as usize].update(|g| Guard { shots_flown: g.shots_flown + 1, ..g });
            self.wait(1).await;
        }
    }

    async fn brain(&'static self, id: u32) {
        loop {
            self.until_alarm(id % SQUADS, self.patrol(id)).await;
            for _ in 0..3 {
                self.spawned.borrow_mut().push((id, Box::pin(self.shot(id))));
                self.wait(10).await;
            }
        }
    }
}

/// A slot is reused, and a stale wake of it is only a needless poll.
struct Task {
    future: Option<Boxed>,
    owner: u32,
    due: u32,
    polled: u32,
}

pub struct Futures {
    shared: &'static Shared,
    tasks: Vec<Task>,
    free: Vec<usize>,
    owned: Vec<Vec<usize>>,
    awake: Vec<usize>,
    next: Vec<usize>,
    timers: BinaryHeap<Reverse<(u32, usize)>>,
}

impl Futures {
    fn spawn(&mut self, owner: u32, future: Boxed) {
        let task = Task { future: Some(future), owner, due: 0, polled: 0 };
        let slot = self.free.pop().unwrap_or(self.tasks.len());
        match self.tasks.get_mut(slot) {
            Some(vacant) => *vacant = task,
            None => self.tasks.push(task),
        }
        self.owned[owner as usize].push(slot);
        self.awake.push(slot);
    }

    fn poll(&mut self, slot: usize, frame: u32) {
        let task = &mut self.tasks[slot];
        let Some(future) = task.future.as_mut().filter(|_| task.polled < frame) else { return };
        task.polled = frame;
        self.shared.running.set(slot);
        self.shared.due.set(u32::MAX);
        if future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
            task.future = None;
            self.owned[task.owner as usize].retain(|&other| other != slot);
            return self.free.push(slot);
        }
        let due = self.shared.due.get();
        if due == frame + 1 {
            self.next.push(slot);
        } else if due != task.due {
            self.timers.push(Reverse((due, slot)));
        }
        task.due = due;
    }
}

impl Game for Futures {
    fn new(size: u32) -> Self {
        let shared = Box::leak(Box::new(Shared {
            guards: vec![Cell::default(); size as usize],
            alarms: vec![Default::default(); SQUADS as usize],
            ..Shared::default()
        }));
        let (tasks, free, awake, next, timers) = Default::default();
        Self { shared, tasks, free, owned: vec![Vec::new(); size as usize], awake, next, timers }
    }

    fn replace(&mut self, guard: u32) {
        for slot in self.owned[guard as usize].drain(..) {
            self.tasks[slot].future = None;
            self.free.push(slot);
        }
        self.spawn(guard, Box::pin(self.shared.brain(guard)));
    }

    fn alarm(&mut self, squad: u32) {
        let (count, listeners) = &self.shared.alarms[squad as usize];
        count.update(|count| count + 1);
        self.awake.append(&mut listeners.borrow_mut());
    }

    fn tick(&mut self) {
        let shared = self.shared;
        let frame = shared.frame.get() + 1;
        shared.frame.set(frame);
        while let Some(&Reverse((due, slot))) = self.timers.peek()
            && due <= frame
        {
            self.timers.pop();
            self.awake.push(slot);
        }
        while !self.awake.is_empty() {
            (0..self.awake.len()).for_each(|index| self.poll(self.awake[index], frame));
            self.awake.clear();
            shared.spawned.borrow_mut().drain(..).for_each(|(id, shot)| self.spawn(id, shot));
        }
        std::mem::swap(&mut self.awake, &mut self.next);
    }

    fn guards(&self) -> Vec<Guard> {
        self.shared.guards.iter().map(Cell::get).collect()
    }
}
