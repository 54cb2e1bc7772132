//! Evidence that grows with the rows of a period. It learns from earlier blocks of periods how far chance moves their sums,
//! in the manner of a sequential t-test, and so its level is approximate.

use serde::{Deserialize, Serialize};

use super::plan::{Plan, Tally};
use super::wealth::Wealth;

/// A block needs so many rows, and so much information, for its sums to be about normal.
const FEWEST_ROWS: f64 = 100.0;
const LEAST_INFORMATION: f64 = 10.0;
/// So many blocks only teach the noise.
const LEARNING: u64 = 5;
/// A variance from k blocks is raised by this over k, for what they may have missed.
const CAUTION: f64 = 20.0;
/// No block counts for more standard errors, since shocks need not be normal.
const LARGEST: f64 = 3.0;
/// The faults that are bet on, in standard errors of a block.
const EFFECTS: [f64; 3] = [0.5, 1.0, 2.5];

/// One bet's score in one lane.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Noise {
    /// In the block that is being filled.
    sum: f64,
    /// Of all rows so far.
    squares: f64,
    /// The last block's sum, in the standard errors of independent rows.
    last: f64,
    /// Of the changes in that. A lasting fault enters them once, where a variance would learn it as noise.
    changes: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Lane {
    blocks: u64,
    all_rows: f64,
    /// Of the block that is being filled.
    rows: f64,
    information: f64,
    noise: Vec<Noise>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Volume {
    /// What was left of the level when it began.
    capital: f64,
    lanes: Vec<Lane>,
    wealth: Wealth,
}

impl Volume {
    pub(super) fn new(plan: &Plan<'_>, capital: f64) -> Self {
        let lane = Lane { noise: vec![Noise::default(); plan.mild.len()], ..Lane::default() };
        Self {
            capital,
            lanes: vec![lane; plan.lanes],
            wealth: Wealth::new(plan.lanes, plan.mild.len() * EFFECTS.len()),
        }
    }

    pub(super) fn fits(&self, plan: &Plan<'_>) -> bool {
        self.lanes.len() == plan.lanes
            && self.lanes.iter().all(|lane| lane.noise.len() == plan.mild.len() && lane.blocks < 1 << 60)
            && self.wealth.fits(plan.lanes, plan.mild.len() * EFFECTS.len())
    }

    pub(super) fn now(&self) -> f64 {
        self.capital * self.wealth.now()
    }

    /// The blocks that it has yet to learn from before it can bet.
    pub(super) fn lacks(&self) -> u64 {
        self.lanes.iter().map(|lane| LEARNING.saturating_sub(lane.blocks)).min().unwrap_or(0)
    }

    pub(super) fn add(&mut self, place: usize, period: Tally<'_>, plan: &Plan<'_>) {
        let lane = &mut self.lanes[place];
        lane.all_rows += period.rows;
        lane.rows += period.rows;
        lane.information += period.information;
        for (noise, [score, square]) in lane.noise.iter_mut().zip(period.scores) {
            noise.sum += score;
            noise.squares += square;
        }
        if lane.rows < FEWEST_ROWS || lane.information < LEAST_INFORMATION {
            return;
        }
        let count = lane.blocks as f64;
        let mut bets = Vec::new();
        for (noise, &(_, share)) in lane.noise.iter_mut().zip(&plan.mild) {
            let scale = (lane.rows * noise.squares / lane.all_rows).sqrt();
            let x = if scale > 0.0 { std::mem::take(&mut noise.sum) / scale } else { 0.0 };
            if lane.blocks >= LEARNING {
                let variance = (noise.changes / (2.0 * (count - 1.0))).max(1.0) * (1.0 + CAUTION / count);
                let u = (x / variance.sqrt()).clamp(-LARGEST, LARGEST);
                bets.extend(
                    EFFECTS.map(|effect| (share / EFFECTS.len() as f64, (effect * (u - effect / 2.0)).exp())),
                );
            }
            noise.changes += if lane.blocks > 0 { (x - noise.last).powi(2) } else { 0.0 };
            noise.last = x;
        }
        if let Some(steps) = lane.blocks.checked_sub(LEARNING) {
            self.wealth.add(place, steps, bets.into_iter());
        }
        lane.blocks += 1;
        lane.rows = 0.0;
        lane.information = 0.0;
    }
}
