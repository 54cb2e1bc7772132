//! Many sums in one pass over the rows, and how their noise goes together.

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::Design;
use super::sum::{Grouping, RowSums, Squares, Sum, Term};
use crate::base::monitor::interrupt_at;
use crate::base::parallel;
use crate::base::random::digest;
use crate::numeric::simd;
use crate::{Generator, Result};

/// Units are added up in at most this many pools, which keeps the correlations between the sums.
pub(crate) const POOLS: usize = 256;

/// Writes a row's terms, and gives the set that the row belongs to.
pub(crate) type Fill<'f> = &'f (dyn Fn(usize, &mut [Term]) -> usize + Sync);

/// A residual and a size.
type Unit = [f64; 2];

fn add(sum: &mut Unit, more: Unit) {
    *sum = [sum[0] + more[0], sum[1] + more[1]];
}

/// The sums of the unit that is being read, which touches only some of the sets.
struct Open {
    width: usize,
    sums: Vec<Unit>,
    is_touched: Vec<bool>,
    touched: Vec<usize>,
}

impl Open {
    fn new(sets: usize, width: usize) -> Self {
        Self { width, sums: vec![[0.0; 2]; sets * width], is_touched: vec![false; sets], touched: Vec::new() }
    }

    fn of(&mut self, set: usize) -> &mut [Unit] {
        if !std::mem::replace(&mut self.is_touched[set], true) {
            self.touched.push(set);
        }
        &mut self.sums[set * self.width..][..self.width]
    }

    fn close(&mut self, mut take: impl FnMut(usize, Unit)) {
        for set in self.touched.drain(..) {
            self.is_touched[set] = false;
            (set * self.width..(set + 1) * self.width)
                .for_each(|k| take(k, std::mem::take(&mut self.sums[k])));
        }
    }
}

/// For each sum. `pools` and `slots` hold all sums of one after those of another.
struct Pass {
    rows: Vec<RowSums>,
    clusters: Vec<Squares>,
    /// Over each cluster's stretches of time.
    crossed: Vec<Squares>,
    pools: Vec<Unit>,
    slots: Vec<Unit>,
}

impl Pass {
    fn merged(mut self, other: Self) -> Self {
        self.rows.iter_mut().zip(&other.rows).for_each(|(ours, theirs)| ours.merge(theirs));
        let squares = self.clusters.iter_mut().chain(&mut self.crossed);
        squares
            .zip(other.clusters.iter().chain(&other.crossed))
            .for_each(|(ours, theirs)| ours.merge(theirs));
        let units = self.pools.iter_mut().chain(&mut self.slots);
        units.zip(other.pools.iter().chain(&other.slots)).for_each(|(ours, &theirs)| add(ours, theirs));
        self
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Sums {
    pub(crate) all: Vec<Sum>,
    /// For each sum, a direction of length 1 among the independent sources of noise. It is empty if
    /// the units show none.
    pub(super) directions: Vec<Vec<f64>>,
}

/// The vector at length 1, or nothing if it is only the rounding of `total`.
pub(super) fn of_unit_length(mut direction: Vec<f64>, total: f64) -> Vec<f64> {
    let length = simd::dot(&direction, &direction).sqrt();
    direction.iter_mut().for_each(|part| *part /= length);
    direction.truncate(if length > 1e-9 * total.abs() && length.is_normal() { usize::MAX } else { 0 });
    direction
}

impl Sums {
    /// Whether anything is known of how the sums go together.
    pub(crate) fn are_linked(&self) -> bool {
        self.directions.iter().any(|direction| !direction.is_empty())
    }

    /// The noise of one sum among the independent units; empty if they show none.
    pub(crate) fn direction(&self, k: usize) -> &[f64] {
        &self.directions[k]
    }

    /// Standard normal numbers, one for each sum, which are correlated as the sums are.
    pub(crate) fn draw(&self, rng: &mut Generator) -> Vec<f64> {
        let count = self.directions.iter().map(Vec::len).max().unwrap_or(0);
        let sources: Vec<f64> = (0..count).map(|_| rng.sample(StandardNormal)).collect();
        let of = |(sum, direction): (&Sum, &Vec<f64>)| match direction.is_empty() {
            _ if sum.is_certain() => 0.0,
            true => rng.sample(StandardNormal),
            false => simd::dot(direction, &sources),
        };
        self.all.iter().zip(&self.directions).map(of).collect()
    }
}

impl Design {
    fn pass(&self, places: Range<usize>, [sets, width, room, pools]: [usize; 4], fill: Fill<'_>) -> Pass {
        let (layout, count) = (self.layout(), sets * width);
        let (clusters, periods) = (layout.clusters.as_ref(), layout.periods.as_ref());
        let sets_if = |is_needed: bool| if is_needed { sets } else { 0 };
        let (clustered, crossed) = (sets_if(clusters.is_some()), sets_if(clusters.and(periods).is_some()));
        let mut pass = Pass {
            rows: vec![RowSums::default(); count],
            clusters: vec![Squares::default(); clustered * width],
            crossed: vec![Squares::default(); crossed * width],
            pools: vec![[0.0; 2]; pools * count],
            slots: vec![[0.0; 2]; layout.slots() * count],
        };
        let (mut cluster, mut stretch) = (Open::new(clustered, width), Open::new(crossed, width));
        let (mut terms, mut units) = (vec![Term::default(); width + room], vec![[0.0; 2]; width]);
        let row_at = |place: usize| layout.order.get(place).map_or(place, |&row| row as usize);
        let mut spread = 1.0;
        for place in places.clone() {
            interrupt_at(place * width);
            let row = row_at(place);
            let (set, weight) = (fill(row, &mut terms), self.weight(row));
            let copies = self.copies.as_ref().map(|all| all[row]);
            if let (Some([_, effective]), None) = (copies, clusters) {
                // The rows behind this one would scatter over the pools, and their sum have either sign there.
                spread = if digest(row as u64, &[0.0]) & 1 == 0 { 1.0 } else { -1.0 } / effective.sqrt();
            }
            for ((unit, sums), &term) in units.iter_mut().zip(&mut pass.rows[set * width..]).zip(&terms) {
                *unit = match copies {
                    Some(copies) => sums.add_many(term, weight, copies),
                    None => sums.add(term, weight),
                };
            }
            let add_to = |sums: &mut [Unit]| {
                sums.iter_mut().zip(&units).for_each(|(sum, unit)| add(sum, unit.map(|part| spread * part)))
            };
            if let Some(periods) = periods {
                add_to(&mut pass.slots[periods.part(row, layout.slots()) * count + set * width..]);
            }
            let Some(clusters) = clusters else {
                if pools > 0 {
                    add_to(&mut pass.pools[row % pools * count + set * width..]);
                }
                continue;
            };
            add_to(cluster.of(set));
            let next = Some(row_at(place + 1))
                .filter(|&next| place + 1 < places.end && clusters.of[next] == clusters.of[row]);
            if let Some(periods) = periods {
                add_to(stretch.of(set));
                let part = |row: usize| periods.part(row, layout.stretches());
                if next.map(part) != Some(part(row)) {
                    stretch.close(|k, unit| pass.crossed[k].add(unit));
                }
            }
            if next.is_none() {
                let pool = clusters.of[row] as usize % pools * count;
                cluster.close(|k, unit| {
                    pass.clusters[k].add(unit);
                    add(&mut pass.pools[pool + k], unit);
                });
            }
        }
        pass
    }

    /// The grouping by time of one sum, from its slots; and its cosine sums.
    fn along_time(&self, slots: &[Unit], rows: &RowSums) -> (Grouping, Vec<f64>) {
        let (layout, shared) = (self.layout(), rows.shared());
        let centred: Vec<f64> = slots.iter().map(|slot| slot[0] - shared * slot[1]).collect();
        let waves: Vec<f64> = layout.cosines.iter().map(|cosine| simd::dot(cosine, &centred)).collect();
        // Rows that crowd into a few stretches give fewer degrees of freedom than there are cosines.
        let (count, mut sizes) = (layout.stretches(), Squares::default());
        let mut stretches = vec![0.0; count];
        for (k, slot) in slots.iter().enumerate() {
            let [from, to] = [k, k + 1].map(|edge| (edge * count) as f64 / slots.len() as f64);
            for (stretch, size) in
                stretches.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize)
            {
                *size += slot[1] * (to.min(stretch as f64 + 1.0) - from.max(stretch as f64)) / (to - from);
            }
        }
        stretches.into_iter().for_each(|size| sizes.add([0.0, size]));
        let textbook = simd::dot(&waves, &waves);
        let variance = textbook * (1.0 - 1.0 / count as f64) / sizes.left(rows.size);
        let has_room = layout.period_count() > Some(self.steps());
        (Grouping { variance, textbook, units: if has_room { sizes.units(rows.size) } else { 1.0 } }, waves)
    }

    /// For each of `sets` sets of the `n` rows, `width` sums.
    pub(crate) fn sums(&self, n: usize, sets: usize, width: usize, fill: Fill<'_>) -> Result<Sums> {
        self.sums_with_room(n, [sets, width, 0], fill)
    }

    /// After the terms that it writes, `fill` gets `room` for as many more, which are not summed.
    pub(crate) fn sums_with_room(
        &self,
        n: usize,
        [sets, width, room]: [usize; 3],
        fill: Fill<'_>,
    ) -> Result<Sums> {
        let (layout, count) = (self.layout(), sets * width);
        let units = layout.cluster_count().unwrap_or(if self.is_series() { 0 } else { n });
        let pools = units.min(if count > 4000 { POOLS / 4 } else { POOLS });
        let tasks = (n * width / 100_000).min((1 << 22) / (count * (pools + layout.slots()))).clamp(1, 16);
        // A task takes whole clusters.
        let start = |task: usize| match (&layout.clusters, layout.order.get(task * n / tasks)) {
            (Some(clusters), Some(&first)) => {
                layout.order.partition_point(|&row| clusters.of[row as usize] < clusters.of[first as usize])
            }
            _ => task * n / tasks,
        };
        let passes = parallel::map(tasks, (10 * n * width) as f64, &|task| {
            Ok(self.pass(start(task)..start(task + 1), [sets, width, room, pools], fill))
        })?;
        let pass = passes
            .into_iter()
            .reduce(Pass::merged)
            .unwrap_or_else(|| self.pass(0..0, [sets, width, room, pools], fill));
        let (all, directions) = parallel::rows(count, 20.0 * (pools + layout.slots()) as f64 + 50.0, |k| {
            let rows = pass.rows[k];
            let column =
                |units: &[Unit]| -> Vec<Unit> { units.iter().skip(k).step_by(count).copied().collect() };
            let mut groupings = vec![rows.squares.grouping(&rows)];
            let mut direction: Vec<f64> =
                column(&pass.pools).iter().map(|pool| pool[0] - rows.shared() * pool[1]).collect();
            groupings.extend(pass.clusters.get(k).map(|clusters| clusters.grouping(&rows)));
            if layout.periods.is_some() {
                let (in_time, waves) = self.along_time(&column(&pass.slots), &rows);
                groupings.push(in_time);
                direction.extend(waves);
            }
            groupings.extend(
                pass.crossed.get(k).map(|both| groupings[1].crossed(groupings[2], both.grouping(&rows))),
            );
            Ok((Sum { rows, groupings }, of_unit_length(direction, rows.total)))
        })?
        .into_iter()
        .unzip();
        Ok(Sums { all, directions })
    }

    pub(crate) fn sum(&self, n: usize, term: &(dyn Fn(usize) -> Term + Sync)) -> Result<Sum> {
        let fill = |row: usize, out: &mut [Term]| {
            out[0] = term(row);
            0
        };
        Ok(self.sums(n, 1, 1, &fill)?.all.remove(0))
    }

    /// The sum of the values' distances from their weighted mean.
    pub(crate) fn about_mean(&self, values: &[f64]) -> Result<Sum> {
        let mean = self.mean(values.len(), |row| values[row]);
        self.sum(values.len(), &|row| Term::value(values[row] - mean))
    }
}
