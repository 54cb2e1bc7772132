//! Calibrant's reliability diagrams as panels, laid out as on the talk's slides.

use calibrant::diagram::{Reliability, ReliabilityBin};

use super::figure::{BLACK, BLUE, GREY, Key, Panel, SKY, Scale, Sheet};

/// On the stretched scale, where bins crowd against 1, this leaves room for a marker.
const END: f64 = 1.000_01;

/// What a diagram shows upwards.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Frequency,
    Deviation,
}

impl Form {
    fn height(self, bin: &ReliabilityBin, share: f64) -> f64 {
        if self == Self::Deviation { share - bin.mean_prediction } else { share }
    }

    /// Empty axes for predictions from `least` on, with the ideal.
    pub fn axes(self, title: &str, x_label: &str, scale: Scale, least: f64) -> Panel {
        let y_label = if self == Self::Deviation { "observed − predicted" } else { "observed frequency" };
        let panel = Panel::new(title, x_label, y_label).scales(scale, Scale::Linear).x_limits(least, END);
        match self {
            Self::Frequency => panel.y_limits(0.0, 1.02).dashed(&[(0.0, 0.0), (1.0, 1.0)], BLACK),
            Self::Deviation => panel.horizontal(0.0, BLACK),
        }
    }

    pub fn bars(self, panel: Panel, diagram: &Reliability) -> Panel {
        diagram.bins.iter().fold(panel, |panel, bin| {
            let range = bin.calibrated_range;
            panel.column(bin.mean_prediction, self.height(bin, range.low), self.height(bin, range.high), GREY)
        })
    }

    pub fn curve(self, panel: Panel, diagram: &Reliability) -> Panel {
        let point = |bin: &ReliabilityBin| (bin.mean_prediction, self.height(bin, bin.frequency));
        panel.series(&diagram.bins.iter().map(point).collect::<Vec<_>>(), 0)
    }
}

/// Diagrams of confidence in the deviation form, side by side and each above its bins' counts.
/// Each comes with its title and its scale. No confidence is below `least`.
pub fn of_confidence(title: &str, least: f64, diagrams: &[(&str, Scale, &Reliability)]) -> Sheet {
    let form = Form::Deviation;
    let above = diagrams.iter().map(|&(title, scale, diagram)| {
        form.curve(form.bars(form.axes(title, "confidence", scale, least), diagram), diagram)
    });
    let below = diagrams.iter().map(|&(_, scale, diagram)| {
        let panel = Panel::new("", "confidence", "rows").scales(scale, Scale::Linear).x_limits(least, END);
        let count = |panel: Panel, bin: &ReliabilityBin| {
            panel.column(bin.mean_prediction, 0.0, bin.count as f64, SKY)
        };
        diagram.bins.iter().fold(panel, count)
    });
    let sheet = Sheet::new(title, diagrams.len(), (420.0, 300.0), above.chain(below).collect());
    keys(sheet.row_height(1, 130.0)).key("rows in the bin", SKY, Key::Fill)
}

pub fn keys(sheet: Sheet) -> Sheet {
    sheet.key("observed", BLUE, Key::Marker(0)).key("ideal", BLACK, Key::Dashed).key(
        "95% if calibrated",
        GREY,
        Key::Fill,
    )
}
