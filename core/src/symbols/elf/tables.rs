//! Joins a module's symbol tables. Any of them may be partial, so each adds what those before it lack.

use super::file::{Elf, Section, string_at};
use super::plt::{self, Target};
use crate::io::ReadAt;
use crate::memory::{Heap, List, hash_of};
use crate::symbols::Kind;
use crate::symbols::builder::{Builder, Extent};
use crate::symbols::formats::sections;
use crate::{Cause, Error, Place};
use object::read::elf::Sym;
use object::{Endian, Endianness, elf, pod};

pub struct SymbolTables<'a> {
    builder: Builder,
    /// Global symbols are credited to this.
    own_name: &'a [u8],
    has_table: bool,
    /// The start of each symbol so far, and a hash of its name.
    added: List<(u64, u64)>,
    /// The address of each function that chooses an implementation, and where its name is in `resolver_names`.
    resolvers: List<(u64, u32)>,
    resolver_names: List<u8>,
}

/// What is needed of a symbol, whatever the file's class.
struct Entry<'a> {
    name: &'a [u8],
    value: u64,
    size: u64,
    kind: u8,
    section: u16,
    is_static: bool,
}

struct Table {
    entries: List<u8>,
    names: List<u8>,
    is_64: bool,
    endian: Endianness,
}

impl Table {
    fn read(file: &mut Elf<impl ReadAt>, section: Section) -> Result<Self, Error> {
        let (entries, names) = (file.contents(section)?, file.contents_of(section.link)?);
        let entry_size = if file.is_64 { 24 } else { 16 };
        if !entries.len().is_multiple_of(entry_size) {
            return Err(Cause::DamagedElf.at(Place::Byte(section.offset)));
        }
        Ok(Self { entries, names, is_64: file.is_64, endian: file.endian })
    }

    fn get(&self, index: usize) -> Option<Entry<'_>> {
        match self.is_64 {
            true => self.get_as::<elf::Sym64<Endianness>>(index),
            false => self.get_as::<elf::Sym32<Endianness>>(index),
        }
    }

    fn get_as<S: Sym<Endian = Endianness>>(&self, index: usize) -> Option<Entry<'_>> {
        let (symbol, _) =
            pod::from_bytes::<S>(self.entries.get(index.checked_mul(size_of::<S>())?..)?).ok()?;
        Some(Entry {
            name: string_at(&self.names, symbol.st_name(self.endian)),
            value: symbol.st_value(self.endian).into(),
            size: symbol.st_size(self.endian).into(),
            kind: symbol.st_type(),
            section: symbol.st_shndx(self.endian),
            is_static: symbol.st_bind() == elf::STB_LOCAL && symbol.st_visibility() == elf::STV_DEFAULT,
        })
    }
}

impl<'a> SymbolTables<'a> {
    pub fn new(own_name: &'a [u8], heap: Heap) -> Result<Self, Cause> {
        let (added, resolvers, resolver_names) = (List::new(heap), List::new(heap), List::new(heap));
        Ok(Self {
            builder: Builder::new(heap)?,
            own_name,
            has_table: false,
            added,
            resolvers,
            resolver_names,
        })
    }

    /// Adds the file's `.symtab`, if it has one.
    pub fn add_full(&mut self, file: &mut Elf<impl ReadAt>) -> Result<(), Error> {
        let Some(section) = file.section_of_kind(elf::SHT_SYMTAB) else { return Ok(()) };
        let table = Table::read(file, section)?;
        self.add_table(file, &table, &[]).map_err(|cause| cause.at(Place::Byte(section.offset)))
    }

    /// Adds the module's own dynamic symbols and its PLT stubs, which come last.
    pub fn finish(mut self, file: &mut Elf<impl ReadAt>) -> Result<Builder, Error> {
        let mut dynamic = None;
        if let Some(section) = file.section_of_kind(elf::SHT_DYNSYM) {
            let versions = file.section_of_kind(elf::SHT_GNU_VERSYM).map(|section| file.contents(section));
            let (table, versions) = (dynamic.insert(Table::read(file, section)?), versions.transpose()?);
            self.add_table(file, table, versions.as_deref().unwrap_or_default())
                .map_err(|cause| cause.at(Place::Byte(section.offset)))?;
        }
        if !self.has_table {
            return Err(Cause::NoElfSymbols.into());
        }
        self.add_stubs(file, dynamic.as_ref())?;
        Ok(self.builder)
    }

    fn add_table(&mut self, file: &Elf<impl ReadAt>, table: &Table, versions: &[u8]) -> Result<(), Cause> {
        self.has_table = true;
        self.added.sort_by_key(|&key| key);
        let (earlier_count, mut source_file) = (self.added.len(), self.own_name);
        let mut versions = versions.as_chunks().0.iter();
        for entry in (0..).map_while(|index| table.get(index)) {
            let (name, is_old) = sections::split_version(entry.name);
            let is_hidden =
                |&version: &[u8; 2]| table.endian.read_u16_bytes(version) & elf::VERSYM_HIDDEN != 0;
            let is_old = versions.next().is_some_and(is_hidden) || is_old;
            if entry.kind == elf::STT_FILE {
                source_file = if name.is_empty() { self.own_name } else { name };
            }
            let Some((start, extent, kind)) = range_of(file, &entry, name) else { continue };
            let key = (start, hash_of(name));
            if self.added.get(..earlier_count).is_some_and(|earlier| earlier.binary_search(&key).is_ok()) {
                continue;
            }
            self.added.push(key)?;
            self.builder.set_object(if entry.is_static { source_file } else { self.own_name })?;
            self.builder.add(name, start, extent, kind)?;
            if is_old {
                self.builder.mark_last_as_secondary();
            }
            if entry.kind == elf::STT_GNU_IFUNC {
                self.resolvers.push((entry.value, self.resolver_names.next_index()?))?;
                self.resolver_names.extend(name)?;
                self.resolver_names.push(0)?;
            }
        }
        Ok(())
    }

    fn add_stubs(&mut self, file: &mut Elf<impl ReadAt>, dynamic: Option<&Table>) -> Result<(), Error> {
        let (stubs, mut name) = (plt::stubs(file)?, List::new(self.added.heap()));
        self.builder.set_object(self.own_name)?;
        self.resolvers.sort_by_key(|&resolver| resolver);
        for stub in stubs.iter() {
            let callee = match stub.target {
                Target::Unknown => None,
                Target::Symbol(index) => dynamic.and_then(|table| Some(table.get(index as usize)?.name)),
                Target::Resolver(address) => {
                    let first = self.resolvers.partition_point(|resolver| resolver.0 < address);
                    let aliases =
                        self.resolvers.iter().skip(first).take_while(|resolver| resolver.0 == address);
                    aliases
                        .map(|resolver| string_at(&self.resolver_names, resolver.1))
                        .min_by_key(|name| name.len())
                }
            };
            let Some(callee) = callee.filter(|callee| !callee.is_empty()) else { continue };
            name.truncate(0);
            name.extend(callee).and_then(|()| name.extend(b"@plt"))?;
            self.builder.add(&name, stub.start, Extent::Exactly(stub.size), Kind::Code)?;
        }
        Ok(())
    }
}

fn range_of(file: &Elf<impl ReadAt>, entry: &Entry<'_>, name: &[u8]) -> Option<(u64, Extent, Kind)> {
    let section =
        file.sections.get(usize::from(entry.section)).filter(|_| entry.section < elf::SHN_LORESERVE);
    let section = section.filter(|section| section.flags & u64::from(elf::SHF_ALLOC) != 0)?;
    let kind = match entry.kind {
        _ if name.is_empty() || name.starts_with(b".L") || sections::mapping_symbol(name).is_some() => {
            return None;
        }
        elf::STT_FUNC | elf::STT_GNU_IFUNC => Kind::Code,
        elf::STT_NOTYPE if section.flags & u64::from(elf::SHF_EXECINSTR) != 0 => Kind::Code,
        elf::STT_NOTYPE | elf::STT_OBJECT => Kind::Data,
        _ => return None,
    };
    let is_thumb = file.machine == elf::EM_ARM && matches!(entry.kind, elf::STT_FUNC | elf::STT_GNU_IFUNC);
    let start = entry.value & !u64::from(is_thumb);
    let extent = match entry.size {
        // Data without a size is a marker, such as `_edata`.
        0 if kind == Kind::Data => Extent::Within(0),
        0 => Extent::Within(section.size.saturating_sub(start.wrapping_sub(section.address))),
        size => Extent::Exactly(size),
    };
    Some((start, extent, kind))
}
