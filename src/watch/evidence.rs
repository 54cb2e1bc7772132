//! The evidence against calibration, in a state of fixed size.
//!
//! For one alternative and one starting row, the product of the likelihood ratios is a supermartingale.
//! So is any average of such products, and by Ville's inequality it ever reaches 20 with a chance of at
//! most 0.05. One recursion serves all starting rows.

use serde::{Deserialize, Serialize};

use crate::kind::bets::Bet;

/// Lowering evidence keeps it valid.
const MOST: f64 = 1e200;
/// The most points of the trace.
const POINTS: usize = 512;

/// The prior weight of all starts after this many periods. A quarter lies on the very first.
fn unstarted(periods: u64) -> f64 {
    if periods == 0 { 1.0 } else { 0.75 * (300.0 / (300.0 + periods as f64)).sqrt() }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stake {
    /// Over all starts so far.
    pub(super) sum: f64,
    /// Of the best start, and the row of that.
    best: f64,
    pub(super) since: u64,
}

/// Forecasts H steps ahead are dealt to H lanes, within which none overlap. Each lane gets 1/H of the level.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub(super) rows: u64,
    periods: u64,
    /// For each lane and bet.
    pub(super) stakes: Vec<Vec<Stake>>,
    totals: Vec<f64>,
    /// The last row of each stretch of periods, and the highest evidence in it.
    pub(super) trace: Vec<(u64, f64)>,
    /// Those stretches hold 2 to this power of periods.
    stride: u8,
}

impl Evidence {
    pub(super) fn new(lanes: usize, bets: usize) -> Self {
        Self {
            stakes: vec![vec![Stake::default(); bets]; lanes],
            totals: vec![1.0; lanes],
            ..Self::default()
        }
    }

    /// A stored state may have been edited.
    pub(super) fn fits(&self, lanes: usize, bets: usize) -> bool {
        let is_lane = |lane: &Vec<Stake>| lane.len() == bets && lane.iter().all(|stake| stake.sum >= 0.0);
        self.totals.len() == lanes
            && self.stakes.len() == lanes
            && self.stakes.iter().all(is_lane)
            && self.stride < 60
            && self.rows.max(self.periods) < 1 << 60
    }

    pub(super) fn now(&self) -> f64 {
        self.totals.iter().copied().fold(0.0, f64::max) / self.totals.len().max(1) as f64
    }

    /// Takes a period of this many rows, with the mean of their ratios. Gives the lane that it went to.
    pub(super) fn add(&mut self, rows: usize, ratios: &[f64], bets: &[Bet]) -> usize {
        let lanes = self.totals.len() as u64;
        let (lane, seen) = ((self.periods % lanes) as usize, self.periods / lanes);
        let later = unstarted(seen + 1);
        let (start, mut total) = (unstarted(seen) - later, later);
        for ((stake, ratio), bet) in self.stakes[lane].iter_mut().zip(ratios).zip(bets) {
            if stake.best < start {
                (stake.best, stake.since) = (start, self.rows + 1);
            }
            (stake.sum, stake.best) =
                (((stake.sum + start) * ratio).min(MOST), (stake.best * ratio).min(MOST));
            total += bet.weight * stake.sum;
        }
        (self.totals[lane], self.rows) = (total, self.rows + rows as u64);
        let (now, is_new) = (self.now(), self.periods.is_multiple_of(1 << self.stride));
        if is_new && self.trace.len() >= POINTS {
            self.trace =
                self.trace.chunks_exact(2).map(|pair| (pair[1].0, pair[0].1.max(pair[1].1))).collect();
            self.stride += 1;
        }
        match self.trace.last_mut().filter(|_| !is_new) {
            Some(last) => *last = (self.rows, last.1.max(now)),
            None => self.trace.push((self.rows, now)),
        }
        self.periods += 1;
        lane
    }
}
