//! The JVM's names, as UTF-8.

use std::borrow::Cow;

/// From modified UTF-8. A lone surrogate becomes U+FFFD, and so does a NUL, which would end a C string.
pub fn decode(name: &[u8]) -> Cow<'_, str> {
    let text = simd_cesu8::mutf8::decode_lossy(name);
    if text.contains('\0') { text.replace('\0', "\u{fffd}").into() } else { text }
}

/// `Ljava/lang/String;` is `java/lang/String`, and `[[I` is `int[][]`.
pub fn of_signature(signature: &str) -> Cow<'_, str> {
    let element = signature.trim_start_matches('[');
    let name = match element {
        "Z" => "boolean",
        "B" => "byte",
        "C" => "char",
        "S" => "short",
        "I" => "int",
        "J" => "long",
        "F" => "float",
        "D" => "double",
        _ => element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(element),
    };
    match signature.len() - element.len() {
        0 => name.into(),
        dimensions => (name.to_owned() + &"[]".repeat(dimensions)).into(),
    }
}

#[test]
fn names_become_valid_utf8() {
    assert_eq!(decode(b"a\xed\xa0\xbd\xed\xb8\x80\xc3\xa9"), "a😀é");
    assert_eq!(decode(b"a\xc0\x80b"), "a\u{fffd}b");
    assert_eq!(decode(b"a\xed\xa0\xbdb").replace('\u{fffd}', ""), "ab");
    assert_eq!(["[[I", "[La/B;", "LLL;"].map(of_signature), ["int[][]", "a/B[]", "LL"]);
}
