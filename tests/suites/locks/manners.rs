//! The closing line, the format that a file's name asks for, and closed pipes.

use super::*;

#[test]
fn the_ending_chooses_the_format_and_the_closing_line_says_how_to_open_it() {
    let directory = scratch();
    for (options, name, start, advice) in [
        ("", "my locks.HTML", "<!DOCTYPE html>", "open it in a browser: xdg-open 'my locks.HTML'"),
        ("", "-x.json", "{\"version\":1", "read it with: jq . ./-x.json"),
        ("", "x.folded", "holders;", "draw them with speedscope, or: flamegraph.pl x.folded > flames.svg"),
        ("", "$(x).txt", "blame (pid ", "read it with: less '$(x).txt'"),
        ("--format=text", "x.html", "blame (pid ", "read it with: less x.html"),
    ] {
        let mut command = tracekit("locks", format!("--output={name}"));
        command.current_dir(&directory);
        let said = run(&mut under(command, options, &scenario("blame readers"))).exits(0).stderr;
        assert!(
            said.starts_with("tracekit: wrote ") && said.ends_with(&format!(" to {name}; {advice}\n")),
            "{said}"
        );
        assert!(read(directory.path().join(name)).starts_with(start), "{name}");
    }
}

#[test]
fn a_stream_gets_no_closing_line() {
    let directory = scratch();
    for stream in ["-", "/dev/stdout", "/dev/null"] {
        let mut command = locks(&format!("-o {stream}"), &scenario("lives once"));
        let output = command.stdout(std::fs::File::create(directory.path().join("-")).unwrap());
        assert_eq!(output.current_dir(&directory).output().unwrap().stderr, b"", "{stream}");
    }
}

#[test]
fn a_trace_is_announced_with_the_command_that_draws_it() {
    let directory = scratch();
    run(locks("--trace here", &scenario("blame readers")).current_dir(&directory))
        .says("tracekit: wrote a trace in here; draw it with: tracekit convert here -o locks.pftrace\n");
    assert!(
        !run(locks("--trace empty", &Command::new("true")).current_dir(&directory)).stderr.contains("wrote")
    );
}

#[test]
fn a_closed_pipe_is_passed_over_and_the_status_is_the_programs() {
    for (format, status) in [("text", 0), ("html", 0), ("json", 7)] {
        let mut program = Command::new("sh");
        program.args(["-c", &format!("exit {status}")]);
        let to_output =
            locks(&format!("--format {format} -o -"), &program).stdout(closed_pipe()).output().unwrap();
        assert_eq!((to_output.status.code(), to_output.stderr), (Some(status), vec![]));
        let to_error = locks(&format!("--format {format}"), &program).stderr(closed_pipe()).status().unwrap();
        assert_eq!(to_error.code(), Some(status));
    }
}

#[test]
fn a_page_is_not_poured_into_a_terminal() {
    if has(&["script"]) {
        let line = format!("'{}' locks --format html echo started", built("bin/tracekit").display());
        let shown = run(Command::new("script").args(["-qec", &line, "/dev/null"])).exits(1).stdout;
        assert_eq!(shown.trim(), "tracekit: a page is not for a terminal; give -o FILE");
    }
}
