//! Copies a tree for a snapshot. Each handle that is cloned meanwhile leads into the copy.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use coroutine_runtime::NotClone;

/// A handle outside the tree would not follow it through a restore.
const SHARED: NotClone = NotClone("task tree with a handle outside it");

type Node = Rc<dyn Any>;
type Chore = Box<dyn FnOnce() -> Result<(), NotClone>>;

#[derive(Default)]
struct Session {
    /// Each original with its copy, by the original's address.
    nodes: HashMap<*const (), (Node, Node)>,
    /// What is left to copy. Doing it at once would recurse as deep as the tree is large.
    chores: Vec<Chore>,
}

thread_local!(static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) });

#[inline]
pub(super) fn is_copying() -> bool {
    SESSION.with_borrow(Option::is_some)
}

fn with_session<T>(change: impl FnOnce(&mut Session) -> T) -> T {
    SESSION.with_borrow_mut(|session| change(session.as_mut().expect("a tree is being copied")))
}

/// The one copy of `node`. It is made by `begin`, and completed later by `fill`.
#[cold]
pub(super) fn copy_of<N: 'static>(
    node: &Rc<N>,
    begin: fn(&N) -> N,
    fill: fn(&N, &N) -> Result<(), NotClone>,
) -> Rc<N> {
    let address = Rc::as_ptr(node).cast();
    if let Some(copy) = with_session(|session| Some(session.nodes.get(&address)?.1.clone())) {
        return copy.downcast().expect("a copy has the type of its original");
    }
    let copy = Rc::new(begin(node));
    let pair = (node.clone(), copy.clone());
    with_session(|session| {
        session.nodes.insert(address, (node.clone(), copy.clone()));
        session.chores.push(Box::new(move || fill(&pair.0, &pair.1)));
    });
    copy
}

/// Runs `copy`, and fails unless that has cloned every handle of each node that it has met.
pub(super) fn copying<T>(copy: impl FnOnce() -> Result<T, NotClone>) -> Result<T, NotClone> {
    struct End;
    impl Drop for End {
        fn drop(&mut self) {
            drop(SESSION.take());
        }
    }
    if is_copying() {
        return copy();
    }
    SESSION.set(Some(Session::default()));
    let (_end, copy) = (End, copy()?);
    while let Some(chore) = with_session(|session| session.chores.pop()) {
        chore()?;
    }
    let is_whole = |(node, copy): &(Node, Node)| Rc::strong_count(node) == Rc::strong_count(copy);
    with_session(|session| session.nodes.values().all(is_whole)).then_some(copy).ok_or(SHARED)
}
