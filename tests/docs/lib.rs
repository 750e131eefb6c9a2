//! Runs the code in the README and in docs/ as doctests. `coroutine-bevy` runs that of its own page.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    bodies "docs/bodies.md"
    directing "docs/directing.md"
    errors "docs/errors.md"
    expansion "docs/expansion.md"
    guide "docs/guide.md"
    inspector "docs/inspector.md"
    saving "docs/saving.md"
    scheduler "docs/scheduler.md"
    sequences "docs/sequences.md"
    task_trees "docs/task-trees.md"
}
