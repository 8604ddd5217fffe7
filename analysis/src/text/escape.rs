//! Shows bytes from a file so that they stay text: on one line, in one column, and inert on a terminal.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// UTF-8 as it is; control characters and invalid bytes as `\xNN`.
pub struct Printable<'a>(pub &'a [u8]);

impl<'a> Printable<'a> {
    /// As a string, which for most texts needs no copy.
    pub fn text(&self) -> Cow<'a, str> {
        match str::from_utf8(self.0) {
            Ok(text) if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) => text.into(),
            _ => self.to_string().into(),
        }
    }
}

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            if chunk.valid().contains(char::is_control) {
                for character in chunk.valid().chars() {
                    match character.is_control() {
                        true => write!(f, "\\x{:02x}", u32::from(character))?,
                        false => f.write_char(character)?,
                    }
                }
            } else {
                f.write_str(chunk.valid())?;
            }
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
        }
        Ok(())
    }
}

/// Printable ASCII as it is; `%` and all other bytes as `%XX`, so that it can be undone exactly.
pub struct PercentEncoded<'a>(pub &'a [u8]);

impl fmt::Display for PercentEncoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&byte| match byte {
            b' '..=b'~' if byte != b'%' => f.write_char(byte.into()),
            _ => write!(f, "%{byte:02X}"),
        })
    }
}
