//! Quantile forecasts by name.

use std::sync::Arc;

use super::super::builder::Builder;
use super::super::scores::Scoring;
use super::super::{Context, Diagram, Figure, View, jobs};
use super::interval_score::PARTS;
use super::{Partial, error, level_chart};
use crate::base::check;
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::binning::{Bin, Gaps};
use crate::design::Term;
use crate::estimator::{Estimate, Span};
use crate::family::{Quantiles, Univariate};
use crate::hypothesis::TestResult;
use crate::hypothesis::exact::{Residuals, Settings, of_quantiles};
use crate::{Abilities, Dataset, Error, Reportable, Result, limits};

impl Reportable for Quantiles {
    fn abilities() -> Abilities<Self> {
        Abilities::new().named("quantiles")
    }
}

pub(in crate::analysis) fn quantiles<'a>(
    builder: &Builder<'a, '_>,
    context: &Context<'_>,
) -> Result<View<'a>> {
    let (given, values) = builder.on_grid("quantiles", "levels", &builder.options.input.levels)?;
    check::at_most("the number of levels", given.len(), limits::LEVELS)?;
    for &level in &given {
        check::level("a level", level)
            .map_err(|error| error.with_hint("levels are shares, such as 0.05 for 5%"))?;
    }
    let mut order: Vec<usize> = (0..given.len()).collect();
    order.sort_by(|&a, &b| given[a].total_cmp(&given[b]));
    let levels: Arc<[f64]> = order.iter().map(|&k| given[k]).collect();
    if let Some(pair) = levels.windows(2).find(|pair| pair[1] - pair[0] < 1e-9) {
        return Err(Error::input(format!("the level {} is given twice", Short::precise(pair[0]))));
    }
    let [first, last] = [levels[0], levels[levels.len() - 1]].map(Short::precise);
    context.assume(match levels.len() {
        1 => format!("only the quantile of level {first} is judged"),
        count => format!(
            "only the {count} given levels, {first} to {last}, are judged: nothing between or beyond them"
        ),
    });
    builder.by_row(|row| Quantiles::new(&levels, order.iter().map(|&k| values(row, k)).collect()))
}

/// The share of outcomes in the central intervals that the option names, both ends included.
pub(in crate::analysis) fn coverage(view: &View<'_>, context: &Context<'_>) -> Result<Estimate> {
    let given = *context.options.estimate.interval.get();
    let level = given.ok_or_else(|| {
        Error::input(format!("the coverage needs a level, as with {}", flag("interval").set("0.8")))
    })?;
    let ends = [1.0 - check::level("the interval's level", level)?, 1.0 + level].map(|twice| twice / 2.0);
    let is_held = |y: f64, [low, high]: [f64; 2]| Ok(f64::from(low <= y && y <= high));
    let held = match (view.data.typed::<Quantiles>(), view.data.rows().on_the_line()) {
        (Some(data), _) => {
            let [Some(low), Some(high)] = ends.map(|end| data.predictions()[0].position(end)) else {
                let [level, low, high] = [level, ends[0], ends[1]].map(Short::precise);
                return Err(Error::input(format!(
                    "the interval {level} needs the levels {low} and {high}, which are not both given"
                )));
            };
            data.map(10.0, |p, &y| is_held(y, [p.values[low], p.values[high]]))?
        }
        (_, Some(data)) => data.map(2000.0, |p, &y| is_held(y, ends.map(|end| p.quantile(end))))?,
        _ => return Err(view.refuse("the coverage")),
    };
    let (n, design) = (held.len(), view.data.design());
    let (name, value) = (
        format!("coverage of the central {}% intervals", Short::new(100.0 * level)),
        design.mean(n, |row| held[row]),
    );
    let estimate = Estimate::new(name, value, n).with_error(&design.about_mean(&held)?);
    // Wilson's interval, for as many independent rows as would give this error.
    let shown = estimate.bounds.map(|span| value * (1.0 - value) * (3.92 / (span.high - span.low)).powi(2));
    let step = 1.96 * 1.96 / shown.filter(|rows| rows.is_normal()).unwrap_or(design.units(n)?.count);
    let end = |side: f64| {
        (value + step / 2.0 + side * (step * (value * (1.0 - value) + step / 4.0)).sqrt()) / (1.0 + step)
    };
    Ok(Estimate {
        bounds: Some(Span { low: end(-1.0).clamp(0.0, value), high: end(1.0).clamp(value, 1.0) }),
        ..estimate
    })
}

pub(super) struct Forecasts<'v, 'a> {
    pub(super) view: &'v View<'a>,
    pub(super) data: &'v Dataset<Quantiles>,
}

impl Forecasts<'_, '_> {
    /// The first level whose mirror image is missing.
    fn unpaired(&self) -> Option<f64> {
        let first = &self.data.predictions()[0];
        first.levels.iter().copied().find(|level| first.position(1.0 - level).is_none())
    }

    /// Also whether any outcome equals a quantile.
    fn gaps(&self) -> Result<(Gaps, bool)> {
        let (n, design, levels) = (self.data.len(), self.data.design(), &self.data.predictions()[0].levels);
        let cells = self.data.map(20.0, |p, &y| Ok(p.cells(y)))?;
        let (mut gaps, mut shifts) = (Gaps::new(1), Vec::new());
        for (k, &level) in levels.iter().enumerate() {
            let [up_to, below] = [0, 1].map(|end| design.mean(n, |row| (cells[row][end] <= k).into()));
            // Outcomes on the quantile are shared out so as to come nearest to its level.
            let share = level.clamp(below.min(up_to), up_to);
            shifts.push(if up_to > below { (share - below) / (up_to - below) } else { 0.0 });
            gaps.push(Bin { count: n, weight: 1.0, prediction: &[level], frequency: &[share] });
        }
        let sums = design.sums(n, 1, levels.len(), &|row, out| {
            let [first, last] = cells[row];
            for (k, level) in levels.iter().enumerate() {
                let below = if last <= k { 1.0 } else { shifts[k] * f64::from(first <= k) };
                out[k] = Term::new(below - level, level * (1.0 - level));
            }
            0
        })?;
        Ok((gaps.under(sums), cells.iter().any(|[first, last]| first < last)))
    }
}

impl Partial for Forecasts<'_, '_> {
    fn described(&self) -> [&'static str; 2] {
        ["quantile forecasts", "the exact test, the diagram, and the estimates wis, pinball and coverage"]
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
            "coverage" => Some(coverage(self.view, context)?),
            "wis" => {
                let (score, rows) = (
                    jobs::score(self.view, name, context)?,
                    self.data.map(30.0, |p, &y| Ok(p.interval_score(y)))?,
                );
                let part = |(k, name): (usize, &str)| {
                    (name.into(), self.data.design().mean(rows.len(), |row| rows[row][k]))
                };
                let parts = PARTS.into_iter().enumerate().map(part).collect();
                Some(Estimate { parts, ..score })
            }
            _ => None,
        })
    }

    fn exact(&self, settings: Settings<'_>, _: &Context<'_>) -> Result<TestResult> {
        of_quantiles(self.data, settings)
    }

    fn residuals(&self, _: &Context<'_>) -> Result<Vec<Residuals>> {
        Residuals::of_quantiles(self.data)
    }

    fn errors(&self, context: &Context<'_>) -> Result<Vec<(Estimate, Figure)>> {
        let (gaps, has_ties) = self.gaps()?;
        let names = [
            "quantile-error",
            "quantile error",
            "mean gap between a level and the share of outcomes below its quantile",
        ];
        let mut error = error(names, &gaps, self.data.len(), context.seed)?;
        if has_ties {
            context.assume("an outcome that equals a quantile counts for the forecast, so intervals may rightly hold more than their level");
            error.calibrated_range = error.calibrated_range.map(|range| Span { low: 0.0, ..range });
        }
        let caption = "The share of outcomes below each quantile, less its level. Points above 0 mean that the quantile is \
                       too high; points that fall from left to right mean intervals that are too narrow.";
        let chart = level_chart(&gaps, [caption, "Level of the quantile"])?;
        Ok(vec![(error, self.view.titled("Coverage of the quantiles", Diagram::Chart(chart)))])
    }

    fn summary(&self, context: &Context<'_>) -> Result<[Vec<Estimate>; 2]> {
        let score =
            jobs::named(self.view, if self.unpaired().is_some() { "pinball" } else { "wis" }, context)?;
        Ok([vec![score], Vec::new()])
    }
}
