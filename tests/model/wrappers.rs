//! A script hears the same things and keeps the same time, whatever it is wrapped in.

use std::time::Duration;

use coroutine_runtime::Strand;
use coroutine_runtime::prelude::*;
use coroutine_tasks::{Sequence, Task, TaskTree};

use crate::plan::Dice;

const TICK: Duration = Duration::from_millis(20);

struct Stage {
    tick: u32,
    /// What the script has heard, and at which tick.
    heard: Vec<(u32, String)>,
    signals: [Signal; 2],
    channels: [Channel<u32>; 2],
}

type Boxed = BoxedScript<'static, Stage>;

fn wait(stage: &Stage, dice: &mut Dice) -> Wait {
    let length = Duration::from_millis([7, 20, 33, 50, 130][dice.below(5)]);
    match dice.below(9) {
        0 => Wait::frames(dice.below(4) as u32),
        1 => Wait::realtime(length),
        2 => Wait::fixed_update(),
        3 => Wait::end_of_frame(),
        4 | 5 => Wait::signal(stage.signals[dice.below(2)]),
        _ => Wait::duration(length),
    }
}

/// Noise is the same kind of script, but nobody writes down what it hears.
#[co::coroutine]
fn script(#[context] stage: &mut Stage, mut dice: Dice, steps: u32, is_noise: bool) {
    for _ in 0..steps {
        let (first, second) = (wait(stage, &mut dice), wait(stage, &mut dice));
        let [near, far] = [0, 1].map(|_| stage.channels[dice.below(2)]);
        let heard = match dice.below(11) {
            0 | 1 => format!("{:?}", yield_!(first)),
            2 | 3 => format!("{:?}", yield_from!(near.receive())),
            4 => format!("{:?}", yield_from!(race3(near.receive(), first, second))),
            5 => format!("{:?}", yield_from!(race3(first, near.receive(), far.receive()))),
            6 => format!("{:?}", yield_from!(join(first, second))),
            7 => {
                format!("{:?}", yield_from!(timeout(TICK * 3, join(near.receive(), far.receive()))))
            }
            8 => format!("{:?}", yield_from!(fixed_step(TICK / 3, Wait::duration(TICK * 2)))),
            9 => {
                let mut all = Vec::new();
                tween!(Wait::duration(TICK * 5 / 2), |t| all.push(t));
                format!("{all:?}")
            }
            _ => {
                subscribe!(near);
                yield_!(first);
                format!("{:?}", yield_from!(race(near.receive(), second)))
            }
        };
        stage.heard.extend((!is_noise).then_some((stage.tick, heard)));
    }
}

#[co::coroutine]
fn discard(#[context] _: &mut Stage, machine: impl Script<Stage>) {
    _ = yield_from!(machine);
}

#[derive(Clone)]
struct Whole;

impl Part<Stage> for Whole {
    type Target = Stage;

    fn find<'w>(&self, stage: &'w mut Stage) -> Option<&'w mut Stage> {
        Some(stage)
    }
}

fn wrap(inner: Boxed, dice: &mut Dice) -> Boxed {
    let mut noise = |steps| script(dice.fork(), steps, true).boxed();
    let (endless, short) = (noise(u32::MAX), noise(3));
    let mut crowd: Vec<_> = (0..40).map(|_| noise(u32::MAX)).collect();
    let tree = |root: Task<Stage>, add: &mut dyn FnMut(&coroutine_tasks::TaskRef<Stage>)| {
        let tree = TaskTree::new(root);
        add(&tree.root());
        discard(tree).boxed()
    };
    match dice.below(15) {
        0 => discard(race(inner, endless)).boxed(),
        1 => discard(race(endless, inner)).boxed(),
        2 => discard(join(short, inner)).boxed(),
        3 => discard(join3(inner, short, Wait::next_frame())).boxed(),
        4 => discard(timeout(Duration::from_secs(999), inner)).boxed(),
        5 => fixed_step(TICK, inner).boxed(),
        6 => Strand::new(inner).boxed(),
        7 => {
            let mut inner = Some(inner);
            Sequence::new().run(move |_| inner.take().unwrap()).boxed()
        }
        wide @ (8 | 9) => {
            crowd.insert(dice.below(41), inner);
            if wide == 8 {
                discard(race_all(crowd)).boxed()
            } else {
                discard(join_all(crowd)).boxed()
            }
        }
        10 => tree(Task::once("body", inner), &mut |_| {}),
        11 => discard(inner.on(Whole)).boxed(),
        how => {
            let (inner, noise) =
                (Task::once("inner", inner), Task::once("noise", endless).background());
            let root = if how == 14 {
                Task::new("root").fixed_step_for_subtree(TICK)
            } else {
                Task::new("root")
            };
            tree(root, &mut |root| match how {
                12 => _ = root.also(noise.clone()).also(inner.clone()),
                _ => _ = root.then(Task::new("first")).then(inner.clone()).also(noise.clone()),
            })
        }
    }
}

fn play(seed: u64, depth: usize) -> Vec<(u32, String)> {
    let (mut scheduler, mut dice) = (Scheduler::new(), Dice(seed));
    let (signals, channels) =
        ([(); 2].map(|()| scheduler.signal()), [(); 2].map(|()| scheduler.channel()));
    let mut stage = Stage { tick: 0, heard: Vec::new(), signals, channels };
    let (script, mut wrappers) = (script(dice.fork(), 60, false).boxed(), dice.fork());
    let id = scheduler.spawn((0..depth).fold(script, |inner, _| wrap(inner, &mut wrappers)));
    for tick in 0..200 {
        stage.tick = tick;
        scheduler.tick(&mut stage, TICK);
        for _ in 0..dice.below(5) {
            match dice.below(24) {
                0..=4 => scheduler.fire(signals[dice.below(2)]),
                5..=14 => scheduler.send(channels[dice.below(2)], dice.below(1_000) as u32),
                15..=17 => scheduler.fixed_tick(&mut stage, TICK),
                18 | 19 => scheduler.end_of_frame(&mut stage),
                20 => scheduler.pause(id),
                _ => scheduler.resume(id),
            }
        }
    }
    stage.heard
}

#[test]
fn a_script_hears_the_same_at_the_same_ticks_whatever_it_is_wrapped_in() {
    let games = std::env::var("WRAPPED_GAMES").map_or(300, |count| count.parse().unwrap());
    for seed in 0..games {
        let (bare, depth) = (play(seed, 0), 1 + seed as usize % 6);
        assert!(bare.len() > 5, "seed {seed} tests next to nothing");
        let wrapped = play(seed, depth);
        let same = bare.iter().zip(&wrapped).take_while(|(bare, wrapped)| bare == wrapped).count();
        assert_eq!(
            wrapped.get(same),
            bare.get(same),
            "seed {seed}, after {:?}",
            &bare[same.saturating_sub(3)..same]
        );
    }
}
