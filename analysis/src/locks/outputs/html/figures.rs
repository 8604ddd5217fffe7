//! Numbers, set with the signs and separators that a page allows.

use crate::locks::outputs::columns::Figure;
pub use crate::text::units::typeset_duration as time;
use maud::{Markup, html};

/// `12,345`.
pub fn count(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

pub fn figure(figure: Figure) -> String {
    match figure {
        Figure::Count(number) => count(number),
        Figure::Nanoseconds(ns) => time(ns),
        Figure::Absent => "–".into(),
    }
}

/// A part of a whole.
#[derive(Clone, Copy)]
pub struct Share(f64);

impl Share {
    pub fn of(part: u64, whole: u64) -> Self {
        Self(part as f64 / whole.max(1) as f64)
    }

    pub fn percent(self) -> String {
        if self.0 > 0.0 && self.0 < 0.01 { "<1%".into() } else { format!("{:.0}%", self.0 * 100.0) }
    }

    /// For the style sheet to scale a bar by.
    pub fn factor(self) -> String {
        format!("{:.3}", self.0.min(1.0))
    }

    pub fn bar(self) -> Markup {
        html! { span.bar style={ "--share:" (self.factor()) } {} }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_and_small_shares_are_not_zero() {
        assert_eq!([0, 999, 1000, 12_003_040].map(count), ["0", "999", "1,000", "12,003,040"]);
        let shares =
            [(0, 0), (1, 1000), (1, 3), (7, 7)].map(|(part, whole)| Share::of(part, whole).percent());
        assert_eq!(shares, ["0%", "<1%", "33%", "100%"]);
    }
}
