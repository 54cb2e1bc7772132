//! How often the exact test and the papers' bootstrap test reject at level 0.05, on calibrated
//! and on miscalibrated data. It prints the tables of `docs/simulations.md`.

use calibrant::family::{Gamma, NegativeBinomial, StudentT};
use calibrant::nalgebra::DMatrix;
use calibrant::pair::DefaultKernel;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::StandardNormal;
use calibrant::{Result, marginal::Integrate};
use clap::Parser;
use rayon::prelude::*;

/// Measures the level and the power of the exact test.
#[derive(Parser)]
struct Options {
    /// Data sets per scenario.
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// Runs only the scenarios whose name contains this.
    #[arg(long, default_value = "")]
    only: String,
}

type Rng<'r> = &'r mut Generator;
/// From the number of a run to the p-values of the two tests.
type Trial = Box<dyn Fn(u64) -> Result<[f64; 2]> + Sync>;

struct Scenario {
    name: &'static str,
    rows: usize,
    trial: Trial,
}

/// `row` gives one prediction with its outcome.
fn scenario<D: Testable + DefaultKernel + Integrate + 'static>(
    name: &'static str,
    rows: usize,
    row: impl Fn(Rng) -> Result<(D, D::Target)> + Sync + 'static,
) -> Scenario {
    // A seed from the name keeps scenarios independent of each other and of their order.
    let seed = name.bytes().fold(rows as u64, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
    let trial = move |run: u64| {
        let mut rng = Generator::stream(seed, run);
        let (predictions, outcomes): (Vec<_>, Vec<_>) =
            (0..rows).map(|_| row(&mut rng)).collect::<Result<_>>()?;
        // The tests keep their default seed, as they do for users.
        let data = Dataset::new(predictions, outcomes)?;
        let bootstrap = BootstrapTest::new(TensorProduct::for_data(&data)?).run(&data)?;
        Ok([ExactTest::new().run(&data)?.p_value, bootstrap.p_value])
    };
    Scenario { name, rows, trial: Box::new(trial) }
}

fn calibrated<D: PredictiveDistribution>(prediction: D, rng: Rng) -> Result<(D, D::Target)> {
    let outcome = prediction.sample(rng);
    Ok((prediction, outcome))
}

fn gauss(rng: Rng) -> f64 {
    rng.sample(StandardNormal)
}

fn dirichlet(classes: usize, alpha: f64, rng: Rng) -> Result<Categorical<'static>> {
    let gamma = Gamma::new(alpha, 1.0)?;
    Categorical::from_weights(&(0..classes).map(|_| gamma.sample(rng)).collect::<Vec<_>>())
}

/// A Dirichlet prediction, whose class c really has the weight `truth(p, c)`.
fn classes(
    count: usize,
    alpha: f64,
    truth: impl Fn(&[f64], usize) -> f64,
) -> impl Fn(Rng) -> Result<(Categorical<'static>, usize)> {
    move |rng| {
        let p = dirichlet(count, alpha, rng)?;
        let weights: Vec<f64> = (0..count).map(|class| truth(p.probabilities(), class)).collect();
        Ok((p, Categorical::from_weights(&weights)?.sample(rng)))
    }
}

/// A uniform probability p, of an event whose real chance is `truth(p)`.
fn binary(truth: impl Fn(f64) -> f64) -> impl Fn(Rng) -> Result<(Bernoulli, bool)> {
    move |rng| {
        let p = rng.random();
        Ok((Bernoulli::new(p)?, rng.random::<f64>() < truth(p)))
    }
}

/// N(m, sd²) for a standard normal m, whose real error is `error(m, rng)`.
fn normal(sd: f64, error: impl Fn(f64, Rng) -> f64) -> impl Fn(Rng) -> Result<(Normal, f64)> {
    move |rng| {
        let m = gauss(rng);
        Ok((Normal::new(m, sd)?, m + error(m, rng)))
    }
}

/// Ten members with standard deviation `sd`, where the outcome's is 1.
fn ensemble(sd: f64) -> impl Fn(Rng) -> Result<(Ensemble, f64)> {
    move |rng| {
        let m = gauss(rng);
        Ok((Ensemble::new((0..10).map(|_| m + sd * gauss(rng)).collect::<Vec<_>>())?, m + gauss(rng)))
    }
}

fn bimodal(m: f64, weight: f64) -> Result<Mixture<Normal>> {
    Mixture::new([Normal::new(m - 2.0, 0.7)?, Normal::new(m + 2.0, 1.0)?], [weight, 1.0 - weight])
}

fn correlated(mean: &[f64], correlation: f64) -> Result<MvNormal> {
    MvNormal::full(
        mean,
        &DMatrix::from_fn(mean.len(), mean.len(), |i, j| if i == j { 1.0 } else { correlation }),
    )
}

fn rate_near_four(rng: Rng) -> f64 {
    4.0 * (0.3 * gauss(rng) - 0.045).exp()
}

fn level() -> Vec<Scenario> {
    vec![
        scenario("10 classes", 20, classes(10, 0.1, |p, c| p[c])),
        scenario("10 classes", 250, classes(10, 0.1, |p, c| p[c])),
        scenario("10 classes, very confident (top class 0.99)", 250, |rng| {
            let mut logits: Vec<f64> = (0..10).map(|_| gauss(rng)).collect();
            logits[rng.random_range(0..10)] += 8.0;
            calibrated(Categorical::from_logits(&logits)?, rng)
        }),
        scenario("Binary, heavy ties: p is 0.1, 0.5 or 0.9", 100, |rng| {
            calibrated(Bernoulli::new([0.1, 0.5, 0.9][rng.random_range(0..3)])?, rng)
        }),
        scenario("Binary, all tied: p is 0.5", 20, |rng| calibrated(Bernoulli::new(0.5)?, rng)),
        scenario("Normal", 20, normal(1.0, |_, rng| gauss(rng))),
        scenario("Normal, varying spread", 250, |rng| {
            calibrated(Normal::new(gauss(rng), (0.5 * gauss(rng)).exp())?, rng)
        }),
        scenario("Poisson, mean about 4", 100, |rng| calibrated(Poisson::new(rate_near_four(rng))?, rng)),
        scenario("Negative binomial, size 0.5, mostly zeros", 50, |rng| {
            calibrated(NegativeBinomial::new(0.1 * rate_near_four(rng), 0.5)?, rng)
        }),
        scenario("Poisson, mean about 0.05", 150, |rng| {
            calibrated(Poisson::new(rate_near_four(rng) / 80.0)?, rng)
        }),
        scenario("Rain, 10 members, 80% dry", 150, |rng| {
            let wet = rng.random_range(0.0..0.4);
            let mut day = || f64::from(rng.random_bool(wet)) * (10.0 * gauss(rng).exp()).round();
            Ok((Ensemble::new([(); 10].map(|()| day()))?, day()))
        }),
        scenario("Mixture of two normals", 100, |rng| calibrated(bimodal(gauss(rng), rng.random())?, rng)),
        scenario("Normal in 3 dimensions, diagonal", 50, |rng| {
            calibrated(MvNormal::diagonal(&[gauss(rng), gauss(rng), 0.0], &[1.0, 2.0, 30.0])?, rng)
        }),
        scenario("Normal in 2 dimensions, correlated", 30, |rng| {
            calibrated(correlated(&[gauss(rng), gauss(rng)], rng.random_range(-0.9..0.9))?, rng)
        }),
        scenario("Ensemble of 10 members", 100, ensemble(1.0)),
        scenario("Ensemble of 10 members in 2 dimensions", 30, |rng| {
            let truth = correlated(&[gauss(rng), gauss(rng)], 0.6)?;
            Ok((Ensemble::new((0..10).map(|_| truth.sample(rng)).collect::<Vec<_>>())?, truth.sample(rng)))
        }),
    ]
}

/// The faults that the test is required to find.
fn required_power() -> Vec<Scenario> {
    vec![
        scenario(
            "10 classes, overconfident: truth ∝ p^(1/1.3)",
            250,
            classes(10, 0.1, |p, c| p[c].powf(1.0 / 1.3)),
        ),
        scenario(
            "10 classes, underconfident: truth ∝ p^(1/0.7)",
            250,
            classes(10, 0.1, |p, c| p[c].powf(1.0 / 0.7)),
        ),
        scenario(
            "10 classes, one class's odds tripled",
            250,
            classes(10, 0.1, |p, c| if c == 0 { 3.0 * p[c] } else { p[c] }),
        ),
        scenario("N(m, 1) predicted as N(2m, 2), whose PIT is uniform", 250, |rng| {
            let m = gauss(rng);
            Ok((Normal::new(2.0 * m, 2f64.sqrt())?, m + gauss(rng)))
        }),
        scenario(
            "Normal, standard deviations 0.8 times the true ones",
            250,
            normal(0.8, |_, rng| gauss(rng)),
        ),
        scenario("Negative binomial of size 5 predicted as Poisson", 250, |rng| {
            let mean = rate_near_four(rng);
            Ok((Poisson::new(mean)?, NegativeBinomial::new(mean, 5.0)?.sample(rng)))
        }),
    ]
}

/// Faults of other kinds, which show whether the test is fitted to the required ones.
fn further_power() -> Vec<Scenario> {
    vec![
        scenario("10 classes, 3% of labels random", 250, classes(10, 0.1, |p, c| 0.97 * p[c] + 0.003)),
        scenario(
            "10 classes, two confused in 30% of their rows",
            250,
            classes(10, 0.1, |p, c| if c < 2 { 0.7 * p[c] + 0.3 * p[1 - c] } else { p[c] }),
        ),
        scenario(
            "10 classes, the odds of five doubled",
            250,
            classes(10, 0.1, |p, c| if c < 5 { 2.0 * p[c] } else { p[c] }),
        ),
        scenario(
            "100 classes, overconfident: truth ∝ p^(1/1.2)",
            250,
            classes(100, 0.02, |p, c| p[c].powf(1.0 / 1.2)),
        ),
        scenario(
            "3 classes, each gives 25% to the next",
            250,
            classes(3, 1.0, |p, c| 0.75 * p[c] + 0.25 * p[(c + 2) % 3]),
        ),
        scenario("Binary, odds 1.6 times as high", 250, binary(|p| 1.6 * p / (1.0 + 0.6 * p))),
        scenario(
            "Binary, truth p + 0.15·sin(4πp)",
            250,
            binary(|p| p + 0.15 * (4.0 * std::f64::consts::PI * p).sin()),
        ),
        scenario("Normal, biased by 0.2 standard deviations", 250, normal(1.0, |_, rng| 0.2 + gauss(rng))),
        scenario(
            "Normal, a quadratic term missed",
            250,
            normal(1.0, |m, rng| 0.2 * (m * m - 1.0) + gauss(rng)),
        ),
        scenario(
            "Normal, true spread grows with the mean",
            250,
            normal(1.0, |m, rng| (0.2 * m - 0.04).exp() * gauss(rng)),
        ),
        scenario("Student t (ν = 4) predicted as normal of its variance", 250, |rng| {
            let m = gauss(rng);
            Ok((Normal::new(m, 2f64.sqrt())?, StudentT::new(m, 1.0, 4.0)?.sample(rng)))
        }),
        scenario("Gamma (shape 6) predicted as normal of its variance", 250, |rng| {
            let m = gauss(rng);
            Ok((Normal::new(m + 6.0, 6f64.sqrt())?, m + Gamma::new(6.0, 1.0)?.sample(rng)))
        }),
        scenario("Poisson, 5% of counts replaced by 0", 250, |rng| {
            let (p, y) = calibrated(Poisson::new(rate_near_four(rng))?, rng)?;
            Ok((p, if rng.random::<f64>() < 0.05 { 0.0 } else { y }))
        }),
        scenario("Mixture, weights 0.62 and 0.38 predicted as equal", 250, |rng| {
            let m = gauss(rng);
            Ok((bimodal(m, 0.5)?, bimodal(m, 0.62)?.sample(rng)))
        }),
        scenario("2 dimensions, a correlation of 0.25 missed", 250, |rng| {
            let mean = [gauss(rng), gauss(rng)];
            Ok((MvNormal::isotropic(&mean, 1.0)?, correlated(&mean, 0.25)?.sample(rng)))
        }),
        scenario("Ensemble of 10 members, spread 0.8 times the true one", 250, ensemble(0.8)),
    ]
}

fn main() -> Result<()> {
    let Options { runs, only } = Options::parse();
    let error = (0.05 * 0.95 / runs as f64).sqrt();
    println!("Share of {runs} runs with p ≤ 0.05. A share near 0.05 has the standard error {error:.3}.");
    let tables =
        [("Calibrated", level()), ("Required fault", required_power()), ("Further fault", further_power())];
    for (heading, scenarios) in tables {
        println!("\n| {heading} | Rows | Exact test | Bootstrap test |\n|---|--:|--:|--:|");
        for Scenario { name, rows, trial } in
            scenarios.iter().filter(|scenario| scenario.name.contains(&only))
        {
            let p_values = (0..runs).into_par_iter().map(trial).collect::<Result<Vec<_>>>()?;
            let [exact, bootstrap] =
                [0, 1].map(|test| p_values.iter().filter(|p| p[test] <= 0.05).count() as f64 / runs as f64);
            println!("| {name} | {rows} | {exact:.3} | {bootstrap:.3} |");
        }
    }
    Ok(())
}
