//! The sums for outcomes other than classes.

use super::waves::waves;
use super::{Designed, Group, sum_of_squares};
use crate::ability::Rows;
use crate::base::parallel;
use crate::base::random::Purpose;
use crate::design::Term;
use crate::hypothesis::exact::battery::Side::{Both, High, Low};
use crate::hypothesis::exact::battery::{Aim, LANES, Lanes, Slope};
use crate::hypothesis::exact::describe::{self, largest};
use crate::hypothesis::exact::null::{Null, Scheme, pairs};
use crate::hypothesis::exact::residuals::{
    ALL, BIAS, CELLS, MEDIAN, Residuals, SKEW, SPREAD, TABLE, TAILS, WAVES,
};
use crate::{Generator, Result};

const LOCATION: usize = 0;
const SCALE: usize = 1;

/// A residual, in all rows or times one wave along one axis.
type Channel = (usize, Option<(usize, usize)>);

/// Many coordinates get fewer each.
fn channels(dimension: usize) -> Vec<Channel> {
    let (kinds, counts) = match dimension {
        ..=5 => (ALL, [4, 2, 2, 2]),
        6..=100 => (SPREAD + 1, [1, 0, 0, 1]),
        _ => (SPREAD + 1, [0; 4]),
    };
    let local =
        [(BIAS, LOCATION), (BIAS, SCALE), (SPREAD, LOCATION), (SPREAD, SCALE)].into_iter().zip(counts);
    let local =
        local.flat_map(|((kind, axis), count)| (0..count).map(move |wave| (kind, Some((axis, wave)))));
    (0..kinds).map(|kind| (kind, None)).chain(local).collect()
}

fn mean_squares(all: impl Iterator<Item = Residuals>, count: usize) -> Residuals {
    // A redraw that was given no chance has a mark in place of its tail.
    all.fold([0.0; ALL], |sums, each| {
        std::array::from_fn(|k| sums[k] + each[k].min(100.0).powi(2) / count as f32)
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

pub(super) fn battery(rows: &dyn Rows, seed: u64) -> Result<Designed<'_>> {
    let null = Null::new(rows, seed)?;
    let (n, d, count, design) = (rows.len(), null.dimension, null.coordinates(), rows.design());
    let (all, channels, pairs) = (residuals(&null, rows.keyed(seed))?, channels(d), pairs(d));
    let (width, is_located) = (channels.len(), !null.summaries.is_empty());
    let axes = if channels.iter().any(|channel| channel.1.is_some()) { 2 * d } else { 0 };
    let axes = parallel::map(axes, (200 * n * axes) as f64, &|axis| {
        let value = |row: usize| match null.summaries.get(row) {
            Some(summary) => summary[axis],
            None => rows.prediction(row).get(axis / d).copied().unwrap_or(0.0),
        };
        Ok(waves(design, n, &|row| [value(row), all[row * count + axis % d][1][BIAS].into()]))
    })?;
    // After the coordinates come their pairs, and last the Mahalanobis distance if it counts.
    let (products, distance) =
        (d * width..d * width + pairs.len(), (count > d).then_some(d * width + pairs.len()));
    let sums = design.sums(n, 1, products.end + count - d, &|row, out| {
        let term = |k: usize, kind: usize| {
            let [residuals, variances] = &all[row * count + k];
            Term::new(residuals[kind].min(100.0).into(), variances[kind].into())
        };
        for (k, out) in out.chunks_mut(width).take(d).enumerate() {
            for (out, &(kind, place)) in out.iter_mut().zip(&channels) {
                *out = term(k, kind)
                    .times(place.map_or(1.0, |(axis, wave)| axes[axis * d + k][row][wave].into()));
            }
        }
        for (pair, &(j, k)) in pairs.iter().enumerate() {
            let (a, b, expected) =
                (term(j, BIAS), term(k, BIAS), f64::from(null.products[row * pairs.len() + pair]));
            out[products.start + pair] =
                Term::new(a.residual * b.residual - expected, a.variance * b.variance + expected * expected);
        }
        distance.into_iter().for_each(|k| out[k] = term(d, BIAS));
        0
    })?;

    let matching = |k: usize, wanted: &dyn Fn(&Channel) -> bool| -> Vec<usize> {
        (k * width..).zip(&channels).filter(|(_, channel)| wanted(channel)).map(|(place, _)| place).collect()
    };
    let across = |wanted: &dyn Fn(&Channel) -> bool| -> Vec<usize> {
        (0..d).flat_map(|k| matching(k, wanted)).collect()
    };
    let overall = |kind: usize| across(&|channel| *channel == (kind, None));
    let local = |kind: usize| across(&|channel| channel.0 == kind && channel.1.is_some());
    let mut groups = vec![
        Group::each(Aim::Bias, Both, 0.28, overall(BIAS)),
        Group::each(Aim::Median, Both, 0.08, overall(MEDIAN)),
        Group::each(Aim::Skew, Both, 0.04, overall(SKEW)),
        Group::each(Aim::Tails, High, 0.04, overall(TAILS)),
        Group::squares(Aim::Shape, 0.06, (0..d).map(|k| matching(k, &|channel| WAVES.contains(&channel.0)))),
        Group::each(Aim::Dependence, Both, 0.15, products),
        Group::squares(Aim::LocalBias, 0.1, [local(BIAS)]),
        Group::squares(Aim::LocalShape, 0.04, [local(SPREAD)]),
    ];
    for side in [High, Low] {
        groups.push(Group::each(Aim::Spread, side, 0.14, overall(SPREAD).into_iter().chain(distance)));
        groups.extend(
            (d > 1).then(|| Group {
                parts: vec![overall(SPREAD)],
                ..Group::each(Aim::JointSpread, side, 0.1, [])
            }),
        );
    }
    let slopes = [
        (Slope::BiasAlongLocation, 0.1, BIAS, LOCATION),
        (Slope::SpreadAlongSpread, 0.04, SPREAD, SCALE),
        (Slope::SpreadAlongLocation, 0.04, SPREAD, LOCATION),
    ];
    for (slope, weight, kind, axis) in slopes.into_iter().filter(|_| is_located) {
        groups.push(Group::each(
            Aim::Trend(slope),
            Both,
            weight,
            across(&|channel| *channel == (kind, Some((axis, 0)))),
        ));
    }
    let marked = all
        .iter()
        .position(|[residuals, _]| residuals[TAILS] > 100.0)
        .map(|place| (place % count).min(d - 1));
    let impossible = marked.map(|k| k * width + if d <= 5 { TAILS } else { SPREAD });
    let regions: Vec<Vec<usize>> = (0..d).map(|k| matching(k, &|channel| channel.1.is_some())).collect();
    let describe = move |scores: &[f64], alarms: &[_]| {
        let sizes = regions.iter().map(|which| sum_of_squares(scores, which.iter().copied()));
        describe::coordinates(&null, alarms, &largest(sizes.collect(), 2))
    };
    Ok(Designed::of_sums(sums, impossible, groups, Box::new(describe)))
}
