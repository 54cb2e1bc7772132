//! What is known of right-censored times.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use super::curve::Grid;
use crate::ability::Limits;
use crate::base::parallel;
use crate::design::Term;
use crate::view::Marks;
use crate::{Column, Design};

/// How a row's follow-up ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Event,
    /// With another event, after which the predicted one cannot come.
    Competing,
    Censored,
}

/// What the predictions say of the time.
#[derive(Debug, Clone)]
pub(super) enum Form {
    /// Only the risk by one time.
    Risks,
    Distributions,
    Curves(Arc<Grid>),
}

/// The end of one row's follow-up.
#[derive(Debug, Clone, Copy)]
pub(super) struct Exit {
    pub(super) time: f64,
    pub(super) row: usize,
    pub(super) fate: Fate,
}

#[derive(Debug)]
pub(super) struct Censoring {
    pub(super) times: Column<f64>,
    pub(super) fates: Column<Fate>,
    /// When each row came under observation, if any did after time 0.
    pub(super) entries: Option<Column<f64>>,
    /// Whether any event competes, in these rows or in those that they were taken from.
    pub(super) has_causes: bool,
    pub(super) form: Form,
    exits: OnceLock<Vec<Exit>>,
}

impl Censoring {
    pub(super) fn new(times: Vec<f64>, fates: Vec<Fate>, entries: Option<Vec<f64>>, form: Form) -> Self {
        Self {
            times: times.into(),
            has_causes: fates.contains(&Fate::Competing),
            fates: fates.into(),
            entries: entries.filter(|all| all.iter().any(|&entry| entry > 0.0)).map(Into::into),
            form,
            exits: OnceLock::new(),
        }
    }

    pub(super) fn of(marks: &dyn Marks) -> Option<&Self> {
        (marks as &dyn Any).downcast_ref()
    }

    pub(super) fn events(&self) -> usize {
        self.fates.iter().filter(|&&fate| fate == Fate::Event).count()
    }

    pub(super) fn entry(&self, row: usize) -> f64 {
        self.entries.as_ref().map_or(0.0, |entries| entries[row])
    }

    pub(super) fn has_event_by(&self, row: usize, time: f64) -> bool {
        self.fates[row] == Fate::Event && self.times[row] <= time
    }

    /// By time. Events leave before the censorings that tie with them.
    pub(super) fn exits(&self) -> &[Exit] {
        if let Some(exits) = self.exits.get() {
            return exits;
        }
        // The sort uses threads, and so must not run under the lock.
        let n = self.times.len();
        let place = |row: usize| (row + n * usize::from(self.fates[row] == Fate::Censored)) as f64;
        let mut order: Vec<(f64, f64)> = (0..n).map(|row| (self.times[row].abs(), place(row))).collect();
        parallel::sort_pairs(&mut order);
        let exit = |(time, place): (f64, f64)| {
            let row = place as usize % n;
            Exit { time, row, fate: self.fates[row] }
        };
        self.exits.get_or_init(|| order.into_iter().map(exit).collect())
    }

    pub(super) fn longest(&self) -> f64 {
        self.times.iter().copied().fold(0.0, f64::max)
    }

    /// As a model sees the rows that takes competing events for censoring.
    pub(super) fn without_causes(&self) -> Self {
        let fates = self.fates.iter().map(|&fate| if fate == Fate::Event { fate } else { Fate::Censored });
        let entries = self.entries.as_ref().map(|entries| entries.to_vec());
        Self::new(self.times.to_vec(), fates.collect(), entries, self.form.clone())
    }
}

impl Marks for Censoring {
    fn select(&self, rows: &[usize]) -> Arc<dyn Marks> {
        Arc::new(Self {
            times: rows.iter().map(|&row| self.times[row]).collect(),
            fates: rows.iter().map(|&row| self.fates[row]).collect(),
            entries: self.entries.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect()),
            has_causes: self.has_causes,
            form: self.form.clone(),
            exits: OnceLock::new(),
        })
    }

    fn equals(&self, other: &dyn Marks) -> bool {
        Self::of(other).is_some_and(|other| {
            self.times[..] == other.times[..]
                && self.fates[..] == other.fates[..]
                && (0..self.times.len()).all(|row| self.entry(row) == other.entry(row))
        })
    }

    fn limits(&self) -> Limits {
        let (name, methods) = match self.form {
            Form::Risks => (
                "risks of a censored event",
                "the default test, the diagram, and the estimates brier, skill, oe-ratio, slope, intercept, ici, auc \
                 and concordance",
            ),
            _ if self.has_causes => (
                "competing risks",
                "the default test, the diagram, the estimates integrated-brier and oe-ratio, and at a horizon brier, \
                 skill, slope, intercept, ici, auc and concordance",
            ),
            _ => (
                "censored times",
                "the tests exact and d-calibration, the diagram, the estimates log-loss, integrated-brier and \
                 oe-ratio, and at a horizon brier, skill, slope, intercept, ici, auc and concordance",
            ),
        };
        Limits { name, methods, has_outcomes: false }
    }
}

/// What was seen of each row, and what is assumed of the rest.
#[derive(Debug, Clone, Copy)]
pub(super) struct FollowUp<'f> {
    pub(super) rows: &'f Censoring,
    pub(super) design: &'f Design,
    /// Whether censoring is taken to be independent of the prediction too.
    pub(super) is_marginal: bool,
}

impl FollowUp<'_> {
    pub(super) fn len(&self) -> usize {
        self.rows.times.len()
    }
}

/// One row's events in one stretch of its follow-up.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) observed: f64,
    pub(super) expected: f64,
    /// Of their difference, under calibration.
    pub(super) variance: f64,
}

impl Tally {
    pub(super) fn term(self) -> Term {
        Term::new(self.observed - self.expected, self.variance)
    }

    pub(super) fn numbers(self) -> [f64; 3] {
        [self.observed, self.expected, self.variance]
    }
}
