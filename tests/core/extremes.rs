//! Empty, huge, tiny and non-finite input to every constructor, and from there to the estimators,
//! scores and tests. Each must refuse it or return numbers: no panic, and no NaN.

use std::fmt::Debug;

use calibrant::binning::{Binning, Isotonic, KullbackLeibler};
use calibrant::diagram::{NullDistribution, PitDiagram, Reliability, Simplex};
use calibrant::estimator::{BinTotals, Classwise, Ucme, WassersteinError};
use calibrant::family::{Beta, Binomial, Density, Gamma, LogNormal, NegativeBinomial, StudentT, Uniform};
use calibrant::hypothesis::{BoundTest, CmeTest};
use calibrant::kernel::{InverseMultiquadric, Matern, PowerExponential, Scaled};
use calibrant::lens::{Groups, Interval, OneVsRest, Partition, Projection, Quantile, Rank, TopK};
use calibrant::marginal::Integrate;
use calibrant::nalgebra::DMatrix;
use calibrant::pair::{DefaultKernel, MatrixValued, PairKernel};
use calibrant::prelude::*;
use calibrant::score::{Decomposition, Energy, Pinball, Score, Spherical};
use calibrant::{ErrorKind, Result};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}

fn number() -> impl Strategy<Value = f64> + Clone {
    let sizes = vec![
        0.0,
        5e-324,
        1e-300,
        1e-60,
        1e-17,
        1e-6,
        0.5,
        1.0 - 1e-16,
        1.0,
        2.0,
        8.0,
        60.0,
        1e7,
        1e9,
        1e12,
        1e17,
        1e60,
    ];
    prop_oneof![
        12 => select(sizes.clone()),
        3 => select(sizes).prop_map(|size| -size),
        4 => 0.0..3.0,
        1 => select(vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 1e300]),
    ]
}

fn size() -> impl Strategy<Value = usize> {
    select(vec![0, 1, 2, 3, 5, 1000, 1 << 40, usize::MAX])
}

/// A result holds no NaN, and an error does not blame the user's code for one of ours.
#[track_caller]
fn sound<T: Debug>(result: Result<T>) {
    match result {
        Ok(value) => assert!(!format!("{value:?}").contains("NaN"), "{value:?}"),
        Err(error) => assert!(
            !matches!(error.kind(), ErrorKind::Degenerate(text) if text.contains("not a number")),
            "{error}"
        ),
    }
}

/// The rows that the constructors accept, once with these outcomes and once with drawn ones.
fn datasets<D: PredictiveDistribution>(
    rows: impl Iterator<Item = (Result<D>, D::Target)>,
) -> Vec<Dataset<D>> {
    let accepted: Vec<(D, D::Target)> = rows.filter_map(|(p, y)| Some((p.ok()?, y))).collect();
    let drawn = Dataset::simulate(accepted.iter().map(|row| row.0.clone()), &mut Generator::new(1));
    let (predictions, targets): (Vec<_>, Vec<_>) =
        accepted.into_iter().filter(|(p, y)| p.check(y).is_ok()).unzip();
    [drawn, Dataset::new(predictions, targets)].into_iter().flatten().collect()
}

fn kernel_methods<D: PredictiveDistribution>(kernel: &dyn PairKernel<D>, data: &Dataset<D>) {
    sound(Skce::new(kernel).biased().summary(data));
    sound(BootstrapTest::new(kernel).draws(3).run(data));
    sound(BlockTest::new(kernel, 2).run(data));
    sound(BoundTest::new(Skce::new(kernel)).run(data));
    sound(Ucme::sampled(kernel, data, 1, 0).and_then(|ucme| CmeTest::new(ucme).run(data)));
}

fn any_family<D: Testable + DefaultKernel + Integrate>(data: &Dataset<D>) {
    match TensorProduct::for_data(data) {
        Ok(kernel) => kernel_methods(&kernel, data),
        Err(error) => sound::<()>(Err(error)),
    }
    sound(
        ExactTest::new().draws(30).run(data).and_then(|result| Ok((NullDistribution::new(&result)?, result))),
    );
}

/// A score that is a distance cannot be negative, beyond the rounding of numbers of its size.
#[track_caller]
fn distance_score<D: PredictiveDistribution + Debug>(score: impl Score<D>, data: &Dataset<D>) {
    for (p, y) in data.iter() {
        assert!(score.loss(p, y) >= 0.0, "{}: {} for {p:?}", score.name(), score.loss(p, y));
    }
    sound(MeanScore::new(score).summary(data));
}

fn on_the_line<D: Univariate + Testable + DefaultKernel + Integrate + Debug>(data: &Dataset<D>) {
    any_family(data);
    distance_score(Crps, data);
    distance_score(Pinball::new(&[1e-300, 0.5, 1.0 - 1e-16]).unwrap(), data);
    for (p, &y) in data.iter() {
        assert!(0.0 <= p.cdf_below(y) && p.cdf_below(y) <= p.cdf(y) && p.cdf(y) <= 1.0, "{p:?} at {y}");
    }
    sound(data.through(Pit).and_then(|levels| PitDiagram::new(&levels, 3)));
    let cells = Partition::equally_likely(data.predictions(), 3).and_then(|cells| data.through(cells));
    sound(cells.and_then(|cells| Ece::new(UniformBins::new(2)).summary(&cells)));
}

fn with_density<D>(rows: &[[f64; 4]], new: impl Fn(f64, f64, f64) -> Result<D>)
where
    D: Univariate + Density + Testable + DefaultKernel + Integrate + Debug,
{
    for data in datasets(rows.iter().map(|&[a, b, c, y]| (new(a, b, c), y))) {
        on_the_line(&data);
        sound(MeanScore::new(LogLoss).summary(&data));
    }
}

/// Summing over a count's support takes time in proportion to it, so wide ones get one quick look.
fn counts<D>(rows: &[[f64; 4]], new: impl Fn(f64, f64) -> Result<D>)
where
    D: Univariate + Density + Testable + DefaultKernel + Integrate + Debug,
{
    let is_narrow = |p: &D| p.spread() < 100.0 && p.spread().powi(2) <= 300.0 * p.location();
    let (narrow, wide): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| new(row[0], row[1]).is_ok_and(|p| is_narrow(&p)));
    with_density(&narrow, |a, b, _| new(a, b));
    for data in datasets(wide.iter().map(|&[a, b, _, y]| (new(a, b), y))) {
        sound(MeanScore::new(LogLoss).summary(&data));
        sound(ExactTest::new().draws(3).run(&data));
    }
}

fn classifier<D: Classifier + Density + Testable + DefaultKernel + Integrate>(
    data: &Dataset<D>,
    size: usize,
) {
    any_family(data);
    let binnings = || -> [Box<dyn Binning>; 4] {
        [
            Box::new(UniformBins::new(size)),
            Box::new(EqualMass::new(size)),
            Box::new(MedianVariance::new(size).max_bins(size)),
            Box::new(Isotonic),
        ]
    };
    for binning in binnings() {
        sound(ConsistencyTest::new(Ece::new(binning).divergence(KullbackLeibler)).draws(3).run(data));
    }
    binnings().into_iter().for_each(|binning| sound(Decomposition::new(data, LogLoss, binning)));
    binnings().into_iter().for_each(|binning| {
        sound(data.through(Confidence).and_then(|seen| Reliability::new(&seen, binning)))
    });
    sound(Classwise::new(Mce::new(UniformBins::new(size))).summary(data));
    sound(WassersteinError::new().summary(data));
    sound(MeanScore::new(Spherical).summary(data));
    sound(Simplex::new(data, size));
    let mut totals = BinTotals::new(UniformBins::new(size));
    sound(totals.update(data).and_then(|()| totals.ece(TotalVariation)));
    sound(data.through(TopK::new(size)).and_then(|seen| MeanScore::new(Brier).summary(&seen)));
    sound(data.through(OneVsRest::new(size)).and_then(|seen| MeanScore::new(Brier).summary(&seen)));
    sound(Groups::consecutive(data.predictions()[0].classes(), size).and_then(|groups| data.through(groups)));
}

fn rows() -> impl Strategy<Value = Vec<[f64; 4]>> {
    vec([number(), number(), number(), number()], 0..8)
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn continuous_families(rows in rows()) {
        with_density(&rows, |a, b, _| Normal::new(a, b));
        with_density(&rows, |a, b, _| Laplace::new(a, b));
        with_density(&rows, |a, b, _| Uniform::new(a, b));
        with_density(&rows, |a, b, _| LogNormal::new(a, b));
        with_density(&rows, |a, b, c| Mixture::new([Normal::new(a, b)?, Normal::new(b, c)?], [c, 1.0]));
        for data in datasets(rows.iter().map(|row| (Ensemble::new(&row[..rows.len() % 4]), row[3]))) {
            on_the_line(&data);
            sound(data.through(Rank).and_then(|levels| PitDiagram::new(&levels, 3)));
        }
    }

    #[test]
    fn families_with_shapes(rows in vec([number(), number(), number(), number()], 0..5)) {
        with_density(&rows, StudentT::new);
        with_density(&rows, |a, b, _| Gamma::new(a, b));
        with_density(&rows, |a, b, _| Beta::new(a, b));
    }

    #[test]
    fn count_families(rows in rows()) {
        counts(&rows, |mean, _| Poisson::new(mean));
        counts(&rows, NegativeBinomial::new);
        counts(&rows, |trials, p| Binomial::new(trials as u64, p));
    }

    #[test]
    fn class_families(rows in rows(), classes in 0..5usize, label in size(), size in size()) {
        for new in [Categorical::from_slice::<f64>, Categorical::from_weights, Categorical::from_logits] {
            let rows = rows.iter().zip([0, 1, label].into_iter().cycle()).map(|(row, label)| (new(&row[..classes]), label));
            datasets(rows).iter().for_each(|data| classifier(data, size));
        }
        for new in [Bernoulli::new, Bernoulli::from_logit] {
            datasets(rows.iter().map(|row| (new(row[0]), row[1] > 0.7))).iter().for_each(|data| classifier(data, size));
        }
    }

    #[test]
    fn vector_families(rows in rows(), d in 0..3usize, weights in vec(number(), 0..3)) {
        let full = |&[a, b, c, _]: &[f64; 4]| {
            let covariance = c.clamp(-1.0, 1.0) * (a * b).sqrt();
            MvNormal::full(&[c, b][..d], &DMatrix::from_row_slice(2, 2, &[a, covariance, covariance, b]))
        };
        let diagonal = |row: &[f64; 4]| MvNormal::diagonal(&row[..d], &row[2..2 + d]);
        for new in [&full as &dyn Fn(&[f64; 4]) -> Result<MvNormal>, &diagonal] {
            for data in datasets(rows.iter().map(|row| (new(row), row[1..=d].to_vec()))) {
                any_family(&data);
                kernel_methods(&TensorProduct::new(Gaussian::new(1.0)?.on(Wasserstein), Gaussian::new(1.0)?), &data);
                distance_score(Energy, &data);
                sound(MeanScore::new(LogLoss).summary(&data));
                sound(Projection::new(weights.clone()).and_then(|lens| MeanScore::new(Crps).summary(&data.through(lens)?)));
            }
        }
        for data in datasets(rows.iter().map(|row| (Ensemble::new([row[..d].to_vec(), row[2..2 + d].to_vec()]), row[1..=d].to_vec()))) {
            any_family(&data);
            distance_score(Energy, &data);
        }
    }

    #[test]
    fn kernels_on_extreme_data(rows in rows(), a in number(), b in number()) {
        fn boxed<X: Embed>(a: f64, b: f64) -> Vec<Box<dyn Kernel<X>>> {
            fn erase<X: Embed>(kernel: Result<impl Kernel<X> + 'static>) -> Option<Box<dyn Kernel<X>>> {
                Some(Box::new(kernel.ok()?))
            }
            let scaled = || Scaled::new(b, Gaussian::new(a)?.on(Euclidean::per_dimension(&[b])?));
            let radial = [erase(Gaussian::new(a)), erase(Exponential::new(a)), erase(PowerExponential::new(a, b))];
            let others = [erase(Matern::new(a, b + 0.5)), erase(InverseMultiquadric::new(a)), erase(scaled())];
            radial.into_iter().chain(others).flatten().collect()
        }
        for data in datasets(rows.iter().map(|row| (Normal::new(row[0], row[1]), row[2]))) {
            for (on_predictions, on_targets) in boxed(a, b).into_iter().zip(boxed(a, b)) {
                kernel_methods(&TensorProduct::new(on_predictions, on_targets), &data);
            }
        }
        for data in datasets(rows.iter().map(|row| (Laplace::new(row[0], row[1]), row[2]))) {
            Exponential::new(a).into_iter().for_each(|kernel| kernel_methods(&TensorProduct::new(kernel.clone(), kernel), &data));
        }
        let matrix = DMatrix::from_row_slice(2, 2, &[a, b, b, a]);
        MatrixValued::new(Gaussian::new(1.0)?, &matrix).into_iter().for_each(|kernel| kernel_methods(&kernel, &coins(4, 1)));
    }

    #[test]
    fn settings_of_lenses_marginalisers_and_tests(a in number(), b in number(), edges in vec(number(), 0..3), size in size()) {
        let data = simulated(5, 1, |rng| Poisson::new(gauss(rng).exp()));
        let (kernel, brier) = (TensorProduct::for_data(&data)?, MeanScore::new(Brier));
        sound(Interval::new(a, b).and_then(|lens| brier.summary(&data.through(lens)?)));
        sound(Interval::at_most(a).and_then(|lens| brier.summary(&data.through(lens)?)));
        sound(Quantile::new(a).and_then(|lens| brier.summary(&data.through(lens)?)));
        sound(Partition::new(edges.clone()).and_then(|lens| brier.summary(&data.through(lens)?)));
        sound(Partition::equally_likely(&data.predictions()[..edges.len()], size));
        sound(Pinball::new(&edges).and_then(|score| MeanScore::new(score).summary(&data)));
        sound(Groups::new(&[vec![size], vec![0, 2], vec![]]));
        sound(data.select(&[size]));
        sound(Skce::new(kernel.clone().integrate(Summation::new().tail(a))).summary(&data));
        sound(Skce::new(kernel.clone().integrate(Quadrature::new().max_nodes(size))).summary(&data));
        sound(Skce::new(kernel.clone().integrate(MonteCarlo::new().samples(size))).summary(&data));
        sound(Skce::new(&kernel).biased().block_size(size).summary(&data));
        sound(Ucme::sampled(&kernel, &data, size, 0).and_then(|ucme| ucme.summary(&data)));
        sound(BlockTest::new(&kernel, size).level(a).run(&data));
        sound(BootstrapTest::new(&kernel).draws(size).run(&data));
        sound(ConsistencyTest::new(MeanScore::new(Crps)).draws(size).run(&data));
        sound(ExactTest::new().draws(size).level(a).run(&data));
        sound(PitDiagram::new(&data.through(Pit)?, size));
    }
}
