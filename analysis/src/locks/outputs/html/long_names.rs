//! C++ names can fill a screen. Where they stand among others, they lose their template arguments.

use maud::{Markup, html};

const USUAL_LENGTH: usize = 60;
const GREATEST_LENGTH: usize = 140;

/// `None` if it can stay as it is.
pub fn shortened(name: &str) -> Option<String> {
    if name.chars().count() <= USUAL_LENGTH {
        return None;
    }
    let mut kept: Vec<char> = without_arguments(name).as_deref().unwrap_or(name).chars().collect();
    if kept.len() > GREATEST_LENGTH {
        kept.splice(GREATEST_LENGTH / 2..=kept.len() - GREATEST_LENGTH / 2, ['…']);
    }
    Some(String::from_iter(kept)).filter(|short| short != name)
}

/// Its tooltip has the whole.
pub fn code(name: &str) -> Markup {
    let short = shortened(name);
    html! { code title=[short.as_ref().map(|_| name)] { (short.as_deref().unwrap_or(name)) } }
}

/// `None` if the brackets do not pair.
fn without_arguments(name: &str) -> Option<String> {
    let (mut kept, mut depth) = (String::new(), 0usize);
    for (at, character) in name.char_indices() {
        let before = &name[..at];
        let is_sign = before.trim_end_matches(['<', '>', '-', '=']).ends_with("operator");
        match character {
            // Not the arrow to a caller, nor Rust's `<Type as Trait>`.
            '<' if !is_sign && before.ends_with(|last| last != ' ') => {
                kept += if depth == 0 { "<…>" } else { "" };
                depth += 1;
            }
            '>' if !is_sign => depth = depth.checked_sub(1)?,
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    (depth == 0).then_some(kept)
}

#[cfg(test)]
mod tests {
    use super::shortened;

    #[test]
    fn only_long_names_lose_their_arguments_or_else_their_middle() {
        let long = "std::map<std::basic_string<char>, std::vector<std::basic_string<char> > >";
        assert_eq!(shortened("Cache<int>::lock"), None);
        assert_eq!(shortened(&format!("Cache<{long}>::lock")).unwrap(), "Cache<…>::lock");
        let made = shortened(&format!("{long}::operator<< (a.h:3) <- {long}::operator-> (b.h:4)"));
        assert_eq!(made.unwrap(), "std::map<…>::operator<< (a.h:3) <- std::map<…>::operator-> (b.h:4)");
        assert_eq!(shortened(&format!("{long}>")), None);
        let cut = shortened(&format!("a{}z", "é".repeat(500))).unwrap();
        assert!(
            cut.chars().count() == 140 && cut.starts_with('a') && cut.contains('…') && cut.ends_with('z')
        );
    }
}
