//! What a view has said about the part that a table is.

use crate::timeline::model::Container;
use foldhash::HashMap;
use tracekit_core::timeline::{FieldsId, MessageHalf, PartDefinition};

#[derive(Default)]
pub struct Part {
    first_id: u64,
    /// By the list of fields.
    lists: HashMap<u32, PartDefinition>,
}

impl Part {
    pub fn define(&mut self, definition: PartDefinition) {
        match definition {
            // Above every rank, and with room to count up in a signed integer.
            PartDefinition::Identity(hash) => self.first_id = 1 << 61 | hash >> 3,
            PartDefinition::Numbered(list) | PartDefinition::Half(list, _) => {
                self.lists.insert(list.0, definition);
            }
        }
    }

    /// No container of another part has it, unless it is the same one.
    pub fn id_of(&self, container: &Container) -> u64 {
        let number = container.fields.as_ref().and_then(|fields| {
            fields.with(|fields| match self.lists.get(&fields.list.id.0)? {
                PartDefinition::Numbered(_) => fields.get(0)?.count(),
                _ => None,
            })
        });
        number.unwrap_or(self.first_id + u64::from(container.id))
    }

    pub fn half_of(&self, list: FieldsId) -> Option<MessageHalf> {
        if let Some(&PartDefinition::Half(_, half)) = self.lists.get(&list.0) { Some(half) } else { None }
    }
}
