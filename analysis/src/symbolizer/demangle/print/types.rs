//! Declarators and functions.
//!
//! C++ writes a type around the name that it declares, as in `int (*name)[2]`. A type is therefore printed in two
//! halves: `open` writes what precedes the name, and `close` what follows it.

use super::printer::Printer;
use super::scope::Scope;
use crate::symbolizer::demangle::ast::{Id, List, Node, Qualifiers, Signature, Tree};

/// What the first half of a type leaves to be done.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// There is no second half.
    Complete,
    /// A pointer to one of these two needs parentheses.
    Function,
    Array,
    /// A parenthesis is open.
    Parenthesized,
}

/// What was applied to a type, as far as its second half is concerned.
#[derive(Clone, Copy, PartialEq)]
enum Applied {
    Nothing,
    /// Or anything else that puts a function or an array in parentheses.
    Pointer,
    Array,
}

const CV: [(Qualifiers, &str); 3] =
    [(Qualifiers::CONST, " const"), (Qualifiers::VOLATILE, " volatile"), (Qualifiers::RESTRICT, " restrict")];

impl Printer<'_> {
    pub fn declarator(&mut self, id: Id, scope: &Scope) -> Option<()> {
        match self.open(id, Qualifiers::NONE, scope)? {
            Shape::Complete => Some(()),
            _ => self.close(id, Applied::Nothing, scope),
        }
    }

    pub fn function(
        &mut self,
        name: Id,
        signature: &Signature,
        show_result: bool,
        scope: &Scope,
    ) -> Option<()> {
        let inner = &scope.enter(self.tree.template_arguments(name));
        let result = signature.result.filter(|_| show_result);
        let shape = result.map_or(Some(Shape::Complete), |result| self.open_result(result, inner))?;
        self.node(name, scope)?;
        self.parameters(signature.parameters, signature.qualifiers, None, inner)?;
        match result {
            Some(result) if shape != Shape::Complete => self.close(result, Applied::Nothing, inner),
            _ => Some(()),
        }
    }

    /// `outer` holds the qualifiers that the caller will add, which a template argument must not repeat.
    fn open(&mut self, id: Id, outer: Qualifiers, scope: &Scope) -> Option<Shape> {
        self.budget.enter()?;
        let (id, scope) = self.resolve(id, scope)?;
        let shape = match *self.tree.node(id) {
            Node::Qualified(base, qualifiers) => self.open_qualified(base, qualifiers, outer, scope),
            Node::Pointer(target) => self.open_pointer(target, "*", scope),
            Node::Reference { target, rvalue } => self.open_reference(target, rvalue, scope),
            Node::MemberPointer { class, member } => self.open_member_pointer(class, member, scope),
            Node::Modified { base, modifier } => self.open_modified(base, modifier, scope),
            Node::Array { element, .. } => self.open(element, outer, scope).map(|_| Shape::Array),
            Node::FunctionType { signature, .. } => {
                self.open_result(signature.result?, scope).map(|_| Shape::Function)
            }
            // A whole pack is not a type.
            Node::Pack(_) if id != Tree::NOTHING => None,
            _ => self.node(id, scope).map(|()| Shape::Complete),
        };
        self.budget.leave();
        shape
    }

    fn open_result(&mut self, result: Id, scope: &Scope) -> Option<Shape> {
        let shape = self.open(result, Qualifiers::NONE, scope)?;
        if shape == Shape::Complete {
            self.output.push(' ');
        }
        Some(shape)
    }

    fn open_qualified(
        &mut self,
        base: Id,
        own: Qualifiers,
        outer: Qualifiers,
        scope: &Scope,
    ) -> Option<Shape> {
        let mut shape = self.open(base, outer.with(own), scope)?;
        if shape == Shape::Function {
            shape = self.open_parenthesis(shape, true);
        }
        self.cv_qualifiers(own.without(outer));
        Some(shape)
    }

    fn open_pointer(&mut self, target: Id, symbol: &str, scope: &Scope) -> Option<Shape> {
        let shape = self.open(target, Qualifiers::NONE, scope)?;
        let shape = self.open_parenthesis(shape, self.last() != b'*');
        self.text(symbol).map(|()| shape)
    }

    fn open_reference(&mut self, target: Id, rvalue: bool, scope: &Scope) -> Option<Shape> {
        let (target, rvalue, scope) = self.collapse(target, rvalue, scope)?;
        self.open_pointer(target, if rvalue { "&&" } else { "&" }, scope)
    }

    /// A reference to a reference is one reference, and an rvalue reference only if both are.
    fn collapse<'s>(
        &mut self,
        mut target: Id,
        mut rvalue: bool,
        mut scope: &'s Scope<'s>,
    ) -> Option<(Id, bool, &'s Scope<'s>)> {
        loop {
            (target, scope) = self.resolve(target, scope)?;
            let Node::Reference { target: inner, rvalue: inner_rvalue } = *self.tree.node(target) else {
                return Some((target, rvalue, scope));
            };
            self.budget.spend(1)?;
            (target, rvalue) = (inner, rvalue && inner_rvalue);
        }
    }

    fn open_member_pointer(&mut self, class: Id, member: Id, scope: &Scope) -> Option<Shape> {
        let shape = self.open(member, Qualifiers::NONE, scope)?;
        let shape = self.open_parenthesis(shape, true);
        self.between(if self.last() == b'(' { "" } else { " " }, class, "::*", scope).map(|()| shape)
    }

    fn open_modified(&mut self, base: Id, modifier: Id, scope: &Scope) -> Option<Shape> {
        let shape = self.open(base, Qualifiers::NONE, scope)?;
        let shape = self.open_parenthesis(shape, true);
        self.between(" ", modifier, "", scope).map(|()| shape)
    }

    fn open_parenthesis(&mut self, shape: Shape, spaced: bool) -> Shape {
        match shape {
            Shape::Complete | Shape::Parenthesized => return shape,
            Shape::Function if !spaced || self.last() == b' ' => self.output.push('('),
            Shape::Function | Shape::Array => self.output.push_str(" ("),
        }
        Shape::Parenthesized
    }

    fn close(&mut self, id: Id, applied: Applied, scope: &Scope) -> Option<()> {
        self.budget.enter()?;
        let (id, scope) = self.resolve(id, scope)?;
        let closed = match *self.tree.node(id) {
            Node::Qualified(base, _) => {
                let (base, scope) = self.resolve(base, scope)?;
                let is_function = matches!(self.tree.node(base), Node::FunctionType { .. });
                self.close(base, if is_function { Applied::Pointer } else { applied }, scope)
            }
            Node::Pointer(target)
            | Node::Reference { target, .. }
            | Node::MemberPointer { member: target, .. }
            | Node::Modified { base: target, .. } => self.close(target, Applied::Pointer, scope),
            Node::Array { element, length } => self.close_array(element, length, applied, scope),
            Node::FunctionType { ref signature, exceptions } => {
                self.close_function(signature, exceptions, applied, scope)
            }
            _ => Some(()),
        };
        self.budget.leave();
        closed
    }

    fn close_array(
        &mut self,
        element: Id,
        length: Option<Id>,
        applied: Applied,
        scope: &Scope,
    ) -> Option<()> {
        if applied == Applied::Pointer {
            self.output.push(')');
        }
        self.output.push_str(if applied == Applied::Array { "[" } else { " [" });
        if let Some(length) = length {
            self.node(length, scope)?;
        }
        self.output.push(']');
        self.close(element, Applied::Array, scope)
    }

    fn close_function(
        &mut self,
        signature: &Signature,
        exceptions: Option<Id>,
        applied: Applied,
        scope: &Scope,
    ) -> Option<()> {
        if applied == Applied::Pointer {
            self.output.push(')');
        }
        self.parameters(signature.parameters, signature.qualifiers, exceptions, scope)?;
        self.close(signature.result?, Applied::Nothing, scope)
    }

    /// The parameters of a function, and what follows them.
    fn parameters(
        &mut self,
        types: List,
        qualifiers: Qualifiers,
        exceptions: Option<Id>,
        scope: &Scope,
    ) -> Option<()> {
        let opening = if qualifiers.has(Qualifiers::EXPLICIT_OBJECT) { "(this " } else { "(" };
        self.list_between(opening, types, ")", scope)?;
        if qualifiers.has(Qualifiers::TRANSACTION_SAFE) {
            self.output.push_str(" transaction_safe");
        }
        if let Some(exceptions) = exceptions {
            self.between(" ", exceptions, "", scope)?;
        }
        self.cv_qualifiers(qualifiers);
        if qualifiers.has(Qualifiers::LVALUE) {
            self.output.push_str(" &");
        } else if qualifiers.has(Qualifiers::RVALUE) {
            self.output.push_str(" &&");
        }
        Some(())
    }

    fn cv_qualifiers(&mut self, qualifiers: Qualifiers) {
        for (qualifier, spelling) in CV {
            if qualifiers.has(qualifier) {
                self.output.push_str(spelling);
            }
        }
    }
}
