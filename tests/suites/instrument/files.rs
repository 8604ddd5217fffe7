//! How sources are found and written, and what is said about bad input.

use super::*;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

const HEADER: (&str, &str) = ("q.h", "int q_add(int a, int b);\n");
const SOURCE: &str = "/* Sums. */\nint q_add(int a, int b)\n{\n    return a + b;\n}";
const TRACED: &str = "/* Sums. */\n#include <tracekit/calls.h> /* tracekit instrument */\nint q_add(int a, int b)\n{\n    \
    TK_TRACE_CALL(q_add, a, b);\n    return a + b;\n}";

#[test]
fn modes_and_links_are_kept_and_a_backup_is_left() {
    let directory = directory_with(&[HEADER, ("real/a.c", SOURCE), ("b.c", SOURCE), ("precious", "mine")]);
    let path = |name| directory.path().join(name);
    fs::set_permissions(path("real/a.c"), PermissionsExt::from_mode(0o440)).unwrap();
    symlink("real/a.c", path("a.c")).unwrap();
    symlink("precious", path("b.c~")).unwrap();
    fs::hard_link(path("b.c"), path("twin.c")).unwrap();
    let said = instrument(&directory, "--header q.h .").ok();
    assert_eq!(said, "a.c: instrumented 1 API function\nb.c: instrumented 1 API function\n");
    assert!(path("a.c").is_symlink());
    assert_eq!(
        ["real/a.c", "twin.c", "a.c~", "b.c.~1~", "precious"].map(|name| read(path(name))),
        [TRACED, TRACED, SOURCE, SOURCE, "mine"]
    );
    assert_eq!(["real/a.c", "a.c~"].map(|name| path(name).metadata().unwrap().mode() & 0o777), [0o440; 2]);
}

#[test]
fn no_earlier_backup_is_replaced_and_none_is_repeated() {
    let directory = directory_with(&[HEADER, ("a.c", SOURCE), ("a.c~", "yesterday")]);
    for options in ["--header q.h a.c", "--remove a.c"].repeat(2) {
        instrument(&directory, options)
            .exits(0)
            .says("FILE~ was taken for 1 file, so the backup is FILE.~N~");
    }
    let backups = ["a.c~", "a.c.~1~", "a.c.~2~"].map(|name| read(directory.path().join(name)));
    assert_eq!(backups, ["yesterday", SOURCE, TRACED]);
    entries(directory.path(), 3, |name| name.ends_with('~'));
}

#[test]
fn a_file_whose_backup_cannot_be_written_is_not_touched() {
    // Its name is as long as any may be.
    let name = "a".repeat(253) + ".c";
    let directory = directory_with(&[HEADER, (&name, SOURCE)]);
    instrument(&directory, &format!("--header q.h {name}")).exits(1).says("a.c: cannot write its backup");
    assert_eq!(read(directory.path().join(name)), SOURCE);
}

#[test]
fn a_directory_means_its_visible_c_files() {
    let names = ["src/deep/a.c", "src/b.h", "src/c.cpp", "src/.git/d.c", "src/skipped.c"];
    let config = ("src/t.toml", "\u{feff}headers = ['../q.h']\r\nskip = ['skip*']\r\n");
    let directory = directory_with(&[&names.map(|name| (name, SOURCE))[..], &[HEADER, config]].concat());
    assert_eq!(
        instrument(&directory, "--config src/t.toml src").ok(),
        "src/deep/a.c: instrumented 1 API function\n"
    );
}

#[test]
fn headers_are_found_from_a_projects_root() {
    let source = "#include \"src/util/color.h\"\nvoid q_paint(enum color color) {}";
    let header = ("src/util/color.h", "enum color { RED };");
    let directory = directory_with(&[header, ("src/q/a.c", source), ("t.toml", "functions = ['q_*']")]);
    assert!(instrument(&directory, "--config t.toml --diff src").ok().contains("TK_CONSTANTS(RED)"));
}

#[test]
fn an_enum_that_headers_define_differently_is_shown_as_a_number() {
    let source = "#ifdef A\n#include \"a.h\"\n#else\n#include \"b.h\"\n#endif\nvoid q_add(enum mode mode) {}";
    let directory = directory_with(&[
        HEADER,
        ("a.h", "enum mode { A1 };"),
        ("b.h", "enum mode { B1 };"),
        ("a.c", source),
    ]);
    assert!(instrument(&directory, "--header q.h --diff a.c").ok().contains("TK_TRACE_CALL(q_add, mode);"));
}

#[test]
fn a_configuration_is_read_as_people_type_it() {
    let config = "headers = '../q.h'\nskip = ['./b.c', 'test/', 'old/*.c']\n\
        [parameters]\nq_add.a = 'in, hex [ 2 ]'\nq_add.c = 'hex'";
    let names = ["p/b.c", "p/test/deep/c.c", "p/old/d.c", "p/src/test/b.c"];
    let directory =
        directory_with(&[&names.map(|name| (name, SOURCE))[..], &[HEADER, ("p/t.toml", config)]].concat());
    let ran =
        instrument(&directory, "--config p/t.toml .").says("q_add: [parameters] names `c`, which is none");
    assert_eq!(ran.ok(), "p/src/test/b.c: instrumented 1 API function\n");
    assert!(
        read(directory.path().join(names[3])).contains("(q_add, TK_AS_IN(TK_AS_ARRAY(TK_AS_HEX(a), 2)), b);")
    );
}

#[test]
fn a_configuration_may_be_utf_16() {
    let directory = directory_with(&[HEADER, ("a.c", SOURCE)]);
    let wide: Vec<_> = "\u{feff}headers = ['q.h']\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(directory.path().join("t.toml"), wide).unwrap();
    instrument(&directory, "--config t.toml a.c").ok();
    assert_eq!(read(directory.path().join("a.c")), TRACED);
}

#[test]
fn macros_written_by_hand_are_left() {
    let own = TRACED.replace(" /* tracekit instrument */", "").replace("a, b);", "TK_AS_HEX(a), b);");
    let directory = directory_with(&[HEADER, ("a.c", &own)]);
    for options in ["--header q.h a.c", "--remove a.c"] {
        instrument(&directory, options).exits(0).says("a.c:5: warning: macros written by hand are left");
        assert_eq!(read(directory.path().join("a.c")), own);
    }
}

#[test]
fn removal_after_a_formatter_joins_no_words() {
    let spaced = TRACED.replace("a + b", "TK_TRACE_RESULT( a + b )");
    let directory = directory_with(&[("a.c", &spaced)]);
    instrument(&directory, "--remove a.c").ok();
    assert_eq!(read(directory.path().join("a.c")), SOURCE.replace("a + b", " a + b "));
}

#[test]
fn check_and_diff_write_nothing() {
    let directory = directory_with(&[HEADER, ("my a.c", SOURCE)]);
    assert_eq!(instrument(&directory, "--header q.h --check .").exits(1).stdout, "my a.c: would change\n");
    let patch = instrument(&directory, "--header q.h --diff .").ok();
    entries(directory.path(), 2, |_| true);
    assert_eq!(read(directory.path().join("my a.c")), SOURCE);
    if has(&["patch"]) {
        run_with_input(Command::new("patch").arg("-p0").current_dir(&directory), patch.as_bytes()).ok();
        assert_eq!(read(directory.path().join("my a.c")), TRACED);
        assert_eq!(instrument(&directory, "--header q.h --check --diff .").ok(), "");
    }
}

#[test]
fn a_diff_has_only_the_lines_that_change() {
    let functions: String =
        (0..40).map(|at| format!("int q_{at}(int a, ...)\n{{\n    return a;\n}}\n")).collect();
    let directory = directory_with(&[("t.toml", "functions = 'q_*'"), ("a.c", &functions)]);
    instrument(&directory, "--config t.toml a.c").ok();
    let path = directory.path().join("a.c");
    fs::write(&path, read(&path).replace("int q_20(int a", "int q_20(int b")).unwrap();
    let expected = "\
--- a.c
+++ a.c
@@ -101,7 +101,7 @@
 }
 int q_20(int b, ...)
 {
-    TK_TRACE_ENTER((q_20)(a), a);
+    TK_TRACE_ENTER((q_20)(b), b);
     return TK_TRACE_RESULT(a);
 }
 int q_21(int a, ...)
";
    assert_eq!(instrument(&directory, "--config t.toml --diff a.c").ok(), expected);
}

#[test]
fn a_diff_does_what_a_run_does() {
    if !has(&["patch"]) {
        return;
    }
    let mut files = corrupted("instrument/awkward/odd.c", 20);
    files.insert("odd.h".into(), fs::read(data("instrument/awkward/odd.h")).unwrap());
    let (patched, rewritten) = (directory_of(&files), directory_of(&files));
    for options in ["--header odd.h .", "--remove ."] {
        let patch = instrument(&patched, &format!("--diff {options}")).stdout;
        let mut command = Command::new("patch");
        run_with_input(command.args(["-p0", "-F0", "--binary"]).current_dir(&patched), patch.as_bytes()).ok();
        assert!(!instrument(&rewritten, options).stdout.is_empty());
        assert_holds(&patched, &contents(&rewritten, &[".c"]));
    }
}

#[test]
fn a_stale_macro_is_replaced_and_lines_are_those_of_the_file() {
    let stale = TRACED.replace("int b)", "int c)") + "\nint q_add(int a, int (b)) { return 0; }";
    let directory = directory_with(&[HEADER, ("a.c", &stale)]);
    instrument(&directory, "--header q.h a.c").exits(0).says("a.c:8: warning: q_add: parameters");
    assert!(read(directory.path().join("a.c")).starts_with(&TRACED.replace("b)", "c)")));
}

#[test]
fn any_line_end_and_encoding_is_kept() {
    for (mark, newline) in [(&b""[..], "\r\n"), (b"\xef\xbb\xbf", "\n"), (b"/* \xe9\x83\x5c\0 */\r", "\r")] {
        let saved = |text: &str| [mark, text.replace('\n', newline).as_bytes()].concat();
        let original = BTreeMap::from([("a.c".to_string(), saved(SOURCE)), ("q.h".into(), saved(HEADER.1))]);
        let directory = directory_of(&original);
        instrument(&directory, "--header q.h a.c").ok();
        assert_eq!(fs::read(directory.path().join("a.c")).unwrap(), saved(TRACED));
        instrument(&directory, "--remove a.c").ok();
        assert_holds(&directory, &original);
    }
}

#[test]
fn bad_input_is_named() {
    let directory = directory_with(&[
        HEADER,
        ("cut.c", "\nint q_add(int a, int b) {\n return"),
        ("empty.h", ""),
        ("a.c", SOURCE),
    ]);
    fs::write(directory.path().join("wide.c"), b"\xff\xfei\0").unwrap();
    instrument(&directory, "--header q.h cut.c")
        .exits(1)
        .says("cut.c:2: the body of q_add has no closing brace");
    instrument(&directory, "wide.c").exits(1).says("wide.c:1: this is UTF-16");
    instrument(&directory, "gone.c").exits(1).says("gone.c: No such file");
    instrument(&directory, "--header gone.h a.c").exits(1).says("gone.h: No such file");
    instrument(&directory, "--header empty.h a.c").exits(1).says("empty.h: it declares no function");
    instrument(&directory, "a.c").exits(0).says("for another library, give --header");
    for (config, message) in [
        ("\nfunction = []", "t.toml:2: unknown field `function`"),
        ("functions = ['^q_.*']", "t.toml:1: `^q_.*` is not a name or a pattern"),
        ("[types]\nq = 'int'", "t.toml:2: `int` is not a code"),
        ("functions = ['q_*']\n[types]\nq = 'octal'", "t.toml:3: `octal` is not in, out"),
        ("functions = ['q_*']\nwrap = '1.10.8'", "t.toml:2: `wrap` needs"),
        ("[types]\nq = 'hex'\nexclude = ['q_a']", "t.toml:3: `exclude` must stand above"),
        ("[enums]\nq = ['A']", "t.toml:2: `enums` is not for HDF5's rules"),
    ] {
        fs::write(directory.path().join("t.toml"), config).unwrap();
        instrument(&directory, "--config t.toml a.c").exits(1).says(message);
    }
    assert_eq!(read(directory.path().join("a.c")), SOURCE);
}

/// Each has some stretches cut out, or replaced by what troubles a lexer.
fn corrupted(source: &str, count: usize) -> BTreeMap<String, Vec<u8>> {
    const PIECES: [&str; 20] = [
        "",
        "",
        "(",
        ")",
        "{",
        "}",
        "[",
        "]",
        ",",
        ";",
        "*",
        "\"",
        "'",
        "/*",
        "//",
        "\\\n",
        "\r",
        "\n#if 0\n",
        "\n#else\n",
        "\n#endif\n",
    ];
    let (mut random, original) = (fastrand::Rng::with_seed(7), fs::read(data(source)).unwrap());
    let corrupt = |number| {
        let mut bytes = original.clone();
        for _ in 0..random.usize(1..40) {
            let start = random.usize(..bytes.len());
            bytes.splice(
                start..bytes.len().min(start + random.usize(..6)),
                PIECES[random.usize(..PIECES.len())].bytes(),
            );
        }
        (format!("{number}.c"), bytes)
    };
    (0..count).map(corrupt).collect()
}

fn survives_corruption(count: usize) {
    let originals = corrupted("instrument/awkward/odd.c", count);
    let directory = directory_of(&originals);
    fs::copy(data("instrument/awkward/odd.h"), directory.path().join("odd.h")).unwrap();
    let ran = instrument(&directory, "--header odd.h .");
    assert!(ran.status <= 1 && ran.stdout.lines().count() > count * 3 / 4, "{}", ran.stderr);
    assert_eq!(instrument(&directory, "--header odd.h --check .").stdout, "");
    instrument(&directory, "--remove .").ok();
    assert_holds(&directory, &originals);

    for (source, options) in [("awkward/odd.h", "--config t.toml"), ("H5Q.c", "")] {
        let directory = directory_of(&corrupted(&format!("instrument/{source}"), count));
        fs::write(directory.path().join("t.toml"), "functions = ['*']").unwrap();
        let ran = instrument(&directory, &format!("{options} --check ."));
        assert!((0..=1).contains(&ran.status), "{}", ran.stderr);
    }
}

#[test]
fn corrupt_sources_are_never_harmed() {
    survives_corruption(100);
}

#[test]
#[ignore = "slow; part of make test-full"]
fn many_corrupt_sources_are_never_harmed() {
    survives_corruption(1500);
}
