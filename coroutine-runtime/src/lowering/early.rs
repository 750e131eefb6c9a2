//! Before edition 2024, a machine that is saved ends some temporaries sooner than rustc would. These
//! checks refuse one whose parts have a destructor that could tell.

use core::marker::PhantomData;

/// Refuses to compile if the end of a temporary could be seen.
#[doc(hidden)]
#[macro_export]
macro_rules! __ends_early {
    ($place:expr) => {
        $crate::__private::early::check_at_build($crate::__probe!($place).seen_at_build());
        $crate::__private::types_only! {
            $crate::__private::holds::ends_early($crate::__private::meets!(ends_early, $place));
            $crate::__private::same_type(&$crate::__probe!($place).seen_at_check(), &const {
                let seen = ::core::marker::PhantomData;
                if false {
                    let _temporary = $crate::__private::early::dropped(seen);
                }
                seen
            });
        }
    };
}

/// rustc refuses a constant that drops a value with a destructor, in an error that names the type.
#[allow(non_camel_case_types, reason = "it is read as a sentence")]
pub struct This_temporary_would_drop_as_in_edition_2024__Give_it_a_name_in_a_let<T>(T);

pub const fn dropped<T>(
    _: PhantomData<T>,
) -> This_temporary_would_drop_as_in_edition_2024__Give_it_a_name_in_a_let<T> {
    panic!("it is only there for its type")
}

/// An iterator may be an `impl Trait`, and only a build sees through that.
#[inline(always)]
pub fn check_at_build<T>(_: PhantomData<T>) {
    const {
        assert!(
            !core::mem::needs_drop::<T>(),
            "this iterator has a destructor, and in a coroutine that is saved it would drop as in \
             edition 2024: give it a name, in a `let` before this"
        );
    }
}
