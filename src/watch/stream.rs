//! The evidence in all rows, or in those of one group, and the fault that explains them best.

use serde::{Deserialize, Serialize};

use super::alarm::{Alarm, THRESHOLD};
use super::plan::{Plan, Tally};
use super::trace::Trace;
use super::volume::Volume;
use super::wealth::Wealth;
use crate::base::number::{Short, percent};
use crate::diagram::{DAY, Scale};
use crate::report::Level;

const ERROR_POINTS: usize = 64;

/// Where a period stands among all rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    /// From 1.
    pub(super) row: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) time: Option<f64>,
}

impl Place {
    fn when(self, has_dates: bool) -> Option<String> {
        self.time.map(|time| match jiff::Timestamp::from_second(time as i64) {
            Ok(moment) if has_dates && time % DAY != 0.0 => moment.to_string(),
            _ if has_dates => Scale::Dates.in_words(time, false),
            _ => time.to_string(),
        })
    }
}

/// One alternative since its likeliest start (Page 1954).
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Lead {
    since: Place,
    /// The sum of the rows' log ratios.
    log: f64,
    /// The rows' weight, and that times the frequency and the chance of its gauge's event.
    sums: [f64; 3],
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stream {
    /// Its level is exact, since each period counts by the mean of its rows' ratios.
    #[serde(flatten)]
    exact: Wealth,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    volume: Option<Volume>,
    /// The periods in each lane.
    #[serde(default)]
    steps: Vec<u64>,
    #[serde(default)]
    leads: Vec<Lead>,
    /// The weight, and that times the errors of the first two gauges.
    #[serde(default)]
    pub(super) errors: Trace<[f64; 4]>,
}

impl Stream {
    pub(super) fn new(plan: &Plan<'_>) -> Self {
        let mut stream = Self { exact: Wealth::new(plan.lanes, plan.bets.all.len()), ..Self::default() };
        stream.complete(plan, 0);
        stream
    }

    /// Starts what it lacks, after so many `periods`. A stored state can have the exact evidence alone.
    pub(super) fn complete(&mut self, plan: &Plan<'_>, periods: u64) {
        if self.steps.is_empty() {
            let lanes = plan.lanes as u64;
            self.steps = (0..lanes).map(|lane| (periods + lanes - 1 - lane) / lanes).collect();
            self.leads = vec![Lead::default(); plan.bets.all.len()];
            self.volume = (plan.shares[1] > 0.0).then(|| Volume::new(plan, self.exact.left()));
        }
    }

    pub(super) fn fits(&self, plan: &Plan<'_>) -> bool {
        self.exact.fits(plan.lanes, plan.bets.all.len())
            && [self.steps.len(), self.leads.len()] == [plan.lanes, plan.bets.all.len()]
            && self.steps.iter().all(|&steps| steps < 1 << 50)
            && self.volume.as_ref().map_or(plan.shares[1] == 0.0, |volume| volume.fits(plan))
    }

    pub(super) fn periods(&self) -> u64 {
        self.steps.iter().sum()
    }

    /// The evidence of each part, times its share of the level.
    pub(super) fn parts(&self, shares: [f64; 2]) -> [f64; 2] {
        [shares[0] * self.exact.now(), shares[1] * self.volume.as_ref().map_or(0.0, Volume::now)]
    }

    pub(super) fn is_learning(&self) -> bool {
        self.volume.as_ref().is_some_and(|volume| volume.lacks() > 0)
    }

    /// A period from the row of `start` to the row `end`.
    pub(super) fn add(&mut self, lane: usize, start: Place, end: u64, period: Tally<'_>, plan: &Plan<'_>) {
        if plan.shares[0] > 0.0 {
            let bets =
                plan.bets.all.iter().zip(period.ratios).map(|(bet, sum)| (bet.weight, sum / period.rows));
            self.exact.add(lane, self.steps[lane], bets);
        }
        self.volume.iter_mut().for_each(|volume| volume.add(lane, period, plan));
        for ((lead, log), bet) in self.leads.iter_mut().zip(period.logs).zip(&plan.bets.all) {
            if lead.log <= 0.0 {
                *lead = Lead { since: start, ..Lead::default() };
            }
            let [occurred, chance] = bet.gauge.map_or([0.0; 2], |gauge| period.readings[gauge]);
            // Very late rows can be older than the start.
            lead.since.time = lead.since.time.zip(start.time).map(|(since, now)| since.min(now));
            lead.log += log;
            lead.sums = [lead.sums[0] + period.weight, lead.sums[1] + occurred, lead.sums[2] + chance];
        }
        let error =
            |gauge: usize| period.readings.get(gauge).map_or(0.0, |[occurred, chance]| occurred - chance);
        let point = [start.time.unwrap_or(end as f64), period.weight, error(0), error(1)];
        self.errors.add(point, self.periods(), ERROR_POINTS);
        self.steps[lane] += 1;
    }

    /// The alternative that the rows favour most. The one with the most evidence is often another: means of ratios call a gross
    /// bias too narrow.
    pub(super) fn alarm(
        &self,
        end: Place,
        group: Option<&str>,
        shares: [f64; 2],
        plan: &Plan<'_>,
    ) -> Option<Alarm> {
        let (lead, bet) = self.leads.iter().zip(&plan.bets.all).max_by(|a, b| a.0.log.total_cmp(&b.0.log))?;
        let [observed, expected] = [1, 2].map(|k| bet.gauge.map(|_| lead.sums[k] / lead.sums[0]));
        let size = bet.gauge.zip(observed.zip(expected)).map(|(gauge, (observed, expected))| {
            let [observed, expected] = match [observed, expected].map(percent) {
                [a, b] if a == b => {
                    Short::apart(100.0 * observed, 100.0 * expected).map(|share| format!("{share}%"))
                }
                apart => apart,
            };
            format!("{} in {observed} of the rows, where {expected} was predicted", plan.bets.gauges[gauge])
        });
        let [exact, learned] = self.parts(shares);
        Some(Alarm {
            row: end.row,
            since_row: lead.since.row,
            time: end.when(plan.has_dates),
            since_time: lead.since.when(plan.has_dates),
            group: group.map(Into::into),
            level: if exact >= learned.min(THRESHOLD) { Level::Exact } else { Level::Approximate },
            kind: bet.kind,
            text: bet.words.clone(),
            observed,
            expected,
            size,
        })
    }
}
