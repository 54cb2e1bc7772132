//! What is known of right-censored times.

use std::any::Any;
use std::sync::Arc;

use crate::ability::Limits;
use crate::design::Term;
use crate::view::Marks;
use crate::{Column, Design};

/// Each row's time, and whether its event came then.
#[derive(Debug)]
pub(super) struct Censoring {
    pub(super) times: Column<f64>,
    pub(super) events: Column<bool>,
    /// Whether each prediction is only the risk by one time.
    pub(super) are_risks: bool,
}

impl Censoring {
    pub(super) fn of(marks: &dyn Marks) -> Option<&Self> {
        (marks as &dyn Any).downcast_ref()
    }

    pub(super) fn events(&self) -> usize {
        self.events.iter().filter(|&&event| event).count()
    }
}

impl Marks for Censoring {
    fn select(&self, rows: &[usize]) -> Arc<dyn Marks> {
        Arc::new(Self {
            times: rows.iter().map(|&row| self.times[row]).collect(),
            events: rows.iter().map(|&row| self.events[row]).collect(),
            ..*self
        })
    }

    fn equals(&self, other: &dyn Marks) -> bool {
        Self::of(other)
            .is_some_and(|other| self.times[..] == other.times[..] && self.events[..] == other.events[..])
    }

    fn limits(&self) -> Limits {
        let (name, methods) = match self.are_risks {
            false => (
                "censored times",
                "the tests exact and d-calibration, the diagram, and the estimates log-loss, brier and oe-ratio",
            ),
            true => (
                "risks of a censored event",
                "the default test, the diagram, and the estimates brier and oe-ratio",
            ),
        };
        Limits { name, methods, has_outcomes: false }
    }
}

/// What was seen of each row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FollowUp<'f> {
    pub(crate) times: &'f [f64],
    /// If not, the event came later than the time.
    pub(crate) events: &'f [bool],
    pub(crate) design: &'f Design,
}

/// One row's events in one stretch of its follow-up.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) observed: f64,
    pub(crate) expected: f64,
    /// Of their difference, under calibration.
    pub(crate) variance: f64,
}

impl Tally {
    pub(crate) fn term(self) -> Term {
        Term::new(self.observed - self.expected, self.variance)
    }
}
