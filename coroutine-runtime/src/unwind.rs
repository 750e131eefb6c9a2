//! Lets one clean-up run although an earlier one has panicked.

/// Holds the first panic until it is [resumed](Self::resume). Without `std` nothing can be caught,
/// and a panic goes on at once.
#[derive(Default)]
pub(crate) struct Unwind {
    #[cfg(feature = "std")]
    payload: Option<alloc::boxed::Box<dyn core::any::Any + Send>>,
}

impl Unwind {
    #[inline]
    pub fn postpone(&mut self, code: impl FnOnce()) {
        #[cfg(feature = "std")]
        if let Err(payload) = std::panic::catch_unwind(core::panic::AssertUnwindSafe(code)) {
            self.payload.get_or_insert(payload);
        }
        #[cfg(not(feature = "std"))]
        code();
    }

    #[inline]
    pub fn resume(self) {
        #[cfg(feature = "std")]
        if let Some(payload) = self.payload {
            std::panic::resume_unwind(payload);
        }
    }
}
