//! The field's measures against their definitions, their bounds, and the decision.

use std::f64::consts::TAU;

use calibrant::analysis::{Analysis, Value};
use calibrant::diagram::Chart;
use calibrant::estimator::{Auc, Coefficient, Cumulative, Ici, ObservedOverExpected, RmsEce, SmoothEce};
use calibrant::hypothesis::{CumulativeTest, HosmerLemeshowTest, SpiegelhalterTest};
use calibrant::rand::RngExt;
use calibrant::report::Decision;
use calibrant::{Report, Result, prelude::*};

use crate::worlds::{Kind, Rows, World, means};
use crate::{estimate, options, report};

fn data(rows: &[(f64, bool)]) -> Dataset<Bernoulli> {
    Dataset::from_results(rows.iter().map(|row| Bernoulli::new(row.0)), rows.iter().map(|row| row.1)).unwrap()
}

/// Tied, and overconfident.
fn rows() -> Vec<(f64, bool)> {
    let mut rng = Generator::new(5);
    (0..300)
        .map(|_| f64::from(rng.random_range(1..40)) / 40.0)
        .collect::<Vec<_>>()
        .into_iter()
        .map(|p| (p, rng.random_bool(0.25 + 0.6 * p)))
        .collect()
}

fn close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} {expected}");
}

#[test]
fn errors_follow_their_definitions() -> Result<()> {
    let (rows, n) = (rows(), 300.0);
    let (data, gap) = (data(&rows), |row: &(f64, bool)| f64::from(row.1) - row.0);
    let sums: Vec<f64> = (0..=40)
        .map(|k| rows.iter().filter(|row| row.0 <= f64::from(k) / 40.0).map(gap).sum::<f64>() / n)
        .collect();
    let (low, high) = (sums.iter().copied().fold(0.0, f64::min), sums.iter().copied().fold(0.0, f64::max));
    close(Cumulative::Kuiper.estimate(&data)?, high - low, 1e-14);
    close(Cumulative::KolmogorovSmirnov.estimate(&data)?, high.max(-low), 1e-14);

    let (mut plain, mut noise) = (0.0, 0.0);
    for is_low in [true, false] {
        let bin: Vec<_> = rows.iter().filter(|row| (row.0 <= 0.5) == is_low).collect();
        let (count, frequency) =
            (bin.len() as f64, bin.iter().filter(|row| row.1).count() as f64 / bin.len() as f64);
        plain += count / n * (bin.into_iter().map(gap).sum::<f64>() / count).powi(2);
        noise += count / n * frequency * (1.0 - frequency) / (count - 1.0);
    }
    close(RmsEce::new(UniformBins::new(2)).estimate(&data)?, plain.sqrt(), 1e-14);
    close(RmsEce::new(UniformBins::new(2)).debiased().estimate(&data)?, (plain - noise).sqrt(), 1e-14);

    let sigma = SmoothEce::new().estimate(&data)?;
    let kernel = |t: f64, p: f64| {
        [p, -p, 2.0 - p]
            .map(|image| (-0.5 * ((t - image) / sigma).powi(2)).exp() / sigma / TAU.sqrt())
            .iter()
            .sum::<f64>()
    };
    let at = |k: i32| {
        rows.iter().map(|row| kernel((f64::from(k) + 0.5) / 2000.0, row.0) * gap(row)).sum::<f64>().abs()
    };
    close((0..2000).map(at).sum::<f64>() / 2000.0 / n, sigma, 2e-5);

    let pairs = rows.iter().filter(|a| a.1).flat_map(|a| {
        rows.iter().filter(|b| !b.1).map(move |b| f64::from(a.0 > b.0) + f64::from(a.0 == b.0) / 2.0)
    });
    close(Auc::new().estimate(&data)?, pairs.clone().sum::<f64>() / pairs.count() as f64, 1e-12);
    let (events, expected) =
        (rows.iter().filter(|row| row.1).count() as f64, rows.iter().map(|row| row.0).sum::<f64>());
    close(ObservedOverExpected::new().estimate(&data)?, events / expected, 1e-14);
    let brier = rows.iter().map(|row| gap(row).powi(2)).sum::<f64>() / n;
    close(
        Analysis::from(&data).estimate("skill", &options(""))?.result.value(),
        1.0 - brier / (events / n * (1.0 - events / n)),
        1e-12,
    );
    Ok(())
}

/// With two distinct predictions the fits are saturated, and so known in closed form.
#[test]
fn regressions_match_saturated_fits() -> Result<()> {
    let group = |p: f64, events: usize| (0..50).map(move |k| (p, k < events));
    let (data, logit) =
        (data(&group(0.1, 10).chain(group(0.8, 35)).collect::<Vec<_>>()), |p: f64| (p / (1.0 - p)).ln());
    let (slope, run) = (Coefficient::Slope.summary(&data)?, logit(0.8) - logit(0.1));
    close(slope.value, (logit(0.7) - logit(0.2)) / run, 1e-8);
    close(slope.standard_error.unwrap(), (1.0 / 8.0 + 1.0 / 10.5f64).sqrt() / run, 1e-7);
    close(Ici::new().estimate(&data)?, 0.1, 1e-8);
    let shift = Coefficient::Intercept.estimate(&data)?;
    close([0.1, 0.8].map(|p| 1.0 / (1.0 + (-logit(p) - shift).exp())).iter().sum(), 0.9, 1e-8);
    close(
        SpiegelhalterTest::new().run(&data)?.statistic,
        7.0 / (50.0 * (0.64 * 0.09 + 0.36 * 0.16f64)).sqrt(),
        1e-12,
    );
    let test = HosmerLemeshowTest::new(EqualMass::new(10)).run(&data)?;
    close(test.statistic, 25.0 / 4.5 + 25.0 / 8.0, 1e-10);
    close(test.p_value, (-test.statistic / 2.0).exp(), 1e-12);
    // The benefit of acting on the rows at 0.8, at a threshold of 0.4.
    close(Chart::decision(&data)?.panels[0].series[2].y[50], 0.35 - 0.15 * 0.4 / 0.6, 1e-12);
    Ok(())
}

#[test]
fn crps_skill_is_against_all_outcomes() -> Result<()> {
    let (outcomes, flags) = ([1.0f64, 4.0, 4.0, 9.0], "family=normal mean=m sd=1 target=y");
    let file = "m,y\n2,1\n3,4\n5,4\n8,9";
    let reference = outcomes.iter().flat_map(|a| outcomes.map(|b| (a - b).abs())).sum::<f64>() / 32.0;
    close(estimate("skill", file, flags)?, 1.0 - estimate("crps", file, flags)? / reference, 1e-12);
    Ok(())
}

#[test]
fn what_has_no_value_is_refused_by_its_cause() {
    let flags = "family=bernoulli probs=p target=y";
    let cases = [
        ("p,y\n.1,0\n.2,0\n.7,1\n.9,1", "slope", "separate"),
        ("p,y\n.1,0\n.2,0\n.3,0\n.7,1\n.8,1\n.9,1", "ici", "separate"),
        ("p,y\n.1,0\n.2,0", "intercept", "in no row"),
        ("p,y\n.1,1\n.2,1", "auc", "in every row"),
        ("p,y\n.3,0\n1,1\n.5,1", "slope", "line 3"),
        ("p,y\n.3,0\n.3,1", "slope", "all are equal"),
        ("p,y\n0,0\n0,1", "oe-ratio", "every predicted mean is 0"),
    ];
    for (file, name, cause) in cases {
        assert!(estimate(name, file, flags).unwrap_err().to_string().contains(cause), "{name} {cause}");
        let report = report(file, flags).unwrap();
        assert!(
            report.measure(name).is_none() && report.assumptions.iter().any(|text| text.contains("left out")),
            "{name}"
        );
    }
    assert_eq!(
        CumulativeTest::new(Cumulative::Kuiper).run(&data(&[(0.0, true), (1.0, true)])).unwrap().p_value,
        0.0
    );
    let none = ObservedOverExpected::new().summary(&data(&[(0.01, false); 400])).unwrap().bounds.unwrap();
    assert!(none.low == 0.0 && (0.74..1.0).contains(&none.high), "{none}");
}

#[test]
fn classical_tests_hold_their_level_and_have_power() -> Result<()> {
    let world = World::new(Kind::Binary, Rows::Independent, 500);
    for name in ["ks", "kuiper", "spiegelhalter", "hosmer-lemeshow"] {
        let (level, power) =
            (world.rejected(name, 400)?[0], world.shifted(0.4).scattered(1.6).rejected(name, 40)?[0]);
        assert!((0.02..0.08).contains(&level) && power > 0.9, "{name}: {level} {power}");
    }
    Ok(())
}

#[test]
fn bounds_cover_the_true_value() -> Result<()> {
    let of = |world: World, name: &str, rng: &mut Generator| match world
        .sample(rng)?
        .analysis()?
        .estimate(name, &options(""))?
        .result
    {
        Value::Estimate(estimate) => Ok::<_, calibrant::Error>(estimate),
        other => panic!("{other}"),
    };
    for name in ["ece", "debiased-ece", "smooth-ece", "kuiper", "ici", "slope", "oe-ratio", "auc"] {
        let world = World::new(Kind::Binary, Rows::Independent, 200_000).shifted(0.3).scattered(1.3);
        let truth = of(world, name, &mut Generator::new(1))?.value;
        for rows in [Rows::Independent, Rows::Clusters(50)] {
            let [covered, width] = means(60, |rng| {
                let span = of(World { n: 1000, rows, ..world }, name, rng)?.bounds.unwrap();
                Ok([(span.low..=span.high).contains(&truth).into(), span.high - span.low])
            })?;
            assert!(covered >= 0.88 && width < 0.5, "{name} {rows:?}: {covered} {width}");
        }
    }
    Ok(())
}

#[test]
fn more_rows_settle_the_decision() -> Result<()> {
    let decided = |world: World| -> Result<Report> {
        world.sample(&mut Generator::new(2))?.analysis()?.report(&options("tolerance=0.04 draws=19"))
    };
    let world = World::new(Kind::Binary, Rows::Independent, 500);
    let few = decided(world)?;
    assert_eq!(few.decision, Some(Decision::Undecided));
    let n = few.tolerance.unwrap().rows_needed.unwrap();
    assert_eq!(decided(World { n, ..world })?.decision, Some(Decision::Within));
    assert_eq!(decided(World { n: 3000, ..world }.shifted(0.6))?.decision, Some(Decision::Beyond));
    Ok(())
}

#[test]
fn rare_events_lead_with_totals_and_counts_get_their_measures() -> Result<()> {
    let of = |world: World| world.sample(&mut Generator::new(2))?.analysis()?.report(&options("draws=99"));
    let rare = of(World::new(Kind::Rare, Rows::Independent, 20_000).shifted(0.7))?;
    assert!(
        rare.summary.contains("observed/expected")
            && rare.measure("oe-ratio").unwrap().bounds.unwrap().low > 1.4
    );
    assert!(
        matches!(&rare.figures[0].diagram, calibrant::analysis::Diagram::Reliability(bins) if bins.spans_decades())
    );

    let (right, wide) = (
        of(World::new(Kind::Counts, Rows::Independent, 3000))?,
        of(World::new(Kind::Counts, Rows::Independent, 3000).scattered(1.5))?,
    );
    let value = |report: &Report, key: &str| report.measure(key).unwrap().value;
    close(value(&right, "dispersion"), 1.0, 0.1);
    close(value(&right, "observed-zeros"), value(&right, "predicted-zeros"), 0.02);
    assert!(
        value(&wide, "dispersion") > 1.7
            && wide.next.contains("a negative binomial may repair")
            && wide.html().contains("Rootogram")
    );
    Ok(())
}

#[test]
fn the_worst_rows_are_named_and_stay_text() -> Result<()> {
    let rows: String = (0..40)
        .map(|k| {
            format!(
                "<i>{k},2024-02-{:02},{}\n",
                k % 28 + 1,
                if k == 7 { 9.0 } else { f64::from(k % 5) / 2.0 - 1.0 }
            )
        })
        .collect();
    let report = report(format!("id,day,y\n{rows}"), "family=normal mean=0 sd=1 target=y id=id time=day")?;
    close(report.worst_rows[0].chance * 1e19, 1.1286, 1e-3);
    let page = report.html();
    assert!(report.worst_rows[0].id == "<i>7" && !page.contains("<i>") && page.contains("2024-02-"));
    Ok(())
}
