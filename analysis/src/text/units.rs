//! Numbers as people read them.

/// Three digits and a unit.
pub fn duration(ns: u64) -> String {
    let scales = [(999_500_000, 1e9, "s"), (999_500, 1e6, "ms"), (1000, 1e3, "us")];
    let Some((_, scale, unit)) = scales.into_iter().find(|scale| ns >= scale.0) else {
        return format!("{ns} ns");
    };
    let value = ns as f64 / scale;
    format!("{value:.*} {unit}", usize::from(value < 99.95) + usize::from(value < 9.995))
}

/// The same for a page, which has more signs than a terminal may.
pub fn typeset_duration(ns: u64) -> String {
    duration(ns).replace("us", "µs")
}

/// A time on a trace's clock, as `--from` takes it.
pub fn moment(ns: u64) -> String {
    format!("{}.{:06} s", ns / 1_000_000_000, ns / 1000 % 1_000_000)
}

/// In decimal units.
pub fn size(bytes: u64) -> String {
    let units = ["kB", "MB", "GB", "TB", "PB", "EB"]
        .into_iter()
        .zip(1..)
        .map(|(unit, power)| (unit, 1000u64.pow(power)));
    match units.take_while(|unit| bytes >= unit.1).last() {
        Some((unit, scale)) => format!("{:.2} {unit}", bytes as f64 / scale as f64),
        None => format!("{bytes} B"),
    }
}

/// `1 lock`, `2 locks`.
pub fn counted(count: u64, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}{}", if noun.ends_with('s') { "es" } else { "s" }),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_keep_three_digits_across_units() {
        let shown =
            [0, 999, 1000, 9996, 999_499, 999_500, 12_340_000, 4_000_000_000_000].map(super::duration);
        assert_eq!(shown, ["0 ns", "999 ns", "1.00 us", "10.0 us", "999 us", "1.00 ms", "12.3 ms", "4000 s"]);
    }
}
