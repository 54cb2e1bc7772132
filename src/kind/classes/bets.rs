//! A monitor's bets on classes.

use super::Classified;
use crate::ability::Classes;
use crate::base::error::Result;
use crate::context::Context;
use crate::hypothesis::FindingKind::{BiasedDown, BiasedUp, Overconfident, Unclear, Underconfident};
use crate::kind::bets::{Bet, Bets, WATCHED, bet};
use crate::kind::traits::Watched;
use crate::numeric::logistic::logit;
/// Of the log odds: shifts, and factors.
pub(super) const SHIFTS: [f64; 6] = [0.3, 0.7, 1.5, -0.3, -0.7, -1.5];

pub(super) const POWERS: [f64; 6] = [0.8, 0.6, 0.35, 1.25, 1.7, 2.5];

/// The ratio for an outcome that was given no chance.
pub(super) const IMPOSSIBLE: f64 = 1e30;
/// That bet wins so much at once that it needs only a part of another's stake.
const RARER: f64 = 10.0;
/// The weight of all classes' shifts one way: that of the three shifts of one event.
const OF_CLASSES: f64 = 3.0;
/// Log odds stop here, so that a risk of 0 or 1 gives a finite factor.
const LARGEST_ODDS: f64 = 20.0;

pub(super) fn by_power(weight: f64) -> impl Iterator<Item = Bet> {
    let of = move |power: f64| match power < 1.0 {
        true => bet(Overconfident, "the probabilities are too extreme", weight),
        false => bet(Underconfident, "the probabilities are too cautious", weight),
    };
    POWERS.into_iter().map(of).chain([bet(Unclear, "an outcome had predicted probability 0", weight / RARER)])
}

pub(super) fn by_shift(shift: f64, what: &str, weight: f64) -> Bet {
    let (kind, word) = if shift > 0.0 { (BiasedDown, "more") } else { (BiasedUp, "less") };
    bet(kind, format!("{what} occurs {word} often than predicted"), weight)
}

/// For odds times `factor`. It bets against the worst probability that the tolerance allows, so its mean is
/// at most 1 for all of those.
pub(super) fn tilted(p: f64, occurred: bool, factor: f64, tolerance: f64) -> f64 {
    let edge = (p + tolerance.copysign(factor - 1.0)).clamp(0.0, 1.0);
    (if occurred { factor } else { 1.0 }) / (1.0 + edge * (factor - 1.0))
}

pub(super) fn of_classes<'v>(classes: Classes<'v>, names: &[String], tolerance: f64) -> Bets<'v> {
    let (count, factors) = (classes.count(), SHIFTS.map(f64::exp));
    let mut all: Vec<Bet> = by_power(1.0).collect();
    if count == 2 {
        let what = if classes.row(0).len() == 1 { "the event".into() } else { format!("class {}", names[1]) };
        all.extend(SHIFTS.map(|shift| by_shift(shift, &what, 1.0)));
    } else if count <= WATCHED {
        all.extend(names.iter().flat_map(|name| {
            [SHIFTS[1], SHIFTS[4]]
                .map(|shift| by_shift(shift, &format!("class {name}"), OF_CLASSES / count as f64))
        }));
    }
    let ratios = move |row: usize, _: u64, out: &mut [f64]| {
        let (class, (powers, rest)) = (classes.outcome(row), out.split_at_mut(POWERS.len()));
        let own = classes.probability(row, class);
        rest[0] = if own + tolerance == 0.0 { IMPOSSIBLE } else { 1.0 };
        if count == 2 {
            let p = classes.probability(row, 1);
            let odds = logit(p).clamp(-LARGEST_ODDS, LARGEST_ODDS);
            powers.iter_mut().zip(POWERS).for_each(|(out, power)| {
                *out = tilted(p, class == 1, ((power - 1.0) * odds).exp(), tolerance)
            });
            rest[1..]
                .iter_mut()
                .zip(factors)
                .for_each(|(out, factor)| *out = tilted(p, class == 1, factor, tolerance));
            return Ok(());
        }
        let (logs, total): (Vec<f64>, f64) =
            (classes.row(row).iter().map(|p| p.ln()).collect(), classes.row(row).iter().sum());
        for (out, power) in powers.iter_mut().zip(POWERS) {
            let sum: f64 = logs.iter().map(|log| (power * log).exp()).sum();
            *out = if own > 0.0 { (own.powf(power - 1.0) * total / sum).min(IMPOSSIBLE) } else { 1.0 };
        }
        for (k, out) in rest[1..].iter_mut().enumerate() {
            *out = tilted(
                classes.probability(row, k / 2) / total,
                class == k / 2,
                factors[1 + 3 * (k % 2)],
                0.0,
            );
        }
        Ok(())
    };
    Bets::new(all, Box::new(ratios))
}

impl Watched for Classified<'_, '_> {
    fn bets(&self, tolerance: f64, context: &Context<'_>) -> Result<Bets<'_>> {
        let view = self.subject.view.pooled(context)?;
        let classes = view.data.as_classes().ok_or_else(|| view.refuse("a monitor"))?;
        Ok(of_classes(classes, &view.names, tolerance))
    }
}
