//! Other libraries: instrumented, compiled, run, and restored.

use super::*;
use crate::viewers::{converted, has_viewers};

const STRICT_C89: &str =
    "-std=c89 -O2 -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wno-format-nonliteral -Werror";

/// Instruments a copy of the sources for `try_out`, then restores it.
fn with_instrumented(sources: &Path, options: &str, try_out: impl FnOnce(&TempDir)) {
    let originals = contents(sources, &[".c", ".h"]);
    let directory = directory_of(&originals);
    instrument(&directory, &format!("{options} .")).ok();
    instrument(&directory, &format!("{options} --check .")).ok();
    try_out(&directory);
    instrument(&directory, "--remove .").ok();
    assert_holds(&directory, &originals);
}

fn traces_awkward_definitions(compiler: &str) {
    with_instrumented(&data("instrument/awkward"), "--header odd.h", |directory| {
        let options = format!("{STRICT_C89} odd.c main.c");
        let results =
            run(&mut Command::new(build(directory, compiler, &format!("-DTK_NO_TRACE {options} -w")))).ok();
        for extra in ["-O0 -DODD_STRICT -DODD_INFRARED", "-fPIC"] {
            let program = build(directory, compiler, &format!("{options} {extra}"));
            let (off, on) = (run(&mut tracing(&program, "")), run(&mut tracing(&program, "trace")));
            assert_eq!([&off.stderr, &off.stdout, &on.stdout], ["", &results, &results]);
            assert_eq!(without_addresses(&on.stderr), read(data("instrument/awkward/expected.txt")));
        }
        run(&mut tracing(&directory.path().join("program"), "record=trace")).ok();
        assert_has_lines(
            &dumped_calls(&directory.path().join("trace")).join("\n"),
            &[
                "begin odd_split  a=1  b=-5",
                "begin odd_move  from=\"{...}\"  dx=0.25  dy=1.5",
                "end odd_mix  return=\"ODD_BLUE\"  *second=\"ODD_GREEN\"",
                "end odd_shadow  return=4294967295",
                "begin odd_many  a=1  b=2  c=3  d=4  e=5  f=6  g=7  h=8  i=9  j=10  k=11  ...=\"l=12, m=13, n=\"n\"\"",
            ],
        );
    });
}

#[test]
fn any_ordinary_layout_is_traced_with_every_result() {
    traces_awkward_definitions("cc");
}

fn traces_despite_attributes(compiler: &str) {
    let other = "int q_original(int);\nint q_weak(int n) { return q_original(n + 10); }\n\
        int q_replaced(int n) { return q_weak(n); }";
    let directory = directory_with(&[
        ("a.c", &read(data("instrument/attributes.c"))),
        ("other.c", other),
        ("t.toml", "functions = 'q_*'"),
    ]);
    instrument(&directory, "--config t.toml a.c").exits(0).says("a.c:28: warning: q_naked: it is not traced");
    let program = build(&directory, compiler, "-O2 -Wall -Wextra -Werror a.c other.c");
    let expected = "\
q_weak(n=11) = 11;
q_nowhere(n=2) = 2;
q_inline(naked=3) = 3;
q_list(first=\"a\") = 0;
q_paint(color=1, red=4) = 5;
q_exact(n=5) = 5;
q_quit(status=0) = <delayed>
";
    assert_eq!(calls_of(&mut tracing(&program, "trace")), expected);
}

#[test]
fn attributes_and_pragmas_keep_their_meaning() {
    traces_despite_attributes("cc");
}

#[test]
#[ignore = "slow; part of make test-full"]
fn clang_traces_the_same() {
    // It is too large for `make deps` to install.
    match Command::new("clang").arg("--version").output() {
        Ok(_) => {
            traces_awkward_definitions("clang");
            traces_despite_attributes("clang");
        }
        Err(_) => skip("clang is missing"),
    }
}

#[test]
fn compiled_out_the_macros_leave_the_same_code() {
    let code = |directory: &Path| {
        let mut compiler = Command::new("cc");
        compiler.args(["-O2", "-DTK_NO_TRACE", "-S", "odd.c", "-o-", "-I"]).arg(repository().join("include"));
        run(compiler.current_dir(directory)).ok()
    };
    let sources = data("instrument/awkward");
    with_instrumented(&sources, "--header odd.h", |directory| {
        assert_eq!(code(directory.path()), code(&sources))
    });
}

#[test]
fn a_configuration_names_types_enums_handles_and_lengths() {
    let config = r#"
        functions = ["q_*"]
        exclude = ["q_private*"]
        macro = "Q_TRACE"
        attributes = ["Q_maybe"]
        types = { q_mask = "hex", q_bool = "bool", "q_char *" = "string" }
        enums = { q_status = ["Q_OK", "Q_AGAIN"] }
        handles = { q_file = "file" }
        parameters = { "q_read.into" = "out [return]", "*.secret" = "address", "q_close.return" = "q_status" }
    "#;
    let source = r#"
        #define Q_OK 0
        #define Q_AGAIN (-11)
        #define Q_maybe
        typedef int q_status, q_file, q_bool;
        typedef unsigned q_mask;
        typedef unsigned char q_char;
        void q_private(void) {}
        q_status q_open(const q_char *path, q_mask mask, q_bool wait Q_maybe, const char *secret, q_file *file)
        { q_private(); *file = 7; return Q_AGAIN; }
        long q_read(q_file file, void *into, long room) { *(short *)into = 0x4141; return 2; }
        int q_close(q_file file, int argc, char **argv) { return 0; }
        int main(void) {
            q_file file;
            short buffer[4];
            q_open((const q_char *)"a", 0644, 2, "hunter2", &file);
            q_read(file, buffer, 8);
            return q_close(file, 1, (char *[]){"x"});
        }
    "#;
    let directory = directory_with(&[("t.toml", config), ("q.c", source)]);
    instrument(&directory, "--config t.toml q.c").ok();
    assert!(read(directory.path().join("q.c")).contains("Q_TRACE(q_read, "));
    assert_has_lines(
        &calls_of(&mut tracing(&build(&directory, "cc", "q.c"), "trace")),
        &[
            "q_open(path=\"a\", mask=0x1a4, wait=true, secret=@, file=@) = Q_AGAIN, *file=7 (file);",
            "q_read(file=7 (file), into=@, room=8) = 2, *into=\"AA\";",
            "q_close(file=7 (file), argc=1, argv=@ {\"x\"}) = Q_OK, *argv={\"x\"};",
        ],
    );
    instrument(&directory, "--remove q.c").ok();
    assert_eq!(read(directory.path().join("q.c")), source);
}

#[test]
fn the_example_is_up_to_date() {
    instrument(repository().join("c-examples"), "--config calls.toml --check calls.c").ok();
}

#[test]
fn zlib_is_traced_from_its_header_alone() {
    let Some(package) = crate_directory("libz-sys", "1.1.33") else { return };
    with_instrumented(&package.join("src/zlib"), "--header zlib.h", |directory| {
        fs::copy(data("instrument/zlib-user.c"), directory.path().join("user.c")).unwrap();
        let sources = contents(directory, &[".c"]).into_keys().collect::<Vec<_>>().join(" ");
        // The user's program finds check.h from its own directory.
        let options = format!(
            "-Wall -Wextra -Werror -DHAVE_UNISTD_H -iquote {} {sources}",
            data("instrument").display()
        );
        let program = build(directory, "cc", &options);
        assert_eq!(calls_of(&mut tracing(&program, "")), "");
        let calls = calls_of(&mut tracing(&program, "ttop")).replace("@;", "file;");
        let calls = Regex::new(r#""x\\xda.*?", "#).unwrap().replace_all(&calls, "PACKED, ");
        assert_has_lines(
            &calls,
            &[
                r#"compress2(dest=@, destLen=@, source="hello, hello, hello\x00", sourceLen=20, level=9) = 0, *dest=PACKED, *destLen=18;"#,
                r#"uncompress(dest=@, destLen=@, source=PACKED, sourceLen=18) = 0, *dest="hello, hello, hello\x00", *destLen=20;"#,
                r#"uncompress(dest=@, destLen=@, source="junk", sourceLen=4) = -3, *dest="", *destLen=0;"#,
                r#"crc32(crc=0, buf="123456789", len=9) = 3421780262;"#,
                r#"gzopen(path="note.gz", mode="wb") = file;"#,
                r#"gzprintf(file=@, format="%d lines\n") = 9;"#,
                r#"gzgets(file=@, buf=@, len=64) = "12 lines\n", *buf="12 lines\n";"#,
            ],
        );

        run(&mut tracing(&program, "record=trace")).ok();
        let trace = directory.path().join("trace");
        assert_has_lines(
            &dumped_calls(&trace).join("\n"),
            &["begin deflate  strm=@  flush=4", "end deflate  return=1"],
        );
        if has_viewers() {
            let (drawn, warnings) = converted(&trace, None);
            let nesting = drawn.columns("State", &[5, 6, 7, 8], 1.0);
            assert!(
                warnings.is_empty() && nesting.contains(&"0|gzopen|note.gz|wb".into()),
                "{warnings}{nesting:?}"
            );
            assert!(nesting.iter().any(|state| state.starts_with("2|deflate|")), "{nesting:?}");
        }
    });
}

#[test]
#[ignore = "slow; part of make test-full"]
fn lua_is_traced_through_its_errors() {
    let Some(package) = crate_directory("lua-src", "551.1.1") else { return };
    with_instrumented(&package.join("lua-5.4.9"), "--header lua.h --header lauxlib.h", |directory| {
        let user = "#include \"lauxlib.h\"\n#include \"lualib.h\"\nint main(void) { lua_State *L = luaL_newstate(); \
            luaL_openlibs(L); return luaL_dostring(L, \"print(pcall(string.rep))\") + lua_gettop(L); }";
        fs::write(directory.path().join("user.c"), user).unwrap();
        let sources = contents(directory, &[".c"]).into_keys().collect::<Vec<_>>().join(" ");
        let calls = calls_of(&mut tracing(&build(directory, "cc", &sources), "trace"));
        assert_has_lines(
            &calls,
            &["++++++            lua_error(L=@) = ?;", "+  lua_pcallk = 2;", "lua_gettop(L=@) = 0;"],
        );
    });
}
