//! Names for the stacks and sites of one file.

use super::contents::{Call, Contents, Site};
use crate::locks::model::{self, Frame, LockName, Stack, through_wrappers};
use crate::locks::sources::native::NativeNames;
use crate::symbolizer::ModuleId;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use tracekit_core::locks::file::ModuleAddress;
use tracekit_core::locks::file::layout::Use;

/// What the locks of one site are called.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    /// Its name, and its module and address, since two may have one name.
    Variable(String, PathBuf, u64),
    /// The call that made them and, if that is in a wrapper, its callers. Empty if there was no room for it.
    Creator(Stack),
}

impl Label {
    pub fn name(&self) -> LockName {
        match self {
            Self::Variable(name, ..) => LockName::Own(name.clone()),
            Self::Creator(calls) => {
                let (call, caller) = (calls.first().cloned(), calls.iter().skip(1).next_back().cloned());
                LockName::Creator { call, caller, place: None }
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
            [calls @ .., _] if calls.last().is_some_and(is_libc) && !calls.iter().all(is_libc) => calls,
            calls => calls,
        };
        &calls[..calls.iter().rposition(|call| !is_libc(call)).map_or(calls.len().min(1), |last| last + 1)]
    }

    /// With the frames of standard libraries.
    pub fn whole_stack(&mut self, id: u64) -> Stack {
        if let Some(words) = self.contents.stand_ins.get(&id) {
            return vec![Rc::new(Frame { function: Some(words.clone()), ..Frame::default() })];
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
        stack
    }

    pub fn stack(&mut self, id: u64) -> Stack {
        if let Some(stack) = self.stacks.get(&id) {
            return stack.clone();
        }
        let mut stack = self.whole_stack(id);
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
                Some((module, address)) => {
                    let name = self.names.variable(module, address).unwrap_or_else(|place| place);
                    Label::Variable(name, module.path.clone(), address)
                }
                None => Label::Creator(Stack::new()),
            },
            Some(&Site::Waiter { place, stack }) => {
                place.and_then(|place| self.own_variable(place)).unwrap_or_else(|| self.waiting_call(stack))
            }
            Some(&Site::Creator { stack }) => Label::Creator(through_wrappers(&self.stack(stack)).into()),
            None => Label::Creator(Stack::new()),
        }
    }

    /// C++ has many atomics wait on a few words of its own.
    fn own_variable(&mut self, place: ModuleAddress) -> Option<Label> {
        let (module, address) = self.in_module(place)?;
        let name = self.names.variable(module, address).ok().filter(|name| !name.starts_with("std::__"))?;
        Some(Label::Variable(name, module.path.clone(), address))
    }

    /// The first past the wrappers, after the function of the C library that it calls, such as `malloc`.
    fn waiting_call(&mut self, stack: u64) -> Label {
        let stack = self.stack(stack);
        let calls = through_wrappers(&stack);
        let is_telling = |frame: &Frame| frame.is_in("libc.so") && frame.function.is_some();
        let kept =
            if matches!(calls, [.., callee, _] if is_telling(callee)) { 2 } else { calls.len().min(1) };
        Label::Creator(calls[calls.len() - kept..].into())
    }

    pub fn describe(&mut self, lock: &Use) -> model::Use {
        let (name, stack) = (self.label(lock.site).name(), self.stack(lock.stack));
        model::Use { name, address: lock.address, is_read: lock.is_shared != 0, stack }
    }
}
