//! Reading what is still being written.

use super::live::*;
use super::scenes::*;
use crate::support::*;
use std::io::Write;
use std::process::Stdio;

#[test]
fn c_gets_every_event_of_a_growing_directory_once() {
    run(&mut Stage::new().scene("follow")).ok();
}

#[test]
fn dump_follows_a_directory_until_it_is_interrupted() {
    let stage = Stage::new();
    let mut dump = Live::start(tracekit("dump", &stage.trace).arg("--follow"));
    let writer = stage.hold(7, 1000);
    wait_for(&dump.out, "7-1  begin step  number=0");
    release(writer);
    dump.interrupt();
    let [rest, messages] = dump.succeeds();
    let whole = run(&mut tracekit("dump", &stage.trace)).ok();
    assert_eq!((&*rest, &*messages), (whole.split_once("number=0\n").unwrap().1.trim_end(), ""));
}

#[test]
fn summary_shows_progress_and_ends_with_the_result() {
    let stage = Stage::new();
    stage.record(1, 5);
    let first = stage.hold(2, 1000);
    let mut summary =
        Live::start(tracekit("summary", &stage.trace).args(["--follow", "--run=last", "--format=json"]));
    wait_for(&summary.messages, "so far");
    stage.record(3, 10);
    release(first);
    summary.interrupt();
    let [json, messages] = summary.succeeds();
    assert_eq!(span_count(&json), 1010);
    assert_eq!(
        json,
        run(tracekit("summary", &stage.trace).args(["--run=last", "--format=json"])).ok().trim_end()
    );
    assert!(!messages.contains("warning"), "{messages}");
}

#[test]
fn a_growing_file_is_followed_to_its_stop_and_a_partial_event_is_no_error() {
    let (directory, source) = (scratch(), data("rastro/g2-tiny/rastro-1-2.rst"));
    let (path, bytes) = (directory.path().join("growing"), std::fs::read(&source).unwrap());
    let whole = run(&mut tracekit("dump", &source)).ok();
    // Past the second event, which ends at 84.
    let (front, back) = bytes.split_at(90);
    for is_completed in [true, false] {
        let mut file = std::fs::File::create(&path).unwrap();
        let mut dump = Live::start(tracekit("dump", &path).args(["--follow", "--generation=g2"]));
        file.write_all(front).unwrap();
        wait_for(&dump.out, whole.lines().nth(1).unwrap());
        if is_completed {
            file.write_all(back).unwrap()
        } else {
            dump.interrupt()
        }
        assert_eq!(dump.succeeds(), [if is_completed { whole.lines().last().unwrap() } else { "" }, ""]);
    }
}

#[test]
fn packets_in_a_pipe_are_read_as_they_arrive() {
    let stage = Stage::new();
    for options in [&[][..], &["--follow"]] {
        let mut board = stage.scene("packets").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut dump = Live::start(tracekit("dump", "-").args(options).stdin(board.stdout.take().unwrap()));
        wait_for(&dump.out, "number=0");
        board.stdin.as_mut().unwrap().write_all(b"x").unwrap();
        wait_for(&dump.out, "number=1");
        release(board);
        let [rest, messages] = dump.succeeds();
        assert!(rest.ends_with("end step") && messages.is_empty(), "{rest}{messages}");
    }
}
