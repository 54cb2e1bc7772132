//! How the coordinates of a long vector go together: the products of all pairs of normal scores, and a few quadratic forms.
//!
//! What is expected of them comes from redraws, which treat a row's outcome and members alike. So the test stays exact.

use nalgebra::DMatrix;

use super::residuals::{BIAS, Residuals};
use crate::ability::Rows;
use crate::base::parallel;
use crate::base::random::Purpose;
use crate::engine::{LANES, Lanes, largest};
use crate::numeric::simd;
use crate::{Generator, Result};

/// The residuals of outcomes, and of their redraws.
pub(super) trait Redrawn: Sync {
    fn rows(&self) -> &dyn Rows;

    /// The outcome's coordinates, and the Mahalanobis distance if it counts.
    fn coordinates(&self) -> usize;

    /// For an ensemble of vectors: the residuals of each member, and last those of the outcome.
    fn pooled(&self, row: usize) -> Option<Vec<Residuals>>;

    /// Writes one row's residuals, for each coordinate of one lane after another.
    fn fill(&self, row: usize, lanes: Lanes<'_>, rng: &mut Generator, out: &mut [Residuals]) -> Result<()>;
}

/// All pairs of about 280 coordinates. More are paired only within runs of neighbours, or a redraw would need megabytes.
const MOST_PAIRS: usize = 40_000;
/// The variogram sets each coordinate against so many that it is most correlated with.
const PARTNERS: usize = 3;
/// A row with up to so many members has them all in the expected correlations.
const ALL_ITEMS: usize = 4 * LANES;
/// The rows are cut into so many parts, whatever the threads.
const PARTS: usize = 16;

/// A weighted sum of the products.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// The squared differences of close partners, which show a field that is too smooth or too rough.
    Variogram,
    /// The squared length, by the correlations of all rows.
    Whitened,
    /// The square of the sum of all coordinates.
    Total,
}

pub(super) const FORMS: [Form; 3] = [Form::Variogram, Form::Whitened, Form::Total];

impl Form {
    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Variogram => "the differences between related coordinates",
            Self::Whitened => "how far out the errors are together",
            Self::Total => "the size of the errors' sum",
        }
    }
}

/// One number in each redraw.
type Lane = [f32; LANES];

/// The normal scores of the first `dimension` of each lane's `count` residuals. Further lanes hold 0.
fn in_lanes(residuals: &[Residuals], [count, dimension]: [usize; 2]) -> Vec<Lane> {
    let of =
        |k: usize| std::array::from_fn(|lane| residuals.get(lane * count + k).map_or(0.0, |each| each[BIAS]));
    (0..dimension).map(of).collect()
}

#[derive(Default)]
pub(super) struct Joint {
    /// The pairs of two coordinates, and then each with itself.
    pub(super) pairs: Vec<(usize, usize)>,
    /// The expected correlation of each pair of two.
    pub(super) expected: Vec<f64>,
    /// Each form's weight on each of the `pairs`.
    weights: [Vec<f64>; FORMS.len()],
    key: u64,
}

impl Joint {
    pub(super) fn new(null: &dyn Redrawn, seed: u64) -> Result<Self> {
        let d = null.rows().dimension();
        let n = null.rows().len();
        let run = (2 * MOST_PAIRS / d).max(2);
        let pairs = (0..d)
            .flat_map(|k| (k - k % run..k).map(move |j| (j, k)))
            .chain((0..d).map(|k| (k, k)))
            .collect();
        let mut this = Self { pairs, key: seed, ..Self::default() };
        let parts = parallel::chunks(n, n.div_ceil(PARTS), 10.0 * this.pairs.len() as f64, &|rows| {
            let mut sums = vec![[0.0; LANES]; this.pairs.len()];
            for row in rows {
                // Redraws would count some of a few items twice, and those would then seem to fit better than the others.
                let all = match null.pooled(row).filter(|items| items.len() <= ALL_ITEMS * d) {
                    Some(items) => items.chunks(LANES * d).map(|some| in_lanes(some, [d, d])).collect(),
                    None => vec![this.scores(null, row, Lanes::Redrawn(LANES))?],
                };
                all.iter().for_each(|scores| this.add(&|k| &scores[k..=k], &mut sums));
            }
            Ok(sums.iter().map(|lanes| lanes.iter().copied().map(f64::from).sum()).collect::<Vec<f64>>())
        })?;
        let mut products = vec![0.0; this.pairs.len()];
        parts.iter().for_each(|part| simd::add_scaled(&mut products, 1.0, part));
        this.expected = this.correlations(&products, &|_| 0.0, 1.0);
        let items = n * null.rows().members(0).map_or(LANES, |members| ALL_ITEMS.min(members.len() / d + 1));
        this.weights = [this.variogram(d), this.whitened(d, run, items), this.total()];
        Ok(this)
    }

    /// Each coordinate's normal score in each lane.
    fn scores(&self, null: &dyn Redrawn, row: usize, lanes: Lanes<'_>) -> Result<Vec<Lane>> {
        let count = null.coordinates();
        let mut drawn = vec![Residuals::default(); lanes.count() * count];
        null.fill(row, lanes, &mut Generator::keyed(self.key, Purpose::Locations, row as u64), &mut drawn)?;
        Ok(in_lanes(&drawn, [count, null.rows().dimension()]))
    }

    /// Adds the products of some rows. `scores` has those rows for each coordinate.
    #[inline]
    pub(super) fn add<'s>(&self, scores: &dyn Fn(usize) -> &'s [Lane], sums: &mut [Lane]) {
        simd::vectorised(
            #[inline(always)]
            || {
                for (&(j, k), sums) in self.pairs.iter().zip(sums) {
                    let mut lanes = *sums;
                    for (a, b) in scores(j).iter().zip(scores(k)) {
                        // A closure here is not inlined, and so not vectorised.
                        for lane in 0..LANES {
                            lanes[lane] += a[lane] * b[lane];
                        }
                    }
                    *sums = lanes;
                }
            },
        );
    }

    /// From the products of `n` rows, and each coordinate's mean. So neither a bias nor a wrong spread moves them.
    pub(super) fn correlations(&self, products: &[f64], mean: &dyn Fn(usize) -> f64, n: f64) -> Vec<f64> {
        let (products, squares) = products.split_at(self.pairs.partition_point(|(j, k)| j != k));
        let means: Vec<f64> = (0..squares.len()).map(mean).collect();
        let factor = |(square, mean): (&f64, &f64)| (square / n - mean * mean).sqrt().recip();
        let factors: Vec<f64> = squares
            .iter()
            .zip(&means)
            .map(factor)
            .map(|factor| if factor.is_finite() { factor } else { 0.0 })
            .collect();
        let of = |(&(j, k), product): (&(usize, usize), &f64)| {
            (product / n - means[j] * means[k]) * factors[j] * factors[k]
        };
        self.pairs.iter().zip(products).map(of).collect()
    }

    fn variogram(&self, d: usize) -> Vec<f64> {
        let count = self.expected.len();
        let mut own = vec![Vec::new(); d];
        for (pair, &(j, k)) in self.pairs[..count].iter().enumerate() {
            own[j].push(pair);
            own[k].push(pair);
        }
        let mut weights = vec![0.0; self.pairs.len()];
        for pairs in own {
            for best in largest(pairs.iter().map(|&pair| self.expected[pair].abs()).collect(), PARTNERS) {
                let (j, k) = self.pairs[pairs[best]];
                weights[pairs[best]] -= 2.0 * self.expected[pairs[best]].signum();
                weights[count + j] += 1.0;
                weights[count + k] += 1.0;
            }
        }
        weights
    }

    /// Few `items` show the correlations only roughly, so these are shrunk.
    fn whitened(&self, d: usize, run: usize, items: usize) -> Vec<f64> {
        let size = |block: usize| run.min(d - block * run);
        let ridge = |block: usize| {
            DMatrix::identity(size(block), size(block)) * (1.0 + size(block) as f64 / items as f64)
        };
        let mut blocks: Vec<DMatrix<f64>> = (0..d.div_ceil(run)).map(ridge).collect();
        self.pairs
            .iter()
            .zip(&self.expected)
            .for_each(|(&(j, k), &value)| blocks[k / run][(k % run, j % run)] = value);
        let inverse =
            |block: DMatrix<f64>| block.clone().cholesky().map_or(block, |factors| factors.inverse());
        let inverses: Vec<DMatrix<f64>> = blocks.into_iter().map(inverse).collect();
        self.pairs
            .iter()
            .zip(self.total())
            .map(|(&(j, k), times)| times * inverses[k / run][(k % run, j % run)])
            .collect()
    }

    fn total(&self) -> Vec<f64> {
        self.pairs.iter().map(|(j, k)| if j == k { 1.0 } else { 2.0 }).collect()
    }

    pub(super) fn weights(&self, form: Form) -> &[f64] {
        &self.weights[form as usize]
    }

    /// From the products of `n` rows, and each coordinate's mean. Correlations would vary with the size of a field's smooth
    /// part, which hides how rough the rest is.
    pub(super) fn forms(&self, products: &[f64], mean: &dyn Fn(usize) -> f64, n: f64) -> [f64; FORMS.len()] {
        let means: Vec<f64> = (0..self.pairs.len() - self.expected.len()).map(mean).collect();
        let centred = |(&(j, k), product): (&(usize, usize), &f64)| product / n - means[j] * means[k];
        let covariances: Vec<f64> = self.pairs.iter().zip(products).map(centred).collect();
        self.weights.each_ref().map(|weights| simd::dot(weights, &covariances))
    }

    /// For each pair of two, each form, and last the sum of the squares: its value in this row, and its mean and variance
    /// among redraws.
    pub(super) fn of_row(&self, null: &dyn Redrawn, row: usize) -> Result<Vec<[f64; 3]>> {
        let observed = self.scores(null, row, Lanes::Observed)?;
        let drawn = self.scores(null, row, Lanes::Redrawn(LANES))?;
        let summary = |own: f32, lanes: Lane| {
            let mean = lanes.iter().sum::<f32>() / LANES as f32;
            let squares: f32 = lanes.iter().map(|value| (value - mean).powi(2)).sum();
            // The mean is itself a little uncertain.
            [own, mean, squares / (LANES - 1) as f32 * (1.0 + 1.0 / LANES as f32)].map(f64::from)
        };
        let mut all = Vec::with_capacity(self.pairs.len());
        let mut forms = [(0.0, [0.0; LANES]); FORMS.len() + 1];
        for (pair, &(j, k)) in self.pairs.iter().enumerate() {
            let own = observed[j][0] * observed[k][0];
            let lanes: Lane = std::array::from_fn(|lane| drawn[j][lane] * drawn[k][lane]);
            let weights = self.weights.iter().map(|weights| weights[pair] as f32).chain([f32::from(j == k)]);
            for (form, weight) in forms.iter_mut().zip(weights) {
                form.0 += weight * own;
                (0..LANES).for_each(|lane| form.1[lane] += weight * lanes[lane]);
            }
            all.extend((j != k).then(|| summary(own, lanes)));
        }
        all.extend(forms.map(|(own, lanes)| summary(own, lanes)));
        Ok(all)
    }

    /// The pairs whose observed correlation is furthest off.
    pub(super) fn furthest(&self, null: &dyn Redrawn, most: usize) -> Result<Vec<(usize, usize)>> {
        let mut products = vec![0.0; self.pairs.len()];
        for row in 0..null.rows().len() {
            let scores = self.scores(null, row, Lanes::Observed)?;
            let each = products.iter_mut().zip(&self.pairs);
            each.for_each(|(sum, &(j, k))| *sum += f64::from(scores[j][0] * scores[k][0]));
        }
        let gaps = self.gaps(self.correlations(&products, &|_| 0.0, 1.0)).map(f64::abs).collect();
        Ok(largest(gaps, most).into_iter().map(|pair| self.pairs[pair]).collect())
    }

    /// Each correlation less its expectation, over about its standard deviation in one row.
    pub(super) fn gaps(&self, correlations: Vec<f64>) -> impl Iterator<Item = f64> {
        /// Rows differ in their correlations, so even a nearly perfect one varies by this much.
        const LEAST: f64 = 0.2;
        let each = correlations.into_iter().zip(&self.expected);
        each.map(|(found, expected)| (found - expected) / (1.0 - expected * expected).max(LEAST))
    }
}
