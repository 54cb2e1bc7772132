//! Each family's density, distribution function, quantiles, sampler and CRPS against each other,
//! by independent integration. One known density value anchors the parameters' meaning.

use std::f64::consts::{E, PI, TAU};
use std::fmt::Debug;

use calibrant::Result;
use calibrant::family::{
    Beta, Binomial, Density, Discrete, Gamma, LogNormal, Logistic, NegativeBinomial, StudentT, Uniform,
    Weibull, ZeroModified,
};
use calibrant::nalgebra::{DMatrix, DVector};
use calibrant::prelude::*;

use crate::support::*;

const LEVELS: [f64; 11] = [1e-6, 1e-3, 0.01, 0.04, 0.2, 0.45, 0.5, 0.7, 0.9, 0.96, 0.999];

fn sampler_fits<D: Univariate + Debug>(p: &D) {
    let mut rng = Generator::new(1);
    uniform((0..3000).map(|_| p.pit(p.sample(&mut rng), &mut rng)).collect(), p);
}

/// ∫ (F − 1{y ≤ x})² over all but 10⁻¹³ of each tail.
fn crps_by_integration<D: Univariate>(p: &D, y: f64, kinks: &[f64]) -> f64 {
    let tails = (1..14).map(|k| 10f64.powi(-k)).flat_map(|level| [level, 1.0 - level]);
    let mut breaks: Vec<f64> = tails.chain(LEVELS).map(|level| p.quantile(level)).collect();
    breaks.extend(kinks.iter().chain([&y]));
    integral(&breaks, &|x| (p.cdf(x) - f64::from(y <= x)).powi(2))
}

fn continuous<D: Univariate + Density + Debug>(p: D, kinks: &[f64], tolerance: f64) {
    let quantiles = LEVELS.map(|level| p.quantile(level));
    for (level, quantile) in LEVELS.into_iter().zip(quantiles) {
        close(p.cdf(quantile), level, 1e-8 * level, (&p, "quantile"));
    }
    for (levels, ends) in LEVELS.windows(2).zip(quantiles.windows(2)) {
        // Steps of a factor 100 follow a density that is singular at 0.
        let steps = (1..40).map(|k| ends[1] / 100f64.powi(k));
        let inside = kinks.iter().copied().chain(steps).filter(|&x| ends[0] < x && x < ends[1]);
        let mass =
            integral(&inside.chain(ends.iter().copied()).collect::<Vec<_>>(), &|x| p.log_density(&x).exp());
        close(mass, levels[1] - levels[0], 1e-8, (&p, "density", levels));
    }
    let width = quantiles[10] - quantiles[2];
    for y in [quantiles[0] - width, quantiles[2], quantiles[6], quantiles[8], quantiles[10] + width] {
        let expected = crps_by_integration(&p, y, kinks);
        close(p.crps(y), expected, tolerance * expected, (&p, "CRPS", y));
    }
    sampler_fits(&p);
}

#[test]
fn weibull_and_logistic() -> Result<()> {
    continuous(Logistic::new(-2.0, 0.3)?, &[], 1e-10);
    for (shape, scale) in [(0.6, 2.0), (1.0, 0.5), (3.5, 40.0), (900.0, 1.0)] {
        continuous(Weibull::new(shape, scale)?, &[], 1e-9);
    }
    close(Weibull::new(2.0, 3.0)?.log_density(&3.0).exp(), 2.0 / (3.0 * E), 1e-15, "Weibull");
    close(Logistic::new(1.0, 2.0)?.log_density(&1.0).exp(), 0.125, 1e-15, "logistic");
    Ok(())
}

#[test]
fn means_and_standard_deviations_are_those_of_the_quantiles() -> Result<()> {
    fn check<D: Univariate + Debug>(p: D) {
        let nodes = p.nodes(401);
        let mean: f64 = nodes.iter().map(|(y, weight)| weight * y).sum();
        let sd = nodes.iter().map(|(y, weight)| weight * (y - mean).powi(2)).sum::<f64>().sqrt();
        let found = p.mean_and_sd().unwrap();
        close(found.0, mean, 2e-4 * sd, &p);
        close(found.1, sd, 2e-4 * sd, &p);
    }
    check(Weibull::new(0.8, 3.0)?);
    check(Logistic::new(1.0, 2.0)?);
    check(Laplace::new(1.0, 2.0)?);
    check(StudentT::new(1.0, 2.0, 6.0)?);
    check(LogNormal::new(0.3, 0.7)?);
    check(Gamma::new(1.5, 2.0)?);
    check(Beta::new(2.0, 5.0)?);
    check(Uniform::new(1.0, 4.0)?);
    check(Poisson::new(2.5)?);
    check(NegativeBinomial::new(2.5, 0.7)?);
    check(Binomial::new(12, 0.3)?);
    check(Mixture::new([Normal::new(0.0, 1.0)?, Normal::new(2.0, 0.8)?], [0.3, 0.7])?);
    assert_eq!(StudentT::new(0.0, 1.0, 2.0)?.mean_and_sd(), None);
    Ok(())
}

#[test]
fn normal_laplace_and_uniform() -> Result<()> {
    continuous(Normal::new(1.0, 2.0)?, &[], 1e-10);
    continuous(Normal::new(-5000.0, 0.3)?, &[], 1e-10);
    continuous(Laplace::new(-1.0, 0.4)?, &[], 1e-10);
    continuous(Uniform::new(0.0, 3.0)?, &[], 1e-10);
    Ok(())
}

#[test]
fn student_t_from_heavy_tails_to_the_normal_limit() -> Result<()> {
    for df in [1.0 + 1e-12, 1.0 + 1e-7, 1.001, 1.5, 2.0, 4.0, 29.0, 300.0, 1e5, 3e6, 1e9, 1e12] {
        continuous(StudentT::new(1.0, 2.0, df)?, &[], 1e-8);
    }
    let cauchy = StudentT::new(0.0, 1.0, 1.0)?;
    close(cauchy.cdf(3.0), 0.5 + 3f64.atan() / PI, 1e-14, "Cauchy");
    sampler_fits(&StudentT::new(0.0, 1.0, 0.5)?);
    Ok(())
}

#[test]
fn student_t_has_a_finite_crps_without_a_mean() -> Result<()> {
    for (df, y) in [(1.0, 0.0), (1.0 - 1e-6, 2.0), (0.9, -3.0), (0.75, 0.5)] {
        let p = StudentT::new(0.0, 1.0, df)?;
        // Each side of ∫ (F − 1{y ≤ x})² dx is a lower tail, by symmetry; x = y − eˢ.
        let side = |y: f64| {
            (-4000..8000)
                .map(|k| (f64::from(k) / 100.0).exp())
                .map(|e| p.cdf(y - e).powi(2) * e / 100.0)
                .sum::<f64>()
        };
        close(p.crps(y), side(y) + side(-y), 1e-8, "CRPS");
    }
    assert_eq!(StudentT::new(0.0, 1.0, 0.5)?.crps(0.0), f64::INFINITY);
    Ok(())
}

#[test]
fn log_normal_and_gamma_with_small_and_large_shapes() -> Result<()> {
    for (mean, sd) in [(0.0, 1.0), (8.0, 0.01), (-3.0, 2.5)] {
        continuous(LogNormal::new(mean, sd)?, &[], 1e-9);
    }
    for (shape, scale) in [(0.1, 1.0), (0.7, 1e4), (1.0, 2.0), (6.0, 0.01), (5000.0, 1.0)] {
        continuous(Gamma::new(shape, scale)?, &[], 1e-9);
    }
    // Half of these draws underflow to 0.
    sampler_fits(&Gamma::new(1e-3, 1.0)?);
    Ok(())
}

#[test]
fn beta_with_small_and_large_shapes() -> Result<()> {
    for (a, b) in [(0.1, 0.9), (0.5, 0.5), (1.0, 1.0), (2.0, 5.0), (3e4, 5e4), (2.0, 1e5)] {
        continuous(Beta::new(a, b)?, &[], 1e-9);
    }
    // A sixth of these draws round to 1.
    sampler_fits(&Beta::new(2.0, 0.05)?);
    Ok(())
}

#[test]
fn a_gammas_nodes_give_its_laplace_transform() -> Result<()> {
    for shape in [0.3, 0.5, 1.0, 6.0, 5000.0, 1e7] {
        let nodes = Gamma::new(shape, 1.0 / shape)?.nodes(129);
        let found = nodes.iter().map(|(y, weight)| weight * (-y).exp()).sum();
        close(found, (-shape * shape.recip().ln_1p()).exp(), 1e-9, shape);
    }
    Ok(())
}

#[test]
fn continuous_mixtures() -> Result<()> {
    continuous(Mixture::new([Normal::new(-3.0, 0.5)?, Normal::new(1.0, 2.0)?], [3.0, 7.0])?, &[], 1e-10);
    // Their CRPS is integrated numerically, across the components' kinks.
    continuous(
        Mixture::new([Laplace::new(-1.0, 0.5)?, Laplace::new(1.0, 2.0)?], [3.0, 7.0])?,
        &[-1.0, 1.0],
        1e-8,
    );
    continuous(Mixture::equal([Uniform::new(0.0, 2.0)?, Uniform::new(1.0, 5.0)?])?, &[1.0, 2.0], 1e-8);
    continuous(Mixture::equal([Gamma::new(0.5, 4.0)?, Gamma::new(9.0, 1.0)?])?, &[], 1e-8);
    continuous(Mixture::equal([StudentT::new(0.0, 1.0, 1.5)?, StudentT::new(4.0, 0.8, 9.0)?])?, &[], 1e-8);
    Ok(())
}

#[test]
fn parameters_mean_what_the_docs_say() -> Result<()> {
    let cases = [
        (Normal::new(1.0, 2.0)?.log_density(&3.0), (-0.5f64).exp() / (2.0 * TAU.sqrt())),
        (Laplace::new(1.0, 2.0)?.log_density(&3.0), 0.25 / E),
        (StudentT::new(1.0, 2.0, 2.0)?.log_density(&3.0), 0.5 / 3f64.powf(1.5)),
        (LogNormal::new(1.0, 2.0)?.log_density(&E), 1.0 / (2.0 * E * TAU.sqrt())),
        (Gamma::new(3.0, 2.0)?.log_density(&2.0), 0.25 / E),
        (Beta::new(2.0, 3.0)?.log_density(&0.25), 12.0 * 0.25 * 0.5625),
        (Uniform::new(1.0, 5.0)?.log_density(&2.0), 0.25),
        (Poisson::new(2.0)?.log_density(&3.0), 8.0 / 6.0 / (E * E)),
        (NegativeBinomial::new(6.0, 2.0)?.log_density(&1.0), 2.0 * 0.0625 * 0.75),
        (Binomial::new(4, 0.25)?.log_density(&1.0), 27.0 / 64.0),
        (Bernoulli::new(0.25)?.log_density(&false), 0.75),
        (Categorical::from_logits(&[0.0, 3f64.ln()])?.log_density(&1), 0.75),
    ];
    for (case, (logarithm, expected)) in cases.into_iter().enumerate() {
        close(logarithm.exp(), expected, 1e-14, case);
    }
    Ok(())
}

/// `mass` comes from the textbook formula, and is negligible past `last`.
fn counts<D: Univariate + Density + Discrete + Debug>(p: D, last: u32, mass: impl Fn(f64) -> f64) {
    let masses: Vec<f64> = (0..=last).map(|k| mass(k.into())).collect();
    let running = |sum: &mut f64, mass: &f64| {
        *sum += mass;
        Some(*sum)
    };
    let cdf: Vec<f64> = masses.iter().scan(0.0, running).collect();
    for level in [1e-6, 0.013, 0.21, 0.52, 0.91, 0.9991] {
        let k = cdf.partition_point(|&cdf| cdf < level);
        let y = k as f64;
        assert_eq!(p.quantile(level), y, "{p:?} at {level}");
        close(p.log_density(&y), masses[k].ln(), 1e-9, (&p, "mass"));
        close(p.cdf(y), cdf[k], 1e-9, (&p, "cdf"));
        close(p.cdf(y + 0.5), cdf[k], 1e-9, (&p, "cdf between counts"));
        close(p.cdf_below(y), cdf[k] - masses[k], 1e-9, (&p, "cdf below"));
        let crps: f64 = cdf.iter().enumerate().map(|(x, cdf)| (cdf - f64::from(k <= x)).powi(2)).sum();
        close(p.crps(y), crps, 1e-8 * crps, (&p, "CRPS"));
    }
    let average: f64 = masses.iter().zip(0..).map(|(mass, k)| mass * f64::from(k)).sum();
    let square: f64 = masses.iter().zip(0..).map(|(mass, k)| mass * (f64::from(k) - average).powi(2)).sum();
    close(p.location(), average, 1e-8 * average, (&p, "location"));
    close(p.spread(), square.sqrt(), 1e-8 * square.sqrt(), (&p, "spread"));
    assert!(p.support(1e-4).iter().map(|point| point.1).sum::<f64>() >= 1.0 - 1e-4);
    assert_eq!((p.cdf(-0.5), p.cdf(1e50)), (0.0, 1.0));
    sampler_fits(&p);
}

fn poisson_mass(mean: f64, k: f64) -> f64 {
    (k * mean.ln() - mean - libm::lgamma(k + 1.0)).exp()
}

#[test]
fn poisson_from_zero_to_thousands() -> Result<()> {
    counts(Poisson::new(0.0)?, 3, |k| f64::from(k == 0.0));
    for mean in [0.02, 1.0, 4.5, 13.0, 800.0, 5000.0] {
        counts(Poisson::new(mean)?, 6000, |k| poisson_mass(mean, k));
    }
    let mixture = Mixture::new([Poisson::new(0.5)?, Poisson::new(20.0)?], [0.3, 0.7])?;
    counts(mixture, 200, |k| 0.3 * poisson_mass(0.5, k) + 0.7 * poisson_mass(20.0, k));
    Ok(())
}

#[test]
fn negative_binomial_with_sizes_below_one_and_means_in_the_thousands() -> Result<()> {
    for (mean, size) in
        [(3.0, 0.05), (3.0, 0.7), (4.0, 1.0), (4.0, 5.0), (3000.0, 40.0), (2000.0, 0.6), (5.0, 1e4)]
    {
        let (q, ln_gamma) = (mean / (mean + size), libm::lgamma);
        let choose = |k: f64| ln_gamma(k + size) - ln_gamma(size) - ln_gamma(k + 1.0);
        let mass = |k: f64| (choose(k) + k * f64::ln(q) + size * (1.0 - q).ln()).exp();
        counts(NegativeBinomial::new(mean, size)?, 130_000, mass);
    }
    close(NegativeBinomial::new(4.0, 1e30)?.cdf(3.0), Poisson::new(4.0)?.cdf(3.0), 1e-14, "Poisson limit");
    Ok(())
}

#[test]
fn binomial_including_certain_outcomes() -> Result<()> {
    counts(Binomial::new(5, 1.0)?, 5, |k| f64::from(k == 5.0));
    counts(Binomial::new(5, 0.0)?, 5, |k| f64::from(k == 0.0));
    counts(Binomial::new(0, 0.4)?, 1, |k| f64::from(k == 0.0));
    for (trials, p) in [(1, 0.3), (12, 0.95), (9000, 0.4)] {
        let (n, factorial) = (f64::from(trials), |k: f64| libm::lgamma(k + 1.0));
        let choose = |k: f64| factorial(n) - factorial(k) - factorial(n - k);
        let mass = |k: f64| (choose(k) + k * f64::ln(p) + (n - k) * (1.0 - p).ln()).exp();
        counts(Binomial::new(trials.into(), p)?, trials, mass);
    }
    Ok(())
}

#[test]
fn zero_inflated_and_hurdle_counts() -> Result<()> {
    for (mean, zero) in [(1e-7, 0.5), (0.004, 0.0), (0.3, 0.1), (4.5, 0.0), (4.5, 0.97), (800.0, 0.3)] {
        let (inner, mass) = (Poisson::new(mean)?, |k: f64| poisson_mass(mean, k));
        counts(ZeroModified::inflated(inner, zero)?, 2000, |k| {
            zero * f64::from(k == 0.0) + (1.0 - zero) * mass(k)
        });
        let positive: f64 = (1..2000).map(|k| mass(k.into())).sum();
        let hurdle = |k: f64| if k == 0.0 { zero } else { (1.0 - zero) * mass(k) / positive };
        counts(ZeroModified::hurdle(inner, zero)?, 2000, hurdle);
    }
    // As its size vanishes, the truncated negative binomial becomes the logarithmic distribution.
    let logarithmic = |k: f64| if k == 0.0 { 0.0 } else { 0.75f64.powf(k) / k / 4f64.ln() };
    let limit = ZeroModified::hurdle(NegativeBinomial::new(3e-9, 1e-9)?, 0.0)?;
    close(limit.cdf(2.0), logarithmic(1.0) + logarithmic(2.0), 1e-8, "logarithmic");
    let mixture = Mixture::new([Poisson::new(20.0)?, Poisson::new(0.5)?], [0.7, 0.3])?;
    let mixed = |k: f64| 0.3 * poisson_mass(0.5, k) + 0.7 * poisson_mass(20.0, k);
    counts(ZeroModified::inflated(mixture, 0.2)?, 200, |k| 0.2 * f64::from(k == 0.0) + 0.8 * mixed(k));
    counts(ZeroModified::hurdle(Binomial::new(5, 1.0)?, 0.4)?, 5, |k| {
        [0.4, 0.0, 0.0, 0.0, 0.0, 0.6][k as usize]
    });
    counts(ZeroModified::hurdle(Poisson::new(0.0)?, 1.0)?, 3, |k| f64::from(k == 0.0));
    counts(ZeroModified::inflated(Poisson::new(3.0)?, 1.0)?, 3, |k| f64::from(k == 0.0));
    assert_eq!(ZeroModified::inflated(Poisson::new(5000.0)?, 0.0)?.log_density(&0.0), -5000.0);
    assert!(ZeroModified::hurdle(Poisson::new(0.0)?, 0.5).is_err());
    assert!(ZeroModified::inflated(Poisson::new(1.0)?, 1.5).is_err());
    Ok(())
}

#[test]
fn an_ensemble_is_the_empirical_law_of_its_members() -> Result<()> {
    let members = [3.0, -1.0, 0.5, 3.0, 7.0];
    let p = Ensemble::new(members)?;
    assert_eq!((p.cdf(3.0), p.cdf_below(3.0), p.quantile(0.4), p.quantile(0.41)), (0.8, 0.4, 0.5, 3.0));
    let from = |y: f64| mean(members.map(|z| (z - y).abs()));
    for y in [-4.0, 0.5, 2.0, 3.0, 9.0] {
        close(p.crps(y), from(y) - 0.5 * mean(members.map(from)), 1e-14, y);
    }
    sampler_fits(&p);
    Ok(())
}

#[test]
fn a_normal_without_spread_is_a_point_mass() -> Result<()> {
    let p = Normal::new(2.0, 0.0)?;
    assert_eq!((p.cdf(2.0), p.cdf_below(2.0), p.quantile(0.1), p.crps(5.0)), (1.0, 0.0, 2.0, 3.0));
    sampler_fits(&p);
    Ok(())
}

#[test]
fn a_family_with_only_cdf_and_quantile_gets_the_right_crps() -> Result<()> {
    #[derive(Clone)]
    struct Plain(Gamma);
    impl PredictiveDistribution for Plain {
        type Target = f64;
        fn sample(&self, rng: &mut Generator) -> f64 {
            self.0.sample(rng)
        }
    }
    impl Univariate for Plain {
        fn cdf(&self, y: f64) -> f64 {
            self.0.cdf(y)
        }
        fn quantile(&self, level: f64) -> f64 {
            self.0.quantile(level)
        }
    }
    let gamma = Gamma::new(2.5, 3.0)?;
    for y in [-2.0, 0.01, 6.0, 40.0, 500.0] {
        close(Plain(gamma).crps(y), gamma.crps(y), 1e-8, y);
    }
    Ok(())
}

#[test]
fn multivariate_normal_density_and_sampler() -> Result<()> {
    let covariance = DMatrix::from_row_slice(3, 3, &[2.0, 0.6, -0.4, 0.6, 1.0, 0.3, -0.4, 0.3, 3.0]);
    let (centre, y) = ([1.0, -2.0, 0.5], vec![0.3, -1.0, 2.0]);
    let p = MvNormal::full(&centre, &covariance)?;
    let gap = DVector::from_fn(3, |k, _| y[k] - centre[k]);
    let square = gap.dot(&(covariance.clone().try_inverse().unwrap() * &gap));
    close(
        p.log_density(&y),
        -0.5 * (square + 3.0 * TAU.ln() + covariance.determinant().ln()),
        1e-13,
        "density",
    );
    let mut rng = Generator::new(2);
    let draws: Vec<_> = (0..20_000).map(|_| p.sample(&mut rng)).collect();
    for (i, j) in (0..3).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        close(p.covariance()[(i, j)], covariance[(i, j)], 1e-14, (i, j));
        let products: Vec<f64> = draws.iter().map(|z| (z[i] - centre[i]) * (z[j] - centre[j])).collect();
        mean_is(&products, covariance[(i, j)], (i, j));
    }
    assert_eq!(
        MvNormal::isotropic(&centre, 2.0)?,
        MvNormal::full(&centre, &(DMatrix::identity(3, 3) * 4.0))?
    );
    Ok(())
}

#[test]
fn class_samplers_follow_their_probabilities() -> Result<()> {
    let (p, mut rng) = (Categorical::new(vec![0.2, 0.0, 0.79, 0.0])?, Generator::new(3));
    let draws: Vec<usize> = (0..20_000).map(|_| p.sample(&mut rng)).collect();
    for class in 0..4 {
        share_is(draws.iter().filter(|&&y| y == class).count(), 20_000, p.probability(class) / 0.99, class);
    }
    let coin = Bernoulli::from_logit(1.0)?;
    share_is((0..20_000).filter(|_| coin.sample(&mut rng)).count(), 20_000, E / (1.0 + E), "coin");
    Ok(())
}
