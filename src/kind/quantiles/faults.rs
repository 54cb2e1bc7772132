//! The faults of quantile forecasts: first as shares of the outcomes, and then in words.

use super::probes::{CENTRE, Residual, Score};
use super::shares::{MEASURE, Share, Shares};
use crate::Result;
use crate::base::number::{Short, percent};
use crate::engine::{Alarm, Place};
use crate::finding::evidence::Evidence;
use crate::finding::fault::is_confirmed;
use crate::finding::thirds::{ALL_THIRDS, Contrast};
use crate::finding::{Finding, FindingKind};

/// Standard errors by which both ends of an interval must be off, or the fault is a shift.
const BOTH_ENDS: f64 = 0.5;

struct Fault {
    kind: FindingKind,
    share: Share,
    evidence: Evidence,
    /// If it compares some rows with others: along which axis, and the evidence of both sides.
    contrast: Option<(usize, Contrast, [Evidence; 2])>,
}

/// For some thirds of an axis and each level: by how many of a row's standard deviations too many outcomes lie below it,
/// and above it.
struct Counts {
    gaps: Vec<[f64; 2]>,
    weight: f64,
}

struct Naming<'n> {
    shares: &'n dyn Shares,
    levels: &'n [f64],
}

impl Naming<'_> {
    fn mirror(&self, k: usize) -> usize {
        self.shares.scale().mirror(k)
    }

    fn counts(&self, axis: usize, thirds: &[usize]) -> Counts {
        let sums = self.shares.excesses((axis, thirds));
        let places =
            self.shares.thirds(axis).of.iter().enumerate().filter(|(_, third)| thirds.contains(third));
        let weight: f64 = places.map(|(place, _)| self.shares.weight(axis, place)).sum();
        let gap = |[excess, variance]: [f64; 2]| {
            if variance > 0.0 { excess / (variance * weight).sqrt() } else { 0.0 }
        };
        Counts { gaps: sums.into_iter().map(|sides| sides.map(gap)).collect(), weight }
    }

    /// By how many of a row's standard deviations too many outcomes lie below quantile k; negative if above.
    fn gap(&self, counts: &Counts, k: usize) -> f64 {
        let [below, above] = counts.gaps[k];
        if below > above { below.max(0.0) } else { -above.max(0.0) }
    }

    fn evidence(&self, share: Share, axis: usize, thirds: &[usize]) -> Evidence {
        self.shares.sums(share, (axis, thirds)).evidence(MEASURE)
    }

    fn shared(&self, kind: FindingKind, share: Share) -> Fault {
        Fault { kind, share, evidence: self.evidence(share, CENTRE, &ALL_THIRDS), contrast: None }
    }

    /// At the quantile that is furthest too low, or too high.
    fn of_level(&self, kind: FindingKind, all: &Counts, is_low: bool) -> Fault {
        let k = best(self.levels.len(), |k| if is_low { -self.gap(all, k) } else { self.gap(all, k) });
        self.shared(kind, if is_low { Share::Above(k) } else { Share::Below(k) })
    }

    fn of_spread(&self, all: &Counts, is_narrow: bool) -> Option<Fault> {
        let sign = if is_narrow { 1.0 } else { -1.0 };
        let weaker = |k: usize| (sign * self.gap(all, k)).min(-sign * self.gap(all, self.mirror(k)));
        let k = best(self.levels.len() / 2, weaker);
        let kind = if is_narrow { FindingKind::TooNarrow } else { FindingKind::TooWide };
        let fault = (weaker(k) * all.weight.sqrt() > BOTH_ENDS)
            .then(|| self.shared(kind, Share::Within(k, is_narrow)));
        fault.filter(|fault| sign * fault.evidence.z < 0.0)
    }

    fn of_contrast(&self, score: Score, axis: usize, contrast: Contrast) -> Option<Fault> {
        let [first, second] = contrast.sides.each_ref().map(|thirds| self.counts(axis, thirds));
        let change = |k: usize| self.gap(&first, k) - self.gap(&second, k);
        let at = |k: usize| match score {
            Score::Bias if self.gap(&first, k) + self.gap(&second, k) > 0.0 => (Share::Below(k), change(k)),
            Score::Bias => (Share::Above(k), change(k)),
            _ => (Share::Outside(k), change(k) - change(self.mirror(k))),
        };
        // Ties can leave a share open in all rows of one side.
        let is_known = |share: Share, thirds: &Vec<usize>| !self.shares.is_open(share, (axis, thirds))[1];
        let all = (0..self.levels.len() / if score == Score::Bias { 1 } else { 2 }).map(at);
        let known = all.filter(|&(share, _)| contrast.sides.iter().all(|thirds| is_known(share, thirds)));
        let (share, _) = known.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        let sides = contrast.sides.each_ref().map(|thirds| self.evidence(share, axis, thirds));
        let (kind, evidence) = match contrast.is_bend {
            true => (FindingKind::Region, sides[0]),
            false => (FindingKind::Trend, sides[1].against(&sides[0])),
        };
        Some(Fault { kind, share, evidence, contrast: Some((axis, contrast, sides)) })
    }

    fn fault(&self, alarm: &Alarm, is_loudest: bool, all: &Counts) -> Result<Option<Fault>> {
        let residual @ Residual { score, is_negated } = self.shares.scale().table[alarm.probe].residual;
        let (axis, features) = match alarm.place {
            _ if score == Score::Level => return Ok(None),
            Place::Slope(axis) | Place::Bend(axis) => {
                let is_bend = alarm.place == Place::Bend(axis);
                (axis, self.shares.thirds(axis).contrast(is_bend, |place| self.shares.weight(axis, place)))
            }
            _ => (CENTRE, Some([1.0; 3])),
        };
        let (Some(features), Some(channel)) = (features, self.shares.scale().channels(residual).next())
        else {
            return Ok(None);
        };
        let sum = self.shares.contrasted(channel, axis, features)?;
        Ok(match (alarm.place, score) {
            _ if !is_confirmed(&sum, is_loudest) => None,
            (Place::All, Score::Spread) => self.of_spread(all, !is_negated),
            (Place::All, _) if is_negated => Some(self.of_level(FindingKind::BiasedUp, all, false)),
            (Place::All, _) => Some(self.of_level(FindingKind::BiasedDown, all, true)),
            (place, _) => {
                self.of_contrast(score, axis, self.shares.thirds(axis).sides(place == Place::Bend(axis)))
            }
        })
    }

    fn finding(&self, Fault { kind, share, evidence, contrast }: Fault) -> Finding {
        let level = |k: usize| Short::precise(self.levels[k]);
        let both = |k: usize| format!("the {} and {} quantiles", level(k), level(self.mirror(k)));
        let (place, measure) = match share {
            Share::Above(k) => {
                (format!("above the {} quantile", level(k)), format!("share-above-{}", level(k)))
            }
            Share::Below(k) => {
                (format!("below the {} quantile", level(k)), format!("share-below-{}", level(k)))
            }
            Share::Outside(k) => (format!("outside {}", both(k)), "share-outside".into()),
            Share::Within(k, _) => (format!("between {}", both(k)), "coverage".into()),
        };
        let at_most = if self.shares.has_equals() { "at most " } else { "" };
        let lie = |evidence: &Evidence| format!("{} of the outcomes lie {place}", percent(evidence.size));
        let should = percent(contrast.as_ref().map_or(evidence.expected, |(.., sides)| sides[0].expected));
        let is_partial = !self.shares.is_open(share, (CENTRE, &ALL_THIRDS))[0];
        let ties = if is_partial {
            " That leaves out the rows whose quantiles tie, as given or once rounded, and give this share no bound."
        } else {
            ""
        };
        let Some((axis, contrast, sides)) = contrast else {
            let lead = match kind {
                FindingKind::BiasedDown => "The forecasts are too low",
                FindingKind::BiasedUp => "The forecasts are too high",
                FindingKind::TooNarrow => "The intervals are too narrow",
                FindingKind::TooWide => "The intervals are too wide",
                _ => "Some levels are off",
            };
            let text = match share {
                Share::Within(..) => format!("{lead}: {}, not {should}.{ties}", lie(&evidence)),
                _ => format!("{lead}: {}, where {at_most}{should} should.{ties}", lie(&evidence)),
            };
            return Finding::new(kind, text).sized(
                measure,
                evidence.size,
                evidence.expected,
                evidence.interval,
            );
        };
        let (key, name) = match axis {
            CENTRE => ("quantile", format!("the {} quantile", level(self.shares.scale().middle))),
            _ => ("width", "the width of the forecast".into()),
        };
        let [first, second] = self.shares.thirds(axis).in_words(&contrast, &name);
        let text = format!(
            "The error changes with the forecast: {} {first}, and {} {second}; {at_most}{should} should.{ties}",
            lie(&sides[0]),
            percent(sides[1].size),
        );
        let regions =
            self.shares.thirds(axis).regions(&contrast, key, sides.map(|side| [side.size, side.expected]));
        Finding {
            regions,
            ..Finding::new(kind, text).sized(measure, evidence.size, evidence.expected, evidence.interval)
        }
    }
}

fn best(count: usize, merit: impl Fn(usize) -> f64) -> usize {
    (0..count).max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(0)
}

pub(super) fn describe(shares: &dyn Shares, alarms: &[Alarm]) -> Result<Vec<Finding>> {
    let naming = Naming { shares, levels: &shares.scale().levels };
    let all = naming.counts(CENTRE, &ALL_THIRDS);
    let mut faults: Vec<(Fault, f64)> = Vec::new();
    for (rank, alarm) in alarms.iter().enumerate() {
        let fault = naming.fault(alarm, rank == 0, &all)?;
        let is_new = |fault: &Fault| {
            fault.evidence.size.is_finite() && faults.iter().all(|(louder, _)| louder.kind != fault.kind)
        };
        faults.extend(fault.filter(is_new).map(|fault| (fault, alarm.p_value)));
    }
    if faults.is_empty() {
        let worst = best(naming.levels.len(), |k| naming.gap(&all, k).abs());
        faults.push((
            naming.of_level(FindingKind::Shape, &all, naming.gap(&all, worst) < 0.0),
            alarms[0].p_value,
        ));
    }
    Ok(faults.into_iter().map(|(fault, p_value)| Finding { p_value, ..naming.finding(fault) }).collect())
}
