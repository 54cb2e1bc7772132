//! Several models, or subgroups, in one picture.

use super::{Diagram, Figure};
use crate::context::Context;
use crate::context::answer::Answer;
use crate::diagram::{Axis, CALIBRATED, Chart, Mark, Panel, Scale, Series};
use crate::view::View;
use crate::{Error, Result};

/// The diagrams whose curves can share a panel.
const CURVES: [&str; 6] = ["reliability", "pit", "coverage", "spline", "smooth", "decision"];
/// The bands of more models would hide each other, and sooner still their groups.
const BANDED: usize = 3;
const GROUPED: usize = 2;
/// Unless it is asked for, the spline of more rows would take longer than the comparison.
const FITTED: usize = 100_000;

/// The panel that has the calibration curve.
fn curve(chart: &Chart) -> Option<&Panel> {
    chart.panels.get(usize::from(chart.key == "pit")).filter(|_| CURVES.contains(&chart.key.as_str()))
}

/// What one of `count` models shows of its own, in its colour.
fn own(name: &str, colour: usize, chart: &Chart, panel: &Panel, count: usize) -> Vec<Series> {
    let marked =
        |marks: &'static [Mark]| panel.series.iter().filter(move |series| marks.contains(&series.mark));
    let renamed =
        |series: &Series, name: &str| Series { name: name.into(), ..series.clone() }.coloured(colour);
    let seen = marked(&[Mark::Points, Mark::Alerts]);
    let mut points: Vec<(f64, f64)> =
        seen.flat_map(|each| each.x.iter().copied().zip(each.y.iter().copied())).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let line = |name: &str| marked(&[Mark::Line]).map(|line| renamed(line, name)).collect::<Vec<_>>();
    match chart.key.as_str() {
        "reliability" => [line(""), vec![Series::new(name, Mark::Points, points).coloured(colour)]].concat(),
        "coverage" => vec![Series::new(name, Mark::Line, points).coloured(colour)],
        _ => {
            let bands = marked(&[Mark::Band]).filter(|band| band.name != CALIBRATED && count <= BANDED);
            let groups = marked(&[Mark::Points, Mark::Ranges]).filter(|_| count <= GROUPED);
            let bands = bands.map(|band| renamed(band, &band.name));
            bands.chain(line(name)).chain(groups.map(|groups| renamed(groups, ""))).collect()
        }
    }
}

/// What all share: the lines of reference that reach furthest, and the band of calibration if it is the same for all.
fn common(panels: &[&Panel]) -> Vec<Series> {
    let all = || panels.iter().flat_map(|panel| &panel.series);
    let band = all().find(|series| series.name == CALIBRATED);
    let band = band.filter(|band| panels.iter().all(|panel| panel.series.contains(band)));
    let longest = |mark: Mark| {
        let end = |series: &&Series| series.x.last().copied().unwrap_or(0.0);
        all().filter(|series| series.mark == mark).max_by(|a, b| end(a).total_cmp(&end(b)))
    };
    [band, longest(Mark::Ideal), longest(Mark::Rival)].into_iter().flatten().cloned().collect()
}

/// A row for each model, with the measures that all have.
fn table(names: &[&str], charts: &[Chart]) -> Vec<Vec<String>> {
    let value = |chart: &Chart, head: &String| {
        chart.table.iter().find(|row| row.first() == Some(head))?.get(1).cloned()
    };
    let heads = charts[0].table.iter().filter_map(|row| row.first());
    let heads: Vec<&String> =
        heads.filter(|head| charts.iter().all(|chart| value(chart, head).is_some())).collect();
    let row = |(name, chart): (&&str, &Chart)| {
        [(*name).into()].into_iter().chain(heads.iter().filter_map(|head| value(chart, head))).collect()
    };
    let top = [String::new()].into_iter().chain(heads.iter().copied().cloned()).collect();
    [top].into_iter().chain(names.iter().zip(charts).map(row)).filter(|_| !heads.is_empty()).collect()
}

impl Figure {
    /// The curves of these figures, each under its name, if all are calibration curves or decision curves of one kind.
    pub fn overlay(figures: &[(&str, &Self)]) -> Option<Self> {
        let names: Vec<&str> = figures.iter().map(|each| each.0).collect();
        let charts: Vec<Chart> =
            figures.iter().map(|each| each.1.diagram.charted()).collect::<Option<_>>()?;
        let panels: Vec<&Panel> = charts.iter().map(curve).collect::<Option<_>>()?;
        let is_alike = |a: &Chart, b: &Chart| a.key == b.key && a.x.label == b.x.label;
        let first = charts.first().filter(|first| charts.iter().all(|chart| is_alike(first, chart)))?;
        let scale = if charts.iter().all(|chart| chart.x.scale == first.x.scale) {
            first.x.scale
        } else {
            Scale::Linear
        };
        let each = (0..charts.len()).flat_map(|k| own(names[k], k, &charts[k], panels[k], charts.len()));
        let mut series: Vec<Series> = common(&panels).into_iter().chain(each).collect();
        series.sort_by_key(|series| series.mark != Mark::Band);
        let (key, caption) = match first.key.as_str() {
            "decision" => ("decision", first.caption.as_str()),
            "spline" | "smooth" => (
                "overlay",
                "Below the diagonal, the event occurs less often than predicted. Below lie each model's risks: upward \
                 those of the rows with the event, and downward those of the others.",
            ),
            _ => (
                "overlay",
                "Calibrated predictions follow the dashed line, up to chance. Each one's own diagram shows how much that is.",
            ),
        };
        let chart = Chart::new(key, caption, Axis::new(&first.x.label, scale));
        let mut chart = chart.panel(Axis::new(&panels[0].y.label, scale), series);
        if let Some(risks) = first.panels.get(1).filter(|panel| panel.y.scale == Scale::Mirrored) {
            let lines = charts.iter().enumerate().flat_map(|(k, chart)| {
                let bars = chart.panels.iter().skip(1).flat_map(|panel| &panel.series);
                bars.map(move |bars| {
                    Series { name: String::new(), mark: Mark::Line, ..bars.clone() }.coloured(k)
                })
            });
            chart = chart.panel(Axis::new("Events ↑ others ↓", risks.y.scale), lines.collect());
        }
        chart.table = table(&names, &charts);
        Some(Self { title: figures[0].1.title.clone(), diagram: Diagram::Chart(chart) })
    }

    /// The pictures that several models share, from the [`curves`](View::curves) of each.
    pub(crate) fn shared(models: &[(&str, &Curves)]) -> Vec<Self> {
        let together = |choose: fn(&Curves) -> &Option<Self>| {
            let figures = models.iter().map(|(name, curves)| Some((*name, choose(curves).as_ref()?)));
            let figures: Vec<_> = figures.collect::<Option<_>>()?;
            let title = figures.first()?.1.title.clone();
            Self::overlay(&figures).or_else(|| Self::grid(title, &figures, "Each panel is one model."))
        };
        let calibration = together(|curves| &curves.smooth).or_else(|| together(|curves| &curves.usual));
        calibration.into_iter().chain(together(|curves| &curves.decision)).collect()
    }
}

/// One model's diagrams, as far as it has them.
#[derive(Default)]
pub(crate) struct Curves {
    usual: Option<Figure>,
    smooth: Option<Figure>,
    decision: Option<Figure>,
}

impl View<'_> {
    /// The diagram that the option `kind` names, or else those by which models are compared.
    pub(crate) fn curves(&self, context: &Context<'_>) -> Result<Curves> {
        if let Some(kind) = context.options.diagram.kind.as_deref() {
            let figure = self.any_figure(Some(kind), context)?;
            figure
                .diagram
                .charted()
                .ok_or_else(|| Error::unsupported(format!("models cannot share the {kind} diagram")))?;
            return Ok(Curves { usual: Some(figure), ..Curves::default() });
        }
        let is_event = self.data.classes() == Some(2) && !self.is_finite() || !self.has_outcomes();
        let of_event = |kind: &str| is_event.then(|| self.any_figure(Some(kind), context).ok()).flatten();
        Ok(Curves {
            usual: self.any_figure(self.data.classes().and(Some("reliability")), context).ok(),
            smooth: (self.data.len() <= FITTED).then(|| of_event("spline")).flatten(),
            decision: of_event("decision"),
        })
    }
}

/// Panels share their axes, so the noise of a subgroup with fewer rows would flatten one that is so many times as large.
const FEWEST_IN_A_PANEL: usize = 30;
const DWARFED: usize = 20;

impl Answer<Figure> {
    /// What to draw: a panel for each of the twelve largest subgroups, if there are any such, and else the result.
    pub fn picture(&self) -> Figure {
        let mut groups: Vec<_> = self.groups.iter().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.rows));
        let fewest = groups.first().map_or(0, |largest| largest.rows / DWARFED).min(FEWEST_IN_A_PANEL);
        let shown: Vec<_> = groups
            .iter()
            .filter(|group| group.rows >= fewest)
            .take(Figure::GROUPS)
            .map(|group| (group.group.as_str(), &group.result))
            .collect();
        Figure::of_groups(self.by.as_deref().unwrap_or("subgroup"), &shown, groups.len())
            .unwrap_or_else(|| self.result.clone())
    }
}
