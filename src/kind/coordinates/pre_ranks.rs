//! The ranks that show a wrong dependence. A pre-rank makes one number of a vector (Allen, Ziegel and Ginsbourger 2024).

use super::joint::FORMS;
use super::null::Null;
use super::residuals::{BIAS, Residuals};
use super::vectors::MEASURES;
use crate::ability::Pits;
use crate::base::random::Purpose;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::engine::{LANES, Lanes};
use crate::finding::evidence::Measure;
use crate::finding::{Finding, wording};
use crate::view::View;
use crate::{Generator, Result};

/// The outcome's rank by the number that a finding names, among its members or among draws.
pub(super) fn figure(view: &View<'_>, finding: &Finding, context: &Context<'_>) -> Result<Option<Figure>> {
    let rows = view.data.rows();
    let null = Null::new(rows, context.seed)?;
    let is_named = |measure: Measure| wording::key(measure) == finding.measure;
    let all =
        null.joint.as_ref().map_or_else(|| super::null::pairs(null.dimension), |joint| joint.pairs.clone());
    let form =
        FORMS.into_iter().zip(MEASURES).find(|&(_, measure)| is_named(measure)).zip(null.joint.as_ref());
    let (weights, words): (Vec<_>, String) = match form {
        Some(((form, _), joint)) => {
            (all.into_iter().zip(joint.weights(form).iter().copied()).collect(), form.in_words().into())
        }
        None => {
            let Some((j, k)) = all.into_iter().find(|&(j, k)| is_named(Measure::Correlation(j, k))) else {
                return Ok(None);
            };
            (vec![((j, k), 1.0)], format!("the product of the errors in coordinates {j} and {k}"))
        }
    };
    let weights: Vec<_> = weights.into_iter().filter(|(_, weight)| *weight != 0.0).collect();
    let value = |scores: &[Residuals]| -> f64 {
        weights.iter().map(|&((j, k), weight)| weight * f64::from(scores[j][BIAS] * scores[k][BIAS])).sum()
    };
    let key = rows.keyed(context.seed);
    let of_row = |row: usize| {
        let mut rng = Generator::keyed(key, Purpose::Range, row as u64);
        let mut items = null.pooled(row).unwrap_or_default();
        for lanes in [Lanes::Redrawn(LANES), Lanes::Observed].into_iter().filter(|_| !rows.is_ensemble()) {
            let start = items.len();
            items.resize(start + lanes.count() * null.coordinates(), Residuals::default());
            // Only given data sets can fail.
            let _ = null.fill(row, lanes, &mut rng, &mut items[start..]);
        }
        let mut values: Vec<f64> = items.chunks(null.coordinates()).map(value).collect();
        let outcome = values.pop().unwrap_or_default();
        (values, outcome)
    };
    let figure = view.pit_figure(&Pits::of_ranks(rows.len(), &of_row)?, None, context)?;
    Ok(Some(Figure { title: format!("Ranks by {words}"), ..figure }))
}
