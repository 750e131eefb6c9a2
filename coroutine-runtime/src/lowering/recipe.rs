//! A borrow of outside data, which is left out of the machine if it can be taken again unseen.

use super::verdict::{No, Nothing, Yes};

impl Yes {
    #[inline(always)]
    pub fn shed<T>(self, _: T) -> Nothing {
        Nothing
    }
}

impl No {
    #[inline(always)]
    pub fn shed<T>(self, borrow: T) -> T {
        borrow
    }
}

/// The borrow: made `again` if the type of `witness` says that it was shed, and else as `saved`.
#[doc(hidden)]
#[macro_export]
macro_rules! __unshed {
    ($witness:ident, $saved:expr, $again:block) => {{
        let is_shed = $crate::__like!($witness);
        $crate::__when!(is_shed, $again, is_shed.negated().cast($saved))
    }};
}
