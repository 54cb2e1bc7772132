//! The faults of class probabilities.

use super::probes::{self, Residual};
use super::slope::slope;
use super::terms::Chances;
use crate::Result;
use crate::engine::normal::Source;
use crate::engine::stretch::Scan;
use crate::engine::{Aim, Alarm, Alarms, Place, largest, ranks};
use crate::finding::Finding;
use crate::finding::FindingKind::{BiasedDown, BiasedUp, Overconfident, Underconfident};
use crate::finding::evidence::{Evidence, Measure, Sums, Term};
use crate::finding::fault::REGIONS;
use crate::finding::fault::{ALARMED, Backing, Fault, HINT, UNBIDDEN, in_order, strongest};
use crate::finding::ranges::{Axis, Ruler};
use crate::finding::wording::Names;

/// Single classes that are named at most.
const NAMED: usize = 3;
/// The classes that are measured for a bias, which takes a pass over the rows for each.
const MEASURED: usize = 8;
/// The standard errors that a region loses for being the best of many, as tuned on the audit of findings.
const REGION_SEARCH: f64 = 0.8;
/// A class is named beside a stronger fault only if it has this share of that one's standard errors.
const BESIDE_STRONGER: f64 = 1.0 / 3.0;

/// A finding may say how often the outcome had a probability below one of these.
pub const RARE: [f64; 4] = [0.2, 0.05, 0.01, 0.001];

/// How often classes occur, from the rows or from sums of them. `None` stands for what the sums do not hold.
pub trait Frequencies {
    fn classes(&self) -> usize;
    /// Over all rows.
    fn sums(&self, measure: Measure) -> Option<Sums>;
    /// An axis along which to look at this measure.
    fn ruler(&self, measure: Measure, axis: Axis) -> Option<Ruler<'_>>;
    /// Looks for a narrow fault in these residuals.
    fn scan(&self, sources: &[Source]) -> Result<Scan>;
    /// The terms of this class, added up by the rows' likeliest class.
    fn by_likeliest(&self, class: usize) -> Vec<Term>;
    /// For two classes, as [`slope`] gives it.
    fn slope(&self) -> Result<Option<(Evidence, f64)>>;
}

impl Chances<'_> {
    fn term(&self, row: usize, measure: Measure) -> Term {
        let (data, y) = (&self.data, self.data.outcome(row));
        let of_class = |class: usize| Term::event((y == class, self.chance(row, class)));
        match measure {
            Measure::Class(class) => of_class(class),
            Measure::Rare(limit) => {
                let chances = (0..data.count()).map(|class| self.chance(row, class));
                Term::event((self.chance(row, y) < limit, chances.filter(|&p| p < limit).sum()))
            }
            Measure::Impossible => Term::event((data.is_impossible(row), 0.0)),
            Measure::LogLoss => {
                let [mean, variance] = self.expected_loss(row, f64::MIN_POSITIVE);
                Term::new(-data.log_probability(row, y), mean, variance)
            }
            _ => of_class(self.tops[row]),
        }
    }
}

impl Frequencies for Chances<'_> {
    fn classes(&self) -> usize {
        self.data.count()
    }

    fn sums(&self, measure: Measure) -> Option<Sums> {
        Some(Sums::over(self.data.design(), measure, (0..self.data.len()).map(|row| self.term(row, measure))))
    }

    fn ruler(&self, _: Measure, axis: Axis) -> Option<Ruler<'_>> {
        let value = |row: usize| match axis {
            Axis::Probability(class) => self.data.probability(row, class),
            Axis::Likeliest(class) => f64::from(self.tops[row] == class),
            _ => self.data.probability(row, self.tops[row]),
        };
        let terms =
            |measure, _, row, value, visit: &mut dyn FnMut(f64, Term)| visit(value, self.term(row, measure));
        Some(Ruler::of_rows(
            axis,
            (0..self.data.len()).map(value).collect(),
            self.data.design(),
            Box::new(terms),
        ))
    }

    fn scan(&self, sources: &[Source]) -> Result<Scan> {
        ranks::scan(self, self.data.design(), sources)
    }

    fn by_likeliest(&self, class: usize) -> Vec<Term> {
        let mut sums = vec![Term::default(); self.data.count()];
        for (row, &top) in self.tops.iter().enumerate() {
            sums[top].add(self.term(row, Measure::Class(class)).times(self.data.design().weight(row)));
        }
        sums
    }

    fn slope(&self) -> Result<Option<(Evidence, f64)>> {
        let Some((pooled, alone)) = slope(&self.data)? else { return Ok(None) };
        // With the outcome among the members, leaving out the risks of 0 and 1 selects on it, and can turn the sign.
        let members = self.members.as_ref().filter(|_| pooled.z < 0.0).map(slope).transpose()?;
        let shown = members.map_or(Some(pooled), |own| own.map(|own| own.0).filter(|own| own.z < 0.0));
        Ok(shown.map(|mut evidence| {
            evidence.z = pooled.z;
            (evidence, alone)
        }))
    }
}

struct Table<'t> {
    data: &'t dyn Frequencies,
    alarms: &'t [Alarm],
    /// If a narrow stretch is off: its axis, and the gaps between the values at its ends.
    stretch: Option<(Axis, Vec<[f64; 2]>)>,
}

impl Table<'_> {
    fn overall(&self, measure: Measure) -> Option<Evidence> {
        Some(self.data.sums(measure)?.evidence(measure))
    }

    fn region(&self, measure: Measure, axis: Axis) -> Option<Fault> {
        let gaps =
            self.stretch.as_ref().filter(|stretch| stretch.0 == axis).map_or(&[][..], |stretch| &stretch.1);
        let ruler = self.data.ruler(measure, axis)?.with_edges_in(gaps);
        let ends = match axis {
            Axis::Likeliest(_) => [0.0, 1.0],
            _ => ruler.scan(measure, 0.0, 1.0).region()?,
        };
        let [inside, outside] = ruler.split(measure, 0.0, ends).map(|sums| sums.evidence(measure));
        let backing = Backing::new(self.alarms, |alarm| alarm.aim.is_local() || alarm.aim == probes::OVERFIT);
        let fault = backing.region(ruler.part(ends, inside), &outside, self.overall(measure)?.z)?;
        let index = match (measure, axis) {
            (Measure::Class(class), _) | (_, Axis::Likeliest(class)) => Some(class),
            _ => None,
        };
        Some(Fault { index, strength: fault.strength - REGION_SEARCH, ..fault })
    }

    /// The likeliest class of the rows in which this class is furthest off.
    fn confused_with(&self, class: usize) -> usize {
        let size = |sum: &Term| (sum.observed - sum.expected).powi(2) / (sum.variance + 1.0);
        largest(self.data.by_likeliest(class).iter().map(size).collect(), 1)[0]
    }

    fn bias(&self, class: usize) -> Option<Fault> {
        let evidence = self.overall(Measure::Class(class))?;
        let backing = Backing::new(self.alarms, |alarm| alarm.aim == Aim::Bias);
        let fault = backing.confirm(if evidence.z > 0.0 { BiasedDown } else { BiasedUp }, evidence, 1.0)?;
        Some(Fault { index: Some(class), ..fault })
    }

    /// For two classes.
    fn extremeness(&self, (evidence, alone): (Evidence, f64)) -> Option<Fault> {
        // Away from even odds, a wrong slope also moves the base rate, and either alarm can ring.
        let backing = Backing::new(self.alarms, |alarm| {
            matches!(alarm.aim, Aim::Spread | probes::OVERFIT) || alarm.aim.is_local()
        });
        let fault =
            backing.confirm(if evidence.z < 0.0 { Overconfident } else { Underconfident }, evidence, 1.0)?;
        let measure = Measure::Class(1);
        let ruler = self.data.ruler(measure, Axis::Probability(1))?;
        let scan = ruler.scan(measure, 0.0, 1.0);
        // With a shift as well, only one end may show it.
        let part = |is_high: bool| {
            let sign = if is_high == (evidence.z > 0.0) { 1.0 } else { -1.0 };
            let ends = scan.end(is_high, sign)?;
            Some(ruler.part(ends, ruler.split(measure, 0.0, ends)[0].evidence(measure)))
                .filter(|part| sign * part.evidence.z >= HINT)
        };
        let parts = [false, true].into_iter().filter_map(part).collect();
        Some(Fault { parts, strength: fault.strength.max(alone), ..fault })
    }

    /// It comes last, since rounding is its usual cause.
    fn impossible(&self) -> Option<Fault> {
        let (evidence, backing) =
            (self.overall(Measure::Impossible)?, Backing::new(self.alarms, |alarm| alarm.aim == Aim::Spread));
        (evidence.size > 0.0).then(|| backing.fault(Overconfident, evidence, ALARMED))
    }

    /// For more classes. The hit rate is the plainest measure, but can miss what small probabilities do.
    fn confidence(&self, is_over: bool) -> Option<Fault> {
        let aims = [(Aim::Spread, is_over), (probes::OVERFIT, !is_over)];
        let backing = Backing::new(self.alarms, |alarm| aims.contains(&(alarm.aim, alarm.is_high)));
        let (kind, sign) = if is_over { (Overconfident, 1.0) } else { (Underconfident, -1.0) };
        let hits = self.overall(Measure::Likeliest)?;
        let mut all = vec![(hits, -sign * hits.z)];
        if backing.own.is_some() {
            let others = RARE.map(Measure::Rare).into_iter().chain([Measure::LogLoss]);
            all.extend(
                others
                    .filter_map(|measure| self.overall(measure))
                    .map(|evidence| (evidence, sign * evidence.z)),
            );
        }
        let strength = all.iter().map(|each| each.1).fold(f64::MIN, f64::max);
        let (evidence, _) =
            all.into_iter().find(|each| each.1 >= backing.needed().max(strength.min(ALARMED)))?;
        Some(backing.fault(kind, evidence, strength))
    }

    fn of_many(&self, biased: &[usize], regional: &[usize]) -> Vec<Fault> {
        let mut faults: Vec<Fault> =
            [true, false].into_iter().filter_map(|is_over| self.confidence(is_over)).collect();
        let confidence = faults.iter().map(|fault| fault.strength).fold(0.0, f64::max);
        // The most extreme of m classes lies about √(2 ln m) standard errors out by chance.
        let by_chance = 2.0 * (self.data.classes() as f64).ln();
        let mut biases: Vec<Fault> = biased.iter().filter_map(|&class| self.bias(class)).collect();
        biases.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        let leading = biases.first().map_or(0.0, |first| first.strength);
        for (place, fault) in biases.into_iter().take(NAMED).enumerate() {
            let strength = (fault.strength.powi(2) - by_chance / 2.0).max(0.0).sqrt();
            // Wrong confidence makes the counts vary more, and favours the frequent classes.
            let needed = if confidence > strength {
                UNBIDDEN.max(by_chance.sqrt() + HINT).max(BESIDE_STRONGER * confidence)
            } else {
                0.0
            };
            if fault.evidence.robust_z() >= needed
                && (place == 0 || fault.strength >= ALARMED.max(BESIDE_STRONGER * leading))
            {
                let fault = Fault { strength, ..fault };
                faults.extend(if place == 0 { Some(fault) } else { fault.among(self.data.classes()) });
            }
        }
        let of_class = |&class: &usize| {
            [Axis::Probability(class), Axis::Likeliest(self.confused_with(class))]
                .map(|axis| (Measure::Class(class), axis))
        };
        let grouped = regional.iter().filter(|_| probes::grouped(self.data.classes()) > 0);
        let places = grouped.map(|&class| (Measure::Likeliest, Axis::Likeliest(class)));
        let places =
            places.chain(regional.iter().flat_map(of_class)).chain([(Measure::Likeliest, Axis::Confidence)]);
        let region = strongest(places.filter_map(|(measure, axis)| self.region(measure, axis)));
        let Some(region) = region.filter(|region| region.strength > confidence) else { return faults };
        let is_known = |fault: &Fault| fault.index == region.index;
        let is_free = region.index.is_none() || region.strength > leading || faults.iter().any(is_known);
        faults.extend(if is_free { Some(region) } else { region.among(REGIONS * self.data.classes()) });
        faults
    }

    fn of_two(&self) -> Result<Vec<Fault>> {
        let slope = self.data.slope()?.and_then(|slope| self.extremeness(slope));
        let region = self.region(Measure::Class(1), Axis::Probability(1));
        let region =
            region.filter(|region| slope.as_ref().is_none_or(|slope| region.strength > slope.strength));
        // Risks that are far too extreme make the count of events vary more than they say.
        let is_noisy = slope.as_ref().is_some_and(|slope| slope.kind == Overconfident);
        let bias = self.bias(1).filter(|bias| !is_noisy || bias.evidence.robust_z() >= ALARMED);
        Ok([bias, slope, region].into_iter().flatten().collect())
    }
}

fn stretch(data: &dyn Frequencies) -> Result<Option<(Axis, Vec<[f64; 2]>)>> {
    let count = data.classes();
    let followed = Vec::from_iter(0..probes::followed(count));
    let sources = probes::sources(Residual::Events, Place::Stretch, count, &followed);
    let main = if count == 2 { Axis::Probability(1) } else { Axis::Confidence };
    let stretch = data.scan(&sources)?.stretch;
    Ok(stretch.map(|stretch| (sources[stretch.track].index.map_or(main, Axis::Probability), stretch.gaps)))
}

pub(super) fn describe(data: &dyn Frequencies, alarms: &Alarms, names: &[String]) -> Result<Vec<Finding>> {
    let is_narrow = alarms.all.iter().any(|alarm| alarm.place == Place::Stretch);
    let table = Table { data, alarms: &alarms.all, stretch: if is_narrow { stretch(data)? } else { None } };
    let mut faults = if data.classes() == 2 {
        table.of_two()?
    } else {
        let mut regional = alarms.suspects(Aim::is_local, NAMED);
        if let Some((Axis::Probability(class), _)) = table.stretch {
            regional.push(class);
        }
        let biased = alarms.suspects(|aim| aim == Aim::Bias, MEASURED);
        if regional.is_empty() {
            regional.extend(biased.iter().take(NAMED));
        }
        table.of_many(&biased, &regional)
    };
    if let Some(impossible) = table.impossible() {
        // It alone sets off the log score, which then says nothing of the other rows.
        faults.retain(|fault| {
            !matches!(fault.kind, Overconfident | Underconfident) || fault.strength >= UNBIDDEN
        });
        faults.extend(faults.iter().all(|fault| fault.kind != Overconfident).then_some(impossible));
    }
    Ok(Names { classes: names, ..Names::default() }.findings(&in_order(faults, &alarms.all)))
}
