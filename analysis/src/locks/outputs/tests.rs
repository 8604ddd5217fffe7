//! Reports of a profile that no agent made.

use super::format::Format;
use super::options::Options;
use crate::locks::model::*;
use crate::text::table::{WIDTH, width_of};
use std::rc::Rc;
use tracekit_core::locks::LockStats;

fn frame(function: &str, file: &str) -> Rc<Frame> {
    let location = Some(SourceLocation { file: file.into(), line: 7 });
    Rc::new(Frame { function: Some(function.into()), location, ..Frame::default() })
}

/// A lock that `call` made, and held through one wait of a millisecond.
fn lock(call: Rc<Frame>) -> Group<LockStats> {
    let mut stats = LockStats::default();
    (stats.lifetimes, stats.acquired, stats.owner_changes) = (1, 3, 2);
    (stats.contended, stats.wait_ns) = (1, 1_000_000);
    let charges = vec![Charge {
        count: 1,
        wait_ns: 1_000_000,
        wait_max_ns: 1_000_000,
        stack: vec![call.clone()],
        ..Charge::default()
    }];
    Group {
        name: LockName::Creator { call: Some(call), caller: None, place: None },
        kind: Kind::SpinLock,
        stats,
        is_real_time: false,
        origin: Vec::new(),
        waits: None,
        holds: None,
        holders: charges.clone(),
        waiters: charges,
        refusers: Vec::new(),
        misuses: Vec::new(),
        has_sampled_holds: false,
        has_unseen_holds: false,
        has_only_waits: false,
        is_estimate: false,
        has_unknown_purpose: false,
        is_like_lock: false,
        unfinished_wait_ns: 0,
    }
}

fn report(format: Format, locks: Vec<Group<LockStats>>) -> String {
    let profile = LockProfile::new(vec![Process { program: "shop".into(), locks, ..Process::default() }]);
    let options = Options::usual().unwrap();
    let mut report = Vec::new();
    format.write(&mut report, &profile, &options).unwrap();
    String::from_utf8(report).unwrap()
}

#[test]
fn every_format_shows_a_lock_whose_frames_have_no_address() {
    let of = |format| report(format, vec![lock(frame("Shop.audit", "src/Shop.java"))]);
    for format in Format::ALL.into_iter().filter(|&format| format != Format::Pprof) {
        assert!(of(format).contains("Shop.audit (Shop.java:7)"), "{format:?}");
    }
    let json: serde_json::Value = serde_json::from_str(&of(Format::Json)).unwrap();
    let lock = &json["processes"][0]["locks"][0];
    assert_eq!(lock["kind"], "spinlock");
    assert_eq!(
        lock["holders"][0]["stack"].to_string(),
        r#"[{"function":"Shop.audit","file":"src/Shop.java","line":7,"module":null,"address":null}]"#
    );
}

#[test]
fn a_wide_frame_loses_its_file_whatever_that_is_called() {
    let text = report(Format::Text, vec![lock(frame("audit", &"my shop ".repeat(12)))]);
    let line = |start: &str| text.lines().find(|line| line.starts_with(start)).expect(&text);
    assert_eq!(line("audit  ").split_whitespace().take(3).collect::<Vec<_>>(), ["audit", "1.00", "ms"]);
    assert!(line("  held by").ends_with("1x  audit"), "{text}");
}

#[test]
fn columns_line_up_beside_wide_characters() {
    let names = ["audit".into(), "在庫を数える".into(), "在庫".repeat(40)];
    let text = report(Format::Text, names.map(|name: String| lock(frame(&name, "a.c"))).into());
    let table = text.split("\n\n").nth(1).unwrap();
    assert_eq!(table.lines().map(width_of).collect::<Vec<_>>(), [WIDTH; 4], "{table}");
}
