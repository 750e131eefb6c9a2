//! Finds out, before a patch ships, at which yields it would refuse a save.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::{Deserialize, Serialize};

use super::registry::Registry;
use crate::inspect::Source;
use crate::lowering::find_site;
use crate::script::Outliner;

/// Each yield at which a build can save. Keep it, in any serde format, with each build that ships.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline(BTreeMap<String, BTreeSet<Coroutine>>);

/// A registered function, or one that it calls.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Coroutine {
    name: String,
    file: String,
    /// The line and the saved name of each.
    yields: Vec<(u32, String)>,
}

/// A yield of a shipped build, at which this build would refuse a save.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LostYield {
    /// The key of the coroutine that would be refused.
    pub key: String,
    /// The function that the yield is in, which may be a child of that one.
    pub function: String,
    /// Its file and line in the shipped build.
    pub location: (String, u32),
}

impl fmt::Display for LostYield {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, function, location: (file, line) } = self;
        write!(f, "a save of `{key}` is refused at {file}:{line}, in `{function}`")
    }
}

impl<W: 'static> Registry<W> {
    /// The outline of this build.
    #[must_use]
    pub fn outline(&self) -> Outline {
        let mut outline = BTreeMap::new();
        for entry in self.functions() {
            let mut outliner = Outliner::default();
            (entry.outline)(&mut outliner);
            let coroutine = |((name, file, lines), saved_names): (Source, &str)| {
                let yields = lines.iter().copied().zip(saved_names.split('\n').map(String::from));
                let yields = yields.filter(|(_, name)| !name.is_empty()).collect();
                Coroutine { name: name.into(), file: file.into(), yields }
            };
            outline.insert(
                entry.key.clone(),
                outliner.functions.into_values().map(coroutine).collect(),
            );
        }
        Outline(outline)
    }

    /// The yields of `shipped` that this build cannot find again.
    ///
    /// It goes by the code alone. A save is also refused if the type of a local has changed so that
    /// serde cannot read it, or the length of a constant under a loop.
    #[must_use]
    pub fn lost_yields(&self, shipped: &Outline) -> Vec<LostYield> {
        let (today, mut lost) = (self.outline().0, Vec::new());
        for (key, old) in
            shipped.0.iter().flat_map(|(key, all)| all.iter().map(move |old| (key, old)))
        {
            let all = today.get(key).into_iter().flatten();
            let is_renamed = all.clone().all(|new| new.name != old.name);
            let names: Vec<Vec<&str>> = all
                .filter(|new| is_renamed || new.name == old.name)
                .map(|new| new.yields.iter().map(|(_, name)| name.as_str()).collect())
                .collect();
            let is_found = |saved: &str| {
                names
                    .iter()
                    .any(|names| names.contains(&saved) || find_site(saved, names).is_some())
            };
            lost.extend(old.yields.iter().filter(|(_, saved)| !is_found(saved)).map(
                |&(line, _)| LostYield {
                    key: key.clone(),
                    function: old.name.clone(),
                    location: (old.file.clone(), line),
                },
            ));
        }
        lost
    }
}
