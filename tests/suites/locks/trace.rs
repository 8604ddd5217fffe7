//! `--trace`, as `convert` draws it.

use super::*;
use crate::items::count;
use crate::perfetto::*;
use crate::viewers::*;

fn traced(words: &str) -> (Dump, String) {
    let directory = scratch();
    run(&mut locks(&format!("--trace {}", directory.path().display()), &scenario(words)));
    converted(directory.path(), None)
}

fn count_states(dump: &Dump, name: &str) -> usize {
    dump.rows("State").iter().filter(|cells| cells[6] == name).count()
}

#[test]
fn each_contention_is_a_wait_a_hold_and_an_arrow() {
    if has_viewers() {
        let (dump, warnings) = traced("workloads hold 30");
        assert_eq!((count_states(&dump, "wait"), dump.rows("Link").len(), &*warnings), (30, 30, ""));
        // The waiter's own holds cost nobody anything, so only its first few are drawn.
        assert_eq!(count_states(&dump, "hold"), 30 + 8);
    }
}

#[test]
fn uncontended_locking_adds_next_to_nothing() {
    if has_viewers() {
        assert_eq!(traced("workloads solo").0.rows("State").len(), 8);
    }
}

#[test]
fn a_killed_program_leaves_its_trace() {
    if has_viewers() {
        assert_eq!(count_states(&traced("blame read_twice").0, "wait"), 2);
    }
}

#[test]
fn holds_that_end_out_of_order_keep_their_own_spans() {
    let directory = scratch();
    let mut command = locks(&format!("--trace {}", directory.path().display()), &scenario("blame inversion"));
    run(&mut command).ok();
    // Two of the three pairs are unlocked outer first, which breaks off the inner span.
    let events = run(&mut tracekit("dump", directory.path())).ok();
    assert_eq!(events.lines().filter(|line| line.contains("caller")).count(), 6 + 2, "{events}");
    run(&mut command).exits(1).says("holds a trace already");
}

#[test]
fn perfetto_and_the_summary_show_the_same_waits() {
    if has_perfetto() {
        let directory = scratch();
        run(&mut locks(&format!("--trace {}", directory.path().display()), &scenario("workloads hold 30")))
            .ok();
        let items = agrees_in_perfetto(directory.path(), &[]);
        let waited: i64 =
            items.iter().filter(|item| item.name == "wait").map(|wait| wait.end - wait.start).sum();
        let blocked = crate::outputs::summary_of(directory.path(), &[])["blocked"].take();
        assert_eq!((count(&items, "link"), blocked.as_array().unwrap().len()), (30, 1));
        assert_eq!((&blocked[0]["count"], &blocked[0]["total_ns"]), (&30.into(), &waited.into()));
    }
}

#[test]
fn the_summary_names_locks_and_callers_unasked() {
    let (directory, shop) = (scratch(), Command::new(built("examples/shop")));
    run(&mut locks(&format!("--trace {}", directory.path().display()), &shop)).ok();
    let ran = run(&mut tracekit("summary", directory.path())).exits(0);
    assert!(ran.stdout.contains("\nstock_lock (") && !ran.stdout.contains("(0x"), "{ran:?}");
    assert_eq!(ran.stderr, "");
}
