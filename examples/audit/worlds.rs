//! Data with one known fault, in every family.

use calibrant::Result;
use calibrant::analysis::Analysis;
use calibrant::family::{
    Beta, Binomial, Gamma, LogNormal, Logistic, NegativeBinomial, StudentT, Uniform, Weibull,
};
use calibrant::hypothesis::Direction::{self, Higher, Lower};
use calibrant::hypothesis::FindingKind::{self, *};
use calibrant::nalgebra::DMatrix;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::StandardNormal;

type World = Box<dyn Fn(usize, &mut Generator) -> Result<Analysis<'static>> + Sync>;

pub struct Case {
    pub family: &'static str,
    pub fault: &'static str,
    pub kind: FindingKind,
    /// Where the kind alone does not say it.
    pub direction: Option<Direction>,
    /// What else is truly off because of this fault.
    pub brings: &'static [FindingKind],
    pub world: World,
}

/// The true mean and standard deviation, from the predicted ones and the row's place from −1 to 1.
type Change = fn(f64, f64, f64) -> (f64, f64);
type Fault = (&'static str, FindingKind, Option<Direction>, &'static [FindingKind], Change);

const FAULTS: [Fault; 8] = [
    ("mean too high", BiasedUp, None, &[], |mean, sd, _| (mean - 0.22 * sd, sd)),
    ("mean too low", BiasedDown, None, &[], |mean, sd, _| (mean + 0.22 * sd, sd)),
    ("too narrow", TooNarrow, None, &[], |mean, sd, _| (mean, 1.22 * sd)),
    ("too wide", TooWide, None, &[], |mean, sd, _| (mean, 0.82 * sd)),
    ("means vary too much", Trend, Some(Lower), &[TooNarrow], |mean, sd, x| (mean - 0.42 * x * sd, sd)),
    ("means vary too little", Trend, Some(Higher), &[TooNarrow], |mean, sd, x| (mean + 0.42 * x * sd, sd)),
    ("spread grows with the mean", Trend, Some(Higher), &[], |mean, sd, x| {
        (mean, sd * (1.0 + 0.65 * x).sqrt())
    }),
    ("bias in the middle", Region, Some(Higher), &[BiasedDown, TooNarrow], |mean, sd, x| {
        (mean + if x.abs() < 0.2 { 0.65 * sd } else { 0.0 }, sd)
    }),
];

pub fn gauss(rng: &mut Generator) -> f64 {
    rng.sample(StandardNormal)
}

fn world<D: PredictiveDistribution>(
    row: impl Fn(&mut Generator) -> Result<(D, D::Target)> + Sync + 'static,
) -> World
where
    Analysis<'static>: for<'d> From<&'d Dataset<D>>,
{
    Box::new(move |n, rng| {
        let (predictions, targets): (Vec<_>, Vec<_>) =
            (0..n).map(|_| row(rng)).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        Ok((&Dataset::new(predictions, targets)?).into())
    })
}

/// `predict` and `draw` take a mean and a standard deviation, which `typical` gives for each place.
fn by_moments<D: PredictiveDistribution + 'static>(
    family: &'static str,
    typical: fn(f64, &mut Generator) -> (f64, f64),
    predict: impl Fn(f64, f64, &mut Generator) -> Result<D> + Copy + Sync + 'static,
    draw: impl Fn(f64, f64, &mut Generator) -> Result<D::Target> + Copy + Sync + 'static,
) -> Vec<Case>
where
    Analysis<'static>: for<'d> From<&'d Dataset<D>>,
{
    let case = |(fault, kind, direction, brings, change): Fault| {
        let row = move |rng: &mut Generator| {
            let place = rng.random_range(-1.0..1.0);
            let (mean, sd) = typical(place, rng);
            let truth = change(mean, sd, place);
            Ok((predict(mean, sd, rng)?, draw(truth.0, truth.1, rng)?))
        };
        Case { family, fault, kind, direction, brings, world: world(row) }
    };
    FAULTS.map(case).into()
}

fn continuous<D: PredictiveDistribution + 'static>(
    family: &'static str,
    make: fn(f64, f64) -> Result<D>,
) -> Vec<Case>
where
    Analysis<'static>: for<'d> From<&'d Dataset<D>>,
{
    by_moments(
        family,
        positive,
        move |mean, sd, _| make(mean, sd),
        move |mean, sd, rng| Ok(make(mean, sd)?.sample(rng)),
    )
}

fn positive(place: f64, rng: &mut Generator) -> (f64, f64) {
    (5.0 + 1.5 * place, rng.random_range(1.0..1.8))
}

/// A count with this mean, and nearly this standard deviation.
fn count(mean: f64, sd: f64, rng: &mut Generator) -> Result<f64> {
    let excess = sd * sd - mean;
    if excess > -1e-3 {
        return Ok(NegativeBinomial::new(mean, mean * mean / excess.max(1e-3))?.sample(rng));
    }
    let trials = (mean * mean / -excess).round().max(mean.ceil());
    Ok(Binomial::new(trials as u64, mean / trials)?.sample(rng))
}

fn weibull(mean: f64, sd: f64) -> Result<Weibull> {
    let mut shape = mean / sd;
    for _ in 0..6 {
        let (unit_mean, unit_sd) = Weibull::new(shape, 1.0)?.mean_and_sd().unwrap_or_default();
        shape *= (unit_sd / unit_mean) / (sd / mean);
    }
    Weibull::new(shape, mean / Weibull::new(shape, 1.0)?.mean_and_sd().unwrap_or_default().0)
}

fn beta(mean: f64, sd: f64) -> Result<Beta> {
    let (mean, sd) = (mean / 12.0, sd / 12.0);
    let size = mean * (1.0 - mean) / (sd * sd) - 1.0;
    Beta::new(mean * size, (1.0 - mean) * size)
}

fn on_the_line() -> Vec<Vec<Case>> {
    let members = |mean: f64, sd: f64, rng: &mut Generator| {
        Ensemble::new((0..20).map(|_| mean + sd * gauss(rng)).collect::<Vec<_>>())
    };
    let pair = |mean: f64, sd: f64, rng: &mut Generator| Ok(vec![gauss(rng), mean + sd * gauss(rng)]);
    let cloud = move |mean, sd, rng: &mut Generator| {
        Ensemble::new((0..20).map(|_| pair(mean, sd, rng)).collect::<Result<Vec<_>>>()?)
    };
    vec![
        continuous("normal", Normal::new),
        continuous("laplace", |mean, sd| Laplace::new(mean, sd / 2f64.sqrt())),
        continuous("logistic", |mean, sd| Logistic::new(mean, 0.5513 * sd)),
        continuous("student-t", |mean, sd| StudentT::new(mean, sd * 0.5f64.sqrt(), 4.0)),
        continuous("uniform", |mean, sd| Uniform::new(mean - 3f64.sqrt() * sd, mean + 3f64.sqrt() * sd)),
        continuous("log-normal", |mean, sd| {
            let variance = (sd / mean).powi(2).ln_1p();
            LogNormal::new(mean.ln() - variance / 2.0, variance.sqrt())
        }),
        continuous("gamma", |mean, sd| Gamma::new((mean / sd).powi(2), sd * sd / mean)),
        continuous("weibull", weibull),
        continuous("beta", beta),
        continuous("normal-mixture", |mean, sd| {
            Mixture::equal([Normal::new(mean - 0.8 * sd, 0.6 * sd)?, Normal::new(mean + 0.8 * sd, 0.6 * sd)?])
        }),
        by_moments(
            "poisson",
            |x, _| (4.0 + 2.0 * x, (4.0 + 2.0 * x).sqrt()),
            |mean, _, _| Poisson::new(mean),
            count,
        ),
        by_moments(
            "negative-binomial",
            |x, rng| (5.0 + 2.0 * x, rng.random_range(3.5..4.5)),
            |mean, sd, _| NegativeBinomial::new(mean, mean * mean / (sd * sd - mean)),
            count,
        ),
        by_moments(
            "binomial",
            |x, _| (6.0 + 2.0 * x, ((6.0 + 2.0 * x) * (0.8 - x / 15.0)).sqrt()),
            |mean, _, _| Binomial::new(30, mean / 30.0),
            count,
        ),
        by_moments("ensemble", positive, members, |mean, sd, rng| Ok(mean + sd * gauss(rng))),
        by_moments("mvnormal", positive, |mean, sd, _| MvNormal::diagonal(&[0.0, mean], &[1.0, sd]), pair),
        by_moments("ensemble of vectors", positive, cloud, pair),
    ]
}

fn case(
    family: &'static str,
    fault: &'static str,
    kind: FindingKind,
    brings: &'static [FindingKind],
    world: World,
) -> Case {
    Case { family, fault, kind, direction: None, brings, world }
}

/// Faults that leave every mean and variance right, and those of rain and rare counts.
fn special() -> Vec<Case> {
    let as_normal = |noise: fn(&mut Generator) -> Result<f64>| {
        world(move |rng| {
            let mean = gauss(rng);
            Ok((Normal::new(mean, 1.0)?, mean + noise(rng)?))
        })
    };
    let correlated = |rho: f64| {
        world(move |rng| {
            let mean = [gauss(rng), gauss(rng)];
            let truth = MvNormal::full(&mean, &DMatrix::from_row_slice(2, 2, &[1.0, rho, rho, 1.0]))?;
            Ok((MvNormal::isotropic(&mean, 1.0)?, truth.sample(rng)))
        })
    };
    let rain = |wetter: f64| {
        world(move |rng| {
            let (wet, amount) = (rng.random_range(0.0..0.5), Gamma::new(0.8, 4.0)?);
            let mut day =
                |wet: f64| f64::from(rng.random_bool(wet)) * (10.0 * amount.sample(rng)).round() / 10.0;
            Ok((Ensemble::new((0..10).map(|_| day(wet)).collect::<Vec<_>>())?, day(wetter * wet)))
        })
    };
    let counts = |mean: f64, truth: fn(f64) -> Result<NegativeBinomial>| {
        world(move |rng| {
            let mean = mean * rng.random_range(0.5..1.5);
            Ok((Poisson::new(mean)?, truth(mean)?.sample(rng)))
        })
    };
    vec![
        case(
            "normal",
            "skewed",
            Shape,
            &[],
            as_normal(|rng| Ok((Gamma::new(6.0, 1.0)?.sample(rng) - 6.0) / 6f64.sqrt())),
        ),
        case(
            "normal",
            "heavy tails",
            Shape,
            &[],
            as_normal(|rng| Ok(Laplace::new(0.0, 0.5f64.sqrt())?.sample(rng))),
        ),
        Case {
            direction: Some(Higher),
            ..case("mvnormal", "correlation missed", Dependence, &[], correlated(0.22))
        },
        case("ensemble", "rain too rare", BiasedDown, &[TooNarrow, Trend], rain(1.7)),
        case("ensemble", "rain too frequent", BiasedUp, &[TooWide, Trend], rain(0.55)),
        case(
            "poisson",
            "rare counts too low",
            BiasedDown,
            &[TooNarrow, Trend],
            counts(0.08, |mean| NegativeBinomial::new(1.8 * mean, 1e6)),
        ),
        case(
            "poisson",
            "strongly overdispersed",
            TooNarrow,
            &[Trend],
            counts(3.0, |mean| NegativeBinomial::new(mean, 0.8)),
        ),
    ]
}

/// The true logits are the predicted ones times `sharpness`, with `shift` added to that of class 1.
fn of_classes() -> Vec<Case> {
    let binary = |centre: f64, sharpness: f64, shift: f64| {
        world(move |rng| {
            let logit = centre + 1.5 * gauss(rng);
            Ok((
                Bernoulli::from_logit(logit)?,
                Bernoulli::from_logit(centre + sharpness * (logit - centre) + shift)?.sample(rng),
            ))
        })
    };
    let listed = |classes: usize, sharpness: f64, shift: f64| {
        world(move |rng| {
            let logits: Vec<f64> = (0..classes).map(|_| 2.0 * gauss(rng)).collect();
            let truth: Vec<f64> =
                (0..classes).map(|class| sharpness * logits[class] + f64::from(class == 1) * shift).collect();
            Ok((Categorical::from_logits(&logits)?, Categorical::from_logits(&truth)?.sample(rng)))
        })
    };
    let dented = world(|rng| {
        let p: f64 = rng.random();
        Ok((Bernoulli::new(p)?, rng.random_bool(if (0.4..0.6).contains(&p) { p + 0.33 } else { p })))
    });
    let classes = &[BiasedUp, BiasedDown, Overconfident];
    vec![
        case("bernoulli", "overconfident", Overconfident, &[], binary(0.0, 0.65, 0.0)),
        case("bernoulli", "underconfident", Underconfident, &[], binary(0.0, 1.55, 0.0)),
        case("bernoulli", "risks too high", BiasedUp, &[], binary(0.0, 1.0, -0.5)),
        case("bernoulli", "small risks too low", BiasedDown, &[], binary(-3.0, 1.0, 0.7)),
        Case {
            direction: Some(Higher),
            ..case("bernoulli", "middle risks too low", Region, &[BiasedDown], dented)
        },
        case("categorical", "overconfident", Overconfident, &[], listed(10, 0.83, 0.0)),
        case("categorical", "underconfident", Underconfident, &[], listed(10, 1.25, 0.0)),
        case("categorical", "overconfident, 100 classes", Overconfident, &[], listed(100, 0.88, 0.0)),
        case("categorical", "one class too rare", BiasedDown, classes, listed(10, 1.0, 0.85)),
        case("categorical", "one class too frequent", BiasedUp, classes, listed(5, 1.0, -0.85)),
    ]
}

pub fn cases() -> Vec<Case> {
    of_classes().into_iter().chain(on_the_line().into_iter().flatten()).chain(special()).collect()
}
