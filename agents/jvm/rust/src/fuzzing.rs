//! The entry points of the targets in fuzz/.

use crate::class::Class;
use crate::numbers::Numbers;
use crate::options::Options;
use crate::probes::Rewriter;

pub fn class_file(bytes: &[u8]) {
    crate::class::is_in_synchronized_block(bytes, bytes.len() / 2);
    let rewriter =
        Rewriter { options: Options::parse(b"select=*").unwrap(), numbers: Numbers::default().into() };
    if let Some(rewritten) = rewriter.rewrite(None, bytes).bytes {
        assert_eq!(
            Class::parse(&rewritten).unwrap().methods.len(),
            Class::parse(bytes).unwrap().methods.len()
        );
    }
}

pub fn options(bytes: &[u8]) {
    let file = std::env::temp_dir().join(format!("tracekit-fuzz-{}", std::process::id()));
    std::fs::write(&file, bytes).unwrap();
    let from_file = ["events", "methods"].map(|name| format!("{name}={}", file.display()).into_bytes());
    // With a slash, an option could name a device.
    for text in from_file.iter().map(Vec::as_slice).chain((!bytes.contains(&b'/')).then_some(bytes)) {
        _ = Options::parse(text).map(|options| options.selection.in_class("com/shop/Cart").has("add"));
    }
    std::fs::remove_file(file).unwrap();
}
