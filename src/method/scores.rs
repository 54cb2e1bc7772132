//! A score, for whichever families it is defined.

use crate::ability::{Line, Loss, Rows};
use crate::base::parallel;
use crate::estimator::{Estimate, ScoreTotals};
use crate::family::Univariate;
use crate::family::{Bernoulli, Categorical};
use crate::score::{Brier, Score, checked, losses};
use crate::view::data::Data;
use crate::view::numbered::Numbered;
use crate::{Generator, PredictiveDistribution, Result};

pub(super) trait OfClasses: Score<Bernoulli> + for<'a> Score<Categorical<'a>> {}
impl<S: Score<Bernoulli> + for<'a> Score<Categorical<'a>>> OfClasses for S {}

#[derive(Default)]
pub(crate) struct Scoring {
    pub(super) classes: Option<Box<dyn OfClasses>>,
    line: Option<Box<dyn for<'a> Score<Line<'a>>>>,
    own: Option<Loss>,
    /// A name, and the loss of each row of the data that it was made for.
    known: Option<(String, Vec<f64>)>,
    /// What makes one of those infinite.
    cause: &'static str,
    /// The least loss on classes, and the greatest on one event and on a list of classes.
    range: [f64; 3],
}

impl Scoring {
    pub(super) fn of_classes(score: impl OfClasses + 'static, range: [f64; 3]) -> Self {
        Self { classes: Some(Box::new(score)), range, ..Self::default() }
    }

    pub(super) fn brier() -> Self {
        Self::of_classes(Brier, [0.0, 1.0, 2.0])
    }

    pub(super) fn on_the_line(score: impl for<'a> Score<Line<'a>> + 'static) -> Self {
        Self { line: Some(Box::new(score)), ..Self::default() }
    }

    /// For a score that is never taken at a draw. It lies between 0 and, for one event, 1.
    pub(crate) fn of_rows(name: String, losses: Vec<f64>) -> Self {
        Self { known: Some((name, losses)), range: [0.0, 1.0, f64::INFINITY], ..Self::default() }
    }

    /// For known losses that can be as low as `least`, and infinite for this cause.
    pub(crate) fn within(self, least: f64, cause: &'static str) -> Self {
        Self { range: [least, f64::INFINITY, f64::INFINITY], cause, ..self }
    }

    /// Also for any family that has this loss.
    pub(super) fn or(self, own: Loss) -> Self {
        Self { own: Some(own), ..self }
    }

    pub(crate) fn applies(&self, data: &Data<'_>) -> bool {
        let rows = data.rows();
        data.classes().is_some() && self.classes.is_some()
            || self.line.is_some() && rows.line(0).is_some()
            || self.own.is_some_and(|own| rows.has(own))
            || self.known.is_some()
    }

    /// The name, and what makes the loss infinite.
    pub(crate) fn words(&self) -> (String, String) {
        if let Some((name, _)) = &self.known {
            return (name.clone(), self.cause.into());
        }
        match (&self.classes, &self.line) {
            (Some(score), _) => (Score::<Bernoulli>::name(score), Score::<Bernoulli>::why_infinite(score)),
            (_, score) => {
                score.as_ref().map(|score| (score.name(), score.why_infinite())).unwrap_or_default()
            }
        }
    }

    /// At the outcome, or with `rng` at a draw.
    fn loss(&self, rows: &dyn Rows, row: usize, rng: Option<&mut Generator>) -> f64 {
        if let (Some((_, losses)), None) = (&self.known, &rng) {
            return losses[row];
        }
        match self.line.as_ref().and_then(|score| Some((score, rows.line(row)?))) {
            Some((score, p)) => {
                score.loss(&p, &rng.map_or_else(|| rows.outcome(row)[0], |rng| p.sample(rng)))
            }
            None => self.own.and_then(|own| rows.loss(own, row, rng)).unwrap_or(f64::NAN),
        }
    }

    /// At any class or count, by its number.
    pub(crate) fn at(&self, data: &Data<'_>, row: usize, y: f64) -> Option<f64> {
        Some(match (data, &self.classes) {
            (Data::Binary(able), Some(score)) => score.loss(&able.data.predictions()[row], &(y > 0.0)),
            (Data::Listed(able), Some(score)) => score.loss(&able.data.predictions()[row], &(y as usize)),
            _ => {
                let p = data.rows().line(row).filter(|_| data.rows().is_discrete())?;
                let logarithmic =
                    || (self.own == Some(Loss::Logarithmic)).then(|| -p.log_between(y.next_down(), y));
                self.line.as_ref().map(|score| score.loss(&p, &y)).or_else(logarithmic)?
            }
        })
    }

    pub(crate) fn losses(&self, data: &Data<'_>) -> Result<Vec<f64>> {
        match (data, &self.classes) {
            (Data::Binary(able), Some(score)) => losses(score, &able.data),
            (Data::Listed(able), Some(score)) => losses(score, &able.data),
            _ => parallel::rows(data.len(), 100.0, |row| checked(self.loss(data.rows(), row, None))),
        }
    }

    pub(crate) fn add(&self, totals: &mut ScoreTotals, data: &Data<'_>) -> Result<()> {
        let (name, cause) = self.words();
        totals.add(self.losses(data)?, data.design(), name, cause)
    }

    /// The mean loss, with its interval.
    pub(crate) fn estimate(&self, data: &Data<'_>) -> Result<Estimate> {
        Ok(self.bounded(self.mean(data)?, data))
    }

    /// The same, if the rows had these `losses`.
    pub(crate) fn estimate_of(&self, losses: Vec<f64>, data: &Data<'_>) -> Result<Estimate> {
        let (name, cause) = self.words();
        Ok(self.bounded(ScoreTotals::of_all(losses, data.design(), name, cause)?, data))
    }

    fn mean(&self, data: &Data<'_>) -> Result<Estimate> {
        let (name, cause) = self.words();
        ScoreTotals::of_all(self.losses(data)?, data.design(), name, cause)
    }

    /// The number of rows whose loss is +∞, for a loss that the family has of its own.
    pub(crate) fn infinite(&self, data: &Data<'_>) -> usize {
        (0..data.len()).filter(|&row| self.loss(data.rows(), row, None) == f64::INFINITY).count()
    }

    /// With its 95% interval, within the values that the score can take.
    pub(crate) fn bounded(&self, estimate: Estimate, data: &Data<'_>) -> Estimate {
        estimate.within(self.range(data))
    }

    /// The least loss of these predictions, and the greatest.
    pub(crate) fn range(&self, data: &Data<'_>) -> [f64; 2] {
        match data {
            Data::Binary(_) => [self.range[0], self.range[1]],
            Data::Listed(_) => [self.range[0], self.range[2]],
            _ if self.known.is_some() => [self.range[0], f64::INFINITY],
            // A density can pass 1, which a probability cannot.
            _ if self.line.is_none() && !data.rows().is_discrete() => [f64::NEG_INFINITY, f64::INFINITY],
            _ => [0.0, f64::INFINITY],
        }
    }
}

/// For outcomes other than classes.
pub(super) struct ByNumber<'a>(pub(super) Scoring, pub(super) Data<'a>);

impl Score<Numbered> for ByNumber<'_> {
    fn loss(&self, number: &Numbered, draw: &<Numbered as PredictiveDistribution>::Target) -> f64 {
        self.0.loss(self.1.rows(), number.row(), draw.map(|seed| Generator::new(seed.get())).as_mut())
    }

    fn name(&self) -> String {
        self.0.words().0
    }

    fn why_infinite(&self) -> String {
        self.0.words().1
    }
}
