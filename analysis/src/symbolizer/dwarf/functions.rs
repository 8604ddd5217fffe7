//! A unit's functions and the calls that were inlined into them.

use super::unit::{Extent, Header, Text, Unit};
use anyhow::{Context, ensure};
use foldhash::HashMap;
use gimli::{Abbreviation, Reader, UnitOffset, constants as dw};
use std::ops::Range;

const NONE: u32 = u32::MAX;

/// A function, or a call that was inlined.
#[derive(Clone, Copy)]
pub struct Scope {
    parent: u32,
    name: u32,
    pub call_file: u32,
    pub call_line: u32,
}

/// One stretch of a function's code. A function with a cold part has two.
#[derive(Clone)]
pub struct Function {
    pub range: Range<u64>,
    /// Its entry in the unit.
    pub offset: u32,
    scope: u32,
    /// Positions in `Functions::inlined`.
    inlined: Range<u32>,
}

/// It is searched only within its function, so the low half of an address is enough.
#[derive(Clone, Copy)]
struct InlinedRange {
    start: u32,
    len: u32,
    scope: u32,
}

#[derive(Default)]
pub struct Functions {
    pub functions: Vec<Function>,
    pub scopes: Vec<Scope>,
    /// In the order of their entries, so a call comes after those around it.
    inlined: Vec<InlinedRange>,
    names: Vec<Text>,
    /// Copies of the names that were in the unit itself, each with its NUL. `Text::InUnit` counts from here.
    own_names: Vec<u8>,
    /// The bytes of code of all functions, removed ones included.
    pub code_bytes: u64,
    /// Whether a function is at address 0, where linkers put those that they remove.
    pub has_function_at_zero: bool,
}

impl Functions {
    /// Functions that do not start in `code` are left out.
    pub fn read(unit: &Unit, code: &[Range<u64>]) -> anyhow::Result<Self> {
        let (header, table, (open, names_by_offset)) = (unit.header()?, Self::default(), Default::default());
        ensure!(u32::try_from(unit.bytes.len()).is_ok(), "a unit is over 4 GiB");
        let mut scan = Scan { unit, header, code, table, open, names_by_offset };
        scan.run()?;
        let mut table = scan.table;
        table.functions.sort_by_key(|function| function.range.start);
        table.functions.shrink_to_fit();
        table.scopes.shrink_to_fit();
        table.inlined.shrink_to_fit();
        table.names.shrink_to_fit();
        Ok(table)
    }

    /// The innermost inlined call at `address` first, and last the function. Empty if none has it.
    pub fn scopes_at(&self, address: u64) -> impl Iterator<Item = &Scope> {
        let earlier =
            &self.functions[..self.functions.partition_point(|function| function.range.start <= address)];
        let function = earlier.last().filter(|function| function.range.contains(&address));
        let innermost = function.map(|function| {
            let ranges =
                self.inlined[function.inlined.start as usize..function.inlined.end as usize].iter().rev();
            let mut holders = ranges.filter(|range| (address as u32).wrapping_sub(range.start) < range.len);
            // The ranges of a nested function are among them.
            let own = holders.find(|range| self.chain(range.scope).last() == Some(function.scope));
            own.map_or(function.scope, |range| range.scope)
        });
        self.chain(innermost.unwrap_or(NONE)).map(|scope| &self.scopes[scope as usize])
    }

    fn chain(&self, innermost: u32) -> impl Iterator<Item = u32> {
        let known = |scope: u32| (scope != NONE).then_some(scope);
        std::iter::successors(known(innermost), move |&scope| known(self.scopes[scope as usize].parent))
    }

    pub fn scope_of(&self, function: &Function) -> &Scope {
        &self.scopes[function.scope as usize]
    }

    /// The name itself, or else where it is.
    pub fn name(&self, scope: &Scope) -> Result<&[u8], Text> {
        match self.names[scope.name as usize] {
            Text::InUnit(at) => {
                Ok(self.own_names[at as usize..].split(|&byte| byte == 0).next().unwrap_or_default())
            }
            elsewhere => Err(elsewhere),
        }
    }
}

/// What to do with the entries of one abbreviation. Nearly all are passed over, most by their known size.
#[derive(Clone, Copy)]
enum Action {
    SkipBytes(u32),
    SkipAttributes,
    ReadFunction,
    ReadInlinedCall,
}

fn action_for(abbreviation: &Abbreviation, header: &Header<'_>) -> Action {
    let specifications = abbreviation.attributes().iter();
    let has_code =
        || specifications.clone().any(|it| matches!(it.name(), dw::DW_AT_low_pc | dw::DW_AT_ranges));
    match abbreviation.tag() {
        dw::DW_TAG_subprogram if has_code() => Action::ReadFunction,
        dw::DW_TAG_inlined_subroutine => Action::ReadInlinedCall,
        _ => {
            let size = specifications.map(|specification| specification.size(header)).sum::<Option<usize>>();
            size.and_then(|size| size.try_into().ok()).map_or(Action::SkipAttributes, Action::SkipBytes)
        }
    }
}

/// A function or call whose children are being read.
struct Open {
    depth: isize,
    /// `NONE` in a function that is left out.
    scope: u32,
    functions: Range<usize>,
}

struct Scan<'a> {
    unit: &'a Unit,
    header: Header<'a>,
    code: &'a [Range<u64>],
    table: Functions,
    open: Vec<Open>,
    names_by_offset: HashMap<usize, u32>,
}

impl Scan<'_> {
    fn run(&mut self) -> anyhow::Result<()> {
        const MOST_CACHED_CODES: usize = 1 << 16;
        let (unit, bytes) = (self.unit, &*self.unit.bytes);
        let (mut offset, mut depth, mut actions) = (self.header.header_size(), 0, Vec::new());
        while let Some(rest @ [_, ..]) = bytes.get(offset..) {
            let mut rest = unit.file.slice(rest);
            let code = rest.read_uleb128()?;
            let attributes_at = bytes.len() - rest.len();
            if code == 0 {
                (offset, depth) = (attributes_at, depth - 1);
                self.close_down_to(depth);
                continue;
            }
            let (action, abbreviation) = match actions.get(code as usize) {
                Some(&Some(known)) => known,
                _ => {
                    let abbreviation =
                        unit.abbreviations.get(code).context("an entry has no abbreviation")?;
                    let found = (action_for(abbreviation, &self.header), abbreviation);
                    if code < MOST_CACHED_CODES as u64 {
                        actions.resize(actions.len().max(code as usize + 1), None);
                        actions[code as usize] = Some(found);
                    }
                    found
                }
            };
            let is_in_function = || self.open.last().is_some_and(|open| open.scope != NONE);
            offset = match action {
                Action::SkipBytes(size) => attributes_at + size as usize,
                Action::ReadFunction => self.read_scope(abbreviation, (offset, attributes_at), depth)?,
                Action::ReadInlinedCall if is_in_function() => {
                    self.read_scope(abbreviation, (offset, attributes_at), depth)?
                }
                _ if abbreviation.attributes().is_empty() => attributes_at,
                _ => {
                    let mut entries =
                        self.header.entries_raw(&unit.abbreviations, Some(UnitOffset(attributes_at)))?;
                    entries.skip_attributes(abbreviation.attributes())?;
                    entries.next_offset().0
                }
            };
            depth += isize::from(abbreviation.has_children());
        }
        self.close_down_to(isize::MIN);
        Ok(())
    }

    #[inline]
    fn close_down_to(&mut self, depth: isize) {
        while let Some(open) = self.open.pop_if(|open| open.depth >= depth) {
            let end = self.table.inlined.len() as u32;
            self.table.functions[open.functions].iter_mut().for_each(|function| function.inlined.end = end);
        }
    }

    /// Returns the offset of the next entry.
    fn read_scope(
        &mut self,
        abbreviation: &Abbreviation,
        offsets: (usize, usize),
        depth: isize,
    ) -> anyhow::Result<usize> {
        let (unit, (offset, attributes_at)) = (self.unit, offsets);
        let mut entries = self.header.entries_raw(&unit.abbreviations, Some(UnitOffset(attributes_at)))?;
        let (mut extent, mut origin) = (Extent::default(), Ok(offset));
        let mut scope = Scope { parent: NONE, name: 0, call_file: NONE, call_line: 0 };
        let is_function = abbreviation.tag() == dw::DW_TAG_subprogram;
        for &specification in abbreviation.attributes() {
            let attribute = entries.read_attribute(specification)?;
            let number = || attribute.udata_value().and_then(|number| u32::try_from(number).ok());
            match specification.name() {
                dw::DW_AT_abstract_origin if !is_function => origin = unit.reference(attribute.raw_value()),
                dw::DW_AT_call_file => scope.call_file = number().unwrap_or(NONE),
                dw::DW_AT_call_line => scope.call_line = number().unwrap_or(0),
                _ => extent.note(&attribute),
            }
        }
        let (next, table) = (entries.next_offset().0, &mut self.table);
        let (mut index, first_function) = (table.scopes.len() as u32, table.functions.len());
        if is_function {
            let inlined = table.inlined.len() as u32..table.inlined.len() as u32;
            unit.ranges(&extent, |range| {
                table.code_bytes = table.code_bytes.saturating_add(range.end - range.start);
                table.has_function_at_zero |= range.start <= 1;
                if self.code.iter().any(|code| code.contains(&range.start)) {
                    table.functions.push(Function {
                        range,
                        offset: offset as u32,
                        scope: index,
                        inlined: inlined.clone(),
                    });
                }
            })?;
            index = if table.functions.len() > first_function { index } else { NONE };
        } else {
            scope.parent = self.open.last().map_or(NONE, |open| open.scope);
            unit.ranges(&extent, |Range { start, end }| {
                table.inlined.push(InlinedRange {
                    start: start as u32,
                    len: (end - start) as u32,
                    scope: index,
                });
            })?;
        }
        // Entries may share a list, so a corrupt file could otherwise ask for any amount of memory.
        let most_ranges = 4 * unit.bytes.len() + (1 << 20);
        ensure!(table.inlined.len() + table.functions.len() < most_ranges, "a unit has too many ranges");
        if abbreviation.has_children() {
            self.open.push(Open { depth, scope: index, functions: first_function..table.functions.len() });
        }
        if index != NONE {
            scope.name = self.name_of(origin)?;
            self.table.scopes.push(scope);
        }
        Ok(next)
    }

    fn name_of(&mut self, entry: Result<usize, Text>) -> anyhow::Result<u32> {
        let index = self.table.names.len() as u32;
        let mut text = match entry {
            Ok(offset) => match *self.names_by_offset.entry(offset).or_insert(index) {
                known if known != index => return Ok(known),
                _ => {
                    let naming = self.unit.naming(&self.header, offset)?;
                    let by_merit = [naming.linkage_name, naming.elsewhere, naming.name];
                    by_merit.into_iter().find(|&text| text != Text::Missing).unwrap_or_default()
                }
            },
            Err(elsewhere) => elsewhere,
        };
        if let Text::InUnit(offset) = text {
            text = Text::InUnit(self.table.own_names.len() as u64);
            self.table.own_names.extend(self.unit.string_at(offset).iter().chain(&[0]));
        }
        self.table.names.push(text);
        Ok(index)
    }
}
