//! The way in for the Paje target in fuzz/. Clippy sees it too, so that it keeps compiling.

use crate::terminal::messages::Done;
use crate::{Arguments, Command, convert, summary};
use clap::Parser;
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use tracekit_analysis::timeline::paje;

/// A file in memory that has a path.
struct Scratch(pub File);

impl Scratch {
    pub fn new() -> Self {
        Self(memfd_create("fuzz", MFdFlags::empty()).unwrap().into())
    }

    fn path(&self) -> String {
        format!("/proc/self/fd/{}", self.0.as_raw_fd())
    }
}

fn command(words: &str) -> Command {
    Arguments::parse_from(["tracekit"].into_iter().chain(words.split(' '))).command
}

struct PajeRuns {
    input: Scratch,
    rewritten: Scratch,
    of_input: Vec<Command>,
    of_rewritten: Command,
}

impl PajeRuns {
    fn new() -> Self {
        let (input, rewritten) = (Scratch::new(), Scratch::new());
        let ways = [
            &format!("convert -o {}", rewritten.path()),
            "convert -o /dev/null --format=perfetto",
            "convert -o /dev/null --format=svg",
            "convert -o /dev/null --format=csv --from=1 --to=3",
            "summary -o /dev/null",
            "summary -o /dev/null --format=folded",
        ];
        let of_input = ways.map(|way| command(&format!("{way} {}", input.path()))).into();
        let of_rewritten = command(&format!("summary -o /dev/null --format=json {}", rewritten.path()));
        Self { input, rewritten, of_input, of_rewritten }
    }
}

fn run(command: &Command) -> Done {
    match command {
        Command::Convert(arguments) => convert::run(arguments).unwrap(),
        Command::Summary(arguments) => summary::run(arguments).unwrap_or_else(|error| {
            assert!(error.to_string().starts_with("nothing to draw"), "{error}");
            Done::DespiteDamage
        }),
        _ => unreachable!(),
    }
}

/// No problem ends the reading, and what is written as Paje is not corrupt.
pub fn paje(bytes: &[u8]) {
    thread_local!(static RUNS: PajeRuns = PajeRuns::new());
    if !paje::is_paje(bytes) {
        return;
    }
    RUNS.with(|PajeRuns { input, rewritten, of_input, of_rewritten }| {
        [input, rewritten].iter().for_each(|file| file.0.set_len(0).unwrap());
        input.0.write_all_at(bytes, 0).unwrap();
        of_input.iter().for_each(|command| _ = run(command));
        assert!(rewritten.0.metadata().unwrap().len() == 0 || run(of_rewritten) == Done::Whole);
    });
}
