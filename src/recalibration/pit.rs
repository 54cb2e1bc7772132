//! A monotone map of the PIT.

use std::borrow::Cow;
use std::sync::Arc;

use rand::RngExt;
use rand::distr::Open01;

use super::{Fit, Recalibrator};
use crate::base::{check, parallel};
use crate::binning::quantiles;
use crate::family::{Quantiles, Univariate};
use crate::numeric::special::{normal_cdf, normal_quantile};
use crate::{Dataset, Embed, Error, Generator, PredictiveDistribution, Result};

/// Normal scores beyond this are lost in the rounding of a distribution function.
const REACH: f64 = 8.0;

fn score(level: f64) -> f64 {
    normal_quantile(level.clamp(normal_cdf(-REACH), normal_cdf(REACH)))
}

/// The rising line through `points`, by their coordinate `from`. Beyond its ends it has its overall slope.
/// Where it jumps, `is_upper` chooses the end.
fn through(points: &[[f64; 2]], from: usize, x: f64, is_upper: bool) -> f64 {
    let next = points.partition_point(|point| point[from] < x || is_upper && point[from] == x);
    let (first, last) = (points[0], points[points.len() - 1]);
    let (base, [low, high]) = match next {
        0 => (first, [first, last]),
        _ if next == points.len() => (last, [first, last]),
        _ => (points[next - 1], [points[next - 1], points[next]]),
    };
    let rise = (x - base[from]) * (high[1 - from] - low[1 - from]);
    base[1 - from] + if rise == 0.0 { 0.0 } else { rise / (high[from] - low[from]) }
}

/// Replaces each predicted quantile by the one below which that share of the outcomes really fell
/// (Kuleshov, Fenner and Ermon 2018). Between its levels, and beyond, it is linear in normal scores.
///
/// Its parameters are the levels, and then the normal scores of the levels that take their places.
#[derive(Debug, Clone, PartialEq)]
pub struct PitMap {
    levels: Vec<f64>,
}

impl Default for PitMap {
    /// At 0.01, 0.025, 0.05, 0.1, …, 0.95, 0.975 and 0.99, as forecast hubs ask for.
    fn default() -> Self {
        Self {
            levels: [0.01, 0.025]
                .into_iter()
                .chain((1..20).map(|k| f64::from(k) / 20.0))
                .chain([0.975, 0.99])
                .collect(),
        }
    }
}

impl PitMap {
    /// At two or more rising levels.
    pub fn new(levels: &[f64]) -> Result<Self> {
        check::count("the number of levels", levels.len(), 2, crate::limits::LEVELS)?;
        levels.iter().try_for_each(|&level| check::level("a level", level).map(drop))?;
        if !levels.is_sorted_by(|a, b| a < b) {
            return Err(Error::input("the levels must rise"));
        }
        Ok(Self { levels: levels.to_vec() })
    }

    /// The levels.
    pub fn levels(&self) -> &[f64] {
        &self.levels
    }

    /// The repaired quantiles at the levels of the fit.
    pub(crate) fn quantiles(fit: &Fit, prediction: &impl Univariate) -> Result<Vec<f64>> {
        let mut least = f64::MIN;
        let at = |score: &super::Parameter| {
            least = prediction.quantile(normal_cdf(score.value.clamp(-REACH, REACH))).max(least);
            least
        };
        Ok(fit.points()?.1.iter().map(at).collect())
    }
}

impl<D: Univariate> Recalibrator<D> for PitMap {
    type Map = Fit;
    type Output = Warped<D>;

    fn fit(&self, data: &Dataset<D>) -> Result<Fit> {
        let ends = data.map(200.0, |p, &y| {
            Ok([check::computed("the distribution function", p.cdf_below(y))?, p.cdf(y)])
        })?;
        let scores = if ends.iter().all(|[low, high]| high - low < 1e-9) {
            quantiles(&ends.iter().map(|end| score(end[1])).collect::<Vec<_>>(), data.weights(), &self.levels)
        } else {
            // An outcome on a point mass is spread evenly over its PIT values.
            let share = |level: f64| {
                let part = |[low, high]: [f64; 2]| {
                    if level >= high { 1.0 } else { (level - low).max(0.0) / (high - low).max(1e-300) }
                };
                data.design().mean(ends.len(), |row| part(ends[row]))
            };
            let solve = |k: usize| {
                let halve = |z: f64, round: i32| {
                    z + (REACH / 2f64.powi(round)).copysign(self.levels[k] - share(normal_cdf(z)))
                };
                Ok((1..26).fold(0.0, halve))
            };
            parallel::map(self.levels.len(), 3000.0 * ends.len() as f64, &solve)?
        };
        Ok(Fit::of_points(
            ["level", "score"],
            &self.levels.iter().copied().zip(scores).collect::<Vec<_>>(),
            0.0,
        ))
    }

    fn apply(&self, fit: &Fit, prediction: &D) -> Result<Warped<D>> {
        let (levels, scores) = fit.points()?;
        let points: Arc<[[f64; 2]]> =
            scores.iter().zip(levels).map(|(old, new)| [old.value, score(new.value)]).collect();
        if points.len() < 2 || !points.is_sorted_by(|a, b| a[0] <= b[0] && a[1] < b[1]) {
            return Err(Error::input("the map of the PIT does not rise"));
        }
        Ok(Warped { inner: prediction.clone(), points })
    }

    fn honours_weights(&self) -> bool {
        true
    }
}

/// A prediction after a [`PitMap`].
#[derive(Debug, Clone, PartialEq)]
pub struct Warped<D> {
    inner: D,
    /// Normal scores, before and after.
    points: Arc<[[f64; 2]]>,
}

impl<D> Warped<D> {
    fn warp(&self, level: f64) -> f64 {
        if level > 0.0 && level < 1.0 {
            normal_cdf(through(&self.points, 0, score(level), true))
        } else {
            level
        }
    }
}

impl<D: Univariate> PredictiveDistribution for Warped<D> {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.quantile(rng.sample(Open01))
    }
}

impl<D: Univariate> Univariate for Warped<D> {
    fn cdf(&self, y: f64) -> f64 {
        self.warp(self.inner.cdf(y))
    }

    fn cdf_below(&self, y: f64) -> f64 {
        self.warp(self.inner.cdf_below(y))
    }

    fn quantile(&self, level: f64) -> f64 {
        self.inner.quantile(normal_cdf(through(&self.points, 1, score(level), true).clamp(-REACH, REACH)))
    }
}

impl<D: Embed> Embed for Warped<D> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.inner.coordinates()
    }
}

/// Quantiles joined by lines in normal scores. That is only a means of moving them: the result is judged
/// as quantiles again.
#[derive(Debug, Clone)]
pub(super) struct Interpolated {
    points: Vec<[f64; 2]>,
    /// Whatever the lines put below this lies on it.
    least: f64,
}

impl Interpolated {
    pub(super) fn new(given: &Quantiles, is_amount: bool) -> Self {
        let points = given.values.iter().zip(&*given.levels).map(|(&value, &level)| [value, score(level)]);
        Self { points: points.collect(), least: if is_amount { 0.0 } else { f64::NEG_INFINITY } }
    }

    /// Beyond quantiles that are all equal, the slope is infinite.
    fn level(&self, y: f64, is_upper: bool) -> f64 {
        let is_point = self.points[0][0] == self.points[self.points.len() - 1][0];
        if y < self.least || y == self.least && !is_upper {
            0.0
        } else if is_point && y == self.points[0][0] {
            is_upper.into()
        } else {
            normal_cdf(through(&self.points, 0, y, is_upper))
        }
    }
}

impl PredictiveDistribution for Interpolated {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.quantile(rng.sample(Open01))
    }
}

impl Univariate for Interpolated {
    fn cdf(&self, y: f64) -> f64 {
        self.level(y, true)
    }

    fn cdf_below(&self, y: f64) -> f64 {
        self.level(y, false)
    }

    fn quantile(&self, level: f64) -> f64 {
        through(&self.points, 1, score(level), true).max(self.least)
    }
}
