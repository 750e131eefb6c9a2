//! All that happens over time.

use std::f32::consts::TAU;

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::{Bullet, Game, HEIGHT, WIDTH};

const BOSS_HEALTH: i32 = 120;

pub fn registry() -> Registry<Game> {
    Registry::new()
        .add("level", level)
        .add("physics", physics)
        .add("gun", gun)
        .add("hurt", hurt)
        .add("drone", drone)
}

pub fn begin() -> Scheduler<Game> {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(physics());
    scheduler.spawn(gun());
    scheduler.spawn(level());
    scheduler
}

#[coroutines]
mod all {
    use super::*;

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    pub fn physics(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>) {
        while game.player.health > 0 {
            let (was_hit, dead) = game.simulate(frame.delta_secs());
            if was_hit {
                frame.restart("hurt", hurt());
            }
            for id in dead {
                frame.stop(Owner(id));
            }
            yield_!();
        }
        game.banner = "Lost. Hold R to rewind".into();
        frame.stop_all();
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    pub fn gun(#[context] game: &mut Game) {
        loop {
            wait_until!(game.input.fire && !game.input_locked);
            game.bullets.push(Bullet {
                at: game.player.at,
                velocity: [0.0, -600.0],
                is_friendly: true,
            });
            yield_!(Wait::seconds(0.12));
        }
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    pub fn hurt(#[context] game: &mut Game) {
        game.player.health -= 1;
        game.is_flashing = true;
        defer! { game.is_flashing = false; }
        yield_!(Wait::seconds(0.8));
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    pub fn level(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>) {
        yield_from!(cutscene(
            ["Control: Drones ahead, pilot.", "Control: Arrows to fly, Space to fire."]
                .map(String::from)
        ));
        for wave in 1..=3u8 {
            yield_from!(announce(format!("Wave {wave}")));
            for place in 0..wave + 2 {
                let id = game.add_enemy(
                    [WIDTH * f32::from(place + 1) / f32::from(wave + 3), -20.0],
                    14.0,
                    2,
                );
                frame.spawn_as(Owner(id), drone(id));
                yield_!(Wait::seconds(0.5));
            }
            wait_until!(game.enemies.is_empty());
        }
        yield_from!(cutscene(
            ["Warden: You broke my toys.", "Warden: Now I break yours."].map(String::from)
        ));
        yield_from!(boss());
        game.bullets.clear();
        game.banner = "You win!".into();
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn announce(#[context] game: &mut Game, text: String) {
        game.banner = text;
        yield_!(Wait::seconds(1.0));
        game.banner.clear();
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn cutscene(#[context] game: &mut Game, lines: [String; 2]) {
        game.input_locked = true;
        game.bullets.clear();
        yield_from!(race(type_out(lines), skip_key()));
        game.input_locked = false;
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn skip_key(#[context] game: &mut Game) {
        wait_until!(game.input.skip);
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn type_out(#[context] game: &mut Game, lines: [String; 2]) {
        for line in lines {
            defer! { game.dialogue.clear(); }
            for letter in line.chars() {
                game.dialogue.push(letter);
                yield_!(Wait::seconds(if ".,:".contains(letter) { 0.25 } else { 0.04 }));
            }
            yield_!(Wait::seconds(1.0));
        }
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn fly(
        #[context] game: &mut Game,
        #[frame] frame: &mut Frame<Game>,
        id: u64,
        to: [f32; 2],
        mut seconds: f32,
    ) {
        while seconds > 0.0
            && let Some(ship) = game.enemy(id)
        {
            let share = (frame.delta_secs() / seconds).min(1.0);
            ship.at = [0, 1].map(|axis| ship.at[axis] + (to[axis] - ship.at[axis]) * share);
            seconds -= frame.delta_secs();
            yield_!();
        }
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    pub fn drone(#[context] game: &mut Game, id: u64) {
        let Some(x) = game.enemy(id).map(|ship| ship.at[0]) else { return };
        for y in [0.2, 0.35, 0.25, 0.45] {
            yield_from!(fly(id, [x, HEIGHT * y], 1.0));
            game.shoot(id, None, 190.0);
            yield_!(Wait::seconds(0.6));
        }
        yield_from!(fly(id, [x, -30.0], 1.0));
        game.enemies.retain(|enemy| enemy.id != id);
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn boss(#[context] game: &mut Game) {
        let id = game.add_enemy([WIDTH / 2.0, -50.0], 36.0, BOSS_HEALTH);
        yield_from!(fly(id, [WIDTH / 2.0, 170.0], 1.5));
        yield_from!(race(worn_down_to(id, BOSS_HEALTH * 2 / 3), rings(id)));
        yield_from!(race(worn_down_to(id, BOSS_HEALTH / 3), spiral(id)));
        yield_from!(race3(worn_down_to(id, 0), join(rings(id), spiral(id)), strafe(id)));
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn worn_down_to(#[context] game: &mut Game, id: u64, health: i32) {
        wait_while!(game.enemy(id).is_some_and(|boss| boss.health > health));
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn rings(#[context] game: &mut Game, id: u64) {
        loop {
            for offset in [0.0, 0.5] {
                (0..20u8).for_each(|spoke| {
                    game.shoot(id, Some((f32::from(spoke) + offset) * TAU / 20.0), 120.0)
                });
                yield_!(Wait::seconds(0.9));
            }
        }
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn spiral(#[context] game: &mut Game, id: u64) {
        let mut angle = 0.0;
        loop {
            angle = (angle + 0.37) % TAU;
            [0.0, 0.5].into_iter().for_each(|arm| game.shoot(id, Some(angle + arm * TAU), 150.0));
            yield_!(Wait::seconds(0.07));
        }
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn strafe(#[context] _: &mut Game, id: u64) {
        loop {
            yield_from!(fly(id, [WIDTH * 0.25, 150.0], 2.5));
            yield_from!(fly(id, [WIDTH * 0.75, 190.0], 2.5));
        }
    }
}

use all::{drone, gun, hurt, level, physics};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pilot_who_cannot_be_hurt_wins_through_a_save_every_second() {
        let (mut scheduler, mut game, registry) = (begin(), Game::new(), registry());
        for frame in 0..60 * 180 {
            (game.player.health, game.input.fire) = (5, true);
            game.player.at[0] = game.enemies.first().map_or(WIDTH / 2.0, |enemy| enemy.at[0]);
            scheduler.tick(&mut game, crate::STEP);
            if frame % 60 == 0 {
                scheduler.restore(
                    &registry
                        .open(&registry.save(&scheduler.snapshot().unwrap()).unwrap())
                        .unwrap(),
                );
            }
        }
        assert_eq!(game.banner, "You win!");
    }
}
