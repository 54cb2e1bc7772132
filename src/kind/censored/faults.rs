//! The faults of censored times: first as ratios of observed to expected events, and then in words.

use std::ops::Range;

use super::probes::{Ledger, Residual, Tallies};
use crate::Result;
use crate::base::number::{Short, percent};
use crate::design::{Stance, Term};
use crate::engine::NO_CHANCE;
use crate::engine::ranks::Terms;
use crate::engine::{Alarm, Place};
use crate::finding::Finding;
use crate::finding::FindingKind::{self, *};
use crate::finding::evidence::REACH;
use crate::finding::fault::{HINT, is_confirmed};
use crate::finding::thirds::{Contrast, Thirds};

/// The events of some rows in some stretches.
#[derive(Clone, Copy, Default)]
struct Events {
    observed: f64,
    expected: f64,
}

impl Events {
    fn ratio(self) -> f64 {
        self.observed.max(0.0) / self.expected.max(NO_CHANCE)
    }

    fn z(self) -> f64 {
        (self.observed - self.expected) / self.expected.sqrt()
    }

    fn in_words(self, noun: &str) -> String {
        let [observed, expected] =
            [self.observed.max(0.0), self.expected].map(|events| Short::new((10.0 * events).round() / 10.0));
        format!("{observed}{noun} against {expected} expected")
    }
}

enum Parts {
    All,
    /// These stretches against the others.
    Stretches(Range<usize>),
    Risks(Contrast),
}

struct Fault {
    kind: FindingKind,
    parts: Parts,
    events: [Events; 2],
    /// The ratio of all rows, or the difference of the two parts' ratios.
    size: f64,
    error: f64,
}

impl Fault {
    /// In standard errors.
    fn strength(&self) -> f64 {
        (self.size - f64::from(matches!(self.parts, Parts::All))).abs() / self.error
    }
}

struct Books<'b> {
    ledger: &'b Ledger<'b>,
    thirds: Thirds,
}

impl Books<'_> {
    fn side(&self, parts: &Parts, row: usize, stretch: usize) -> Option<usize> {
        match parts {
            Parts::All => Some(0),
            Parts::Stretches(inner) => Some(usize::from(!inner.contains(&stretch))),
            Parts::Risks(contrast) => {
                contrast.sides.iter().position(|side| side.contains(&self.thirds.of[row]))
            }
        }
    }

    fn kind(&self, parts: &Parts, events: [Events; 2]) -> FindingKind {
        let opposed = |[falling, rising, neither]: [FindingKind; 3]| match events.map(Events::z) {
            [first, second] if first > HINT && second < -HINT => falling,
            [first, second] if first < -HINT && second > HINT => rising,
            _ => neither,
        };
        match parts {
            // More events mean times that were predicted too late, or risks that were too low.
            Parts::All if (events[0].z() > 0.0) == self.ledger.is_of_times => BiasedUp,
            Parts::All => BiasedDown,
            Parts::Stretches(inner) if inner.start > 0 || !self.ledger.is_of_times => Shape,
            Parts::Stretches(_) => opposed([TooNarrow, TooWide, Shape]),
            Parts::Risks(contrast) if contrast.is_bend => Region,
            Parts::Risks(_) => opposed([Overconfident, Underconfident, Trend]),
        }
    }

    fn measured(&self, parts: Parts) -> Result<Fault> {
        let ledger = self.ledger;
        let mut events = [Events::default(); 2];
        for row in 0..ledger.risks.len() {
            ledger.each(row, |stretch, tally| {
                if let Some(side) = self.side(&parts, row, stretch) {
                    events[side].observed += ledger.design.weight(row) * tally.observed;
                    events[side].expected += ledger.design.weight(row) * tally.expected;
                }
            });
        }
        let signs = if matches!(parts, Parts::Risks(_)) { [-1.0, 1.0] } else { [1.0, -1.0] };
        let size = signs[0] * events[0].ratio() + signs[1] * events[1].ratio();
        // What each row moves the size by. Where events failed to occur, they count as at least one.
        let influence = |row: usize| {
            let mut sums = [0.0; 2];
            ledger.each(row, |stretch, tally| {
                let Some(side) = self.side(&parts, row, stretch) else { return };
                let expected = events[side].expected.max(NO_CHANCE);
                sums[0] += signs[side] * (tally.observed - events[side].ratio() * tally.expected) / expected;
                sums[1] += events[side].observed.max(1.0) * tally.variance / expected.powi(3);
            });
            Term::new(sums[0], sums[1])
        };
        let error = ledger.design.sum(ledger.risks.len(), &influence)?.error(Stance::Observed);
        Ok(Fault { kind: self.kind(&parts, events), parts, events, size, error })
    }

    fn fault(&self, alarm: &Alarm, is_loudest: bool) -> Result<Option<Fault>> {
        let ledger = self.ledger;
        let residual = ledger.table()[alarm.probe].residual;
        let count = ledger.expected.len();
        let mass = |row: usize| ledger.design.weight(row) * ledger.along(0, row)[1];
        let is_bend = alarm.place == Place::Bend(0) && self.thirds.contrast(true, mass).is_some();
        let (parts, features) = match (alarm.place, residual) {
            (Place::All, Residual::Events) => (Parts::All, Some([1.0; 3])),
            (Place::All, Residual::Late) => (Parts::Stretches(0..count / 2), Some([1.0; 3])),
            (Place::All, Residual::Midway) => {
                (Parts::Stretches(count / 4..count - count / 4), Some([1.0; 3]))
            }
            _ => (Parts::Risks(self.thirds.sides(is_bend)), self.thirds.contrast(is_bend, mass)),
        };
        let Some(features) = features else { return Ok(None) };
        let term = |row: usize| ledger.single(row, residual as usize).0.times(features[self.thirds.of[row]]);
        let sum = ledger.design.sum(ledger.risks.len(), &term)?;
        is_confirmed(&sum, is_loudest).then(|| self.measured(parts)).transpose()
    }

    /// Stretches that end before the last, in words.
    fn when(&self, stretches: &Range<usize>) -> String {
        let edge = |stretch: usize| match self.ledger.tallies {
            Tallies::OverTime(hazards) => percent(-(-hazards.edges[stretch - 1]).exp_m1()).to_string(),
            Tallies::Cells(cells) => Short::new(cells.ends[stretch - 1]).to_string(),
            Tallies::AtHorizon(_) => Short::new(self.ledger.time).to_string(),
        };
        let (lead, first, between) = match self.ledger.tallies {
            Tallies::OverTime(_) => ("while a row's predicted risk so far is ", "below", "between"),
            _ => ("", "up to time", "between the times"),
        };
        match stretches.start {
            0 => format!("{lead}{first} {}", edge(stretches.end)),
            start => format!("{lead}{between} {} and {}", edge(start), edge(stretches.end)),
        }
    }

    fn finding(&self, Fault { kind, parts, events, size, error }: Fault) -> Finding {
        let lead = match (kind, self.ledger.is_of_times) {
            (BiasedUp, true) => "Events come sooner than predicted",
            (BiasedDown, true) => "Events come later than predicted",
            (BiasedDown, false) => "The risks are too low",
            (BiasedUp, false) => "The risks are too high",
            (TooNarrow, _) => "The times scatter more than predicted",
            (TooWide, _) => "The times scatter less than predicted",
            (Shape, _) => "The error changes during follow-up",
            (Region, _) => "The error differs with the risk",
            (Overconfident, _) => "The risks are too extreme",
            (Underconfident, _) => "The risks differ too little",
            _ => "The error changes with the risk",
        };
        // Otherwise the events of censored rows are estimated.
        let is_counted = matches!(self.ledger.tallies, Tallies::OverTime(_));
        let first = events[0].in_words(if is_counted { " events" } else { " events (estimated)" });
        let second = events[1].in_words("");
        let [low, high] = [size - REACH * error, size + REACH * error];
        let (text, regions) = match &parts {
            Parts::All => {
                let finding = Finding::new(kind, format!("{lead}: {first}."));
                return finding.sized("oe-ratio".into(), size, 1.0, [low.max(0.0), high]);
            }
            Parts::Stretches(inner) => {
                let otherwise = if inner.start == 0 { "after that" } else { "before and after" };
                (format!("{first} {}, and {second} {otherwise}", self.when(inner)), Vec::new())
            }
            Parts::Risks(contrast) => {
                let name = format!("the risk by time {}", Short::new(self.ledger.time));
                let [here, there] = self.thirds.in_words(contrast, &name);
                let regions = self.thirds.regions(contrast, "risk", events.map(|side| [side.ratio(), 1.0]));
                (format!("{first} {here}, and {second} {there}"), regions)
            }
        };
        let finding = Finding::new(kind, format!("{lead}: {text}."));
        Finding { regions, ..finding.sized("oe-ratio-difference".into(), size, 0.0, [low, high]) }
    }
}

pub(super) fn describe(ledger: &Ledger<'_>, alarms: &[Alarm]) -> Result<Vec<Finding>> {
    let books = Books { ledger, thirds: Thirds::new(&ledger.risks) };
    let mut faults: Vec<(Fault, f64)> = Vec::new();
    for (rank, alarm) in alarms.iter().enumerate() {
        let is_new = |fault: &Fault| faults.iter().all(|(louder, _)| louder.kind != fault.kind);
        faults.extend(books.fault(alarm, rank == 0)?.filter(is_new).map(|fault| (fault, alarm.p_value)));
    }
    // Gross faults share the smallest p-value, beyond which the alarms' scores are only extrapolated.
    // Steps of a risk count all rows, so more early events leave fewer late ones. That is a bias, until the late ones fall short.
    let strength = |fault: &Fault| match fault.events.map(Events::z) {
        [a, b] if fault.kind == Shape && !ledger.is_of_times && (a.min(b) > -HINT || a.max(b) < HINT) => 0.0,
        _ => fault.strength(),
    };
    faults.sort_by(|a, b| a.1.total_cmp(&b.1).then(strength(&b.0).total_cmp(&strength(&a.0))));
    let mut findings: Vec<Finding> =
        faults.into_iter().map(|(fault, p_value)| Finding { p_value, ..books.finding(fault) }).collect();
    if findings.is_empty() {
        findings.push(Finding { p_value: alarms[0].p_value, ..Finding::unclear() });
    }
    Ok(findings)
}
