//! The agent's event numbers come from the core. With `UPDATE_GENERATED` set, this test writes its header afresh.

use crate::support::*;
use regex_lite::Regex;

const SOURCE: &str = "core/src/views/java/events.rs";
const HEADER: &str = "agents/jvm/event_types.h";

fn generate() -> String {
    let (source, mut names, mut numbers) = (read(repository().join(SOURCE)), String::new(), String::new());
    for constant in Regex::new(r"const (\w+): u16 = (\d+);").unwrap().captures_iter(&source) {
        let (_, [name, number]) = constant.extract();
        names += &format!("    {name},\n");
        numbers += &format!("    [{name}] = {number},\n");
    }
    format!(
        "/* Generated from {SOURCE} by `UPDATE_GENERATED=1 cargo test -p tracekit-tests event_types`. */
#ifndef TRACEKIT_JVM_EVENT_TYPES_H
#define TRACEKIT_JVM_EVENT_TYPES_H

enum event {{
{names}    EVENT_COUNT
}};

/* Each event's type in the trace. */
static const unsigned short event_numbers[EVENT_COUNT] = {{
{numbers}}};

#endif
"
    )
}

#[test]
fn the_agents_header_has_not_drifted_from_the_core() {
    let path = repository().join(HEADER);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, generate()).unwrap();
    }
    assert!(read(path) == generate(), "{HEADER} is out of date; its first line says how to update it");
}
