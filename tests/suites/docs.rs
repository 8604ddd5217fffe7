//! The manual's examples run, and its links lead somewhere.

use crate::support::*;
use std::path::PathBuf;
use std::process::Command;

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.is_file()).chain([repository().join("README.md")]).collect()
}

/// `...` stands for any lines.
fn shows(output: &[&str], shown: &[&str]) -> bool {
    match shown.split_first() {
        None => output.is_empty(),
        Some((&"...", rest)) => (0..=output.len()).any(|skipped| shows(&output[skipped..], rest)),
        Some((line, rest)) => output.first() == Some(line) && shows(&output[1..], rest),
    }
}

#[test]
fn the_examples_on_bundled_input_run_as_shown() {
    let (path, mut count) = (format!("{}:{}", built("bin").display(), std::env::var("PATH").unwrap()), 0);
    for page in pages().iter().map(read) {
        let blocks = page.split("```console").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        for block in blocks.filter(|block| block.contains("tests/data") || block.contains("build/examples")) {
            let directory = scratch();
            for name in ["build", "c-examples", "include", "tests"] {
                std::os::unix::fs::symlink(repository().join(name), directory.path().join(name)).unwrap();
            }
            for example in block.split("\n$ ").skip(1) {
                let lines: Vec<_> = example.lines().collect();
                let mut shell = Command::new("bash");
                shell.args(["-o", "pipefail", "-c", lines[0]]).env("PATH", &path).current_dir(&directory);
                let output = run(&mut shell).ok();
                // A live program's times differ from run to run.
                if lines.len() > 1 && lines[0].contains("tests/data") {
                    assert!(shows(&output.lines().collect::<Vec<_>>(), &lines[1..]), "{example}\n{output}");
                }
                count += 1;
            }
        }
    }
    assert!(count >= 20, "{count}");
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        let text = read(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading =
                || read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{page:?}: {link}");
        }
    }
}
