//! The papers' tests: their formulas, and seeded checks of level and power.

use calibrant::Result;
use calibrant::estimator::Ucme;
use calibrant::hypothesis::{BlockVariance, BoundTest, CmeTest, TestResult};
use calibrant::nalgebra::DMatrix;
use calibrant::pair::PairKernel;
use calibrant::prelude::*;
use calibrant::rand::RngExt;

use crate::support::*;

fn kernel() -> TensorProduct<Exponential, Gaussian> {
    TensorProduct::new(Exponential::new(2.0).unwrap(), Gaussian::new(1.0).unwrap())
}

fn shifted(data: &Dataset<Normal>, by: f64) -> Dataset<Normal> {
    distorted(data, |p| Normal::new(p.mean() + by, p.sd()))
}

type Test<'t> = &'t dyn Fn(&Dataset<Normal>, u64) -> Result<TestResult>;

fn rejections(test: Test<'_>, runs: u64, n: usize, shift: f64) -> f64 {
    mean(
        (0..runs)
            .map(|seed| f64::from(test(&shifted(&normals(n, seed), shift), seed).unwrap().p_value <= 0.05)),
    )
}

/// The level's range is three standard errors of 1000 runs to each side.
#[track_caller]
fn has_level_and_power(test: Test<'_>, n: usize, shift: f64) {
    let (level, power) = (rejections(test, 1000, n, 0.0), rejections(test, 100, n, shift));
    assert!((0.029..0.071).contains(&level) && power >= 0.9, "level {level}, power {power}");
}

#[test]
fn bootstrap_level_and_power() {
    has_level_and_power(&|data, seed| BootstrapTest::new(kernel()).draws(199).seed(seed).run(data), 100, 0.5);
}

#[test]
fn block_level_and_power_with_both_variances() {
    has_level_and_power(&|data, _| BlockTest::new(kernel(), 2).run(data), 400, 1.2);
    has_level_and_power(
        &|data, _| BlockTest::new(kernel(), 10).variance(BlockVariance::Pairs).run(data),
        600,
        0.6,
    );
}

#[test]
fn cme_level_and_power() {
    has_level_and_power(
        &|data, seed| CmeTest::new(Ucme::sampled(kernel(), data, 3, seed)?).run(data),
        600,
        0.4,
    );
}

#[test]
fn consistency_level_and_power_with_fixed_predictions() {
    has_level_and_power(
        &|data, seed| ConsistencyTest::new(Skce::new(kernel())).draws(39).seed(seed).run(data),
        12,
        2.0,
    );
}

#[test]
fn consistency_level_and_power_with_resampled_predictions_and_full_bins() {
    let test = |data: &Dataset<Normal>, seed| {
        let test = ConsistencyTest::new(Ece::new(UniformBins::new(3))).resample_predictions();
        test.draws(39).seed(seed).run(&data.through(calibrant::lens::Interval::at_most(0.0)?)?)
    };
    has_level_and_power(&test, 100, 0.9);
}

#[test]
fn bounds_keep_their_level_and_find_gross_faults() {
    for (skce, n) in [
        (Skce::new(kernel()).biased(), 100),
        (Skce::new(kernel()), 400),
        (Skce::new(kernel()).block_size(2), 400),
    ] {
        let test = |data: &Dataset<Normal>, _| BoundTest::new(skce.clone()).run(data);
        assert_eq!((rejections(&test, 100, n, 0.0), rejections(&test, 20, n, 9.0)), (0.0, 1.0));
    }
}

#[test]
fn bounds_follow_their_formulas() -> Result<()> {
    let (data, skce) = (shifted(&normals(101, 1), 4.0), Skce::new(kernel()));
    type Bound = fn(f64) -> f64;
    let cases: [(_, Bound); 3] = [
        (skce.clone(), |t| (-50.0 * t * t / 8.0).exp()),
        (skce.clone().block_size(3), |t| (-33.0 * t * t / 8.0).exp()),
        (skce.biased(), |t| (-0.5 * ((101.0 * t / 2.0).sqrt() - 1.0).powi(2)).exp()),
    ];
    for (skce, bound) in cases {
        close(BoundTest::new(skce.clone()).run(&data)?.p_value, bound(skce.estimate(&data)?), 1e-15, skce);
    }
    Ok(())
}

#[test]
fn block_tests_follow_their_formulas() -> Result<()> {
    let (data, kernel, standard) = (shifted(&normals(62, 2), 1.5), kernel(), Normal::new(0.0, 1.0)?);
    let h = matrix(&kernel.terms(&data)?);
    let over_blocks = |power| {
        (0..12)
            .map(|block| u_statistic(5 * block..5 * block + 5, &|i, j| h[(i, j)].powi(power)))
            .collect::<Vec<_>>()
    };
    let (estimate, error) = (mean(over_blocks(1)), (variance(&over_blocks(1)) / 12.0).sqrt());
    let found = BlockTest::new(&kernel, 5).level(0.1).run(&data)?;
    close(found.p_value / standard.cdf(-estimate / error), 1.0, 1e-12, "p");
    close(found.lower_limit.unwrap(), estimate - 1.281_551_565_544_6 * error, 1e-13, "limit");
    let by_pairs = BlockTest::new(&kernel, 5).variance(BlockVariance::Pairs).run(&data)?;
    close(by_pairs.statistic, (12.0 * 10.0 / mean(over_blocks(2))).sqrt() * estimate, 1e-12, "z");
    Ok(())
}

#[test]
fn the_cme_test_follows_its_formula() -> Result<()> {
    let (data, locations) = (shifted(&normals(1500, 3), 0.2), normals(2, 4));
    let zeta = DMatrix::from_vec(2, 1500, kernel().witness(&data, &locations)?);
    let centre = zeta.column_mean();
    let covariance = (&zeta * zeta.transpose() - &centre * centre.transpose() * 1500.0) / 1499.0;
    let q = 1500.0 * centre.dot(&(covariance.try_inverse().unwrap() * &centre));
    let found = CmeTest::new(Ucme::new(kernel(), locations)).run(&data)?;
    close(found.statistic, q, 1e-9, "Q");
    close(found.p_value / (-q / 2.0).exp(), 1.0, 1e-9, "p");
    Ok(())
}

#[test]
fn the_bootstrap_draws_the_statistic_of_the_paper() -> Result<()> {
    let (data, mut rng) = (shifted(&normals(9, 5), 0.7), Generator::new(6));
    let h = matrix(&kernel().terms(&data)?);
    let centred = DMatrix::from_fn(9, 9, |i, j| h[(i, j)] - h.row(i).mean() - h.row(j).mean() + h.mean());
    let observed = u_statistic(0..9, &|i, j| h[(i, j)]);
    let is_hit = |_: &usize| {
        let rows: [usize; 9] = std::array::from_fn(|_| rng.random_range(0..9));
        8.0 * u_statistic(0..9, &|a, b| centred[(rows[a], rows[b])]) >= 9.0 * observed
    };
    let expected = (0..400_000).filter(is_hit).count() as f64 / 4e5;
    let found = BootstrapTest::new(kernel()).draws(39_999).run(&data)?;
    close(found.statistic, 9.0 / 8.0 * observed - h.mean(), 1e-15, "statistic");
    share_is((found.p_value * 4e4) as usize, 40_000, expected, "p");
    Ok(())
}

#[test]
fn consistency_counts_ties_and_gives_the_calibrated_range() -> Result<()> {
    let data = Dataset::from_results([0.5; 20].map(Bernoulli::new), (0..20).map(|row| row < 6))?;
    let found = ConsistencyTest::new(Ece::new(UniformBins::new(1))).draws(19_999).run(&data)?;
    // The two-sided binomial test: 2·P(X ≤ 6) for 20 fair coins.
    share_is((found.p_value * 2e4) as usize, 20_000, 0.115_318, "p");
    let range = found.estimate.unwrap().calibrated_range.unwrap();
    assert_eq!((range.low, range.high), (0.0, 0.25));
    Ok(())
}
