//! The entry points of the fuzz targets of C sources and of the configuration.

use crate::config::{Config, Rules};
use crate::rewriter::Rewriter;
use std::io;
use std::path::Path;

const SAMPLE: &[u8] = b"typedef enum { Q_OK, Q_AGAIN } q_status;\n\
    Q_API q_status q_read(q_file file, char *into, const q_char *name, size_t n) {\n  return Q_OK;\n}\n\
    int q_log(q_mask mask, ...) { return(1); }\n\
    herr_t\nH5Qget(hid_t id, uint64_t H5_ATTR_UNUSED *size/*out*/)\n{\n    FUNC_ENTER_API(FAIL)\n}\n";

fn config(toml: &[u8]) -> Option<Config> {
    let mut config = Config::parse(toml, Path::new("trace.toml"), &[]).ok()?;
    // No file is read.
    config.headers.clear();
    Some(config)
}

/// A second run changes nothing, and `--remove` gives back a source that had no macros.
fn instrument_and_remove(old: &[u8], config: &Config) {
    let path = Path::new("source.c");
    let no_file = |_: &Path| Err(io::ErrorKind::NotFound.into());
    let instrument = |bytes: &[u8]| Rewriter::instrumenting(config, no_file).unwrap().rewrite(path, bytes);
    let remove = |bytes: &[u8]| Rewriter::removing(config).rewrite(path, bytes).bytes;
    let new = instrument(old);
    assert_eq!(new.patch(path, old).windows(4).any(|start| start == b"\n@@ "), new.bytes != old, "a hunk");
    if remove(old) == old && new.bytes != old {
        assert_eq!(instrument(&new.bytes).bytes, new.bytes, "a second run");
        let is_tidied = config.rules == Rules::Hdf5 && config.hdf5.tidies;
        assert!(is_tidied || remove(&new.bytes) == old, "--remove from {}", new.bytes.escape_ascii());
    }
}

pub fn c_source(bytes: &[u8]) {
    thread_local!(static CONFIGS: [Config; 3] = ["", "tidy = false\nwrap = '1.10.8'", "functions = '*'"]
        .map(|toml| config(toml.as_bytes()).unwrap()));
    CONFIGS.with(|configs| configs.iter().for_each(|config| instrument_and_remove(bytes, config)));
}

pub fn instrument_config(bytes: &[u8]) {
    if let Some(config) = config(bytes) {
        config.skips(Path::new("source.c"));
        instrument_and_remove(SAMPLE, &config);
    }
}
