//! `--help`, man pages and completions, for whatever subcommands there are; the last in the real shells.

use crate::support::*;
use std::process::Command;

fn help(words: &[&str]) -> String {
    run(Command::new(built("bin/tracekit")).args(words).arg("--help")).ok()
}

fn subcommands() -> Vec<String> {
    let help = help(&[]);
    let lines =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names =
        lines.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|name| *name != "help").map(String::from).collect();
    assert!(names.len() >= 7, "{help}");
    names
}

#[test]
fn each_subcommand_has_examples_and_a_man_page_with_those_and_every_option() {
    if !has(&["mandoc"]) {
        return;
    }
    let shown = |name: &str| {
        let page = built(&format!("share/man/man1/{name}.1"));
        let mut mandoc = Command::new("mandoc");
        let ran = run(mandoc.args(["-Werror", "-Tascii", "-Owidth=200"]).arg(page));
        // Bold and underlined letters are struck twice.
        ran.ok().split('\x08').fold(String::new(), |mut text, part| {
            text.pop();
            text + part
        })
    };
    let overview = shown("tracekit");
    for name in subcommands() {
        let (help, page) = (help(&[&name]), shown(&format!("tracekit-{name}")));
        assert!(overview.contains(&format!("tracekit-{name}(1)")), "{overview}");
        let (options, examples) = help.split_once("Examples:\n").unwrap_or_else(|| panic!("{help}"));
        let example = examples.lines().next().unwrap().trim();
        assert!(example.contains(&format!("tracekit {name} ")), "{help}");
        assert!(page.split_once("\nEXAMPLES\n").unwrap().1.trim_start().starts_with(example), "{page}");
        let flags =
            options.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| word.starts_with("--"));
        flags.for_each(|flag| assert!(page.contains(flag), "{flag} in {page}"));
    }
    assert_eq!(
        [shown("mutrace"), shown("monogrind")],
        [shown("tracekit-locks"), shown("tracekit-monogrind")]
    );
}

/// Each script takes the installed file and a line, and prints what is offered for that line's last word.
const SHELLS: [(&str, &str, &str); 3] = [
    (
        "bash",
        "bash-completion/completions/tracekit",
        r#"source "$FILE"; COMP_WORDS=($LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _tracekit tracekit "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#,
    ),
    ("fish", "fish/vendor_completions.d/tracekit.fish", "source $FILE; complete -C $LINE"),
    // It completes only at a prompt, where a tab is typed and the line is then printed.
    (
        "zsh",
        "zsh/site-functions/_tracekit",
        r#"zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'fpath=(${FILE:h} $fpath); autoload compinit; compinit -uD; tracekit() { echo "<$*>" ended$((6 * 7)) }'
        zpty -w shell "$LINE"$'\t'; zpty -r shell shown '*ended42*'; print -r -- ${${shown##*<}%%>*}"#,
    ),
];

#[test]
fn the_shells_complete_subcommands_options_and_values() {
    for (shell, file, script) in SHELLS.into_iter().filter(|(shell, ..)| has(&[shell])) {
        let directory = scratch();
        for (line, word) in [
            ("tracekit symb", "symbolize"),
            ("tracekit locks --lock-o", "--lock-order"),
            ("tracekit locks --format ht", "html"),
        ] {
            let mut command = Command::new("timeout");
            command
                .args(["60", shell, "-c", script])
                .env("FILE", built(&format!("share/{file}")))
                .env("LINE", line);
            let offered = run(command.env("HOME", directory.path()).current_dir(&directory)).ok();
            assert!(offered.split_whitespace().any(|offer| offer == word), "{shell}: {line}: {offered}");
        }
    }
}

#[test]
fn a_closed_pipe_ends_them_and_symbolize_quietly() {
    let (map, directory) = (data("maps/gnu-2.40-cortex-m.map"), scratch());
    std::fs::copy(map, directory.path().join("map")).unwrap();
    std::fs::write(directory.path().join("input"), "80013e8\n").unwrap();
    for words in [
        "completions zsh",
        "locks --help",
        "symbolize map",
        "symbolize map 80013e8",
        "symbolize map --name main",
        "symbolize map --annotate",
        "symbolize map --emit-table",
    ] {
        let mut command = Command::new(built("bin/tracekit"));
        command.args(words.split(' ')).stdin(std::fs::File::open(directory.path().join("input")).unwrap());
        let output = command.current_dir(&directory).stdout(closed_pipe()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{words}");
    }
}

#[test]
fn what_was_written_is_said_last() {
    let directory = scratch();
    let mut symbolize = tracekit("symbolize", data("maps/gnu-2.40-cortex-m.map"));
    let ran = run(symbolize.args(["--emit-table", "-o", "names"]).current_dir(&directory)).exits(0);
    let size = directory.path().join("names").metadata().unwrap().len();
    ran.says(&format!("tracekit: wrote a name table of {size} bytes to names; load it, "));
    run(tracekit("man", "new/folder").current_dir(&directory))
        .exits(0)
        .says("man -l new/folder/tracekit.1\n");
    run(tracekit("man", "names").current_dir(&directory)).exits(1).says("tracekit: names: File exists");
}
