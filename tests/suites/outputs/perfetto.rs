use super::scene::*;
use crate::items::*;
use crate::perfetto::*;
use crate::support::*;
use serde_json::Value;
use std::process::Command;

#[test]
fn a_java_trace_agrees_with_pj_dump() {
    if has_perfetto() {
        let threads = agrees_in_perfetto(&data("rastro/jrastro-two-jvms"), &[]);
        assert!(["state", "event", "variable", "link"].iter().all(|kind| count(&threads, kind) > 10));
        let classes = agrees_in_perfetto(&data("rastro/jrastro-bakery"), &["--view=classes".as_ref()]);
        assert!(count(&classes, "state") > 50);
    }
}

#[test]
fn a_trace_of_the_jvm_agent_agrees_with_pj_dump() {
    if has_perfetto() {
        let items = agrees_in_perfetto(&data("stored/1/java"), &[]);
        assert_eq!(["state", "event", "variable", "link"].map(|kind| count(&items, kind)), [399, 80, 2, 18]);
    }
}

#[test]
fn an_mpi_trace_agrees_with_pj_dump() {
    if has_perfetto() {
        let items = agrees_in_perfetto(&data("rastro/mpi-sized"), &[]);
        assert_eq!((count(&items, "state"), count(&items, "link")), (24, 10));
    }
}

#[test]
fn a_recorded_trace_agrees_with_pj_dump() {
    if has_perfetto() {
        let directory = scratch();
        run(Command::new(built("examples/record")).arg(directory.path())).ok();
        assert!(count(&agrees_in_perfetto(directory.path(), &[]), "state") > 0);
    }
}

#[test]
fn deep_stacks_ties_and_a_window_agree_with_pj_dump() {
    if has_perfetto() {
        // A second type of state overlaps the first, and at 3 s much happens at once.
        let scene = Scene::new(
            "1 O T Other|1 R 0 Top|12 0 S a early|12 2 O a over|12 2 R 0 top|13 3 S a|17 3 E a e|12 3 S a none|13 3 S a|\
             15 3 L p m a k|12 3 S a late|16 3 L p m a k|13 4 O a|13 5 S a|17 9 E b e",
        );
        assert_eq!(agrees_in_perfetto(&scene.path, &["--from=1".as_ref(), "--to=8".as_ref()]).len(), 7);

        let lines =
            (0..2400).map(|at| if at < 1200 { format!("12 {at} S a run|") } else { format!("13 {at} S a|") });
        let [slices] = query(
            &Scene::new(&lines.collect::<String>()).converted("out.pftrace", &[]),
            ["select printf('%d', count(*)) from slice where 2 * ts + dur = 2399000000000"],
        );
        assert_eq!(slices, ["1200"]);
    }
}

#[test]
fn fields_are_arguments_and_threads_of_one_name_stay_apart() {
    if has_perfetto() {
        let scene = Scene::new(
            "%EventDef PajePushState 30|% Time date|% Type string|% Container string|% Value string|% file string|\
             % n int|%EndEventDef|%EventDef PajePopState 31|% Time date|% Type string|% Container string|% n double|\
             %EndEventDef|6 0 c T p ta|30 1 S a run \"é 名.c\" -7|31 2 S a 0.5|12 3 S c run|13 4 S c",
        );
        let [arguments, tracks] = query(
            &scene.converted("out.pftrace", &[]),
            [
                "select key || '=' || display_value from slice join args using (arg_set_id) where key like 'debug.%' order by 1",
                "select printf('%d', count(distinct track_id)) from slice",
            ],
        );
        assert_eq!(
            (arguments.join(" "), tracks.concat()),
            ("debug.file=é 名.c debug.n=-7 debug.n_end=0.5".into(), "2".into())
        );
    }
}

#[test]
fn names_may_hold_separators() {
    if has_perfetto() {
        let name = "operator|(int, int)";
        let lines = format!("6 0 c T p \"{name}\"\n12 1 S c \"{name}\"\n15 1 L p m a k\n16 2 L p m c k\n");
        let items = agrees_in_perfetto(&Scene::of_bytes((Scene::start() + &lines).as_bytes()).path, &[]);
        assert_eq!(told(&items), [format!("{name} {name} 1..2 0"), format!("ta m 1..2 {name}")]);
    }
}

#[test]
fn a_name_is_written_once() {
    let bytes = std::fs::read(Scene::busy(100).converted("out.pftrace", &[])).unwrap();
    assert_eq!(bytes.windows(5).filter(|text| text == b"outer").count(), 1);
}

#[test]
fn fields_stay_apart_though_the_importer_would_give_them_one_key() {
    if has_perfetto() {
        let scene = Scene::new(
            "%EventDef PajePushState 30|% Time date|% Type string|% Container string|% Value string|% pos.x int|\
             % pos_x int|% a[0] int|% a_0_ int|% n int|% n int|% n_end int|%EndEventDef|\
             %EventDef PajePopState 31|% Time date|% Type string|% Container string|% n int|% pos[x int|%EndEventDef|\
             30 1 S a run 1 2 3 4 5 6 7|31 2 S a 8 9",
        );
        let [arguments] = query(
            &scene.converted("out.pftrace", &[]),
            [
                "select substr(key, 7) from slice join args using (arg_set_id) where key like 'debug.%' order by int_value",
            ],
        );
        assert_eq!(
            arguments,
            ["pos_x_2", "pos_x", "a_0__2", "a_0_", "n", "n_2", "n_end", "n_end_2", "pos_x_3"]
        );
        let fields: Value =
            serde_json::from_str(&csv_rows(&as_csv(&scene.path, &[]).ok())[0]["fields"]).unwrap();
        assert_eq!((fields.as_object().unwrap().len(), &fields["pos.x"]), (9, &1.into()));
    }
}
