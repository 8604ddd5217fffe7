//! The flame graph, in a real browser.

use super::tools::*;
use crate::browser::Browser;

const HOSTILE: [&str; 3] = [
    "</text><script>alert(1)</script>",
    "]]><img src=x onerror=alert(2)>&amp;",
    "\"'><image href=\"y\"/><!--",
];

fn widths(browser: &mut Browser) -> Vec<String> {
    browser.each(
        ".frames > svg",
        "Math.round(100 * element.width.baseVal.value / element.ownerSVGElement.clientWidth)",
    )
}

#[test]
fn it_needs_no_network_keeps_names_as_text_zooms_and_searches() {
    let Some(mut browser) = Browser::start() else { return };
    let (directory, _) = record("jit", &HOSTILE);
    for name in ["flames.svg", "flames.html"] {
        on_trace(&directory, "convert", &["--format", "flamegraph", "-o", name]).ok();
        browser.open(&directory.path().join(name));
        let names = browser.each(".frames text", "element.textContent");
        assert_eq!(names, ["all", "outer", HOSTILE[2], "(unknown)", HOSTILE[0], HOSTILE[1]], "{name}");
        assert_eq!(browser.eval("document.querySelectorAll('script, img, image').length"), 1);
        assert_eq!(widths(&mut browser), ["100", "100", "25", "25", "25", "25"]);

        browser.click(".frames > svg", "(unknown)");
        assert_eq!(widths(&mut browser), ["100", "100", "0", "100", "0", "0"]);
        browser.click(".frames > svg", "all");
        assert_eq!(widths(&mut browser), ["100", "100", "25", "25", "25", "25"]);

        browser.eval("window.prompt = () => 'ALERT'");
        browser.click(".search", "Search");
        assert_eq!(browser.each(".search", "element.textContent"), ["alert: 50.0%"]);
        assert_eq!(browser.each(".found text", "element.textContent"), HOSTILE[..2]);
        assert_eq!(browser.incidents(), [""; 0]);
    }
}
