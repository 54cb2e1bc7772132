//! Draws [diagrams](crate::diagram) as SVG, PNG and PDF, and the [report](crate::Report::html) as a page.
//! Needs the `plot` feature. Only a script that DejaVu Sans lacks needs a font from the system.
//!
//! ```
//! use calibrant::{diagram::Reliability, plot::Plot, prelude::*};
//!
//! let predictions = (0..200).map(|i| Bernoulli::new(f64::from(i) / 200.0).unwrap());
//! let data = Dataset::simulate(predictions, &mut Generator::new(1))?;
//! let diagram = Reliability::new(&data, EqualMass::new(8))?;
//! assert!(Plot::reliability(&diagram).deviation().title("My model").svg().contains("My model"));
//! # Ok::<(), calibrant::Error>(())
//! ```

mod axes;
mod chart;
mod font;
mod html;
mod pdf;
mod ranking;
mod raster;
mod ruler;
mod scene;
mod series;
mod shapes;
mod sheet;
mod simplex;
mod size;
mod style;
mod svg;
mod watch;

use scene::{PIXELS_PER_INCH, Scene};
use sheet::{SMALL, Sheet};
pub use size::Size;

use crate::analysis::{Diagram, Figure};
use crate::diagram::{Chart, NullDistribution, PitDiagram, Reliability, Simplex};
use crate::{Error, Result};

/// In pixels, unless a size is chosen.
const WIDTH: f64 = 480.0;
/// The dots per inch of a PNG: three to a pixel, or with a chosen size what journals ask of line art.
const DENSITY: [f64; 2] = [3.0 * PIXELS_PER_INCH, 600.0];
/// A chosen size lays out no narrower sheet. It shrinks a wider one.
const NARROWEST: f64 = 260.0;

/// A diagram with the way to draw it. The colours are safe for colour-blind readers.
#[derive(Debug, Clone, PartialEq)]
pub struct Plot {
    diagram: Diagram,
    title: String,
    deviation: bool,
    stretched: bool,
    size: Option<Size>,
    /// Of the horizontal axis, and of the main panel's vertical one.
    labels: [Option<String>; 2],
}

impl Plot {
    fn new(diagram: Diagram) -> Self {
        Self {
            diagram,
            title: String::new(),
            deviation: false,
            stretched: false,
            size: None,
            labels: [None, None],
        }
    }

    /// Frequencies with their consistency bars, above the bins' counts.
    pub fn reliability(diagram: &Reliability) -> Self {
        Self::new(Diagram::Reliability(diagram.clone()))
    }

    /// The triangle, shaded by each bin's share of the rows, with an arrow for each bin.
    pub fn simplex(diagram: &Simplex) -> Self {
        Self::new(Diagram::Simplex(diagram.clone()))
    }

    /// The PIT histogram above the quantile-calibration curve.
    pub fn pit(diagram: &PitDiagram) -> Self {
        Self::new(Diagram::Pit(diagram.clone()))
    }

    /// A test's null distribution, with the observed value.
    pub fn null(diagram: &NullDistribution) -> Self {
        Self::new(Diagram::Null(diagram.clone()))
    }

    /// Any chart.
    pub fn chart(chart: &Chart) -> Self {
        Self::new(Diagram::Chart(chart.clone()))
    }

    /// Whichever diagram a figure holds, under its title.
    pub fn figure(figure: &Figure) -> Self {
        Self::new(figure.diagram.clone()).title(&figure.title)
    }

    /// Sets the title, which is drawn as plain text.
    #[must_use]
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// For a curve that ideally follows the diagonal: draws observed minus predicted, which
    /// makes small deviations visible.
    #[must_use]
    pub fn deviation(self) -> Self {
        Self { deviation: true, ..self }
    }

    /// For such a curve of probabilities: places p at −∛(1 − p), which spreads out confidences near 1.
    #[must_use]
    pub fn stretch(self) -> Self {
        Self { stretched: true, ..self }
    }

    /// Lays the picture out for this size on paper, with text of 9 to 11 points. Where that leaves the panels or
    /// their box too little room, the text shrinks with them.
    #[must_use]
    pub fn size(self, size: Size) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Sets the label of the horizontal axis.
    #[must_use]
    pub fn x_label(mut self, label: impl Into<String>) -> Self {
        self.labels[0] = Some(label.into());
        self
    }

    /// Sets the label of the main panel's vertical axis.
    #[must_use]
    pub fn y_label(mut self, label: impl Into<String>) -> Self {
        self.labels[1] = Some(label.into());
        self
    }

    /// Fails if the diagram has no use for one of the choices, which drawing would pass over.
    pub fn check(&self) -> Result<()> {
        let chart = self.diagram.charted();
        let lacking = match &chart {
            None if self.labels != [None, None] => "axes to label",
            _ if self.deviation && !chart.as_ref().is_some_and(Chart::has_diagonal) => {
                "diagonal to draw the deviation from"
            }
            _ if self.stretched && !chart.as_ref().is_some_and(Chart::is_of_probabilities) => {
                "calibration curve of probabilities to stretch"
            }
            _ => return Ok(()),
        };
        Err(Error::unsupported(format!("this picture has no {lacking}")))
    }

    fn styled(&self) -> Option<Chart> {
        let mut chart = self.diagram.charted()?;
        if self.stretched && chart.is_of_probabilities() {
            chart = chart.stretched();
        }
        if self.deviation {
            chart = chart.deviation();
        }
        self.labels[0].iter().for_each(|label| chart.x.label.clone_from(label));
        chart.panels.iter_mut().zip(&self.labels[1]).for_each(|(main, label)| main.y.label.clone_from(label));
        Some(chart)
    }

    /// Also whether all of it found room.
    fn drawn(&self, chart: Option<&Chart>, width: f64, stretch: f64, is_boxed: bool) -> (Scene, bool) {
        let mut sheet = Sheet::new(&self.title, width, stretch);
        let fits = chart.is_none_or(|chart| chart::draw(&mut sheet, chart, is_boxed));
        match &self.diagram {
            Diagram::Simplex(diagram) => simplex::draw(&mut sheet, diagram),
            Diagram::Reliability(diagram) => sheet.paragraph(&diagram.binning, SMALL),
            _ => {}
        }
        (sheet.finish(), fits)
    }

    /// As tall as it needs to be.
    fn natural(&self, width: f64) -> Scene {
        let chart = self.styled();
        match self.drawn(chart.as_ref(), width, 1.0, true) {
            (scene, true) => scene,
            _ => self.drawn(chart.as_ref(), width, 1.0, false).0,
        }
    }

    fn sized(&self, size: Size) -> Scene {
        /// Each try shrinks all by a tenth.
        const TRIES: i32 = 30;
        /// Down to 7 points, smaller text costs less than a box below the axes does.
        const BOXED: i32 = 3;
        let chart = self.styled();
        let attempt = |scale: f64, is_boxed: bool| {
            let [width, height] = size.pixels().map(|side| side / scale);
            let drawn = |stretch: f64| self.drawn(chart.as_ref(), width, stretch, is_boxed);
            // Only the panels grow with the stretch.
            let usual = drawn(1.0).0.height;
            let panels = (drawn(2.0).0.height - usual).max(1.0);
            let stretch = 1.0 + (height - usual) / panels;
            let least = chart.as_ref().map_or(chart::LOWEST, |chart| chart::lowest(chart, width));
            let (scene, fits) = drawn(stretch.max(least / panels));
            let fits = fits && stretch * panels >= least && width >= NARROWEST && scene.height < height + 4.0;
            (Scene { height, scale, ..scene }, fits)
        };
        let both = (0..TRIES).flat_map(|k| [(k, true), (k, false)]);
        let tries = (0..BOXED).map(|k| (k, true)).chain(both);
        let mut fitting = tries.map(|(k, is_boxed)| attempt(0.9f64.powi(k), is_boxed)).filter(|each| each.1);
        fitting.next().unwrap_or_else(|| attempt(1.0, false)).0
    }

    fn scene(&self) -> Scene {
        self.size.map_or_else(|| self.natural(WIDTH), |size| self.sized(size))
    }

    /// The picture as an SVG document.
    pub fn svg(&self) -> String {
        svg::write(&self.scene(), self.size.map(Size::with_unit))
    }

    /// The picture as a PNG file: 1440 pixels wide, or 600 to the inch of a chosen size. It fails if no font has one
    /// of its characters.
    pub fn png(&self) -> Result<Vec<u8>> {
        raster::write(&self.scene(), DENSITY[usize::from(self.size.is_some())])
    }

    /// The picture as one page of PDF, with its text as outlines. It fails as [`png`](Self::png) does.
    pub fn pdf(&self) -> Result<Vec<u8>> {
        pdf::write(&self.scene())
    }
}
