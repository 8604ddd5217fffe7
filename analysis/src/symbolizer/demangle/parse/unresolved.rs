//! Names in expressions that depend on template parameters, such as `A<T>::value`.
//!
//! ```text
//! GCC    "sr" type base-name
//! Clang  "sr" type base-name                  where the type is a template parameter or a decltype
//!        "srN" type simple-id+ "E" base-name  likewise
//!        "sr" simple-id+ "E" base-name
//! ```
//!
//! The parts of a type are candidates for substitution and simple ids are not, so the two number what follows differently.

use super::parser::{Dialect, Parser};
use crate::symbolizer::demangle::ast::{Id, Node};

impl Parser<'_> {
    pub fn unresolved_name(&mut self) -> Option<Id> {
        let scope = if self.eat_pair(b"sr") { Some(self.unresolved_scope()?) } else { None };
        let name = if self.eat_pair(b"dn") {
            let class = if self.peek().is_ascii_digit() { self.simple_id() } else { self.type_() }?;
            let name = self.add(Node::Destructor(class));
            scope.map_or(name, |scope| self.add(Node::Nested { scope, name }))
        } else {
            self.eat_pair(b"on");
            self.component(scope)?
        };
        self.maybe_template(name)
    }

    fn unresolved_scope(&mut self) -> Option<Id> {
        if !self.peek().is_ascii_digit() && !self.at_member_of_parameter() {
            return self.type_();
        }
        self.clang_differs = true;
        if self.dialect != Dialect::Clang {
            return self.type_();
        }
        let mut scope = if self.eat(b'N') { self.type_() } else { self.simple_id() }?;
        while !self.eat(b'E') {
            let name = self.component(Some(scope))?;
            scope = self.maybe_template(name)?;
        }
        Some(scope)
    }

    /// Whether an `N` follows, and then a template parameter or a decltype. Clang also writes the whole type where it has
    /// put one in a parameter's place, so a second `N` counts too, and any other `N` starts a type.
    fn at_member_of_parameter(&mut self) -> bool {
        match self.peek_pair() {
            [b'N', b'T' | b'D' | b'N'] => true,
            [b'N', b'S'] if !self.peek_at(2).is_ascii_lowercase() => {
                let start = self.position;
                self.position += 1;
                let first = self.substitution();
                self.position = start;
                first.is_some_and(|id| {
                    matches!(
                        self.tree.node(id),
                        Node::TemplateParameter(_) | Node::Unprintable | Node::Keyword(..)
                    )
                })
            }
            _ => false,
        }
    }

    pub fn simple_id(&mut self) -> Option<Id> {
        let name = self.source_name()?;
        self.maybe_template(name)
    }
}
