//! C++ and Rust names as their authors wrote them.
//!
//! C++ names follow the Itanium ABI, and are spelled as GNU c++filt spells them, except where it is wrong or gives up.
//! Constraints (`requires` clauses and concepts on template parameters) are read but not shown.

mod ast;
mod budget;
mod parse;
mod print;

use std::borrow::Cow;

/// A name that is not mangled, or not fully understood, comes back as it is.
pub fn demangle(name: &[u8]) -> Cow<'_, [u8]> {
    let readable = str::from_utf8(name).ok().and_then(|name| {
        let (name, version) = name.split_at(name.find('@').unwrap_or(name.len()));
        Some(rust(name).or_else(|| cpp(name))? + version)
    });
    readable.map_or(Cow::Borrowed(name), |readable| Cow::Owned(readable.into_bytes()))
}

/// Rust's older scheme is a subset of C++'s, told from it by the hash at the end.
fn rust(name: &str) -> Option<String> {
    // It has no parameters after the `E` that ends the name, which rules out most C++ names at little cost.
    if name.starts_with("_Z") && !name.ends_with('E') && !name.contains('.') {
        return None;
    }
    let demangled = rustc_demangle::try_demangle(name).ok()?;
    let without_hash = format!("{demangled:#}");
    (name.starts_with("_R") || without_hash != demangled.to_string()).then_some(without_hash)
}

fn cpp(name: &str) -> Option<String> {
    let mangled = name.strip_prefix("_Z")?;
    parse::parse(mangled, |tree, root| print::print(tree, root, mangled.len()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_mangled_names_change() {
        for (name, expected) in [
            ("f", "f"),
            ("_ZN3geo5scaleEi@@V1", "geo::scale(int)@@V1"),
            ("_Zebra", "_Zebra"),
            ("_ZN3geo5scaleEi", "geo::scale(int)"),
            ("_ZN12_GLOBAL__N_15countE", "(anonymous namespace)::count"),
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
            ("_RNvCs1234_7mycrate3foo", "mycrate::foo"),
        ] {
            assert_eq!(super::demangle(name.as_bytes()), expected.as_bytes());
        }
    }
}
