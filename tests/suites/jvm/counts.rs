//! Programs whose numbers of calls, throws and waits are known.

use super::*;
use crate::viewers::{converted, has_viewers};

/// Each method of Known's nested classes, its calls, and how many of those an exception ends.
const KNOWN_CALLS: [(&str, usize, usize); 22] = [
    ("Base.<init>", 3, 1),
    ("Bell.<init>", 1, 0),
    ("Counted.<init>", 1, 0),
    ("Counted.add", 3, 0),
    ("Derived.<init>", 8, 6),
    ("Derived.check", 1, 1),
    ("Gate.<init>", 2, 0),
    ("Oops.<init>", 12, 0),
    ("Point.<init>", 12, 0),
    ("Point.compareTo", 6, 0),
    ("Shape.area", 20, 0),
    ("Sized.<init>", 3, 2),
    ("Work.<init>", 8, 0),
    ("Work.allocate", 7, 0),
    ("Work.caught", 7, 0),
    ("Work.fail", 12, 12),
    ("Work.failInside", 1, 1),
    ("Work.fib", 177, 0),
    ("Work.gr%C3%B6%C3%9Fe%F0%9D%92%B3", 1, 0),
    ("Work.guarded", 21, 0),
    ("Work.pick", 20, 0),
    ("Work.viaLambda", 20, 0),
];

#[track_caller]
fn check_known_calls(trace: &Trace) {
    let calls = trace.calls();
    let (lambdas, named): (Vec<_>, Vec<_>) = calls.iter().partition(|call| call.name.contains("lambda$"));
    let unwound = |name| calls.iter().filter(|call| call.name == name && call.end == 996).count();
    let found = count_each(named.iter().map(|call| call.name.as_str()));
    assert_eq!(
        found.into_iter().map(|(name, count)| (name, count, unwound(name))).collect::<Vec<_>>(),
        KNOWN_CALLS
    );
    assert_eq!(count_each(lambdas.iter().map(|call| call.caller.as_str())), [("Work.viaLambda", 20)].into());
    assert!(calls.iter().all(|call| call.end != 0));
    for (name, caller) in
        [("Sized.<init>", ""), ("Counted.add", "Counted.<init>"), ("Base.<init>", "Derived.<init>")]
    {
        assert!(calls.iter().all(|call| call.name != name || call.caller == caller), "{name}");
    }
}

#[track_caller]
fn check_known_waits(trace: &Trace) {
    let gates = count_each(trace.about(995, "Known$Gate").iter().map(|event| &event.fields[0]));
    assert_eq!(gates.values().collect::<Vec<_>>(), [&3, &2]);
    assert_eq!(trace.about(991, "Known$Bell").len(), 3);
    let is_lock = |class| count_each(trace.about(1006, class).iter().map(|event| event.fields[1].as_str()));
    assert_eq!(is_lock("ReentrantLock$NonfairSync"), [("1", 4)].into());
    assert_eq!(is_lock("ConditionObject").into_keys().collect::<Vec<_>>(), ["0"]);
    for (start, end) in [(995, 994), (991, 990), (1006, 1007), (81, 82)] {
        let is_of_main_or_its_own =
            |event: &&Event| start != 991 || event.thread == trace.about(991, "Bell")[0].thread;
        let count = |kind| trace.all(kind).filter(is_of_main_or_its_own).count();
        assert!(count(start) > 0 && (start == 1006 || count(start) == count(end)), "{start}");
    }
}

#[test]
fn calls_throws_and_waits_are_counted_exactly_in_every_view() {
    for jdk in jdks() {
        let (directory, messages) = jdk.record("select=Known$*,exceptions", &["Known"]);
        assert_eq!(messages, "");
        let trace = Trace::of(&directory);
        check_known_calls(&trace);
        check_known_waits(&trace);
        let throws =
            ["Oops", "IllegalArgument", "IllegalMonitorState"].map(|class| trace.about(993, class).len());
        assert_eq!(throws, [12, 2, 1], "JDK {}", jdk.version);
        entries(directory.path(), 0, |name| name.ends_with(".tail"));
        if !has_viewers() {
            continue;
        }

        for view in [None, Some("objects"), Some("classes")] {
            let (dump, warnings) = converted(directory.path(), view);
            assert!(!warnings.contains("warning"), "{warnings}");
            let states = count_each(dump.rows("State").iter().map(|row| row[6]));
            assert_eq!((states["Known$Work.fib"], states["Known$Work.größe𝒳"]), (177, 1));
            assert!(dump.0.contains("Known$Gate"));
            if view.is_some() {
                continue;
            }
            let count = |text: &str| {
                dump.0.lines().filter(|line| line.starts_with("State") && line.contains(text)).count()
            };
            assert_eq!(count("Known.enter:74 <- Known.lambda$waits$"), 5, "{}", dump.0);
            assert_eq!(count("\"Known.acquire:76 <- ") + count(", Known.acquire:76 <- "), 4);
            let rows = dump.columns("Container", &[5], 1.0);
            assert_eq!(rows.iter().filter(|name| name.ends_with("(Known$Gate)")).count(), 2);
            assert_eq!(rows.iter().filter(|name| name.starts_with("线程 😀 ")).count(), 4);
            assert!(
                rows.iter().any(|name| name.ends_with(" (Known)")) && dump.0.contains("renamed \u{fffd}")
            );
        }
    }
}

#[test]
fn a_throw_is_told_from_a_handler_that_passes_it_on() {
    for (jdk, options) in jdks().iter().zip(["exceptions", "exceptions,select=Awkward*"]) {
        assert_eq!(Trace::of(jdk.record(options, &["Awkward", "throw"]).0).about(993, "Cached").len(), 200);
    }
}

#[test]
fn by_default_there_are_waits_and_no_calls() {
    for jdk in jdks() {
        let (directory, messages) = jdk.record("", &["Known"]);
        let trace = Trace::of(&directory);
        check_known_waits(&trace);
        assert_eq!(
            (messages.as_str(), [554, 997, 993, 84].map(|kind| trace.all(kind).count())),
            ("", [0; 4])
        );
        let names = count_each(trace.all(999).map(|event| event.fields[4].as_str()));
        assert_eq!((names["main"], names["blocked"]), (1, 5));
        assert!(trace.all(998).count() >= 10);
    }
}

#[test]
fn compiled_code_and_older_class_files_give_the_same_counts() {
    let Some(jdk) = jdks().pop() else { return };
    let compiled =
        ["-Xcomp", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Known$*::*", "Known"];
    check_known_calls(&Trace::of(jdk.record("select=Known$*,receivers=no", &compiled).0));

    // Marked as Java 5, these go to the older verifier.
    let old = scratch();
    for name in ["Known$Derived.class", "Known$Base.class", "Known$Counted.class"] {
        let mut bytes = std::fs::read(classes().join(name)).unwrap();
        bytes[7] = 49;
        std::fs::write(old.path().join(name), bytes).unwrap();
    }
    let path = format!("{}:{}", old.path().display(), classes().display());
    check_known_calls(&Trace::of(jdk.record("select=Known$*", &["-cp", &path, "Known"]).0));
}

#[test]
fn jrastros_option_files_work_in_the_current_folder() {
    for jdk in jdks() {
        let directory = scratch();
        for name in ["events", "methods"] {
            std::fs::copy(data(&format!("jvm/{name}.conf")), directory.path().join(name)).unwrap();
        }
        let flag = format!("-agentpath:{}=events,methods", built("lib/libtracekit-jvm.so").display());
        assert_eq!(run(jdk.java().args([&flag, "Known"]).current_dir(&directory)).exits(0).stderr, "");
        let trace = Trace::of(&directory);
        assert_eq!(
            count_each(trace.calls().into_iter().map(|call| call.name)).into_values().collect::<Vec<_>>(),
            [7, 12]
        );
        assert_eq!((trace.all(993).count(), trace.all(995).count()), (9, 0));
        let allocated = count_each(trace.all(84).map(|event| event.fields[2].as_str()));
        let counts = ["Known$Work", "Known$Oops", "java/lang/Object[]"].map(|class| allocated[class]);
        assert_eq!(counts, [7, 9, 7], "{allocated:?}");
        let arrays: Vec<_> = trace.all(84).filter(|event| event.fields[0] == "1016").collect();
        let is_freed = |array: &&Event| trace.all(83).any(|free| free.fields[0] == array.fields[1]);
        assert!(arrays.len() == 7 && arrays.iter().all(is_freed));
    }
}

#[test]
fn samples_add_up_to_what_was_allocated() {
    for jdk in jdks() {
        let total = |options, kind| {
            let trace = Trace::of(jdk.record(options, &["Known"]).0);
            trace.all(kind).map(|event| event.fields[0].parse::<f64>().unwrap()).sum::<f64>()
        };
        let ratio = total("allocations=2k", 1008) / total("allocations=exact", 84);
        assert!((0.5..1.5).contains(&ratio), "{ratio} on JDK {}", jdk.version);
    }
}

#[test]
fn virtual_threads_share_streams_and_keep_their_own_calls() {
    for jdk in jdks().iter().filter(|jdk| jdk.version >= 21) {
        let (directory, _) =
            jdk.record("select=Virtual$*", &["-Djdk.virtualThreadScheduler.parallelism=3", "Virtual"]);
        let trace = Trace::of(&directory);
        let calls = trace.calls();
        let steps = calls
            .iter()
            .filter(|call| (&*call.name, &*call.caller, call.end) == ("Task.step", "Task.run", 66));
        assert_eq!((steps.count(), trace.about(1006, "Virtual$Task").len()), (600, 600));
        assert!(count_each(trace.0.iter().map(|event| &event.stream)).len() < 30);
        if has_viewers() {
            let (dump, warnings) = converted(directory.path(), None);
            assert!(!warnings.contains("warning"), "{warnings}");
            let rows = count_each(
                dump.rows("State").iter().filter(|row| row[6] == "Virtual$Task.step").map(|row| row[0]),
            );
            assert!(
                rows.len() == 200
                    && rows.iter().all(|(name, &count)| name.starts_with("virtual-") && count == 3)
            );
        }
    }
}
