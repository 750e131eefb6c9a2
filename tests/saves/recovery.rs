//! What a game can do about a patch that gets a save refused.

use coroutine_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::restored;
use crate::support::{Game, Rig};

/// Declares `quest` and `fight`, with these waits in the two acts of the quest.
macro_rules! build {
    ($module:ident, $first:expr, $second:expr) => {
        mod $module {
            use super::*;

            #[co::coroutine]
            #[derive(Clone, Serialize, Deserialize)]
            pub fn quest(#[context] game: &mut Game, reward: u32) {
                game.note("begin");
                yield_!($first);
                yield_from!(checkpoint(), label = "act_two");
                game.note("two");
                _ = yield_from!(timeout(std::time::Duration::MAX, fight()));
                game.note(reward);
            }

            #[co::coroutine]
            #[derive(Clone, Serialize, Deserialize)]
            fn fight(#[context] game: &mut Game) {
                defer! { game.note("unlock"); }
                yield_!($second);
            }

            pub fn registry() -> Registry<Game> {
                Registry::new().add_recoverable("quest", quest)
            }
        }
    };
}
build!(shipped, Wait::frames(2), Wait::frames(2));
build!(tuned, Wait::frames(3), Wait::frames(3));
build!(patched, Wait::next_frame(), Wait::next_frame());

/// Whether the refused quest had clean-up pending, and its notes from there on.
fn recovered_after(ticks: u32) -> (bool, String) {
    let mut rig = Rig::with(recoverable(shipped::quest(7)));
    rig.run(ticks);
    let save = shipped::registry().save(&rig.scheduler.snapshot().unwrap()).unwrap();
    assert!(tuned::registry().open(&save).is_ok() && patched::registry().open(&save).is_err());
    let (snapshot, refused) = patched::registry().open_lenient(&save).unwrap();
    assert!(refused.len() == 1 && refused[0].restarted);
    (refused[0].had_clean_up, restored(&snapshot, Game::default()).run(9))
}

#[test]
fn a_refused_script_restarts_with_its_arguments() {
    assert_eq!(recovered_after(1), (false, "1:begin 3:two 4:unlock 4:7".into()));
}

#[test]
fn a_refused_script_goes_back_to_its_checkpoint() {
    assert_eq!(recovered_after(4), (true, "1:two 2:unlock 2:7".into()));
}

#[test]
fn an_outline_tells_which_yields_a_patch_loses() {
    let outline = serde_json::to_string(&shipped::registry().outline()).unwrap();
    let outline = serde_json::from_str(&outline).unwrap();
    assert_eq!(tuned::registry().lost_yields(&outline), []);
    let lost = patched::registry().lost_yields(&outline);
    assert_eq!(lost.iter().map(|lost| &lost.function).collect::<Vec<_>>(), ["fight", "quest"]);
    assert!(lost[0].to_string().starts_with("a save of `quest` is refused at tests"));
    assert_eq!(Registry::<Game>::new().lost_yields(&outline).len(), 6);
}
