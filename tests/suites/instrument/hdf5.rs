//! HDF5's rules, on the samples and on HDF5 itself, and its macros at run time.

use super::*;

#[test]
fn every_sample_gives_its_required_bytes() {
    let cases = read(data("instrument/hdf5/cases.tsv"));
    let rows = &table(&cases)[1..];
    assert_eq!(rows.len(), 28);
    for row in rows {
        let [case, name, status, changed, _] = row[..] else { panic!("{row:?}") };
        let [input, output] =
            ["in", "out"].map(|side| read(data(&format!("instrument/hdf5/{case}.{side}.c"))));
        let directory = directory_with(&[(name, &input)]);
        for _ in 0..2 {
            instrument(&directory, name).exits(status.parse().unwrap());
            assert_eq!(read(directory.path().join(name)), output, "{case}");
            let backup = fs::read_to_string(directory.path().join(format!("{name}~"))).ok();
            assert_eq!(backup.as_ref(), (changed == "yes").then_some(&input), "{case}");
        }
    }
}

#[test]
fn errors_give_the_line_and_say_how_to_add_a_type() {
    let directory = directory_with(&[("a.c", &read(data("instrument/hdf5/13-errors.in.c")))]);
    let ran = instrument(&directory, "a.c")
        .exits(1)
        .says("a.c:26: cannot read `int (*cb)(void)`")
        .says("a.c:37: H5Qnowhere");
    ran.says(
        "a.c:4: unknown type `queue_t` in H5Qtypes; add \"queue_t\" = \"x\", or another code, under [types]",
    );
}

/// Returns the directory as it is afterwards.
fn restores_hdf5(version: &str, config: &str, counts: (usize, usize)) -> Option<TempDir> {
    let mut shipped = contents(crate_directory("hdf5-src", version)?.join("ext/hdf5/src"), &[".c"]);
    shipped.retain(|name, _| name.starts_with("H5"));
    let directory = directory_of(&shipped);
    fs::write(directory.path().join("hdf5.toml"), config).unwrap();
    assert_eq!(instrument(&directory, "--config hdf5.toml .").ok(), "");

    let (pattern, mut macros) = (Regex::new(r"(?s)^[ \t]*H5TRACE\d+\s*\(.*?\);[ \t]*\n").unwrap(), 0);
    let mut stripped = BTreeMap::new();
    for (name, bytes) in &shipped {
        let (text, mut kept) = (bytes.iter().copied().map(char::from).collect::<String>(), String::new());
        let mut rest = &text[..];
        while let Some(line) = rest.split_inclusive('\n').next() {
            let found = line.contains("H5TRACE").then(|| pattern.find(rest)).flatten();
            macros += usize::from(found.is_some());
            kept += if found.is_some() { "" } else { line };
            rest = &rest[found.map_or(line.len(), |found| found.end())..];
        }
        stripped.insert(name.clone(), kept.chars().map(|character| character as u8).collect::<Vec<_>>());
    }
    assert_eq!((shipped.len(), macros), counts);
    instrument(&directory, "--remove .").ok();
    assert_holds(&directory, &stripped);
    instrument(&directory, "--config hdf5.toml .").ok();
    assert_holds(&directory, &shipped);
    Some(directory)
}

#[test]
fn all_of_hdf5_1_10_6_comes_back_after_its_macros_are_stripped() {
    let config = "[types]\nH5FD_ros3_fapl_t = 'x'\nH5FD_hdfs_fapl_t = 'x'";
    if let Some(directory) = restores_hdf5("0.7.1", config, (304, 607)) {
        instrument(&directory, "--check .").exits(1).says("tracekit: 4 errors");
    }
}

#[test]
#[ignore = "slow; part of make test-full"]
fn so_does_hdf5_1_10_7_with_the_later_types() {
    restores_hdf5("0.8.1", &read(data("instrument/hdf5-1.10.8.toml")).replace("wrap =", "# "), (307, 620));
}

fn macro_for(config: &str, head: &str) -> String {
    let directory =
        directory_with(&[("t.toml", config), ("a.c", &format!("{head}\n{{\n    FUNC_ENTER_API\n}}\n"))]);
    instrument(&directory, "--config t.toml a.c").ok();
    read(directory.path().join("a.c")).split_once("FUNC_ENTER_API\n    ").unwrap().1.replace("\n}\n", "")
}

#[test]
fn later_versions_wrap_at_110_columns() {
    let config = read(data("instrument/hdf5-1.10.8.toml"));
    assert_eq!(macro_for(&config, "herr_t H5a(void)"), r#"H5TRACE0("e", "");"#);
    let fitting = "b".repeat(110 - r#"    H5TRACE2("e", "ULIs", a, );"#.len());
    let head = format!("herr_t H5a(uint64_t a, int H5_ATTR_PARALLEL_USED {fitting}");
    assert_eq!(macro_for(&config, &format!("{head})")), format!(r#"H5TRACE2("e", "ULIs", a, {fitting});"#));
    assert!(macro_for(&config, &format!("{head}b)")).ends_with(&format!("a,\n{:13}{fitting}b);", "")));
    let ten = (0..10).map(|at| format!("hid_t parameter_{at}")).collect::<Vec<_>>().join(", ");
    assert!(
        macro_for(&config, &format!("herr_t H5a({ten})")).contains(&format!("_5,\n{:14}parameter_6", ""))
    );
}

#[test]
fn a_configuration_changes_types_outputs_and_names() {
    let starred = "[types]\n'char *' = 'Sa'\n'FILE**' = 'Sb'";
    let head = "char *H5a(const char **a, FILE **b, FILE *c, size_t *d/*out*/)";
    assert_eq!(macro_for(starred, head), r#"H5TRACE4("Sa", "*SaSb*xx", a, b, c, d);"#);
    assert_eq!(macro_for("typed-outputs = true", "void H5a(size_t *d/*out*/)"), r#"H5TRACE1("x", "*z", d);"#);

    let config = "rules = 'hdf5'\nfunctions = ['q_*']\nmacro = 'QTRACE'\nentry = 'ENTER'\ntidy = false\nmax-parameters = 1";
    let source = "int q_a (int n) {\n  ENTER();\n}\nint q_b(int n, int m) {\n  ENTER();\n}\n";
    let directory = directory_with(&[("t.toml", config), ("a.c", source)]);
    instrument(&directory, "--config t.toml a.c").exits(1).says("a.c:4: q_b has 2 parameters");
    assert_eq!(
        read(directory.path().join("a.c")),
        source.replacen("();\n", "();\n  QTRACE1(\"Is\", \"Is\", n);\n", 1)
    );
}

#[test]
fn sources_in_hdf5s_manner_compile_and_print_as_its_library_does() {
    let directory = directory_with(&[("H5Q.c", &read(data("instrument/H5Q.c")))]);
    instrument(&directory, "H5Q.c").ok();
    run(&mut Command::new(build(&directory, "cc", "-DTK_NO_TRACE H5Q.c"))).ok();
    let expected = "\
H5Screate_simple(rank=2, dims=@ {4, 6}, maxdims=@ {H5S_UNLIMITED, 6}) = 288230376151711746 (dspace);
H5Qouter(deep=TRUE) = <delayed>
+  H5Qmiddle(size=16) = <delayed>
++    H5Qleaf() = TRUE;
+  H5Qmiddle = SUCCEED;
H5Qouter = SUCCEED;
H5Qnext(ratio=0.25, buf=NULL, plist=H5P_DEFAULT, loc=FAIL, name=\"a.h5\") = FAIL;
H5Qget(other=99, found=FAIL(-1), name=@, used=@) = H5T_FLOAT, *name=\"q\", *used=2;
H5Qtwelve(a=1, b=2, c=3, d=4, e=5, f=6, g=7, h=8, i=9, j=10, k=11, l=4294967295) = \"twelve\";
unknown_code(a=1, b=BADTYPE(Qq)) = -3;
";
    for level in ["-O0", "-O3"] {
        let program =
            build(&directory, "cc", &format!("{level} -Wall -Wextra -Wpedantic -Wshadow -Werror H5Q.c"));
        assert_eq!(calls_of(tracing(&program, "").env("HDF5_DEBUG", "all trace")), expected);
    }
    run(&mut tracing(&directory.path().join("program"), "record=trace")).ok();
    let calls = dumped_calls(&directory.path().join("trace")).join("\n");
    assert_has_lines(&calls, &["begin H5Qouter  deep=\"TRUE\"", "end unknown_code  return=-3"]);
}
