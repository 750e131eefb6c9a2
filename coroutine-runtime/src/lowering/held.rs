//! What a function's derives ask of each value that its machine holds. Each trait stands for the
//! one of its name, with an error that says what to write.

/// Declares a trait that all types with `$bound` have.
macro_rules! held {
    ($name:ident: $bound:path, $message:literal, $($note:literal),*) => {
        #[diagnostic::on_unimplemented(message = $message, label = "the machine holds this" $(, note = $note)*)]
        pub trait $name: $bound {}
        #[diagnostic::do_not_recommend]
        impl<T: $bound> $name for T {}
    };
}

held!(
    Clone: core::clone::Clone,
    "`{Self}` is held across a suspension, and cannot be cloned",
    "for a type or a child of your own, add `#[derive(Clone)]`",
    "for a `&mut`, keep an index or a key, and borrow again after the suspension"
);

#[cfg(feature = "serde")]
held!(
    Serialize: serde::Serialize,
    "`{Self}` is held across a suspension, and cannot be saved",
    "for a type or a child of your own, add `#[derive(Serialize, Deserialize)]`",
    "for an iterator, collect its items into a `Vec` first; to change the values of a `HashMap`, loop over its collected keys",
    "for a closure or a function, pass an enum and `match` on it, or use `tween!`"
);

#[cfg(feature = "serde")]
held!(
    Deserialize: serde::Deserialize<'static>,
    "`{Self}` is held across a suspension, and cannot be loaded",
    "for a reference, hold a copy, a clone or an index instead; a child in a list or a box has to own its arguments",
    "for a type or a child of your own, add `#[derive(Serialize, Deserialize)]`"
);

/// It could be in a save.
pub trait Saved {}

#[cfg(feature = "serde")]
impl<T: Serialize + Deserialize> Saved for T {}
