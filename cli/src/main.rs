//! The `tracekit` command. Results go to standard output and messages to standard error.

mod annotate;
mod code_names;
mod commands {
    pub mod convert;
    pub mod dump;
    pub mod monogrind;
    pub mod symbolize;
}
mod demangle;
mod dwarf;
mod escape;
mod input;
mod output;
mod report;
mod traces;

use clap::{Parser, Subcommand};
use commands::{convert, dump, monogrind, symbolize};
use std::process::ExitCode;

/// Names for addresses, rastro traces as text or timelines, and Valgrind on Mono.
#[derive(Parser)]
#[command(name = "tracekit", version, after_help = report::EXIT_STATUS_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Symbolize(symbolize::Arguments),
    Dump(dump::Arguments),
    Convert(convert::Arguments),
    Monogrind(monogrind::Arguments),
}

fn main() -> ExitCode {
    let words = monogrind::with_implied_subcommand(std::env::args_os());
    report::exit_code(match Arguments::parse_from(words).command {
        Command::Symbolize(arguments) => symbolize::run(&arguments),
        Command::Dump(arguments) => dump::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Monogrind(arguments) => monogrind::run(&arguments),
    })
}
