//! The arguments of `symbolize`.

use clap::{Args, ValueEnum, ValueHint};
use std::path::PathBuf;
use tracekit_analysis::text::time;

/// Name addresses, from an ELF file, a linker map or a JIT map
#[derive(Args)]
#[command(after_help = "Examples:\n  tracekit symbolize firmware.map 0x08001234 8001300\n  \
    tracekit symbolize app.map --bias 0x555555554000 --format tsv < samples.txt\n  \
    tracekit symbolize firmware.map --name main\n  \
    tracekit symbolize firmware.map --list\n  \
    tracekit symbolize jit-5845.dump --at 873.25 7f3a5c0041c0\n  \
    tracekit symbolize perf-5845.map --annotate < report.txt\n  \
    tracekit symbolize firmware.elf --emit-table -o names.c")]
pub struct Arguments {
    /// ELF; a map of GNU ld, gold, lld, mold, armlink or IAR; a perf map; a jitdump file; a `mono -v` log; or an nm listing
    pub(super) source: PathBuf,
    /// In hex [default: one a line on standard input]
    #[arg(value_name = "ADDRESS", value_parser = parse_address)]
    pub(super) addresses: Vec<u64>,
    /// Look up a symbol by name instead; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "addresses")]
    pub(super) name: Vec<String>,
    /// List every symbol with its size, kind and object file, in address order
    #[arg(long, conflicts_with_all = ["addresses", "name", "annotate", "emit_table", "output"])]
    pub(super) list: bool,
    /// Copy a Valgrind report from standard input, naming its bare ??? frames
    #[arg(long, conflicts_with_all = ["addresses", "name", "format"])]
    pub(super) annotate: bool,
    /// Write the functions' names as a table for tk_name_table_lookup [default: c if OUT ends in .c, else binary]
    #[arg(long, value_name = "FORM", require_equals = true)]
    #[arg(conflicts_with_all = ["addresses", "name", "annotate", "format"])]
    pub(super) emit_table: Option<Option<TableForm>>,
    /// Where the table goes [default: standard output]
    #[arg(short, long, value_name = "OUT", requires = "emit_table")]
    #[arg(conflicts_with_all = ["addresses", "name", "annotate", "format"])]
    pub(super) output: Option<PathBuf>,
    /// What was added to the map's addresses at load time, in hex
    #[arg(long, value_name = "HEX", value_parser = parse_address)]
    pub(super) bias: Option<u64>,
    /// Count addresses from the lowest function, which --bias then places
    #[arg(long)]
    pub(super) offsets: bool,
    /// Read a jitdump file as of this time on its own clock, such as 873.25 (seconds) or 873250000000ns
    #[arg(long, value_name = "TIME", value_parser = time::parse_argument)]
    pub(super) at: Option<u64>,
    /// Where separate debug files are [default: /usr/lib/debug]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(super) debug_dir: Option<PathBuf>,
    /// Keep names as the source spells them
    #[arg(long)]
    pub(super) raw: bool,
    /// How each answer is printed
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(super) format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// Address, name+offset, "(guess)" if it is one, object file and source line, then any inlined calls, for reading
    Text,
    /// Address, name or -, offset, size, kind, "exact" or "inferred" size, object file, file:line, then
    /// the name and file:line of each inlined call, then "guess" if it is one. For --list: address, name, size,
    /// kind, "exact" or "inferred", object file, bytes counted once, "certain" or "guess", then each alias
    Tsv,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TableForm {
    /// The table's bytes
    Binary,
    /// A C file that defines tk_name_table and tk_name_table_size
    C,
}

pub fn parse_address(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    let address = u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    address.ok_or_else(|| "not a hex address of up to 64 bits".into())
}
