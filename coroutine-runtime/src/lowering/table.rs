//! The lengths of the constants that a loop may keep a position in, which a save records.

use super::verdict::{No, Yes};

/// A hash of the lengths of those of these constants that are sequences, or 0 if none is.
#[doc(hidden)]
#[macro_export]
macro_rules! __lengths {
    ($($table:expr),*) => {{
        let hash = 0;
        $(let hash = $crate::__private::probe(::core::option::Option::Some(&$table)).is_table().add_length(hash, &$table);)*
        hash
    }};
}

/// A sequence that a constant can be.
pub trait Table {
    fn length(&self) -> usize;
}

impl<T> Table for [T] {
    fn length(&self) -> usize {
        self.len()
    }
}

impl<T, const N: usize> Table for [T; N] {
    fn length(&self) -> usize {
        N
    }
}

impl Table for str {
    fn length(&self) -> usize {
        self.len()
    }
}

impl<T: Table + ?Sized> Table for &T {
    fn length(&self) -> usize {
        (**self).length()
    }
}

impl Yes {
    pub fn add_length(self, hash: u32, table: &(impl Table + ?Sized)) -> u32 {
        hash.wrapping_mul(65_599).wrapping_add(table.length() as u32 + 1)
    }
}

impl No {
    pub fn add_length<T: ?Sized>(self, hash: u32, _: &T) -> u32 {
        hash
    }
}
