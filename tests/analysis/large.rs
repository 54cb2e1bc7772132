//! Reports from sums against those from all rows, and against data whose truth is known.

#[path = "../../examples/large_samples/worlds.rs"]
mod worlds;

use calibrant::analysis::{Analysis, Array, Diagram, EstimateTotals, Input, Options};
use calibrant::estimator::Estimate;
use calibrant::hypothesis::{FindingKind, TestResult};
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::report::{Decision, Level, ReportTotals};
use calibrant::{Report, Result, io};
use serde_json::Value;
use worlds::rejected;

use crate::options;

fn summed(input: &Input<'_>, options: &Options) -> Result<Report> {
    let mut totals = ReportTotals::new(options)?;
    totals.update(input, 0)?;
    totals.report()
}

/// Everything but what was assumed in reading, up to rounding.
pub fn assert_alike(ours: &Report, theirs: &Report) {
    fn walk(a: &Value, b: &Value, path: &str) {
        match (a, b) {
            (Value::Number(a), Value::Number(b)) => {
                let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
                assert!((a - b).abs() <= 1e-6 * a.abs() + 1e-11, "{path}: {a} and {b}");
            }
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                a.iter().zip(b).for_each(|(a, b)| walk(a, b, path))
            }
            (Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
                let compared =
                    a.iter().filter(|(key, _)| !["assumptions", "warnings"].contains(&key.as_str()));
                compared.for_each(|(key, a)| walk(a, &b[key], &format!("{path}/{key}")));
            }
            _ => assert_eq!(a, b, "{path}"),
        }
    }
    walk(&serde_json::to_value(ours).unwrap(), &serde_json::to_value(theirs).unwrap(), "");
}

#[test]
fn the_level_holds_with_rare_events_and_classes_and_under_designs() -> Result<()> {
    let mut all = Vec::new();
    for world in worlds::calibrated(1500) {
        let tests = world.tests(1500, 60, 199, true)?;
        assert!(rejected(&tests, 0.05) <= 9, "{}", world.name);
        assert_eq!(
            world.named(&tests),
            tests.len() - rejected(&tests, 0.05),
            "only a rejection has findings"
        );
        all.extend(tests);
    }
    for level in [0.05, 0.01] {
        let share = rejected(&all, level) as f64 / all.len() as f64;
        assert!((level / 4.0..=1.25 * level).contains(&share), "{share} at {level}");
    }
    Ok(())
}

#[test]
fn power_and_findings_are_like_the_exact_tests() -> Result<()> {
    let (mut found, mut named) = ([0; 2], [0; 2]);
    for world in worlds::faulty(1500) {
        for (k, is_summed) in [true, false].into_iter().enumerate() {
            let tests = world.tests(1500, 20, 199, is_summed)?;
            (found[k], named[k]) = (found[k] + rejected(&tests, 0.05), named[k] + world.named(&tests));
        }
    }
    assert!(
        found[1] > 150 && 100 * found[0] >= 93 * found[1] && 10 * named[0] >= 9 * named[1],
        "{found:?} {named:?}"
    );
    Ok(())
}

#[test]
fn the_numbers_are_those_of_all_rows() -> Result<()> {
    let chosen = [
        "Binary, uniform",
        "Binary, 60",
        "10 classes",
        "100 classes",
        "Normal",
        "Poisson, mean",
        "9 members",
    ];
    for world in
        worlds::calibrated(4000).iter().filter(|world| chosen.iter().any(|name| world.name.starts_with(name)))
    {
        let (input, options) = (world.input(4000, 0)?, options("draws=39"));
        let (ours, theirs) = (summed(&input, &options)?, input.report(&options)?);
        let numbers = |report: &Report| [&report.errors[..], &report.scores, &report.measures].concat();
        let width = |estimate: &Estimate| estimate.bounds.map_or(0.0, |span| span.high - span.low);
        for wanted in numbers(&theirs)
            .iter()
            .filter(|each| !matches!(each.key.as_deref(), Some("local-pit-error" | "equal-mass-ece")))
        {
            let found = numbers(&ours).into_iter().find(|each| each.key == wanted.key).unwrap();
            let place = format!("{}: {found} against {wanted}", world.name);
            let is_rounded = ["slope", "intercept", "auc"].contains(&wanted.key.as_deref().unwrap())
                || wanted.name.contains("equal expected");
            let slack = if is_rounded { 0.1 * width(wanted) } else { 1e-9 };
            assert!((found.value - wanted.value).abs() <= slack && found.n == wanted.n, "{place}");
            assert!((0.8 * width(wanted)..=1.25 * width(wanted)).contains(&width(&found)), "{place}");
            if let (Some(found), Some(wanted), false) =
                (found.calibrated_range, wanted.calibrated_range, is_rounded)
            {
                assert!((found.high / wanted.high - 1.0).abs() < 0.25, "{place}");
            }
        }
        for (found, wanted) in ours.coverage.iter().zip(&theirs.coverage) {
            let gaps = [
                found.frequency - wanted.frequency,
                found.expected_above.unwrap() - wanted.expected_above.unwrap(),
            ];
            assert!(gaps.iter().all(|gap| gap.abs() < 1e-9), "{}", world.name);
        }
        let bins = |report: &Report| match &report.figures[0].diagram {
            Diagram::Reliability(diagram) => diagram.bins.iter().map(|bin| bin.count).collect::<Vec<_>>(),
            Diagram::Pit(diagram) => diagram.bins.iter().chain(&diagram.curve).map(|bin| bin.count).collect(),
            _ => panic!("{}", world.name),
        };
        // A rank that is spread over several cells can leave half a row, which rounds either way.
        let slack = usize::from(world.name.contains("members"));
        let are_close = bins(&ours).iter().zip(bins(&theirs)).all(|(a, b)| a.abs_diff(b) <= slack);
        let are_alike = are_close && bins(&ours).len() == bins(&theirs).len();
        assert!(are_alike || world.name.contains("events"), "{}", world.name);
        assert_eq!(ours.figures[0].title, theirs.figures[0].title);
        assert_eq!(
            (ours.level, &ours.design, ours.figures.len()),
            (Level::Approximate, &theirs.design, theirs.figures.len())
        );
    }
    Ok(())
}

/// Columns for two events' chances and a normal prediction, with faults where x is high.
fn table(n: usize) -> Vec<[f64; 7]> {
    let mut rng = Generator::new(3);
    let row = |row: usize| {
        let (x, u): (f64, f64) = (rng.random(), rng.random());
        let (bump, noise) =
            (if x > 0.8 { 0.1 } else { 0.0 }, Normal::new(0.0, 1.0).unwrap().sample(&mut rng));
        [
            x,
            1.0 - x,
            (u < x - bump).into(),
            x + 3.0 * bump + noise,
            1.0,
            0.5 + rng.random::<f64>(),
            (row / 7) as f64,
        ]
    };
    (0..n).map(row).collect()
}

fn input_of(rows: &[[f64; 7]], family: &str, is_designed: bool) -> Result<Input<'static>> {
    let column = |k: usize| Array::column(rows.iter().map(|row| row[k]).collect::<Vec<_>>());
    let three = rows.iter().flat_map(|row| [row[1] / 2.0, row[0], row[1] / 2.0]).collect::<Vec<_>>();
    let input = match family {
        "normal" => {
            Input::new(family)?.parameter("mean", column(0)).parameter("sd", column(4)).targets(column(3))
        }
        "bernoulli" => Input::new(family)?.parameter("probs", column(0)).targets(column(2)),
        _ => Input::new(family)?.parameter("probs", Array::new(three, 3)?).targets(column(2)),
    };
    Ok(if is_designed {
        input.sample_weights(column(5)).clusters(rows.iter().map(|row| row[6].to_string()))
    } else {
        input
    })
}

#[test]
fn batches_in_any_order_and_through_json_give_the_report_in_memory() -> Result<()> {
    let (rows, options) = (table(210_000), options("draws=99 tolerance=0.01 block-size=16"));
    for (family, is_designed) in [
        ("bernoulli", false),
        ("bernoulli", true),
        ("categorical", false),
        ("normal", false),
        ("normal", true),
    ] {
        let mut totals = ReportTotals::new(&options)?;
        for [start, end] in [[90_001, 210_000], [0, 17], [17, 90_001]] {
            let mut part = ReportTotals::new(&options)?;
            part.update(&input_of(&rows[start..end], family, is_designed)?, start)?;
            totals.merge(&serde_json::from_str(&serde_json::to_string(&part).unwrap()).unwrap())?;
        }
        let (whole, report) = (input_of(&rows, family, is_designed)?, totals.report()?);
        assert_alike(&report, &Analysis::new(&whole, &options)?.report(&options)?);
        assert_eq!((report.n, report.decision), (210_000, Some(Decision::Beyond)), "{family}");
        let again = totals.update(&input_of(&rows[..5], family, is_designed)?, 100).unwrap_err();
        assert_eq!((again.row(), totals.rows()), (Some(100), 210_000));
    }
    Ok(())
}

#[test]
fn a_region_can_be_recomputed_from_the_rows() -> Result<()> {
    let rows = table(30_000);
    for (family, outcome) in [("bernoulli", 2), ("normal", 3)] {
        let report = summed(&input_of(&rows, family, false)?, &options("draws=99 block-size=16"))?;
        let region =
            &report.findings.iter().find(|finding| finding.kind == FindingKind::Region).unwrap().regions[0];
        assert!((0.77..0.83).contains(&region.above.unwrap()) && region.up_to.is_none(), "{region:?}");
        let inside: Vec<_> = rows.iter().filter(|row| Some(row[0]) > region.above).collect();
        let excess = inside.iter().map(|row| row[outcome] - row[0]).sum::<f64>() / inside.len() as f64;
        assert_eq!(region.n, inside.len());
        assert!((region.size - region.expected - excess).abs() < 1e-9);
    }
    Ok(())
}

#[test]
fn a_fault_in_a_five_hundredth_of_the_rows_is_found_and_placed() -> Result<()> {
    let mut rows = table(100_000);
    let mut rng = Generator::new(4);
    for row in &mut rows {
        row[2] = rng.random_bool(if 0.75 < row[0] && row[0] <= 0.752 { 0.25 } else { row[0] }).into();
    }
    for family in ["bernoulli", "categorical"] {
        if family == "categorical" {
            rows.iter_mut()
                .filter(|row| row[2] == 0.0)
                .for_each(|row| row[2] = [0.0, 2.0][rng.random_range(0..2)]);
        }
        let mut totals = ReportTotals::new(&options("draws=199"))?;
        totals.update(&input_of(&rows, family, false)?, 0)?;
        let finding = &totals.test()?.findings[0];
        assert_eq!(finding.kind, FindingKind::Region, "{}", finding.text);
        let (region, ends) = (&finding.regions[0], |row: &&[f64; 7]| Some(row[0]));
        let inside: Vec<_> =
            rows.iter().filter(|row| ends(row) > region.above && ends(row) <= region.up_to).collect();
        let hits = inside.iter().filter(|row| row[2] == 1.0).count() as f64;
        assert!(region.above <= Some(0.7502) && region.up_to >= Some(0.7518), "{}", finding.text);
        assert!(region.n == inside.len() && region.n < 250, "{}", finding.text);
        assert!((region.size - hits / region.n as f64).abs() < 1e-9);
    }
    Ok(())
}

/// The test on the rows and from their sums, each without a design and with nearly equal weights; and in a series.
fn on_every_road(input: &Input<'static>, n: usize) -> Result<Vec<TestResult>> {
    let options = options("draws=199");
    let column = |of: fn(usize) -> f64| Array::column((0..n).map(of).collect::<Vec<_>>());
    let series = input.clone().times(column(|row| row as f64));
    let mut all = vec![Analysis::new(&series, &options)?.test("exact", &options)?.result];
    for input in [input.clone(), input.clone().sample_weights(column(|row| 20.0 + (row % 3) as f64))] {
        let mut totals = ReportTotals::new(&options)?;
        totals.update(&input, 0)?;
        all.extend([totals.test()?, Analysis::new(&input, &options)?.test("exact", &options)?.result]);
    }
    Ok(all)
}

#[test]
fn a_narrow_gross_fault_is_placed_on_every_road() -> Result<()> {
    let mut rows = table(20_000);
    let mut rng = Generator::new(5);
    for row in &mut rows {
        row[2] = rng.random_bool(if 0.62 < row[0] && row[0] <= 0.625 { 0.05 } else { row[0] }).into();
    }
    for test in on_every_road(&input_of(&rows, "bernoulli", false)?, rows.len())? {
        let region = &test.findings[0].regions[0];
        assert!(region.above > Some(0.615) && region.up_to < Some(0.63) && region.size < 0.25, "{test}");
    }
    Ok(())
}

#[test]
fn one_of_many_classes_is_followed_where_it_is_likeliest_on_every_road() -> Result<()> {
    // Class 7 is right less often than its 61%, and makes up for that in the other rows.
    let mut rng = Generator::new(6);
    let tops = (0..8000).map(|row| row % 40);
    let row = |top: usize, own: f64, seventh: f64| -> Vec<f64> {
        let rest = (1.0 - own - seventh) / if top == 7 { 39.0 } else { 38.0 };
        (0..40)
            .map(|class| {
                if class == top {
                    own
                } else if class == 7 {
                    seventh
                } else {
                    rest
                }
            })
            .collect()
    };
    let predicted = |top: usize| row(top, 0.61, if top == 7 { 0.0 } else { 0.01 });
    let truth = |top: usize| {
        if top == 7 { row(top, 0.31, 0.0) } else { row(top, 0.61 + 0.3 / 39.0, 0.01 + 0.3 / 39.0) }
    };
    let outcomes: Vec<f64> =
        tops.clone().map(|top| Categorical::new(truth(top)).unwrap().sample(&mut rng) as f64).collect();
    let probabilities = Array::new(tops.flat_map(predicted).collect::<Vec<_>>(), 40)?;
    let input = Input::new("categorical")?.parameter("probs", probabilities).targets(Array::column(outcomes));
    for test in on_every_road(&input, 8000)? {
        let region = &test.findings[0].regions[0];
        assert_eq!((region.axis.as_str(), region.index, region.n), ("is-likeliest", Some(7), 200), "{test}");
    }
    Ok(())
}

#[test]
fn rows_that_sum_to_less_than_one_pass_on_every_road() -> Result<()> {
    let mut rng = Generator::new(7);
    let outcomes: Vec<f64> = (0..150_000).map(|_| f64::from(rng.random_range(0..3))).collect();
    let probabilities = Array::new(vec![0.3301; 3 * outcomes.len()], 3)?;
    let input = Input::new("categorical")?.parameter("probs", probabilities).targets(Array::column(outcomes));
    assert!(on_every_road(&input, 150_000)?.iter().all(|test| test.p_value > 0.05));
    Ok(())
}

#[test]
fn tied_predictions_keep_their_equal_mass_bins() -> Result<()> {
    let mut rows = table(30_000);
    rows.iter_mut().for_each(|row| row[0] = (17.0 * row[0].powi(3)).round() / 17.0);
    let (input, options) = (input_of(&rows, "bernoulli", false)?, options("draws=39 binning=equal-mass"));
    let ece = |report: Report| {
        report.errors.iter().find(|error| error.name.contains("10 equal-mass")).unwrap().value
    };
    assert!((ece(summed(&input, &options)?) - ece(input.report(&options)?)).abs() < 1e-12);
    let bins = |report: Report| match &report.figures[0].diagram {
        Diagram::Reliability(diagram) => diagram.bins.iter().map(|bin| bin.count).collect::<Vec<_>>(),
        _ => panic!(),
    };
    assert_eq!(bins(summed(&input, &options)?), bins(input.report(&options)?));
    Ok(())
}

#[test]
fn sorted_rows_bad_rows_and_left_out_rows_are_told_truly() -> Result<()> {
    // The first pieces alone have no label 0, and only hard predictions.
    let line = |row: usize| {
        if row < 100_000 {
            "0,1,0,1,a\n"
        } else if row.is_multiple_of(2) {
            "0.5,0.5,0,0,a\n"
        } else {
            "0.5,0.5,0,1,b\n"
        }
    };
    let text: String = ["p,q,r,y,site\n"].into_iter().chain((0..400_000).map(line)).collect();
    let report = |text: &str, words: &str| {
        let options = options(&format!("target=y draws=99 block-size=16 {words}"));
        io::read_bytes(text.as_bytes(), &options)?.report(&options)
    };
    let all = report(&text, "")?;
    assert!(
        all.warnings.is_empty() && !all.is_rejected() && all.level == Level::Approximate,
        "{:?}",
        all.warnings
    );
    let bad = format!("{text}0.5,,0,1,b\n");
    let error = report(&bad, "").unwrap_err();
    assert_eq!((error.row(), error.line()), (Some(400_000), Some(400_002)));
    assert_eq!(report(&bad, "drop-missing")?.warnings, ["1 of 400001 rows were dropped for a missing value"]);
    let some = report(&bad, "drop-missing ignore-label=0")?;
    assert!(some.assumptions.iter().any(|text| text.ends_with("left out 150000 of 400001 rows")));
    assert!(some.warnings.contains(&"1 of 250001 rows were dropped for a missing value".into()));
    let (few, _) = text.split_at(text.match_indices('\n').nth(120_000).unwrap().0 + 1);
    let few = report(few, "where=site=b first-label=0")?;
    assert!(few.n < 50_000 && few.level == Level::Exact, "{}", few.n);
    let impossible = report(&format!("{text}0.5,0.5,0,2,b\n"), "")?;
    assert!(impossible.is_rejected() && impossible.zero_probability == 1);
    assert!(impossible.findings[0].text.contains("occurs in 0.00025% of rows, where 0% is predicted"));
    assert!(impossible.scores[1].note.as_ref().unwrap().contains("first in row 400001"));
    Ok(())
}

#[test]
fn the_interval_score_from_arrays_is_that_of_the_rows() -> Result<()> {
    for levels in ["0.1,0.2,0.25,0.75,0.8,0.9", "0.05,0.1,0.3,0.5,0.7,0.9,0.95"] {
        let (count, options, mut rng) =
            (levels.split(',').count(), options(&format!("levels={levels}")), Generator::new(1));
        let values: Vec<f64> = (0..9000 * count).map(|k| (k % count) as f64 + rng.random::<f64>()).collect();
        let outcomes: Vec<f64> = (0..9000).map(|_| rng.random_range(-1.0..9.0)).collect();
        let both = |values: &[f64]| {
            let input = Input::new("quantiles")?
                .parameter("quantiles", Array::new(values, count)?)
                .targets(Array::column(&outcomes[..]));
            Ok::<_, calibrant::Error>([
                input.estimate("wis", &options),
                Analysis::new(&input, &options).and_then(|all| all.estimate("wis", &options)),
            ])
        };
        let [direct, usual] = both(&values)?.map(|answer| answer.unwrap().to_string());
        assert_eq!(direct, usual);
        for wrong in [-5.0, f64::NAN] {
            for level in 1..count {
                let mut values = values.clone();
                values[8000 * count + level] = wrong;
                assert!(both(&values)?.iter().all(|answer| answer.as_ref().unwrap_err().row() == Some(8000)));
            }
        }
    }
    Ok(())
}

#[test]
fn summed_quantiles_give_the_scores_and_coverage_of_all_rows() -> Result<()> {
    for world in worlds::calibrated(4000).iter().filter(|world| world.name.starts_with("Deciles")) {
        let (input, options) = (world.input(4000, 0)?, world.options()?.with("draws", 39)?);
        let (ours, theirs) = (summed(&input, &options)?, input.report(&options)?);
        assert_eq!(ours.warnings, theirs.warnings);
        assert_eq!((ours.scores.len(), ours.coverage.len()), (theirs.scores.len(), theirs.coverage.len()));
        assert!(!ours.scores.is_empty() && !ours.coverage.is_empty());
        let scores = ours.scores.iter().zip(&theirs.scores).map(|(a, b)| a.value - b.value);
        let coverage = ours.coverage.iter().zip(&theirs.coverage).map(|(a, b)| a.frequency - b.frequency);
        assert!(scores.chain(coverage).all(|gap| gap.abs() < 1e-9), "{}", world.name);
    }
    Ok(())
}

#[test]
fn estimates_from_batches_are_those_of_all_rows() -> Result<()> {
    let rows = table(9000);
    let jobs =
        [("bernoulli", "ece"), ("bernoulli", "brier"), ("categorical", "log-loss"), ("normal", "crps")];
    for ((family, name), is_designed) in jobs.into_iter().flat_map(|job| [(job, false), (job, true)]) {
        let mut totals = EstimateTotals::new(name, &options(""))?;
        for [start, end] in [[0, 14], [14, 4200], [4200, 9000]] {
            let mut part = EstimateTotals::new(name, &options(""))?;
            part.update(&input_of(&rows[start..end], family, is_designed)?, start)?;
            totals.merge(&serde_json::from_str(&serde_json::to_string(&part).unwrap()).unwrap())?;
        }
        let whole = input_of(&rows, family, is_designed)?;
        let wanted = Analysis::new(&whole, &options(""))?.estimate(name, &options(""))?.result;
        let [ours, theirs] =
            [totals.estimate()?.result, wanted].map(|value| serde_json::to_value(value).unwrap());
        let gap = |key: &str| (ours[key].as_f64().unwrap_or(0.0) - theirs[key].as_f64().unwrap_or(0.0)).abs();
        assert!(ours["value"].is_number() && ours["n"] == 9000, "{ours}");
        assert!(gap("value") < 1e-9 && gap("standard_error") < 2e-4, "{ours} {theirs}");
    }
    Ok(())
}

#[test]
fn summed_subgroups_find_the_faulty_one_in_a_file_as_in_memory() -> Result<()> {
    let mut rng = Generator::new(8);
    let line = |row: usize| {
        let p: f64 = rng.random_range(0.1..0.8);
        let site = if row.is_multiple_of(200) { "small" } else { ["a", "b", "c"][row % 3] };
        format!("{p},{},{site}\n", u8::from(rng.random_bool(if site == "b" { p + 0.04 } else { p })))
    };
    let text: String = ["p,y,site\n".into()].into_iter().chain((0..90_000).map(line)).collect();
    let path = std::env::temp_dir().join(format!("calibrant-sites-{}.csv", std::process::id()));
    std::fs::write(&path, &text).unwrap();
    let options = options("family=bernoulli probs=p target=y by=site block-size=16");
    let of_file = io::report(&path, &options);
    std::fs::remove_file(&path).unwrap();
    let input = io::read_bytes(text.as_bytes(), &options)?;
    let all = [of_file?, input.report(&options)?, input.report(&options.clone().with("redraw-all", true)?)?];
    assert_alike(&all[0], &all[1]);
    assert_eq!([all[0].level, all[2].level], [Level::Approximate, Level::Exact]);
    for report in &all {
        let rejected = report.groups.iter().filter(|group| group.p_value <= 0.05);
        assert_eq!(Vec::from_iter(rejected.map(|group| group.name.as_str())), ["b"]);
        assert_eq!(report.groups.iter().find(|group| group.name == "small").unwrap().n, 450);
    }
    Ok(())
}

#[test]
fn rounded_outcomes_pass_in_any_order_and_beside_a_stray_one() -> Result<()> {
    let (mut rng, unit) = (Generator::new(2), Normal::new(0.0, 1.0)?);
    let mut rows: Vec<[f64; 2]> = (0..100_000)
        .map(|_| unit.sample(&mut rng))
        .collect::<Vec<_>>()
        .into_iter()
        .map(|mean| [mean, (mean + 0.5 * unit.sample(&mut rng)).round()])
        .collect();
    rows[4000][1] += 0.3;
    for is_sorted in [false, true] {
        rows.sort_by(|a, b| if is_sorted { a[1].total_cmp(&b[1]) } else { std::cmp::Ordering::Equal });
        let column = |k: usize| Array::column(rows.iter().map(|row| row[k]).collect::<Vec<_>>());
        let sds = Array::column(vec![0.5; rows.len()]);
        let input =
            Input::new("normal")?.parameter("mean", column(0)).parameter("sd", sds).targets(column(1));
        let report = input.report(&options("block-size=16"))?;
        assert!(
            report.p_value > 0.005 && report.warnings.iter().all(|text| !text.contains("batches")),
            "{report}"
        );
        let warnings = summed(&input, &options("block-size=16"))?.warnings;
        assert_eq!(warnings.iter().any(|text| text.contains("shuffle the rows")), is_sorted);
    }
    Ok(())
}

#[test]
fn quantiles_are_not_cleared_of_a_fault_that_rounding_hides() -> Result<()> {
    let (mut rng, unit) = (Generator::new(2), Normal::new(0.0, 1.0)?);
    let means: Vec<f64> = (0..8000).map(|_| 2.0 * unit.sample(&mut rng)).collect();
    let quantiles = means.iter().flat_map(|mean| [0.25, 0.5, 0.75].map(|level| mean + unit.quantile(level)));
    let outcomes = means.iter().map(|mean| (mean + 0.25 + unit.sample(&mut rng)).round());
    let input = Input::new("quantiles")?
        .parameter("quantiles", Array::new(quantiles.collect::<Vec<_>>(), 3)?)
        .targets(Array::column(outcomes.collect::<Vec<_>>()));
    let report = input.report(&options("levels=0.25,0.5,0.75 tolerance=0.06"))?;
    assert_ne!(report.decision, Some(Decision::Within), "{report}");
    // The quartiles' levels are off by 0.07 to 0.1.
    assert!(report.errors[0].bounds.is_some_and(|span| span.high > 0.09));
    assert!(report.unseen.is_some_and(|unseen| unseen.spread > Some(1.3)));
    Ok(())
}
