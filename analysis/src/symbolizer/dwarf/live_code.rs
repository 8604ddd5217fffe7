//! Tells the debug information of live code from that of code which the linker removed.
//!
//! A linker leaves a removed section's DWARF in place, as if the section were at address 0. Firmware has live code
//! there, and a large removed function reaches into any program's. So in a unit that has something at 0, whatever
//! starts within reach of 0 is believed only if the symbol table agrees.

use super::functions::Function;
use super::lines::Sequence;
use std::ops::Range;
use tracekit_core::symbols::{Kind, Symbols};

/// The most that a section of code is padded at its end.
const PADDING_BYTES: u64 = 16;

/// No removed section of a unit with this much code is longer, however its functions are aligned.
pub fn reach_of(code_bytes: u64) -> u64 {
    code_bytes.saturating_mul(16).saturating_add(4096)
}

pub fn is_live(function: &Function, name: Option<&[u8]>, symbols: &Symbols) -> bool {
    let Range { start, end } = function.range;
    let Some(symbol) = symbols.lookup(start) else { return start > 1 };
    let is_alias = |name| symbols.find(name).is_some_and(|alias| alias.start == start);
    let has_size = symbol.size == end - start || symbol.size_is_inferred && symbol.size > end - start;
    symbol.start == start
        && has_size
        && name.is_none_or(|name| is_name_of(name, symbol.name) || is_alias(name))
}

fn is_name_of(name: &[u8], symbol: &[u8]) -> bool {
    // The compiler adds such as `.cold` and `.constprop.0` to a symbol.
    let [name, symbol] =
        [name, symbol].map(|text| text.split(|&byte| byte == b'.').next().unwrap_or_default());
    let is_mangled = |text: &[u8]| text.starts_with(b"_Z");
    if !is_mangled(symbol) {
        return name == symbol;
    }
    if is_mangled(name) {
        // A constructor's variants are C1, C2 and so on, and a destructor's D0, D1 and so on.
        let is_alike =
            |at: usize| name[at] == symbol[at] || name[at].is_ascii_digit() && b"CD".contains(&name[at - 1]);
        return name.len() == symbol.len() && (1..name.len()).all(is_alike);
    }
    // A local C++ function has only its plain name in DWARF. Operators and the compiler's own have none to look for.
    let plain = name.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next().unwrap_or_default();
    let mangled = [plain.len().to_string().as_bytes(), plain].concat();
    matches!(plain, b"" | b"operator" | [b'_', b'_', ..])
        || symbol.windows(mangled.len()).any(|part| part == mangled)
}

/// What is known of a unit's functions. Each list is in order of their starts.
#[derive(Default)]
pub struct Verdicts {
    pub live: Vec<Function>,
    pub dead: Vec<Range<u64>>,
    /// The start of each live one that several sequences claim, and the line that declares it.
    pub declared_lines: Vec<(u64, u64)>,
}

impl Verdicts {
    /// Of sequences with one start, the one that is live.
    pub fn choose<'a>(&self, rivals: &'a [Sequence], symbols: &Symbols) -> Option<&'a Sequence> {
        let start = rivals.first()?.range.start;
        if self.live.binary_search_by_key(&start, |function| function.range.start).is_err() {
            return self.choose_without_function(rivals, symbols);
        }
        let declared = self.declared_lines.binary_search_by_key(&start, |known| known.0);
        let declared = declared.ok().map(|position| self.declared_lines[position].1);
        let padding = |sequence: &Sequence| {
            let inside =
                &self.live[..self.live.partition_point(|function| function.range.start < sequence.range.end)];
            inside
                .last()
                .and_then(|last| sequence.range.end.checked_sub(last.range.end))
                .filter(|&gap| gap < PADDING_BYTES)
        };
        let distance =
            |sequence: &Sequence| declared.map(|line| u64::from(sequence.first_line).wrapping_sub(line));
        rivals
            .iter()
            .min_by_key(|sequence| (padding(sequence).is_none(), distance(sequence), padding(sequence)))
    }

    /// Assembly has no entries for its functions, and Clang's line tables have none for those without inlined calls.
    fn choose_without_function<'a>(&self, rivals: &'a [Sequence], symbols: &Symbols) -> Option<&'a Sequence> {
        let start = rivals.first()?.range.start;
        let dead = &self.dead[self.dead.partition_point(|dead| dead.start < start)..];
        let dead = &dead[..dead.partition_point(|dead| dead.start == start)];
        let mut possible = rivals.iter().filter(|sequence| {
            rivals.len() > dead.len()
                && !dead.contains(&sequence.range)
                && (start > 1 || fits_symbols(&sequence.range, symbols))
        });
        possible.next().filter(|_| start > 1 || possible.next().is_none())
    }
}

fn fits_symbols(range: &Range<u64>, symbols: &Symbols) -> bool {
    let code_at = |address| symbols.lookup(address).filter(|symbol| symbol.kind == Kind::Code);
    code_at(range.start).is_some_and(|first| first.start == range.start)
        && code_at(range.end - 1).is_some_and(|last| last.start + (last.size - 1) == range.end - 1)
}
