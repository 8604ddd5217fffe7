//! The details of one table, sorted by what they are of, with stacks and sites named on demand.

use super::Use;
use crate::commands::locks::cycles::Step;
use crate::commands::locks::image::{self, Key, Place};
use crate::commands::locks::names::{Frame, ModuleKey, Names, Stack, file_name};
use std::collections::HashMap;
use std::rc::Rc;
use tracekit_core::locks::{LockTable, Measure, Tally};

#[derive(Clone, Copy)]
pub enum Role {
    Waiter { stack: u64 },
    Holder { taken: u64, released: u64 },
    Misuse { stack: u64 },
}

/// What the locks of one site are called.
pub enum Label {
    Variable(String),
    /// The call that made them, and its caller.
    Creator(Rc<Frame>, Option<Rc<Frame>>),
    Unknown,
}

impl Label {
    pub fn name(&self) -> String {
        match self {
            Self::Variable(name) => name.clone(),
            Self::Creator(call, _) => call.to_string(),
            Self::Unknown => "(unknown)".into(),
        }
    }
}

pub struct Tallies<'a> {
    pub table: LockTable<'a>,
    names: &'a mut Names,
    modules: HashMap<u64, ModuleKey>,
    stacks: HashMap<u64, Vec<Place>>,
    variables: HashMap<u64, Place>,
    creators: HashMap<u64, u64>,
    origins: HashMap<u64, u64>,
    pub charges: HashMap<u64, Vec<(Role, Tally<'a>)>>,
    pub buckets: HashMap<(u64, Measure), Vec<(usize, u64)>>,
    pub orders: Vec<Step>,
}

impl<'a> Tallies<'a> {
    pub fn read(table: &LockTable<'a>, names: &'a mut Names) -> Self {
        let (modules, stacks, variables, creators, origins, charges, buckets, orders) = Default::default();
        let mut all = Self {
            table: *table,
            names,
            modules,
            stacks,
            variables,
            creators,
            origins,
            charges,
            buckets,
            orders,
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
                None => {}
            }
        }
        table.for_each_bucket(|site, measure, bucket, count| {
            all.buckets.entry((site, measure)).or_default().push((bucket, count))
        });
        all
    }

    /// Without the C++ library's frames, or those with which the C library starts a thread.
    fn own_frames(&mut self, id: u64) -> Stack {
        let mut stack = self.all_frames(id);
        stack.retain(|frame| !frame.is_plumbing);
        let is_start = |frame: &Frame| {
            frame.function.as_deref() == Some("_start")
                || frame.module.as_deref().is_some_and(|path| file_name(path).starts_with("libc.so"))
        };
        stack.truncate(stack.iter().rposition(|frame| !is_start(frame)).map_or(1, |last| last + 1));
        stack
    }

    fn all_frames(&mut self, id: u64) -> Stack {
        let places = self.stacks.get(&id).into_iter().flatten();
        places
            .flat_map(|place| {
                self.names.frames(place.module.and_then(|id| self.modules.get(&id)), place.address)
            })
            .collect()
    }

    pub fn stack(&mut self, id: u64) -> Stack {
        Some(self.own_frames(id)).filter(|stack| !stack.is_empty()).unwrap_or_else(|| self.all_frames(id))
    }

    /// The call that took the lock, and its callers as the unlock's stack shows them. That stack alone may
    /// lack the holder, since a function that ends with an unlock has often left its frame by then.
    pub fn holder_stack(&mut self, taken: u64, released: u64) -> Stack {
        let (taking, releasing) = (self.own_frames(taken), self.stack(released));
        let Some(taker) = taking.last() else { return releasing };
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
        let mut calls =
            self.creators.get(&site).copied().map(|stack| self.stack(stack)).unwrap_or_default().into_iter();
        calls.next().map_or(Label::Unknown, |call| Label::Creator(call, calls.next()))
    }

    pub fn describe(&mut self, lock: &image::Use) -> Use {
        let label = self.label(lock.site);
        let (name, is_variable) = (label.name(), matches!(label, Label::Variable(_)));
        Use { name, is_variable, address: lock.address, read: lock.is_shared, stack: self.stack(lock.stack) }
    }
}
