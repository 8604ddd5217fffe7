//! A directory's declarations, which each file copies as it needs them. They are only ever added to.

use super::kinds::{EventKind, Field, FieldKind};
use super::layout::{Draft, Layout, MAX_FIELDS};
use super::record;
use super::ring::Format;
use super::vocabulary::{DECLARE, DECLARE_LAYOUT, FIELD_LAYOUT, FIRST_RESERVED};
use super::word::Word;
use crate::Cause;
use crate::rastro::wire;

/// Where the catalog has a declaration, for a recorder to copy it to each file that uses it.
#[derive(Clone)]
pub struct Declared {
    /// The event's type.
    pub number: u16,
    /// A bit for each field that is a code address.
    pub code_fields: u16,
    /// Likewise for call stacks.
    pub stack_fields: u16,
    /// In the catalog's words.
    pub range: core::ops::Range<u32>,
}

impl Declared {
    /// For the reserved types. No declaration has this number.
    pub const NOWHERE: Self = Self { number: 0, code_fields: 0, stack_fields: 0, range: 0..0 };

    /// The same declaration, for its start or its end: whichever has these fields.
    #[inline]
    pub fn with_fields(&self, fields: &[Field<'_>]) -> Self {
        let bits = |kind| fields.iter().rev().fold(0, |all, field| all << 1 | u16::from(field.kind == kind));
        Self { code_fields: bits(FieldKind::Code), stack_fields: bits(FieldKind::Stack), ..self.clone() }
    }
}

/// A type of event, or the pair of them that a span or a flow takes.
#[derive(Clone, Copy, Debug)]
pub struct Declaration<'a> {
    /// How it is drawn.
    pub kind: EventKind,
    /// If empty, each event is named by its first field.
    pub name: &'a [u8],
    /// Its type, or 0 for one above all so far.
    pub number: u32,
    /// Its fields, and those of its end.
    pub fields: [&'a [Field<'a>]; 2],
}

/// A view of the words that hold them. One may write while any number read.
#[derive(Clone, Copy)]
pub struct Catalog<'a> {
    /// The words in use, where the free ones end, and the highest type.
    header: &'a [Word; Catalog::HEADER_WORDS],
    words: &'a [Word],
}

impl<'a> Catalog<'a> {
    pub(crate) const HEADER_WORDS: usize = 4;

    /// An empty one. Only the first words are touched.
    #[inline(always)]
    pub fn init(memory: &'a [Word]) -> Result<Self, Cause> {
        let (header, words) = memory.split_first_chunk().ok_or(Cause::BlockTooSmall)?;
        let catalog = Self { header, words };
        catalog.header.iter().for_each(|word| word.set(0));
        catalog.header[1].set(words.len() as u32);
        Ok(catalog)
    }

    /// Where the next record will be.
    pub fn end(&self) -> usize {
        self.header[0].acquire() as usize
    }

    pub(super) fn record(&self, at: usize) -> Option<&'a [Word]> {
        record::at(self.words.get(..self.end())?, at)
    }

    fn free_words(&self) -> &'a [Word] {
        self.words.get(..self.header[1].get() as usize).unwrap_or_default()
    }

    #[inline(always)]
    fn stage(&self, at: usize, draft: &Draft<'_>) -> Result<usize, Cause> {
        record::write(self.free_words(), at, draft).ok_or(Cause::CatalogFull)
    }

    #[inline(never)]
    fn stage_named(
        &self,
        at: &mut usize,
        layout: &Layout,
        numbers: [u32; 4],
        name: &[u8],
    ) -> Result<(), Cause> {
        self.stage(*at, &layout.draft_of_names(&numbers.map(u64::from), &mut [name])).map(|end| *at = end)
    }

    /// Adds an event.
    #[inline(never)]
    pub fn add(&self, draft: &Draft<'_>) -> Result<(), Cause> {
        self.stage(self.end(), draft).map(|end| self.header[0].release(end as u32))
    }

    /// Adds all of a declaration or nothing, and returns its type.
    pub fn declare(&self, declaration: &Declaration<'_>) -> Result<u16, Cause> {
        let &Declaration { kind, name, number, fields } = declaration;
        check(declaration)?;
        let (highest, extra) = (self.header[2].get(), u32::from(kind.has_end()));
        let number = if number == 0 { highest + 1 } else { number };
        if number >= u32::from(FIRST_RESERVED) - extra {
            return Err(if declaration.number == 0 { Cause::CatalogFull } else { Cause::BadDeclaration });
        }
        if number <= highest && self.uses_any(number, number + extra) {
            return Err(Cause::BadDeclaration);
        }

        let mut at = self.end();
        self.stage_named(
            &mut at,
            &DECLARE_LAYOUT,
            [number, kind as u32, fields[0].len() as u32, fields[1].len() as u32],
            name,
        )?;
        for (fields, number) in declaration.fields.iter().zip(number..) {
            for (field, position) in fields.iter().zip(0..) {
                self.stage_named(
                    &mut at,
                    &FIELD_LAYOUT,
                    [number, position, field.kind as u32, 0],
                    field.name,
                )?;
            }
        }
        self.header[2].set(highest.max(number + extra));
        self.header[0].release(at as u32);
        Ok(number as u16)
    }

    fn uses_any(&self, first: u32, last: u32) -> bool {
        let mut at = 0;
        while let Some(found) = self.record(at) {
            let [a, b, kind, _] = record::word(found, record::VALUES_AT + 1).to_ne_bytes();
            let number = u32::from(u16::from_ne_bytes([a, b]));
            let extra = u32::from(EventKind::from_number(kind.into()).is_some_and(EventKind::has_end));
            let is_declaration = record::word(found, record::HEADER_AT) >> wire::TYPE_SHIFT == DECLARE.into();
            if is_declaration && number <= last && first <= number + extra {
                return true;
            }
            at += found.len();
        }
        false
    }
}

fn check(
    &Declaration { kind, name, fields: [fields, end_fields], .. }: &Declaration<'_>,
) -> Result<(), Cause> {
    let format = |fields: &[Field<'_>]| {
        let mut format = Format::EMPTY;
        fields.iter().take(MAX_FIELDS).for_each(|field| format.push(field.kind));
        format
    };
    let is_valid = fields.len().max(end_fields.len()) <= MAX_FIELDS
        && Format::can_declare(kind, !name.is_empty(), [&format(fields), &format(end_fields)]);
    if is_valid { Ok(()) } else { Err(Cause::BadDeclaration) }
}
