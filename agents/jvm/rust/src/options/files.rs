//! JRastro's two option files.

use crate::selection::Rule;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub struct Events {
    pub methods: bool,
    pub memory: bool,
    pub monitors: bool,
    pub no_traces: bool,
}

/// The first word of each line counts.
pub fn events(path: &Path, warnings: &mut Vec<String>) -> Result<Events, String> {
    let mut events = Events::default();
    for (number, line) in (1..).zip(text_of(path)?.lines()) {
        match line.split('#').next().and_then(|before| before.split_whitespace().next()) {
            None => {}
            Some("Method") => events.methods = true,
            Some("MemoryAllocation") => events.memory = true,
            Some("Monitor") => events.monitors = true,
            Some("all") => return Ok(Events { methods: true, memory: true, monitors: true, no_traces: false }),
            Some("NoTraces") => return Ok(Events { no_traces: true, ..events }),
            Some(word) => warnings.push(format!(
                "{}:{number}: skipped `{word:.60}`; the words are Method, MemoryAllocation, Monitor, all and NoTraces",
                path.display()
            )),
        }
    }
    Ok(events)
}

/// Items `C class` and `M method`. A method belongs to the latest class, or at first to any.
pub fn methods(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<Rule>, String> {
    let (text, mut rules, mut class) = (text_of(path)?, Vec::new(), "*");
    let location = |number: u32| format!("{}:{number}", path.display());
    let mut class_without_methods = None;
    let mut warn_of = |bare: Option<(u32, &str)>| {
        warnings.extend(bare.map(|(number, class)| {
            format!("{}: `C {class:.200}` selects nothing; for all its methods, add `M *`", location(number))
        }));
    };
    for (number, line) in (1..).zip(text.lines()) {
        let mut words = line.split_whitespace();
        while let Some(item) = words.next().filter(|item| !item.starts_with('#')) {
            match (item, words.next().filter(|name| !name.starts_with('#'))) {
                (_, Some(name)) if name.contains(char::REPLACEMENT_CHARACTER) => {
                    return Err(format!(
                        "{}: `{name:.60}` is not UTF-8; save the file as UTF-8",
                        location(number)
                    ));
                }
                ("C" | "c", Some(name)) => {
                    warn_of(class_without_methods.replace((number, name)));
                    class = name;
                }
                ("M" | "m", Some(name)) => {
                    class_without_methods = None;
                    rules.push(Rule::exactly(class, name));
                }
                ("C" | "c" | "M" | "m", None) => {
                    return Err(format!("{}: `{item}` needs a name", location(number)));
                }
                _ => {
                    return Err(format!(
                        "{}: expected `C class` or `M method`, found `{item:.60}`",
                        location(number)
                    ));
                }
            }
        }
    }
    warn_of(class_without_methods);
    if rules.is_empty() && class == "*" {
        warnings.push(format!("{}: it selects no method", path.display()));
    }
    Ok(rules)
}

fn text_of(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    if let Err(error) = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        let is_pattern = path.as_os_str().as_encoded_bytes().contains(&b'*');
        let hint = if is_pattern { "; a pattern goes in the option `select`" } else { "" };
        return Err(format!("{}: {error}{hint}", path.display()));
    }
    if bytes.len() as u64 > MAX_BYTES {
        return Err(format!("{}: an option file has at most {} MB", path.display(), MAX_BYTES >> 20));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{feff}', ""))
}
