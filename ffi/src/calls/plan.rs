//! What to show of one function, worked out from the types that the compiler saw and the hints in its macro.

use super::record::Recording;
use super::settings::{Settings, number};
use super::{hdf5, tk_call_item, tk_call_site};
use crate::arguments;
use core::ffi::c_char;

/// The most that a macro takes, the result included.
pub const MAX_ITEMS: usize = 32;

/// A size in bytes, a class, and whether it is a pointer to those. `calls/types.h` has the same numbers.
#[derive(Clone, Copy, PartialEq)]
pub struct Type(pub u32);

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Opaque,
    Void,
    Signed,
    Unsigned,
    Float,
    Bool,
    Char,
    Address,
    /// What a `char **` points to.
    String,
}

impl Type {
    const POINTER_TO: u32 = 0x100;
    const CONST: u32 = 0x200;
    pub const VOID: Self = Self(0x20);
    pub const I64: Self = Self(0x38);
    pub const U64: Self = Self(0x48);
    pub const F64: Self = Self(0x58);
    pub const CHAR_POINTER: Self = Self(Self::POINTER_TO | 0x71);
    pub const ADDRESS: Self = Self(0x80 | size_of::<usize>() as u32);

    pub fn size(self) -> u32 {
        self.0 & 0xf
    }

    #[inline(always)]
    pub fn class(self) -> Class {
        match self.0 >> 4 {
            2 => Class::Void,
            3 => Class::Signed,
            4 => Class::Unsigned,
            5 => Class::Float,
            6 => Class::Bool,
            7 => Class::Char,
            8 | 16.. => Class::Address,
            9 => Class::String,
            _ => Class::Opaque,
        }
    }

    pub fn pointee(self) -> Option<Self> {
        (self.0 & Self::POINTER_TO != 0).then_some(Self(self.0 & 0xff))
    }

    pub fn is_const(self) -> bool {
        self.0 & Self::CONST != 0
    }

    pub fn is_signed(self) -> bool {
        self.class() == Class::Signed || self.class() == Class::Char && c_char::MIN != 0
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class(), Class::Signed | Class::Unsigned | Class::Char | Class::Bool)
    }

    /// Extends the sign, if there is one.
    #[inline(always)]
    pub fn widen(self, bits: u64) -> u64 {
        let unused = 64u32.wrapping_sub(8 * self.size());
        if self.is_signed() { (bits.wrapping_shl(unused) as i64).wrapping_shr(unused) as u64 } else { bits }
    }
}

/// How a number is spelled.
#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    Hex,
    Bool,
    Enum { names: &'static [u8], constants: &'static [i64] },
    Handle(&'static [u8]),
    Hdf5(hdf5::Style),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    None,
    Fixed(u32),
    /// The value of this item, or what it points to.
    Item(usize),
}

/// What is read through a pointer.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Nothing,
    /// Up to a NUL or the length.
    String,
    /// As many as the length says.
    Bytes,
    Elements(Type),
}

#[derive(Clone, Copy)]
pub struct Item {
    pub name: &'static [u8],
    pub r#type: Type,
    pub style: Style,
    pub length: Length,
    pub target: Target,
    /// Whether the target is read before the call, and after it.
    pub is_input: bool,
    pub is_output: bool,
}

/// The `TK_AS_` macros.
pub mod hint {
    pub const IN: u32 = 1;
    pub const OUT: u32 = 2;
    pub const STRING: u32 = 4;
    pub const HEX: u32 = 8;
    pub const BOOL: u32 = 16;
    pub const ENUM: u32 = 32;
    pub const HANDLE: u32 = 64;
    pub const INDIRECT: u32 = 128;
}

pub struct Plan {
    /// Its `__func__`, whose address also tells it from other functions.
    pub function: *const c_char,
    pub name: &'static [u8],
    pub result: Item,
    pub parameters: &'static [Item],
    pub settings: &'static Settings,
    pub recording: Option<Recording>,
    pub reenters: bool,
    pub has_outputs: bool,
}

unsafe fn text_or_empty(text: *const c_char) -> &'static [u8] {
    // SAFETY: the caller's promise of a literal or null.
    unsafe { arguments::text(text) }.unwrap_or_default()
}

impl Item {
    /// Chooses what to read. With no hint, that is a `const char *` before the call, and after it whatever
    /// number a pointer lets the function change.
    pub fn aim(&mut self, hints: u32) {
        let (has, has_length) = (|hint: u32| hints & hint != 0, self.length != Length::None);
        let pointee = match self.r#type.pointee() {
            None if self.r#type.class() != Class::Address => return,
            None if has(hint::INDIRECT) => Type::ADDRESS,
            known => known.unwrap_or(Type::VOID),
        };
        let (is_const, is_directed) = (self.r#type.is_const(), has(hint::IN | hint::OUT));
        let is_byte = pointee.size() == 1 && pointee.class() != Class::Bool;
        let is_plain = matches!(self.style, Style::Plain);
        self.target = match pointee.class() {
            _ if has(hint::HEX | hint::HANDLE) && !has_length && !is_directed => Target::Nothing,
            _ if has(hint::STRING) && (is_byte || pointee == Type::VOID) => Target::String,
            Class::Void if has_length && self.r#type.pointee().is_some() => Target::Bytes,
            Class::Void => Target::Nothing,
            _ if is_byte && has_length && is_plain => Target::Bytes,
            Class::Char if (is_const || is_directed) && !has_length => Target::String,
            _ if has_length || is_directed || !(is_const || is_byte) => Target::Elements(pointee),
            _ => Target::Nothing,
        };
        (self.is_input, self.is_output) = match self.target {
            Target::Nothing => (false, false),
            _ if is_directed => (has(hint::IN), has(hint::OUT)),
            Target::String => (true, false),
            _ => (has_length, !is_const),
        };
    }

    /// A result is read only as a string, or as an array of known length.
    pub fn aim_result(&mut self, hints: u32) {
        let is_string = self.r#type.pointee().is_some_and(|pointee| pointee.class() == Class::Char);
        if self.length != Length::None || hints & hint::STRING != 0 {
            self.aim(hints | hint::IN);
        } else if is_string && hints & (hint::HEX | hint::HANDLE) == 0 {
            self.aim(hint::STRING);
        }
    }
}

impl Plan {
    /// Out of line, so that its large frame is not on the stack while the settings are read.
    ///
    /// # Safety
    /// The macros wrote the site.
    #[inline(never)]
    pub unsafe fn new(site: &tk_call_site, settings: &'static Settings) -> Option<&'static Self> {
        let mut items = heapless::Vec::<Item, MAX_ITEMS>::new();
        // SAFETY: the caller's promise.
        unsafe {
            let (given, mut constants) =
                (arguments::slice(site.items, site.count as usize).ok()?, site.constants);
            for item in given {
                let (style, length) = (item.style(&mut constants), item.length(given));
                let (name, r#type, target) = (text_or_empty(item.name), Type(item.r#type), Target::Nothing);
                let mut read =
                    Item { name, r#type, style, length, target, is_input: false, is_output: false };
                match (site.signature.is_null(), items.is_empty()) {
                    (true, true) => read.aim_result(item.flags),
                    (true, false) => read.aim(item.flags),
                    (false, _) => {}
                }
                items.push(read).ok()?;
            }
            if !site.signature.is_null() {
                let known =
                    hdf5::apply(&mut items, text_or_empty(site.result_code), text_or_empty(site.signature));
                items.truncate(known);
            }
        }
        let (&result, parameters) = items.split_first()?;
        let room = settings.allocate::<Item>(parameters.len())?;
        room.iter_mut().zip(parameters).for_each(|(place, &item)| _ = place.write(item));
        let plan = settings.allocate(1)?.first_mut()?.write(Self {
            function: site.function,
            // SAFETY: the caller's promise.
            name: unsafe { text_or_empty(site.function) },
            result: Item { name: b"return", ..result },
            // SAFETY: each has just been written.
            parameters: unsafe { core::slice::from_raw_parts(room.as_ptr().cast(), room.len()) },
            settings,
            recording: None,
            reenters: site.flags & tk_call_site::REENTERS != 0,
            has_outputs: parameters.iter().any(|item| item.is_output),
        });
        plan.recording = Recording::declare(plan);
        Some(plan)
    }

    pub fn item(&self, index: usize) -> Option<&Item> {
        index.checked_sub(1).map_or(Some(&self.result), |index| self.parameters.get(index))
    }
}

impl tk_call_item {
    /// Takes an enum's constants off the front of the site's.
    unsafe fn style(&self, constants: &mut *const i64) -> Style {
        // SAFETY: the caller's promise that the macros wrote both, so there is a constant for each name.
        unsafe {
            let label = text_or_empty(self.label);
            match self.flags {
                flags if flags & hint::ENUM != 0 => {
                    let count = label.split(|&byte| byte == b',').count();
                    let start = core::mem::replace(constants, constants.add(count));
                    Style::Enum { names: label, constants: core::slice::from_raw_parts(start, count) }
                }
                flags if flags & hint::HANDLE != 0 => Style::Handle(label),
                flags if flags & hint::HEX != 0 => Style::Hex,
                flags if flags & hint::BOOL != 0 => Style::Bool,
                _ => Style::Plain,
            }
        }
    }

    unsafe fn length(&self, all: &[Self]) -> Length {
        // SAFETY: the caller's promise that the macros wrote them.
        let length = unsafe { text_or_empty(self.length) };
        // SAFETY: as above.
        let index = all.iter().position(|item| unsafe { text_or_empty(item.name) } == length);
        number(length).map(Length::Fixed).or(index.map(Length::Item)).unwrap_or(Length::None)
    }
}
