//! A part is the timeline of some of a run's files, made so that it can be read together with the others.

use super::types::FieldsId;

/// What a view tells the output of a part, before the records that it concerns.
#[derive(Clone, Copy, Debug)]
pub enum PartDefinition {
    /// A hash that tells this part from the others.
    Identity(u64),
    /// A container with this list has one field: the number that all parts know it by.
    Numbered(FieldsId),
    /// An event with this list is half a link, whose other end is a sibling of its container in another part.
    Half(FieldsId, MessageHalf),
}

/// The first fields of a half are the other end's number, its name, and the count of earlier such links.
pub const HALF_FIELDS: [&[u8]; 3] = [b"Peer", b"PeerName", b"Sequence"];

/// Which end of a link a part has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum MessageHalf {
    Send,
    Receive,
}
