//! The basis for redraws: kernel features of each prediction, chosen without regard to any outcome or
//! to the order of the rows.
//!
//! They are in single precision, which can cost the test a little power but never its level.

use std::ops::Range;

use nalgebra::DMatrix;

use super::Scale;
use crate::Result;
use crate::base::random::representative;
use crate::base::{check, parallel};
use crate::kernel::{Euclidean, median_heuristic};
use crate::numeric::aligned::Aligned;
use crate::numeric::simd;
use crate::numeric::summary::Moments;

const LANDMARKS: usize = 30;
/// Each [`Scale`] as a multiple of the median distance.
const SCALES: [f64; 3] = [0.25, 1.0, 4.0];
/// The feature that is 1 in every row. The rest only fill the vector.
pub(crate) const CONSTANT: usize = SCALES.len() * LANDMARKS;
pub(crate) const WIDTH: usize = 96;
/// Rows per stored block.
pub(crate) const BLOCK: usize = 1024;
/// The landmarks' features at one scale, in whole vectors.
const PADDED: usize = LANDMARKS.next_multiple_of(8);
/// The rows that give the median distance, and from which the landmarks are spread.
const SAMPLE: usize = 4 * LANDMARKS;
/// In single precision, the direction of a smaller eigenvalue is mostly rounding.
const LEAST_EIGENVALUE: f64 = 1e-6;
/// Kernels stop at this exponent, and smaller features are 0, which keeps single precision clear of slow subnormal numbers.
const LEAST_EXPONENT: f64 = -40.0;
const LEAST_FEATURE: f32 = 1e-12;
/// A coordinate that varies by less of its mean does so by rounding alone, and must not become a feature.
const ROUNDING: f64 = 1e-12;

pub(crate) struct Features {
    blocks: Vec<Aligned<f32>>,
}

/// The features of the kernel at one length scale.
fn at_scale(scale: usize) -> Range<usize> {
    scale * LANDMARKS..(scale + 1) * LANDMARKS
}

/// K^−½ for the landmarks' kernel matrix, without the directions that rounding would swamp.
fn whitening(kernel: DMatrix<f64>) -> Vec<[f32; PADDED]> {
    let eigen = kernel.symmetric_eigen();
    let inverse_roots =
        eigen.eigenvalues.map(|value| if value > LEAST_EIGENVALUE { value.sqrt().recip() } else { 0.0 });
    let root = &eigen.eigenvectors * DMatrix::from_diagonal(&inverse_roots) * eigen.eigenvectors.transpose();
    root.column_iter()
        .map(|column| std::array::from_fn(|k| column.get(k).map_or(0.0, |&value| value as f32)))
        .collect()
}

impl Features {
    /// Nyström features of Gaussian kernels on `embedding(row)`, which has one length for all rows.
    pub(crate) fn new(n: usize, embedding: &(dyn Fn(usize) -> Vec<f64> + Sync)) -> Result<Self> {
        let sample: Vec<_> =
            representative(n, SAMPLE, &|row| embedding(row).into())?.into_iter().map(embedding).collect();
        let (median, count) = (median_heuristic(&Euclidean::new(), &sample)?, LANDMARKS.min(n));
        let landmarks: Vec<_> =
            (0..count).map(|k| &sample[(2 * k + 1) * sample.len() / (2 * count)]).collect();
        let rates = SCALES.map(|scale| -0.5 / (scale * median).powi(2));
        let between =
            DMatrix::from_fn(count, count, |a, b| simd::squared_distance(landmarks[a], landmarks[b]));
        let whitenings = rates.map(|rate| whitening(between.map(|square| (rate * square).exp())));
        let blocks = parallel::chunks(n, BLOCK, 600.0 + 10.0 * landmarks[0].len() as f64, &|rows| {
            let mut block = Aligned::<f32>::zeros(rows.len() * WIDTH);
            for (row, out) in rows.zip(block.as_chunks_mut::<WIDTH>().0) {
                let (point, mut kernel) = (embedding(row), [0.0; WIDTH]);
                for (k, landmark) in landmarks.iter().enumerate() {
                    let square = simd::squared_distance(&point, landmark);
                    (0..SCALES.len()).for_each(|scale| {
                        kernel[scale * LANDMARKS + k] = (rates[scale] * square).max(LEAST_EXPONENT)
                    });
                }
                simd::exp_in_place(&mut kernel);
                simd::vectorised(
                    #[inline(always)]
                    || {
                        for (scale, whitening) in whitenings.iter().enumerate() {
                            let mut features = [0.0f32; PADDED];
                            for (column, &value) in whitening.iter().zip(&kernel[at_scale(scale)]) {
                                (0..PADDED).for_each(|k| features[k] += column[k] * value as f32);
                            }
                            let flushed = features
                                .map(|feature| if feature.abs() < LEAST_FEATURE { 0.0 } else { feature });
                            out[at_scale(scale)].copy_from_slice(&flushed[..LANDMARKS]);
                        }
                    },
                );
                out[CONSTANT] = 1.0;
            }
            Ok(block)
        })?;
        Ok(Self { blocks })
    }

    /// A fault that all rows share has statistics of its own. Left in, its noise would swamp the
    /// differences between regions.
    pub(crate) fn centred(mut self, n: usize) -> Self {
        let mut sums = [0.0; CONSTANT];
        for row in self.blocks.iter().flat_map(|block| block.as_chunks::<WIDTH>().0) {
            sums.iter_mut().zip(row).for_each(|(sum, &feature)| *sum += f64::from(feature));
        }
        let means = sums.map(|sum| (sum / n as f64) as f32);
        for row in self.blocks.iter_mut().flat_map(|block| block.as_chunks_mut::<WIDTH>().0) {
            row.iter_mut().zip(means).for_each(|(feature, mean)| *feature -= mean);
        }
        self
    }

    /// The features of rows that lie within one block.
    pub(crate) fn rows(&self, rows: Range<usize>) -> &[[f32; WIDTH]] {
        &self.blocks[rows.start / BLOCK].as_chunks().0[rows.start % BLOCK..][..rows.len()]
    }
}

/// With each coordinate standardised over the rows, so that units do not matter.
pub(crate) fn standardised(points: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
    for (row, point) in points.iter().enumerate() {
        point
            .iter()
            .try_for_each(|&x| check::computed("a coordinate", x * 0.0).map(drop))
            .map_err(|error| error.at_row(row))?;
    }
    let coordinate = |row: usize, k: usize| points[row].get(k).copied().unwrap_or(0.0);
    let standard = |k: usize| {
        let moments = Moments::of(&(0..points.len()).map(|row| coordinate(row, k)).collect::<Vec<_>>());
        let (mean, sd) = (moments.mean(), moments.variance().sqrt());
        (mean, if sd > ROUNDING * mean.abs() && sd.is_normal() { sd.recip() } else { 0.0 })
    };
    let standards: Vec<(f64, f64)> =
        (0..points.iter().map(Vec::len).max().unwrap_or(0)).map(standard).collect();
    let embedding = |row: usize| {
        standards.iter().enumerate().map(|(k, (mean, factor))| (coordinate(row, k) - mean) * factor).collect()
    };
    Ok((0..points.len()).map(embedding).collect())
}

/// The squared norm of one residual's totals over the features of one length scale.
pub(crate) fn norm(totals: &[f64], scale: Scale) -> f64 {
    totals[at_scale(scale as usize)].iter().map(|total| total * total).sum()
}
