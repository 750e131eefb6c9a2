//! The macros that `#[coroutine]` gives a meaning to. One that is really expanded is misplaced.

#[doc(hidden)]
#[macro_export]
macro_rules! __misplaced {
    ($name:literal) => {
        ::core::compile_error!(::core::concat!(
            "`",
            $name,
            "!` only works where `#[co::coroutine]` can see it: put that attribute on this \
             function, and write the call in its body, not in a nested function or a macro"
        ))
    };
}

/// Suspends the coroutine.
///
/// In a gameplay coroutine it takes a [`Wait`](crate::Wait), and `yield_!()` waits for the next
/// frame. In a generator it takes the value to yield. A last argument `label = "name"` lets a save
/// made here outlive changes to the rest of the function.
#[macro_export]
macro_rules! yield_ {
    ($($operand:tt)*) => {
        $crate::__misplaced!("yield_")
    };
}

/// Runs another machine to its end inside this one, and is its return value.
///
/// The child is stored by value, and neither entering nor leaving it costs a frame.
#[macro_export]
macro_rules! yield_from {
    ($($child:tt)*) => {
        $crate::__misplaced!("yield_from")
    };
}

/// Tests a condition now, and then once a frame, until it holds.
#[macro_export]
macro_rules! wait_until {
    ($($condition:tt)*) => {
        $crate::__misplaced!("wait_until")
    };
}

/// Tests a condition now, and then once a frame, for as long as it holds.
#[macro_export]
macro_rules! wait_while {
    ($($condition:tt)*) => {
        $crate::__misplaced!("wait_while")
    };
}

/// Runs clean-up when the enclosing block is left or the coroutine is stopped.
///
/// Unlike a destructor it can use the world. It runs after a panic in a child or in another branch,
/// but not after one in its own function, on a [`restore`](crate::Scheduler::restore), or when the
/// scheduler is dropped.
#[macro_export]
macro_rules! defer {
    ($($cleanup:tt)*) => {
        $crate::__misplaced!("defer")
    };
}

/// Keeps each event of a [`Channel`](crate::Channel) for this coroutine, whatever it is doing, until
/// the enclosing block is left. What is unread then is dropped.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// #[co::coroutine]
/// fn announce(#[context] shown: &mut Vec<String>, medals: Channel<String>) {
///     subscribe!(medals);
///     loop {
///         let medal = yield_from!(medals.receive());
///         shown.push(medal);
///         yield_!(Wait::seconds(2.0)); // a medal that is won meanwhile is shown next
///     }
/// }
/// ```
#[macro_export]
macro_rules! subscribe {
    // The attribute writes this, so that another macro of the same name is not taken for ours.
    (@is_ours) => {
        ()
    };
    ($($channel:tt)*) => {
        $crate::__misplaced!("subscribe")
    };
}

/// Calls a closure now and then once a frame, with `t` going from 0 to exactly 1 over the length of
/// a [`Wait`](crate::Wait): game time, real time or frames.
///
/// Like a wait, it makes up for the lateness of the one before, so a chain does not drift.
///
/// ```
/// # use coroutine_runtime::prelude::*;
/// #[co::coroutine]
/// fn slide(#[context] x: &mut f32, to: f32) {
///     let from = *x;
///     tween!(Wait::seconds(0.5), |t| *x = from + (to - from) * t);
/// }
/// ```
#[macro_export]
macro_rules! tween {
    // As in `subscribe!`.
    (@is_ours) => {
        ()
    };
    ($($arguments:tt)*) => {
        $crate::__misplaced!("tween")
    };
}
