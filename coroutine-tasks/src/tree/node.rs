//! The part of a task that its handles share. A call here runs no user code, and only leaves work
//! for the runner, so it is safe from anywhere.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt;
use std::rc::{Rc, Weak};

use coroutine_runtime::{NotClone, StrandId};

use super::copying::{copy_of, is_copying};
use super::{Task, TaskEnding, TaskStatus};

/// How many levels a tree may have. Its runners call each other, and this keeps that within 1 MiB of stack.
pub const MAX_DEPTH: usize = 128;

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Turn {
    After,
    /// It suspends a running task that was added before it.
    Now,
    /// It leaves the queue when it starts.
    Beside,
}

pub(super) struct Node<W: 'static> {
    pub task: Task<W>,
    parent: Weak<Node<W>>,
    depth: usize,
    /// Its place among its siblings, in the order added.
    pub serial: u64,
    standing: Standing<W>,
}

/// What changes in a node.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub(super) struct Standing<W: 'static> {
    /// A handle has changed it or a task below it since its runner last looked.
    pub needs_attention: Cell<bool>,
    pub status: Cell<TaskStatus>,
    /// How many of it and its ancestors are interrupted.
    pub suspensions: Cell<u32>,
    /// The ending that has been asked for.
    pub doom: Cell<Option<TaskEnding>>,
    pub queue: RefCell<VecDeque<(Turn, TaskRef<W>)>>,
    /// Parallel children that have not started.
    pub arrivals: RefCell<VecDeque<TaskRef<W>>>,
    /// All children, with some that are over, in the order added.
    children: RefCell<VecDeque<TaskRef<W>>>,
    /// How many of them keep it open: those that are not over and not in the background.
    pub blockers: Cell<usize>,
    /// The children that have come to need attention, so that its runner need not ask the others.
    pub changed: RefCell<Vec<TaskRef<W>>>,
    /// Whether it is in that list of its parent.
    pub is_listed: Cell<bool>,
    /// Where its parent's runner keeps it, once its turn has come.
    pub strand: Cell<Option<StrandId>>,
    /// Whether it is itself interrupted.
    pub is_interrupted: Cell<bool>,
}

impl<W> Standing<W> {
    fn new() -> Self {
        let (suspensions, doom, queue, arrivals, children) = Default::default();
        let (blockers, changed, is_listed, strand, is_interrupted) = Default::default();
        Self {
            needs_attention: Cell::new(true),
            status: Cell::new(TaskStatus::Pending),
            suspensions,
            doom,
            queue,
            arrivals,
            children,
            blockers,
            changed,
            is_listed,
            strand,
            is_interrupted,
        }
    }

    pub fn set(&self, other: &Self) {
        macro_rules! copy {
            ($($cell:ident)*; $($list:ident)*) => {
                let Self { $($cell,)* $($list,)* } = other;
                $(self.$cell.set($cell.get());)*
                $(self.$list.replace($list.borrow().clone());)*
            };
        }
        copy! {
            needs_attention status suspensions doom blockers is_listed strand is_interrupted;
            queue arrivals children changed
        }
    }

    /// A copy without the tasks that are over, as chance decides how long the lists keep those.
    #[cfg(feature = "serde")]
    pub fn pruned(&self) -> Self {
        let copy = Self::new();
        copy.set(self);
        let last = copy.children.borrow_mut().pop_back();
        copy.queue.borrow_mut().retain(|(_, task)| !task.is_over());
        for list in [&copy.arrivals, &copy.children] {
            list.borrow_mut().retain(|task| !task.is_over());
        }
        copy.children.borrow_mut().extend(last);
        copy
    }
}

impl<W> std::ops::Deref for Node<W> {
    type Target = Standing<W>;

    fn deref(&self) -> &Standing<W> {
        &self.standing
    }
}

impl<W> Node<W> {
    pub fn new(task: Task<W>, parent: Option<&TaskRef<W>>, serial: u64) -> Self {
        let depth = parent.map_or(0, |parent| parent.0.depth) + 1;
        let parent = parent.map_or_else(Weak::new, |parent| Rc::downgrade(&parent.0));
        Self { task, parent, depth, serial, standing: Standing::new() }
    }

    fn begin_copy(&self) -> Self {
        let parent = self.parent.upgrade().map(TaskRef);
        Self::new(self.task.begin_copy(), parent.clone().as_ref(), self.serial)
    }

    fn fill_copy(&self, copy: &Self) -> Result<(), NotClone> {
        copy.standing.set(&self.standing);
        self.task.fill_copy(&copy.task)
    }
}

/// Drops the tasks that are over from a list that would otherwise have to grow, and leaves room
/// for as many more as there are left. So those never pile up, and cost constant time each.
fn make_room<T>(list: &mut VecDeque<T>, is_over: impl Fn(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(|task| !is_over(task));
        list.reserve(list.len());
    }
}

/// A task in a tree. Calls that add a child return the parent, so they chain.
pub struct TaskRef<W: 'static>(pub(super) Rc<Node<W>>);

impl<W> TaskRef<W> {
    pub(super) fn root(task: Task<W>) -> Self {
        Self(Rc::new(Node::new(task, None, 0)))
    }

    #[track_caller]
    fn add(&self, task: Task<W>, place: impl FnOnce(Self)) -> &Self {
        assert!(
            self.0.depth < MAX_DEPTH,
            "cannot add task {:?}: a task tree is at most {MAX_DEPTH} levels deep",
            task.name
        );
        let mut children = self.0.children.borrow_mut();
        let serial = children.back().map_or(0, |last| last.0.serial + 1);
        let child = Self(Rc::new(Node::new(task, Some(self), serial)));
        make_room(&mut children, Self::is_over);
        children.push_back(child.clone());
        if self.is_over() {
            child.0.status.set(TaskStatus::Dropped);
            return self;
        }
        make_room(&mut self.0.queue.borrow_mut(), |(_, task)| task.is_over());
        make_room(&mut self.0.arrivals.borrow_mut(), Self::is_over);
        self.0.blockers.update(|count| count + usize::from(!child.0.task.options.background));
        place(child);
        self.ask_for_attention();
        self
    }

    /// Has its runner stepped, however long that was going to sleep.
    fn ask_for_attention(&self) {
        self.0.needs_attention.set(true);
        if let Some(parent) = self.parent() {
            if self.0.strand.get().is_some() && !self.0.is_listed.replace(true) {
                parent.0.changed.borrow_mut().push(self.clone());
            }
            parent.ask_for_attention();
        }
    }

    /// Gives it the last status that it will have.
    pub(super) fn close(&self, status: TaskStatus) {
        self.0.status.set(status);
        if let Some(parent) = self.parent().filter(|_| !self.0.task.options.background) {
            parent.0.blockers.update(|count| count - 1);
        }
    }

    /// Appends a child to the queue.
    ///
    /// # Panics
    ///
    /// This and the other three calls that add, if the tree would be deeper than [`MAX_DEPTH`].
    #[track_caller]
    pub fn then(&self, task: Task<W>) -> &Self {
        let turn = if task.options.background { Turn::Beside } else { Turn::After };
        self.add(task, |child| self.0.queue.borrow_mut().push_back((turn, child)))
    }

    /// Puts a child at the front of the queue. The queued child that is running is suspended, with
    /// all its subtree's clocks, until this one is over. A background task only starts beside it.
    #[track_caller]
    pub fn now(&self, task: Task<W>) -> &Self {
        if task.options.background {
            return self.also(task);
        }
        self.add(task, |child| self.0.queue.borrow_mut().push_front((Turn::Now, child)))
    }

    /// Adds a parallel child. These run in the order in which they start.
    #[track_caller]
    pub fn also(&self, task: Task<W>) -> &Self {
        self.add(task, |child| self.0.arrivals.borrow_mut().push_back(child))
    }

    /// Appends a child that waits its turn in the queue, and then runs in parallel with the rest of it.
    #[track_caller]
    pub fn then_also(&self, task: Task<W>) -> &Self {
        self.add(task, |child| self.0.queue.borrow_mut().push_back((Turn::Beside, child)))
    }

    /// The child that was added last.
    ///
    /// # Panics
    ///
    /// If none has been.
    #[must_use]
    #[track_caller]
    pub fn last(&self) -> Self {
        self.0.children.borrow().back().expect("`last` needs a child to have been added").clone()
    }

    /// The first task with this name, in this subtree, that is not over.
    #[must_use]
    pub fn find(&self, name: &str) -> Option<Self> {
        match self.is_over() {
            true => None,
            false if self.name() == name => Some(self.clone()),
            false => self.0.children.borrow().iter().find_map(|child| child.find(name)),
        }
    }

    /// `None` for the root.
    #[must_use]
    pub fn parent(&self) -> Option<Self> {
        self.0.parent.upgrade().map(Self)
    }

    /// Its name.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.0.task.name
    }

    /// Where it is in its life. After `finish` or `cancel`, this changes when its hooks run.
    #[must_use]
    pub fn status(&self) -> TaskStatus {
        match self.0.status.get() {
            TaskStatus::Running if self.0.suspensions.get() > 0 => TaskStatus::Suspended,
            status => status,
        }
    }

    /// Ends it and its subtree as if each had come to its end. Those that have not started never do.
    ///
    /// No body in it is resumed again. Their `defer!`s and the hooks run, deepest first, in this
    /// tick if the task's turn is not over, and otherwise in the next.
    pub fn finish(&self) {
        self.doom(TaskEnding::Finished);
    }

    /// As [`finish`](Self::finish), but each that has started ends as cancelled.
    pub fn cancel(&self) {
        self.doom(TaskEnding::Cancelled);
    }

    pub(super) fn doom(&self, ending: TaskEnding) {
        if !self.is_over() {
            self.doom_subtree(ending);
            self.ask_for_attention();
        }
    }

    fn doom_subtree(&self, ending: TaskEnding) {
        if self.is_over() {
            return;
        }
        self.0.doom.set(Some(ending));
        self.0.needs_attention.set(true);
        if self.status() == TaskStatus::Pending {
            self.close(TaskStatus::Dropped);
        }
        let inherited = if ending == TaskEnding::Finished { ending } else { TaskEnding::Cancelled };
        self.0.children.borrow().iter().for_each(|child| child.doom_subtree(inherited));
        drop((self.0.queue.take(), self.0.arrivals.take(), self.0.changed.take()));
    }

    pub(super) fn has_waiting_children(&self) -> bool {
        !self.0.queue.borrow().is_empty() || !self.0.arrivals.borrow().is_empty()
    }

    pub(super) fn is_doomed(&self) -> bool {
        self.0.doom.get().is_some()
    }

    /// Whether it has ended or is bound to.
    fn is_over(&self) -> bool {
        self.is_doomed() || self.status() == TaskStatus::Dropped
    }

    pub(super) fn started_children(&self) -> Vec<Self> {
        self.0
            .children
            .borrow()
            .iter()
            .filter(|child| child.0.status.get() == TaskStatus::Running)
            .cloned()
            .collect()
    }
}

impl<W> Clone for TaskRef<W> {
    #[inline]
    fn clone(&self) -> Self {
        if is_copying() {
            return Self(copy_of(&self.0, Node::begin_copy, Node::fill_copy));
        }
        Self(Rc::clone(&self.0))
    }
}

impl<W> fmt::Debug for TaskRef<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({:?})", self.name(), self.status())
    }
}
