//! From a syntax tree to C++.

mod expressions;
mod names;
mod printer;
mod scope;
mod templates;
mod types;

use super::ast::{Id, Tree};
use printer::Printer;
use scope::Scope;

/// `None` if the tree makes no sense, or is too deep or too long in print.
pub fn print(tree: &Tree, root: Id, mangled_length: usize) -> Option<String> {
    let mut printer = Printer::new(tree, mangled_length);
    printer.node(root, &Scope::OUTERMOST)?;
    printer.finish()
}
