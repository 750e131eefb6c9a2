//! What passes refer to the parts of a body by.

/// An index into the program's locals.
pub type LocalId = usize;

/// An index into its loops and labelled blocks.
pub type TargetId = usize;

/// The number of an expression or a pattern, in source order. The lowered body is numbered once.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct NodeId(usize);

impl NodeId {
    /// That of a node which is not in the body, such as the copy in a view.
    pub const NONE: Self = Self(0);

    pub fn advance(&mut self) -> Self {
        self.0 += 1;
        *self
    }
}

/// A block, and the place of a statement in it.
pub type StatementId = (NodeId, usize);
