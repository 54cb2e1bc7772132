//! The four ways to integrate out Z agree, and each is honest about its error.

use calibrant::Result;
use calibrant::estimator::Ucme;
use calibrant::family::{Beta, Binomial, Density, Gamma, LogNormal, NegativeBinomial, StudentT, Uniform};
use calibrant::kernel::{LocationSpread, Matern};
use calibrant::marginal::{Automatic, Marginaliser};
use calibrant::prelude::*;
use calibrant::rand::RngExt;

use crate::support::*;

type Boxed<D> = Box<dyn Kernel<D>>;

/// The unbiased and the biased SKCE, and the witness function behind the UCME, with the reported
/// integration error.
fn estimates<D, K, M>(data: &Dataset<D>, on_targets: &K, marginaliser: M) -> ([f64; 4], f64)
where
    D: PredictiveDistribution + Embed,
    K: Kernel<D::Target> + Clone,
    M: Marginaliser<D, K>,
{
    let on_predictions: Boxed<D> = Box::new(Exponential::new(5.0).unwrap());
    let kernel = TensorProduct::new(on_predictions, on_targets.clone()).integrate(marginaliser);
    let kernel: &dyn calibrant::pair::PairKernel<D> = &kernel;
    let biased = Skce::new(kernel).biased().summary(data).unwrap();
    let witness = Ucme::sampled(kernel, data, 2, 7).unwrap().witness(data).unwrap();
    let values = [Skce::new(kernel).estimate(data).unwrap(), biased.value, witness[0], witness[1]];
    (values, biased.integration_error.unwrap_or(0.0))
}

/// The numerical result is within its own reported error, which is at most `limit`.
#[track_caller]
fn covers(numerical: ([f64; 4], f64), exact: ([f64; 4], f64), limit: f64) {
    assert!(numerical.1 <= limit, "the reported error is {:e}", numerical.1);
    for (k, (found, expected)) in numerical.0.into_iter().zip(exact.0).enumerate() {
        close(found, expected, numerical.1 + exact.1 + 1e-13, k);
    }
}

#[track_caller]
fn monte_carlo_is_unbiased<D, K>(data: &Dataset<D>, kernel: &K, exact: ([f64; 4], f64))
where
    D: PredictiveDistribution + Embed,
    K: Kernel<D::Target> + Clone,
{
    for draws in [1, 5] {
        let runs: Vec<_> = (0..600)
            .map(|seed| estimates(data, kernel, MonteCarlo::new().samples(draws).seed(seed)).0)
            .collect();
        for (k, expected) in exact.0.into_iter().enumerate() {
            mean_is(&runs.iter().map(|run| run[k]).collect::<Vec<_>>(), expected, (draws, k));
        }
    }
}

#[test]
fn normal_by_closed_form_quadrature_and_monte_carlo() -> Result<()> {
    let (data, smooth, kinked) = (normals(6, 1), Gaussian::new(1.0)?, Exponential::new(1.0)?);
    let exact = estimates(&data, &smooth, Analytic);
    covers(estimates(&data, &smooth, Automatic), exact, 0.0);
    covers(estimates(&data, &smooth, Quadrature::new()), exact, 2e-8);
    monte_carlo_is_unbiased(&data, &smooth, exact);
    let exact = estimates(&data, &kinked, Analytic);
    covers(estimates(&data, &kinked, Automatic), exact, 0.0);
    covers(estimates(&data, &kinked, Quadrature::new()), exact, 5e-3);
    monte_carlo_is_unbiased(&data, &kinked, exact);
    Ok(())
}

#[test]
fn quadrature_owns_up_when_predictions_are_far_wider_than_the_kernel() -> Result<()> {
    for (seed, length_scale) in (0..40).zip([0.3, 0.1, 0.03, 0.003].into_iter().cycle()) {
        let (data, smooth, kinked) =
            (normals(3, seed), Gaussian::new(length_scale)?, Exponential::new(length_scale)?);
        covers(estimates(&data, &smooth, Quadrature::new()), estimates(&data, &smooth, Analytic), 0.2);
        covers(estimates(&data, &kinked, Quadrature::new()), estimates(&data, &kinked, Analytic), 0.2);
    }
    Ok(())
}

#[test]
fn laplace_by_closed_form_and_quadrature() -> Result<()> {
    let (data, kernel) =
        (simulated(9, 2, |rng| Laplace::new(gauss(rng), rng.random_range(0.5..2.0))), Exponential::new(1.0)?);
    let exact = estimates(&data, &kernel, Analytic);
    covers(estimates(&data, &kernel, Automatic), exact, 0.0);
    covers(estimates(&data, &kernel, Quadrature::new()), exact, 5e-3);
    covers(estimates(&data, &kernel, Quadrature::new().max_nodes(1025)), exact, 3e-4);
    Ok(())
}

#[test]
fn classes_by_closed_form_summation_and_monte_carlo() -> Result<()> {
    let data = categoricals(6, 4, 3);
    let exact = estimates(&data, &White, Analytic);
    covers(estimates(&data, &White, Summation::new()), exact, 1e-14);
    monte_carlo_is_unbiased(&data, &White, exact);
    let (data, kernel) = (coins(9, 4), Exponential::new(2.0)?);
    covers(estimates(&data, &kernel, Summation::new()), estimates(&data, &kernel, Analytic), 1e-14);
    covers(estimates(&data, &kernel, Summation::new()), estimates(&data, &kernel, Automatic), 1e-14);
    Ok(())
}

#[test]
fn counts_by_summation_quadrature_and_monte_carlo() -> Result<()> {
    let data = simulated(6, 5, |rng| NegativeBinomial::new(rng.random_range(0.5..4.0), 0.8));
    let kernel = Gaussian::new(2.0)?;
    let exact = estimates(&data, &kernel, Summation::new());
    covers(estimates(&data, &kernel, Quadrature::new()), exact, 1e-9);
    covers(estimates(&data, &kernel, Summation::new().tail(1e-3)), exact, 4e-3);
    monte_carlo_is_unbiased(&data, &kernel, exact);
    Ok(())
}

#[test]
fn ragged_mixtures_by_closed_form_quadrature_and_monte_carlo() -> Result<()> {
    let (data, kernel) = (simulated(6, 6, |rng| ragged(rng, normal)), Gaussian::new(1.0)?);
    let exact = estimates(&data, &kernel, Analytic);
    covers(estimates(&data, &kernel, Automatic), exact, 0.0);
    covers(estimates(&data, &kernel, Quadrature::new()), exact, 2e-8);
    monte_carlo_is_unbiased(&data, &kernel, exact);
    let data = simulated(6, 7, |rng| ragged(rng, |rng| Poisson::new(rng.random_range(0.0..9.0))));
    covers(estimates(&data, &kernel, Automatic), estimates(&data, &kernel, Summation::new()), 1e-14);
    Ok(())
}

#[test]
fn vectors_by_closed_form_summation_and_monte_carlo() -> Result<()> {
    let (data, kernel) = (simulated(5, 8, |rng| full_normal(2, rng)), Gaussian::new(1.5)?);
    monte_carlo_is_unbiased(&data, &kernel, estimates(&data, &kernel, Automatic));
    let data = simulated(5, 9, |rng| {
        Ensemble::new((0..4).map(|_| vec![gauss(rng), gauss(rng)]).collect::<Vec<_>>())
    });
    monte_carlo_is_unbiased(&data, &kernel, estimates(&data, &kernel, Automatic));
    Ok(())
}

/// The default marginaliser's terms against a double sum over `points(p)`.
fn terms_match<D>(data: &Dataset<D>, kernel: Boxed<f64>, points: &dyn Fn(&D) -> Vec<(f64, f64)>, limit: f64)
where
    D: Univariate + calibrant::marginal::Integrate,
{
    let signed =
        |(p, &y): (&D, &f64)| points(p).into_iter().map(|(z, mass)| (z, -mass)).chain([(y, 1.0)]).collect();
    let rows: Vec<Vec<(f64, f64)>> = data.iter().map(signed).collect();
    let term = |i: usize, j: usize| -> f64 {
        let at = |z: f64| rows[j].iter().map(|(x, weight)| weight * kernel.eval(x, &z)).sum::<f64>();
        rows[i].iter().map(|&(z, weight)| weight * at(z)).sum()
    };
    let on_predictions = Exponential::new(50.0).unwrap().on(LocationSpread);
    let weighted =
        |i: usize, j: usize| on_predictions.eval(&data.predictions()[i], &data.predictions()[j]) * term(i, j);
    let expected = u_statistic(0..data.len(), &weighted);
    let found = Skce::new(TensorProduct::new(on_predictions, kernel)).summary(data).unwrap();
    let error = found.integration_error.unwrap();
    assert!(error <= limit, "{}: the reported error is {error:e}", std::any::type_name::<D>());
    close(found.value, expected, error + 1e-12, std::any::type_name::<D>());
}

#[test]
fn counts_match_a_double_sum_at_small_and_large_means() -> Result<()> {
    fn masses<D: Univariate + Density>(p: &D) -> Vec<(f64, f64)> {
        (0..5000)
            .map(f64::from)
            .map(|k| (k, p.log_density(&k).exp()))
            .filter(|point| point.1 > 1e-17)
            .collect()
    }
    for shape in 0..3 {
        let kernel = |scale: f64| -> Result<Boxed<f64>> {
            Ok(match shape {
                0 => Box::new(Gaussian::new(scale)?),
                1 => Box::new(Exponential::new(scale)?),
                _ => Box::new(Matern::new(scale, 1.5)?),
            })
        };
        terms_match(
            &simulated(12, 1, |rng| Poisson::new(rng.random_range(0.0..9.0))),
            kernel(2.0)?,
            &masses,
            1e-14,
        );
        terms_match(
            &simulated(3, 2, |rng| Poisson::new(rng.random_range(2950.0..3050.0))),
            kernel(40.0)?,
            &masses,
            1e-14,
        );
        terms_match(
            &simulated(3, 3, |rng| NegativeBinomial::new(rng.random_range(1.0..4.0), 0.3)),
            kernel(0.7)?,
            &masses,
            1e-14,
        );
        terms_match(&simulated(9, 4, |rng| Binomial::new(20, rng.random())), kernel(3.0)?, &masses, 1e-14);
        let members =
            |p: &Ensemble| p.members().iter().map(|&z| (z, 1.0 / p.members().len() as f64)).collect();
        let ensemble = |rng: &mut Generator| {
            Ensemble::new((0..rng.random_range(1..9)).map(|_| gauss(rng)).collect::<Vec<_>>())
        };
        terms_match(&simulated(20, 5, ensemble), kernel(1.0)?, &members, 0.0);
    }
    Ok(())
}

#[test]
fn families_without_a_closed_form_match_a_rule_of_another_kind() -> Result<()> {
    /// Tanh-sinh nodes in the level, where the library's are equally spaced normal scores.
    fn nodes<D: Univariate>(p: &D) -> Vec<(f64, f64)> {
        let node = |t: f64| {
            let level = 1.0 / (1.0 + (-3.0 * t.sinh()).exp());
            (p.quantile(level), 3.0 * t.cosh() * level * (1.0 - level) / 100.0)
        };
        (-305..=305).map(|k| node(f64::from(k) / 100.0)).collect()
    }
    let kernel = || -> Boxed<f64> { Box::new(Gaussian::new(1.5).unwrap()) };
    terms_match(&simulated(3, 1, |rng| StudentT::new(gauss(rng), 1.0, 3.0)), kernel(), &nodes, 1e-4);
    terms_match(&simulated(3, 2, |rng| LogNormal::new(0.3 * gauss(rng), 0.6)), kernel(), &nodes, 1e-6);
    terms_match(&simulated(3, 3, |rng| Gamma::new(rng.random_range(0.1..3.0), 1.0)), kernel(), &nodes, 1e-6);
    terms_match(&simulated(3, 4, |rng| Beta::new(0.1, rng.random_range(0.5..3.0))), kernel(), &nodes, 1e-6);
    terms_match(&simulated(3, 5, |rng| Uniform::new(rng.random(), 4.0)), kernel(), &nodes, 1e-6);
    Ok(())
}

#[test]
fn a_mixture_of_identical_components_is_its_component() -> Result<()> {
    fn same<D: Univariate + Density + calibrant::marginal::Integrate>(data: Dataset<D>) -> Result<()> {
        let mixed = distorted(&data, |p| Mixture::new(vec![p.clone(); 3], [0.2, 0.5, 0.3]));
        let skce =
            Skce::new(TensorProduct::new(Exponential::new(2.0)?.on(LocationSpread), Exponential::new(1.0)?));
        close(skce.estimate(&mixed)?, skce.estimate(&data)?, 1e-13, "SKCE");
        close(MeanScore::new(Crps).estimate(&mixed)?, MeanScore::new(Crps).estimate(&data)?, 1e-12, "CRPS");
        let log_loss = MeanScore::new(LogLoss);
        close(log_loss.estimate(&mixed)?, log_loss.estimate(&data)?, 1e-13, "log loss");
        close(mixed.predictions()[0].quantile(0.3), data.predictions()[0].quantile(0.3), 1e-13, "quantile");
        Ok(())
    }
    same(normals(15, 1))?;
    same(simulated(15, 2, |rng| Laplace::new(gauss(rng), 1.0)))?;
    same(simulated(15, 3, |rng| Poisson::new(rng.random_range(0.0..9.0))))
}
