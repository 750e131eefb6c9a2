//! Coroutines for games, as plain enum state machines.
//!
//! ```
//! use coroutine_runtime::prelude::*;
//! use std::time::Duration;
//!
//! #[co::coroutine]
//! fn flash(#[context] red: &mut bool) {
//!     *red = true;
//!     yield_!(Wait::seconds(0.2));
//!     *red = false;
//! }
//!
//! let (mut scheduler, mut red) = (Scheduler::new(), false);
//! scheduler.start(&mut red, flash());
//! assert!(red);
//! scheduler.tick(&mut red, Duration::from_millis(200));
//! assert!(!red);
//! ```
//!
//! A gameplay coroutine is a [`Script`], which a [`Scheduler`] drives. With `yields = T` it is a
//! [`Coroutine`], which its caller drives.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `std` (default) | Catching panics for the fault handler, and printing faults that it does not take |
//! | `serde` | `#[derive(Serialize, Deserialize)]` on coroutines, and `Registry` for save files |

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod any_script;
#[cfg(feature = "serde")]
mod big;
mod collections;
mod combinators;
mod context;
mod fault;
mod frame;
mod generator;
mod ids;
mod inspect;
mod keywords;
mod lowering;
mod maker;
#[cfg(feature = "serde")]
mod notation;
#[cfg(feature = "serde")]
mod save;
mod scheduler;
mod script;
mod state;
mod time;
mod unwind;
mod wait;

pub use any_script::AnyScript;
#[cfg(target_has_atomic = "ptr")]
pub use combinators::Flag;
pub use combinators::{
    Channel, Either, Either3, Ended, FixedStep, FixedTime, IntoList, Join, Join3, JoinAll, List,
    On, OnPart, Part, Race, Race3, RaceAll, Receive, ResultHandle, Strand, StrandId, Strands,
    Timeout, TryJoin, ended, fixed_step, fixed_time, join, join_all, join3, race, race_all, race3,
    timeout, try_join,
};
pub use coroutine_macros::{coroutine, coroutines};
pub use fault::{Cause, Ending, Fault};
pub use frame::Frame;
pub use generator::{BoxedCoroutine, Context, Coroutine, CoroutineState, Lent, Sent, Shared};
pub use ids::{CoroutineId, Hold, Owner, Signal, Tags, Target};
pub use inspect::{Call, Clocks, Inspection, Report, Waiting};
pub use maker::Maker;
#[cfg(feature = "serde")]
pub use save::{
    Checkpoint, LoadError, LostYield, Outline, Recoverable, Refused, Registry, Save, SaveError,
    by_key, checkpoint, recoverable,
};
#[cfg(target_has_atomic = "ptr")]
pub use scheduler::{NotThreadSafe, SyncSnapshot, ThreadSafe};
pub use scheduler::{Scheduler, Skipped, Snapshot, StepWrapper};
pub use script::{BoxedScript, NotClone, Script};
pub use time::Carry;
pub use wait::Wait;

/// What generated code refers to. Not a public interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::lowering::*;
}

/// All that a game needs: `use coroutine_runtime::prelude::*;`.
pub mod prelude {
    /// Gives the attribute a path, as rustc reserves its bare name: `#[co::coroutine]`.
    pub mod co {
        pub use crate::coroutine;
    }

    // Generated code finds the crate by this name, even if the dependency is renamed.
    #[doc(hidden)]
    pub use crate as coroutine_runtime;
    pub use crate::{
        BoxedCoroutine, BoxedScript, Channel, Coroutine, CoroutineId, CoroutineState, Either,
        Either3, Ending, Frame, Hold, OnPart, Owner, Part, ResultHandle, Scheduler, Script, Signal,
        Snapshot, Tags, Wait, coroutines, defer, ended, fixed_step, fixed_time, join, join_all,
        join3, race, race_all, race3, subscribe, timeout, try_join, tween, wait_until, wait_while,
        yield_, yield_from,
    };
    #[cfg(feature = "serde")]
    pub use crate::{Registry, checkpoint, recoverable};
}
