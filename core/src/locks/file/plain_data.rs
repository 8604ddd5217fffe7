//! Fills the layouts' structs from words.

use crate::stacks::Word;
use bytemuck::Pod;

macro_rules! plain_data {
    ($($name:ident)*) => {$(
        #[allow(unsafe_code)]
        // SAFETY: it is `repr(C)` and holds only integers, in whole words, so it has no padding.
        unsafe impl bytemuck::Zeroable for $name {}
        #[allow(unsafe_code)]
        // SAFETY: likewise.
        unsafe impl bytemuck::Pod for $name {}
    )*};
}
pub(super) use plain_data;

/// `None` if the words end before it does.
pub fn copy_at<T: Pod>(words: &[Word], byte_offset: usize) -> Option<T> {
    let words = words.get(byte_offset / size_of::<Word>()..)?.get(..size_of::<T>() / size_of::<Word>())?;
    let mut copy = T::zeroed();
    let (chunks, _) = bytemuck::bytes_of_mut(&mut copy).as_chunks_mut();
    chunks.iter_mut().zip(words).for_each(|(chunk, word)| *chunk = word.read().to_ne_bytes());
    Some(copy)
}
