//! A class and its methods.

use super::attributes::{Attribute, read_attributes, write_attributes};
use super::bytes::{Put, Reader};
use super::pool::Pool;
use super::refusal::{Outcome, Refusal};

pub const MAGIC: u32 = 0xcafe_babe;
pub const STATIC: u16 = 0x8;
pub const BRIDGE: u16 = 0x40;
/// From this version on, code has stack maps.
const JAVA_6: u16 = 50;

pub struct Method<'a> {
    pub flags: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    head: &'a [u8],
    attributes: Vec<Attribute<'a>>,
    code_at: Option<usize>,
}

pub struct Class<'a> {
    pub name: &'a [u8],
    pub pool: Pool<'a>,
    pub methods: Vec<Method<'a>>,
    pub has_stack_maps: bool,
    before_pool: &'a [u8],
    before_methods: &'a [u8],
    after_methods: &'a [u8],
}

impl<'a> Class<'a> {
    pub fn parse(bytes: &'a [u8]) -> Outcome<Self> {
        let mut reader = Reader(bytes);
        let ((magic, _, major), before_pool) =
            reader.spanned(|head| Ok((head.u32()?, head.u16()?, head.u16()?)))?;
        if magic != MAGIC {
            return Err(Refusal::Unreadable);
        }
        let pool = Pool::parse(&mut reader)?;
        let (name, before_methods) = reader.spanned(|reader| {
            let (_, own, _) = (reader.u16()?, reader.u16()?, reader.u16()?);
            reader.list(Reader::u16)?;
            reader.list(|field| field.take(6).and_then(|_| read_attributes(field)))?;
            pool.class_name(own)
        })?;
        let methods = reader.list(|reader| Method::parse(reader, &pool))?;
        let has_stack_maps = major >= JAVA_6;
        Ok(Self { name, pool, methods, has_stack_maps, before_pool, before_methods, after_methods: reader.0 })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = self.before_pool.to_vec();
        self.pool.write(&mut out);
        out.bytes(self.before_methods).u16(self.methods.len() as u16);
        for method in &self.methods {
            write_attributes(out.bytes(method.head), &method.attributes);
        }
        out.bytes(self.after_methods);
        out
    }
}

impl<'a> Method<'a> {
    fn parse(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Outcome<Self> {
        let ((flags, name, descriptor), head) =
            reader.spanned(|head| Ok((head.u16()?, pool.text(head.u16()?)?, pool.text(head.u16()?)?)))?;
        let attributes = read_attributes(reader)?;
        let code_at = attributes.iter().position(|attribute| pool.text(attribute.name) == Ok(b"Code"));
        Ok(Self { flags, name, descriptor, head, attributes, code_at })
    }

    /// The body of its `Code` attribute, unless it is abstract or native.
    pub fn code(&self) -> Option<&[u8]> {
        Some(&self.attributes[self.code_at?].body)
    }

    pub fn set_code(&mut self, body: Vec<u8>) {
        if let Some(at) = self.code_at {
            self.attributes[at].body = body.into();
        }
    }
}
