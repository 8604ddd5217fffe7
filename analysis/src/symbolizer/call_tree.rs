//! Named stacks, as a tree of locations. Each name, location and stack is kept once, and travels as a number.

use super::module::ModuleId;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};
use std::ops::{Index, RangeInclusive};
use std::rc::Rc;

pub type NodeId = u32;
pub type LocationId = u32;

/// The empty stack.
pub const ROOT: NodeId = 0;

/// A symbolizer adds to it while an output reads.
pub type SharedCallTree = Rc<RefCell<CallTree>>;

/// A module, where it was loaded.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Mapping {
    pub id: ModuleId,
    pub addresses: RangeInclusive<u64>,
    pub is_program: bool,
}

/// Its texts are printable, and empty where they are not known.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: Box<str>,
    pub mangled_name: Box<str>,
    pub file: Box<str>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Location {
    pub mapping: Option<u32>,
    /// 0 for one that is only a name, such as a span's.
    pub address: u64,
    /// Each function with its line or 0, the innermost inlined call first. Never empty.
    pub lines: Box<[(u32, u32)]>,
}

/// Numbers its items from 0.
pub struct Interned<T> {
    items: Vec<T>,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashTable::new(), hasher: RandomState::default() }
    }
}

impl<T: Eq + Hash> Interned<T> {
    pub fn intern(&mut self, item: T) -> u32 {
        let Self { items, numbers, hasher } = self;
        let hash_of = |&number: &u32| hasher.hash_one(&items[number as usize]);
        let entry = numbers.entry(hasher.hash_one(&item), |&number| items[number as usize] == item, hash_of);
        let add = || {
            items.push(item);
            items.len() as u32 - 1
        };
        *entry.or_insert_with(add).get()
    }

    /// Frees what finds them. An item that comes again then gets a second number.
    pub fn shrink(&mut self) {
        self.numbers = HashTable::new();
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }
}

impl<T> Index<u32> for Interned<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}

#[derive(Default)]
pub struct CallTree {
    pub mappings: Interned<Mapping>,
    pub functions: Interned<Function>,
    pub locations: Interned<Location>,
    /// Each node but the root: its caller, and its location.
    nodes: Interned<(NodeId, LocationId)>,
}

impl CallTree {
    /// A location that is only a name.
    pub fn label(&mut self, name: &str) -> LocationId {
        self.source_line(name, "", 0)
    }

    /// A location that has no address.
    pub fn source_line(&mut self, name: &str, file: &str, line: u32) -> LocationId {
        let function =
            self.functions.intern(Function { name: name.into(), mangled_name: "".into(), file: file.into() });
        self.locations.intern(Location { mapping: None, address: 0, lines: [(function, line)].into() })
    }

    pub fn callee(&mut self, caller: NodeId, location: LocationId) -> NodeId {
        self.nodes.intern((caller, location)) + 1
    }

    /// Makes room for writing, once no more stacks will come.
    pub fn shrink(&mut self) {
        self.functions.shrink();
        self.locations.shrink();
        self.nodes.shrink();
    }

    /// A stack's locations, the innermost first.
    pub fn path(&self, node: NodeId) -> impl Iterator<Item = LocationId> {
        let entry = |node: NodeId| node.checked_sub(1).map(|number| self.nodes[number]);
        std::iter::successors(entry(node), move |&(caller, _)| entry(caller)).map(|(_, location)| location)
    }

    /// The functions of these locations with their lines, inlined calls included.
    pub fn lines(&self, path: impl Iterator<Item = LocationId>) -> impl Iterator<Item = (&Function, u32)> {
        let lines = path.flat_map(|location| self.locations[location].lines.iter());
        lines.map(|&(function, line)| (&self.functions[function], line))
    }
}
