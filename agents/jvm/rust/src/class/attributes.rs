//! The attributes of a field, a method or its code.

use super::bytes::{Put, Reader};
use super::refusal::Outcome;
use std::borrow::Cow;

pub struct Attribute<'a> {
    pub name: u16,
    pub body: Cow<'a, [u8]>,
}

pub fn read_attributes<'a>(reader: &mut Reader<'a>) -> Outcome<Vec<Attribute<'a>>> {
    reader.list(|reader| {
        let (name, len) = (reader.u16()?, reader.u32()?);
        Ok(Attribute { name, body: reader.take(len as usize)?.into() })
    })
}

pub fn write_attributes(out: &mut Vec<u8>, attributes: &[Attribute<'_>]) {
    out.u16(attributes.len() as u16);
    for Attribute { name, body } in attributes {
        out.u16(*name).u32(body.len() as u32).bytes(body);
    }
}
