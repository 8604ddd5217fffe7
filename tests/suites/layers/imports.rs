//! Which Rust files each Rust file takes items from. A re-export counts as the file that defines the item.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

type ModulePath = Vec<String>;
pub type Graph = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    uses: Vec<ModulePath>,
    reexports: Vec<ModulePath>,
}

pub fn files_under(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Words and marks, without comments and without the inline tests at the end.
fn tokens(source: &str) -> Vec<String> {
    let code = source
        .split("#[cfg(test)]\nmod tests {")
        .next()
        .unwrap()
        .lines()
        .map(|line| line.split("//").next().unwrap());
    let spaced = code
        .flat_map(|line| line.chars().chain([' ']))
        .flat_map(|it| if it.is_alphanumeric() || it == '_' { vec![it] } else { vec![' ', it, ' '] });
    spaced.collect::<String>().replace(" :  : ", " :: ").split_whitespace().map(String::from).collect()
}

/// Reads `a::{b, c::d}` from `at` on, as the paths that it stands for.
fn read_tree(tokens: &[String], at: &mut usize, mut path: ModulePath, found: &mut Vec<ModulePath>) {
    loop {
        *at += 1;
        if tokens[*at - 1] == "{" {
            while tokens[*at] != "}" {
                read_tree(tokens, at, path.clone(), found);
                *at += tokens[*at..].iter().position(|token| token == "," || token == "}").unwrap();
                *at += usize::from(tokens[*at] == ",");
            }
            return *at += 1;
        }
        path.push(tokens[*at - 1].clone());
        if tokens.get(*at).is_none_or(|token| token != "::") {
            return found.push(path);
        }
        *at += 1;
    }
}

fn read_module(file: &Path) -> Module {
    let (tokens, mut at) = (tokens(&std::fs::read_to_string(file).unwrap()), 0);
    let mut module = Module { file: file.into(), ..Module::default() };
    while at + 2 < tokens.len() {
        if tokens[at] == "use" && tokens[at + 1] != "<" {
            let is_public = at > 0 && ["pub", ")"].contains(&tokens[at - 1].as_str());
            at += 1;
            read_tree(
                &tokens,
                &mut at,
                Vec::new(),
                if is_public { &mut module.reexports } else { &mut module.uses },
            );
        } else if tokens[at + 1] == "::" && !["in", "::"].contains(&tokens[at.max(1) - 1].as_str()) {
            read_tree(&tokens, &mut at, Vec::new(), &mut module.uses);
        } else {
            at += 1;
        }
    }
    module
}

/// The module that defines what `path` names in `from`. `None` for another crate's item.
fn definer<'a>(
    modules: &'a BTreeMap<ModulePath, Module>,
    from: &[String],
    path: &[String],
) -> Option<&'a Module> {
    let mut at = from.to_vec();
    for (position, name) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => at.clear(),
            "super" => _ = at.pop(),
            "self" => {}
            _ if modules.keys().any(|known| known.starts_with(&child)) => at = child,
            _ if position == 0 => return None,
            _ => {
                let module = modules.get(&at)?;
                let onward = module
                    .reexports
                    .iter()
                    .chain(&module.uses)
                    .find(|onward| onward.len() > 1 && onward.last() == Some(name));
                let onward = onward.filter(|onward| at != from || *onward != path);
                return onward.map_or(Some(module), |onward| definer(modules, &at, onward));
            }
        }
    }
    modules.get(&at)
}

pub fn graph_of(sources: &Path) -> Graph {
    let files = files_under(sources).into_iter().filter(|file| file.extension().is_some_and(|it| it == "rs"));
    let modules: BTreeMap<_, _> = files
        .map(|file| {
            let path = file.strip_prefix(sources).unwrap().with_extension("");
            let path = path
                .iter()
                .map(|part| part.to_str().unwrap().to_string())
                .filter(|part| part != "lib" && part != "mod");
            (path.collect::<ModulePath>(), read_module(&file))
        })
        .collect();
    let imports_of = |(path, module): (&ModulePath, &Module)| {
        let files = module.uses.iter().filter_map(|used| Some(definer(&modules, path, used)?.file.clone()));
        (module.file.clone(), files.filter(|file| *file != module.file).collect())
    };
    modules.iter().map(imports_of).collect()
}
