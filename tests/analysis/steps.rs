//! The stronger repairs: for many classes, counts and vectors, for groups and features, and under another prior.

use calibrant::analysis::{Analysis, Array, Input};
use calibrant::family::NegativeBinomial;
use calibrant::rand::RngExt;
use calibrant::rand_distr::StandardNormal;
use calibrant::repair::{Map, Repair, recalibrate_with};
use calibrant::{Result, io, prelude::*};

use crate::options;

fn expit(odds: f64) -> f64 {
    1.0 / (1.0 + (-odds).exp())
}

fn repair(input: &Input<'_>, words: &str) -> Result<Repair> {
    Ok(Analysis::new(input, &options(words))?.recalibrate(&options(words))?.result)
}

/// The first parameter after a map that has been stored and loaded.
fn applied(map: &Map, input: &Input<'_>, words: &str) -> Result<Vec<f64>> {
    let map: Map = serde_json::from_str(&serde_json::to_string(map).unwrap()).unwrap();
    Ok(map.apply(input, &options(words))?.result.parameters[0].1.values().to_vec())
}

fn risks(values: &[f64]) -> Input<'static> {
    Input::new("bernoulli").unwrap().parameter("probs", Array::column(values.to_vec()))
}

/// Risks whose true log odds are higher by `shift` of the row.
fn events(seed: u64, n: usize, shift: impl Fn(usize) -> f64) -> Input<'static> {
    let mut rng = Generator::new(seed);
    let odds: Vec<f64> = (0..n).map(|_| rng.sample(StandardNormal)).collect();
    let outcomes: Vec<f64> =
        (0..n).map(|row| rng.random_bool(expit(odds[row] + shift(row))).into()).collect();
    risks(&odds.into_iter().map(expit).collect::<Vec<_>>()).targets(Array::column(outcomes))
}

#[test]
fn only_the_faulty_group_is_changed() -> Result<()> {
    let site = |row: usize| ["a", "b", "c", "d"][row % 4];
    let input = events(1, 8000, |row| if row % 4 == 2 { 1.0 } else { 0.0 }).by("site", (0..8000).map(site));
    let map = repair(&input, "")?.map;
    let after = applied(&map, &risks(&[0.5; 4]).by("site", (0..4).map(site)), "")?;
    let truth = [0.5, 0.5, expit(1.0), 0.5];
    assert!(
        map.method == "stepwise" && after.iter().zip(truth).all(|(a, b)| (a - b).abs() < 0.05),
        "{after:?}"
    );
    assert!(map.apply(&risks(&[0.5]), &options("")).unwrap_err().to_string().contains("site"));
    Ok(())
}

#[test]
fn features_get_a_step_only_where_something_is_found() -> Result<()> {
    let age = |row: usize| (row % 80) as f64;
    let ages = Array::column((0..8000).map(age).collect::<Vec<_>>());
    let faulty =
        events(2, 8000, |row| if age(row) >= 60.0 { -1.2 } else { 0.0 }).feature("age", ages.clone());
    let new = risks(&[0.5; 2]).feature("age", Array::column(vec![20.0, 75.0]));
    let after = applied(&repair(&faulty, "")?.map, &new, "")?;
    assert!((after[0] - 0.5).abs() < 0.05 && (after[1] - expit(-1.2)).abs() < 0.06, "{after:?}");
    assert_eq!(repair(&events(3, 8000, |_| 0.0).feature("age", ages), "")?.method, "none");
    Ok(())
}

#[test]
fn a_prior_multiplies_the_odds_and_far_predictions_are_named() -> Result<()> {
    let outcomes: Vec<f64> = (0..400).map(|row| f64::from(row % 4 == 0)).collect();
    let map = repair(&risks(&[0.24, 0.26].repeat(200)).targets(Array::column(outcomes)), "method=none")?.map;
    assert!((applied(&map, &risks(&[0.25]), "prior=0.5")?[0] - 0.5).abs() < 1e-12);
    let map = repair(&events(4, 500, |_| 0.5), "method=platt")?.map;
    let warnings = |p: f64| map.apply(&risks(&[p; 50]), &options("")).map(|answer| answer.warnings.len());
    assert_eq!([warnings(0.6)?, warnings(1.0 - 1e-7)?], [0, 1]);
    Ok(())
}

#[test]
fn a_spline_mends_what_no_temperature_can() -> Result<()> {
    let mut rng = Generator::new(5);
    // The small probabilities are too large, and the large ones too extreme.
    let row = |_| {
        let logits: Vec<f64> = (0..5).map(|_| 3.0 * rng.sample::<f64, _>(StandardNormal)).collect();
        let stated = Categorical::from_weights(&logits.iter().map(|z| z.exp()).collect::<Vec<_>>())?;
        let bent: Vec<f64> = stated
            .probabilities()
            .iter()
            .map(|&p| if p < 0.05 { p * p * 20.0 } else { (0.05 * p).sqrt() })
            .collect();
        Ok((stated, Categorical::from_weights(&bent)?.sample(&mut rng)))
    };
    let (predictions, outcomes): (Vec<_>, Vec<_>) =
        (0..4000).map(row).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let chosen = Analysis::from(&Dataset::new(predictions, outcomes)?).recalibrate(&options(""))?.result;
    let proof = chosen.proof.unwrap();
    assert!(
        chosen.method == "spline" && proof.before.p_value < 0.01 && proof.after.p_value > 0.01,
        "{} {proof:?}",
        chosen.method
    );
    Ok(())
}

#[test]
fn overdispersed_counts_become_a_negative_binomial() -> Result<()> {
    let mut rng = Generator::new(6);
    let means: Vec<f64> = (0..3000).map(|_| rng.random_range(2.0..12.0)).collect();
    let counts = means
        .iter()
        .map(|&mean| Ok(NegativeBinomial::new(mean, 3.0)?.sample(&mut rng)))
        .collect::<Result<Vec<_>>>()?;
    let input = Input::new("poisson")?.parameter("mean", Array::column(means));
    let map = repair(&input.clone().targets(Array::column(counts)), "")?.map;
    let after = map.apply(&input, &options(""))?.result;
    let size = after.parameters.iter().find(|(name, _)| name == "size").unwrap().1.values()[0];
    assert!(after.family == "negative-binomial" && (size - 3.0).abs() < 0.4, "{size}");
    Ok(())
}

#[test]
fn vectors_get_the_covariance_of_their_errors() -> Result<()> {
    let mut rng = Generator::new(7);
    let pair = |_| {
        let [a, b]: [f64; 2] = [0; 2].map(|_| rng.sample(StandardNormal));
        [2.0 * a, 0.6 * a + 0.8 * b]
    };
    let outcomes = Array::new((0..3000).flat_map(pair).collect::<Vec<_>>(), 2)?;
    let input = Input::new("mvnormal")?
        .parameter("mean", Array::new(vec![0.0; 6000], 2)?)
        .parameter("sd", Array::new(vec![1.0; 6000], 2)?);
    let after = repair(&input.clone().targets(outcomes), "")?.map.apply(&input, &options(""))?.result;
    let cov = &after.parameters.iter().find(|(name, _)| name == "cov").unwrap().1.values()[..4];
    assert!(cov.iter().zip([4.0, 1.2, 1.2, 1.0]).all(|(a, b)| (a / b - 1.0).abs() < 0.12), "{cov:?}");
    Ok(())
}

/// Adds a known amount to the log odds of risks above a half.
struct Kink;

impl Recalibrator<Bernoulli> for Kink {
    type Map = ();
    type Output = Bernoulli;

    fn fit(&self, _: &Dataset<Bernoulli>) -> Result<()> {
        Ok(())
    }

    fn apply(&self, (): &(), prediction: &Bernoulli) -> Result<Bernoulli> {
        Bernoulli::new(if prediction.p() > 0.5 { 1.2 - prediction.p() } else { 0.8 - prediction.p() })
    }
}

#[test]
fn a_recalibrator_of_your_own_can_win() -> Result<()> {
    let mut rng = Generator::new(8);
    let stated: Vec<Bernoulli> = (0..4000).map(|_| Bernoulli::new(rng.random())).collect::<Result<_>>()?;
    let truth: Vec<Bernoulli> = stated.iter().map(|p| Kink.apply(&(), p)).collect::<Result<_>>()?;
    let data = Dataset::new(stated, truth.iter().map(|p| p.sample(&mut rng)))?;
    assert_eq!(recalibrate_with(&data, "kink", &Kink, &options(""))?.result.method, "kink");
    Ok(())
}

#[test]
fn a_stored_stepwise_map_gives_the_same_numbers() -> Result<()> {
    let map: Map = serde_json::from_str(include_str!("../fixtures/map-stepwise-v1.json")).unwrap();
    let input = io::read_bytes(
        b"p,y,species\n0.3,0,Adelie\n0.3,0,Gentoo",
        &options("family=bernoulli probs=p target=y by=species"),
    )?;
    let platt = |odds: f64, step: &calibrant::repair::Step| {
        step.fit.parameters[0].value * odds + step.fit.parameters[1].value
    };
    for (found, species) in applied(&map, &input, "")?.into_iter().zip(["Adelie", "Gentoo"]) {
        let is_own = |step: &&calibrant::repair::Step| {
            step.conditions.iter().all(|each| each.equals.as_deref() == Some(species))
        };
        let expected = expit(map.steps.iter().filter(is_own).fold((3.0f64 / 7.0).ln(), platt));
        assert!((found - expected).abs() < 1e-9 && (found - 0.3).abs() > 0.1, "{found} {expected}");
    }
    Ok(())
}

#[test]
fn labels_in_another_order_are_refused() -> Result<()> {
    let mut rng = Generator::new(9);
    let outcomes: Vec<f64> = (0..4000).map(|k| rng.random_bool([0.2, 0.8][k % 2]).into()).collect();
    let stated = Array::new((0..4000).map(|_| rng.random_range(0.4..0.6)).collect::<Vec<_>>(), 2)?;
    let named = |names: [&str; 2]| {
        Ok::<_, calibrant::Error>(Input::new("bernoulli")?.parameter("probs", stated.clone().named(names)?))
    };
    let map = repair(&named(["cat", "dog"])?.targets(Array::new(outcomes, 2)?), "")?.map;
    assert!((applied(&map, &named(["cat", "dog"])?, "")?[1] - 0.8).abs() < 0.06);
    assert!(
        map.apply(&named(["dog", "cat"])?, &options(""))
            .unwrap_err()
            .to_string()
            .contains("cat, dog, in that order")
    );
    Ok(())
}
