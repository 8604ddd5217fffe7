//! An event as a row, exactly as it is stored.

use std::io::{self, Write};
use tracekit_analysis::text::digits::push_decimal;
use tracekit_analysis::text::escape::PercentEncoded;
use tracekit_core::Value;
use tracekit_core::rastro::Merged;

pub fn write(out: &mut Vec<u8>, Merged { event, origin, .. }: Merged<'_>) -> io::Result<()> {
    write_number(out, "", event.ticks)?;
    for number in [event.ticks_per_second, origin.id1, origin.id2, event.kind.into()] {
        write_number(out, "\t", number)?;
    }
    for value in event.fields {
        match value {
            Value::U8(number) => write_number(out, "\tc:", number.into()),
            Value::U16(number) => write_number(out, "\tw:", number.into()),
            Value::U32(number) => write_number(out, "\ti:", number.into()),
            Value::U64(number) => write_number(out, "\tl:", number),
            Value::I64(number) => write_number(out, "\tl:", number.cast_unsigned()),
            Value::F32(number) => write!(out, "\tf:{:#010x}", number.to_bits()),
            Value::F64(number) => write!(out, "\td:{:#018x}", number.to_bits()),
            Value::Text(text) => write!(out, "\ts:{}", PercentEncoded(text)),
        }?;
    }
    out.write_all(b"\n")
}

#[inline(always)]
pub fn write_number(out: &mut Vec<u8>, prefix: &str, number: u64) -> io::Result<()> {
    out.extend_from_slice(prefix.as_bytes());
    push_decimal(out, number);
    Ok(())
}
