//! `tracekit man`: a page for the command and for each subcommand, from their `--help`.

use crate::files::output::Output;
use crate::files::viewers::shell_word;
use crate::terminal::messages::{Done, say};
use anyhow::Context;
use clap::{Args, Command, ValueHint};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use std::path::{Path, PathBuf};
use std::{fs, io};
use tracekit_analysis::diagnostics::explain;
use tracekit_core::io::Sink;

/// In what follows the options, this starts the commands to try, one a line.
const EXAMPLES: &str = "Examples:\n";

/// Write this command's man pages into a directory
#[derive(Args)]
#[command(after_help = "Examples:\n  tracekit man ~/.local/share/man/man1")]
pub struct Arguments {
    /// Made if it is missing
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: PathBuf,
}

pub fn run(Arguments { directory }: &Arguments, whole: Command) -> anyhow::Result<Done> {
    let mut whole = whole.disable_help_subcommand(true);
    whole.build();
    fs::create_dir_all(directory).with_context(|| directory.display().to_string())?;
    let first = write_pages(&whole, &whole, directory)?;
    say(format_args!(
        "wrote man pages in {}; read them with: man -l {}",
        directory.display(),
        shell_word(&first)
    ));
    Ok(Done::Whole)
}

/// Returns the path of this command's own.
fn write_pages(command: &Command, whole: &Command, directory: &Path) -> anyhow::Result<PathBuf> {
    for subcommand in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
        write_pages(subcommand, whole, directory)?;
    }
    let path = directory.join(Man::new(command.clone()).get_filename());
    let write = || {
        let mut output = Output::create(&path)?;
        output.write(&page(command, whole)?).map_err(explain)?;
        anyhow::Ok(output.commit()?)
    };
    write().with_context(|| path.display().to_string())?;
    Ok(path)
}

/// The generator's own layout would list every option in the synopsis, and run the examples together.
fn page(command: &Command, whole: &Command) -> io::Result<Vec<u8>> {
    let after = command.get_after_long_help().or(command.get_after_help());
    let after = after.map(ToString::to_string).unwrap_or_default();
    let (before, rest) = after.split_once(EXAMPLES).unwrap_or((&after, ""));
    let (examples, beyond) = rest.split_once("\n\n").unwrap_or((rest, ""));
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let description = format!("{}.\n\n{before}\n\n{beyond}", about.trim_end_matches('.'));
    let usage = command.clone().render_usage().to_string();
    let described = command
        .clone()
        .override_usage(usage.trim_start_matches("Usage: ").to_owned())
        .long_about(
            description.split("\n\n").filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"),
        )
        .after_help(None)
        .after_long_help(None);

    let mut page = Vec::new();
    let source = format!("{} {}", whole.get_name(), whole.get_version().unwrap_or_default());
    // An empty date would be left out, and the rest taken for it.
    Man::new(described).date("\"\"").source(source).manual("User Commands").render(&mut page)?;
    let mut ending = Roff::new();
    if !examples.is_empty() {
        ending.control("SH", ["EXAMPLES"]).control("nf", []);
        examples.lines().for_each(|line| _ = ending.text([roman(line.trim())]));
        ending.control("fi", []);
    }
    if command.get_name() != whole.get_name() {
        ending.control("SH", ["SEE ALSO"]).text([bold(whole.get_name()), roman("(1)")]);
    }
    ending.to_writer(&mut page)?;
    Ok(page)
}
