//! Input past the limits of docs/limits.md is refused with its cause, and in little memory.

use crate::outputs::Scene;
use crate::support::*;
use std::process::Command;

/// `line` runs in a shell that may map 400 MB, in a directory where `file` has `content`.
fn capped(line: &str, (file, content): (&str, &str)) -> Ran {
    let directory = scratch();
    std::fs::write(directory.path().join(file), content).unwrap();
    let script = format!("ulimit -v 400000; tracekit() {{ \"$0\" \"$@\"; }}; {line}");
    let mut shell = Command::new("sh");
    let ran = run(shell.args(["-c", &script]).arg(built("bin/tracekit")).current_dir(directory.path()));
    assert!(ran.status == 0 || read(directory.path().join(file)) == content, "a refused file was changed");
    ran
}

fn paje(lines: &str) -> String {
    Scene::start() + lines
}

#[test]
fn an_endless_line() {
    let trace = data("rastro/g1-tiny");
    let files = [
        ("tracekit symbolize long 0", "1000 10 first\n".into()),
        (&format!("tracekit dump {} --sync long", trace.display()), String::new()),
        ("tracekit summary long", paje("")),
    ];
    for (command, start) in files {
        capped(command, ("long", &(start + &"x".repeat(17 << 20)))).exits(1).says("long").says("16 MiB");
    }
}

#[test]
fn states_that_never_end() {
    let pushes = |count| paje(&"12 1 S a run\n".repeat(count));
    for command in ["summary t", "convert t -o t.pftrace", "convert t -o t.csv"] {
        capped(&format!("tracekit {command}"), ("t", &pushes(600_000)))
            .exits(1)
            .says("limit of 524,288")
            .says("\"Running\" is open 524288 times at once on ta");
    }
    assert!(capped("tracekit summary t", ("t", &pushes(524_288))).ok().contains("524288 states"));
}

#[test]
fn running_out_of_memory_is_an_error_and_leaves_no_file() {
    let long_names = r#"BEGIN { for (name = "x"; length(name) < 100000;) name = name name
        for (i = 0; i < 10000; i++) print "17 1 E a " i name }"#;
    for command in ["summary - -o out.txt", "convert - -o out.svg", "convert - --from 2 -o out.pftrace"] {
        let script = format!(
            "echo old | tee out.txt out.svg > out.pftrace; \
             (cat t; awk '{long_names}') | (ulimit -v 80000; tracekit {command}); echo $? $(ls -A) $(cat out.*)",
        );
        let ran = capped(&script, ("t", &paje(""))).says("out of memory");
        assert_eq!(ran.ok(), "1 out.pftrace out.svg out.txt t old old old\n");
    }
}

#[test]
fn a_definition_of_too_many_fields_is_left_out() {
    let with_extras = |count: usize| {
        let fields = "% Time date\n% Type string\n% Container string\n% Value string\n";
        let (extras, values) = ("% More int\n".repeat(count), " 7".repeat(count));
        let lines =
            format!("%EventDef PajeNewEvent 99\n{fields}{extras}%EndEventDef\n99 1 E a wide{values}\n");
        capped("tracekit convert t --format csv -o -", ("t", &paje(&(lines + "17 2 E a narrow\n"))))
    };
    assert!(with_extras(252).ok().contains("wide"));
    for count in [253, 1_000_000] {
        let ran = with_extras(count).says("\"99\": definition has more than the limit of 256 fields");
        assert!(ran.status != 0 && ran.stdout.contains("narrow") && !ran.stdout.contains("wide"), "{ran:?}");
    }
}

#[test]
fn c_that_is_nested_too_deeply() {
    let function = |body: String| format!("int f(void);\nint f(void) {{\n{body}\nreturn 0;\n}}\n");
    let braces = |depth: usize| function("{".repeat(depth) + &"}".repeat(depth));
    let conditions = |depth: usize| function("#if A\n".repeat(depth) + &"#endif\n".repeat(depth));
    let line = "echo 'int f(void);' > a.h; tracekit instrument --header a.h a.c";
    for source in [braces(1023), conditions(256), function("f();".repeat(200_000))] {
        assert!(capped(line, ("a.c", &source)).ok().contains("instrumented 1 API function"));
    }
    for (source, cause) in [
        (braces(1_000_000), "3: brackets are nested deeper than the limit of 1024"),
        (conditions(100_000), "259: conditionals are nested deeper than the limit of 256"),
    ] {
        for line in [line, "tracekit instrument a.c", "tracekit instrument --remove a.c"] {
            capped(line, ("a.c", &source)).exits(1).says(&format!("a.c:{cause}"));
        }
        capped("tracekit instrument --header a.h .", ("a.h", &source))
            .exits(1)
            .says(&format!("line {cause}"));
    }
}

#[test]
fn a_source_that_is_too_large() {
    let line = "truncate -s 33M b.c; tracekit instrument b.c";
    capped(line, ("a.c", "")).exits(1).says("b.c: larger than the limit of 32 MiB");
}
