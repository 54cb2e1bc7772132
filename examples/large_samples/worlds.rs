//! Calibrated and faulty data, for the test that sums them.

use calibrant::Result;
use calibrant::analysis::{Analysis, Array, Input, Options};
use calibrant::family::{Gamma, NegativeBinomial, StudentT};
use calibrant::hypothesis::FindingKind::{self, *};
use calibrant::hypothesis::TestResult;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::StandardNormal;
use calibrant::report::ReportTotals;
use rayon::prelude::*;

/// Takes a noise that the row's cluster shares, which is standard normal. Gives the parameters and the outcome.
type Row = Box<dyn Fn(f64, &mut Generator) -> Result<(Vec<f64>, f64)> + Sync>;

const DECILES: [f64; 9] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

#[derive(Clone, Copy, PartialEq)]
enum Sampled {
    Plain,
    Clusters(usize),
    /// One in five rows with a low outcome is kept.
    Weighted,
}

pub struct World {
    pub name: String,
    /// The fault that was planted.
    pub fault: Option<FindingKind>,
    family: &'static str,
    sampled: Sampled,
    row: Row,
}

fn gauss(rng: &mut Generator) -> f64 {
    rng.sample(StandardNormal)
}

fn world(
    name: impl Into<String>,
    family: &'static str,
    row: impl Fn(f64, &mut Generator) -> Result<(Vec<f64>, f64)> + Sync + 'static,
) -> World {
    World { name: name.into(), fault: None, family, sampled: Sampled::Plain, row: Box::new(row) }
}

/// A uniform level, of which a cluster shares a third.
fn level(shared: f64, rng: &mut Generator) -> Result<f64> {
    Ok(Normal::new(0.0, 3f64.sqrt())?.cdf(shared + 2f64.sqrt() * gauss(rng)))
}

fn binary(
    name: &str,
    predict: impl Fn(&mut Generator) -> f64 + Sync + 'static,
    truth: impl Fn(f64) -> f64 + Sync + 'static,
) -> World {
    world(format!("Binary, {name}"), "bernoulli", move |shared, rng| {
        let p = predict(rng);
        Ok((vec![p], (level(shared, rng)? < truth(p)).into()))
    })
}

/// Logits with this scale, to which `boost` adds. Class c really has the weight `truth(p, c)`.
fn classes(
    name: &str,
    count: usize,
    boost: fn(usize, f64) -> f64,
    truth: impl Fn(&[f64], usize) -> f64 + Sync + 'static,
) -> World {
    world(format!("{count} classes{name}"), "categorical", move |shared, rng| {
        let p =
            Categorical::from_logits(&(0..count).map(|class| boost(class, gauss(rng))).collect::<Vec<_>>())?;
        let weights: Vec<f64> = (0..count).map(|class| truth(p.probabilities(), class)).collect();
        let mut rest = level(shared, rng)? * weights.iter().sum::<f64>();
        let outcome = weights.iter().position(|weight| {
            rest -= weight;
            rest < 0.0
        });
        Ok((p.probabilities().to_vec(), outcome.unwrap_or(0) as f64))
    })
}

/// The standardised error is `error(mean, a standard normal, rng)`.
fn normal(name: &str, error: impl Fn(f64, f64, &mut Generator) -> Result<f64> + Sync + 'static) -> World {
    world(format!("Normal{name}"), "normal", move |shared, rng| {
        let (mean, sd, noise) =
            (gauss(rng), (0.3 * gauss(rng)).exp(), (shared + 2f64.sqrt() * gauss(rng)) / 3f64.sqrt());
        Ok((vec![mean, sd], mean + sd * error(mean, noise, rng)?))
    })
}

fn counts(name: &str, typical: f64, factor: f64, size: f64) -> World {
    world(format!("Poisson, {name}"), "poisson", move |shared, rng| {
        let mean = typical * rng.random_range(0.2..1.8);
        Ok((vec![mean], NegativeBinomial::new(factor * mean, size)?.quantile(level(shared, rng)?)))
    })
}

/// Normal predictions as members or as deciles. Values below `floor` are raised to it, as rain is to 0.
fn points(
    name: &str,
    family: &'static str,
    floor: f64,
    error: impl Fn(f64, f64) -> f64 + Sync + 'static,
) -> World {
    world(name, family, move |shared, rng| {
        let mean = gauss(rng);
        let p = Normal::new(mean, (0.3 * gauss(rng)).exp())?;
        let value =
            |level: f64| if family == "ensemble" { p.sample(rng) } else { p.quantile(level) }.max(floor);
        let values = DECILES.map(value).into();
        let noise = (shared + 2f64.sqrt() * gauss(rng)) / 3f64.sqrt();
        Ok((values, (mean + p.spread() * error(mean, noise)).max(floor)))
    })
}

fn spread(_: usize, z: f64) -> f64 {
    2.0 * z
}

/// For data sets of `n` rows.
pub fn calibrated(n: usize) -> Vec<World> {
    let (n, same, plain) = (n as f64, |p: &[f64], class: usize| p[class], || normal("", |_, z, _| Ok(z)));
    let rare = |events: f64| {
        binary(
            &format!("{events} events expected"),
            move |rng| (events / n * (gauss(rng) - 0.5).exp()).min(0.99),
            |p| p,
        )
    };
    let certain = |misses: f64| {
        let predict = move |rng: &mut Generator| {
            (f64::from(rng.random::<bool>()) - 2.0 * misses * rng.random::<f64>() / n).abs()
        };
        binary(&format!("nearly certain both ways, {misses} misses expected"), predict, |p| p)
    };
    let under = |world: World, sampled: Sampled| World {
        name: world.name
            + &if let Sampled::Clusters(count) = sampled {
                format!(", {count} clusters")
            } else {
                ", weighted".into()
            },
        sampled,
        ..world
    };
    let uniform = || binary("uniform", |rng| rng.random(), |p| p);
    vec![
        uniform(),
        binary("three values", |rng| [0.1, 0.5, 0.9][rng.random_range(0..3)], |p| p),
        rare(0.03),
        rare(1.0),
        rare(8.0),
        rare(60.0),
        certain(0.08),
        certain(0.5),
        classes("", 3, spread, same),
        classes("", 10, spread, same),
        classes(
            ", seven of them rare",
            10,
            |class, z| z - if class < 3 { 0.0 } else { class as f64 + 2.0 },
            same,
        ),
        classes(", nearly certain", 10, |class, z| z + if class == 0 { 11.0 } else { 0.0 }, same),
        classes("", 100, spread, same),
        classes(", one or two in doubt", 100, |_, z| 30.0 * z, same),
        plain(),
        counts("mean about 4", 4.0, 1.0, f64::INFINITY),
        counts("2 events expected", 2.0 / n, 1.0, f64::INFINITY),
        counts("40 events expected", 40.0 / n, 1.0, f64::INFINITY),
        points("9 members", "ensemble", f64::MIN, |_, z| z),
        points("9 members, half of them 0", "ensemble", 0.0, |_, z| z),
        points("Deciles", "quantiles", f64::MIN, |_, z| z),
        points("Deciles, half of them 0", "quantiles", 0.0, |_, z| z),
        under(points("9 members", "ensemble", f64::MIN, |_, z| z), Sampled::Clusters(500)),
        under(points("Deciles", "quantiles", f64::MIN, |_, z| z), Sampled::Clusters(500)),
        under(uniform(), Sampled::Weighted),
        under(rare(60.0), Sampled::Weighted),
        under(plain(), Sampled::Weighted),
        under(uniform(), Sampled::Clusters(30)),
        under(classes("", 10, spread, same), Sampled::Clusters(500)),
        under(plain(), Sampled::Clusters(30)),
        under(counts("mean about 4", 4.0, 1.0, f64::INFINITY), Sampled::Clusters(500)),
    ]
}

/// The faults shrink with the root of `n`, so that they stay about as hard to find.
pub fn faulty(n: usize) -> Vec<World> {
    let (n, unit) = (n as f64, (n as f64).sqrt().recip());
    let odds = |p: f64, power: f64, factor: f64| 1.0 / (1.0 + ((1.0 - p) / p).powf(power) / factor);
    let uniform = |rng: &mut Generator| rng.random();
    let swapped = move |p: &[f64], c: usize| if c < 2 { p[c] + 4.0 * unit * (p[1 - c] - p[c]) } else { p[c] };
    let mixed = move |share: f64, other: f64, z: f64, rng: &mut Generator| {
        Ok(if rng.random_bool((share * unit).min(1.0)) { other } else { z })
    };
    let all = [
        (BiasedDown, binary("risks too low", uniform, move |p| odds(p, 1.0, 1.0 + 8.0 * unit))),
        (Overconfident, binary("overconfident", uniform, move |p| odds(p, 1.0 - 6.0 * unit, 1.0))),
        (
            Region,
            binary(
                "middle risks too low",
                uniform,
                move |p| if (0.4..0.6).contains(&p) { p + 4.5 * unit } else { p },
            ),
        ),
        (
            BiasedDown,
            binary(
                "16 events where 8 are expected",
                move |rng| 8.0 / n * (gauss(rng) - 0.5).exp(),
                |p| 2.0 * p,
            ),
        ),
        (Overconfident, classes(", overconfident", 10, spread, move |p, c| p[c].powf(1.0 - 3.0 * unit))),
        (
            BiasedDown,
            classes(", one too rare", 10, spread, move |p, c| {
                p[c] * if c == 1 { 1.0 + 16.0 * unit } else { 1.0 }
            }),
        ),
        (Region, classes(", two confused", 10, spread, swapped)),
        (Underconfident, classes(", underconfident", 100, spread, move |p, c| p[c].powf(1.0 + 2.0 * unit))),
        (
            BiasedDown,
            classes(", half of them too rare", 100, spread, move |p, c| {
                p[c] * if c < 50 { 1.0 + 18.0 * unit } else { 1.0 }
            }),
        ),
        (BiasedDown, normal(", biased", move |_, z, _| Ok(z + 3.3 * unit))),
        (TooNarrow, normal(", too narrow", move |_, z, _| Ok(z * (1.0 + 2.4 * unit)))),
        (Trend, normal(", means vary too much", move |mean, z, _| Ok(z - 3.5 * unit * mean))),
        (Trend, normal(", spread grows with the mean", move |mean, z, _| Ok(z * (2.7 * unit * mean).exp()))),
        (
            Region,
            normal(", bias in the middle", move |mean, z, _| {
                Ok(z + if mean.abs() < 0.25 { 9.0 * unit } else { 0.0 })
            }),
        ),
        (
            Shape,
            normal(", skewed", move |_, z, rng| {
                mixed(7.0, (Gamma::new(2.0, 1.0)?.sample(rng) - 2.0) / 2f64.sqrt(), z, rng)
            }),
        ),
        (
            Shape,
            normal(", heavy tails", move |_, z, rng| {
                mixed(14.0, StudentT::new(0.0, 0.5f64.sqrt(), 4.0)?.sample(rng), z, rng)
            }),
        ),
        (
            TooNarrow,
            points("9 members, too narrow", "ensemble", f64::MIN, move |_, z| z * (1.0 + 3.5 * unit)),
        ),
        (
            Trend,
            points("9 members, means vary too much", "ensemble", f64::MIN, move |mean, z| {
                z - 4.5 * unit * mean
            }),
        ),
        (BiasedDown, points("Deciles, biased", "quantiles", f64::MIN, move |_, z| z + 3.5 * unit)),
        (
            Trend,
            points("Deciles, centres vary too much", "quantiles", f64::MIN, move |mean, z| {
                z - 4.0 * unit * mean
            }),
        ),
        (TooNarrow, counts("overdispersed", 4.0, 1.0, 0.8 / unit)),
        (BiasedDown, counts("16 events where 8 are expected", 8.0 / n, 2.0, f64::INFINITY)),
    ];
    all.map(|(kind, world)| World { fault: Some(kind), ..world }).into()
}

impl World {
    pub fn input(&self, n: usize, run: u64) -> Result<Input<'static>> {
        let seed = self.name.bytes().fold(0u64, |hash, byte| hash.wrapping_mul(31) ^ u64::from(byte));
        let (mut rng, mut values, mut outcomes, mut weights) =
            (Generator::stream(seed, run), Vec::new(), Vec::new(), Vec::new());
        let shared: Vec<f64> = (0..if let Sampled::Clusters(count) = self.sampled { count } else { 0 })
            .map(|_| gauss(&mut rng))
            .collect();
        while outcomes.len() < n {
            let noise =
                shared.get(outcomes.len() % shared.len().max(1)).copied().unwrap_or_else(|| gauss(&mut rng));
            let (parameters, y) = (self.row)(noise, &mut rng)?;
            let weight = if self.sampled == Sampled::Weighted && y < 0.5 { 5.0 } else { 1.0 };
            if rng.random_bool(1.0 / weight) {
                values.extend(parameters);
                outcomes.push(y);
                weights.push(weight);
            }
        }
        let (width, input) = (values.len() / n, Input::new(self.family)?.targets(Array::column(outcomes)));
        let column =
            |k: usize| Array::column(values.iter().skip(k).step_by(width).copied().collect::<Vec<_>>());
        let input = match self.family {
            "normal" => input.parameter("mean", column(0)).parameter("sd", column(1)),
            "poisson" => input.parameter("mean", column(0)),
            "ensemble" => input.parameter("members", Array::new(values, width)?),
            "quantiles" => input.parameter("quantiles", Array::new(values, width)?),
            _ => input.parameter("probs", Array::new(values, width)?),
        };
        Ok(match self.sampled {
            Sampled::Plain => input,
            Sampled::Clusters(count) => {
                input.clusters((0..n).map(|row| (run as usize * count + row % count).to_string()))
            }
            Sampled::Weighted => input.sample_weights(Array::column(weights)),
        })
    }

    /// Those that say what its parameters mean.
    pub fn options(&self) -> Result<Options> {
        match self.family {
            "quantiles" => Options::new().with("levels", DECILES.map(|level| level.to_string()).join(",")),
            _ => Ok(Options::new()),
        }
    }

    /// The large-sample test, or else the exact one, on each of many data sets at the default seed.
    pub fn tests(&self, n: usize, runs: u64, draws: usize, is_summed: bool) -> Result<Vec<TestResult>> {
        let options = self.options()?.with("draws", draws)?.with("redraw-all", !is_summed)?;
        let test = |run: u64| {
            let input = self.input(n, run)?;
            if !is_summed {
                return Ok(Analysis::new(&input, &options)?.test("exact", &options)?.result);
            }
            let mut totals = ReportTotals::new(&options)?;
            totals.update(&input, 0)?;
            totals.test()
        };
        (0..runs).into_par_iter().map(test).collect()
    }

    /// How many of these name the planted fault first.
    pub fn named(&self, tests: &[TestResult]) -> usize {
        tests.iter().filter(|test| test.findings.first().map(|finding| finding.kind) == self.fault).count()
    }
}

pub fn rejected(tests: &[TestResult], level: f64) -> usize {
    tests.iter().filter(|test| test.p_value <= level).count()
}
