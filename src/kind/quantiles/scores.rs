//! The scores of quantile forecasts, as they were given.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::number::Short;
use crate::family::Quantiles;
use crate::method::Scoring;
use crate::{Dataset, Error, Result};

pub(super) const PARTS: [&str; 3] = ["dispersion", "overprediction", "underprediction"];

/// The first level whose mirror image is missing.
pub(super) fn unpaired(given: &Dataset<Quantiles>) -> Option<f64> {
    let alike = given.predictions().chunk_by(|a, b| Arc::ptr_eq(&a.levels, &b.levels));
    let unpaired = |p: &Quantiles| p.levels.iter().copied().find(|level| p.position(1.0 - level).is_none());
    alike.into_iter().find_map(|run| unpaired(&run[0]))
}

/// The score that a report shows.
pub(super) fn usual(given: &Dataset<Quantiles>) -> &'static str {
    if unpaired(given).is_some() { "pinball" } else { "wis" }
}

/// The means of the interval score's parts, if the levels allow it.
pub(super) fn parts(given: &Dataset<Quantiles>) -> Result<BTreeMap<String, f64>> {
    if unpaired(given).is_some() {
        return Ok(BTreeMap::new());
    }
    let rows = given.map(30.0, |p, &y| Ok(p.interval_score(y)))?;
    let part = |(k, name): (usize, &str)| (name.into(), given.design().mean(rows.len(), |row| rows[row][k]));
    Ok(PARTS.into_iter().enumerate().map(part).collect())
}

pub(super) fn scoring(given: &Dataset<Quantiles>, name: &str) -> Result<Option<Scoring>> {
    let (words, factor) = match (name, unpaired(given)) {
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
    let losses = given.map(30.0, |p, &y| Ok(factor * p.pinball(y)))?;
    Ok(Some(Scoring::of_rows(words.into(), losses).within(0.0, "a bound is infinite")))
}
