//! Quantile forecasts by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::super::Named;
use super::Forecasts;
use super::interval_score::PARTS;
use crate::base::number::Short;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::estimator::Estimate;
use crate::family::Quantiles;
use crate::method::Scoring;
use crate::method::coverage::coverage;
use crate::{Error, Result};

impl Forecasts<'_, '_> {
    /// The first level whose mirror image is missing.
    pub(super) fn unpaired(&self) -> Option<f64> {
        let alike = self.given.predictions().chunk_by(|a, b| Arc::ptr_eq(&a.levels, &b.levels));
        let unpaired =
            |p: &Quantiles| p.levels.iter().copied().find(|level| p.position(1.0 - level).is_none());
        alike.into_iter().find_map(|run| unpaired(&run[0]))
    }

    /// Of the score that a report shows.
    pub(super) fn score_name(&self) -> &'static str {
        if self.unpaired().is_some() { "pinball" } else { "wis" }
    }

    /// The means of the interval score's parts, if the levels allow it.
    pub(super) fn parts(&self) -> Result<BTreeMap<String, f64>> {
        if self.unpaired().is_some() {
            return Ok(BTreeMap::new());
        }
        let rows = self.given.map(30.0, |p, &y| Ok(p.interval_score(y)))?;
        let part =
            |(k, name): (usize, &str)| (name.into(), self.data.design().mean(rows.len(), |row| rows[row][k]));
        Ok(PARTS.into_iter().enumerate().map(part).collect())
    }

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
        let losses = self.given.map(30.0, |p, &y| Ok(factor * p.pinball(y)))?;
        Ok(Some(Scoring::of_rows(words.into(), losses).within(0.0, "a bound is infinite")))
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
                Some(Estimate { parts: self.parts()?, ..score })
            }
            _ => None,
        })
    }

    fn figure(&self, name: Option<&str>, context: &Context<'_>) -> Result<Option<Figure>> {
        name.is_none_or(|name| name == "coverage").then(|| Ok(self.error(context)?.1)).transpose()
    }
}
