//! The residuals of coordinates, row by row.

use super::null::{Null, Scheme};
use super::probes::FAR_TAILS;
use super::probes::Shape;
use super::residuals::{ALL, BIAS, CELLS, MARK, Residuals, TABLE, TAILS};
use crate::base::parallel;
use crate::base::random::Purpose;
use crate::design::Term;
use crate::engine::ranks::Terms;
use crate::engine::{LANES, Lanes};
use crate::{Generator, Result};

fn mean_squares(all: impl Iterator<Item = Residuals>, count: usize) -> Residuals {
    // A redraw that was given no chance has a mark in place of its tail.
    all.fold([0.0; ALL], |sums, each| {
        std::array::from_fn(|k| sums[k] + each[k].min(MARK).powi(2) / count as f32)
    })
}

/// For each coordinate of each row: the residuals, and their variances under calibration.
fn residuals(null: &Null<'_>, seed: u64) -> Result<Vec<[Residuals; 2]>> {
    let (count, smooth) = (null.coordinates(), mean_squares(TABLE.cells.iter().copied(), CELLS));
    let is_smooth = match &null.scheme {
        Scheme::Line(pits) => !pits.has_masses(),
        scheme => matches!(scheme, Scheme::Normal { .. }),
    };
    let parts = parallel::chunks(null.rows.len(), 1024, 500.0 * count as f64, &|rows| {
        let mut rng = Generator::keyed(seed, Purpose::Range, rows.start as u64);
        let (mut observed, mut drawn) = (vec![[0.0; ALL]; count], vec![[0.0; ALL]; count * LANES]);
        let mut part = Vec::with_capacity(rows.len() * count);
        for row in rows {
            null.fill(row, Lanes::Observed, &mut rng, &mut observed)?;
            if !is_smooth {
                null.fill(row, Lanes::Redrawn(LANES), &mut rng, &mut drawn)?;
            }
            let variances = |k: usize| {
                if is_smooth {
                    smooth
                } else {
                    mean_squares(drawn[k..].iter().step_by(count).copied(), LANES)
                }
            };
            part.extend((0..count).map(|k| [observed[k], variances(k)]));
        }
        Ok(part)
    })?;
    Ok(parallel::join(parts))
}

pub(super) struct Scored<'n> {
    null: &'n Null<'n>,
    shape: Shape,
    /// As [`residuals`] gives them.
    all: Vec<[Residuals; 2]>,
}

impl<'n> Scored<'n> {
    pub(super) fn new(null: &'n Null<'n>, seed: u64) -> Result<Self> {
        Ok(Self { null, shape: Shape::of(null), all: residuals(null, seed)? })
    }

    #[inline]
    fn term(&self, row: usize, k: usize, kind: usize) -> Term {
        let [residuals, variances] = &self.all[row * self.null.coordinates() + k];
        Term::new(residuals[kind].min(MARK).into(), variances[kind].into())
    }
}

impl Terms for Scored<'_> {
    fn shape(&self) -> [usize; 2] {
        [self.null.rows.len(), self.shape.channels()]
    }

    fn fill(&self, row: usize, out: &mut [Term]) {
        let Shape { dimension, ref pairs, .. } = self.shape;
        let (singles, rest) = out.split_at_mut(self.shape.products().start);
        for (k, out) in singles.chunks_mut(ALL).enumerate() {
            out.iter_mut().enumerate().for_each(|(kind, out)| *out = self.term(row, k, kind));
        }
        for (pair, &(j, k)) in pairs.iter().enumerate() {
            let [a, b] = [j, k].map(|k| self.term(row, k, BIAS));
            let expected = f64::from(self.null.products[row * pairs.len() + pair]);
            rest[pair] =
                Term::new(a.residual * b.residual - expected, a.variance * b.variance + expected * expected);
        }
        // The draws that this needs were made once before, and did not fail.
        let joint = self.null.joint.as_ref().and_then(|joint| joint.of_row(self.null, row).ok());
        let (products, rest) = rest.split_at_mut(self.shape.products().len());
        for (out, [observed, mean, variance]) in products.iter_mut().zip(joint.unwrap_or_default()) {
            *out = Term::new(observed - mean, variance);
        }
        if let Scheme::Line(pits) = &self.null.scheme {
            for (out, (occurred, chance)) in rest.iter_mut().zip(FAR_TAILS.map(|band| pits.event(row, band)))
            {
                *out = Term::event(occurred, chance);
            }
        } else if let Some(distance) = rest.first_mut() {
            *distance = self.term(row, dimension, BIAS);
        }
    }

    /// A family that can only be sampled has its first two parameters for axes.
    fn along(&self, axis: usize, row: usize) -> [f64; 2] {
        let d = self.shape.dimension;
        let value = match self.null.summaries.get(row) {
            Some(summary) => summary[axis],
            None => self.null.rows.prediction(row).get(axis / d).copied().unwrap_or(0.0),
        };
        [value, self.term(row, axis % d, BIAS).variance]
    }

    fn impossible(&self) -> Option<usize> {
        let place = self.all.iter().position(|[residuals, _]| residuals[TAILS] > MARK)?;
        let k = (place % self.null.coordinates()).min(self.shape.dimension - 1);
        Some(k * ALL + TAILS)
    }
}
