//! Weights, clusters and time: identities, and the level and power of the test.

use calibrant::analysis::{Analysis, Array, ESTIMATES, Input, TESTS};
use calibrant::rand::RngExt;
use calibrant::{Design, Generator, Result, prelude::*};
use proptest::prelude::*;

use crate::options;
use crate::worlds::Kind::*;
use crate::worlds::Rows::*;
use crate::worlds::{Kind, World, means};

fn binary(rows: &[(f64, bool, u8)], weights: Option<f64>) -> Input<'static> {
    let repeated = rows
        .iter()
        .flat_map(|row| std::iter::repeat_n(row, if weights.is_some() { 1 } else { row.2.into() }));
    let column =
        |of: &dyn Fn(&(f64, bool, u8)) -> f64| Array::column(repeated.clone().map(of).collect::<Vec<_>>());
    let input = Input::new("bernoulli")
        .unwrap()
        .parameter("probs", column(&|row| row.0))
        .targets(column(&|row| row.1.into()));
    weights
        .into_iter()
        .fold(input, |input, scale| input.sample_weights(column(&|row| scale * f64::from(row.2))))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whole_weights_repeat_rows_and_zero_drops_them(seed: u64, scale in 1e-3..1e3f64) {
        let mut rng = Generator::new(seed);
        let rows: Vec<_> = (0..120).map(|_| (f64::from(rng.random_range(1..50)) / 50.0, rng.random_bool(0.4), rng.random_range(0..4))).collect();
        let (weighted, repeated, mut compared) = (binary(&rows, Some(scale)), binary(&rows, None), 0);
        // The others leave out a row's pair with itself, or draw their locations or folds.
        for name in ESTIMATES.iter().filter(|name| !["debiased-ece", "ucme", "wasserstein", "variational-ece"].contains(name)) {
            for words in ["biased length-scale=0.3", "biased length-scale=0.3 binning=equal-mass", "biased length-scale=0.3 binning=isotonic"] {
                let value = |input: &Input<'_>| Analysis::new(input, &options(""))?.estimate(name, &options(words)).map(|answer| answer.result.value());
                if let Ok(expected) = value(&repeated) {
                    let found = value(&weighted).unwrap();
                    prop_assert!((found - expected).abs() < 1e-7, "{name} {words}: {found} {expected}");
                    compared += 1;
                }
            }
        }
        prop_assert!(compared > 50);
    }
}

#[test]
fn the_skce_is_its_weighted_definition() -> Result<()> {
    let mut rng = Generator::new(3);
    let data = Dataset::simulate(
        (0..40).map(|_| Bernoulli::new(rng.random()).unwrap()).collect::<Vec<_>>(),
        &mut rng,
    )?;
    let weights: Vec<f64> = (0..40).map(|_| rng.random_range(0.1..3.0)).collect();
    let residual = |i: usize| f64::from(data.targets()[i]) - data.predictions()[i].p();
    for size in [1, 4] {
        let (mut sum, mut total) = (0.0, 0.0);
        for (i, j) in (0..40).flat_map(|i| (0..40).map(move |j| (i, j))).filter(|(i, j)| i / size != j / size)
        {
            let distance = (data.predictions()[i].p() - data.predictions()[j].p()).abs();
            sum += weights[i] * weights[j] * (-distance).exp() * 2.0 * residual(i) * residual(j);
            total += weights[i] * weights[j];
        }
        let design = Design::new().weights(weights.clone());
        let designed = data.clone().with_design(if size > 1 {
            design.clusters((0..40).map(|row| row / size))
        } else {
            design
        })?;
        let found = Analysis::from(&designed).estimate("skce", &options("length-scale=1"))?.result.value();
        assert!((found - sum / total).abs() < 1e-12, "{size}: {found} {}", sum / total);
    }
    Ok(())
}

#[test]
fn the_test_holds_its_level_and_finds_faults() -> Result<()> {
    let worlds = [
        (Kind::Normal, Clusters(40)),
        (Binary, Clusters(60)),
        (Classes, Clusters(40)),
        (Counts, Series(4)),
        (Kind::Normal, Panel),
        (Binary, Weighted),
        (Deciles, Clusters(40)),
        (Censored, Clusters(40)),
    ];
    for (kind, rows) in worlds {
        let world = World::new(kind, rows, 800);
        let (level, power) =
            (world.rejected("exact", 150)?[0], world.shifted(1.0).scattered(1.6).rejected("exact", 20)?[0]);
        assert!(level <= 0.095 && power >= 0.85, "{world:?}: {level} {power}");
    }
    Ok(())
}

#[test]
fn no_test_ignores_a_design() -> Result<()> {
    let sample = World::new(Binary, Clusters(30), 300).sample(&mut Generator::new(0))?;
    for name in TESTS {
        match sample.analysis()?.test(name, &sample.options) {
            Ok(answer) => assert!(answer.result.effective_rows.is_some_and(|rows| rows < 250.0), "{name}"),
            Err(error) => assert!(
                error.to_string().contains("`exact`, can") || *name == "d-calibration",
                "{name}: {error}"
            ),
        }
    }
    Ok(())
}

#[test]
fn ranges_hold_calibrated_errors_under_a_design() -> Result<()> {
    for world in [World::new(Binary, Clusters(40), 800), World::new(Kind::Normal, Series(4), 400)] {
        let [above] = means(60, |rng| {
            let sample = world.sample(rng)?;
            let error = sample.analysis()?.report(&options("draws=19"))?.errors.remove(0);
            Ok([f64::from(error.value > error.calibrated_range.unwrap().high)])
        })?;
        assert!(above <= 0.1, "{world:?}: {above}");
    }
    Ok(())
}

#[test]
fn dependence_is_noticed_and_independence_is_not_accused() -> Result<()> {
    let warned = |rows, is_sorted: bool| {
        means(200, |rng| {
            let mut noise = World::new(Kind::Normal, rows, 300).noise(rng);
            if is_sorted {
                noise.sort_by(f64::total_cmp);
            }
            let data = Dataset::new([calibrant::family::Normal::new(0.0, 1.0)?; 300], noise)?;
            let warnings = Analysis::from(&data).test("exact", &options("draws=19"))?.warnings;
            Ok([f64::from(warnings.iter().any(|warning| warning.contains("--steps-ahead")))])
        })
    };
    assert!(warned(Independent, false)?[0] <= 0.02 && warned(Independent, true)?[0] <= 0.02);
    assert!(warned(Series(4), false)?[0] >= 0.95);
    Ok(())
}
