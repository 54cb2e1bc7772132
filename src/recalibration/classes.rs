//! Maps of class probabilities.

use super::floor::{Zeros, lift};
use super::logits::{self, Logs, times};
use super::{Fit, Recalibrator, biases, mean_loss, structured, temperature};
use crate::base::flag::flag;
use crate::binning::{Binned, Isotonic};
use crate::estimator::variational::places;
use crate::family::{Bernoulli, Categorical, Classifier, Density};
use crate::{Dataset, Error, Result, limits};

/// Maps of class probabilities. All but the isotonic ones minimise the log loss; the last three have a
/// penalty. They leave a probability of 0 at 0, unless such a class came
/// or the map is `Power` or `Dirichlet`: then each 0 is first lifted to the fit's [`floor`](Fit::floor).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClassMap {
    /// softmax(ln p / T) (Guo et al. 2017).
    Temperature,
    /// softmax(a·ln p), where a = 1/T may also be 0 or negative.
    Power,
    /// For two classes: σ(a·logit p + b) (Platt 1999).
    Platt,
    /// For two classes: σ(a·ln p − b·ln(1 − p) + c) with a, b ≥ 0 (Kull, Silva Filho and Flach 2017).
    Beta,
    /// For two classes: the non-decreasing least-squares fit, linear between the predictions that it saw
    /// and flat beyond. Its parameters are the predictions at its corners, and then the values there.
    Isotonic,
    /// The same with half an event more at the least prediction, and half a non-event at the greatest, so that it
    /// gives neither 0 nor 1.
    ShrunkenIsotonic,
    /// softmax(aₖ·ln pₖ + bₖ). Its parameters are all a, and then all b.
    Vector,
    /// softmax(W·ln p + b) (Kull et al. 2019). Its parameters are W, row after row, and then b.
    Dirichlet,
    /// softmax(ln p / T + b), where only frequent classes whose counts are clearly off have a bias, and that is shrunken.
    /// Its parameters are T, the positions of those classes from 1, and their biases.
    ClassBiases,
    /// After a temperature, softmax(a·ln pₖ + g(logit pₖ)), where g is piecewise linear through ten even knots.
    Spline,
    /// After that, softmax((I + W)·ln p + b), with a stronger penalty off the diagonal (Berta et al. 2026).
    SplineMatrix,
}

/// Probabilities tie where log odds lie beyond this.
const SATURATED: f64 = 30.0;
/// The name of an isotonic map's places, where they are log odds.
const LOG_ODDS: &str = "log odds";

fn log_odds(logs: &[f64]) -> f64 {
    (logs[1] - logs[0]).clamp(-limits::MAGNITUDE, limits::MAGNITUDE)
}

/// Rows that an isotonic map gives one value.
struct Step {
    /// Their least and their greatest prediction.
    ends: [f64; 2],
    weight: f64,
    frequency: f64,
    /// The value, and the weight that speaks for it.
    value: f64,
    mass: f64,
}

impl Step {
    fn add(&mut self, value: f64, mass: f64) {
        self.mass += mass;
        self.value += (value - self.value) * mass / self.mass;
    }
}

/// Adds half a row against each end, and pools the steps that then fall.
fn shrunken(mut steps: Vec<Step>) -> Vec<Step> {
    steps[0].add(1.0, 0.5);
    steps.last_mut().into_iter().for_each(|last| last.add(0.0, 0.5));
    let mut pooled: Vec<Step> = Vec::new();
    for mut step in steps {
        while let Some(last) = pooled.pop_if(|last| last.value >= step.value) {
            step.ends[0] = last.ends[0];
            step.weight += last.weight;
            step.frequency += (last.frequency - step.frequency) * last.weight / step.weight;
            step.add(last.value, last.mass);
        }
        pooled.push(step);
    }
    pooled
}

fn isotonic(logs: &Logs<'_>, is_shrunken: bool) -> Result<Fit> {
    let rows = || (0..logs.classes.len()).map(|row| logs.row(row));
    let is_saturated = rows().any(|row| row[0].is_finite() && log_odds(row) > SATURATED);
    let chances: Vec<f64> =
        rows().map(|row| if is_saturated { log_odds(row) } else { row[1].exp() }).collect();
    let places = if is_saturated { places(&chances) } else { chances.clone() };
    let bins = Binned::new(&Isotonic, &places.chunks(1).collect::<Vec<_>>(), &logs.classes, logs.design)?;
    let step = |(rows, (weight, frequency)): (&[usize], (f64, f64))| {
        let ends =
            [f64::min, f64::max].map(|end| rows.iter().map(|&row| chances[row]).reduce(end).unwrap_or(0.0));
        Step { ends, weight, frequency, value: frequency, mass: weight }
    };
    let totals = bins.map(&logs.classes, |bin| (bin.weight, bin.frequency[0].min(1.0)));
    let steps: Vec<Step> = bins.members().zip(totals).map(step).collect();
    let steps = if is_shrunken { shrunken(steps) } else { steps };
    let mut points: Vec<_> = steps.iter().flat_map(|step| step.ends.map(|end| (end, step.value))).collect();
    points.dedup();
    let loss = |step: &Step| {
        let squares = step.frequency * (1.0 - step.frequency) + (step.value - step.frequency).powi(2);
        step.weight * squares / chances.len() as f64
    };
    Ok(Fit::of_points(
        [if is_saturated { LOG_ODDS } else { "prediction" }, "value"],
        &points,
        steps.iter().map(loss).sum(),
    ))
}

impl ClassMap {
    /// Whether it is for so many classes.
    pub(crate) fn takes(self, count: usize) -> bool {
        count == 2 || !matches!(self, Self::Platt | Self::Beta | Self::Isotonic | Self::ShrunkenIsotonic)
    }

    /// From the simplest.
    pub(crate) const ALL: [(&'static str, Self); 11] = [
        ("temperature", Self::Temperature),
        ("power", Self::Power),
        ("platt", Self::Platt),
        ("beta", Self::Beta),
        ("isotonic", Self::Isotonic),
        ("shrunken-isotonic", Self::ShrunkenIsotonic),
        ("class-biases", Self::ClassBiases),
        ("vector", Self::Vector),
        ("spline", Self::Spline),
        ("spline-matrix", Self::SplineMatrix),
        ("dirichlet", Self::Dirichlet),
    ];

    /// Those of the parameters of a spline.
    pub(crate) fn spline_names(self, count: usize) -> Vec<String> {
        structured::names(count, self == Self::SplineMatrix)
    }

    fn check_classes(self, count: usize) -> Result<()> {
        if self.takes(count) {
            return Ok(());
        }
        let error = Error::unsupported(format!("this map is for two classes, not {count}"));
        Err(error.with_hint(format!("use {}, vector or dirichlet", flag("method").set("temperature"))))
    }

    fn learn<D: InLogs>(self, data: &Dataset<D>, is_floored: bool) -> Result<Fit> {
        let count = data.predictions()[0].classes();
        let classes = data.classes();
        let design = data.design();
        self.check_classes(count)?;
        let given = |row: usize, out: &mut [f64]| data.predictions()[row].logs(out);
        let zeros = Zeros::of(&given, count, &classes, design)?;
        let has_floor = match self {
            Self::Isotonic | Self::ShrunkenIsotonic => false,
            // A negative power would make a 0 certain.
            Self::Power => true,
            Self::Dirichlet => is_floored || zeros.occur(),
            _ => is_floored || zeros.were_wrong(),
        };
        let floor = has_floor.then(|| zeros.floor(count));
        let logs = |row: usize, out: &mut [f64]| {
            given(row, out);
            lift(out, floor.filter(|_| zeros.occur()));
        };
        let rows = temperature::Rows { logs: &logs, count, classes: &classes, design };
        let fit = match self {
            Self::Temperature => rows.temperature(),
            Self::Power => rows.power(),
            Self::ClassBiases => biases::fit(&rows),
            _ => {
                let mut values = vec![0.0; data.len() * count];
                values.chunks_mut(count).enumerate().for_each(|(row, out)| logs(row, out));
                self.of_logs(&Logs { values, count, classes: classes.clone(), design }, &rows)
            }
        };
        Ok(Fit { floor, ..fit? })
    }

    fn of_logs(self, logs: &Logs<'_>, rows: &temperature::Rows<'_>) -> Result<Fit> {
        if matches!(self, Self::Isotonic | Self::ShrunkenIsotonic) {
            return isotonic(logs, self == Self::ShrunkenIsotonic);
        }
        let n = logs.classes.len();
        let fit = match self {
            Self::Platt => logits::platt(logs),
            Self::Beta => logits::beta(logs),
            Self::Spline | Self::SplineMatrix => {
                structured::fit(logs, rows.temperature()?.parameters[0].value, self == Self::SplineMatrix)
            }
            _ => logits::linear(logs, self == Self::Dirichlet),
        }?;
        let loss = |row: usize| {
            Ok(-Categorical::from_logits(&self.logits(&fit, logs.row(row))?)?.log_density(&logs.classes[row]))
        };
        Ok(Fit { fitted_loss: mean_loss(logs.design, n, &loss)?, ..fit })
    }

    /// From the logarithms of the probabilities to new logits.
    fn logits(self, fit: &Fit, logs: &[f64]) -> Result<Vec<f64>> {
        let count = logs.len();
        self.check_classes(count)?;
        let of_odds = |odds: f64| vec![(-odds).min(0.0), odds.min(0.0)];
        Ok(match self {
            Self::Temperature => {
                let temperature = crate::base::check::positive("the temperature", fit.values::<1>()?[0])?;
                logs.iter().map(|log| log / temperature).collect()
            }
            Self::Power => fit.values().map(|[power]| logs.iter().map(|&log| times(power, log)).collect())?,
            Self::Platt => fit.values().map(|[a, b]| of_odds(times(a, logs[1] - logs[0]) + b))?,
            Self::Beta => fit.values().map(|[a, b, c]| of_odds(times(a, logs[1]) - times(b, logs[0]) + c))?,
            Self::Isotonic | Self::ShrunkenIsotonic => {
                let is_saturated =
                    fit.parameters.first().is_some_and(|first| first.name.starts_with(LOG_ODDS));
                let value =
                    fit.at(if is_saturated { log_odds(logs) } else { logs[1].exp() })?.clamp(0.0, 1.0);
                vec![(-value).ln_1p(), value.ln()]
            }
            Self::ClassBiases => biases::logits(fit, logs)?,
            Self::Spline | Self::SplineMatrix => structured::logits(fit, logs, self == Self::SplineMatrix)?,
            Self::Vector => {
                let all = fit.exactly(2 * count)?;
                (0..count)
                    .map(|k| {
                        if logs[k].is_finite() {
                            all[k].value * logs[k] + all[count + k].value
                        } else {
                            logs[k]
                        }
                    })
                    .collect()
            }
            Self::Dirichlet => {
                logits::check_positive(logs)?;
                let (matrix, offsets) = fit.exactly(count * (count + 1))?.split_at(count * count);
                let product = matrix
                    .chunks(count)
                    .map(|row| row.iter().zip(logs).map(|(w, log)| w.value * log).sum::<f64>());
                product.zip(offsets).map(|(sum, offset)| sum + offset.value).collect()
            }
        })
    }
}

trait InLogs: Classifier {
    /// Writes the logarithm of each class's probability.
    fn logs(&self, out: &mut [f64]);
}

impl InLogs for Bernoulli {
    fn logs(&self, out: &mut [f64]) {
        out.copy_from_slice(&[false, true].map(|y| self.log_density(&y)));
    }
}

impl InLogs for Categorical<'_> {
    fn logs(&self, out: &mut [f64]) {
        self.write_logs(out);
    }
}

impl Recalibrator<Bernoulli> for ClassMap {
    type Map = Fit;
    type Output = Bernoulli;

    fn fit(&self, data: &Dataset<Bernoulli>) -> Result<Fit> {
        self.learn(data, false)
    }

    fn apply(&self, fit: &Fit, prediction: &Bernoulli) -> Result<Bernoulli> {
        let mut logs = [0.0; 2];
        prediction.logs(&mut logs);
        lift(&mut logs, fit.floor);
        let logits = self.logits(fit, &logs)?;
        Bernoulli::from_logit(logits[1] - logits[0])
    }

    fn honours_weights(&self) -> bool {
        true
    }
}

impl Recalibrator<Categorical<'_>> for ClassMap {
    type Map = Fit;
    type Output = Categorical<'static>;

    fn fit(&self, data: &Dataset<Categorical<'_>>) -> Result<Fit> {
        self.learn(data, false)
    }

    fn apply(&self, fit: &Fit, prediction: &Categorical<'_>) -> Result<Categorical<'static>> {
        let mut logs = vec![0.0; prediction.classes()];
        prediction.logs(&mut logs);
        lift(&mut logs, fit.floor);
        Categorical::of_logits(self.logits(fit, &logs)?)
    }

    fn honours_weights(&self) -> bool {
        true
    }
}

/// A map that lifts each probability of 0, whether or not the rows that it is fitted to call for that.
pub(crate) struct Floored(pub(crate) ClassMap);

impl<D: InLogs> Recalibrator<D> for Floored
where
    ClassMap: Recalibrator<D, Map = Fit>,
{
    type Map = Fit;
    type Output = <ClassMap as Recalibrator<D>>::Output;

    fn fit(&self, data: &Dataset<D>) -> Result<Fit> {
        self.0.learn(data, true)
    }

    fn apply(&self, fit: &Fit, prediction: &D) -> Result<Self::Output> {
        self.0.apply(fit, prediction)
    }

    fn honours_weights(&self) -> bool {
        true
    }
}
