//! All that happens over time.

use std::f32::consts::TAU;
use std::time::Duration;

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::{Bullet, Enemy, Game, HEIGHT, Hit, OUT_OF_SIGHT, Ship, WIDTH};

const BOSS_HEALTH: i32 = 120;

pub fn registry() -> Registry<Game> {
    Registry::new()
        .add("physics", Game::physics)
        .add("gun", Game::gun)
        .add("level", Game::level)
        .add("hurt", Game::hurt)
        .add("hit_stop", Game::hit_stop)
        .add("frost", Game::frost)
        .add("scene", Game::scene)
        .add("drone", |id: Enemy| Ship::drone().on(id))
        .add("boss", |id: Enemy| Ship::boss().on(id))
}

pub fn begin() -> Scheduler<Game> {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(Game::physics());
    scheduler.spawn(Game::gun());
    scheduler.spawn(Game::level());
    scheduler
}

#[coroutines]
impl Game {
    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn physics(#[context] &mut self, #[frame] frame: &mut Frame<Game>) {
        while self.player.health > 0 {
            for hit in self.simulate(frame.delta_secs()) {
                match hit {
                    Hit::Player if self.is_flashing => {}
                    Hit::Player => _ = frame.start(self, Self::hurt()),
                    Hit::Wounded(enemy) => _ = frame.start(self, Self::frost(enemy)),
                    Hit::Killed(enemy) => {
                        frame.stop(Owner(enemy.0));
                        frame.restart("hit_stop", Self::hit_stop());
                    }
                }
            }
            yield_!();
        }
        self.banner = "Lost. Hold R to rewind".into();
        frame.stop_all();
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn gun(#[context] &mut self) {
        loop {
            wait_until!(self.input.fire && !self.input_locked);
            let at = self.player.at;
            self.bullets.push(Bullet { at, velocity: [0.0, -600.0], is_friendly: true });
            yield_!(Wait::seconds(0.12));
        }
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn hurt(#[context] &mut self) {
        self.player.health -= 1;
        self.is_flashing = true;
        defer! { self.is_flashing = false; }
        yield_!(Wait::seconds(0.8));
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn hit_stop(#[frame] frame: &mut Frame<Game>) {
        frame.set_time_scale(0.0);
        defer! { frame.set_time_scale(1.0); }
        yield_!(Wait::realtime(Duration::from_millis(60)));
    }

    /// Slows all of an enemy's scripts for a while.
    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn frost(#[context] &mut self, #[frame] frame: &mut Frame<Game>, enemy: Enemy) {
        let Some(ship @ Ship { is_frozen: false, .. }) = enemy.find(self) else { return };
        ship.is_frozen = true;
        frame.set_time_scale_of(Owner(enemy.0), 0.6);
        yield_!(Wait::seconds(1.0));
        let Some(ship) = enemy.find(self) else { return };
        ship.is_frozen = false;
        frame.set_time_scale_of(Owner(enemy.0), 1.0);
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn level(#[context] &mut self, #[frame] frame: &mut Frame<Game>) {
        yield_from!(Self::cutscene(None));
        for wave in 1..=3u8 {
            self.banner = format!("Wave {wave}");
            yield_!(Wait::seconds(1.0));
            self.banner.clear();
            for place in 1..wave + 3 {
                let x = WIDTH * f32::from(place) / f32::from(wave + 3);
                let drone = self.add_enemy([x, -20.0], 14.0, 3);
                frame.spawn_as(Owner(drone.0), Ship::drone().on(drone));
                yield_!(Wait::seconds(0.5));
            }
            wait_until!(self.enemies.is_empty());
        }
        let boss = self.add_enemy([WIDTH / 2.0, -50.0], 36.0, BOSS_HEALTH);
        yield_from!(Self::cutscene(Some(boss)));
        yield_!(Wait::finished(frame.spawn_as(Owner(boss.0), Ship::boss().on(boss))));
        self.bullets.clear();
        self.banner = "You win!".into();
    }

    /// A skip plays the scene to its end at once, so the boss is where the fight expects it.
    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn cutscene(#[context] &mut self, #[frame] frame: &mut Frame<Game>, boss: Option<Enemy>) {
        let scene = frame.spawn_child(Self::scene(boss));
        yield_from!(race(Wait::finished(scene), wait_until!(self.input.skip)));
        frame.skip(scene);
        yield_!(Wait::finished(scene));
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn scene(#[context] &mut self, boss: Option<Enemy>) {
        self.bullets.clear();
        self.input_locked = true;
        defer! { self.input_locked = false; }
        if let Some(boss) = boss {
            let entrance = Ship::fly([WIDTH / 2.0, 170.0], 3.0).on(boss);
            yield_from!(join(entrance, Self::say("Warden: You broke my toys.")));
            yield_from!(Self::say("Warden: Now I break yours."));
        } else {
            yield_from!(Self::say("Control: Drones ahead, pilot."));
            yield_from!(Self::say("Control: Arrows to fly, Space to fire."));
        }
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn say(#[context] &mut self, line: &str) {
        defer! { self.dialogue.clear(); }
        for letter in line.chars() {
            self.dialogue.push(letter);
            yield_!(Wait::seconds(if ".,:".contains(letter) { 0.25 } else { 0.04 }));
        }
        yield_!(Wait::seconds(1.0));
    }
}

#[coroutines]
impl Ship {
    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn fly(#[context] &mut self, to: [f32; 2], seconds: f32) {
        let from = self.at;
        tween!(Wait::seconds(seconds), |t| {
            self.at = [0, 1].map(|i| from[i] + (to[i] - from[i]) * simple_easing::quad_in_out(t));
        });
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn drone(#[context] &mut self) {
        for y in [0.2, 0.35, 0.25, 0.45] {
            yield_from!(Self::fly([self.at[0], HEIGHT * y], 1.0));
            self.shoot(None, 190.0);
            yield_!(Wait::seconds(0.6));
        }
        yield_from!(Self::fly([self.at[0], -OUT_OF_SIGHT], 1.0));
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn boss(#[context] &mut self) {
        yield_from!(race(Self::rings(), wait_until!(self.health <= BOSS_HEALTH * 2 / 3)));
        yield_from!(race(Self::spiral(), wait_until!(self.health <= BOSS_HEALTH / 3)));
        yield_from!(join3(Self::rings(), Self::spiral(), Self::strafe()));
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn rings(#[context] &mut self) {
        for offset in [0.0, 0.5].into_iter().cycle() {
            for spoke in 0..20u8 {
                self.shoot(Some((f32::from(spoke) + offset) * TAU / 20.0), 120.0);
            }
            yield_!(Wait::seconds(0.9));
        }
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn spiral(#[context] &mut self) {
        for step in (0..17u8).cycle() {
            let angle = f32::from(step) * TAU / 17.0;
            self.shoot(Some(angle), 150.0);
            self.shoot(Some(angle + TAU / 2.0), 150.0);
            yield_!(Wait::seconds(0.07));
        }
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn strafe(#[context] &mut self) {
        loop {
            yield_from!(Self::fly([WIDTH * 0.25, 150.0], 2.5));
            yield_from!(Self::fly([WIDTH * 0.75, 190.0], 2.5));
        }
    }
}
