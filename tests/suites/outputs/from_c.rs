//! The command's outputs, written through libtracekit-analysis.

use super::Scene;
use crate::support::*;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const EXTENSIONS: [&str; 8] = ["paje", "pftrace", "svg", "csv", "parquet", "txt", "json", "folded"];

/// tests/c/outputs.c, in a directory of its own.
struct Program(TempDir);

impl Program {
    fn new() -> Self {
        let directory = scratch();
        let mut compiler = compiler("tests/c/outputs.c", &directory.path().join("outputs"));
        run(compiler.arg(built("lib/libtracekit-analysis.so"))).ok();
        Self(directory)
    }

    fn command(&self, mode: &str) -> Command {
        let mut command = Command::new(self.0.path().join("outputs"));
        command.arg(mode).env("LD_LIBRARY_PATH", built("lib")).current_dir(&self.0);
        command
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// What the command writes.
    fn expected(&self, input: &Path, extension: &str, flags: &[&str]) -> Vec<u8> {
        let is_summary = EXTENSIONS[5..].contains(&extension);
        let (name, mut command) = (
            format!("expected.{extension}"),
            tracekit(if is_summary { "summary" } else { "convert" }, input),
        );
        let limit: &[&str] = if is_summary && !flags.contains(&"--max") { &["--max", "0"] } else { &[] };
        run(command.args(["-o", &name]).args(flags).args(limit).current_dir(&self.0)).ok();
        self.bytes(&name)
    }
}

#[test]
fn every_call_reaches_every_format_and_mistakes_are_refused() {
    let program = Program::new();
    run(&mut program.command("checks")).ok();
    assert!(program.bytes("all.paje") == program.bytes("own.paje"));
    assert_eq!(program.bytes("all.folded"), program.expected(Path::new("own.paje"), "folded", &[]));
    let rows = |bytes| {
        let mut rows: Vec<_> = String::from_utf8(bytes).unwrap().lines().map(String::from).collect();
        rows.sort();
        rows
    };
    let own = rows(program.bytes("all.csv"));
    assert_eq!(own, rows(program.expected(Path::new("own.paje"), "csv", &[])));
    assert!(own.iter().any(|row| row.contains("working\",1000000,3000000,2000000") && row.contains("4096")));
}

#[test]
fn a_conversion_gives_the_same_bytes_as_the_command() {
    let (program, trace, paje) =
        (Program::new(), data("rastro/jrastro-bakery"), data("paje/all-events.paje"));
    let same = |mode, input: &Path, extension, options: &[&str], flags: &[&str]| {
        let name = format!("own.{extension}");
        run(program.command(mode).arg(input).arg(&name).args(options)).ok();
        assert!(program.bytes(&name) == program.expected(input, extension, flags), "{name} {flags:?}");
    };
    for extension in EXTENSIONS {
        let window = ["--from", "36ms", "--to", "66ms"];
        same("trace", &trace, extension, &["from=36000000", "to=66000000"], &window);
        same("paje", &paje, extension, &[], &[]);
    }
    same("trace", &trace, "txt", &["view=2", "max=2"], &["--view", "objects", "--max", "2"]);
    same("trace", &data("rastro/mpi-sized/rastro-0-0.rst"), "parquet", &["part=1"], &["--part"]);
    let piped = run(program.command("trace").arg(&trace).args(["-", "format=4"])).ok();
    assert!(piped.as_bytes() == program.expected(&trace, "csv", &[]));
}

#[test]
fn a_recordings_addresses_are_named_unasked() {
    let program = Program::new();
    run(Command::new(compile("code_addresses", program.0.path())).current_dir(&program.0)).ok();
    let table =
        |options: &[&str]| run(program.command("trace").args(["trace", "-", "format=4"]).args(options)).ok();
    assert!(table(&[]).contains("hot+0x") && !table(&[]).contains("jitted"));
    assert!(!table(&["hex=1"]).contains("hot"));
    assert!(table(&["symbols=perf-1.map"]).contains("jitted"));
    assert!(!table(&["symbols=perf-1.map", "ring=4000000000"]).contains("jitted"));

    run(Command::new(built("examples/export")).args(["own.txt", "trace"]).current_dir(&program.0)).ok();
    let expected = program.expected(Path::new("trace"), "txt", &["--symbols", "code_addresses"]);
    assert!(program.bytes("own.txt") == expected);
}

#[test]
fn warnings_and_damage_reach_the_caller() {
    let program = Program::new();
    let mut late = program.command("trace");
    run(late.arg(data("rastro/jrastro-ctor-throws")).args(["own.svg", "from=9000000000000"]))
        .exits(0)
        .says("1 unbalanced call:")
        .says("s, before the window");
    let scene = Scene::new("12 soon S a run");
    let damaged = 15;
    run(program.command("paje").arg(&scene.path).arg("own.csv")).exits(damaged).says("soon").says("left out");
}

#[test]
fn running_out_of_memory_is_a_status() {
    let (program, no_memory) = (Program::new(), 6);
    run(&mut program.command("exhaust")).ok();
    let links: String = (0..200_000).map(|key| format!("15 1 L p m a key{key}|")).collect();
    for (mode, scene) in [("trace", Scene::recorded("tasks", 100_000)), ("paje", Scene::new(&links))] {
        let mut limited = Command::new("sh");
        limited
            .args(["-c", "ulimit -v 36000 && exec ./outputs \"$@\"", "sh", mode])
            .arg(&scene.path)
            .arg("own.folded");
        run(limited.env("LD_LIBRARY_PATH", built("lib")).current_dir(&program.0))
            .exits(no_memory)
            .says("out of memory");
    }
}

#[test]
fn late_definitions_move_to_the_top_of_a_file_and_no_other_line_changes() {
    let program = Program::new();
    let streamed = run(program.command("late").arg("own.paje")).ok();
    let file = read(program.0.path().join("own.paje"));
    let is_definition = |line: &&str| line.starts_with('%');
    let has_late_one = |text: &str| text.lines().skip_while(is_definition).any(|line| is_definition(&line));
    assert!(has_late_one(&streamed) && !has_late_one(&file));
    let [(mut own, own_lines), (mut expected, lines)] =
        [&file, &streamed].map(|text| text.lines().partition::<Vec<_>, _>(is_definition));
    own.sort();
    expected.sort();
    assert!(own == expected && own_lines == lines);
    if has(&["pj_dump"]) {
        let dump =
            run(Command::new("pj_dump").args(["--flex", "-u", "own.paje"]).current_dir(&program.0)).ok();
        assert!(dump.lines().filter(|line| line.starts_with("Event")).count() >= 9999);
    }
}
