//! The game, as the guide would have it written.

use std::time::Duration;

use coroutine_runtime::prelude::*;

use crate::{Game, Guard, SQUADS, route};

#[derive(Clone, Copy)]
struct Id(u32);

impl Part<Vec<Guard>> for Id {
    type Target = Guard;

    fn find<'w>(&self, guards: &'w mut Vec<Guard>) -> Option<&'w mut Guard> {
        guards.get_mut(self.0 as usize)
    }
}

#[coroutines]
impl Guard {
    #[coroutine]
    fn walk_to(#[context] &mut self, to: f32, frames: u32) {
        let from = self.x;
        tween!(Wait::frames(frames), |t| self.x = from + (to - from) * t);
    }

    #[coroutine]
    fn patrol(#[context] &mut self, id: Id) {
        loop {
            for (to, walk, rest) in route(id.0) {
                yield_from!(Self::walk_to(to, walk));
                yield_!(Wait::frames(rest));
            }
        }
    }

    #[coroutine]
    fn shot(#[context] &mut self) {
        for _ in 0..20 {
            self.shots_flown += 1;
            yield_!();
        }
    }
}

#[co::coroutine]
fn brain(
    #[context] _: &mut Vec<Guard>,
    #[frame] frame: &mut Frame<Vec<Guard>>,
    id: Id,
    alarm: Channel<()>,
) {
    loop {
        yield_from!(race(alarm.receive(), Guard::patrol(id).on(id)));
        for _ in 0..3 {
            frame.spawn_as(Owner(id.0.into()), Guard::shot().on(id));
            yield_!(Wait::frames(10));
        }
    }
}

pub struct Coroutines {
    scheduler: Scheduler<Vec<Guard>>,
    guards: Vec<Guard>,
    alarms: Vec<Channel<()>>,
}

impl Game for Coroutines {
    fn new(size: u32) -> Self {
        let mut scheduler = Scheduler::new();
        let alarms = (0..SQUADS).map(|_| scheduler.channel()).collect();
        Self { scheduler, guards: vec![Guard::default(); size as usize], alarms }
    }

    fn replace(&mut self, guard: u32) {
        let alarm = self.alarms[(guard % SQUADS) as usize];
        self.scheduler.restart(Owner(guard.into()), brain(Id(guard), alarm));
    }

    fn alarm(&mut self, squad: u32) {
        self.scheduler.send(self.alarms[squad as usize], ());
    }

    fn tick(&mut self) {
        self.scheduler.tick(&mut self.guards, Duration::from_nanos(16_666_667));
    }

    fn guards(&self) -> Vec<Guard> {
        self.guards.clone()
    }
}
