//! Perfetto's own importer as a judge.

use crate::items::*;
use crate::support::*;
use crate::viewers::*;
use prost::Message;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Message)]
struct RpcStream {
    #[prost(message, repeated, tag = "1")]
    calls: Vec<Rpc>,
}

#[derive(Message)]
struct Rpc {
    #[prost(uint64, optional, tag = "1")]
    sequence: Option<u64>,
    #[prost(uint32, tag = "2")]
    method: u32,
    #[prost(string, tag = "5")]
    fatal_error: String,
    #[prost(bytes, optional, tag = "101")]
    trace: Option<Vec<u8>>,
    #[prost(message, optional, tag = "103")]
    query: Option<String>,
    #[prost(message, optional, tag = "201")]
    appended: Option<Reply>,
    #[prost(message, optional, tag = "203")]
    answer: Option<Reply>,
    #[prost(message, optional, tag = "212")]
    finalize_error: Option<String>,
}

#[derive(Message)]
struct Reply {
    #[prost(string, tag = "2")]
    error: String,
    #[prost(message, repeated, tag = "3")]
    batches: Vec<Batch>,
}

#[derive(Message)]
struct Batch {
    /// Each ends in a NUL.
    #[prost(string, tag = "5")]
    texts: String,
    #[prost(bool, tag = "6")]
    is_last: bool,
}

/// Where tests/perfetto/install.sh puts it.
fn importer() -> PathBuf {
    let cache = std::env::var_os("XDG_CACHE_HOME").filter(|cache| !cache.is_empty()).map(PathBuf::from);
    cache.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cache")).join("tracekit/perfetto-52")
}

pub fn has_perfetto() -> bool {
    has(&["node", "pj_dump", importer().join("engine_bundle.js").to_str().unwrap()])
}

/// Imports a file, which must go without any error, and answers queries that give one column of text.
#[track_caller]
pub fn query<const N: usize>(file: &Path, queries: [&str; N]) -> [Vec<String>; N] {
    const ERRORS: &str = "select name || ' ' || value from stats where value > 0 and severity != 'info'";
    let load = [
        Rpc { method: 1, trace: Some(std::fs::read(file).unwrap()), ..Rpc::default() },
        Rpc { method: 2, ..Rpc::default() },
    ];
    let asks = queries.iter().chain([&ERRORS]).map(|sql| Rpc {
        method: 3,
        query: Some(sql.to_string()),
        ..Rpc::default()
    });
    let calls =
        load.into_iter().chain(asks).zip(0..).map(|(call, number)| Rpc { sequence: Some(number), ..call });
    let requests = file.with_extension("requests");
    std::fs::write(&requests, RpcStream { calls: calls.collect() }.encode_to_vec()).unwrap();
    // Without --liftoff-only, Node spends most of its time on optimising code that has finished.
    let mut node = Command::new("node");
    node.arg("--liftoff-only").arg(repository().join("tests/perfetto/importer.js")).arg(importer());
    let output = node.stdin(std::fs::File::open(requests).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut answers = vec![Vec::new()];
    for call in RpcStream::decode(&output.stdout[..]).unwrap().calls {
        assert_eq!(call.fatal_error + &call.finalize_error.unwrap_or_default(), "");
        for reply in call.appended.into_iter().chain(call.answer) {
            assert_eq!(reply.error, "");
            for batch in reply.batches {
                answers.last_mut().unwrap().extend(batch.texts.split_terminator('\0').map(String::from));
                answers.extend(batch.is_last.then(Vec::new));
            }
        }
    }
    assert_eq!(answers.split_off(N), [[""; 0]; 2], "import errors");
    answers.try_into().unwrap()
}

/// Slices with the names of their containers: a track that is named after a type lies inside one.
const SLICES: &str = "with placed as (select s.*, iif(t.name = s.category, p.name, t.name) as container
    from slice s join track t on t.id = s.track_id left join track p on p.id = t.parent_id)";

/// pj_dump does not quote the `, ` that parts its cells, so in names it is given this instead.
const HIDDEN_SEPARATOR: &str = ",\u{2423}";

/// Converts a trace to Perfetto and to Paje, and checks that the importer's SQL gives what pj_dump gives: the same
/// slices, instants, counters and flows on the same tree of tracks. Returns them.
#[track_caller]
pub fn agrees_in_perfetto(trace: &Path, options: &[&OsStr]) -> Vec<Item> {
    let directory = scratch();
    let [paje, perfetto] = ["out.paje", "out.pftrace"].map(|name| {
        run(tracekit("convert", trace).args(options).arg("-o").arg(directory.path().join(name))).ok();
        directory.path().join(name)
    });
    std::fs::write(&paje, read(&paje).replace(", ", HIDDEN_SEPARATOR)).unwrap();
    let (dump, restored) = (Dump::of(&paje), |name: &str| name.replace(HIDDEN_SEPARATOR, ", "));
    // No name in Perfetto has a tab.
    let answers = query(
        &perfetto,
        [
            &format!(
                "{SLICES} select printf('%s\t%s\t%s\t%d\t%d\t%d', container, category, name, ts, ts + dur, depth) from placed
                 where id not in (select slice_out from flow union select slice_in from flow)"
            ),
            &format!(
                "{SLICES} select printf('%s\t%s\t%s\t%d\t%d\t%s', a.container, a.category, a.name, a.ts, b.ts, b.container)
                 from flow join placed a on a.id = slice_out join placed b on b.id = slice_in"
            ),
            "select printf('%s\t%s\t%s\t%d\t%d\t%!.17g', p.name, t.name, t.name, ts, ts, value)
             from counter join track t on t.id = track_id join track p on p.id = t.parent_id",
            "select ifnull(p.name, '0') || '\t' || t.name from track t left join track p on p.id = t.parent_id",
        ],
    );

    // Paje cannot hold a double quote.
    let [slices, flows, counters, tracks] =
        answers.map(|rows| rows.iter().map(|row| row.replace('"', "'")).collect::<Vec<_>>());
    // Perfetto has no kinds of slice, and a counter has only the times at which it changes.
    let mut expected = items_of_dump(&dump);
    for Item { container, of, name, detail, .. } in &mut expected {
        [container, of, name, detail].into_iter().for_each(|text| *text = restored(text));
    }
    let event_types: Vec<_> =
        expected.iter().filter(|item| item.kind == "event").map(|item| &item.of).collect();
    let kinds = [("state", slices), ("link", flows), ("variable", counters)];
    let found =
        kinds.iter().flat_map(|(kind, rows)| rows.iter().map(move |row| (*kind, row))).map(|(kind, row)| {
            let [container, of, name, start, end, detail] =
                row.split('\t').collect::<Vec<_>>().try_into().unwrap();
            let (kind, detail) =
                if event_types.iter().any(|known| *known == of) { ("event", "") } else { (kind, detail) };
            Item::new(kind, [container, of, name, detail], [start, end].map(|time| time.parse().unwrap()))
        });
    let as_sample = |item: &Item| Item {
        end: if item.kind == "variable" { item.start } else { item.end },
        ..item.clone()
    };
    assert_same(found.collect(), expected.iter().map(as_sample).collect(), trace);
    for [parent, name] in dump.rows("Container").iter().map(|row| [row[0], row[5]].map(restored)) {
        let is_used = expected.iter().any(|item| item.container == name);
        assert!(!is_used || tracks.contains(&format!("{parent}\t{name}")), "{parent} {name} {tracks:?}");
    }
    expected
}
