//! Puts the definitions at the top of the file, since `pj_dump --flex` takes them nowhere else.
//!
//! They wait until the first buffer of lines goes out. If more lines are to come, all that those could need is defined
//! too. So only a list of fields that is new after that makes a late definition. It is put before the rest in the end
//! if the sink can do that, and otherwise before its first use.

use super::definitions::{DEFINITION_BYTES, Definitions, Record};
use crate::Cause;
use crate::io::{BufferedSink, Sink};
use crate::memory::{Heap, List};
use crate::text::TextBuilder;
use crate::timeline::types::FieldsId;

/// Inserts bytes before all that a sink has taken.
pub(super) type Prepend<S> = fn(&mut S, &[u8]) -> Result<(), Cause>;

/// A sink that gets the definitions before anything else.
pub(super) struct HeaderFirst<S> {
    pub sink: S,
    pub definitions: Definitions,
    pub prepend: Option<Prepend<S>>,
    has_header: bool,
    has_all_lines: bool,
}

impl<S: Sink> Sink for HeaderFirst<S> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        if !core::mem::replace(&mut self.has_header, true) {
            if !self.has_all_lines {
                self.definitions.anticipate();
            }
            self.definitions.write_pending(&mut self.sink)?;
        }
        self.sink.write(bytes)
    }
}

pub(super) type Output<S> = BufferedSink<HeaderFirst<S>>;

pub(super) fn open<S: Sink>(sink: S, buffer_bytes: usize, heap: Heap) -> Result<Output<S>, Cause> {
    let definitions = Definitions::new(heap)?;
    let sink = HeaderFirst { sink, definitions, prepend: None, has_header: false, has_all_lines: false };
    let mut output = BufferedSink::new(sink, buffer_bytes, heap)?;
    // This makes even an empty file Paje, and tells a reader that the file states its kinds.
    output.sink_mut().definitions.mark_used(Record::EventOfKind, FieldsId(0))?;
    define_here(&mut output, Record::EventOfKind, FieldsId(0)).map(|()| output)
}

/// Sees to it that the file defines this record with these fields.
#[inline(always)]
pub(super) fn define<S: Sink>(output: &mut Output<S>, record: Record, fields: FieldsId) -> Result<(), Cause> {
    let header = output.sink_mut();
    if header.definitions.mark_used(record, fields)? && header.has_header && header.prepend.is_none() {
        define_here(output, record, fields)?;
    }
    Ok(())
}

#[cold]
#[inline(never)]
fn define_here<S: Sink>(output: &mut Output<S>, record: Record, fields: FieldsId) -> Result<(), Cause> {
    let mut buffer = [0; DEFINITION_BYTES];
    let mut text = TextBuilder::new(&mut buffer);
    output.sink_mut().definitions.take_pending(record, fields, &mut text);
    output.write(text.bytes())
}

pub(super) fn finish<S: Sink>(output: &mut Output<S>) -> Result<(), Cause> {
    output.sink_mut().has_all_lines = true;
    output.flush()?;
    let HeaderFirst { sink, definitions, prepend: Some(prepend), .. } = output.sink_mut() else {
        return Ok(());
    };
    let mut late = List::<u8>::new(definitions.heap());
    definitions.write_pending(&mut late)?;
    if late.is_empty() { Ok(()) } else { prepend(sink, &late) }
}
