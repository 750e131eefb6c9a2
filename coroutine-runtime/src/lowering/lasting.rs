//! Has the borrow checker say what to write, when a machine would hold a borrow that does not last.
//!
//! Its errors cannot be worded. But they quote each bound that the borrow passes through on its way
//! into the machine, with the comments on that bound's first and last lines.

/// Each type has this for itself only.
pub trait LastsAs<T> {
    fn into_stored(self) -> T;
}

impl<T> LastsAs<T> for T {
    #[inline(always)]
    fn into_stored(self) -> T {
        self
    }
}

/// A local on its way into the machine. The second bound lets later code give it its type.
#[inline(always)]
#[rustfmt::skip]
pub fn lasting<T, U>(local: T) -> U
where
    T: LastsAs< // A borrow of the world or of a local cannot be used after a yield:
        U>, // keep a copy, a clone, an index or a key instead, or borrow again afterwards.
    U: LastsAs< // A borrow of the world or of a local cannot be used after a yield:
        T>, // keep a copy, a clone, an index or a key instead, or borrow again afterwards.
{
    local.into_stored()
}

/// The same for a child.
#[inline(always)]
#[rustfmt::skip]
pub fn lasting_child<T, U>(child: T) -> U
where
    T: LastsAs< // This borrow cannot be lent to a child: pass an owned value, or `&` of a local,
        U>, // of its field or of a copy, as in `&title.to_owned()`, to a child that is called by name.
{
    child.into_stored()
}

/// The world, in a local. A borrow of that gets the error above, and one of a parameter would not.
pub struct ThisResume<'a, W: ?Sized>(pub &'a mut W);

impl<W: ?Sized> ThisResume<'_, W> {
    #[inline(always)]
    pub fn get(&mut self) -> &mut W {
        self.0
    }
}
