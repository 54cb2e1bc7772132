//! The evidence of some bets, in a state of fixed size.
//!
//! For one alternative and one start, the product of the likelihood ratios is a supermartingale. So is any average of such
//! products, and by Ville's inequality it ever reaches 20 with a chance of at most 0.05. One recursion serves all starts.

use serde::{Deserialize, Serialize};

/// Lowering evidence keeps it valid.
const MOST: f64 = 1e200;

/// The prior weight of all starts after this many steps. A quarter lies on the very first.
fn unstarted(steps: u64) -> f64 {
    if steps == 0 { 1.0 } else { 0.75 * (300.0 / (300.0 + steps as f64)).sqrt() }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Stake {
    /// Over all starts so far.
    sum: f64,
}

/// Forecasts H steps ahead are dealt to H lanes, within which none overlap. Each lane gets 1/H of the level.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Wealth {
    /// For each lane and bet.
    stakes: Vec<Vec<Stake>>,
    totals: Vec<f64>,
}

impl Wealth {
    pub(super) fn new(lanes: usize, bets: usize) -> Self {
        Self { stakes: vec![vec![Stake::default(); bets]; lanes], totals: vec![1.0; lanes] }
    }

    /// A stored state may have been edited.
    pub(super) fn fits(&self, lanes: usize, bets: usize) -> bool {
        let is_lane = |lane: &Vec<Stake>| lane.len() == bets && lane.iter().all(|stake| stake.sum >= 0.0);
        self.totals.len() == lanes && self.stakes.len() == lanes && self.stakes.iter().all(is_lane)
    }

    pub(super) fn now(&self) -> f64 {
        self.totals.iter().copied().fold(0.0, f64::max) / self.totals.len().max(1) as f64
    }

    /// The chance that it will yet reach 20, over 0.05.
    pub(super) fn left(&self) -> f64 {
        (self.totals.iter().sum::<f64>() / self.totals.len() as f64).min(1.0)
    }

    /// Takes each bet's weight and ratio, in a lane that has had so many `steps`.
    pub(super) fn add(&mut self, lane: usize, steps: u64, bets: impl Iterator<Item = (f64, f64)>) {
        let mut total = unstarted(steps + 1);
        let start = unstarted(steps) - total;
        for (stake, (weight, ratio)) in self.stakes[lane].iter_mut().zip(bets) {
            stake.sum = ((stake.sum + start) * ratio).min(MOST);
            total += weight * stake.sum;
        }
        self.totals[lane] = total;
    }
}
