//! What the test looks for in censored times: events less expected events.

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

enum Tallies<'l> {
    /// In stretches of each row's predicted hazard.
    OverTime(Hazards<'l>),
    AtHorizon(Vec<Tally>),
}

/// Each row's observed and expected events, in each stretch of its follow-up.
pub(crate) struct Ledger<'l> {
    tallies: Tallies<'l>,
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
    pub(crate) fn over_time(hazards: Hazards<'l>, risks: Vec<f64>, time: f64, design: &'l Design) -> Self {
        Self::new(Tallies::OverTime(hazards), risks, time, design)
    }

    /// The rows of one group share an estimate, so their `risks` must be that group's.
    pub(crate) fn at_horizon(tallies: Vec<Tally>, risks: Vec<f64>, time: f64, design: &'l Design) -> Self {
        Self::new(Tallies::AtHorizon(tallies), risks, time, design)
    }

    fn new(tallies: Tallies<'l>, risks: Vec<f64>, time: f64, design: &'l Design) -> Self {
        let this = Self { tallies, design, risks, time, expected: Vec::new(), scores: Vec::new() };
        let count = this.edges().map_or(1, |edges| edges.len() + 1);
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

    /// The predicted hazard between the stretches; `None` for risks at a horizon.
    pub(super) fn edges(&self) -> Option<&[f64]> {
        if let Tallies::OverTime(hazards) = &self.tallies { Some(&hazards.edges) } else { None }
    }

    #[inline]
    pub(super) fn each(&self, row: usize, mut visit: impl FnMut(usize, Tally)) {
        match &self.tallies {
            Tallies::OverTime(hazards) => {
                hazards.tallies(row).enumerate().for_each(|(k, tally)| visit(k, tally))
            }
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
        let mut sums = [[0.0; 2]; CHANNELS];
        self.each(row, |k, tally| {
            for (sum, score) in sums.iter_mut().zip(self.scores[k]) {
                let term = tally.term().times(score);
                *sum = [sum[0] + term.residual, sum[1] + term.variance];
            }
        });
        out.iter_mut().zip(sums).for_each(|(out, [residual, variance])| *out = Term::new(residual, variance));
    }

    fn along(&self, _: usize, row: usize) -> [f64; 2] {
        let expected = match &self.tallies {
            // A row's own exposure tells of its outcome, which its rank must not.
            Tallies::OverTime(_) if self.design.is_series() => self.risks[row],
            Tallies::OverTime(hazards) => hazards.exposure(row),
            Tallies::AtHorizon(tallies) => tallies[row].expected,
        };
        [self.risks[row], expected]
    }
}
