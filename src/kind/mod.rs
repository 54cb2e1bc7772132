//! The kinds of outcome. Each is one folder here, and one row in the [`table`].
//!
//! | A kind is | And so says |
//! |---|---|
//! | [`Tested`] | What the default test and the search of covariates look for |
//! | [`Named`] | Which methods are its own, if the shared ones do not apply |
//! | [`Reported`] | Its errors, scores, measures and diagrams |
//! | [`Worded`] | What those mean, what could have been missed, and what would repair a fault |
//!
//! The other files here are what several kinds share.

mod censored;
mod classes;
mod coordinates;
mod errors;
mod exact;
mod kernel_error;
pub(crate) mod large;
mod quantiles;
mod scores;
mod sums;
mod table;
mod test;
mod walk;

pub(crate) use censored::{censor, survival_curves};
pub use exact::ExactTest;
pub(crate) use quantiles::quantiles;
use serde::{Deserialize, Serialize};
pub(crate) use sums::Sums;
use test::{Describe, Test};

use crate::analysis::{Context, Figure, Scoring, View};
use crate::engine::Settings;
use crate::estimator::Estimate;
use crate::finding::{Finding, FindingKind};
use crate::hypothesis::TestResult;
use crate::options::{Config, Tracked};
use crate::score::Decomposition;
use crate::search::Residuals;
use crate::{Error, ErrorKind, Result};

pub(crate) trait Kind: Tested + Named + Reported + Worded {}

impl<K: Tested + Named + Reported + Worded> Kind for K {}

pub(crate) trait Tested {
    /// The default test, on rows that are all at hand.
    fn test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult>;

    /// For the search of the covariates.
    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>>;

    /// Whether [`Sums`] can take these rows.
    fn can_be_summed(&self) -> bool {
        false
    }
}

/// What a kind answers here comes before the shared tables of scores, estimates, tests and diagrams.
pub(crate) trait Named {
    /// Unless its rows are whole predictions with whole outcomes, which is what the shared methods take.
    fn limits(&self) -> Option<Limits> {
        None
    }

    fn scoring(&self, _name: &str, _context: &Context<'_>) -> Result<Option<Scoring>> {
        Ok(None)
    }

    /// Any estimate that is more than the mean of a score.
    fn estimate(&self, _name: &str, _context: &Context<'_>) -> Result<Option<Estimate>> {
        Ok(None)
    }

    /// Any test but the default one.
    fn other_test(&self, _name: &str, _context: &Context<'_>) -> Result<Option<TestResult>> {
        Ok(None)
    }

    /// Without a name, its usual one.
    fn figure(&self, _name: Option<&str>, _context: &Context<'_>) -> Result<Option<Figure>> {
        Ok(None)
    }
}

pub(crate) trait Reported {
    /// The same at every size. Errors and diagrams may be aimed at the `findings`.
    fn contents(&self, findings: &[Finding], context: &Context<'_>) -> Result<Contents>;

    /// The one error that stands for these rows.
    fn headline(&self, findings: &[Finding], context: &Context<'_>) -> Result<Estimate>;

    /// For a table of subgroups.
    fn summary(&self, context: &Context<'_>) -> Result<Summary>;

    /// How little each row's outcome was expected, if the kind can tell.
    fn surprises(&self) -> Result<Option<Vec<Surprise>>> {
        Ok(None)
    }
}

pub(crate) trait Worded {
    /// What the test could have missed. It finds a fault of so many standard `errors`, among as many independent
    /// rows as these are `worth`.
    fn unseen(&self, errors: f64, worth: f64) -> String;

    /// What one of its errors measures, as a sentence.
    fn meaning(&self, key: &str) -> &'static str;

    /// If it has more to say of this fault than holds for all kinds.
    fn remedy(&self, fault: FindingKind) -> Option<Remedy>;
}

/// Why the shared methods refuse a kind.
pub(crate) struct Limits {
    /// Such as "censored times".
    name: &'static str,
    /// What applies to them beside the report.
    methods: &'static str,
    /// The option that was read with the predictions.
    pub(crate) grid: fn(&Config) -> &Tracked<Option<Vec<f64>>>,
    /// Whether each outcome was seen in full, so that it can be redrawn.
    has_outcomes: bool,
}

impl Limits {
    fn refuse(&self, what: &str) -> Error {
        Error::unsupported(format!("{what} does not apply to {}", self.name))
            .with_hint(format!("they have the report, {}", self.methods))
    }
}

pub(crate) enum Remedy {
    /// What `recalibrate` would fit.
    Map(&'static str),
    Advice(&'static str),
}

impl Remedy {
    const SHIFT_THE_ODDS: Self =
        Self::Advice("shift the log odds to the observed rates, and ask whether the population has changed.");
}

#[derive(Clone, Copy)]
pub(crate) struct Surprise {
    /// Of the outcome, or of one as far out on its side.
    pub(crate) chance: f64,
    /// Orders equal chances: the larger, the less expected.
    pub(crate) distance: f64,
}

/// What a report shows beside its test.
#[derive(Default)]
pub(crate) struct Contents {
    /// The one that best shows the first finding comes first.
    pub(crate) errors: Vec<Estimate>,
    pub(crate) scores: Vec<Estimate>,
    pub(crate) measures: Vec<Estimate>,
    pub(crate) decomposition: Option<Decomposition>,
    pub(crate) coverage: Vec<Coverage>,
    pub(crate) figures: Vec<Figure>,
    pub(crate) zero_probability: usize,
    /// Why the first measure that these rows do not allow is left out. One cause usually takes several with it.
    pub(crate) left_out: Option<Error>,
    /// The parts that need rows, and so come from the sample if the rows were summed.
    pub(crate) sampled: Vec<&'static str>,
}

impl Contents {
    fn if_possible<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {
                self.left_out.get_or_insert(error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn add_measure(&mut self, measure: Result<Estimate>) -> Result<()> {
        let measure = self.if_possible(measure)?;
        self.measures.extend(measure.filter(|measure| measure.value.is_finite()));
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Summary {
    pub(crate) scores: Vec<Estimate>,
    pub(crate) coverage: Vec<Coverage>,
    pub(crate) events: Option<usize>,
}

/// How many outcomes fall in the central prediction intervals of one level.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The intervals run from the predicted quantile of level (1 − `level`)/2 to that of (1 + `level`)/2.
    pub level: f64,
    /// The share of outcomes in them, both ends included.
    pub frequency: f64,
    /// The share below them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub below: Option<f64>,
    /// The share above them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above: Option<f64>,
    /// The share below them under calibration. For counts and ensembles it is not (1 − `level`)/2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_below: Option<f64>,
    /// The share above them under calibration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_above: Option<f64>,
    /// Their mean width, in the outcome's units.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub width: Option<f64>,
}

impl Coverage {
    /// A level, without the noise of the sums that gave it.
    fn rounded(level: f64) -> f64 {
        (level * 1e10).round() / 1e10
    }
}

/// The rows of a report: all of them in the view, or else a sample there beside the sums of all.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'s, 'a> {
    pub(crate) view: &'s View<'a>,
    pub(crate) sums: Option<&'s Sums>,
}

impl<'s, 'a> Subject<'s, 'a> {
    pub(crate) fn kind(self) -> Box<dyn Kind + 's> {
        table::kind_of(self)
    }

    fn rows(self) -> usize {
        self.sums.map_or(self.view.data.len(), Sums::rows)
    }

    pub(crate) fn test(self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        match self.sums {
            Some(sums) => sums.test(&self.view.names, settings),
            None => self.view.default_test(settings, context),
        }
    }

    /// Unless the rows are independent and of equal weight: their design in words, and its independent units.
    pub(crate) fn design(self) -> Result<Option<(String, f64)>> {
        let design = self.view.data.design();
        Ok(match self.sums.map(Sums::census) {
            Some(census) if !census.is_plain() => Some((census.in_words(), census.units()?.count)),
            None if !design.is_plain() => Some((design.in_words(), design.units(self.rows())?.count)),
            _ => None,
        })
    }

    /// For a diagram of the view's own rows.
    fn of_rows(self, figure: Figure) -> Figure {
        if self.sums.is_none() {
            return figure;
        }
        Figure { title: format!("{} (a sample of {} rows)", figure.title, self.view.data.len()), ..figure }
    }
}

impl View<'_> {
    pub(crate) fn kind(&self) -> Box<dyn Kind + '_> {
        Subject { view: self, sums: None }.kind()
    }

    /// Whether the shared methods take these rows.
    pub(crate) fn is_whole(&self) -> bool {
        self.kind().limits().is_none()
    }

    pub(crate) fn has_outcomes(&self) -> bool {
        self.kind().limits().is_none_or(|limits| limits.has_outcomes)
    }

    /// Fails unless predictions and outcomes are whole.
    pub(crate) fn check_whole(&self, what: &str) -> Result<()> {
        self.kind().limits().map_or(Ok(()), |limits| Err(limits.refuse(what)))
    }

    /// Fails unless each outcome was seen in full.
    pub(crate) fn check_outcomes(&self, what: &str) -> Result<()> {
        if self.has_outcomes() { Ok(()) } else { self.check_whole(what) }
    }
}
