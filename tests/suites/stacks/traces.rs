//! `TK_STACK` fields and JIT code in traces, and the profiles that are made of them.

use super::tools::*;
use crate::support::*;
use tempfile::TempDir;

fn folded(directory: &TempDir, options: &[&str]) -> String {
    on_trace(directory, "convert", &[&["--format", "folded", "-o", "-"], options].concat()).ok()
}

/// Each event's stack, as `dump` prints it.
fn dumped(directory: &TempDir, options: &[&str]) -> Vec<String> {
    let text = on_trace(directory, "dump", options).ok();
    text.lines().filter_map(|line| Some(line.split_once("stack=")?.1.trim_matches('"').into())).collect()
}

fn stored_pieces(directory: &TempDir) -> usize {
    let text = on_trace(directory, "dump", &["--format", "tsv"]).ok();
    table(&text).iter().filter(|row| row[4] == "16367").count()
}

#[test]
fn a_stack_is_stored_once_and_counted_or_weighed() {
    let (directory, _) = record("repeats", &[]);
    assert_eq!(stored_pieces(&directory), 2);
    for (options, expected) in
        [(&[][..], [900, 100]), (&["--weight", "size", "--event", "taken"], [9000, 90_000])]
    {
        let text = folded(&directory, options);
        let weights = ["small", "large"]
            .map(|name| weight(&text, |stack| stack.ends_with(&format!(";main;repeats;{name};take"))));
        assert_eq!((weights, text.lines().count()), (expected, 2), "{text}");
    }
    let stack = &dumped(&directory, &[])[0];
    assert!(
        stack.starts_with("take (stack_traces.c:") && stack.contains(" <- large (stack_traces.c:"),
        "{stack}"
    );
}

#[test]
fn a_summary_has_each_functions_own_and_total_weight() {
    let (directory, _) = record("repeats", &[]);
    let json = on_trace(&directory, "summary", &["--weight", "size", "--format", "json"]).ok();
    let summary: serde_json::Value = serde_json::from_str(&json).unwrap();
    let row = |name| {
        let row = summary["functions"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
        ["self", "total"].map(|member| row[member].as_u64().unwrap())
    };
    assert_eq!(["take", "large", "main"].map(row), [[99_000; 2], [0, 90_000], [0, 99_000]]);
    let text = on_trace(&directory, "summary", &[]).ok();
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.lines().any(|line| words(line) == "small 0 0.0% 900 90.0%"), "{text}");
}

#[test]
fn a_span_with_a_stack_weighs_its_duration() {
    let text = folded(&record("spans", &[]).0, &[]);
    assert!(text.ends_with(";main;spans 1234\n") && text.lines().count() == 1, "{text}");
}

#[test]
fn a_call_at_a_functions_end_is_not_named_after_the_next_function() {
    let text = folded(&record("noreturn", &[]).0, &[]);
    assert!(text.ends_with(";main;ends_in_a_call;never_returns;take 1\n"), "{text}");
}

#[test]
fn one_stack_gets_the_names_of_the_plugin_that_was_there() {
    for build_id in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let home = scratch();
        let paths = ["first", "other"].map(|name| {
            // It keeps its exported name, and is known to its debug information by another.
            let options = ["-shared", "-fPIC", "-DFRAME_BYTES=8", "-DNAME=unused", build_id];
            let rename = [format!("-Dcall_back={name}"), format!("-Wl,--defsym=call_back={name}")];
            let options = [&options[..], &[&rename[0], &rename[1]]].concat();
            build("cc", "plugin.c", home.path().join(format!("{name}.so")), &options)
        });
        let (directory, addresses) =
            record("plugins", &[0, 1, 0].map(|index| paths[index].to_str().unwrap()));
        assert!(addresses.lines().all(|address| addresses.starts_with(address)), "{addresses}");
        let callers: Vec<_> = dumped(&directory, &[])
            .iter()
            .map(|stack| stack.split(" <- ").nth(1).unwrap().to_owned())
            .collect();
        assert_eq!(callers, ["first (plugin.c:8)", "other (plugin.c:8)", "first (plugin.c:8)"]);
    }
}

#[test]
fn a_forked_childs_files_have_their_own_stacks() {
    let (directory, _) = record("forks", &[]);
    assert_eq!(stored_pieces(&directory), 2);
    assert_eq!(weight(&folded(&directory, &[]), |stack| stack.ends_with(";main;forks;small;take")), 3);
}

#[test]
fn c_and_rust_read_back_the_frames_that_were_recorded() {
    let (directory, printed) = record("reads-back", &[]);
    let frames = printed.lines().map(|frame| frame.parse().unwrap()).collect();
    let events = tracekit::Trace::open(directory.path().join("trace")).unwrap().map(Result::unwrap);
    let stacks: Vec<_> = events.filter_map(|event| event.field("stack").cloned()).collect();
    assert_eq!([&stacks[0], &stacks[2]], [&tracekit::Value::Stack(frames), &tracekit::Value::Stack(vec![])]);
}

#[test]
fn recorded_jit_code_is_named_as_it_was_at_the_event() {
    let (directory, _) = record("jit", &["old", "new"]);
    assert_eq!(dumped(&directory, &[]), ["old <- outer", "new <- outer", "(unknown) <- outer"]);
    assert_eq!(folded(&directory, &[]), "outer;(unknown) 1\nouter;new 1\nouter;old 1\n");
}

#[test]
fn a_jitdump_names_a_reused_address_by_time_and_a_perf_map_marks_it_as_a_guess() {
    let (directory, _) = record("jit-files", &["old", "new"]);
    assert_eq!(dumped(&directory, &["--symbols", "jit.dump"]), ["old <- outer", "new <- outer"]);
    assert_eq!(folded(&directory, &["--symbols", "jit.dump"]), "outer;new 1\nouter;old 1\n");
    assert_eq!(folded(&directory, &["--symbols", "perf.map"]), "outer;new (guess) 2\n");
    assert_eq!(folded(&record("jit-files", &["only"]).0, &["--symbols", "perf.map"]), "outer;only 1\n");
}

#[test]
fn nothing_to_draw_gets_a_message_and_leaves_no_file() {
    let (empty, _) = record("nothing", &[]);
    for name in ["out.pprof", "out.folded", "out.html"] {
        on_trace(&empty, "convert", &["-o", name]).exits(1).says("nothing to draw");
    }
    on_trace(&empty, "summary", &["--format", "folded"]).exits(1).says("nothing to draw");
    let (full, _) = record("repeats", &[]);
    on_trace(&full, "convert", &["--weight", "sise", "-o", "out.pprof"])
        .exits(1)
        .says("has a field \"sise\"");
    on_trace(&full, "convert", &["--event", "take", "-o", "out.pprof"]).exits(1).says("is named \"take\"");
    on_trace(&full, "convert", &["--weight", "size", "-o", "out.csv"]).exits(2).says("are for profiles");
    for directory in [empty, full] {
        entries(directory.path(), 0, |name| name.contains("out"));
    }
}
