//! pprof's `profile.proto`, compressed with gzip. Ids are a call tree's numbers plus one.

use crate::profile::model::Profile;
use crate::symbolizer::{CallTree, Interned};
use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use std::collections::BTreeSet;
use std::io::{self, Write};

/// Texts are positions in `strings`.
#[derive(Message)]
struct ProfileMessage {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint32, tag = "1")]
    name: u32,
    #[prost(uint32, tag = "2")]
    unit: u32,
}

#[derive(Message)]
struct Sample {
    #[prost(uint32, repeated, tag = "1")]
    locations: Vec<u32>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint64, tag = "2")]
    start: u64,
    #[prost(uint64, tag = "3")]
    end: u64,
    #[prost(uint32, tag = "5")]
    path: u32,
    #[prost(uint32, tag = "6")]
    build_id: u32,
    #[prost(bool, tag = "7")]
    has_functions: bool,
    #[prost(bool, tag = "8")]
    has_files: bool,
    #[prost(bool, tag = "9")]
    has_lines: bool,
    #[prost(bool, tag = "10")]
    has_inlined_calls: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint32, tag = "2")]
    mapping: u32,
    #[prost(uint64, tag = "3")]
    address: u64,
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint32, tag = "1")]
    function: u32,
    #[prost(uint32, tag = "2")]
    line: u32,
}

#[derive(Message)]
struct Function {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint32, tag = "2")]
    name: u32,
    #[prost(uint32, tag = "3")]
    mangled_name: u32,
    #[prost(uint32, tag = "4")]
    file: u32,
}

pub fn write(profile: &Profile<'_>, out: &mut impl Write) -> io::Result<()> {
    let is_count = profile.weight.name == "samples" && profile.weight.unit == "count";
    write_columns(std::slice::from_ref(profile), !is_count, out)
}

/// Each weight is a sample type of its own, and a viewer shows the last by default. The profiles have one call tree.
pub fn write_several(profiles: &[Profile<'_>; 2], out: &mut impl Write) -> io::Result<()> {
    write_columns(profiles, false, out)
}

fn write_columns(profiles: &[Profile<'_>], has_counts: bool, out: &mut impl Write) -> io::Result<()> {
    let (tree, mut strings) = (profiles[0].tree, Interned::<String>::default());
    let mut text = |text: &str| strings.intern(text.into());
    text("");
    let weights = profiles.iter().map(|profile| (&*profile.weight.name, &*profile.weight.unit));
    let types = has_counts.then_some(("samples", "count")).into_iter().chain(weights);
    let sample_types = types.map(|(name, unit)| ValueType { name: text(name), unit: text(unit) }).collect();
    let all = profiles
        .iter()
        .enumerate()
        .flat_map(|(own, profile)| profile.samples.iter().map(move |sample| (own, sample)));
    let samples = all.clone().map(|(own, sample)| {
        let weights = (0..profiles.len()).map(|column| if column == own { sample.sums.weight } else { 0 });
        let values = has_counts.then_some(sample.sums.count.into()).into_iter().chain(weights);
        Sample {
            locations: profiles[own].path(sample).map(|location| location + 1).collect(),
            values: values.map(|sum| sum.try_into().unwrap_or(i64::MAX)).collect(),
        }
    });
    let used: BTreeSet<u32> = all.flat_map(|(own, sample)| profiles[own].path(sample)).collect();
    let locations = used.iter().map(|&number| {
        let own = &tree.locations[number];
        let lines = own.lines.iter().map(|&(function, line)| Line { function: function + 1, line }).collect();
        Location {
            id: number + 1,
            mapping: own.mapping.map_or(0, |mapping| mapping + 1),
            address: own.address,
            lines,
        }
    });
    let called: BTreeSet<u32> =
        used.iter().flat_map(|&number| tree.locations[number].lines.iter().map(|line| line.0)).collect();
    let functions = called.iter().map(|&number| {
        let own = &tree.functions[number];
        Function {
            id: number + 1,
            name: text(&own.name),
            mangled_name: text(&own.mangled_name),
            file: text(&own.file),
        }
    });
    let (samples, locations, functions) = (samples.collect(), locations.collect(), functions.collect());
    let mappings = mappings_of(tree, &mut text);
    let message = ProfileMessage {
        sample_types,
        samples,
        mappings,
        locations,
        functions,
        strings: strings.items().into(),
    };
    let mut compressed = GzEncoder::new(out, Compression::default());
    compressed.write_all(&message.encode_to_vec())?;
    compressed.finish().map(drop)
}

/// The program comes first. Each says that it is named in full, so that no viewer tries again with another build.
fn mappings_of(tree: &CallTree, text: &mut impl FnMut(&str) -> u32) -> Vec<Mapping> {
    let mut all: Vec<_> = tree.mappings.items().iter().zip(1..).collect();
    all.sort_by_key(|(own, _)| !own.is_program);
    let described = all.into_iter().map(|(own, id)| Mapping {
        id,
        start: *own.addresses.start(),
        end: own.addresses.end().saturating_add(1),
        path: text(&own.id.path.to_string_lossy()),
        build_id: text(&own.id.hex_build_id().unwrap_or_default()),
        has_functions: true,
        has_files: true,
        has_lines: true,
        has_inlined_calls: true,
    });
    described.collect()
}
