//! Stacks within the width of a screen.

use crate::locks::model::{Frame, past_wrappers};
use crate::text::table::{WIDTH, shortened, width_of};
use std::io::{self, Write};
use std::rc::Rc;

/// A whole stack has a frame on each line. Otherwise it has as many past the wrappers as fit on one, and a first
/// frame that is too wide loses its file and line.
pub fn write_stack(out: &mut impl Write, start: &str, stack: &[Rc<Frame>], is_whole: bool) -> io::Result<()> {
    let stack = if is_whole { stack } else { past_wrappers(stack) };
    let (indent, mut frames) = (width_of(start), stack.iter().map(|frame| frame.to_string()));
    let first = frames.next().unwrap_or_else(|| "(no stack)".into());
    if is_whole {
        writeln!(out, "{start}{first}")?;
        return frames.try_for_each(|frame| writeln!(out, "{:indent$}<- {frame}", ""));
    }
    let width = WIDTH.saturating_sub(indent).max(40);
    let mut line = match stack.first() {
        Some(frame) if width_of(&first) > width => format!("{start}{}", shortened(&frame.title(), width)),
        _ => format!("{start}{first}"),
    };
    for frame in frames {
        if width_of(&line) + " <- ".len() + width_of(&frame) > WIDTH {
            break;
        }
        line += &format!(" <- {frame}");
    }
    writeln!(out, "{line}")
}
