//! The Rust types that an event's fields can have.

use tracekit_core::recorder::FieldKind;

mod sealed {
    pub trait Sealed {}
}

/// A value as the recorder takes it: a number's bits, or a text.
#[derive(Clone, Copy, Debug)]
pub enum Raw<'a> {
    Number(u64),
    Text(&'a [u8]),
}

/// The type of one field: an integer of up to 64 bits, `f32`, `f64`, `bool` (stored as 0 or 1), or `&str`.
///
/// A text keeps its first 4096 bytes, with `?` for any NUL. One that is cut ends in `...`.
pub trait Field: sealed::Sealed {
    /// What is passed for it: the type itself, but with any lifetime.
    type Value<'a>;
    #[doc(hidden)]
    const KIND: FieldKind;
    #[doc(hidden)]
    fn raw(value: Self::Value<'_>) -> Raw<'_>;
}

/// The types of an event's fields: `()`, one [`Field`], or a tuple of up to 12, of which up to 8 are texts.
pub trait Fields: sealed::Sealed {
    /// An array with a name for each field.
    type Names<'a>: AsRef<[&'a str]>;
    /// What is passed for them: the type itself, but with texts of any lifetime.
    type Values<'a>;
    #[doc(hidden)]
    const KINDS: &'static [FieldKind];
    #[doc(hidden)]
    fn raw(values: Self::Values<'_>) -> impl AsRef<[Raw<'_>]>;
}

impl sealed::Sealed for &str {}

impl Field for &str {
    type Value<'a> = &'a str;
    const KIND: FieldKind = FieldKind::Text;

    #[inline]
    fn raw(text: Self::Value<'_>) -> Raw<'_> {
        Raw::Text(text.as_bytes())
    }
}

macro_rules! numbers {
    ($($type:ty: $kind:ident $(by $bits:ident)?),*) => {$(
        impl sealed::Sealed for $type {}

        impl Field for $type {
            type Value<'a> = Self;
            const KIND: FieldKind = FieldKind::$kind;

            #[inline]
            fn raw(number: Self::Value<'_>) -> Raw<'_> {
                Raw::Number(number$(.$bits())? as u64)
            }
        }
    )*};
}

numbers!(
    u8: U8, u16: U16, u32: U32, u64: U64, usize: U64, i8: I8, i16: I16, i32: I32, i64: I64, isize: I64,
    f32: F32 by to_bits, f64: F64 by to_bits, bool: U8
);

impl<A: Field> Fields for A {
    type Names<'a> = [&'a str; 1];
    type Values<'a> = A::Value<'a>;
    const KINDS: &'static [FieldKind] = &[A::KIND];

    #[inline]
    fn raw(value: Self::Values<'_>) -> impl AsRef<[Raw<'_>]> {
        [<A as Field>::raw(value)]
    }
}

macro_rules! tuples {
    ($($count:literal: ($($type:ident $position:tt),*))*) => {$(
        impl<$($type: Field),*> sealed::Sealed for ($($type,)*) {}

        impl<$($type: Field),*> Fields for ($($type,)*) {
            type Names<'a> = [&'a str; $count];
            type Values<'a> = ($($type::Value<'a>,)*);
            const KINDS: &'static [FieldKind] = &[$($type::KIND),*];

            #[inline]
            fn raw(_values: Self::Values<'_>) -> impl AsRef<[Raw<'_>]> {
                [$(<$type as Field>::raw(_values.$position)),*]
            }
        }
    )*};
}

tuples! {
    0: ()
    1: (A 0)
    2: (A 0, B 1)
    3: (A 0, B 1, C 2)
    4: (A 0, B 1, C 2, D 3)
    5: (A 0, B 1, C 2, D 3, E 4)
    6: (A 0, B 1, C 2, D 3, E 4, F 5)
    7: (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    8: (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    9: (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
    10: (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9)
    11: (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10)
    12: (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11)
}
