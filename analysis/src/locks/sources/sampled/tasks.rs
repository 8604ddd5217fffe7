//! What /proc says of a process's threads.

use crate::text::escape::Printable;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;

#[cfg(target_arch = "x86_64")]
const EVENT_LOOP_CALLS: &[libc::c_long] = &[libc::SYS_epoll_wait, libc::SYS_epoll_pwait];
#[cfg(not(target_arch = "x86_64"))]
const EVENT_LOOP_CALLS: &[libc::c_long] = &[libc::SYS_epoll_pwait];

/// On `CLOCK_MONOTONIC`, as in lock files.
pub fn now_ns() -> u64 {
    tracekit_host::system::system_ns(libc::CLOCK_MONOTONIC)
}

/// A thread that is asleep in the kernel.
#[derive(Clone, Copy, PartialEq)]
pub struct Asleep {
    pub sp: u64,
    pub pc: u64,
    pub futex: Option<FutexWait>,
    pub is_in_event_loop: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct FutexWait {
    pub address: u64,
    /// The value that it waits for the word to leave. `None` if the kernel itself treats it as a lock.
    pub value: Option<u32>,
    pub has_deadline: bool,
}

/// `None` for a thread that is running. A line is the call's number, its six arguments, the stack pointer and the
/// program counter; outside a call, -1 and the last two.
pub fn look_at(pid: u32, thread: u32) -> io::Result<Option<Asleep>> {
    let mut line = [0; 256];
    let len = File::open(format!("/proc/{pid}/task/{thread}/syscall"))?.read(&mut line)?;
    let line = String::from_utf8_lossy(&line[..len]);
    let mut words = line.split_whitespace();
    let call = words.next().and_then(|number| number.parse().ok());
    let numbers: Vec<_> =
        words.filter_map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()).collect();
    let [ref arguments @ .., sp, pc] = numbers[..] else { return Ok(None) };
    let futex = match *arguments {
        [address, operation, value, deadline, ..] if call == Some(libc::SYS_futex) => {
            let value = match operation as i32 & libc::FUTEX_CMD_MASK {
                libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET => Some(Some(value as u32)),
                libc::FUTEX_LOCK_PI => Some(None),
                _ => None,
            };
            value.map(|value| FutexWait { address, value, has_deadline: deadline != 0 })
        }
        _ => None,
    };
    Ok(Some(Asleep {
        sp,
        pc,
        futex,
        is_in_event_loop: call.is_some_and(|call| EVENT_LOOP_CALLS.contains(&call)),
    }))
}

pub fn thread_count(pid: u32) -> io::Result<u64> {
    Ok(fs::metadata(format!("/proc/{pid}/task"))?.nlink().saturating_sub(2))
}

pub fn threads_of(pid: u32) -> Vec<u32> {
    let entries = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

pub fn children_of(pid: u32) -> Vec<u32> {
    let of_thread =
        |thread| fs::read_to_string(format!("/proc/{pid}/task/{thread}/children")).unwrap_or_default();
    let lists: String = threads_of(pid).into_iter().map(of_thread).collect();
    lists.split_whitespace().filter_map(|child| child.parse().ok()).collect()
}

/// The last word of a line of the thread's status.
fn status(pid: u32, thread: u32, label: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{pid}/task/{thread}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    Some(status.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().last()?.into())
}

/// As its own process knows it, which in a container is not as others do.
pub fn inner_id(pid: u32, thread: u32) -> u32 {
    status(pid, thread, "NSpid:").and_then(|id| id.parse().ok()).unwrap_or(thread)
}

/// A process that has ended stays in /proc until its parent has asked how.
pub fn has_ended(pid: u32) -> bool {
    let is_gone =
        |thread| status(pid, thread, "State:").is_none_or(|state| ["(zombie)", "(dead)"].contains(&&*state));
    // The main thread nearly always answers this, with no listing.
    is_gone(pid) && threads_of(pid).into_iter().all(is_gone)
}

pub fn name_of(pid: u32, thread: u32) -> String {
    Printable(fs::read(format!("/proc/{pid}/task/{thread}/comm")).unwrap_or_default().trim_ascii_end())
        .to_string()
}

/// Which right is missing, for a process that `look_at` was refused.
pub fn missing_right(pid: u32) -> String {
    let owner = |path: &str| fs::metadata(path).map(|found| found.uid()).ok();
    let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    let reason = match scope.trim() {
        "3" => return "kernel.yama.ptrace_scope is 3, which lets nobody look into a process".into(),
        _ if owner(&format!("/proc/{pid}")) != owner("/proc/self") => "it is another user's".into(),
        _ if owner(&format!("/proc/{pid}/mem")) != owner("/proc/self") => {
            "it has changed its user or made itself private".into()
        }
        scope @ ("1" | "2") => format!("kernel.yama.ptrace_scope is {scope}"),
        _ => "the system forbids it".into(),
    };
    format!("{reason}, so that takes root or CAP_SYS_PTRACE")
}
