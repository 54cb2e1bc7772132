//! A sum that takes rows one by one, merges with others, and needs the same room for any number of rows.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::sum::{RowSums, Squares};
use super::sums::{POOLS, of_unit_length};
use super::{Seat, Sum, Sums, Term};
use crate::numeric::special::{incomplete_gamma, normal_quantile, poisson_root};

/// A value for each pool that has rows, in the order of the pools. The only one of plain rows needs no room of its own.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pools<T>(SmallVec<[(u8, T); 1]>);

impl<T: Default> Pools<T> {
    #[inline]
    pub(crate) fn at(&mut self, pool: u8) -> &mut T {
        let place = match self.0.get(usize::from(pool)) {
            Some(entry) if entry.0 == pool => usize::from(pool),
            _ => self.0.binary_search_by_key(&pool, |entry| entry.0).unwrap_or_else(|place| {
                self.0.insert(place, (pool, T::default()));
                place
            }),
        };
        &mut self.0[place].1
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u8, &T)> {
        self.0.iter().map(|(pool, value)| (*pool, value))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Running {
    rows: RowSums,
    /// The expected cubes of the residuals' positive parts, and of their negative parts.
    cubes: [f64; 2],
    pools: Pools<[f64; 2]>,
}

impl Running {
    /// The `cubes` of an event that has this chance.
    #[inline]
    pub(crate) fn cubes_of_event(chance: f64) -> [f64; 2] {
        [chance * (1.0 - chance).powi(3), (1.0 - chance) * chance.powi(3)]
    }

    /// For independent rows of weight 1: the sums of their residuals, of the squares of those, and of their variances.
    pub(crate) fn of_plain(rows: usize, sums: [f64; 3], cubes: [f64; 2]) -> Self {
        Self { rows: RowSums::of_plain(rows as f64, sums), cubes, pools: Pools::default() }
    }

    /// For independent rows of weight 1, each with a [`Term::value`]: their number, the sum of the values, and that of their
    /// squares.
    pub(crate) fn of_values([rows, total, squares]: [f64; 3]) -> Self {
        Self { rows: RowSums::of_values(rows, total, squares), ..Self::default() }
    }

    /// Adds plain rows, as if they all had this seat.
    pub(crate) fn merge_seated(&mut self, plain: &Self, seat: Seat) {
        let mut rows = plain.rows;
        rows.rescale(seat.weight);
        self.rows.merge(&rows);
        self.add_cubes(plain.cubes);
        self.pool(seat.pool, [rows.total, rows.size]);
    }

    #[inline]
    fn pool(&mut self, pool: Option<u8>, unit: [f64; 2]) {
        if let Some(pool) = pool {
            let sums = self.pools.at(pool);
            *sums = [sums[0] + unit[0], sums[1] + unit[1]];
        }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, term: Term, seat: Seat) {
        let unit = self.rows.add(term, seat.weight);
        self.pool(seat.pool, unit);
    }

    /// For rows that have one term, and together the seat's weight. `copies` are as in a [`Design`](super::Design).
    pub(crate) fn add_many(&mut self, term: Term, seat: Seat, copies: [f64; 2]) {
        let unit = self.rows.add_many(term, seat.weight, copies);
        self.pool(seat.pool, unit);
    }

    /// Only [`score`](Self::score) needs these.
    #[inline]
    pub(crate) fn add_cubes(&mut self, cubes: [f64; 2]) {
        self.cubes = [self.cubes[0] + cubes[0], self.cubes[1] + cubes[1]];
    }

    /// Adds other rows, each with its term [`times`](Term::times) `feature`.
    pub(crate) fn merge_times(&mut self, other: &Self, feature: f64) {
        self.rows.merge(&other.rows.times(feature));
        let [up, down] = other.cubes.map(|cubes| cubes * feature.abs().powi(3));
        self.add_cubes(if feature < 0.0 { [down, up] } else { [up, down] });
        for (pool, [residual, size]) in other.pools.iter() {
            self.pool(Some(pool), [residual * feature, size * feature * feature]);
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.merge_times(other, 1.0);
    }

    pub(crate) fn of_all<'r>(parts: impl IntoIterator<Item = &'r Self>) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.merge(part));
        all
    }

    /// As if `step` had been added to each [`Term::value`].
    pub(crate) fn shifted(mut self, step: f64) -> Self {
        self.rows.shift(step);
        self.pools.0.iter_mut().for_each(|(_, [residual, size])| *residual += step * *size);
        self
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows.squares.count as usize
    }

    pub(crate) fn weight(&self) -> f64 {
        self.rows.weight
    }

    pub(crate) fn total(&self) -> f64 {
        self.rows.total
    }

    pub(crate) fn mean(&self) -> f64 {
        self.total() / self.weight()
    }

    /// Σ w·size.
    pub(crate) fn size(&self) -> f64 {
        self.rows.size
    }

    /// Σ w·variance.
    pub(crate) fn variance(&self) -> f64 {
        self.rows.expected
    }

    /// Σ w·residual².
    pub(crate) fn squares(&self) -> f64 {
        self.rows.observed
    }

    /// The weight of the rows that make the noise.
    pub(crate) fn noisy_weight(&self) -> f64 {
        Some(self.rows.noisy_weight())
            .filter(|&weight| weight > 0.0)
            .unwrap_or(self.weight() / self.rows().max(1) as f64)
    }

    /// The weight of the rows that would make the noise under calibration.
    pub(crate) fn expected_weight(&self) -> f64 {
        Some(self.rows.expected_twice / self.variance()).filter(|weight| weight.is_normal()).unwrap_or(1.0)
    }

    /// As a sum of plain rows, if each unit of them stands for this weight.
    pub(crate) fn in_rows_of(&self, weight: f64) -> Self {
        let sums = [self.total(), self.squares(), self.variance()].map(|sum| sum / weight);
        Self::of_plain(self.rows(), sums, self.cubes.map(|cube| cube / weight))
    }

    /// Pools of clusters are independent, so they stand in for the clusters.
    pub(crate) fn sum(&self, is_clustered: bool) -> Sum {
        let (rows, mut clusters) = (self.rows, Squares::default());
        self.pools.iter().for_each(|(_, &unit)| clusters.add(unit));
        let groupings = [Some(rows.squares), is_clustered.then_some(clusters)];
        Sum { rows, groupings: groupings.into_iter().flatten().map(|units| units.grouping(&rows)).collect() }
    }

    /// Its noise as a direction of length 1 among the pools; empty if they show none.
    pub(crate) fn direction(&self) -> Vec<f64> {
        let mut direction = vec![0.0; POOLS];
        for (pool, [residual, size]) in self.pools.iter() {
            direction[usize::from(pool)] = residual - self.rows.shared() * size;
        }
        of_unit_length(direction, self.total())
    }

    pub(crate) fn sums(all: &[Self], is_clustered: bool) -> Sums {
        let (all, directions) = all.iter().map(|each| (each.sum(is_clustered), each.direction())).unzip();
        Sums { all, directions }
    }

    /// For plain rows: about how many events are expected to make up the sum.
    pub(crate) fn expected_count(&self) -> f64 {
        let count = self.variance().powi(3) / (self.cubes[0] + self.cubes[1]).powi(2);
        if count.is_nan() { 0.0 } else { count }
    }

    /// For plain rows: the total as a standard normal score under calibration. Its tail is that of the Poisson count
    /// that has its variance and its third moment on this side, and so turns normal as more events are expected.
    pub(crate) fn score(&self) -> f64 {
        let (total, variance) = (self.total(), self.variance().max(1e-100));
        let (ours, all) = (self.cubes[usize::from(total < 0.0)].max(0.0), self.cubes[0] + self.cubes[1]);
        let (jump, full_jump) = (ours / variance, all / variance);
        let score = poisson_score(variance / (jump * jump), total.abs() / jump)
            .unwrap_or(total.abs() / variance.max(1e-18).sqrt());
        // Rare jumps the other way make this side's look smaller and more frequent than they are.
        let alone = poisson_score(ours / full_jump.powi(3), total.abs() / full_jump).unwrap_or(score);
        score.min(alone).clamp(0.0, 1e6).copysign(total)
    }
}

/// For a count that exceeds its mean by so much. `None` where it is as good as normal.
fn poisson_score(mean: f64, excess: f64) -> Option<f64> {
    (mean > 0.0 && mean < 1e8).then(|| {
        let root = poisson_root(mean, excess / mean);
        if mean > 1e4 || root > 7.0 {
            return root;
        }
        // Ties count half, as in a mid-p value, unless a single event would decide.
        let [tied, beyond] = [0.0, 1.0].map(|more| incomplete_gamma(mean + excess + more, mean));
        -normal_quantile(tied - (tied - beyond) * 0.5 * mean / (1.0 + mean))
    })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::design::Stance;
    use crate::family::{Binomial, Univariate};
    use crate::numeric::special::normal_cdf;
    use crate::{Design, Generator};

    #[test]
    fn the_score_is_near_the_binomial_tail_at_any_expected_count() {
        for (rows, chance) in [(100_000, 1e-7), (100_000, 1e-5), (100_000, 1e-3), (40, 0.5), (100_000, 0.3)] {
            let (law, mean) = (Binomial::new(rows, chance).unwrap(), rows as f64 * chance);
            let cubes = Running::cubes_of_event(chance).map(|cube| cube * rows as f64);
            for level in [0.99, 0.999] {
                let hits = law.quantile(level) + 1.0;
                let sum = Running::of_plain(rows as usize, [hits - mean, 0.0, mean * (1.0 - chance)], cubes);
                let ratio = normal_cdf(-sum.score()) / (1.0 - (law.cdf_below(hits) + law.cdf(hits)) / 2.0);
                assert!((0.85..2.1).contains(&ratio), "{rows} rows at {chance}: {ratio}");
            }
        }
    }

    #[test]
    fn one_surprise_among_nearly_certain_rows_is_as_likely_as_it_is() {
        let [up, down] = Running::cubes_of_event(1e-6).map(|cube| cube * 3e4);
        let sum = Running::of_plain(60_000, [1.0, 1.0, 0.06], [up + down; 2]);
        assert!((0.8..1.2).contains(&(normal_cdf(-sum.score()) / 0.03)), "{}", sum.score());
    }

    #[test]
    fn merged_parts_give_the_sum_of_one_pass_under_a_design() {
        let (n, mut rng) = (600, Generator::new(1));
        let weights: Vec<f64> = (0..n).map(|_| rng.random_range(0.1..3.0)).collect();
        let terms: Vec<Term> = (0..n).map(|_| Term::event(rng.random(), rng.random())).collect();
        let design =
            Design::new().weights(weights).clusters((0..n).map(|row| row % 30)).checked(n).unwrap().0;
        let feature = |row: usize| if row < 200 { -0.5 } else { 2.0 };
        let mut parts = [Running::default(), Running::default()];
        for (row, &term) in terms.iter().enumerate() {
            parts[usize::from(row >= 200)]
                .add(term, Seat { weight: design.weight(row), pool: Some((row % 30) as u8) });
        }
        let mut all = Running::default();
        all.merge_times(&parts[0], feature(0));
        all.merge_times(&parts[1], feature(200));
        let (ours, theirs) = (all.sum(true), design.sum(n, &|row| terms[row].times(feature(row))).unwrap());
        assert!((ours.z() / theirs.z() - 1.0).abs() < 1e-9);
        assert!((ours.error(Stance::Observed) / theirs.error(Stance::Observed) - 1.0).abs() < 1e-9);
    }
}
