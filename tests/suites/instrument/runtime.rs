//! The scenes of tests/data/instrument/runtime.c.

use super::*;
use crate::perfetto::{agrees_in_perfetto, has_perfetto};
use crate::viewers::{converted, has_viewers};
use std::sync::LazyLock;

const NESTED: &str = "\
outer(n=1) = <delayed>
+  middle(n=1) = <delayed>
++    leaf(n=1) = 2;
+  middle = 4;
+  leaf(n=0) = 1;
outer = 5;
";

fn scene(name: &str, words: &str) -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("calls-runtime");
        run(compiler("tests/data/instrument/runtime.c", &program).arg("-O2").arg(built("lib/libtracekit.a")))
            .ok();
        program
    });
    let mut command = tracing(&PROGRAM, words);
    command.arg(name);
    command
}

fn recorded(name: &str) -> TempDir {
    let directory = scratch();
    assert_eq!(run(&mut scene(name, &format!("record={}", directory.path().display()))).stderr, "");
    directory
}

#[test]
fn the_words_choose_what_is_printed_and_where() {
    let calls = |words| calls_of(&mut scene("", words));
    assert_eq!(
        [calls(""), calls("trace"), calls("trace,-trace"), calls(" ttop ")],
        ["", NESTED, "", "outer(n=1) = 5;\n"]
    );
    assert_eq!(run(&mut scene("", "1 trace")).ok(), NESTED);
    run(&mut scene("", "99 trace")).exits(0).says("not printing: the descriptor is not open");
    assert_eq!(calls_of(scene("", "").env("HDF5_DEBUG", "trace")), "");
    run(&mut scene("", "tarce")).exits(0).says("unknown word `tarce`");
    run(&mut scene("", "1")).exits(0).says("try `trace`");
    run(&mut scene("", "record=/dev/null/trace")).exits(0).says("not recording: /dev/null/trace");

    let timed = Regex::new(r"\d\.\d{6}").unwrap().replace_all(&calls("ttimes"), "T").into_owned();
    assert_has_lines(
        &timed,
        &["@T outer(n=1) = <delayed>", "@T ++    leaf(n=1) = 2 @T [dt=T];", "          outer = 5 @T [dt=T];"],
    );

    let directory = scratch();
    let trace = directory.path().join("a b");
    assert_eq!(calls(&format!("record=\"{}\" trace", trace.display())), NESTED);
    assert_eq!(
        dumped_calls(&trace)[..4],
        ["begin outer  n=1", "begin middle  n=1", "begin leaf  n=1", "end leaf  return=2"]
    );
}

#[test]
fn pointers_are_read_safely_and_shown_escaped_and_bounded() {
    let expected = format!(
        r#"text(s="q\"\\\n\x1b[0m é\xc2\x9b\xff") = 77;
text(s="") = 77;
text(s=NULL) = 77;
text(s=@) = 77;
text(s=@) = 77;
text(s="aaa"...) = 77;
text(s="{}"...) = 77;
list(v=@ {{1, 2, {}...}}, n=20, out=@) = void;
list(v=@ {{}}, n=0, out=NULL) = void;
list(v=@, n=-1, out=@) = void, *out=1;
list(v=@ {{1633771873, <unreadable>}}, n=2, out=NULL) = void;
texts(a="a", b="b", c="c", d="d", e="e", f="f", g="g", h="h", i="i") = void;
"#,
        "a".repeat(96),
        "0, ".repeat(14)
    );
    assert_eq!(calls_of(&mut scene("pointers", "trace")), expected);
    assert_has_lines(
        &dumped_calls(recorded("pointers").path()).join("\n"),
        &[
            r#"begin text  s="aaa...""#,
            r#"end list  *out="?""#,
            r#"begin texts  a="a"  b="b"  c="c"  d="d"  e="e"  f="f"  g="g"  ...="h="h", i="i"""#,
        ],
    );
}

#[test]
fn calls_that_a_longjmp_left_are_closed() {
    let expected = "\
catcher() = <delayed>
+  thrower(depth=1) = <delayed>
++    thrower(depth=0) = ?;
+  thrower = ?;
catcher = 7;
thrower(depth=0) = ?;
leaf(n=1) = 2;
";
    assert_eq!(calls_of(&mut scene("jumps", "trace")), expected);
    if has_viewers() {
        let (drawn, warnings) = converted(recorded("jumps").path(), None);
        assert_eq!(warnings, "");
        assert_eq!(
            drawn.columns("State", &[5, 6], 1.0),
            ["0|catcher", "0|leaf", "0|thrower", "1|thrower", "2|thrower"]
        );
    }
}

#[test]
fn recorded_calls_are_the_same_in_perfetto_and_in_pj_dump() {
    if has_perfetto() {
        let mut calls = agrees_in_perfetto(recorded("").path(), &[]);
        calls.sort_by(|a, b| (a.start, &a.detail).cmp(&(b.start, &b.detail)));
        let calls: Vec<_> = calls.iter().map(|call| format!("{} {}", call.detail, call.name)).collect();
        assert_eq!(calls, ["0 outer", "1 middle", "2 leaf", "1 leaf"]);
    }
}

#[test]
fn each_thread_has_its_own_depth_and_whole_lines() {
    let (text, mut threads) = (calls_of(&mut scene("threads", "tthreads")), BTreeMap::<_, String>::new());
    for line in text.split_inclusive('\n') {
        let (thread, call) = line.split_once("] ").unwrap();
        threads.entry(thread).or_default().push_str(call);
    }
    let round = |n: i32| {
        let leaf = format!("leaf(n={n}) = {};\n+  middle = {};", n + 1, 2 * n + 2);
        let start = format!("outer(n={n}) = <delayed>\n+  middle(n={n}) = <delayed>");
        format!("{start}\n++    {leaf}\n+  leaf(n=0) = 1;\nouter = {};\n", 2 * n + 3)
    };
    let expected = (0..500).map(round).collect::<String>() + "quitter(result=NULL) = ?;\n";
    assert!(threads.len() == 4 && threads.values().all(|calls| *calls == expected), "{text:.2000}");
    assert_eq!(dumped_calls(recorded("threads").path()).len(), 4 * 2 * (500 * 4 + 1));
}

#[test]
fn handlers_forks_and_deep_recursion_do_no_harm() {
    let ends = |calls: &[String]| calls.iter().filter(|call| call.starts_with("end ")).count();
    run(&mut scene("signals", "trace")).exits(0);
    let calls = dumped_calls(recorded("signals").path());
    assert!(ends(&calls) > 0 && 2 * ends(&calls) == calls.len());
    let in_handler = format!("begin leaf  n={}", nix::sys::signal::SIGALRM as i32);
    // Most of the 200 handlers interrupt the tracing itself. One that comes just before `leaf` calls itself is
    // taken for that call.
    assert!(calls.iter().filter(|&call| *call == in_handler).count() >= 160);
    assert_eq!(calls_of(&mut scene("forks", "trace")), "leaf(n=1) = 2;\nleaf(n=2) = 3;\nleaf(n=3) = 4;\n");
    assert_eq!(ends(&dumped_calls(recorded("forks").path())), 3);
    assert_eq!(ends(&dumped_calls(recorded("deep").path())), 8192);
}

#[test]
fn the_first_call_fits_the_smallest_stack() {
    assert_eq!(calls_of(&mut scene("small", "trace")), NESTED);
    assert_eq!(dumped_calls(recorded("small").path()).len(), 8);
}

#[test]
fn a_recording_is_private_unless_it_is_shared() {
    use std::os::unix::fs::PermissionsExt;
    let directory = scratch();
    let mode = |name: &str| directory.path().join(name).metadata().unwrap().permissions().mode() & 0o777;
    std::fs::create_dir(directory.path().join("usual")).unwrap();
    for words in ["record=private", "share record=shared"] {
        assert_eq!(run(scene("", words).current_dir(&directory)).exits(0).stderr, "");
    }
    assert_eq!([mode("private"), mode("shared")], [0o700, mode("usual")]);
}

#[test]
fn the_call_that_killed_a_program_can_be_seen() {
    assert_eq!(run(&mut scene("killed", "tflush")).stderr, "killer(number=9) = <delayed>\n");
    assert_eq!(dumped_calls(recorded("killed").path()), ["begin killer  number=9"]);
}

#[test]
fn the_shared_library_serves_too() {
    let directory = scratch();
    let program = directory.path().join("program");
    run(compiler("tests/data/instrument/runtime.c", &program).arg("-L").arg(built("lib")).arg("-ltracekit"))
        .ok();
    assert_eq!(calls_of(tracing(&program, "trace").env("LD_LIBRARY_PATH", built("lib"))), NESTED);
}
