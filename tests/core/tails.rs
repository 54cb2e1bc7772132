//! Log losses far in the tails, where probabilities underflow or round to 1. `tails.py` computed the table.

use calibrant::Result;
use calibrant::family::{
    Beta, Binomial, Density, Gamma, LogNormal, Logistic, NegativeBinomial, StudentT, Uniform, Weibull,
    ZeroModified,
};
use calibrant::lens::{CalibrationLens, Confidence, Groups, Interval, OneVsRest, Partition, TopK};
use calibrant::prelude::*;

use crate::support::*;

#[track_caller]
fn agrees(found: f64, expected: f64, what: impl std::fmt::Debug) {
    close(found, expected, 1e-9 * expected.abs().clamp(1.0, 1e9), what);
}

/// The log probability that the lens gives to what it sees of this outcome.
fn through<D: PredictiveDistribution, L: CalibrationLens<D, Induced: Density>>(
    lens: L,
    p: &D,
    y: D::Target,
) -> Result<f64> {
    Ok(-MeanScore::new(LogLoss).estimate(&Dataset::new([p.clone()], [y])?.through(lens)?)?)
}

fn check(p: impl Univariate, y: f64, [lower, upper]: [f64; 2], line: &str) -> Result<()> {
    agrees(p.log_cdf(y), lower, line);
    agrees(-p.cumulative_hazard(y), upper, line);
    let event = Interval::at_most(y)?.prediction(&p)?;
    let rest = Interval::new(y, f64::INFINITY)?.prediction(&p)?;
    let cells = Partition::new([y])?.prediction(&p)?;
    for (class, expected) in [lower, upper].into_iter().enumerate() {
        agrees(event.log_density(&(class == 0)), expected, line);
        agrees(rest.log_density(&(class == 1)), expected, line);
        agrees(cells.log_density(&class), expected, line);
    }
    Ok(())
}

#[test]
fn both_tails_of_every_family_match_a_computation_in_high_precision() -> Result<()> {
    let numbers = |text: &str, gap: char| text.split(gap).map(|x| x.parse().unwrap()).collect::<Vec<f64>>();
    for line in include_str!("tails.csv").lines().skip(1) {
        let fields: Vec<&str> = line.splitn(3, ',').collect();
        let p = numbers(fields[1], ' ');
        let [y, expected @ ..]: [f64; 3] = numbers(fields[2], ',').try_into().unwrap();
        match fields[0] {
            "normal" => check(Normal::new(p[0], p[1])?, y, expected, line),
            "laplace" => check(Laplace::new(p[0], p[1])?, y, expected, line),
            "logistic" => check(Logistic::new(p[0], p[1])?, y, expected, line),
            "student" => check(StudentT::new(0.0, 1.0, p[0])?, y, expected, line),
            "lognormal" => check(LogNormal::new(p[0], p[1])?, y, expected, line),
            "gamma" => check(Gamma::new(p[0], p[1])?, y, expected, line),
            "weibull" => check(Weibull::new(p[0], p[1])?, y, expected, line),
            "beta" => check(Beta::new(p[0], p[1])?, y, expected, line),
            "poisson" => check(Poisson::new(p[0])?, y, expected, line),
            "negative_binomial" => check(NegativeBinomial::new(p[0], p[1])?, y, expected, line),
            "binomial" => check(Binomial::new(p[0] as u64, p[1])?, y, expected, line),
            other => panic!("no family is called {other}"),
        }?;
    }
    Ok(())
}

#[test]
fn far_intervals_and_gaps_have_their_closed_forms() -> Result<()> {
    // From x to x + 1, a standard Laplace tail holds e⁻ˣ(1 − 1/e)/2.
    let step = |x: f64| -x + ((1.0 - (-1f64).exp()) / 2.0).ln();
    let laplace = Laplace::new(0.0, 1.0)?;
    agrees(through(Interval::new(900.0, 901.0)?, &laplace, 900.5)?, step(900.0), "above");
    agrees(through(Interval::new(-51.0, -50.0)?, &laplace, -50.5)?, step(50.0), "below");
    agrees(through(Interval::new(-800.0, 800.0)?, &laplace, 801.0)?, -800.0, "outside");
    agrees(through(Partition::new([0.0, 60.0, 61.0])?, &laplace, 60.5)?, step(60.0), "a cell");
    let modes = Mixture::equal([laplace, Laplace::new(2001.0, 1.0)?])?;
    agrees(through(Interval::new(1000.0, 1001.0)?, &modes, 1000.5)?, step(1000.0), "between two modes");
    agrees(modes.cumulative_hazard(3001.0), 1000.0 + 4f64.ln(), "a mixture");
    let counts = Poisson::new(900.0)?;
    let inflated = ZeroModified::inflated(counts, 0.25)?;
    agrees(
        through(Interval::new(0.0, 1.0)?, &inflated, 1.0)?,
        (0.75f64 * 900.0).ln() - 900.0,
        "beside the zeros",
    );
    agrees(inflated.cumulative_hazard(3000.0), counts.cumulative_hazard(3000.0) - 0.75f64.ln(), "inflated");
    agrees(ZeroModified::hurdle(counts, 0.0)?.log_cdf(1.0), 900f64.ln() - 900.0, "truncated");
    Ok(())
}

#[test]
fn what_is_impossible_stays_so() -> Result<()> {
    let logs = [
        through(Interval::at_most(0.0)?, &Gamma::new(2.0, 1.0)?, 0.0)?,
        through(Interval::at_most(0.0)?, &Weibull::new(2.0, 1.0)?, 0.0)?,
        through(Interval::at_most(2.0)?, &Uniform::new(0.0, 1.0)?, 3.0)?,
        through(Interval::at_most(1.0)?, &Beta::new(2.0, 2.0)?, 3.0)?,
        through(Interval::at_most(5.0)?, &Binomial::new(5, 0.5)?, 6.0)?,
        through(Interval::at_most(0.0)?, &Poisson::new(0.0)?, 1.0)?,
        through(Interval::at_most(0.0)?, &NegativeBinomial::new(0.0, 2.0)?, 1.0)?,
        through(Interval::at_most(-1.0)?, &Normal::new(0.0, 0.0)?, -2.0)?,
        through(Confidence, &Categorical::new(vec![1.0, 0.0, 0.0])?, 1)?,
    ];
    assert_eq!(logs, [f64::NEG_INFINITY; 9]);
    Ok(())
}

#[test]
fn lenses_on_classes_keep_large_logits() -> Result<()> {
    for gap in [50.0, 2000.0] {
        let p = Categorical::from_logits(&[-2.0 * gap, 0.0, -gap, -gap, f64::NEG_INFINITY])?;
        agrees(through(Confidence, &p, 2)?, 2f64.ln() - gap, "confidence");
        agrees(through(OneVsRest::new(0), &p, 0)?, -2.0 * gap, "a small class");
        agrees(through(OneVsRest::new(1), &p, 0)?, 2f64.ln() - gap, "a large class");
        agrees(through(TopK::new(2), &p, 2)?, -gap, "the second");
        agrees(through(TopK::new(3), &p, 0)?, -2.0 * gap, "the rest");
        agrees(through(Groups::consecutive(5, 3)?, &p, 3)?, 2f64.ln() - gap, "a group");
        agrees(through(Confidence, &Bernoulli::from_logit(-gap)?, true)?, -gap, "an event");
        agrees(through(OneVsRest::new(0), &Bernoulli::from_logit(gap)?, false)?, -gap, "its absence");
    }
    Ok(())
}
