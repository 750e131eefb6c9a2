//! Trees in a save. A node is written where a handle of it first comes up, and by its number after
//! that. What changes in the nodes follows the tree's runner, in their order.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::marker::PhantomData;
use std::rc::Rc;

use coroutine_runtime::{AnyScript, Registry, Script, by_key};
use serde::de::Error as _;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::code::Code;
use super::node::{Node, Standing};
use super::runner::Child;
use super::task::{Given, Options};
use super::{Task, TaskRef, TaskStatus, TaskTree};

/// Lets saves hold tasks that have closures.
pub trait RegisterTasks<W> {
    /// Registers the closures of `make()`: its hooks, its handler, and what makes its body. They
    /// stand for those of each task that is built from the same closures in the same order.
    ///
    /// # Panics
    ///
    /// If `key` has been added before, or one of the closures captures a value.
    #[must_use]
    fn add_task(self, key: &str, make: fn() -> Task<W>) -> Self;
}

impl<W: 'static> RegisterTasks<W> for Registry<W> {
    fn add_task(self, key: &str, make: fn() -> Task<W>) -> Self {
        let code = make().code;
        let Some(known) = code.identity() else {
            panic!("cannot register task `{key}`: {CAPTURES}");
        };
        let is_it = move |code: &Code<W>| code.identity().as_ref() == Some(&known);
        let registry = self.add_constant(key, move || make().code, is_it);
        let Some(update) = code.update else { return registry };
        let kind = |machine: &AnyScript<W>| machine.wrapped().map(Any::type_id);
        let running = kind(&(update.call)());
        let again = move || (make().code.update.expect("it had one before").call)();
        registry.add_constant(&format!("{key} (running)"), again, move |it| kind(it) == running)
    }
}

const CAPTURES: &str =
    "one of its closures captures a value; pass that to a coroutine in `Task::once` instead";

impl<W> Code<W> {
    /// Each closure with the number of its role. `None` if any captures a value.
    fn identity(&self) -> Option<Vec<(u8, TypeId)>> {
        let hooks = self.hooks.iter().map(|(moment, hook)| (3 + *moment as u8, hook.identity));
        let others = [
            self.maker.as_ref().map(|maker| (0, maker.identity)),
            self.update.as_ref().map(|update| (1, update.identity)),
            self.handler.as_ref().map(|handler| (2, handler.identity)),
        ];
        hooks.chain(others.into_iter().flatten()).map(|(role, id)| Some((role, id?))).collect()
    }
}

/// A task, as it is written.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Described<W: 'static> {
    name: String,
    options: Options,
    given: Given<W>,
    code: Option<Keyed<W>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "", transparent)]
struct Keyed<W: 'static>(#[serde(with = "by_key")] Code<W>);

impl<W> Serialize for Task<W> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let refuse = |why: &dyn std::fmt::Display| {
            S::Error::custom(format_args!("in task {:?}: {why}", self.name))
        };
        let closures = self.code.identity().ok_or_else(|| refuse(&CAPTURES))?;
        let code = (!closures.is_empty()).then(|| Keyed(self.code.clone()));
        let (name, options, given) = (self.name.to_string(), self.options, self.given.clone());
        Described { name, options, given, code }.serialize(to).map_err(|error| {
            match error.to_string().contains(std::any::type_name::<Code<W>>()) {
                true => refuse(&"it has closures, so add it to the registry with `add_task`"),
                false => refuse(&error),
            }
        })
    }
}

impl<'de, W> Deserialize<'de> for Task<W> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let Described { name, options, given, code } = Described::deserialize(from)?;
        let code = code.map_or_else(Code::default, |Keyed(code)| code);
        Ok(Self { name: name.into(), options, given, code })
    }
}

/// The nodes that have come up. Trees inside a tree share it, as their bodies may swap handles.
#[derive(Default)]
struct Table {
    nodes: Vec<Rc<dyn Any>>,
    numbers: HashMap<*const (), usize>,
    /// The numbers of those whose standing has yet to come, for each type of node.
    open: HashMap<TypeId, VecDeque<usize>>,
}

thread_local!(static TABLE: RefCell<Option<Table>> = const { RefCell::new(None) });

const OUTSIDE: &str = "a handle can only be saved inside its task tree";

fn with_table<T>(change: impl FnOnce(&mut Table) -> Option<T>) -> Option<T> {
    TABLE.with_borrow_mut(|table| change(table.as_mut()?))
}

/// Makes a table for the outermost tree.
fn in_tree<T, E>(run: impl FnOnce() -> Result<T, E>, error: fn(&'static str) -> E) -> Result<T, E> {
    struct End;
    impl Drop for End {
        fn drop(&mut self) {
            drop(TABLE.take());
        }
    }
    if with_table(|_| Some(())).is_some() {
        return run();
    }
    TABLE.set(Some(Table::default()));
    let (_end, result) = (End, run()?);
    let is_whole =
        |table: &mut Table| table.open.values().all(|open| open.is_empty()).then_some(());
    with_table(is_whole).map(|()| result).ok_or_else(|| error(OUTSIDE))
}

impl Table {
    fn add<W>(&mut self, task: &TaskRef<W>) -> Option<()> {
        self.numbers.insert(Rc::as_ptr(&task.0).cast(), self.nodes.len());
        self.open.entry(TypeId::of::<Node<W>>()).or_default().push_back(self.nodes.len());
        self.nodes.push(task.0.clone());
        Some(())
    }

    fn get<W>(&self, number: usize) -> Option<TaskRef<W>> {
        self.nodes.get(number)?.clone().downcast().ok().map(TaskRef)
    }

    fn next_open<W>(&mut self) -> Option<TaskRef<W>> {
        let number = self.open.get_mut(&TypeId::of::<Node<W>>())?.pop_front()?;
        self.get(number)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
enum Mention<W: 'static> {
    First { parent: Option<TaskRef<W>>, serial: u64, task: Box<Task<W>> },
    Again(usize),
}

/// Only inside its tree.
impl<W> Serialize for TaskRef<W> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let number =
            with_table(|table| Some(table.numbers.get(&Rc::as_ptr(&self.0).cast()).copied()));
        if let Some(number) = number.ok_or_else(|| S::Error::custom(OUTSIDE))? {
            return Mention::<W>::Again(number).serialize(to);
        }
        let task = match self.status() {
            TaskStatus::Ended(_) | TaskStatus::Dropped => Task::new(self.0.task.name.clone()),
            _ => self.0.task.clone(),
        };
        let (parent, serial, task) = (self.parent(), self.0.serial, Box::new(task));
        Mention::First { parent, serial, task }
            .serialize(to)
            .inspect(|_| _ = with_table(|table| table.add(self)))
    }
}

impl<'de, W> Deserialize<'de> for TaskRef<W> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let task = match Mention::deserialize(from)? {
            Mention::Again(number) => with_table(|table| table.get(number)),
            Mention::First { parent, serial, task } => {
                let task = Self(Rc::new(Node::new(*task, parent.as_ref(), serial)));
                with_table(|table| table.add(&task)).map(|()| task)
            }
        };
        task.ok_or_else(|| D::Error::custom(OUTSIDE))
    }
}

/// The standing of each node that has come up, with those that come up in it.
struct Standings<W>(PhantomData<W>);

impl<W: 'static> Serialize for Standings<W> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut list = to.serialize_seq(None)?;
        while let Some(task) = with_table(Table::next_open::<W>) {
            list.serialize_element(&task.0.pruned())?;
        }
        list.end()
    }
}

#[derive(Serialize)]
#[serde(bound = "")]
struct Written<'a, W: 'static> {
    runner: &'a Child<W>,
    standing: Standings<W>,
}

/// A node is taken before its standing is read, as that may name further ones.
struct Restored<W>(PhantomData<W>);

impl<'de, W: 'static> Deserialize<'de> for Restored<W> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let task = with_table(Table::next_open::<W>).ok_or_else(|| D::Error::custom(OUTSIDE))?;
        task.0.set(&Standing::deserialize(from)?);
        Ok(Self(PhantomData))
    }
}

#[derive(Deserialize)]
#[serde(bound = "")]
struct Read<W: 'static> {
    runner: Box<Child<W>>,
    #[serde(rename = "standing")]
    _standing: Vec<Restored<W>>,
}

impl<W> Serialize for TaskTree<W> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let standing = Standings(PhantomData);
        in_tree(|| Written { runner: &self.runner, standing }.serialize(to), S::Error::custom)
    }
}

impl<'de, W> Deserialize<'de> for TaskTree<W> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        in_tree(|| Read::deserialize(from), D::Error::custom)
            .map(|read| Self { runner: read.runner })
    }
}
