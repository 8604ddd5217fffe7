//! The rewriter on the JDK's own classes.

use super::*;
use std::collections::HashSet;

/// The trace is too large to hold, so `grep` picks from it.
fn picked(directory: &Path, kinds: &str) -> String {
    let script =
        format!("set -o pipefail; \"$0\" dump --format tsv \"$1\" | cut -f5- | grep -E '^({kinds})\\s'");
    run(Command::new("bash").args(["-c", &script]).arg(built("bin/tracekit")).arg(directory)).ok()
}

#[track_caller]
fn converts_cleanly(directory: &Path) {
    let warnings = run(tracekit("convert", directory).args(["-o", "/dev/null"])).exits(0).stderr;
    assert!(!warnings.contains("warning"), "{warnings}");
}

#[test]
fn nearly_all_of_java_base_is_rewritten_and_verifies() {
    for jdk in jdks() {
        let (directory, log) = (scratch(), scratch());
        let logging = format!("-Xlog:verification=info:file={}/log::filecount=0", log.path().display());
        let (list, listed) = (log.path().join("list"), run(jdk.tool("java").arg("LinkBase")).ok());
        std::fs::write(&list, &listed).unwrap();
        let options = agent(directory.path(), "select=*");
        assert_eq!(
            run(jdk.java().args(["-Xshare:off", "-Xverify:all", &logging, &options, "LinkBase"]).arg(list))
                .ok(),
            ""
        );
        let (lines, log) = (picked(directory.path(), "554|1009"), read(log.path().join("log")));
        let names =
            |kind| table(&lines).into_iter().filter(move |row| row[0] == kind).map(|row| &row[2][2..]);
        let (rewritten, left): (HashSet<_>, HashSet<_>) = (names("554").collect(), names("1009").collect());
        let verified: HashSet<_> = log
            .lines()
            .filter_map(|line| Some(line.split_once("End class verification for: ")?.1.replace('.', "/")))
            .collect();

        let with_code: Vec<_> = listed.lines().collect();
        let missed: Vec<_> = with_code.iter().filter(|name| !rewritten.contains(*name)).collect();
        eprintln!("JDK {}: {} of {} left alone: {missed:?}", jdk.version, missed.len(), with_code.len());
        assert!(with_code.len() > 5000 && missed.len() * 100 < with_code.len());
        let is_reported = |name: &&&str| left.iter().any(|own| own.split('.').next() == Some(name));
        assert!(missed.iter().all(is_reported), "{missed:?}\n{left:?}");
        // The JVM never verifies these.
        let is_exempt = |name: &str| {
            matches!(name.strip_prefix("java/lang/"), Some("Object" | "Class" | "String" | "Throwable"))
                || name.starts_with("jdk/internal/reflect/")
        };
        assert_eq!(with_code.iter().find(|&&name| !verified.contains(name) && !is_exempt(name)), None);
    }
}

#[test]
fn javac_writes_the_same_classes_with_all_its_methods_traced() {
    for jdk in jdks() {
        let [trace, plain, traced] = [(); 3].map(|()| scratch());
        let compile = |out: &Path, flags: &[&str]| {
            run(jdk
                .tool("javac")
                .args(flags)
                .args(["-proc:none", "-encoding", "UTF-8", "-d"])
                .arg(out)
                .arg(data("jvm/Known.java")))
            .exits(0)
        };
        compile(plain.path(), &[]);
        let ran = compile(
            traced.path(),
            &["-J-Xcheck:jni", &format!("-J{}", agent(trace.path(), "select=com.sun.tools.javac.*"))],
        );
        assert_eq!(ran.stdout + &ran.stderr, "");
        let files = |directory: &Path| {
            entries(directory, 11, |_| true)
                .iter()
                .map(|path| std::fs::read(path).unwrap())
                .collect::<Vec<_>>()
        };
        assert_eq!(files(plain.path()), files(traced.path()));
        assert!(picked(trace.path(), "555").lines().count() > 5000);
        converts_cleanly(trace.path());
    }
}

#[test]
fn everything_can_be_selected_at_once() {
    for jdk in jdks() {
        for program in ["Known", "Virtual"].into_iter().take(if jdk.version >= 21 { 2 } else { 1 }) {
            converts_cleanly(jdk.record("select=*,exceptions,allocations=exact", &[program]).0.path());
        }
    }
}
