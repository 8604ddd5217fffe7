//! HotSpot will not start with a native agent if it is to write a class-data archive.

use std::{env, fs};

/// Each option that asks for one, and its opposite.
const OPTIONS: [(&str, &str); 3] = [
    ("-XX:ArchiveClassesAtExit=", "-XX:ArchiveClassesAtExit="),
    ("-XX:+AutoCreateSharedArchive", "-XX:-AutoCreateSharedArchive"),
    ("-XX:+RecordDynamicDumpInfo", "-XX:-RecordDynamicDumpInfo"),
];

/// What cancels the archive that `text` or this process's environment asks for. The JVM reads `_JAVA_OPTIONS` last.
pub fn cancelling_options(text: &str) -> Vec<&'static str> {
    let variables = ["JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"].map(env::var);
    let texts = || variables.iter().flatten().map(String::as_str).chain([text]);
    OPTIONS
        .iter()
        .filter(|(asking, _)| texts().any(|text| text.contains(asking)))
        .map(|pair| pair.1)
        .collect()
}

pub(crate) fn was_asked_of_this_process() -> bool {
    let arguments = fs::read("/proc/self/cmdline").unwrap_or_default();
    !cancelling_options(&String::from_utf8_lossy(&arguments)).is_empty()
}
