//! What a conclusion that was drawn from a spelling obliges rustc to confirm.

use proc_macro2::{Ident, Span};

/// Each is about the types of its subject. The runtime's `require!` has the test and the message.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Requirement {
    /// A field access or `*` on this place runs no user `Deref`.
    Transparent,
    /// The same, for a receiver that is evaluated after its arguments.
    NotDereferencedEarly,
    /// Indexing this place, or calling an accessor on it, is the standard library's.
    Standard,
    /// This is one of the standard library's iterator adaptors.
    StandardAdaptor,
    /// This is the standard library's iterator over a collection.
    StandardIterator,
    /// This `base, index` is a position in a sequence or a key of a map, so no `Index` of the
    /// user's applies.
    Position,
    /// This `key, local` is a position, or else the local holds no `&mut` through which the key
    /// could be changed.
    FixedKey,
    /// This loop's cursor holds no iterator.
    Unstored,
    /// This is no reference, which could be pointed elsewhere.
    NotRepointed,
    /// This part of the context is not `Copy`, so a method does not read it before its arguments.
    NotReadEarly,
    /// This left side of `+=` is a number, so it is evaluated after the right side.
    PrimitiveAssignment,
    /// A `move` closure copies this local, so it may as well borrow it.
    CapturedCopy,
    /// This temporary is no guard, so it can end as in edition 2024.
    EndsEarly,
    /// This local, on which a key depends, keeps its value. The flow graph settles that.
    Unchanged,
    /// [`NotRepointed`](Self::NotRepointed), if the flow graph shows that the place may change.
    Unmoved,
}

impl Requirement {
    /// Its name in the runtime, if it is about a type.
    pub fn name(self) -> Option<Ident> {
        let name = match self {
            Self::Transparent => "transparent",
            Self::NotDereferencedEarly => "not_dereferenced_early",
            Self::Standard => "standard",
            Self::StandardAdaptor => "standard_adaptor",
            Self::StandardIterator => "standard_iterator",
            Self::Position => "position",
            Self::FixedKey => "fixed_key",
            Self::Unstored => "unstored",
            Self::NotRepointed => "not_repointed",
            Self::NotReadEarly => "not_read_early",
            Self::PrimitiveAssignment => "primitive_assignment",
            Self::CapturedCopy => "captured_copy",
            Self::EndsEarly => "ends_early",
            Self::Unchanged | Self::Unmoved => return None,
        };
        Some(Ident::new(name, Span::call_site()))
    }
}
