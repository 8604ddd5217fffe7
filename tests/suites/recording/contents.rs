//! Long texts, given times, the names of plugins, and who wrote a file.

use super::*;
use std::collections::BTreeSet;
use tracekit_core::dictionary::{Dictionary, Labels, NoCodeNames};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merge;
use tracekit_core::recorder::{FileRole, Identity};

#[test]
fn texts_are_whole_up_to_4096_bytes_and_marked_beyond() {
    let lens = [0, 96, 99, 100, 101, 862, 900, 1056, 1057, 4095, 4096, 4097, 4098, 9000];
    let arguments = lens.map(|len: usize| len.to_string());
    let played = play("long_texts", &arguments.each_ref().map(String::as_str), None);
    let expected = lens.map(|len| {
        let shown = |text: String| if text.len() > 4096 { format!("{}...", &text[..4096]) } else { text };
        format!(
            r#"a="{}"  n=5  b="{}""#,
            shown(('a'..='z').cycle().take(len).collect()),
            shown("é".repeat(len / 2))
        )
    });
    let text = run(&mut tracekit("dump", played.trace())).ok();
    assert!(
        text.lines()
            .filter_map(|line| Some(line.split_once("pair  ")?.1))
            .eq(expected.iter().map(String::as_str)),
        "{text}"
    );
    let csv = run(tracekit("convert", played.trace()).args(["-o", "-", "--format", "csv"])).ok();
    assert!(csv.contains(&format!("{}...", "é".repeat(2048))));

    // The stored events stay within the original readers' limits, and show their cuts.
    let stored = run(tracekit("dump", played.trace()).args(["--format", "tsv"])).ok();
    let firsts: Vec<_> =
        table(&stored).into_iter().filter(|row| row[4] == "2").map(|row| &row[6][2..]).collect();
    assert_eq!(firsts.len(), lens.len());
    assert!(
        firsts
            .iter()
            .zip(lens)
            .all(|(text, len)| text.len() == len.min(99) && text.ends_with("...") == (len > 99))
    );
}

#[test]
fn events_with_given_times_take_their_places() {
    let played = play("given_times", &[], None);
    let text = run(tracekit("dump", played.trace()).args(["--format", "tsv"])).ok();
    let steps: Vec<_> = table(&text).into_iter().filter(|row| row[4] == STEP).collect();
    assert_eq!(steps.iter().map(|row| number(row[5])).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5, 6]);
    let times: Vec<u64> = steps.iter().map(|row| number(row[0])).collect();
    assert_eq!([times[0], times[3] - times[1], times[5], times[6]], [5, 7_200_000_000_000, u64::MAX, 7]);
    assert!(steps.iter().all(|row| row[2..4] == steps[0][2..4]));
}

#[test]
fn spans_with_given_times_need_not_nest_in_the_threads_own() {
    let played = play("overlapping_spans", &[], None);
    let ran = run(tracekit("convert", played.trace()).args(["-o", "-", "--format", "csv"])).exits(0);
    let count = |parts: &[&str]| {
        ran.stdout.lines().filter(|line| parts.iter().all(|part| line.contains(part))).count()
    };
    let counts = [
        &["launch"][..],
        &["launch", "main (given times)"],
        &["kernel", "main (given times)", ",100000000000,"],
    ]
    .map(count);
    assert_eq!((counts, ran.stderr.as_str()), ([2, 1, 1], ""), "{}", ran.stdout);
}

/// What `mark_code` recorded on the program's first thread.
fn marked_functions(played: &Played) -> Vec<String> {
    let text =
        run(tracekit("dump", played.trace()).arg("--symbols").arg(played.directory.path().join("folder")))
            .ok();
    let is_main = |ids: &str| ids.split_once('-').is_some_and(|(process, thread)| process == thread);
    let lines = text.lines().filter(|line| line.split_whitespace().nth(1).is_some_and(is_main));
    let names = lines.filter_map(|line| line.split_once("  function=")?.1.split(' ').next());
    names.map(|name| if name.starts_with("0x") { "hex" } else { name }.into()).collect()
}

#[test]
fn a_plugin_in_anothers_place_has_its_own_names_with_no_refresh() {
    let directory = scratch();
    let paths = [("a", "alpha"), ("b", "omega")].map(|(name, function)| {
        std::fs::create_dir(directory.path().join(name)).unwrap();
        library(&directory.path().join(name), "libplugin.so", function)
    });
    for has_build_ids in [true, false] {
        for path in paths.iter().filter(|_| !has_build_ids) {
            run(Command::new("objcopy").args(["-R", ".note.gnu.build-id", path])).ok();
        }
        let arguments = [&paths[0], "alpha", &paths[1], "omega"];
        let names = marked_functions(&play("modules", &arguments.repeat(2), Some("NO_REFRESH")));
        assert_eq!(names[3..], ["alpha", "omega", "alpha", "omega"]);
        let names = marked_functions(&play("unloading", &arguments, None));
        assert_eq!(names, [vec!["hex"], ["alpha", "omega"].repeat(50), vec!["hex"; 2]].concat());
    }
}

/// The identity of each file, and the process and thread that a reader makes of it.
fn identities(files: &[PathBuf]) -> Vec<(Identity, u32, usize)> {
    let contents: Vec<_> = files.iter().map(|path| std::fs::read(path).unwrap()).collect();
    let (mut merge, mut dictionary) =
        (Merge::<&[u8]>::new(None, Heap::GLOBAL), Dictionary::new(Heap::GLOBAL));
    contents.iter().for_each(|bytes| merge.add_slice(bytes).unwrap());
    let (mut labels, mut found) = (Labels::new(Heap::GLOBAL).unwrap(), Vec::new());
    while let Some(merged) = merge.next_event().unwrap() {
        let emitter = dictionary.read(&merged, &mut NoCodeNames, &mut labels).unwrap().0;
        found.extend(Identity::of(&merged.event).map(|identity| (identity, emitter.process, emitter.input)));
    }
    assert_eq!(found.len(), files.len());
    found
}

#[test]
fn files_say_which_process_and_run_wrote_them() {
    let family = identities(&play("children_exit", &[], None).files());
    assert_eq!(family.iter().map(|file| file.0.process).collect::<BTreeSet<_>>().len(), 4);
    assert!(family.iter().all(|file| file.0.is_same_run(&family[0].0)));

    // Each of these has the first id 5, as containers have one pid.
    let runs = [None, None, Some("PMIX_NAMESPACE"), Some("PMIX_NAMESPACE")]
        .map(|variable| play("long_texts", &["1"], variable));
    let files = identities(&runs.iter().flat_map(Played::files).collect::<Vec<_>>());
    assert_eq!(files.iter().map(|file| file.1).collect::<Vec<_>>(), [0, 0, 1, 1, 2, 2, 3, 3]);
    let are_one_run = |a: usize, b: usize| files[2 * a].0.is_same_run(&files[2 * b].0);
    assert_eq!([are_one_run(0, 1), are_one_run(1, 2), are_one_run(2, 3)], [false, false, true]);
}

#[test]
fn a_handlers_file_belongs_to_its_thread() {
    let files = identities(&play("signals", &[], None).files());
    assert_eq!([files[1].0.role, files[2].0.role], [FileRole::Main, FileRole::Nested]);
    assert!(files[0].2 != files[1].2 && files[1].2 == files[2].2);
}
