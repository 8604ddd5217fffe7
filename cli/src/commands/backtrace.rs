//! `tracekit backtrace`

use super::dump::text::Printer;
use crate::files::input::Input;
use crate::files::output::standard_output;
use crate::files::traces::Files;
use crate::terminal::messages::{Done, warnings};
use anyhow::Context;
use clap::Args;
use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use tracekit_analysis::fault::{Backtrace, CallFrame};
use tracekit_analysis::symbolizer::{GUESS_MARK, GivenSource, SourceLocation, Symbolizer, TraceSymbolizer};
use tracekit_analysis::text::escape::Printable;
use tracekit_analysis::text::table::{padded, width_of};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merge;
use tracekit_core::views::Inputs;

/// Longer names push their lines out of the column.
const NAME_WIDTH: usize = 40;

/// Unwind a Cortex-M's stack at a fault, from a dump of its RAM, and print the events before it
#[derive(Args)]
#[command(after_help = "The firmware must use TK_FAULT_HANDLER from tracekit/fault.h.\n\n\
    Examples:\n  tracekit backtrace ram.bin --symbols firmware.elf\n  \
    tracekit backtrace ram.hex --symbols firmware.elf --events 100")]
pub struct Arguments {
    /// The RAM, with the static data and the stacks: raw, Intel HEX or S-records
    #[arg(value_name = "DUMP")]
    dump: PathBuf,
    /// The firmware's ELF file
    #[arg(long, value_name = "ELF")]
    symbols: PathBuf,
    /// How many of the last events to print
    #[arg(long, value_name = "N", default_value_t = 20)]
    events: usize,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let mut symbolizer = Symbolizer::new(None, warnings());
    let backtrace = Backtrace::read(&arguments.dump, &arguments.symbols, &mut symbolizer)?;
    let mut out = BufWriter::new(standard_output().context("standard output")?);
    write_frames(&mut out, &backtrace).and_then(|()| out.flush()).context("standard output")?;
    let mut done = Done::Whole;
    if backtrace.has_events && arguments.events > 0 {
        let lines;
        (lines, done) = last_events(arguments, symbolizer)?;
        let lines = Vec::from(lines).concat();
        let heading: &[u8] = if lines.is_empty() { b"" } else { b"\nLast events:\n" };
        out.write_all(&[heading, &lines].concat()).and_then(|()| out.flush()).context("standard output")?;
    }
    Ok(if backtrace.shortfall.is_some() { Done::DespiteDamage } else { done })
}

fn write_frames(out: &mut impl Write, backtrace: &Backtrace) -> io::Result<()> {
    let name_of = |frame: &CallFrame| {
        let marks = [(frame.is_inlined, " (inlined)"), (frame.is_guess, GUESS_MARK)];
        let marks: String = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        format!("{}{marks}", Printable(frame.function.as_deref().unwrap_or(b"??")))
    };
    let width =
        backtrace.frames.iter().map(|frame| width_of(&name_of(frame))).fold(0, usize::max).min(NAME_WIDTH);
    if backtrace.frames.is_empty() {
        writeln!(out, "{}", backtrace.fault)?;
    }
    for (number, frame) in backtrace.frames.iter().enumerate() {
        let task = frame.task.as_ref().map(|task| format!(", in {}", Printable(task))).unwrap_or_default();
        match (&frame.stopped_by, number) {
            (Some(fault), 0) => writeln!(out, "{fault}{task}")?,
            (Some(exception), _) => writeln!(out, "Interrupted by {exception}{task}")?,
            (None, _) => {}
        }
        let line = frame.line.as_ref().map(|(file, line)| SourceLocation { file, line: *line }.to_string());
        let text = format!(
            "  #{number:<2} {:#010x}  {}  {}",
            frame.address,
            padded(&name_of(frame), width),
            line.unwrap_or_default()
        );
        writeln!(out, "{}", text.trim_end())?;
    }
    backtrace.shortfall.iter().try_for_each(|why| writeln!(out, "  The rest is unknown: {why}."))
}

fn last_events(arguments: &Arguments, symbolizer: Symbolizer) -> anyhow::Result<(VecDeque<Vec<u8>>, Done)> {
    let given = [GivenSource { path: &arguments.symbols, ring: None }];
    let mut printer = Printer::new(TraceSymbolizer::new(symbolizer, given.into_iter())?)?;
    let (mut merge, mut files, mut lines) =
        (Merge::new(None, Heap::GLOBAL), Files::new(None, None), VecDeque::new());
    merge.add_source(Input::open(&arguments.dump)?)?;
    files.paths.push(arguments.dump.clone());
    loop {
        let mut line = Vec::new();
        match merge.next_event() {
            Ok(Some(merged)) => printer.print(&mut line, &merged)?,
            Ok(None) => return Ok((lines, files.done())),
            Err(damage) => files.report(damage),
        }
        lines.extend(Some(line).filter(|line| !line.is_empty()));
        lines.drain(..lines.len().saturating_sub(arguments.events));
    }
}
