//! The few messages and fields of Perfetto's schema that are written. Where a repeated field never gets more than one
//! item it is declared as optional, which is the same on the wire.

use prost::Message;

pub const STATE_CLEARED: u64 = 1;
pub const NEEDS_STATE: u64 = 2;

pub const SLICE_BEGIN: u64 = 1;
pub const SLICE_END: u64 = 2;
pub const INSTANT: u64 = 3;
pub const COUNTER: u64 = 4;

pub const ORDER_BY_RANK: u32 = 3;
pub const NEVER_MERGE: u32 = 2;

/// The one field of `Trace`. Traces that are written one after the other are one trace.
pub const PACKET: u64 = 1;

/// Fields of `TracePacket`.
pub mod packet {
    pub const TIMESTAMP: u64 = 8;
    pub const SEQUENCE_ID: u64 = 10;
    pub const TRACK_EVENT: u64 = 11;
    pub const INTERNED_DATA: u32 = 12;
    pub const SEQUENCE_FLAGS: u64 = 13;
    pub const TRACK_DESCRIPTOR: u32 = 60;
}

/// Fields of `TrackEvent`.
pub mod event {
    pub const CATEGORY_IID: u64 = 3;
    pub const ANNOTATION: u64 = 4;
    pub const TYPE: u64 = 9;
    pub const NAME_IID: u64 = 10;
    pub const TRACK_UUID: u64 = 11;
    pub const COUNTER_VALUE: u64 = 44;
    pub const FLOW_ID: u64 = 47;
    pub const TERMINATING_FLOW_ID: u64 = 48;
}

/// Fields of `DebugAnnotation`.
pub mod annotation {
    pub const NAME_IID: u64 = 1;
    pub const UNSIGNED: u64 = 3;
    pub const SIGNED: u64 = 4;
    pub const REAL: u64 = 5;
    pub const TEXT: u64 = 6;
    pub const TEXT_IID: u64 = 17;
}

#[derive(Message)]
pub struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(uint64, optional, tag = "5")]
    pub parent_uuid: Option<u64>,
    #[prost(message, optional, tag = "8")]
    pub counter: Option<()>,
    #[prost(uint32, tag = "11")]
    pub child_ordering: u32,
    #[prost(int32, tag = "12")]
    pub sibling_order_rank: i32,
    #[prost(string, tag = "14")]
    pub description: String,
    #[prost(uint32, tag = "15")]
    pub sibling_merge_behavior: u32,
}

#[derive(Message)]
pub struct InternedData {
    #[prost(message, repeated, tag = "1")]
    pub event_categories: Vec<InternedString>,
    #[prost(message, repeated, tag = "2")]
    pub event_names: Vec<InternedString>,
    #[prost(message, repeated, tag = "3")]
    pub debug_annotation_names: Vec<InternedString>,
    #[prost(message, repeated, tag = "29")]
    pub debug_annotation_string_values: Vec<InternedString>,
}

#[derive(Message)]
pub struct InternedString {
    #[prost(uint64, tag = "1")]
    pub iid: u64,
    #[prost(string, tag = "2")]
    pub text: String,
}
