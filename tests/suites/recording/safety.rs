//! Recording does the program no harm, and loses nothing unsaid.

use super::*;
use std::os::unix::fs::PermissionsExt;

fn has_buffer_files(played: &Played) -> bool {
    played.files().iter().any(|path| path.extension().unwrap() == "tail")
}

#[test]
fn events_during_and_after_the_close_are_dropped() {
    let played = play("closed_under_recording_threads", &[], None);
    let (steps, lost) = played.read();
    assert_eq!((steps.values().map(Vec::len).sum::<usize>(), lost), (played.tried - played.dropped, 0));
    assert!(played.dropped > 0 && !has_buffer_files(&played));
}

#[test]
fn a_thread_that_waits_for_the_disk_holds_up_no_other() {
    let played = play("slow_disk", &[], None);
    assert_eq!((played.is_accounted_for(), played.tried, played.dropped), (11, 100_001, 0));
}

#[test]
fn a_nearly_full_copy_on_write_disk_is_not_mapped_and_a_kill_loses_nothing() {
    let played = play("nearly_full_disk", &[], Some("COPY_ON_WRITE"));
    assert_eq!((played.is_accounted_for(), played.tried, played.dropped), (2, 1030, 0));
}

#[test]
fn children_keep_their_names_and_leave_no_buffers() {
    let played = play("children_exit", &[], None);
    assert_eq!((played.is_accounted_for(), has_buffer_files(&played)), (6, false));
    let text = run(&mut tracekit("dump", played.trace())).ok();
    let counts = ["process is named server", "is named listener", "switch to acceptor"]
        .map(|line| text.matches(line).count());
    assert_eq!(counts, [4, 4, 3], "{text}");
}

#[test]
fn every_loss_of_a_child_with_no_file_is_counted() {
    for variable in [None, Some("LEAVE_OPEN")] {
        let played = play("children_with_no_files", &[], variable);
        assert_eq!((played.is_accounted_for(), played.dropped), (0, 4000));
    }
}

#[test]
fn a_child_forked_in_the_middle_of_an_event_leaves_its_parents_file_alone() {
    let played = play("forks_in_a_handler", &[], None);
    let parents = played.read().0.into_values().max_by_key(Vec::len).unwrap();
    assert!(parents.into_iter().map(|step| step.1).eq(0..played.tried as u64));
}

#[test]
fn threads_with_small_stacks_take_turns_when_the_address_space_is_used_up() {
    let played = play("no_address_space", &[], None);
    assert_eq!((played.is_accounted_for(), played.tried, played.dropped), (8, 160_000, 0));
}

#[test]
fn a_recording_is_private_unless_it_is_shared() {
    for (variable, directories, files) in [(None, 0o700, 0o600), (Some("SHARED"), 0o755, 0o644)] {
        let played = play("killed", &["1"], variable);
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!([mode(&played.trace()), mode(played.trace().parent().unwrap())], [directories; 2]);
        assert!(played.files().iter().all(|path| mode(path) == files) && has_buffer_files(&played));
    }
}

#[test]
fn recording_takes_about_a_kilobyte_of_the_callers_stack() {
    let directory = scratch();
    let (program, trace) = (directory.path().join("stack_use"), directory.path().join("trace"));
    run(compiler("tests/c/stack_use.c", &program).arg(built("lib/libtracekit.a")).arg("-Wl,-z,now")).ok();
    let text =
        run(Command::new(program).arg(&trace).env("TRACEKIT_CALLS", format!("record={}", trace.display())))
            .ok();
    let rows = table(&text);
    assert!(rows.len() == 6 && rows.iter().all(|row| (100..=1300).contains(&number(row[1]))), "{text}");
    let dump = run(&mut tracekit("dump", &trace)).ok();
    assert_eq!(dump.matches(&format!("path=\"{}", "x".repeat(4000))).count(), 100);
    assert_eq!(dump.matches("*out=\"1e-300\"").count(), 100);
}

#[test]
fn under_stress_each_event_is_kept_or_counted() {
    let directory = scratch();
    let program = compile("stress", directory.path());
    for seed in 0..4 {
        let text =
            run(Command::new(&program).arg(directory.path().join(seed.to_string())).arg(seed.to_string()))
                .ok();
        let counts: Vec<u64> = text.split_whitespace().map(number).collect();
        let (kept, dropped) = (counts[0], counts[1]);
        assert!(kept > 1000 && (dropped > 0) == (seed % 2 == 1), "{seed}: {text}");
    }
}
