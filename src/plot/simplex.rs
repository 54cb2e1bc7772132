use kuva::render::render::TextAnchor;

use super::panel::{ALERT, FILL, IDEAL, Key, Sheet, WIDTH};
use crate::base::number::percent;
use crate::diagram::Simplex;

const SIDE: f64 = 420.0;

/// From near white to blue. The square root keeps small bins visible beside a dominant one.
fn shade(share: f64) -> String {
    let channel = |light: f64, dark: f64| (light + (dark - light) * share.sqrt()) as u8;
    format!("#{:02x}{:02x}{:02x}", channel(240.0, 86.0), channel(246.0, 160.0), channel(251.0, 210.0))
}

fn arrow(sheet: &mut Sheet, from: (f64, f64), to: (f64, f64), width: f64) {
    let length = (to.0 - from.0).hypot(to.1 - from.1);
    if length > 2.0 {
        let (along, head) =
            (((to.0 - from.0) / length, (to.1 - from.1) / length), (4.0 + 2.5 * width).min(length));
        let base = (to.0 - head * along.0, to.1 - head * along.1);
        let wing = |side: f64| (base.0 + side * head * along.1, base.1 - side * head * along.0);
        sheet.stroke(from, base, ALERT, width, false);
        sheet.polygon(&[to, wing(0.38), wing(-0.38)], ALERT, ALERT);
    }
    sheet.dot(from, 1.5 + 0.6 * width, "#222222");
}

pub(super) fn draw(sheet: &mut Sheet, diagram: &Simplex) {
    sheet.legend(&[
        (Key::Dot("#222222"), "mean prediction"),
        (Key::Line(ALERT, false), "arrow to observed"),
        (Key::Block(FILL), "share of rows"),
    ]);
    let height = SIDE * 3f64.sqrt() / 2.0;
    let (left, bottom) = ((WIDTH - SIDE) / 2.0, sheet.reserve(height + 62.0) + 32.0 + height);
    let place = |p: [f64; 3]| (left + SIDE * (p[1] + p[2] / 2.0), bottom - height * p[2]);
    let corners = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(place);
    let most = diagram.bins.iter().map(|bin| bin.count).max().unwrap_or(1).max(1) as f64;
    for bin in &diagram.bins {
        let share = bin.count as f64 / most;
        match bin.corners {
            Some(corners) => sheet.polygon(&corners.map(place), &shade(share), "#b5c7d3"),
            None => sheet.dot(place(bin.mean_prediction), 4.0 + 6.0 * share.sqrt(), FILL),
        }
    }
    (0..3).for_each(|k| sheet.stroke(corners[k], corners[(k + 1) % 3], IDEAL, 1.2, false));
    for bin in &diagram.bins {
        arrow(
            sheet,
            place(bin.mean_prediction),
            place(bin.frequency),
            0.5 + 2.0 * (bin.count as f64 / most).sqrt(),
        );
    }
    sheet.label(left - 14.0, bottom + 20.0, &diagram.classes[0], TextAnchor::Start);
    sheet.label(left + SIDE + 14.0, bottom + 20.0, &diagram.classes[1], TextAnchor::End);
    sheet.label(WIDTH / 2.0, bottom - height - 10.0, &diagram.classes[2], TextAnchor::Middle);
    let total = diagram.bins.iter().map(|bin| bin.count as f64).sum::<f64>().max(1.0);
    sheet.note(&format!("{}; the fullest holds {} of the rows", diagram.binning, percent(most / total)));
    sheet.note("Thin arrows rest on few rows, and are long by chance");
}
