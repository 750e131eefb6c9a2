//! Save files: a snapshot in any serde format, which another process can load.

mod boxed;
mod check;
mod checksum;
mod directing;
mod errors;
mod format;
mod format1;
mod ids;
mod load;
mod outline;
mod recovery;
mod registry;
mod store;

pub use boxed::by_key;
pub use errors::{LoadError, Refused, SaveError};
pub use format::Save;
pub use outline::{LostYield, Outline};
pub use recovery::{Checkpoint, Recoverable, checkpoint, recoverable};
pub use registry::Registry;
