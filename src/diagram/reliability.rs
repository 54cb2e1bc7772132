use std::fmt;

use serde::{Deserialize, Serialize};

use super::binomial_band;
use crate::base::parallel;
use crate::base::random::Purpose;
use crate::binning::{Bin, Binned, Binning, Gaps};
use crate::estimator::{BinTotals, Span};
use crate::family::Bernoulli;
use crate::numeric::summary::{quantile, sorted};
use crate::{Dataset, Error, Generator, Result};

/// A reliability diagram: how often the event occurred, against its predicted probability.
///
/// For more than two classes, look through a binary lens such as
/// [`Confidence`](crate::lens::Confidence) first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reliability {
    /// The binning, in words.
    pub binning: String,
    /// The non-empty bins, in rising order.
    pub bins: Vec<ReliabilityBin>,
}

/// One bin of a [`Reliability`] diagram.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReliabilityBin {
    /// The mean predicted probability.
    pub mean_prediction: f64,
    /// The share of rows in which the event occurred, by their weights.
    pub frequency: f64,
    /// The number of rows.
    pub count: usize,
    /// The consistency bar (Bröcker and Smith 2007): where the frequency falls 95% of the time
    /// under calibration. It surrounds the ideal, not the observation, and holds for each bin
    /// alone, so about one bin in twenty falls outside by chance.
    pub calibrated_range: Span,
}

const REDRAWS: usize = 200;

fn point(bin: Bin<'_>) -> Result<ReliabilityBin> {
    let (&[mean_prediction], &[frequency]) = (bin.prediction, bin.frequency) else {
        return Err(Error::unsupported("a reliability diagram needs binary predictions")
            .with_hint("look through a binary lens, such as confidence"));
    };
    Ok(ReliabilityBin {
        mean_prediction,
        frequency,
        count: bin.count,
        calibrated_range: binomial_band(bin.count, mean_prediction.min(1.0))?,
    })
}

impl Reliability {
    /// Bins the rows. The bars are exact binomial quantiles, except for
    /// [isotonic](crate::binning::Isotonic) bins: these follow the outcomes, so their bars come
    /// from refitting 200 redraws, with seed 0. Under a [`Design`](crate::Design) the bars are
    /// approximate, and isotonic bins are refused.
    pub fn new(data: &Dataset<Bernoulli>, binning: impl Binning) -> Result<Self> {
        Self::seeded(data, &binning, 0)
    }

    pub(crate) fn seeded(data: &Dataset<Bernoulli>, binning: &dyn Binning, seed: u64) -> Result<Self> {
        if !binning.uses_outcomes() {
            return Self::binned(data, binning);
        }
        data.design()
            .refuse(&format!("a diagram with {}", binning.name()), "uniform and equal-mass bins can")?;
        let mut order: Vec<usize> = (0..data.len()).collect();
        order.sort_by(|&a, &b| data.predictions()[a].p().total_cmp(&data.predictions()[b].p()));
        let data = data.select(&order)?;
        Self::against(&data, binning, &|rng| Ok(data.redrawn(rng)), seed)
    }

    fn binned(data: &Dataset<Bernoulli>, binning: &dyn Binning) -> Result<Self> {
        let (bins, classes) = (Binned::of(binning, data)?, data.classes());
        if data.design().is_plain() {
            return Ok(Self::sorted(
                binning.name(),
                bins.map(&classes, point).into_iter().collect::<Result<_>>()?,
            ));
        }
        Self::of_gaps(
            binning.name(),
            &bins.gaps(&data.probabilities(), &classes)?.ok_or_else(Gaps::too_many)?,
            false,
        )
    }

    pub(crate) fn of_gaps(binning: String, gaps: &Gaps, is_plain: bool) -> Result<Self> {
        let mut bins = gaps.bins(&gaps.observed).map(point).collect::<Result<Vec<_>>>()?;
        if !is_plain {
            bins.iter_mut()
                .zip(gaps.bands()?)
                .for_each(|(bin, [low, high])| bin.calibrated_range = Span { low, high });
        }
        Ok(Self::sorted(binning, bins))
    }

    /// With bars from the curves of data sets that `redraw` takes from the null hypothesis.
    pub(crate) fn against(
        data: &Dataset<Bernoulli>,
        binning: &dyn Binning,
        redraw: &(dyn Fn(&mut Generator) -> Result<Dataset<Bernoulli>> + Sync),
        seed: u64,
    ) -> Result<Self> {
        let mut diagram = Self::binned(data, binning)?;
        let fits = parallel::map(REDRAWS, (50 * REDRAWS * data.len()) as f64, &|replicate| {
            let data = redraw(&mut Generator::keyed(seed, Purpose::Range, replicate as u64))?;
            let mut curve =
                Binned::of(binning, &data)?.map(&data.classes(), |bin| (bin.prediction[0], bin.frequency[0]));
            parallel::sort_pairs(&mut curve);
            Ok(diagram.bins.iter().map(|bin| interpolate(&curve, bin.mean_prediction)).collect::<Vec<_>>())
        })?;
        for (k, bin) in diagram.bins.iter_mut().enumerate() {
            let values = sorted(fits.iter().map(|fit| fit[k]).collect());
            bin.calibrated_range = Span { low: quantile(&values, 0.025), high: quantile(&values, 0.98) };
        }
        Ok(diagram)
    }

    /// The diagram of an accumulator that was fed Bernoulli predictions.
    pub fn from_totals(totals: &BinTotals) -> Result<Self> {
        Self::of_gaps(totals.binning().name(), &totals.gaps()?, totals.is_plain())
    }

    /// Whether the bins lie so near 0, and so far apart, that only logarithmic axes show them all.
    pub fn spans_decades(&self) -> bool {
        let at = |k: usize| self.bins.get(k).map_or(0.0, |bin| bin.mean_prediction);
        let count = self.bins.len();
        count > 2 && at(0) > 0.0 && at(count / 2) < 0.05 && at(count - 1) > 10.0 * at(0)
    }

    fn sorted(binning: String, mut bins: Vec<ReliabilityBin>) -> Self {
        bins.sort_by(|a, b| a.mean_prediction.total_cmp(&b.mean_prediction));
        Self { binning, bins }
    }
}

/// The line through the points, which is how the diagram is drawn; flat beyond its ends.
fn interpolate(curve: &[(f64, f64)], x: f64) -> f64 {
    let next = curve.partition_point(|point| point.0 < x);
    let (a, b) = (curve[next.saturating_sub(1)], curve[next.min(curve.len() - 1)]);
    if a.0 < b.0 { a.1 + (b.1 - a.1) * (x - a.0) / (b.0 - a.0) } else { a.1 }
}

impl fmt::Display for Reliability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Reliability diagram ({})\n{:>10} {:>10} {:>9}  if calibrated (95%)",
            self.binning, "predicted", "observed", "rows"
        )?;
        // Enough to show two digits of how far the middle bin lies from certainty.
        let middle = self.bins.get(self.bins.len() / 2).map_or(0.0, |bin| bin.mean_prediction);
        let doubt = Some(middle.min(1.0 - middle)).filter(|&doubt| doubt > 0.0).unwrap_or(0.5);
        let digits = (1.0 - doubt.log10().floor()).clamp(4.0, 8.0) as usize;
        for bin in &self.bins {
            let Span { low, high } = bin.calibrated_range;
            let mark = if (low..=high).contains(&bin.frequency) { "" } else { "  outside" };
            write!(
                f,
                "\n{:10.digits$} {:10.digits$} {:9}  {low:.digits$} to {high:.digits$}{mark}",
                bin.mean_prediction, bin.frequency, bin.count
            )?;
        }
        Ok(())
    }
}
