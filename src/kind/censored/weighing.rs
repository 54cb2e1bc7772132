//! Means of outcomes that censoring hides in some rows.
//!
//! A row whose outcome is known has the weight w = 1/G, for its chance G of being under observation then. Within a
//! group of like risk, the mean of w·f is the Aalen–Johansen estimate of the mean of f. It is computed in that form,
//! which also allows for delayed entry.

use super::follow_up::{Exit, Fate, FollowUp, Tally};
use super::ranking::Ranking;
use crate::Result;
use crate::base::parallel;

/// There are n^⅓ groups, which balances their bias against their noise, and each has at least so many rows.
const GROUP_ROWS: usize = 50;
/// With delayed entry, so many rows of a group must be seen from time 0. Fewer could not tell the early risk.
pub(super) const FROM_THE_START: usize = 10;

/// Censoring must leave a group so many rows' worth at the window's end, or this share of its rows. A few rows of huge weight
/// would make its risk far from normal, and hide their own noise.
const FEWEST_UNCENSORED: f64 = 5.0;
const LEAST_UNCENSORED: f64 = 0.2;
/// There are no more groups than leave each so many on average.
const USUAL_UNCENSORED: f64 = 15.0;

/// A number of a row, given whether it had the event.
pub(super) type Outcome<'o> = &'o (dyn Fn(usize, bool) -> f64 + Sync);

/// A stretch of time, and the rows that count in it.
#[derive(Debug, Clone, Copy)]
pub(super) enum Window {
    /// All rows, up to a horizon.
    UpTo(f64),
    /// The rows that are under observation at the first time, up to the second.
    Cell([f64; 2]),
}

impl Window {
    fn end(self) -> f64 {
        let (Self::UpTo(end) | Self::Cell([_, end])) = self;
        end
    }
}

/// One row among the steps of its group.
struct Seat {
    row: usize,
    mass: f64,
    /// It is under observation at the steps from the first up to the second.
    steps: [u32; 2],
    /// If its outcome is known, which is then at its last step: whether it had the event.
    outcome: Option<bool>,
}

/// A time with events of any cause. The last step is the window's end, at which all rows that are left leave.
#[derive(Clone, Copy, Default)]
struct Step {
    /// The mass of the rows under observation.
    present: f64,
    /// The w of each.
    weight: f64,
    /// The share of them that leaves.
    hazard: f64,
}

struct Group {
    seats: Vec<Seat>,
    steps: Vec<Step>,
    mass: f64,
}

impl Group {
    /// `entries` are given if some rows join after the window's start.
    fn new(exits: &[Exit], seen: FollowUp<'_>, entries: Option<&[f64]>, end: f64) -> Self {
        let is_event = |exit: &Exit| exit.fate != Fate::Censored && exit.time <= end;
        let mut times: Vec<f64> = exits.iter().filter(|exit| is_event(exit)).map(|exit| exit.time).collect();
        times.dedup();
        let mut past = 0;
        let seat = |exit: &Exit| {
            past += times[past..].iter().take_while(|&&time| time <= exit.time).count();
            let entry = entries.map_or(0.0, |entries| entries[exit.row]);
            let since = if entry > 0.0 { times.partition_point(|&time| time <= entry) } else { 0 };
            let (steps, outcome) = match is_event(exit) {
                true => ([since.min(past - 1), past], Some(exit.fate == Fate::Event)),
                false if exit.time >= end && entry < end => ([since, past + 1], Some(false)),
                false => ([since, past], None),
            };
            Seat {
                row: exit.row,
                mass: seen.design.weight(exit.row),
                steps: steps.map(|k| k as u32),
                outcome,
            }
        };
        let seats: Vec<Seat> = exits.iter().map(seat).collect();

        // By how much more mass is present before each step than at it, and how much leaves at it.
        let mut changes = vec![[0.0; 2]; times.len() + 2];
        for seat in &seats {
            let [since, until] = seat.steps.map(|k| k as usize);
            changes[since][0] -= seat.mass;
            changes[until][0] += seat.mass;
            if seat.outcome.is_some() {
                changes[until - 1][1] += seat.mass;
            }
        }
        let mut steps = vec![Step::default(); times.len() + 1];
        let mut present = 0.0;
        for (k, step) in steps.iter_mut().enumerate().rev() {
            present += changes[k + 1][0];
            step.present = present.max(changes[k][1]);
        }
        let mass = seats.iter().map(|seat| seat.mass).sum();
        let mut left: f64 = mass;
        for (step, [_, leaving]) in steps.iter_mut().zip(changes).filter(|(_, change)| change[1] > 0.0) {
            *step = Step { weight: left / step.present, hazard: leaving / step.present, ..*step };
            left *= 1.0 - step.hazard;
        }
        Self { seats, steps, mass }
    }

    /// The chance of being under observation when the last outcomes are seen.
    fn uncensored(&self) -> f64 {
        self.steps.iter().rfind(|step| step.weight > 0.0).map_or(0.0, |step| step.weight.recip())
    }

    fn is_thin(&self) -> bool {
        self.uncensored() < LEAST_UNCENSORED.min(FEWEST_UNCENSORED / self.seats.len() as f64)
    }

    fn weight(&self, seat: &Seat) -> f64 {
        seat.outcome.map_or(0.0, |_| self.steps[seat.steps[1] as usize - 1].weight)
    }

    /// For each seat: the group's mean of w·f, plus the row's influence on it.
    fn terms(&self, f: Outcome<'_>) -> Vec<f64> {
        let value = |seat: &Seat| seat.outcome.map_or(0.0, |y| f(seat.row, y));
        let mut terms: Vec<f64> = self.seats.iter().map(value).collect();
        if terms.iter().any(|value| value.is_infinite()) {
            return terms;
        }
        // For each step: the mean of f among the rows that outlast it, and what a row expects to add from it on.
        let mut ahead = vec![[0.0; 2]; self.steps.len() + 1];
        let mut leaving = vec![0.0; self.steps.len()];
        for (seat, value) in self.seats.iter().zip(&terms).filter(|(seat, _)| seat.outcome.is_some()) {
            leaving[seat.steps[1] as usize - 1] += seat.mass * value;
        }
        let mut mean = 0.0;
        for (k, step) in self.steps.iter().enumerate().rev() {
            let change = if step.hazard > 0.0 { leaving[k] / step.present - step.hazard * mean } else { 0.0 };
            ahead[k] = [mean, ahead[k + 1][1] + step.weight * change];
            mean += change;
        }
        for (seat, term) in self.seats.iter().zip(&mut terms) {
            let [since, until] = seat.steps.map(|k| k as usize);
            let own = seat.outcome.map_or(0.0, |_| self.weight(seat) * (*term - ahead[until - 1][0]));
            *term = mean + own - (ahead[since][1] - ahead[until][1]);
        }
        terms
    }

    /// By how much censoring multiplies the variance of y, from its terms.
    fn inflation(&self, terms: &[f64]) -> f64 {
        let total = |of: &dyn Fn(f64) -> f64| -> f64 {
            self.seats.iter().zip(terms).map(|(seat, &term)| seat.mass * of(term)).sum()
        };
        let risk = (total(&|term| term) / self.mass).clamp(0.0, 1.0);
        // Events that failed to occur show nothing, so one more counts, with the weight of a time midway.
        let weights = || self.steps.iter().map(|step| step.weight).filter(|&weight| weight > 0.0);
        let midway = (weights().next_back().unwrap_or(1.0) * self.mass / self.steps[0].present).sqrt();
        let one = self.mass / self.seats.len() as f64;
        // And half of one at the end, where few rows are left and each event is a large step.
        let late = (weights().next_back().unwrap_or(1.0) - 1.0).max(0.0).powi(2) / 2.0;
        let squares = total(&|term| (term - risk).powi(2)) + one * (midway + late);
        (squares / (self.mass * risk * (1.0 - risk) + one)).max(1.0)
    }
}

/// Kaplan and Meier's chance of not being censored before the end. The last of the rows is spared, or it could be 0.
fn uncensored(exits: &[Exit], end: f64) -> f64 {
    let early = exits.iter().enumerate().take_while(|(k, exit)| exit.time < end && k + 1 < exits.len());
    early
        .filter(|(_, exit)| exit.fate == Fate::Censored)
        .map(|(k, _)| 1.0 - 1.0 / (exits.len() - k) as f64)
        .product()
}

/// Whether these rows leave no time unobserved up to the end, or up to when all have had an event.
fn tell_the_risk(exits: &[Exit], entries: Option<&[f64]>, end: f64) -> bool {
    let Some(last) = exits.last().filter(|last| last.time >= end || last.fate != Fate::Censored) else {
        return false;
    };
    entries.is_none_or(|entries| {
        let earlier =
            |from: f64, exit: &Exit| if exit.time >= from { from.min(entries[exit.row]) } else { from };
        exits.iter().rev().fold(last.time.min(end), earlier) == 0.0
            && exits.iter().filter(|exit| entries[exit.row] == 0.0).count() >= FROM_THE_START
    })
}

pub(super) struct Weighing {
    n: usize,
    groups: Vec<Group>,
    /// The group of each level of risk.
    pub(super) of_level: Vec<usize>,
    /// Only those that tell their own risk, unless all do. In `groups` the others have joined a neighbour.
    judged: Option<Vec<Group>>,
    /// The rows of the others.
    pub(super) unjudged: Vec<usize>,
}

impl Weighing {
    /// Nothing, if even all rows together cannot tell the risk in this window.
    pub(super) fn new(seen: FollowUp<'_>, ranking: &Ranking, window: Window) -> Result<Option<Self>> {
        let all = seen.rows.exits();
        let inside: Vec<Exit>;
        let (exits, entries) = match window {
            Window::UpTo(_) => (all, seen.rows.entries.as_deref()),
            Window::Cell([start, _]) => {
                let later = &all[all.partition_point(|exit| exit.time <= start && start > 0.0)..];
                inside = later.iter().filter(|exit| seen.rows.entry(exit.row) <= start).copied().collect();
                (&inside[..], None)
            }
        };
        let end = window.end();
        if !tell_the_risk(exits, entries, end) {
            return Ok(None);
        }
        let mut count = ((exits.len() as f64).cbrt().round() as usize).min(exits.len() / GROUP_ROWS);
        if count > 1 {
            let mut worth = uncensored(exits, end) * exits.len() as f64;
            if let Some(entries) = entries {
                worth = worth.min(exits.iter().filter(|exit| entries[exit.row] == 0.0).count() as f64);
            }
            count = count.min((worth / USUAL_UNCENSORED) as usize);
        }
        let count = if seen.is_marginal { 1 } else { count.max(1) };
        let mut of_level = ranking.cut(exits.iter().map(|exit| (exit.row, 1.0)), count);
        let parted = |of_level: &[usize]| {
            let count = of_level[ranking.count - 1] + 1;
            let mut parts: Vec<Vec<Exit>> =
                (0..count).map(|_| Vec::with_capacity(exits.len() / count)).collect();
            exits.iter().for_each(|&exit| parts[of_level[ranking.level(exit.row)]].push(exit));
            parts
        };
        let grouped = |parts: &[Vec<Exit>]| {
            parallel::map(parts.len(), 30.0 * exits.len() as f64, &|part| {
                Ok(Group::new(&parts[part], seen, entries, end))
            })
        };
        let parts = parted(&of_level);
        let mut groups = grouped(&parts)?;
        let tell: Vec<bool> = parts.iter().map(|part| tell_the_risk(part, entries, end)).collect();
        let is_judged: Vec<bool> =
            groups.iter().zip(&tell).map(|(group, &tells)| tells && !group.is_thin()).collect();
        let others = parts.iter().zip(&is_judged).filter(|(_, is_judged)| !**is_judged);
        let unjudged: Vec<usize> = others.flat_map(|(part, _)| part).map(|exit| exit.row).collect();
        let mut judged = None;
        if !unjudged.is_empty() {
            judged = Some(
                groups
                    .into_iter()
                    .zip(is_judged)
                    .filter_map(|(group, is_judged)| is_judged.then_some(group))
                    .collect(),
            );
            let place = |part: usize| tell[..=part].iter().filter(|&&tells| tells).count().saturating_sub(1);
            let places: Vec<usize> = (0..parts.len()).map(place).collect();
            of_level.iter_mut().for_each(|part| *part = places[*part]);
            groups = grouped(&parted(&of_level))?;
        }
        Ok(Some(Self { n: seen.len(), groups, of_level, judged, unjudged }))
    }

    /// A value for each row, from one for each seat. Rows outside the groups have the default.
    fn by_row<T: Copy + Default + Send>(
        &self,
        groups: &[Group],
        of: &(dyn Fn(&Group) -> Vec<T> + Sync),
    ) -> Result<Vec<T>> {
        let parts = parallel::map(groups.len(), 20.0 * self.n as f64, &|k| Ok(of(&groups[k])))?;
        let mut all = vec![T::default(); self.n];
        for (group, values) in groups.iter().zip(parts) {
            group.seats.iter().zip(values).for_each(|(seat, value)| all[seat.row] = value);
        }
        Ok(all)
    }

    /// Numbers that have the mean of w·f, and whose scatter gives its standard error, with G estimated (Blanche et
    /// al. 2015). Without censoring they are f itself.
    pub(super) fn terms(&self, f: Outcome<'_>) -> Result<Vec<f64>> {
        self.by_row(&self.groups, &|group| group.terms(f))
    }

    /// The terms of the chances that [`tallies`](Self::tallies) takes, by the same weights.
    pub(super) fn weighed(&self, chance: &(dyn Fn(usize) -> f64 + Sync)) -> Result<Vec<f64>> {
        let judged = self.judged.as_ref().unwrap_or(&self.groups);
        let mut all = self.by_row(judged, &|group| group.terms(&|row, _| chance(row)))?;
        self.unjudged.iter().for_each(|&row| all[row] = chance(row));
        Ok(all)
    }

    /// The terms of y, against each row's predicted chance of the event in the window. An unjudged row is as predicted, since
    /// rows of another risk would speak against it whatever it is.
    pub(super) fn tallies(&self, chance: &(dyn Fn(usize) -> f64 + Sync)) -> Result<Vec<Tally>> {
        let mut all = self.by_row(self.judged.as_ref().unwrap_or(&self.groups), &|group| {
            let terms = group.terms(&|_, y| y.into());
            let inflation = group.inflation(&terms);
            let tally = |(seat, observed): (&Seat, f64)| {
                let expected = chance(seat.row);
                Tally { observed, expected, variance: inflation * expected * (1.0 - expected) }
            };
            group.seats.iter().zip(terms).map(tally).collect()
        })?;
        for &row in &self.unjudged {
            all[row] = Tally { observed: chance(row), expected: chance(row), variance: 0.0 };
        }
        Ok(all)
    }

    /// Each row whose outcome is known, with that outcome, and with w times its sample weight.
    pub(super) fn known(&self) -> impl Iterator<Item = (usize, bool, f64)> {
        self.groups.iter().flat_map(|group| {
            group
                .seats
                .iter()
                .filter_map(|seat| Some((seat.row, seat.outcome?, seat.mass * group.weight(seat))))
        })
    }

    /// The sum of the sample weights in each group.
    pub(super) fn masses(&self) -> Vec<f64> {
        self.groups.iter().map(|group| group.mass).collect()
    }
}
