//! The report's search of the covariates.

use crate::Result;
use crate::analysis::{Diagram, Figure};
use crate::base::number::counted;
use crate::context::Context;
use crate::diagram::{Axis, Chart, Mark, Scale, Series, in_order};
use crate::engine::Settings;
use crate::hypothesis::TestResult;
use crate::search::{Profile, search};
use crate::view::View;

/// The cells that fit on an axis.
const CELLS: usize = 7;
/// Draws for each residual that is searched, with which an adjusted p-value can reach well below the level.
const DRAWS_EACH: usize = 200;

fn figure(Profile { column, label, mut cells }: Profile) -> Figure {
    let mut caption =
        "The mean residual in each part of this feature, over all rows. It was chosen for standing out."
            .to_owned();
    if cells.len() > CELLS {
        cells.sort_by(|a, b| (b.1[0] / b.1[1]).abs().total_cmp(&(a.1[0] / a.1[1]).abs()));
        cells.truncate(CELLS);
        caption += &format!(" These are the {CELLS} levels that stand out most.");
    }
    let order = in_order(&cells.iter().map(|cell| cell.0.as_str()).collect::<Vec<_>>());
    let cells: Vec<_> = order.into_iter().map(|k| &cells[k]).collect();
    let all = || cells.iter().zip(0..).map(|(cell, k)| (f64::from(k), cell.1));
    let points = |is_outside: bool| {
        all()
            .filter(move |(_, [mean, reach])| (mean.abs() > *reach) == is_outside)
            .map(|(x, [mean, _])| (x, mean))
    };
    let series = vec![
        Series {
            mark: Mark::Ranges,
            ..Series::band("95% if calibrated", all().map(|(x, [_, reach])| [x, -reach, reach]))
        },
        Series::new("", Mark::Ideal, [(-0.5, 0.0), (cells.len() as f64 - 0.5, 0.0)]),
        Series::new("observed", Mark::Points, points(false)),
        Series::new("outside", Mark::Alerts, points(true)),
    ];
    let axis = Axis {
        names: cells.iter().map(|cell| cell.0.clone()).collect(),
        ..Axis::new(&column, Scale::Linear)
    };
    let chart = Chart::new("feature", caption, axis).panel(Axis::new(label, Scale::Linear), series);
    Figure { title: format!("Along {column}"), diagram: Diagram::Chart(chart) }
}

/// Joins the search to a test that was run with these settings, and so doubles all p-values.
pub(super) fn add(
    test: &mut TestResult,
    view: &View<'_>,
    settings: Settings,
    context: &Context<'_>,
) -> Result<Vec<Figure>> {
    let design = view.data.design();
    let residuals = view.kind().residuals(context)?;
    let draws = settings.draws.max(DRAWS_EACH * residuals.len() - 1);
    let searched = search(&residuals, design, Settings { draws, ..settings })?;
    context.assume(format!(
        "{} searched, alone and in pairs, for subgroups of {} rows or more; all p-values allow for that",
        counted(design.covariates().len(), "feature"),
        searched.least
    ));
    test.p_value = (2.0 * test.p_value.min(searched.p_value)).min(1.0);
    test.findings.splice(0..0, searched.findings);
    test.findings.iter_mut().for_each(|finding| finding.p_value = (2.0 * finding.p_value).min(1.0));
    Ok(searched.profiles.into_iter().map(figure).collect())
}
