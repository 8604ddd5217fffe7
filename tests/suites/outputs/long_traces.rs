//! What long traces get: threads, and a short way for the types of event that have been seen before.

use super::scene::*;
use crate::items::*;
use crate::support::*;
use std::collections::BTreeSet;
use std::process::Command;

#[test]
fn an_event_reads_the_same_the_first_time_and_later() {
    let scene = Scene::recorded("repeats", 3);
    let dump = run(&mut tracekit("dump", &scene.path)).ok();
    let lines: BTreeSet<_> = dump.lines().map(|line| line.splitn(3, "  ").last().unwrap()).collect();
    let fields = r#"text="a "b"\x09"  i8=-1  f32=0.1  i32=-3  u8=200  i64=-4  i16=-2  f64=0.25  u32=4000000000  empty="""#;
    for expected in [&format!("begin mixed  {fields}"), "end mixed  status=-5", "level  low=-6  high=7"] {
        assert_eq!(dump.matches(&format!("  {expected}\n")).count(), 3, "{expected}\n{lines:#?}");
    }

    let ran = as_csv(&scene.path, &[]).exits(0);
    assert_eq!(ran.stderr, "");
    let rows = csv_rows(&ran.stdout);
    let distinct: BTreeSet<_> =
        rows.iter().map(|row| [&*row["name"], &row["value"], &row["fields"]]).collect();
    let fields = r#"{"text":"a \"b\"\\x09","i8":-1,"f32":0.1,"i32":-3,"u8":200,"i64":-4,"i16":-2,"f64":0.25,"u32":4000000000,"empty":"","status":-5}"#;
    let expected = [
        ["job", "0.0", r#"{"id":-8}"#],
        ["level.high", "7.0", "{}"],
        ["level.low", "-6.0", "{}"],
        ["mixed", "0.0", fields],
    ];
    assert_eq!(distinct, expected.into());
    assert_eq!(rows.iter().filter(|row| row["kind"] == "link").count(), 3);
}

#[test]
fn one_core_gives_the_same_bytes_as_several() {
    if !has(&["taskset"]) {
        return;
    }
    let status = read("/proc/self/status");
    let allowed = status.split_once("Cpus_allowed_list:").unwrap().1.trim_start();
    let core = allowed.split(|character: char| !character.is_ascii_digit()).next().unwrap();
    let (recorded, paje) = (Scene::recorded("repeats", 8000), Scene::busy(6000));
    let formats =
        ["paje", "perfetto", "csv", "parquet", "svg"].map(|format| format!("convert -o- --format={format}"));
    let both = formats.iter().map(String::as_str).chain(["summary", "summary --format=json"]);
    let cases = both.flat_map(|words| [(words, &recorded), (words, &paje)]).chain([("dump", &recorded)]);
    for (words, scene) in cases {
        let [one, several] = [&["taskset", "-c", core][..], &["env"]].map(|prefix| {
            let mut command = Command::new(prefix[0]);
            command.args(&prefix[1..]).arg(built("bin/tracekit")).args(words.split(' ')).arg(&scene.path);
            command.output().unwrap()
        });
        assert!(one.status.success() && one.stdout.len() > 100 && one == several, "{words}");
    }
}

#[test]
fn a_full_disk_fails_the_command_however_late_the_write() {
    for scene in [Scene::recorded("repeats", 1), Scene::recorded("repeats", 20_000)] {
        for format in ["paje", "perfetto", "csv", "parquet", "svg"] {
            let mut command = tracekit("convert", &scene.path);
            run(command.args(["-o/dev/full", "--format", format])).exits(1).says("No space left");
        }
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let dumped = tracekit("dump", &scene.path).stdout(full).output().unwrap();
        assert!(
            !dumped.status.success() && String::from_utf8_lossy(&dumped.stderr).contains("No space left")
        );
    }
}

#[test]
fn paje_has_as_many_decimals_as_the_traces_clock() {
    for (trace, decimals) in [("rastro/g1-tiny", 6), ("rastro/g2-tiny", 9)] {
        let paje = run(tracekit("convert", data(trace)).arg("-o-")).ok();
        let time = paje.lines().last().unwrap().split(' ').nth(1).unwrap();
        assert_eq!(time.split_once('.').unwrap().1.len(), decimals, "{trace}");
    }
}
