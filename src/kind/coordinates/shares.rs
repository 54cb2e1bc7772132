//! Histograms of the PIT over batches.

use serde::{Deserialize, Serialize};

use super::super::batch::Batch;
use crate::ability::{Pits, histogram};
use crate::binning::Gaps;
use crate::design::{Census, Running, Seat, Term};
use crate::diagram::PitDiagram;
use crate::{Result, limits};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Cells {
    /// Whether each cell starts at 0.
    is_summed: bool,
    gaps: Vec<Running>,
    /// The rows between one edge and the next.
    counts: Vec<f64>,
}

impl Cells {
    fn new(cells: usize, is_summed: bool) -> Self {
        Self { is_summed, gaps: vec![Running::default(); cells], counts: vec![0.0; cells] }
    }

    fn chance(&self, cell: usize) -> f64 {
        (if self.is_summed { cell + 1 } else { 1 }) as f64 / self.gaps.len() as f64
    }

    /// The `plain` rows have no point masses and no design, so counting them is enough.
    fn add(&mut self, pits: &Pits, batch: &Batch<'_, '_>, [plain, others]: [&[usize]; 2]) {
        let cells = self.gaps.len();
        let [counts, more] =
            [plain, others].map(|rows| histogram(rows.iter().map(|&row| &pits.observed()[row]), cells));
        let mut hits = 0.0;
        for cell in 0..cells {
            self.counts[cell] += counts[cell] + more[cell];
            hits = counts[cell] + if self.is_summed { hits } else { 0.0 };
            for (occurred, rows) in
                [(true, hits), (false, plain.len() as f64 - hits)].into_iter().filter(|each| each.1 > 0.5)
            {
                let term = Term::event(occurred, self.chance(cell));
                self.gaps[cell].add_many(term, Seat { weight: rows, pool: None }, [rows; 2]);
            }
        }
        let mut terms = vec![Term::default(); cells];
        // The curve's bands hold at each point alone, so they need no correlations.
        let seat = |row: usize| {
            if self.is_summed { batch.seats[row] } else { batch.seats[row].pooled(batch.positions[row]) }
        };
        let rank =
            |&row: &usize| pits.rank(row).map(|[rank, members]| (row, members * limits::COLUMNS + rank));
        for alike in Batch::alike(others.iter().filter_map(rank), seat) {
            pits.terms(alike.row, self.is_summed, &mut terms);
            self.gaps.iter_mut().zip(&terms).for_each(|(gaps, &term)| alike.add_to(gaps, term));
        }
        for &row in others.iter().filter(|row| rank(row).is_none()) {
            let seat = seat(row);
            pits.terms(row, self.is_summed, &mut terms);
            self.gaps.iter_mut().zip(&terms).for_each(|(gaps, &term)| gaps.add(term, seat));
        }
    }

    fn gaps(&self, census: &Census) -> Gaps {
        let shares: Vec<f64> = (0..self.gaps.len()).map(|cell| self.chance(cell)).collect();
        Gaps::of_running(&shares, &self.gaps, census.is_clustered())
    }
}

/// For the diagram's bins, for its curve, and in ten cells unless those are the bins.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Shares(Vec<Cells>);

impl Shares {
    pub(in crate::kind) fn add(&mut self, pits: &Pits, batch: &Batch<'_, '_>, bins: usize) {
        if self.0.is_empty() {
            self.0 = vec![Cells::new(bins, false), Cells::new(PitDiagram::STEPS, true)];
            self.0.extend((bins != TENTHS).then(|| Cells::new(TENTHS, false)));
        }
        let is_plain = |&row: &usize| {
            let [low, high] = pits.observed()[row];
            batch.seats[row].pool.is_none() && low == high && pits.masses(row).next().is_none()
        };
        let (plain, others): (Vec<usize>, Vec<usize>) = (0..batch.seats.len()).partition(is_plain);
        self.0.iter_mut().for_each(|cells| cells.add(pits, batch, [&plain, &others]));
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            ours.gaps.iter_mut().zip(&theirs.gaps).for_each(|(ours, theirs)| ours.merge(theirs));
            ours.counts.iter_mut().zip(&theirs.counts).for_each(|(ours, theirs)| *ours += theirs);
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.0.len() >= 2
            && self.0.iter().all(|cells| !cells.gaps.is_empty() && cells.gaps.len() == cells.counts.len())
    }

    pub(super) fn in_tenths(&self, census: &Census) -> Gaps {
        self.0.get(2).unwrap_or(&self.0[0]).gaps(census)
    }

    pub(super) fn diagram(&self, census: &Census) -> Result<PitDiagram> {
        let [bins, curve] = [&self.0[0], &self.0[1]];
        PitDiagram::of_gaps([&bins.gaps(census), &curve.gaps(census)], [&bins.counts, &curve.counts])
    }
}

/// The cells of the PIT in all rows.
pub(crate) const TENTHS: usize = 10;
