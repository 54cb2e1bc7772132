//! Where each outcome falls in its prediction, without any noise.
//!
//! An outcome on a point mass has a whole interval of PIT values, from F(y−) to F(y). It counts as
//! spread evenly over that interval (Czado, Gneiting and Held 2009). Redrawing it takes one uniform
//! number, and gives the interval of a real outcome.

use super::{Line, Rows};
use crate::base::random::Purpose;
use crate::base::{check, parallel};
use crate::family::Univariate;
use crate::numeric::summary::sorted;
use crate::{Generator, Result};

/// The quantile levels that reports speak of. A point mass that holds one is always listed.
const LEVELS: [f64; 17] = [
    1e-4, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999, 0.9999,
];
/// Of a prediction with more point masses than this, the light ones are redrawn as if spread out.
const LISTED: usize = 48;
const LIGHT: f64 = 1.0 / 128.0;
/// With a larger spread the counts would be too many to list, so their point masses are probed for.
const WIDE: f64 = 300.0;
/// The probability that a list of outcomes may leave out.
const TAIL: f64 = 1e-9;

/// Outcomes by their place among the predicted quantiles of these levels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Band {
    /// Strictly.
    Below(f64),
    /// Strictly.
    Above(f64),
    Outside(f64, f64),
    /// Both ends included.
    Within(f64, f64),
}

/// The upper ends of one row's stretches of PIT values, negated for those that are no point mass.
#[derive(Default)]
struct Ladder(Vec<f64>);

impl Ladder {
    fn end(&self) -> f64 {
        self.0.last().map_or(0.0, |end| end.abs())
    }

    fn push(&mut self, low: f64, high: f64) {
        if low > self.end() + 1e-12 {
            self.0.push(-low);
        }
        self.0.push(high.min(1.0));
    }

    fn of_support(mut support: Vec<(f64, f64)>) -> Self {
        if !support.is_sorted_by(|a, b| a.0 <= b.0) {
            parallel::sort_pairs(&mut support);
        }
        let (mut ladder, mut low) = (Self::default(), 0.0);
        for equal in support.chunk_by(|a, b| a.0 == b.0) {
            let high = low + equal.iter().map(|point| point.1).sum::<f64>();
            let holds_level = || LEVELS.iter().any(|&level| low < level && level <= high);
            if high > low && (support.len() <= LISTED || high - low >= LIGHT || holds_level()) {
                ladder.push(low, high);
            }
            low = high;
        }
        ladder
    }

    /// Looks for point masses at a few levels, and goes on from each that is heavier than `least` to its neighbour.
    fn by_probing(p: &Line<'_>, probes: &[f64], least: f64) -> Self {
        let (mut ladder, mut level) = (Self::default(), TAIL);
        while level < 1.0 {
            let y = p.quantile(level);
            let (low, high) = (p.cdf_below(y), p.cdf(y));
            let is_new = high > low + 1e-12 && high > ladder.end() && high + TAIL > level;
            if is_new {
                ladder.push(low, high);
                level = high;
            }
            let next = probes.iter().find(|&&probe| probe > level).copied().unwrap_or(1.0);
            level = if is_new && high - low > least && ladder.0.len() < LISTED {
                (high + TAIL).min(next)
            } else {
                next
            };
        }
        ladder
    }
}

fn interval(p: &Line<'_>, y: f64) -> Result<[f64; 2]> {
    let high = check::computed("the distribution function", p.cdf(y))?.clamp(0.0, 1.0);
    Ok([check::computed("the distribution function", p.cdf_below(y))?.clamp(0.0, high), high])
}

pub(crate) struct Pits {
    /// Each outcome's interval.
    observed: Vec<[f64; 2]>,
    /// Empty if no row has a point mass.
    ladders: Vec<Ladder>,
    /// Each row's number of members, for ensembles. A row without ties needs no ladder.
    members: Vec<usize>,
}

impl Pits {
    /// For a family on the line.
    pub(crate) fn new(rows: &dyn Rows) -> Result<Option<Self>> {
        if rows.is_ensemble() && rows.dimension() == 1 {
            return Self::of_ranks(rows.len(), &|row| {
                (rows.members(row).unwrap_or_default(), rows.outcome(row)[0])
            })
            .map(Some);
        }
        let Some(data) = rows.on_the_line() else { return Ok(None) };
        let observed = data.map(200.0, |p, &y| interval(p, y))?;
        let probes = sorted((1..16).map(|k| f64::from(k) / 16.0).chain(LEVELS).collect());
        let has_masses = |p: &Line<'_>| Ladder::by_probing(p, &probes, 0.0).0.iter().any(|&end| end > LIGHT);
        let ladders = if rows.is_discrete() {
            let wide = data.predictions().iter().position(|p| p.spread() > WIDE);
            let are_many =
                wide.and_then(|row| rows.support(row, 0.1)).is_some_and(|all| all.len() > 10 * LISTED);
            parallel::rows(rows.len(), 2000.0, |row| {
                let p = &data.predictions()[row];
                Ok(match are_many && p.spread() > WIDE {
                    true => Ladder::by_probing(p, &probes, LIGHT),
                    false => Ladder::of_support(rows.support(row, TAIL).unwrap_or_default()),
                })
            })?
        } else if observed.iter().any(|[low, high]| high - low > LIGHT)
            || rows.representative(8)?.into_iter().any(|row| has_masses(&data.predictions()[row]))
        {
            data.map(20_000.0, |p, _| Ok(Ladder::by_probing(p, &probes, 0.0)))?
        } else {
            Vec::new()
        };
        let mut this = Self { observed, ladders, members: Vec::new() };
        // An outcome must tie with its own redraws, whatever the rounding.
        for row in 0..this.ladders.len() {
            let [low, high] = this.observed[row];
            let listed = this.locate(row, (low + high) / 2.0);
            if listed[0] < listed[1] && high - low > (listed[1] - listed[0]) / 2.0 {
                this.observed[row] = listed;
            }
        }
        Ok(Some(this))
    }

    /// From each row's members and outcome. Any of them is as likely to be the outcome.
    pub(crate) fn of_ranks(n: usize, row: &(dyn Fn(usize) -> (Vec<f64>, f64) + Sync)) -> Result<Self> {
        let rows = parallel::rows(n, 2000.0, |index| {
            let (members, y) = row(index);
            // An ensemble's members are in order already, which a sort soon sees.
            let mut pool = sorted(members);
            pool.insert(pool.partition_point(|&x| x < y), y);
            let level = |count: usize| count as f64 / pool.len() as f64;
            let up_to = |y: f64| level(pool.partition_point(|&x| x <= y));
            let ties = pool.chunk_by(|a, b| a == b);
            let ladder = if pool.windows(2).fold(false, |tied, pair| tied | (pair[0] == pair[1])) {
                ties.map(|tie| up_to(tie[0])).collect()
            } else {
                Vec::new()
            };
            Ok(([level(pool.partition_point(|&x| x < y)), up_to(y)], (Ladder(ladder), pool.len() - 1)))
        })?;
        let (observed, (ladders, members)) = rows.into_iter().unzip();
        Ok(Self { observed, ladders, members })
    }

    /// From PIT values, where there are no point masses.
    pub(crate) fn continuous(levels: impl Iterator<Item = f64>) -> Self {
        Self { observed: levels.map(|level| [level; 2]).collect(), ladders: Vec::new(), members: Vec::new() }
    }

    /// One outcome's interval, for a family that `new` takes.
    pub(crate) fn of_row(rows: &dyn Rows, row: usize) -> Result<[f64; 2]> {
        let y = rows.outcome(row)[0];
        let Some(members) = rows.members(row) else {
            return rows.line(row).map_or(Ok([0.0, 1.0]), |p| interval(&p, y));
        };
        let (below, up_to) = (members.iter().filter(|&&x| x < y), members.iter().filter(|&&x| x <= y));
        Ok([below.count(), up_to.count() + 1].map(|count| count as f64 / (members.len() + 1) as f64))
    }

    pub(crate) fn observed(&self) -> &[[f64; 2]] {
        &self.observed
    }

    pub(crate) fn has_masses(&self) -> bool {
        !self.ladders.is_empty()
    }

    fn ends(&self, row: usize) -> &[f64] {
        self.ladders.get(row).map_or(&[], |ladder| &ladder.0)
    }

    /// For a row of an ensemble, if it has no ties: the outcome's rank from 0, and the number of members.
    pub(crate) fn rank(&self, row: usize) -> Option<[usize; 2]> {
        let members = *self.members.get(row).filter(|_| self.ends(row).is_empty())?;
        Some([(self.observed[row][0] * (members + 1) as f64 + 0.5) as usize, members])
    }

    /// The intervals of a row's point masses, if it is no ensemble.
    pub(crate) fn masses(&self, row: usize) -> impl Iterator<Item = [f64; 2]> {
        (0..self.ends(row).len()).filter_map(move |place| self.mass(row, place))
    }

    /// The number of each level's stretch among those of its row.
    #[inline]
    pub(crate) fn places<const N: usize>(&self, row: usize, levels: &[f64; N]) -> [usize; N] {
        let ends = self.ends(row);
        match self.members.get(row) {
            Some(&members) if ends.is_empty() => {
                levels.map(|level| ((level * (members + 1) as f64) as usize).min(members))
            }
            _ if N == 1 || ends.len() > LISTED => {
                levels.map(|level| ends.partition_point(|end| end.abs() < level))
            }
            // Counting vectorises, and has no branch to mispredict.
            _ => {
                let (mut places, highest) = ([0; N], levels.iter().copied().fold(0.0, f64::max));
                for end in ends.iter().map(|end| end.abs()).take_while(|&end| end < highest) {
                    (0..N).for_each(|k| places[k] += usize::from(end < levels[k]));
                }
                places
            }
        }
    }

    /// The interval of a stretch, if it is a point mass.
    #[inline]
    pub(crate) fn mass(&self, row: usize, place: usize) -> Option<[f64; 2]> {
        let ends = self.ends(row);
        if let Some(&members) = self.members.get(row).filter(|_| ends.is_empty()) {
            return Some([place, place + 1].map(|rank| rank as f64 / (members + 1) as f64));
        }
        let high = *ends.get(place).filter(|&&high| high > 0.0)?;
        Some([place.checked_sub(1).map_or(0.0, |k| ends[k].abs()), high])
    }

    /// The interval of the outcome at this level.
    #[inline]
    pub(super) fn locate(&self, row: usize, level: f64) -> [f64; 2] {
        self.mass(row, self.places(row, &[level])[0]).unwrap_or([level; 2])
    }

    /// A uniform level from 32 random bits.
    #[inline]
    pub(crate) fn level(bits: u32) -> f64 {
        (f64::from(bits) + 0.5) / 4_294_967_296.0
    }

    /// For an ensemble of M members the quantile is member number ⌈level·M⌉.
    fn member(&self, row: usize, level: f64, offset: f64) -> f64 {
        self.members.get(row).map_or(level, |&members| {
            ((level * members as f64 * (1.0 - 1e-14)).ceil() + offset) / (members + 1) as f64
        })
    }

    /// Whether the outcome lies in this band, and the probability that it would under calibration.
    #[inline]
    pub(crate) fn event(&self, row: usize, band: Band) -> (bool, f64) {
        let [low, high] = self.observed[row];
        let is_smooth = self.ladders.is_empty();
        match band {
            Band::Below(level) if is_smooth => (high < level, level),
            Band::Above(level) if is_smooth => (low >= level && high > level, 1.0 - level),
            _ => self.event_with_masses(row, band),
        }
    }

    fn event_with_masses(&self, row: usize, band: Band) -> (bool, f64) {
        let [low, high] = self.observed[row];
        match band {
            Band::Below(level) => {
                let level = self.member(row, level, 0.5);
                (high < level, self.locate(row, level)[0])
            }
            Band::Above(level) => {
                let level = self.member(row, level, -0.5);
                (low >= level && high > level, 1.0 - self.locate(row, level)[1])
            }
            Band::Outside(from, to) => {
                let (below, above) = (self.event(row, Band::Below(from)), self.event(row, Band::Above(to)));
                (below.0 || above.0, below.1 + above.1)
            }
            Band::Within(from, to) => {
                let (occurred, chance) = self.event(row, Band::Outside(from, to));
                (!occurred, 1.0 - chance)
            }
        }
    }

    /// `summary` of the intervals of each of 199 redraws, or of 39 if there are very many rows.
    pub(crate) fn of_redraws(
        &self,
        seed: u64,
        summary: &(dyn Fn(&[[f64; 2]]) -> Vec<f64> + Sync),
    ) -> Result<Vec<Vec<f64>>> {
        let n = self.observed.len();
        let draws = if n > 200_000 { 39 } else { 199 };
        parallel::map(draws, (20 * draws * n) as f64, &|draw| {
            let mut rng = Generator::keyed(seed, Purpose::Range, draw as u64);
            Ok(summary(
                &(0..n)
                    .map(|row| self.locate(row, Self::level(rand::Rng::next_u32(&mut rng))))
                    .collect::<Vec<_>>(),
            ))
        })
    }
}

/// How many of the intervals lie in each of `bins` equal bins, which hold their upper edges.
pub(crate) fn histogram<'i>(intervals: impl Iterator<Item = &'i [f64; 2]>, bins: usize) -> Vec<f64> {
    let (mut counts, mut changes) = (vec![0.0; bins], vec![0.0; bins]);
    for interval in intervals {
        let [low, high] = interval.map(|level| level * bins as f64);
        let last = (high as usize - usize::from(high > 0.0 && high == (high as usize) as f64)).min(bins - 1);
        let first = (low as usize).min(last);
        if first == last {
            counts[last] += 1.0;
            continue;
        }
        let density = (high - low).recip();
        counts[first] += ((first + 1) as f64 - low) * density;
        counts[last] += (high - last as f64) * density;
        if first + 1 < last {
            changes[first + 1] += density;
            changes[last] -= density;
        }
    }
    let mut density = 0.0;
    for (count, change) in counts.iter_mut().zip(changes) {
        density += change;
        *count += density.max(0.0);
    }
    counts
}
