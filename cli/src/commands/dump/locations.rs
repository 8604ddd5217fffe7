//! The source lines of an event's code addresses.

use std::io::{self, Write};
use std::rc::Rc;
use tracekit_analysis::symbolizer::{Module, SourceLocation, TraceSymbolizer, demangle};
use tracekit_analysis::text::escape::Printable;
use tracekit_core::dictionary::{BuildMark, CallStack, CodeNames, Emitter};
use tracekit_core::recorder::vocabulary;
use tracekit_core::text::TextBuilder;

/// Names code addresses, and remembers them until they are written.
pub struct Locations {
    symbolizer: TraceSymbolizer,
    pending: Vec<Option<(Rc<Module>, u64)>>,
}

impl CodeNames for Locations {
    fn begin(&mut self, kind: &[u8]) {
        self.symbolizer.begin(kind);
    }

    fn build_mark(&mut self, emitter: Emitter, mark: Option<BuildMark>) {
        self.symbolizer.build_mark(emitter, mark);
    }

    fn flash(&self, emitter: Emitter, address: u64, len: usize) -> Option<&[u8]> {
        self.symbolizer.flash(emitter, address, len)
    }

    fn module(&mut self, process: u32, module: &vocabulary::Module<'_>) {
        self.symbolizer.module(process, module);
    }

    fn jit_code(&mut self, process: u32, start: u64, size: u64, name: &[u8]) {
        self.symbolizer.jit_code(process, start, size, name);
    }

    fn clock(&mut self, emitter: Emitter, time_ns: u64, monotonic_ns: u64) {
        self.symbolizer.clock(emitter, time_ns, monotonic_ns);
    }

    fn set_time(&mut self, time_ns: u64) {
        self.symbolizer.set_time(time_ns);
    }

    fn name_stack(&mut self, emitter: Emitter, stack: CallStack<'_>, out: &mut TextBuilder<'_>) -> bool {
        self.symbolizer.name_stack(emitter, stack, out)
    }

    fn name(&mut self, emitter: Emitter, address: u64, out: &mut TextBuilder<'_>) -> bool {
        self.pending.push(self.symbolizer.locate(emitter, address));
        self.symbolizer.name(emitter, address, out)
    }
}

impl Locations {
    pub fn new(symbolizer: TraceSymbolizer) -> Self {
        Self { symbolizer, pending: Vec::new() }
    }

    /// Such as `a.c:12 (inlined push at list.h:7), b.c:40`, and a gap. Nothing if no address has a line.
    pub fn write(&mut self, out: &mut impl Write) -> io::Result<()> {
        let described: Vec<_> = self.pending.drain(..).map(|located| describe(located?)).collect();
        if described.iter().all(Option::is_none) {
            return Ok(());
        }
        let described: Vec<_> = described.iter().map(|text| text.as_deref().unwrap_or("??")).collect();
        write!(out, "{}  ", described.join(", "))
    }
}

/// Without the file's directory.
fn brief(location: SourceLocation<'_>) -> SourceLocation<'_> {
    SourceLocation {
        file: location.file.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default(),
        ..location
    }
}

fn describe((module, address): (Rc<Module>, u64)) -> Option<String> {
    // The address of a Thumb function is one past its start.
    let start = module.symbol(address).map(|symbol| symbol.start).filter(|&start| address - start == 1);
    let frames = module.frames(start.unwrap_or(address));
    let (innermost, location) = (frames.first()?, brief(frames.last()?.location?));
    Some(match (innermost.function, innermost.location) {
        (Some(name), Some(own)) if frames.len() > 1 => {
            format!("{location} (inlined {} at {})", Printable(&demangle(name)), brief(own))
        }
        _ => location.to_string(),
    })
}
