//! Expressions. As in c++filt, precedence plays no part: every operand but the simplest is put in parentheses.

use super::printer::Printer;
use super::scope::Scope;
use crate::symbolizer::demangle::ast::{Id, List, Node, Qualifiers};

impl Printer<'_> {
    pub fn expression(&mut self, node: &Node, scope: &Scope) -> Option<()> {
        match *node {
            Node::Literal { of, value } => self.literal(of, value, scope),
            Node::FunctionParameter(number) => self.number("{parm#", number, "}"),
            Node::Keyword(keyword, operand) => {
                self.output.push_str(keyword);
                self.between("(", operand, ")", scope)
            }
            Node::Global(name) => self.between("::", name, "", scope),
            Node::Prefix(operator, operand) => self.prefix(operator, operand, scope),
            Node::Postfix(operator, operand) => self.operand("", operand, operator, scope),
            Node::Binary(operator, left, right) => self.binary(operator, left, right, scope),
            Node::Subscript(array, index) => {
                self.operand("", array, "", scope)?;
                self.between("[", index, "]", scope)
            }
            Node::Conditional(condition, then, otherwise) => {
                self.operand("", condition, "?", scope)?;
                self.operand("", then, " : ", scope)?;
                self.operand("", otherwise, "", scope)
            }
            Node::Call(callee, arguments) => self.call(callee, arguments, scope),
            Node::Cast { to, operand } => {
                self.between("(", to, ")", scope)?;
                self.operand("", operand, "", scope)
            }
            Node::NamedCast { keyword, to, operand } => {
                self.output.push_str(keyword);
                self.between("<", to, ">", scope)?;
                self.between("(", operand, ")", scope)
            }
            Node::Parenthesized(items) => self.list_between("(", items, ")", scope),
            Node::Braced(of, items) => {
                of.map_or(Some(()), |of| self.node(of, scope))?;
                self.list_between("{", items, "}", scope)
            }
            Node::New { array, placement, of, initializer } => {
                self.new_expression(array, placement, of, initializer, scope)
            }
            Node::Fold { operator, left, right } => self.fold(operator, left, right, scope),
            Node::SizeofPack(pack) => self.sizeof_pack(pack, scope),
            Node::FieldDesignator { field, value } => {
                self.between(".", field, "", scope)?;
                self.designated(value, scope)
            }
            Node::IndexDesignator { first, last, value } => self.index_designator(first, last, value, scope),
            _ => None,
        }
    }

    pub fn needs_parentheses(&self, operand: Id) -> bool {
        !matches!(
            self.tree.node(operand),
            Node::Identifier(_)
                | Node::Nested { .. }
                | Node::FunctionParameter(_)
                | Node::Parenthesized(_)
                | Node::Braced(..)
        )
    }

    fn operand(&mut self, before: &str, operand: Id, after: &str, scope: &Scope) -> Option<()> {
        let (open, close) = if self.needs_parentheses(operand) { ("(", ")") } else { ("", "") };
        self.output.push_str(before);
        self.between(open, operand, close, scope)?;
        self.text(after)
    }

    fn prefix(&mut self, operator: &str, mut operand: Id, scope: &Scope) -> Option<()> {
        // The address of a plain member function reads as in the source: `&A::f`.
        if let Node::Function { name, signature } = *self.tree.node(operand)
            && operator == "&"
            && signature.qualifiers == Qualifiers::NONE
            && matches!(self.tree.node(name), Node::Nested { .. })
        {
            operand = name;
        }
        self.operand(operator, operand, "", scope)
    }

    fn binary(&mut self, operator: &str, left: Id, right: Id, scope: &Scope) -> Option<()> {
        // A bare `>` would end a list of template arguments.
        let (open, close) = if operator == ">" { ("(", ")") } else { ("", "") };
        self.operand(open, left, operator, scope)?;
        self.operand("", right, close, scope)
    }

    fn call(&mut self, mut callee: Id, arguments: List, scope: &Scope) -> Option<()> {
        if let Node::Function { name, .. } = *self.tree.node(callee) {
            callee = name;
        }
        self.operand("", callee, "", scope)?;
        self.list_between("(", arguments, ")", scope)
    }

    fn new_expression(
        &mut self,
        array: bool,
        placement: List,
        of: Id,
        initializer: Option<Id>,
        scope: &Scope,
    ) -> Option<()> {
        // Where the type shows no length, only the keyword can tell that this is an array.
        let bare_array = array && !matches!(self.tree.node(of), Node::Array { .. });
        self.output.push_str(if bare_array { "new[] " } else { "new " });
        if !placement.is_empty() {
            self.list_between("(", placement, ") ", scope)?;
        }
        self.node(of, scope)?;
        initializer.map_or(Some(()), |initializer| self.node(initializer, scope))
    }

    fn fold(&mut self, operator: &str, left: Option<Id>, right: Option<Id>, scope: &Scope) -> Option<()> {
        // A fold takes its packs whole, even inside an expansion.
        let scope = &Scope::new(scope.binding);
        self.output.push('(');
        if let Some(left) = left {
            self.operand("", left, operator, scope)?;
        }
        self.output.push_str("...");
        if let Some(right) = right {
            self.operand(operator, right, "", scope)?;
        }
        self.text(")")
    }

    fn index_designator(&mut self, first: Id, last: Option<Id>, value: Id, scope: &Scope) -> Option<()> {
        self.between("[", first, "", scope)?;
        if let Some(last) = last {
            self.between(" ... ", last, "", scope)?;
        }
        self.output.push(']');
        self.designated(value, scope)
    }

    fn designated(&mut self, value: Id, scope: &Scope) -> Option<()> {
        match self.tree.node(value) {
            Node::FieldDesignator { .. } | Node::IndexDesignator { .. } => self.node(value, scope),
            _ => self.operand("=", value, "", scope),
        }
    }

    fn literal(&mut self, of: Id, value: &str, scope: &Scope) -> Option<()> {
        let (sign, digits) = value.strip_prefix('n').map_or(("", value), |digits| ("-", digits));
        let (cast, open, close) = match (self.tree.node(of), value) {
            (Node::Builtin("bool"), "0") => return self.text("false"),
            (Node::Builtin("bool"), "1") => return self.text("true"),
            (Node::Builtin("decltype(nullptr)"), "") => return self.node(of, scope),
            // Only the type of a string is mangled.
            (Node::Array { .. }, "") => return self.between("\"<", of, ">\"", scope),
            _ if digits.is_empty() => return None,
            (Node::Builtin("int"), _) => (false, "", ""),
            (Node::Builtin("unsigned int"), _) => (false, "", "u"),
            (Node::Builtin("long"), _) => (false, "", "l"),
            (Node::Builtin("unsigned long"), _) => (false, "", "ul"),
            (Node::Builtin("long long"), _) => (false, "", "ll"),
            (Node::Builtin("unsigned long long"), _) => (false, "", "ull"),
            // The bits of the number, in hexadecimal.
            (
                Node::Builtin("float" | "double" | "long double" | "__float128" | "half" | "std::bfloat16_t")
                | Node::Float(..),
                _,
            ) => (true, "[", "]"),
            _ => (true, "", ""),
        };
        if cast {
            self.between("(", of, ")", scope)?;
        }
        self.output.extend([sign, open, digits]);
        self.text(close)
    }
}
