//! The `tracekit` command. Results go to standard output and messages to standard error.
//!
//! It is a library only so that the fuzz targets can reach its parsers, and has no interface.

/// Arguments that several subcommands share.
mod arguments {
    pub mod conversion;
    pub mod symbols;
    pub mod traces;
}
mod commands {
    pub mod backtrace;
    pub mod completions;
    pub mod convert;
    pub mod dump;
    pub mod instrument;
    pub mod java;
    pub mod locks;
    pub mod man;
    pub mod monogrind;
    pub mod summary;
    pub mod symbolize;
}
mod files {
    pub mod following;
    pub mod guard;
    pub mod input;
    pub mod interrupts;
    pub mod output;
    pub mod runs;
    pub mod traces;
    pub mod viewers;
    pub mod write_behind;
}
#[cfg(any(fuzzing, clippy))]
#[doc(hidden)]
pub mod fuzzing;
mod out_of_memory;
mod programs {
    pub mod agent;
    pub mod child;
}
mod terminal {
    pub mod messages;
    pub mod progress;
}

use clap::{CommandFactory, Parser, Subcommand};
use commands::{
    backtrace, completions, convert, dump, instrument, java, locks, man, monogrind, summary, symbolize,
};
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use terminal::messages;

#[doc(hidden)]
pub use out_of_memory::Allocator;

const EXAMPLES: &str = "Examples:\n  tracekit symbolize firmware.map 0x08001234\n  \
    tracekit convert traces/ -o run.pftrace\n  tracekit summary traces/\n  tracekit locks -o locks.html ./server";

/// Find lock contention, turn the traces of programs and firmware into summaries, timelines and profiles, and name addresses.
#[derive(Parser)]
#[command(name = "tracekit", version, after_help = format!("{EXAMPLES}\n\n{}", messages::EXIT_STATUS_HELP))]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Symbolize(symbolize::Arguments),
    Dump(dump::Arguments),
    Convert(convert::Arguments),
    Summary(summary::Arguments),
    Backtrace(backtrace::Arguments),
    Locks(Box<locks::Arguments>),
    Java(java::Arguments),
    Monogrind(monogrind::Arguments),
    Instrument(instrument::Arguments),
    Completions(completions::Arguments),
    Man(man::Arguments),
}

#[doc(hidden)]
pub fn main() -> ExitCode {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let is_called = |name| words.first().is_some_and(|own_name| Path::new(own_name).ends_with(name));
    if is_called("mutrace") {
        return messages::exit_code(locks::run_as_mutrace(words));
    }
    if is_called("monogrind") {
        words.splice(..1, ["tracekit".into(), "monogrind".into()]);
    }
    messages::exit_code(match Arguments::parse_from(words).command {
        Command::Symbolize(arguments) => symbolize::run(&arguments),
        Command::Dump(arguments) => dump::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Summary(arguments) => summary::run(&arguments),
        Command::Backtrace(arguments) => backtrace::run(&arguments),
        Command::Locks(arguments) => locks::run(&arguments),
        Command::Java(arguments) => java::run(&arguments),
        Command::Monogrind(arguments) => monogrind::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments, Arguments::command()),
        Command::Man(arguments) => man::run(&arguments, Arguments::command()),
        Command::Instrument(arguments) => instrument::run(&arguments),
    })
}
