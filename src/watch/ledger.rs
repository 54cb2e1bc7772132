//! The evidence in all rows and in each group, period by period.

use serde::{Deserialize, Serialize};

use super::alarm::{Alarm, THRESHOLD};
use super::plan::Plan;
use super::stream::{Place, Stream};
use super::trace::Trace;

const POINTS: usize = 512;
const POINTS_OF_GROUP: usize = 128;

/// Rows that may depend on each other.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Period {
    pub(super) time: Option<f64>,
    /// Also those that do not count.
    pub(super) rows: u64,
    /// The tally of those that do.
    pub(super) all: Vec<f64>,
    /// The same for each group, by its number.
    pub(super) groups: Vec<(usize, Vec<f64>)>,
}

impl Period {
    pub(super) fn add(&mut self, tally: &[f64], group: Option<usize>) {
        let add = |sums: &mut Vec<f64>| {
            sums.resize(tally.len(), 0.0);
            sums.iter_mut().zip(tally).for_each(|(sum, value)| *sum += value);
        };
        add(&mut self.all);
        match self.groups.iter_mut().find(|own| Some(own.0) == group) {
            Some(own) => add(&mut own.1),
            None => self.groups.extend(group.map(|group| (group, tally.to_vec()))),
        }
    }

    pub(super) fn fits(&self, width: usize, groups: usize) -> bool {
        let fits = |tally: &Vec<f64>| tally.len() == width && tally[0] >= 1.0;
        self.rows < 1 << 50
            && (self.all.is_empty() || fits(&self.all))
            && self.groups.iter().all(|(group, tally)| *group < groups && fits(tally))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Group {
    pub(super) name: String,
    pub(super) rows: u64,
    pub(super) stream: Stream,
    /// Times its share of the level.
    pub(super) now: f64,
    pub(super) history: Trace<(u64, f64)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Ledger {
    pub(super) rows: u64,
    periods: u64,
    #[serde(flatten)]
    pub(super) all: Stream,
    /// In the order in which they appeared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) groups: Vec<Group>,
    /// The highest evidence of any stream, times its share of the level.
    #[serde(default)]
    now: Option<f64>,
    #[serde(flatten)]
    pub(super) history: Trace<(u64, f64)>,
}

/// All rows get half of the level, and the k-th group 1/(k(k + 1)) of the rest, so that groups can come late.
fn share(group: usize) -> f64 {
    0.5 / ((group + 1) * (group + 2)) as f64
}

impl Ledger {
    pub(super) fn new(plan: &Plan<'_>) -> Self {
        Self { all: Stream::new(plan), ..Self::default() }
    }

    /// Whether a stored state, which may have been edited, can go on.
    pub(super) fn resume(&mut self, plan: &Plan<'_>) -> bool {
        self.rows.max(self.periods) < 1 << 50 && {
            self.all.complete(plan, self.periods);
            self.all.fits(plan)
                && self.groups.iter().all(|group| group.stream.fits(plan) && group.rows < 1 << 50)
        }
    }

    pub(super) fn now(&self) -> f64 {
        self.now.unwrap_or_else(|| self.all.parts([1.0, 0.0])[0])
    }

    pub(super) fn add_group(&mut self, name: &str, plan: &Plan<'_>) {
        let now = share(self.groups.len()) * plan.shares[0].max(plan.shares[1]);
        self.groups.push(Group {
            name: name.into(),
            rows: 0,
            stream: Stream::new(plan),
            now,
            history: Trace::default(),
        });
    }

    /// Adds an alarm for each stream that reaches the threshold and has none yet, from the loudest.
    pub(super) fn add(&mut self, period: &Period, plan: &Plan<'_>, alarms: &mut Vec<Alarm>) {
        let start = Place { row: self.rows + 1, time: period.time };
        self.rows += period.rows;
        if period.all.is_empty() {
            return;
        }
        let end = Place { row: self.rows, ..start };
        let lane = (self.periods % plan.lanes as u64) as usize;
        let mut raised = Vec::new();
        let mut advance = |stream: &mut Stream, tally: &[f64], share: f64, name: Option<&str>| {
            stream.add(lane, start, end.row, plan.tally(tally), plan);
            let shares = plan.shares.map(|part| part * share);
            let now = stream.parts(shares).into_iter().fold(0.0, f64::max);
            if now >= THRESHOLD && alarms.iter().all(|alarm| alarm.group.as_deref() != name) {
                raised.extend(stream.alarm(end, name, shares, plan).map(|alarm| (now, alarm)));
            }
            now
        };
        let of_all = advance(&mut self.all, &period.all, if plan.has_groups { 0.5 } else { 1.0 }, None);
        for (number, tally) in &period.groups {
            let group = &mut self.groups[*number];
            let steps = group.stream.periods();
            group.now = advance(&mut group.stream, tally, share(*number), Some(&group.name));
            group.rows += plan.tally(tally).rows as u64;
            group.history.add((end.row, group.now), steps, POINTS_OF_GROUP);
        }
        raised.sort_by(|a, b| b.0.total_cmp(&a.0));
        alarms.extend(raised.into_iter().map(|(_, alarm)| alarm));
        let now = self.groups.iter().map(|group| group.now).fold(of_all, f64::max);
        self.now = Some(now);
        self.history.add((end.row, now), self.periods, POINTS);
        self.periods += 1;
    }
}
