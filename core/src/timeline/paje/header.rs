//! Puts the definitions at the top of the file, since `pj_dump --flex` takes them nowhere else.
//!
//! They wait until the first buffer of lines goes out. If more lines are to come, all that those could need is defined
//! too. So only a list of fields that is new after that makes a late definition. That goes before its first use, so
//! that the file is valid after every flush, and is moved to the top in the end if the sink can be rewritten.

use super::definitions::{DEFINITION_BYTES, Definitions, Record};
use crate::Cause;
use crate::io::{BufferedSink, Sink};
use crate::memory::Heap;
use crate::text::TextBuilder;
use crate::timeline::types::FieldsId;

/// `late::move_to_top`, which as a pointer costs a sink that cannot be rewritten nothing.
pub(super) type MoveToTop<S> = fn(&mut S, u64, usize, Heap) -> Result<(), Cause>;

/// A sink that gets the definitions before anything else.
pub(super) struct HeaderFirst<S> {
    pub counted: Counted<S>,
    pub definitions: Definitions,
    pub move_to_top: Option<MoveToTop<S>>,
    late_bytes: usize,
    has_header: bool,
    has_all_lines: bool,
}

pub(super) struct Counted<S> {
    pub sink: S,
    bytes: u64,
}

impl<S: Sink> Sink for Counted<S> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.bytes += bytes.len() as u64;
        self.sink.write(bytes)
    }
}

impl<S: Sink> Sink for HeaderFirst<S> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        if !core::mem::replace(&mut self.has_header, true) {
            if !self.has_all_lines {
                self.definitions.anticipate();
            }
            self.definitions.write_pending(&mut self.counted)?;
        }
        self.counted.write(bytes)
    }
}

pub(super) type Output<S> = BufferedSink<HeaderFirst<S>>;

pub(super) fn open<S: Sink>(sink: S, buffer_bytes: usize, heap: Heap) -> Result<Output<S>, Cause> {
    let definitions = Definitions::new(heap)?;
    let sink = HeaderFirst {
        counted: Counted { sink, bytes: 0 },
        definitions,
        move_to_top: None,
        late_bytes: 0,
        has_header: false,
        has_all_lines: false,
    };
    let mut output = BufferedSink::new(sink, buffer_bytes, heap)?;
    // This makes even an empty file Paje, and tells a reader that the file states its kinds.
    output.sink_mut().definitions.mark_used(Record::EventOfKind, FieldsId(0))?;
    define_here(&mut output, Record::EventOfKind, FieldsId(0)).map(|()| output)
}

/// Sees to it that the file defines this record with these fields.
#[inline(always)]
pub(super) fn define<S: Sink>(output: &mut Output<S>, record: Record, fields: FieldsId) -> Result<(), Cause> {
    let header = output.sink_mut();
    if header.definitions.mark_used(record, fields)? && header.has_header {
        define_here(output, record, fields)?;
    }
    Ok(())
}

#[cold]
#[inline(never)]
fn define_here<S: Sink>(output: &mut Output<S>, record: Record, fields: FieldsId) -> Result<(), Cause> {
    let mut buffer = [0; DEFINITION_BYTES];
    let mut text = TextBuilder::new(&mut buffer);
    let header = output.sink_mut();
    header.definitions.take_pending(record, fields, &mut text);
    if header.has_header {
        header.late_bytes = header.late_bytes.saturating_add(text.bytes().len());
    }
    output.write(text.bytes())
}

pub(super) fn finish<S: Sink>(output: &mut Output<S>) -> Result<(), Cause> {
    output.sink_mut().has_all_lines = true;
    output.flush()?;
    let HeaderFirst { counted, definitions, move_to_top, late_bytes, .. } = output.sink_mut();
    match (move_to_top, core::mem::take(late_bytes)) {
        (Some(move_to_top), late_bytes @ 1..) => {
            move_to_top(&mut counted.sink, counted.bytes, late_bytes, definitions.heap())
        }
        _ => Ok(()),
    }
}
