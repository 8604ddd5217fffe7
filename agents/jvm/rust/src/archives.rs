//! HotSpot will not start with a native agent if it is to write a class-data archive.

use std::{env, fs};

/// In `_JAVA_OPTIONS`, which the JVM reads last, these cancel the archive. Older JVMs do not know them all.
pub const CANCELLING_OPTIONS: &str = "-XX:+IgnoreUnrecognizedVMOptions -XX:ArchiveClassesAtExit= -XX:-AutoCreateSharedArchive -XX:-RecordDynamicDumpInfo";

/// Whether a JVM with these arguments, and this process's environment, is asked for one.
pub fn is_asked_for(arguments: &str) -> bool {
    let variables = ["JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"].map(env::var);
    variables.iter().flatten().map(String::as_str).chain([arguments]).any(|text| {
        let text = text.replace(CANCELLING_OPTIONS, "");
        ["-XX:ArchiveClassesAtExit=", "-XX:+AutoCreateSharedArchive", "-XX:+RecordDynamicDumpInfo"]
            .iter()
            .any(|option| text.contains(option))
    })
}

pub(crate) fn was_asked_of_this_process() -> bool {
    is_asked_for(&String::from_utf8_lossy(&fs::read("/proc/self/cmdline").unwrap_or_default()))
}
