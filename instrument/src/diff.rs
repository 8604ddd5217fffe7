//! A unified diff of bytes, for `patch -p0`.

use similar::{Algorithm, DiffTag};
use std::ops::Range;
use std::path::Path;

const CONTEXT_LINES: usize = 3;

pub fn unified(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let name = path.as_os_str().as_encoded_bytes();
    // A tab tells patch where a name with spaces ends.
    let line_end: &[u8] = if name.contains(&b' ') { b"\t\n" } else { b"\n" };
    let mut patch = [b"--- ", name, line_end, b"+++ ", name, line_end].concat();
    let changes = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    for hunk in similar::group_diff_ops(changes, CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let range =
            |lines: Range<usize>| format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len());
        let before = range(first.old_range().start..last.old_range().end);
        let after = range(first.new_range().start..last.new_range().end);
        patch.extend(format!("@@ -{before} +{after} @@\n").bytes());
        for change in hunk {
            if change.tag() == DiffTag::Equal {
                add_lines(&mut patch, b' ', &old[change.old_range()]);
            } else {
                add_lines(&mut patch, b'-', &old[change.old_range()]);
                add_lines(&mut patch, b'+', &new[change.new_range()]);
            }
        }
    }
    patch
}

fn add_lines(patch: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for &line in lines {
        patch.push(sign);
        patch.extend(line);
        if !line.ends_with(b"\n") {
            patch.extend(b"\n\\ No newline at end of file\n");
        }
    }
}
