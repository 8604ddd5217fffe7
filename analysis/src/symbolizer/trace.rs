//! Names for the code addresses in a trace.

use super::demangle::demangle;
use super::frame::GUESS_MARK;
use super::module::{Module, ModuleId, Symbolizer};
use super::sources::{GivenSource, RecordedModule, Sources};
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::rc::Rc;
use tracekit_core::dictionary::{CodeNames, Emitter};
use tracekit_core::recorder::vocabulary;
use tracekit_core::text::TextBuilder;

struct Loaded {
    last: u64,
    bias: u64,
    /// `None` where the recorder could not tell which library was there.
    recorded: Option<RecordedModule>,
    /// What names it, once an address in it has been asked for.
    source: Option<Option<Rc<Module>>>,
}

pub struct TraceSymbolizer {
    sources: Sources,
    /// Whether recorded modules are read from where they were loaded, even if no source was given.
    is_active: bool,
    has_offsets: bool,
    /// By process and start.
    modules: BTreeMap<(u32, u64), Loaded>,
    /// By the address of the mangled name.
    demangled: HashMap<usize, Vec<u8>>,
}

impl TraceSymbolizer {
    /// With no source given, addresses stay in hex.
    pub fn new<'a>(
        symbolizer: Symbolizer,
        given: impl Iterator<Item = GivenSource<'a>>,
    ) -> anyhow::Result<Self> {
        let (sources, (modules, demangled)) = (Sources::new(symbolizer, given)?, Default::default());
        Ok(Self { is_active: sources.were_given(), sources, has_offsets: true, modules, demangled })
    }

    /// Reads recorded modules from where they were loaded, even if no source was given.
    pub fn activate(&mut self) {
        self.is_active = true;
    }

    /// Gives all addresses of a function one name, so that they add up.
    pub fn leave_out_offsets(&mut self) {
        self.has_offsets = false;
    }

    /// What names an address of this event's process at this point of the trace, and its own address for that.
    pub fn locate(
        &mut self,
        Emitter { process, id, .. }: Emitter,
        address: u64,
    ) -> Option<(Rc<Module>, u64)> {
        if !self.is_active {
            return None;
        }
        let loaded = self.modules.range((process, 0)..=(process, address)).next_back();
        let Some((&key, loaded)) = loaded.filter(|(_, loaded)| address <= loaded.last) else {
            // Firmware records no modules, and JIT code is in none.
            return Some((self.sources.covering(id, address)?, address));
        };
        let own_address = address.wrapping_sub(loaded.bias);
        if let Some(source) = &loaded.source {
            return Some((source.clone()?, own_address));
        }
        let all = self.modules.values().filter_map(|loaded| loaded.recorded.as_ref());
        let source = loaded.recorded.as_ref().and_then(|recorded| self.sources.for_module(recorded, all));
        self.modules.get_mut(&key)?.source = Some(source.clone());
        Some((source?, own_address))
    }
}

impl CodeNames for TraceSymbolizer {
    /// A lock trace is all addresses, so it is named unasked, as its report is.
    fn begin(&mut self, kind: &[u8]) {
        self.is_active |= kind == b"locks";
    }

    fn module(&mut self, process: u32, module: &vocabulary::Module<'_>) {
        let &vocabulary::Module { start, last, bias, is_program, build_id, path } = module;
        let overlapped = self.modules.range((process, 0)..=(process, last)).rev();
        let overlapped: Vec<_> =
            overlapped.take_while(|(_, old)| old.last >= start).map(|(&key, _)| key).collect();
        overlapped.iter().for_each(|key| _ = self.modules.remove(key));
        let recorded =
            (!path.is_empty()).then(|| RecordedModule { id: ModuleId::new(path, build_id), is_program });
        self.modules.insert((process, start), Loaded { last, bias, recorded, source: None });
    }

    fn name(&mut self, emitter: Emitter, address: u64, out: &mut TextBuilder<'_>) -> bool {
        let Some((module, address)) = self.locate(emitter, address) else { return false };
        let Some(symbol) = module.symbol(address) else { return false };
        out.text(
            self.demangled
                .entry(symbol.name.as_ptr().addr())
                .or_insert_with(|| demangle(symbol.name).into_owned()),
        );
        // The address of a Thumb function is one past its start.
        if address - symbol.start > 1 {
            if self.has_offsets {
                out.text("+0x").wide_hex(address - symbol.start);
            }
            out.text(if symbol.is_guess(address) { GUESS_MARK } else { "" });
        }
        true
    }
}
