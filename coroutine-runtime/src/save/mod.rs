//! Save files: a snapshot in any serde format, which another process can load.

#[cfg(feature = "std")]
mod boxed;
mod check;
mod checksum;
mod digest;
mod directing;
mod errors;
mod format;
mod format1;
#[cfg(feature = "std")]
mod ids;
mod load;
mod outline;
mod recovery;
mod registry;
mod store;
mod text;

pub use errors::{LoadError, Refused, SaveError};
pub use format::Save;
pub use outline::{LostYield, Outline};
pub use recovery::{Checkpoint, Recoverable, checkpoint, recoverable};
pub use registry::Registry;
