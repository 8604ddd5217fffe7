use super::scene::*;
use crate::items::*;
use crate::support::*;
use crate::viewers::*;
use serde_json::{Value, json};

const NESTED: &str = "12 0 S a main|12 1 S a \"f;g\"|12 2 S a leaf|13 3 S a|13 4 S a|12 5 S a leaf|13 9 S a|13 10 S a|\
    8 0 V b 1|8 8 V b 6|17 8 E b e|15 8 L p m b k|16 10 L p m a k";

fn column<'a>(rows: &'a Value, name: &str) -> Vec<&'a Value> {
    rows.as_array().unwrap().iter().map(|row| &row[name]).collect()
}

#[test]
fn the_text_has_a_table_for_each_kind() {
    let expected = "\
10.0 s in 3 containers: 4 states, 1 event, 1 message; 0 lost events

State  Count   Total    Self     p50     p90     p99     Max
leaf       2  5.00 s  5.00 s  1.00 s  4.00 s  4.00 s  4.00 s
main       1  10.0 s  3.00 s  10.0 s  10.0 s  10.0 s  10.0 s
(1 more; --max 0 shows all)

Messages  Count   Total  Bytes     p50     p90     p99     Max
m (Lnk)       1  2.00 s      -  2.00 s  2.00 s  2.00 s  2.00 s

Events  Count
e (Ev)      1

Variables  Values  Min  Mean  Max
Var             2    1     2    6
";
    assert_eq!(run(tracekit("summary", &Scene::new(NESTED).path).arg("--max=2")).ok(), expected);
}

#[test]
fn folded_stacks_have_self_times() {
    let folded = run(tracekit("summary", &Scene::new(NESTED).path).arg("--format=folded")).ok();
    let expected = ["main 3", "main;f:g 2", "main;f:g;leaf 1", "main;leaf 4"];
    assert_eq!(folded, expected.map(|stack| format!("proc;ta;State;{stack}000000000\n")).concat());
}

#[test]
fn a_java_trace_adds_up_as_pj_dump_has_it() {
    if !has_viewers() {
        return;
    }
    let trace = data("rastro/jrastro-two-jvms");
    let (summary, items) = (summary_of(&trace, &[]), items_of_dump(&converted(&trace, None).0));
    let check = |table: &str, belongs: &dyn Fn(&Item, &Value) -> bool| {
        for row in summary[table].as_array().unwrap() {
            let states = items.iter().filter(|item| item.kind == "state" && belongs(item, row));
            let mut times: Vec<_> = states.map(|item| item.end - item.start).collect();
            times.sort();
            let expected = json!([times.len(), times.iter().sum::<i64>(), times.last()]);
            assert_eq!(json!([row["count"], row["total_ns"], row["max_ns"]]), expected, "{row}");
            let median = times[times.len().div_ceil(2) - 1];
            assert!((median..=median + median / 125).contains(&row["p50_ns"].as_i64().unwrap()), "{row}");
        }
        column(&summary[table], "count").iter().map(|count| count.as_u64().unwrap() as usize).sum::<usize>()
    };
    let named = |name: &str| items.iter().filter(|item| item.name == name).count().max(1);
    assert_eq!(check("states", &|item, row| row["name"] == item.name), count(&items, "state"));
    assert_eq!(check("blocked", &|item, row| row["name"] == item.container), named("Monitor locked"));
    let is_collection = |item: &Item, row: &Value| row["name"] == item.container && item.detail == "1";
    assert_eq!(check("collections", &is_collection), named("Garbage Collection"));

    let outermost = items.iter().filter(|item| item.kind == "state" && item.detail == "0");
    let self_time: i64 =
        column(&summary["states"], "self_ns").iter().map(|time| time.as_i64().unwrap()).sum();
    assert_eq!(self_time, outermost.map(|item| item.end - item.start).sum::<i64>());
}

#[test]
fn a_trace_and_its_paje_have_one_summary() {
    for trace in ["rastro/jrastro-bakery", "rastro/mpi-sized"].map(data) {
        let paje = Scene::of_bytes(run(tracekit("convert", &trace).arg("-o-")).ok().as_bytes());
        let [direct, reread] = [&trace, &paje.path].map(|trace| {
            let mut lines: Vec<_> =
                run(tracekit("summary", trace).arg("--max=0")).ok().lines().map(String::from).collect();
            lines.sort();
            lines
        });
        assert_eq!(direct, reread);
    }
}

#[test]
fn messages_have_their_bytes() {
    if has_viewers() {
        let (trace, sum) = (data("rastro/mpi-sized"), |numbers: Vec<u64>| numbers.iter().sum::<u64>());
        let sizes =
            converted(&trace, None).0.rows("Link").iter().map(|row| row[9].parse().unwrap()).collect();
        let summary = summary_of(&trace, &[]);
        let bytes =
            column(&summary["messages"], "bytes").iter().map(|bytes| bytes.as_u64().unwrap()).collect();
        assert_eq!(sum(bytes), sum(sizes));
    }
}

#[test]
fn lost_events_are_counted() {
    let scene = Scene::new(
        "%EventDef PajeNewEvent 30|% Time date|% Type string|% Container string|% Value string|% count string|\
         %EndEventDef|30 1 E a \"lost events\" 40|30 2 E b \"lost events\" 2|30 3 E a other 100|30 4 E a \"lost events\" 0",
    );
    assert_eq!(
        [&[][..], &["--from=2"]].map(|window| summary_of(&scene.path, window)["lost_event_count"].take()),
        [43, 3]
    );
}

#[test]
fn a_variable_that_returns_to_zero_is_zero() {
    let scene =
        Scene::new("8 0 V a 0|9 1 V a 1000000.3|10 2 V a 1000000|10 4 V a 0.1|10 5 V a 0.2|9 6 V a 1");
    for window in [&[][..], &["--from=3"], &["--from=5.5"]] {
        assert_eq!(summary_of(&scene.path, window)["variables"][0]["min"], 0.0, "{window:?}");
    }
    assert!(told(&items_of_csv(&as_csv(&scene.path, &[]).ok())).contains(&"ta Var 5..6 0".into()));
}

#[test]
fn missing_ends_are_named_and_spoil_neither_the_span_around_them_nor_folded_stacks() {
    let scene = Scene::recorded("missing-ends", 7000);
    let ran = run(tracekit("summary", &scene.path).arg("--format=folded"));
    let folded = ran.says("the span \"cache lookup\" lacks its end 21000 times").says("deeper than 256").ok();
    assert!(folded.len() < 500_000 && folded.contains(";(deeper states);cache lookup "), "{}", folded.len());
    assert!(folded.lines().all(|line| line.matches("request").count() == 1));
    let folded_time: u64 =
        folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum();
    let summary = summary_of(&scene.path, &[]);
    let requests = summary["states"].as_array().unwrap().iter().find(|row| row["name"] == "request").unwrap();
    assert_eq!(json!([requests["count"], requests["total_ns"]]), json!([3, folded_time]));
}
