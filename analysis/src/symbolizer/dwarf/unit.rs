//! One unit of `.debug_info`, and what its attributes' values stand for.

use super::file::{DebugFile, Slice};
use super::section::Bytes;
use anyhow::{Context, bail};
use gimli::{
    Abbreviations, Attribute, AttributeValue as Value, Encoding, UnitOffset, UnitType, constants as dw,
};
use std::ops::Range;
use std::rc::Rc;

pub type Header<'a> = gimli::UnitHeader<Slice<'a>>;

/// Where a string is. The supplementary file is the one that `dwz` moves shared entries and strings to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Text {
    #[default]
    Missing,
    InUnit(u64),
    InStr(u64),
    InLineStr(u64),
    InSupplementaryStr(u64),
    /// The name of the entry at this offset of `.debug_info`, in another unit.
    OfEntry(u64),
    OfSupplementaryEntry(u64),
}

/// What the unit's offsets and indexes count from.
#[derive(Clone, Copy, Default)]
pub struct Bases {
    pub low_pc: u64,
    pub addr: usize,
    pub str_offsets: usize,
    pub rnglists: usize,
    /// Added to a range list's offset, in a split unit.
    pub ranges: usize,
}

/// From the unit's first entry.
#[derive(Default)]
pub struct Root {
    pub ranges: Vec<Range<u64>>,
    pub line_program: Option<u64>,
    pub directory: Text,
    pub split_name: Text,
    pub split_id: Option<u64>,
    pub split_ranges_base: usize,
}

/// The attributes that say where an entry's code is.
#[derive(Default)]
pub struct Extent<'a> {
    low: Option<Value<Slice<'a>>>,
    high: Option<Value<Slice<'a>>>,
    list: Option<Value<Slice<'a>>>,
}

impl<'a> Extent<'a> {
    #[inline(always)]
    pub fn note(&mut self, attribute: &Attribute<Slice<'a>>) {
        match attribute.name() {
            dw::DW_AT_low_pc => self.low = Some(attribute.raw_value()),
            dw::DW_AT_high_pc => self.high = Some(attribute.raw_value()),
            dw::DW_AT_ranges => self.list = Some(attribute.raw_value()),
            _ => {}
        }
    }
}

/// A function's names and first line, as far as one unit tells.
#[derive(Default)]
pub struct Naming {
    pub linkage_name: Text,
    pub name: Text,
    /// An entry of another unit, which may tell more.
    pub elsewhere: Text,
    pub line: Option<u64>,
}

pub struct Unit {
    pub file: Rc<DebugFile>,
    /// In `.debug_info`.
    pub offset: u64,
    pub bytes: Bytes,
    pub abbreviations: Rc<Abbreviations>,
    pub encoding: Encoding,
    pub bases: Bases,
}

pub fn header_of<'a>(file: &DebugFile, bytes: &'a [u8]) -> anyhow::Result<Header<'a>> {
    gimli::DebugInfo::from(file.slice(bytes)).units().next()?.context("a unit is empty")
}

impl Unit {
    pub fn header(&self) -> anyhow::Result<Header<'_>> {
        header_of(&self.file, &self.bytes)
    }

    /// Also takes the bases that the first entry gives.
    pub fn read_root(&mut self) -> anyhow::Result<Root> {
        let (bytes, mut root, mut extent) = (self.bytes.clone(), Root::default(), Extent::default());
        let (header, abbreviations) = (header_of(&self.file, &bytes)?, self.abbreviations.clone());
        if let UnitType::Skeleton(id) | UnitType::SplitCompilation(id) = header.type_() {
            root.split_id = Some(id.0);
        }
        let mut entries = header.entries_raw(&abbreviations, None)?;
        let specifications = entries.read_abbreviation()?.map_or(&[][..], |first| first.attributes());
        let (mut directory, mut split_name) = (None, None);
        for &specification in specifications {
            let attribute = entries.read_attribute(specification)?;
            let offset = attribute.offset_value().map(|offset| offset as u64).or(attribute.udata_value());
            let base = offset.unwrap_or(0) as usize;
            extent.note(&attribute);
            match attribute.name() {
                dw::DW_AT_stmt_list => root.line_program = offset,
                dw::DW_AT_comp_dir => directory = Some(attribute.raw_value()),
                dw::DW_AT_dwo_name | dw::DW_AT_GNU_dwo_name => split_name = Some(attribute.raw_value()),
                dw::DW_AT_GNU_dwo_id => root.split_id = offset,
                dw::DW_AT_GNU_ranges_base => root.split_ranges_base = base,
                dw::DW_AT_addr_base | dw::DW_AT_GNU_addr_base => self.bases.addr = base,
                dw::DW_AT_str_offsets_base => self.bases.str_offsets = base,
                dw::DW_AT_rnglists_base => self.bases.rnglists = base,
                _ => {}
            }
        }
        if let Some(low) = extent.low {
            self.bases.low_pc = self.address(low)?;
        }
        root.directory = directory.map_or(Ok(Text::Missing), |value| self.text(value))?;
        root.split_name = split_name.map_or(Ok(Text::Missing), |value| self.text(value))?;
        self.ranges(&extent, |range| root.ranges.push(range))?;
        Ok(root)
    }

    fn address(&self, value: Value<Slice<'_>>) -> anyhow::Result<u64> {
        match value {
            Value::Addr(address) => Ok(address),
            Value::DebugAddrIndex(index) => {
                let table = gimli::DebugAddr::from(self.file.whole(&self.file.addr)?);
                Ok(table.get_address(
                    self.encoding.address_size,
                    gimli::DebugAddrBase(self.bases.addr),
                    index,
                )?)
            }
            _ => bail!("an address has a form that is not known"),
        }
    }

    /// Gives each range that is not empty.
    pub fn ranges(&self, extent: &Extent<'_>, mut each: impl FnMut(Range<u64>)) -> anyhow::Result<()> {
        if let Some(list) = extent.list {
            return self.range_list(list, each);
        }
        let (Some(low), Some(high)) = (extent.low, extent.high) else { return Ok(()) };
        let start = self.address(low)?;
        let end = high.udata_value().map_or_else(|| self.address(high), |len| Ok(start.wrapping_add(len)))?;
        if start < end {
            each(start..end);
        }
        Ok(())
    }

    fn range_list(&self, list: Value<Slice<'_>>, mut each: impl FnMut(Range<u64>)) -> anyhow::Result<()> {
        let (file, bases) = (&*self.file, self.bases);
        let lists = file.whole(if self.encoding.version < 5 { &file.ranges } else { &file.rnglists })?;
        let lists = gimli::RangeLists::new(lists.into(), lists.into());
        let offset = match list {
            Value::DebugRngListsIndex(index) => {
                lists.get_offset(self.encoding, gimli::DebugRngListsBase(bases.rnglists), index)?
            }
            _ => {
                let offset = list.offset_value().or(list.udata_value().map(|offset| offset as usize));
                let offset = offset.context("a range list has a form that is not known")?;
                gimli::RangeListsOffset(offset.wrapping_add(bases.ranges))
            }
        };
        let addresses = gimli::DebugAddr::from(file.whole(&file.addr)?);
        let mut ranges = lists.ranges(
            offset,
            self.encoding,
            bases.low_pc,
            &addresses,
            gimli::DebugAddrBase(bases.addr),
        )?;
        while let Some(range) = ranges.next()? {
            each(range.begin..range.end);
        }
        Ok(())
    }

    /// For a value that was read from this unit's bytes, or that is no string in itself.
    pub fn text(&self, value: Value<Slice<'_>>) -> anyhow::Result<Text> {
        Ok(match value {
            Value::String(string) => {
                Text::InUnit((string.as_ptr().addr() - self.bytes.as_ptr().addr()) as u64)
            }
            Value::DebugStrRef(offset) => Text::InStr(offset.0 as u64),
            Value::DebugLineStrRef(offset) => Text::InLineStr(offset.0 as u64),
            Value::DebugStrRefSup(offset) => Text::InSupplementaryStr(offset.0 as u64),
            Value::DebugStrOffsetsIndex(index) => {
                let table = gimli::DebugStrOffsets::from(self.file.whole(&self.file.str_offsets)?);
                let base = gimli::DebugStrOffsetsBase(self.bases.str_offsets);
                Text::InStr(table.get_str_offset(self.encoding.format, base, index)?.0 as u64)
            }
            _ => Text::Missing,
        })
    }

    /// The string that `Text::InUnit` stands for.
    pub fn string_at(&self, offset: u64) -> &[u8] {
        self.bytes
            .get(offset as usize..)
            .and_then(|rest| rest.split(|&byte| byte == 0).next())
            .unwrap_or_default()
    }

    /// An entry's offset in this unit, or else where its name is.
    pub fn reference(&self, value: Value<Slice<'_>>) -> Result<usize, Text> {
        match value {
            Value::UnitRef(offset) => Ok(offset.0),
            Value::DebugInfoRef(offset) => match (offset.0 as u64).checked_sub(self.offset) {
                Some(own) if own < self.bytes.len() as u64 => Ok(own as usize),
                _ => Err(Text::OfEntry(offset.0 as u64)),
            },
            Value::DebugInfoRefSup(offset) => Err(Text::OfSupplementaryEntry(offset.0 as u64)),
            _ => Err(Text::Missing),
        }
    }

    /// A function's entry often has no name, and refers to its abstract instance, and that to its declaration.
    pub fn naming(&self, header: &Header<'_>, offset: usize) -> anyhow::Result<Naming> {
        const LONGEST_CHAIN: usize = 16;
        let (mut naming, mut offset) = (Naming::default(), offset);
        for _ in 0..LONGEST_CHAIN {
            let (mut entries, mut next) =
                (header.entries_raw(&self.abbreviations, Some(UnitOffset(offset)))?, None);
            for &specification in
                entries.read_abbreviation()?.context("a reference is to no entry")?.attributes()
            {
                let value = entries.read_attribute(specification)?.raw_value();
                match specification.name() {
                    dw::DW_AT_linkage_name | dw::DW_AT_MIPS_linkage_name
                        if naming.linkage_name == Text::Missing =>
                    {
                        naming.linkage_name = self.text(value)?;
                    }
                    dw::DW_AT_name if naming.name == Text::Missing => naming.name = self.text(value)?,
                    dw::DW_AT_decl_line => naming.line = naming.line.or(value.udata_value()),
                    dw::DW_AT_abstract_origin | dw::DW_AT_specification => next = Some(self.reference(value)),
                    _ => {}
                }
            }
            match next.filter(|_| naming.linkage_name == Text::Missing || naming.line.is_none()) {
                Some(Ok(own)) => offset = own,
                Some(Err(elsewhere)) => return Ok(Naming { elsewhere, ..naming }),
                None => return Ok(naming),
            }
        }
        bail!("entries refer to each other in a circle")
    }
}
