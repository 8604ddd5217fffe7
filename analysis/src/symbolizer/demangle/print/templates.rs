//! Template arguments, the parameters that refer to them, and packs.

use std::cell::Cell;

use super::printer::Printer;
use super::scope::{Binding, Expansion, Scope};
use crate::symbolizer::demangle::ast::{Id, List, Node, Tree};

impl Printer<'_> {
    pub fn template(&mut self, name: Id, arguments: List, scope: &Scope) -> Option<()> {
        match *self.tree.node(name) {
            // The type of a conversion operator is in terms of the arguments that follow it.
            Node::Nested { scope: class, name }
                if matches!(self.tree.node(self.tree.unqualified(name)), Node::Conversion(_)) =>
            {
                self.between("", class, "::", scope)
                    .and_then(|()| self.node(name, &scope.enter(Some(arguments))))
            }
            _ => self.node(name, scope),
        }?;
        self.output.push_str(if self.last() == b'<' { " <" } else { "<" });
        self.list(arguments, scope)?;
        // c++filt writes `> >`, except after an empty pack.
        let after_empty_pack = self.dropped_comma == self.output.len();
        self.text(if self.last() == b'>' && !after_empty_pack { " >" } else { ">" })
    }

    /// Follows template parameters to their arguments, and a pack to the element that is being expanded.
    pub fn resolve<'s>(&mut self, mut id: Id, mut scope: &'s Scope<'s>) -> Option<(Id, &'s Scope<'s>)> {
        while let (&Node::TemplateParameter(index), Binding::Arguments(arguments, outer)) =
            (self.tree.node(id), scope.binding)
        {
            self.budget.spend(1)?;
            id = *self.tree.list(arguments).get(index as usize)?;
            if let (&Node::Pack(elements), Some(expansion)) = (self.tree.node(id), scope.expansion) {
                let elements = self.tree.list(elements);
                if expansion.length.replace(Some(elements.len())).is_some_and(|other| other != elements.len())
                {
                    return None;
                }
                id = elements.get(expansion.index).copied().unwrap_or(Tree::NOTHING);
            }
            scope = outer;
        }
        Some((id, scope))
    }

    pub fn template_parameter(&mut self, id: Id, index: u32, scope: &Scope) -> Option<()> {
        match scope.binding {
            Binding::None => None,
            Binding::Arguments(..) => self.resolve(id, scope).and_then(|(id, scope)| self.node(id, scope)),
            Binding::Lambda(declarations) => match self.tree.list(declarations).get(index as usize) {
                Some(&declaration) => self.declared_name(declaration, index),
                None => self.number("auto:", u64::from(index) + 1, ""),
            },
        }
    }

    /// Prints the pattern once for each element of the packs in it. The first pass finds out how many there are.
    pub fn expansion(&mut self, pattern: Id, scope: &Scope) -> Option<()> {
        let start = self.output.len();
        let mut expansion = Expansion { index: 0, length: Cell::new(None) };
        loop {
            self.node(pattern, &Scope { expansion: Some(&expansion), ..*scope })?;
            expansion.index += 1;
            match expansion.length.get() {
                Some(0) => return self.retract(start),
                Some(length) if expansion.index == length => return Some(()),
                Some(_) => self.output.push_str(", "),
                None => break,
            }
        }
        // The pack is one of function parameters or of a lambda's, and has no elements to show.
        if self.needs_parentheses(pattern) {
            self.output.insert(start, '(');
            self.output.push(')');
        }
        self.text("...")
    }

    /// `sizeof...`, as a number if the length of the pack is known.
    pub fn sizeof_pack(&mut self, pack: Id, scope: &Scope) -> Option<()> {
        let scope = &Scope::new(scope.binding);
        let (resolved, outer) = self.resolve(pack, scope)?;
        match self.pack_length(resolved, outer) {
            Some(length) => self.number("", length as u64, ""),
            None => self.between("sizeof...(", pack, ")", scope),
        }
    }

    fn pack_length(&mut self, pack: Id, scope: &Scope) -> Option<usize> {
        let Node::Pack(elements) = *self.tree.node(pack) else { return None };
        let mut length = 0;
        for &element in self.tree.list(elements) {
            self.budget.spend(1)?;
            length += match *self.tree.node(element) {
                Node::Expansion(pattern) => {
                    let start = self.output.len();
                    let expansion = Expansion { index: 0, length: Cell::new(None) };
                    let printed = self.node(pattern, &Scope { expansion: Some(&expansion), ..*scope });
                    self.retract(start).and(printed).and(expansion.length.get())?
                }
                _ => 1,
            };
        }
        Some(length)
    }

    /// The template parameters that a lambda declares. Their names are not mangled, so they are numbered.
    pub fn declarations(&mut self, declarations: List, named: bool, scope: &Scope) -> Option<()> {
        self.text("<")?;
        for (index, &declaration) in (0..).zip(self.tree.list(declarations)) {
            if index > 0 {
                self.text(", ")?;
            }
            self.node(declaration, scope)?;
            if named {
                self.text(" ")?;
                self.declared_name(declaration, index)?;
            }
        }
        self.text(">")
    }

    fn declared_name(&mut self, mut declaration: Id, index: u32) -> Option<()> {
        if let Node::PackDeclaration(element) = *self.tree.node(declaration) {
            declaration = element;
        }
        match self.tree.node(declaration) {
            Node::TypeDeclaration => self.number("$T", index, ""),
            Node::ValueDeclaration(_) => self.number("$N", index, ""),
            Node::TemplateDeclaration(_) => self.number("$TT", index, ""),
            _ => None,
        }
    }
}
