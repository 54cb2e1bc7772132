//! Narrow cells along one number, which depend neither on the order of the rows nor on their batches.
//!
//! A cell holds the numbers that round up to the same few decimal digits. There are as many digits as keep
//! the occupied cells within a limit, and cells only ever join, so any order of merging ends in the same grid.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::base::parallel::split;

/// Places from one leading digit to the next.
const DIGIT: i64 = 100_000_000_000;

/// 10⁻³⁰⁰ to 10³⁰⁸.
static POWERS: LazyLock<Vec<f64>> =
    LazyLock::new(|| (-300..=308).map(|power| libm::pow(10.0, power.into())).collect());

/// The rank of a finite number among those of twelve digits.
#[inline]
pub(crate) fn place(value: f64) -> i64 {
    let (size, powers) = (value.abs().clamp(1e-299, 1e307), &*POWERS);
    let guess = (((((size.to_bits() >> 52) as i64 - 1023) * 78_913) >> 18) + 300) as usize;
    let decade = guess + usize::from(size >= powers[guess + 1]);
    let rank = (9 * decade as i64 - 1) * DIGIT + (size / powers[decade] * DIGIT as f64 + 0.5) as i64;
    (i64::from(value > 0.0) - i64::from(value < 0.0)) * rank
}

/// As [`place`], but as fine near 1 as near 0. All that are nearer to either than `floor` have one place.
#[inline]
pub(crate) fn place_of_chance(p: f64, floor: f64) -> i64 {
    /// Twice the place of ½.
    const ONE: i64 = 2 * (9 * 299 + 4) * DIGIT;
    let near = place(p.min(1.0 - p).max(floor));
    std::hint::select_unpredictable(p > 0.5, ONE - near, near)
}

pub(crate) trait Merge: Default {
    fn merge(&mut self, other: &Self);

    fn of_all<'p>(parts: impl IntoIterator<Item = &'p Self>) -> Self
    where
        Self: 'p,
    {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.merge(part));
        all
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Cell<T> {
    /// A bin that no cell may reach out of, and the cell's place in steps.
    key: [i64; 2],
    /// The lowest value in it, and the highest.
    pub(crate) ends: [f64; 2],
    pub(crate) sums: T,
}

/// The standard hash would take longer than all else that a row needs.
#[derive(Default)]
pub(crate) struct Quick(u64);

impl Hasher for Quick {
    fn write(&mut self, bytes: &[u8]) {
        for word in bytes.as_chunks().0 {
            self.0 = (self.0 ^ u64::from_ne_bytes(*word)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        }
    }

    fn finish(&self) -> u64 {
        self.0.wrapping_mul(0xbf58_476d_1ce4_e5b9)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Grid<T> {
    most: usize,
    /// A cell is 1, 5, 10, 50, … places wide at level 0, 1, 2, 3, ….
    level: u8,
    cells: Vec<Cell<T>>,
    #[serde(skip)]
    positions: HashMap<[i64; 2], usize, BuildHasherDefault<Quick>>,
    /// By the last bits of a key, where a cell with those was last found. Neighbours never share them.
    #[serde(skip)]
    recent: Vec<u32>,
}

const STEPS: [i64; 23] = {
    let (mut steps, mut level) = ([1; 23], 1);
    while level < steps.len() {
        steps[level] = steps[level - 1] * if level % 2 == 1 { 5 } else { 2 };
        level += 1;
    }
    steps
};

#[inline]
fn rounded_up(place: i64, step: i64) -> i64 {
    // No step is negative, which spares the division its special cases.
    (place - 1).div_euclid(step.max(1)) + 1
}

impl<T: Merge> Grid<T> {
    /// It has more than `most` cells only if one digit needs them.
    pub(crate) fn new(most: usize) -> Self {
        Self { most, level: 0, cells: Vec::new(), positions: HashMap::default(), recent: Vec::new() }
    }

    fn step(&self) -> i64 {
        STEPS[usize::from(self.level).min(STEPS.len() - 1)]
    }

    #[inline(never)]
    fn look_up(&mut self, key: [i64; 2], ends: [f64; 2]) -> usize {
        if self.positions.is_empty() {
            self.positions.extend(self.cells.iter().map(|cell| cell.key).zip(0..));
        }
        let position = *self.positions.entry(key).or_insert_with(|| {
            self.cells.push(Cell { key, ends, sums: T::default() });
            self.cells.len() - 1
        });
        self.recent.resize((2 * self.cells.len()).next_power_of_two().max(self.recent.len()), 0);
        let slot = self.slot(key);
        self.recent[slot] = position as u32;
        position
    }

    #[inline]
    fn slot(&self, [bin, place]: [i64; 2]) -> usize {
        (bin + place) as usize & self.recent.len().wrapping_sub(1)
    }

    #[inline]
    fn position(&mut self, key: [i64; 2], ends: [f64; 2]) -> usize {
        let recent = self.recent.get(self.slot(key)).map(|&position| position as usize);
        let is_right = |&position: &usize| self.cells.get(position).is_some_and(|cell| cell.key == key);
        recent.filter(is_right).unwrap_or_else(|| self.look_up(key, ends))
    }

    #[inline]
    fn cell(&mut self, key: [i64; 2], ends: [f64; 2]) -> &mut T {
        let position = self.position(key, ends);
        let cell = &mut self.cells[position];
        cell.ends = [cell.ends[0].min(ends[0]), cell.ends[1].max(ends[1])];
        &mut cell.sums
    }

    fn take(&mut self, cells: &[Cell<T>], their_step: i64) {
        let factor = self.step() / their_step;
        for Cell { key: [bin, place], ends, sums } in cells {
            self.cell([*bin, rounded_up(*place, factor)], *ends).merge(sums);
        }
    }

    fn widen(&mut self, level: u8) {
        let (step, cells) = (self.step(), std::mem::take(&mut self.cells));
        self.level = level;
        self.positions.clear();
        self.take(&cells, step);
    }

    fn settle(&mut self) {
        while self.cells.len() > self.most && self.step() < DIGIT {
            self.widen(self.level + 1);
        }
    }

    /// Lets `add` change the sums of the cell of a value, which has this `bin` and `place`.
    #[inline]
    pub(crate) fn add(&mut self, value: f64, bin: usize, place: i64, add: impl FnOnce(&mut T)) {
        add(self.cell([bin as i64, rounded_up(place, self.step())], [value; 2]));
        if self.cells.len() > self.most {
            self.settle();
        }
    }

    /// As `add` for each of `count` values, which `locate` gives with their bins and places. Finding all cells first lets
    /// the processor wait for many at once.
    #[inline]
    pub(crate) fn add_all(
        &mut self,
        count: usize,
        locate: impl Fn(usize) -> (f64, usize, i64),
        mut add: impl FnMut(usize, &mut T),
    ) {
        /// The limit on the cells can be passed by so many for a moment.
        const RUN: usize = 256;
        let mut keys = Vec::with_capacity(RUN);
        for run in split(0..count, RUN) {
            let step = self.step();
            keys.clear();
            keys.extend(
                run.clone()
                    .map(&locate)
                    .map(|(value, bin, place)| ([bin as i64, rounded_up(place, step)], value)),
            );
            run.zip(&keys).for_each(|(k, &(key, value))| add(k, self.cell(key, [value; 2])));
            self.settle();
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        if other.level > self.level {
            self.widen(other.level);
        }
        self.take(&other.cells, other.step());
        self.settle();
    }

    /// In rising order.
    pub(crate) fn cells(&self) -> Vec<&Cell<T>> {
        let mut cells: Vec<&Cell<T>> = self.cells.iter().collect();
        cells.sort_unstable_by_key(|cell| cell.key);
        cells
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::numeric::simd::testing::seeded;

    impl Merge for usize {
        fn merge(&mut self, other: &Self) {
            *self += other;
        }
    }

    fn grid(values: &[f64]) -> Grid<usize> {
        let mut grid = Grid::new(30);
        values.iter().for_each(|&value| grid.add(value, 0, place(value), |count| *count += 1));
        grid
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn places_keep_the_order(a in any::<f64>(), b in any::<f64>(), p in 0.0..=1.0, q in 0.0..=1.0) {
            prop_assert!(a > b || place(a) <= place(b));
            prop_assert!(p > q || place_of_chance(p, 0.0) <= place_of_chance(q, 0.0));
        }

        #[test]
        fn any_split_gives_the_same_cells(values in prop::collection::vec(-3.0..1000.0, 2..300), cut in 0..300usize) {
            let (first, second) = values.split_at(cut % values.len());
            let (mut merged, whole) = (grid(second), grid(&values));
            merged.merge(&grid(first));
            let listed = |grid: &Grid<usize>| grid.cells().iter().map(|cell| (cell.ends, cell.sums)).collect::<Vec<_>>();
            prop_assert_eq!(listed(&merged), listed(&whole));
            prop_assert!(whole.cells().windows(2).all(|pair| pair[0].ends[1] < pair[1].ends[0]));
        }
    }

    #[test]
    fn short_decimals_end_their_cells() {
        for power in -290..290 {
            for digit in 1..10 {
                assert_eq!(place(format!("{digit}e{power}").parse().unwrap()) % DIGIT, 0);
            }
        }
        assert_eq!(place_of_chance(1.0, 0.0), 2 * place(0.5));
        assert_eq!(place_of_chance(0.7, 0.0) % DIGIT, 0);
    }
}
