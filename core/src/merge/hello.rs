//! What a self-describing file's first event says about its writer.

use crate::rastro::Origin;
use crate::recorder::transcriber::HOST_PREFIX;
use crate::recorder::vocabulary;
use crate::{Event, Value};

/// Whether this is the first event of a self-describing trace that this version can read.
pub(crate) fn is_hello(event: &Event<'_>) -> bool {
    let mut texts = event.fields.clone().filter(|value| matches!(value, Value::Text(_)));
    event.kind == vocabulary::HELLO
        && event.fields.clone().next() == Some(Value::U32(vocabulary::VERSION))
        && texts.next() == Some(Value::Text(vocabulary::MAGIC))
}

/// Whether the writer is a ring, as in firmware.
pub fn is_ring(origin: &Origin) -> bool {
    origin.id2 == 0 && origin.host().starts_with(HOST_PREFIX)
}
