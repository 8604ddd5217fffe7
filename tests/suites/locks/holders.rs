//! The holder that is named is the one that held, and no problem is made up.

use super::*;

fn text(options: &str, words: &str) -> String {
    run(&mut locks(options, &scenario(words))).exits(0).stderr
}

#[track_caller]
fn line_with<'a>(text: &'a str, part: &str) -> &'a str {
    text.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("{part} in {text}"))
}

#[test]
fn a_hold_is_named_by_its_acquisition_however_it_ends() {
    for (name, callers) in [
        ("unlocked_by_another_thread", "unlocked_by_another_thread main"),
        ("never_released", "hold_for_good"),
        ("dead_owner", "die_holding"),
        ("retaken", "retaken main"),
        ("one_stall_in_a_million", "one_stall_in_a_million main"),
    ] {
        let report = profile("", &format!("holders {name}"));
        let (lock, holder) = (&report["inner"], &report["inner"]["holders"][0]);
        assert_eq!(functions(&holder["stack"]), format!("db_lock culprit {callers}"));
        assert!(number(&holder["wait_ns"]) >= 49_000_000, "{name}: {lock}");
        assert!(
            number(&lock["waits"]["max_ns"]) >= 49_000_000 && lock["inconsistent"] == 0,
            "{name}: {lock}"
        );
    }
}

#[test]
fn a_busy_lock_says_that_its_holds_are_sampled_and_keeps_the_long_one() {
    let report = profile("", "holders one_stall_in_a_million");
    let lock = &report.has("inner", "acquired=1000001 holds_estimated=true")["inner"];
    assert!(number(&lock["holds"]["max_ns"]) >= 49_000_000, "{lock}");
}

#[test]
fn lines_lead_with_the_caller_of_a_wrapper() {
    let leads_with = |options, name, function: &str| {
        let text = text(options, &format!("holders {name}"));
        assert!(line_with(&text, "held by").contains(&format!("1x  {function} (holders.c:")), "{text}");
    };
    leads_with("", "unlocked_by_another_thread", "culprit");
    leads_with("", "unusual_wrapper", "grab");
    leads_with("--wrapper grab", "unusual_wrapper", "culprit");
}

#[test]
fn a_function_that_jumps_to_the_lock_is_still_in_the_stack() {
    let report = profile("", "holders tail_call");
    assert_eq!(functions(&report["inner"]["holders"][0]["stack"]), "jumps_to_lock tail_call main");
}

#[test]
fn a_holder_that_was_waiting_itself_leads_to_the_root() {
    let report = profile("", "holders chain");
    let (holder, root) = (&report["outer"]["holders"][0], &report["outer"]["holders"][0]["behind"][0]);
    assert_eq!(
        [&holder["stack"], &root["stack"]].map(functions),
        ["take_both", "db_lock culprit chain main"]
    );
    assert!(root["name"] == "inner" && number(&root["wait_ns"]) >= 49_000_000, "{holder}");
    line_with(&text("", "holders chain"), "while stuck behind inner, taken in culprit (");
}

#[test]
fn failed_tries_are_shown_with_their_holder() {
    let report = profile("", "holders failed_tries");
    let holder = &report.has("inner", "failed_tries=3")["inner"]["failed_try_holders"][0];
    assert_eq!(
        (functions(&holder["stack"]), number(&holder["count"])),
        ("db_lock culprit failed_tries main".into(), 3)
    );
    assert!(line_with(&text("", "holders failed_tries"), "tries met").contains("3x  culprit ("));
}

#[test]
fn each_reader_is_charged_for_its_own_time() {
    let report = profile("", "holders read_long");
    let [long, late] = list(&report["table"]["holders"]) else { panic!("{}", report.0) };
    assert_eq!([&long["stack"], &late["stack"]].map(functions), ["read_long main", "read_last"]);
    assert!(number(&late["wait_ns"]) + 199_000_000 <= number(&report["table"]["wait_ns"]), "{}", report.0);
}

#[test]
fn an_acquisition_that_was_not_seen_is_not_made_up() {
    let report = profile("", "holders taken_before_fork");
    let holder = &report.processes()[1]["locks"][0]["holders"][0];
    assert_eq!(holder["stack_of"], "release");
    assert!(functions(&holder["stack"]).starts_with("innocent taken_before_fork"), "{holder}");
    line_with(&text("", "holders taken_before_fork"), "released in innocent (");
}

#[test]
fn one_thread_never_contends_and_another_mapping_is_no_misuse() {
    profile("", "holders robust_and_recursive").has("inner", "acquired=101 contended=0 wait_ns=0");
    let report = profile("", "holders remapped");
    assert_eq!(["acquired", "inconsistent"].map(|member| report.total(member)), [1, 0]);
}

#[test]
fn an_inversion_needs_the_same_locks_and_no_gate() {
    let count =
        |name| list(&profile("--lock-order", &format!("holders {name}")).processes()[0]["inversions"]).len();
    assert_eq!(
        ["reused_address", "freed_while_held", "gated", "gated_but_once", "retaken_under_another"].map(count),
        [0, 0, 0, 1, 1]
    );
}

#[test]
fn old_return_addresses_in_an_array_of_variable_size_mislead_nobody() {
    let program = build("holders.c", "holders-unoptimised", &["-O0"]);
    let (_, report) = profile_command("", Command::new(program).arg("variable_frames"));
    let [holder] = list(&report["inner"]["holders"]) else { panic!("{}", report.0) };
    assert_eq!(
        (functions(&holder["stack"]), number(&holder["count"])),
        ("store store_slowly variable_frames main".into(), 16)
    );
}

#[test]
fn sleepers_that_are_woken_later_have_waited_less() {
    let (ran, report) = profile_command("", &scenario("holders woken_late"));
    let held_ns: u64 = ran.ok().trim().parse().unwrap();
    assert!(
        (held_ns * 9 / 10..held_ns * 2).contains(&number(&report["inner"]["wait_ns"])),
        "{held_ns} {}",
        report.0
    );
}

#[test]
fn a_hold_that_found_no_room_is_named_by_its_release() {
    let report = profile("", "holders many_stripes");
    let holder = report.rows().flat_map(|lock| list(&lock["holders"])).next().unwrap();
    assert!(
        holder["stack_of"] == "release" && functions(&holder["stack"]).starts_with("innocent many_stripes"),
        "{holder}"
    );
    assert!(number(&holder["wait_ns"]) >= 49_000_000);
}

#[test]
fn a_lock_that_was_freed_while_held_is_not_the_next_one() {
    let report = profile("", "holders freed_by_its_holder");
    for member in ["holders", "failed_try_holders"] {
        let stacks: Vec<_> =
            list(&report["inner"][member]).iter().map(|holder| functions(&holder["stack"])).collect();
        assert_eq!(stacks, ["db_lock culprit freed_by_its_holder main"]);
    }
}

#[test]
fn each_stretch_of_a_chain_has_its_own_root() {
    let report = profile("", "holders two_roots");
    let mut roots: Vec<_> =
        list(&report["outer"]["holders"][0]["behind"]).iter().map(|root| functions(&root["stack"])).collect();
    roots.retain(|root| !root.is_empty());
    roots.sort();
    assert_eq!(roots, ["db_lock culprit two_roots main", "hold_in_turn"], "{}", report.0);
}
