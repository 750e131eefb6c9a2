//! Plays a small headless level at ten frames a second, and prints its timeline.

use std::time::Duration;

use coroutine_runtime::prelude::*;

#[derive(Default)]
struct Game {
    frame: u32,
    player_x: f32,
    health: i32,
    enemies: u32,
    has_key: bool,
    input_locked: bool,
}

impl Game {
    fn say(&self, what: impl std::fmt::Display) {
        println!("{:>4.1} s  {what}", f64::from(self.frame) / 10.0);
    }
}

#[co::coroutine]
fn countdown(#[context] game: &mut Game) {
    for number in (1..=3).rev() {
        game.say(format!("{number}..."));
        yield_!(Wait::seconds(0.5));
    }
    game.say("go!");
}

#[co::coroutine]
fn damage_flash(#[context] game: &mut Game, damage: i32) {
    game.health -= damage;
    game.say(format!("hit: the screen turns red, health {}", game.health));
    defer! { game.say("the red clears"); }
    yield_!(Wait::seconds(0.2));
}

#[co::coroutine]
fn spawn_waves(#[context] game: &mut Game, waves: u32) {
    for wave in 1..=waves {
        for _ in 0..wave {
            game.enemies += 1;
            game.say(format!("wave {wave}: enemy {} appears", game.enemies));
            yield_!(Wait::seconds(0.3));
        }
        yield_!(Wait::seconds(1.0));
    }
}

#[co::coroutine]
fn guard(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>, mut x: f32) {
    let mut direction = 1.0;
    while (game.player_x - x).abs() > 3.0 {
        direction = -direction;
        x += direction;
        game.say(format!("the guard patrols to {x}"));
        yield_!(Wait::seconds(0.6));
    }
    game.say("the guard gives chase");
    while (game.player_x - x).abs() > 0.5 {
        x += (game.player_x - x).signum() * 4.0 * frame.delta_secs();
        yield_!();
    }
    frame.restart("flash", damage_flash(25));
}

#[co::coroutine]
fn walk_to(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>, to: f32, seconds: f32) {
    let (from, mut elapsed) = (game.player_x, 0.0);
    while elapsed < seconds {
        yield_!();
        elapsed += frame.delta_secs();
        game.player_x = from + (to - from) * (elapsed / seconds).min(1.0);
    }
    game.say(format!("the player reaches {to}"));
}

struct Door {
    name: &'static str,
}

#[coroutines]
impl Door {
    #[coroutine]
    fn open(self, #[context] game: &mut Game) {
        game.input_locked = true;
        defer! {
            game.input_locked = false;
            game.say("the player has control again");
        }
        game.say(format!("cutscene: the camera turns to the {}", self.name));
        yield_!(Wait::seconds(0.5));
        game.say(format!("the {} creaks open", self.name));
        yield_!(Wait::frames(4));
    }
}

enum Node {
    Say(&'static str),
    GiveKey,
    /// Goes to this node if the player has the key.
    IfKey(usize),
    Pause(f32),
}

/// Gives the next node. Only a pause takes any time.
#[co::coroutine]
fn run_node(#[context] game: &mut Game, node: &'static Node, index: usize) -> usize {
    match node {
        Node::Say(line) => game.say(line),
        Node::GiveKey => game.has_key = true,
        Node::IfKey(target) if game.has_key => return *target,
        Node::IfKey(_) => {}
        Node::Pause(seconds) => yield_!(Wait::seconds(*seconds)),
    }
    index + 1
}

#[co::coroutine]
fn run_graph(#[context] game: &mut Game, nodes: &'static [Node]) {
    let (first_frame, mut index) = (game.frame, 0);
    while let Some(node) = nodes.get(index) {
        index = yield_from!(run_node(node, index));
    }
    game.say(format!("graph: done after {} frames", game.frame - first_frame));
}

static CHEST: [Node; 5] = [
    Node::Say("graph: the chest opens"),
    Node::GiveKey,
    Node::IfKey(4),
    Node::Pause(9.0),
    Node::Say("graph: a key!"),
];

#[co::coroutine]
fn level(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>) {
    yield_from!(countdown());
    let waves = frame.spawn(spawn_waves(2));
    frame.spawn_named("guard", guard(10.0));
    yield_from!(walk_to(7.0, 1.5));
    wait_until!(game.health < 100);
    yield_from!(run_graph(&CHEST));
    yield_from!(ended(waves));
    yield_from!(Door { name: "north gate" }.open());
    game.say("level complete");
}

fn main() {
    let (mut scheduler, mut game) = (Scheduler::new(), Game { health: 100, ..Game::default() });
    scheduler.start(&mut game, level());
    while !scheduler.is_empty() {
        game.frame += 1;
        scheduler.tick(&mut game, Duration::from_millis(100));
    }
    assert!(game.has_key && !game.input_locked && game.enemies == 3 && game.health == 75);
}
