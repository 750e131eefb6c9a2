//! A boxed trait object that can be turned back into its type at the cost of one comparison.

use alloc::boxed::Box;
use core::any::{Any, TypeId};
use core::ops::{Deref, DerefMut};

/// `D` is a trait object whose trait has [`Any`] as a supertrait.
///
/// `Any` alone downcasts with a virtual call, which costs as much as the rest of a spawn or of
/// receiving an event.
pub(crate) struct Erased<D: ?Sized> {
    value: Box<D>,
    type_id: TypeId,
}

impl<D: Any + ?Sized> Erased<D> {
    pub fn new(value: Box<D>) -> Self {
        Self { type_id: (*value).type_id(), value }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn downcast<T: 'static>(&mut self) -> Option<&mut T> {
        if self.type_id != TypeId::of::<T>() {
            return None;
        }
        // SAFETY: `type_id` is that of the boxed value. Nothing replaces the box, and a value
        // behind `&mut D` cannot be swapped for one of another type.
        Some(unsafe { &mut *(&raw mut *self.value).cast() })
    }
}

impl<D: ?Sized> Deref for Erased<D> {
    type Target = D;

    #[inline(always)]
    fn deref(&self) -> &D {
        &self.value
    }
}

impl<D: ?Sized> DerefMut for Erased<D> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut D {
        &mut self.value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_only_the_type_that_was_put_in() {
        trait Shape: Any {}
        impl Shape for u32 {}
        let mut erased = Erased::<dyn Shape>::new(Box::new(7_u32));
        assert_eq!(erased.downcast::<u32>(), Some(&mut 7));
        assert_eq!(erased.downcast::<i32>(), None);
    }
}
