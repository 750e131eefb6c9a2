//! The rules of docs/scheduler.md that the model test does not reach, or that deserve an example.

mod cleanup;
mod combinators;
mod crowds;
mod directing;
mod events;
mod faults;
mod hearing;
mod inspector;
mod lending;
mod parts;
mod skipping;
#[path = "../support/mod.rs"]
mod support;
mod time;
