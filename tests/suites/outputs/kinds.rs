//! Waits, collections and losses are what a view says they are, whatever their names.

use super::scene::*;
use crate::support::*;
use serde_json::{Value, json};
use std::path::Path;

fn special_counts(trace: &Path) -> Value {
    let summary = summary_of(trace, &[]);
    let total = |table: &str| -> u64 {
        summary[table].as_array().unwrap().iter().map(|row| row["count"].as_u64().unwrap()).sum()
    };
    json!([total("blocked"), total("collections"), summary["lost_event_count"]])
}

fn as_paje(trace: &Path) -> Scene {
    Scene::of_bytes(run(tracekit("convert", trace).arg("-o-")).ok().as_bytes())
}

#[test]
fn no_name_makes_a_wait_a_collection_or_a_loss() {
    let recorded = Scene::recorded("namesakes", 0);
    let paje = as_paje(&recorded.path);
    for scene in [&recorded, &paje, &as_paje(&paje.path)] {
        assert_eq!(special_counts(&scene.path), json!([0, 0, 0]));
        let picture = read(scene.converted("out.svg", &[]));
        assert!(picture.contains(r#"class="mark""#) && !picture.contains(r#"class="loss""#));
    }
}

#[test]
fn kinds_survive_paje_under_any_names() {
    let trace = scratch();
    let script = "0 999 i:1 i:5 i:0 i:0 s:t; 1 995 i:7; 3 994 i:7; 4 81; 6 82; 7 16376 l:9";
    write_trace(trace.path(), tracekit_core::rastro::Generation::G1, ("host", 9, 10), script);
    assert_eq!(special_counts(trace.path()), json!([1, 1, 9]));
    let text = read(&as_paje(trace.path()).path);
    let renamed = ["Monitor", "Garbage", "lost events", "count"]
        .iter()
        .fold(text, |text, word| text.replace(word, "Other"));
    let paje = Scene::of_bytes(renamed.as_bytes());
    assert_eq!(special_counts(&paje.path), json!([1, 1, 9]));
    assert_eq!(special_counts(&as_paje(&paje.path).path), json!([1, 1, 9]));
}

#[test]
fn paje_of_release_1_is_understood_by_its_vocabulary() {
    let expected = special_counts(&data("stored/1/java"));
    assert!(expected[0].as_u64() > Some(0) && expected[1].as_u64() > Some(0), "{expected}");
    assert_eq!(special_counts(&data("stored/1/java.paje")), expected);

    let locks = Scene::new(
        "%EventDef PajePushState 30|% Time date|% Type string|% Container string|% Value string|% lock string|\
         %EndEventDef|1 N T Span|30 1 N a wait stock|13 3 N a|12 4 N a wait|13 5 N a|12 6 S a \"Garbage Collection\"",
    );
    for scene in [&locks, &as_paje(&locks.path)] {
        assert_eq!(special_counts(&scene.path), json!([1, 0, 0]));
        assert_eq!(summary_of(&scene.path, &[])["blocked"][0]["name"], "stock");
    }
}
