//! The verdict on ties, on finite ensembles and on few rows, all at the default seed.

use calibrant::analysis::{Analysis, Diagram, Value};
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::StandardNormal;
use calibrant::{Report, Result};

use crate::{options, report};

pub fn gauss(rng: &mut Generator) -> f64 {
    rng.sample(StandardNormal)
}

/// Members and outcome are `shape` of a normal variable, whose spread is `width` for the members.
pub fn ensembles(
    n: usize,
    members: usize,
    width: f64,
    seed: u64,
    shape: fn(f64) -> f64,
) -> Result<Dataset<Ensemble>> {
    let mut rng = Generator::new(seed);
    let row = |_| {
        let centre = gauss(&mut rng);
        let members: Vec<f64> = (0..members).map(|_| shape(centre + width * gauss(&mut rng))).collect();
        (Ensemble::new(members), shape(centre + gauss(&mut rng)))
    };
    let (predictions, targets): (Vec<_>, Vec<_>) = (0..n).map(row).unzip();
    Dataset::from_results(predictions, targets)
}

fn is_outside(estimate: &calibrant::estimator::Estimate) -> bool {
    estimate.calibrated_range.is_some_and(|range| estimate.value < range.low || range.high < estimate.value)
}

/// The number of bins of the report's first binned diagram, and how many leave their band.
fn bins_outside(report: &Report) -> (usize, usize) {
    let mut diagrams = report.figures.iter().map(|figure| &figure.diagram);
    let bins: Vec<_> = match diagrams.find(|diagram| !matches!(diagram, Diagram::Chart(_))).unwrap() {
        Diagram::Pit(diagram) => {
            diagram.bins.iter().map(|bin| (bin.frequency, bin.calibrated_range)).collect()
        }
        Diagram::Reliability(diagram) => {
            diagram.bins.iter().map(|bin| (bin.frequency, bin.calibrated_range)).collect()
        }
        other => panic!("{other:?}"),
    };
    (bins.len(), bins.iter().filter(|(share, range)| !(range.low..=range.high).contains(share)).count())
}

/// The verdict, each error's range and the diagram's bands are wrong about one time in twenty.
#[track_caller]
fn is_rarely_wrong(words: &str, data: impl Fn(u64) -> Result<Analysis<'static>>) -> Result<()> {
    let reports = (0..40).map(|seed| data(seed)?.report(&options(words))).collect::<Result<Vec<_>>>()?;
    let count = |is_wrong: &dyn Fn(&Report) -> bool| reports.iter().filter(|report| is_wrong(report)).count();
    let keys = reports[0].errors.iter().map(|error| &error.key);
    let errors = keys
        .map(|key| count(&|report| report.errors.iter().any(|error| error.key == *key && is_outside(error))));
    let counts: Vec<usize> = errors.chain([count(&Report::is_rejected)]).collect();
    assert!(counts.iter().all(|&count| count <= 7), "{words}: {counts:?}");
    let (bins, outside) =
        reports.iter().map(bins_outside).fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
    assert!(outside <= bins / 8 + 2, "{words}: {outside} of {bins} bins");
    Ok(())
}

#[test]
fn ties_leave_nothing_to_the_seed() -> Result<()> {
    let rain = |seed| Ok((&ensembles(100, 10, 1.0, seed, |x| (x - 1.2).max(0.0))?).into());
    let rare =
        |seed| Ok((&Dataset::simulate(vec![Poisson::new(0.05)?; 100], &mut Generator::new(seed))?).into());
    for words in ["draws=99", "draws=99 lens=pit", "draws=99 lens=quantile:0.5"] {
        is_rarely_wrong(words, rain)?;
        is_rarely_wrong(words, rare)?;
    }
    Ok(())
}

#[test]
fn nothing_is_in_doubt_when_all_is_zero() -> Result<()> {
    let report = Report::new(&ensembles(150, 10, 1.0, 1, |_| 0.0)?)?;
    assert_eq!((report.p_value, report.errors[0].value, bins_outside(&report).1), (1.0, 0.0, 0));
    assert!(report.coverage.iter().all(|each| (each.frequency, each.expected_above) == (1.0, Some(0.0))));
    Ok(())
}

#[test]
fn a_perfect_small_ensemble_passes_through_every_lens() -> Result<()> {
    for lens in ["threshold:1", "cells:3|class:0", "interval:-1,1|confidence"] {
        is_rarely_wrong(&format!("draws=99 lens={lens}"), |seed| {
            Ok((&ensembles(300, 4, 1.0, seed, |x| x)?).into())
        })?;
    }
    let (perfect, narrow) = (ensembles(1500, 4, 1.0, 1, |x| x)?, ensembles(1500, 4, 0.6, 1, |x| x)?);
    for test in ["exact", "consistency", "bootstrap", "block", "cme"] {
        let p_value = |data: &Dataset<Ensemble>| {
            Ok::<_, calibrant::Error>(
                Analysis::from(data).test(test, &options("lens=threshold:1 draws=199"))?.result.p_value,
            )
        };
        assert!(p_value(&perfect)? > 0.02, "{test}");
        assert!(p_value(&narrow)? <= 0.01 || test == "block", "{test}");
    }
    let ece = Analysis::from(&perfect).estimate("ece", &options("lens=threshold:1 draws=99"))?;
    assert!(ece.warnings.concat().contains("even a perfect ensemble"));
    assert!(
        matches!(ece.result, Value::Estimate(ece) if ece.calibrated_range.unwrap().low > 0.03 && !is_outside(&ece))
    );
    Ok(())
}

#[test]
fn approximate_tests_warn_of_few_rows() -> Result<()> {
    let coins = |n: usize, p: f64| {
        let predictions = (0..n)
            .map(|row| Bernoulli::new(p * (1.0 - 0.5 * row as f64 / n as f64)))
            .collect::<Result<Vec<_>>>()?;
        Dataset::simulate(predictions, &mut Generator::new(1))
    };
    let warns = |test: &str, data: &Dataset<Bernoulli>| {
        Analysis::from(data)
            .test(test, &options(""))
            .unwrap()
            .warnings
            .concat()
            .contains("can be far too small")
    };
    for test in ["bootstrap", "block", "cme"] {
        assert!(warns(test, &coins(30, 0.6)?) && !warns(test, &coins(1000, 0.6)?), "{test}");
    }
    // With rare events the bootstrap redraws the outcomes, and so holds its level.
    assert!(!warns("bootstrap", &coins(1000, 0.005)?) && !warns("exact", &coins(2, 0.6)?));
    let two = Dataset::new([Bernoulli::new(0.3)?; 2], [true; 2])?;
    assert!(BootstrapTest::new(TensorProduct::for_data(&two)?).run(&two)?.to_string().contains("caution"));
    Ok(())
}

#[test]
fn sorted_members_and_sparse_bins_get_warnings() -> Result<()> {
    let warns = |members: fn(usize) -> &'static str| {
        let rows: String = (0..30).map(|row| format!("{},0.5\n", members(row))).collect();
        let report = report(format!("a,b,c,y\n{rows}"), "family=ensemble members=a,b,c target=y").unwrap();
        report.warnings.concat().contains("quantiles")
    };
    assert!(
        warns(|_| "-1,0,1")
            && !warns(|row| if row == 20 { "0,-1,1" } else { "-1,0,1" })
            && !warns(|_| "0,0,0")
    );

    let mut rng = Generator::new(1);
    let predictions = (0..200)
        .map(|_| Categorical::from_logits(&[(); 30].map(|()| 2.0 * gauss(&mut rng))))
        .collect::<Result<Vec<_>>>()?;
    let data = Analysis::from(&Dataset::simulate(predictions, &mut rng)?);
    let warns = |name: &str, words: &str| {
        data.estimate(name, &options(words)).unwrap().warnings.concat().contains("one row")
    };
    assert!(warns("ece", "") && warns("decomposition", "") && !warns("ece", "lens=confidence"));

    let report = data.report(&options(""))?;
    let (ours, Value::Decomposition(alone)) =
        (report.decomposition.clone().unwrap(), data.estimate("decomposition", &options(""))?.result)
    else {
        panic!()
    };
    let range = ours.calibrated_range.unwrap();
    assert!(ours.calibration == alone.calibration && (range.low..range.high).contains(&ours.calibration));
    assert!(!report.to_string().contains("resolution"), "{report}");
    Ok(())
}
