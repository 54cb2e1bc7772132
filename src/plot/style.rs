//! Other ways to show a curve that ideally follows the diagonal.

use crate::diagram::{Axis, Chart, Mark, PREDICTED, Panel, Scale};

fn has_diagonal(panel: &Panel) -> bool {
    let mut ideals = panel.series.iter().filter(|series| series.mark == Mark::Ideal);
    ideals.any(|ideal| ideal.x == ideal.y && ideal.x.first() != ideal.x.last())
}

impl Chart {
    pub(super) fn has_diagonal(&self) -> bool {
        self.panels.iter().any(has_diagonal)
    }

    pub(super) fn is_of_probabilities(&self) -> bool {
        self.has_diagonal() && self.x.label == PREDICTED
    }

    pub(super) fn stretched(mut self) -> Self {
        self.x = Axis::new(format!("{PREDICTED} (stretched near 1)"), Scale::Stretched);
        for panel in self.panels.iter_mut().filter(|panel| has_diagonal(panel)) {
            panel.y.scale = Scale::Stretched;
        }
        self
    }

    pub(super) fn deviation(mut self) -> Self {
        for panel in self.panels.iter_mut().filter(|panel| has_diagonal(panel)) {
            panel.y = Axis::new("Observed − predicted", Scale::Linear);
            for series in &mut panel.series {
                let heights = series.y.iter_mut().zip(&series.x).chain(series.low.iter_mut().zip(&series.x));
                heights.for_each(|(height, x)| *height -= x);
            }
        }
        self
    }
}
