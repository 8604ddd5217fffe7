//! A function's result or parameter: its type, how it is spelled, and what is read through it.

use core::ffi::c_char;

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
    Hdf5(Hdf5Style),
}

/// How HDF5 spells it.
#[derive(Clone, Copy)]
pub enum Hdf5Style {
    Address,
    Bool,
    Status,
    Size,
    Id,
    Tristate,
    /// Its line of the table, less the code.
    Enum(&'static [u8]),
    UnknownCode(&'static [u8]),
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

impl Item {
    /// Chooses what to read. With no hint, that is a `const char *` before the call, and after it whatever
    /// number a pointer lets the function change.
    pub fn choose_target(&mut self, hints: u32) {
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
    pub fn choose_result_target(&mut self, hints: u32) {
        let is_string = self.r#type.pointee().is_some_and(|pointee| pointee.class() == Class::Char);
        if self.length != Length::None || hints & hint::STRING != 0 {
            self.choose_target(hints | hint::IN);
        } else if is_string && hints & (hint::HEX | hint::HANDLE) == 0 {
            self.choose_target(hint::STRING);
        }
    }
}

/// A whole word of decimal digits.
pub fn number(word: &[u8]) -> Option<u32> {
    let add = |sum: u32, &digit: &u8| sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?);
    word.iter().try_fold(0, add).filter(|_| !word.is_empty())
}
