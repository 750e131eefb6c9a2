//! A countdown, an explosion and a fade beside parallel movement, changed while they run.

use std::time::Duration;

use coroutine_runtime::prelude::*;
use coroutine_tasks::{Sequence, Task, TaskTree};

#[derive(Default)]
struct Game {
    frame: u32,
    ship_x: f32,
    alpha: f32,
}

impl Game {
    fn say(&self, what: impl std::fmt::Display) {
        println!("{:>4.2} s  {what}", f64::from(self.frame) / 4.0);
    }
}

#[co::coroutine]
#[derive(Debug)]
fn countdown(#[context] game: &mut Game, from: u32) {
    for number in (1..=from).rev() {
        game.say(number);
        yield_!(Wait::seconds(1.0));
    }
}

fn narrated(task: Task<Game>) -> Task<Game> {
    task.on_suspend(|game, task| game.say(format!("{} is suspended", task.name())))
        .on_resume(|game, task| game.say(format!("{} goes on", task.name())))
        .on_cancel(|game, task| game.say(format!("{} is cancelled", task.name())))
        .on_all_finished(|game, task| game.say(format!("{} is over", task.name())))
}

fn main() {
    let fade = Task::update("fade", |game: &mut Game, dt| {
        game.alpha += dt.as_secs_f32();
        game.alpha >= 1.0
    });
    let drift = Task::update("drift", |game: &mut Game, dt| {
        game.ship_x += dt.as_secs_f32();
        false
    });
    let siren =
        Sequence::new().then(|game: &mut Game| game.say("(siren)")).wait_seconds(1.5).forever();

    let tree = TaskTree::new(narrated(Task::new("self-destruct")));
    let root = tree.root();
    root.then(narrated(Task::run("countdown", |_| countdown(3))))
        .then(Task::action("explosion", |game: &mut Game| game.say("BOOM")))
        .then(narrated(fade))
        .also(narrated(drift.fixed_step(Duration::from_millis(100)).background()))
        .also(narrated(Task::new("alarm")));
    root.last().also(narrated(Task::once("siren", siren)));

    let (mut scheduler, mut game) = (Scheduler::new(), Game::default());
    scheduler.spawn_named("finale", tree);
    while !scheduler.is_empty() {
        game.frame += 1;
        match game.frame {
            7 => _ = root.now(narrated(Task::seconds(1.0).named("last words"))),
            13 => root.find("alarm").expect("the alarm is ringing").cancel(),
            _ => {}
        }
        scheduler.tick(&mut game, Duration::from_millis(250));
        if [1, 8, 14].contains(&game.frame) {
            println!("\n{}", scheduler.inspect());
        }
    }
    game.say(format!("the ship has drifted {:.1} m", game.ship_x));
}
