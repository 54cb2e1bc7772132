//! The observed risk as a function of the predicted one: least squares on pseudo-values, with the complementary
//! log-log link (van Geloven et al. 2022).

use nalgebra::{DMatrix, DVector};

use super::follow_up::Tally;
use super::ranking::Ranking;
use crate::Design;
use crate::numeric::logistic::{dot, inverted};

/// Risks count as at least so far from 0 and 1. The fit is flat there, so such rows hardly move it.
const LEAST_RISK: f64 = 1e-12;
const MOST_STEPS: usize = 200;
/// A step that moves no coefficient by more ends the fit.
const SETTLED: f64 = 1e-8;
/// No step moves a coefficient by more, since the squares are flat far from their least.
const LONGEST_STEP: f64 = 2.0;
/// Below this step the squares cannot show a gain, for their rounding.
const TRUSTED_STEP: f64 = 1e-4;

/// The logarithm of the cumulative hazard that gives this risk.
pub(super) fn link(risk: f64) -> f64 {
    (-(-risk.clamp(LEAST_RISK, 1.0 - LEAST_RISK)).ln_1p()).ln()
}

pub(super) fn unlink(x: f64) -> f64 {
    -(-x.exp()).exp_m1()
}

/// The slope of `unlink`.
pub(super) fn steepness(x: f64) -> f64 {
    (x - x.exp()).exp()
}

/// The rows of one level of risk.
#[derive(Clone, Copy, Default)]
pub(super) struct Pool {
    /// The rows that they stand for, and their weight.
    pub(super) copies: f64,
    pub(super) mass: f64,
    /// Their means.
    pub(super) risk: f64,
    pub(super) observed: f64,
    /// The `link` of that risk.
    pub(super) x: f64,
}

pub(super) fn pools(ranking: &Ranking, tallies: &[Tally], design: &Design) -> Vec<Pool> {
    let mut pools = vec![Pool::default(); ranking.count];
    for (row, tally) in tallies.iter().enumerate() {
        let (pool, weight) = (&mut pools[ranking.level(row)], design.weight(row));
        pool.copies += design.copies(row) as f64;
        pool.mass += weight;
        pool.risk += weight * tally.expected;
        pool.observed += weight * tally.observed;
    }
    for pool in &mut pools {
        pool.risk = (pool.risk / pool.mass).clamp(0.0, 1.0);
        pool.observed /= pool.mass;
        pool.x = link(pool.risk);
    }
    pools
}

/// The link of the observed risk is `offset`·x, plus the coefficients times the `basis` of x, which starts with 1.
#[derive(Clone, Copy)]
pub(super) struct Model<'m, const K: usize> {
    pub(super) offset: f64,
    pub(super) basis: &'m (dyn Fn(f64) -> [f64; K] + Sync),
}

pub(super) const LINE: Model<'static, 2> = Model { offset: 0.0, basis: &|x| [1.0, x] };

/// A line of this slope.
pub(super) fn shifted(slope: f64) -> Model<'static, 1> {
    Model { offset: slope, basis: &|_| [1.0] }
}

pub(super) struct Fit<const K: usize> {
    pub(super) coefficients: [f64; K],
    /// Of the products of the fit's slopes. Directions that the rows say nothing of are left out.
    pub(super) inverse: DMatrix<f64>,
    pub(super) rank: usize,
}

impl<const K: usize> Model<'_, K> {
    pub(super) fn at(&self, coefficients: &[f64; K], x: f64) -> f64 {
        self.offset * x + dot(&(self.basis)(x), coefficients)
    }

    /// The weighted squares, minus half their gradient, and the products of the fit's slopes.
    fn squares(&self, pools: &[Pool], coefficients: &[f64; K]) -> (f64, [f64; K], [[f64; K]; K]) {
        let mut sums = (0.0, [0.0; K], [[0.0; K]; K]);
        for pool in pools {
            let fitted = self.at(coefficients, pool.x);
            let (residual, steepness) = (pool.observed - unlink(fitted), steepness(fitted));
            let slopes = (self.basis)(pool.x).map(|value| value * steepness);
            sums.0 += pool.mass * residual * residual;
            for j in 0..K {
                sums.1[j] += pool.mass * residual * slopes[j];
                (0..K).for_each(|k| sums.2[j][k] += pool.mass * slopes[j] * slopes[k]);
            }
        }
        sums
    }

    fn start(&self, pools: &[Pool]) -> f64 {
        let mass: f64 = pools.iter().map(|pool| pool.mass).sum();
        let mean = |of: fn(&Pool) -> f64| pools.iter().map(|pool| pool.mass * of(pool)).sum::<f64>() / mass;
        link(mean(|pool| pool.observed)) - self.offset * link(mean(|pool| pool.risk))
    }

    pub(super) fn fit(&self, pools: &[Pool]) -> Option<Fit<K>> {
        let start = DVector::from_fn(K, |k, _| if k == 0 { self.start(pools) } else { 0.0 });
        let array = |x: &DVector<f64>| std::array::from_fn(|k| x[k]);
        let (found, inverse, rank) = least(start, &|x| {
            let (squares, pull, products) = self.squares(pools, &array(x));
            (squares, DVector::from_row_slice(&pull), DMatrix::from_row_slice(K, K, products.as_flattened()))
        })?;
        Some(Fit { coefficients: array(&found), inverse, rank })
    }

    /// The fitted risk at x, and how far a row there moves each coefficient, per unit of its weight and its residual.
    pub(super) fn leverage(&self, fit: &Fit<K>, x: f64) -> (f64, [f64; K]) {
        let (fitted, basis) = (self.at(&fit.coefficients, x), (self.basis)(x));
        let moved =
            |j: usize| steepness(fitted) * (0..K).map(|k| fit.inverse[(j, k)] * basis[k]).sum::<f64>();
        (unlink(fitted), std::array::from_fn(moved))
    }
}

/// As `Model::squares` gives them.
type Squares = (f64, DVector<f64>, DMatrix<f64>);

/// By damped Gauss–Newton steps, with the inverse and the rank of the products there. Nothing, if the squares fall for
/// ever, as when the outcomes are separated.
fn least(
    mut x: DVector<f64>,
    squares: &dyn Fn(&DVector<f64>) -> Squares,
) -> Option<(DVector<f64>, DMatrix<f64>, usize)> {
    let mut here = squares(&x);
    let mut highest = 1;
    for _ in 0..MOST_STEPS {
        let (inverse, rank) = inverted(here.2.clone());
        let step = &inverse * &here.1;
        let length = step.amax();
        if rank < highest || !length.is_finite() {
            return None;
        }
        if length < SETTLED {
            return Some((x, inverse, rank));
        }
        highest = rank;
        let mut share = (LONGEST_STEP / length).min(1.0);
        loop {
            let next = &x + share * &step;
            let there = squares(&next);
            if there.0 < here.0 {
                (x, here) = (next, there);
                break;
            }
            if share * length < SETTLED {
                return (length < TRUSTED_STEP).then_some((x, inverse, rank));
            }
            share /= 2.0;
        }
    }
    None
}

/// An intercept for each set of pools, and the slope that they share, which may be given.
pub(super) fn parallel_lines(sets: &[Vec<Pool>], slope: Option<f64>) -> Option<(Vec<f64>, f64)> {
    if let Some(slope) = slope {
        let intercept = |pools: &Vec<Pool>| Some(shifted(slope).fit(pools)?.coefficients[0]);
        return Some((sets.iter().map(intercept).collect::<Option<_>>()?, slope));
    }
    let last = sets.len();
    let start = DVector::from_fn(last + 1, |k, _| sets.get(k).map_or(0.0, |pools| LINE.start(pools)));
    let (found, _, rank) = least(start, &|x| {
        let mut all = (0.0, DVector::zeros(last + 1), DMatrix::zeros(last + 1, last + 1));
        for (set, pools) in sets.iter().enumerate() {
            let (squares, pull, products) = LINE.squares(pools, &[x[set], x[last]]);
            all.0 += squares;
            for (j, place) in [set, last].into_iter().enumerate() {
                all.1[place] += pull[j];
                all.2[(place, set)] += products[j][0];
                all.2[(place, last)] += products[j][1];
            }
        }
        all
    })?;
    (rank > last).then(|| (found.as_slice()[..last].to_vec(), found[last]))
}
