//! What chance alone gives: how an outcome other than a class, or a redraw of it, becomes residuals.

use rand::{Rng, RngExt};

use super::joint::{Joint, Redrawn};
use super::residuals::{BIAS, CELLS, Residuals, TABLE};
use crate::ability::{Pits, Rows};
use crate::base::{check, limits, parallel};
use crate::engine::{LANES, Lanes};
use crate::family::{MvNormal, Univariate};
use crate::numeric::special::{chi_squared_survival, normal_cdf};
use crate::numeric::summary::Moments;
use crate::{Generator, Result};

/// A vector of more coordinates is long. Its pairs are too many to follow into regions, and are left to [`Joint`].
pub(super) const SHORT: usize = 8;

/// All pairs of a short vector's coordinates.
pub(super) fn pairs(dimension: usize) -> Vec<(usize, usize)> {
    (1..dimension).filter(|_| dimension <= SHORT).flat_map(|b| (0..b).map(move |a| (a, b))).collect()
}

/// Points that stand for one prediction, to rank outcomes among.
pub(super) struct Reference {
    /// One after another.
    pub(super) points: Vec<f64>,
    /// Each coordinate, sorted.
    pub(super) columns: Vec<Vec<f64>>,
    /// For each coordinate of each point: the place of its own residuals in the `table`.
    places: Vec<u32>,
    /// First for each rank, and then for each tie.
    table: Vec<Residuals>,
}

impl Reference {
    fn new(points: Vec<f64>, dimension: usize) -> Self {
        let count = points.len() / dimension;
        let over = |ranks: [usize; 2]| TABLE.over(ranks.map(|rank| rank as f64 / count as f64));
        let mut table: Vec<Residuals> = (0..count).map(|rank| over([rank, rank + 1])).collect();
        let mut places = vec![0; points.len()];
        let mut column = |k: usize| {
            let mut order: Vec<(f64, usize)> =
                points.iter().skip(k).step_by(dimension).copied().zip(0..).collect();
            order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let mut rank = 0;
            for tie in order.chunk_by(|a, b| a.0 == b.0) {
                let place = if tie.len() == 1 { rank } else { table.len() };
                table.extend((tie.len() > 1).then(|| over([rank, rank + tie.len()])));
                tie.iter().for_each(|&(_, point)| places[point * dimension + k] = place as u32);
                rank += tie.len();
            }
            order.iter().map(|&(value, _)| value).collect()
        };
        let columns = (0..dimension).map(&mut column).collect();
        Self { points, columns, places, table }
    }

    /// The residuals of one of the points.
    #[inline]
    fn of_point(&self, point: usize, out: &mut [Residuals]) {
        let places = &self.places[point * out.len()..];
        out.iter_mut().zip(places).for_each(|(out, &place)| *out = self.table[place as usize]);
    }

    /// `added` is 1 for an outcome that is not among the points.
    fn residuals(&self, y: &[f64], added: usize, out: &mut [Residuals]) {
        for ((out, column), &y) in out.iter_mut().zip(&self.columns).zip(y) {
            let ranks = [column.partition_point(|&x| x < y), column.partition_point(|&x| x <= y) + added];
            *out = TABLE.over(ranks.map(|rank| rank as f64 / (column.len() + added) as f64));
        }
    }

    /// The mean products of the points' own normal scores.
    fn products(&self) -> Vec<f32> {
        let (d, count) = (self.columns.len(), self.columns[0].len() as f32);
        let (pairs, mut scores) = (pairs(d), vec![Residuals::default(); d]);
        let mut means = vec![0.0; pairs.len()];
        for point in (0..self.columns[0].len()).filter(|_| !pairs.is_empty()) {
            self.of_point(point, &mut scores);
            let products = pairs.iter().map(|&(a, b)| scores[a][BIAS] * scores[b][BIAS]);
            means.iter_mut().zip(products).for_each(|(mean, product)| *mean += product / count);
        }
        means
    }

    fn summary(&self) -> Vec<f64> {
        let moments: Vec<Moments> = self.columns.iter().map(|column| Moments::of(column)).collect();
        moments.iter().map(Moments::mean).chain(moments.iter().map(|each| each.variance().sqrt())).collect()
    }
}

pub(super) enum Scheme {
    /// One coordinate with a distribution function or members.
    Line(Pits),
    /// Strong correlations make a thin ellipsoid, which no single coordinate shows outcomes leaving.
    /// So the Mahalanobis distance is then one more coordinate.
    Normal {
        is_correlated: bool,
    },
    /// Any of an ensemble's members and its outcome is as likely to be the outcome.
    Pooled(Vec<Reference>),
    Sampled(Vec<Reference>),
}

pub(super) struct Null<'a> {
    pub(super) rows: &'a dyn Rows,
    pub(super) scheme: Scheme,
    pub(super) dimension: usize,
    /// Each row's locations and then its spreads, unless the family can only be sampled.
    pub(super) summaries: Vec<Vec<f64>>,
    /// The expected product of normal scores for each pair, row after row.
    pub(super) products: Vec<f32>,
    /// For a long vector.
    pub(super) joint: Option<Joint>,
}

fn pool(rows: &dyn Rows, row: usize) -> Reference {
    let (mut points, y) = (rows.members(row).unwrap_or_default(), rows.outcome(row));
    points.extend_from_slice(&y);
    Reference::new(points, y.len())
}

/// The means and standard deviations, and the correlations.
fn of_normal(p: &MvNormal) -> (Vec<f64>, Vec<f32>) {
    let pairs = pairs(p.mean().len());
    if let Some(sd) = p.diagonal_sd() {
        return ([p.mean(), sd].concat(), vec![0.0; pairs.len()]);
    }
    let covariance = p.covariance();
    let sd = covariance.diagonal().map(f64::sqrt);
    let correlations = pairs.into_iter().map(|(a, b)| (covariance[(a, b)] / (sd[a] * sd[b])) as f32);
    ([p.mean(), sd.as_slice()].concat(), correlations.collect())
}

impl<'a> Null<'a> {
    pub(super) fn new(rows: &'a dyn Rows, seed: u64) -> Result<Self> {
        let n = rows.len();
        let dimension = check::count("the dimension of an outcome", rows.dimension(), 1, limits::DIMENSIONS)?;
        let products = |all: &[Reference]| parallel::rows(n, 2000.0, |row| Ok(all[row].products()));
        let (scheme, summaries, products) = if let Some(pits) = Pits::new(rows)? {
            let summary = |row: usize| match rows.line(row).filter(|_| !rows.is_ensemble()) {
                Some(p) => vec![p.location(), p.spread()],
                None => pool(rows, row).summary(),
            };
            (Scheme::Line(pits), parallel::rows(n, 300.0, |row| Ok(summary(row)))?, Vec::new())
        } else if rows.normal(0).is_some() {
            let is_correlated = (0..n).filter_map(|row| rows.normal(row)).any(|p| p.diagonal_sd().is_none());
            let all =
                parallel::rows(n, 500.0, |row| Ok(rows.normal(row).map(of_normal).unwrap_or_default()))?;
            let (summaries, correlations) = all.into_iter().unzip();
            (Scheme::Normal { is_correlated }, summaries, correlations)
        } else if rows.is_ensemble() {
            let pools = parallel::rows(n, 2000.0, |row| Ok(pool(rows, row)))?;
            let (summaries, products) = (pools.iter().map(Reference::summary).collect(), products(&pools)?);
            (Scheme::Pooled(pools), summaries, products)
        } else {
            let draws = rows.reference_draws(seed)?;
            let all = parallel::rows(n, 5000.0, |row| Ok(Reference::new(draws[row].clone(), dimension)))?;
            let products = products(&all)?;
            (Scheme::Sampled(all), Vec::new(), products)
        };
        let mut this = Self { rows, scheme, dimension, summaries, products: products.concat(), joint: None };
        this.joint = (dimension > SHORT).then(|| Joint::new(&this, seed)).transpose()?;
        Ok(this)
    }

    /// The outcome's coordinates, and the Mahalanobis distance if it counts.
    pub(super) fn coordinates(&self) -> usize {
        self.dimension + usize::from(matches!(self.scheme, Scheme::Normal { is_correlated: true }))
    }

    /// For an ensemble of vectors: the residuals of each member, and last those of the outcome.
    pub(super) fn pooled(&self, row: usize) -> Option<Vec<Residuals>> {
        let Scheme::Pooled(all) = &self.scheme else { return None };
        Some(all[row].places.iter().map(|&place| all[row].table[place as usize]).collect())
    }

    /// The pair that an alarm of dependence names.
    pub(super) fn pair(&self, pair: usize) -> (usize, usize) {
        self.joint.as_ref().map_or_else(|| pairs(self.dimension)[pair], |joint| joint.pairs[pair])
    }

    pub(super) fn squared_distance(&self, row: usize, y: &[f64]) -> f64 {
        self.rows.normal(row).map_or(0.0, |p| p.whiten(y).iter().map(|z| z * z).sum())
    }

    fn of_outcome(&self, row: usize, y: &[f64], out: &mut [Residuals]) {
        match &self.scheme {
            Scheme::Line(pits) => out[0] = TABLE.over(pits.observed()[row]),
            Scheme::Normal { .. } => {
                let (d, summary) = (self.dimension, &self.summaries[row]);
                (0..d)
                    .for_each(|k| out[k] = TABLE.over([normal_cdf((y[k] - summary[k]) / summary[d + k]); 2]));
                if let Some(out) = out.get_mut(d) {
                    *out = TABLE.over([1.0 - chi_squared_survival(d, self.squared_distance(row, y)); 2]);
                }
            }
            Scheme::Pooled(all) => all[row].residuals(y, 0, out),
            Scheme::Sampled(all) => all[row].residuals(y, 1, out),
        }
    }

    fn redraw(&self, row: usize, rng: &mut Generator, out: &mut [Residuals]) {
        let (table, d) = (&*TABLE, self.dimension);
        match &self.scheme {
            Scheme::Line(pits) if pits.has_masses() => {
                let mut bytes = [[0; 4]; LANES];
                rng.fill_bytes(bytes.as_flattened_mut());
                let levels = bytes.map(|bytes| Pits::level(u32::from_le_bytes(bytes)));
                // The lanes mostly fall on the same few point masses, so each copies the first that did.
                let (places, mut first) = (pits.places(row, &levels), [0; 64]);
                (0..out.len()).rev().for_each(|lane| first[places[lane] % 64] = lane);
                for lane in 0..out.len() {
                    let earlier = first[places[lane] % 64];
                    out[lane] = match pits.mass(row, places[lane]) {
                        Some(_) if earlier < lane && places[earlier] == places[lane] => out[earlier],
                        mass => table.over(mass.unwrap_or([levels[lane]; 2])),
                    };
                }
            }
            Scheme::Line(_) | Scheme::Normal { is_correlated: false } => {
                for out in out.chunks_mut(32) {
                    let mut bytes = [[0; 2]; 32];
                    rng.fill_bytes(bytes.as_flattened_mut());
                    let cells = bytes.map(|bytes| usize::from(u16::from_le_bytes(bytes)) % CELLS);
                    out.iter_mut().zip(cells).for_each(|(out, cell)| *out = table.cells[cell]);
                }
            }
            Scheme::Pooled(all) => {
                for out in out.chunks_mut(d) {
                    all[row].of_point(rng.random_range(0..all[row].columns[0].len()), out);
                }
            }
            Scheme::Normal { .. } | Scheme::Sampled(_) => {
                let mut y = Vec::with_capacity(d);
                for out in out.chunks_mut(self.coordinates()) {
                    y.clear();
                    self.rows.draw(row, rng, &mut y);
                    self.of_outcome(row, &y, out);
                }
            }
        }
    }

    /// Writes one row's residuals, for each coordinate of one lane after another.
    pub(super) fn fill(
        &self,
        row: usize,
        lanes: Lanes<'_>,
        rng: &mut Generator,
        out: &mut [Residuals],
    ) -> Result<()> {
        match lanes {
            Lanes::Observed => self.of_outcome(row, &self.rows.outcome(row), out),
            Lanes::Redrawn(_) => self.redraw(row, rng, out),
            Lanes::Given(batch) => {
                for (&rows, out) in batch.iter().zip(out.chunks_mut(self.coordinates())) {
                    match self.scheme {
                        Scheme::Line(_) => out[0] = TABLE.over(Pits::of_row(rows, row)?),
                        _ => self.of_outcome(row, &rows.outcome(row), out),
                    }
                }
            }
        }
        Ok(())
    }
}

impl Redrawn for Null<'_> {
    fn rows(&self) -> &dyn Rows {
        self.rows
    }

    fn coordinates(&self) -> usize {
        self.coordinates()
    }

    fn pooled(&self, row: usize) -> Option<Vec<Residuals>> {
        self.pooled(row)
    }

    fn fill(&self, row: usize, lanes: Lanes<'_>, rng: &mut Generator, out: &mut [Residuals]) -> Result<()> {
        self.fill(row, lanes, rng, out)
    }
}
