//! The constant pool. New constants go at its end, so the old ones keep their numbers.

use super::bytes::{Put, Reader, narrow};
use super::refusal::{Outcome, Refusal};
use std::collections::HashMap;

const TEXT: u8 = 1;
const INTEGER: u8 = 3;
const CLASS: u8 = 7;
const METHOD: u8 = 10;
const NAME_AND_TYPE: u8 = 12;

pub struct Pool<'a> {
    /// By number, each with its tag. Number 0 and the second half of a long or a double are empty.
    old: Vec<&'a [u8]>,
    added: Vec<u8>,
    added_numbers: HashMap<Vec<u8>, u16>,
}

impl<'a> Pool<'a> {
    pub fn empty() -> Self {
        Self { old: vec![&[]], added: Vec::new(), added_numbers: HashMap::new() }
    }

    pub(super) fn parse(reader: &mut Reader<'a>) -> Outcome<Self> {
        let (count, mut pool) = (usize::from(reader.u16()?), Self::empty());
        while pool.old.len() < count {
            let (is_wide, entry) = reader.spanned(|entry| {
                let tag = entry.u8()?;
                let len = match tag {
                    TEXT => entry.u16()?.into(),
                    7 | 8 | 16 | 19 | 20 => 2,
                    15 => 3,
                    3 | 4 | 9..=12 | 17 | 18 => 4,
                    5 | 6 => 8,
                    _ => return Err(Refusal::Unreadable),
                };
                entry.take(len).map(|_| matches!(tag, 5 | 6))
            })?;
            pool.old.push(entry);
            pool.old.extend(is_wide.then_some(&[][..]));
        }
        if pool.old.len() == count { Ok(pool) } else { Err(Refusal::Unreadable) }
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.u16(self.count() as u16).bytes(&self.old.concat()).bytes(&self.added);
    }

    fn count(&self) -> usize {
        self.old.len() + self.added_numbers.len()
    }

    fn entry(&self, number: u16, tags: &[u8]) -> Outcome<Reader<'a>> {
        match self.old.get(usize::from(number)) {
            Some([tag, rest @ ..]) if tags.contains(tag) => Ok(Reader(rest)),
            _ => Err(Refusal::Unreadable),
        }
    }

    pub fn text(&self, number: u16) -> Outcome<&'a [u8]> {
        Ok(&self.entry(number, &[TEXT])?.0[2..])
    }

    pub fn class_name(&self, number: u16) -> Outcome<&'a [u8]> {
        self.text(self.entry(number, &[CLASS])?.u16()?)
    }

    /// The number of a field's or a method's class, then its name and descriptor. A call site has no class.
    pub fn member(&self, number: u16) -> Outcome<(u16, &'a [u8], &'a [u8])> {
        let mut member = self.entry(number, &[9, METHOD, 11, 18])?;
        let (class, mut parts) = (member.u16()?, self.entry(member.u16()?, &[NAME_AND_TYPE])?);
        Ok((class, self.text(parts.u16()?)?, self.text(parts.u16()?)?))
    }

    fn add(&mut self, tag: u8, parts: &[&[u8]]) -> Outcome<u16> {
        let entry = [&[tag][..], &parts.concat()].concat();
        if let Some(&number) = self.added_numbers.get(&entry) {
            return Ok(number);
        }
        let number = narrow(self.count() + 1).map_err(|_| Refusal::FullPool)? - 1;
        self.added.bytes(&entry);
        self.added_numbers.insert(entry, number);
        Ok(number)
    }

    /// `text` is ASCII.
    pub fn add_text(&mut self, text: &str) -> Outcome<u16> {
        self.add(TEXT, &[&narrow(text.len())?.to_be_bytes(), text.as_bytes()])
    }

    pub fn add_integer(&mut self, number: u32) -> Outcome<u16> {
        self.add(INTEGER, &[&number.to_be_bytes()])
    }

    pub fn add_class(&mut self, name: &str) -> Outcome<u16> {
        let name = self.add_text(name)?;
        self.add(CLASS, &[&name.to_be_bytes()])
    }

    pub fn add_method(&mut self, class: &str, name: &str, descriptor: &str) -> Outcome<u16> {
        let (class, name, descriptor) =
            (self.add_class(class)?, self.add_text(name)?, self.add_text(descriptor)?);
        let parts = self.add(NAME_AND_TYPE, &[&name.to_be_bytes(), &descriptor.to_be_bytes()])?;
        self.add(METHOD, &[&class.to_be_bytes(), &parts.to_be_bytes()])
    }
}
