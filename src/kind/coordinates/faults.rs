//! The faults of one coordinate.

use super::probes::FAR_TAILS;
use crate::ability::Band::{self, Above, Below, Outside, Within};
use crate::engine::NO_CHANCE;
use crate::engine::{Aim, Alarm, Slope};
use crate::finding::FindingKind::{self, BiasedDown, BiasedUp, Shape, TooNarrow, TooWide, Trend};
use crate::finding::evidence::{Evidence, Measure, Sums, Unit};
use crate::finding::fault::{
    ALARMED, BESIDE_SHARED, Backing, Fault, HINT, LOUDEST, UNBIDDEN, in_order, strongest,
};
use crate::finding::ranges::{Axis, Part, Ruler};
use crate::numeric::special::{normal_cdf, normal_quantile};

const FAR: [Band; 5] = [
    Outside(0.01, 0.99),
    Below(0.01),
    Above(0.99),
    Outside(1e-4, 0.9999),
    Outside(NO_CHANCE, 1.0 - NO_CHANCE),
];
const CENTRAL: [Band; 3] = [Outside(0.1, 0.9), Outside(0.25, 0.75), Outside(0.025, 0.975)];
const SIDES: [Band; 6] = [Above(0.5), Below(0.5), Above(0.75), Below(0.25), Above(0.9), Below(0.1)];
const OTHERS: [Band; 6] =
    [Below(0.025), Above(0.975), Within(0.1, 0.5), Within(0.5, 0.9), Within(0.25, 0.5), Within(0.5, 0.75)];

// These were tuned on the audit of findings. First come factors on a fault's strength.
/// A wrong mean also changes the scatter, of counts above all, so it weighs more in the order.
const BIAS_WEIGHT: f64 = 1.4;
/// Two ends of an axis show less than its slope does.
const TREND_WEIGHT: f64 = 1.15;
/// The best of many ranges overstates itself.
const REGION_WEIGHT: f64 = 0.88;
// The rest is in standard errors.
/// What a region of shape loses for being the best of many bands as well.
const BAND_SEARCH: f64 = 0.5;
/// A band replaces one that is easier to read only if it is better by this.
const BETTER_BAND: f64 = 0.3;
/// What each quantile must show to agree on a fault. A spread needs more, unless tails are so heavy that no variance
/// could confirm it.
const AGREES: f64 = 0.5;
const AGREES_ON_SPREAD: f64 = 1.2;
/// Both ends of a trend must be off by this, in opposite ways, to change its sign.
const CHANGES_SIGN: f64 = 1.5;
/// Puts a fault just before another, or just after it.
const NUDGE: f64 = 0.1;
/// A bias or a spread that is this strong is the thing to mend first, whatever else is off.
const GROSS: f64 = 2.0 * UNBIDDEN;
/// A band that expects fewer outcomes has nothing to say.
const FEWEST_IN_BAND: f64 = 3.0;
/// Outliers spare the bulk: it shows less than this share of what a wider spread would do to it.
const SPARED: f64 = 1.0 / 3.0;
/// Where ties leave a smaller share outside the central 80%, the bulk tells nothing.
const LEAST_OUTSIDE: f64 = 0.1;

/// The two faults that have a direction.
#[derive(Clone, Copy, PartialEq)]
enum Moment {
    First,
    Second,
}

impl Moment {
    fn measure(self, unit: Unit) -> Measure {
        if self == Self::First { Measure::Mean(unit) } else { Measure::Scatter(unit) }
    }

    fn is_aim(self, aim: Aim) -> bool {
        if self == Self::First { matches!(aim, Aim::Bias | Aim::Median) } else { aim == Aim::Spread }
    }

    fn weight(self) -> f64 {
        if self == Self::First { BIAS_WEIGHT } else { 1.0 }
    }

    fn kind(self, is_high: bool) -> FindingKind {
        [[BiasedUp, BiasedDown], [TooWide, TooNarrow]][self as usize][usize::from(is_high)]
    }
}

/// Whether a fault of this kind puts too many outcomes in a band, or too few.
fn explains(kind: FindingKind, band: Band, is_high: bool) -> bool {
    match (kind, band) {
        (TooNarrow | TooWide, Above(0.5) | Below(0.5)) => false,
        (TooNarrow | TooWide, Within(..)) => is_high == (kind == TooWide),
        (TooNarrow | TooWide, _) => is_high == (kind == TooNarrow),
        (BiasedUp | BiasedDown, Above(_)) => is_high == (kind == BiasedDown),
        (BiasedUp | BiasedDown, Below(_)) => is_high == (kind == BiasedUp),
        _ => true,
    }
}

/// The errors of one coordinate, from its rows or from sums of them.
pub trait Errors {
    fn rows(&self) -> usize;
    /// Those that errors can be measured in, the better first.
    fn units(&self) -> &[Unit];
    /// Whether the predicted tails are so heavy, or so absent, that variances of the data say little.
    fn is_heavy(&self) -> bool;
    fn is_ensemble(&self) -> bool;
    /// Over all rows. A scatter is taken about `centre`.
    fn sums(&self, measure: Measure, centre: f64) -> Sums;
    /// The location first and the spread second, unless the family can only be sampled.
    fn rulers(&self) -> Vec<Ruler<'_>>;

    /// The mean error that a scatter is taken about.
    fn centre(&self, measure: Measure) -> f64 {
        match measure {
            Measure::Scatter(unit) if self.rows() > 1 => self.overall(Measure::Mean(unit)).size,
            _ => 0.0,
        }
    }

    fn overall(&self, measure: Measure) -> Evidence {
        self.sums(measure, self.centre(measure)).evidence(measure)
    }

    fn noise(&self, measure: Measure) -> f64 {
        self.sums(measure, self.centre(measure)).noise(measure)
    }

    /// The rows between two ends, and the evidence of the others.
    fn between(&self, ruler: &Ruler<'_>, measure: Measure, ends: [f64; 2]) -> (Part, Evidence) {
        let noise = self.noise(measure);
        let split = |measure: Measure, centre: f64| {
            ruler.split(measure, centre, ends).map(|sums| sums.among(measure, noise))
        };
        let [inside, outside] = match measure {
            Measure::Scatter(unit) => {
                let means = split(Measure::Mean(unit), 0.0);
                [0, 1].map(|side| split(measure, means[side].size)[side])
            }
            _ => split(measure, 0.0),
        };
        (ruler.part(ends, inside), outside)
    }
}

/// The faults of outcomes that have only one coordinate.
pub fn of_line(amounts: &dyn Errors, alarms: &[Alarm]) -> Vec<Fault> {
    in_order(Coordinate { amounts, k: 0, alarms }.faults(0.0), alarms)
}

pub struct Coordinate<'c> {
    pub amounts: &'c dyn Errors,
    pub k: usize,
    pub alarms: &'c [Alarm],
}

impl Coordinate<'_> {
    fn backing(&self, is_own: impl Fn(&Alarm) -> bool) -> Backing<'_> {
        let is_here = |alarm: &Alarm| alarm.part == self.k || alarm.aim.is_local() && alarm.is_pooled;
        Backing::new(self.alarms, |alarm| is_here(alarm) && is_own(alarm))
    }

    /// The band that `rate` likes best; the first of near equals.
    fn best(&self, bands: &[Band], rate: impl Fn(Band, f64) -> f64) -> (Evidence, f64) {
        let rated = |&band: &Band| {
            let evidence = self.amounts.overall(Measure::Band(band));
            (evidence, rate(band, evidence.z))
        };
        bands[1..]
            .iter()
            .map(rated)
            .fold(rated(&bands[0]), |best, next| if next.1 > best.1 + BETTER_BAND { next } else { best })
    }

    fn has(&self, aim: Aim) -> bool {
        self.backing(|alarm| alarm.aim == aim).own.is_some()
    }

    /// A bias or a wrong spread that all rows share.
    fn shared(&self, moment: Moment, is_biased: bool) -> Option<Fault> {
        let all: Vec<Evidence> =
            self.amounts.units().iter().map(|&unit| self.amounts.overall(moment.measure(unit))).collect();
        // The strongest evidence against a direction, and for it.
        let range = |sign: f64| {
            all.iter()
                .map(|each| sign * each.z)
                .fold((f64::MAX, f64::MIN), |range, z| (range.0.min(z), range.1.max(z)))
        };
        let in_amounts = |&evidence: &Evidence| {
            let is_high = evidence.z > 0.0;
            let backing = self.backing(|alarm| moment.is_aim(alarm.aim) && alarm.is_high == is_high);
            // Skew sets off the other statistics, the median's most of all.
            let is_doubtful = self.has(Aim::Skew) || backing.own.is_some_and(|own| own.aim == Aim::Median);
            let is_clear =
                range(evidence.z.signum()).0 > -LOUDEST && (!is_doubtful || evidence.z.abs() >= ALARMED);
            backing.confirm(moment.kind(is_high), evidence, moment.weight()).filter(|_| is_clear)
        };
        // Amounts are noisy where tails are long. Quantiles then speak, unless the amounts object.
        let is_allowed = |sign: f64| match range(sign) {
            // A bias moves outcomes out of the central intervals too.
            _ if is_biased => false,
            (least, _) if self.amounts.is_heavy() => least > -HINT,
            (least, most) => least > 0.0 && most >= HINT,
        };
        let in_quantiles = |sign: f64| self.in_quantiles(moment, sign).filter(|_| is_allowed(sign));
        all.iter().find_map(in_amounts).or_else(|| [1.0, -1.0].into_iter().find_map(in_quantiles))
    }

    /// Only if several quantiles agree, since a wrong shape moves some one way and some the other.
    fn in_quantiles(&self, moment: Moment, sign: f64) -> Option<Fault> {
        let backing = self.backing(|alarm| {
            moment.is_aim(alarm.aim) && alarm.is_high == (sign > 0.0)
                || (moment, alarm.aim) == (Moment::Second, Aim::Shape)
        });
        backing.own?;
        let rate = |band: Band, z: f64| if matches!(band, Below(_)) { -sign * z } else { sign * z };
        let (bands, agreeing): (&[Band], _) = match moment {
            Moment::First if self.amounts.is_heavy() => (&SIDES, [Above(0.5), Above(0.75), Below(0.25)]),
            Moment::First => (&SIDES, [Above(0.5), Above(0.9), Below(0.1)]),
            Moment::Second => (&CENTRAL, CENTRAL),
        };
        let least =
            if moment == Moment::Second && !self.amounts.is_heavy() { AGREES_ON_SPREAD } else { AGREES };
        let agrees = |band: &Band| {
            let evidence = self.amounts.overall(Measure::Band(*band));
            evidence.expected * evidence.effective < FEWEST_IN_BAND && evidence.z.abs() < HINT
                || rate(*band, evidence.z) >= least
        };
        let is_other = self.has(Aim::Skew) && !self.amounts.is_heavy()
            || self.has(Aim::Tails) && moment == Moment::Second && sign < 0.0;
        let (evidence, z) = self.best(bands, rate);
        (!is_other && z >= backing.needed() && agreeing.iter().all(agrees))
            .then(|| backing.fault(moment.kind(sign > 0.0), evidence, moment.weight() * z))
    }

    fn trend(
        &self,
        moment: Moment,
        ruler: &Ruler<'_>,
        measure: Measure,
        ends: [[f64; 2]; 2],
        overall: f64,
    ) -> Option<Fault> {
        let along_spread = matches!(ruler.axis, Axis::Sd | Axis::Spread | Axis::OthersSd);
        let (slope, local) = match (moment, along_spread) {
            (Moment::First, true) => return None,
            (Moment::First, false) => (Slope::BiasAlongLocation, Aim::LocalBias),
            (Moment::Second, true) => (Slope::SpreadAlongSpread, Aim::LocalSpread),
            (Moment::Second, false) => (Slope::SpreadAlongLocation, Aim::LocalSpread),
        };
        let [low, high] = ends.map(|ends| self.amounts.between(ruler, measure, ends).0);
        let contrast = high.evidence.against(&low.evidence);
        // One bias in all rows looks like a trend when it is divided by unequal spreads.
        let changes_sign = low.evidence.z * high.evidence.z < 0.0
            && low.evidence.z.abs().min(high.evidence.z.abs()) > CHANGES_SIGN;
        let is_faithful =
            changes_sign || moment == Moment::Second || measure == Measure::Mean(self.plain_unit());
        // The first wave of the PIT follows the spread.
        let is_local = |aim: Aim| aim == local || (aim, moment) == (Aim::LocalShape, Moment::Second);
        let backing = self.backing(|alarm| {
            is_local(alarm.aim) || (alarm.aim, alarm.is_high) == (Aim::Trend(slope), contrast.z > 0.0)
        });
        let fault = backing.confirm(Trend, contrast, TREND_WEIGHT * moment.weight())?;
        (is_faithful && contrast.z.abs() >= BESIDE_SHARED * overall.abs())
            .then(|| Fault { parts: vec![low, high], ..fault })
    }

    fn plain_unit(&self) -> Unit {
        if self.amounts.is_ensemble() { Unit::Member } else { Unit::Outcome }
    }

    fn region(
        &self,
        backing: Backing<'_>,
        ruler: &Ruler<'_>,
        measure: Measure,
        ends: [f64; 2],
        overall: f64,
    ) -> Option<Fault> {
        let (part, outside) = self.amounts.between(ruler, measure, ends);
        backing.region(part, &outside, overall)
    }

    /// The trend or the region that best shows how a bias or a wrong spread varies.
    fn local(&self, moment: Moment, rulers: &[Ruler<'_>]) -> Option<Fault> {
        let amounts = self.amounts;
        let units = if amounts.is_ensemble() { &[Unit::Member] } else { amounts.units() };
        let count = if moment == Moment::First { 2 } else { 1 };
        let in_quantiles = Measure::Band(if moment == Moment::First { Above(0.5) } else { CENTRAL[1] });
        let measures = units
            .iter()
            .take(count)
            .map(|&unit| moment.measure(unit))
            .chain((amounts.is_heavy() && !amounts.is_ensemble()).then_some(in_quantiles));
        let backing = self.backing(|alarm| match alarm.aim {
            Aim::LocalBias | Aim::Trend(Slope::BiasAlongLocation) => moment == Moment::First,
            Aim::LocalSpread | Aim::LocalShape | Aim::Trend(_) => moment == Moment::Second,
            _ => false,
        });

        let mut faults = Vec::new();
        for (place, measure) in measures.enumerate() {
            let centre = amounts.centre(measure);
            let overall = amounts.overall(measure).z;
            let noise = amounts.noise(measure);
            for ruler in rulers {
                let scan = ruler.scan(measure, centre, noise);
                faults
                    .extend(scan.trend().and_then(|ends| self.trend(moment, ruler, measure, ends, overall)));
                let ends = scan.region().filter(|_| place == 0 || measure == in_quantiles);
                let region = ends.and_then(|ends| self.region(backing, ruler, measure, ends, overall));
                faults.extend(region.map(|fault| Fault {
                    strength: REGION_WEIGHT * moment.weight() * fault.strength,
                    ..fault
                }));
            }
        }
        strongest(faults)
    }

    fn of_shape(&self, evidence: Evidence, strength: f64) -> Fault {
        let backing =
            self.backing(|alarm| matches!(alarm.aim, Aim::Shape | Aim::Skew | Aim::Tails | Aim::FarTails));
        backing.fault(Shape, evidence, strength)
    }

    /// Far outcomes, where they rather than the bulk make the scatter too large.
    fn outliers(&self, narrow: &Fault) -> Option<Fault> {
        let ratio = matches!(narrow.evidence.measure, Measure::Scatter(_)).then_some(narrow.evidence.size)?;
        let bulk = self.amounts.overall(Measure::Band(CENTRAL[0]));
        let if_scaled = 2.0 * normal_cdf(normal_quantile(bulk.expected / 2.0) / ratio);
        let error = (if_scaled * (1.0 - if_scaled) / bulk.effective).sqrt();
        let is_spared = bulk.size - bulk.expected < SPARED * (if_scaled - bulk.expected)
            && if_scaled - bulk.size > LOUDEST * error;
        let (evidence, z) = self.best(&FAR, |_, z| z);
        (is_spared && z >= UNBIDDEN && bulk.expected > LEAST_OUTSIDE)
            .then(|| self.of_shape(evidence, z.max(narrow.strength + NUDGE)))
    }

    /// The region in which some band is furthest off.
    fn local_shape(&self, rulers: &[Ruler<'_>]) -> Option<Fault> {
        let backing = self.backing(|alarm| alarm.aim.is_local() || matches!(alarm.aim, Aim::Trend(_)));
        // Ranks among members depend on the members' own noise, so they cannot be sorted by it.
        backing.own.filter(|_| !self.amounts.is_ensemble())?;
        let region = |(ruler, &band): (&Ruler<'_>, &Band)| {
            let measure = Measure::Band(band);
            self.region(backing, ruler, measure, ruler.scan(measure, 0.0, 1.0).region()?, 0.0)
        };
        let bands = [&SIDES[..], &CENTRAL, &FAR, &OTHERS].concat();
        let all = rulers.iter().flat_map(|ruler| bands.iter().map(move |band| (ruler, band)));
        strongest(all.filter_map(region))
            .map(|fault| Fault { strength: fault.strength - BAND_SEARCH, ..fault })
    }

    /// What is left when neither mean nor scatter explains the alarms.
    fn shapes(&self, rulers: &[Ruler<'_>], found: &[Fault], explained: f64) -> Vec<Fault> {
        let bands = [&SIDES[..], &CENTRAL, &FAR, &OTHERS, &FAR_TAILS].concat();
        let is_new = |band: Band, z: f64| found.iter().all(|fault| !explains(fault.kind, band, z > 0.0));
        let (evidence, z) = self.best(&bands, |band, z| if is_new(band, z) { z.abs() } else { 0.0 });
        let needed = if explained > 0.0 { UNBIDDEN.max(explained) } else { LOUDEST };
        let shared = (z >= needed).then(|| self.of_shape(evidence, z));
        shared.into_iter().chain((explained == 0.0).then(|| self.local_shape(rulers)).flatten()).collect()
    }

    /// `elsewhere` is the strength of the faults that belong to several coordinates.
    pub fn faults(&self, elsewhere: f64) -> Vec<Fault> {
        let rulers = self.amounts.rulers();
        let mut faults = Vec::from_iter(self.shared(Moment::First, false));
        faults.extend(self.shared(Moment::Second, !faults.is_empty()));
        faults.extend(
            [Moment::First, Moment::Second].into_iter().filter_map(|moment| self.local(moment, &rulers)),
        );
        // Where the alarm is about the shape, a weak region of the mean or the scatter is only the best of many.
        if self.backing(|alarm| alarm.aim == Aim::LocalShape).is_loudest() {
            faults.retain(|fault| fault.parts.is_empty() || fault.evidence.z.abs() >= UNBIDDEN);
        }
        faults.extend(
            faults.iter().find(|fault| fault.kind == TooNarrow).and_then(|narrow| self.outliers(narrow)),
        );
        let is_about_shape = self
            .backing(|alarm| {
                matches!(alarm.aim, Aim::Shape | Aim::Skew | Aim::Tails | Aim::FarTails | Aim::Median)
            })
            .is_loudest();
        let found: Vec<Fault> =
            faults.iter().filter(|fault| fault.has_alarm || !is_about_shape).cloned().collect();
        let explained = found.iter().map(|fault| fault.strength).fold(elsewhere, f64::max);
        if explained == 0.0 || is_about_shape && faults.iter().all(|fault| fault.kind != Shape) {
            let most = if explained > GROSS { explained - NUDGE } else { f64::MAX };
            let shapes = self.shapes(&rulers, &found, explained);
            faults.extend(
                shapes.into_iter().map(|fault| Fault { strength: fault.strength.min(most), ..fault }),
            );
        }
        faults
    }
}
