//! Big-endian reading and writing.

use super::refusal::{Outcome, Refusal};

/// What is still to be read.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> Outcome<&'a [u8]> {
        self.0.split_off(..count).ok_or(Refusal::Unreadable)
    }

    fn array<const N: usize>(&mut self) -> Outcome<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| Refusal::Unreadable)
    }

    pub fn u8(&mut self) -> Outcome<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Outcome<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Outcome<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// A 16-bit count, and so many items.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }

    /// Also gives the bytes that `read` went over.
    pub fn spanned<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(T, &'a [u8])> {
        let before = self.0;
        let value = read(self)?;
        Ok((value, &before[..before.len() - self.0.len()]))
    }
}

pub trait Put {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self;

    fn u8(&mut self, number: u8) -> &mut Self {
        self.bytes(&[number])
    }

    fn u16(&mut self, number: u16) -> &mut Self {
        self.bytes(&number.to_be_bytes())
    }

    fn u32(&mut self, number: u32) -> &mut Self {
        self.bytes(&number.to_be_bytes())
    }
}

impl Put for Vec<u8> {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.extend_from_slice(bytes);
        self
    }
}

/// A count or an offset as the class file holds it.
pub fn narrow(number: usize) -> Outcome<u16> {
    number.try_into().map_err(|_| Refusal::TooLarge)
}
