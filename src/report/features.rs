//! The report's search of the covariates.

use super::errors::Margin;
use crate::Result;
use crate::analysis::{Context, Diagram, Figure, View};
use crate::base::number::counted;
use crate::diagram::{Axis, Chart, Mark, Scale, Series};
use crate::hypothesis::TestResult;
use crate::hypothesis::exact::{Profile, Residuals, Settings, search};

/// The coordinates of a vector outcome that are searched, and the cells that fit on an axis.
const COORDINATES: usize = 4;
const CELLS: usize = 7;

fn residuals(view: &View<'_>, context: &Context<'_>) -> Result<Vec<Residuals>> {
    if let Some(partial) = view.partial() {
        return partial.residuals(context);
    }
    if view.data.classes().is_some() {
        let pooled = view.pooled(context)?;
        return Ok(pooled
            .data
            .as_classes()
            .map_or(Vec::new(), |classes| Residuals::of_classes(&classes, &view.names)));
    }
    let dimension = view.data.rows().dimension();
    if dimension > COORDINATES {
        context.assume(format!("the search looks at the first {COORDINATES} coordinates"));
    }
    let mut means =
        view.moments().and_then(Result::ok).map(|rows| rows.iter().map(|row| [row[0], row[1]]).collect());
    let margins = Margin::all(view, &[], COORDINATES.min(dimension), context)?;
    Ok(margins.iter().flat_map(|margin| Residuals::of_pits(&margin.pits, margin.k, means.take())).collect())
}

fn figure(Profile { column, label, mut cells }: Profile) -> Figure {
    let mut caption =
        "The mean residual in each part of this feature, over all rows. It was chosen for standing out."
            .to_owned();
    if cells.len() > CELLS {
        cells.sort_by(|a, b| (b.1[0] / b.1[1]).abs().total_cmp(&(a.1[0] / a.1[1]).abs()));
        cells.truncate(CELLS);
        caption += &format!(" These are the {CELLS} levels that stand out most.");
    }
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

/// The test on all rows and the search each get half of `level`, which `test` was run at.
pub(super) fn add(
    test: &mut TestResult,
    view: &View<'_>,
    level: f64,
    context: &Context<'_>,
) -> Result<Vec<Figure>> {
    let (design, residuals) = (view.data.design(), residuals(view, context)?);
    // Enough draws for the adjusted p-value to reach well below the level.
    let draws = test.draws.unwrap_or(999).max(200 * residuals.len() - 1);
    let searched = search(
        &residuals,
        design,
        Settings { draws, seed: context.seed, level: level / 2.0, class_names: &[] },
    )?;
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
