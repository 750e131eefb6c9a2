//! The functions that have been spawned. Each has a number, which is that of its pool of machines.

use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;

use crate::collections::map::Map;
use crate::collections::places::Places;
use crate::collections::reuse::reusing_clone;

reusing_clone! {
    #[derive(Default)]
    struct Function {
        /// `None` after a load, for one that had no machine saved and is not registered.
        type_id: Option<TypeId>,
        /// Its name as in a save.
        saved_name: String,
        /// Its name in this program, once it has had a machine.
        name: &'static str,
        places: Places,
    }
}

reusing_clone! {
    #[derive(Default)]
    pub(crate) struct Functions {
        functions: Vec<Function>,
        numbers: Map<TypeId, u16>,
    }
}

impl Functions {
    pub fn add(&mut self, type_id: Option<TypeId>, name: &str) -> u16 {
        let number = u16::try_from(self.functions.len());
        let number = number.expect("a scheduler holds at most 65,536 functions");
        self.functions.push(Function { type_id, saved_name: name.into(), ..Function::default() });
        type_id.into_iter().for_each(|type_id| self.numbers.insert(type_id, number));
        number
    }

    #[inline]
    pub fn find(&self, type_id: TypeId) -> Option<u16> {
        self.numbers.get(&type_id).copied()
    }

    /// Gives a function the number that it had before a save, and so its place in a grouped order.
    pub fn recognise(&mut self, type_id: TypeId, name: &str) -> Option<u16> {
        let is_meant = |known: &Function| known.type_id.is_none() && known.saved_name == name;
        let number = self.functions.iter().position(is_meant)?;
        self.functions[number].type_id = Some(type_id);
        self.numbers.insert(type_id, number as u16);
        Some(number as u16)
    }

    pub fn name(&self, number: u16) -> &'static str {
        self.functions[usize::from(number)].name
    }

    pub fn set_name(&mut self, number: u16, name: &'static str) {
        self.functions[usize::from(number)].name = name;
    }

    #[inline(always)]
    pub fn places(&mut self, number: u16) -> &mut Places {
        &mut self.functions[usize::from(number)].places
    }

    /// The type and the saved name of each.
    #[cfg(feature = "serde")]
    pub fn iter(&self) -> impl Iterator<Item = (Option<TypeId>, &str)> {
        self.functions.iter().map(|function| (function.type_id, function.saved_name.as_str()))
    }
}
