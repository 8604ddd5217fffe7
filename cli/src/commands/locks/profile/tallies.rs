//! The details of one table, sorted by what they are of, with stacks and sites named on demand.

use super::Use;
use crate::commands::locks::cycles::Step;
use crate::commands::locks::image::{self, Key, Loaded, Place};
use crate::commands::locks::names::{Frame, ModuleKey, Names, Stack, file_name, through_wrappers};
use std::collections::HashMap;
use std::rc::Rc;
use tracekit_core::locks::{Histogram, LockTable, Measure, Tally};

#[derive(Clone, Copy)]
pub enum Role {
    Waiter { stack: u64 },
    Holder { taken: u64, released: u64 },
    Misuse { stack: u64 },
}

/// What the locks of one site are called.
pub enum Label {
    Variable(String),
    /// The call that made them and, if that is in a wrapper, its callers. Empty if there was no room for it.
    Creator(Stack),
}

impl Label {
    pub fn name(&self) -> String {
        match self {
            Self::Variable(name) => name.clone(),
            Self::Creator(calls) => calls.first().map_or("(unknown)".into(), ToString::to_string),
        }
    }
}

/// Unless that is all there is.
fn without_plumbing(mut stack: Stack) -> Stack {
    if !stack.iter().all(|frame| frame.is_plumbing) {
        stack.retain(|frame| !frame.is_plumbing);
    }
    stack
}

pub struct Tallies<'a> {
    pub table: LockTable<'a>,
    names: &'a mut Names,
    modules: HashMap<u64, ModuleKey>,
    loaded: Vec<Loaded>,
    stacks: HashMap<u64, Vec<Place>>,
    variables: HashMap<u64, Place>,
    creators: HashMap<u64, u64>,
    origins: HashMap<u64, u64>,
    pub charges: HashMap<u64, Vec<(Role, Tally<'a>)>>,
    pub buckets: HashMap<(u64, Measure), Vec<(usize, u64)>>,
    pub orders: Vec<Step>,
    bucket_lengths: HashMap<usize, Option<u64>>,
}

impl<'a> Tallies<'a> {
    pub fn read(table: &LockTable<'a>, names: &'a mut Names) -> Self {
        let (modules, loaded, stacks, variables, creators, origins, charges, buckets, orders) =
            Default::default();
        let mut all = Self {
            table: *table,
            names,
            modules,
            loaded,
            stacks,
            variables,
            creators,
            origins,
            charges,
            buckets,
            orders,
            bucket_lengths: HashMap::new(),
        };
        let mut tallies: Vec<_> = table.tallies().collect();
        tallies.sort_by_key(|tally| tally.id);
        for tally in tallies {
            let mut charge = |site, role| all.charges.entry(site).or_default().push((role, tally));
            match Key::of(&tally) {
                Some(Key::Module { build_id, path }) => _ = all.modules.insert(tally.id, (path, build_id)),
                Some(Key::Stack(places)) => _ = all.stacks.insert(tally.id, places),
                Some(Key::Variable(place)) => _ = all.variables.insert(tally.id, place),
                Some(Key::Creator { stack }) => _ = all.creators.insert(tally.id, stack),
                Some(Key::Origin { site, stack }) => _ = all.origins.insert(site, stack),
                Some(Key::Waiter { site, stack }) => charge(site, Role::Waiter { stack }),
                Some(Key::Holder { site, taken, released }) => charge(site, Role::Holder { taken, released }),
                Some(Key::Misuse { site, stack }) => charge(site, Role::Misuse { stack }),
                Some(Key::Order { held, wanted }) => {
                    all.orders.push(Step { held, wanted, blocks_only_readers: false })
                }
                Some(Key::Loaded(loaded)) => all.loaded.push(loaded),
                None => {}
            }
        }
        table.for_each_bucket(|site, measure, bucket, count| {
            all.buckets.entry((site, measure)).or_default().push((bucket, count))
        });
        all
    }

    /// The length that a bucket stands for, which is the median of a histogram with nothing else.
    pub fn length_ns(&mut self, bucket: usize) -> Option<u64> {
        *self.bucket_lengths.entry(bucket).or_insert_with(|| {
            let mut alone = Histogram::default();
            alone.add(bucket, 1);
            alone.percentile_ns(50, &self.table)
        })
    }

    fn frames(&mut self, places: &[Place]) -> Stack {
        let module = |place: &Place| place.module.and_then(|id| self.modules.get(&id));
        places.iter().flat_map(|place| self.names.frames(module(place), place.address)).collect()
    }

    /// Without the frames with which the C library starts a thread, and `_start` beyond those.
    fn places(&self, stack: u64) -> Vec<Place> {
        let is_libc = |place: &Place| {
            let module = place.module.and_then(|id| self.modules.get(&id));
            module.is_some_and(|(path, _)| file_name(&String::from_utf8_lossy(path)).starts_with("libc.so"))
        };
        let mut places = self.stacks.get(&stack).cloned().unwrap_or_default();
        if matches!(&places[..], [_, .., before, _] if is_libc(before)) {
            places.pop();
        }
        places.truncate(places.iter().rposition(|place| !is_libc(place)).map_or(1, |last| last + 1));
        places
    }

    pub fn stack(&mut self, id: u64) -> Stack {
        without_plumbing(self.frames(&self.places(id)))
    }

    /// For a bare return address, in the module that was there last.
    pub fn call_at(&mut self, address: u64) -> Stack {
        let loaded = self.loaded.iter().rfind(|loaded| loaded.range.contains(&address));
        let (module, bias) = (loaded.map(|loaded| loaded.module), loaded.map_or(0, |loaded| loaded.bias));
        let place = (address != 0).then_some(Place { module, address: address.wrapping_sub(bias) });
        without_plumbing(self.frames(place.as_slice()))
    }

    /// The call that took the lock, and its callers as the unlock's stack shows them. That stack alone may
    /// lack the holder, since a function that ends with an unlock has often left its frame by then.
    /// The two are the same if the lock call's whole stack is known.
    pub fn holder_stack(&mut self, taken: u64, released: u64) -> Stack {
        if taken == released {
            return self.stack(taken);
        }
        let (taking, releasing) = (self.stack(taken), self.stack(released));
        let Some(taker) = taking.last().filter(|frame| !frame.is_plumbing) else { return releasing };
        let is_taker = |frame: &Rc<Frame>| frame.function == taker.function && frame.module == taker.module;
        let is_unlocker = |frame: &&Rc<Frame>| frame.title().to_lowercase().contains("unlock");
        let callers = match releasing.iter().position(is_taker) {
            Some(position) => position + 1,
            None => releasing.iter().take_while(is_unlocker).count(),
        };
        [&taking, &releasing[callers..]].concat()
    }

    pub fn origin(&mut self, site: u64) -> Stack {
        self.origins.get(&site).copied().map(|stack| self.stack(stack)).unwrap_or_default()
    }

    pub fn label(&mut self, site: u64) -> Label {
        if let Some(&Place { module, address }) = self.variables.get(&site)
            && let Some(module) = module.and_then(|id| self.modules.get(&id))
        {
            return Label::Variable(self.names.variable(module, address));
        }
        let stack = self.creators.get(&site).copied().map(|stack| self.stack(stack)).unwrap_or_default();
        Label::Creator(through_wrappers(&stack).into())
    }

    pub fn describe(&mut self, lock: &image::Use) -> Use {
        let label = self.label(lock.site);
        let (name, is_variable) = (label.name(), matches!(label, Label::Variable(_)));
        Use { name, is_variable, address: lock.address, read: lock.is_shared, stack: self.stack(lock.stack) }
    }
}
