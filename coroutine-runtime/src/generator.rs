//! Machines that their caller drives.

use alloc::boxed::Box;
use alloc::string::String;
use core::marker::PhantomData;

/// What a machine did when it was resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CoroutineState<Y, R> {
    /// It suspended with this value.
    Yielded(Y),
    /// It returned this value.
    Complete(R),
}

impl<Y, R> CoroutineState<Y, R> {
    #[inline(always)]
    pub(crate) fn yielded(self) -> Option<Y> {
        if let Self::Yielded(value) = self { Some(value) } else { None }
    }
}

/// What a generator is given at each resume: `()`, [`Lent`], [`Shared`] or [`Sent`].
///
/// The second parameter only tells rustc that `Self` outlives `'a`.
pub trait Context<'a, Outlives = &'a Self> {
    /// The argument of [`Coroutine::resume`].
    type Input;
}

/// The context of a generator with `#[context] name: &mut T`.
pub struct Lent<T: ?Sized>(PhantomData<T>);
/// The context of a generator with `#[context] name: &T`.
pub struct Shared<T: ?Sized>(PhantomData<T>);
/// The context of a generator with `#[context] name: T`.
pub struct Sent<T>(PhantomData<T>);

impl Context<'_> for () {
    type Input = ();
}

impl<'a, T: ?Sized> Context<'a> for Lent<T> {
    type Input = &'a mut T;
}

impl<'a, T: ?Sized> Context<'a> for Shared<T> {
    type Input = &'a T;
}

impl<T> Context<'_> for Sent<T> {
    type Input = T;
}

/// A generator: what a function with `#[co::coroutine(yields = T)]` returns.
///
/// One without a `#[context]` parameter is also an [`Iterator`].
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// #[co::coroutine(yields = u32)]
/// fn once(number: u32) -> bool {
///     yield_!(number);
///     true
/// }
///
/// let mut machine = once(7);
/// assert_eq!(machine.resume(()), CoroutineState::Yielded(7));
/// assert_eq!(machine.resume(()), CoroutineState::Complete(true));
/// ```
#[must_use = "a generator does nothing until it is resumed, iterated or given to `yield_from!`"]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a generator",
    note = "a generator can only `yield_from!` a function with `#[co::coroutine(yields = …)]`"
)]
pub trait Coroutine<C: for<'a> Context<'a> = ()> {
    /// What `yield_!` takes.
    type Yield;
    /// What the function returns.
    type Return;

    /// Runs to the next `yield_!`, or to the end.
    ///
    /// # Panics
    ///
    /// If it has already returned or panicked.
    fn resume(
        &mut self,
        input: <C as Context<'_>>::Input,
    ) -> CoroutineState<Self::Yield, Self::Return>;

    /// Its states and transitions as a Mermaid diagram, if `#[coroutine]` made it.
    fn diagram(&self) -> Option<String> {
        None
    }

    /// Moves it to the heap and forgets its type, for recursion and for lists.
    fn boxed<'a>(self) -> BoxedCoroutine<'a, Self::Yield, Self::Return, C>
    where
        Self: Sized + 'a,
    {
        BoxedCoroutine(Some(Box::new(self)))
    }
}

/// Any generator with these types. See [`Coroutine::boxed`].
#[must_use = "a generator does nothing until it is resumed, iterated or given to `yield_from!`"]
pub struct BoxedCoroutine<'a, Y, R = (), C = ()>(
    Option<Box<dyn Coroutine<C, Yield = Y, Return = R> + 'a>>,
);

impl<Y, R, C> core::fmt::Debug for BoxedCoroutine<'_, Y, R, C> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("BoxedCoroutine").finish_non_exhaustive()
    }
}

impl<Y, R, C: for<'a> Context<'a>> Coroutine<C> for BoxedCoroutine<'_, Y, R, C> {
    type Yield = Y;
    type Return = R;

    fn resume(&mut self, input: <C as Context<'_>>::Input) -> CoroutineState<Y, R> {
        self.0.as_mut().expect("a generator was resumed after its iteration ended").resume(input)
    }

    fn diagram(&self) -> Option<String> {
        self.0.as_ref()?.diagram()
    }
}

impl<Y, R> Iterator for BoxedCoroutine<'_, Y, R> {
    type Item = Y;

    fn next(&mut self) -> Option<Y> {
        if let CoroutineState::Yielded(item) = self.0.as_mut()?.resume(()) {
            return Some(item);
        }
        self.0 = None;
        None
    }
}
