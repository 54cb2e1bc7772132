//! The Kaplan–Meier curves of the events and of the censoring.

use super::follow_up::FollowUp;

/// One distinct time. Events leave before the censorings that tie with them.
#[derive(Debug, Clone, Copy)]
struct Step {
    time: f64,
    /// The weight of the rows that are left after its events.
    left: f64,
    /// After it.
    survival: f64,
    uncensored: f64,
    /// Greenwood's sum, up to and with it.
    greenwood: f64,
}

pub(super) struct KaplanMeier {
    steps: Vec<Step>,
    weight: f64,
}

impl KaplanMeier {
    pub(super) fn new(seen: FollowUp<'_>, rows: &[usize]) -> Self {
        let mut order = rows.to_vec();
        order.sort_by(|&a, &b| seen.times[b].total_cmp(&seen.times[a]));
        // From the last time back, so that the last rows leave exactly nothing.
        let (mut later, mut counts) = (0.0, Vec::new());
        for tied in order.chunk_by(|&a, &b| seen.times[a] == seen.times[b]) {
            let weight = |is_event: bool| -> f64 {
                tied.iter()
                    .filter(|&&row| seen.events[row] == is_event)
                    .map(|&row| seen.design.weight(row))
                    .sum()
            };
            counts.push((seen.times[tied[0]], weight(true), later + weight(false), later));
            later += weight(true) + weight(false);
        }
        let mut step = Step { time: 0.0, left: later, survival: 1.0, uncensored: 1.0, greenwood: 0.0 };
        let next = |(time, events, left, later): (f64, f64, f64, f64)| {
            step = Step { time, left, survival: step.survival * left / (left + events), ..step };
            if left > 0.0 {
                step.uncensored *= later / left;
                step.greenwood += events / (left + events) / left;
            }
            step
        };
        Self { steps: counts.into_iter().rev().map(next).collect(), weight: later }
    }

    fn before(&self, is_past: impl Fn(f64) -> bool) -> Step {
        let start = Step { time: 0.0, left: self.weight, survival: 1.0, uncensored: 1.0, greenwood: 0.0 };
        self.steps.partition_point(|step| is_past(step.time)).checked_sub(1).map_or(start, |k| self.steps[k])
    }

    pub(super) fn risk(&self, time: f64) -> f64 {
        1.0 - self.before(|step| step <= time).survival
    }

    /// Whether the rows were followed long enough to tell the risk at this time.
    pub(super) fn reaches(&self, time: f64) -> bool {
        self.steps.last().is_some_and(|last| last.time >= time || last.survival == 0.0)
    }

    /// The chance not to be censored up to this time, or before it.
    pub(super) fn uncensored(&self, time: f64, is_included: bool) -> f64 {
        self.before(|step| step < time || is_included && step == time).uncensored
    }

    /// How one of its rows moves the risk at the horizon: that risk varies as the mean of these does.
    pub(super) fn influence(&self, time: f64, is_event: bool, horizon: f64) -> f64 {
        let (survival, own) = (1.0 - self.risk(horizon), self.before(|step| step <= time.min(horizon)));
        if survival == 0.0 {
            return 0.0;
        }
        self.weight
            * survival
            * (if is_event && time <= horizon { own.left.recip() } else { 0.0 } - own.greenwood)
    }
}
