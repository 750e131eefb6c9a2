//! The state of a scheduler together with the resume that is under way. It does not know the type
//! of the world, and is the only way for a machine or a combinator to reach the scheduler.
//!
//! `Context` is declared in `fields`, and holds the types of `armed`, `notes`, `lookahead` and `skip`.
//! Each other file adds one group of its calls.
//!
//! | File | Calls |
//! | --- | --- |
//! | `fields` | Reading the time, and ending a claim early |
//! | `early` | Keeping events for a task until its first step |
//! | `scope` | Listening and receiving, for the branch that is running |
//! | `branches` | Entering, suspending and stopping a branch, for combinators |
//! | `control` | Spawning, stopping, firing and sending |
//! | `resume` | Passes, and the start and end of each resume, for the scheduler |
//! | `scattered` | Resuming tasks that lie far apart |
//! | `nested` | A first step inside the step of another coroutine |
//! | `directing` | Pauses, holds and time scales |
//! | `skipping` | The frames of a skip |

pub(crate) mod armed;
pub(crate) mod branches;
mod control;
mod directing;
mod early;
pub(crate) mod fields;
pub(crate) mod lookahead;
pub(crate) mod nested;
mod notes;
pub(crate) mod resume;
mod scattered;
mod scope;
mod skip;
mod skipping;
