//! The ways in for the fuzz targets of C sources and of the configuration.

use super::config::{Config, Rules};
use super::lexer::{Kind, Source, decode, encode};
use super::{Job, diff};
use std::path::Path;

const SAMPLE: &str = "typedef enum { Q_OK, Q_AGAIN } q_status;\n\
    Q_API q_status q_read(q_file file, char *into, const q_char *name, size_t n) {\n  return Q_OK;\n}\n\
    int q_log(q_mask mask, ...) { return(1); }\n\
    herr_t\nH5Qget(hid_t id, uint64_t H5_ATTR_UNUSED *size/*out*/)\n{\n    FUNC_ENTER_API(FAIL)\n}\n";

fn config(toml: &[u8]) -> Option<Config> {
    let mut config = Config::parse(toml, Path::new("trace.toml"), &[]).ok()?;
    // They could be any files of this machine.
    config.headers.clear();
    Some(config)
}

/// A second run changes nothing, and `--remove` gives back a source that had no macros.
fn instrument_and_remove(text: &str, config: &Config) {
    let path = Path::new("source.c");
    let rewritten = |text: &str, removes| Job::new(config, removes).unwrap().rewrite(path, text).text;
    let (new, bare) = (rewritten(text, false), rewritten(text, true));
    diff::unified(path, &encode(text), &encode(&new));
    if new != text && bare == text {
        assert_eq!(rewritten(&new, false), new, "a second run");
        let is_tidied = config.rules == Rules::Hdf5 && config.hdf5.tidies;
        assert!(is_tidied || rewritten(&new, true) == text, "--remove from {new:?}");
    }
}

pub fn c_source(bytes: &[u8]) {
    thread_local!(static CONFIGS: [Config; 3] = ["", "tidy = false\nwrap = '1.10.8'", "functions = '*'"]
        .map(|toml| config(toml.as_bytes()).unwrap()));
    let text = decode(bytes);
    assert_eq!(encode(&text), bytes);
    // With a slash, an #include could name any file of this machine.
    let source = Source::new(&text);
    let mut parts = source.tokens.iter().flat_map(|token| token.directive_parts());
    if !parts.any(|part| part.kind == Kind::Literal && part.text.contains('/')) {
        CONFIGS.with(|configs| configs.iter().for_each(|config| instrument_and_remove(&text, config)));
    }
}

pub fn instrument_config(bytes: &[u8]) {
    if let Some(config) = config(bytes) {
        config.skips(Path::new("source.c"));
        instrument_and_remove(SAMPLE, &config);
    }
}
