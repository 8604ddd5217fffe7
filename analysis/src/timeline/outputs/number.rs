//! A variable's value, for reading.

/// Whole numbers in full, others to about four digits. It takes no logarithm, so that C programs need no `-lm`.
pub fn short_number(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        ..1e-3 | 1e12.. => format!("{number:.3e}"),
        size => {
            let decimals = [1e3, 1e2, 1e1, 1.0, 1e-1, 1e-2].iter().filter(|&&power| size < power).count();
            format!("{number:.decimals$}").parse().unwrap_or(number).to_string()
        }
    }
}
