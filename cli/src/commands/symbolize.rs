//! `tracekit symbolize`

use crate::demangle::demangle;
use crate::escape::Printable;
use crate::input::{Input, is_standard_stream, name_of};
use crate::output::standard_output;
use crate::report::{Done, explain, say, warn};
use anyhow::{Context, bail};
use clap::{Args, ValueEnum};
use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tracekit_core::Cause;
use tracekit_core::io::{Source, for_each_line};
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{Kind, Symbol, Symbols};

/// Name addresses, from a linker map
#[derive(Args)]
#[command(after_help = "Examples:\n  tracekit symbolize firmware.map 0x08001234 8001300\n  \
    tracekit symbolize app.map --bias 0x555555554000 --format tsv < samples.txt\n  \
    tracekit symbolize firmware.map --name main")]
pub struct Arguments {
    /// A GNU ld or armlink map
    source: PathBuf,
    /// In hex [default: one a line on standard input]
    #[arg(value_name = "ADDRESS", value_parser = parse_address)]
    addresses: Vec<u64>,
    /// Look up a symbol by name instead; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "addresses")]
    name: Vec<String>,
    /// What was added to the map's addresses at load time, in hex
    #[arg(long, value_name = "HEX", value_parser = parse_address)]
    bias: Option<u64>,
    /// Count addresses from the lowest function, which --bias then places
    #[arg(long)]
    offsets: bool,
    /// Keep names as the source spells them
    #[arg(long)]
    raw: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Address, name+offset and object file, for reading
    Text,
    /// Address, name or -, offset, size, kind, "exact" or "inferred" size, object file
    Tsv,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let reads_addresses = arguments.addresses.is_empty() && arguments.name.is_empty();
    if reads_addresses && is_standard_stream(&arguments.source) {
        bail!("standard input cannot give both the map and the addresses");
    }
    let symbols = load(arguments).with_context(|| name_of(&arguments.source))?;
    let mut printer = Printer { out: BufWriter::new(standard_output()?), arguments };
    if reads_addresses {
        return answer_standard_input(&symbols, printer);
    }
    for &address in &arguments.addresses {
        printer.print(address, symbols.lookup(address)).context("standard output")?;
    }
    let mut unknown_names = Vec::new();
    for name in &arguments.name {
        match find(&symbols, name.as_bytes()) {
            Some(symbol) => printer.print(symbol.start, Some(symbol)).context("standard output")?,
            None => unknown_names.push(name.as_str()),
        }
    }
    printer.out.flush().context("standard output")?;
    if !unknown_names.is_empty() {
        bail!("{}: no symbol named {}", name_of(&arguments.source), unknown_names.join(", "));
    }
    Ok(Done::Whole)
}

fn load(arguments: &Arguments) -> anyhow::Result<Symbols> {
    let mut symbols =
        Symbols::from_map(&mut Input::open(&arguments.source)?, Heap::GLOBAL).map_err(explain)?;
    if symbols.is_empty() {
        warn(format_args!("{}: the map lists no symbols", name_of(&arguments.source)));
    }
    let bias = arguments.bias.unwrap_or(0);
    if arguments.offsets {
        symbols.set_base(bias)
    } else {
        symbols.set_bias(bias)
    }
    Ok(symbols)
}

/// As the source spells it, or else as this command prints it.
fn find<'a>(symbols: &'a Symbols, name: &[u8]) -> Option<Symbol<'a>> {
    symbols
        .find(name)
        .or_else(|| (0..).map_while(|index| symbols.get(index)).find(|symbol| demangle(symbol.name) == name))
}

fn parse_address(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    let address = u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    address.ok_or_else(|| "not a hex address of up to 64 bits".into())
}

/// Sends the answers so far before it waits for more questions, for a caller that takes turns.
struct Questions<'a, 'b> {
    input: Input,
    printer: &'a RefCell<Printer<'b>>,
}

impl Source for Questions<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        self.printer.borrow_mut().out.flush().map_err(write_failure)?;
        self.input.read(buffer)
    }
}

fn write_failure(error: io::Error) -> Cause {
    Cause::Write(error.raw_os_error().unwrap_or(0))
}

fn answer_standard_input(symbols: &Symbols, printer: Printer<'_>) -> anyhow::Result<Done> {
    const QUOTED_CHARACTERS: usize = 60;
    let printer = RefCell::new(printer);
    let mut questions = Questions { input: Input::open(Path::new("-"))?, printer: &printer };
    let (mut number, mut done) = (0u64, Done::Whole);
    let answered = for_each_line(&mut questions, Heap::GLOBAL, |line, _| {
        number += 1;
        let line = String::from_utf8_lossy(line);
        match parse_address(&line) {
            Ok(address) => {
                printer.borrow_mut().print(address, symbols.lookup(address)).map_err(write_failure)?
            }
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

struct Printer<'a> {
    out: BufWriter<File>,
    arguments: &'a Arguments,
}

impl Printer<'_> {
    fn print(&mut self, address: u64, symbol: Option<Symbol<'_>>) -> io::Result<()> {
        let out = &mut self.out;
        let Some(symbol) = symbol else {
            return match self.arguments.format {
                Format::Text => writeln!(out, "{address:#x}  ??"),
                Format::Tsv => writeln!(out, "{address:#x}\t-\t\t\t\t\t"),
            };
        };
        let name = if self.arguments.raw { Cow::Borrowed(symbol.name) } else { demangle(symbol.name) };
        let (name, object) = (Printable(&name), Printable(symbol.object));
        let offset = address.wrapping_sub(symbol.start);
        match self.arguments.format {
            Format::Text if offset == 0 => writeln!(out, "{address:#x}  {name}  {object}"),
            Format::Text => writeln!(out, "{address:#x}  {name}+{offset:#x}  {object}"),
            Format::Tsv => {
                let kind = match symbol.kind {
                    Kind::Code => "code",
                    Kind::Data => "data",
                    Kind::Unknown => "unknown",
                };
                let certainty = if symbol.size_is_inferred { "inferred" } else { "exact" };
                writeln!(
                    out,
                    "{address:#x}\t{name}\t{offset}\t{}\t{kind}\t{certainty}\t{object}",
                    symbol.size
                )
            }
        }
    }
}
