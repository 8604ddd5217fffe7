//! `tracekit completions`

use crate::files::output::standard_output;
use crate::terminal::messages::Done;
use anyhow::Context;
use clap::{Args, Command};
use clap_complete::Shell;
use std::io::Write;

/// Print a script with which a shell completes this command
#[derive(Args)]
#[command(after_help = "Examples:\n  source <(tracekit completions bash)\n  \
    tracekit completions zsh > ~/.zfunc/_tracekit\n  \
    tracekit completions fish > ~/.config/fish/completions/tracekit.fish")]
pub struct Arguments {
    /// Which shell
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut whole: Command) -> anyhow::Result<Done> {
    // The generator would panic at a failed write.
    let (name, mut script) = (whole.get_name().to_owned(), Vec::new());
    clap_complete::generate(arguments.shell, &mut whole, name, &mut script);
    standard_output().and_then(|mut out| out.write_all(&script)).context("standard output")?;
    Ok(Done::Whole)
}
