//! What pictures and pages show.

use std::fs;

use calibrant::family::{Normal, Univariate};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{printed, refusal, workspace};

const RISKS: &str = "in.csv --family bernoulli --probs p --target y";
const NORMAL: &str = "in.csv --family normal --mean m --sd s --target y";

/// A folder with `in.csv`. Each row is made of three numbers that fill the unit cube evenly.
fn table(head: &str, rows: u32, row: impl Fn([f64; 3]) -> String) -> TempDir {
    let folder = workspace();
    let even = |k: u32| [2f64, 3.0, 7.0].map(|prime| (f64::from(k) * prime.sqrt()).fract());
    let lines: Vec<String> = (1..=rows).map(|k| row(even(k))).collect();
    fs::write(folder.path().join("in.csv"), format!("{head}\n{}\n", lines.join("\n"))).unwrap();
    folder
}

fn score(level: f64) -> f64 {
    Normal::new(0.0, 1.0).unwrap().quantile(level)
}

fn json(folder: &TempDir, args: &str) -> Value {
    serde_json::from_str(&printed(folder, &format!("{args} --json"))).unwrap()
}

fn written(folder: &TempDir, args: &str, name: &str) -> Vec<u8> {
    printed(folder, &format!("{args} {name}"));
    fs::read(folder.path().join(name)).unwrap()
}

fn svg(folder: &TempDir, args: &str) -> String {
    String::from_utf8(written(folder, &format!("{args} --out"), "out.svg")).unwrap()
}

fn all(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    all(value).iter().map(|number| number.as_f64().unwrap()).collect()
}

fn series<'v>(panel: &'v Value, mark: &'v str) -> impl Iterator<Item = &'v Value> {
    all(&panel["series"]).iter().filter(move |series| series["mark"] == mark)
}

fn titles(chart: &Value) -> Vec<&str> {
    all(&chart["panels"]).iter().map(|panel| panel["title"].as_str().unwrap()).collect()
}

/// For each band of a finding's chart: whether it lies above the ideal, on it, or below it.
fn sides(chart: &Value) -> Vec<i32> {
    assert_eq!(chart["key"], "finding");
    let panel = &chart["panels"][0];
    let ideal = numbers(&series(panel, "ideal").next().unwrap()["y"])[0];
    let side = |band: &Value| {
        i32::from(numbers(&band["low"])[0] > ideal) - i32::from(numbers(&band["y"])[0] < ideal)
    };
    series(panel, "band").map(side).collect()
}

#[test]
fn a_trend_that_the_pit_hides_comes_first() {
    // The means vary too much, and the spreads cover that up.
    let folder =
        table("m,s,y", 600, |[a, b, _]| format!("{},1,{}", score(a), 0.7 * score(a) + 0.954 * score(b)));
    let report = json(&folder, &format!("report {NORMAL}"));
    let is_inside = |bin: &Value| {
        let range = &bin["calibrated_range"];
        (range["low"].as_f64()..=range["high"].as_f64()).contains(&bin["frequency"].as_f64())
    };
    assert!(all(&report["figures"][1]["bins"]).iter().all(is_inside));
    let (first, regions) = (&report["figures"][0], all(&report["findings"][0]["regions"]));
    assert_eq!((&first["title"], sides(first)), (&json!("Predicted locations vary too much"), vec![1, -1]));
    for (line, region) in series(&first["panels"][0], "line").zip(regions) {
        assert!((numbers(&line["y"])[0] - region["size"].as_f64().unwrap()).abs() < 1e-12);
    }
}

#[test]
fn a_fault_that_the_usual_diagram_shows_adds_no_picture() {
    let folder = table("m,s,y", 600, |[a, b, _]| format!("{a},1,{}", a + 2.0 * score(b)));
    let report = json(&folder, &format!("report {NORMAL}"));
    assert_eq!(
        (&report["findings"][0]["kind"], &report["figures"][0]["kind"]),
        (&json!("too-narrow"), &json!("pit"))
    );
}

#[test]
fn a_gap_too_small_to_see_beside_the_diagonal_is_drawn_on_its_own() {
    let folder = table("p,y", 60_000, |[p, u, _]| format!("{p},{}", u8::from(u < p + 0.015)));
    assert_eq!(sides(&json(&folder, &format!("report {RISKS}"))["figures"][0]), [1]);
}

#[test]
fn a_region_narrower_than_a_bin_comes_first() {
    let chance =
        |p: f64| p + 0.3 * (f64::from((0.4..0.45).contains(&p)) - f64::from((0.45..0.5).contains(&p)));
    let folder = table("p,y", 6000, |[p, u, _]| format!("{p},{}", u8::from(u < chance(p))));
    let report = json(&folder, &format!("report {RISKS}"));
    let is_higher = report["findings"][0]["direction"] == "higher";
    assert_eq!(sides(&report["figures"][0]), [if is_higher { 1 } else { -1 }]);
}

#[test]
fn a_trend_of_quantiles_gets_a_panel_for_each_third() {
    let folder = table("a,b,c,y", 900, |[a, b, _]| {
        let [low, middle, high] = [0.1, 0.5, 0.9].map(|level| score(a) + score(level));
        format!("{low},{middle},{high},{}", 0.7 * score(a) + 0.954 * score(b))
    });
    let report =
        json(&folder, "report in.csv --family quantiles --quantiles a,b,c --levels 0.1,0.5,0.9 --target y");
    let panels = all(&report["figures"][0]["panels"]);
    let sign = |panel: &Value| series(panel, "alerts").next().map(|alerts| numbers(&alerts["y"])[0] > 0.0);
    assert_eq!(panels.iter().map(sign).collect::<Vec<_>>(), [Some(false), None, Some(true)]);
}

fn censored() -> TempDir {
    table("shape,scale,t,d", 1200, |[a, b, c]| {
        let (time, end) = (-b.ln() * (-0.5 * score(a)).exp(), 3.0 * c);
        format!("1,{},{},{}", (-0.9 * score(a)).exp(), time.min(end), u8::from(time < end))
    })
}

const TIMES: &str = "in.csv --family weibull --shape shape --scale scale --target t --event d";

#[test]
fn extreme_risks_of_censored_times_show_along_the_risk() {
    assert_eq!(sides(&json(&censored(), &format!("report {TIMES}"))["figures"][0]), [1, -1]);
}

#[test]
fn the_calibration_figure_has_all_that_a_journal_asks_for() {
    let risks = table("p,y", 1000, |[p, u, _]| format!("{p},{}", u8::from(u < p * p)));
    for (folder, args) in [(&risks, RISKS.to_owned()), (&censored(), format!("{TIMES} --horizon 1"))] {
        let chart = json(folder, &format!("diagram {args} --kind spline"));
        assert_eq!(all(&chart["table"]).len(), 5);
        for (row, name) in all(&chart["table"]).iter().zip(["slope", "intercept", "oe-ratio", "ici", "auc"]) {
            let value = json(folder, &format!("estimate {name} {args}"))["value"].as_f64().unwrap();
            assert!((row[1].as_str().unwrap().parse::<f64>().unwrap() - value).abs() <= 0.005, "{name}");
        }
        let shares = series(&chart["panels"][1], "bars").map(|bars| numbers(&bars["y"]).iter().sum::<f64>());
        assert_eq!(shares.map(|share| (1e9 * share).round()).collect::<Vec<_>>(), [1e9, -1e9]);
        let report = json(folder, &format!("report {args}"));
        let own = all(&report["figures"]).iter().find(|figure| figure["key"] == "spline").unwrap();
        assert_eq!(own["table"], chart["table"]);
    }
    let main = &json(&risks, &format!("diagram {RISKS} --kind spline"))["panels"][0];
    let [curve, groups, intervals] =
        ["line", "points", "ranges"].map(|mark| series(main, mark).next().unwrap());
    let places = numbers(&curve["x"]);
    assert!(places[0] < 0.002 && places[places.len() - 1] > 0.998);
    assert_eq!(numbers(&groups["y"]).len(), 10);
    // Wilson's ends are the chances from which the share lies 1.96 standard errors away.
    for ends in [&intervals["low"], &intervals["y"]] {
        for (end, share) in numbers(ends).into_iter().zip(numbers(&groups["y"])) {
            assert!(((share - end).abs() - 1.96 * (end * (1.0 - end) / 100.0).sqrt()).abs() < 1e-7);
        }
    }
}

#[test]
fn the_worst_classes_get_a_panel_each() {
    // Class e takes outcomes from all others.
    let folder = table("a,b,c,d,e,f,y", 1200, |[u, v, _]| {
        let class = if v < 0.15 { 'e' } else { char::from(b'a' + (6.0 * u) as u8) };
        format!("{}{class}", format!("{},", 1.0 / 6.0).repeat(6))
    });
    let first = &json(&folder, "report in.csv --target y")["figures"][0];
    assert_eq!((titles(first).len(), titles(first)[0]), (4, "e"));
    assert_eq!(titles(&json(&folder, "diagram in.csv --target y --lens classwise"))[0], "e");
}

fn doses() -> TempDir {
    table("p,q,y,dose", 1800, |[p, u, g]| {
        let (name, shift) = [("high", 0.15), ("low", -0.15), ("medium", 0.0)][(3.0 * g) as usize];
        format!("{},{},{},{name}", 0.2 + 0.6 * p, 0.3 + 0.2 * p, u8::from(u < 0.2 + 0.6 * p + shift))
    })
}

#[test]
fn subgroups_come_first_if_only_they_have_a_fault() {
    let report = json(&doses(), &format!("report {RISKS} --by dose"));
    let first = &report["figures"][0];
    assert_eq!((&report["findings"], &first["title"]), (&json!([]), &json!("Reliability, by dose")));
    assert_eq!(titles(first), ["low", "medium", "high"]);
    assert!(all(&first["panels"]).iter().all(|panel| series(panel, "ranges").count() == 1));
}

#[test]
fn no_line_joins_bins_of_one_row() {
    let lines = |rows: u32| {
        let folder = table("p,y", rows, |[p, u, _]| format!("{p},{}", u8::from(u < p)));
        svg(&folder, &format!("diagram {RISKS} --binning equal-mass"))
            .matches(r##"stroke="#0072b2""##)
            .count()
    };
    assert_eq!([10, 100].map(lines), [0, 1]);
}

#[test]
fn size_and_labels_can_be_chosen() {
    let folder = workspace();
    let diagram = "diagram penguins.csv --target species";
    let chosen = format!("{diagram} --out-size 3x4in --x-label <Risk> --y-label Seen");
    let picture = svg(&folder, &chosen);
    assert!(picture.contains(r#"width="76.2mm" height="101.6mm" viewBox="0 0 288 384""#), "{picture}");
    assert!(
        picture.contains(">&lt;Risk&gt;<") && picture.contains(">Seen<") && !picture.contains("Predicted")
    );
    let [png, pdf] = ["a.png", "a.pdf"].map(|name| written(&folder, &format!("{chosen} --out"), name));
    assert_eq!(png[16..24], [1800u32.to_be_bytes(), 2400u32.to_be_bytes()].concat());
    assert!(String::from_utf8_lossy(&pdf).contains("/MediaBox [0 0 216 288]"));
    for (args, cause) in [
        ("--out-size 90x100", "with their unit"),
        ("--out-size 9x100mm", "from 40 to 320"),
        ("--out-size NaNx100mm", "from 40 to 320"),
        ("--kind simplex --x-label a", "no axes"),
        ("--kind cumulative --deviation", "no diagonal"),
        ("--kind timeline --stretch", "to stretch"),
    ] {
        assert!(refusal(&folder, &format!("{diagram} {args} --out b.svg")).contains(cause), "{args}");
    }
}

#[test]
fn a_character_without_a_font_is_refused_and_not_drawn_as_a_box() {
    let folder = workspace();
    // No version of Unicode assigns this one.
    let args = "diagram penguins.csv --target species --title a\u{dfff0}";
    assert!(refusal(&folder, &format!("{args} --out a.png")).contains("U+DFFF0"));
    assert!(svg(&folder, args).contains('\u{dfff0}'));
}

#[test]
fn a_page_names_its_file_and_model() {
    let args = format!("report ./{RISKS} --where dose=low --title <v2> --html");
    let page = String::from_utf8(written(&doses(), &args, "a.html")).unwrap();
    assert_eq!(page.matches("&lt;v2&gt; · in.csv · probs = p; target = y · where dose=low<").count(), 2);
}

#[test]
fn a_picture_of_subgroups_names_their_column_and_keeps_their_order() {
    let picture = svg(&doses(), &format!("diagram {RISKS} --by dose"));
    let places = ["by dose<", "95% if calibrated<", ">low<", ">medium<", ">high<"]
        .map(|text| picture.find(text).unwrap());
    assert!(places.is_sorted());
}

#[test]
fn models_share_the_calibration_figure_and_the_decision_curve() {
    let (folder, compare) = (doses(), format!("compare brier {RISKS} --versus-probs q"));
    for (kind, flag) in [("spline", ""), ("decision", "--kind decision")] {
        let shared = &json(&folder, &format!("{compare} {flag}"))["figure"];
        let alone =
            json(&folder, &format!("diagram in.csv --family bernoulli --probs q --target y --kind {kind}"));
        let last = |chart: &Value| series(&chart["panels"][0], "line").last().unwrap()["y"].clone();
        assert_eq!(last(shared), last(&alone));
        assert_eq!(shared["table"][2][1], alone["table"][0][1]);
    }
    assert!(refusal(&folder, &format!("{compare} --kind rootogram")).contains("rootogram"));
}
