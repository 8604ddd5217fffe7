//! Which processes have a lock file mapped.

use std::fs;

/// For those lines of its list of mappings that are wanted.
pub fn inodes_mapped_by(pid: u32, is_wanted: impl Fn(&str) -> bool) -> Vec<u64> {
    let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    maps.lines()
        .filter(|line| is_wanted(line))
        .filter_map(|line| line.split_whitespace().nth(4)?.parse().ok())
        .collect()
}

/// Each process that has one of the agent's files in memory, with that file's inode.
pub fn all_mappers() -> impl Iterator<Item = (u32, u64)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| pid != std::process::id()).flat_map(|pid| {
        inodes_mapped_by(pid, |line| line.contains("memfd:tracekit-locks"))
            .into_iter()
            .map(move |inode| (pid, inode))
    })
}
