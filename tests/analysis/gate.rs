//! An all-clear is given only where it is true, and "cannot tell" where that is.

use std::f64::consts::TAU;

use calibrant::analysis::{Analysis, Array, Input, Value};
use calibrant::estimator::Estimate;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::StandardNormal;
use calibrant::report::{Conclusion, Decision};
use calibrant::{Generator, Report, Result};

use crate::all_clears::{KINDS, decided};
use crate::options;

const QUICK: &str = "draws=39 block-size=2";

/// Uniform risks, with the truth as a function of the row and its risk.
fn events(n: usize, seed: u64, truth: impl Fn(usize, f64) -> f64) -> Result<Input<'static>> {
    let mut rng = Generator::new(seed);
    let risks: Vec<f64> = (0..n).map(|_| rng.random_range(0.25..0.75)).collect();
    let outcomes: Vec<f64> = (0..n).map(|row| rng.random_bool(truth(row, risks[row])).into()).collect();
    Ok(Input::new("bernoulli")?.parameter("probs", Array::column(risks)).targets(Array::column(outcomes)))
}

fn normals(n: usize, rng: &mut Generator) -> Vec<f64> {
    (0..n).map(|_| rng.sample(StandardNormal)).collect()
}

fn standard(outcomes: Vec<f64>) -> Result<Input<'static>> {
    let constant = |value: f64| Array::column(vec![value; outcomes.len()]);
    let input = Input::new("normal")?.parameter("mean", constant(0.0)).parameter("sd", constant(1.0));
    Ok(input.targets(Array::column(outcomes)))
}

fn estimate(input: &Input<'_>, name: &str, words: &str) -> Result<Estimate> {
    let Value::Estimate(estimate) = input.estimate(name, &options(words))?.result else { panic!("{name}") };
    Ok(estimate)
}

fn report(input: &Input<'_>, words: &str) -> Result<Report> {
    input.report(&options(&format!("{QUICK} {words}")))
}

#[test]
fn no_gross_fault_of_any_kind_is_within() -> Result<()> {
    for ((name, make), kind) in KINDS.into_iter().zip(0..) {
        for run in 0..2 {
            let decision = decided(make, true, &mut Generator::stream(kind, run))?;
            assert_ne!(decision, Some(Decision::Within), "{name}");
        }
    }
    Ok(())
}

#[test]
fn the_variational_error_is_below_the_truth_and_near_it() -> Result<()> {
    let wave = |_, p: f64| p + 0.2 * (20.0 * TAU * p).sin();
    let truth = 0.8 / TAU;
    let found = estimate(&events(20_000, 0, wave)?, "variational-ece", "")?;
    assert!(found.bounds.unwrap().low > truth / 2.0 && (found.value - truth).abs() < 0.02, "{found}");
    let mut above = 0;
    for seed in 0..100 {
        let low = |input: &Input<'_>| {
            Ok::<_, calibrant::Error>(estimate(input, "variational-ece", "")?.bounds.unwrap().low)
        };
        above += usize::from(low(&events(400, seed, |_, p| p)?)? > 0.0);
        above += usize::from(low(&events(400, seed, |_, p| p + 0.2)?)? > 0.2);
        // Each cluster has a fault of its own, which says nothing of new ones.
        let shocks = normals(20, &mut Generator::stream(seed, 1));
        let shared = events(400, seed, |row, p| p + 0.24 * shocks[row / 20].signum())?;
        above += usize::from(low(&shared.clusters((0..400).map(|row| (row / 20).to_string())))? > 0.0);
    }
    assert!(above <= 7, "{above} of 300");
    Ok(())
}

#[test]
fn the_decision_names_the_group_or_the_label() -> Result<()> {
    let one_off = |row: usize, p: f64| if row % 10 == 3 { p + 0.24 } else { p };
    let groups = || (0..10_000).map(|row| (row % 10).to_string());
    assert_eq!(report(&events(10_000, 0, one_off)?, "tolerance=0.07")?.decision, Some(Decision::Within));
    let found = report(&events(10_000, 0, one_off)?.by("g", groups()), "tolerance=0.07")?;
    assert!(found.decision == Some(Decision::Beyond) && found.tolerance.unwrap().text.contains("in group 3"));
    let fine = report(&events(10_000, 0, |_, p| p)?.by("g", groups()), "tolerance=0.07")?;
    assert!(
        fine.decision == Some(Decision::Within) && fine.tolerance.unwrap().text.contains("each of 10 groups")
    );

    let mut rng = Generator::new(1);
    let outcomes: Vec<f64> =
        (0..8000).map(|k| rng.random_bool([0.5, 0.75, 0.3, 0.45][k % 4]).into()).collect();
    let labels = Input::new("bernoulli")?.parameter("probs", Array::new(vec![0.5; 8000], 4)?);
    let found = report(&labels.targets(Array::new(outcomes, 4)?), "tolerance=0.05")?;
    assert!(found.decision == Some(Decision::Beyond) && found.tolerance.unwrap().text.contains("in label 1"));
    Ok(())
}

fn ensemble(n: usize, members: usize) -> Result<Input<'static>> {
    let mut rng = Generator::new(3);
    let input =
        Input::new("ensemble")?.parameter("members", Array::new(normals(n * members, &mut rng), members)?);
    Ok(input.targets(Array::column(normals(n, &mut rng))))
}

#[test]
fn an_ensembles_size_is_no_fault_but_one_member_cannot_be_judged() -> Result<()> {
    assert_eq!(
        report(&ensemble(4000, 5)?, "lens=threshold:0 tolerance=0.05")?.decision,
        Some(Decision::Within)
    );
    let lone = report(&ensemble(4000, 1)?, "tolerance=0.2")?;
    assert_eq!((lone.conclusion, lone.decision), (Some(Conclusion::CannotTell), Some(Decision::Undecided)));
    Ok(())
}

#[test]
fn few_clusters_or_draws_cannot_tell() -> Result<()> {
    let calibrated = || events(600, 4, |_, p| p);
    let clusters = |count: usize| (0..600).map(move |row| (row % count).to_string());
    for (count, conclusion) in [(3, Conclusion::CannotTell), (40, Conclusion::NotRejected)] {
        let found = report(&calibrated()?.clusters(clusters(count)), "")?;
        assert_eq!(found.conclusion, Some(conclusion));
        assert_eq!(found.verdict.starts_with("Cannot tell"), found.unseen.is_none(), "{found}");
    }
    let wrong = events(600, 4, |_, p| 1.0 - p)?;
    assert_eq!(report(&wrong, "")?.conclusion, Some(Conclusion::Rejected));
    let starved = wrong.report(&options("draws=10"))?;
    assert!(starved.conclusion == Some(Conclusion::CannotTell) && starved.next.contains("--draws"));

    let sizes = (0..600).map(|row| if row < 4 { "few" } else { "many" });
    let grouped = report(&calibrated()?.by("g", sizes), "tolerance=0.3")?;
    let few = grouped.groups.iter().find(|group| group.name == "few").unwrap();
    assert_eq!((few.conclusion, grouped.decision), (Some(Conclusion::CannotTell), Some(Decision::Undecided)));
    Ok(())
}

#[test]
fn the_spread_that_would_not_be_missed_is_found_where_clusters_share_the_size_of_their_errors() -> Result<()>
{
    let law = Normal::new(0.0, 1.0)?;
    let world = |seed: u64, spread: f64| {
        let mut rng = Generator::new(seed);
        let shared = normals(30, &mut rng);
        let error = |(row, own): (usize, f64)| {
            let level = law.cdf((shared[row / 30] + own) / 2f64.sqrt());
            spread * law.quantile((1.0 + level) / 2.0) * if row % 2 == 0 { 1.0 } else { -1.0 }
        };
        let outcomes = normals(900, &mut rng).into_iter().enumerate().map(error).collect();
        Ok::<_, calibrant::Error>(standard(outcomes)?.clusters((0..900).map(|row| (row / 30).to_string())))
    };
    let mut missed = 0;
    for seed in 0..20 {
        let Some(unseen) = report(&world(seed, 1.0)?, "")?.unseen else { continue };
        let faulty = world(100 + seed, unseen.spread.unwrap())?;
        let options = options("draws=199");
        missed +=
            usize::from(Analysis::new(&faulty, &options)?.test("exact", &options)?.result.p_value > 0.05);
    }
    assert!(missed <= 7, "{missed} of 20");
    Ok(())
}

#[test]
fn the_tail_ratio_has_garwoods_bounds() -> Result<()> {
    let outcomes = [vec![0.0; 996], vec![2.0, 2.5, 3.0, 9.0]].concat();
    let expected = 1000.0 * (1.0 - Normal::new(0.0, 1.0)?.cdf(2.0));
    let found = estimate(&standard(outcomes.clone())?, "tail-ratio", "lens=threshold:2")?;
    let bounds = found.bounds.unwrap();
    for (value, count) in [(found.value, 3.0), (bounds.low, 0.618672), (bounds.high, 8.767273)] {
        assert!((value * expected - count).abs() < 1e-5, "{found}");
    }
    assert!(estimate(&standard(outcomes)?, "tail-ratio", "").unwrap_err().to_string().contains("threshold"));
    Ok(())
}

#[test]
fn the_intercept_of_a_model_that_is_far_too_sure_is_covered() -> Result<()> {
    let mut covered = 0;
    for seed in 0..200 {
        let mut rng = Generator::new(seed);
        let sizes = normals(600, &mut rng);
        let logits: Vec<f64> =
            sizes.iter().map(|z| (7.0 + 2.0 * z) * if rng.random() { 1.0 } else { -1.0 }).collect();
        let outcomes: Vec<f64> =
            logits.iter().map(|x| rng.random_bool((1.0 + (-x / 2.8).exp()).recip()).into()).collect();
        let input = Input::new("bernoulli")?
            .parameter("logits", Array::column(logits))
            .targets(Array::column(outcomes));
        let bounds = estimate(&input, "intercept", "")?.bounds.unwrap();
        covered += usize::from(bounds.low <= 0.0 && 0.0 <= bounds.high);
    }
    assert!((182..=198).contains(&covered), "{covered} of 200");
    Ok(())
}

#[test]
fn a_few_certain_risks_cost_the_report_no_slope() -> Result<()> {
    let rows: String =
        (0..200).map(|k| format!("0.{},{}\n", 2 + k % 7, u8::from(k * 37 % 10 < 2 + k % 7))).collect();
    let [plain, certain] = ["", "0,0\n1,1\n"].map(|more| {
        crate::report(format!("p,y\n{rows}{more}"), &format!("family=bernoulli probs=p target=y {QUICK}"))
    });
    let [plain, certain] = [plain?, certain?];
    assert_eq!(certain.measure("slope").unwrap().value, plain.measure("slope").unwrap().value);
    assert_eq!(certain.figures.len(), plain.figures.len());
    assert!(certain.assumptions.iter().any(|text| text.contains("leave out 2 rows")));
    Ok(())
}

#[test]
fn waves_along_the_logit_of_one_class_are_not_cleared() -> Result<()> {
    const CLASSES: usize = 5;
    let mut rng = Generator::new(3);
    let logits = normals(6000 * CLASSES, &mut rng);
    let mut outcomes = Vec::new();
    for row in logits.chunks(CLASSES) {
        let centred = row[0] - row.iter().sum::<f64>() / CLASSES as f64;
        let mut truth = row.to_vec();
        truth[0] += 2.5 * (15.0 * centred).sin();
        outcomes.push(Categorical::from_logits(&truth)?.sample(&mut rng) as f64);
    }
    let input = Input::new("categorical")?.parameter("logits", Array::new(logits, CLASSES)?);
    let report = report(&input.targets(Array::column(outcomes)), "first-label=0 tolerance=0.08")?;
    assert_eq!(report.decision, Some(Decision::Beyond));
    Ok(())
}
