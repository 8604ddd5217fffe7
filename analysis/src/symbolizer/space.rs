//! Frames for the addresses of a space.

use super::demangle::demangle;
use super::files::path_of;
use super::frame::Frame;
use super::module::{Module, ModuleId, Symbolizer};
use foldhash::HashMap;
use std::borrow::Cow;
use std::ffi::CString;
use std::rc::Rc;
use std::sync::Arc;
use tracekit_core::Error;
use tracekit_core::symbols::Placement;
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
    /// By the address of the mangled name; `None` if that is as readable as it gets.
    demangled: HashMap<*const u8, Option<CString>>,
}

impl SpaceSymbolizer {
    pub fn new(space: &Space) -> Self {
        let symbolizer = Symbolizer::new(space.debug_directory().map(path_of), Arc::new(|_| ()));
        Self { symbolizer, modules: HashMap::default(), demangled: HashMap::default() }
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
                let why =
                    "several libraries have been at this address, and it was not pinned when it was taken";
                return Err(Shortfall::Unnamed(why.into()));
            }
        };
        let module = self.modules.entry(placed).or_insert_with(|| {
            let mut read = |path| {
                self.symbolizer
                    .module(&ModuleId { path: path_of(path).into(), build_id: placed.build_id.clone() })
            };
            read(placed.path.bytes()).or_else(|error| placed.other_path().map_or(Err(error), read))
        });
        let module = module.as_ref().map_err(|&error| Shortfall::Unreadable(placed, error))?;
        let bias = match placed.placement {
            Placement::Bias(bias) => bias,
            Placement::LowestAt(lowest) => lowest.wrapping_sub(module.symbols().base()),
        };
        let (address, mut frames) = (address.wrapping_sub(bias), Vec::with_capacity(16));
        let outcome = module.add_frames(address, &mut frames).map_err(Shortfall::Incomplete);
        if let [Frame { function: None, location: None }] = frames[..] {
            let why = module.missing_debug_file().map(|why| why.to_string().into());
            return outcome
                .and(Err(Shortfall::Unnamed(why.unwrap_or("no symbol covers the address".into()))));
        }
        let is_guess = module.symbols().lookup(address).is_some_and(|symbol| symbol.is_guess(address));
        let last_role = if is_guess { Role::GuessedFunction } else { Role::Function };
        for (position, &frame) in frames.iter().enumerate() {
            let mangled =
                frame.function.filter(|name| spelling == Spelling::Demangled && name.starts_with(b"_"));
            let readable = mangled.and_then(|name| {
                let readable =
                    || if let Cow::Owned(text) = demangle(name) { CString::new(text).ok() } else { None };
                self.demangled.entry(name.as_ptr()).or_insert_with(readable).as_deref()
            });
            let function = readable.map(|name| name.to_bytes()).or(frame.function);
            each(
                Frame { function, ..frame },
                if position + 1 < frames.len() { Role::InlinedCall } else { last_role },
            );
        }
        outcome
    }
}
