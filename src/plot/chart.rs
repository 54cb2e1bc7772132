//! A chart's panels: one below the other, or side by side if each has a title.

use super::axes::{self, BESIDE, Names};
use super::font::width;
use super::ruler::{Ruler, even};
use super::scene::{Anchor, BAND, IDEAL, Paint, Point, WHITE};
use super::series::{self, Frame, keys, reach};
use super::sheet::{Key, LABEL, LEADING, MARGIN, SMALL, Sheet, Table, fitted, lines};
use crate::diagram::{Chart, Mark, Panel, Scale, Series};

/// Right of the panels, for half of the last tick's label; and between them.
const RIGHT: f64 = 16.0;
const BETWEEN: f64 = 18.0;
/// Between the columns of a grid, for the labels of two ticks.
const GUTTER: f64 = 24.0;
/// No panel of a grid is narrower, with its share of the margins: among a few, and among more.
const NARROWEST: [f64; 2] = [170.0, 140.0];
const FEW: usize = 6;
/// On average, no panel is lower.
pub(super) const LOWEST: f64 = 95.0;
/// Around a table in a panel.
const PADDING: f64 = 6.0;
/// A logarithmic axis of counts starts this many decades below 1, so that one row has a bar.
const BELOW_ONE: f64 = 0.5;

fn horizontal(chart: &Chart) -> Ruler {
    let scale = chart.x.scale;
    if !chart.x.names.is_empty() {
        return Ruler::over(Scale::Linear, [-0.5, chart.x.names.len() as f64 - 0.5].into_iter());
    }
    let all = || chart.panels.iter().flat_map(|panel| &panel.series);
    // The bars of lower panels only count what the main one shows.
    let leads = all().next().is_some_and(|series| series.mark == Mark::Bars);
    let places = all().flat_map(|series| {
        let reach = reach(series, scale).filter(|_| leads).unwrap_or(0.0);
        series.x.iter().flat_map(move |&x| [even(scale, x) - reach, even(scale, x) + reach])
    });
    let ruler = Ruler::over(scale, places);
    // Rounding would leave an empty stretch before the first date or count.
    if scale == Scale::Dates || leads { ruler } else { ruler.rounded(7.0) }
}

/// Of panels that share it.
fn vertical(panels: &[Panel], is_low: bool) -> Ruler {
    let scale = panels[0].y.scale;
    let all = || panels.iter().flat_map(|panel| &panel.series);
    let heights = all().flat_map(|series| series.y.iter().chain(&series.low)).map(|&y| even(scale, y));
    match (all().any(|series| series.mark == Mark::Bars), scale) {
        (true, Scale::Logarithmic) => Ruler::over(scale, heights.chain([-BELOW_ONE])),
        (_, Scale::Mirrored) => Ruler::over(scale, heights.flat_map(|y| [y, -y])).rounded(6.0),
        (has_bars, _) => {
            let ruler = Ruler::over(scale, heights.chain(has_bars.then_some(0.0)));
            // The horizontal axis would hide a level line of reference.
            let is_hidden = |series: &Series| {
                !is_low && series.mark == Mark::Ideal && series.y.iter().all(|&y| ruler.share(y) < 0.01)
            };
            let ruler = if all().any(is_hidden) { ruler.lowered() } else { ruler };
            ruler.rounded(if is_low { 3.0 } else { 7.0 })
        }
    }
}

fn legend(sheet: &mut Sheet, chart: &Chart) {
    let mut entries: Vec<(Key, &str)> = Vec::new();
    for (series, key) in chart.panels.iter().flat_map(keys).filter(|(series, _)| !series.name.is_empty()) {
        match entries.iter_mut().find(|entry| entry.1 == series.name) {
            // One key stands for the bands of all models.
            Some(entry)
                if series.mark == Mark::Band && matches!(entry.0, Key::Block(_)) && entry.0 != key =>
            {
                entry.0 = Key::Block(Paint::Veil(IDEAL));
            }
            Some(_) => {}
            None => entries.push((key, &series.name)),
        }
    }
    sheet.legend(&entries);
}

/// Where a panel of this height can start, beside its ticks and a label that has so much `room`.
fn left_edge(panel: &Panel, y: Ruler, height: f64, room: f64) -> f64 {
    let ticks = y.ticks(height, true).iter().map(|tick| width(&tick.1, SMALL)).fold(0.0, f64::max);
    MARGIN + axes::upright(&panel.y.label, room).len() as f64 * LEADING * LABEL + 4.0 + ticks + BESIDE
}

fn fill(sheet: &mut Sheet, frame: &Frame, chart: &Chart, panel: &Panel) {
    keys(panel).for_each(|series| series::draw(sheet, frame, chart.x.scale, series));
}

/// The top left corner of a box in the panel's upper left or lower right, if it covers nothing there.
fn free_corner(frame: &Frame, panel: &Panel, [width, height]: [f64; 2]) -> Option<Point> {
    /// Places that are tried between two points of a line.
    const STEPS: u32 = 16;
    let is_free = |&(left, top): &Point| {
        let covers = |[x, high, low]: [f64; 3]| {
            (left - 3.0..left + width + 3.0).contains(&x) && high < top + height + 3.0 && low > top - 3.0
        };
        panel.series.iter().all(|series| {
            let lows = if series.low.is_empty() { &series.y } else { &series.low };
            let both = frame.points(series, &series.y).into_iter().zip(frame.points(series, lows));
            let spans: Vec<[f64; 3]> = both.map(|(high, low)| [high.0, high.1, low.1]).collect();
            let is_joined = matches!(series.mark, Mark::Line | Mark::Rival | Mark::Ideal | Mark::Band);
            let between = spans.windows(2).filter(|_| is_joined).flat_map(|pair| {
                let at = |share: f64| [0, 1, 2].map(|k| pair[0][k] + share * (pair[1][k] - pair[0][k]));
                (0..STEPS).map(move |step| at(f64::from(step) / f64::from(STEPS)))
            });
            !spans.iter().copied().chain(between).any(covers)
        })
    };
    let corners = [
        (frame.across[0] + PADDING, frame.down[0]),
        (frame.across[1] - width, frame.down[1] - PADDING - height),
    ];
    corners.into_iter().find(is_free).filter(|_| width + PADDING < frame.width() && height < frame.height())
}

/// Gives the first panel's frame.
fn stacked(sheet: &mut Sheet, chart: &Chart, x: Ruler) -> Option<Frame> {
    let room = sheet.room();
    let height = |k: usize| match (k, chart.key.as_str()) {
        (_, "pit") => 0.36 * room,
        (0, _) => 0.7 * room,
        _ if chart.panels[k].y.scale == Scale::Mirrored => 0.21 * room,
        _ => 0.17 * room,
    };
    let rulers: Vec<(Ruler, f64)> = (0..chart.panels.len())
        .map(|k| (vertical(&chart.panels[k..=k], height(k) < 0.3 * room), sheet.stretch * height(k)))
        .collect();
    let edges =
        chart.panels.iter().zip(&rulers).map(|(panel, &(y, height))| left_edge(panel, y, height, height));
    let across = [edges.fold(0.0, f64::max), sheet.scene.width - RIGHT];
    let names = Names::new(&chart.x.names, across);
    let mut first = None;
    for (k, (panel, (y, height))) in chart.panels.iter().zip(rulers).enumerate() {
        sheet.reserve(if k == 0 { MARGIN } else { BETWEEN });
        let top = sheet.reserve(height);
        let frame = Frame { across, down: [top, top + height], x, y };
        first.get_or_insert(frame);
        axes::draw(sheet, &frame, (k + 1 == chart.panels.len()).then_some(&names), true);
        axes::label(sheet, &panel.y.label, frame.down);
        fill(sheet, &frame, chart, panel);
    }
    sheet.reserve(names.height());
    first
}

/// The columns and the rows of a grid on a sheet of this width. Its rows are about equally full.
fn shape(count: usize, width: f64) -> [usize; 2] {
    let most = (((width - 2.0 * MARGIN) / NARROWEST[usize::from(count > FEW)]) as usize).max(2);
    let columns = count.div_ceil(count.div_ceil(most));
    [columns, count.div_ceil(columns)]
}

/// The least height of all its panels together, in pixels, at which they can be read.
pub(super) fn lowest(chart: &Chart, width: f64) -> f64 {
    let rows = if chart.is_grid() { shape(chart.panels.len(), width)[1] } else { chart.panels.len() };
    LOWEST * rows as f64
}

/// Gives the frame around all panels.
fn side_by_side(sheet: &mut Sheet, chart: &Chart, x: Ruler) -> Option<Frame> {
    let [columns, rows] = shape(chart.panels.len(), sheet.scene.width);
    let height = sheet.stretch * 0.72 * sheet.room() / columns as f64;
    let y = vertical(&chart.panels, false);
    let left = left_edge(&chart.panels[0], y, height, height * rows as f64);
    let pitch = (sheet.scene.width - RIGHT - left + GUTTER) / columns as f64;
    let span = |column: usize| [left + column as f64 * pitch, left + (column + 1) as f64 * pitch - GUTTER];
    let names = Names::new(&chart.x.names, span(0));
    let mut down = [f64::MAX, 0.0];
    for row in chart.panels.chunks(columns) {
        let titles = sheet.reserve(LEADING * LABEL + MARGIN + 2.0) + LABEL + 3.0;
        let top = sheet.reserve(height);
        for (column, panel) in row.iter().enumerate() {
            let frame = Frame { across: span(column), down: [top, top + height], x, y };
            let title = fitted(&panel.title, LABEL, pitch - 4.0);
            sheet.text(((frame.across[0] + frame.across[1]) / 2.0, titles), &title, LABEL, Anchor::Middle);
            axes::draw(sheet, &frame, Some(&names), column == 0);
            fill(sheet, &frame, chart, panel);
        }
        sheet.reserve(names.height());
        down = [down[0].min(top), top + height];
    }
    axes::label(sheet, &chart.panels[0].y.label, down);
    Some(Frame { across: [left, sheet.scene.width - RIGHT], down, x, y })
}

/// Whether all of it found room. Its table goes into the main panel if `is_boxed`, and else below.
pub(super) fn draw(sheet: &mut Sheet, chart: &Chart, is_boxed: bool) -> bool {
    legend(sheet, chart);
    let x = horizontal(chart);
    let frame = if chart.is_grid() { side_by_side(sheet, chart, x) } else { stacked(sheet, chart, x) };
    let Some(frame) = frame else { return true };
    let middle = (frame.across[0] + frame.across[1]) / 2.0;
    for line in lines(&chart.x.label, LABEL, frame.width() + RIGHT, 2) {
        let top = sheet.reserve(LEADING * LABEL);
        sheet.text((middle, top + LABEL), &line, LABEL, Anchor::Middle);
    }
    sheet.reserve(4.0);
    if chart.table.is_empty() {
        return true;
    }
    let table = Table::new(&chart.table, sheet.room() - 2.0 * PADDING);
    let [width, height] = table.size().map(|side| side + 2.0 * PADDING);
    let corner = match is_boxed {
        true => free_corner(&frame, &chart.panels[0], [width, height]).filter(|_| !chart.is_grid()),
        false => Some(((sheet.scene.width - width) / 2.0, sheet.reserve(height + PADDING) + 2.0)),
    };
    let Some((left, top)) = corner else { return false };
    for paint in [Paint::Fill(WHITE), Paint::Stroke(BAND, 1.0)] {
        sheet.rectangle([left, left + width], [top, top + height], paint);
    }
    table.draw(sheet, (left + PADDING, top + PADDING - 1.0));
    width <= sheet.room() + 1e-6
}
