use crate::support::*;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A function, and its file's last component with the line.
pub type Frames = Vec<(String, String)>;

/// The starts and sizes that each name has.
pub type SymbolTable = std::collections::HashMap<String, Vec<(u64, u64)>>;

/// A scratch directory with tests/c/symbolizer.c built in it.
pub struct Probe(TempDir);

pub fn compile_with_analysis(name: &str, directory: &Path) -> PathBuf {
    let program = directory.join(name);
    run(compiler(&format!("tests/c/{name}.c"), &program).arg(built("lib/libtracekit-analysis.a"))).ok();
    program
}

impl Probe {
    pub fn new() -> Self {
        let directory = scratch();
        compile_with_analysis("symbolizer", directory.path());
        Self(directory)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `$DATA` is tests/data/programs.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        run(Command::new("sh").args(["-ec", script]).env("DATA", data("programs")).current_dir(&self.0)).ok()
    }

    /// Also returns what was said of statuses other than success and a miss.
    pub fn frames(&self, file: &str, addresses: &[u64]) -> (Vec<Frames>, String) {
        let ran = ask(Command::new(self.path("symbolizer")).arg(self.path(file)), addresses);
        (parse(&ran.stdout, 0), ran.stderr)
    }

    pub fn llvm_frames(&self, file: &str, addresses: &[u64]) -> Vec<Frames> {
        let mut llvm = Command::new("llvm-symbolizer");
        parse(&ask(llvm.arg("--no-demangle").arg("--obj").arg(self.path(file)), addresses).stdout, 1)
    }

    /// With those of its debug file in /usr/lib/debug.
    pub fn symbols_of(&self, file: &str) -> SymbolTable {
        let debug_file = r"s|.*Build ID: \(..\)\(.*\)|/usr/lib/debug/.build-id/\1/\2.debug|p";
        let script =
            format!("nm -P --defined-only '{file}' $(readelf -n '{file}' | sed -n '{debug_file}') || true");
        let mut symbols = SymbolTable::new();
        for line in self.shell(&script).lines() {
            if let [name, _, start, ref size @ ..] = line.split_whitespace().collect::<Vec<_>>()[..] {
                symbols
                    .entry(name.into())
                    .or_default()
                    .push((hex(start), size.first().map_or(0, |size| hex(size))));
            }
        }
        symbols
    }

    pub fn text_of(&self, file: &str) -> Range<u64> {
        let sections = self.shell(&format!("readelf -SW '{file}'"));
        let words: Vec<_> = sections.split_once(" .text ").unwrap().1.split_whitespace().collect();
        hex(words[1])..hex(words[1]) + hex(words[3])
    }
}

pub fn hex(digits: &str) -> u64 {
    u64::from_str_radix(digits, 16).unwrap()
}

fn ask(command: &mut Command, addresses: &[u64]) -> Ran {
    let input: String = addresses.iter().map(|address| format!("{address:#x}\n")).collect();
    run_with_input(command, input.as_bytes()).exits(0)
}

fn parse(output: &str, columns: usize) -> Vec<Frames> {
    let frame = |pair: &[&str]| {
        let location = pair[1].rsplitn(columns + 1, ':').last().unwrap();
        (pair[0].into(), location.rsplit('/').next().unwrap().into())
    };
    output
        .split_terminator("\n\n")
        .map(|block| block.lines().collect::<Vec<_>>().chunks(2).map(frame).collect())
        .collect()
}
