//! Random changes to a tree between ticks, against a naive tree that counts frames down.
//! A body that waits for a signal or an event has frames for ever, until that comes.
//! Now and then the tree goes through a snapshot or a save.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use coroutine_runtime::prelude::*;
use coroutine_tasks::{RegisterTasks, Task, TaskRef, TaskTree};
use serde::{Deserialize, Serialize};

use crate::noted;
use crate::support::*;

#[derive(Default)]
struct Node {
    frames_left: u32,
    endless: bool,
    background: bool,
    queue_beside_body: bool,
    started: bool,
    body_done: bool,
    /// `'-'` or `'x'`, once it has been told to end.
    doom: Option<char>,
    ended: bool,
    suspensions: u32,
    interrupted: bool,
    children: Vec<usize>,
    /// With the call that added each.
    queue: VecDeque<(u8, usize)>,
    arrivals: Vec<usize>,
    stack: Vec<usize>,
    parallel: Vec<usize>,
}

const THEN: u8 = 0;
const NOW: u8 = 1;
const ALSO: u8 = 2;
const THEN_ALSO: u8 = 3;

struct Naive {
    nodes: Vec<Node>,
    game: Game,
}

impl Naive {
    fn doom(&mut self, id: usize, mark: char) {
        if self.nodes[id].doom.is_none() {
            self.nodes[id].doom = Some(mark);
            self.nodes[id].children.clone().into_iter().for_each(|child| self.doom(child, mark));
        }
    }

    fn end(&mut self, id: usize) {
        let node = &mut self.nodes[id];
        if std::mem::replace(&mut node.ended, true) || !node.started {
            return;
        }
        let (children, mark, body_done): (Vec<_>, _, _) = (
            node.stack.iter().rev().chain(&node.parallel).copied().collect(),
            node.doom.unwrap(),
            node.body_done,
        );
        children.into_iter().for_each(|child| self.end(child));
        if mark == '-' && !body_done {
            self.game.note(format!(".{id}"));
        }
        self.game.note(format!("{mark}{id}"));
    }

    fn suspend(&mut self, id: usize, by: i32) {
        let node = &mut self.nodes[id];
        if node.started && !node.ended {
            node.suspensions = node.suspensions.strict_add_signed(by);
            if node.suspensions == u32::from(by > 0) && node.doom.is_none() {
                self.game.note(format!("{}{id}", if by > 0 { '<' } else { '>' }));
            }
            self.nodes[id].children.clone().into_iter().for_each(|child| self.suspend(child, by));
        }
    }

    fn interrupt(&mut self, id: usize, interrupted: bool) {
        if std::mem::replace(&mut self.nodes[id].interrupted, interrupted) != interrupted {
            self.suspend(id, if interrupted { 1 } else { -1 });
        }
    }

    /// Whether it is still running.
    fn step(&mut self, id: usize) -> bool {
        if self.nodes[id].doom.is_none() {
            self.advance(id);
        }
        if self.nodes[id].doom.is_some() {
            self.end(id);
        }
        !self.nodes[id].ended
    }

    fn advance(&mut self, id: usize) {
        let is_active = self.nodes[id].suspensions == 0;
        if !std::mem::replace(&mut self.nodes[id].started, true) {
            self.game.note(format!("+{id}"));
        }
        if is_active
            && self.nodes[id].frames_left == 0
            && !std::mem::replace(&mut self.nodes[id].body_done, true)
        {
            self.game.note(format!(".{id}"));
        }
        let mut queue = std::mem::take(&mut self.nodes[id].queue);
        queue.retain(|&(_, child)| self.nodes[child].doom.is_none());
        let is_open = is_active && (self.nodes[id].body_done || self.nodes[id].queue_beside_body);
        loop {
            let top = self.nodes[id].stack.last().copied();
            match queue.pop_front_if(|(how, child)| {
                is_open && top.is_none_or(|top| *how == NOW && *child > top)
            }) {
                Some((THEN_ALSO, child)) => {
                    self.nodes[id].parallel.push(child);
                    continue;
                }
                Some((_, child)) => {
                    top.into_iter().for_each(|top| self.interrupt(top, true));
                    self.nodes[id].stack.push(child);
                }
                None => {}
            }
            let Some(&top) = self.nodes[id].stack.last() else { break };
            self.interrupt(top, false);
            if self.step(top) {
                break;
            }
            self.nodes[id].stack.pop();
        }
        let node = &mut self.nodes[id];
        node.parallel
            .extend(node.arrivals.drain(..if is_active { node.arrivals.len() } else { 0 }));
        let (mut parallel, mut stack) = (node.parallel.clone(), node.stack.clone());
        parallel.retain(|&child| self.step(child));
        stack.retain(|&child| !self.nodes[child].interrupted || self.step(child));
        let blocks = parallel
            .iter()
            .chain(queue.iter().map(|(_, child)| child))
            .any(|&child| !self.nodes[child].background);
        let node = &mut self.nodes[id];
        let is_over = is_active && node.body_done && !node.endless && stack.is_empty() && !blocks;
        (node.queue, node.parallel, node.stack) = (queue, parallel, stack);
        if is_over {
            self.doom(id, '-');
        }
    }

    fn tick(&mut self) -> String {
        self.game.tick += 1;
        for node in self.nodes.iter_mut().filter(|node| node.started && node.suspensions == 0) {
            node.frames_left = node.frames_left.saturating_sub(1);
        }
        self.step(0);
        std::mem::take(&mut self.game.notes).join(" ")
    }
}

const FOR_EVER: u32 = u32::MAX;

type Handles = Rc<RefCell<Vec<TaskRef<Game>>>>;

thread_local!(static NEWEST: RefCell<Handles> = RefCell::default());

/// Keeps the test's handles inside the tree. The copy that was made last is the one that runs.
#[derive(Serialize, Deserialize)]
struct Keeper(Handles);

impl Clone for Keeper {
    fn clone(&self) -> Self {
        NEWEST.set(Rc::new(self.0.as_ref().clone()));
        Self(NEWEST.with_borrow(Rc::clone))
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn keep(#[context] _: &mut Game, _keeper: Keeper) {
    yield_!(Wait::frames(FOR_EVER));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn receive(#[context] _: &mut Game, channel: Channel<()>) {
    yield_from!(channel.receive());
}

#[test]
fn the_tree_does_what_a_naive_one_does() {
    let registry = Registry::new().add("tree", TaskTree::new).add("keep", keep);
    let registry = registry.add("receive", receive).add("wait", Wait::next_frame);
    let registry = registry.add_event::<()>("event").add_task("noted", || noted(Task::new("")));
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let tree = TaskTree::new(noted(Task::new("0")).endless());
        let (mut handles, mut keys) = (Handles::new(vec![tree.root()].into()), Vec::new());
        tree.root().also(Task::once("", keep(Keeper(handles.clone()))).background());
        let (mut rig, mut naive) = (
            Rig::with(tree),
            Naive { nodes: vec![Node { endless: true, ..Node::default() }], game: Game::default() },
        );
        for _ in 0..400 {
            if seed % 2 == 0 && rng.u8(..16) == 0 {
                let mut snapshot = rig.scheduler.snapshot().unwrap();
                let checksum = registry.checksum(&snapshot).unwrap();
                if rng.bool() {
                    snapshot = registry.open(&registry.save(&snapshot).unwrap()).unwrap();
                }
                assert_eq!(registry.checksum(&snapshot), Ok(checksum));
                rig.scheduler.restore(&snapshot);
                handles = NEWEST.take();
            }
            let mut tasks = handles.borrow_mut();
            let open: Vec<_> =
                (0..tasks.len()).filter(|&id| naive.nodes[id].doom.is_none()).collect();
            let (target, id) = (rng.choice(open).unwrap(), tasks.len());
            match rng.u8(..12) {
                how @ (THEN | NOW | ALSO | THEN_ALSO) => {
                    let node = Node {
                        frames_left: if rng.u8(..4) == 0 { FOR_EVER } else { rng.u32(..6) },
                        endless: rng.u8(..9) == 0,
                        background: how != NOW && rng.u8(..5) == 0,
                        queue_beside_body: rng.u8(..4) == 0,
                        ..Node::default()
                    };
                    let mut task = noted(match (node.frames_left, rng.bool()) {
                        (0, _) => Task::new(""),
                        (FOR_EVER, by_signal) => {
                            let (signal, channel) =
                                (rig.scheduler.signal(), rig.scheduler.channel());
                            keys.push((id, signal, channel));
                            if by_signal {
                                Task::once("", Wait::signal(signal))
                            } else {
                                Task::once("", receive(channel))
                            }
                        }
                        (frames, true) => Task::frames(frames),
                        (frames, false) => Task::once("", Wait::duration(TENTH * frames)),
                    })
                    .named(id.to_string());
                    task = if node.endless { task.endless() } else { task };
                    task = if node.background { task.background() } else { task };
                    task = if node.queue_beside_body { task.queue_beside_body() } else { task };
                    let (parent, model) = (&tasks[target], &mut naive.nodes[target]);
                    match how {
                        THEN => (
                            parent.then(task),
                            model
                                .queue
                                .push_back((if node.background { THEN_ALSO } else { THEN }, id)),
                        ),
                        NOW => (parent.now(task), model.queue.push_front((NOW, id))),
                        ALSO => (parent.also(task), model.arrivals.push(id)),
                        _ => (parent.then_also(task), model.queue.push_back((THEN_ALSO, id))),
                    };
                    model.children.push(id);
                    naive.nodes.push(node);
                    let child = parent.last();
                    tasks.push(child);
                }
                4 if target > 0 && rng.bool() => {
                    (tasks[target].cancel(), naive.doom(target, 'x')).0
                }
                4 if target > 0 => (tasks[target].finish(), naive.doom(target, '-')).0,
                5 | 6 if !keys.is_empty() => {
                    let (id, signal, channel) =
                        keys[rng.usize(keys.len().saturating_sub(5)..keys.len())];
                    rig.scheduler.fire(signal);
                    rig.scheduler.send(channel, ());
                    if naive.nodes[id].started {
                        naive.nodes[id].frames_left = 0;
                    }
                }
                _ => assert_eq!(rig.run(1), naive.tick(), "seed {seed}"),
            }
        }
    }
}
