//! Grids of small panels, drawn by kuva.

use std::sync::Arc;

use kuva::prelude::*;

use super::sample::{Histogram, extremes};

/// Okabe and Ito's colours, which stay distinct under colour blindness.
pub const COLOURS: [&str; 5] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"];
pub const BLUE: &str = COLOURS[0];
pub const ORANGE: &str = COLOURS[1];
pub const SKY: &str = COLOURS[4];
pub const RED: &str = "#d55e00";
pub const BLACK: &str = "#222222";
pub const GREY: &str = "#dddddd";

const MARKERS: [MarkerShape; 5] = [
    MarkerShape::Circle,
    MarkerShape::Square,
    MarkerShape::Triangle,
    MarkerShape::Diamond,
    MarkerShape::Cross,
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    Log,
    /// Linear near 0 and logarithmic beyond, for values of both signs.
    Asinh,
}

impl Scale {
    /// Both non-linear scales count decades, so that whole positions are powers of ten.
    fn position(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log => value.log10(),
            Self::Asinh => (value / 2.0).asinh() / std::f64::consts::LN_10,
        }
    }

    fn label(self, position: f64, step: f64) -> String {
        let power = |exponent: f64| match exponent.round() as i32 {
            small @ -2..=3 => 10f64.powi(small).to_string(),
            large => format!("1e{large}"),
        };
        let text = match self {
            Self::Log => power(position),
            _ if position.abs() < step / 2.0 => "0".into(),
            Self::Asinh => format!("{}{}", if position < 0.0 { "-" } else { "" }, power(position.abs())),
            Self::Linear if step < 1e-4 && position.abs() < 1e-3 => {
                format!("{position:.1e}").replace(".0e", "e")
            }
            Self::Linear => format!("{position:.*}", (-step.log10() - 1e-9).ceil().max(0.0) as usize),
        };
        text.replace('-', "−")
    }
}

#[derive(Clone, Default)]
struct Axis {
    label: String,
    scale: Scale,
    /// The positions drawn so far.
    seen: Vec<f64>,
    limits: Option<(f64, f64)>,
    /// Bars stand on the axis, so it has no margin below 0.
    has_bars: bool,
}

impl Axis {
    fn place(&mut self, value: f64) -> f64 {
        let position = self.scale.position(value);
        self.seen.push(position);
        position
    }

    /// The ends of the axis, and a round step that gives at most about `ticks` ticks.
    fn span(&self, ticks: f64) -> (f64, f64, f64) {
        let (mut low, mut high) = self.limits.unwrap_or_else(|| {
            let (low, high) = extremes(&self.seen);
            let margin = if high > low { 0.05 * (high - low) } else { 0.5 };
            (if low == 0.0 && self.has_bars { 0.0 } else { low - margin }, high + margin)
        });
        if self.scale != Scale::Linear {
            if high.floor() - low.ceil() < 1.0 {
                (low, high) = (low.floor(), high.ceil());
            }
            return (low, high, ((high - low) / ticks).ceil());
        }
        let least = (high - low) / ticks;
        let unit = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit >= least).unwrap_or(10.0) * unit;
        (low, high, step)
    }

    fn format(&self, step: f64) -> TickFormat {
        let scale = self.scale;
        TickFormat::Custom(Arc::new(move |position| scale.label(position, step)))
    }
}

/// One pair of axes. Set the scales before drawing.
#[derive(Default)]
pub struct Panel {
    title: String,
    x: Axis,
    y: Axis,
    categories: Vec<String>,
    plots: Vec<Plot>,
    rules: Vec<ReferenceLine>,
}

impl Panel {
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        let axis = |label: &str| Axis { label: label.into(), ..Axis::default() };
        Self { title: title.into(), x: axis(x_label), y: axis(y_label), ..Self::default() }
    }

    pub fn scales(mut self, x: Scale, y: Scale) -> Self {
        (self.x.scale, self.y.scale) = (x, y);
        self
    }

    pub fn x_limits(mut self, low: f64, high: f64) -> Self {
        self.x.limits = Some((self.x.scale.position(low), self.x.scale.position(high)));
        self
    }

    pub fn y_limits(mut self, low: f64, high: f64) -> Self {
        self.y.limits = Some((self.y.scale.position(low), self.y.scale.position(high)));
        self
    }

    /// Names the positions 0, 1, … of the x axis.
    pub fn categories(mut self, names: &[&str]) -> Self {
        self.categories = names.iter().map(ToString::to_string).collect();
        self.x_limits(-0.6, names.len() as f64 - 0.4)
    }

    fn place(&mut self, points: &[(f64, f64)]) -> Vec<(f64, f64)> {
        points.iter().map(|&(x, y)| (self.x.place(x), self.y.place(y))).collect()
    }

    fn stroke(mut self, points: &[(f64, f64)], colour: &str, style: LineStyle, width: f64) -> Self {
        let line = LinePlot::new().with_data(self.place(points)).with_color(colour);
        self.plots.push(Plot::Line(line.with_line_style(style).with_stroke_width(width)));
        self
    }

    pub fn line(self, points: &[(f64, f64)], colour: &str) -> Self {
        self.stroke(points, colour, LineStyle::Solid, 1.8)
    }

    pub fn dashed(self, points: &[(f64, f64)], colour: &str) -> Self {
        self.stroke(points, colour, LineStyle::Dashed, 1.2)
    }

    pub fn outline(self, histogram: &Histogram, colour: &str) -> Self {
        self.stroke(&histogram.outline(), colour, LineStyle::Solid, 1.0)
    }

    /// Points with the marker of this series, so that colour is not the only cue.
    pub fn points(mut self, points: &[(f64, f64)], colour: &str, series: usize) -> Self {
        let scatter = ScatterPlot::new().with_data(self.place(points)).with_color(colour);
        self.plots.push(Plot::Scatter(scatter.with_marker(MARKERS[series]).with_size(2.8)));
        self
    }

    /// A line with markers, in the colour of this series.
    pub fn series(self, points: &[(f64, f64)], series: usize) -> Self {
        self.line(points, COLOURS[series]).points(points, COLOURS[series], series)
    }

    /// Fills between the two heights of each (x, low, high).
    pub fn band(mut self, points: &[(f64, f64, f64)], colour: &str, opacity: f64) -> Self {
        let x: Vec<f64> = points.iter().map(|point| self.x.place(point.0)).collect();
        let low: Vec<f64> = points.iter().map(|point| self.y.place(point.1)).collect();
        let high: Vec<f64> = points.iter().map(|point| self.y.place(point.2)).collect();
        self.plots.push(Plot::Band(BandPlot::new(x, low, high).with_color(colour).with_opacity(opacity)));
        self
    }

    pub fn bar(mut self, centre: f64, height: f64, colour: &str) -> Self {
        self.y.has_bars = true;
        self.band(&[centre - 0.38, centre + 0.38].map(|x| (x, height.min(0.0), height.max(0.0))), colour, 1.0)
    }

    pub fn histogram(mut self, histogram: &Histogram, colour: &str) -> Self {
        self.y.has_bars = true;
        let steps: Vec<_> = histogram.outline().into_iter().map(|(x, share)| (x, 0.0, share)).collect();
        self.band(&steps, colour, 1.0)
    }

    pub fn vertical(mut self, x: f64, colour: &str, dashed: bool) -> Self {
        let rule = ReferenceLine::vertical(self.x.place(x)).with_color(colour).with_stroke_width(1.5);
        self.rules.push(rule.with_dasharray(if dashed { "5 3" } else { "none" }));
        self
    }

    fn layout(&self, (width, height): (f64, f64), has_title: bool) -> Layout {
        let (left, right, mut x_step) = self.x.span((width / 55.0).floor());
        // Small steps make long labels, which need more room.
        if self.x.scale == Scale::Linear && x_step < 0.001 {
            x_step = self.x.span((width / 80.0).floor()).2;
        }
        let (bottom, top, y_step) = self.y.span((height / 36.0).floor().min(7.0));
        let mut layout = Layout::new((left, right), (bottom, top))
            .with_x_axis_min(left)
            .with_x_axis_max(right)
            .with_y_axis_min(bottom)
            .with_y_axis_max(top)
            .with_x_tick_format(self.x.format(x_step))
            .with_y_tick_format(self.y.format(y_step))
            .with_show_grid(false)
            .with_title_size(13)
            .with_label_size(12)
            .with_tick_size(11);
        let mut below = 44.0;
        if !self.categories.is_empty() {
            let names = self.categories.clone();
            let name = move |position: f64| names.get(position.round() as usize).cloned().unwrap_or_default();
            layout = layout.with_x_tick_format(TickFormat::Custom(Arc::new(name))).with_x_tick_rotate(-50.0);
            (x_step, below) = (1.0, 76.0);
        }
        let text = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        (layout.title, layout.x_label, layout.y_label) =
            (text(&self.title), text(&self.x.label), text(&self.y.label));
        layout.reference_lines = self.rules.clone();
        // Fixed margins keep the axes of a grid in line, whatever their labels.
        layout
            .with_x_tick_step(x_step)
            .with_y_tick_step(y_step)
            .with_force_margins(66.0, 16.0)
            .with_force_margins_y(if has_title { 32.0 } else { 8.0 }, below)
    }
}

/// How a legend shows an entry.
pub enum Key {
    Line,
    Dashed,
    Fill,
    Marker(usize),
}

/// A figure: panels row by row, under a title and beside a legend.
pub struct Sheet {
    title: String,
    columns: usize,
    cell: (f64, f64),
    panels: Vec<Panel>,
    legend: Vec<LegendEntry>,
}

impl Sheet {
    /// `cell` is the width and height of one panel, in pixels.
    pub fn new(title: &str, columns: usize, cell: (f64, f64), panels: Vec<Panel>) -> Self {
        Self { title: title.into(), columns, cell, panels, legend: Vec::new() }
    }

    pub fn key(mut self, label: &str, colour: &str, key: Key) -> Self {
        let dasharray = matches!(key, Key::Dashed).then(|| "4 3".into());
        let shape = match key {
            Key::Line | Key::Dashed => LegendShape::Line,
            Key::Fill => LegendShape::Rect,
            Key::Marker(series) => LegendShape::Marker(MARKERS[series]),
        };
        self.legend.push(LegendEntry { label: label.into(), color: colour.into(), shape, dasharray });
        self
    }

    /// A key for each of the panels' [series](Panel::series).
    pub fn series_keys(self, labels: &[&str]) -> Self {
        labels.iter().enumerate().fold(self, |sheet, (k, label)| sheet.key(label, COLOURS[k], Key::Marker(k)))
    }

    pub fn svg(self) -> String {
        let layouts =
            self.panels.iter().map(|panel| panel.layout(self.cell, !panel.title.is_empty())).collect();
        let mut figure = Figure::new(self.panels.len().div_ceil(self.columns), self.columns)
            .with_title(self.title)
            .with_title_size(15)
            .with_cell_size(self.cell.0, self.cell.1)
            .with_spacing(2.0)
            .with_layouts(layouts)
            .with_plots(self.panels.into_iter().map(|panel| panel.plots).collect());
        if !self.legend.is_empty() {
            figure = figure.with_shared_legend().with_shared_legend_entries(self.legend);
        }
        SvgBackend::default().render_scene(&figure.render())
    }
}
