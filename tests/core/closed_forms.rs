//! Each closed form against an integral of the kernel over the density.

use std::fmt::Debug;

use calibrant::Result;
use calibrant::family::Density;
use calibrant::marginal::ClosedForm;
use calibrant::prelude::*;

use crate::support::*;

/// E f(Z), for an f that varies on a scale of about 1 around `kink`.
fn expectation<D: Univariate + Density>(p: &D, kink: f64, f: &dyn Fn(f64) -> f64) -> f64 {
    let steps = [-40.0, -6.0, -1.5, 0.0, 1.5, 6.0, 40.0];
    let breaks = [steps.map(|step| p.location() + step * p.spread()), steps.map(|step| kink + step)];
    integral(breaks.as_flattened(), &|z| p.log_density(&z).exp() * f(z))
}

/// A against the kernel itself, and then C against the A that was just checked.
fn both_expectations<K: Kernel<f64>, D: Univariate + Density + ClosedForm<K> + Debug>(
    kernel: &K,
    p: D,
    q: D,
) {
    let y = q.location();
    close(p.expect(kernel, &y), expectation(&p, y, &|z| kernel.eval(&z, &y)), 1e-11, (&p, y));
    let pair = expectation(&p, y, &|z| q.expect(kernel, &z));
    close(p.expect_pair(kernel, &q), pair, 1e-11, (&p, &q));
    close(q.expect_pair(kernel, &p), pair, 1e-11, (&q, &p));
}

#[test]
fn normal_under_the_gaussian_and_the_exponential_kernel() -> Result<()> {
    for (sd, other_sd) in [(1.0, 1.0), (0.01, 2.0), (0.3, 0.1), (50.0, 1.0), (2000.0, 3.0)] {
        for gap in [0.0, 0.7, -4.0, 60.0] {
            let (p, q) = (Normal::new(1.0, sd)?, Normal::new(1.0 + gap, other_sd)?);
            both_expectations(&Gaussian::new(1.3)?, p, q);
            both_expectations(&Exponential::new(1.3)?, p, q);
        }
    }
    Ok(())
}

#[test]
fn laplace_at_equal_nearly_equal_and_distant_scales() -> Result<()> {
    let ratios = [0.05, 0.5, 0.9, 1.0 - 1e-15, 1.0, 1.0 + 1e-8, 1.0 + 2e-8, 1.0001, 2.0, 2.0 + 1e-9, 30.0];
    for (b, c) in ratios.into_iter().flat_map(|b| ratios.map(|c| (b, c))) {
        for gap in [0.0, 1.33, -9.0] {
            both_expectations(
                &Exponential::new(1.9)?,
                Laplace::new(0.0, 1.9 * b)?,
                Laplace::new(gap, 1.9 * c)?,
            );
        }
    }
    Ok(())
}

#[test]
fn laplace_matches_the_formulas_of_the_paper() -> Result<()> {
    let kernel = Exponential::new(1.0)?;
    close(Laplace::new(0.0, 2.0)?.expect(&kernel, &0.7), 0.304_263_625_2, 1e-10, "A");
    let cases = [
        (0.5, 2.0, 0.291_366_816_1),
        (2.0, 2.0, 0.215_688_432_0),
        (1.0, 2.0, 0.264_985_664_2),
        (1.0, 1.0, 0.346_988_981_0),
    ];
    for (b, c, expected) in cases {
        close(Laplace::new(0.0, b)?.expect_pair(&kernel, &Laplace::new(0.7, c)?), expected, 1e-10, (b, c));
    }
    Ok(())
}

#[test]
fn mixtures_of_normals() -> Result<()> {
    let p = Mixture::new([Normal::new(-1.0, 0.8)?, Normal::new(1.0, 1.2)?], [0.3, 0.7])?;
    let q = Mixture::new(
        [Normal::new(0.0, 1.0)?, Normal::new(2.0, 0.9)?, Normal::new(0.5, 2.0)?],
        [1.0, 2.0, 3.0],
    )?;
    both_expectations(&Gaussian::new(1.3)?, p, q);
    Ok(())
}

#[test]
fn multivariate_normal_with_a_length_scale_per_dimension() -> Result<()> {
    let (kernel, mut rng) =
        (Gaussian::new(1.5)?.on(Euclidean::per_dimension(&[0.6, 2.0])?), Generator::new(1));
    let over_the_plane = |p: &MvNormal, f: &dyn Fn(&Vec<f64>) -> f64| {
        // The trapezoid rule is exact to rounding for a Gaussian on a grid this fine.
        let axis = || (-80..=80).map(|k| f64::from(k) * 0.15);
        let grid = axis().flat_map(|a| axis().map(move |b| vec![a, b]));
        grid.map(|z| p.log_density(&z).exp() * f(&z) * 0.15 * 0.15).sum::<f64>()
    };
    let all = [
        full_normal(2, &mut rng)?,
        full_normal(2, &mut rng)?,
        MvNormal::diagonal(&[0.5, -1.0], &[0.7, 1.2])?,
    ];
    let y = vec![0.4, -0.9];
    let by_hand =
        |z: &Vec<f64>| (-0.5 * (((z[0] - y[0]) / 0.9).powi(2) + ((z[1] - y[1]) / 3.0).powi(2))).exp();
    for p in &all {
        close(p.expect(&kernel, &y), over_the_plane(p, &by_hand), 1e-10, p);
        for q in &all {
            close(p.expect_pair(&kernel, q), over_the_plane(p, &|z| q.expect(&kernel, z)), 1e-10, (p, q));
        }
    }
    Ok(())
}

fn tiles_match_the_expectations<K: Kernel<D::Target> + Clone, D: ClosedForm<K>>(kernel: K, data: Dataset<D>) {
    let (found, p, y) = (matrix(&D::gram(kernel.clone(), data.clone())), data.predictions(), data.targets());
    for (i, j) in (0..data.len()).flat_map(|i| (0..data.len()).map(move |j| (i, j))) {
        let crossed = p[i].expect(&kernel, &y[j]) + p[j].expect(&kernel, &y[i]);
        let expected = kernel.eval(&y[i], &y[j]) - crossed + p[i].expect_pair(&kernel, &p[j]);
        close(found[(i, j)], expected, 1e-13, (std::any::type_name::<D>(), i, j));
    }
}

#[test]
fn the_fast_matrices_hold_the_same_four_terms() -> Result<()> {
    let gaussian = Gaussian::new(0.8)?;
    tiles_match_the_expectations(gaussian.clone(), normals(37, 1));
    tiles_match_the_expectations(gaussian.clone(), simulated(70, 2, |rng| ragged(rng, normal)));
    tiles_match_the_expectations(White, categoricals(37, 11, 3));
    tiles_match_the_expectations(White, simulated(21, 4, |rng| ragged(rng, |rng| dirichlet(3, 1.0, rng))));
    tiles_match_the_expectations(gaussian.clone(), coins(37, 5));
    let diagonal = simulated(21, 6, |rng| MvNormal::diagonal(&[gauss(rng), 1e6], &[0.5, gauss(rng).exp()]));
    tiles_match_the_expectations(gaussian.on(Euclidean::per_dimension(&[0.5, 2.0])?), diagonal);
    Ok(())
}
