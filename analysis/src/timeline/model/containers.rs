//! The tree of containers.

use super::fields::OwnedFields;
use std::rc::Rc;

/// It outlasts its end while a link or an output refers to it.
pub struct Container {
    /// No other has it. The root's is 0.
    pub id: u32,
    pub name: Box<str>,
    pub type_name: Rc<str>,
    /// None for the root and its children.
    pub parent: Option<Rc<Container>>,
    pub fields: Option<Box<OwnedFields>>,
}

impl Container {
    /// From the outermost down to this one.
    pub fn lineage(&self) -> Vec<&Self> {
        let mut lineage: Vec<_> =
            std::iter::successors(Some(self), |child| child.parent.as_deref()).collect();
        lineage.reverse();
        lineage
    }
}

/// `/outer/inner`, or `/` for the top.
pub fn path_of(container: Option<&Container>) -> String {
    let names: Vec<_> = container.into_iter().flat_map(Container::lineage).map(|each| &*each.name).collect();
    format!("/{}", names.join("/"))
}
