//! The world, and the physics that no script needs to know of.

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

pub const WIDTH: f32 = 560.0;
pub const HEIGHT: f32 = 640.0;
pub const PLAYER_HEALTH: i32 = 10;
/// An enemy that is this far above the screen has left the game.
pub const OUT_OF_SIGHT: f32 = 60.0;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Input {
    pub direction: [f32; 2],
    pub fire: bool,
    pub skip: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ship {
    pub id: u64,
    pub at: [f32; 2],
    pub radius: f32,
    pub health: i32,
    pub is_frozen: bool,
    /// The angle and the speed of each bullet that it has fired in this tick.
    shots: Vec<(Option<f32>, f32)>,
}

/// Finds an enemy's ship for the scripts that know only that.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Enemy(pub u64);

impl Part<Game> for Enemy {
    type Target = Ship;

    fn find<'w>(&self, game: &'w mut Game) -> Option<&'w mut Ship> {
        game.enemies.iter_mut().find(|ship| ship.id == self.0)
    }
}

pub enum Hit {
    Player,
    Wounded(Enemy),
    Killed(Enemy),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Bullet {
    pub at: [f32; 2],
    pub velocity: [f32; 2],
    pub is_friendly: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Game {
    pub input: Input,
    pub input_locked: bool,
    pub player: Ship,
    pub is_flashing: bool,
    pub enemies: Vec<Ship>,
    pub bullets: Vec<Bullet>,
    pub banner: String,
    pub dialogue: String,
    pub score: u32,
    next_id: u64,
}

impl Ship {
    /// With no angle, it aims at the player.
    pub fn shoot(&mut self, angle: Option<f32>, speed: f32) {
        self.shots.push((angle, speed));
    }

    fn is_hit_by(&self, bullet: &Bullet) -> bool {
        (self.at[0] - bullet.at[0]).hypot(self.at[1] - bullet.at[1]) < self.radius + 3.0
    }
}

impl Game {
    pub fn new() -> Self {
        let at = [WIDTH / 2.0, HEIGHT - 60.0];
        let player = Ship { at, radius: 5.0, health: PLAYER_HEALTH, ..Ship::default() };
        Self { player, ..Self::default() }
    }

    pub fn add_enemy(&mut self, at: [f32; 2], radius: f32, health: i32) -> Enemy {
        self.next_id += 1;
        self.enemies.push(Ship { id: self.next_id, at, radius, health, ..Ship::default() });
        Enemy(self.next_id)
    }

    /// Moves the player and the bullets, and gives what those have hit.
    pub fn simulate(&mut self, dt: f32) -> Vec<Hit> {
        for (axis, size) in [WIDTH, HEIGHT].into_iter().enumerate().filter(|_| !self.input_locked) {
            self.player.at[axis] = (self.player.at[axis] + self.input.direction[axis] * 260.0 * dt)
                .clamp(10.0, size - 10.0);
        }
        self.launch_shots();
        let mut hits = Vec::new();
        self.bullets.retain_mut(|bullet| {
            bullet.at = [0, 1].map(|axis| bullet.at[axis] + bullet.velocity[axis] * dt);
            let hit = if bullet.is_friendly {
                self.enemies.iter_mut().find(|ship| ship.is_hit_by(bullet)).map(|ship| {
                    ship.health -= 1;
                    Hit::Wounded(Enemy(ship.id))
                })
            } else {
                self.player.is_hit_by(bullet).then_some(Hit::Player)
            };
            let is_spent = hit.is_some();
            hits.extend(hit);
            !is_spent
                && (0.0..WIDTH).contains(&bullet.at[0])
                && (0.0..HEIGHT).contains(&bullet.at[1])
        });
        for ship in self.enemies.extract_if(.., |ship| ship.health <= 0) {
            self.score += 100;
            hits.push(Hit::Killed(Enemy(ship.id)));
        }
        self.enemies.retain(|ship| ship.at[1] > -OUT_OF_SIGHT);
        hits
    }

    fn launch_shots(&mut self) {
        let [player_x, player_y] = self.player.at;
        for Ship { at, shots, .. } in &mut self.enemies {
            for (angle, speed) in shots.drain(..) {
                let angle = angle.unwrap_or_else(|| (player_y - at[1]).atan2(player_x - at[0]));
                let velocity = [angle.cos() * speed, angle.sin() * speed];
                self.bullets.push(Bullet { at: *at, velocity, is_friendly: false });
            }
        }
    }
}
