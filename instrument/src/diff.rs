//! A unified diff of bytes, for `patch -p0`. The edits say which lines correspond, so nothing is searched for, and
//! the time is linear.

use crate::edits::LineMap;
use std::ops::Range;
use std::path::Path;

const CONTEXT_LINES: usize = 3;

/// Old lines, and the new ones that replace them.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

fn changes(old: &[&[u8]], new: &[&[u8]], line_map: &LineMap) -> Vec<Change> {
    let (mut changes, mut start) = (Vec::<Change>::new(), (0, 0));
    for &end in line_map.0.iter().chain([&(old.len(), new.len())]) {
        let (before, after) = (&old[start.0..end.0], &new[start.1..end.1]);
        let head = before.iter().zip(after).take_while(|(before, after)| before == after).count();
        let from_end = before[head..].iter().rev().zip(after[head..].iter().rev());
        let tail = from_end.take_while(|(before, after)| before == after).count();
        let change = Change { old: start.0 + head..end.0 - tail, new: start.1 + head..end.1 - tail };
        match changes.last_mut() {
            _ if change.old.is_empty() && change.new.is_empty() => {}
            Some(last) if last.old.end == change.old.start => {
                (last.old.end, last.new.end) = (change.old.end, change.new.end)
            }
            _ => changes.push(change),
        }
        start = end;
    }
    changes
}

pub fn unified(path: &Path, old: &[u8], new: &[u8], line_map: &LineMap) -> Vec<u8> {
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let name = path.as_os_str().as_encoded_bytes();
    // A tab tells patch where a name with spaces ends.
    let line_end: &[u8] = if name.contains(&b' ') { b"\t\n" } else { b"\n" };
    let mut patch = [b"--- ", name, line_end, b"+++ ", name, line_end].concat();
    let is_near = |first: &Change, next: &Change| next.old.start - first.old.end <= 2 * CONTEXT_LINES;
    for hunk in changes(&old, &new, line_map).chunk_by(is_near) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (above, below) =
            (first.old.start.min(CONTEXT_LINES), (old.len() - last.old.end).min(CONTEXT_LINES));
        let range = |first: &Range<usize>, last: &Range<usize>| {
            let lines = first.start - above..last.end + below;
            format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len())
        };
        patch.extend(
            format!("@@ -{} +{} @@\n", range(&first.old, &last.old), range(&first.new, &last.new)).bytes(),
        );
        let mut done = first.old.start - above;
        for change in hunk {
            add_lines(&mut patch, b' ', &old[done..change.old.start]);
            add_lines(&mut patch, b'-', &old[change.old.clone()]);
            add_lines(&mut patch, b'+', &new[change.new.clone()]);
            done = change.old.end;
        }
        add_lines(&mut patch, b' ', &old[done..done + below]);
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
