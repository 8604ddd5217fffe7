//! The layers of docs/architecture.md.

mod imports;

use crate::support::*;
use imports::{Graph, files_under, graph_of};
use std::path::{Path, PathBuf};

/// Each crate, and those of ours that it may use.
const CRATES: [(&str, &[&str]); 8] = [
    ("core", &[]),
    ("host", &["core"]),
    ("analysis", &["core", "host"]),
    ("instrument", &[]),
    ("agents/jvm/rust", &["core"]),
    ("ffi", &["core", "host", "analysis"]),
    ("rust", &["core", "host", "analysis"]),
    ("cli", &["core", "host", "analysis", "instrument", "jvm"]),
];

/// One for each file that is in any, the shortest.
fn circles(graph: &Graph) -> Vec<String> {
    let circle_through = |first: &PathBuf| {
        let (mut paths, mut seen) = (std::collections::VecDeque::from([vec![first]]), Vec::new());
        while let Some(path) = paths.pop_front() {
            for next in graph.get(*path.last()?).into_iter().flatten() {
                if next == first {
                    let short = path.iter().map(|file| file.strip_prefix(repository()).unwrap_or(file));
                    return Some(format!("{:?}", short.collect::<Vec<_>>()));
                }
                if !seen.contains(&next) {
                    seen.push(next);
                    paths.push_back([&path[..], &[next]].concat());
                }
            }
        }
        None
    };
    graph.keys().filter_map(circle_through).collect()
}

/// The same imports, between the crate's top-level modules.
fn between_subjects(graph: &Graph, sources: &Path) -> Graph {
    let subject = |file: &PathBuf| {
        sources.join(file.strip_prefix(sources).unwrap().iter().next().unwrap()).with_extension("")
    };
    let mut subjects = Graph::new();
    for (file, imports) in graph {
        let others = imports.iter().map(subject).filter(|other| *other != subject(file));
        subjects.entry(subject(file)).or_default().extend(others);
    }
    subjects
}

#[test]
fn crates_use_only_those_below_them() {
    for (name, allowed) in CRATES {
        let manifest = read(repository().join(name).join("Cargo.toml"));
        for used in
            manifest.lines().filter_map(|line| line.strip_prefix("tracekit-")?.split([' ', '.']).next())
        {
            assert!(allowed.contains(&used), "{name} uses {used}");
        }
    }
}

#[test]
fn no_rust_files_or_directories_import_each_other_in_a_circle() {
    let mut found = Vec::new();
    for sources in CRATES.map(|(name, _)| repository().join(name).join("src")) {
        let graph = graph_of(&sources);
        assert!(graph.values().any(|imports| imports.len() > 1), "{sources:?}");
        found.extend(circles(&graph).into_iter().chain(circles(&between_subjects(&graph, &sources))));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_circle_would_be_noticed_even_through_a_reexport() {
    let directory = scratch();
    std::fs::create_dir(directory.path().join("a")).unwrap();
    for (name, source) in [
        ("a", "pub use b::{B, C};"),
        ("a/b", "fn f() { crate::d::f() }"),
        ("d", "use crate::{a::C, e};"),
        ("e", ""),
    ] {
        std::fs::write(directory.path().join(name).with_extension("rs"), format!("{source}\nfn end() {{}}"))
            .unwrap();
    }
    assert_eq!(circles(&graph_of(directory.path())).len(), 2);
}

/// A module is a C file with its header.
#[test]
fn no_modules_of_an_agent_include_each_other_in_a_circle() {
    for directory in ["agents/jvm", "agents/locks"].map(|agent| repository().join(agent)) {
        let (files, mut graph) = (files_under(&directory), Graph::new());
        for file in files.iter().filter(|file| file.extension().is_some_and(|it| it == "c" || it == "h")) {
            let (source, module) = (read(file), file.with_extension(""));
            let included =
                source.lines().filter_map(|line| line.strip_prefix("#include \"")?.split_once(".h\""));
            let others = included.map(|(name, _)| directory.join(name)).filter(|other| *other != module);
            graph.entry(module.clone()).or_default().extend(others);
        }
        assert!(graph.len() > 10 && circles(&graph).is_empty(), "{:#?}", circles(&graph));
    }
}
