//! One answer of `symbolize`, as text or as a row.

use clap::ValueEnum;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::rc::Rc;
use tracekit_analysis::symbolizer::{Frame, Module, demangle};
use tracekit_analysis::text::escape::Printable;
use tracekit_core::symbols::{Kind, Symbol};

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// Address, name+offset, object file and source line, then any inlined calls, for reading
    Text,
    /// Address, name or -, offset, size, kind, "exact" or "inferred" size, object file, file:line, then
    /// the name and file:line of each inlined call
    Tsv,
}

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

fn location_of(frame: &Frame<'_>) -> String {
    frame.location.map(|location| location.to_string()).unwrap_or_default()
}

impl Printer {
    pub fn spell(&self, name: &[u8]) -> String {
        spell(name, self.is_raw)
    }

    pub fn print(&mut self, address: u64) -> io::Result<()> {
        self.print_symbol(address, self.module.clone().symbol(address.wrapping_sub(self.bias)))
    }

    pub fn print_symbol(&mut self, address: u64, symbol: Option<Symbol<'_>>) -> io::Result<()> {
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
        let place = frames.pop().as_ref().map(location_of).unwrap_or_default();
        frames.reverse();
        match self.format {
            Format::Text => self.write_text(address, &symbol, &place, &frames),
            Format::Tsv => self.write_row(address, &symbol, &place, &frames),
        }?;
        writeln!(self.out)
    }

    fn write_text(
        &mut self,
        address: u64,
        symbol: &Symbol<'_>,
        place: &str,
        inlined: &[Frame<'_>],
    ) -> io::Result<()> {
        write!(self.out, "{address:#x}  {}", self.spell(symbol.name))?;
        if address != symbol.start {
            write!(self.out, "+{:#x}", address.wrapping_sub(symbol.start))?;
        }
        for detail in [symbol.object, place.as_bytes()].into_iter().filter(|detail| !detail.is_empty()) {
            write!(self.out, "  {}", Printable(detail))?;
        }
        inlined.iter().try_for_each(|frame| {
            write!(
                self.out,
                "\n    inlined {}  {}",
                self.spell(frame.function.unwrap_or_default()),
                location_of(frame)
            )
        })
    }

    fn write_row(
        &mut self,
        address: u64,
        symbol: &Symbol<'_>,
        place: &str,
        inlined: &[Frame<'_>],
    ) -> io::Result<()> {
        let kind = match symbol.kind {
            Kind::Code => "code",
            Kind::Data => "data",
            Kind::Unknown => "unknown",
        };
        let (offset, certainty) =
            (address.wrapping_sub(symbol.start), if symbol.size_is_inferred { "inferred" } else { "exact" });
        write!(
            self.out,
            "{address:#x}\t{}\t{offset}\t{}\t{kind}\t{certainty}",
            self.spell(symbol.name),
            symbol.size
        )?;
        write!(self.out, "\t{}\t{}", Printable(symbol.object), Printable(place.as_bytes()))?;
        inlined.iter().try_for_each(|frame| {
            write!(self.out, "\t{}\t{}", self.spell(frame.function.unwrap_or_default()), location_of(frame))
        })
    }
}
