//! The aggregates of one table, sorted by what they are of. Stacks and sites are named on demand.

use crate::locks::model::{self, Frame, LockName, Stack, through_wrappers};
use crate::locks::sources::native::NativeNames;
use crate::symbolizer::ModuleId;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use tracekit_core::locks::file::layout::Use;
use tracekit_core::locks::file::{Key, ModuleAddress};
use tracekit_core::locks::{Aggregate, LockTable, Measure};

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
    pub fn name(&self) -> LockName {
        match self {
            Self::Variable(name) => LockName::Own(name.clone()),
            Self::Creator(calls) => {
                LockName::Creator { call: calls.first().cloned(), caller: None, address: None }
            }
        }
    }
}

/// Where a module was in memory.
struct Loaded {
    module: u64,
    range: Range<u64>,
    bias: u64,
}

/// Unless that is all there is.
fn without_library(mut stack: Stack) -> Stack {
    if !stack.iter().all(|frame| frame.is_standard_library) {
        stack.retain(|frame| !frame.is_standard_library);
    }
    stack
}

/// The maps are by the id of a module, stack or site.
pub struct Aggregates<'a> {
    pub table: LockTable<'a>,
    names: &'a mut NativeNames,
    modules: HashMap<u64, ModuleId>,
    loaded: Vec<Loaded>,
    stacks: HashMap<u64, Vec<ModuleAddress>>,
    variables: HashMap<u64, ModuleAddress>,
    creators: HashMap<u64, u64>,
    origins: HashMap<u64, u64>,
    pub charges: HashMap<u64, Vec<(Role, Aggregate<'a>)>>,
    pub buckets: HashMap<(u64, Measure), Vec<(usize, u64)>>,
    /// A lock that was held, and one that was asked for meanwhile.
    pub orders: Vec<(Use, Use)>,
}

impl<'a> Aggregates<'a> {
    pub fn read(table: LockTable<'a>, names: &'a mut NativeNames) -> Self {
        let (modules, loaded, stacks, variables, creators, origins, charges, buckets, orders) =
            Default::default();
        let mut all = Self {
            table,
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
        };
        let mut aggregates: Vec<_> = table.aggregates().collect();
        aggregates.sort_by_key(|aggregate| aggregate.id);
        aggregates.into_iter().for_each(|aggregate| all.add(aggregate));
        table.for_each_bucket(|site, measure, bucket, count| {
            all.buckets.entry((site, measure)).or_default().push((bucket, count))
        });
        all
    }

    fn add(&mut self, aggregate: Aggregate<'a>) {
        let (id, words) = (aggregate.id, aggregate.key().collect::<Vec<_>>());
        let Some(key) = Key::parse(&words) else { return };
        let mut charge = |site, role| self.charges.entry(site).or_default().push((role, aggregate));
        match key {
            Key::Module { build_id, path } => _ = self.modules.insert(id, ModuleId::new(path, build_id)),
            Key::Stack(words) => _ = self.stacks.insert(id, words.iter().map(|&word| word.into()).collect()),
            Key::Variable(address) => _ = self.variables.insert(id, address),
            Key::Creator { stack } => _ = self.creators.insert(id, stack),
            Key::Origin { site, stack } => _ = self.origins.insert(site, stack),
            Key::Waiter { site, stack } => charge(site, Role::Waiter { stack }),
            Key::Holder { site, taken, released } => charge(site, Role::Holder { taken, released }),
            Key::Misuse { site, stack } => charge(site, Role::Misuse { stack }),
            Key::Order { held, wanted } => self.orders.push((held, wanted)),
            Key::Loaded { module, start, end, bias } => {
                self.loaded.push(Loaded { module, range: start..end, bias })
            }
        }
    }

    fn frames(&mut self, calls: &[ModuleAddress]) -> Stack {
        let module = |call: &ModuleAddress| call.module.and_then(|id| self.modules.get(&id));
        calls.iter().flat_map(|call| self.names.frames(module(call), call.address)).collect()
    }

    /// Without the frames with which the C library starts a thread, and `_start` beyond those.
    fn return_addresses(&self, stack: u64) -> Vec<ModuleAddress> {
        let is_libc = |call: &ModuleAddress| {
            let module = call.module.and_then(|id| self.modules.get(&id));
            let name = module.and_then(|module| module.path.file_name());
            name.is_some_and(|name| name.as_encoded_bytes().starts_with(b"libc.so"))
        };
        let mut calls = self.stacks.get(&stack).cloned().unwrap_or_default();
        if matches!(&calls[..], [_, .., before, _] if is_libc(before)) {
            calls.pop();
        }
        calls.truncate(calls.iter().rposition(|call| !is_libc(call)).map_or(1, |last| last + 1));
        calls
    }

    pub fn stack(&mut self, id: u64) -> Stack {
        without_library(self.frames(&self.return_addresses(id)))
    }

    /// For a bare return address, in the module that was there last.
    pub fn call_at(&mut self, address: u64) -> Stack {
        let loaded = self.loaded.iter().rfind(|loaded| loaded.range.contains(&address));
        let (module, bias) = (loaded.map(|loaded| loaded.module), loaded.map_or(0, |loaded| loaded.bias));
        let call = (address != 0).then_some(ModuleAddress { module, address: address.wrapping_sub(bias) });
        without_library(self.frames(call.as_slice()))
    }

    /// The call that took the lock, and its callers as the unlock's stack shows them. By itself that stack may
    /// lack the holder, since a function that ends with an unlock has often left its frame by then.
    /// The two are the same if the lock call's whole stack is known.
    pub fn holder_stack(&mut self, taken: u64, released: u64) -> Stack {
        if taken == released {
            return self.stack(taken);
        }
        let (taking, releasing) = (self.stack(taken), self.stack(released));
        let Some(taker) = taking.last().filter(|frame| !frame.is_standard_library) else { return releasing };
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
        if let Some(&ModuleAddress { module, address }) = self.variables.get(&site)
            && let Some(module) = module.and_then(|id| self.modules.get(&id))
        {
            return Label::Variable(self.names.variable(module, address));
        }
        let stack = self.creators.get(&site).copied().map(|stack| self.stack(stack)).unwrap_or_default();
        Label::Creator(through_wrappers(&stack).into())
    }

    pub fn describe(&mut self, lock: &Use) -> model::Use {
        let (name, stack) = (self.label(lock.site).name(), self.stack(lock.stack));
        model::Use { name, address: lock.address, is_read: lock.is_shared != 0, stack }
    }
}
