//! From alarms to faults.
//!
//! The statistics detect on ranks, which turn skew into bias and heavy tails into a wrong spread.
//! So a fault is named only if the very quantity that it names is off, against a standard error
//! from the data. Otherwise it is one of shape.

mod amounts;
mod binary;
mod classes;
mod coordinate;
mod evidence;
mod ranges;
mod rulers;
mod vectors;

pub(super) use amounts::has_long_tails;
pub(super) use binary::slope;
pub(super) use classes::{Frequencies, RARE, classes, of_frequencies};
pub(super) use coordinate::{Errors, of_line};
pub(super) use evidence::{Evidence, Measure, Sums, Term, Unit};
pub(super) use ranges::{Axis, Part, Ruler};
pub(super) use vectors::coordinates;

use super::FindingKind;
use super::battery::Alarm;

/// Standard errors that confirm the loudest alarm, any other alarm, and a fault without one.
const LOUDEST: f64 = 1.96;
const ALARMED: f64 = 2.8;
const UNBIDDEN: f64 = 3.2;
/// What a region needs beyond these, since it is the best of many.
const SEARCHED: f64 = 0.7;

#[derive(Debug, Clone)]
pub struct Fault {
    pub(super) kind: FindingKind,
    pub(super) index: Option<usize>,
    pub(super) evidence: Evidence,
    pub(super) parts: Vec<Part>,
    pub(super) p_value: f64,
    /// Orders the faults: about its standard errors. The cause of the others has the most.
    strength: f64,
    has_alarm: bool,
}

/// The alarms that speak of one fault.
#[derive(Clone, Copy)]
struct Backing<'a> {
    own: Option<&'a Alarm>,
    loudest: &'a Alarm,
}

impl<'a> Backing<'a> {
    fn new(alarms: &'a [Alarm], is_own: impl Fn(&Alarm) -> bool) -> Self {
        Self { own: alarms.iter().find(|alarm| is_own(alarm)), loudest: &alarms[0] }
    }

    fn is_loudest(self) -> bool {
        self.own.is_some_and(|own| own.score >= self.loudest.score)
    }

    fn needed(self) -> f64 {
        match self.own {
            Some(_) if self.is_loudest() => LOUDEST,
            Some(_) => ALARMED,
            None => UNBIDDEN,
        }
    }

    fn fault(self, kind: FindingKind, evidence: Evidence, strength: f64) -> Fault {
        let (p_value, has_alarm) = (self.own.unwrap_or(self.loudest).p_value, self.own.is_some());
        Fault { kind, index: None, evidence, parts: Vec::new(), p_value, strength, has_alarm }
    }

    /// The fault, if its evidence suffices.
    fn confirm(self, kind: FindingKind, evidence: Evidence, weight: f64) -> Option<Fault> {
        (evidence.z.abs() >= self.needed()).then(|| self.fault(kind, evidence, weight * evidence.z.abs()))
    }

    /// `overall` is the z-score of all rows. Beside a gross shared fault, a slight local one is noise
    /// to the reader.
    fn region(self, part: Part, outside: &Evidence, overall: f64) -> Option<Fault> {
        let needed = if self.is_loudest() { LOUDEST } else { self.needed() + SEARCHED };
        let fault = self.fault(FindingKind::Region, part.evidence, part.evidence.z.abs());
        (ranges::standing_out(&part.evidence, outside) >= needed.max(overall.abs() / 4.0))
            .then(|| Fault { parts: vec![part], ..fault })
    }
}

fn strongest(faults: impl IntoIterator<Item = Fault>) -> Option<Fault> {
    faults.into_iter().reduce(|best, next| if next.strength > best.strength { next } else { best })
}

/// By falling strength. A fault without an alarm of its own counts only as the cause of the others.
/// A rejection always keeps a fault.
fn in_order(mut faults: Vec<Fault>, alarms: &[Alarm]) -> Vec<Fault> {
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

/// The positions of the largest few values, the largest first.
pub(super) fn largest(values: Vec<f64>, most: usize) -> Vec<usize> {
    let mut keyed: Vec<(f64, f64)> =
        values.into_iter().enumerate().map(|(k, value)| (-value, k as f64)).collect();
    crate::base::parallel::sort_pairs(&mut keyed);
    keyed.into_iter().take(most).map(|(_, k)| k as usize).collect()
}
