//! The lock file's layout, which the core defines and the agent gets as a generated header.

use crate::support::*;
use std::mem::offset_of;
use std::process::Command;
use tracekit_core::locks::file::layout::{Charge, Counters, Header, Hold, Octave, ThreadState};
use tracekit_tests::{generate_lock_file_header, lock_file_header_path};

#[test]
fn the_agents_header_has_not_drifted() {
    assert!(read(lock_file_header_path()) == generate_lock_file_header(), "run `make header`");
}

#[test]
fn c_and_rust_keep_the_offsets_of_stored_files() {
    let offsets = [
        ("header, used", offset_of!(Header, used), 56),
        ("header, program", offset_of!(Header, program), 128),
        ("hold, prepaid", offset_of!(Hold, prepaid), 40),
        ("thread_state, wait", offset_of!(ThreadState, wait), 32),
        ("thread_state, holds", offset_of!(ThreadState, holds), 128),
        ("counters, acquired", offset_of!(Counters, acquired), 32),
        ("counters, destroyed", offset_of!(Counters, destroyed), 240),
        ("charge, is_estimate", offset_of!(Charge, is_estimate), 56),
        ("octave, counts", offset_of!(Octave, counts), 32),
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
