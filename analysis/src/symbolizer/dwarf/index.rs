//! All that is kept of a unit: the functions and lines of its live code.

use super::functions::{Functions, Scope};
use super::lines::{Lines, Paths};
use super::live_code::{Verdicts, is_live, reach_of};
use super::section::Section;
use super::split::SplitFiles;
use super::unit::{Text, Unit};
use super::units::Units;
use crate::symbolizer::frame::{Frame, SourceLocation};
use std::rc::Rc;
use tracekit_core::symbols::Symbols;

#[derive(Default)]
pub struct UnitIndex {
    functions: Functions,
    lines: Lines,
    /// Where the names are, if the unit is split.
    split_strings: Option<Rc<Section>>,
    /// Why it is empty, or lacks its inlined calls.
    pub problem: Option<anyhow::Error>,
}

impl UnitIndex {
    pub fn failed(problem: anyhow::Error) -> Self {
        Self { problem: Some(problem), ..Self::default() }
    }

    pub fn read(
        units: &Units,
        position: usize,
        split: &SplitFiles,
        symbols: &Symbols,
        paths: &mut Paths,
    ) -> anyhow::Result<Self> {
        let ((own, root), mut index) = (units.read(position)?, Self::default());
        let split_unit = root.split_id.map(|id| split.unit(units, (&own, &root), id)).transpose();
        let split_unit = split_unit.map_err(|error| index.problem = Some(error)).ok().flatten();
        let unit = split_unit.as_ref().unwrap_or(&own);
        index.split_strings = split_unit.as_ref().map(|unit| unit.file.str.clone());
        index.functions = Functions::read(unit, &units.file.code)?;
        let call_files = index.functions.scopes.iter().map(|scope| scope.call_file);
        index.lines = Lines::read(units, (&own, &root), call_files, paths)?;
        index.keep_live_code(units, unit, symbols)?;
        Ok(index)
    }

    /// Of identical functions that the linker has folded into one, it keeps the first, with its own lines.
    fn keep_live_code(&mut self, units: &Units, unit: &Unit, symbols: &Symbols) -> anyhow::Result<()> {
        let has_removed_code = self.functions.has_function_at_zero || self.lines.has_sequence_at_zero;
        let (reach, header) =
            (if has_removed_code { reach_of(self.functions.code_bytes) } else { 0 }, unit.header()?);
        let (mut verdicts, sequences) = (Verdicts::default(), &self.lines.sequences);
        for function in &self.functions.functions {
            let start = function.range.start;
            // Only gold leaves a removed function at its offset in its section, where it may fit another's symbol.
            let name = || match start <= 1 || units.file.is_linked_by_gold {
                true => self.name(units, self.functions.scope_of(function)),
                false => Ok(None),
            };
            if start < reach && !is_live(function, name()?, symbols) {
                verdicts.dead.push(function.range.clone());
            } else if verdicts.live.last().is_none_or(|last| last.range.start != start) {
                let second =
                    sequences.get(sequences.partition_point(|sequence| sequence.range.start < start) + 1);
                if second.is_some_and(|second| second.range.start == start) {
                    let naming = unit.naming(&header, function.offset as usize)?;
                    let elsewhere =
                        if self.split_strings.is_some() { Text::Missing } else { naming.elsewhere };
                    verdicts.declared_lines.extend(
                        naming.line.or(units.name_elsewhere(elsewhere)?.line).map(|line| (start, line)),
                    );
                }
                verdicts.live.push(function.clone());
            }
        }
        let by_start = sequences.chunk_by(|a, b| a.range.start == b.range.start);
        let chosen = by_start.filter_map(|rivals| verdicts.choose(rivals, symbols)).cloned().collect();
        (self.lines.sequences, self.functions.functions) = (chosen, verdicts.live);
        Ok(())
    }

    fn name<'a>(&'a self, units: &'a Units, scope: &Scope) -> anyhow::Result<Option<&'a [u8]>> {
        let name = match (self.functions.name(scope), &self.split_strings) {
            (Ok(name), _) => Some(name),
            (Err(Text::InStr(offset)), Some(strings)) => Some(strings.string(offset)?),
            (Err(_), Some(_)) => None,
            (Err(text), None) => units.string(text)?,
        };
        Ok(name.filter(|name| !name.is_empty()))
    }

    fn location(&self, (file, line): (u32, u32)) -> Option<SourceLocation<'_>> {
        Some(SourceLocation { file: self.lines.path(file)?, line })
    }

    pub fn line_at(&self, address: u64) -> Option<SourceLocation<'_>> {
        self.location(self.lines.at(address)?)
    }

    /// Adds the innermost inlined call first, and nothing if no function has the address. A name that cannot be read is
    /// left out, and returned as the error.
    pub fn add_frames<'a>(
        &'a self,
        units: &'a Units,
        address: u64,
        frames: &mut Vec<Frame<'a>>,
    ) -> anyhow::Result<()> {
        let (mut location, mut outcome) = (self.line_at(address), Ok(()));
        for scope in self.functions.scopes_at(address) {
            let function = self.name(units, scope).map_err(|error| outcome = Err(error)).ok().flatten();
            frames.push(Frame { function, location });
            location = self.location((scope.call_file, scope.call_line));
        }
        outcome
    }
}
