//! `make bench [ONLY="lookup paje"]`: each job through the C interface, beside a peer or floor.

mod calls;
mod commands;
mod decode;
mod distortion;
mod java;
mod lines;
mod locks;
mod lookup;
mod maps;
mod measure;
mod paje;
mod paje_input;
mod peers;
mod record;
mod scale;
mod spans;
mod stacks;

const GROUPS: &[(&str, fn())] = &[
    ("lookup", lookup::run),
    ("lines", lines::run),
    ("maps", maps::run),
    ("unwind", stacks::run_unwinding),
    ("heap", stacks::run_heap),
    ("record", record::run),
    ("spans", spans::run),
    ("commands", commands::run),
    ("decode", decode::run),
    ("convert", decode::run_conversion),
    ("paje", paje::run),
    ("paje-input", paje_input::run),
    ("locks", locks::run),
    ("distortion", distortion::run),
    ("java", java::run),
    ("calls", calls::run),
    ("scale", scale::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let [first, program] = &wanted[..]
        && first == lines::AS_BLAZESYM
    {
        return lines::as_blazesym(program);
    }
    if let Some(unknown) = wanted.iter().find(|name| GROUPS.iter().all(|group| group.0 != *name)) {
        eprintln!(
            "no group {unknown}; there are {:?}",
            GROUPS.iter().map(|group| group.0).collect::<Vec<_>>()
        );
        std::process::exit(2);
    }
    measure::print_heading();
    for (_, run) in
        GROUPS.iter().filter(|group| wanted.is_empty() || wanted.iter().any(|name| name == group.0))
    {
        run();
    }
}
