//! The cells in which the error of censored times is learned: the risk by a few times, along the predictions.

use super::follow_up::Tally;
use crate::estimator::variational::{Entry, Learned, learn_along};
use crate::{Design, Result};

/// Curves are judged where these shares of the rows have ended.
pub(super) const FOLLOWED: [f64; 3] = [0.25, 0.5, 0.75];

/// The mean over some rising times, each with its tallies and risks. A row's stand-in takes the place of its outcome.
pub(super) fn learned(times: &[(&[Tally], &[f64])], design: &Design, seed: u64) -> Result<Vec<Learned>> {
    let events = |row: usize, take: &mut dyn FnMut(Entry, [usize; 2])| {
        for (k, (tallies, _)) in times.iter().enumerate() {
            let gap = (tallies[row].observed - tallies[row].expected) / times.len() as f64;
            for (side, gap) in [gap, -gap].into_iter().enumerate() {
                take(Entry { gap, chance: 0.0 }, [2 * k + side, side]);
            }
        }
    };
    learn_along(design, [times[times.len() - 1].1, times[0].1], [2 * times.len(), 2], &events, seed)
}
