//! Containers that know nothing of coroutines.
//!
//! Each keeps the memory that it has grown to, also in `clone_from`, so that neither a tick nor a
//! snapshot allocates once the game is warm.

pub(crate) mod bits;
pub(crate) mod direct;
pub(crate) mod erased;
pub(crate) mod fnv;
pub(crate) mod lists;
pub(crate) mod map;
pub(crate) mod multimap;
pub(crate) mod names;
pub(crate) mod places;
pub(crate) mod reuse;
pub(crate) mod wheel;
