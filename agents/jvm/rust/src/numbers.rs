//! The trace's numbers for classes and methods. They go by name, so a class that is loaded again keeps them.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A method's class, name and descriptor, as the class file spells them.
pub type MethodName<'a> = [&'a [u8]; 3];

#[derive(Default)]
pub struct Numbers {
    classes: Series,
    methods: Series,
}

/// Counts from 1.
#[derive(Default)]
struct Series(Mutex<HashMap<Vec<u8>, u32>>);

impl Series {
    fn locked(&self) -> MutexGuard<'_, HashMap<Vec<u8>, u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn number(&self, key: Vec<u8>) -> u32 {
        let mut numbers = self.locked();
        let next = numbers.len() as u32 + 1;
        *numbers.entry(key).or_insert(next)
    }
}

impl Numbers {
    pub fn class(&self, name: &[u8]) -> u32 {
        self.classes.number(name.to_vec())
    }

    pub fn method(&self, name: MethodName<'_>) -> u32 {
        self.methods.number(name.join(&0))
    }

    pub fn known_method(&self, name: MethodName<'_>) -> Option<u32> {
        self.methods.locked().get(&name.join(&0)).copied()
    }
}
