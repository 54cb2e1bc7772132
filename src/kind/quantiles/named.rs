//! Quantile forecasts by name.

use super::super::Named;
use super::{Forecasts, scores};
use crate::base::number::Short;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::estimator::Estimate;
use crate::family::Quantiles;
use crate::method::Scoring;
use crate::method::coverage::coverage;
use crate::{Error, Result};

impl Forecasts<'_, '_> {
    fn held(&self, level: f64, ends: [f64; 2]) -> Result<Vec<f64>> {
        let held = |(p, &y): (&Quantiles, &f64)| {
            let [low, high] = ends.map(|end| p.position(end));
            Some(f64::from(p.values[low?] <= y && y <= p.values[high?]))
        };
        self.given.iter().map(held).collect::<Option<_>>().ok_or_else(|| {
            let [level, low, high] = [level, ends[0], ends[1]].map(Short::precise);
            Error::input(format!(
                "the interval {level} needs the levels {low} and {high}, which are not both given"
            ))
        })
    }
}

impl Named for Forecasts<'_, '_> {
    fn levels(&self) -> Option<&[f64]> {
        Some(&self.data.predictions()[0].levels)
    }

    fn scoring(&self, name: &str, _: &Context<'_>) -> Result<Option<Scoring>> {
        scores::scoring(self.given, name)
    }

    fn estimate(&self, name: &str, context: &Context<'_>) -> Result<Option<Estimate>> {
        Ok(match name {
            "coverage" => Some(coverage(self.view, context, &|level, ends| self.held(level, ends))?),
            "wis" => {
                let Some(scoring) = self.scoring(name, context)? else { return Ok(None) };
                let score = scoring.estimate(&self.view.data)?;
                if score.value.is_infinite() {
                    return Ok(Some(score));
                }
                Some(Estimate { parts: scores::parts(self.given)?, ..score })
            }
            _ => None,
        })
    }

    fn figure(&self, name: Option<&str>, context: &Context<'_>) -> Result<Option<Figure>> {
        name.is_none_or(|name| name == "coverage").then(|| Ok(self.error(context)?.1)).transpose()
    }
}
