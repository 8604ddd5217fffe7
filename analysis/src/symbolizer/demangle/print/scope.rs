//! What template parameters stand for at one place in a name.
//!
//! Compilers substitute a template parameter by its position alone. The `T_` of one function can thus come back, through
//! a substitution, as the `T_` of another, and takes its meaning from where it is used and not from where it was read.

use std::cell::Cell;

use crate::symbolizer::demangle::ast::List;

#[derive(Clone, Copy)]
pub enum Binding<'s> {
    None,
    /// The arguments of a function template, and the scope that they were written in.
    Arguments(List, &'s Scope<'s>),
    /// A lambda's signature, with the parameters that it declares. Any further ones are `auto`.
    Lambda(List),
}

/// One pass over the pattern of a pack expansion.
pub struct Expansion {
    pub index: usize,
    /// Known once the pattern has met a pack.
    pub length: Cell<Option<usize>>,
}

#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub binding: Binding<'s>,
    pub expansion: Option<&'s Expansion>,
}

impl<'s> Scope<'s> {
    pub const OUTERMOST: Self = Self::new(Binding::None);

    pub const fn new(binding: Binding<'s>) -> Self {
        Self { binding, expansion: None }
    }

    /// The scope inside a function or operator that has these template arguments, if it has any.
    pub fn enter(&'s self, arguments: Option<List>) -> Self {
        arguments.map_or(*self, |arguments| Self::new(Binding::Arguments(arguments, self)))
    }
}
