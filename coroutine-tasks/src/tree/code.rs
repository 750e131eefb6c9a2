//! The closures of a task. A save cannot hold those, so it names a registered task that has the same.

use std::any::TypeId;
use std::rc::Rc;

use coroutine_runtime::AnyScript;

use super::{TaskError, TaskRef};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Start,
    Finish,
    AllFinished,
    Suspend,
    Resume,
    Cancel,
}

pub(super) struct Closure<F: ?Sized> {
    pub call: Rc<F>,
    /// Its type, if it captures nothing. Two such closures are then the same.
    pub identity: Option<TypeId>,
}

pub(super) fn identity<F: 'static>(_: &F) -> Option<TypeId> {
    (size_of::<F>() == 0).then(TypeId::of::<F>)
}

impl<F: ?Sized> Clone for Closure<F> {
    fn clone(&self) -> Self {
        Self { call: self.call.clone(), identity: self.identity }
    }
}

type Maker<W> = Closure<dyn Fn(&TaskRef<W>) -> AnyScript<W>>;
type Hook<W> = Closure<dyn Fn(&mut W, &TaskRef<W>)>;
type Handler<W> = Closure<dyn Fn(&mut W, &TaskError)>;

pub(super) struct Code<W: 'static> {
    /// At most one of these two makes its body. The machine of an update is only its closure.
    pub maker: Option<Maker<W>>,
    pub update: Option<Closure<dyn Fn() -> AnyScript<W>>>,
    pub hooks: Vec<(Moment, Hook<W>)>,
    pub handler: Option<Handler<W>>,
}

impl<W> Default for Code<W> {
    fn default() -> Self {
        Self { maker: None, update: None, hooks: Vec::new(), handler: None }
    }
}

impl<W> Clone for Code<W> {
    fn clone(&self) -> Self {
        let Self { maker, update, hooks, handler } = self;
        let (maker, update, handler) = (maker.clone(), update.clone(), handler.clone());
        Self { maker, update, hooks: hooks.clone(), handler }
    }
}
