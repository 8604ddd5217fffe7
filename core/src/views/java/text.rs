//! Java's names, as the timeline shows them.

use crate::digits::short_hex_digits;
use crate::text::TextBuilder;

/// Room for a name, beyond what any viewer shows.
pub(super) const NAME_BYTES: usize = 4096;

/// Appends modified UTF-8 as UTF-8: surrogate pairs are joined, and the two-byte NUL made one.
pub(super) fn append_java_text(out: &mut TextBuilder<'_>, mut text: &[u8]) {
    let bits = |high: u8, low: u8| u32::from(high & 0x0f) << 6 | u32::from(low & 0x3f);
    loop {
        text = match *text {
            [] => return,
            [
                0xed,
                a @ 0xa0..=0xaf,
                b @ 0x80..=0xbf,
                0xed,
                c @ 0xb0..=0xbf,
                d @ 0x80..=0xbf,
                ref rest @ ..,
            ] => {
                let joined = char::from_u32(0x10000 + (bits(a, b) << 10 | bits(c, d)));
                out.text(joined.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).as_bytes());
                rest
            }
            [0xc0, 0x80, ref rest @ ..] => {
                out.text([0]);
                rest
            }
            [byte, ref rest @ ..] => {
                out.text([byte]);
                rest
            }
        };
    }
}

pub(super) fn append_frame(out: &mut TextBuilder<'_>, method: &[u8], line: u32) {
    out.text(method);
    if line > 0 {
        out.text(":").decimal(line.into());
    }
}

/// Appends the words for a method's access flags.
pub(super) fn append_flags(out: &mut TextBuilder<'_>, flags: u32) {
    const WORDS: [(u32, &str); 10] = [
        (0x1, "PUBLIC"),
        (0x2, "PRIVATE"),
        (0x4, "PROTECTED"),
        (0x8, "STATIC"),
        (0x10, "FINAL"),
        (0x20, "SYNCHRONIZED"),
        (0x100, "NATIVE"),
        (0x200, "INTERFACE"),
        (0x400, "ABSTRACT"),
        (0x800, "STRICT"),
    ];
    out.text("F=");
    for (_, word) in WORDS.iter().filter(|(bit, _)| flags & bit != 0) {
        out.text(" ").text(word);
    }
}

/// A JVM's `id1` in decimal, kept ready because most lines mention it.
#[derive(Clone, Copy)]
pub(super) struct JvmLabel {
    digits: [u8; 20],
    len: usize,
}

impl JvmLabel {
    pub fn new(id: u64) -> Self {
        let mut digits = [0; 20];
        let len = TextBuilder::new(&mut digits).decimal(id).bytes().len();
        Self { digits, len }
    }

    pub fn bytes(&self) -> &[u8] {
        self.digits.get(..self.len).unwrap_or_default()
    }

    /// `o-J.1f` for an object, or with another `letter` for a class. Pieces are stored whole.
    #[inline(always)]
    pub fn reference<'a>(&self, letter: u8, number: u32, buffer: &'a mut [u8; 32]) -> &'a [u8] {
        let (hex, hex_len) = short_hex_digits(number);
        let dot_at = 2 + self.len.min(20);
        buffer[..2].copy_from_slice(&[letter, b'-']);
        buffer[2..22].copy_from_slice(&self.digits);
        if let Some([dot, digits @ ..]) =
            buffer.get_mut(dot_at..).and_then(|rest| rest.first_chunk_mut::<9>())
        {
            (*dot, *digits) = (b'.', hex);
        }
        buffer.get(..dot_at + 1 + hex_len).unwrap_or_default()
    }
}
