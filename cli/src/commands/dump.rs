//! `tracekit dump`

mod text;

use crate::output::standard_output;
use crate::report::Done;
use crate::symbol_arguments::SymbolArguments;
use crate::traces::TraceArguments;
use anyhow::Context;
use clap::{Args, ValueEnum};
use std::io::{self, BufWriter, Write};
use tracekit_analysis::text::escape::PercentEncoded;
use tracekit_core::Value;
use tracekit_core::rastro::Merged;

/// Print a trace's events in time order
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tracekit dump traces/\n  tracekit dump rastro-*.rst --sync sync.txt --format tsv"
)]
pub struct Arguments {
    #[command(flatten)]
    traces: TraceArguments,
    #[command(flatten)]
    symbols: SymbolArguments,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Seconds, writer, name or type, and fields, for reading
    Text,
    /// Ticks, ticks per second, id1, id2, type and fields, exactly
    Tsv,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let (mut merge, mut files) = arguments.traces.open()?;
    let mut text = text::Printer::new(arguments.symbols.open()?)?;
    let mut print_all = || -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, standard_output()?);
        loop {
            match (merge.next_event(), arguments.format) {
                (Ok(Some(merged)), Format::Text) => text.print(&mut out, &merged)?,
                (Ok(Some(merged)), Format::Tsv) => write_tsv(&mut out, merged)?,
                (Ok(None), _) => return out.flush(),
                (Err(damage), _) => {
                    // On a terminal, the message belongs after the events before the damage.
                    out.flush()?;
                    files.report(damage);
                }
            }
        }
    };
    print_all().context("standard output")?;
    Ok(files.done())
}

fn write_tsv(out: &mut impl Write, Merged { event, origin, .. }: Merged<'_>) -> io::Result<()> {
    write_number(out, "", event.ticks)?;
    for number in [event.ticks_per_second, origin.id1, origin.id2, event.kind.into()] {
        write_number(out, "\t", number)?;
    }
    for value in event.fields {
        match value {
            Value::U8(number) => write_number(out, "\tc:", number.into()),
            Value::U16(number) => write_number(out, "\tw:", number.into()),
            Value::U32(number) => write_number(out, "\ti:", number.into()),
            Value::U64(number) => write_number(out, "\tl:", number),
            Value::I64(number) => write_number(out, "\tl:", number.cast_unsigned()),
            Value::F32(number) => write!(out, "\tf:{:#010x}", number.to_bits()),
            Value::F64(number) => write!(out, "\td:{:#018x}", number.to_bits()),
            Value::Text(text) => write!(out, "\ts:{}", PercentEncoded(text)),
        }?;
    }
    out.write_all(b"\n")
}

fn write_number(out: &mut impl Write, prefix: &str, number: u64) -> io::Result<()> {
    out.write_all(prefix.as_bytes())?;
    out.write_all(itoa::Buffer::new().format(number).as_bytes())
}
