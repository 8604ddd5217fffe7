//! Names for the stacks and sites of one file.

use super::contents::{Call, Contents, Site};
use crate::locks::model::{self, LockName, Stack, through_wrappers};
use crate::locks::sources::native::NativeNames;
use crate::symbolizer::ModuleId;
use std::collections::HashMap;
use tracekit_core::locks::file::ModuleAddress;
use tracekit_core::locks::file::layout::Use;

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
                let (call, caller) = (calls.first().cloned(), calls.iter().skip(1).next_back().cloned());
                LockName::Creator { call, caller, address: None }
            }
        }
    }
}

pub struct Naming<'a> {
    pub contents: &'a Contents,
    names: &'a mut NativeNames,
    stacks: HashMap<u64, Stack>,
}

impl<'a> Naming<'a> {
    pub fn new(contents: &'a Contents, names: &'a mut NativeNames) -> Self {
        Self { contents, names, stacks: HashMap::new() }
    }

    fn in_module(&self, place: ModuleAddress) -> Option<(&'a ModuleId, u64)> {
        Some((self.contents.modules.get(&place.module?)?, place.address))
    }

    /// Without those with which the C library starts a thread, and `_start` beyond them.
    fn calls(&self, stack: u64) -> &'a [Call] {
        let is_libc = |call: &Call| {
            let name = self.in_module(call.return_address).and_then(|(module, _)| module.path.file_name());
            name.is_some_and(|name| name.as_encoded_bytes().starts_with(b"libc.so"))
        };
        let calls = match self.contents.stacks.get(&stack).map_or(&[][..], Vec::as_slice) {
            [calls @ .., _] if matches!(calls, [_, .., last] if is_libc(last)) => calls,
            calls => calls,
        };
        &calls[..calls.iter().rposition(|call| !is_libc(call)).map_or(calls.len().min(1), |last| last + 1)]
    }

    pub fn stack(&mut self, id: u64) -> Stack {
        if let Some(stack) = self.stacks.get(&id) {
            return stack.clone();
        }
        let (mut stack, mut inner) = (Stack::new(), None);
        for call in self.calls(id) {
            let place = self.in_module(call.return_address);
            let callee = call.callee.and_then(|callee| self.in_module(callee));
            // What code in no module is called, nobody knows.
            if let Some(callee) = callee.filter(|_| stack.is_empty() || inner.is_some()) {
                stack.extend(self.names.departed_frame(callee, inner));
            }
            stack.extend(self.names.frames(place.map(|(module, _)| module), call.return_address.address));
            inner = place;
        }
        if !stack.iter().all(|frame| frame.is_standard_library) {
            stack.retain(|frame| !frame.is_standard_library);
        }
        self.stacks.entry(id).or_insert(stack).clone()
    }

    pub fn origin(&mut self, site: u64) -> Stack {
        self.contents.origins.get(&site).map(|&stack| self.stack(stack)).unwrap_or_default()
    }

    pub fn label(&mut self, site: u64) -> Label {
        match self.contents.sites.get(&site) {
            Some(&Site::Variable(place)) => match self.in_module(place) {
                Some((module, address)) => Label::Variable(self.names.variable(module, address)),
                None => Label::Creator(Stack::new()),
            },
            Some(&Site::Creator { stack }) => Label::Creator(through_wrappers(&self.stack(stack)).into()),
            None => Label::Creator(Stack::new()),
        }
    }

    pub fn describe(&mut self, lock: &Use) -> model::Use {
        let (name, stack) = (self.label(lock.site).name(), self.stack(lock.stack));
        model::Use { name, address: lock.address, is_read: lock.is_shared != 0, stack }
    }
}
