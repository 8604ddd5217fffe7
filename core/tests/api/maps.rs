mod jitdump;
mod nm;

use proptest::prelude::*;
use tracekit_core::io::Source;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{Completeness, Kind, NameIndex, Symbols};
use tracekit_core::{Cause, Error};

const CORTEX_M: &str = include_str!("../../../tests/data/maps/gnu-2.40-cortex-m.map");
const ARMLINK: &str = include_str!("../../../tests/data/maps/armlink-rvct22-layout.dll.map");

fn parse(text: impl AsRef<[u8]>) -> Result<Symbols, Error> {
    Symbols::from_map(&mut text.as_ref(), Heap::GLOBAL)
}

fn listing(symbols: &Symbols) -> Vec<(u64, u64, String)> {
    let all = (0..).map_while(|index| symbols.get(index));
    all.map(|symbol| (symbol.start, symbol.size, String::from_utf8_lossy(symbol.name).into())).collect()
}

fn gnu(body: &str) -> Vec<(u64, u64, String)> {
    listing(&parse(format!("\nLinker script and memory map\n\n{body}\nOUTPUT(a.out)")).unwrap())
}

#[test]
fn statements_are_not_symbols_but_operators_are() {
    let statements = [
        "x = .",
        "x=0x1",
        ". = ALIGN (0x4)",
        ". += 0x8",
        "a.b <<= 2",
        "PROVIDE (y = .)",
        "HIDDEN (z = .)",
        "ASSERT ((a == b), no)",
        "(size before relaxing)",
        "(taille avant relaxe)",
        "my_operator = .",
    ];
    let names = [
        "operator=",
        "operator==(A, A)",
        "A::operator+=(int)",
        "bool operator!=<int>(B<int>)",
        "f",
        "add",
        "0xygen",
        "<T as Iterator<Item=u8>>::next",
        "printf@@GLIBC_2.2.5",
        "PROVIDED",
    ];
    for (text, is_symbol) in
        statements.map(|text| (text, false)).into_iter().chain(names.map(|text| (text, true)))
    {
        let found = gnu(&format!(".text 0x10 0x8\n .text 0x10 0x8 a.o\n        0x10      {text}\n"));
        assert_eq!(found, if is_symbol { vec![(0x10, 8, text.to_string())] } else { vec![] }, "{text}");
    }
}

#[test]
fn sections_without_symbols_name_their_function() {
    let sections = [
        ("helper.isra.0", Some("helper.isra.0")),
        ("startup.main", Some("main")),
        ("unlikely.f.cold", Some("f.cold")),
        ("hotel", Some("hotel")),
        ("unlikely", None),
        ("unlikely.", None),
        ("startup", None),
    ];
    for (suffix, name) in sections {
        let found = gnu(&format!(".text 0x10 0x8\n .text.{suffix}\n        0x10      0x8 a.o"));
        assert_eq!(found.first().map(|symbol| symbol.2.as_str()), name, "{suffix}");
    }
}

#[test]
fn sections_without_symbols_name_their_variable() {
    for (section, name) in [
        (".bss.rx_buffer", Some("rx_buffer")),
        (".sdata.calls.0", Some("calls.0")),
        (".data.rel.ro.local._ZL5names", Some("_ZL5names")),
        (".data.release", Some("release")),
        (".rodata.str1", Some("str1")),
        (".data.rel.ro", None),
        (".rodata.str1.4", None),
        (".rodata.main.str1.1", None),
        (".rodata.cst16", None),
        (".rodata..L__unnamed_1", None),
        (".noinit.\"kernel/init.c\".0", None),
        (".tdata.seeded", None),
    ] {
        let found = gnu(&format!(".data 0x10 0x8\n {section} 0x10 0x8 a.o"));
        assert_eq!(found.first().map(|symbol| symbol.2.as_str()), name, "{section}");
    }
    let jump_table = ".rodata 0x10 0x10\n .rodata.f 0x10 0x8 a.o\n .rodata.f 0x18 0x8 b.o\n\
        .text 0x20 0x8\n .text.f 0x20 0x8 a.o";
    assert_eq!(gnu(jump_table), [(0x18, 8, "f".into()), (0x20, 8, "f".into())]);
}

#[test]
fn only_a_section_of_its_own_makes_a_symbols_end_certain() {
    for (section, symbols, is_guess) in [
        (".text", "0x10  f", true),
        (".text.startup", "0x10  f", true),
        (".text.fast", "0x10  f", true),
        (".text.f", "0x10  f\n    0x14  g", true),
        (".text.f", "0x10  f\n    0x10  alias", false),
        (".text.startup.f", "0x10  f", false),
        (".text._Z1fv", "0x10  f()", false),
        (".text.f", "", false),
        (".bss", "0x10  v", true),
        (".bss.v", "0x10  v", false),
    ] {
        let map =
            parse(format!(".text 0x10 0x8\n {section} 0x10 0x8 a.o\n    {symbols}\nOUTPUT(a)\n")).unwrap();
        let symbol = map.lookup(0x11).unwrap();
        assert_eq!([symbol.is_guess(0x10), symbol.is_guess(0x11)], [false, is_guess], "{section} {symbols}");
    }
}

#[test]
fn a_table_without_a_name_index_finds_the_same() {
    let indexed = parse(CORTEX_M).unwrap();
    let plain = Symbols::from_map_with(&mut CORTEX_M.as_bytes(), NameIndex::Skip, Heap::GLOBAL).unwrap();
    for symbol in (0..).map_while(|index| indexed.get(index)).chain(indexed.aliases()) {
        assert_eq!(plain.find(symbol.name).unwrap(), indexed.find(symbol.name).unwrap());
    }
    assert_eq!(plain.find(b"nobody"), None);
}

#[test]
fn a_perf_map_may_start_with_nuls_or_half_a_line() {
    let rows = "7f0000002000 80 route\n7f0000003000 20 reply\n";
    for start in [
        "\0".into(),
        "\0".repeat(17 << 20),
        "rse app.js:3\n".into(),
        "\0\0 app.js\n".into(),
        "\0\x001000 40 parse\n".into(),
    ] {
        let symbols = parse(start + rows).unwrap();
        assert_eq!(listing(&symbols), listing(&parse(rows).unwrap()));
        assert_eq!(symbols.completeness(), Completeness::StartMissing);
    }
    assert_eq!(
        parse(rows.replace('\n', "\r")).err().map(|error| error.cause),
        Some(Cause::BareCarriageReturns)
    );
}

#[test]
fn utf16_may_arrive_a_byte_at_a_time() {
    struct Trickle(std::vec::IntoIter<u8>);
    impl Source for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
            Ok(self.0.next().map(|byte| buffer[0] = byte).iter().count())
        }
    }
    let bytes: Vec<u8> =
        "\u{feff}10 8 a\u{1f600}\u{a0a}\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    let symbols = Symbols::from_map(&mut Trickle(bytes.into_iter()), Heap::GLOBAL).unwrap();
    assert_eq!(listing(&symbols), [(0x10, 8, "a\u{1f600}\u{a0a}".into())]);
}

#[test]
fn sections_that_take_no_memory_give_no_ranges() {
    let found = gnu(".text 0x0 0x8\n .text 0x0 0x8 a.o\n     0x0  at_zero\n\
        .tbss 0x100 0x8\n .tbss 0x100 0x8 a.o\n     0x100  per_thread\n\
        .debug_gdb_scripts\n     0x0 0x40\n .debug_gdb_scripts\n     0x0 0x40 a.o\n     0x4  script\n\
        OUTPUT(a.out elf64-x86-64)\n\n.comment 0x0 0x40\n .comment 0x0 0x40 a.o\n     0x2  note\n");
    assert_eq!(found, [(0, 8, "at_zero".into())]);
}

#[test]
fn an_orphan_section_may_hold_code_at_zero() {
    assert_eq!(
        gnu("OUTPUT(a.out)\nfast 0x0 0x8\n fast 0x0 0x8 a.o\n     0x0  in_fast"),
        [(0, 8, "in_fast".into())]
    );
}

#[test]
fn a_name_finds_its_function_rather_than_its_cold_part_in_any_locale() {
    let map = "Script de l'éditeur de liens\nLOAD a.o\n.text 0x10 0x10\n .text.unlikely.main 0x10 0x8 a.o\n \
        .text.startup.main 0x18 0x8 a.o\n     0x18  main\nOUTPUT(a.out)\n";
    assert_eq!(parse(map).unwrap().find(b"main").unwrap().start, 0x18);
}

#[test]
fn a_record_tells_its_object_kind_and_certainty() {
    let (gnu, armlink) = (parse(CORTEX_M).unwrap(), parse(ARMLINK).unwrap());
    for (symbols, name, object, kind, is_inferred) in [
        (&gnu, "main", "arm/start.o", Kind::Code, true),
        (&gnu, "flash_write", "arm/start.o", Kind::Code, true),
        (&gnu, "vectors", "arm/start.o", Kind::Data, true),
        (&gnu, "ticks", "arm/start.o", Kind::Data, true),
        (&armlink, "__tide_divide", "divide.o", Kind::Code, false),
        (&armlink, "vtable for CGauge", "gauge.o", Kind::Data, false),
    ] {
        let symbol = symbols.find(name.as_bytes()).unwrap();
        assert_eq!(
            (symbol.object, symbol.kind, symbol.size_is_inferred),
            (object.as_bytes(), kind, is_inferred),
            "{name}"
        );
    }
    assert_eq!(armlink.find(b"again").map(|label| (label.start, label.size)), Some((0x8010, 0)));
}

#[test]
fn offsets_count_from_the_lowest_function() {
    let mut symbols = parse(ARMLINK).unwrap();
    assert_eq!(symbols.base(), 0x8000);
    symbols.set_base(0);
    assert_eq!(
        symbols.lookup(0x4e).map(|symbol| (symbol.start, symbol.name)),
        Some((0x4e, &b"CGauge::NewL()"[..]))
    );
    symbols.set_base(0x7000_0000);
    assert_eq!(symbols.find(b"_E32Dll").unwrap().start, 0x7000_0000);
}

#[test]
fn maps_read_the_same_however_they_were_saved() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    for clean in [CORTEX_M.replace("main", "m\u{10a}in\u{a00}\u{1f600}"), ARMLINK.replace('\r', "")] {
        let crlf = clean.replace('\n', "\r\n");
        let variants: [Vec<u8>; 6] = [
            crlf.clone().into(),
            format!("\u{feff}{clean}").into(),
            clean.replace('\n', "  \n").into(),
            clean.trim_end().into(),
            utf16(&crlf, u16::to_le_bytes),
            utf16(&clean, u16::to_be_bytes),
        ];
        let expected = listing(&parse(&clean).unwrap());
        assert!(expected.len() > 5);
        variants.iter().for_each(|variant| assert_eq!(listing(&parse(variant).unwrap()), expected));
    }
}

#[test]
fn half_a_last_line_is_noticed() {
    for (rest, count, completeness) in
        [("", 1, Completeness::Whole), ("20 8 se", 2, Completeness::Abrupt), ("20 8", 1, Completeness::Cut)]
    {
        let symbols = parse(format!("10 8 first\n{rest}")).unwrap();
        assert_eq!((symbols.len(), symbols.completeness()), (count, completeness));
    }
    assert_eq!(
        parse(ARMLINK.split_inclusive('\n').take(36).collect::<String>()).unwrap().completeness(),
        Completeness::Abrupt
    );
    assert_eq!(parse("\n").err().map(|error| error.cause), Some(Cause::EmptySource));
}

#[test]
fn nm_listings_with_thumb_bits_versions_and_source_lines() {
    let symbols = parse(
        "00000000 a \n00000011 00000008 T a\t/src/a.c:3\n00000019 00000008 t b\n00000021 00000008 T free@@V2\n\
        00000021 00000008 T cfree@V1\n00000031 00000001 R odd_data\n",
    );
    let expected = [(0x10, 8, "a"), (0x18, 8, "b"), (0x20, 8, "free@@V2"), (0x31, 1, "odd_data")];
    assert_eq!(
        listing(&symbols.unwrap()),
        expected.map(|(start, size, name)| (start, size, name.to_string()))
    );
}

#[test]
fn a_function_that_mold_lists_at_its_plt_entry_is_not_credited_to_another() {
    let symbols = parse(
        "  VMA  Size Align Out     In      Symbol\n 0x100 64 1 .text\n 0x100 32 1         a.o:(.text)\n \
        0x100 0 0                 first\n 0x80 0 0                 lost\n 0x120 16 1         a.o:(.text.kept)\n \
        0x90 0 0                 kept\n 0 9 1 .shstrtab",
    );
    assert_eq!(listing(&symbols.unwrap()), [(0x100, 1, "first".into()), (0x120, 16, "kept".into())]);
}

#[test]
fn an_iar_map_with_wrapped_names_and_unsized_code() {
    let map = "###\n# IAR ELF Linker V9.1 for ARM\n*** PLACEMENT SUMMARY\n  .text  ro code  0x800'0010  4  0x20  a.o [1]\n\
        *** ENTRY LIST\nEntry  Address  Size  Type  Object\nA::f(int, char)\n   0x800'0011  0x8  Code  Gb  a.o [1]\n\
        B$$Base  0x800'0018  --  Gb  - Linker created -\n?tail  0x800'0021  Code  Lc  a.o [1]\n\nErrors: none\n";
    assert_eq!(
        listing(&parse(map).unwrap()),
        [(0x8000010, 8, "A::f(int, char)".into()), (0x8000020, 16, "?tail".into())]
    );
}

#[test]
fn other_files_are_an_unknown_format() {
    let endless_line = "x".repeat(17 << 20);
    for text in [
        "LOAD the gun\n",
        "add face of\nprose\nhere\n",
        "Please\nadd face of\n",
        "LIB_1 { global: f; local: *; };",
        "{\"version\":3,\"mappings\":\"AAAA\"}",
        &endless_line,
    ] {
        assert_eq!(parse(text).err().map(|error| error.cause), Some(Cause::UnknownMapFormat));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn in_a_perf_map_a_later_line_drops_whatever_it_overlaps(ranges in prop::collection::vec((0..300u64, 1..30u64), 1..60)) {
        let text: String = ranges.iter().enumerate().map(|(n, (start, size))| format!("{start:x} {size:x} f {n}\n")).collect();
        let mut expected = Vec::new();
        for (n, &(start, size)) in ranges.iter().enumerate() {
            expected.retain(|&(other, other_size, _)| other + other_size <= start || start + size <= other);
            expected.push((start, size, format!("f {n}")));
        }
        expected.sort();
        prop_assert_eq!(listing(&parse(text).unwrap()), expected);
    }

    #[test]
    fn a_mangled_map_still_gives_a_consistent_table(
        is_gnu: bool,
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[ \n0-9a-fx=*(.]{0,3}|0xffffffffffffffff "), 1..60),
    ) {
        let (marker, text) = if is_gnu { ("Linker script and memory map", CORTEX_M) } else { ("Image Symbol Table", ARMLINK) };
        let mut body: String = text.split_once(marker).unwrap().1.chars().take(9000).collect();
        for (place, replacement) in edits {
            let at = place.index(body.len());
            body.replace_range(at..at + 1, &replacement);
        }
        match parse(format!("{marker}\n{body}")) {
            Err(error) => prop_assert_eq!(error.cause, Cause::RangeWraps),
            Ok(symbols) => for symbol in (0..).map_while(|index| symbols.get(index)) {
                prop_assert_eq!(symbols.lookup(symbol.start), Some(symbol));
            },
        }
    }
}
