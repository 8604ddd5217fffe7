//! `--format html`, in Chromium.

use super::*;
use crate::browser::Browser;
use serde_json::json;
use tempfile::TempDir;

const LOCK_NAMES: &str = "#p1-locks tbody a";

/// A run whose tables are kept, so that several reports can be made of it.
struct Kept(TempDir);

impl Kept {
    fn of(commands: impl IntoIterator<Item = Command>) -> Self {
        let directory = scratch();
        for mut command in commands {
            command.env("LD_PRELOAD", built("lib/libtracekit-locks.so")).env("TRACEKIT_LOCKS_ORDER", "1");
            run(command.env("TRACEKIT_LOCKS_DIR", directory.path().join("tables")));
        }
        Self(directory)
    }

    fn write(&self, name: &str, options: &str) -> PathBuf {
        let mut command = tracekit("locks", "--report=tables");
        run(command.args(["-o", name]).args(options.split_whitespace()).current_dir(&self.0)).ok();
        self.0.path().join(name)
    }

    fn page(&self, options: &str) -> PathBuf {
        self.write("page.html", options)
    }

    fn report(&self) -> Report {
        Report::parse(&read(self.write("report.json", "")))
    }
}

fn words(texts: &[String]) -> Vec<&str> {
    texts.iter().map(|text| text.split(' ').next().unwrap()).collect()
}

/// Presses Tab until the focus is on a match, and on its way sees the focus drawn.
#[track_caller]
fn tab_to(browser: &mut Browser, selector: &str) {
    for _ in 0..40 {
        browser.press("Tab");
        assert_eq!(browser.each(":focus", "getComputedStyle(element).outlineStyle"), ["solid"]);
        if browser.eval(&format!("document.activeElement.matches({selector:?})")) == true {
            return;
        }
    }
    panic!("Tab does not lead to {selector}");
}

#[test]
fn it_shows_the_reports_figures_and_blame_with_scripts_or_without() {
    let Some(mut browser) = Browser::start() else { return };
    let kept = Kept::of([scenario("blame culprit")]);
    let (page, report) = (kept.page(""), kept.report());
    let first = &report["first"];
    let durations = |of: &str| ["p50_ns", "p99_ns", "max_ns"].map(|member| &first[of][member]);
    let counts = [&first["wait_ns"], &first["contended"], &first["acquired"]];
    let figures = [&counts[..], &durations("waits"), &[&first["hold_ns"]], &durations("holds")].concat();
    let figures: Vec<_> = figures.iter().map(ToString::to_string).collect();

    for has_scripts in [true, false] {
        browser.call("Emulation.setScriptExecutionDisabled", json!({"value": !has_scripts}));
        browser.open(&page);
        assert_eq!(browser.texts("#p1-locks th button").len(), if has_scripts { 11 } else { 0 });
        assert_eq!(browser.texts(LOCK_NAMES), ["first", "second"]);
        assert_eq!(browser.each("#p1-locks tbody tr:first-child td", "element.dataset.value"), figures);
        assert!(browser.texts("tbody tr")[1].starts_with("second – 0 1,000 – – – "));

        let holders = browser.texts(".holds .call summary");
        assert!(holders.len() == 2 && holders[0].contains(" 4× slow blame.c:"), "{holders:?}");
        assert!(holders[1].contains(" 3× brief blame.c:"), "{holders:?}");
        assert!(browser.texts(".waits .call summary")[0].contains(" 7× use scenario.h:"));
        assert!(browser.texts(".stack").is_empty());
        browser.click(".holds .call summary", "");
        let mut callers = browser.texts(".stack li:nth-child(3) code");
        callers.sort();
        callers.dedup();
        assert_eq!(callers, ["by_day", "by_night"]);
        let stacks = browser.texts(".stack");
        assert_eq!(HashSet::<&String>::from_iter(&stacks).len(), stacks.len(), "{stacks:?}");

        assert_eq!(browser.texts(".card h4"), ["first"]);
        browser.click(LOCK_NAMES, "second");
        assert_eq!(browser.texts(".card h4"), ["first", "second"]);
        assert_eq!(browser.incidents(), [""; 0]);
    }
}

#[test]
fn a_histogram_has_each_duration_at_its_position_on_the_axis() {
    let Some(mut browser) = Browser::start() else { return };
    browser.open(&Kept::of([scenario("blame culprit")]).page(""));
    // Each bin's count and height, and the label of the decade that it stands over.
    let bins = browser.each(
        "figure.waits .bins li",
        "[element.firstChild.innerText, parseFloat(getComputedStyle(element.firstChild, '::after').height),
          [...element.closest('.chart').querySelectorAll('.axis span')].findLast(label =>
              label.getBoundingClientRect().x <= element.getBoundingClientRect().x + 1).innerText,
          element.title].join('|')",
    );
    let bins: Vec<Vec<_>> = bins.iter().map(|bin| bin.split('|').collect()).collect();
    let count = |bin: &Vec<&str>| bin[0].parse::<u32>().unwrap();
    let most = bins.iter().map(count).max().unwrap();
    for bin in &bins {
        let height = f64::from(count(bin)) / f64::from(most) * 64.0;
        assert!((bin[1].parse::<f64>().unwrap() - height).abs() < 1.0, "{bins:?}");
        let start = bin[3].strip_prefix("about ").unwrap().split(" to ").next().unwrap();
        assert_eq!(start[1..], bin[2][1..], "{bins:?}");
    }
    // Four of the seven waits were for a hold of 200 ms.
    let long = bins.iter().filter(|bin| bin[2] == "100 ms" || bin[2].ends_with(" s"));
    assert!(bins.iter().map(count).sum::<u32>() == 7 && long.map(count).sum::<u32>() >= 4, "{bins:?}");
    assert_eq!(browser.texts("figcaption strong"), ["15 holds by length", "7 waits by length"]);
}

#[test]
fn names_stay_text_and_nothing_is_requested() {
    let Some(mut browser) = Browser::start() else { return };
    let directory = scratch();
    let odd_program = directory.path().join("<b>&lt;\"'<!--");
    std::os::unix::fs::symlink(program("page"), &odd_program).unwrap();
    let page = directory.path().join("page.html");
    let options = format!("--lock-order -o {}", page.display());
    run(&mut locks(&options, Command::new(odd_program).arg("names"))).ok();
    browser.open(&page);

    let (odd, other) =
        ("</script><script>window.broken=1</script>", "<img src=x onerror=window.broken=1>  &amp;");
    assert_eq!(browser.eval("document.title"), "Lock profile of <b>&lt;\"'<!--");
    assert_eq!(browser.texts(LOCK_NAMES), [odd, other]);
    browser.click("#p1-condvars th button", "idle wait");
    assert_eq!(browser.texts("#p1-condvars tbody a")[1..], ["</table><!--", "Queue<…>::is_ready"]);
    assert!(browser.each("tbody [title]", "element.title")[0].ends_with("<char> >, 16>::is_ready"));
    assert_eq!(browser.texts(".ring code"), [odd, other, odd]);
    assert!(browser.texts(".problem h3")[0].contains(r#" ("'><svg>\x1b), for "#));
    assert_eq!(browser.texts(".holds .brief > :first-child"), ["_Z</style><iframe src=y>", "names"]);
    assert!(browser.texts(".holds .brief small")[0].starts_with("<link rel=stylesheet href=z>.c:"));
    browser.click("th button", "lock");
    browser.click("th button", "acquired");
    browser.click(LOCK_NAMES, other);
    browser.eval("document.querySelectorAll('details').forEach(details => details.open = true)");
    assert_eq!(browser.texts(".card h4"), [odd, other]);
    let foreign = "[...document.body.querySelectorAll('img, svg, iframe, link, style, script')]
        .filter(element => !element.matches('.flames > svg, .flames > svg > style, .frames > svg, body > script'))";
    assert!(browser.each(".frames text", "element.textContent").contains(&odd.into()));
    assert_eq!(browser.eval("document.scripts.length"), 2);
    assert_eq!(browser.eval(&format!("[{foreign}.length, 'broken' in window]")), json!([0, false]));
    assert_eq!(browser.incidents(), [""; 0]);

    // A request would have been seen, whether or not the page's policy stopped it.
    let with_image = read(&page).replace("<main>", "<main><img src=absent.png>");
    for (text, sign) in [
        (with_image.replace("Content-Security-Policy", "none"), "ERR_FILE_NOT_FOUND"),
        (with_image, "Content Security Policy"),
    ] {
        let control = scratch();
        let control = control.path().join("page.html");
        std::fs::write(&control, text).unwrap();
        browser.open(&control);
        eventually(|| {
            browser.incidents().into_iter().find(|seen| seen.contains("absent.png") && seen.contains(sign))
        });
    }
}

#[test]
fn thousands_of_locks_are_sorted_filtered_and_opened_by_keyboard() {
    let Some(mut browser) = Browser::start() else { return };
    let mut thousands = scenario("page thousands");
    thousands.env("TRACEKIT_LOCKS_SAMPLE", "1");
    let kept = Kept::of([thousands]);
    browser.open(&kept.page(""));
    let shard = |number: usize| format!("shards+{:#x}", number * size_of::<nix::libc::pthread_mutex_t>());
    assert_eq!((browser.texts(LOCK_NAMES).len(), browser.texts(".card").len()), (10, 3));
    assert!(browser.texts(".process > .note").contains(&"--all adds 1000 more rows.".into()));

    // By number: as text, 999 would be the greatest.
    tab_to(&mut browser, "th:nth-child(4) button");
    browser.press("Enter");
    assert_eq!(browser.texts("[aria-sort=descending]"), ["acquired"]);
    assert_eq!(browser.texts("td:nth-child(4)")[4..6], ["1,200", "1,199"]);
    browser.press(" ");
    assert_eq!(browser.texts("[aria-sort=ascending]"), ["acquired"]);
    assert_eq!(browser.texts("td:nth-child(4)")[..2], ["3", "4"]);

    browser.click("input[type=search]", "");
    shard(3599).to_uppercase().chars().for_each(|key| browser.press(&key.to_string()));
    assert_eq!(browser.texts(".controls .note"), ["1 of 5,000 rows"]);
    tab_to(&mut browser, "tbody a");
    browser.press("Enter");
    assert_eq!(browser.texts(":target h4"), [shard(3599)]);
    assert_eq!(browser.texts(":target figcaption strong"), ["1,200 holds by length"]);
    tab_to(&mut browser, ":target summary");
    browser.press("Enter");
    assert_eq!(browser.texts(".stack code")[..2], ["use", "thousands"]);
    assert_eq!(browser.incidents(), [""; 0]);

    browser.open(&kept.write("some.html", "--locked-min 1181 --max 60 --mutex-order n-locked"));
    assert_eq!(browser.texts("[aria-sort]").len() + browser.texts(".card").len(), 0);
    assert_eq!(
        browser.texts(".process > .note")[1..],
        ["--all adds 40 more rows.", "The filters left out 5900 lock rows."]
    );
    tab_to(&mut browser, "input.all");
    browser.press(" ");
    assert_eq!(browser.each("#p1-locks td:nth-child(4)", "element.textContent")[59..], ["1,189"]);
    assert!(!browser.each("td, th", "element.scrollWidth > element.clientWidth").contains(&"true".into()));
    assert_eq!(read(kept.page("--all")).matches("<code>shards+0x").count(), 2 * 5999);
}

#[test]
fn processes_with_problems_come_first_and_the_rest_are_a_link_away() {
    let Some(mut browser) = Browser::start() else { return };
    let scenarios =
        ["lives forks 6", "calls misuse", "blame inversion", "blame deadlock_in_wait", "blame readers"];
    let kept = Kept::of(scenarios.map(scenario));
    browser.open(&kept.page(""));
    assert_eq!(browser.texts("#processes tr:first-child .tag"), ["1 deadlock", "1 inversion"]);
    let mut lesser = browser.texts("#processes tr + tr .tag");
    lesser.sort();
    assert_eq!(lesser, ["1 inversion", "4 inconsistent uses"]);

    assert_eq!(browser.texts("#p1 .problem h3")[0], "Deadlock of 2 threads");
    let steps = browser.texts("#p1 .problem:first-of-type summary");
    assert_eq!(words(&steps), ["holds", "wants", "holds", "wants"]);
    assert!(
        steps.iter().any(|step| step.starts_with("holds first at sleep_holding_first blame.c:")),
        "{steps:?}"
    );
    assert!(browser.texts("#p1-condvars tbody tr")[0].starts_with("never 0 ns 1 "));
    assert_eq!(browser.texts("#p2 .ring, #p3 .ring")[0], "first → second → first");
    let mut misuses = |more: &str| {
        browser.click(".more summary", more);
        browser.texts(".problem h3").iter().filter(|title| title.starts_with("Inconsistent use of ")).count()
    };
    assert_eq!([misuses("2 more inconsistent uses"), misuses("2 more")], [4, 2]);

    assert_eq!(browser.texts(".process h2").len(), 6);
    browser.click("#processes tr:nth-child(9) a", "lives");
    browser.click("#p9 tbody a", "mutex");
    assert_eq!(
        (browser.texts(".process h2").len(), browser.texts("#p9 .card:target h4")),
        (7, vec!["mutex".into()])
    );
    browser.click("#processes th button", "process");
    let names = browser.texts("#processes tbody a");
    assert_eq!(words(&names)[..5], ["blame", "blame", "blame", "calls", "lives"]);
    assert_eq!(browser.incidents(), [""; 0]);
}

#[test]
fn it_is_legible_in_light_and_dark_and_fits_a_phone() {
    // The ratio of the Web Content Accessibility Guidelines, for a text and the nearest colour behind it.
    const CONTRAST: &str = "(() => {
        const light = colour => colour.match(/\\d+/g).slice(0, 3).reduce((sum, part, at) =>
            sum + [0.2126, 0.7152, 0.0722][at] * ((part / 255 + 0.055) / 1.055) ** 2.4, 0.05);
        let back = element;
        while (getComputedStyle(back).backgroundColor.startsWith('rgba')) back = back.parentElement;
        return light(getComputedStyle(element).color) / light(getComputedStyle(back).backgroundColor);
    })()";
    let Some(mut browser) = Browser::start() else { return };
    browser.open(&Kept::of(["page names", "blame readers"].map(scenario)).page(""));
    browser.eval("document.querySelectorAll('details').forEach(details => details.open = true)");
    for (scheme, is_legible) in
        [("light", (|ratio| ratio < 1.0 / 4.5) as fn(f64) -> bool), ("dark", |ratio| ratio > 4.5)]
    {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        browser.call("Emulation.setEmulatedMedia", json!({"features": features}));
        let ratios = browser.each("body *", CONTRAST);
        assert!(
            ratios.len() > 100 && ratios.iter().all(|ratio| is_legible(ratio.parse().unwrap())),
            "{ratios:?}"
        );
    }
    for width in [320, 600, 1000] {
        browser.resize(width, 700);
        let spill = "document.documentElement.scrollWidth - document.documentElement.clientWidth";
        assert_eq!(browser.eval(spill), 0, "{width}");
    }
}

#[test]
fn what_is_lacking_is_said_on_the_page() {
    let page = |options: &str, command: &Command| {
        run(&mut locks(&format!("--format html -o - {options}"), command)).ok()
    };
    assert!(page("", &Command::new("true")).contains(") used no locks.</p>"));
    let cramped = page("--capacity 16 --sample 4", &scenario("calls spinlocks 20"));
    assert!(
        cramped.contains("went uncounted; raise --capacity</p>") && cramped.contains("1 hold in 4 was timed")
    );
}
