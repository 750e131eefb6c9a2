//! What a function's derives ask of each value that its machine holds. Each trait stands for the
//! one of its name, with an error that says what to write.

/// A value on its way into the machine. If it fails a test, what comes out has no type, and so rustc
/// does not report it again for each derive.
#[doc(hidden)]
#[macro_export]
macro_rules! __held {
    ($value:expr, $($test:ident),*) => {{
        let value = $value;
        $(let value = $crate::__private::probe($crate::__private::Some(&value)).$test().hold(value);)*
        value
    }};
}

pub struct Passes;

impl Passes {
    #[inline(always)]
    pub fn hold<T>(self, value: T) -> T {
        value
    }
}

/// Declares a trait that all types with `$bound` have, and the answer for a type that lacks it.
macro_rules! held {
    ($name:ident: $bound:path, $fails:ident: $never:ident, $message:literal, $again:literal, $($note:literal),*) => {
        /// `T` is `()`. rustc would drop the message if it were a type with a lifetime to infer.
        pub struct $fails<T>(pub(super) T);

        /// No type has this.
        #[diagnostic::on_unimplemented(message = $again, label = "the machine holds this" $(, note = $note)*)]
        pub trait $never {}

        impl<T> $fails<T>
        where
            Self: $never,
        {
            pub fn hold<V>(self, value: V) -> V {
                value
            }
        }

        #[diagnostic::on_unimplemented(message = $message, label = "the machine holds this" $(, note = $note)*)]
        pub trait $name: $bound {}
        #[diagnostic::do_not_recommend]
        impl<T: $bound> $name for T {}
    };
}

held!(
    Clone: core::clone::Clone,
    NotClone: CanBeCloned,
    "`{Self}` is held across a suspension, and cannot be cloned",
    "this value is held across a suspension, and cannot be cloned",
    "for a type or a child of your own, add `#[derive(Clone)]`",
    "for a `&mut`, keep an index or a key, and borrow again after the suspension"
);

#[cfg(feature = "serde")]
held!(
    Serialize: serde::Serialize,
    NotSerialize: CanBeSaved,
    "`{Self}` is held across a suspension, and cannot be saved",
    "this value is held across a suspension, and cannot be saved",
    "for a type or a child of your own, add `#[derive(Serialize, Deserialize)]`",
    "for a reference, hold a clone or an index instead",
    "for an iterator, collect owned items into a `Vec` first; for a loop over a slice, add `.iter()`; to change the values of a `HashMap`, loop over its collected keys",
    "for a closure, remove `move`, or write it in the call of a child that takes an `impl Fn`; for a list of closures or functions, use an enum and `match` on it"
);

#[cfg(feature = "serde")]
held!(
    Deserialize: serde::Deserialize<'static>,
    NotDeserialize: CanBeLoaded,
    "`{Self}` is held across a suspension, and cannot be loaded",
    "this value is held across a suspension, and cannot be loaded",
    "for a reference, hold a copy, a clone or an index instead; for a list of references, clone its items",
    "a child in a list or a box has to own its arguments, and so has one that takes references inside an `Option`",
    "for a type or a child of your own, add `#[derive(Serialize, Deserialize)]`"
);

/// It could be in a save.
pub trait Saved {}

#[cfg(feature = "serde")]
impl<T: Serialize + Deserialize> Saved for T {}
