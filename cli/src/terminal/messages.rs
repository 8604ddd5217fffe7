//! Messages and the exit status.

use crate::terminal::progress;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use tracekit_analysis::diagnostics::Warn;
use tracekit_analysis::text::escape::Printable;

pub const EXIT_STATUS_HELP: &str = "Exit status: 0 done; 1 failed; 2 wrong usage; 3 output written, but some input was damaged; 4 found by --fail-on.";

/// How a command ended, short of failing.
#[derive(Clone, Copy, PartialEq)]
pub enum Done {
    Whole,
    DespiteDamage,
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

pub fn exit_code(outcome: anyhow::Result<Done>) -> ExitCode {
    match outcome {
        Ok(Done::Whole) => ExitCode::SUCCESS,
        Ok(Done::DespiteDamage) => ExitCode::from(3),
        // Whoever was reading has all that they wanted.
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// As for the mistakes that clap finds itself.
pub fn exit_for_usage(message: impl Display) -> ! {
    let message = Printable(message.to_string().as_bytes()).to_string();
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

/// A closed standard error is no reason to stop.
pub fn say(message: impl Display) {
    progress::aside(|| _ = writeln!(io::stderr(), "tracekit: {}", Printable(message.to_string().as_bytes())));
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

/// For the analysis library, which prints nothing itself.
pub fn warnings() -> Warn {
    Arc::new(|message| warn(message))
}
