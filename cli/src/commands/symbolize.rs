//! `tracekit symbolize`

mod arguments;
mod list;
mod name_table;
mod printer;

use crate::commands::monogrind::annotate::annotate;
use crate::files::input::{Input, is_standard_stream, name_of, open_stream};
use crate::files::output::standard_output;
use crate::terminal::messages::{Done, say, warn, warnings};
use anyhow::{Context, bail};
pub use arguments::Arguments;
use arguments::parse_address;
use printer::Printer;
use std::cell::RefCell;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::rc::Rc;
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::diagnostics::write_failure;
use tracekit_analysis::symbolizer::{Module, ModuleId, Symbolizer, demangle};
use tracekit_core::Cause;
use tracekit_core::io::{Source, for_each_line};
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{Completeness, NameIndex, Symbol, Symbols};

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    if let Some(form) = arguments.emit_table {
        let (module, done) = load(arguments).with_context(|| name_of(&arguments.source))?;
        return name_table::emit(module.symbols(), bias(arguments, &module), form, arguments).map(|()| done);
    }
    if arguments.list {
        let (module, done) = load(arguments).with_context(|| name_of(&arguments.source))?;
        let mut out = BufWriter::new(standard_output()?);
        list::write(&mut out, module.symbols(), bias(arguments, &module), arguments)
            .and_then(|()| out.flush())
            .context("standard output")?;
        return Ok(done);
    }
    let reads_addresses = arguments.addresses.is_empty() && arguments.name.is_empty();
    if reads_addresses && is_standard_stream(&arguments.source) {
        bail!("standard input cannot give both the map and the addresses");
    }
    let (module, done) = load(arguments).with_context(|| name_of(&arguments.source))?;
    let (format, is_raw, bias) = (arguments.format, arguments.raw, bias(arguments, &module));
    let mut printer =
        Printer { out: BufWriter::new(standard_output()?), format, is_raw, module: module.clone(), bias };
    if arguments.annotate {
        let name_of = |_, address: u64| printer.name_of(address);
        return annotate(io::stdin(), standard_output()?, name_of)
            .map(|()| done)
            .context("cannot copy the report");
    }
    if reads_addresses {
        return answer_standard_input(printer, done);
    }
    for &address in &arguments.addresses {
        printer.print(address).context("standard output")?;
    }
    let mut unknown_names = Vec::new();
    for name in &arguments.name {
        match find(module.symbols(), name.as_bytes()) {
            Some(symbol) => printer
                .print_symbol(symbol.start.wrapping_add(bias), Some(symbol))
                .context("standard output")?,
            None => unknown_names.push(name.as_str()),
        }
    }
    printer.out.flush().context("standard output")?;
    if !unknown_names.is_empty() {
        bail!("{}: no symbol named {}", name_of(&arguments.source), unknown_names.join(", "));
    }
    Ok(done)
}

/// The module, and whether the source was whole.
fn load(arguments: &Arguments) -> anyhow::Result<(Rc<Module>, Done)> {
    let (source, name) = (&arguments.source, name_of(&arguments.source));
    let mut symbolizer = Symbolizer::new(arguments.debug_dir.as_deref(), warnings());
    let module = if let Some(time) = arguments.at {
        let mut input = Input::Stream(open_stream(source)?);
        symbolizer.module_of(Symbols::from_jitdump_at(&mut input, time, Heap::GLOBAL).map_err(explain)?)
    } else if source.is_file() && !is_standard_stream(source) {
        let module = symbolizer.module(&ModuleId { path: source.clone(), build_id: None });
        if let Some(missing) = module.as_ref().err().and_then(|_| symbolizer.missing_debug_file(source)) {
            warn(format_args!("{missing}"));
        }
        module.map_err(explain)?
    } else {
        symbolizer.module_of(load_stream(source)?)
    };
    let symbols = module.symbols();
    match symbols.completeness() {
        Completeness::Cut => warn(format_args!("{name}: the file is cut short, so names may be missing")),
        Completeness::Abrupt => {
            warn(format_args!("{name}: the file ends abruptly; if it was cut, names may be missing or wrong"))
        }
        Completeness::StartMissing => {
            warn(format_args!("{name}: the start of the file is missing, so names may be too"))
        }
        Completeness::Whole if symbols.is_empty() => warn(format_args!("{name}: it lists no symbols")),
        Completeness::Whole => {}
    }
    let done = if symbols.completeness() == Completeness::Cut { Done::DespiteDamage } else { Done::Whole };
    Ok((module, done))
}

/// What was added to the source's addresses.
fn bias(arguments: &Arguments, module: &Module) -> u64 {
    arguments.bias.unwrap_or(0).wrapping_sub(if arguments.offsets { module.symbols().base() } else { 0 })
}

/// Text is read as it comes. ELF is not read in order, so it has to be in memory.
fn load_stream(path: &Path) -> anyhow::Result<Symbols> {
    const ELF_MAGIC: &[u8] = b"\x7fELF";
    let (mut stream, mut head) = (open_stream(path)?, Vec::new());
    stream.by_ref().take(ELF_MAGIC.len() as u64).read_to_end(&mut head)?;
    if head == ELF_MAGIC {
        stream.read_to_end(&mut head)?;
        return Symbols::from_bytes(&head, Heap::GLOBAL).map_err(explain);
    }
    let mut input = Input::Stream(Box::new(io::Cursor::new(head).chain(stream)));
    Symbols::from_map_with(&mut input, NameIndex::Skip, Heap::GLOBAL).map_err(explain)
}

/// As the source spells it, or else as this command prints it, less any version.
fn find<'a>(symbols: &'a Symbols, name: &[u8]) -> Option<Symbol<'a>> {
    symbols.find(name).or_else(|| {
        (0..)
            .map_while(|index| symbols.get(index))
            .find(|symbol| demangle(symbol.name).split(|&byte| byte == b'@').next() == Some(name))
    })
}

/// Flushes the output before it waits for more addresses, for a caller that sends one at a time.
struct Requests<'a> {
    input: Input,
    printer: &'a RefCell<Printer>,
}

impl Source for Requests<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        self.printer.borrow_mut().out.flush().map_err(write_failure)?;
        self.input.read(buffer)
    }
}

fn answer_standard_input(printer: Printer, mut done: Done) -> anyhow::Result<Done> {
    const QUOTED_CHARACTERS: usize = 60;
    let printer = RefCell::new(printer);
    let mut requests = Requests { input: Input::open(Path::new("-"))?, printer: &printer };
    let mut number = 0u64;
    let answered = for_each_line(&mut requests, Heap::GLOBAL, |line, _| {
        number += 1;
        let line = String::from_utf8_lossy(line);
        match parse_address(&line) {
            Ok(address) => printer.borrow_mut().print(address).map_err(write_failure)?,
            Err(_) if line.trim().is_empty() => {}
            Err(cause) => {
                say(format_args!("standard input: line {number}: \"{line:.QUOTED_CHARACTERS$}\": {cause}"));
                done = Done::DespiteDamage;
            }
        }
        Ok(())
    });
    answered.map_err(|error| match error.cause {
        Cause::Write(_) => explain(error.cause).context("standard output"),
        _ => explain(error).context("standard input"),
    })?;
    printer.into_inner().out.flush().context("standard output")?;
    Ok(done)
}
