//! The picture of a fault that changes with the forecast.

use super::Forecasts;
use super::probes::{CENTRE, WIDTH, value};
use crate::Result;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::diagram::shortened;
use crate::finding::{Finding, Region};
use crate::search::range_names;

impl Forecasts<'_, '_> {
    /// The coverage in each range of the number that the finding's regions are on.
    pub(super) fn of_fault(&self, finding: &Finding, context: &Context<'_>) -> Result<Option<Figure>> {
        let Some(Region { axis, .. }) = finding.regions.first() else { return Ok(None) };
        let levels = &self.data.predictions()[0].levels;
        let middle = levels.partition_point(|&level| level < 0.5).min(levels.len() - 1);
        let (axis, name) = match axis.as_str() {
            "width" => (WIDTH, "the forecast's width".into()),
            _ => (CENTRE, format!("the {} quantile", levels[middle])),
        };
        let mut edges: Vec<f64> =
            finding.regions.iter().flat_map(|region| [region.above, region.up_to]).flatten().collect();
        edges.dedup();
        let mut sets = vec![Vec::new(); edges.len() + 1];
        for (row, p) in self.unrounded(context)?.predictions().iter().enumerate() {
            sets[edges.partition_point(|&edge| edge < value(p, axis, middle))].push(row);
        }
        let names = range_names(&shortened(&edges));
        let of_rows = |rows: &Vec<usize>| self.view.select(rows)?.any_figure(None, context);
        let figures: Vec<_> = sets.iter().map(|rows| of_rows(rows).ok()).collect();
        let panels: Vec<_> = names
            .iter()
            .zip(&figures)
            .filter_map(|(name, figure)| Some((name.as_str(), figure.as_ref()?)))
            .collect();
        Ok(Figure::grid(format!("Coverage of the quantiles, by {name}"), &panels, &finding.text))
    }
}
