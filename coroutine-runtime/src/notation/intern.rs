//! Text that is loaded as a `&'static str`. It is kept until the program ends.

use serde::de::{Error, Visitor};

/// Keeps one copy of each distinct string.
#[cfg(feature = "std")]
pub(crate) fn intern(text: &str) -> &'static str {
    use alloc::collections::BTreeSet;
    use alloc::string::String;
    use std::sync::{Mutex, PoisonError};

    static TEXTS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    texts.get(text).copied().unwrap_or_else(|| {
        let text = &*String::from(text).leak();
        texts.insert(text);
        text
    })
}

/// Without a lock there is no table, and each load keeps its own copy.
#[cfg(not(feature = "std"))]
pub(crate) fn intern(text: &str) -> &'static str {
    alloc::string::String::from(text).leak()
}

/// Gives `text` to a visitor, and interns it only if that makes a `&str`.
pub(crate) fn visit_text<'de, V: Visitor<'de>, E: Error>(
    text: &str,
    visitor: V,
) -> Result<V::Value, E> {
    if typeid::of::<V::Value>() == typeid::of::<&str>() {
        visitor.visit_borrowed_str(intern(text))
    } else {
        visitor.visit_str(text)
    }
}
