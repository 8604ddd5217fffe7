//! The lock file's layout, which the core defines and the agent gets as a generated header.

use crate::support::*;
use std::mem::offset_of;
use std::process::Command;
use tracekit_core::locks::file::layout::{Header, LockFile, Waiter};
use tracekit_tests::{generate_lock_file_header, lock_file_header_path};

#[test]
fn the_agents_header_has_not_drifted() {
    assert!(read(lock_file_header_path()) == generate_lock_file_header(), "run `make header`");
}

#[test]
fn c_and_rust_keep_the_offsets_of_stored_files() {
    let offsets = [
        ("header, has_table", offset_of!(Header, has_table), 56),
        ("header, unseen_forks", offset_of!(Header, unseen_forks), 96),
        ("header, program", offset_of!(Header, program), 192),
        ("waiter, timeout", offset_of!(Waiter, timeout), 24),
        ("waiter, name", offset_of!(Waiter, name), 56),
        ("waiter, wanted", offset_of!(Waiter, wanted), 72),
        ("waiter, holds", offset_of!(Waiter, holds), 112),
        ("lock_file, waiters", offset_of!(LockFile, waiters), 256),
        ("lock_file, table", size_of::<LockFile>(), 1_425_664),
    ];
    let mut source = String::from("#include <stddef.h>\n");
    for (member, in_rust, stored) in offsets {
        assert_eq!(in_rust, stored, "{member}");
        source += &format!("_Static_assert(offsetof(struct {member}) == {stored}, \"{member}\");\n");
    }
    let mut compiler = Command::new("cc");
    compiler.args(["-fsyntax-only", "-x", "c", "-", "-include"]).arg(lock_file_header_path());
    run_with_input(&mut compiler, source.as_bytes()).ok();
}
