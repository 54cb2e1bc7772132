//! The repair of distributions of a time: a + b·m for the location m of its logarithm, and a factor on the spread.

use super::follow_up::{Censoring, Fate};
use crate::base::parallel;
use crate::family::{Density, Gamma, LogNormal, Univariate, Weibull};
use crate::numeric::minimise::descend;
use crate::recalibration::Fit;
use crate::view::Data;
use crate::{Dataset, Error, Reportable, Result};

pub(super) const NAMES: [&str; 3] = ["a", "b", "scale"];
/// The step of the differences that stand for slopes.
const STEP: f64 = 1e-4;
/// The fit ends where no slope of the mean loss is above this.
const LEVEL: f64 = 1e-6;
/// A loss that falls until the spread is so many times smaller or larger falls for ever.
const FURTHEST_SCALE: f64 = 1e3;

/// A family of positive times, by the location and the spread of their logarithm.
trait Timed: Univariate + Density + Reportable {
    fn parts(&self) -> [f64; 2];

    fn of_parts(parts: [f64; 2]) -> Result<Self>;
}

impl Timed for Weibull {
    fn parts(&self) -> [f64; 2] {
        [self.scale().ln(), self.shape().recip()]
    }

    fn of_parts([location, spread]: [f64; 2]) -> Result<Self> {
        Self::new(spread.recip(), location.exp())
    }
}

impl Timed for LogNormal {
    fn parts(&self) -> [f64; 2] {
        [self.log_mean(), self.log_sd()]
    }

    fn of_parts([location, spread]: [f64; 2]) -> Result<Self> {
        Self::new(location, spread)
    }
}

/// The logarithm of its mean, and its coefficient of variation.
impl Timed for Gamma {
    fn parts(&self) -> [f64; 2] {
        [(self.shape() * self.scale()).ln(), self.shape().sqrt().recip()]
    }

    fn of_parts([location, spread]: [f64; 2]) -> Result<Self> {
        Self::new(spread.powi(-2), location.exp() * spread * spread)
    }
}

pub(super) fn takes(family: &str) -> bool {
    ["weibull", "log-normal", "gamma"].contains(&family)
}

/// Calls a generic function with the data set of whichever of those families it is.
macro_rules! on_family {
    ($data:expr, $job:ident($($more:expr),+)) => {
        None.or_else(|| $data.typed::<Weibull>().map(|data| $job(data, $($more),+)))
            .or_else(|| $data.typed::<LogNormal>().map(|data| $job(data, $($more),+)))
            .or_else(|| $data.typed::<Gamma>().map(|data| $job(data, $($more),+)))
            .unwrap_or_else(|| Err(Error::unsupported("the map is for weibull, log-normal and gamma predictions")))
    };
}

/// The censored log loss of a row, given its entry. It is infinite where the family ends.
fn loss<D: Timed>(parts: [f64; 2], marks: &Censoring, row: usize) -> f64 {
    let Ok(p) = D::of_parts(parts) else { return f64::INFINITY };
    let (time, entry) = (marks.times[row], marks.entry(row));
    let loss =
        if marks.fates[row] == Fate::Event { -p.log_density(&time) } else { p.cumulative_hazard(time) };
    loss - if entry > 0.0 { p.cumulative_hazard(entry) } else { 0.0 }
}

/// By the censored likelihood.
fn fit_typed<D: Timed>(data: &Dataset<D>, marks: &Censoring) -> Result<Fit> {
    let (n, design) = (data.len(), data.design());
    let parts: Vec<[f64; 2]> = data.predictions().iter().map(D::parts).collect();
    if let Some(row) = (0..n).find(|&row| !loss::<D>(parts[row], marks, row).is_finite()) {
        let cause = "the row's time has a predicted density of 0 or infinity, which this map cannot change";
        return Err(Error::degenerate(cause).at_row(row));
    }
    if marks.events() == 0 {
        return Err(Error::degenerate("no finite map is best, since no row has the event"));
    }
    let centre = design.mean(n, |row| parts[row][0]);
    // Of the shift at the centre, the change in slope, and the logarithm of the scale.
    let sloped = |x: &[f64]| {
        let of_row = |row: usize| {
            let [location, spread] = parts[row];
            let [moved, spread] = [location + x[0] + x[1] * (location - centre), spread * x[2].exp()];
            let at =
                |shift: f64, log: f64| loss::<D>([moved + shift * spread, spread * log.exp()], marks, row);
            let along = (at(STEP, 0.0) - at(-STEP, 0.0)) / (2.0 * STEP * spread);
            let across = (at(0.0, STEP) - at(0.0, -STEP)) / (2.0 * STEP);
            Ok([at(0.0, 0.0), along, along * (location - centre), across])
        };
        let rows = parallel::rows(n, 1000.0, of_row)?;
        let is_finite = rows.as_flattened().iter().all(|value| value.is_finite());
        let mean = |k: usize| if is_finite { design.mean(n, |row| rows[row][k]) } else { f64::INFINITY };
        Ok((mean(0), (1..4).map(mean).collect()))
    };
    let found = descend(&sloped, vec![0.0; 3], LEVEL)?.filter(|x| x[2].abs() < FURTHEST_SCALE.ln());
    let x = found.ok_or_else(|| Error::degenerate("no finite map is best: the loss falls for ever"))?;
    let values = [x[0] - x[1] * centre, 1.0 + x[1], x[2].exp()];
    Ok(Fit::new(NAMES.map(String::from).into_iter().zip(values), sloped(&x)?.0))
}

fn apply_typed<D: Timed>(data: &Dataset<D>, fit: &Fit) -> Result<Data<'static>> {
    let parts: Vec<[f64; 2]> = data.predictions().iter().map(D::parts).collect();
    let repaired = parallel::rows(data.len(), 100.0, |row| {
        let [a, b, scale] = [0, 1, 2].map(|k| fit.parameters[k].value);
        D::of_parts([a + b * parts[row][0], scale * parts[row][1]])
    })?;
    Ok(Dataset::unchecked(repaired.into(), data.targets().clone()).under(data.design()).into())
}

pub(super) fn fit(data: &Data<'_>, marks: &Censoring) -> Result<Fit> {
    on_family!(data, fit_typed(marks))
}

pub(super) fn apply(fit: &Fit, data: &Data<'_>) -> Result<Data<'static>> {
    on_family!(data, apply_typed(fit))
}
