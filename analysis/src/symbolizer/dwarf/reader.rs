//! A module's DWARF: finds its files, and the unit that has an address.

use super::file::DebugFile;
use super::index::UnitIndex;
use super::lines::Paths;
use super::split::SplitFiles;
use super::units::{Units, spans_in};
use crate::diagnostics::explain;
use crate::symbolizer::files::{Loader, bytes_of, path_of};
use crate::symbolizer::frame::Frame;
use anyhow::{Context, anyhow, bail};
use gimli::Reader;
use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use tracekit_core::Cause;
use tracekit_core::symbols::{BuildId, Symbols};

struct UnitRange {
    start: u64,
    end: u64,
    /// The greatest end of this one and those before it.
    furthest_end: u64,
    unit: usize,
}

pub struct Dwarf {
    units: Units,
    /// By start. Of ranges with one start, that of the earliest unit is last, since the linker keeps the first copy.
    ranges: Vec<UnitRange>,
    indexes: Vec<OnceCell<Box<UnitIndex>>>,
    paths: RefCell<Paths>,
    split: SplitFiles,
    /// What keeps some addresses from being answered in full.
    problem: Option<anyhow::Error>,
}

impl Dwarf {
    /// `None` if the file is not ELF, or neither it nor its separate debug file has DWARF.
    pub fn open(
        loader: &mut Loader<'_>,
        program: &Path,
        build_id: Option<&BuildId>,
    ) -> anyhow::Result<Option<Self>> {
        let Some(mut elf) = loader.open_elf(bytes_of(program)).map_err(explain)? else { return Ok(None) };
        if elf.build_id().map_err(explain)?.as_ref() != build_id {
            bail!(Cause::ReplacedFile);
        }
        let path: PathBuf = match elf.has_dwarf() {
            true => program.into(),
            false => match loader
                .debug_file(&mut elf, bytes_of(program))
                .map_err(explain)
                .context("its debug file")?
            {
                Some((path, debug_file)) if debug_file.has_dwarf() => path_of(&path).into(),
                _ => return Ok(None),
            },
        };
        let file = DebugFile::open(loader, &path, "").with_context(|| path.display().to_string())?;
        let (spans, mut outcome) = spans_in(&file);
        let mut units = Units::new(file, spans);
        match open_supplementary(loader, &units.file) {
            Ok(found) => units.supplementary = found.map(Box::new),
            Err(error) => outcome = outcome.and(Err(error)),
        }
        let mut ranges = Vec::new();
        for unit in 0..units.spans.len() {
            match units.read_root(unit) {
                Ok(root) => {
                    let in_code = root.ranges.iter().filter(|own| {
                        units.file.code.iter().any(|code| code.start < own.end && own.start < code.end)
                    });
                    ranges.extend(in_code.map(|own| UnitRange {
                        start: own.start,
                        end: own.end,
                        furthest_end: 0,
                        unit,
                    }));
                }
                Err(error) => outcome = outcome.and(Err(error.context(describe_unit(&units, unit)))),
            }
        }
        ranges.sort_unstable_by_key(|range| (range.start, Reverse(range.unit)));
        ranges.iter_mut().fold(0, |furthest, range| {
            range.furthest_end = range.end.max(furthest);
            range.furthest_end
        });
        let (indexes, split) =
            (units.spans.iter().map(|_| OnceCell::new()).collect(), SplitFiles::new(program, &path));
        Ok(Some(Self { units, ranges, indexes, paths: RefCell::default(), split, problem: outcome.err() }))
    }

    /// Adds the innermost inlined call first, and last the function that holds the code. If only the line is known, that
    /// is one frame. An error says that the frames which were added may be incomplete.
    pub fn add_frames<'a>(
        &'a self,
        address: u64,
        symbols: &Symbols,
        frames: &mut Vec<Frame<'a>>,
    ) -> anyhow::Result<()> {
        if !self.units.file.code.iter().any(|code| code.contains(&address)) {
            return Ok(());
        }
        let earlier = self.ranges[..self.ranges.partition_point(|range| range.start <= address)].iter().rev();
        let holders =
            earlier.take_while(|range| range.furthest_end > address).filter(|range| range.end > address);
        if let Some(symbol) = symbols.lookup(address).filter(|symbol| symbol.start == 0) {
            return self.add_undisputed_frames(address, holders, (symbols, symbol.object), frames);
        }
        let (count_before, mut location, mut problem) = (frames.len(), None, self.problem.as_ref());
        for range in holders {
            let index = self.index(range.unit, symbols);
            problem = index.problem.as_ref().or(problem);
            index
                .add_frames(&self.units, address, frames)
                .with_context(|| describe_unit(&self.units, range.unit))?;
            if let added @ [_, ..] = &frames[count_before..] {
                let is_whole = added.iter().all(|frame| frame.function.is_some() && frame.location.is_some());
                return repeat(index.problem.as_ref().or(self.problem.as_ref().filter(|_| !is_whole)));
            }
            location = location.or(index.line_at(address));
        }
        frames.extend(location.map(|_| Frame { function: None, location }));
        repeat(problem)
    }

    /// For the function at address 0. A removed one with its name and size, such as a weak default, looks just as live.
    /// So if units disagree, it has no lines, unless it is static and its symbol names its source file.
    fn add_undisputed_frames<'a>(
        &'a self,
        address: u64,
        holders: impl Iterator<Item = &'a UnitRange>,
        (symbols, source_file): (&Symbols, &[u8]),
        frames: &mut Vec<Frame<'a>>,
    ) -> anyhow::Result<()> {
        let (mut answers, mut problem) = (Vec::new(), self.problem.as_ref());
        for range in holders {
            let (index, mut answer) = (self.index(range.unit, symbols), Vec::new());
            problem = index.problem.as_ref().or(problem);
            index
                .add_frames(&self.units, address, &mut answer)
                .with_context(|| describe_unit(&self.units, range.unit))?;
            let line = index.line_at(address).filter(|_| answer.is_empty());
            answer.extend(line.map(|_| Frame { function: None, location: line }));
            answers.push(answer);
        }
        let has_function =
            |answer: &Vec<Frame<'_>>| answer.last().is_some_and(|last| last.function.is_some());
        let is_in_source_file = |answer: &Vec<Frame<'_>>| {
            let file = answer.last().and_then(|last| last.location).map(|location| path_of(location.file));
            file.is_some_and(|file| !source_file.is_empty() && file.ends_with(path_of(source_file)))
        };
        answers.retain(|answer| !answer.is_empty());
        for is_better in [&has_function as &dyn Fn(&_) -> bool, &is_in_source_file] {
            if answers.iter().any(is_better) {
                answers.retain(is_better);
            }
        }
        answers.dedup();
        if let [only] = &answers[..] {
            frames.extend(only);
        }
        repeat(problem)
    }

    fn index(&self, unit: usize, symbols: &Symbols) -> &UnitIndex {
        self.indexes[unit].get_or_init(|| {
            let read = UnitIndex::read(&self.units, unit, &self.split, symbols, &mut self.paths.borrow_mut());
            Box::new(read.with_context(|| describe_unit(&self.units, unit)).unwrap_or_else(UnitIndex::failed))
        })
    }
}

fn repeat(problem: Option<&anyhow::Error>) -> anyhow::Result<()> {
    problem.map_or(Ok(()), |problem| Err(anyhow!("{problem:#}")))
}

fn describe_unit(units: &Units, unit: usize) -> String {
    format!(
        "{}: the unit at byte {} of .debug_info",
        units.file.source.path.display(),
        units.spans[unit].start
    )
}

/// The file that `dwz -m` has moved shared entries to. The link is a path and an id, in GNU's form or in DWARF 5's.
fn open_supplementary(loader: &mut Loader<'_>, file: &DebugFile) -> anyhow::Result<Option<Units>> {
    let link_of = |file: &DebugFile| {
        let (mut gnu, mut standard) = (file.whole(&file.alt_link)?, file.whole(&file.sup)?);
        if !gnu.is_empty() {
            return anyhow::Ok(Some((gnu.read_null_terminated_slice()?.to_vec(), gnu.to_vec())));
        }
        if standard.is_empty() {
            return Ok(None);
        }
        standard.skip(3)?;
        let path = standard.read_null_terminated_slice()?.to_vec();
        standard.skip_leb128()?;
        Ok(Some((path, standard.to_vec())))
    };
    let Some((path, id)) = link_of(file)? else { return Ok(None) };
    let path = path_of(&path);
    let moved_root = loader.debug_directory.zip(path.strip_prefix("/usr/lib/debug").ok());
    let candidates = [
        Some(file.source.path.canonicalize()?.with_file_name(path)),
        Some(file.source.path.with_file_name(path)),
        Some(path_of(&loader.path_by_build_id(&id)?).into()),
        moved_root.map(|(root, rest)| path_of(root).join(rest)),
    ];
    for candidate in candidates.into_iter().flatten() {
        let Ok(other) = DebugFile::open(loader, &candidate, "") else { continue };
        if other.build_id.as_deref() == Some(&id) || link_of(&other)?.is_some_and(|own| own.1 == id) {
            let (spans, _) = spans_in(&other);
            return Ok(Some(Units::new(other, spans)));
        }
    }
    bail!("{}, which has names that it shares with others, is missing or of another build", path.display())
}
