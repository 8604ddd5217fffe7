//! The syntax tree of a C++ name.
//!
//! Nodes live in an arena and refer only to earlier ones. A substitution is a second reference to a node, so the tree
//! stays as small as the mangled name however long it is in print.

use super::budget::MAX_DEPTH;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(u32);

/// A run of nodes, such as the parameters of a function.
#[derive(Clone, Copy, Default)]
pub struct List {
    start: u32,
    end: u32,
}

impl List {
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// A set of the qualifiers of a type or of a member function.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Qualifiers(u8);

impl Qualifiers {
    pub const NONE: Self = Self(0);
    pub const CONST: Self = Self(1);
    pub const VOLATILE: Self = Self(2);
    pub const RESTRICT: Self = Self(4);
    pub const LVALUE: Self = Self(8);
    pub const RVALUE: Self = Self(16);
    pub const TRANSACTION_SAFE: Self = Self(32);
    /// The first parameter is declared with `this`.
    pub const EXPLICIT_OBJECT: Self = Self(64);

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub result: Option<Id>,
    pub parameters: List,
    pub qualifiers: Qualifiers,
}

/// A class of the standard library that has a two-letter code.
pub struct Abbreviation {
    pub spelling: &'static str,
    pub constructor: &'static str,
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    // Whole symbols
    Function {
        name: Id,
        signature: Signature,
    },
    /// `vtable for A`, and the like.
    Special(&'static str, Id),
    ConstructionVtable {
        base: Id,
        derived: Id,
    },
    ReferenceTemporary {
        name: Id,
        index: u32,
    },
    /// A copy or part that the optimizer made, with a suffix such as `.cold`.
    Clone(Id, &'a str),

    // Names
    Identifier(&'a str),
    Abbreviation(&'static Abbreviation),
    Nested {
        scope: Id,
        name: Id,
    },
    Local {
        function: Id,
        name: Id,
    },
    Template {
        name: Id,
        arguments: List,
    },
    AbiTag(Id, &'a str),
    Friend(Id),
    Module {
        parent: Option<Id>,
        name: Id,
        partition: bool,
    },
    Attached {
        name: Id,
        module: Id,
    },
    Constructor(Id),
    Destructor(Id),
    Operator(&'static str),
    Conversion(Id),
    LiteralOperator(Id),
    Lambda {
        declarations: List,
        parameters: List,
        number: u32,
    },
    /// `{unnamed type#1}`, and the like.
    Numbered(&'static str, u32),
    StructuredBinding(List),

    // Templates
    /// Stays unresolved until it is printed, since a substitution may carry it into another template.
    TemplateParameter(u32),
    Pack(List),
    Expansion(Id),
    TypeDeclaration,
    ValueDeclaration(Id),
    TemplateDeclaration(List),
    PackDeclaration(Id),
    /// A form that belongs in constraints, which are not shown. A name that needs it in print stays mangled.
    Unprintable,

    // Types
    Builtin(&'static str),
    /// `_Float32x`: the width, and what follows it.
    Float(u32, &'static str),
    Qualified(Id, Qualifiers),
    /// A type followed by a word such as `_Complex`, or a vendor's qualifier.
    Modified {
        base: Id,
        modifier: Id,
    },
    Pointer(Id),
    Reference {
        target: Id,
        rvalue: bool,
    },
    MemberPointer {
        class: Id,
        member: Id,
    },
    Array {
        element: Id,
        length: Option<Id>,
    },
    FunctionType {
        signature: Signature,
        exceptions: Option<Id>,
    },
    /// `struct A`, and the like.
    Elaborated(&'static str, Id),

    // Expressions
    /// The value is as it was mangled, with `n` for a minus sign.
    Literal {
        of: Id,
        value: &'a str,
    },
    FunctionParameter(u32),
    /// A keyword and its operand in parentheses: `decltype (x)`.
    Keyword(&'static str, Id),
    Global(Id),
    Prefix(&'static str, Id),
    Postfix(&'static str, Id),
    Binary(&'static str, Id, Id),
    Subscript(Id, Id),
    Conditional(Id, Id, Id),
    Call(Id, List),
    Cast {
        to: Id,
        operand: Id,
    },
    NamedCast {
        keyword: &'static str,
        to: Id,
        operand: Id,
    },
    Parenthesized(List),
    Braced(Option<Id>, List),
    New {
        array: bool,
        placement: List,
        of: Id,
        initializer: Option<Id>,
    },
    Fold {
        operator: &'static str,
        left: Option<Id>,
        right: Option<Id>,
    },
    SizeofPack(Id),
    FieldDesignator {
        field: Id,
        value: Id,
    },
    IndexDesignator {
        first: Id,
        last: Option<Id>,
        value: Id,
    },
}

pub struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    items: Vec<Id>,
}

impl<'a> Tree<'a> {
    /// What a pattern is given for the element of an empty pack. It prints as nothing.
    pub const NOTHING: Id = Id(0);

    pub fn with_capacity(capacity: usize) -> Self {
        let mut nodes = Vec::with_capacity(capacity + 1);
        nodes.push(Node::Pack(List::default()));
        Self { nodes, items: Vec::with_capacity(capacity) }
    }

    pub fn add(&mut self, node: Node<'a>) -> Id {
        self.nodes.push(node);
        Id(self.nodes.len() as u32 - 1)
    }

    pub fn add_list(&mut self, items: &[Id]) -> List {
        let start = self.items.len() as u32;
        self.items.extend_from_slice(items);
        List { start, end: self.items.len() as u32 }
    }

    pub fn node(&self, id: Id) -> &Node<'a> {
        &self.nodes[id.0 as usize]
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node<'a>> {
        self.nodes.iter()
    }

    pub fn list(&self, list: List) -> &[Id] {
        &self.items[list.start as usize..list.end as usize]
    }

    /// The last component of a name, without its template arguments and tags.
    pub fn unqualified(&self, mut id: Id) -> Id {
        // A longer chain cannot be printed, and following it again and again would take quadratic time.
        for _ in 0..MAX_DEPTH {
            match *self.node(id) {
                Node::Nested { name, .. }
                | Node::Local { name, .. }
                | Node::Template { name, .. }
                | Node::Attached { name, .. }
                | Node::AbiTag(name, _)
                | Node::Friend(name) => id = name,
                _ => break,
            }
        }
        id
    }

    /// The template arguments that end a name.
    pub fn template_arguments(&self, mut id: Id) -> Option<List> {
        loop {
            match *self.node(id) {
                Node::Template { arguments, .. } => return Some(arguments),
                Node::Local { name, .. } => id = name,
                _ => return None,
            }
        }
    }
}
