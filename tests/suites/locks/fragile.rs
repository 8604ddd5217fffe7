//! The agent harms no host, and says what it could not see.

use super::*;
use std::os::unix::fs::MetadataExt;

fn library(name: &str) -> PathBuf {
    build("own_lock.c", &format!("{name}.so"), &["-shared", "-fPIC", &format!("-DHOLDER={name}")])
}

#[test]
fn wild_stacks_full_stacks_and_jumps_out_of_waits_do_no_harm() {
    // The loader's lazy binding alone takes more stack than is left.
    let program = build("fragile.c", "fragile-bound", &["-Wl,-z,now"]);
    for (name, acquired) in [("coroutine", 1), ("full_stack", 2), ("jump_out_of_wait", 1)] {
        let (ran, report) = profile_unnoticed(Command::new(&program).arg(name));
        assert_eq!((ran.status, report.total("acquired")), (0, acquired), "{name}");
        assert!(list(&report.processes()[0]["blocked"]).is_empty(), "{name}");
    }
}

#[test]
fn a_child_in_a_sandbox_lives_and_is_counted() {
    let (ran, report) = profile_command("", &scenario("fragile sandboxed_child"));
    ran.exits(0).says("it installed a seccomp filter");
    assert_eq!(report.acquisitions("mutex"), [0, 3]);
}

#[test]
fn thread_sanitizer_finds_no_race() {
    // Older sanitizers cannot run with today's address randomisation.
    let mut command = Command::new("setarch");
    command.arg("-R").arg(build("fragile.c", "fragile-tsan", &["-fsanitize=thread"])).arg("signalled");
    assert_eq!(profile_unnoticed(&mut command).0.status, 0);
}

#[test]
fn a_child_with_another_c_library_runs_and_is_told_of() {
    if has(&["musl-gcc"]) {
        let directory = scratch();
        let (source, child) = (directory.path().join("child.c"), directory.path().join("child"));
        let main = "int main(void) { use_own(); return 7; }";
        std::fs::write(&source, read(data("locks/own_lock.c")) + main).unwrap();
        run(Command::new("musl-gcc").arg(source).arg("-o").arg(&child)).ok();
        let ran = run(&mut locks("", Command::new("env").arg(child))).exits(7);
        assert!(!ran.says("its C library is not glibc").stderr.contains("used"));
    }
}

#[test]
fn a_fork_takes_little_disk() {
    let directory = scratch();
    let mut command = scenario("lives forks 20");
    command.env("LD_PRELOAD", built("lib/libtracekit-locks.so")).env("TRACEKIT_LOCKS_DIR", directory.path());
    run(&mut command).ok();
    let files = entries(directory.path(), 21, |_| true);
    assert!(files.iter().all(|file| file.metadata().unwrap().blocks() * 512 <= 128 << 10));
}

#[test]
fn what_lives_on_or_bypasses_the_agent_is_not_said_to_use_no_locks() {
    let directory = scratch();
    let errors = directory.path().join("errors");
    let mut command = locks("", &scenario("fragile background"));
    let mut running = Background::start(command.stderr(std::fs::File::create(&errors).unwrap()));
    let _input = running.0.stdin.take();
    assert!(running.0.wait().unwrap().success());
    assert!(read(&errors).contains("lives on in the background") && !read(&errors).contains("used no"));

    let ran = run(&mut locks("", scenario("fragile open_deeply").arg(library("deep")))).exits(0);
    assert!(!ran.says("deep.so").says("RTLD_DEEPBIND").stderr.contains("used no"));
}

#[test]
fn a_lock_keeps_its_name_when_another_library_takes_its_place() {
    let mut command = scenario("fragile open_in_turn");
    let (_, report) = profile_unnoticed(command.args(["png_lock", "wav_lock", "png_lock"].map(library)));
    report.has("png_lock", "acquired=2").has("wav_lock", "acquired=1");
}

#[test]
fn the_loader_still_searches_the_programs_own_paths() {
    let name = library("nearby").file_name().unwrap().to_owned();
    let mut command = Command::new(build("fragile.c", "fragile-runpath", &["-Wl,-rpath,$ORIGIN"]));
    profile_unnoticed(command.arg("open_in_turn").arg(name)).1.has("nearby", "acquired=1");
}

#[test]
fn a_program_that_is_started_through_the_loader_has_names() {
    let headers = run(Command::new("readelf").arg("-l").arg(program("holders")).env("LC_ALL", "C")).ok();
    let loader = headers.split_once("interpreter: ").unwrap().1.split_once(']').unwrap().0;
    let (_, report) = profile_unnoticed(Command::new(loader).arg(program("holders")).arg("tail_call"));
    assert_eq!(functions(&report["inner"]["waiters"][0]["stack"]), "use suffer");
}

#[test]
fn threads_that_have_ended_leave_their_room_to_others() {
    profile("--capacity 8", "fragile many_keys_and_threads").has("mutex", "acquired=1000");
}

#[test]
fn a_lock_in_a_file_is_new_in_each_run() {
    let directory = scratch();
    let words = format!("fragile lock_in_file {}", directory.path().join("lock").display());
    profile("", &words);
    profile("", &format!("{words} again")).has("mutex", "acquired=1").has("use", "acquired=5");
}
