//! What the test looks for in censored times: events less expected events.

use super::cells::Cells;
use super::follow_up::Tally;
use super::hazards::Hazards;
use crate::Design;
use crate::design::Term;
use crate::engine::normal::Source;
use crate::engine::ranks::Terms;
use crate::engine::{Aim, Place, Pooling, Probe, Side, Slope};

/// A score of the stretch of follow-up. Each is a channel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Residual {
    Events,
    /// Late stretches against early ones.
    Late,
    /// The middle ones against both.
    Midway,
}

const CHANNELS: usize = 3;

/// The one axis is the predicted risk.
pub(super) fn sources(probe: &Probe<Residual>) -> Vec<Source> {
    vec![Source::single(None, probe.residual as usize, [0])]
}

#[derive(Clone, Copy)]
pub(super) enum Tallies<'l> {
    /// In stretches of each row's predicted hazard.
    OverTime(&'l Hazards<'l>),
    /// In stretches of time.
    Cells(&'l Cells<'l>),
    AtHorizon(&'l [Tally]),
}

/// Each row's observed and expected events, in each stretch of its follow-up.
pub(super) struct Ledger<'l> {
    pub(super) tallies: Tallies<'l>,
    /// Whether the predictions are of the event's time, and not of its risk.
    pub(super) is_of_times: bool,
    pub(super) design: &'l Design,
    /// They order the rows.
    pub(super) risks: Vec<f64>,
    /// That of the risks.
    pub(super) time: f64,
    /// The events that each stretch expects.
    pub(super) expected: Vec<f64>,
    /// Each stretch's score in each channel.
    scores: Vec<[f64; CHANNELS]>,
}

impl<'l> Ledger<'l> {
    pub(super) fn new(
        tallies: Tallies<'l>,
        risks: Vec<f64>,
        time: f64,
        is_of_times: bool,
        design: &'l Design,
    ) -> Self {
        let this =
            Self { tallies, is_of_times, design, risks, time, expected: Vec::new(), scores: Vec::new() };
        let count = match tallies {
            Tallies::OverTime(hazards) => hazards.edges.len() + 1,
            Tallies::Cells(cells) => cells.ends.len(),
            Tallies::AtHorizon(_) => 1,
        };
        let mut expected = vec![0.0; count];
        for row in 0..this.risks.len() {
            this.each(row, |k, tally| expected[k] += design.weight(row) * tally.expected);
        }
        // Less its mean, so that a fault which all stretches share leaves it alone.
        let centred = |score: &dyn Fn(usize) -> f64, k: usize| {
            let total: f64 = expected.iter().sum();
            score(k) - (0..count).map(|k| score(k) * expected[k]).sum::<f64>() / total.max(f64::MIN_POSITIVE)
        };
        let place = |k: usize| k as f64 - (count - 1) as f64 / 2.0;
        let scores =
            (0..count).map(|k| [1.0, centred(&place, k), centred(&|k| -place(k).abs(), k)]).collect();
        Self { expected, scores, ..this }
    }

    /// Each row's events in all.
    pub(super) fn totals(&self) -> Vec<Tally> {
        let total = |row: usize| {
            let term = self.single(row, Residual::Events as usize).0;
            let mut expected = 0.0;
            self.each(row, |_, tally| expected += tally.expected);
            Tally { observed: expected + term.residual, expected, variance: term.variance }
        };
        (0..self.risks.len()).map(total).collect()
    }

    #[inline]
    pub(super) fn each(&self, row: usize, mut visit: impl FnMut(usize, Tally)) {
        match &self.tallies {
            Tallies::OverTime(hazards) => {
                hazards.tallies(row).enumerate().for_each(|(k, tally)| visit(k, tally))
            }
            Tallies::Cells(cells) => cells.tallies(row).enumerate().for_each(|(k, tally)| visit(k, tally)),
            Tallies::AtHorizon(tallies) => visit(0, tallies[row]),
        }
    }

    /// The shares were chosen on the manual's tables of power.
    pub(super) fn table(&self) -> Vec<Probe<Residual>> {
        use Residual::{Events, Late, Midway};
        // The last column has the stretches that a probe needs.
        let rows = [
            (Aim::Bias, Events, Place::All, 1.0, 1),
            (Aim::Spread, Late, Place::All, 0.6, 2),
            (Aim::Shape, Midway, Place::All, 0.15, 4),
            (Aim::Trend(Slope::BiasAlongLocation), Events, Place::Slope(0), 0.6, 1),
            (Aim::LocalBias, Events, Place::Bend(0), 0.15, 1),
        ];
        let probe = |(aim, residual, place, share, _)| {
            Probe::new(aim, residual, place, Pooling::Largest(Side::Both), share)
        };
        rows.into_iter().filter(|row| self.expected.len() >= row.4).map(probe).collect()
    }
}

impl Terms for Ledger<'_> {
    fn shape(&self) -> [usize; 2] {
        [self.risks.len(), CHANNELS]
    }

    fn fill(&self, row: usize, out: &mut [Term]) {
        let mut sums = [[0.0; 3]; CHANNELS];
        self.each(row, |k, tally| {
            for (sum, score) in sums.iter_mut().zip(self.scores[k]) {
                let term = tally.term().times(score);
                *sum = [sum[0] + term.residual, sum[1] + term.variance, sum[2] + score * tally.variance];
            }
        });
        for (out, [residual, variance, scored]) in out.iter_mut().zip(sums) {
            let overlap =
                if let Tallies::Cells(cells) = self.tallies { cells.overlap(row, scored) } else { 0.0 };
            *out = Term::new(residual, (variance - overlap).max(0.0));
        }
    }

    fn single(&self, row: usize, channel: usize) -> (Term, [f64; 2]) {
        let mut all = [Term::default(); CHANNELS];
        self.fill(row, &mut all);
        (all[channel], [0.0; 2])
    }

    fn along(&self, _: usize, row: usize) -> [f64; 2] {
        let expected = match &self.tallies {
            // A row's own exposure tells of its outcome, which its rank must not.
            _ if self.design.is_series() => self.risks[row],
            Tallies::OverTime(hazards) => hazards.exposure(row),
            Tallies::Cells(cells) => cells.tallies(row).map(|tally| tally.expected).sum(),
            Tallies::AtHorizon(tallies) => tallies[row].expected,
        };
        [self.risks[row], expected]
    }
}
