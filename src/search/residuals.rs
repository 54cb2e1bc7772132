//! What the search adds up. Each kind of outcome makes its own.

use crate::base::number::percent;

/// A quantity that shows the fault to the reader.
pub(crate) struct Shown {
    /// As [`Finding::measure`](crate::hypothesis::Finding::measure).
    pub(crate) measure: String,
    /// Each row's observed and predicted value, and the predicted variance.
    pub(crate) rows: Vec<[f64; 3]>,
    /// The least and the most that it can be.
    pub(crate) range: [f64; 2],
    /// Whether it rises with the residual.
    pub(crate) rises: bool,
    /// From the observed and the predicted mean.
    pub(crate) words: Box<dyn Fn(f64, f64) -> String + Sync>,
}

pub(crate) struct Residuals {
    /// For an axis.
    pub(crate) label: String,
    pub(crate) index: Option<usize>,
    /// Each row's residual, with its variance and third cumulant under calibration.
    pub(crate) rows: Vec<[f64; 3]>,
    /// If so, its mean can be below 0 under calibration.
    pub(crate) is_one_sided: bool,
    /// By preference. The last always agrees with the residual, or nearly.
    pub(crate) shown: Vec<Shown>,
}

/// A score that takes a step at each of some events. They come in chains in which each implies the one
/// before, and the chains exclude each other.
pub(crate) fn stepped(chains: &[&[(f64, (bool, f64))]]) -> [f64; 3] {
    let (mut observed, mut moments) = (0.0, [0.0; 3]);
    for chain in chains {
        let mut height = 0.0f64;
        for &(step, (occurred, chance)) in *chain {
            (0..3).for_each(|k| {
                moments[k] += chance * ((height + step).powi(k as i32 + 1) - height.powi(k as i32 + 1))
            });
            (observed, height) = (observed + step * f64::from(occurred), height + step);
        }
    }
    let [mean, square, cube] = moments;
    [observed - mean, (square - mean * mean).max(0.0), cube - 3.0 * mean * square + 2.0 * mean.powi(3)]
}

pub(crate) fn shares(
    measure: String,
    rises: bool,
    n: usize,
    event: impl Fn(usize) -> (bool, f64),
    words: impl Fn(String, String) -> String + Sync + 'static,
) -> Shown {
    let rows = (0..n)
        .map(event)
        .map(|(occurred, chance)| [occurred.into(), chance, chance * (1.0 - chance)])
        .collect();
    Shown {
        measure,
        rows,
        range: [0.0, 1.0],
        rises,
        words: Box::new(move |observed, predicted| words(percent(observed), percent(predicted))),
    }
}
