//! What all combinators declare alike.

/// Declares a combinator: a machine that has each trait that its parts have. The names of its
/// fields are part of the save format.
macro_rules! combinator {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[must_use = "a coroutine does nothing until it is given to `yield_from!`, `spawn` or `start`"]
        $item
    )*};
}
pub(super) use combinator;

/// The methods of a `Script<W>` that wraps the one machine `M` in its field `branch`.
macro_rules! script_of_branch {
    () => {
        fn outline(outliner: &mut crate::script::Outliner) {
            M::outline(outliner);
        }

        fn name(&self) -> &'static str {
            self.branch.machine().name()
        }

        fn try_clone(&self) -> Result<Self, crate::script::NotClone> {
            Ok(Self { branch: self.branch.try_clone::<W>()?, ..*self })
        }

        fn clone_output(&self, output: &M::Output) -> Option<M::Output> {
            self.branch.machine().clone_output(output)
        }

        fn failure(&self, output: &M::Output) -> Option<alloc::string::String> {
            self.branch.machine().failure(output)
        }
    };
}
pub(super) use script_of_branch;
