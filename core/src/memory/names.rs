//! Strings stored once each, and numbered from 0 in the order they came.

use super::{HashIndex, Heap, List, hash_of};
use crate::Cause;

pub(crate) struct Names {
    text: List<u8>,
    spans: List<(usize, usize)>,
    index: HashIndex<u32>,
}

fn text_of<'a>(text: &'a [u8], spans: &[(usize, usize)], number: u32) -> &'a [u8] {
    spans.get(number as usize).and_then(|&(start, end)| text.get(start..end)).unwrap_or_default()
}

impl Names {
    pub fn new(heap: Heap) -> Self {
        Self { text: List::new(heap), spans: List::new(heap), index: HashIndex::new(heap) }
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u8] {
        text_of(&self.text, &self.spans, number)
    }

    pub fn find(&self, name: &[u8]) -> Option<u32> {
        self.index.find(hash_of(name), |&number| self.get(number) == name).copied()
    }

    pub fn intern(&mut self, name: &[u8]) -> Result<u32, Cause> {
        if let Some(number) = self.find(name) {
            return Ok(number);
        }
        let (number, start) = (self.spans.next_index()?, self.text.len());
        self.text.extend(name)?;
        self.spans.push((start, self.text.len()))?;
        self.index
            .insert(hash_of(name), number, |&number| hash_of(text_of(&self.text, &self.spans, number)))?;
        Ok(number)
    }
}
