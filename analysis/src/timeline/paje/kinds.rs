//! The kinds of a file's values. We state them in a field of their own. JRastro and tracekit 1.0.0 did not, so in files
//! without that field their vocabulary is recognised, here and nowhere else.

use tracekit_core::timeline::ValueKind;

/// A value at its first use.
pub struct Usage<'a> {
    pub container_type: &'a [u8],
    pub type_name: &'a [u8],
    pub name: &'a [u8],
    /// The name of the record's first extra field, or empty.
    pub first_field: &'a [u8],
}

pub fn recognise(usage: &Usage<'_>) -> ValueKind {
    let first_field_is = |name: &[u8]| usage.first_field.eq_ignore_ascii_case(name);
    match (usage.container_type, usage.type_name, usage.name) {
        (_, _, b"lost events") if first_field_is(b"count") => ValueKind::Loss,
        (b"Monitor", ..) | (_, b"Monitor State", _) => ValueKind::Contention,
        (_, b"JVM State", b"Garbage Collection") => ValueKind::Collection,
        (_, b"Span", b"wait") if first_field_is(b"lock") => ValueKind::LockWait,
        _ => ValueKind::Plain,
    }
}
