//! Frames for the addresses of a space.

use super::call_tree::{CallTree, Mapping, NodeId, ROOT};
use super::demangle::demangle;
use super::files::path_of;
use super::frame::Frame;
use super::module::{Module, ModuleId, Symbolizer};
use super::stacks::CUT_LABEL;
use crate::diagnostics::explain;
use foldhash::HashMap;
use std::borrow::Cow;
use std::ffi::CString;
use std::rc::Rc;
use std::sync::Arc;
use tracekit_core::stacks::CUT;
use tracekit_core::symbols::Placement;
use tracekit_core::{Cause, Error};
use tracekit_host::modules::{self as host, Ambiguous, Located, Space};

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Mangled,
    Demangled,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    InlinedCall,
    Function,
    /// The source does not say where the function ends, and may lack the one that really has the address.
    GuessedFunction,
}

/// Why an address has no frames, or perhaps not all.
pub enum Shortfall<'a> {
    Unnamed(Cow<'static, str>),
    Incomplete(anyhow::Error),
    Unreadable(&'a host::Module, Error),
}

/// It serves one space, whose modules never move. The strings that it gives out live as long as it does.
pub struct SpaceSymbolizer {
    symbolizer: Symbolizer,
    modules: HashMap<*const host::Module, Result<Rc<Module>, Error>>,
    demangled: Demangled,
}

/// By the address of the mangled name; `None` if that is as readable as it gets.
#[derive(Default)]
struct Demangled(HashMap<*const u8, Option<CString>>);

impl Demangled {
    fn spell<'a>(&'a mut self, name: &'a [u8], spelling: Spelling) -> &'a [u8] {
        if spelling == Spelling::Mangled || !name.starts_with(b"_") {
            return name;
        }
        let readable = || if let Cow::Owned(text) = demangle(name) { CString::new(text).ok() } else { None };
        self.0.entry(name.as_ptr()).or_insert_with(readable).as_ref().map_or(name, |text| text.as_bytes())
    }
}

impl SpaceSymbolizer {
    pub fn new(space: &Space) -> Self {
        let symbolizer = Symbolizer::new(space.debug_directory().map(path_of), Arc::new(|_| ()));
        Self { symbolizer, modules: HashMap::default(), demangled: Demangled::default() }
    }

    fn module_of(&mut self, placed: &host::Module) -> Result<Rc<Module>, Error> {
        let module = self.modules.entry(placed).or_insert_with(|| {
            let (path, lasting_path) = placed.files()?;
            let id = ModuleId { path: path_of(path).into(), build_id: placed.build_id.clone() };
            self.symbolizer.read(&id, lasting_path.map(path_of))
        });
        module.clone()
    }

    /// Adds a stack of return addresses, the innermost first, to a call tree.
    pub fn add_stack(&mut self, space: &Space, frames: &[u64], tree: &mut CallTree) -> NodeId {
        frames.iter().rev().fold(ROOT, |caller, &frame| {
            let location = match space.recall(frame.wrapping_sub(1)) {
                _ if frame == CUT => tree.label(CUT_LABEL),
                Ok(Some(Located { module: placed, address })) => {
                    let id = ModuleId {
                        path: path_of(placed.path.bytes()).into(),
                        build_id: placed.build_id.clone(),
                    };
                    let mapping = tree.mappings.intern(Mapping {
                        id,
                        addresses: placed.start..=placed.last,
                        is_program: false,
                    });
                    let source = self
                        .module_of(placed)
                        .ok()
                        .map(|module| (module.clone(), address.wrapping_sub(bias_of(placed, &module))));
                    tree.location_in(Some(mapping), address, source)
                }
                _ => tree.location_in(None, frame.wrapping_sub(1), None),
            };
            tree.callee(caller, location)
        })
    }

    /// Gives `each` the frames, innermost first.
    pub fn frames<'a>(
        &mut self,
        space: &'a Space,
        address: u64,
        spelling: Spelling,
        mut each: impl FnMut(Frame<'_>, Role),
    ) -> Result<(), Shortfall<'a>> {
        let Located { module: placed, address } = match space.recall(address) {
            Ok(found) => found.ok_or(Shortfall::Unnamed("the address is in no module".into()))?,
            Err(Ambiguous) => {
                let why = "several libraries may have been at this address; refresh after dlopen, and pin addresses as they are taken";
                return Err(Shortfall::Unnamed(why.into()));
            }
        };
        let module = match &self.module_of(placed) {
            Ok(module) => module.clone(),
            Err(error) if error.cause == Cause::NoElfSymbols => {
                let why = self.symbolizer.missing_debug_file(path_of(placed.path.bytes()));
                return Err(
                    why.map_or(Shortfall::Unreadable(placed, *error), |why| Shortfall::Unnamed(why.into()))
                );
            }
            // The space may have read the symbols while the file was still there.
            &Err(error) => {
                let symbol = space.table(placed).as_ref().ok().and_then(|table| table.lookup(address));
                let name = symbol.ok_or(Shortfall::Unreadable(placed, error))?.name;
                each(
                    Frame { function: Some(self.demangled.spell(name, spelling)), location: None },
                    Role::Function,
                );
                let path = path_of(placed.path.bytes()).display();
                return Err(Shortfall::Incomplete(
                    explain(error).context(format!("{path}: no source lines")),
                ));
            }
        };
        let (address, mut frames) = (address.wrapping_sub(bias_of(placed, &module)), Vec::with_capacity(16));
        let outcome = module.add_frames(address, &mut frames).map_err(Shortfall::Incomplete);
        if let [Frame { function: None, location: None }] = frames[..] {
            let why = module.missing_debug_file().map(|why| why.to_string().into());
            return outcome
                .and(Err(Shortfall::Unnamed(why.unwrap_or("no symbol covers the address".into()))));
        }
        let is_guess = module.symbols().lookup(address).is_some_and(|symbol| symbol.is_guess(address));
        let last_role = if is_guess { Role::GuessedFunction } else { Role::Function };
        for (position, &frame) in frames.iter().enumerate() {
            let function = frame.function.map(|name| self.demangled.spell(name, spelling));
            each(
                Frame { function, ..frame },
                if position + 1 < frames.len() { Role::InlinedCall } else { last_role },
            );
        }
        outcome
    }
}

fn bias_of(placed: &host::Module, module: &Module) -> u64 {
    match placed.placement {
        Placement::Bias(bias) => bias,
        Placement::LowestAt(lowest) => lowest.wrapping_sub(module.symbols().base()),
    }
}
