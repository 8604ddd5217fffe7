//! Nothing is shown from beyond a parameter that might be a buffer's length.

use super::*;

/// A function's head and body, the arguments of its call, and what is shown between its name and the `;`.
/// `S` is three bytes of data with a secret behind them, and `n` is a `size_t` of 3.
const CALLS: &[(&str, &str, &str)] = &[
    // The length is certain.
    (
        "void F(const char *value, size_t buffer_length) {}",
        "S, 3",
        r#"(value="[1]", buffer_length=3) = void"#,
    ),
    ("void F(const char *value, int bufSize) {}", "S, 3", r#"(value="[1]", bufSize=3) = void"#),
    ("void F(const char *value, size_t amount) {}", "S, 3", r#"(value="[1]", amount=3) = void"#),
    ("void F(int len, const char *value) {}", "3, S", r#"(len=3, value="[1]") = void"#),
    ("void F(char *text, unsigned nchars) {}", "S, 3", r#"(text="[1]", nchars=3) = void"#),
    ("void F(const char *s, int maxlen) {}", r#""ab\0SECRET", 9"#, r#"(s="ab", maxlen=9) = void"#),
    ("void F(const char *path, long length) {}", r#""ab\0SECRET", 9"#, r#"(path="ab", length=9) = void"#),
    ("void F(const unseen *text, long len) {}", "S, 3", r#"(text="[1]", len=3) = void"#),
    ("void F(UNSEEN_TEXT text, long len) {}", "S, 3", r#"(text="[1]", len=3) = void"#),
    ("const char *F(size_t *size) { return S; }", "&n", r#"(size=@) = "[1]", *size=3"#),
    // It is not.
    ("void F(const char *value, int k) {}", "S, 3", "(value=@, k=3) = void"),
    ("void F(short k, const char *name) {}", "3, S", "(k=3, name=@) = void"),
    ("void F(const char *name, size_t size) {}", "S, 3", "(name=@, size=3) = void"),
    ("void F(const char *s, int flags, int k) {}", "S, 0, 3", "(s=@, flags=0, k=3) = void"),
    ("void F(const char *s, size_t *size) {}", "S, &n", "(s=@, size=@) = void, *size=3"),
    ("void F(const char *a, const char *b, size_t n) {}", "S, S, 3", r#"(a=@, b="[1]", n=3) = void"#),
    ("void F(const char *begin, const char *end) {}", "S, S + 3", "(begin=@, end=@) = void"),
    ("void F(const void *data, size_t size, size_t used) {}", "S, 9, 3", "(data=@, size=9, used=3) = void"),
    ("void F(const char line[9], int len) {}", "S, 3", "(line=@, len=3) = void"),
    ("void F(const unseen *text, int k) {}", "S, 3", "(text=@, k=3) = void"),
    ("void F(int *values, size_t amount) {}", "(int[]){7}, 0", "(values=@, amount=0) = void"),
    ("void F(char **data, size_t *len) {}", "(char *[]){S}, &n", "(data=@, len=@) = void, *len=3"),
    ("const char *F(const char *s, size_t len) { return s; }", "S, 3", r#"(s="[1]", len=3) = @"#),
    ("int F(const char *s, int k) { return k < 0 ? strlen(s) : k; }", "S, 3", "(s=@, k=3) = 3"),
    // Nothing might be one.
    (
        "void F(int fd, const char *s, int flags, double x) {}",
        r#"1, "a", 0, 0"#,
        r#"(fd=1, s="a", flags=0, x=0) = void"#,
    ),
    ("void F(const char *path, int depth) {}", r#""abc", 1"#, r#"(path="abc", depth=1) = void"#),
    (
        "void F(const char *key, const char *s, int s_len) {}",
        r#""long", S, 3"#,
        r#"(key="long", s="[1]", s_len=3) = void"#,
    ),
    ("int F(const char *s, int k) { return strlen(s) + k; }", r#""abc", 1"#, r#"(s="abc", k=1) = 4"#),
    ("void F(const char *told, int k) {}", r#""abc", 1"#, r#"(told="abc", k=1) = void"#),
];

#[test]
fn a_pointer_is_read_within_its_length_or_not_at_all() {
    let mut source =
        "#include <string.h>\n#include <unseen.h>\nchar S[] = \"[1]SECRET\";\nsize_t n = 3;\n".to_string();
    let (mut calls, mut expected) = (String::new(), String::new());
    for (at, (function, arguments, shown)) in CALLS.iter().enumerate() {
        source += &(function.replace("F(", &format!("q_{at}(")) + "\n");
        calls += &format!("q_{at}({arguments});\n");
        expected += &format!("q_{at}{shown};\n");
    }
    let directory = directory_with(&[
        ("a.c", &format!("{source}int main(void) {{ {calls} }}")),
        ("unseen.h", "typedef char unseen;\ntypedef const char *UNSEEN_TEXT;"),
        ("t.toml", "functions = 'q_*'\nparameters = { '*.told' = 'string' }"),
    ]);
    instrument(&directory, "--config t.toml a.c")
        .exits(0)
        .says("a.c:15: warning: q_10: value is shown as an address, since `k` may limit it");
    assert_eq!(calls_of(&mut tracing(&build(&directory, "cc", "a.c"), "trace")), expected);
}
