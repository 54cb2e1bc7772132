use std::sync::Arc;

use kuva::plot::BandPlot;
use kuva::render::layout::{Layout, TickFormat};
use kuva::render::plots::Plot as Series;

use super::panel::{ALERT, BAND, FILL, IDEAL, Key, OBSERVED, Sheet, axes, line, step};
use crate::base::number::Short;
use crate::diagram::{Reliability, ReliabilityBin};

/// Labels a stretched axis with the probabilities that its ticks stand for.
fn stretched_ticks() -> TickFormat {
    TickFormat::Custom(Arc::new(|place| {
        let rest = (1.0 - place).powi(3);
        let decimals =
            if (1e-9..1.0 - 1e-9).contains(&rest) { (-rest.log10()).ceil().max(2.0) as usize } else { 0 };
        format!("{:.decimals$}", (1.0 - rest).abs())
    }))
}

pub(super) fn draw(sheet: &mut Sheet, diagram: &Reliability, deviation: bool, stretched: bool) {
    let bins = &diagram.bins;
    let ends = bins.iter().flat_map(|bin| [bin.mean_prediction, bin.frequency, bin.calibrated_range.high]);
    let (least, largest) = ends
        .filter(|&end| end > 0.0)
        .fold((1.0, 1e-6), |(least, largest), end| (end.min(least), end.max(largest)));
    // The decade at which logarithmic axes start. A frequency of 0 lies there too.
    let first = (!stretched && !deviation && diagram.spans_decades()).then(|| least.log10().floor());
    let across = |p: f64| match first {
        Some(first) => (p.log10() - first).max(0.0),
        None if stretched => 1.0 - (1.0 - p).cbrt(),
        None => p,
    };
    let custom_ticks = || match first {
        Some(first) => {
            Some(TickFormat::Custom(Arc::new(move |place| Short::new(10f64.powf(place + first)).to_string())))
        }
        None => stretched.then(stretched_ticks),
    };
    let up = |bin: &ReliabilityBin, share: f64| {
        if deviation { share - bin.mean_prediction } else { across(share) }
    };
    let heights = || {
        bins.iter().flat_map(|bin| {
            [bin.frequency, bin.calibrated_range.low, bin.calibrated_range.high].map(|share| up(bin, share))
        })
    };

    // Rare events would crowd into a corner of the unit square.
    let x_step = match first {
        Some(_) => step(across(largest), 7.0).max(1.0),
        None if stretched || largest > 0.5 => 0.2,
        None => step(largest, 5.0),
    };
    let is_whole = first.is_none() && (stretched || largest > 0.5);
    let right = if is_whole { 1.0 } else { (across(largest) / x_step).ceil() * x_step };
    let (y_range, y_step) = if deviation {
        let (low, high) = (heights().fold(-1e-6, f64::min), heights().fold(1e-6, f64::max));
        let y_step = step(high - low, 6.0);
        (((low / y_step - 0.1).floor() * y_step, (high / y_step + 0.1).ceil() * y_step), y_step)
    } else {
        ((0.0, right), x_step)
    };
    let horizontal = |layout: Layout| {
        custom_ticks().into_iter().fold(layout, Layout::with_x_tick_format).with_x_tick_step(x_step)
    };

    let is_inside = |bin: &ReliabilityBin| {
        (bin.calibrated_range.low..=bin.calibrated_range.high).contains(&bin.frequency)
    };
    let mut keys = vec![
        (Key::Dot(OBSERVED), "observed"),
        (Key::Line(IDEAL, true), "ideal"),
        (Key::Block(BAND), "95% if calibrated"),
    ];
    keys.extend((!bins.iter().all(is_inside)).then_some((Key::Diamond(ALERT), "outside")));
    sheet.legend(&keys);

    let place = |bin: &ReliabilityBin| across(bin.mean_prediction);
    let half_width = right * (0.16 / bins.len() as f64).clamp(0.0015, 0.008);
    // Not lines, whose ends the raster backend would round and so lengthen.
    let column = |bin: &ReliabilityBin, low: f64, high: f64, colour: &str| {
        let sides = [place(bin) - half_width, place(bin) + half_width];
        Series::Band(BandPlot::new(sides, [low; 2], [high; 2]).with_color(colour).with_opacity(1.0))
    };
    let bar = |bin: &ReliabilityBin| {
        column(bin, up(bin, bin.calibrated_range.low), up(bin, bin.calibrated_range.high), BAND)
    };
    let ideal = line([(0.0, 0.0), (right, if deviation { 0.0 } else { right })], IDEAL, 1.0).with_dashed();
    let curve = line(bins.iter().map(|bin| (place(bin), up(bin, bin.frequency))), OBSERVED, 1.4);
    let series = bins.iter().map(bar).chain([ideal, curve].map(Series::Line)).collect();
    let label = if deviation { "Observed − predicted" } else { "Observed frequency" };
    let mut layout = horizontal(axes((0.0, right), y_range, "", label)).with_y_tick_step(y_step);
    if let Some(ticks) = custom_ticks().filter(|_| !deviation) {
        layout = layout.with_y_tick_format(ticks);
    }
    let to_sheet = sheet.panel(series, layout, if deviation { 290.0 } else { 350.0 });
    for bin in bins {
        let point = to_sheet(place(bin), up(bin, bin.frequency));
        if is_inside(bin) { sheet.dot(point, 3.5, OBSERVED) } else { sheet.diamond(point, ALERT) }
    }

    // Counts often span decades, and a bin of three rows must not look empty.
    let (fewest, most) =
        bins.iter().fold((usize::MAX, 1), |(fewest, most), bin| (bin.count.min(fewest), bin.count.max(most)));
    let is_logarithmic = most > 30 * fewest.min(most);
    let height = |count: usize| if is_logarithmic { (count as f64).log10() + 1.0 } else { count as f64 };
    let count_step = step(height(most), 3.0).max(1.0);
    let counts = bins.iter().map(|bin| column(bin, 0.0, height(bin.count), FILL)).collect();
    let x_label = match first {
        Some(_) => "Predicted probability (log axes; 0 lies on the edge)",
        None if stretched => "Predicted probability (stretched near 1)",
        None => "Predicted probability",
    };
    let ticks = TickFormat::Custom(Arc::new(move |value| match value {
        value if is_logarithmic && value > 0.5 => rows_in_short(10f64.powf(value - 1.0)),
        value => rows_in_short(value),
    }));
    let layout = horizontal(axes(
        (0.0, right),
        (0.0, (height(most) / count_step).ceil() * count_step),
        x_label,
        if is_logarithmic { "Rows (log)" } else { "Rows" },
    ));
    let _ = sheet.panel(counts, layout.with_y_tick_step(count_step).with_y_tick_format(ticks), 125.0);
    sheet.note(&diagram.binning);
}

/// Longer ticks would run into the axis's label.
fn rows_in_short(rows: f64) -> String {
    match rows.round() {
        rows @ 1e6.. => format!("{}M", rows / 1e6),
        rows @ 1e5.. => format!("{}k", rows / 1e3),
        rows => rows.to_string(),
    }
}
