//! Each extension accepts calibrated waiting times and rejects ones that last twice as long.

use calibrant::analysis::{Objects, Options};
use calibrant::estimator::Ucme;
use calibrant::hypothesis::{BoundTest, CmeTest, FindingKind, TestResult};
use calibrant::kernel::Embedding;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::{Report, Result};
use calibrant_downstream::{MeanExcess, Reciprocal, Survives, Waiting};

fn waits(rows: u32, stretch: f64) -> Result<Dataset<Waiting>> {
    let predictions = (0..rows).map(|row| Waiting { mean: 0.5 + f64::from(row % 7) / 4.0 });
    let mut rng = Generator::new(1);
    Dataset::new(predictions.clone(), predictions.map(|p| stretch * p.sample(&mut rng)))
}

#[track_caller]
fn tells_apart(test: impl Fn(&Dataset<Waiting>) -> Result<TestResult>) -> Result<()> {
    let (right, wrong) = (test(&waits(400, 1.0)?)?, test(&waits(400, 2.0)?)?);
    assert!(right.p_value > 0.05 && wrong.p_value <= 0.01, "{right}\n{wrong}");
    Ok(())
}

#[test]
fn a_sampler_is_enough_for_the_skce_and_its_tests() -> Result<()> {
    // It has none of the traits that `Waiting` gains.
    #[derive(Clone)]
    struct Bare(Waiting);
    impl PredictiveDistribution for Bare {
        type Target = f64;
        fn sample(&self, rng: &mut Generator) -> f64 {
            self.0.sample(rng)
        }
    }
    let bare =
        |data: &Dataset<Waiting>| Dataset::new(data.iter().map(|(&p, _)| Bare(p)), data.targets().to_vec());
    let on_predictions = Exponential::new(1.0)?.on(Embedding::new(|p: &Bare| p.0.mean));
    let kernel = TensorProduct::new(on_predictions, Gaussian::new(1.0)?).integrate(MonteCarlo::new());
    let skce = Skce::new(&kernel);
    assert!(
        skce.estimate(&bare(&waits(400, 2.0)?)?)? > 10.0 * skce.estimate(&bare(&waits(400, 1.0)?)?)?.abs()
    );
    tells_apart(|data| BootstrapTest::new(&kernel).run(&bare(data)?))?;
    tells_apart(|data| BlockTest::new(&kernel, 40).run(&bare(data)?))?;
    tells_apart(|data| ConsistencyTest::new(skce.block_size(40)).draws(99).run(&bare(data)?))?;
    tells_apart(|data| CmeTest::new(Ucme::sampled(&kernel, &bare(data)?, 3, 0)?).run(&bare(data)?))
}

#[test]
fn the_closed_form_agrees_with_monte_carlo_and_serves_mixtures() -> Result<()> {
    let (data, kernel) =
        (waits(20, 2.0)?, TensorProduct::new(Exponential::new(1.0)?, Exponential::new(1.0)?));
    let exact = Skce::new(kernel.clone().integrate(Analytic));
    let automatic = Skce::new(&kernel).summary(&data)?;
    assert_eq!((automatic.value, automatic.note), (exact.estimate(&data)?, None));
    let unlisted = TensorProduct::new(Exponential::new(1.0)?, Gaussian::new(1.0)?);
    assert!(Skce::new(unlisted).summary(&data)?.note.is_some_and(|note| note.contains("Monte Carlo")));
    let sampled = Skce::new(kernel.integrate(MonteCarlo::new().samples(20_000))).estimate(&data)?;
    assert!((exact.estimate(&data)? - sampled).abs() < 3e-4, "{} and {sampled}", exact.estimate(&data)?);
    let mixtures =
        Dataset::from_results(data.iter().map(|(&p, _)| Mixture::equal([p, p])), data.targets().to_vec())?;
    assert!((exact.estimate(&mixtures)? - exact.estimate(&data)?).abs() < 1e-14);
    Ok(())
}

#[test]
fn a_kernel_of_ones_own() -> Result<()> {
    let kernel = TensorProduct::new(Exponential::new(1.0)?, Reciprocal).integrate(MonteCarlo::new());
    tells_apart(|data| BootstrapTest::new(&kernel).run(data))?;
    assert!(BoundTest::new(Skce::new(&kernel).biased()).run(&waits(2000, 100.0)?)?.p_value < 0.01);
    Ok(())
}

#[test]
fn a_lens_of_ones_own() -> Result<()> {
    tells_apart(|data| ConsistencyTest::new(Ece::new(EqualMass::new(3))).run(&data.through(Survives(1.0))?))
}

#[test]
fn an_estimator_of_ones_own() -> Result<()> {
    tells_apart(|data| ConsistencyTest::new(MeanExcess).run(data))
}

#[test]
fn the_exact_test_alone_and_with_the_extensions() -> Result<()> {
    tells_apart(|data| ExactTest::new().run(data))?;
    assert_eq!(ExactTest::new().run(&waits(400, 2.0)?)?.findings[0].kind, FindingKind::BiasedDown);
    let test = ExactTest::new()
        .lens("survival", Survives(1.0))
        .statistic("The excess", |data| MeanExcess.estimate(data));
    tells_apart(|data| test.run(data))?;
    let through_pit = ExactTest::new().lens("the PIT", Pit).run(&waits(400, 2.0)?)?;
    assert_eq!(through_pit.findings.iter().filter(|finding| finding.text.contains("Biased down")).count(), 1);
    Ok(())
}

#[test]
fn the_manual_gets_its_report() -> Result<()> {
    // The real waits last half as long again as predicted.
    let predictions: Vec<_> = (1..=300).map(|row| Waiting { mean: f64::from(row) / 100.0 }).collect();
    let mut rng = Generator::new(1);
    let waits: Vec<f64> = predictions.iter().map(|p| 1.5 * p.sample(&mut rng)).collect();
    let data = Dataset::new(predictions, waits)?;

    let report = Report::new(&data)?;
    println!("{report}");
    assert_eq!(report.findings[0].kind, FindingKind::BiasedDown);

    let kernel = TensorProduct::new(Exponential::new(1.0)?, Reciprocal).integrate(MonteCarlo::new());
    assert!(BootstrapTest::new(kernel).run(&data)?.p_value <= 0.01);

    assert!(Report::new(&data.through(Survives(1.0))?)?.is_rejected());

    assert!(ConsistencyTest::new(MeanExcess).run(&data)?.p_value <= 0.01);
    Ok(())
}

/// An order of five items.
type Ranking = [u8; 5];

/// The best order, after so many swaps of neighbours.
#[derive(Clone)]
struct Swapped(usize);

impl PredictiveDistribution for Swapped {
    type Target = Ranking;

    fn sample(&self, rng: &mut Generator) -> Ranking {
        let mut ranking = [0, 1, 2, 3, 4];
        (0..self.0).map(|_| rng.random_range(0..4)).for_each(|k| ranking.swap(k, k + 1));
        ranking
    }
}

#[test]
fn outcomes_without_coordinates_get_a_report() -> Result<()> {
    let outcomes = Dataset::simulate(vec![Swapped(5); 200], &mut Generator::new(1))?.targets().to_vec();
    let data = Dataset::new(vec![Swapped(3); 200], outcomes)?;

    let footrule = |a: &Ranking, b: &Ranking| Ok((0..5).map(|k| f64::from(a[k].abs_diff(b[k]))).sum());
    let rankings = Objects::from_fn(footrule).quantity("first item", |ranking, _| ranking[0].into());
    let report = rankings.drawn(&data)?.report(&Options::new())?;
    assert!(report.findings.iter().any(|finding| finding.kind == FindingKind::TooNarrow));
    Ok(())
}

#[test]
fn the_manual_quotes_this_crate() {
    let squeezed = |code: &str| code.split_whitespace().collect::<String>();
    let sources = [
        include_str!("../src/family.rs"),
        include_str!("../src/abilities.rs"),
        include_str!("../src/extensions.rs"),
        include_str!("extending.rs"),
    ];
    let (code, manual) = (squeezed(&sources.concat()), include_str!("../../../docs/extending.md"));
    let blocks: Vec<&str> =
        manual.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(blocks.len() > 5);
    for part in blocks.iter().flat_map(|block| block.split("\n\n")) {
        assert!(code.contains(&squeezed(part)), "{part}");
    }
}
