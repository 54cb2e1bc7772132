//! Several calibration curves in one picture.

use super::{Diagram, Figure};
use crate::context::answer::Answer;
use crate::diagram::{Axis, Chart, Mark, Scale, Series};

/// Predicted against observed shares, with the name of what is predicted.
fn curve(figure: &Figure) -> Option<(&str, Vec<(f64, f64)>)> {
    Some(match &figure.diagram {
        Diagram::Reliability(diagram) => (
            "Predicted probability",
            diagram.bins.iter().map(|bin| (bin.mean_prediction, bin.frequency)).collect(),
        ),
        Diagram::Pit(diagram) => (
            "Level of the predicted quantile",
            diagram.curve.iter().map(|point| (point.level, point.frequency)).collect(),
        ),
        Diagram::Chart(chart) if ["coverage", "spline", "smooth"].contains(&chart.key.as_str()) => {
            let seen = chart
                .panels
                .first()?
                .series
                .iter()
                .filter(|series| matches!(series.mark, Mark::Line | Mark::Points | Mark::Alerts));
            let base = f64::from(chart.key == "coverage");
            let mut points: Vec<(f64, f64)> = seen
                .flat_map(|series| series.x.iter().zip(&series.y))
                .map(|(&x, y)| (x, y + base * x))
                .collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            (&chart.x.label, points)
        }
        _ => return None,
    })
}

impl Figure {
    /// The curves of these figures, each under its name, if all are calibration curves of one kind.
    pub fn overlay(figures: &[(&str, &Self)]) -> Option<Self> {
        let curves = figures.iter().map(|(_, figure)| curve(figure)).collect::<Option<Vec<_>>>()?;
        let across = curves.first().filter(|first| curves.iter().all(|curve| curve.0 == first.0))?.0;
        let top = curves.iter().flat_map(|curve| &curve.1).fold(0.0, |top, point| point.0.max(top));
        let lines = figures
            .iter()
            .zip(&curves)
            .map(|((name, _), curve)| Series::new(name, Mark::Line, curve.1.clone()));
        let series =
            [Series::new("ideal", Mark::Ideal, [(0.0, 0.0), (top, top)])].into_iter().chain(lines).collect();
        let caption = "Calibrated predictions follow the diagonal, up to chance. Each one's own diagram shows how much that is.";
        let chart = Chart::new("overlay", caption, Axis::new(across, Scale::Linear))
            .panel(Axis::new("Observed frequency", Scale::Linear), series);
        Some(Self { title: figures[0].1.title.clone(), diagram: Diagram::Chart(chart) })
    }
}

impl Answer<Figure> {
    /// What to draw: the curves of the seven largest subgroups together, if there are any such, and else the result.
    pub fn picture(&self) -> Figure {
        let mut groups: Vec<_> = self.groups.iter().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.rows));
        let least = groups.get(6).map_or(0, |group| group.rows);
        let shown: Vec<_> = self
            .groups
            .iter()
            .filter(|group| group.rows >= least)
            .take(7)
            .map(|group| (group.group.as_str(), &group.result))
            .collect();
        let note =
            if groups.len() > 7 { format!(" (7 of {} subgroups)", groups.len()) } else { String::new() };
        Figure::overlay(&shown)
            .map_or_else(|| self.result.clone(), |figure| Figure { title: figure.title + &note, ..figure })
    }
}
