//! The world, and the physics that no script needs to know of.

use serde::{Deserialize, Serialize};

pub const WIDTH: f32 = 560.0;
pub const HEIGHT: f32 = 640.0;
pub const PLAYER_HEALTH: i32 = 10;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Input {
    pub direction: [f32; 2],
    pub fire: bool,
    pub skip: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ship {
    pub id: u64,
    pub at: [f32; 2],
    pub radius: f32,
    pub health: i32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Bullet {
    pub at: [f32; 2],
    pub velocity: [f32; 2],
    pub is_friendly: bool,
}

#[derive(Clone, Serialize, Deserialize)]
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
    fn is_hit_by(&self, bullet: &Bullet) -> bool {
        (self.at[0] - bullet.at[0]).hypot(self.at[1] - bullet.at[1]) < self.radius + 3.0
    }
}

impl Game {
    pub fn new() -> Self {
        Self {
            input: Input::default(),
            input_locked: false,
            player: Ship {
                id: 0,
                at: [WIDTH / 2.0, HEIGHT - 60.0],
                radius: 5.0,
                health: PLAYER_HEALTH,
            },
            is_flashing: false,
            enemies: Vec::new(),
            bullets: Vec::new(),
            banner: String::new(),
            dialogue: String::new(),
            score: 0,
            next_id: 0,
        }
    }

    pub fn add_enemy(&mut self, at: [f32; 2], radius: f32, health: i32) -> u64 {
        self.next_id += 1;
        self.enemies.push(Ship { id: self.next_id, at, radius, health });
        self.next_id
    }

    pub fn enemy(&mut self, id: u64) -> Option<&mut Ship> {
        self.enemies.iter_mut().find(|enemy| enemy.id == id)
    }

    /// Fires from an enemy. With no angle, at the player.
    pub fn shoot(&mut self, id: u64, angle: Option<f32>, speed: f32) {
        let [player_x, player_y] = self.player.at;
        let Some(&mut Ship { at, .. }) = self.enemy(id) else { return };
        let angle = angle.unwrap_or_else(|| (player_y - at[1]).atan2(player_x - at[0]));
        self.bullets.push(Bullet {
            at,
            velocity: [angle.cos() * speed, angle.sin() * speed],
            is_friendly: false,
        });
    }

    /// Moves the player and the bullets. Gives whether the player was hit, and the enemies that died.
    pub fn simulate(&mut self, dt: f32) -> (bool, Vec<u64>) {
        for (axis, size) in [WIDTH, HEIGHT].into_iter().enumerate().filter(|_| !self.input_locked) {
            self.player.at[axis] = (self.player.at[axis] + self.input.direction[axis] * 260.0 * dt)
                .clamp(10.0, size - 10.0);
        }
        let mut was_hit = false;
        self.bullets.retain_mut(|bullet| {
            bullet.at = [0, 1].map(|axis| bullet.at[axis] + bullet.velocity[axis] * dt);
            let is_spent = if bullet.is_friendly {
                self.enemies
                    .iter_mut()
                    .find(|enemy| enemy.is_hit_by(bullet))
                    .map(|enemy| enemy.health -= 1)
                    .is_some()
            } else {
                self.player.is_hit_by(bullet)
            };
            was_hit |= is_spent && !bullet.is_friendly;
            !is_spent
                && (0.0..WIDTH).contains(&bullet.at[0])
                && (0.0..HEIGHT).contains(&bullet.at[1])
        });
        let dead: Vec<_> =
            self.enemies.extract_if(.., |enemy| enemy.health <= 0).map(|enemy| enemy.id).collect();
        self.score += 100 * dead.len() as u32;
        (was_hit && !self.is_flashing, dead)
    }
}
