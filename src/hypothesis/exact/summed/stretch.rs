//! A fault in a narrow stretch of the predictions, which is too short for any wave.
//!
//! Runs of 1, 2, 4, … cells are scored, and the furthest off pays for their number by Bonferroni's bound.

use std::ops::Range;

use crate::design::Running;

/// Fewer rows make no region.
const FEWEST: usize = 8;
/// Waves see what holds a larger share of the rows.
const WIDEST: f64 = 0.05;
/// A stretch with a lower score could be chance, and is not proposed as a region.
const CLEAR: f64 = 2.5;

pub(super) struct Scan {
    /// Under calibration it is large no more often than a standard normal number.
    pub(super) score: f64,
    /// If it is clearly off, and no mere part of a wider fault: which axis, and which of its cells.
    pub(super) stretch: Option<(usize, Range<usize>)>,
}

/// Calls back with runs of each length, which overlap by half.
fn runs(cells: &[&Running], visit: &mut dyn FnMut(Range<usize>, &Running)) {
    cells.iter().enumerate().for_each(|(k, cell)| visit(k..k + 1, cell));
    let (mut blocks, mut length): (Vec<Running>, usize) = (cells.iter().copied().cloned().collect(), 1);
    while blocks.len() > 1 {
        for (k, pair) in blocks.windows(2).enumerate() {
            visit(k * length..cells.len().min((k + 2) * length), &Running::of_all(pair));
        }
        (blocks, length) = (blocks.chunks(2).map(Running::of_all).collect(), 2 * length);
    }
}

/// A tail takes long to compute, and is never much thinner than the normal one.
fn size(sum: &Running) -> f64 {
    let matters = sum.rows() >= FEWEST && sum.total().powi(2) > 4.0 * sum.variance();
    if matters { sum.score().abs() } else { 0.0 }
}

/// How many of these cells, from the first on, are furthest off together.
fn best_count<'r>(cells: impl Iterator<Item = &'r &'r Running>) -> usize {
    let (mut sum, mut best) = (Running::default(), (0.0, 1));
    for (count, cell) in (1..).zip(cells) {
        sum.merge(cell);
        best = Some((size(&sum), count)).filter(|this| this.0 > best.0).unwrap_or(best);
    }
    best.1
}

/// Moves one end and then the other to where the fault ends.
fn fitted(cells: &[&Running], run: Range<usize>) -> Range<usize> {
    let start = run.end - best_count(cells[..run.end].iter().rev().take(2 * run.len()));
    start..start + best_count(cells[start..].iter().take(3 * run.len()))
}

impl Scan {
    /// For plain rows, in cells along each of several axes.
    pub(super) fn new(axes: &[Vec<&Running>]) -> Self {
        let (mut count, mut best, mut of_wide) = (0.0_f64, (0.0, 0, 0..0), 0.0_f64);
        for (axis, cells) in axes.iter().enumerate() {
            let most = WIDEST * cells.iter().map(|cell| cell.rows()).sum::<usize>() as f64;
            runs(cells, &mut |run, sum| {
                let size = size(sum);
                if sum.rows() as f64 > most {
                    of_wide = of_wide.max(size);
                } else if sum.rows() >= FEWEST {
                    count += 1.0;
                    if size > best.0 {
                        best = (size, axis, run);
                    }
                }
            });
        }
        // m·Φ(−z) ≤ Φ(−√(z² − 2 ln m)), and each run has two sides.
        let (size, axis, run) = best;
        let score = (size * size - 2.0 * (2.0 * count.max(1.0)).ln()).max(0.0).sqrt();
        Self { score, stretch: (score >= CLEAR && size > of_wide).then(|| (axis, fitted(&axes[axis], run))) }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::Binomial;

    use super::*;
    use crate::Generator;

    fn cell(rows: u64, chance: f64, truth: f64, rng: &mut Generator) -> Running {
        let (hits, mean) = (rng.sample(Binomial::new(rows, truth).unwrap()) as f64, rows as f64 * chance);
        let cubes = Running::cubes_of_event(chance).map(|cube| cube * rows as f64);
        Running::of_plain(rows as usize, [hits - mean, 0.0, mean * (1.0 - chance)], cubes)
    }

    #[test]
    fn the_score_is_large_no_more_often_than_a_normal_number() {
        let mut rng = Generator::new(1);
        for (rows, chance) in
            [(10, 0.5), (10, 0.02), (1000, 1e-6), (1000, 0.003), (1000, 0.999), (100_000, 0.3)]
        {
            let mut score = || {
                let cells: Vec<Running> = (0..100).map(|_| cell(rows, chance, chance, &mut rng)).collect();
                Scan::new(&[cells.iter().collect()]).score
            };
            let large = (0..1000).filter(|_| score() > 1.645).count();
            assert!(large <= 50, "{rows} rows at {chance}: {large}");
        }
    }

    #[test]
    fn a_stretch_ends_where_its_fault_does() {
        let mut rng = Generator::new(1);
        for planted in [0..1, 333..346, 517..520, 995..1000] {
            let truth = |k: usize| if planted.contains(&k) { 0.4 } else { 0.2 };
            let cells: Vec<Running> = (0..1000).map(|k| cell(1000, 0.2, truth(k), &mut rng)).collect();
            assert_eq!(Scan::new(&[Vec::new(), cells.iter().collect()]).stretch, Some((1, planted)));
        }
    }
}
