//! Names for the code addresses and stacks in a trace.

use super::call_tree::{LocationId, Mapping, NodeId, ROOT, SharedCallTree};
use super::demangle::demangle;
use super::frame::{Frame, GUESS_MARK};
use super::module::{Module, ModuleId, Symbolizer};
use super::sources::{GivenSource, RecordedModule, Sources};
use super::stacks::CUT_LABEL;
use super::unmapped::{Answer, Unmapped};
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::rc::Rc;
use tracekit_core::dictionary::{BuildMark, CallStack, CodeNames, Emitter, StackKey};
use tracekit_core::recorder::vocabulary;
use tracekit_core::stacks::CUT;
use tracekit_core::text::TextBuilder;

struct Loaded {
    last: u64,
    bias: u64,
    /// `None` where the recorder could not tell which library was there.
    recorded: Option<RecordedModule>,
    /// What names it, once an address in it has been asked for.
    source: Option<Option<Rc<Module>>>,
    /// In the call tree, likewise.
    mapping: Option<u32>,
}

pub struct TraceSymbolizer {
    /// Where stacks go. Replace it before the first event, to share one.
    pub call_tree: SharedCallTree,
    sources: Sources,
    unmapped: Unmapped,
    /// Whether code addresses are named from where their modules were loaded, even if no source was given. Stacks are.
    is_active: bool,
    has_offsets: bool,
    time_ns: u64,
    /// By process and start.
    modules: BTreeMap<(u32, u64), Loaded>,
    /// By the address of the mangled name.
    demangled: HashMap<usize, Vec<u8>>,
    /// By mapping and address.
    locations: HashMap<(u32, u64), LocationId>,
    /// By process, each with the `version` that it holds for.
    stacks: HashMap<(u32, StackKey), (u64, NodeId)>,
    /// Goes up whenever any address may have got another name.
    version: u64,
}

impl TraceSymbolizer {
    /// With no source given, code addresses stay in hex.
    pub fn new<'a>(
        symbolizer: Symbolizer,
        given: impl Iterator<Item = GivenSource<'a>>,
    ) -> anyhow::Result<Self> {
        let warn = symbolizer.warn().clone();
        let sources = Sources::new(symbolizer, given)?;
        let (call_tree, time_ns, modules, demangled, locations, stacks, version) = Default::default();
        let (unmapped, is_active, has_offsets) =
            (Unmapped::new(sources.files(), &warn), sources.were_given(), true);
        Ok(Self {
            call_tree,
            sources,
            unmapped,
            is_active,
            has_offsets,
            time_ns,
            modules,
            demangled,
            locations,
            stacks,
            version,
        })
    }

    /// Reads recorded modules from where they were loaded, even if no source was given.
    pub fn activate(&mut self) {
        self.is_active = true;
    }

    /// Gives all addresses of a function one name, so that they add up.
    pub fn leave_out_offsets(&mut self) {
        self.has_offsets = false;
    }

    /// The file that names an address of this event's process at this point of the trace, and its own address for that.
    pub fn locate(&mut self, emitter: Emitter, address: u64) -> Option<(Rc<Module>, u64)> {
        match self.module_at(emitter.process, address) {
            _ if !self.is_active => None,
            Some(key) => self.source_of(key, address),
            None => match self.find_unmapped(emitter, address)? {
                Answer::File(module, _) => Some((module, address)),
                Answer::Method(_) => None,
            },
        }
    }

    /// Where a library is known to be gone, a JIT's code may be.
    fn module_at(&self, process: u32, address: u64) -> Option<(u32, u64)> {
        let (&key, loaded) = self.modules.range((process, 0)..=(process, address)).next_back()?;
        (address <= loaded.last && loaded.recorded.is_some()).then_some(key)
    }

    fn source_of(&mut self, key: (u32, u64), address: u64) -> Option<(Rc<Module>, u64)> {
        let loaded = &self.modules[&key];
        let own_address = address.wrapping_sub(loaded.bias);
        if let Some(source) = &loaded.source {
            return Some((source.clone()?, own_address));
        }
        let all = self.modules.values().filter_map(|loaded| loaded.recorded.as_ref());
        let source = loaded.recorded.as_ref().and_then(|recorded| self.sources.for_module(recorded, all));
        self.modules.get_mut(&key)?.source = Some(source.clone());
        Some((source?, own_address))
    }

    fn find_unmapped(&mut self, emitter: Emitter, address: u64) -> Option<Answer> {
        self.version += u64::from(self.unmapped.seek(emitter, self.time_ns));
        self.unmapped.find(emitter, address)
    }

    /// Adds a stack of return addresses, the innermost first, to the call tree.
    pub fn add_stack(&mut self, emitter: Emitter, frames: &[u64]) -> NodeId {
        frames.iter().rev().fold(ROOT, |caller, &frame| {
            let location = match frame {
                CUT => self.call_tree.borrow_mut().label(CUT_LABEL),
                _ => self.location_at(emitter, frame.wrapping_sub(1)),
            };
            self.call_tree.borrow_mut().callee(caller, location)
        })
    }

    fn location_at(&mut self, emitter: Emitter, address: u64) -> LocationId {
        let Some((key, mapping)) = self.mapping_at(emitter.process, address) else {
            let (answer, mut tree) = (self.find_unmapped(emitter, address), self.call_tree.borrow_mut());
            let named = |name| [Frame { function: name, location: None }];
            return match &answer {
                Some(Answer::Method(method)) => {
                    tree.location_of(None, address, &named(Some(&method.name)), false)
                }
                Some(Answer::File(module, true)) => {
                    tree.location_of(None, address, &module.frames(address), true)
                }
                Some(Answer::File(module, false)) => {
                    tree.location_in(None, address, Some((module.clone(), address)))
                }
                None => {
                    self.unmapped.ask_for_firmware();
                    tree.location_in(None, address, None)
                }
            };
        };
        if let Some(&location) = self.locations.get(&(mapping, address)) {
            return location;
        }
        let source = self.source_of(key, address);
        let location = self.call_tree.borrow_mut().location_in(Some(mapping), address, source);
        *self.locations.entry((mapping, address)).or_insert(location)
    }

    fn mapping_at(&mut self, process: u32, address: u64) -> Option<((u32, u64), u32)> {
        let key = self.module_at(process, address)?;
        let Loaded { last, recorded, mapping, .. } = self.modules.get_mut(&key)?;
        let RecordedModule { id, is_program } = recorded.as_ref()?;
        let describe = || Mapping { id: id.clone(), addresses: key.1..=*last, is_program: *is_program };
        Some((key, *mapping.get_or_insert_with(|| self.call_tree.borrow_mut().mappings.intern(describe()))))
    }

    fn write_offset(&self, offset: u64, is_guess: bool, out: &mut TextBuilder<'_>) {
        // The address of a Thumb function is one past its start.
        if offset > 1 && self.has_offsets {
            out.text("+0x").wide_hex(offset);
        }
        out.text(if is_guess { GUESS_MARK } else { "" });
    }
}

impl CodeNames for TraceSymbolizer {
    /// A lock trace is all addresses, so it is named unasked, as its report is.
    fn begin(&mut self, kind: &[u8]) {
        self.is_active |= kind == b"locks";
    }

    fn build_mark(&mut self, emitter: Emitter, mark: Option<BuildMark>) {
        self.version += u64::from(self.unmapped.check_build(emitter, mark));
    }

    fn flash(&self, emitter: Emitter, address: u64, len: usize) -> Option<&[u8]> {
        self.unmapped.flash(emitter, address, len)
    }

    fn module(&mut self, process: u32, module: &vocabulary::Module<'_>) {
        let &vocabulary::Module { start, last, bias, is_program, build_id, path } = module;
        let overlapped = self.modules.range((process, 0)..=(process, last)).rev();
        let overlapped: Vec<_> =
            overlapped.take_while(|(_, old)| old.last >= start).map(|(&key, _)| key).collect();
        overlapped.iter().for_each(|key| _ = self.modules.remove(key));
        let recorded =
            (!path.is_empty()).then(|| RecordedModule { id: ModuleId::new(path, build_id), is_program });
        self.modules.insert((process, start), Loaded { last, bias, recorded, source: None, mapping: None });
        self.version += 1;
    }

    fn jit_code(&mut self, process: u32, start: u64, size: u64, name: &[u8]) {
        self.unmapped.load(process, start, size, name);
        self.version += 1;
    }

    fn clock(&mut self, emitter: Emitter, time_ns: u64, monotonic_ns: u64) {
        self.unmapped.set_clock(emitter, monotonic_ns.wrapping_sub(time_ns));
    }

    fn set_time(&mut self, time_ns: u64) {
        self.time_ns = time_ns;
    }

    fn name(&mut self, emitter: Emitter, address: u64, out: &mut TextBuilder<'_>) -> bool {
        let (source, is_reused) = match self.module_at(emitter.process, address) {
            Some(key) => (self.is_active.then(|| self.source_of(key, address)).flatten(), false),
            None => match self.find_unmapped(emitter, address) {
                Some(Answer::Method(method)) => {
                    self.write_offset(address - method.start, false, out.text(demangle(&method.name)));
                    return true;
                }
                Some(Answer::File(module, is_reused)) => (Some((module, address)), is_reused),
                None => (None, false),
            },
        };
        let Some((module, address)) = source else { return false };
        let Some(symbol) = module.symbol(address) else { return false };
        out.text(
            self.demangled
                .entry(symbol.name.as_ptr().addr())
                .or_insert_with(|| demangle(symbol.name).into_owned()),
        );
        let offset = address - symbol.start;
        self.write_offset(offset, is_reused || offset > 1 && symbol.is_guess(address), out);
        true
    }

    fn name_stack(&mut self, emitter: Emitter, stack: CallStack<'_>, out: &mut TextBuilder<'_>) -> bool {
        let node = self.intern_stack(emitter, stack);
        self.call_tree.borrow().write_stack(node, out);
        true
    }

    fn intern_stack(&mut self, emitter: Emitter, stack: CallStack<'_>) -> NodeId {
        self.version += u64::from(self.unmapped.seek(emitter, self.time_ns));
        let key = (emitter.process, stack.key);
        if let Some(&(_, node)) = self.stacks.get(&key).filter(|known| known.0 == self.version) {
            return node;
        }
        let node = self.add_stack(emitter, &stack.frames().collect::<Vec<_>>());
        self.stacks.insert(key, (self.version, node));
        node
    }
}
