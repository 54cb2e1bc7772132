//! Grids of small panels, drawn by kuva.

use kuva::prelude::*;
use kuva::render::render::{Primitive, TextAnchor};

use super::LEVEL;
pub use super::axis::Scale;
use super::axis::{Axis, Tick};
use super::sample::Histogram;

/// Okabe and Ito's colours, which stay distinct under colour blindness.
pub const COLOURS: [&str; 5] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"];
pub const BLUE: &str = COLOURS[0];
pub const ORANGE: &str = COLOURS[1];
pub const SKY: &str = COLOURS[4];
pub const RED: &str = "#d55e00";
pub const BLACK: &str = "#222222";
pub const GREY: &str = "#cccccc";

// The series of each method, which gives it the same colour and marker in every figure. A test
// has that of its estimator.
pub const BIASED: usize = 0;
pub const LINEAR: usize = 1;
pub const ROOT_BLOCKS: usize = 2;
pub const UNBIASED: usize = 3;
pub const OTHER: usize = 4;

// Fixed margins, in pixels, keep the axes of a grid in line whatever their labels.
const LEFT: f64 = 78.0;
const RIGHT: f64 = 18.0;
const TICK: f64 = 5.0;

const MARKERS: [MarkerShape; 5] = [
    MarkerShape::Circle,
    MarkerShape::Square,
    MarkerShape::Triangle,
    MarkerShape::Diamond,
    MarkerShape::Cross,
];

/// One pair of axes. Set the scales before drawing.
#[derive(Default)]
pub struct Panel {
    title: String,
    x: Axis,
    y: Axis,
    plots: Vec<Plot>,
    rules: Vec<ReferenceLine>,
}

impl Panel {
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        Self { title: title.into(), x: Axis::new(x_label), y: Axis::new(y_label), ..Self::default() }
    }

    pub fn scales(mut self, x: Scale, y: Scale) -> Self {
        (self.x.scale, self.y.scale) = (x, y);
        self
    }

    pub fn x_limits(mut self, low: f64, high: f64) -> Self {
        self.x.limit(low, high);
        self
    }

    pub fn y_limits(mut self, low: f64, high: f64) -> Self {
        self.y.limit(low, high);
        self
    }

    pub fn x_ticks(mut self, values: &[f64]) -> Self {
        self.x.marks = values.to_vec();
        self
    }

    /// Names the positions 0, 1, … of the x axis.
    pub fn categories(mut self, names: &[&str]) -> Self {
        self.x.categories = names.iter().map(ToString::to_string).collect();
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

    /// A narrow bar, of the same width on any scale. Set the limits of x first.
    pub fn column(mut self, x: f64, low: f64, high: f64, colour: &str) -> Self {
        self.y.has_bars = true;
        let (left, right) = self.x.ends();
        let (centre, half_width) = (self.x.place(x), 0.008 * (right - left));
        let [low, high] = [low, high].map(|y| [self.y.place(y); 2]);
        let band = BandPlot::new([centre - half_width, centre + half_width], low, high);
        self.plots.push(Plot::Band(band.with_color(colour).with_opacity(1.0)));
        self
    }

    pub fn histogram(mut self, histogram: &Histogram, colour: &str) -> Self {
        self.y.has_bars = true;
        let steps: Vec<_> = histogram.outline().into_iter().map(|(x, share)| (x, 0.0, share)).collect();
        self.band(&steps, colour, 1.0)
    }

    fn rule(mut self, rule: ReferenceLine, colour: &str, dashed: bool) -> Self {
        let rule = rule.with_color(colour).with_stroke_width(1.3);
        self.rules.push(rule.with_dasharray(if dashed { "5 3" } else { "none" }));
        self
    }

    pub fn vertical(mut self, x: f64, colour: &str, dashed: bool) -> Self {
        let rule = ReferenceLine::vertical(self.x.place(x));
        self.rule(rule, colour, dashed)
    }

    /// A dashed line that may lie far to the left of all else, beyond a cut in the axis. Draw it last.
    pub fn far_vertical(mut self, x: f64, colour: &str) -> Self {
        let rule = ReferenceLine::vertical(self.x.place_far(x));
        self.rule(rule, colour, true)
    }

    pub fn horizontal(mut self, y: f64, colour: &str) -> Self {
        let rule = ReferenceLine::horizontal(self.y.place(y));
        self.rule(rule, colour, true)
    }

    /// The line at the level, for p-values and test errors. [`Sheet::level_key`] names it.
    pub fn level(self) -> Self {
        self.horizontal(LEVEL, RED)
    }

    /// The margins above and below, in pixels.
    fn margins(&self) -> (f64, f64) {
        (
            if self.title.is_empty() { 8.0 } else { 32.0 },
            if self.x.categories.is_empty() { 44.0 } else { 76.0 },
        )
    }

    fn layout(&self) -> Layout {
        let ((left, right), (bottom, top), (above, below)) = (self.x.ends(), self.y.ends(), self.margins());
        let mut layout = Layout::new((left, right), (bottom, top))
            .with_x_axis_min(left)
            .with_x_axis_max(right)
            .with_y_axis_min(bottom)
            .with_y_axis_max(top)
            .with_show_grid(false)
            .with_force_margins(LEFT, RIGHT)
            .with_force_margins_y(above, below);
        (layout.suppress_x_ticks, layout.suppress_y_ticks) = (true, true);
        layout.reference_lines = self.rules.clone();
        layout
    }

    /// The title, labels and ticks. Kuva's own ticks are evenly spaced, and so not round on most scales.
    fn frame(&self, width: f64, height: f64) -> Vec<Primitive> {
        let (top, below) = self.margins();
        let (bottom, across) = (height - below, width - LEFT - RIGHT);
        let centre = LEFT + across / 2.0;
        let mut parts = vec![text(centre, top - 9.0, &self.title, 13, TextAnchor::Middle, None)];
        for tick in self.x.ticks(across, true) {
            let x = LEFT + tick.share * across;
            parts.push(segment((x, bottom), (x, bottom + TICK), BLACK, 1.0));
            parts.push(if self.x.categories.is_empty() {
                text(x, bottom + 17.0, &tick.label, 11, TextAnchor::Middle, None)
            } else {
                text(x + 3.0, bottom + 14.0, &tick.label, 11, TextAnchor::End, Some(-50.0))
            });
        }
        let y_ticks = self.y.ticks(bottom - top, false);
        for tick in &y_ticks {
            let y = bottom - tick.share * (bottom - top);
            parts.push(segment((LEFT - TICK, y), (LEFT, y), BLACK, 1.0));
            parts.push(text(LEFT - TICK - 2.0, y + 4.0, &tick.label, 11, TextAnchor::End, None));
        }
        if let Some(x) = self.x.cut().map(|share| LEFT + share * across) {
            parts.push(segment((x - 2.5, bottom), (x + 2.5, bottom), "white", 3.0));
            parts.extend(
                [x - 2.5, x + 2.5]
                    .map(|x| segment((x - 2.5, bottom + TICK), (x + 2.5, bottom - TICK), BLACK, 1.0)),
            );
        }
        let [x_scale, y_scale] =
            [&self.x, &self.y].map(|axis| axis.scale.name().map(|name| format!("({name})")));
        let x_label = x_scale.map_or(self.x.label.clone(), |scale| format!("{} {scale}", self.x.label));
        parts.push(text(centre, bottom + 35.0, &x_label, 12, TextAnchor::Middle, None));
        let upright = |x: f64, label: &str, size| {
            text(x, top.midpoint(bottom), label, size, TextAnchor::Middle, Some(-90.0))
        };
        let beside_ticks = LEFT - TICK - 9.0 - y_ticks.iter().map(Tick::width).fold(0.0, f64::max);
        let line = if y_scale.is_some() { 14.0 } else { 0.0 };
        parts.push(upright(beside_ticks - line, &self.y.label, 12));
        parts.extend(y_scale.map(|scale| upright(beside_ticks, &scale, 11)));
        parts
    }
}

fn text(x: f64, y: f64, content: &str, size: u32, anchor: TextAnchor, rotate: Option<f64>) -> Primitive {
    Primitive::Text { x, y, content: content.into(), size, anchor, rotate, bold: false, color: None }
}

fn segment((x1, y1): (f64, f64), (x2, y2): (f64, f64), colour: &str, stroke_width: f64) -> Primitive {
    Primitive::Line { x1, y1, x2, y2, stroke: colour.into(), stroke_width, stroke_dasharray: None }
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
    width: f64,
    /// Of each row.
    heights: Vec<f64>,
    panels: Vec<Panel>,
    legend: Vec<LegendEntry>,
}

impl Sheet {
    /// `cell` is the width and height of one panel, in pixels.
    pub fn new(title: &str, columns: usize, cell: (f64, f64), panels: Vec<Panel>) -> Self {
        let heights = vec![cell.1; panels.len().div_ceil(columns)];
        Self { title: title.into(), columns, width: cell.0, heights, panels, legend: Vec::new() }
    }

    pub fn row_height(mut self, row: usize, height: f64) -> Self {
        self.heights[row] = height;
        self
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

    /// As `series_keys`, for series that have numbers of their own.
    pub fn method_keys(self, methods: &[(&str, usize)]) -> Self {
        methods
            .iter()
            .fold(self, |sheet, &(label, series)| sheet.key(label, COLOURS[series], Key::Marker(series)))
    }

    pub fn level_key(self) -> Self {
        self.key(&format!("level {LEVEL}"), RED, Key::Dashed)
    }

    pub fn svg(self) -> String {
        let frame = |(k, panel): (usize, &Panel)| panel.frame(self.width, self.heights[k / self.columns]);
        let frames: Vec<_> = self.panels.iter().enumerate().map(frame).collect();
        let mut figure = Figure::new(self.heights.len(), self.columns)
            .with_title(self.title)
            .with_title_size(15)
            .with_cell_size(self.width, self.heights[0])
            .with_spacing(2.0)
            .with_layouts(self.panels.iter().map(Panel::layout).collect())
            .with_plots(self.panels.into_iter().map(|panel| panel.plots).collect());
        for (row, &height) in self.heights.iter().enumerate() {
            figure = figure.with_row_height(row, height);
        }
        if !self.legend.is_empty() {
            figure = figure.with_shared_legend().with_shared_legend_entries(self.legend);
        }
        let mut scene = figure.render();
        // Kuva moves each panel to its place as a group, and its frame goes to the same place.
        let places: Vec<String> = (scene.elements.iter())
            .filter_map(|element| match element {
                Primitive::GroupStart { transform, .. } => transform.clone(),
                _ => None,
            })
            .collect();
        for (place, frame) in places.into_iter().zip(frames) {
            scene.add(Primitive::GroupStart { transform: Some(place), title: None, extra_attrs: None });
            scene.elements.extend(frame);
            scene.add(Primitive::GroupEnd);
        }
        SvgBackend::default().render_scene(&scene)
    }
}
