//! Quantile forecasts by name.

use super::super::Named;
use super::Forecasts;
use super::interval_score::PARTS;
use crate::base::number::Short;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::estimator::Estimate;
use crate::method::Scoring;
use crate::method::coverage::coverage;
use crate::{Error, Result};

impl Forecasts<'_, '_> {
    /// The first level whose mirror image is missing.
    pub(super) fn unpaired(&self) -> Option<f64> {
        let first = &self.data.predictions()[0];
        first.levels.iter().copied().find(|level| first.position(1.0 - level).is_none())
    }

    fn held(&self, level: f64, ends: [f64; 2]) -> Result<Vec<f64>> {
        let [Some(low), Some(high)] = ends.map(|end| self.data.predictions()[0].position(end)) else {
            let [level, low, high] = [level, ends[0], ends[1]].map(Short::precise);
            return Err(Error::input(format!(
                "the interval {level} needs the levels {low} and {high}, which are not both given"
            )));
        };
        self.data.map(10.0, |p, &y| Ok(f64::from(p.values[low] <= y && y <= p.values[high])))
    }
}

impl Named for Forecasts<'_, '_> {
    fn levels(&self) -> Option<&[f64]> {
        Some(&self.data.predictions()[0].levels)
    }

    fn scoring(&self, name: &str, _: &Context<'_>) -> Result<Option<Scoring>> {
        let (words, factor) = match (name, self.unpaired()) {
            ("pinball", _) => ("pinball loss", 1.0),
            ("wis", None) => ("weighted interval score", 2.0),
            ("wis", Some(level)) => {
                let [level, other] = [level, 1.0 - level].map(Short::precise);
                let error = Error::unsupported(format!(
                    "the interval score needs levels in symmetric pairs, but {level} lacks {other}"
                ));
                return Err(error.with_hint("the pinball loss takes any levels"));
            }
            _ => return Ok(None),
        };
        Ok(Some(Scoring::of_rows(words.into(), self.data.map(30.0, |p, &y| Ok(factor * p.pinball(y)))?)))
    }

    fn estimate(&self, name: &str, context: &Context<'_>) -> Result<Option<Estimate>> {
        Ok(match name {
            "coverage" => Some(coverage(self.view, context, &|level, ends| self.held(level, ends))?),
            "wis" => {
                let Some(scoring) = self.scoring(name, context)? else { return Ok(None) };
                let score = scoring.estimate(&self.view.data)?;
                let rows = self.data.map(30.0, |p, &y| Ok(p.interval_score(y)))?;
                let part = |(k, name): (usize, &str)| {
                    (name.into(), self.data.design().mean(rows.len(), |row| rows[row][k]))
                };
                let parts = PARTS.into_iter().enumerate().map(part).collect();
                Some(Estimate { parts, ..score })
            }
            _ => None,
        })
    }

    fn figure(&self, name: Option<&str>, context: &Context<'_>) -> Result<Option<Figure>> {
        name.is_none_or(|name| name == "coverage").then(|| Ok(self.error(context)?.1)).transpose()
    }
}
