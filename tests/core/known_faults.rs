//! The faults of CalibrationErrors.jl and CalibrationTests.jl (February 2024), each on its
//! smallest case. Bad input, which they accept, is in `errors`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use calibrant::estimator::Ucme;
use calibrant::hypothesis::{BlockVariance, BoundTest, CmeTest};
use calibrant::kernel::{Metric, MixtureWasserstein};
use calibrant::nalgebra::{DMatrix, DVector};
use calibrant::pair::PairKernel;
use calibrant::prelude::*;
use calibrant::{ErrorKind, Gram, Result};

use crate::support::*;

#[test]
fn the_mixture_sum_keeps_every_pair_of_components() -> Result<()> {
    let data = Dataset::new(vec![Mixture::equal([Normal::new(0.0, 1.0)?; 2])?; 2], [1.0, 2.0])?;
    close(
        Skce::new(TensorProduct::new(Exponential::new(1.0)?, Gaussian::new(1.0)?)).estimate(&data)?,
        0.373_056,
        1e-6,
        "SKCE",
    );
    let is_rejected = |seed| {
        let data = simulated(60, seed, |rng| {
            Mixture::equal([Normal::new(gauss(rng) - 3.0, 0.5)?, Normal::new(3.0, 0.5)?])
        });
        BootstrapTest::new(TensorProduct::for_data(&data).unwrap()).draws(99).run(&data).unwrap().p_value
            <= 0.05
    };
    assert!((0..100).filter(|&seed| is_rejected(seed)).count() <= 11);
    Ok(())
}

#[test]
fn classes_with_a_kernel_other_than_white_keep_every_term() -> Result<()> {
    let data = Dataset::new(vec![Categorical::new(vec![0.5, 0.5])?; 2], [0, 1])?;
    let kernel = TensorProduct::new(Exponential::new(1.0)?, Exponential::new(1.0)?);
    close(Skce::new(kernel).estimate(&data)?, ((-1f64).exp() - 1.0) / 2.0, 1e-15, "SKCE");
    Ok(())
}

#[test]
fn a_laplace_scale_equal_to_the_length_scale_does_not_cancel() -> Result<()> {
    let data = Dataset::new([Laplace::new(0.0, 1.9)?; 2], [0.0, 0.0])?;
    let kernel = TensorProduct::new(Exponential::new(1.0)?, Exponential::new(1.9)?);
    close(Skce::new(kernel).estimate(&data)?, 1.0 - 0.5 - 0.5 + 0.375, 1e-15, "SKCE");
    Ok(())
}

#[test]
fn a_negative_estimate_has_the_bound_one() -> Result<()> {
    let data = Dataset::new([Bernoulli::new(0.5)?; 1000], (0..1000).map(|row| row % 2 == 0))?;
    let result = BoundTest::new(Skce::new(TensorProduct::new(Exponential::new(1.0)?, White)).block_size(2))
        .run(&data)?;
    assert_eq!((result.statistic, result.p_value), (-0.5, 1.0));
    Ok(())
}

#[test]
fn resampled_p_values_are_never_zero() -> Result<()> {
    let kernel = TensorProduct::new(Exponential::new(1.0)?, White);
    let heads = |n| Dataset::new(vec![Bernoulli::new(0.5)?; n], vec![true; n]);
    assert!(BootstrapTest::new(&kernel).run(&heads(2)?)?.p_value >= 0.001);
    share_is(
        (1e3 * ConsistencyTest::new(Skce::new(&kernel)).run(&heads(2)?)?.p_value) as usize,
        1000,
        0.5,
        "two heads",
    );
    assert_eq!(BootstrapTest::new(&kernel).run(&heads(50)?)?.p_value, 0.001);
    assert_eq!(ConsistencyTest::new(Skce::new(&kernel)).run(&heads(50)?)?.p_value, 0.001);
    Ok(())
}

#[test]
fn the_wasserstein_distance_of_a_full_covariance_to_itself_is_zero() -> Result<()> {
    for p in simulated(1000, 1, |rng| full_normal(3, rng)).predictions() {
        assert_eq!(Wasserstein.distance(p, p), 0.0);
        close(
            Wasserstein.distance(p, &MvNormal::full(p.mean(), &(p.covariance() * (1.0 + 1e-15)))?),
            0.0,
            1e-12,
            p,
        );
    }
    Ok(())
}

#[test]
fn a_value_on_an_edge_stays_in_its_bin() -> Result<()> {
    let data = Dataset::from_results([0.07, 0.075].map(Bernoulli::new), [true, false])?;
    close(Ece::new(UniformBins::new(100)).estimate(&data)?, 0.5025, 1e-15, "ECE");
    Ok(())
}

#[test]
fn the_cme_test_refuses_a_singular_covariance() -> Result<()> {
    let kernel = TensorProduct::new(Gaussian::new(1.0)?, Gaussian::new(1.0)?);
    let few_rows = CmeTest::new(Ucme::new(&kernel, normals(5, 1))).run(&normals(3, 2)).unwrap_err();
    assert!(matches!(few_rows.kind(), ErrorKind::TooFewRows { needed: 6, found: 3, .. }));
    let repeated =
        CmeTest::new(Ucme::new(&kernel, normals(2, 1).select(&[0, 1, 0])?)).run(&normals(50, 2)).unwrap_err();
    assert!(repeated.to_string().contains("singular"));
    Ok(())
}

#[test]
fn the_block_test_accepts_perfect_predictions() -> Result<()> {
    let data = Dataset::from_results([0.0, 1.0, 1.0, 0.0].map(Bernoulli::new), [false, true, true, false])?;
    for variance in [BlockVariance::Blocks, BlockVariance::Pairs] {
        assert_eq!(
            BlockTest::new(TensorProduct::for_data(&data)?, 2).variance(variance).run(&data)?.p_value,
            1.0
        );
    }
    Ok(())
}

#[test]
fn kernels_that_are_not_positive_definite_say_so() -> Result<()> {
    fn is_indefinite<X: Send + Sync>(kernel: impl Kernel<X>, xs: Vec<X>, eigenvalue: f64) {
        assert!(!kernel.is_positive_definite(&xs));
        close(matrix(&kernel.gram(xs.into())).symmetric_eigenvalues().min(), eigenvalue, 1e-4, "eigenvalue");
    }
    let directions = [0.0f64, 45.0, 90.0, 135.0]
        .map(|angle| DVector::from_vec(vec![angle.to_radians().cos(), angle.to_radians().sin()]));
    let thin =
        |u: &DVector<f64>| MvNormal::full(&[0.0, 0.0], &(u * u.transpose() + DMatrix::identity(2, 2) * 0.01));
    is_indefinite(
        Gaussian::new(1.0)?.on(Wasserstein),
        directions.iter().map(thin).collect::<Result<_>>()?,
        -0.0633,
    );
    let pair =
        |u: &DVector<f64>| Mixture::equal([Normal::new(u[0], 2.0 + u[1])?, Normal::new(-u[0], 2.0 - u[1])?]);
    is_indefinite(
        Gaussian::new(1.0)?.on(MixtureWasserstein::new(Wasserstein)),
        directions.iter().map(pair).collect::<Result<_>>()?,
        -0.1243,
    );
    // Around this square, neighbours are ½ apart and opposite corners 1.
    let square = [[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 0, 1], [0, 1, 1, 0]]
        .map(|row| Categorical::from_weights(&row).unwrap());
    assert!(Exponential::new(1.0)?.on(TotalVariation).is_positive_definite(&square));
    is_indefinite(
        Gaussian::new(1.0)?.on(TotalVariation),
        square.to_vec(),
        1.0 - 2.0 * (-0.125f64).exp() + (-0.5f64).exp(),
    );
    Ok(())
}

/// A kernel on pairs that records the largest piece of its matrix that was asked for at once.
struct Watched<K>(K, AtomicUsize);

impl<K: PairKernel<Bernoulli>> PairKernel<Bernoulli> for Watched<K> {
    fn terms<'a>(&'a self, data: &Dataset<Bernoulli>) -> Result<Gram<'a>>
    where
        Bernoulli: 'a,
    {
        let terms = self.0.terms(data)?;
        Ok(Gram::from_tiles(data.len(), move |rows, columns, out| {
            self.1.fetch_max(out.len(), Relaxed);
            terms.fill(rows, columns, out);
        }))
    }

    fn witness(&self, data: &Dataset<Bernoulli>, locations: &Dataset<Bernoulli>) -> Result<Vec<f64>> {
        self.0.witness(data, locations)
    }
}

#[test]
fn the_bootstrap_test_reads_its_terms_in_small_tiles() -> Result<()> {
    let data = coins(3000, 1);
    let kernel = Watched(TensorProduct::for_data(&data)?, AtomicUsize::new(0));
    BootstrapTest::new(&kernel).draws(9).run(&data)?;
    assert!((1..=1 << 17).contains(&kernel.1.into_inner()));
    Ok(())
}

#[test]
fn consistency_resampling_keeps_its_level_with_sparse_bins() {
    let (fixed, runs) = (ConsistencyTest::new(Ece::new(UniformBins::new(10))).draws(19), 200);
    let rejections = |test: ConsistencyTest<_>| {
        (0..runs)
            .filter(|&seed| test.seed(seed).run(&categoricals(100, 10, seed)).unwrap().p_value <= 0.05)
            .count()
    };
    share_is(rejections(fixed), 200, 0.05, "fixed predictions");
    assert!(
        rejections(fixed.resample_predictions()) > 180,
        "the published variant fails here, as its docs warn"
    );
}
