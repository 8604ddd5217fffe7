//! pj_dump and ViTE as judges. Both can complain and still exit with 0.

use crate::support::*;
use std::path::Path;
use std::process::Command;

pub fn has_viewers() -> bool {
    has(&["pj_dump", "vite"])
}

/// pj_dump's output, with extra fields.
pub struct Dump(pub String);

impl Dump {
    pub fn of(file: &Path) -> Self {
        let ran = run(Command::new("pj_dump").args(["-u", "-l", "9"]).arg(file)).exits(0);
        assert!(ran.stderr.is_empty() && !ran.stdout.contains("Field count does not match"), "{ran:?}");
        Self(ran.stdout)
    }

    /// The rows of one kind, less that first cell.
    pub fn rows(&self, kind: &str) -> Vec<Vec<&str>> {
        let rows = self.0.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix(", "));
        rows.map(|row| row.split(", ").collect()).collect()
    }

    /// Sorted rows of the chosen cells, with numbers times `scale` and in their shortest form.
    pub fn columns(&self, kind: &str, cells: &[usize], scale: f64) -> Vec<String> {
        let tidy = |cell: &str| match cell.parse::<f64>() {
            Ok(number) if cell.contains('.') => ((number * scale * 1000.0).round() / 1000.0).to_string(),
            _ => cell.to_string(),
        };
        let pick = |row: &Vec<&str>| {
            cells.iter().filter_map(|&cell| row.get(cell)).map(|cell| tidy(cell)).collect::<Vec<_>>()
        };
        let mut rows: Vec<String> = self.rows(kind).iter().map(|row| pick(row).join("|")).collect();
        rows.sort();
        rows
    }

    /// Container, start and end in microseconds, and value.
    pub fn states(&self) -> Vec<String> {
        self.columns("State", &[0, 2, 3, 6], 1e6)
    }
}

#[track_caller]
pub fn vite_accepts(file: &Path) {
    let directory = scratch();
    let mut vite = Command::new("vite");
    vite.arg(file).args(["-e", "out.svg"]).current_dir(&directory);
    let ran = run(vite
        .env("QT_QPA_PLATFORM", "offscreen")
        .env("XDG_RUNTIME_DIR", directory.path())
        .env("HOME", directory.path()))
    .exits(0);
    let (log, said) = (directory.path().join("log.txt"), ran.stdout + &ran.stderr);
    assert!(!log.exists(), "{}", read(log));
    assert!(said.contains("0 errors and 0 warnings") && !said.contains("!!!"), "{said}");
}

/// Checks a file with both viewers.
#[track_caller]
pub fn viewed(file: &Path) -> Dump {
    vite_accepts(file);
    Dump::of(file)
}

/// Converts a trace, checks the result with both viewers, and also returns the warnings.
#[track_caller]
pub fn converted(trace: &Path, view: Option<&str>) -> (Dump, String) {
    let directory = scratch();
    let (mut command, file) = (tracekit("convert", trace), directory.path().join("out.paje"));
    command.arg("-o").arg(&file).args(view.map(|view| format!("--view={view}")));
    if trace.join("sync.txt").exists() {
        command.arg("--sync").arg(trace.join("sync.txt"));
    }
    let messages = run(&mut command).exits(0).stderr;
    (viewed(&file), messages.rsplit_once("tracekit: wrote ").unwrap().0.into())
}
