//! Kernels and metrics against their formulas, and the promises of the defaults.

use calibrant::family::{Beta, Binomial, Gamma, LogNormal, NegativeBinomial, StudentT, Uniform};
use calibrant::kernel::{
    Embedding, InverseMultiquadric, Lift, Matern, Metric, MixtureWasserstein, PowerExponential, Product,
    Scaled, Sum, median_distance, median_heuristic,
};
use calibrant::marginal::Integrate;
use calibrant::nalgebra::DMatrix;
use calibrant::pair::{DefaultKernel, PairKernel};
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::{Column, Result};

use crate::support::*;

#[test]
fn every_shape_follows_its_formula_singly_and_in_tiles() -> Result<()> {
    type Case = (Box<dyn Kernel<Vec<f64>>>, fn(f64) -> f64);
    let (gaussian, exponential) = (Gaussian::new(2.0)?, Exponential::new(2.0)?);
    let cases: [Case; 11] = [
        (Box::new(gaussian.clone()), |r| (-r * r / 2.0).exp()),
        (Box::new(exponential.clone()), |r| (-r).exp()),
        (Box::new(PowerExponential::new(2.0, 0.7)?), |r| (-r.powf(0.7)).exp()),
        (Box::new(PowerExponential::new(2.0, 2.0)?), |r| (-r * r).exp()),
        (Box::new(Matern::new(2.0, 0.5)?), |r| (-r).exp()),
        (Box::new(Matern::new(2.0, 1.5)?), |r| (1.0 + 3f64.sqrt() * r) * (-(3f64.sqrt()) * r).exp()),
        (Box::new(Matern::new(2.0, 2.5)?), |r| {
            (1.0 + 5f64.sqrt() * r + 5.0 * r * r / 3.0) * (-(5f64.sqrt()) * r).exp()
        }),
        (Box::new(InverseMultiquadric::new(2.0)?), |r| 1.0 / (1.0 + r * r).sqrt()),
        (Box::new(Sum::new(gaussian.clone(), White)), |r| (-r * r / 2.0).exp() + f64::from(r == 0.0)),
        (Box::new(Product::new(gaussian, exponential.clone())), |r| (-r * r / 2.0 - r).exp()),
        (Box::new(Scaled::new(3.0, exponential)?), |r| 3.0 * (-r).exp()),
    ];
    let mut rng = Generator::new(1);
    for dimension in [1, 3, 20] {
        let xs: Column<Vec<f64>> =
            (0..19).map(|_| (0..dimension).map(|_| gauss(&mut rng)).collect()).collect();
        for (case, (kernel, formula)) in cases.iter().enumerate() {
            let (tile, (low, high)) = (matrix(&kernel.gram(xs.clone())), kernel.range().unwrap());
            for (i, j) in (0..19).flat_map(|i| (0..19).map(move |j| (i, j))) {
                let expected = formula(distance(&xs[i], &xs[j]) / 2.0);
                close(kernel.eval(&xs[i], &xs[j]), expected, 1e-14, case);
                close(tile[(i, j)], expected, 1e-12, (case, dimension));
                assert!((low..=high).contains(&expected));
            }
        }
    }
    Ok(())
}

#[test]
fn a_closed_form_is_found_at_the_right_scale_behind_any_spelling() -> Result<()> {
    let data = normals(9, 1);
    let skce = |kernel: Box<dyn Kernel<f64>>| {
        Skce::new(TensorProduct::new(Exponential::new(1.0)?, kernel)).estimate(&data)
    };
    let expected = skce(Box::new(Gaussian::new(2f64.sqrt())?))?;
    close(skce(Box::new(PowerExponential::new(2.0, 2.0)?))?, expected, 1e-15, "power");
    close(
        skce(Box::new(Gaussian::new(1.0)?.on(Euclidean::per_dimension(&[2f64.sqrt()])?)))?,
        expected,
        1e-15,
        "scales",
    );
    close(skce(Box::new(Scaled::new(3.0, Gaussian::new(2f64.sqrt())?)?))?, 3.0 * expected, 1e-8, "scaled");
    close(skce(Box::new(Matern::new(2.0, 0.5)?))?, skce(Box::new(Exponential::new(2.0)?))?, 1e-15, "Matérn");
    Ok(())
}

fn distances_are<X: Clone + Send + Sync>(
    metric: &impl Metric<X>,
    xs: &Column<X>,
    expected: &dyn Fn(&X, &X) -> f64,
    tolerance: f64,
) {
    let tile = matrix(&metric.distances(xs.clone()));
    for (i, j) in (0..xs.len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let expected = if i == j { 0.0 } else { expected(&xs[i], &xs[j]) };
        for found in [metric.distance(&xs[i], &xs[j]), tile[(i, j)], tile[(j, i)]] {
            close(found, expected, tolerance, (std::any::type_name::<X>(), i, j));
        }
    }
}

#[test]
fn wasserstein_on_the_line_is_the_distance_between_quantile_functions() {
    fn check<D: Univariate>(prediction: impl Fn(&mut Generator) -> Result<D>, steps: &[f64])
    where
        Wasserstein: Metric<D>,
    {
        let expected = |p: &D, q: &D| {
            let jumps = steps.iter().flat_map(|&y| [p.cdf(y), q.cdf(y)]);
            let breaks: Vec<f64> = jumps.chain([1e-15, 0.5, 1.0 - 1e-15]).collect();
            integral(&breaks, &|level| (p.quantile(level) - q.quantile(level)).powi(2)).sqrt()
        };
        distances_are(&Wasserstein, simulated(3, 1, prediction).predictions(), &expected, 1e-6);
    }
    let counts: Vec<f64> = (0..30).map(f64::from).collect();
    check(normal, &[]);
    check(|rng| Laplace::new(gauss(rng), rng.random_range(0.5..2.0)), &[]);
    check(|rng| Uniform::new(gauss(rng), 5.0 + gauss(rng)), &[]);
    check(|rng| Gamma::new(rng.random_range(0.3..4.0), 1.0), &[]);
    check(|rng| Beta::new(rng.random_range(0.3..4.0), 2.0), &[]);
    check(|rng| LogNormal::new(gauss(rng), rng.random_range(0.1..0.5)), &[]);
    check(|rng| StudentT::new(gauss(rng), 1.0, rng.random_range(8.0..20.0)), &[]);
    check(|rng| Poisson::new(rng.random_range(0.0..5.0)), &counts);
    check(|rng| Binomial::new(9, rng.random()), &counts);
    let member = |rng: &mut Generator| f64::from(rng.random_range(0..20));
    check(|rng| Ensemble::new((0..5).map(|_| member(rng)).collect::<Vec<_>>()), &counts);
    check(|rng| Ensemble::new((0..rng.random_range(1..9)).map(|_| member(rng)).collect::<Vec<_>>()), &counts);
}

#[test]
fn wasserstein_keeps_the_mass_in_heavy_tails() -> Result<()> {
    // For a change of scale alone, W₂ is that change times the root mean square.
    for df in [2.1, 2.5, 3.0, 5.0] {
        let found = Wasserstein.distance(&StudentT::new(0.0, 1.0, df)?, &StudentT::new(0.0, 2.0, df)?);
        close(found, (df / (df - 2.0)).sqrt(), 1e-6, df);
    }
    // Against a nearly normal prediction, whose light tails keep the cross term easy to integrate.
    let (heavy, light) = (StudentT::new(0.0, 1.0, 2.1)?, StudentT::new(0.0, 1.0, 50.0)?);
    let cross = 2.0 * integral(&[1e-40, 1e-9, 0.5], &|level| heavy.quantile(level) * light.quantile(level));
    close(
        Wasserstein.distance(&heavy, &light).powi(2),
        21.0 + 50.0 / 48.0 - 2.0 * cross,
        1e-7,
        "unequal tails",
    );
    for sd in [1.0, 2.0, 3.0] {
        let found = Wasserstein.distance(&LogNormal::new(0.0, sd)?, &LogNormal::new(2f64.ln(), sd)?);
        close(found / (sd * sd).exp(), 1.0, 1e-6, sd);
    }
    Ok(())
}

#[test]
fn total_variation_bures_and_the_lift_follow_their_formulas() -> Result<()> {
    let half_the_sum = |p: &Categorical<'_>, q: &Categorical<'_>| {
        (0..12).map(|c| (p.probability(c) - q.probability(c)).abs() / 2.0).sum()
    };
    distances_are(&TotalVariation, categoricals(19, 12, 1).predictions(), &half_the_sum, 1e-14);
    distances_are(&TotalVariation, coins(19, 1).predictions(), &|p, q| (p.p() - q.p()).abs(), 1e-15);

    let root = |matrix: DMatrix<f64>| {
        let eigen = matrix.symmetric_eigen();
        &eigen.eigenvectors
            * DMatrix::from_diagonal(&eigen.eigenvalues.map(f64::sqrt))
            * eigen.eigenvectors.transpose()
    };
    let bures = |p: &MvNormal, q: &MvNormal| {
        let (a, b) = (p.covariance(), q.covariance());
        let cross = root(root(a.clone()) * &b * root(a.clone()));
        (distance(p.mean(), q.mean()).powi(2) + (a + b - 2.0 * cross).trace()).sqrt()
    };
    distances_are(&Wasserstein, simulated(9, 2, |rng| full_normal(3, rng)).predictions(), &bures, 1e-9);

    let (kernel, mixtures) = (Gaussian::new(1.0)?, simulated(19, 3, |rng| ragged(rng, normal)));
    let overlap = |p: &Mixture<Normal>, q: &Mixture<Normal>| -> f64 {
        let with = |a: &Normal| {
            dot(q.weights(), &q.components().iter().map(|b| kernel.eval(a, b)).collect::<Vec<_>>())
        };
        dot(p.weights(), &p.components().iter().map(with).collect::<Vec<_>>())
    };
    let discrepancy = |p: &_, q: &_| (overlap(p, p) + overlap(q, q) - 2.0 * overlap(p, q)).sqrt();
    distances_are(&Lift::new(kernel.clone()), mixtures.predictions(), &discrepancy, 1e-12);

    // With equal spreads, the best coupling of components is that of their sorted means.
    let means = simulated(6, 4, |rng| {
        Ensemble::new((0..rng.random_range(1..5)).map(|_| gauss(rng)).collect::<Vec<_>>())
    });
    let mixtures = distorted(&means, |p| {
        Mixture::equal(p.members().iter().map(|&m| Normal::new(m, 1.0)).collect::<Result<Vec<_>>>()?)
    });
    let of_means = |p: &Mixture<Normal>| {
        Ensemble::new(p.components().iter().map(Normal::mean).collect::<Vec<_>>()).unwrap()
    };
    let sorted = |p: &_, q: &_| Wasserstein.distance(&of_means(p), &of_means(q));
    distances_are(&MixtureWasserstein::new(Wasserstein), mixtures.predictions(), &sorted, 1e-9);
    let on_means = Embedding::new(|p: &Normal| [3.0 * p.mean(), 1.0]);
    distances_are(&on_means, normals(9, 5).predictions(), &|p, q| 3.0 * (p.mean() - q.mean()).abs(), 1e-14);
    Ok(())
}

/// The default kernel's terms on 24 rows, after checking that they and the kernel on predictions
/// are positive semi-definite.
fn default_terms<D: DefaultKernel + Integrate>(
    prediction: impl Fn(&mut Generator) -> Result<D>,
) -> DMatrix<f64> {
    let (data, name) = (simulated(24, 1, prediction), std::any::type_name::<D>());
    let kernel = TensorProduct::for_data(&data).unwrap();
    assert!(kernel.is_positive_definite(&data), "{name}");
    let (on_predictions, terms) = (
        matrix(&kernel.on_predictions().gram(data.predictions().clone())),
        matrix(&kernel.terms(&data).unwrap()),
    );
    assert!((0.2..0.7).contains(&on_predictions.mean()), "{name}: the kernel is too flat or too narrow");
    for gram in [&on_predictions, &terms] {
        close((gram - gram.transpose()).amax(), 0.0, 1e-12, name);
        assert!(gram.symmetric_eigenvalues().min() > -1e-10, "{name}");
    }
    terms
}

#[test]
fn default_kernels_without_units_are_positive_semi_definite() {
    default_terms(|rng| dirichlet(5, 0.3, rng));
    default_terms(|rng| Bernoulli::new(rng.random()));
    default_terms(|rng| Beta::new(rng.random_range(0.5..5.0), 2.0));
    default_terms(|rng| Poisson::new(rng.random_range(1000.0..2000.0)));
    default_terms(|rng| NegativeBinomial::new(rng.random_range(0.0..9.0), 0.7));
    default_terms(|rng| Binomial::new(12, rng.random()));
    default_terms(|rng| ragged(rng, |rng| dirichlet(3, 1.0, rng)));
}

#[test]
fn default_kernels_with_units_are_positive_semi_definite_and_follow_them() {
    fn check<D: DefaultKernel + Integrate>(prediction: impl Fn(&mut Generator, f64) -> Result<D>) {
        let [small, large] = [1e-4, 3e5].map(|unit| default_terms(|rng| prediction(rng, unit)));
        close((small - large).amax(), 0.0, 1e-9, std::any::type_name::<D>());
    }
    let normal =
        |rng: &mut Generator, unit: f64| Normal::new(unit * gauss(rng), unit * rng.random_range(0.5..2.0));
    check(normal);
    check(|rng, unit| ragged(rng, |rng| normal(rng, unit)));
    check(|rng, unit| Laplace::new(unit * gauss(rng), unit * rng.random_range(0.5..2.0)));
    check(|rng, unit| Uniform::new(unit * gauss(rng), unit * 5.0));
    check(|rng, unit| StudentT::new(unit * gauss(rng), unit, rng.random_range(1.0..9.0)));
    check(|rng, unit| Gamma::new(rng.random_range(0.5..5.0), unit));
    check(|rng, unit| LogNormal::new(unit.ln() + 0.3 * gauss(rng), 0.5));
    check(|rng, unit| Ensemble::new((0..6).map(|_| unit * gauss(rng)).collect::<Vec<_>>()));
    // Only the second coordinate changes its unit.
    check(|rng, unit| Ensemble::new((0..6).map(|_| vec![gauss(rng), unit * gauss(rng)]).collect::<Vec<_>>()));
    check(|rng, unit| {
        let covariance = if rng.random() { unit * rng.random_range(-0.9..0.9) } else { 0.0 };
        let matrix = DMatrix::from_row_slice(2, 2, &[1.0, covariance, covariance, unit * unit]);
        MvNormal::full(&[gauss(rng), unit * gauss(rng)], &matrix)
    });
}

#[test]
fn the_median_heuristic_is_the_median_unless_rows_are_near_duplicates() -> Result<()> {
    let mut rng = Generator::new(1);
    let spread_out: Vec<f64> = (0..100_000).map(|_| gauss(&mut rng)).collect();
    // The median of |X − X′| for standard normal X.
    close(median_heuristic(&Euclidean::new(), &spread_out)?, 0.954, 0.08, "ordinary");
    for unsure in [0.1, 0.02] {
        let mut row =
            |_| if rng.random::<f64>() < unsure { rng.random() } else { 1.0 - 1e-5 * rng.random::<f64>() };
        let confident: Vec<f64> = (0..10_000).map(&mut row).collect();
        let scale = median_heuristic(&Euclidean::new(), &confident)?;
        assert!((0.2..0.8).contains(&scale), "{scale}");
    }
    assert_eq!(median_heuristic(&Euclidean::new(), &[2.5; 40])?, 1.0);
    Ok(())
}

#[test]
fn the_published_median_counts_the_diagonal() -> Result<()> {
    for n in [1, 2, 3, 10, 151] {
        let xs = normals(n, 2).targets().clone();
        let mut all: Vec<f64> = xs.iter().flat_map(|a| xs.iter().map(move |b| (a - b).abs())).collect();
        all.sort_by(f64::total_cmp);
        close(
            median_distance(&Euclidean::new(), &xs)?,
            all[(n * n - 1) / 2].midpoint(all[n * n / 2]),
            1e-15,
            n,
        );
    }
    Ok(())
}
