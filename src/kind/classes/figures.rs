//! The pictures of single classes, and of a fault.

use super::super::Contents;
use super::super::errors::rows_behind;
use super::Classified;
use crate::Result;
use crate::ability::Classes;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::diagram::{Profile, Tallied, wilson};
use crate::finding::{Finding, FindingKind};
use crate::view::View;

/// Whether a diagram in the usual bins, which stands out, shows this fault. A region can be narrower than a bin.
fn is_shown(finding: &Finding, figure: &Figure) -> bool {
    finding.kind != FindingKind::Region && figure.stands_out()
}

/// The gap along the probability that the finding names, in ranges that end where its regions do. There are so
/// many `rows` in all.
fn of_fault(
    view: &View<'_>,
    rows: usize,
    finding: &Finding,
    context: &Context<'_>,
) -> Result<Option<Figure>> {
    let axis = finding.regions.first().map(|region| region.axis.as_str());
    let class = match (finding.measure.as_deref(), axis, finding.index) {
        (Some("frequency"), None | Some("probability"), Some(class)) => Some(class),
        (Some("calibration-slope"), Some(_), _) => Some(1),
        (Some("hit-rate"), None | Some("confidence"), _) => None,
        _ => return Ok(None),
    };
    let event = match class {
        Some(class) if class >= view.names.len() => return Ok(None),
        Some(_) if view.names.len() == 2 => view.clone(),
        Some(class) => view.of_class(class)?,
        None => view.through("confidence", 0)?,
    };
    // A sample need not show what all rows do.
    if rows_behind(&event) < rows {
        return Ok(None);
    }
    let data = event.pooled(context)?.binary("", context)?;
    let values: Vec<f64> = data.predictions().iter().map(|p| p.p()).collect();
    let tally = |row: usize| [data.targets()[row].into(), values[row], values[row] * (1.0 - values[row])];
    let tallied = Tallied { values: &values, design: data.design(), tally: &tally };
    let between = |ends: [f64; 2]| {
        let cell = tallied.between(ends)?;
        Ok(cell.map(|cell| wilson(cell.observed, cell.worth()).map(|share| share - cell.expected)))
    };
    let across = class
        .map_or("Highest probability".into(), |class| format!("Probability of class {}", view.names[class]));
    let labels = [across, "Observed − predicted frequency".into()];
    Profile { labels, ideal: 0.0, edges: &tallied.edges(), between: &between }.figure(finding).map(Some)
}

impl Classified<'_, '_> {
    /// Adds a panel for each of the `named` classes, and puts the picture of the `first` finding first.
    pub(super) fn add_classes(
        &self,
        contents: &mut Contents,
        view: &View<'_>,
        named: &[usize],
        first: Option<&Finding>,
        context: &Context<'_>,
    ) -> Result<()> {
        let (rows, quiet) = (self.subject.rows(), context.silent());
        let mut each = Vec::new();
        let mut has_all = true;
        for &class in named.iter().filter(|_| !matches!(self.classes, Classes::Binary(_))) {
            let single = view.of_class(class)?;
            has_all &= rows_behind(&single) == rows;
            each.push((class, single.figure(Some("reliability"), &quiet)?));
        }
        let classes = match &each[..] {
            [(_, only)] => Some(only.clone()),
            _ => view.class_panels(&each),
        };
        let classes = classes.map(|figure| if has_all { figure } else { self.subject.of_rows(figure) });
        let Some(first) = first else {
            contents.figures.extend(classes);
            return Ok(());
        };
        // Of two classes, the slope is that of the second.
        let is_of_class = !each.is_empty() && (first.index.is_some() || view.names.len() == 2);
        let is_shown = is_shown(first, if is_of_class { &each[0].1 } else { &contents.figures[0] });
        let place = if is_of_class { 0 } else { contents.figures.len() };
        contents.figures.splice(place..place, classes);
        if !is_shown {
            let own = of_fault(view, rows, first, &quiet)?.or_else(|| Figure::of_finding(first));
            contents.figures.splice(0..0, own);
        }
        Ok(())
    }
}
