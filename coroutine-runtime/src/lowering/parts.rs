//! Moves a part out of a local that has to be kept whole for a later suspension.
//!
//! If the part is a standard collection or an `Option`, an empty one is left in its place. Nothing
//! can tell, as the compiler does this only where the part is not used again. A part of any other
//! type is moved or copied as written.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;

use super::verdict::{No, Yes};

/// A type whose default is made and dropped with no allocation and no user code.
pub trait Emptiable: Default {}

impl Emptiable for String {}
impl Emptiable for Box<str> {}
impl<T> Emptiable for Box<[T]> {}
impl<T> Emptiable for Option<T> {}
impl<T> Emptiable for Vec<T> {}
impl<T> Emptiable for VecDeque<T> {}
impl<T> Emptiable for BTreeSet<T> {}
impl<K, V> Emptiable for BTreeMap<K, V> {}
#[cfg(feature = "std")]
impl<T> Emptiable for std::collections::HashSet<T> {}
#[cfg(feature = "std")]
impl<K, V> Emptiable for std::collections::HashMap<K, V> {}

impl Yes {
    #[inline(always)]
    pub fn empty<T: Emptiable>(self, part: &mut T) -> T {
        core::mem::take(part)
    }
}

impl No {
    pub fn empty<T>(self, _: &mut T) -> T {
        super::never()
    }

    /// Stands in for a binding that may not be a `&mut`.
    pub fn part<T>(self, _: T) -> &'static mut () {
        super::never()
    }
}

impl Yes {
    #[inline(always)]
    pub fn part<T>(self, part: T) -> T {
        part
    }
}

/// `take!(place)` is the value of the place. `take!(place, pattern, names)` is a tuple of what the
/// pattern, which is known to match, binds to those names.
#[doc(hidden)]
#[macro_export]
macro_rules! __take {
    ($place:expr) => {{
        let takes = $crate::__probe!($place).is_taken();
        #[allow(unreachable_code)]
        if !takes.holds() {
            $crate::__gate!(takes.negated());
            $place
        } else if false {
            // rustc still has to allow the move.
            $crate::__gate!(takes);
            let _moved = $place;
            $crate::__private::never()
        } else {
            $crate::__gate!(takes);
            takes.empty(&mut $place)
        }
    }};
    ($place:expr, $pattern:pat, $($name:ident)*) => {{
        #[allow(unreachable_code, unreachable_patterns, unused_variables)]
        #[allow(clippy::used_underscore_binding)]
        let parts = {
            let takes = $crate::__private::like!(match $place {
                $pattern => $crate::__private::No $(.or($crate::__probe!($name).is_taken()))*
                    $(.and($crate::__probe!($name).is_taken().or($crate::__probe!($name).is_copy())))*,
                _ => $crate::__private::never(),
            });
            if takes.negated().holds() {
                match $place {
                    $pattern => { $crate::__gate!(takes.negated()); ($($name,)*) }
                    _ => $crate::__private::never(),
                }
            } else {
                $crate::__gate!(takes);
                match &mut $place {
                    $pattern => takes.cast(($({
                        let part = takes.part($name);
                        let is_taken = $crate::__probe!(*part).is_taken();
                        if is_taken.holds() { is_taken.empty(part) } else { $crate::__gate!(is_taken.negated()); *part }
                    },)*)),
                    _ => $crate::__private::never(),
                }
            }
        };
        parts
    }};
}
