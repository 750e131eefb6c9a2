//! Saves in the middle of a cutscene, and goes on in a second process.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use coroutine_runtime::Save;
use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct Game {
    frame: u32,
    text: String,
    input_locked: bool,
    history: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct SaveFile {
    game: Game,
    coroutines: Save,
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn say(#[context] game: &mut Game, line: String) {
    for letter in line.chars() {
        game.text.push(letter);
        yield_!(Wait::seconds(0.05));
    }
    game.history.push(format!("frame {}: {}", game.frame, std::mem::take(&mut game.text)));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn cutscene(#[context] game: &mut Game, lines: Vec<String>) {
    game.input_locked = true;
    defer! { game.input_locked = false; }
    for line in lines {
        yield_from!(say(line));
        yield_!(Wait::seconds(0.5), label = "between_lines");
    }
}

fn registry() -> Registry<Game> {
    Registry::new().add("cutscene", cutscene)
}

fn new_game() -> (Scheduler<Game>, Game) {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(cutscene(
        ["Halt!", "Who goes there?", "Ah, it is you, Zoë."].map(String::from).into(),
    ));
    (scheduler, Game::default())
}

fn play(scheduler: &mut Scheduler<Game>, game: &mut Game, last_frame: u32) {
    while !scheduler.is_empty() && game.frame < last_frame {
        game.frame += 1;
        scheduler.tick(game, Duration::from_secs(1) / 60);
    }
}

fn save_and_hand_over() -> Result<(), Box<dyn Error>> {
    let (mut scheduler, mut game) = new_game();
    play(&mut scheduler, &mut game, 70);
    println!("process {} saves with {:?} on screen", std::process::id(), game.text);
    let file = SaveFile { game, coroutines: registry().save(&scheduler.snapshot()?)? };
    let path = env::temp_dir().join(format!("cutscene-{}.json", std::process::id()));
    fs::write(&path, serde_json::to_string_pretty(&file)?)?;
    let status = Command::new(env::current_exe()?).arg(&path).status()?;
    fs::remove_file(&path)?;
    status.success().then_some(()).ok_or_else(|| "the second process failed".into())
}

fn load_and_finish(path: &Path) -> Result<(), Box<dyn Error>> {
    let SaveFile { mut game, coroutines } = serde_json::from_str(&fs::read_to_string(path)?)?;
    let mut scheduler = Scheduler::new();
    scheduler.restore(&registry().open(&coroutines)?);
    println!("process {} goes on from frame {}", std::process::id(), game.frame);
    play(&mut scheduler, &mut game, u32::MAX);
    println!("{}", game.history.join("\n"));

    let (mut scheduler, mut unsaved) = new_game();
    play(&mut scheduler, &mut unsaved, u32::MAX);
    if (game.frame, &game.history, game.input_locked) != (unsaved.frame, &unsaved.history, false) {
        return Err("the game went otherwise than one that was never saved".into());
    }
    println!("just as in a game that was never saved");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    env::args_os().nth(1).map_or_else(save_and_hand_over, |path| load_and_finish(path.as_ref()))
}
