use super::scene::*;
use super::sql::Engine;
use crate::items::*;
use crate::support::*;
use serde_json::{Value, json};
use std::path::Path;
use tracekit_core::rastro::Generation::G2;

fn write_parquet(trace: &Path, directory: &Path) -> Ran {
    run(tracekit("convert", trace).args(["-o", "run.parquet"]).current_dir(directory)).exits(0)
}

#[test]
fn it_has_the_rows_and_columns_of_the_csv_with_their_types() {
    let Some(duckdb) = Engine::find("duckdb") else { return };
    let (scenes, directory) = ([Scene::awkward(), Scene::busy(3000), Scene::new("")], scratch());
    let traces =
        ["rastro/jrastro-bakery", "rastro/mpi-sized", "rastro/g1-merge", "paje/all-events.paje"].map(data);
    for trace in traces.iter().chain(scenes.iter().map(|scene| &scene.path)) {
        write_parquet(trace, directory.path()).says("DuckDB");
        let [columns, rows] = duckdb.ask(directory.path(), "describe from 'run.parquet'; from 'run.parquet'");
        let (names, types): (Vec<_>, Vec<_>) =
            columns.iter().map(|column| (column[0].as_str().unwrap(), column[1].as_str().unwrap())).unzip();
        assert_eq!(
            types.join(" "),
            "VARCHAR BIGINT VARCHAR VARCHAR VARCHAR VARCHAR BIGINT BIGINT BIGINT INTEGER DOUBLE BIGINT VARCHAR VARCHAR"
        );
        let csv = as_csv(trace, &[]).ok();
        assert_eq!(names.join(","), csv.lines().next().unwrap());
        let expected = csv_rows(&csv);
        assert_eq!(rows.len(), expected.len(), "{trace:?}");
        for (row, expected) in rows.iter().zip(&expected) {
            for (cell, name) in row.iter().zip(&names) {
                let text = &*expected[*name];
                match cell {
                    Value::String(cell) => assert_eq!(cell, text.strip_prefix('\'').unwrap_or(text)),
                    number => assert_eq!(*number, serde_json::from_str::<Value>(text).unwrap()),
                }
            }
        }
    }
}

#[test]
fn a_long_trace_is_streamed_in_compressed_groups() {
    let Some(duckdb) = Engine::find("duckdb").filter(|_| has(&["time"])) else { return };
    let traces = [1_100_000, 3_300_000].map(|count: u64| {
        let directory = scratch();
        let script: Vec<_> = (0..count).map(|at| format!("{} {}", at * 3, at % 5)).collect();
        write_trace(directory.path(), G2, ("a", 1, 1), &script.join(";"));
        directory
    });
    let [short, long] = traces.each_ref().map(|trace| peak_memory("convert --format=parquet", trace.path()));
    assert!(long < short + 2000, "{short} kB, then {long} kB");

    let directory = scratch();
    write_parquet(traces[0].path(), directory.path());
    let [totals, groups] = duckdb.ask(
        directory.path(),
        "select count(*), sum(start_ns), sum(name::int) from 'run.parquet';
        select count(distinct row_group_id), min(compression) from parquet_metadata('run.parquet')",
    );
    assert_eq!(json!(totals), json!([[1_100_000, 3 * 550_000 * 1_099_999u64, 2_200_000]]));
    assert_eq!(json!(groups), json!([[2, "SNAPPY"]]));
    assert!(directory.path().join("run.parquet").metadata().unwrap().len() < 1_100_000);
}

#[test]
fn a_time_that_does_not_fit_is_never_negative() {
    let Some(duckdb) = Engine::find("duckdb") else { return };
    let directory = scratch();
    write_trace(directory.path(), G2, ("a", 1, 1), "0 1; 10000000000000000000 1");
    write_parquet(directory.path(), directory.path()).says("292 years");
    let [rows] = duckdb.ask(directory.path(), "select start_ns from 'run.parquet'");
    assert_eq!(json!(rows), json!([[0], [i64::MAX]]));
}
