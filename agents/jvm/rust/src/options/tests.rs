use super::*;

fn parsed(text: &str) -> Options {
    Options::parse(text.as_bytes()).unwrap()
}

fn error(text: &str) -> String {
    Options::parse(text.as_bytes()).err().unwrap()
}

/// Those of a fixed list of methods that the options select.
fn selected(options: &Options) -> String {
    let methods = [
        "com/shop/Cart.add",
        "com/shop/Cart.<init>",
        "com/shop/Cart$Line.add",
        "com/shop/pay/Card.é",
        "Main.run",
    ];
    let has = |name: &&str| {
        name.split_once('.').is_some_and(|(class, method)| options.selection.in_class(class).has(method))
    };
    methods.into_iter().filter(has).collect::<Vec<_>>().join(" ").replace("com/shop/", "")
}

/// Parses `options`, in which `@` is a file with these bytes.
fn with_file(options: &str, bytes: &[u8]) -> Result<Options, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let path = file.path().to_str().unwrap();
    Options::parse(options.replace('@', path).as_bytes()).map_err(|message| message.replace(path, "@"))
}

#[test]
fn patterns_name_classes_or_methods() {
    for (options, expected) in [
        ("select=com.shop.*", "Cart.add Cart.<init> Cart$Line.add pay/Card.é"),
        ("select=com/shop/Cart", "Cart.add Cart.<init>"),
        ("select:com.shop.Cart.add", "Cart.add"),
        ("select=com.shop.Cart*::add, select=Main#r*", "Cart.add Cart$Line.add Main.run"),
        ("select=*,skip=com.shop.pay.*,skip=*.add", "Cart.<init> Main.run"),
        ("select=*run", ""),
        ("", ""),
    ] {
        assert_eq!(selected(&parsed(options)), expected, "{options}");
    }
}

#[test]
fn values_are_read() {
    let options = parsed(r"dir=/a\,b\\c\d=e:f,allocations=64k,limit=2 GB,stack=0,exceptions,receivers=no");
    let Settings { sample_bytes, limit_bytes, stack_frames, exceptions, receivers, calls, .. } =
        options.settings;
    assert_eq!(options.directory.to_bytes(), br"/a,b\c\d=e:f");
    assert_eq!((sample_bytes, limit_bytes, stack_frames), (64 << 10, 2 << 30, 0));
    assert_eq!((exceptions, receivers, calls), (Scope::Everywhere, false, false));
    assert_eq!(items_of(&escape(br"a,\,\\b\")), [br"a,\,\\b\"]);
}

#[test]
fn a_wrong_option_is_named_with_its_cause() {
    for (options, expected) in [
        ("selct=a", "`selct=a` is neither an option nor a file; the options are dir="),
        ("dir", "option `dir`: it needs a value; jcmd cuts its argument at `=`, so there write dir:VALUE"),
        ("dir=", "option `dir=`: its value is empty"),
        ("stack=65", "option `stack=65`: the value is 0 to 64"),
        ("limit=99999999999G", "option `limit=99999999999G`: the value is a size"),
        ("allocations=all", "option `allocations=all`: the value is sampled, exact"),
        ("select=A.b(I)V", "option `select=A.b(I)V`: a pattern is a class or a method with no signature"),
        ("methods=com.shop.*", "com.shop.*: No such file or directory (os error 2); a pattern goes in"),
        ("events=/dev/zero", "/dev/zero: an option file has at most 16 MB"),
    ] {
        assert!(error(options).starts_with(expected), "{}", error(options));
    }
    let found = |text: &[u8]| with_file("methods=@", text).err().unwrap();
    assert_eq!(found(b"C A M b\nX y\n"), "@:2: expected `C class` or `M method`, found `X`");
    assert_eq!(found(b"C A M # b\n"), "@:1: `M` needs a name");
    assert_eq!(found(b"C A\nM caf\xe9\n"), "@:2: `caf\u{fffd}` is not UTF-8; save the file as UTF-8");
}

#[test]
fn a_methods_file_reads_the_same_however_it_was_saved() {
    let text = "# calls\nm run\nC com/shop/Cart M add # M <init>\n\nc com/shop/pay/Card\n  M é";
    let wide = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    for bytes in [
        text.into(),
        format!("\u{feff}{}\r\n", text.replace('\n', " \t\r\n")).into(),
        text.replace('\n', "\r").into(),
        [b"# caf\xe9\n", text.as_bytes()].concat(),
        wide(&format!("\u{feff}{text}"), u16::to_le_bytes),
        wide(&format!("\u{feff}{text}"), u16::to_be_bytes),
    ] {
        let options = with_file(",@", &bytes).unwrap();
        assert_eq!(
            (selected(&options).as_str(), options.warnings.len()),
            ("Cart.add pay/Card.é Main.run", 0)
        );
    }
    assert!(
        with_file("methods=@", b"C A\nC B M *").unwrap().warnings[0].contains(":1: `C A` selects nothing")
    );
}

#[test]
fn an_events_file_decides_what_is_recorded() {
    use Scope::*;
    let recorded = |options, text: &str| {
        let found = with_file(options, text.as_bytes()).unwrap().settings;
        (found.records, found.waits, found.collections, found.exceptions, found.allocations)
    };
    assert_eq!(recorded("@,select=A", "# none\nMonitor"), (true, true, false, Nowhere, Nowhere));
    assert_eq!(
        recorded("@,select=A", "Method x\r\nmonitor\n"),
        (true, false, false, InSelectedMethods, Nowhere)
    );
    assert_eq!(
        recorded("@,select=A", "all\nNoTraces"),
        (true, true, true, InSelectedMethods, InSelectedMethods)
    );
    assert_eq!(recorded("events=@,select=*", "MemoryAllocation"), (true, false, true, Nowhere, Everywhere));
    assert!(!recorded("@", "NoTraces\nall").0);
    assert!(with_file("@", b"\nmonitor").unwrap().warnings[0].contains(":2: skipped `monitor`"));
}
