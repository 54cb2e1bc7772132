//! A monitor's bets on classes.

use super::Classified;
use crate::ability::Classes;
use crate::base::error::Result;
use crate::context::Context;
use crate::hypothesis::FindingKind::{BiasedDown, BiasedUp, Overconfident, Unclear, Underconfident};
use crate::kind::bets::{Bet, Bets, Reading, SIZES, WATCHED, bet};
use crate::kind::traits::Watched;
use crate::numeric::logistic::logit;

/// Of the log odds: shifts, and factors.
const SHIFTS: [f64; 6] = [0.3, 0.7, 1.5, -0.3, -0.7, -1.5];

const POWERS: [f64; 6] = [0.8, 0.6, 0.35, 1.25, 1.7, 2.5];

/// The ratio for an outcome that was given no chance.
const IMPOSSIBLE: f64 = 1e30;
/// That bet wins so much at once that it needs only a part of another's stake.
const RARER: f64 = 10.0;
/// The weight of all classes' shifts one way: that of the three shifts of one event.
const OF_CLASSES: f64 = 3.0;
/// Log odds stop here, so that a risk of 0 or 1 gives a finite factor.
const LARGEST_ODDS: f64 = 20.0;

fn by_power(gauge: Option<usize>) -> impl Iterator<Item = Bet> {
    let of = move |(k, power): (usize, f64)| {
        let plain = match power < 1.0 {
            true => bet(Overconfident, "the probabilities are too extreme", 1.0),
            false => bet(Underconfident, "the probabilities are too cautious", 1.0),
        };
        Bet { is_mild: k % SIZES == 0, gauge, ..plain }
    };
    let impossible = bet(Unclear, "an outcome had predicted probability 0", 1.0 / RARER);
    POWERS.into_iter().enumerate().map(of).chain([impossible])
}

fn by_shift(shift: f64, what: &str, weight: f64) -> Bet {
    let (kind, word) = if shift > 0.0 { (BiasedDown, "more") } else { (BiasedUp, "less") };
    bet(kind, format!("{what} occurs {word} often than predicted"), weight)
}

/// For odds times `factor`. It bets against the worst probability that the tolerance allows, so its mean is
/// at most 1 for all of those.
fn tilted(p: f64, occurred: bool, factor: f64, tolerance: f64) -> f64 {
    let edge = (p + tolerance.copysign(factor - 1.0)).clamp(0.0, 1.0);
    (if occurred { factor } else { 1.0 }) / (1.0 + edge * (factor - 1.0))
}

/// On each row's probability of `what`, and whether that occurred. Where that is unknown, the row was censored, which is
/// likelier without the event. So a bet on the event loses there, and one against it stays out.
pub(in crate::kind) fn of_event<'v>(
    what: &str,
    tolerance: f64,
    of_row: impl Fn(usize) -> (f64, Option<bool>) + Sync + 'v,
) -> Bets<'v> {
    let shifted = |(k, &shift): (usize, &f64)| Bet {
        is_mild: k % SIZES == 0,
        gauge: Some(0),
        ..by_shift(shift, what, 1.0)
    };
    let all = by_power(Some(1)).chain(SHIFTS.iter().enumerate().map(shifted)).collect();
    let shifts = SHIFTS.map(f64::exp);
    let ratios = move |row: usize, _: u64, out: &mut [f64], readings: &mut [Reading]| {
        let (p, occurred) = of_row(row);
        let ratio = |factor: f64| match occurred {
            None if factor < 1.0 => 1.0,
            _ => tilted(p, occurred == Some(true), factor, tolerance),
        };
        let odds = logit(p).clamp(-LARGEST_ODDS, LARGEST_ODDS);
        let is_impossible =
            occurred.is_some_and(|occurred| if occurred { p } else { 1.0 - p } + tolerance == 0.0);
        let powers = POWERS.into_iter().map(|power| ratio(((power - 1.0) * odds).exp()));
        let all = powers.chain([if is_impossible { IMPOSSIBLE } else { 1.0 }]).chain(shifts.map(ratio));
        out.iter_mut().zip(all).for_each(|(out, ratio)| *out = ratio);
        let y = occurred.map_or(p, f64::from);
        readings.copy_from_slice(&[[y, p], if p < 0.5 { [1.0 - y, 1.0 - p] } else { [y, p] }]);
        Ok(())
    };
    Bets::new(all, vec![format!("{what} occurred"), "the likelier outcome occurred".into()], Box::new(ratios))
}

fn of_classes<'v>(classes: Classes<'v>, names: &[String], tolerance: f64) -> Bets<'v> {
    let count = classes.count();
    if count == 2 {
        let what = if classes.row(0).len() == 1 { "the event".into() } else { format!("class {}", names[1]) };
        return of_event(&what, tolerance, move |row| {
            (classes.probability(row, 1), Some(classes.outcome(row) == 1))
        });
    }
    let watched = if count <= WATCHED { names } else { &[] };
    let shifts = [SHIFTS[1], SHIFTS[SIZES + 1]];
    let mut all: Vec<Bet> = by_power(Some(0)).collect();
    let mut gauges = vec!["the likeliest class was right".into()];
    for name in watched {
        let gauge = Some(gauges.len());
        let weight = OF_CLASSES / count as f64;
        all.extend(shifts.map(|shift| Bet {
            is_mild: true,
            gauge,
            ..by_shift(shift, &format!("class {name}"), weight)
        }));
        gauges.push(format!("class {name} occurred"));
    }
    let factors = shifts.map(f64::exp);
    let ratios = move |row: usize, _: u64, out: &mut [f64], readings: &mut [Reading]| {
        let class = classes.outcome(row);
        let (powers, rest) = out.split_at_mut(POWERS.len());
        let own = classes.probability(row, class);
        rest[0] = if own == 0.0 { IMPOSSIBLE } else { 1.0 };
        let logs: Vec<f64> = classes.row(row).iter().map(|p| p.ln()).collect();
        let total: f64 = classes.row(row).iter().sum();
        for (out, power) in powers.iter_mut().zip(POWERS) {
            let sum: f64 = logs.iter().map(|log| (power * log).exp()).sum();
            *out = if own > 0.0 { (own.powf(power - 1.0) * total / sum).min(IMPOSSIBLE) } else { 1.0 };
        }
        let read = |k: usize| [f64::from(class == k), classes.probability(row, k) / total];
        for (k, out) in rest[1..].iter_mut().enumerate() {
            *out = tilted(read(k / 2)[1], class == k / 2, factors[k % 2], 0.0);
        }
        let likeliest = (0..count).max_by(|&a, &b| logs[a].total_cmp(&logs[b]));
        readings.iter_mut().zip(likeliest.into_iter().chain(0..count)).for_each(|(out, k)| *out = read(k));
        Ok(())
    };
    Bets::new(all, gauges, Box::new(ratios))
}

impl Watched for Classified<'_, '_> {
    fn bets(&self, tolerance: f64, context: &Context<'_>) -> Result<Bets<'_>> {
        let view = self.subject.view.pooled(context)?;
        let classes = view.data.as_classes().ok_or_else(|| view.refuse("a monitor"))?;
        Ok(of_classes(classes, &view.names, tolerance))
    }
}
