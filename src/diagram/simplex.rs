use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::check;
use crate::binning::{Binned, Binning};
use crate::family::Classifier;
use crate::{Dataset, Result};

/// A reliability diagram for three classes: in each bin of the probability triangle, an arrow from
/// the mean prediction to the observed frequencies.
///
/// For more classes, look through [`TopK::new(2)`](crate::lens::TopK) or three
/// [`Groups`](crate::lens::Groups) first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Simplex {
    /// The names of the three classes; their positions until you set them.
    pub classes: [String; 3],
    /// The binning, in words.
    pub binning: String,
    /// The non-empty bins.
    pub bins: Vec<SimplexBin>,
}

/// One bin of a [`Simplex`] diagram.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SimplexBin {
    /// The mean predicted probabilities.
    pub mean_prediction: [f64; 3],
    /// The observed class frequencies.
    pub frequency: [f64; 3],
    /// The number of rows.
    pub count: usize,
    /// The corners of the bin, if it is a triangle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corners: Option<[[f64; 3]; 3]>,
}

/// L² congruent triangles.
struct Triangles(usize);

impl Triangles {
    /// The grid square of the first two probabilities, and whether the point is in its far half.
    fn locate(&self, point: &[f64]) -> (usize, usize, bool) {
        let [a, b] = [0, 1].map(|class| point[class] / point.iter().sum::<f64>() * self.0 as f64);
        let i = (a as usize).min(self.0 - 1);
        let j = (b as usize).min(self.0 - 1 - i);
        (i, j, i + j + 1 < self.0 && a + b > (i + j + 1) as f64)
    }

    fn corners(&self, point: &[f64]) -> [[f64; 3]; 3] {
        let (i, j, far) = self.locate(point);
        let first = if far { (i + 1, j + 1) } else { (i, j) };
        [first, (i + 1, j), (i, j + 1)]
            .map(|(i, j)| [i, j, self.0 - i - j].map(|steps| steps as f64 / self.0 as f64))
    }
}

impl Binning for Triangles {
    fn assign(&self, points: &[&[f64]], _: &[usize]) -> Result<Vec<usize>> {
        Ok(points
            .iter()
            .map(|point| self.locate(point))
            .map(|(i, j, far)| 2 * (i * self.0 + j) + usize::from(far))
            .collect())
    }

    fn name(&self) -> String {
        format!("{} equal triangles", self.0 * self.0)
    }
}

impl Simplex {
    /// With each side of the triangle cut into `divisions`, from 1 to 1000.
    pub fn new<D: Classifier>(data: &Dataset<D>, divisions: usize) -> Result<Self> {
        let triangles = Triangles(check::count("the number of divisions", divisions, 1, 1000)?);
        Self::build(data, &triangles, |point| Some(triangles.corners(point)))
    }

    /// With any other bins, such as [`MedianVariance`](crate::binning::MedianVariance).
    pub fn binned<D: Classifier>(data: &Dataset<D>, binning: impl Binning) -> Result<Self> {
        Self::build(data, &binning, |_| None)
    }

    fn build<D: Classifier>(
        data: &Dataset<D>,
        binning: &dyn Binning,
        corners: impl Fn(&[f64]) -> Option<[[f64; 3]; 3]>,
    ) -> Result<Self> {
        check::size("the number of classes of a simplex diagram", data.predictions()[0].classes(), 3)
            .map_err(|error| error.with_hint("look through the top-2 lens, or three groups"))?;
        let (binned, three) =
            (Binned::of(binning, data)?, |values: &[f64]| [values[0], values[1], values[2]]);
        let mut members = binned.members();
        let bins = binned.map(&data.classes(), |bin| SimplexBin {
            mean_prediction: three(bin.prediction),
            frequency: three(bin.frequency),
            count: bin.count,
            corners: members.next().and_then(|rows| corners(data.predictions()[rows[0]].probabilities())),
        });
        Ok(Self { classes: [0, 1, 2].map(|class| class.to_string()), binning: binning.name(), bins })
    }
}

impl fmt::Display for Simplex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Simplex diagram of {} ({})\n{:>21} {:>21} {:>9}",
            self.classes.join(", "),
            self.binning,
            "predicted",
            "observed",
            "rows"
        )?;
        let three = |[a, b, c]: [f64; 3]| format!("{a:.3} {b:.3} {c:.3}");
        self.bins.iter().try_for_each(|bin| {
            write!(f, "\n{:>21} {:>21} {:9}", three(bin.mean_prediction), three(bin.frequency), bin.count)
        })
    }
}
