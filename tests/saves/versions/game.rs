// A game whose scripts the patch test fills in.

use coroutine_runtime::Save;
use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

type Log = Vec<String>;

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn quest(#[context] log: &mut Log) { QUEST }

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn bonus(amount: i32) -> i32 { BONUS }

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn after(#[context] log: &mut Log, wait: Wait, label: String) {
    yield_!(wait);
    log.push(label);
}

fn play(scheduler: &mut Scheduler<Log>, ticks: u32) -> Log {
    let mut log = Log::new();
    (0..ticks).for_each(|_| scheduler.tick(&mut log, Default::default()));
    log
}

fn main() {
    let (command, mut scheduler) = (std::env::args().nth(1).unwrap(), Scheduler::new());
    let registry = Registry::new().add("after", after);
    let registry = if command == "restart" { registry.add_restartable("quest", quest) } else { registry.add("quest", quest) };
    if command == "save" {
        let id = scheduler.spawn(quest());
        scheduler.spawn(after(Wait::finished(id), "waiter".into()));
        scheduler.spawn(after(Wait::frames(6), "other".into()));
        play(&mut scheduler, 4);
        let save = registry.save(&scheduler.snapshot().unwrap()).unwrap();
        std::fs::write("save.json", serde_json::to_vec(&save).unwrap()).unwrap();
        return std::fs::write("save.bin", postcard::to_allocvec(&save).unwrap()).unwrap();
    }
    let save: Save = serde_json::from_slice(&std::fs::read("save.json").unwrap()).unwrap();
    assert_eq!(save, postcard::from_bytes(&std::fs::read("save.bin").unwrap()).unwrap());
    let (snapshot, refused) = registry.open_lenient(&save).unwrap();
    assert_eq!(registry.open(&save).is_err_and(|error| error.to_string().contains("`quest`")), !refused.is_empty());
    refused.iter().for_each(|refused| print!("refused `{}`; then ", refused.key));
    scheduler.restore(&snapshot);
    println!("{:?}", play(&mut scheduler, 40));
}
