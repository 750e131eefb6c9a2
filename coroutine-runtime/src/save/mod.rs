//! Save files: a snapshot in any serde format, which another process can load.

mod check;
mod checksum;
mod digest;
mod directing;
mod errors;
mod format;
mod format1;
mod load;
mod registry;
mod store;
mod text;

pub use errors::{LoadError, Refused, SaveError};
pub use format::Save;
pub use registry::{Maker, Registry};
