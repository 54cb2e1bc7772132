//! Lines, bands, bars and points over one axis.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::number::Short;
use crate::base::text::{aligned, one_line};

/// In seconds.
pub(crate) const DAY: f64 = 86_400.0;

pub(crate) const PREDICTED: &str = "Predicted probability";
pub(crate) const OBSERVED: &str = "Observed frequency";
pub(crate) const INTERVAL: &str = "95% interval";
pub(crate) const CALIBRATED: &str = "95% if calibrated";

/// A diagram that describes itself, so that one routine draws them all.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Chart {
    /// Which diagram it is, such as `spline` or `rootogram`.
    pub key: String,
    /// How to read it.
    pub caption: String,
    /// The horizontal axis, which the panels share.
    pub x: Axis,
    /// From the top, and the first is the main one. If they have titles they are equals, and lie side by side.
    pub panels: Vec<Panel>,
    /// Rows of text for a box in the picture, such as the slope with its interval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub table: Vec<Vec<String>>,
}

/// One axis of a [`Chart`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Axis {
    /// What it shows.
    pub label: String,
    /// How values are placed on it.
    pub scale: Scale,
    /// If there are any, the places 0, 1, … stand for these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
}

/// How values are placed on an [`Axis`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scale {
    /// Evenly.
    Linear,
    /// By their logarithm. Those of 0 or less lie on the edge.
    Logarithmic,
    /// By their square root.
    Root,
    /// Evenly, and they are seconds since 1970.
    Dates,
    /// At −∛(1 − p), which spreads out probabilities near 1.
    Stretched,
    /// Evenly, and those below 0 stand for their size.
    Mirrored,
}

/// One panel of a [`Chart`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Panel {
    /// The class, subgroup or range of the predictions that it shows, if there is a panel for each.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// The vertical axis.
    pub y: Axis,
    /// From the back to the front.
    pub series: Vec<Series>,
}

/// Points of one meaning. All numbers are finite.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Series {
    /// For the legend; empty if the axis says it all.
    pub name: String,
    /// How to draw them.
    pub mark: Mark,
    /// Their places.
    pub x: Vec<f64>,
    /// Their heights; the upper edge of a band.
    pub y: Vec<f64>,
    /// The lower edge of a band.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub low: Vec<f64>,
    /// Series with the same number share a colour. Ranges that have one are the intervals of its points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub colour: Option<usize>,
}

/// How a [`Series`] is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mark {
    /// What was observed, as a line.
    Line,
    /// A second line, to compare with.
    Rival,
    /// A line of reference.
    Ideal,
    /// The area from `low` to `y`.
    Band,
    /// At each place alone, the stretch from `low` to `y`.
    Ranges,
    /// Bars of equal width.
    Bars,
    /// Single points.
    Points,
    /// Points that deserve attention.
    Alerts,
}

impl Axis {
    pub(crate) fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale, names: Vec::new() }
    }
}

impl Series {
    pub(crate) fn new(name: &str, mark: Mark, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (x, y) = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).unzip();
        Self { name: name.into(), mark, x, y, low: Vec::new(), colour: None }
    }

    /// From each place with its two edges.
    pub(crate) fn band(name: &str, points: impl IntoIterator<Item = [f64; 3]>) -> Self {
        let points: Vec<[f64; 3]> =
            points.into_iter().filter(|point| point.iter().all(|v| v.is_finite())).collect();
        let [x, low, y] = [0, 1, 2].map(|k| points.iter().map(|point| point[k]).collect());
        Self { name: name.into(), mark: Mark::Band, x, y, low, colour: None }
    }

    pub(crate) fn ranges(name: &str, points: impl IntoIterator<Item = [f64; 3]>) -> Self {
        Self { mark: Mark::Ranges, ..Self::band(name, points) }
    }

    pub(crate) fn coloured(self, colour: usize) -> Self {
        Self { colour: Some(colour), ..self }
    }
}

impl Chart {
    pub(crate) fn new(key: &str, caption: impl Into<String>, x: Axis) -> Self {
        Self { key: key.into(), caption: caption.into(), x, panels: Vec::new(), table: Vec::new() }
    }

    pub(crate) fn panel(mut self, y: Axis, mut series: Vec<Series>) -> Self {
        series.retain(|each| !each.x.is_empty());
        self.panels.push(Panel { title: String::new(), y, series });
        self
    }

    pub(crate) fn is_grid(&self) -> bool {
        self.panels.iter().any(|panel| !panel.title.is_empty())
    }
}

impl Scale {
    /// A value as its axis names it. Dates have their time only if `is_close`.
    pub(crate) fn in_words(self, value: f64, is_close: bool) -> String {
        match jiff::Timestamp::from_second(value as i64) {
            Ok(time) if self == Self::Dates => {
                time.strftime(if is_close { "%m-%d %H:%M" } else { "%Y-%m-%d" }).to_string()
            }
            _ => Short::new(value).to_string(),
        }
    }
}

/// Rising values, each in as few digits as tell it from its neighbours. One that was rounded to be read stays.
pub(crate) fn shortened(values: &[f64]) -> Vec<f64> {
    const READABLE: usize = 6;
    let rounded = |value: f64, digits: usize| format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let short = |(k, &value): (usize, &f64)| {
        let near = &values[k.saturating_sub(1)..values.len().min(k + 2)];
        let tells = |&digits: &usize| {
            near.iter().all(|&other| other == value || rounded(other, digits) != rounded(value, digits))
        };
        let digits =
            (3..16).find(tells).filter(|_| rounded(value, READABLE) != value && value.fract() != 0.0);
        digits.map_or(value, |digits| rounded(value, digits))
    };
    values.iter().enumerate().map(short).collect()
}

/// A heading, and cells by their panel in a grid and their place.
type Column = (String, Vec<((usize, f64), String)>);

impl Chart {
    /// Points that stand out share the column of the other points. A line that only joins points has none.
    fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<Column> = Vec::new();
        for (k, panel) in self.panels.iter().enumerate() {
            let part = if self.is_grid() { k } else { 0 };
            let points = panel.series.iter().find(|series| series.mark == Mark::Points);
            let has_bars = panel.series.iter().any(|series| series.mark == Mark::Bars);
            let is_listed = |series: &&Series| match series.mark {
                Mark::Ideal => false,
                Mark::Alerts => !has_bars,
                _ => !series.name.is_empty() || series.colour.is_none(),
            };
            for series in panel.series.iter().filter(is_listed) {
                let cell = |(k, (&x, &y)): (usize, (&f64, &f64))| {
                    let low =
                        series.low.get(k).map_or(String::new(), |&low| format!("{} to ", Short::new(low)));
                    let y = if panel.y.scale == Scale::Mirrored { y.abs() } else { y };
                    let flag = if series.mark == Mark::Alerts { " *" } else { "" };
                    let x = if self.x.names.is_empty() { x } else { x.round().abs() };
                    ((part, x), format!("{low}{}{flag}", Short::new(y)))
                };
                let cells = series.x.iter().zip(&series.y).enumerate().map(cell);
                let head = match series.mark {
                    Mark::Alerts => points.map_or("observed", |points| &points.name),
                    _ if series.name.is_empty() => &panel.y.label,
                    _ => &series.name,
                };
                let is_shared = self.is_grid() || series.mark == Mark::Alerts;
                match columns.iter_mut().find(|column| is_shared && column.0 == head) {
                    Some(column) => column.1.extend(cells),
                    None => columns.push((head.into(), cells.collect())),
                }
            }
        }
        columns
    }
}

impl fmt::Display for Chart {
    /// One table, with a row for each place.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.caption)?;
        self.panels.iter().take(1).try_for_each(|panel| write!(f, "\n{}", one_line(&panel.y.label)))?;
        let columns = self.columns();
        let mut places: Vec<(usize, f64)> =
            columns.iter().flat_map(|column| &column.1).map(|cell| cell.0).collect();
        places.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        places.dedup();
        let is_close = places.windows(2).any(|pair| (pair[1].1 - pair[0].1).abs() < DAY);
        let short = shortened(&places.iter().map(|place| place.1).collect::<Vec<_>>());
        let name = |(&(_, x), short): (&(usize, f64), f64)| match self.x.names.get(x as usize) {
            Some(name) => name.clone(),
            None if self.x.scale == Scale::Dates => self.x.scale.in_words(x, is_close),
            None => Short::precise(short).to_string(),
        };
        let titles =
            [String::new()].into_iter().chain(places.iter().map(|place| self.panels[place.0].title.clone()));
        let mut table = Vec::from_iter(self.is_grid().then(|| titles.collect()));
        table.push([self.x.label.clone()].into_iter().chain(places.iter().zip(short).map(name)).collect());
        for (head, cells) in columns {
            let mut column = vec![String::new(); places.len() + 1];
            column[0] = head;
            cells
                .into_iter()
                .for_each(|(at, cell)| column[1 + places.partition_point(|&place| place < at)] = cell);
            table.push(column);
        }
        write!(f, "\n{}", aligned(table))?;
        let mut all = self.panels.iter().flat_map(|panel| &panel.series);
        all.find(|series| series.mark == Mark::Alerts)
            .iter()
            .try_for_each(|alerts| write!(f, "\n* {}", alerts.name))?;
        let cells = |k: usize| self.table.iter().map(|row| row.get(k).cloned().unwrap_or_default()).collect();
        self.table
            .first()
            .map_or(Ok(()), |row| write!(f, "\n{}", aligned((0..row.len()).map(cells).collect())))
    }
}
