//! The printer's state and output. `None` always means that the name stays mangled.

use super::scope::Scope;
use crate::symbolizer::demangle::ast::{Id, List, Node, Tree};
use crate::symbolizer::demangle::budget::Budget;

/// Substitutions can double the output every few bytes, so it is limited both by the mangled length and outright.
const MAX_GROWTH: usize = 1024;
const MAX_OUTPUT: usize = 1 << 20;

pub struct Printer<'t> {
    pub tree: &'t Tree<'t>,
    pub output: String,
    pub budget: Budget,
    /// Where an empty pack last left out its comma.
    pub dropped_comma: usize,
    limit: usize,
}

impl<'t> Printer<'t> {
    pub fn new(tree: &'t Tree<'t>, mangled_length: usize) -> Self {
        let limit = (MAX_GROWTH * mangled_length).min(MAX_OUTPUT);
        Self {
            tree,
            output: String::with_capacity(2 * mangled_length + 32),
            budget: Budget::new(limit),
            dropped_comma: 0,
            limit,
        }
    }

    pub fn finish(self) -> Option<String> {
        (self.output.len() <= self.limit).then_some(self.output)
    }

    pub fn text(&mut self, text: &str) -> Option<()> {
        self.output.push_str(text);
        (self.output.len() <= self.limit).then_some(())
    }

    pub fn number(&mut self, before: &str, number: impl Into<u64>, after: &str) -> Option<()> {
        self.output.push_str(before);
        self.output.push_str(itoa::Buffer::new().format(number.into()));
        self.text(after)
    }

    pub fn last(&self) -> u8 {
        self.output.as_bytes().last().copied().unwrap_or(0)
    }

    /// Takes back the output from `start` on. It is charged for, since the limit on length no longer counts it.
    pub fn retract(&mut self, start: usize) -> Option<()> {
        self.budget.spend((self.output.len() - start) / 16)?;
        self.output.truncate(start);
        self.dropped_comma = 0;
        Some(())
    }

    pub fn node(&mut self, id: Id, scope: &Scope) -> Option<()> {
        let node = self.tree.node(id);
        if let Node::Identifier(text) | Node::Builtin(text) = node {
            return self.text(text);
        }
        self.budget.enter()?;
        let printed = match *node {
            Node::Nested { scope: outer, name } => self.joined(outer, "::", name, scope),
            Node::Template { name, arguments } => self.template(name, arguments, scope),
            Node::Function { name, ref signature } => self.function(name, signature, true, scope),
            Node::Local { function, name } => self.local_name(function, name, scope),
            Node::TemplateParameter(index) => self.template_parameter(id, index, scope),
            Node::Pack(elements) => self.list(elements, scope),
            Node::Expansion(pattern) => self.expansion(pattern, scope),
            Node::Qualified(..)
            | Node::Modified { .. }
            | Node::Pointer(_)
            | Node::Reference { .. }
            | Node::MemberPointer { .. }
            | Node::Array { .. }
            | Node::FunctionType { .. } => self.declarator(id, scope),
            Node::Literal { .. }
            | Node::FunctionParameter(_)
            | Node::Keyword(..)
            | Node::Global(_)
            | Node::Prefix(..)
            | Node::Postfix(..)
            | Node::Binary(..)
            | Node::Subscript(..)
            | Node::Conditional(..)
            | Node::Call(..)
            | Node::Cast { .. }
            | Node::NamedCast { .. }
            | Node::Parenthesized(_)
            | Node::Braced(..)
            | Node::New { .. }
            | Node::Fold { .. }
            | Node::SizeofPack(_)
            | Node::FieldDesignator { .. }
            | Node::IndexDesignator { .. } => self.expression(node, scope),
            _ => self.name(node, scope),
        };
        self.budget.leave();
        printed
    }

    pub fn between(&mut self, before: &str, id: Id, after: &str, scope: &Scope) -> Option<()> {
        self.output.push_str(before);
        self.node(id, scope)?;
        self.text(after)
    }

    pub fn joined(&mut self, left: Id, separator: &str, right: Id, scope: &Scope) -> Option<()> {
        self.node(left, scope)?;
        self.output.push_str(separator);
        self.node(right, scope)
    }

    /// Prints items with commas between them. An empty pack is no item.
    pub fn list(&mut self, list: List, scope: &Scope) -> Option<()> {
        let start = self.output.len();
        for &item in self.tree.list(list) {
            let end = self.output.len();
            if end > start {
                self.output.push_str(", ");
            }
            self.node(item, scope)?;
            if end > start && self.output.len() == end + 2 {
                self.output.truncate(end);
                self.dropped_comma = end;
            }
        }
        Some(())
    }

    pub fn list_between(&mut self, before: &str, list: List, after: &str, scope: &Scope) -> Option<()> {
        self.output.push_str(before);
        self.list(list, scope)?;
        self.text(after)
    }
}
