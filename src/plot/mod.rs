//! Draws [diagrams](crate::diagram) as SVG and PNG, and the [report](crate::Report::html) as a page.
//! Needs the `plot` feature, and nothing from the system.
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

mod chart;
mod histograms;
mod html;
mod panel;
mod ranking;
mod reliability;
mod simplex;
mod watch;

use kuva::backend::{raster::RasterBackend, svg::SvgBackend};
use kuva::render::render::Scene;

use crate::analysis::{Diagram, Figure};
use crate::diagram::{Chart, NullDistribution, PitDiagram, Reliability, Simplex};
use crate::{Error, Result};

/// A diagram with the way to draw it. The colours are safe for colour-blind readers.
#[derive(Debug, Clone, PartialEq)]
pub struct Plot {
    diagram: Diagram,
    title: String,
    deviation: bool,
    stretched: bool,
}

impl Plot {
    fn new(diagram: Diagram) -> Self {
        Self { diagram, title: String::new(), deviation: false, stretched: false }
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

    /// For reliability diagrams and the quantile curve: draws observed minus predicted, which
    /// makes small deviations visible.
    #[must_use]
    pub fn deviation(self) -> Self {
        Self { deviation: true, ..self }
    }

    /// For reliability diagrams: places p at −∛(1 − p), which spreads out confidences near 1.
    #[must_use]
    pub fn stretch(self) -> Self {
        Self { stretched: true, ..self }
    }

    fn scene(&self) -> Scene {
        let mut sheet = panel::Sheet::new(&self.title);
        match &self.diagram {
            Diagram::Reliability(diagram) => {
                reliability::draw(&mut sheet, diagram, self.deviation, self.stretched)
            }
            Diagram::Simplex(diagram) => simplex::draw(&mut sheet, diagram),
            Diagram::Pit(diagram) => histograms::pit(&mut sheet, diagram, self.deviation),
            Diagram::Chart(chart) => chart::draw(&mut sheet, chart),
            Diagram::Null(diagram) => histograms::null(&mut sheet, diagram),
        }
        sheet.finish()
    }

    /// The picture as an SVG document.
    pub fn svg(&self) -> String {
        let scene = self.scene();
        let svg = SvgBackend::default().render_scene(&scene);
        // With a view box the picture scales to the page that holds it.
        if svg.contains("viewBox") {
            svg
        } else {
            svg.replacen("<svg ", &format!("<svg viewBox=\"0 0 {} {}\" ", scene.width, scene.height), 1)
        }
    }

    /// The picture as a PNG file, 1440 pixels wide.
    pub fn png(&self) -> Result<Vec<u8>> {
        RasterBackend::new()
            .with_scale(3.0)
            .render_scene(&self.scene())
            .map_err(|error| Error::unsupported(format!("the picture cannot be drawn: {error}")))
    }
}
