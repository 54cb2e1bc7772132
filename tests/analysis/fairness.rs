//! Data that once gave a false alarm, a false sentence or no finding under the default settings.

use calibrant::analysis::{Analysis, Array, Input};
use calibrant::hypothesis::FindingKind::*;
use calibrant::hypothesis::{Finding, HosmerLemeshowTest};
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::{Design, Report, Result};

use crate::options;
use crate::verdicts::gauss;

fn rows<D: PredictiveDistribution>(
    n: usize,
    rng: &mut Generator,
    row: impl Fn(&mut Generator) -> Result<(D, D::Target)>,
) -> Result<Dataset<D>> {
    let (predictions, targets): (Vec<_>, Vec<_>) = (0..n).map(|_| row(rng)).collect::<Result<_>>()?;
    Dataset::new(predictions, targets)
}

/// From each row's predicted and true log odds.
fn events(n: usize, rng: &mut Generator, odds: impl Fn(f64) -> [f64; 2]) -> Result<Dataset<Bernoulli>> {
    rows(n, rng, |rng| {
        let [predicted, truth] = odds(gauss(rng)).map(Bernoulli::from_logit);
        Ok((predicted?, truth?.sample(rng)))
    })
}

fn count(runs: u64, holds: impl Fn(&mut Generator) -> Result<bool>) -> usize {
    (0..runs).filter(|&seed| holds(&mut Generator::new(seed)).unwrap()).count()
}

fn findings<D: Testable>(data: &Dataset<D>) -> Result<Vec<Finding>> {
    Ok(ExactTest::new().draws(199).run(data)?.findings)
}

fn rejects<D: Testable>(data: &Dataset<D>) -> Result<bool> {
    Ok(!findings(data)?.is_empty())
}

#[test]
fn heavy_weights_on_rare_events_raise_no_alarm() {
    let alarms = count(100, |rng| {
        let data = events(2000, rng, |z| [1.5 * z - 5.5; 2])?;
        rejects(&data.with_design(
            Design::new().weights((0..2000).map(|row| if row % 20 == 0 { 50.0 } else { 1.0 })),
        )?)
    });
    assert!(alarms <= 8, "{alarms}");
}

#[test]
fn classical_tests_hold_their_level_where_few_rows_carry_them() {
    let hosmer = count(300, |rng| {
        let data = events(500, rng, |z| [1.5 * z - 5.5; 2])?;
        Ok(HosmerLemeshowTest::new(EqualMass::new(10)).draws(99).run(&data)?.p_value <= 0.05)
    });
    let bootstrap = count(100, |rng| {
        let data = events(100, rng, |z| [z + 5.0; 2])?;
        Ok(BootstrapTest::new(TensorProduct::for_data(&data)?).draws(99).run(&data)?.p_value <= 0.05)
    });
    assert!(hosmer <= 22 && bootstrap <= 9, "{hosmer} {bootstrap}");
}

#[test]
fn rounding_is_no_fault_and_hides_none() -> Result<()> {
    let risks = |shift: f64, rng: &mut Generator| {
        let data = events(3000, rng, |z| [3.5 * z, 3.5 * z + shift])?;
        let rounded = data.predictions().iter().map(|p| Bernoulli::new((100.0 * p.p()).round() / 100.0));
        Dataset::from_results(rounded, data.targets().to_vec())
    };
    let degrees = |sd: f64, rng: &mut Generator| {
        rows(1000, rng, |rng| {
            let mean = 5.0 * gauss(rng);
            Ok((Normal::new(mean, 0.7)?, (mean + sd * gauss(rng)).round()))
        })
    };
    let members = |rng: &mut Generator| {
        rows(1000, rng, |rng| {
            let mean = 5.0 * gauss(rng);
            let mut draw = || mean + 0.5 * gauss(rng);
            Ok((Ensemble::new([(); 8].map(|()| draw()))?, draw().round()))
        })
    };
    assert!(count(30, |rng| rejects(&risks(0.0, rng)?)) <= 4);
    assert!(count(30, |rng| rejects(&degrees(0.7, rng)?)) <= 4);
    assert!(count(30, |rng| rejects(&members(rng)?)) <= 4);
    assert_eq!(count(5, |rng| Ok(rejects(&risks(0.6, rng)?)? && rejects(&degrees(0.9, rng)?)?)), 5);

    let data = degrees(0.7, &mut Generator::new(0))?;
    let report = Report::new(&data)?;
    assert!(report.assumptions.iter().any(|text| text.contains("rounded to steps of 1;")), "{report}");
    // Scores are those of the outcomes as given.
    assert!((report.scores[0].value - MeanScore::new(Crps).estimate(&data)?).abs() < 1e-12);
    // Outcomes that are all alike are no rounding.
    assert!(rejects(&Dataset::new(vec![Normal::new(0.0, 1.0)?; 100], [0.0; 100])?)?);
    Ok(())
}

#[test]
fn a_rare_large_loss_counts_though_it_did_not_occur() {
    // Both models have the same expected log loss at a risk of 1%.
    let loss = |p: f64| -0.01 * p.ln() - 0.99 * (1.0 - p).ln();
    let high = (100..2000).map(|k| f64::from(k) / 1e4).find(|&p| loss(p) > loss(1e-4)).unwrap();
    let alarms = count(100, |rng| {
        let outcomes: Vec<bool> = (0..180).map(|_| rng.random_bool(0.01)).collect();
        let [first, second] =
            [1e-4, high].map(|p| Dataset::from_results([p; 180].map(Bernoulli::new), outcomes.clone()));
        let answer = Analysis::from(&first?).compare(&(&second?).into(), "log-loss", &options(""))?;
        Ok(answer.result.paired.p_value <= 0.05)
    });
    assert!(alarms <= 7, "{alarms}");
}

#[test]
fn a_model_that_is_far_too_sure_is_not_called_biased() {
    let biased = count(40, |rng| {
        let found = findings(&events(900, rng, |z| [z + 7.0 * z.signum(), (z + 7.0 * z.signum()) / 2.8])?)?;
        // Each end of the risks is a region that is too sure.
        assert!(matches!(found[0].kind, Overconfident | Region), "{found:?}");
        Ok(found.iter().any(|finding| matches!(finding.kind, BiasedUp | BiasedDown)))
    });
    assert!(biased <= 2, "{biased}");
}

#[test]
fn an_overfitted_model_is_found_though_it_is_right_on_average() {
    let found = count(40, |rng| rejects(&events(2000, rng, |z| [z - 2.6, 0.72 * z - 2.39])?));
    assert!(found >= 28, "{found}");
}

#[test]
fn only_the_faulty_one_of_many_classes_is_named_also_in_clusters() -> Result<()> {
    let data = rows(2000, &mut Generator::new(1), |rng| {
        let mut logits: Vec<f64> = (0..200).map(|_| gauss(rng)).collect();
        let outcome = 1 + Categorical::from_logits(&logits[1..])?.sample(rng);
        logits[0] = 2.0;
        Ok((Categorical::from_logits(&logits)?, outcome))
    })?;
    for design in [Design::new(), Design::new().clusters((0..2000).map(|row| row / 100))] {
        let data = data.clone().with_design(design)?;
        let named: Vec<usize> = findings(&data)?.iter().filter_map(|finding| finding.index).collect();
        assert!(!named.is_empty() && named.iter().all(|&class| class == 0), "{named:?}");
    }
    Ok(())
}

#[test]
fn each_coordinate_is_looked_at_and_only_the_faulty_one_is_named() {
    let named = |fault: fn(f64, f64) -> f64| {
        count(10, move |rng| {
            let data = rows(500, rng, |rng| {
                let mean = [(); 8].map(|()| gauss(rng));
                let noise = |(k, &mean): (usize, &f64)| {
                    mean + if k == 5 { fault(mean, gauss(rng)) } else { gauss(rng) }
                };
                Ok((MvNormal::isotropic(&mean, 1.0)?, mean.iter().enumerate().map(noise).collect()))
            })?;
            let found = findings(&data)?;
            Ok(!found.is_empty() && found.iter().all(|finding| finding.index == Some(5)))
        })
    };
    assert!(named(|_, z| 0.95 * z.signum() + 0.3 * (z.abs() - 0.8) / 0.6) >= 8);
    assert!(named(|mean, z| 0.8 * (0.675 - mean.abs()).signum() + 0.6 * z) >= 8);
}

#[test]
fn a_short_tail_is_a_fault_of_shape() {
    let found = count(10, |rng| {
        let data = rows(4000, rng, |rng| Ok((Normal::new(0.0, 1.0)?, gauss(rng).min(2.5))))?;
        Ok(findings(&data)?.iter().any(|finding| finding.kind == Shape && finding.size == Some(0.0)))
    });
    assert!(found >= 9, "{found}");
}

#[test]
fn labels_whose_errors_cancel_are_named() -> Result<()> {
    let mut rng = Generator::new(2);
    let gaps = [0.15, 0.0, -0.15, 0.0, 0.0];
    let risks: Vec<f64> = (0..5000).map(|_| rng.random_range(0.25..0.75)).collect();
    let outcomes = risks.iter().zip(gaps.iter().cycle()).map(|(p, gap)| f64::from(rng.random_bool(p + gap)));
    let input = Input::new("bernoulli")?.targets(Array::new(outcomes.collect::<Vec<_>>(), 5)?);
    let report = input.parameter("probs", Array::new(risks, 5)?).report(&options(""))?;
    let mut named: Vec<_> =
        report.findings.iter().map(|finding| (finding.element, finding.size > finding.expected)).collect();
    named.sort_unstable();
    assert!(report.is_rejected());
    assert_eq!(named, [(Some(0), true), (Some(2), false)], "{report}");
    Ok(())
}

#[test]
fn tied_quantiles_show_a_wrong_spread_and_keep_the_level() {
    let levels = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
    let is_rejected = |rows: Vec<([f64; 9], f64)>| {
        let (quantiles, outcomes): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let input = Input::new("quantiles")?.parameter("quantiles", Array::new(quantiles.concat(), 9)?);
        let options = options("levels=0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9 draws=199");
        let test =
            Analysis::new(&input.targets(Array::column(outcomes)), &options)?.test("exact", &options)?;
        Ok(test.result.p_value <= 0.05)
    };
    let overdispersed = count(10, |rng| {
        let row = |_| {
            let mean = rng.random_range(0.5..3.0);
            let truth = calibrant::family::NegativeBinomial::new(mean, 1.0).unwrap();
            (levels.map(|level| Poisson::new(mean).unwrap().quantile(level)), truth.sample(rng))
        };
        is_rejected((0..1000).map(row).collect())
    });
    // The worst case: the middle three quantiles tie, and every bound is reached.
    let alarms = count(200, |rng| {
        let value = |level: f64, centre: f64| centre + (level - 0.6).max(0.0) + (level - 0.4).min(0.0);
        let row = |_| {
            let centre = rng.random_range(0.0..5.0);
            (levels.map(|level| value(level, centre)), value(rng.random(), centre))
        };
        is_rejected((0..100).map(row).collect())
    });
    assert!(overdispersed >= 9 && alarms <= 16, "{overdispersed} {alarms}");
}

#[test]
fn a_narrow_ensemble_has_a_positive_slope_through_a_threshold() -> Result<()> {
    let data = rows(1500, &mut Generator::new(3), |rng| {
        let centre = gauss(rng);
        Ok((Ensemble::new([(); 10].map(|()| centre + 0.3 * gauss(rng)))?, centre + gauss(rng)))
    })?;
    let report = Analysis::from(&data).report(&options("lens=threshold:1.5"))?;
    let slopes =
        report.findings.iter().filter(|finding| finding.measure.as_deref() == Some("calibration-slope"));
    let slopes: Vec<f64> = slopes.filter_map(|finding| finding.size).collect();
    assert!(matches!(slopes[..], [slope] if 0.0 < slope && slope < 1.0), "{report}");
    Ok(())
}
