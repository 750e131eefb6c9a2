//! Cloning into memory that is already there.

/// Declares a struct whose `clone_from` reuses each field's memory, which a derived one does not.
macro_rules! reusing_clone {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$($generic:ident),*>)? {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),* $(,)?
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name $(<$($generic),*>)? {
            $($(#[$field_attribute])* $field_visibility $field: $type),*
        }

        impl $(<$($generic: Clone),*>)? Clone for $name $(<$($generic),*>)? {
            fn clone(&self) -> Self {
                Self { $($field: Clone::clone(&self.$field)),* }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}
pub(crate) use reusing_clone;
