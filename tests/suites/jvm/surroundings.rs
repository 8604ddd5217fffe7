//! How the agent is started, and how its JVM may end.

use super::*;
use crate::viewers::{Dump, converted, has_viewers};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

/// A program that answers each byte of input, and is killed when this is dropped.
pub struct Server(Child, BufReader<ChildStdout>);

impl Server {
    fn start(java: &mut Command) -> Self {
        Self::start_as(java.args(["Awkward", "serve"]))
    }

    pub fn start_as(java: &mut Command) -> Self {
        java.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = java.spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self(child, answers);
        server.await_answer();
        server
    }

    fn await_answer(&mut self) {
        assert_eq!((&mut self.1).lines().next().unwrap().unwrap(), "ticked");
    }

    /// Returns what jcmd says.
    pub fn load(&self, jdk: &Jdk, options: &str) -> String {
        let mut jcmd = jdk.tool("jcmd");
        jcmd.args([&self.0.id().to_string(), "JVMTI.agent_load"]).arg(built("lib/libtracekit-jvm.so"));
        run(jcmd.arg(options)).stdout
    }

    pub fn has_thread(&self, jdk: &Jdk, name: &str) -> bool {
        run(jdk.tool("jcmd").args([&self.0.id().to_string(), "Thread.print"])).stdout.contains(name)
    }

    pub fn tick(&mut self) {
        self.0.stdin.as_mut().unwrap().write_all(b".").unwrap();
        self.await_answer();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and(self.0.wait());
    }
}

#[test]
fn a_trace_is_whole_after_kill_9() {
    for jdk in jdks() {
        let directory = scratch();
        Server::start(jdk.java().arg(agent(directory.path(), "select=Awkward$Work"))).tick();
        assert_eq!(Trace::of(&directory).calls().iter().filter(|call| call.end == 66).count(), 200);
        if has_viewers() {
            assert_eq!(converted(directory.path(), None).0.0.matches("Awkward$Work.tick").count(), 200);
        }
    }
}

#[test]
fn a_trace_is_closed_under_more_daemons_than_there_are_gates() {
    for jdk in jdks() {
        let trace = Trace::of(jdk.record("select=Awkward$Work", &["Awkward", "crowd"]).0);
        assert_eq!(trace.calls().iter().filter(|call| call.name == "Work.after").count(), 300);
        assert_eq!(trace.all(1001).count(), 1, "the JVM's end");
    }
}

#[test]
fn jcmd_attaches_and_stops_it() {
    for jdk in jdks() {
        let (directory, mut server) = (scratch(), Server::start(&mut jdk.java()));
        let place = directory.path().display();
        assert!(server.load(&jdk, &format!("dir={place}")).contains("return code: -1"));
        assert!(
            server
                .load(&jdk, &format!("dir:{place},select:Awkward$Work,exceptions"))
                .contains("return code: 0")
        );
        server.tick();
        assert!(server.load(&jdk, "stop").contains("return code: 0"));
        server.tick();
        let trace = Trace::of(&directory);
        assert_eq!((trace.calls().len(), trace.all(1001).count()), (100, 1));
        assert!(trace.all(1010).any(|note| note.fields[0].contains("exceptions")));
    }
}

#[test]
fn stack_overflows_and_an_exit_in_mid_call_leave_a_sound_trace() {
    for jdk in jdks() {
        let calls =
            Trace::of(jdk.record("select=Awkward$Work", &["-Xss256k", "Awkward", "overflow"]).0).calls();
        let (after, dives): (Vec<_>, Vec<_>) = calls.iter().partition(|call| call.name == "Work.after");
        assert!(after.len() == 8 && after.iter().all(|call| call.caller.is_empty()));
        assert!(dives.len() > 1000 && dives.iter().all(|call| call.end == 996));

        let (directory, messages) = jdk.record("select=Awkward$Work", &["Awkward", "exit"]);
        let warnings = run(tracekit("convert", directory.path()).args(["-o", "/dev/null"])).exits(0).stderr;
        assert!(messages.is_empty() && !warnings.contains("warning"), "{messages}{warnings}");
    }
}

#[test]
fn sandboxes_and_security_managers_are_left_alone_and_a_stop_is_not_lost() {
    for jdk in jdks() {
        let (_, messages) = jdk.record("select=Awkward*", &["Awkward", "sandbox"]);
        assert!(messages.contains("Awkward$Work is left alone: its class loader hides"), "{messages}");
        // Later JDKs have neither.
        if jdk.version == 17 {
            let (_, messages) =
                jdk.record("select=Awkward*", &["-Djava.security.manager=Awkward$Guard", "Awkward", "serve"]);
            assert!(messages.contains("Awkward$Guard is left alone"), "{messages}");
            run(jdk.java().arg(agent(scratch().path(), "")).args(["Awkward", "stop"])).ok();
        }
    }
}

#[test]
fn whatever_is_wrong_the_program_runs() {
    let Some(jdk) = jdks().pop() else { return };
    for (options, message) in [
        ("colour=red", "`colour=red` is neither an option nor a file"),
        ("dir=/dev/null/trace", "/dev/null/trace"),
        ("select=NoSuch.*", "`NoSuch.*` selected no method"),
        ("stop", "there is none"),
    ] {
        let (_, messages) = jdk.record(options, &["Awkward", "serve"]);
        assert!(messages.starts_with("tracekit: ") && messages.contains(message), "{messages}");
    }
    let (directory, messages) =
        jdk.record("select=Awkward$Work,limit=200k", &["-Xss256k", "Awkward", "overflow"]);
    let lost = messages.strip_prefix("tracekit: ").unwrap().split(' ').next().unwrap();
    let warnings =
        run(tracekit("convert", directory.path()).args(["-o", "/dev/null"])).exits(0).says(lost).stderr;
    assert!(!warnings.contains("out-of-order"), "{warnings}");
}

#[test]
fn the_command_records_each_jvm_of_a_script_into_one_timeline() {
    let (Some(jdk), directory) = (jdks().pop(), scratch()) else { return };
    let (java, trace) = (jdk.home.join("bin/java"), directory.path().join("a, \"b\" 'c' =\\"));
    let record = |program: &[&std::ffi::OsStr]| {
        let mut command = tracekit("java", "-o");
        run(command
            .arg(&trace)
            .args(["--select", "Awkward$*", "--"])
            .args(program)
            .env("CLASSPATH", classes()))
    };
    record(&[java.as_ref(), "Awkward".as_ref(), "exit".as_ref()]).exits(7).says("recorded in");
    let script = "\"$0\" Awkward serve & \"$0\" Awkward serve; wait";
    record(&["sh".as_ref(), "-c".as_ref(), script.as_ref(), java.as_ref()])
        .exits(0)
        .says("has a trace already");
    assert_eq!(Trace::of(&trace).all(1000).count(), 3);

    run(tracekit("java", "--stack=99").arg("java")).exits(2).says("the value is 0 to 64");
    run(tracekit("java", "-o").arg(&trace).arg("no-such-java")).exits(127);
}

#[test]
fn a_trace_is_private_unless_it_is_shared() {
    use std::os::unix::fs::MetadataExt;
    let (Some(jdk), directory) = (jdks().pop(), scratch()) else { return };
    for (name, option, modes) in [("own", "", [0o700, 0o600]), ("open", "--share", [0o755, 0o644])] {
        let (trace, mut shell) = (directory.path().join(name), Command::new("sh"));
        shell.args(["-c", &format!(r#"umask 022; "$0" java {option} -o "$1" -- "$2" -version"#)]);
        run(shell.arg(built("bin/tracekit")).arg(&trace).arg(jdk.home.join("bin/java"))).ok();
        let file = std::fs::read_dir(&trace).unwrap().next().unwrap().unwrap().path();
        assert_eq!([trace, file].map(|path| path.metadata().unwrap().mode() & 0o777), modes);
    }
}

#[test]
fn jvms_with_one_pid_keep_their_own_names() {
    use tracekit_core::rastro::Generation::G2;
    if !has_viewers() {
        return;
    }
    let directory = scratch();
    for (host, id, class) in [("a", 1000007, "Left"), ("a", 2000007, "Middle"), ("b", 1000007, "Right")] {
        let script = format!(
            "1 999 i:1 i:5 i:0 i:0 s:main; 2 554 i:1 s:{class}; 2 555 i:1 i:1 i:0 s:run; 3 997 i:1; 4 66; 5 1001; 6 997 i:1"
        );
        write_trace(directory.path(), G2, (host, id, 1), &format!("0 1000 i:7 s:{class}; {script}"));
    }
    let (dump, warnings): (Dump, _) = converted(directory.path(), Some("threads"));
    let names = dump.columns("Container", &[5], 1.0);
    let jvms: Vec<_> = names.iter().filter_map(|name| name.strip_prefix("JVM-")?.split(' ').next()).collect();
    assert_eq!(jvms, ["1000007", "2000007", "7"]);
    assert!(["Left.run", "Middle.run", "Right.run"].iter().all(|name| dump.0.matches(name).count() == 1));
    assert!(warnings.contains("3 "), "the events after each end are skipped: {warnings}");
}

#[test]
fn the_example_agent_names_compiled_code() {
    assert!(read(repository().join("c-examples/jvmti/sampler.c")).lines().count() < 100);
    for jdk in jdks() {
        let directory = scratch();
        let flag = format!(
            "-agentpath:{}={}",
            built("examples/libjvmti-sampler.so").display(),
            directory.path().display()
        );
        run(jdk.java().args([&flag, "Awkward", "spin"])).ok();
        let text = run(&mut tracekit("dump", directory.path())).ok();
        for event in [" compiled ", " sample "] {
            assert!(
                text.lines().any(|line| line.contains(event) && line.contains("LAwkward$Work;spin")),
                "{text}"
            );
        }
    }
}
