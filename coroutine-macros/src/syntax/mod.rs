//! What is read from tokens alone: the signature, `cfg`, limits, and the spellings that we know.

pub mod callbacks;
pub mod cfg;
pub mod container;
pub mod edition;
pub mod fingerprint;
pub mod known;
pub mod limits;
pub mod loans;
pub mod signature;
pub mod site;
pub mod tables;
pub mod tokens;
pub mod types;
