//! A call's values as text: bounded, escaped, and never by a read that could fault.

use super::hdf5;
use super::item::{Class, Item, Length, Style, Target, Type};
use super::memory::{Memory, StablePages};
use super::plan::Plan;
use crate::system::up_to_nul;
use tracekit_core::Value;
use tracekit_core::text::TextBuilder;

/// Of a buffer, of a string in a list, and of any string that is printed.
pub const SHORT_STRING_BYTES: usize = 96;
const MAX_ELEMENTS: u64 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// All bytes up to the length.
    Buffer,
    /// These two end at a NUL.
    String,
    StringInList,
}

/// One end of a call.
pub struct Call<'a> {
    pub plan: &'a Plan,
    /// The bits of the result, then of each parameter.
    values: &'a [u64],
    memory: Memory<'a>,
    /// Room for as much of a string as is shown.
    string: &'a mut [u8],
}

impl<'a> Call<'a> {
    pub fn new(plan: &'a Plan, values: &'a [u64], stable: &'a StablePages, string: &'a mut [u8]) -> Self {
        Self { plan, values, memory: Memory::new(stable), string }
    }

    pub fn bits(&self, index: usize) -> u64 {
        self.values.get(index).copied().unwrap_or(0)
    }

    /// An argument or the result: a string in place of its address, and other inputs after it.
    pub fn write_item(&mut self, out: &mut TextBuilder<'_>, item: &Item, bits: u64, quote: &str) {
        let is_read = item.is_input && self.can_read(item, bits);
        if !is_read || matches!(item.target, Target::Elements(_)) {
            let style = if item.target == Target::Nothing { item.style } else { Style::Plain };
            write_scalar(out, item.r#type, style, bits);
            out.text(if is_read { " " } else { "" });
        }
        if is_read {
            self.write_target(out, item, bits, quote, true);
        }
    }

    /// Whether `write_target` has anything to show.
    pub fn can_read(&mut self, item: &Item, address: u64) -> bool {
        match (self.length_of(item), item.target) {
            (Some(0), _) => address != 0,
            (None, Target::Bytes) if item.r#type.pointee().is_none_or(|to| to.class() != Class::Char) => {
                false
            }
            (None, Target::Elements(_)) if item.length != Length::None => false,
            _ => self.memory.byte(address).is_some(),
        }
    }

    /// What a pointer leads to. Unless `is_list`, a single number has no braces.
    pub fn write_target(
        &mut self,
        out: &mut TextBuilder<'_>,
        item: &Item,
        address: u64,
        quote: &str,
        is_list: bool,
    ) {
        match (item.target, self.length_of(item)) {
            (Target::Nothing, _) => {}
            (Target::Bytes, Some(length)) => self.write_string(out, address, length, Extent::Buffer, quote),
            (Target::Bytes | Target::String, length) => {
                self.write_string(out, address, length.unwrap_or(u64::MAX), Extent::String, quote);
            }
            (Target::Elements(element), None) if !is_list => {
                _ = self.write_element(out, element, item.style, address)
            }
            (Target::Elements(element), length) => {
                out.text("{");
                for index in 0..length.unwrap_or(1).min(MAX_ELEMENTS + 1) {
                    out.text(if index > 0 { ", " } else { "" });
                    let place = address.wrapping_add(index * u64::from(element.size()));
                    if index == MAX_ELEMENTS {
                        out.text("...");
                    } else if !self.write_element(out, element, item.style, place) {
                        break;
                    }
                }
                out.text("}");
            }
        }
    }

    /// `None` if it has none, or that is negative or cannot be read.
    #[inline(always)]
    fn length_of(&mut self, item: &Item) -> Option<u64> {
        let index = match item.length {
            Length::None => return None,
            Length::Fixed(length) => return Some(length.into()),
            Length::Item(index) => index,
        };
        let (mut of, mut bits) = (self.plan.item(index)?.r#type, self.bits(index));
        if let Some(pointee) = of.pointee() {
            (of, bits) = (pointee, self.memory.bits(bits, pointee.size())?);
        }
        Some(of.widen(bits)).filter(|&length| of.is_integer() && length as i64 >= 0)
    }

    fn write_element(&mut self, out: &mut TextBuilder<'_>, of: Type, style: Style, address: u64) -> bool {
        let bits = self.memory.bits(address, of.size());
        match bits {
            None => _ = out.text("<unreadable>"),
            Some(bits) if of.class() == Class::String && self.memory.byte(bits).is_some() => {
                self.write_string(out, bits, u64::MAX, Extent::StringInList, "\"");
            }
            Some(bits) => write_scalar(out, of, style, bits),
        }
        bits.is_some()
    }

    fn write_string(
        &mut self,
        out: &mut TextBuilder<'_>,
        address: u64,
        length: u64,
        extent: Extent,
        quote: &str,
    ) {
        let limit = if extent == Extent::String { usize::MAX } else { SHORT_STRING_BYTES };
        let (mut places, mut len, mut is_cut) = (self.string.iter_mut().take(limit), 0, false);
        for offset in 0..length {
            match (self.memory.byte(address.wrapping_add(offset)), places.next()) {
                (Some(0), _) if extent != Extent::Buffer => break,
                (Some(byte), Some(place)) => (*place, len) = (byte, len + 1),
                _ => {
                    is_cut = true;
                    break;
                }
            }
        }
        let enclose = |out: &mut TextBuilder<'_>| quote.bytes().for_each(|mark| _ = out.text([mark]));
        enclose(out);
        write_escaped(out, self.string.get(..len).unwrap_or_default());
        enclose(out);
        if is_cut {
            out.text("...");
        }
    }
}

/// As C would spell it, except that UTF-8 which is safe on a terminal stays.
fn write_escaped(out: &mut TextBuilder<'_>, bytes: &[u8]) {
    fn write_hex(out: &mut TextBuilder<'_>, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| _ = out.text(if byte < 16 { "\\x0" } else { "\\x" }).hex(byte.into()));
    }
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
    if bytes.iter().all(|&byte| is_plain(byte)) {
        out.text(bytes);
        return;
    }
    for chunk in bytes.utf8_chunks() {
        let mut rest = chunk.valid().as_bytes();
        for character in chunk.valid().chars() {
            let piece = rest.split_off(..character.len_utf8()).unwrap_or_default();
            match character {
                '"' | '\\' => _ = out.text("\\").text(piece),
                '\n' => _ = out.text("\\n"),
                '\r' => _ = out.text("\\r"),
                '\t' => _ = out.text("\\t"),
                _ if character.is_control() => write_hex(out, piece),
                _ => _ = out.text(piece),
            }
        }
        write_hex(out, chunk.invalid());
    }
}

fn write_scalar(out: &mut TextBuilder<'_>, of: Type, style: Style, bits: u64) {
    let value = of.widen(bits);
    match (of.class(), style) {
        (Class::Opaque, _) => _ = out.text("{...}"),
        (Class::Void, _) => _ = out.text("void"),
        (Class::Float, _) if of.size() == 4 => write_float(out, f32::from_bits(bits as u32).into()),
        (Class::Float, _) => write_float(out, f64::from_bits(bits)),
        (Class::Address | Class::String, _) if bits == 0 => _ = out.text("NULL"),
        (Class::Address | Class::String, _) | (_, Style::Hex) => _ = out.text("0x").wide_hex(bits),
        (_, Style::Hdf5(style)) if hdf5::write(out, style, value as i64) => {}
        (Class::Bool, _) | (_, Style::Bool) => _ = out.text(if bits != 0 { "true" } else { "false" }),
        (_, Style::Enum { names, constants }) if write_constant(out, (names, constants), of, bits) => {}
        _ => _ = out.value(if of.is_signed() { Value::I64(value as i64) } else { Value::U64(value) }),
    }
    if let Style::Handle(kind) = style {
        out.text(" (").text(kind).text(")");
    }
}

fn write_constant(
    out: &mut TextBuilder<'_>,
    (names, constants): (&[u8], &[i64]),
    of: Type,
    bits: u64,
) -> bool {
    let mut named = names.split(|&byte| byte == b',').zip(constants);
    let found = named.find(|&(_, &constant)| constant as u64 == of.widen(bits) || constant as u64 == bits);
    found.map(|(name, _)| out.text(name.trim_ascii())).is_some()
}

fn write_float(out: &mut TextBuilder<'_>, value: f64) {
    let mut buffer = [0u8; 32];
    // SAFETY: it writes within the length given, and takes one double.
    unsafe { libc::snprintf(buffer.as_mut_ptr().cast(), buffer.len(), c"%g".as_ptr(), value) };
    // The program's locale may have a decimal comma.
    buffer.iter_mut().filter(|byte| **byte == b',').for_each(|byte| *byte = b'.');
    out.text(up_to_nul(&buffer));
}

/// Writes into `room` and returns how much of it that took. What does not fit ends in `...`.
pub fn within(room: &mut [u8], write: impl FnOnce(&mut TextBuilder<'_>)) -> usize {
    let (capacity, mut out) = (room.len(), TextBuilder::new(room));
    write(&mut out);
    let len = out.bytes().len();
    if len < capacity {
        return len;
    }
    let is_boundary = |at: &usize| room.get(*at).is_some_and(|byte| byte & 0xc0 != 0x80);
    let end = (0..=capacity.saturating_sub(3)).rev().find(is_boundary).unwrap_or(0);
    end + TextBuilder::new(room.get_mut(end..).unwrap_or_default()).text("...").bytes().len()
}
