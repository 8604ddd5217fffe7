//! HDF5's signature strings, and its spellings of values.
//!
//! ```text
//! item = { "*" } [ "[a" digits "]" ] ( lower-case letter | capital letter, letter )
//! ```

use super::item::{Class, Hdf5Style, Item, Length, Style, Target, Type, hint, number};
use tracekit_core::Value;
use tracekit_core::text::TextBuilder;

/// A line for each enum of HDF5 1.10: its code, a prefix, and its constants, which count as in C.
const ENUMS: &[u8] = include_bytes!("hdf5-enums.txt");
/// The other codes that have no spelling of their own.
const PLAIN_CODES: &[u8] =
    b"d o p r s x z Dr Ee Es Ft Gs Hs Is Iu Mc Mi Ul UL Va Vb Vc Vd Ve Vf Vg Vh Vi Vj Vk Vl Vm Vn Vo Zc Zf Zs";
const UNSIGNED_CODES: &[u8] = b"a b h r z Iu Ul UL";
/// By an id's top byte, from 1.
const ID_KINDS: &[u8] =
    b"file,group,dtype,dspace,dset,attr,reference,file driver,genprop class,genprop list,\
    err class,err msg,err stack";

struct Coded {
    stars: usize,
    size_position: Option<u32>,
    code: &'static [u8],
}

fn split(text: &'static [u8], separator: u8) -> impl Iterator<Item = &'static [u8]> {
    text.split(move |&byte| byte == separator)
}

impl Coded {
    fn take(signature: &mut &'static [u8]) -> Self {
        let stars = signature.iter().take_while(|&&byte| byte == b'*').count();
        let (mut rest, mut size_position) = (signature.get(stars..).unwrap_or_default(), None);
        if let Some(inner) = rest.strip_prefix(b"[a") {
            let digits = split(inner, b']').next().unwrap_or_default();
            (rest, size_position) = (inner.get(digits.len() + 1..).unwrap_or_default(), number(digits));
        }
        let len = if rest.first().is_some_and(u8::is_ascii_uppercase) { 2 } else { 1 };
        let code;
        (code, *signature) = rest.split_at_checked(len).unwrap_or((rest, &[]));
        Self { stars, size_position, code }
    }

    fn is_among(&self, codes: &'static [u8]) -> bool {
        split(codes, b' ').any(|code| code == self.code)
    }

    fn style(&self) -> Style {
        Style::Hdf5(match self.code {
            b"a" => Hdf5Style::Address,
            b"b" => Hdf5Style::Bool,
            b"e" => Hdf5Style::Status,
            b"h" => Hdf5Style::Size,
            b"i" => Hdf5Style::Id,
            b"t" => Hdf5Style::Tristate,
            _ if self.is_among(PLAIN_CODES) => return Style::Plain,
            code => split(ENUMS, b'\n')
                .find_map(|line| line.strip_prefix(code)?.strip_prefix(b" "))
                .map_or(Hdf5Style::UnknownCode(code), Hdf5Style::Enum),
        })
    }

    /// The macro comes before the result, so the compiler cannot tell.
    fn result_type(&self) -> Type {
        match (self.stars, self.code) {
            (1, b"s") => Type::CHAR_POINTER,
            (1.., _) | (_, b"x") => Type::ADDRESS,
            (_, b"d") => Type::F64,
            _ if self.is_among(UNSIGNED_CODES) => Type::U64,
            _ => Type::I64,
        }
    }
}

/// Returns how many items are left: an unknown code ends the list.
pub fn apply(items: &mut [Item], mut result_code: &'static [u8], mut signature: &'static [u8]) -> usize {
    let (count, mut ids) = (items.len(), 0u32);
    let Some((result, parameters)) = items.split_first_mut() else { return 0 };
    let coded = Coded::take(&mut result_code);
    (result.r#type, result.style) = (coded.result_type(), coded.style());
    result.choose_result_target(0);
    for (position, item) in parameters.iter_mut().enumerate() {
        let coded = Coded::take(&mut signature);
        (item.name, item.style) = (item.name.strip_suffix(b"_id").unwrap_or(item.name), coded.style());
        if let Style::Hdf5(Hdf5Style::UnknownCode(_)) = item.style {
            item.r#type = Type::U64;
            return position + 2;
        }
        ids |= u32::from(coded.code == b"i").wrapping_shl(position as u32);
        // Only the library knows the rank of a dataspace.
        let size_position = coded.size_position.filter(|&at| ids.wrapping_shr(at) & 1 == 0);
        item.length = size_position.map_or(Length::None, |at| Length::Item((at as usize).saturating_add(1)));
        let is_buffer =
            item.r#type.pointee().is_some_and(|to| to.class() == Class::Char) && !item.r#type.is_const();
        item.choose_target(
            if is_buffer { hint::STRING | hint::OUT } else { 0 }
                | if coded.stars > 1 { hint::INDIRECT } else { 0 },
        );
        if coded.size_position.is_some() && size_position.is_none() {
            (item.target, item.is_input, item.is_output) = (Target::Nothing, false, false);
        }
    }
    count
}

fn write_constant(out: &mut TextBuilder<'_>, line: &'static [u8], value: i64) -> Option<()> {
    let (mut words, mut next) = (split(line, b' '), 0);
    let prefix = words.next()?;
    for word in words {
        let mut parts = split(word, b'=');
        let name = parts.next()?;
        let own = match parts.next() {
            Some([b'-', digits @ ..]) => -i64::from(number(digits)?),
            Some(digits) => number(digits)?.into(),
            None => next,
        };
        if own == value {
            out.text(prefix).text(name);
            return Some(());
        }
        next = own + 1;
    }
    None
}

/// False if it is to be written as any other number.
pub fn write(out: &mut TextBuilder<'_>, style: Hdf5Style, value: i64) -> bool {
    match (style, value) {
        (Hdf5Style::Address, -1) => out.text("UNDEF"),
        (Hdf5Style::Size, -1) => out.text("H5S_UNLIMITED"),
        (Hdf5Style::Address | Hdf5Style::Size, _) => return false,
        (Hdf5Style::Bool | Hdf5Style::Tristate, 0) => out.text("FALSE"),
        (Hdf5Style::Bool, _) | (Hdf5Style::Tristate, 1..) => out.text("TRUE"),
        (Hdf5Style::Tristate, _) => out.text("FAIL(").value(Value::I64(value)).text(")"),
        (Hdf5Style::Status | Hdf5Style::Id, ..0) => out.text("FAIL"),
        (Hdf5Style::Status, _) => out.text("SUCCEED"),
        (Hdf5Style::Id, 0) => out.text("H5P_DEFAULT"),
        (Hdf5Style::Id, _) => match split(ID_KINDS, b',').nth(((value >> 56) as usize).wrapping_sub(1)) {
            Some(kind) => out.decimal(value as u64).text(" (").text(kind).text(")"),
            None => return false,
        },
        (Hdf5Style::Enum(line), _) => return write_constant(out, line, value).is_some(),
        (Hdf5Style::UnknownCode(code), _) => out.text("BADTYPE(").text(code).text(")"),
    };
    true
}
