//! What the names that toolchains give to sections and markers say about their contents.

use crate::symbols::symbol::Kind;
use crate::text::{parse_decimal, split_once};

/// False for sections that are listed from address 0 up without being loaded, and for thread-local ones.
pub fn occupies_memory(name: &[u8]) -> bool {
    const PREFIXES: [&[u8]; 12] = [
        b".debug",
        b".zdebug",
        b".mdebug",
        b".comment",
        b".stab",
        b".xt.",
        b".xtensa.info",
        b".gnu.warning",
        b".gnu_debug",
        b".gnu.lto",
        b".note.GNU-stack",
        b".defmt",
    ];
    const NAMES: [&[u8]; 3] = [b".line", b".pdr", b"/DISCARD/"];
    !(PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.contains(&name)
        || is_thread_local(name)
        || name.ends_with(b".attributes"))
}

/// Such a section is only the template of each thread's copy, so its variables have no address.
/// Those that a map gives are offsets, or belong to the sections after it.
#[inline]
pub fn is_thread_local(name: &[u8]) -> bool {
    let rest =
        name.strip_prefix(b".tdata").or(name.strip_prefix(b".tbss")).or(name.strip_prefix(b".tcommon"));
    matches!(rest, Some([] | [b'.', ..]))
}

/// A guess from the customary names, such as `.text.main`, `.iram1.3` or `.dram0.bss`.
pub fn kind_of(name: &[u8]) -> Kind {
    // The commonest, at a fraction of the cost.
    let starts_with = |prefix: &[u8]| matches!(name.strip_prefix(prefix), Some([] | [b'.', ..]));
    if starts_with(b".text") {
        return Kind::Code;
    } else if starts_with(b".data") || starts_with(b".rodata") || starts_with(b".bss") {
        return Kind::Data;
    }
    let mut words = name.split(|byte| b".$".contains(byte)).filter(|word| !word.is_empty());
    words.find_map(kind_of_word).unwrap_or(Kind::Unknown)
}

/// An input section whose name says nothing holds what its output section does.
pub fn kind_of_input(name: &[u8], output_kind: Kind) -> Kind {
    match kind_of(name) {
        Kind::Unknown => output_kind,
        kind => kind,
    }
}

fn kind_of_word(word: &[u8]) -> Option<Kind> {
    match word {
        b"text" | b"init" | b"fini" | b"plt" | b"iplt" => Some(Kind::Code),
        b"COMMON" | b"common" | b"got" | b"literal" | b"dynamic" | b"noinit" | b"note" | b"interp"
        | b"eh_frame" | b"eh_frame_hdr" | b"init_array" | b"fini_array" | b"ctors" | b"dtors" => {
            Some(Kind::Data)
        }
        _ if contains(word, b"data") || contains(word, b"bss") || contains(word, b"vector") => {
            Some(Kind::Data)
        }
        _ if [b"text", b"code", b"func", b"itcm", b"iram"].iter().any(|part| contains(word, part)) => {
            Some(Kind::Code)
        }
        _ => None,
    }
}

fn contains<const N: usize>(word: &[u8], part: &[u8; N]) -> bool {
    (0..word.len()).map_while(|at| word.get(at..)?.first_chunk()).any(|chunk| chunk == part)
}

/// The function that `-ffunction-sections` made this section for.
pub fn function_named_by(section: &[u8]) -> Option<&[u8]> {
    const PLACEMENTS: [&[u8]; 4] = [b"startup", b"unlikely", b"hot", b"exit"];
    let name = section.strip_prefix(b".text.")?;
    let name = match PLACEMENTS.iter().find_map(|placement| name.strip_prefix(*placement)) {
        Some([]) => &[],
        Some([b'.', rest @ ..]) => rest,
        _ => name,
    };
    (!name.is_empty()).then_some(name)
}

/// The variable that `-fdata-sections` made this section for. GCC names a function's jump tables in the same
/// way, which only the caller can rule out.
pub fn variable_named_by(section: &[u8]) -> Option<&[u8]> {
    // Longer ones first.
    const PREFIXES: [&[u8]; 15] = [
        b".bss",
        b".rodata",
        b".data.rel.ro.local",
        b".data.rel.ro",
        b".data.rel.local",
        b".data.rel",
        b".data",
        b".sbss",
        b".sdata",
        b".srodata",
        b".lbss",
        b".ldata",
        b".lrodata",
        b".noinit",
        b".persistent",
    ];
    let rest = PREFIXES
        .iter()
        .find_map(|prefix| section.strip_prefix(*prefix).filter(|rest| matches!(rest, [] | [b'.', ..])))?;
    let name = rest.strip_prefix(b".")?;
    let is_identifier =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.' | 0x80..);
    let is_name = !matches!(name, [] | [b'.' | b'0'..=b'9', ..]) && name.iter().all(is_identifier);
    (is_name && !is_literal_pool(name)).then_some(name)
}

/// Whether a name ends as those of merged strings and constants do: `str1.4` or `cst8`.
fn is_literal_pool(name: &[u8]) -> bool {
    let is_numbered =
        |word: &[u8], prefix: &[u8]| word.strip_prefix(prefix).and_then(parse_decimal).is_some();
    let mut words = name.rsplit(|&byte| byte == b'.');
    let (last, before) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    is_numbered(last, b"cst") || (is_numbered(before, b"str") && is_numbered(last, b""))
}

/// The letter of a symbol such as `$t` or `$d.1`, which says what the bytes from there on are.
pub fn mapping_symbol(name: &[u8]) -> Option<u8> {
    match *name {
        [b'$', letter @ (b'a' | b't' | b'd' | b'x')]
        | [b'$', letter @ (b'a' | b't' | b'd' | b'x'), b'.', ..] => Some(letter),
        // RISC-V adds the instruction set.
        [b'$', b'x', b'r', b'v', ..] => Some(b'x'),
        _ => None,
    }
}

/// A name without its ELF version, and whether that is an old one: `f@V1`, rather than `f@@V2`.
pub fn split_version(name: &[u8]) -> (&[u8], bool) {
    split_once(name, b"@").map_or((name, false), |(plain, version)| (plain, !version.starts_with(b"@")))
}

/// Whether armlink or ilink made this name for its own use.
pub fn is_arm_bookkeeping(name: &[u8]) -> bool {
    name.starts_with(b"$") || split_once(name, b"$$").is_some()
}
