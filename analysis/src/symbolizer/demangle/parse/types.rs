//! Types. Each becomes a candidate for substitution, unless it is built in or is itself a substitution.

use super::parser::Parser;
use crate::symbolizer::demangle::ast::{Id, List, Node, Qualifiers, Signature};

impl<'a> Parser<'a> {
    pub fn type_(&mut self) -> Option<Id> {
        if let Some((spelling, length)) = builtin(self.peek_pair()) {
            self.position += length;
            return Some(self.add(Node::Builtin(spelling)));
        }
        self.budget.enter()?;
        let id = match self.peek_pair() {
            [b'S', next] if next != b't' => self.substituted_type(),
            [b'D', b'F'] => self.float_type(),
            [b'D', b'B' | b'U'] => self.bit_int_type(),
            _ => self.compound_type().inspect(|&id| self.substitutions.push(id)),
        };
        self.budget.leave();
        id
    }

    fn compound_type(&mut self) -> Option<Id> {
        match self.peek_pair() {
            [b'N' | b'Z' | b'S' | b'W' | b'L' | b'0'..=b'9', _] | [b'U', b'l' | b't'] => self.name(),
            [b'r' | b'V' | b'K', _] => self.qualified_type(),
            [b'F', _] | [b'D', b'o' | b'O' | b'w' | b'x'] => self.function_type(Qualifiers::NONE),
            [b'P', _] => self.derived_type(1, Node::Pointer),
            [b'R', _] => self.derived_type(1, |target| Node::Reference { target, rvalue: false }),
            [b'O', _] => self.derived_type(1, |target| Node::Reference { target, rvalue: true }),
            [b'D', b'p'] => self.derived_type(2, Node::Expansion),
            [b'T', b's'] => self.elaborated_type("struct "),
            [b'T', b'u'] => self.elaborated_type("union "),
            [b'T', b'e'] => self.elaborated_type("enum "),
            [b'T', _] => self.parameter_type(),
            [b'A', _] => self.array_type(),
            [b'M', _] => self.member_pointer_type(),
            [b'C' | b'G' | b'U', _] | [b'D', b'v'] => self.modified_type(),
            [b'D', b't' | b'T'] => self.decltype(),
            [b'D', b'k' | b'K'] => self.constrained_placeholder(),
            [b'u', _] => self.vendor_type(),
            _ => None,
        }
    }

    fn derived_type(&mut self, code_length: usize, make: fn(Id) -> Node<'a>) -> Option<Id> {
        self.position += code_length;
        let base = self.type_()?;
        Some(self.add(make(base)))
    }

    fn elaborated_type(&mut self, keyword: &'static str) -> Option<Id> {
        self.position += 2;
        let name = self.name()?;
        Some(self.add(Node::Elaborated(keyword, name)))
    }

    fn substituted_type(&mut self) -> Option<Id> {
        let mut id = self.substitution()?;
        if matches!(self.tree.node(id), Node::Module { .. }) {
            id = self.component(Some(id))?;
            self.substitutions.push(id);
        }
        if self.arguments_follow(id)? {
            id = self.template(id)?;
            self.substitutions.push(id);
        }
        Some(id)
    }

    fn parameter_type(&mut self) -> Option<Id> {
        let parameter = self.template_parameter()?;
        if !self.arguments_follow(parameter)? {
            return Some(parameter);
        }
        self.substitutions.push(parameter);
        self.template(parameter)
    }

    fn arguments_follow(&mut self, name: Id) -> Option<bool> {
        if self.peek() != b'I' {
            return Some(false);
        }
        match self.tree.node(name) {
            Node::Template { .. } => Some(false),
            // In `operator T<int>` the arguments are the operator's, unless a second list follows for it.
            Node::TemplateParameter(_) if self.in_conversion => {
                let (position, candidates) = (self.position, self.substitutions.len());
                self.substitutions.push(name);
                self.template(name)?;
                let second_list = self.peek() == b'I';
                self.budget.spend(self.position - position)?;
                self.position = position;
                self.substitutions.truncate(candidates);
                Some(second_list)
            }
            _ => Some(true),
        }
    }

    pub fn cv_qualifiers(&mut self) -> Qualifiers {
        let mut qualifiers = Qualifiers::NONE;
        for (code, qualifier) in
            [(b'r', Qualifiers::RESTRICT), (b'V', Qualifiers::VOLATILE), (b'K', Qualifiers::CONST)]
        {
            if self.eat(code) {
                qualifiers = qualifiers.with(qualifier);
            }
        }
        qualifiers
    }

    pub fn ref_qualifier(&mut self) -> Qualifiers {
        if self.eat(b'R') {
            Qualifiers::LVALUE
        } else if self.eat(b'O') {
            Qualifiers::RVALUE
        } else {
            Qualifiers::NONE
        }
    }

    fn qualified_type(&mut self) -> Option<Id> {
        let qualifiers = self.cv_qualifiers();
        if matches!(self.peek_pair(), [b'F', _] | [b'D', b'o' | b'O' | b'w' | b'x']) {
            return self.function_type(qualifiers);
        }
        let base = self.type_()?;
        Some(self.add(Node::Qualified(base, qualifiers)))
    }

    fn function_type(&mut self, mut qualifiers: Qualifiers) -> Option<Id> {
        let exceptions = match self.peek_pair() {
            [b'D', b'o' | b'O' | b'w'] => Some(self.exception_specification()?),
            _ => None,
        };
        if self.eat_pair(b"Dx") {
            qualifiers = qualifiers.with(Qualifiers::TRANSACTION_SAFE);
        }
        self.expect(b'F')?;
        // `extern "C"`, which has no place in the spelling of a type.
        self.eat(b'Y');
        let result = Some(self.type_()?);
        let parameters = self.parameters()?;
        let signature = Signature { result, parameters, qualifiers: qualifiers.with(self.ref_qualifier()) };
        self.expect(b'E')?;
        Some(self.add(Node::FunctionType { signature, exceptions }))
    }

    fn exception_specification(&mut self) -> Option<Id> {
        let (keyword, operands) = match &self.take_pair() {
            b"DO" => ("noexcept", self.list(Self::expression)?),
            b"Dw" => ("throw", self.list(Self::type_)?),
            _ => return Some(self.add(Node::Identifier("noexcept"))),
        };
        let keyword = self.add(Node::Identifier(keyword));
        Some(self.add(Node::Call(keyword, operands)))
    }

    /// The types of a function's parameters. A lone `void` stands for none.
    pub fn parameters(&mut self) -> Option<List> {
        let done = |parser: &mut Self| {
            matches!(parser.peek_pair(), [0 | b'E' | b'.' | b'Q', _] | [b'R' | b'O', b'E'])
        };
        if self.eat(b'v') {
            return done(self).then(List::default);
        }
        self.list_until(done, Self::type_).filter(|parameters| !parameters.is_empty())
    }

    fn array_type(&mut self) -> Option<Id> {
        self.expect(b'A')?;
        let length = if self.eat(b'_') { None } else { Some(self.dimension()?) };
        let element = self.type_()?;
        Some(self.add(Node::Array { element, length }))
    }

    /// A number or an expression, and the `_` after it.
    fn dimension(&mut self) -> Option<Id> {
        let dimension = match self.take_while(|byte| byte.is_ascii_digit())? {
            "" => self.expression()?,
            digits => self.add(Node::Identifier(digits)),
        };
        self.expect(b'_')?;
        Some(dimension)
    }

    fn member_pointer_type(&mut self) -> Option<Id> {
        self.expect(b'M')?;
        let class = self.type_()?;
        let member = self.type_()?;
        Some(self.add(Node::MemberPointer { class, member }))
    }

    fn modified_type(&mut self) -> Option<Id> {
        let modifier = match self.take() {
            b'C' => self.add(Node::Identifier("_Complex")),
            b'G' => self.add(Node::Identifier("_Imaginary")),
            b'U' => self.simple_id()?,
            _ => {
                self.expect(b'v')?;
                self.eat(b'_');
                let length = self.dimension()?;
                self.add(Node::Keyword("__vector", length))
            }
        };
        let base = self.type_()?;
        Some(self.add(Node::Modified { base, modifier }))
    }

    pub fn decltype(&mut self) -> Option<Id> {
        self.position += 2;
        let expression = self.expression()?;
        self.expect(b'E')?;
        Some(self.add(Node::Keyword("decltype ", expression)))
    }

    fn constrained_placeholder(&mut self) -> Option<Id> {
        let spelling = if self.take_pair() == *b"Dk" { "auto" } else { "decltype(auto)" };
        self.name()?;
        Some(self.add(Node::Builtin(spelling)))
    }

    /// With arguments, it is one of the compiler's type traits: `__decay(T)`.
    fn vendor_type(&mut self) -> Option<Id> {
        self.expect(b'u')?;
        let name = self.source_name()?;
        if !self.eat(b'I') {
            return Some(name);
        }
        let arguments = self.list(Self::template_argument)?;
        Some(self.add(Node::Call(name, arguments)))
    }

    fn float_type(&mut self) -> Option<Id> {
        self.position += 2;
        let node = match (self.number()?, self.take()) {
            (16, b'b') => Node::Builtin("std::bfloat16_t"),
            (width, b'_') => Node::Float(width, ""),
            (width, b'x') => Node::Float(width, "x"),
            _ => return None,
        };
        Some(self.add(node))
    }

    fn bit_int_type(&mut self) -> Option<Id> {
        let keyword = if self.take_pair() == *b"DB" { "_BitInt" } else { "unsigned _BitInt" };
        let width = self.dimension()?;
        Some(self.add(Node::Keyword(keyword, width)))
    }
}

/// The built-in type that these bytes start with, and the length of its code.
fn builtin([first, second]: [u8; 2]) -> Option<(&'static str, usize)> {
    let spelling = match (first, second) {
        (b'a', _) => "signed char",
        (b'b', _) => "bool",
        (b'c', _) => "char",
        (b'd', _) => "double",
        (b'e', _) => "long double",
        (b'f', _) => "float",
        (b'g', _) => "__float128",
        (b'h', _) => "unsigned char",
        (b'i', _) => "int",
        (b'j', _) => "unsigned int",
        (b'l', _) => "long",
        (b'm', _) => "unsigned long",
        (b'n', _) => "__int128",
        (b'o', _) => "unsigned __int128",
        (b's', _) => "short",
        (b't', _) => "unsigned short",
        (b'v', _) => "void",
        (b'w', _) => "wchar_t",
        (b'x', _) => "long long",
        (b'y', _) => "unsigned long long",
        (b'z', _) => "...",
        (b'D', b'a') => "auto",
        (b'D', b'c') => "decltype(auto)",
        (b'D', b'd') => "decimal64",
        (b'D', b'e') => "decimal128",
        (b'D', b'f') => "decimal32",
        (b'D', b'h') => "half",
        (b'D', b'i') => "char32_t",
        (b'D', b'n') => "decltype(nullptr)",
        (b'D', b's') => "char16_t",
        (b'D', b'u') => "char8_t",
        _ => return None,
    };
    Some((spelling, if first == b'D' { 2 } else { 1 }))
}
