//! From a mangled name to its syntax tree, by the grammar in section 5.1 of the Itanium C++ ABI.

mod expressions;
mod names;
mod operators;
mod parser;
mod plausibility;
mod symbols;
mod templates;
mod types;
mod unresolved;

use super::ast::{Id, Tree};
use parser::{Dialect, Parser};
use plausibility::is_plausible;

/// Far longer than real names. It keeps the indices of the tree within 32 bits.
const MAX_LENGTH: usize = 1 << 18;

/// Parses the text after `_Z`, and returns what `spell` makes of its tree.
///
/// A name with a form on which compilers differ is read each way. Usually only one reading makes sense, or all come out
/// the same. Otherwise there is no telling which is right, and the result is `None`.
pub fn parse(mangled: &str, spell: impl Fn(&Tree, Id) -> Option<String>) -> Option<String> {
    if mangled.len() > MAX_LENGTH {
        return None;
    }
    let (mut clang_differs, mut old_gcc_differs) = (false, false);
    let mut readings = [Dialect::Gcc, Dialect::Clang, Dialect::OldGcc].into_iter().filter_map(|dialect| {
        if (dialect == Dialect::Clang && !clang_differs) || (dialect == Dialect::OldGcc && !old_gcc_differs) {
            return None;
        }
        let mut parser = Parser::new(mangled, dialect);
        let root = parser.symbol();
        clang_differs |= parser.clang_differs;
        old_gcc_differs |= !parser.variables.is_empty();
        if (clang_differs || old_gcc_differs) && !is_plausible(&parser.tree, &parser.variables) {
            return None;
        }
        spell(&parser.tree, root?)
    });
    let first = readings.next()?;
    readings.all(|other| other == first).then_some(first)
}
