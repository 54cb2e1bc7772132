//! Worlds that no rule for findings was tuned on. Each data set draws its own size, predictions and strength of the fault.

use calibrant::Result;
use calibrant::analysis::Analysis;
use calibrant::family::{Gamma, LogNormal, NegativeBinomial, StudentT};
use calibrant::hypothesis::Direction::{Higher, Lower};
use calibrant::hypothesis::FindingKind::{self, *};
use calibrant::prelude::*;
use calibrant::rand::RngExt;

use super::worlds::{Case, gauss};

/// What one data set is like. `shape` lies between 0 and 1, and each family makes of it what it likes.
#[derive(Clone, Copy)]
struct Setting {
    shape: f64,
    /// The truth's shift, in standard deviations or log odds; the factor on its scatter; and that on what a row knows.
    shift: f64,
    spread: f64,
    slope: f64,
}

type Row<D> = fn(Setting, &mut Generator) -> Result<(D, <D as PredictiveDistribution>::Target)>;
/// Plants a fault of this size.
type Plant = fn(Setting, f64) -> Setting;
type Fault = (&'static str, FindingKind, &'static [FindingKind], Plant);

const OF_NUMBERS: [Fault; 6] = [
    ("mean too high", BiasedUp, &[], |right, size| Setting { shift: -size, ..right }),
    ("mean too low", BiasedDown, &[], |right, size| Setting { shift: size, ..right }),
    ("too narrow", TooNarrow, &[], |right, size| Setting { spread: size.exp(), ..right }),
    ("too wide", TooWide, &[], |right, size| Setting { spread: (-size).exp(), ..right }),
    ("means vary too much", Trend, &[TooNarrow], |right, size| Setting { slope: 1.0 - size, ..right }),
    ("means vary too little", Trend, &[TooNarrow], |right, size| Setting { slope: 1.0 + size, ..right }),
];
/// Away from even odds, a wrong slope also moves the frequencies.
const OF_CLASSES: [Fault; 4] = [
    ("overconfident", Overconfident, &[BiasedUp, BiasedDown], |right, size| Setting {
        slope: (-1.5 * size).exp(),
        ..right
    }),
    ("underconfident", Underconfident, &[BiasedUp, BiasedDown], |right, size| Setting {
        slope: (1.5 * size).exp(),
        ..right
    }),
    ("risks too high", BiasedUp, &[BiasedDown], |right, size| Setting { shift: -3.0 * size, ..right }),
    ("risks too low", BiasedDown, &[BiasedUp], |right, size| Setting { shift: 3.0 * size, ..right }),
];

fn cases_of<D: PredictiveDistribution + 'static>(
    family: &'static str,
    faults: &[Fault],
    row: Row<D>,
) -> Vec<Case>
where
    Analysis<'static>: for<'d> From<&'d Dataset<D>>,
{
    let case = |&(fault, kind, brings, plant): &Fault| {
        let world = move |rows: usize, rng: &mut Generator| {
            let n = (rows as f64 * 2f64.powf(rng.random_range(-1.0..2.0))) as usize;
            let size = rng.random_range(3.0..7.0) / (n as f64).sqrt();
            let right = Setting { shape: rng.random(), shift: 0.0, spread: 1.0, slope: 1.0 };
            let all = (0..n).map(|_| row(plant(right, size), rng)).collect::<Result<Vec<_>>>()?;
            let (predictions, targets): (Vec<_>, Vec<_>) = all.into_iter().unzip();
            Ok((&Dataset::new(predictions, targets)?).into())
        };
        let direction = (kind == Trend).then(|| if fault.ends_with("much") { Lower } else { Higher });
        Case { family, fault, kind, direction, brings, world: Box::new(world) }
    };
    faults.iter().map(case).collect()
}

impl Setting {
    /// What a row knows: skewed, with mean 0 and about unit variance.
    fn signal(rng: &mut Generator) -> f64 {
        let z = gauss(rng);
        0.9 * z + 0.25 * (z * z - 1.0)
    }

    /// The true mean and standard deviation, where the predicted mean is `signal` standard deviations from the usual one.
    fn truth(self, usual: f64, signal: f64, sd: f64) -> [f64; 2] {
        [usual + sd * (self.slope * signal + self.shift), self.spread * sd]
    }

    fn right(self) -> Self {
        Self { shift: 0.0, spread: 1.0, slope: 1.0, ..self }
    }

    /// A prediction and its outcome, by their moments.
    fn row<D: PredictiveDistribution>(
        self,
        [usual, sd]: [f64; 2],
        make: impl Fn([f64; 2]) -> Result<D>,
        rng: &mut Generator,
    ) -> Result<(D, D::Target)> {
        let signal = Self::signal(rng);
        Ok((make(self.right().truth(usual, signal, sd))?, make(self.truth(usual, signal, sd))?.sample(rng)))
    }
}

pub fn cases() -> Vec<Case> {
    let all = [
        cases_of("bernoulli", &OF_CLASSES, |setting, rng| {
            let usual = -2.0 * setting.shape;
            let signal = 1.6 * Setting::signal(rng);
            let truth = Bernoulli::from_logit(usual + setting.slope * signal + setting.shift)?;
            Ok((Bernoulli::from_logit(usual + signal)?, truth.sample(rng)))
        }),
        cases_of("categorical", &OF_CLASSES, |setting, rng| {
            let count = 3 + (20.0 * setting.shape.powi(2)) as usize;
            let logits: Vec<f64> =
                (0..count).map(|class| 2.0 * gauss(rng) - (1.0 + class as f64).ln()).collect();
            let true_logit =
                |(logit, class): (&f64, usize)| setting.slope * logit + f64::from(class == 1) * setting.shift;
            let truth: Vec<f64> = logits.iter().zip(0..).map(true_logit).collect();
            Ok((Categorical::from_logits(&logits)?, Categorical::from_logits(&truth)?.sample(rng)))
        }),
        cases_of("normal", &OF_NUMBERS, |setting, rng| {
            let sd = (0.5 * setting.shape * gauss(rng)).exp();
            setting.row([-40.0, sd], |[mean, sd]| Normal::new(mean, sd), rng)
        }),
        cases_of("student-t", &OF_NUMBERS, |setting, rng| {
            setting.row(
                [0.0, 0.01],
                |[loc, scale]| StudentT::new(loc, scale, 2.5 + 10.0 * setting.shape),
                rng,
            )
        }),
        cases_of("gamma", &OF_NUMBERS, |setting, rng| {
            let usual = 300.0 + 500.0 * setting.shape;
            setting.row([usual, 100.0], |[mean, sd]| Gamma::new((mean / sd).powi(2), sd * sd / mean), rng)
        }),
        cases_of("log-normal", &OF_NUMBERS, |setting, rng| {
            setting.row([2.0, 0.1 + 0.3 * setting.shape], |[mean, sd]| LogNormal::new(mean, sd), rng)
        }),
        cases_of("negative-binomial", &OF_NUMBERS, |setting, rng| {
            let make =
                |[mean, sd]: [f64; 2]| NegativeBinomial::new(mean, mean * mean / (sd * sd - mean).max(1e-3));
            setting.row([40.0 + 20.0 * setting.shape, 14.0], make, rng)
        }),
        cases_of("ensemble", &OF_NUMBERS, |setting, rng| {
            let (p, y) = setting.row([280.0, 2.0], |[mean, sd]| Normal::new(mean, sd), rng)?;
            let members = (0..5 + (45.0 * setting.shape) as usize).map(|_| p.sample(rng));
            Ok((Ensemble::new(members.collect::<Vec<_>>())?, y))
        }),
        cases_of("mvnormal", &OF_NUMBERS, |setting, rng| {
            let (p, y) = setting.row([0.0, 1.0], |[mean, sd]| Normal::new(mean, sd), rng)?;
            let mut mean: Vec<f64> = (0..3 + (10.0 * setting.shape) as usize).map(|_| gauss(rng)).collect();
            let mut outcome: Vec<f64> = mean.iter().map(|mean| mean + gauss(rng)).collect();
            (mean[2], outcome[2]) = (p.mean(), y);
            Ok((MvNormal::isotropic(&mean, 1.0)?, outcome))
        }),
    ];
    all.into_iter().flatten().collect()
}
