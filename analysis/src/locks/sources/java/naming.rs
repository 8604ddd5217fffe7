//! From objects to the model's groups. A lock goes by its static field, or else by its class and where it is taken.

use super::contention::Contention;
use super::stacks::Stacks;
use crate::locks::model::{Group, Kind, LockName, MutexProtocol, MutexType, RwLockPreference};
use crate::locks::sources::sums::LockSums;
use petgraph::unionfind::UnionFind;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use tracekit_core::locks::LockStats;

const CONCURRENT: &str = "java.util.concurrent.";

/// What a thread parks on is a lock's helper, such as `ReentrantLock$FairSync`. Users know the lock.
pub fn class_title(class: Option<&str>) -> String {
    let Some(class) = class else { return "(unknown class)".into() };
    let name = class.strip_prefix(CONCURRENT).map_or(class, |rest| rest.trim_start_matches("locks."));
    let name = name.strip_prefix("java.lang.").filter(|rest| !rest.contains('.')).unwrap_or(name);
    let helper = ["$Sync", "$FairSync", "$NonfairSync"].iter().find_map(|helper| name.strip_suffix(helper));
    let condition = name.ends_with("Synchronizer$ConditionObject").then_some("Condition");
    helper.or(condition).filter(|_| class.starts_with(CONCURRENT)).unwrap_or(name).into()
}

/// Of a lock that a thread parks for.
pub fn kind_of_class(class: Option<&str>) -> Kind {
    match &*class_title(class) {
        "ReentrantLock" => Kind::Mutex(MutexType::Recursive, MutexProtocol::None),
        "ReentrantReadWriteLock" | "StampedLock" => Kind::RwLock(RwLockPreference::Writer),
        "Semaphore" => Kind::Semaphore,
        _ => Kind::Mutex(MutexType::Normal, MutexProtocol::None),
    }
}

/// The static fields that refer to objects.
#[derive(Default)]
pub struct Fields(HashMap<u32, (bool, String)>);

impl Fields {
    /// Of several, a final one is preferred, and then the first in the alphabet.
    pub fn add(&mut self, object: u32, name: String, is_final: bool) {
        let new = (!is_final, name);
        let known = self.0.entry(object).or_insert(new.clone());
        *known = new.min(known.clone());
    }
}

pub struct Naming<'a> {
    pub stacks: &'a Stacks,
    pub fields: &'a Fields,
    /// Those that have not been freed.
    pub objects: &'a HashMap<u32, Contention>,
}

impl Naming<'_> {
    fn own_name(&self, object: u32, lock: &Contention) -> Option<String> {
        let of_class = lock.class.clone().filter(|class| class.ends_with(".class"));
        of_class.or_else(|| Some(self.fields.0.get(&object)?.1.clone()))
    }

    pub fn name_of(&self, object: u32) -> LockName {
        let lock = self.objects.get(&object);
        let class = || class_title(lock.and_then(|lock| lock.class.as_deref()));
        let own = lock.and_then(|lock| self.own_name(object, lock));
        own.map_or_else(|| LockName::Class { class: class(), taken_in: None }, LockName::Own)
    }

    pub fn key_of(&self, object: u32, lock: &Contention) -> Key {
        let methods = lock.sums.waiters().filter_map(|(stack, _)| self.stacks.leading_method(stack));
        let is_variable = self.fields.0.get(&object).is_some_and(|(is_variable, _)| *is_variable);
        let own_name = self.own_name(object, lock);
        Key {
            kind: lock.kind.name(),
            class: class_title(lock.class.as_deref()),
            methods: methods.filter(|_| own_name.is_none() || is_variable).map(String::from).collect(),
            own_name,
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// Those with none come first.
    own_name: Option<String>,
    kind: &'static str,
    class: String,
    /// Where the object was waited for, unless its name is final.
    methods: BTreeSet<String>,
}

/// The sums of objects that will have no more waits.
#[derive(Default)]
pub struct Groups(BTreeMap<Key, (Kind, LockSums<u32>)>);

impl Groups {
    pub fn add(&mut self, key: Key, lock: Contention) {
        if lock.sums.waiters().next().is_some() {
            self.0
                .entry(key)
                .and_modify(|(_, sums)| sums.merge(&lock.sums))
                .or_insert((lock.kind, lock.sums));
        }
    }

    /// Objects of one class that are taken in the same method are one group, whatever else each is taken in.
    /// A field that is not final may just happen to refer to one of those, and then does not set it apart.
    pub fn finish(self, stacks: &Stacks) -> Vec<Group<LockStats>> {
        let (mut sets, mut firsts) = (UnionFind::<usize>::new(self.0.len()), HashMap::new());
        for (position, key) in self.0.keys().enumerate() {
            for alike in key.methods.iter().map(|method| (key.kind, &key.class, method)) {
                if key.own_name.is_none() {
                    firsts.entry(alike).or_insert(position);
                }
                firsts.get(&alike).inspect(|&&first| _ = sets.union(first, position));
            }
        }
        let mut merged = BTreeMap::<usize, (Key, Kind, LockSums<u32>)>::new();
        for (position, (key, (kind, sums))) in self.0.into_iter().enumerate() {
            match merged.get_mut(&sets.find_mut(position)) {
                Some((_, _, all)) => all.merge(&sums),
                None => _ = merged.insert(sets.find_mut(position), (key, kind, sums)),
            }
        }
        let describe = |((key, kind, mut sums), id): ((Key, Kind, LockSums<u32>), u64)| {
            sums.stats.id = id;
            let name = match key.own_name {
                Some(name) => LockName::Own(name),
                None => LockName::Class { class: key.class, taken_in: telling_method(&sums, stacks) },
            };
            sums.into_group(name, kind, |stack| stacks.get(stack))
        };
        merged.into_values().zip(1..).map(describe).collect()
    }
}

/// The first in the alphabet of those with much waiting, so that two runs are likely to agree.
fn telling_method(sums: &LockSums<u32>, stacks: &Stacks) -> Option<String> {
    let mut by_method = BTreeMap::<&str, u128>::new();
    for (stack, wait_ns) in sums.waiters() {
        if let Some(method) = stacks.leading_method(stack) {
            *by_method.entry(method).or_default() += u128::from(wait_ns);
        }
    }
    let most = by_method.values().copied().max()?;
    by_method.into_iter().find(|&(_, wait_ns)| wait_ns >= most / 4).map(|(method, _)| method.into())
}
