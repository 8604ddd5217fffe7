//! Symbols and names.

use super::printer::Printer;
use super::scope::{Binding, Scope};
use crate::symbolizer::demangle::ast::{Id, List, Node};

impl Printer<'_> {
    pub fn name(&mut self, node: &Node, scope: &Scope) -> Option<()> {
        match *node {
            Node::Special(label, subject) | Node::Elaborated(label, subject) => {
                self.between(label, subject, "", scope)
            }
            Node::ConstructionVtable { base, derived } => {
                self.text("construction vtable for ")?;
                self.joined(base, "-in-", derived, scope)
            }
            Node::ReferenceTemporary { name, index } => {
                self.number("reference temporary #", index, " for ")?;
                self.node(name, scope)
            }
            Node::Clone(symbol, suffix) => self.tagged(symbol, " [clone ", suffix, scope),
            Node::AbiTag(name, tag) => self.tagged(name, "[abi:", tag, scope),
            Node::Friend(name) => self.tagged(name, "[", "friend", scope),
            Node::Abbreviation(class) => self.text(class.spelling),
            Node::Module { parent: None, name, .. } => self.node(name, scope),
            Node::Module { parent: Some(parent), name, partition } => {
                self.joined(parent, if partition { ":" } else { "." }, name, scope)
            }
            Node::Attached { name, module } => self.joined(name, "@", module, scope),
            Node::Constructor(class) => self.node(class, scope),
            Node::Destructor(class) => self.between("~", class, "", scope),
            Node::Operator(operator) => self.operator_name(operator),
            Node::Conversion(to) => self.between("operator ", to, "", scope),
            Node::LiteralOperator(suffix) => self.between("operator\"\" ", suffix, "", scope),
            Node::Lambda { declarations, parameters, number } => {
                self.lambda(declarations, parameters, number)
            }
            Node::Numbered(label, number) => self.numbered(label, number),
            Node::StructuredBinding(names) => self.list_between("[", names, "]", scope),
            Node::Float(width, suffix) => self.number("_Float", width, suffix),
            Node::TypeDeclaration => self.text("typename"),
            Node::ValueDeclaration(of) => self.node(of, scope),
            Node::PackDeclaration(element) => self.between("", element, "...", scope),
            Node::TemplateDeclaration(declarations) => {
                self.text("template")?;
                self.declarations(declarations, false, scope)?;
                self.text(" class")
            }
            _ => None,
        }
    }

    /// The function that a name is local to is shown without its result type.
    pub fn local_name(&mut self, function: Id, name: Id, scope: &Scope) -> Option<()> {
        match *self.tree.node(function) {
            Node::Function { name, ref signature } => {
                self.budget.enter()?;
                self.function(name, signature, false, scope)?;
                self.budget.leave();
            }
            _ => self.node(function, scope)?,
        }
        self.between("::", name, "", scope)
    }

    fn tagged(&mut self, id: Id, opening: &str, tag: &str, scope: &Scope) -> Option<()> {
        self.between("", id, opening, scope)?;
        self.output.push_str(tag);
        self.text("]")
    }

    fn operator_name(&mut self, operator: &str) -> Option<()> {
        let is_word = operator.starts_with(|first: char| first.is_ascii_lowercase());
        self.output.push_str(if is_word { "operator " } else { "operator" });
        self.text(operator)
    }

    fn numbered(&mut self, label: &str, number: u32) -> Option<()> {
        self.output.push('{');
        self.output.push_str(label);
        self.number("#", number, "}")
    }

    fn lambda(&mut self, declarations: List, parameters: List, number: u32) -> Option<()> {
        let scope = &Scope::new(Binding::Lambda(declarations));
        self.output.push_str("{lambda");
        if !declarations.is_empty() {
            self.declarations(declarations, true, scope)?;
        }
        self.list_between("(", parameters, ")", scope)?;
        self.number("#", number, "}")
    }
}
