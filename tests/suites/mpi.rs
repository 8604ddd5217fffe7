use crate::support::*;
use crate::viewers::*;
use tracekit_core::rastro::Generation::G2;

/// Rows as their text cells, and their start and end in seconds.
fn timed_rows(dump: &Dump, kind: &str, text_cells: &[usize]) -> Vec<(Vec<String>, [f64; 2])> {
    let rows = dump.rows(kind).into_iter().map(|row| {
        (
            text_cells.iter().filter_map(|&cell| Some(row.get(cell)?.to_string())).collect(),
            [2, 3].map(|cell| row[cell].parse().unwrap()),
        )
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
    rows
}

#[test]
fn states_and_links_agree_with_akypuera() {
    let Some(corpus) = corpus("rastro").filter(|_| has_viewers()) else { return };
    for case in entries(&corpus, 5, |name| name.starts_with("akypuera") || name == "mpi-sized") {
        let ((ours, warnings), original) =
            (converted(&case, None), Dump(read(case.join("original.pj_dump.csv"))));
        assert_eq!(warnings, "", "{case:?}");
        // The original cuts a size to five digits.
        let original = Dump(original.0.replace(", 40000, ", ", 400000, "));
        for (kind, text_cells) in [("State", &[0, 1, 5, 6, 7, 8][..]), ("Link", &[0, 1, 5, 6, 7, 9, 10])] {
            let (ours, original) =
                (timed_rows(&ours, kind, text_cells), timed_rows(&original, kind, text_cells));
            assert!(ours.len() == original.len() && !ours.is_empty(), "{case:?} {kind}");
            for (ours, original) in ours.iter().zip(&original) {
                // The original's times went through doubles.
                let is_close =
                    ours.1.iter().zip(original.1).all(|(ours, original)| (ours - original).abs() < 0.5e-6);
                assert!(ours.0 == original.0 && is_close, "{case:?}: {ours:?} {original:?}");
            }
        }
    }
}

#[test]
fn the_bundled_trace_has_every_call_and_message() {
    if has_viewers() {
        let (dump, warnings) = converted(&data("rastro/mpi-sized"), None);
        assert_eq!((dump.rows("State").len(), dump.rows("Link").len(), warnings.as_str()), (24, 10, ""));
    }
}

#[test]
fn a_receiver_that_seems_to_finish_first_keeps_its_message_and_a_wild_count_draws_nothing() {
    if has_viewers() {
        let directory = scratch();
        write_trace(
            directory.path(),
            G2,
            ("a", 0, 0),
            "50 1000; 60 5002 l:0 i:1000000 i:8; 70 1002; 80 1003",
        );
        write_trace(directory.path(), G2, ("b", 1, 0), "0 1000; 10 5003 i:0; 20 1002; 30 1003");
        let (dump, warnings) = converted(directory.path(), None);
        assert_eq!(dump.columns("Link", &[2, 3, 6, 7], 1e9), ["60|60|rank0|rank1"]);
        assert!(
            warnings.contains("999998 half links") && warnings.contains("1 out-of-order time"),
            "{warnings}"
        );
    }
}

#[test]
fn half_links_and_early_ends_are_mended_and_counted() {
    if has_viewers() {
        let directory = scratch();
        let sender =
            "0 1000; 20 5000 l:0 i:1 i:11; 30 5000 l:1 i:1 i:22; 50 5000 l:2 i:1 i:33; 60 1002; 70 1003";
        write_trace(directory.path(), G2, ("a", 0, 0), sender);
        write_trace(
            directory.path(),
            G2,
            ("b", 1, 0),
            "0 1000; 10 5001 i:0; 40 5001 i:0; 45 5001 i:5; 46 156; 80 1002; 90 1003",
        );
        let (dump, warnings) = converted(directory.path(), None);
        assert_eq!(
            dump.columns("Link", &[2, 3, 7, 9], 1e9),
            ["20|20|rank1|11", "30|40|rank1|22", "50|90|(unknown)|33"]
        );
        for expected in ["2 half links", "1 out-of-order time", "1 unbalanced call"] {
            assert!(warnings.contains(expected), "{warnings}");
        }
    }
}
