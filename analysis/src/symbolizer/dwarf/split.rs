//! Split DWARF: a unit whose entries are in a `.dwo` file of its own, or in the program's `.dwp` package.

use super::file::DebugFile;
use super::unit::{Bases, Root, Unit};
use super::units::{AbbreviationCache, Units, spans_in};
use crate::symbolizer::files::{loader, path_of};
use anyhow::{Context, bail};
use gimli::IndexSectionId;
use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct SplitFiles {
    /// The program and its debug file. A package is named after either.
    owners: Vec<PathBuf>,
    package: OnceCell<Option<Rc<DebugFile>>>,
}

/// Where a unit's share of each section is.
#[derive(Default)]
struct Contribution {
    info: Range<u64>,
    abbrev: usize,
    str_offsets: usize,
    rnglists: usize,
}

impl SplitFiles {
    pub fn new(program: &Path, debug_file: &Path) -> Self {
        let owners = [program, debug_file].map(|path| [std::path::absolute(path), path.canonicalize()]);
        Self { owners: owners.into_iter().flatten().flatten().collect(), package: OnceCell::new() }
    }

    /// The unit that `skeleton` stands for.
    pub fn unit(&self, units: &Units, (skeleton, root): (&Unit, &Root), id: u64) -> anyhow::Result<Unit> {
        let open = |path: &Path| {
            let own = DebugFile::open(&mut loader(None), path, ".dwo")?;
            anyhow::Ok(Rc::new(DebugFile {
                addr: units.file.addr.clone(),
                ranges: units.file.ranges.clone(),
                ..own
            }))
        };
        let read = |file: &Rc<DebugFile>, share: &Contribution| read_unit(file, share, (skeleton, root));
        let find_package =
            || self.owners.iter().find_map(|owner| open(&owner.with_added_extension("dwp")).ok());
        if let Some(package) = self.package.get_or_init(find_package)
            && let Some(share) = contribution(package, id)?
        {
            return Ok(read(package, &share)?.0);
        }
        let name = path_of(units.string_in(skeleton, root.split_name)?.context("a split unit has no file")?);
        let built_in = path_of(units.string_in(skeleton, root.directory)?.unwrap_or_default());
        let moved = self.owners.iter().flat_map(|owner| {
            [name, name.file_name().unwrap_or_default().as_ref()].map(|name| owner.with_file_name(name))
        });
        for file in [built_in.join(name)].into_iter().chain(moved).filter_map(|path| open(&path).ok()) {
            for info in spans_in(&file).0 {
                let (unit, own_id) = read(&file, &Contribution { info, ..Contribution::default() })?;
                if own_id == Some(id) {
                    return Ok(unit);
                }
            }
        }
        bail!("{} is missing or of another build, and no .dwp has its unit", name.display())
    }
}

fn contribution(package: &DebugFile, id: u64) -> anyhow::Result<Option<Contribution>> {
    let index = gimli::DebugCuIndex::from(package.whole(&package.cu_index)?).index()?;
    let (Some(row), mut share) = (index.find(id), Contribution::default()) else { return Ok(None) };
    for part in index.sections(row)? {
        match part.section {
            IndexSectionId::DebugInfo => {
                share.info = part.offset.into()..u64::from(part.offset) + u64::from(part.size)
            }
            IndexSectionId::DebugAbbrev => share.abbrev = part.offset as usize,
            IndexSectionId::DebugStrOffsets => share.str_offsets = part.offset as usize,
            IndexSectionId::DebugRngLists => share.rnglists = part.offset as usize,
            _ => {}
        }
    }
    Ok(Some(share))
}

fn read_unit(
    file: &Rc<DebugFile>,
    share: &Contribution,
    skeleton: (&Unit, &Root),
) -> anyhow::Result<(Unit, Option<u64>)> {
    let (Unit { encoding, bases, .. }, root) = skeleton;
    // From DWARF 5 on, a unit's tables of offsets start with a header.
    let header_len = |rest: usize| {
        if encoding.version < 5 { 0 } else { usize::from(encoding.format.initial_length_size()) + rest }
    };
    let bases = Bases {
        str_offsets: share.str_offsets + header_len(4),
        rnglists: share.rnglists + header_len(8),
        ranges: if encoding.version < 5 { root.split_ranges_base } else { share.rnglists },
        ..*bases
    };
    let bytes = file.info.part(share.info.start, share.info.end - share.info.start)?;
    let mut unit = AbbreviationCache::default().unit(file, (share.info.start, bytes), share.abbrev, bases)?;
    let id = unit.read_root()?.split_id;
    Ok((unit, id))
}
