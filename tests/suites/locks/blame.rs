//! Who made whom wait, deadlocks, and lock order.

use super::*;
use nix::sys::signal::{SIGINT, SIGUSR1, kill, killpg};
use std::os::unix::process::ExitStatusExt;

#[test]
fn the_function_that_held_too_long_is_named_first() {
    let report = profile("", "blame culprit");
    let holders = list(&report.has("first", "contended=7")["first"]["holders"]);
    let stacks: Vec<_> = holders.iter().map(|holder| functions(&holder["stack"])).collect();
    let count_of = |start: &str| -> u64 {
        holders
            .iter()
            .zip(&stacks)
            .filter(|(_, stack)| stack.starts_with(start))
            .map(|(holder, _)| number(&holder["count"]))
            .sum()
    };
    assert_eq!(
        ["slow and_join by_day", "slow and_join by_night", "brief", "harmless"].map(count_of),
        [2, 2, 3, 0]
    );
    let worst = &holders[0]["stack"][0];
    let source = read(worst["file"].as_str().unwrap());
    let lines: Vec<_> = source.lines().skip(number(&worst["line"]) as usize - 3).take(3).collect();
    assert_eq!(lines, ["static NOINLINE void slow(void)", "{", "    pthread_mutex_lock(&first);"]);
    assert_eq!(functions(&report["first"]["waiters"][0]["stack"]), "use suffer");
}

#[test]
fn the_default_report_fits_a_screen_and_leads_with_the_costliest_lock() {
    let text = run(&mut locks("", &scenario("blame culprit"))).exits(0).stderr;
    let lines: Vec<_> = text.lines().collect();
    assert!(lines.len() <= 24 && lines.iter().all(|line| line.len() <= 110), "{text}");
    assert!(lines[0].starts_with("blame (pid ") && lines[3].starts_with("first "), "{text}");
    let holder = lines.iter().find(|line| line.starts_with("  held by")).unwrap();
    assert!(holder.contains(" 4x  slow (blame.c:"), "{text}");
}

#[test]
fn folded_stacks_run_from_the_lock_to_the_call() {
    let folded = run(&mut locks("--format folded -o -", &scenario("blame readers"))).ok();
    let lines: Vec<_> = folded.lines().map(|line| line.rsplit_once(' ').unwrap()).collect();
    assert!(
        lines.len() == 2 && lines.iter().all(|line| line.1.parse::<u64>().unwrap() >= 19_000_000),
        "{folded}"
    );
    assert!(
        lines[0].0.starts_with("holders;blame;table;main;") && lines[0].0.ends_with(";and_join;long_read")
    );
    assert_eq!(lines[1].0, "waiters;blame;table;write_table");
}

#[test]
fn a_hold_that_ends_in_a_condition_wait_is_charged() {
    let report = profile("", "blame hold_until_wait");
    assert_eq!(functions(&report["second"]["holders"][0]["stack"]), "hold_until_wait main");
}

#[test]
fn a_holder_is_named_though_another_function_unlocks() {
    let report = profile("", "blame hidden_holder");
    let holders = list(&report["first"]["holders"]).iter();
    let named =
        holders.filter(|holder| functions(&holder["stack"]) == "enter begin_slowly hidden_holder main");
    assert_eq!(named.map(|holder| number(&holder["count"])).sum::<u64>(), 5, "{}", report.0);
}

#[test]
fn a_cancelled_waiter_waits_no_longer() {
    let report = profile("", "blame cancelled_waiter");
    assert_eq!(
        (list(&report.processes()[0]["blocked"]).len(), list(&report["first"]["holders"]).len()),
        (0, 1)
    );
}

#[test]
fn a_condition_wait_can_be_part_of_a_deadlock_but_is_not_blocked_by_itself() {
    let process = |words| profile_command("", &scenario(words)).1.processes()[0].clone();
    let (stuck, asleep) = (process("blame deadlock_in_wait"), process("blame asleep"));
    assert_eq!(list(&stuck["deadlocks"][0]["threads"]).len(), 2);
    assert_eq!(["deadlocks", "blocked"].map(|member| list(&asleep[member]).len()), [0, 0]);
}

#[test]
fn one_frame_needs_no_unwinding() {
    assert_eq!(
        functions(&profile("--frames 1", "blame readers")["table"]["holders"][0]["stack"]),
        "long_read"
    );
}

#[test]
fn contended_locks_from_one_wrapper_are_told_apart() {
    let report = profile("", "blame wrapper");
    let mut names: Vec<_> = report.rows().map(|lock| lock["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert!(names.len() == 2 && names.iter().all(|name| name.starts_with("new_lock (blame.c:")), "{names:?}");
    assert!(names[0].contains(" <- open_cache (") && names[1].contains(" <- open_queue ("), "{names:?}");
}

#[test]
fn libraries_are_named_after_they_are_unloaded() {
    let plugin = |name: &str| {
        build("plugin.c", &format!("{name}.so"), &["-shared", "-fPIC", &format!("-DHOLDER={name}")])
    };
    let directory = plugin("alpha").parent().unwrap().to_owned();
    plugin("omega");
    let mut command = locks("--format json", &scenario("blame plugins ./alpha.so ./omega.so"));
    let report = Report::parse(&run(command.current_dir(directory)).exits(0).stderr);
    let mut holders: Vec<_> =
        list(&report["first"]["holders"]).iter().map(|holder| functions(&holder["stack"])).collect();
    holders.sort();
    assert_eq!(holders, ["alpha plugins main", "omega plugins main"]);
}

#[test]
fn a_stripped_program_gets_addresses_that_symbolize_names() {
    let directory = scratch();
    let stripped = directory.path().join("bare\x1b;one");
    run(Command::new("strip").arg(program("blame")).arg("-o").arg(&stripped)).ok();
    let (ran, report) = profile_command("", Command::new(&stripped).arg("readers"));
    assert_eq!(ran.exits(0).stderr, "");
    let lock = report.rows().next().unwrap();
    let variable = lock["name"].as_str().unwrap().strip_prefix("bare\\x1b;one+").unwrap();
    let holder = lock["holders"][0]["stack"][0]["address"].as_str().unwrap();
    let named = run(tracekit("symbolize", program("blame")).args(["--format=tsv", variable, holder])).ok();
    assert_eq!(table(&named).iter().map(|row| row[1]).collect::<Vec<_>>(), ["table", "long_read"]);
    let text = run(&mut locks("", Command::new(&stripped).arg("readers"))).exits(0).stderr;
    assert_eq!(
        text.matches("one: stripped, so names are missing;\n  the debug package with build id").count(),
        1,
        "{text}"
    );
    run(&mut locks("--format folded", Command::new(stripped).arg("readers")))
        .says("holders;bare\\x1b:one;bare\\x1b:one+0x");
}

#[test]
fn a_deadlock_is_reported_while_it_lasts_and_at_ctrl_c() {
    let directory = scratch();
    let path = directory.path().join("report");
    let mut running = Background::start(&mut locks(
        &format!("--format json -o {}", path.display()),
        &scenario("blame deadlock"),
    ));
    running.expect_line("stuck");
    kill(running.pid(), SIGUSR1).unwrap();
    let live = Report::parse(&eventually(|| std::fs::read_to_string(&path).ok()));
    killpg(running.pid(), SIGINT).unwrap();
    assert_eq!(running.0.wait().unwrap().signal(), Some(SIGINT as i32));

    for (report, is_running) in [(live, true), (Report::parse(&read(&path)), false)] {
        let process = &report.processes()[0];
        let [deadlock] = list(&process["deadlocks"]) else { panic!("{process}") };
        let threads = list(&deadlock["threads"]);
        assert_eq!((threads.len(), &process["running"]), (3, &is_running.into()));
        for (thread, next) in threads.iter().zip(threads.iter().cycle().skip(1)) {
            assert_eq!(
                (&thread["wants"]["name"], &thread["holder"]),
                (&next["holds"]["name"], &next["thread"])
            );
            assert_eq!(["wants", "holds"].map(|lock| functions(&thread[lock]["stack"])), ["take_both"; 2]);
            assert_eq!(thread["thread_name"], "teller");
        }
    }
}

#[test]
fn a_reader_can_deadlock_with_a_writer_that_only_waits() {
    run(&mut locks("", &scenario("blame read_twice")))
        .says("Deadlock of 2 threads:")
        .says("holds table to read at read_twice (")
        .says("wants table at write_table (");
}

#[test]
fn a_thread_that_is_merely_blocked_is_no_deadlock() {
    let ran = run(&mut locks("", &scenario("blame no_cycle"))).exits(0).says("Still blocked: thread ");
    assert!(!ran.says(" had taken at no_cycle (blame.c:").stderr.contains("Deadlock"));
}

#[test]
fn lock_order_finds_inversions_and_only_those() {
    let inversions = |options, words| profile(options, words).processes()[0]["inversions"].clone();
    let found = inversions("--lock-order", "blame inversion");
    let [inversion] = list(&found) else { panic!("{found}") };
    let steps = list(&inversion["steps"])
        .iter()
        .map(|step| format!("{} {}", step["holds"]["name"], step["wants"]["name"]));
    assert_eq!(steps.collect::<Vec<_>>(), [r#""first" "second""#, r#""second" "first""#]);
    assert!(functions(&inversion["steps"][1]["wants"]["stack"]).starts_with("use backwards"));
    assert!(list(&inversions("--lock-order", "blame no_inversion")).is_empty());
    assert!(list(&inversions("", "blame inversion")).is_empty());
}
