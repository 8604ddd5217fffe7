//! The lock report of a Java trace, on the scenes of Locks.java.

use super::surroundings::Server;
use super::*;
use serde_json::{Value, json};

const ROUNDS: u64 = 6;

struct Played {
    trace: tempfile::TempDir,
    /// By the program's own clock.
    waited_ns: u64,
}

fn play(java: &mut Command, options: &str, scene: &[&str]) -> Played {
    let trace = scratch();
    let ran = run(java.arg(agent(trace.path(), options)).arg("Locks").args(scene)).exits(0);
    assert_eq!(ran.stderr, "");
    Played { trace, waited_ns: ran.stdout.trim().parse().expect(&ran.stdout) }
}

fn report(trace: impl AsRef<Path>) -> Command {
    let mut command = tracekit("locks", "--report");
    command.arg(trace.as_ref()).args(["-o", "-"]);
    command
}

fn process_in(report: &mut Command) -> Value {
    let text = run(report.args(["--format", "json"])).exits(0).stdout;
    serde_json::from_str::<Value>(&text).unwrap()["processes"][0].take()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn sum<'a>(numbers: impl IntoIterator<Item = &'a Value>) -> u64 {
    numbers.into_iter().map(|number| number.as_u64().unwrap()).sum()
}

#[track_caller]
fn lock_named<'a>(process: &'a Value, name: &str) -> &'a Value {
    list(&process["locks"])
        .iter()
        .find(|lock| lock["name"] == name)
        .unwrap_or_else(|| panic!("{name}: {process}"))
}

fn waiting_ns(lock: &Value) -> u64 {
    sum(["wait_ns", "read_wait_ns", "timeout_ns"].map(|member| &lock[member]))
}

fn own_functions(stack: &Value) -> Vec<&str> {
    let functions = list(stack).iter().map(|frame| frame["function"].as_str().unwrap());
    functions.filter(|function| function.starts_with("Locks.")).collect()
}

/// That of the charges whose stacks lead with `function`.
fn share_of(function: &str, charges: &Value, lock: &Value) -> f64 {
    let own =
        list(charges).iter().filter(|charge| own_functions(&charge["stack"]).first() == Some(&function));
    sum(own.map(|charge| &charge["wait_ns"])) as f64 / waiting_ns(lock) as f64
}

/// On a busy machine the rest of a wait passes while the lock is free.
#[track_caller]
fn check_blame(played: &Played, name: &str, [kind, counted_as]: [&str; 2]) -> Value {
    let lock = lock_named(&process_in(&mut report(&played.trace)), name).clone();
    assert_eq!((&lock["kind"], &lock[counted_as]), (&json!(kind), &json!(ROUNDS)), "{lock}");
    assert!(
        (0.8..=1.0).contains(&(waiting_ns(&lock) as f64 / played.waited_ns as f64)),
        "{}: {lock}",
        played.waited_ns
    );
    assert_eq!(share_of("Locks.innocent", &lock["waiters"], &lock), 1.0, "{lock}");
    let all_blame =
        sum(list(&lock["holders"]).iter().map(|charge| &charge["wait_ns"])) as f64 / waiting_ns(&lock) as f64;
    let blame = share_of("Locks.culprit", &lock["holders"], &lock);
    assert!(blame > 0.4 && blame > 0.75 * all_blame && all_blame <= 1.0, "{lock}");
    lock
}

#[test]
fn the_holder_of_each_kind_of_lock_is_charged_with_the_waiting() {
    for jdk in jdks() {
        for (scene, name, kind) in [
            ("monitor", "Locks.MONITOR", ["monitor", "contended"]),
            ("variable", "Locks.variable", ["monitor", "contended"]),
            ("nested", "Locks.MONITOR", ["monitor", "contended"]),
            ("computing", "Locks.MONITOR", ["monitor", "contended"]),
            ("class", "Locks$Account.class", ["monitor", "contended"]),
            ("accounts", "Locks$Account in Locks.innocent", ["monitor", "lifetimes"]),
            ("lock", "Locks.LOCK", ["mutex", "contended"]),
            ("signal", "Locks.LOCK", ["mutex", "contended"]),
            ("writer", "Locks.TABLE", ["rwlock", "read_contended"]),
            ("reader", "Locks.TABLE", ["rwlock", "contended"]),
            ("stamped", "Locks.STAMPED", ["rwlock", "read_contended"]),
            ("semaphore", "Locks.PERMIT", ["semaphore", "contended"]),
        ] {
            println!("{scene} on JDK {}", jdk.version);
            check_blame(&play(&mut jdk.java(), "", &[scene]), name, kind);
        }
    }
}

#[test]
fn a_virtual_thread_is_a_holder_and_its_wait_counts_once() {
    for jdk in jdks().iter().filter(|jdk| jdk.version >= 24) {
        check_blame(
            &play(&mut jdk.java(), "", &["monitor", "virtual"]),
            "Locks.MONITOR",
            ["monitor", "contended"],
        );
        let played = play(&mut jdk.java(), "", &["lock", "virtual"]);
        let lock = check_blame(&played, "Locks.LOCK", ["mutex", "contended"]);
        assert!(lock["waits"]["p50_ns"].as_u64() > Some(35_000_000), "{lock}");
        let frame = &lock["holders"][0]["stack"][0];
        assert_eq!(
            (&frame["file"], &lock["holders"][0]["stack_of"]),
            (&json!("Locks.java"), &json!("release"))
        );
    }
}

#[test]
fn a_monitor_whose_waiters_starve_still_has_its_holders() {
    let Some(jdk) = jdks().pop() else { return };
    let process = process_in(&mut report(&play(&mut jdk.java(), "", &["pool"]).trace));
    let lock = lock_named(&process, "Locks.MONITOR");
    assert!(share_of("Locks.culprit", &lock["holders"], lock) > 0.6, "{lock}");
}

#[test]
fn a_stack_overflow_in_a_park_hides_no_later_wait() {
    for jdk in jdks() {
        let process = process_in(&mut report(&play(jdk.java().arg("-Xss256k"), "", &["overflow"]).trace));
        assert_eq!(lock_named(&process, "Locks.LOCK")["contended"], 1);
    }
}

#[test]
fn a_wait_that_times_out_has_its_holder() {
    for jdk in jdks() {
        let process = process_in(&mut report(&play(&mut jdk.java(), "", &["timeout"]).trace));
        let lock = lock_named(&process, "Locks.LOCK");
        assert_eq!((&lock["timeouts"], &lock["contended"]), (&json!(ROUNDS), &json!(0)));
        assert!(own_functions(&lock["holders"][0]["stack"]).contains(&"Locks.culprit"), "{lock}");
    }
}

#[test]
fn a_holder_among_many_threads_is_found_without_stopping_them_for_each_wait() {
    for jdk in jdks() {
        for (scene, most_stops) in [("monitor", 0), ("crowd", ROUNDS as usize / 2)] {
            let log = scratch();
            let flag = format!("-Xlog:safepoint:file={}/stops", log.path().display());
            check_blame(&play(jdk.java().arg(flag), "", &[scene]), "Locks.MONITOR", ["monitor", "contended"]);
            let stops = read(log.path().join("stops"));
            assert!(stops.matches("MonitorUsage").count() <= most_stops, "{stops}");
        }
    }
}

#[test]
fn a_deadlock_is_a_cycle_and_a_ring_with_a_timeout_is_not() {
    for jdk in jdks() {
        for scene in
            [&["deadlock"][..], &["deadlock", "virtual"]].iter().take(if jdk.version >= 24 { 2 } else { 1 })
        {
            let Played { trace, .. } = play(&mut jdk.java(), "", scene);
            let process = process_in(&mut report(&trace));
            let [deadlock] = list(&process["deadlocks"]) else { panic!("{process}") };
            let text = |value: &Value| value.as_str().unwrap().to_string();
            let describe = |thread: &Value| {
                assert!(own_functions(&thread["holds"]["stack"]).contains(&"Locks.culprit"), "{thread}");
                assert_eq!(own_functions(&thread["wants"]["stack"])[0], "Locks.innocent");
                [&thread["thread_name"], &thread["holds"]["name"], &thread["wants"]["name"]]
                    .map(text)
                    .join(" ")
            };
            assert_eq!(
                Vec::from_iter(count_each(list(&deadlock["threads"]).iter().map(describe)).into_keys()),
                [
                    "first Locks.MONITOR Locks.LOCK",
                    "second Locks.LOCK Locks$Account",
                    "third Locks$Account Locks.MONITOR"
                ]
            );
            let others =
                count_each(list(&process["blocked"]).iter().map(|thread| text(&thread["thread_name"])));
            assert_eq!(Vec::from_iter(others.into_keys()), ["behind", "patient", "writer"]);
            assert!(list(&process["blocked"]).iter().all(|thread| thread["holder"].is_u64()), "{process}");
            assert!(lock_named(&process, "Locks.LOCK")["unfinished_wait_ns"].as_u64() > Some(500_000_000));

            let text = run(report(&trace).args(["--fail-on", "deadlock"])).exits(4).stdout;
            assert!(
                text.contains("\nDeadlock of 3 threads:") && text.contains("Still blocked: thread"),
                "{text}"
            );
            assert!(text.contains("(first) holds, seen in Locks.culprit"), "{text}");
            run(report(&trace).args(["--fail-on", "deadlock", "--to", "1us"])).exits(0);
            let summary = run(&mut tracekit("summary", trace.path())).ok();
            assert!(
                summary.lines().any(|line| line.starts_with("Wait never ended") && line.ends_with(" 6")),
                "{summary}"
            );
        }
    }
}

#[test]
fn a_busy_lock_has_exact_sums_and_says_that_its_stacks_are_a_sample() {
    let Some(jdk) = jdks().pop() else { return };
    let Played { trace, .. } = play(&mut jdk.tool("java"), "", &["busy"]);
    let process = process_in(&mut report(&trace));
    let (lock, events) = (lock_named(&process, "Locks.FAIR"), Trace::of(&trace));
    let object = &events.about(1006, "$FairSync")[0].fields[0];
    let waits = events.all(1006).filter(|park| park.fields[0] == *object).count();
    assert_eq!(lock["contended"], json!(waits));
    let rows = run(tracekit("convert", trace.path()).args(["--format=csv", "-o-"])).ok();
    let states = rows.lines().filter(|row| row.contains("Thread locked"));
    assert_eq!(states.filter(|row| row.contains("$FairSync")).count(), waits);
    assert_eq!(share_of("Locks.culprit", &lock["waiters"], lock), 1.0);
    let is_sampled = events.all(1013).any(|mode| mode.fields[3] != "0");
    assert_eq!(list(&lock["waiters"]).iter().any(|waiter| waiter["estimated"] == true), is_sampled);
}

#[test]
fn a_trace_takes_every_format_a_window_and_a_baseline() {
    let Some(jdk) = jdks().pop() else { return };
    let (Played { trace, .. }, out) = (play(&mut jdk.java(), "", &["monitor"]), scratch());
    let whole = process_in(&mut report(&trace));
    let waited_ns = |process: &Value| {
        sum(list(&process["locks"]).iter().flat_map(|lock| [&lock["wait_ns"], &lock["unfinished_wait_ns"]]))
    };
    let middle = format!("{}ns", whole["elapsed_ns"].as_u64().unwrap() - 100_000_000);
    let halves = ["--to", "--from"].map(|flag| process_in(report(&trace).args([flag, &middle])));
    assert_eq!(halves.iter().map(waited_ns).sum::<u64>(), waited_ns(&whole));
    assert!(waited_ns(&halves[0]) > 0 && halves[1]["elapsed_ns"].as_u64() <= Some(100_000_000));
    assert_eq!(halves[0]["blocked"], json!([]));
    run(report(&trace).args(["--from", "1000s"])).exits(1).says("the trace ends at");
    run(report(&trace).args(["--fail-on", "wait=100ms"])).exits(4);

    for (name, words) in
        [("r.html", "Locks.culprit"), ("r.folded", "Locks.innocent"), ("r.json", "Locks.MONITOR")]
    {
        run(tracekit("locks", "--report").arg(trace.path()).arg("-o").arg(out.path().join(name))).exits(0);
        assert!(read(out.path().join(name)).contains(words), "{name}");
    }
    let (saved, text) = (out.path().join("r.json"), run(&mut report(&trace)).ok());
    assert!(
        text.lines()
            .any(|line| line.contains("held by") && line.contains("seen in Locks.culprit (Locks.java:"))
    );
    assert_eq!(run(&mut report(&saved)).ok(), text);
    run(report(&saved).args(["--to", "1s"])).exits(2).says("not of a trace");
    let changes = run(report(&play(&mut jdk.java(), "", &["lock"]).trace).arg("--baseline").arg(&saved)).ok();
    for (name, end) in [("Locks.LOCK", "new"), ("Locks.MONITOR", "gone")] {
        assert!(changes.lines().any(|line| line.starts_with(name) && line.ends_with(end)), "{changes}");
    }
    for format in ["text", "json", "folded"] {
        assert!(
            run(tracekit("summary", trace.path()).args(["--format", format]))
                .ok()
                .contains("Locks.innocent:")
        );
    }
}

#[test]
fn a_join_is_idle() {
    for jdk in jdks() {
        let Played { trace, .. } = play(&mut jdk.java(), "", &["idle"]);
        let process = process_in(&mut report(&trace));
        assert!(list(&process["locks"]).iter().map(waiting_ns).sum::<u64>() < 100_000_000);
        assert!(
            list(&process["idle"])
                .iter()
                .any(|idle| idle["kind"] == "join" && idle["wait_ns"].as_u64() > Some(200_000_000))
        );
        let text = run(&mut tracekit("summary", trace.path())).ok();
        assert!(
            text.split_once("\nIdle ").is_some_and(|(before, _)| !before.contains("Thread waiting")),
            "{text}"
        );
        for (view, locked) in [("threads", "Thread locked"), ("objects", "Monitor locked")] {
            let summary =
                run(tracekit("summary", trace.path()).args(["--format", "json", "--view", view])).ok();
            let states = serde_json::from_str::<Value>(&summary).unwrap()["states"].take();
            let total_ns = |name| {
                sum(list(&states).iter().filter(|row| row["name"] == name).map(|row| &row["total_ns"]))
            };
            assert!(
                total_ns(locked) < 100_000_000
                    && (view != "threads" || total_ns("Thread waiting") > 200_000_000),
                "{summary}"
            );
        }
    }
}

#[test]
fn short_threads_share_a_few_files() {
    for jdk in jdks() {
        let Played { trace, .. } = play(&mut jdk.java(), "", &["threads"]);
        assert!(std::fs::read_dir(&trace).unwrap().count() < 20);
        let rows = run(tracekit("convert", trace.path()).args(["--format", "paje", "-o", "-"])).ok();
        assert_eq!(rows.matches("brief-").count(), 500);
    }
}

#[test]
fn another_agent_neither_doubles_calls_nor_loses_parks() {
    for jdk in jdks() {
        let directory = scratch();
        let (manifest, jar) = (directory.path().join("manifest"), directory.path().join("meddler.jar"));
        std::fs::write(
            &manifest,
            "Premain-Class: Meddler\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n",
        )
        .unwrap();
        run(jdk.tool("jar").arg("cfm").args([&jar, &manifest])).ok();
        for (how, options, calls) in [("retransform", "", 0), ("redefine", "select=Locks.innocent", ROUNDS)] {
            // The agent that is named first gets each class first.
            let (trace, meddler) = (scratch(), format!("-javaagent:{}={how}", jar.display()));
            let waited =
                run(jdk.java().args([&agent(trace.path(), options), &meddler, "Locks", "lock"])).ok();
            assert_eq!(Trace::of(&trace).calls().len() as u64, calls);
            let played = Played { trace, waited_ns: waited.trim().parse().unwrap() };
            check_blame(&played, "Locks.LOCK", ["mutex", "contended"]);
        }
    }
}

#[test]
fn each_of_several_attachments_gives_a_whole_trace() {
    for jdk in jdks() {
        let mut server = Server::start_as(jdk.java().args(["Locks", "serve"]));
        for select in ["Locks.innocent", "Locks.work", "Locks.innocent"] {
            let trace = scratch();
            assert!(
                server
                    .load(&jdk, &format!("dir:{},select:{select}", trace.path().display()))
                    .contains("code: 0")
            );
            server.tick();
            assert!(server.load(&jdk, "stop").contains("code: 0"));
            server.tick();
            assert_eq!(Trace::of(&trace).calls().len(), if select == "Locks.work" { 0 } else { 2 });
            assert_eq!(run(&mut tracekit("summary", trace.path())).exits(0).stderr, "");
            let process = process_in(&mut report(&trace));
            for lock in ["Locks.MONITOR", "Locks.LOCK"].map(|name| lock_named(&process, name)) {
                assert_eq!(
                    (&lock["contended"], own_functions(&lock["holders"][0]["stack"])[0]),
                    (&json!(1), "Locks.culprit")
                );
            }
        }
    }
}

/// One that stayed in native code would hold up the JVM's exit.
#[test]
fn the_agents_thread_ends_with_the_recording() {
    for jdk in jdks() {
        let trace = scratch();
        let mut server = Server::start_as(jdk.java().arg(agent(trace.path(), "")).args(["Locks", "serve"]));
        assert!(server.has_thread(&jdk, "tracekit watcher"));
        assert!(server.load(&jdk, "stop").contains("code: 0"));
        server.tick();
        assert!(!server.has_thread(&jdk, "tracekit watcher"));
    }
}

#[test]
fn a_jvm_that_is_to_write_an_archive_starts() {
    for jdk in jdks() {
        let (directory, java) = (scratch(), jdk.home.join("bin/java"));
        let flag = format!("-XX:ArchiveClassesAtExit={}/app.jsa", directory.path().display());
        std::fs::write(directory.path().join("options"), &flag).unwrap();
        std::fs::write(directory.path().join("start.sh"), format!(r#""$1" {flag} "$2" "$3""#)).unwrap();
        let (java, record) = (java.to_str().unwrap(), |trace: &str, words: &[&str]| {
            let mut command = tracekit("java", "-o");
            command.args([trace, "--"]).args(words).args(["Locks", "idle"]);
            run(command.env("CLASSPATH", classes()).current_dir(&directory))
        });
        for (trace, words) in [
            ("direct", &[java, &flag][..]),
            ("file", &[java, "@options"]),
            ("script", &["sh", "start.sh", java]),
        ] {
            record(trace, words)
                .exits(0)
                .says("no class-data archive is written")
                .says("tracekit locks --report");
            assert_eq!(process_in(&mut report(directory.path().join(trace)))["program"], "Locks");
        }
        record("mistyped", &["env", java, "-XX:+UseG1GCC"]).exits(1).says("Unrecognized VM option");
    }
}

#[test]
fn the_waiting_in_a_real_database_agrees_with_jfr() {
    let h2 = Path::new("/usr/share/java/h2.jar");
    if !h2.exists() {
        return report_missing("H2");
    }
    for jdk in jdks() {
        let (trace, out) = (scratch(), scratch());
        let recording = out.path().join("run.jfr");
        let flag = format!(
            "-XX:StartFlightRecording:settings=none,filename={},+jdk.JavaMonitorEnter#enabled=true,+jdk.ThreadPark#enabled=true",
            recording.display()
        );
        let path = format!("{}:{}", h2.display(), classes().display());
        run(jdk.tool("java").args([&agent(trace.path(), ""), &flag, "-cp", &path, "Database"])).exits(0);
        let events = run(jdk.tool("jfr").args(["print", "--json", "--stack-depth", "0"]).arg(recording)).ok();
        let is_for_lock = |event: &&Value| {
            let parked_on = event["values"]["parkedClass"]["name"].as_str().unwrap_or_default();
            event["type"] == "jdk.JavaMonitorEnter"
                || (parked_on.ends_with("Sync") && !parked_on.contains("Latch"))
        };
        let seconds = |event: &Value| {
            event["values"]["duration"]
                .as_str()
                .unwrap()
                .trim_matches(['P', 'T', 'S'])
                .parse::<f64>()
                .unwrap()
        };
        let events = serde_json::from_str::<Value>(&events).unwrap();
        let theirs: f64 = list(&events["recording"]["events"]).iter().filter(is_for_lock).map(seconds).sum();
        let ours =
            list(&process_in(&mut report(&trace))["locks"]).iter().map(waiting_ns).sum::<u64>() as f64 / 1e9;
        println!("JDK {}: {ours:.3} s, and JFR {theirs:.3} s", jdk.version);
        assert!(theirs > 0.05 && (0.85..1.15).contains(&(ours / theirs)), "{ours} s, and JFR {theirs} s");
    }
}
