use super::scene::*;
use crate::support::*;
use std::process::Command;

#[test]
fn the_extension_picks_the_format_and_a_closing_line_says_how_to_open_it() {
    let (directory, trace) = (scratch(), data("rastro/g1-tiny"));
    for (name, options, start, advice) in [
        ("a.pftrace", &[][..], "\n", "ui.perfetto.dev"),
        ("a.CSV", &[], "kind,", "pandas"),
        ("a.svg", &[], "<svg", "browser"),
        ("a.trace", &[], "%EventDef", "vite"),
        ("b.svg", &["--format=csv"], "kind,", "pandas"),
    ] {
        let ran = run(tracekit("convert", &trace).args(["-o", name]).args(options).current_dir(&directory))
            .exits(0);
        assert!(
            ran.stderr.starts_with("tracekit: wrote ") && ran.stderr.lines().count() == 1,
            "{}",
            ran.stderr
        );
        ran.says(name).says("3 events").says(advice);
        assert!(read(directory.path().join(name)).starts_with(start), "{name}");
    }
    run(tracekit("summary", data("rastro/mpi-sized"))
        .args(["--format=folded", "-o", "a"])
        .current_dir(&directory))
    .says("speedscope")
    .ok();
}

#[test]
fn no_file_gets_another_format_than_its_extension_promises() {
    let (directory, trace) = (scratch(), data("rastro/mpi-sized"));
    for (name, start) in [("a.json", "{"), ("a.folded", "root;rank0;"), ("a.txt", "92.8 us in")] {
        run(tracekit("summary", &trace).args(["-o", name]).current_dir(&directory)).ok();
        assert!(read(directory.path().join(name)).starts_with(start), "{name}");
    }
    let refused = [
        ("convert", "b.png"),
        ("convert", "b.JSON"),
        ("convert", "b.csv.gz"),
        ("summary", "b.csv"),
        ("convert", "b.speedscope"),
        ("convert", "b.otf2"),
        ("convert", "b.jsonl"),
        ("summary", "c.pprof"),
        ("summary", "b.xml"),
        ("summary", "b.paje"),
    ];
    for (subcommand, name) in refused {
        let mut command = tracekit(subcommand, &trace);
        run(command.args(["-o", name]).current_dir(&directory)).exits(2).says("or give --format");
        assert!(!directory.path().join(name).exists());
        run(command.args(["--format", if subcommand == "convert" { "paje" } else { "text" }])).ok();
    }
}

#[test]
fn no_slip_replaces_an_input_or_a_recording() {
    let directory = scratch();
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).env("T", built("bin/tracekit")).env("DATA", data(""));
        run(shell.current_dir(&directory))
    };
    shell(
        r#"cp -r "$DATA/rastro/mpi-sized" t; cp "$DATA/paje/all-events.paje" in.paje; cp /bin/true program
        echo 'a 1' > a.rst.tail; ln -s a.rst.tail link; echo 1 > 1-0.locks; echo '1000 10 f' > in.map"#,
    )
    .ok();
    let contents = || shell("find . -type f | sort | xargs cksum").ok();
    let before = contents();
    let (input, recording, not_a_file) = ("one of the inputs", "only recordings end", "names a folder");
    for (words, status, message) in [
        ("convert -o t/*.rst", 1, recording),
        ("summary --format json -o t/*.rst", 1, recording),
        ("convert t -o a.rst.tail", 1, recording),
        ("convert t -o link", 1, recording),
        ("convert - -o in.paje < in.paje", 1, input),
        ("convert in.paje -o in.paje/", 1, not_a_file),
        ("summary t -o new/", 1, not_a_file),
        ("locks -o new/. true", 1, not_a_file),
        ("locks -o program ./program", 1, input),
        ("locks -o in.map cat in.map", 1, input),
        ("locks --report . -o 1-0.locks", 1, recording),
        ("locks -o a.pftrace true", 2, "or give --format"),
        ("locks program", 127, "is ./program"),
        ("symbolize - --emit-table -o in.map < in.map", 1, input),
        ("dump in.paje", 1, "Paje is for convert"),
    ] {
        shell(&format!(r#""$T" {words}"#)).exits(status).says(message);
        assert_eq!(contents(), before, "{words}");
    }
}

#[test]
fn every_output_ends_quietly_on_a_closed_pipe() {
    let (scene, trace) = (Scene::busy(2000), data("rastro/jrastro-bakery"));
    let formats = [
        ("convert", ["paje", "perfetto", "csv", "parquet", "svg"].as_slice()),
        ("summary", &["text", "json", "folded"]),
    ];
    for (subcommand, format) in
        formats.iter().flat_map(|(name, formats)| formats.iter().map(move |format| (name, format)))
    {
        for trace in [&scene.path, &trace] {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let output = tracekit(subcommand, trace)
                .args(["-o-", "--format", format])
                .stdout(writer)
                .output()
                .unwrap();
            assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{format}");
        }
    }
}

#[test]
fn long_work_shows_its_progress_only_on_a_terminal() {
    if !has(&["script"]) {
        return;
    }
    let scene = Scene::busy(2000);
    let slow = r#"(cat scene.trace; sleep 1; echo 13 1 S b) | "$TRACEKIT" convert - -o out.csv"#;
    let [on_terminal, elsewhere] = [["script", "-qec", slow, "/dev/null"].as_slice(), &["sh", "-c", slow]]
        .map(|words| {
            let mut shell = Command::new(words[0]);
            shell
                .args(&words[1..])
                .env("TRACEKIT", built("bin/tracekit"))
                .env("TERM", "xterm")
                .env("SHELL", "/bin/sh");
            let ran = run(shell.current_dir(&scene.directory)).exits(0);
            ran.stdout + &ran.stderr
        });
    let last_line = on_terminal.rsplit("\x1b[2K").next().unwrap();
    assert!(on_terminal.contains("kB read") && last_line.starts_with("tracekit: wrote"), "{on_terminal:?}");
    assert!(elsewhere.lines().count() == 2 && !elsewhere.contains(['\r', '\x1b']), "{elsewhere:?}");
}

#[test]
fn the_help_has_examples() {
    for subcommand in ["convert", "summary"] {
        let help = run(&mut tracekit(subcommand, "--help")).ok();
        assert!(
            help.contains(&format!("Examples:\n  tracekit {subcommand} ")) && help.contains("Paje file"),
            "{help}"
        );
    }
}
