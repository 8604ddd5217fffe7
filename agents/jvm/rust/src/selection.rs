//! Which methods are traced. Classes are spelled with slashes here, and `*` is any text.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use wildmatch::WildMatch;

/// What one pattern, or one item of a methods file, stands for.
pub struct Rule {
    /// As the user wrote it.
    text: String,
    /// Pairs of a class and a method, any of which may match.
    readings: Vec<(WildMatch, WildMatch)>,
    was_used: AtomicBool,
}

impl Rule {
    pub fn exactly(class: &str, method: &str) -> Self {
        Self::new(format!("C {class} M {method}"), &[(class, method)])
    }

    /// `a.b.C` may be a class, or the method `C` of the class `a.b`. `::` and `#` leave no doubt.
    pub fn pattern(text: &str) -> Result<Self, String> {
        if text.contains(['(', ';', '[', ' ']) {
            return Err(
                "a pattern is a class or a method with no signature, such as com.shop.Cart.add".into()
            );
        }
        let readings = match (text.split_once("::").or(text.split_once('#')), text.rsplit_once('.')) {
            (Some(parts), _) => vec![parts],
            (None, Some(parts)) => vec![(text, "*"), parts],
            (None, None) => vec![(text, "*")],
        };
        Ok(Self::new(text.into(), &readings))
    }

    fn new(text: String, readings: &[(&str, &str)]) -> Self {
        let compile = |(class, method): &(&str, &str)| {
            (WildMatch::new(&class.replace('.', "/")), WildMatch::new(method))
        };
        Self { text, readings: readings.iter().map(compile).collect(), was_used: AtomicBool::new(false) }
    }

    fn methods_of(&self, class: &str) -> impl Iterator<Item = (&Self, &WildMatch)> {
        self.readings.iter().filter(move |(own, _)| own.matches(class)).map(move |(_, method)| (self, method))
    }
}

#[derive(Default)]
pub struct Selection {
    pub traced: Vec<Rule>,
    pub skipped: Vec<Rule>,
}

/// The rules that concern one class.
pub struct InClass<'a> {
    traced: Vec<(&'a Rule, &'a WildMatch)>,
    skipped: Vec<(&'a Rule, &'a WildMatch)>,
}

impl Selection {
    pub fn in_class<'a>(&'a self, class: &'a str) -> InClass<'a> {
        let concerning = |rules: &'a [Rule]| rules.iter().flat_map(|rule| rule.methods_of(class)).collect();
        InClass { traced: concerning(&self.traced), skipped: concerning(&self.skipped) }
    }

    /// The rules that have selected no method so far.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        self.traced.iter().filter(|rule| !rule.was_used.load(Relaxed)).map(|rule| rule.text.as_str())
    }
}

impl InClass<'_> {
    pub fn may_have_any(&self) -> bool {
        !self.traced.is_empty() && !self.skipped.iter().any(|(_, method)| method.pattern_chars() == ['*'])
    }

    pub fn has(&self, method: &str) -> bool {
        let matching = self.traced.iter().filter(|(_, pattern)| pattern.matches(method));
        let count = matching.map(|(rule, _)| rule.was_used.store(true, Relaxed)).count();
        count > 0 && !self.skipped.iter().any(|(_, pattern)| pattern.matches(method))
    }
}
