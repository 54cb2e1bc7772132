//! Notices that an ensemble's members are the draws of a Markov chain. Those scatter less than their law, so even a right
//! posterior would look too narrow.

use crate::numeric::summary::Moments;

/// So many series stand for all.
pub(super) const SERIES: usize = 2000;
/// Shorter ones show no plateau.
const SHORTEST: usize = 8;
/// The standard errors by which neighbours must be alike.
const CLEAR: f64 = 4.5;
/// The correlation that may be left, or the second over the root of the number of series, since more would show it.
const LEFT: [f64; 2] = [0.05, 1.0];
/// Each lag that is tried is this many times the last.
const GROWTH: f64 = 1.1;

/// The first lag at which the variogram reaches its plateau, from one coordinate of the members of some rows. It is 1 for
/// independent members, also if they are sorted.
pub(super) fn lag(series: Vec<Vec<f64>>) -> usize {
    let is_sorted = |draws: &Vec<f64>| draws.is_sorted() || draws.iter().rev().is_sorted();
    let with_variance =
        |draws: &Vec<f64>| Some(Moments::of(draws).variance()).filter(|variance| variance.is_normal());
    let long = series.iter().filter(|draws| draws.len() >= SHORTEST && !is_sorted(draws));
    let all: Vec<(&Vec<f64>, f64)> = long.filter_map(|draws| Some((draws, with_variance(draws)?))).collect();
    let Some(length) = all.iter().map(|(draws, _)| draws.len()).min() else { return 1 };
    let variogram = |lag: usize| {
        let of = |(draws, variance): &(&Vec<f64>, f64)| {
            let squares: f64 = draws.iter().zip(&draws[lag..]).map(|(a, b)| (a - b).powi(2)).sum();
            squares / (variance * (draws.len() - lag) as f64)
        };
        all.iter().map(of).sum::<f64>()
    };
    let plateau = (3..=5).map(|tenths| variogram(length * tenths / 10)).sum::<f64>() / 3.0;
    let correlation = |lag: usize| 1.0 - variogram(lag) / plateau;
    let left = LEFT[0].min(LEFT[1] / (all.len() as f64).sqrt());
    if correlation(1) <= left.max(CLEAR / ((all.len() * length) as f64).sqrt()) {
        return 1;
    }
    let lags = std::iter::successors(Some(2), |&lag| Some((GROWTH * lag as f64).ceil() as usize));
    lags.take_while(|&lag| lag < length / 2).find(|&lag| correlation(lag) <= left).unwrap_or(length / 2)
}
