//! `--list`: a line for each range, so that its aliases count once.

use super::arguments::{Arguments, Format};
use super::printer::{kind_of, size_basis_of, spell};
use std::io::{self, Write};
use tracekit_analysis::symbolizer::GUESS_MARK;
use tracekit_analysis::text::escape::Printable;
use tracekit_core::symbols::{Kind, Symbol, Symbols};

/// A gap this wide is taken to part two memories, such as flash and RAM.
const REGION_GAP: u64 = 1 << 24;

struct Entry<'a> {
    /// With the bias added to its start.
    symbol: Symbol<'a>,
    /// Its size, less the ranges that are nested in it.
    own_bytes: u64,
    aliases: Vec<&'a [u8]>,
}

pub fn write(out: &mut impl Write, symbols: &Symbols, bias: u64, arguments: &Arguments) -> io::Result<()> {
    let (entries, spell) = (entries(symbols, bias), |name: &[u8]| spell(name, arguments.raw));
    match arguments.format {
        Format::Text => write_text(out, &entries, spell),
        Format::Tsv => entries.iter().try_for_each(|entry| write_row(out, entry, spell)),
    }
}

fn entries(symbols: &Symbols, bias: u64) -> Vec<Entry<'_>> {
    let ranges = (0..).map_while(|index| symbols.get(index));
    let mut entries: Vec<_> =
        ranges.map(|symbol| Entry { symbol, own_bytes: 0, aliases: Vec::new() }).collect();
    for (first, last, index) in symbols.runs() {
        let own_bytes = &mut entries[index as usize].own_bytes;
        *own_bytes = own_bytes.saturating_add(last - first).saturating_add(1);
    }
    symbols.aliases().for_each(|alias| entries[alias.index as usize].aliases.push(alias.name));
    entries.retain(|entry| !entry.symbol.has_moved());
    for Entry { symbol, aliases, .. } in &mut entries {
        symbol.start = symbol.start.wrapping_add(bias);
        aliases.retain(|&alias| alias != symbol.name);
        aliases.sort_unstable();
        aliases.dedup();
    }
    entries
}

fn write_row(out: &mut impl Write, entry: &Entry<'_>, spell: impl Fn(&[u8]) -> String) -> io::Result<()> {
    let Entry { symbol, own_bytes, aliases } = entry;
    let (kind, basis, object) = (kind_of(symbol), size_basis_of(symbol), Printable(symbol.object));
    let certainty = if symbol.end_is_guessed() { "guess" } else { "certain" };
    write!(out, "{:#x}\t{}\t{}\t{kind}\t{basis}\t{object}", symbol.start, spell(symbol.name), symbol.size)?;
    write!(out, "\t{own_bytes}\t{certainty}")?;
    aliases.iter().try_for_each(|alias| write!(out, "\t{}", spell(alias)))?;
    writeln!(out)
}

fn write_text(
    out: &mut impl Write,
    entries: &[Entry<'_>],
    spell: impl Fn(&[u8]) -> String,
) -> io::Result<()> {
    let size_of = |symbol: &Symbol<'_>| {
        let basis = if symbol.size_is_inferred { "~" } else { "" };
        format!("{basis}{}", symbol.size)
    };
    let widest = |width: &dyn Fn(&Symbol<'_>) -> usize| {
        entries.iter().map(|entry| width(&entry.symbol)).max().unwrap_or(0)
    };
    let address_width = widest(&|symbol| format!("{:#x}", symbol.start).len());
    let (size_width, kind_width) =
        (widest(&|symbol| size_of(symbol).len()), widest(&|symbol| kind_of(symbol).len()));
    for Entry { symbol, aliases, .. } in entries {
        let (start, size, kind, name) = (symbol.start, size_of(symbol), kind_of(symbol), spell(symbol.name));
        let mark = if symbol.end_is_guessed() { GUESS_MARK } else { "" };
        write!(out, "{start:<#address_width$x}  {size:>size_width$}  {kind:kind_width$}  {name}{mark}")?;
        if !symbol.object.is_empty() {
            write!(out, "  {}", Printable(symbol.object))?;
        }
        // C++ has several constructors that demangle alike.
        let mut aliases: Vec<_> =
            aliases.iter().map(|alias| spell(alias)).filter(|alias| *alias != name).collect();
        aliases.dedup();
        if !aliases.is_empty() {
            write!(out, "  also {}", aliases.join(", "))?;
        }
        writeln!(out)?;
    }
    write_totals(out, entries)
}

fn write_totals(out: &mut impl Write, entries: &[Entry<'_>]) -> io::Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    let last_of = |entry: &Entry<'_>| entry.symbol.start.saturating_add(entry.symbol.size - 1);
    for region in entries.chunk_by(|one, next| next.symbol.start.saturating_sub(last_of(one)) < REGION_GAP) {
        let total = |(kind, label): (Kind, &str)| {
            let of_kind = region.iter().filter(|entry| entry.symbol.kind == kind);
            let bytes = of_kind.fold(0, |sum: u64, entry| sum.saturating_add(entry.own_bytes));
            (bytes > 0).then(|| format!("{bytes} bytes of {label}"))
        };
        let kinds = [(Kind::Code, "code"), (Kind::Data, "data"), (Kind::Unknown, "unknown kind")];
        let totals: Vec<_> = kinds.into_iter().filter_map(total).collect();
        let (first, last) = (region[0].symbol.start, region.iter().map(last_of).max().unwrap_or(0));
        writeln!(out, "{first:#x} to {last:#x}: {}", totals.join(", "))?;
    }
    if entries.iter().any(|entry| entry.symbol.size_is_inferred) {
        writeln!(out, "~ marks a size that is inferred from the next symbol or the end of the section.")?;
    }
    Ok(())
}
