use super::scene::*;
use crate::items::*;
use crate::support::*;
use crate::viewers::*;
use serde_json::json;

/// The window of a whole timeline, by the documented rules.
fn cut(whole: &[Item], from: i64, to: i64) -> Vec<Item> {
    let is_kept = |item: &&Item| {
        (from..to).contains(&item.start) || item.kind != "link" && item.start < from && item.end > from
    };
    whole
        .iter()
        .filter(is_kept)
        .map(|item| Item { start: item.start.max(from), end: item.end.min(to), ..item.clone() })
        .collect()
}

#[test]
fn any_window_is_that_part_of_the_whole_in_csv_and_in_paje() {
    if !has_viewers() {
        return;
    }
    for trace in ["rastro/jrastro-bakery", "rastro/mpi-sized", "paje/all-events.paje"].map(data) {
        let whole = items_of_csv(&as_csv(&trace, &[]).ok());
        let mut times: Vec<_> = whole.iter().flat_map(|item| [item.start, item.end]).collect();
        times.sort();
        times.dedup();
        let at = |eighths: usize| times[times.len() * eighths / 8];
        for (from, to) in [(0, at(3)), (at(2), at(6)), (at(4) + 1, at(4) + 2), (at(5) - 1, i64::MAX)] {
            let window = [format!("--from={from}ns"), format!("--to={to}ns")];
            let (expected, directory) = (cut(&whole, from, to), scratch());
            assert_same(
                items_of_csv(&as_csv(&trace, &[&window[0], &window[1]]).ok()),
                expected.clone(),
                &trace,
            );
            let file = directory.path().join("out.paje");
            run(tracekit("convert", &trace).args(window).arg("-o").arg(&file)).ok();
            assert_same(items_of_dump(&Dump::of(&file)), expected, &trace);
            if from == at(2) && trace.is_dir() {
                vite_accepts(&file);
            }
        }
    }
}

#[test]
fn open_states_and_values_are_carried_in_whatever_the_order_of_the_file() {
    let scene = Scene::new(
        "6 0 c T p gone|12 1 S a outer|8 1 V a 3|9 2 V a 4|12 2 S a inner|13 5 S a|12 7 S a late|15 5 L p m a k|\
         6 8 d T p born|16 8 L p m d k|12 1 S c run|7 2 T c|12 1 S b over|13 3 S b|12 3.5 S b run|13 9 S b",
    );
    let window = ["--from", "4", "--to", "6000ms"];
    let expected =
        ["ta Var 4..6 7", "ta inner 4..5 1", "ta m 5..6 born", "ta outer 4..6 0", "tb Running 4..6 0"];
    assert_eq!(told(&items_of_csv(&as_csv(&scene.path, &window).ok())), expected);
    let summary = summary_of(&scene.path, &window);
    assert_eq!(
        json!([summary["start_ns"], summary["end_ns"], summary["container_count"]]),
        json!([4_000_000_000u64, 6_000_000_000u64, 4])
    );
    let picture = read(scene.converted("out.svg", &window));
    assert!(picture.contains("inner, 1.00 s") && !picture.contains("gone") && !picture.contains("late"));
}

#[test]
fn an_empty_window_is_pointed_out() {
    let file = data("paje/all-events.paje");
    as_csv(&file, &["--from=2", "--to=1"]).exits(2).says("--to must be later than --from");
    as_csv(&file, &["--from=soon"]).exits(2).says("such as 1.5");
    assert_eq!(
        as_csv(&file, &["--from=20"]).says("the trace ends at 9 s, before --from").ok().lines().count(),
        1
    );
    let late = Scene::of_bytes(Scene::start().replace("\n6 0 ", "\n6 50 ").as_bytes());
    as_csv(&late.path, &["--to=1"]).says("the trace starts at 50 s, after --to").ok();
}
