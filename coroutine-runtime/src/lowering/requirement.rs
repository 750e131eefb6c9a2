//! What rustc has to confirm of a type, and what the user is told if it cannot.

/// Refuses to compile unless the type of a place allows what the macro did with it.
#[doc(hidden)]
#[macro_export]
macro_rules! __require {
    (ends_early, $place:expr) => {
        $crate::__ends_early!($place);
    };
    ($requirement:ident, $($place:expr),+ $(; if $applies:expr)?) => {
        $crate::__private::types_only! {
            let answer = $crate::__private::meets!($requirement, $($place),+);
            $crate::__private::holds::$requirement(answer $(.or($applies.negated()))?);
        }
    };
}

/// The answer to whether it does.
#[doc(hidden)]
#[macro_export]
macro_rules! __meets {
    (position, $base:expr, $index:expr) => {{
        let (base, index) = ($crate::__probe!($base), $crate::__probe!($index));
        index.is_position().or(base.is_map().and(index.is_shared_reference()))
    }};
    (fixed_key, $key:expr, $local:expr) => {{
        let (key, local) = ($crate::__probe!($key), $crate::__probe!($local));
        key.is_position().or(local.is_copy()).or(local.is_unwind_safe())
    }};
    ($requirement:ident, $place:expr) => {{
        let probe = $crate::__probe!($place);
        $crate::__meets!(@$requirement probe)
    }};
    (@outlives_parent $probe:ident) => {
        $probe.is_shared_reference()
    };
    (@ends_early $probe:ident) => {
        $probe.is_drop().negated().or($probe.is_inert())
    };
    (@moved_in_condition $probe:ident) => {
        $probe.is_copy().or($probe.is_inert())
    };
    (@captured_copy $probe:ident) => {
        $probe.is_copy()
    };
    (@standard_iterator $probe:ident) => {
        $probe.is_standard_iterator()
    };
    (@no_destructor $probe:ident) => {
        $probe.is_drop().negated()
    };
    (@no_guard_from_accessor $probe:ident) => {
        $probe.is_drop().negated()
    };
    (@no_unnamed_guard $probe:ident) => {
        $probe.is_drop().negated()
    };
    (@not_dereferenced_early $probe:ident) => {
        $crate::__meets!(@transparent $probe)
    };
    (@standard_adaptor $probe:ident) => {
        $probe.is_adaptor()
    };
    (@not_read_early $probe:ident) => {
        $probe.is_copy().negated()
    };
    (@not_repointed $probe:ident) => {
        $probe.is_reference().negated()
    };
    (@primitive_assignment $probe:ident) => {
        $probe.is_scalar()
    };
    (@saved_whole $probe:ident) => {
        $probe.is_inclusive_range().negated()
    };
    (@unstored $probe:ident) => {
        $probe.is_stored().negated()
    };
    (@standard $probe:ident) => {
        $probe.peel().peel().peel().is_standard().or($probe.is_map())
    };
    (@transparent $probe:ident) => {{
        let target = $probe.peel().peel().peel();
        target.is_standard().or(target.is_deref().negated())
    }};
}

pub mod holds {
    use crate::lowering::Yes;

    macro_rules! requirements {
        ($($function:ident: $name:ident, $message:literal, $cure:literal;)*) => {$(
            #[diagnostic::on_unimplemented(message = $message, label = "not possible across a suspension", note = $cure)]
            pub trait $name {}
            #[diagnostic::do_not_recommend]
            impl $name for Yes {}
            pub fn $function(_: impl $name) {}
        )*};
    }

    requirements! {
        outlives_parent: OutlivesParent,
            "this local cannot be lent to the child, as both move with the machine",
            "a local is lent to a `&` or `&mut` parameter of a coroutine that is called by its own name, and neither yields nor returns a borrow; otherwise pass a clone, or make the machine in a `let` first";
        lent_closure: LentClosure,
            "this closure cannot be lent to the child, and the machine cannot hold it",
            "a closure is lent to an `impl Fn` or `impl FnMut` parameter of a coroutine that is called by its own name and only calls it, if what it takes by value is `Copy` and not `mut`; otherwise remove `move`, keep what it needs in the world, use `tween!`, or pass an enum";
        captured_copy: CapturedCopy,
            "a `move` closure that is used after a suspension can only be saved if all that it captures is `Copy`",
            "remove `move`";
        ends_early: EndsEarly,
            "this temporary has a destructor, and in a coroutine that is saved it would drop as in edition 2024",
            "give it a name, in a `let` before this";
        fixed_key: FixedKey,
            "this borrow would have to be looked up again after the suspension, by a key that could be changed through a `&mut`",
            "look it up by a copy of the key, in a `let` of its own";
        moved_in_condition: MovedInCondition,
            "this local may be moved in one part of a condition but not in another, and is in scope at a later suspension",
            "split the condition into nested `if`s";
        standard_iterator: StandardIterator,
            "what this search finds is used after a suspension, and could not be found again",
            "keep a clone, an index or a key instead";
        no_destructor: NoDestructor,
            "this pattern takes apart a value with a destructor, which is still in scope at a later suspension",
            "bind the value to a name, and read its fields from that";
        no_guard_from_accessor: NoGuardFromAccessor,
            "a method with this name is taken to give a reference, but this has a destructor and is in scope at a suspension",
            "put the call in braces";
        no_unnamed_guard: NoUnnamedGuard,
            "this value has a destructor, and would have to last through a suspension",
            "give it a name, in a `let` before this";
        not_dereferenced_early: NotDereferencedEarly,
            "this may run a `Deref` before the suspension that follows it, and could not keep the result",
            "suspend first, in a `let` of its own";
        position: Position,
            "this borrow would have to be made again after the suspension, which would run your `Index` twice",
            "clone the value, or borrow it again yourself after the suspension";
        standard_adaptor: StandardAdaptor,
            "a method with this name is taken for `Iterator`'s in the head of a loop that suspends, but this one is not",
            "put the iterator in a `let` before the loop";
        not_read_early: NotReadEarly,
            "this part of the context may be read before the suspension in the arguments, or after it",
            "suspend first, in a `let` of its own, or copy this into a local before the call";
        not_repointed: NotRepointed,
            "this borrows through a reference that may be changed before the borrow ends",
            "copy the reference into a local that is not `mut`, and borrow through that";
        primitive_assignment: PrimitiveAssignment,
            "this assignment would have to hold its left side across the suspension",
            "suspend first, in a `let` of its own";
        saved_whole: SavedWhole,
            "serde forgets that a `RangeInclusive` has run out, so this one could give its last item again after a load",
            "use a half-open range, or put the range in the head of a `for` loop";
        standard: Standard,
            "this borrow would have to be made again after the suspension, which would run your code twice",
            "clone the value, or borrow it again yourself after the suspension; if the call gives no borrow of its receiver, as with a `&'static str`, put it in braces";
        transparent: Transparent,
            "this borrow would have to be made again after the suspension, which would run a `Deref` twice",
            "clone the value, or borrow it again yourself after the suspension";
    }
}
