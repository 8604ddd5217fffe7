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
        if index.functions.has_function_at_zero || index.lines.has_sequence_at_zero {
            index.drop_removed_code(units, unit, symbols)?;
        }
        // Identical functions that the linker has folded into one are all still described.
        index.functions.functions.dedup_by_key(|function| function.range.start);
        index.lines.sequences.dedup_by_key(|sequence| sequence.range.start);
        Ok(index)
    }

    fn drop_removed_code(&mut self, units: &Units, unit: &Unit, symbols: &Symbols) -> anyhow::Result<()> {
        let (reach, header) = (reach_of(self.functions.code_bytes), unit.header()?);
        let (mut live, mut lines, mut dead_starts) = (Vec::new(), Vec::new(), Vec::new());
        for function in &self.functions.functions {
            let start = function.range.start;
            if start < reach
                && !is_live(function, self.name(units, self.functions.scope_of(function))?, symbols)
            {
                dead_starts.push(start);
                continue;
            }
            if start < reach {
                let naming = unit.naming(&header, function.offset as usize)?;
                let elsewhere = if self.split_strings.is_some() { Text::Missing } else { naming.elsewhere };
                lines.push((start, naming.line.or(units.name_elsewhere(elsewhere)?.line)));
            }
            live.push(function.clone());
        }
        let verdicts = Verdicts { live: &live, lines, dead_starts };
        let by_start = self.lines.sequences.chunk_by(|a, b| a.range.start == b.range.start);
        let chosen = by_start.filter_map(|rivals| {
            if rivals[0].range.start < reach { verdicts.choose(rivals, symbols) } else { rivals.first() }
        });
        (self.lines.sequences, self.functions.functions) = (chosen.cloned().collect(), live);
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
