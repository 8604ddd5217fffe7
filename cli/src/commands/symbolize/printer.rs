//! One answer of `symbolize`, as text or as a row.

use super::arguments::Format;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::rc::Rc;
use tracekit_analysis::symbolizer::{Frame, GUESS_MARK, Module, demangle};
use tracekit_analysis::text::escape::Printable;
use tracekit_core::symbols::{Kind, Symbol};

pub struct Printer {
    pub out: BufWriter<File>,
    pub format: Format,
    pub is_raw: bool,
    pub module: Rc<Module>,
    pub bias: u64,
}

pub fn spell(name: &[u8], is_raw: bool) -> String {
    Printable(&if is_raw { Cow::Borrowed(name) } else { demangle(name) }).to_string()
}

pub fn kind_of(symbol: &Symbol<'_>) -> &'static str {
    match symbol.kind {
        Kind::Code => "code",
        Kind::Data => "data",
        Kind::Unknown => "unknown",
    }
}

pub fn size_basis_of(symbol: &Symbol<'_>) -> &'static str {
    if symbol.size_is_inferred { "inferred" } else { "exact" }
}

fn location_of(frame: &Frame<'_>) -> String {
    frame.location.map(|location| location.to_string()).unwrap_or_default()
}

impl Printer {
    fn spell(&self, name: &[u8]) -> String {
        spell(name, self.is_raw)
    }

    /// The name alone, for a report.
    pub fn name_of(&self, address: u64) -> Option<String> {
        let address = address.wrapping_sub(self.bias);
        let symbol = self.module.symbol(address)?;
        Some(self.spell(symbol.name) + if symbol.is_guess(address) { GUESS_MARK } else { "" })
    }

    pub fn print(&mut self, address: u64) -> io::Result<()> {
        let module = self.module.clone();
        self.print_as(address, module.symbol(address.wrapping_sub(self.bias)), false)
    }

    pub fn print_symbol(&mut self, address: u64, symbol: Option<Symbol<'_>>) -> io::Result<()> {
        self.print_as(address, symbol, true)
    }

    /// Unless it `keeps_name`, the symbol takes the name of the alias whose lines are shown.
    fn print_as(&mut self, address: u64, symbol: Option<Symbol<'_>>, keeps_name: bool) -> io::Result<()> {
        let Some(symbol) = symbol else {
            return match self.format {
                Format::Text => writeln!(self.out, "{address:#x}  ??"),
                Format::Tsv => writeln!(self.out, "{address:#x}\t-\t\t\t\t\t\t"),
            };
        };
        let (module, mut symbol) = (self.module.clone(), symbol);
        symbol.start = symbol.start.wrapping_add(self.bias);
        // Outermost first: the symbol's own function, then what was inlined into it.
        let mut frames = module.frames(address.wrapping_sub(self.bias));
        let outermost = frames.pop();
        let location = outermost.as_ref().map(location_of).unwrap_or_default();
        symbol.name =
            outermost.and_then(|frame| frame.function).filter(|_| !keeps_name).unwrap_or(symbol.name);
        frames.reverse();
        match self.format {
            Format::Text => self.write_text(address, &symbol, &location, &frames),
            Format::Tsv => self.write_row(address, &symbol, &location, &frames),
        }?;
        writeln!(self.out)
    }

    fn write_text(
        &mut self,
        address: u64,
        symbol: &Symbol<'_>,
        location: &str,
        inlined: &[Frame<'_>],
    ) -> io::Result<()> {
        write!(self.out, "{address:#x}  {}", self.spell(symbol.name))?;
        if address != symbol.start {
            write!(self.out, "+{:#x}", address.wrapping_sub(symbol.start))?;
        }
        if symbol.is_guess(address) {
            self.out.write_all(GUESS_MARK.as_bytes())?;
        }
        for detail in [symbol.object, location.as_bytes()].into_iter().filter(|detail| !detail.is_empty()) {
            write!(self.out, "  {}", Printable(detail))?;
        }
        inlined.iter().try_for_each(|frame| {
            write!(
                self.out,
                "\n    inlined {}  {}",
                self.spell(frame.function.unwrap_or(b"??")),
                location_of(frame)
            )
        })
    }

    fn write_row(
        &mut self,
        address: u64,
        symbol: &Symbol<'_>,
        location: &str,
        inlined: &[Frame<'_>],
    ) -> io::Result<()> {
        let (offset, kind, basis) =
            (address.wrapping_sub(symbol.start), kind_of(symbol), size_basis_of(symbol));
        write!(
            self.out,
            "{address:#x}\t{}\t{offset}\t{}\t{kind}\t{basis}",
            self.spell(symbol.name),
            symbol.size
        )?;
        write!(self.out, "\t{}\t{}", Printable(symbol.object), Printable(location.as_bytes()))?;
        inlined.iter().try_for_each(|frame| {
            write!(self.out, "\t{}\t{}", self.spell(frame.function.unwrap_or(b"??")), location_of(frame))
        })?;
        if symbol.is_guess(address) { write!(self.out, "\tguess") } else { Ok(()) }
    }
}
