//! From alarms to faults.
//!
//! The statistics detect on ranks, which turn skew into bias and heavy tails into a wrong spread.
//! So a fault is named only if the very quantity that it names is off, against a standard error
//! from the data. Otherwise it is one of shape.

use super::FindingKind;
use super::evidence::{Evidence, Measure, REACH};
use super::ranges::{self, Part};
use crate::design::{Stance, Sum};
use crate::engine::Alarm;
use crate::numeric::special::{normal_cdf, normal_quantile};

/// Standard errors that confirm the loudest alarm, any other alarm, and a fault without one.
pub(crate) const LOUDEST: f64 = REACH;
pub(crate) const ALARMED: f64 = 2.8;
pub(crate) const UNBIDDEN: f64 = 3.2;
/// What a region needs beyond these, since it is the best of many.
const SEARCHED: f64 = 0.7;
/// Standard errors that confirm nothing alone, but say which way a part leans.
pub(crate) const HINT: f64 = 1.0;
/// A local fault needs this share of the standard errors of one that all rows share, or it is noise to the reader.
pub(crate) const BESIDE_SHARED: f64 = 0.25;

/// The ranges of one axis that a search for a region tries, in effect.
pub(crate) const REGIONS: usize = 100;

/// The standard errors that pass for so many tries.
fn passing(tries: usize) -> f64 {
    -normal_quantile(normal_cdf(-REACH) / tries as f64)
}

#[derive(Debug, Clone)]
pub struct Fault {
    pub(crate) kind: FindingKind,
    pub(crate) index: Option<usize>,
    pub(crate) evidence: Evidence,
    pub(crate) parts: Vec<Part>,
    pub(crate) p_value: f64,
    /// Orders the faults: about its standard errors. The cause of the others has the most.
    pub(crate) strength: f64,
    pub(crate) has_alarm: bool,
}

/// The alarms that speak of one fault.
#[derive(Clone, Copy)]
pub(crate) struct Backing<'a> {
    pub(crate) own: Option<&'a Alarm>,
    pub(crate) loudest: &'a Alarm,
}

impl<'a> Backing<'a> {
    pub(crate) fn new(alarms: &'a [Alarm], is_own: impl Fn(&Alarm) -> bool) -> Self {
        Self { own: alarms.iter().find(|alarm| is_own(alarm)), loudest: &alarms[0] }
    }

    pub(crate) fn is_loudest(self) -> bool {
        self.own.is_some_and(|own| own.score >= self.loudest.score)
    }

    pub(crate) fn needed(self) -> f64 {
        match self.own {
            Some(_) if self.is_loudest() => LOUDEST,
            Some(_) => ALARMED,
            None => UNBIDDEN,
        }
    }

    pub(crate) fn fault(self, kind: FindingKind, evidence: Evidence, strength: f64) -> Fault {
        let (p_value, has_alarm) = (self.own.unwrap_or(self.loudest).p_value, self.own.is_some());
        Fault { kind, index: None, evidence, parts: Vec::new(), p_value, strength, has_alarm }
    }

    /// The fault, if its evidence suffices.
    pub(crate) fn confirm(self, kind: FindingKind, evidence: Evidence, weight: f64) -> Option<Fault> {
        (evidence.z.abs() >= self.needed()).then(|| self.fault(kind, evidence, weight * evidence.z.abs()))
    }

    /// `overall` is the z-score of all rows.
    pub(crate) fn region(self, part: Part, outside: &Evidence, overall: f64) -> Option<Fault> {
        let needed = if self.is_loudest() { LOUDEST } else { self.needed() + SEARCHED };
        let fault = self.fault(FindingKind::Region, part.evidence, part.evidence.z.abs());
        (ranges::standing_out(&part.evidence, outside) >= needed.max(BESIDE_SHARED * overall.abs()))
            .then(|| Fault { parts: vec![part], ..fault })
    }
}

impl Fault {
    /// For one of many classes or coordinates, beside a stronger fault: itself, if it passes for so many tries.
    pub(crate) fn among(self, tries: usize) -> Option<Self> {
        let z = self.evidence.z.abs();
        let p_value = self.p_value.max(2.0 * tries as f64 * normal_cdf(-z));
        (z >= passing(tries)).then_some(Self { p_value, ..self })
    }
}

pub(crate) fn strongest(faults: impl IntoIterator<Item = Fault>) -> Option<Fault> {
    faults.into_iter().reduce(|best, next| if next.strength > best.strength { next } else { best })
}

/// By falling strength. A fault without an alarm of its own counts only as the cause of the others.
/// A rejection always keeps a fault.
pub(crate) fn in_order(mut faults: Vec<Fault>, alarms: &[Alarm]) -> Vec<Fault> {
    faults.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let mut faults: Vec<Fault> = faults
        .into_iter()
        .enumerate()
        .filter(|(k, fault)| *k == 0 || fault.has_alarm)
        .map(|(_, fault)| fault)
        .collect();
    if faults.is_empty() {
        let nothing = Evidence::normal(Measure::Nothing, 0.0, 0.0, 0.0, 1.0);
        faults.push(Backing::new(alarms, |_| true).fault(FindingKind::Unclear, nothing, 0.0));
    }
    faults
}

/// One fault makes the others' sums noisier, so each but the loudest must also stand out from the scatter that
/// the rows show.
pub(crate) fn is_confirmed(sum: &Sum, is_loudest: bool) -> bool {
    is_loudest || sum.total().abs() >= ALARMED * sum.error(Stance::Observed)
}
