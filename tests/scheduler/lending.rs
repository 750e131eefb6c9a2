//! Loans under combinators, stops, panics and snapshots.

use std::time::Duration;

use coroutine_runtime::prelude::*;

const FRAME: Duration = Duration::from_millis(10);

#[derive(Clone, Default)]
struct Game {
    log: Vec<String>,
    players: Vec<Player>,
}

#[derive(Clone, Default)]
struct Player {
    x: i32,
    said: Vec<String>,
}

#[derive(Clone)]
struct Id(usize);

impl Part<Game> for Id {
    type Target = Player;

    fn find<'w>(&self, game: &'w mut Game) -> Option<&'w mut Player> {
        game.players.get_mut(self.0)
    }
}

#[coroutines]
impl Player {
    #[coroutine]
    #[derive(Clone)]
    fn dash(&mut self, steps: i32) {
        defer! { self.said.push("stopped".into()); }
        for _ in 0..steps {
            self.x += 1;
            yield_!();
        }
    }

    #[coroutine]
    #[derive(Clone)]
    fn speak(#[context] &mut self, text: &str) {
        yield_!();
        self.said.push(text.into());
    }
}

#[co::coroutine]
#[derive(Clone)]
fn count(#[context] _: &mut Game, marks: &mut Vec<u32>, to: u32) -> Result<u32, String> {
    defer! { marks.push(99); }
    for mark in 0..to {
        marks.push(mark);
        yield_!();
        assert!(to != 13, "unlucky");
    }
    if to == 1 { Err("too few".into()) } else { Ok(to) }
}

fn play(script: impl Script<Game> + 'static) -> Game {
    let mut game = Game { players: vec![Player::default(); 2], ..Game::default() };
    let mut scheduler = Scheduler::new();
    scheduler.set_fault_handler(|_, _| {});
    scheduler.spawn(script);
    for _ in 0..100 {
        // The machine moves to another place before each tick.
        let snapshot = scheduler.snapshot().unwrap();
        scheduler.restore(&snapshot);
        scheduler.tick(&mut game, FRAME);
    }
    assert!(scheduler.is_empty());
    game
}

#[test]
fn the_loser_of_a_race_cleans_up_with_its_loan() {
    #[co::coroutine]
    #[derive(Clone)]
    fn scene(#[context] game: &mut Game) {
        let (mut short, mut long) = (Vec::new(), Vec::new());
        _ = yield_from!(race(count(&mut long, 9), count(&mut short, 2)));
        _ = yield_from!(timeout(FRAME, fixed_step(FRAME / 2, count(&mut short, 9))));
        game.log.push(format!("{long:?} {short:?}"));
    }
    assert_eq!(play(scene()).log, ["[0, 1, 2, 99] [0, 1, 99, 0, 1, 2, 3, 99]"]);
}

#[test]
fn a_place_in_the_world_is_lent_beside_branches_that_use_the_world() {
    #[co::coroutine]
    #[derive(Clone)]
    fn scene(#[context] game: &mut Game, who: usize) {
        let mut marks = Vec::new();
        yield_from!(race(game.players[who].dash(9), wait_until!(matches!(game.players[who].x, 3))));
        _ = yield_from!(join(game.players[0].dash(2), count(&mut marks, 2)));
        let line = format!("{marks:?}");
        yield_from!(Player::speak(&line).on(Id(0)));
    }
    let players = play(scene(1)).players;
    assert_eq!((players[0].x, players[1].x), (2, 3));
    assert_eq!(players[0].said, ["stopped", "[0, 1, 99]"]);
    assert_eq!(players[1].said, ["stopped"]);
}

#[test]
fn a_condition_that_is_a_branch_may_change_its_locals() {
    #[co::coroutine]
    #[derive(Clone)]
    fn scene(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>, names: Vec<String>) {
        let (mut waited, last) = (Duration::ZERO, &names[1]);
        yield_from!(join(
            wait_while!({
                waited += frame.delta();
                waited < FRAME * last.len() as u32
            }),
            Wait::next_frame()
        ));
        game.log.push(format!("{waited:?}"));
    }
    assert_eq!(play(scene(vec!["a".into(), "abc".into()])).log, ["30ms"]);
}

#[test]
fn a_parent_cleans_up_after_a_panic_in_a_child_that_borrows() {
    #[co::coroutine]
    #[derive(Clone)]
    fn scene(#[context] game: &mut Game) {
        let mut marks = Vec::new();
        defer! { game.log.push(format!("{marks:?}")); }
        _ = yield_from!(count(&mut marks, 13));
    }
    assert_eq!(play(scene()).log, ["[0]"]);
}

#[test]
fn try_join_ends_at_the_first_error() {
    #[co::coroutine]
    #[derive(Clone)]
    fn scene(#[context] game: &mut Game) {
        for (first, second) in [(2, 3), (1, 5), (5, 1), (0, 1)] {
            let (mut a, mut b) = (Vec::new(), Vec::new());
            let both = yield_from!(try_join(count(&mut a, first), count(&mut b, second)));
            game.log.push(format!("{both:?} {a:?} {b:?}"));
        }
    }
    let expected = [
        "Ok((2, 3)) [0, 1, 99] [0, 1, 2, 99]",
        "Err(\"too few\") [0, 99] [0, 99]",
        "Err(\"too few\") [0, 1, 99] [0, 99]",
        "Err(\"too few\") [99] [0, 99]",
    ];
    assert_eq!(play(scene()).log, expected);
}

#[test]
fn lists_of_branches_come_from_iterators() {
    #[co::coroutine]
    #[derive(Clone)]
    fn scene(#[context] game: &mut Game) {
        let ends = yield_from!(join_all((0..3).map(|id| Player::speak("hi").on(Id(id)))));
        let (first, ()) = yield_from!(race_all([3, 1].into_iter().map(Wait::frames)));
        game.log.push(format!("{ends:?} {first}"));
    }
    assert_eq!(play(scene()).log, ["[Some(()), Some(()), None] 1"]);
}

#[test]
fn coroutines_for_any_world_lend_through_several_levels() {
    #[co::coroutine]
    fn count(steps: &mut u32) {
        yield_!();
        *steps += 1;
    }
    #[co::coroutine]
    fn twice(steps: &mut u32) {
        yield_from!(count(steps));
        yield_from!(count(steps));
    }
    #[co::coroutine]
    fn counted() -> u32 {
        let mut steps = 0;
        yield_from!(twice(&mut steps));
        steps
    }
    #[co::coroutine]
    fn report<W: Extend<u32>>(#[context] log: &mut W) {
        log.extend([yield_from!(counted())]);
    }
    let (mut scheduler, mut log) = (Scheduler::new(), Vec::new());
    scheduler.spawn(report());
    (0..3).for_each(|_| scheduler.tick(&mut log, FRAME));
    assert_eq!(log, [2]);
}
