//! Notices that an ensemble's members are the draws of a Markov chain. Those scatter less than their law, so even a right
//! posterior would look too narrow.

use crate::numeric::summary::Moments;

/// So many series stand for all.
pub(super) const SERIES: usize = 2000;
/// And so many draws, of long series.
const DRAWS: usize = 300_000;
/// Shorter ones show no plateau.
const SHORTEST: usize = 8;
/// The standard errors by which neighbours must be alike.
const CLEAR: f64 = 4.5;
/// The correlation that may be left, or the second over the root of the number of series, since more would show it.
const LEFT: [f64; 2] = [0.05, 1.0];
/// The most chains that are seen to take turns.
const CHAINS: usize = 64;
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
    let all = &all[..all.len().min(DRAWS.div_ceil(length))];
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
    // Chains that take turns are alike only at the multiples of their number, and an antithetic one is unlike at lag 1.
    let strengths = (1..=CHAINS.min(length / 4)).map(|lag| (lag, correlation(lag).abs()));
    let strongest = strengths.reduce(|best, other| if other.1 > best.1 { other } else { best });
    let clear = left.max(CLEAR / ((all.len() * length) as f64).sqrt());
    let Some((period, _)) = strongest.filter(|&(_, strength)| strength > clear) else { return 1 };
    let steps = std::iter::successors(Some(2), |&step| Some((GROWTH * step as f64).ceil() as usize));
    let mut lags = steps.map(|step| step * period).take_while(|&lag| lag < length / 2);
    lags.find(|&lag| correlation(lag).abs() <= left).unwrap_or(length / 2)
}
