//! Tells which reading of an ambiguous name is wrong.
//!
//! The dialects number substitutions differently, so a wrong reading puts the neighbour of each intended type in its
//! place. That usually gives something that no compiler would have mangled.

use crate::symbolizer::demangle::ast::{Id, List, Node, Signature, Tree};

/// `variables` are the names that were marked as those of variables.
pub fn is_plausible(tree: &Tree, variables: &[Id]) -> bool {
    let mut templates: Vec<Id> = tree
        .nodes()
        .filter_map(|node| if let Node::Template { name, .. } = node { Some(*name) } else { None })
        .collect();
    let mut variables = variables.to_vec();
    templates.sort_unstable();
    variables.sort_unstable();

    let is_variable = |id: &Id| variables.binary_search(id).is_ok();
    let is_type = |id: &Id| !is_variable(id) && templates.binary_search(id).is_err();
    let are_parameters = |list| tree.list(list).iter().all(|id| is_type(id) && is_adjusted(tree, *id));
    tree.nodes().all(|node| match *node {
        Node::Pointer(target) | Node::Reference { target, .. } | Node::Qualified(target, _) => {
            is_type(&target) && !matches!(tree.node(target), Node::Reference { .. })
        }
        Node::Template { arguments, .. } | Node::Pack(arguments) => {
            !tree.list(arguments).iter().any(is_variable)
        }
        Node::Lambda { parameters, .. }
        | Node::FunctionType { signature: Signature { parameters, .. }, .. } => are_parameters(parameters),
        Node::Function { name, signature: Signature { parameters, .. } } => {
            are_parameters(parameters) && !contradicts_lambda(tree, name, parameters)
        }
        _ => true,
    })
}

/// The type of a parameter loses its qualifiers, and a function decays to a pointer, before it is mangled.
fn is_adjusted(tree: &Tree, parameter: Id) -> bool {
    !matches!(tree.node(parameter), Node::Qualified(..) | Node::FunctionType { .. })
}

/// The call operator of a lambda repeats the lambda's parameters, so its substitutions can refer to nothing else.
fn contradicts_lambda(tree: &Tree, name: Id, parameters: List) -> bool {
    let plain = if let Node::Template { name, .. } = *tree.node(name) { name } else { name };
    let Node::Nested { scope, name: member } = *tree.node(plain) else { return false };
    let (Node::Lambda { parameters: declared, .. }, Node::Operator("()")) =
        (tree.node(tree.unqualified(scope)), tree.node(member))
    else {
        return false;
    };
    let mut pairs = tree.list(parameters).iter().zip(tree.list(*declared));
    pairs.any(|(&parameter, &declared)| parameter < name && parameter != declared)
}
