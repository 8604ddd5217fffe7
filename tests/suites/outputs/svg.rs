use super::scene::*;
use crate::support::*;
use roxmltree::{Document, Node};

fn of_class<'a>(picture: &'a Document<'_>, class: &str) -> Vec<Node<'a, 'a>> {
    picture.descendants().filter(|node| node.attribute("class") == Some(class)).collect()
}

fn texts<'a>(picture: &'a Document<'_>, class: &str) -> Vec<&'a str> {
    of_class(picture, class).iter().map(|node| node.text().unwrap()).collect()
}

fn number(node: Node<'_, '_>, name: &str) -> f64 {
    node.attribute(name).unwrap().parse().unwrap()
}

#[test]
fn states_lie_on_their_rows_under_their_times_in_the_legends_colours() {
    let scene =
        Scene::new("12 0 S a first|12 20 S b run|15 30 L p m a k|16 40 L p m b k|13 50 S b|13 100 S a");
    let text = read(scene.converted("out.svg", &[]));
    let picture = Document::parse(&text).unwrap();
    assert_eq!(
        [texts(&picture, "row"), texts(&picture, "key")],
        [&["ta", "tb"][..], &["first", "Running", "link"]]
    );
    let find = |text: &str| {
        picture.descendants().find(|node| node.is_element() && node.text() == Some(text)).unwrap()
    };

    let state = find("Running, 30.0 s").parent().unwrap();
    let [left, right] = ["20 s", "50 s"].map(|tick| number(find(tick), "x"));
    assert_eq!([number(state, "x"), number(state, "width")], [left, right - left - 1.0]);
    assert!((0.0..number(state, "height")).contains(&(number(find("tb"), "y") - number(state, "y"))));
    let swatch = of_class(&picture, "key")[1].prev_sibling().unwrap();
    assert_eq!([state, swatch].map(|node| node.attribute("fill").unwrap()), ["#5ad95a"; 2]);
}

#[test]
fn the_size_does_not_follow_the_number_of_events() {
    let [small, large] = [8000, 80_000].map(|rounds| read(Scene::busy(rounds).converted("out.svg", &[])));
    assert!(large.len() < small.len() * 5 / 4 && large.len() < 100_000, "{} {}", small.len(), large.len());
    let picture = Document::parse(&large).unwrap();
    assert!(
        texts(&picture, "key").contains(&"f3") && texts(&picture, "note")[1].ends_with("of 80000 links.")
    );
}

#[test]
fn of_many_rows_the_busiest_are_drawn() {
    let row = |at| {
        format!(
            "6 {at} c T p t{at}|12 {at} S c run|{}7 {at}.5 T c|",
            if at == 777 { "17 777 E c e|" } else { "" }
        )
    };
    let text = read(Scene::new(&(0..1000).map(row).collect::<String>()).converted("out.svg", &[]));
    let picture = Document::parse(&text).unwrap();
    assert!(texts(&picture, "row").contains(&"t777"));
    assert_eq!(texts(&picture, "note"), ["Shown: 64 of 1000 rows."]);
}

#[test]
fn names_stay_text() {
    let text = read(Scene::awkward().converted("out.svg", &[]));
    let picture = Document::parse(&text).unwrap();
    assert_eq!(texts(&picture, "row")[..7], AWKWARD_NAMES[..7]);
    assert!(!picture.descendants().any(|node| node.has_tag_name("script")));
}

#[test]
fn the_least_timelines_are_pictures_too() {
    for lines in ["", "17 5 E a e", "12 5 S a run", "8 0 V a 0", "8 0 V a -1e308|8 9223372036 V a 1e308"] {
        let text = read(Scene::new(lines).converted("out.svg", &[]));
        assert!(Document::parse(&text).is_ok() && !text.contains("NaN") && !text.contains("inf"), "{text}");
    }
}

#[test]
fn the_guide_shows_what_its_command_draws() {
    let command = "convert tests/data/rastro/jrastro-bakery --from 36ms --to 66ms";
    assert!(read(repository().join("docs/traces.md")).contains(command));
    let mut convert = std::process::Command::new(built("bin/tracekit"));
    let drawn =
        run(convert.args(command.split(' ')).args(["--format=svg", "-o-"]).current_dir(repository())).ok();
    assert!(
        drawn == read(repository().join("docs/images/bakery.svg")),
        "run: tracekit {command} -o docs/images/bakery.svg"
    );
}
