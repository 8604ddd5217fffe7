//! What the names that toolchains give to sections and markers say about their contents.

use crate::symbols::Kind;

/// False for sections that are listed from address 0 up without being loaded, and for `.tbss`,
/// whose addresses belong to the sections after it.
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
    const NAMES: [&[u8]; 4] = [b".line", b".pdr", b".tbss", b"/DISCARD/"];
    !(PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.contains(&name)
        || name.ends_with(b".attributes"))
}

/// A guess from the customary names, such as `.text.main`, `.iram1.3` or `.dram0.bss`.
pub fn kind_of(name: &[u8]) -> Kind {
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
    let contains =
        |part: &[u8]| (0..word.len()).any(|at| word.get(at..).is_some_and(|rest| rest.starts_with(part)));
    match word {
        b"text" | b"init" | b"fini" | b"plt" | b"iplt" => Some(Kind::Code),
        b"COMMON" | b"common" | b"got" | b"literal" | b"dynamic" | b"noinit" | b"note" | b"interp"
        | b"eh_frame" | b"eh_frame_hdr" | b"init_array" | b"fini_array" | b"ctors" | b"dtors" => {
            Some(Kind::Data)
        }
        _ if [&b"data"[..], b"bss", b"vector"].into_iter().any(contains) => Some(Kind::Data),
        _ if [&b"text"[..], b"code", b"func", b"itcm", b"iram"].into_iter().any(contains) => Some(Kind::Code),
        _ => None,
    }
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
    crate::text::split_once(name, b"@")
        .map_or((name, false), |(plain, version)| (plain, !version.starts_with(b"@")))
}

/// Whether armlink or ilink made this name for its own use.
pub fn is_arm_bookkeeping(name: &[u8]) -> bool {
    name.starts_with(b"$") || crate::text::split_once(name, b"$$").is_some()
}
