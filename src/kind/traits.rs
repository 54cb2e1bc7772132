//! What a kind of outcome says of its rows.

use serde::{Deserialize, Serialize};

use super::bets::Bets;
use crate::base::error::{Error, ErrorKind, Result};
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::engine::Settings;
use crate::estimator::Estimate;
use crate::estimator::variational::Learned;
use crate::finding::{Finding, FindingKind};
use crate::hypothesis::TestResult;
use crate::method::Scoring;
use crate::score::Decomposition;
use crate::search::Residuals;
use crate::view::View;

pub(crate) trait Kind: Tested + Named + Reported + Worded + Watched {}

impl<K: Tested + Named + Reported + Worded + Watched> Kind for K {}

pub(crate) trait Tested {
    /// The default test, on rows that are all at hand.
    fn test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult>;

    /// For the search of the covariates.
    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>>;

    /// How far off the predictions are, as far as some rows can teach that to the others.
    fn learned(&self, context: &Context<'_>) -> Result<Vec<Learned>>;

    /// Whether [`Sums`](super::Sums) can take these rows.
    fn can_be_summed(&self) -> bool {
        false
    }
}

/// What a kind answers here comes before the shared tables of scores, estimates, tests and diagrams.
pub(crate) trait Named {
    /// The levels that all predictions share, if they are given at some.
    fn levels(&self) -> Option<&[f64]> {
        None
    }

    fn scoring(&self, _name: &str, _context: &Context<'_>) -> Result<Option<Scoring>> {
        Ok(None)
    }

    /// The points at which the predictions are given, if this score depends on them.
    fn points_of(&self, _score: &str) -> Option<&[f64]> {
        None
    }

    /// The score that judges a repair, if that is not the first of the usual ones that applies.
    fn repair_score(&self, _context: &Context<'_>) -> Option<&'static str> {
        None
    }

    /// Any estimate that is more than the mean of a score.
    fn estimate(&self, _name: &str, _context: &Context<'_>) -> Result<Option<Estimate>> {
        Ok(None)
    }

    /// Its estimate or its mean score of this name, for its `view`.
    fn own(&self, view: &View<'_>, name: &str, context: &Context<'_>) -> Result<Option<Estimate>> {
        let own = match self.estimate(name, context)? {
            None => self.scoring(name, context)?.map(|scoring| scoring.estimate(&view.data)).transpose()?,
            own => own,
        };
        Ok(own.map(|estimate| estimate.keyed(name)))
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

    /// The usual diagram alone, for a kind that is summed.
    fn diagram(&self, _context: &Context<'_>) -> Result<Option<Figure>> {
        Ok(None)
    }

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
    fn unseen(&self, errors: f64, worth: f64, context: &Context<'_>) -> Result<Unseen>;

    /// Why no number of such rows could show a gross fault, if that is so.
    fn blind(&self) -> Option<&'static str> {
        None
    }

    /// What a verdict on these rows leaves out, as a sentence, with the largest error that could hide there.
    fn unjudged(&self, _context: &Context<'_>) -> Result<Option<(String, f64)>> {
        Ok(None)
    }

    /// What its learned error bounds.
    fn gap(&self) -> &'static str {
        "the mean total variation between a prediction and the law of its outcome"
    }

    /// What one of its errors measures, as a sentence.
    fn meaning(&self, key: &str) -> &'static str;

    /// If it has more to say of this fault than holds for all kinds.
    fn remedy(&self, fault: FindingKind) -> Option<Remedy>;

    /// The same, where more of the finding matters than its kind.
    fn advice(&self, finding: &Finding) -> Option<Remedy> {
        self.remedy(finding.kind)
    }
}

pub(crate) trait Watched {
    /// What a monitor bets on. Only the probability of one event has a `tolerance` other than 0.
    fn bets(&self, tolerance: f64, context: &Context<'_>) -> Result<Bets<'_>>;

    /// For outcomes that take until a horizon to be known.
    fn progress(&self, _context: &Context<'_>) -> Result<Option<Vec<Progress>>> {
        Ok(None)
    }
}

/// How far a row has come toward its horizon.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    /// Up to it, so its horizon has passed.
    Followed,
    /// Its outcome came sooner.
    Ended,
    /// It was lost, or is still being followed.
    Open,
}

pub(crate) enum Remedy {
    /// What `recalibrate` would fit.
    Map(&'static str),
    Advice(&'static str),
}

impl Remedy {
    pub(crate) const SHIFT_THE_ODDS: Self =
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
    pub(crate) fn if_possible<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {
                self.left_out.get_or_insert(error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub(crate) fn add_measure(&mut self, measure: Result<Estimate>) -> Result<()> {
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

/// The faults that the test would reveal four times in five. Smaller ones could have gone unseen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unseen {
    /// For predictions of numbers: the factor on the outcomes' scatter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spread: Option<f64>,
    /// All of them in words.
    pub text: String,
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
    pub(crate) fn rounded(level: f64) -> f64 {
        (level * 1e10).round() / 1e10
    }
}
