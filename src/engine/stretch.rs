//! A fault in a narrow stretch of the predictions, which is too short for any wave or kernel.
//!
//! Runs of 1, 2, 4, … cells are scored, and the furthest off pays for their number by Bonferroni's bound.

use std::ops::Range;

use crate::Result;
use crate::base::parallel::sort_pairs;
use crate::design::Running;

/// Fewer rows make no region.
const FEWEST: usize = 8;
/// Waves and kernels see what holds a larger share of the rows.
const WIDEST: f64 = 0.05;
/// A stretch with a lower score could be chance, and is not proposed as a region.
const CLEAR: f64 = 2.5;
/// Rows that are at hand are cut into about as many cells as sums have: along the first axis, and along each other.
const CELLS: [usize; 2] = [4096, 256];
/// Narrower cells would cost each redraw more than its rows do.
const CELL_ROWS: usize = 16;
/// A tail takes long to compute, and is never much thinner than the normal one. So fewer standard errors count as none.
const WORTH_A_TAIL: f64 = 2.0;
/// A run may catch only half of a fault, so each of its ends may move out by the run's length.
const REACH: usize = 1;

/// The lowest and the highest value in it, and its sum.
pub(crate) type Cell = ([f64; 2], Running);

/// Rows in narrow cells along one axis, which split no ties.
pub(crate) struct Cut {
    /// Each row's cell.
    pub(crate) of: Vec<u16>,
    pub(crate) ends: Vec<[f64; 2]>,
    counts: Vec<usize>,
}

impl Cut {
    /// For the axis that is number `track` among those that are scanned together.
    pub(crate) fn new(track: usize, values: impl Iterator<Item = f64>) -> Self {
        let mut order: Vec<(f64, f64)> =
            values.zip(0..).map(|(value, row)| (value, f64::from(row))).collect();
        sort_pairs(&mut order);
        let least = order.len().div_ceil(CELLS[track.min(1)]).max(CELL_ROWS);
        let mut cut = Self { of: vec![0; order.len()], ends: Vec::new(), counts: Vec::new() };
        for tie in order.chunk_by(|a, b| a.0 == b.0) {
            if tie.len() >= least || cut.counts.last().is_none_or(|&count| count >= least) {
                cut.ends.push([tie[0].0; 2]);
                cut.counts.push(0);
            }
            let cell = cut.ends.len() - 1;
            cut.ends[cell][1] = tie[0].0;
            cut.counts[cell] += tie.len();
            tie.iter().for_each(|&(_, row)| cut.of[row as usize] = cell as u16);
        }
        cut
    }

    /// The runs of cells that count as narrow.
    pub(crate) fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let rows = |run: &Range<usize>| self.counts[run.clone()].iter().sum::<usize>();
        runs(self.counts.len()).filter(move |run| (FEWEST..=widest(self.of.len())).contains(&rows(run)))
    }
}

fn widest(rows: usize) -> usize {
    (WIDEST * rows as f64) as usize
}

/// Runs of 1, 2, 4, … cells. Those of one length overlap by half.
fn runs(count: usize) -> impl Iterator<Item = Range<usize>> {
    let halves = (0..).map(|power| 1 << power).take_while(move |&half| half < count);
    let of_half = move |half: usize| {
        (0..count - half).step_by(half).map(move |start| start..count.min(start + 2 * half))
    };
    (0..count).map(|k| k..k + 1).chain(halves.flat_map(of_half))
}

pub(crate) struct Stretch {
    /// Which of the scanned axes it lies on.
    pub(crate) track: usize,
    /// The gaps between the values at its ends, unless the axis ends there too.
    pub(crate) gaps: Vec<[f64; 2]>,
}

pub(crate) struct Scan {
    /// Under calibration it is large no more often than a standard normal number.
    pub(crate) score: f64,
    /// If it is clearly off, and no mere part of a wider fault.
    pub(crate) stretch: Option<Stretch>,
}

fn size(sum: &Running) -> f64 {
    let matters = sum.rows() >= FEWEST && sum.total().powi(2) > WORTH_A_TAIL.powi(2) * sum.variance();
    if matters { sum.score().abs() } else { 0.0 }
}

/// How many of these cells, from the first on, are furthest off together.
fn best_count<'r>(cells: impl Iterator<Item = &'r Running>) -> usize {
    let mut sum = Running::default();
    let mut best = (0.0, 1);
    for (count, cell) in (1..).zip(cells) {
        sum.merge(cell);
        best = Some((size(&sum), count)).filter(|this| this.0 > best.0).unwrap_or(best);
    }
    best.1
}

/// Moves one end and then the other to where the fault ends.
fn fitted(cells: &[Running], run: Range<usize>) -> Range<usize> {
    let start = run.end - best_count(cells[..run.end].iter().rev().take((1 + REACH) * run.len()));
    start..start + best_count(cells[start..].iter().take((1 + 2 * REACH) * run.len()))
}

/// Weights may depend on the outcome, and then a few rows do not show how heavy their neighbours could have been. So
/// all count as having the weight that makes the noise of the whole axis.
fn as_plain(cells: &[Cell]) -> Vec<Running> {
    let weight = Running::of_all(cells.iter().map(|(_, cell)| cell)).expected_weight();
    cells.iter().map(|(_, cell)| cell.in_rows_of(weight)).collect()
}

impl Scan {
    /// For the cells along each of several axes. Under a design, `confirm` gives the score of a run on one of them
    /// among the independent units, and the lower of the two counts.
    pub(super) fn new(
        axes: &[Vec<Cell>],
        confirm: &dyn Fn(usize, Range<usize>) -> Result<Option<f64>>,
    ) -> Result<Self> {
        let plain: Vec<Vec<Running>> = axes.iter().map(|cells| as_plain(cells)).collect();
        let mut count = 0.0_f64;
        let mut best = (0.0, 0, 0..0);
        let mut of_wide = 0.0_f64;
        for (track, cells) in plain.iter().enumerate() {
            let most = widest(cells.iter().map(Running::rows).sum());
            for run in runs(cells.len()) {
                let sum = Running::of_all(&cells[run.clone()]);
                let size = size(&sum);
                if sum.rows() > most {
                    of_wide = of_wide.max(size);
                } else if sum.rows() >= FEWEST {
                    count += 1.0;
                    if size > best.0 {
                        best = (size, track, run);
                    }
                }
            }
        }
        // m·Φ(−z) ≤ Φ(−√(z² − 2 ln m)), and each run has two sides.
        let paid = |size: f64| (size * size - 2.0 * (2.0 * count.max(1.0)).ln()).max(0.0).sqrt();
        let (size, track, run) = best;
        let confirmed = if paid(size) > 0.0 { confirm(track, run.clone())? } else { None };
        let score = paid(confirmed.map_or(size, |z| size.min(z.abs())));
        let stretch = (score >= CLEAR && size > of_wide).then(|| {
            let run = fitted(&plain[track], run);
            let cells = &axes[track];
            let gap = |cut: usize| Some([cells.get(cut.checked_sub(1)?)?.0[1], cells.get(cut)?.0[0]]);
            Stretch { track, gaps: [run.start, run.end].into_iter().filter_map(gap).collect() }
        });
        Ok(Self { score, stretch })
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

    /// Cell k holds the value k.
    fn scan(cells: Vec<Running>) -> Scan {
        let cells = (0..).map(|k| [f64::from(k); 2]).zip(cells).collect();
        Scan::new(&[Vec::new(), cells], &|_, _| Ok(None)).unwrap()
    }

    #[test]
    fn the_score_is_large_no_more_often_than_a_normal_number() {
        let mut rng = Generator::new(1);
        for (rows, chance) in
            [(10, 0.5), (10, 0.02), (1000, 1e-6), (1000, 0.003), (1000, 0.999), (100_000, 0.3)]
        {
            let mut score = || {
                let cells: Vec<Running> = (0..100).map(|_| cell(rows, chance, chance, &mut rng)).collect();
                scan(cells).score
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
            let Stretch { track, gaps } = scan(cells).stretch.unwrap();
            let cuts = [planted.start, planted.end].into_iter().filter(|cut| (1..1000).contains(cut));
            assert_eq!((track, gaps), (1, cuts.map(|cut| [cut as f64 - 1.0, cut as f64]).collect()));
        }
    }
}
