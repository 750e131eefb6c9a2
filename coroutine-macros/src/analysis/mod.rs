//! What happens to each local: the control-flow graph, liveness and moves.

pub mod flow;
pub mod ownership;
