//! Text and colours as SVG has them.

use std::fmt::{self, Write};
use tracekit_core::timeline::Color;

/// A generous average at the page's size of type, in pixels. No font can be measured here.
const CHARACTER_WIDTH: f64 = 7.4;

/// Text that stays text in XML.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(character),
        })
    }
}

pub struct Hex(pub Color);

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// From 0 for black to 1 for white.
pub fn brightness([red, green, blue]: Color) -> f64 {
    (0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue)) / 255.0
}

fn character_width(character: char) -> f64 {
    match character {
        'A'..='Z' | 'm' | 'w' => CHARACTER_WIDTH * 1.2,
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | '.' | ',' | ' ' | '/' | '-' | '(' | ')' => CHARACTER_WIDTH * 0.58,
        '\u{2e80}'.. => CHARACTER_WIDTH * 1.7,
        _ => CHARACTER_WIDTH,
    }
}

pub fn width_of(text: &str) -> f64 {
    text.chars().map(character_width).sum()
}

/// Leaves out the middle if need be, since names differ most at their ends.
pub fn fitted(text: &str, width: f64) -> String {
    if width_of(text) <= width {
        return text.into();
    }
    let fitting = |characters: &mut dyn Iterator<Item = char>, mut room: f64| -> usize {
        let fits = |&character: &char| {
            room -= character_width(character);
            room >= 0.0
        };
        characters.take_while(fits).map(char::len_utf8).sum()
    };
    let room = width - 1.5 * CHARACTER_WIDTH;
    let (front, back) =
        (fitting(&mut text.chars(), room * 0.4), fitting(&mut text.chars().rev(), room * 0.6));
    format!("{}…{}", &text[..front], &text[text.len() - back..])
}

/// The whole name, or its last part, or enough of it to be known by. Otherwise its colour has to do.
pub fn abridged(name: &str, width: f64) -> Option<String> {
    let last_part = name.rsplit(['.', ':', '/']).next().filter(|part| part.starts_with(char::is_alphabetic));
    let fitting = [name].into_iter().chain(last_part).find(|text| width_of(text) <= width);
    fitting.map(String::from).or_else(|| (width >= 16.0 * CHARACTER_WIDTH).then(|| fitted(name, width)))
}
