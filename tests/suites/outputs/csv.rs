use super::scene::*;
use crate::items::*;
use crate::support::*;
use crate::viewers::*;

#[test]
fn every_view_gives_the_rows_of_its_paje_output() {
    if has_viewers() {
        for (case, view) in [
            ("jrastro-bakery", "threads"),
            ("jrastro-bakery", "objects"),
            ("mpi-sized", "mpi"),
            ("g1-merge", "plain"),
        ] {
            let trace = data("rastro").join(case);
            let found = items_of_csv(&as_csv(&trace, &["--view", view]).ok());
            assert!(found.len() > 20);
            assert_same(found, items_of_dump(&converted(&trace, Some(view)).0), &trace);
        }
    }
}

#[test]
fn the_columns_are_as_documented() {
    let text = as_csv(&Scene::new("8 1 V a 3|15 1 L p m a k|16 2 L p m b k|12 2 S b run").path, &[]).ok();
    let expected = r#"kind,container_id,parent,container,type,name,start_ns,end_ns,duration_ns,depth,value,target_id,target,fields
link,2,"/proc","ta","Lnk","m",1000000000,2000000000,1000000000,0,0.0,3,"tb","{}"
state,3,"/proc","tb","State","Running",2000000000,2000000000,0,0,0.0,3,"tb","{}"
variable,2,"/proc","ta","Var","Var",1000000000,2000000000,1000000000,0,3.0,2,"ta","{}"
"#;
    assert_eq!(text, expected);
    assert_eq!(as_csv(&Scene::new("").path, &[]).ok().trim_end(), expected.lines().next().unwrap());
}

#[test]
fn no_name_becomes_a_formula() {
    let rows = csv_rows(&as_csv(&Scene::awkward().path, &[]).ok());
    let states = rows.iter().filter(|row| row["kind"] == "state" && row["container"] == row["name"]);
    let names: Vec<_> = states.map(|row| &*row["name"]).collect();
    assert_eq!(
        names,
        [
            "'=1+1",
            "' @SUM(A1)",
            "'-2",
            "'+x",
            "a,b;c",
            AWKWARD_NAMES[5],
            AWKWARD_NAMES[6],
            r"tab\x09here\x1b"
        ]
    );

    let threads = csv_rows(&as_csv(&data("rastro/jrastro-thread-names"), &[]).ok());
    assert!(threads.iter().any(|row| row["container"].starts_with("say \"hi\" now")));
}

#[test]
fn no_name_looks_like_another_type() {
    let guarded =
        ["7", " 7", "1e5", ".5", "0x1f", "2024-01-31", "12:30:00", "True", "f", "NaN", "None", " ", "'a"];
    let plain = ["7up", "2d_fft", "face", ".text", "nano", "a'"];
    let lines = guarded.iter().chain(&plain).map(|name| format!("17 1 E a \"{name}\"|"));
    let rows = csv_rows(&as_csv(&Scene::new(&lines.collect::<String>()).path, &[]).ok());
    let names: Vec<_> = rows.iter().map(|row| &*row["name"]).collect();
    assert_eq!(names[..guarded.len()], guarded.map(|name| format!("'{name}")));
    assert_eq!(names[guarded.len()..], plain);
}
