//! A class file, opened only as far as rewriting its methods' code needs. All else is copied as it is.

mod bytes;
mod code;
mod constructor;
mod frames;
mod instructions;
mod pool;

pub use bytes::Put;
use bytes::Reader;
pub use code::{Code, Wrapper};
pub use constructor::Construction;
pub use instructions::opcode;
pub use pool::Pool;
use std::borrow::Cow;

pub const MAGIC: u32 = 0xcafe_babe;
pub const STATIC: u16 = 0x8;
pub const BRIDGE: u16 = 0x40;
/// From this version on, code has stack maps.
const JAVA_6: u16 = 50;

/// Why a class or a method is left alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    Unreadable,
    FullPool,
    TooLarge,
    FarJump,
    OddConstructor,
    NoStackMaps,
    SwitchesThreads,
    ChecksAccess,
}

impl Refusal {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unreadable => "its class file is damaged or of an unknown kind",
            Self::FullPool => "its constant pool is full",
            Self::TooLarge => "it would pass the class file's limits on code",
            Self::FarJump => "a jump in it would pass 32 KB",
            Self::OddConstructor => "its way to the superclass's constructor cannot be followed",
            Self::NoStackMaps => "it needs stack maps, and the class has none",
            Self::ChecksAccess => "as a security manager, it would be asked about its own hooks without end",
            Self::SwitchesThreads => "its methods begin on one thread and end on another",
        }
    }
}

pub type Outcome<T> = Result<T, Refusal>;

pub struct Attribute<'a> {
    name: u16,
    body: Cow<'a, [u8]>,
}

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

fn read_attributes<'a>(reader: &mut Reader<'a>) -> Outcome<Vec<Attribute<'a>>> {
    reader.list(|reader| {
        let (name, len) = (reader.u16()?, reader.u32()?);
        Ok(Attribute { name, body: reader.take(len as usize)?.into() })
    })
}

fn write_attributes(out: &mut Vec<u8>, attributes: &[Attribute<'_>]) {
    out.u16(attributes.len() as u16);
    for Attribute { name, body } in attributes {
        out.u16(*name).u32(body.len() as u32).bytes(body);
    }
}
