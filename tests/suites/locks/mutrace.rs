//! The command under mutrace's name: its options, variables and table.

use super::*;

fn mutrace(options: &str, words: &str) -> Command {
    under(Command::new(built("bin/mutrace")), options, &scenario(words))
}

/// The cells of the rows that have flags.
fn rows_of(command: &mut Command) -> Vec<Vec<String>> {
    let text = run(command).exits(0).stderr;
    assert!(!["nan", "inf", "0x0x"].iter().any(|wrong| text.contains(wrong)), "{text}");
    let rows = text.lines().map(|line| line.split_whitespace().map(String::from).collect::<Vec<_>>());
    rows.filter(|cells| cells.len() == 8 && cells[0].parse::<u32>().is_ok()).collect()
}

fn column(command: &mut Command, position: usize) -> String {
    rows_of(command).iter().map(|cells| &*cells[position]).collect::<Vec<_>>().join(" ")
}

#[test]
fn it_prints_mutraces_columns() {
    let ran = run(&mut mutrace("", "workloads hold 5"))
        .exits(0)
        .says("mutrace: Showing statistics for process workloads (PID: ")
        .says("mutrace: 1 mutexes used.\n\nMutex #0 (0x")
        .says("workloads(holder) [0x")
        .says("mutrace: Showing 1 mutexes in order of (write) contention count:\n\n")
        .says(" Mutex #   Locked  Changed    Cont. cont.Time[ms] tot.Time[ms] avg.Time[ms] Flags\n       0       10        9        5  ")
        .says(" M-.--.\n\nmutrace: No condition variables used.")
        .says("mutrace: Total runtime is ");
    assert!(!ran.stderr.contains("..."));
    run(&mut mutrace("-d --cond-order=nsec-wait-contended-avg", "workloads pingpong 100"))
        .says("\tplayer()\n")
        .says("in order of average contended wait time:")
        .says("  Cond #    Waits  Signals    Cont. tot.Time[ms] cont.Time[ms] avg.Time[ms] Flags\n");
    run(&mut mutrace("", "lives once")).says("No mutex contended according to filtering parameters.");
    run(Command::new(built("bin/mutrace")).arg("true")).says("No mutexes used.").says("Results for SMP");
}

#[test]
fn flags_tell_type_protocol_and_state() {
    let flags = column(&mut mutrace("-a --mutex-order id", "calls types"), 7);
    assert_eq!(flags, "W-...W W-...r M-.--. M-.a-. M-.e-. M-.r-. Mx.--. S-.... M-.-i.");
    run(&mut mutrace("-a", "calls misuse")).says("M!.--.").says("WARNING: 3 inconsistent mutex uses");
}

#[test]
fn filters_come_from_options_and_variables_and_later_ones_win() {
    let locked = |options: &str, variables: &[(&str, &str)]| {
        column(
            mutrace(&format!("--mutex-order n-locked {options}"), "calls types")
                .envs(variables.iter().copied()),
            1,
        )
    };
    assert_eq!(locked("", &[]), "");
    assert_eq!(locked("--max 2 --all", &[]), "6 5 4 3 2 1 1 1 0");
    assert_eq!(locked("--all --max 2", &[]), "6 5");
    assert_eq!(locked("--owner-ch=0 --locked-min 0x5", &[("MUTRACE_LOCKED_MIN", "1")]), "6 5");
    assert_eq!(locked("", &[("MUTRACE_OWNER_CHANGED_MIN", ""), ("MUTRACE_MAX", "03")]), "6 5 4");
    assert_eq!(locked("-a", &[("MUTRACE_READ_LOCKED_MIN", "1")]), "0");
    assert_eq!(locked("-a", &[("MUTRACE_READ_CONTENDED_MIN", "1")]), "");
    assert_eq!(locked("-a --contended-min 1 --hash-size 7 --frames 100", &[]), "");
    assert_eq!(column(&mut mutrace("--wait-min 2", "calls successes"), 1), "3");
    assert_eq!(column(mutrace("", "calls successes").env("MUTRACE_WAIT_MIN", "4"), 1), "");
    assert_eq!(
        column(mutrace("-a --max 1", "calls types").env("MUTRACE_SUMMARY_MUTEX_ORDER", "n-read-locked"), 1),
        "0"
    );
    run(mutrace("", "calls successes").env("MUTRACE_SUMMARY_COND_ORDER", "n-signal"))
        .says("order of signal count");
    run(&mut mutrace("-a --max 1", "calls types")).says("\n     ...      ...");
    run(mutrace("", "calls misuse").env("MUTRACE_TRAP", "0")).exits(-1);
    let ran = run(mutrace("", "lives once").env("MUTRACE_MAX", "many").env("MUTRACE_FRAMES", "0")).exits(0);
    ran.says("$MUTRACE_MAX is ignored").says("$MUTRACE_FRAMES is ignored");
    run(locks("", &scenario("lives once")).env("MUTRACE_CONTENDED_MIN", "5"))
        .says("_MIN=5 may leave rows out");
}

#[test]
fn every_sort_key_has_a_heading_and_survives_zero_counts() {
    use tracekit_core::locks::{CondvarStats, LockStats, Stats};
    let condvar_keys: Vec<_> = CondvarStats::keys().collect();
    for (lock_key, condvar_key) in LockStats::keys().zip(condvar_keys.iter().cycle()) {
        let options = format!("-a --mutex-order {lock_key} --cond-order {condvar_key}");
        let text = run(&mut mutrace(&options, "calls successes")).exits(0).stderr;
        let is_ours = |heading: &str| {
            ["lifetimes", "timeout", "tries", "inconsistent", "blocked"]
                .iter()
                .any(|word| heading.contains(word))
        };
        let headings: Vec<_> =
            text.lines().filter_map(|line| Some(line.split_once(" in order of ")?.1)).collect();
        assert!(
            headings.len() == 2 && headings.iter().all(|heading| heading.contains(' ') || is_ours(heading)),
            "{text}"
        );
    }
}

#[test]
fn times_sort_in_64_bits() {
    let longest = column(&mut mutrace("-a --max 1 --mutex-order nsec-locked-total", "blame ages"), 5);
    assert!(longest.parse::<f64>().unwrap() > 4290.0, "{longest}");
}

#[test]
fn real_time_use_is_flagged_and_never_filtered_out() {
    if run(&mut scenario("calls real_time")).status == 77 {
        return eprintln!("skipped: this user may not use SCHED_FIFO");
    }
    assert_eq!(column(&mut mutrace("--track-rt", "calls real_time"), 7), "M-R--. -R");
    assert_eq!(
        column(mutrace("-a", "calls real_time").env("MUTRACE_TRACK_RT", "0"), 7).matches("M----.").count(),
        1
    );
    assert_eq!(column(&mut mutrace("", "calls real_time"), 7), "");
}

#[test]
fn usage_has_mutraces_statuses() {
    let with = |words: &[&str]| run(Command::new(built("bin/mutrace")).args(words));
    assert!(with(&["-h"]).ok().contains("--wait-min"));
    with(&[]).exits(1);
    with(&["--no-such-option", "true"]).exits(1).says("--no-such-option");
    with(&["no-such-program"]).exits(127);
    assert_eq!(with(&["--", "echo", "--max", "-a"]).ok(), with(&["echo", "--max", "-a"]).ok());
}
