//! The alarm: its level, what it names, and its state.

use std::ops::Range;

use calibrant::analysis::{Analysis, Answer, Array, Input};
use calibrant::hypothesis::FindingKind;
use calibrant::rand::RngExt;
use calibrant::rand::seq::SliceRandom;
use calibrant::watch::{Status, Watch};
use calibrant::{Design, Result, prelude::*};

use crate::options;
use crate::worlds::{Kind, Rows, World, means};

/// Standard normal predictions, which are too narrow after 1500 of 2500 rows.
fn drifting() -> Result<Dataset<Normal>> {
    let noise = World::new(Kind::Normal, Rows::Independent, 2500).noise(&mut Generator::new(1));
    Dataset::new(
        [Normal::new(0.0, 1.0)?; 2500],
        noise.iter().enumerate().map(|(row, z)| z * if row < 1500 { 1.0 } else { 1.5 }),
    )
}

#[test]
fn false_alarms_are_rare_and_faults_are_found() -> Result<()> {
    let plain = [Kind::Binary, Kind::Classes, Kind::Counts, Kind::TiedDeciles]
        .map(|kind| World::new(kind, Rows::Independent, 1000));
    for world in plain.into_iter().chain([World::new(Kind::Normal, Rows::Series(5), 1000)]) {
        let (level, power) = (world.alarmed(200)?[0], world.shifted(1.0).alarmed(10)?[0]);
        assert!(level <= 0.08 && power >= 0.9, "{world:?}: {level} {power}");
    }
    let [level] = means(200, |rng| {
        let mut rows = || (0..4).map(|_| f64::from(rng.random_range(-5..4).max(0))).collect::<Vec<_>>();
        let rain: Vec<Vec<f64>> = (0..500).map(|_| rows()).collect();
        let data = Dataset::from_results(
            rain.iter().map(|row| Ensemble::new(&row[1..])),
            rain.iter().map(|row| row[0]),
        )?;
        Ok([Watch::new().update(&Analysis::from(&data), &options(""))?.result.alarm.is_some().into()])
    })?;
    assert!(level <= 0.08, "{level}");
    Ok(())
}

#[test]
fn the_alarm_names_the_fault_and_its_start_whatever_the_batches() -> Result<()> {
    let data = drifting()?.with_design(Design::new().steps_ahead(2))?;
    let whole = Watch::new().update(&Analysis::from(&data), &options(""))?.result;
    let alarm = whole.alarm.clone().unwrap();
    assert!(
        alarm.kind == FindingKind::TooNarrow
            && (1500..1900).contains(&alarm.row)
            && alarm.since_row.abs_diff(1500) < 150,
        "{alarm:?}"
    );
    let mut stored = serde_json::to_string(&Watch::new()).unwrap();
    for batch in (0..2500).collect::<Vec<_>>().chunks(357) {
        let mut watch: Watch = serde_json::from_str(&stored).unwrap();
        watch.update(&Analysis::from(&data.select(batch)?), &options(""))?;
        stored = serde_json::to_string(&watch).unwrap();
    }
    assert_eq!(serde_json::from_str::<Watch>(&stored).unwrap().status(), whole);
    assert!(stored.len() < 65_000);
    Ok(())
}

#[test]
fn repeated_or_unlike_batches_are_refused_and_change_nothing() -> Result<()> {
    let (data, mut watch) = (drifting()?, Watch::new());
    let first = |count: usize| data.select(&(0..count).collect::<Vec<_>>());
    watch.update(&Analysis::from(&first(100)?), &options(""))?;
    let (before, clustered) =
        (watch.clone(), data.clone().with_design(Design::new().clusters((0..2500).map(|row| row % 9)))?);
    let (same, longer, counts) = (first(100)?, first(150)?, Dataset::new([Poisson::new(1.0)?], [1.0])?);
    let cases = [
        (Analysis::from(&same), "this batch was already fed"),
        ((&longer).into(), "first 100 rows"),
        ((&counts).into(), "family was normal"),
        ((&clustered).into(), "cluster was none"),
    ];
    for (batch, cause) in cases {
        assert!(
            watch.update(&batch, &options("")).unwrap_err().to_string().contains(cause) && watch == before,
            "{cause}"
        );
    }
    let (timed, mut watch) = (
        |from: i32| first(10)?.with_design(Design::new().times((from..from + 10).map(f64::from))),
        Watch::new(),
    );
    watch.update(&Analysis::from(&timed(0)?), &options(""))?;
    assert!(watch.update(&Analysis::from(&timed(9)?), &options("")).is_err());
    assert_eq!(watch.update(&Analysis::from(&timed(10)?), &options(""))?.result.n, 20);
    Ok(())
}

#[test]
fn a_tolerance_ignores_small_faults_only() -> Result<()> {
    let alarmed = |truth: f64, words: &str| {
        means(40, |rng| {
            let data = Dataset::new([Bernoulli::new(0.3)?; 5000], (0..5000).map(|_| rng.random_bool(truth)))?;
            Ok([Watch::new().update(&Analysis::from(&data), &options(words))?.result.alarm.is_some().into()])
        })
    };
    assert!(
        alarmed(0.35, "")?[0] > 0.9
            && alarmed(0.35, "tolerance=0.05")?[0] <= 0.1
            && alarmed(0.42, "tolerance=0.05")?[0] > 0.9
    );
    Ok(())
}

#[test]
fn a_stored_state_goes_on() -> Result<()> {
    let mut watch: Watch = serde_json::from_str(include_str!("../fixtures/watch-v1.json")).unwrap();
    let input = calibrant::io::read_bytes(crate::PENGUINS.as_bytes(), &options("target=species"))?;
    let same = Analysis::new(&input, &options(""))?;
    let told = |status: Status| {
        (status.evidence, status.alarm.map(|own| (own.row, own.since_row, own.kind, own.text)))
    };
    assert_eq!(told(watch.status()), told(Watch::new().update(&same, &options(""))?.result));
    assert!(watch.update(&same, &options("")).unwrap_err().to_string().contains("already fed"));
    let next = "Adelie,Chinstrap,Gentoo,species\n0.2,0.3,0.5,Gentoo";
    assert_eq!(feed_text(&mut watch, next, "target=species")?.result.n, 101);
    // From then on it knows its classes.
    assert!(feed_text(&mut watch, &next.replace("Adelie", "King"), "target=species").is_err());
    Ok(())
}

/// Every batch meets a state that has been stored and loaded.
fn feed(watch: &mut Watch, input: &Input<'_>, words: &str) -> Result<Answer<Status>> {
    *watch = serde_json::from_str(&serde_json::to_string(watch).unwrap()).unwrap();
    watch.update(&Analysis::new(input, &options(words))?, &options(words))
}

fn feed_text(watch: &mut Watch, text: &str, words: &str) -> Result<Answer<Status>> {
    feed(watch, &calibrant::io::read_bytes(text.as_bytes(), &options(words))?, words)
}

/// Calibrated pairs of probability and outcome.
fn coins(n: usize, seed: u64, probability: impl Fn(usize, f64) -> f64) -> Vec<[f64; 2]> {
    let mut rng = Generator::new(seed);
    let row = |row: usize| {
        let p = probability(row, rng.random());
        [p, rng.random_bool(p).into()]
    };
    (0..n).map(row).collect()
}

fn input(rows: &[[f64; 2]]) -> Input<'static> {
    let column = |k: usize| Array::column(rows.iter().map(|row| row[k]).collect::<Vec<_>>());
    Input::new("bernoulli").unwrap().parameter("probs", column(0)).targets(column(1))
}

#[test]
fn a_state_belongs_to_one_model_and_its_classes() -> Result<()> {
    let classes = "target=y";
    let normal = "family=normal mean=m* sd=1 target=y";
    let event = "family=bernoulli probs=p target=y positive=";
    let members = "family=ensemble members=*_* target=y";
    let cases = [
        (["a,b,y\n.4,.6,a", "b,a,y\n.4,.6,a"], [classes; 2], Some("classes was a, b")),
        (["a,b,y\n.4,.6,a", "a,c,y\n.4,.6,a"], [classes; 2], Some("classes was a, b")),
        (["old_a,old_b,y\n.4,.6,a", "new_a,new_b,y\n.4,.6,a"], [classes; 2], Some("was old_a, old_b")),
        (["a,b,y\n.4,.6,a", "y,a,b\nb,.1,.9"], [classes; 2], None),
        (["m1,y\n0,1", "m2,y\n0,1"], [normal; 2], Some("mean was m1")),
        (["p,y\n.4,ill"; 2], [&format!("{event}ill"), &format!("{event}well")], Some("was ill or not")),
        (["a_1,a_2,y\n1,2,3", "b_1,b_2,y\n1,2,3"], [members; 2], Some("members was a_1")),
        (["a_1,a_2,y\n1,2,3", "a_2,a_3,a_1,y\n1,2,3,4"], [members; 2], None),
    ];
    for (texts, words, cause) in cases {
        let mut watch = Watch::new();
        feed_text(&mut watch, texts[0], words[0])?;
        match (feed_text(&mut watch, texts[1], words[1]), cause) {
            (Ok(answer), None) => assert_eq!(answer.result.n, 2),
            (Err(error), Some(cause)) => assert!(error.to_string().contains(cause), "{error}"),
            (answer, _) => panic!("{texts:?}: {answer:?}"),
        }
    }
    Ok(())
}

#[test]
fn overlapping_exports_are_refused() -> Result<()> {
    let rounded = coins(6000, 1, |_, u| (u * 20.0).round() / 20.0);
    let exact = coins(6000, 2, |_, u| u);
    for rows in [&rounded, &exact] {
        let mut watch = Watch::new();
        feed(&mut watch, &input(&rows[..2500]), "")?;
        feed(&mut watch, &input(&rows[2500..5000]), "")?;
        for again in [4988..5100, 100..6000, 4000..4030, 0..2500] {
            let error = feed(&mut watch, &input(&rows[again]), "").unwrap_err();
            assert!(error.to_string().contains("already fed"), "{error}");
        }
        assert_eq!(feed(&mut watch, &input(&rows[5000..]), "")?.result.n, 6000);
    }
    let mut watch = Watch::new();
    feed(&mut watch, &input(&exact[..500]), "")?;
    let mut shuffled = exact[400..900].to_vec();
    shuffled.shuffle(&mut Generator::new(3));
    assert!(
        feed(&mut watch, &input(&shuffled), "").unwrap_err().to_string().contains("some 100 of these rows")
    );
    // Identifiers do not help against rows that came without.
    let named = input(&exact[450..600]).ids((450..600).map(|row| row.to_string()));
    assert!(feed(&mut watch, &named, "").unwrap_err().to_string().contains("first 50 rows"));
    assert!(feed(&mut watch, &input(&exact[499..600]), "")?.warnings[0].contains("the same 1 row"));
    Ok(())
}

#[test]
fn rows_that_are_equal_by_chance_are_taken() -> Result<()> {
    let separable = coins(4000, 6, |_, u| (u * 3000.0).round() / 3000.0);
    let streams = [
        (coins(300, 1, |_, u| if u < 0.5 { 0.2 } else { 0.7 }), 1),
        (coins(1000, 2, |_, u| if u < 0.5 { 0.1 } else { 0.9 }), 5),
        (coins(20_000, 3, |_, _| 0.001), 200),
        (coins(800, 4, |row, _| 0.001 * (1 + row % 8) as f64), 8),
        (coins(9000, 5, |row, _| 0.0003 * (1 + row % 300) as f64), 300),
        (separable.iter().map(|&[p, _]| [p, p.round()]).collect(), 500),
        (vec![[0.9, 0.0]; 500], 100),
    ];
    for (rows, size) in streams {
        let mut watch = Watch::new();
        for batch in rows.chunks(size) {
            watch.update(&Analysis::new(&input(batch), &options(""))?, &options(""))?;
        }
        assert_eq!(watch.status(), feed(&mut Watch::new(), &input(&rows), "")?.result);
    }
    Ok(())
}

#[test]
fn with_identifiers_each_row_counts_once_whatever_the_batches() -> Result<()> {
    let rows = coins(400, 1, |_, u| (u * 4.0).round() / 4.0);
    for has_times in [false, true] {
        let plain = |range: Range<usize>| {
            let days = Array::column(range.clone().map(|row| (row / 10) as f64).collect::<Vec<_>>());
            if has_times { input(&rows[range]).times(days) } else { input(&rows[range]) }
        };
        let export = |range: Range<usize>| plain(range.clone()).ids(range.map(|row| format!("case {row}")));
        let mut watch = Watch::new();
        for range in [0..100, 99..150, 0..150, 20..30, 5..400] {
            let before = watch.status().n;
            let answer = feed(&mut watch, &export(range.clone()), "")?;
            assert_eq!(answer.result.n, before.max(range.end as u64));
            assert!(answer.warnings.is_empty());
        }
        let mut whole = Watch::new();
        feed(&mut whole, &export(0..400), "")?;
        assert_eq!(watch, whole);
        assert_eq!(watch.status(), feed(&mut Watch::new(), &plain(0..400), "")?.result);
        assert!(feed(&mut watch, &plain(0..10), "").unwrap_err().to_string().contains("the id was"));
    }
    let three = || input(&[[0.2, 0.0], [0.3, 1.0], [0.4, 0.0]]);
    let answer = feed(&mut Watch::new(), &three().ids(["a", "b", "a"]), "")?;
    assert!(answer.result.n == 2 && answer.warnings[0].contains("\"a\""), "{answer:?}");
    assert_eq!(feed(&mut Watch::new(), &three().ids(["a", "", "c"]), "").unwrap_err().row(), Some(1));
    Ok(())
}

#[test]
fn rounded_outcomes_raise_no_alarm_and_hide_no_fault() -> Result<()> {
    let mut rng = Generator::new(5);
    let unit = Normal::new(0.0, 1.0)?;
    let means: Vec<f64> = (0..6000).map(|_| unit.sample(&mut rng)).collect();
    for (sd, is_faulty) in [(0.5, false), (0.8, true)] {
        let outcomes: Vec<f64> =
            means.iter().map(|mean| (mean + sd * unit.sample(&mut rng)).round()).collect();
        let mut about = |count: usize, value: &mut dyn FnMut(usize, &mut Generator) -> f64| {
            let all = means.iter().flat_map(|&mean| (0..count).map(move |k| (mean, k)));
            Array::new(all.map(|(mean, k)| mean + 0.5 * value(k, &mut rng)).collect::<Vec<_>>(), count)
        };
        let inputs = [
            (
                Input::new("normal")?
                    .parameter("mean", about(1, &mut |_, _| 0.0)?)
                    .parameter("sd", Array::column(vec![0.5; 6000])),
                "",
            ),
            (Input::new("ensemble")?.parameter("members", about(20, &mut |_, rng| unit.sample(rng))?), ""),
            (
                Input::new("quantiles")?
                    .parameter("quantiles", about(3, &mut |k, _| unit.quantile([0.05, 0.5, 0.95][k]))?),
                "levels=0.05,0.5,0.95",
            ),
        ];
        for (k, (input, words)) in inputs.into_iter().enumerate() {
            let input = input.targets(Array::column(outcomes.clone()));
            let status =
                Watch::new().update(&Analysis::new(&input, &options(words))?, &options(words))?.result;
            // Three quantiles that are rounded so coarsely show little.
            assert!(status.alarm.is_some() == is_faulty || is_faulty && k == 2, "{k} {sd}");
        }
    }
    Ok(())
}

#[test]
fn rounded_outcomes_raise_no_alarm_in_short_batches() -> Result<()> {
    let (mut rng, mut watch) = (Generator::new(6), Watch::new());
    for batch in 0..600 {
        let mut predictions = Vec::new();
        for _ in 0..1 + batch % 9 {
            predictions.push(Normal::new(rng.random_range(-3.0..3.0), 0.5)?);
        }
        let outcomes: Vec<f64> = predictions.iter().map(|p| p.sample(&mut rng).round()).collect();
        watch.update(&Analysis::from(&Dataset::new(predictions, outcomes)?), &options(""))?;
    }
    assert!(watch.status().alarm.is_none());
    Ok(())
}
