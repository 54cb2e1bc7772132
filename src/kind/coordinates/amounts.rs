//! One coordinate's errors in the outcome's own units.

use super::faults::Errors;
use super::members::{LeftOut, Members};
use super::null::{Null, Scheme};
use crate::Result;
use crate::ability::Pits;
use crate::base::parallel;
use crate::family::Univariate;
use crate::finding::evidence::{Measure, Sums, Term, Unit};
use crate::finding::ranges::{Axis, Ruler};
use crate::numeric::special::normal_cdf;

/// Coordinates of a sampled family's predictions that are searched for regions.
const PARAMETERS: usize = 6;
/// The central 99.8% over the central 80%: 2.4 for the normal distribution, and 4 for Student's t with 5 degrees of freedom.
const LONG_TAILS: f64 = 3.8;
/// Tails count as long if those of one in so many predictions are.
pub(super) const PROBED: usize = 9;
/// Fourth powers of larger errors would overflow.
const LARGEST_ERROR: f64 = 1e70;

enum Ranks<'n> {
    Shared(&'n Pits),
    Own(Pits),
}

pub struct Amounts<'n> {
    null: &'n Null<'n>,
    k: usize,
    /// Each row's predicted mean and the variance of outcome − mean. Empty if some are infinite.
    moments: Vec<[f64; 2]>,
    outcomes: Vec<f64>,
    ranks: Ranks<'n>,
    units: &'static [Unit],
    is_heavy: bool,
    is_ensemble: bool,
}

pub fn has_long_tails(p: &impl Univariate) -> bool {
    p.quantile(0.999) - p.quantile(0.001) > LONG_TAILS * (p.quantile(0.9) - p.quantile(0.1))
}

fn members(null: &Null<'_>, row: usize, k: usize) -> Vec<f64> {
    null.rows.members(row).unwrap_or_default().into_iter().skip(k).step_by(null.dimension).collect()
}

impl<'n> Amounts<'n> {
    pub fn new(null: &'n Null<'n>, k: usize) -> Result<Self> {
        let (rows, n, is_ensemble) = (null.rows, null.rows.len(), null.rows.is_ensemble());
        let outcomes: Vec<f64> = (0..n).map(|row| rows.outcome(row)[k]).collect();
        let moments = parallel::rows(n, 500.0, |row| {
            Ok(match &null.scheme {
                _ if is_ensemble => Some(Members::new(members(null, row, k)).moments()),
                Scheme::Sampled(all) => Some(Members::new(all[row].columns[k].clone()).moments()),
                Scheme::Normal { .. } => {
                    Some([null.summaries[row][k], null.summaries[row][null.dimension + k].powi(2)])
                }
                _ => rows.line(row).and_then(|p| p.mean_and_sd()).map(|(mean, sd)| [mean, sd * sd]),
            })
        })?;
        let moments: Vec<[f64; 2]> = moments.into_iter().collect::<Option<_>>().unwrap_or_default();
        let score =
            |row: usize| (outcomes[row] - null.summaries[row][k]) / null.summaries[row][null.dimension + k];
        let ranks = match &null.scheme {
            Scheme::Line(pits) => Ranks::Shared(pits),
            Scheme::Normal { .. } => Ranks::Own(Pits::continuous((0..n).map(|row| normal_cdf(score(row))))),
            Scheme::Pooled(_) => {
                Ranks::Own(Pits::of_ranks(n, &|row| (members(null, row, k), outcomes[row]))?)
            }
            Scheme::Sampled(all) => {
                Ranks::Own(Pits::of_ranks(n, &|row| (all[row].columns[k].clone(), outcomes[row]))?)
            }
        };
        // A sample's own spread is too noisy to divide by.
        let is_sample = is_ensemble || matches!(null.scheme, Scheme::Sampled(_));
        let units: &[Unit] = match moments.iter().all(|row| row[1] > 0.0) {
            _ if moments.is_empty() => &[],
            true if !is_sample => &[Unit::Sds, Unit::Outcome],
            _ => &[Unit::Outcome],
        };
        let is_smooth = matches!(&null.scheme, Scheme::Line(pits) if !pits.has_masses());
        let is_heavy = moments.iter().all(|row| row[1] == 0.0)
            || is_smooth
                && rows
                    .representative(PROBED)?
                    .into_iter()
                    .any(|row| rows.line(row).is_some_and(|p| has_long_tails(&p)));
        Ok(Self { null, k, moments, outcomes, ranks, units, is_heavy, is_ensemble })
    }

    fn pits(&self) -> &Pits {
        match &self.ranks {
            Ranks::Shared(pits) => pits,
            Ranks::Own(pits) => pits,
        }
    }

    /// Outcome − predicted mean, and its predicted variance.
    pub fn error(&self, row: usize, unit: Unit) -> (f64, f64) {
        let [mean, variance] = self.moments[row];
        let error = self.outcomes[row] - mean;
        if unit == Unit::Sds {
            ((error / variance.sqrt()).clamp(-LARGEST_ERROR, LARGEST_ERROR), 1.0)
        } else {
            (error, variance)
        }
    }

    /// A scatter is taken about `centre`.
    pub fn term(&self, row: usize, measure: Measure, centre: f64) -> Term {
        match measure {
            Measure::Band(band) => Term::event(self.pits().event(row, band)),
            // One member says nothing of the spread.
            Measure::Scatter(_)
                if self.is_ensemble
                    && self.moments[row][1] == 0.0
                    && members(self.null, row, 0).len() == 1 =>
            {
                Term::default()
            }
            Measure::Scatter(unit) => {
                let (error, variance) = self.error(row, unit);
                Term::new((error - centre).powi(2), variance, 0.0)
            }
            Measure::Mean(unit) => {
                let (error, variance) = self.error(row, unit);
                Term::new(error, 0.0, variance)
            }
            _ => Term::default(),
        }
    }

    /// A row's terms, one for each member that is left out, with their places on the axis.
    fn against_members(
        &self,
        axis: Axis,
        measure: Measure,
        centre: f64,
        row: usize,
        visit: &mut dyn FnMut(f64, Term),
    ) {
        let members = members(self.null, row, self.k);
        let m = members.len() as f64;
        for LeftOut { axes: [others, sd], errors: [mean, scatter] } in
            Members::new(members).each_left_out(self.outcomes[row])
        {
            let (observed, expected, variance) = match measure {
                Measure::Mean(_) => (mean[0], 0.0, mean[1]),
                _ => ((scatter[0] - centre).powi(2), scatter[1], 0.0),
            };
            let term = Term {
                weight: 1.0 / m,
                observed: observed / m,
                expected: expected / m,
                variance: variance / m,
            };
            visit(if axis == Axis::OthersSd { sd } else { others }, term);
        }
    }
}

impl Errors for Amounts<'_> {
    fn rows(&self) -> usize {
        self.outcomes.len()
    }

    fn units(&self) -> &[Unit] {
        self.units
    }

    fn is_heavy(&self) -> bool {
        self.is_heavy
    }

    fn is_ensemble(&self) -> bool {
        self.is_ensemble
    }

    fn sums(&self, measure: Measure, centre: f64) -> Sums {
        Sums::over(
            self.null.rows.design(),
            measure,
            (0..self.rows()).map(|row| self.term(row, measure, centre)),
        )
    }

    fn rulers(&self) -> Vec<Ruler<'_>> {
        let (null, n) = (self.null, self.outcomes.len());
        let ruler = |axis: Axis, value: &dyn Fn(usize) -> f64| {
            let terms = move |measure, centre, row, value, visit: &mut dyn FnMut(f64, Term)| match measure {
                Measure::Mean(Unit::Member) | Measure::Scatter(Unit::Member) => {
                    self.against_members(axis, measure, centre, row, visit)
                }
                _ => visit(value, self.term(row, measure, centre)),
            };
            Ruler::of_rows(axis, (0..n).map(value).collect(), null.rows.design(), Box::new(terms))
        };
        if null.summaries.is_empty() {
            let parameter = |j: usize, row: usize| null.rows.prediction(row).get(j).copied().unwrap_or(0.0);
            let count = null.rows.prediction(0).len().min(PARAMETERS);
            return (0..count).map(|j| ruler(Axis::Parameter(j), &|row| parameter(j, row))).collect();
        }
        if self.moments.is_empty() {
            return vec![
                ruler(Axis::Location, &|row| null.summaries[row][0]),
                ruler(Axis::Spread, &|row| null.summaries[row][1]),
            ];
        }
        let [mean, sd] =
            if self.is_ensemble { [Axis::OthersMean, Axis::OthersSd] } else { [Axis::Mean, Axis::Sd] };
        vec![ruler(mean, &|row| self.moments[row][0]), ruler(sd, &|row| self.moments[row][1].sqrt())]
    }
}
