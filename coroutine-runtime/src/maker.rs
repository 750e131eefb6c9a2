//! Names the type of a machine through the function that makes it.

/// A function or closure that makes a machine. Only its type is used.
pub trait Maker<Arguments> {
    /// What it returns.
    type Machine;
}

macro_rules! makers {
    () => {};
    ($_count:ident $($argument:ident)*) => {
        impl<Function: FnOnce($($argument),*) -> Machine, Machine, $($argument),*> Maker<($($argument,)*)> for Function {
            type Machine = Machine;
        }
        makers!($($argument)*);
    };
}
makers!(A B C D E F G H I J K L M N O P Q);
