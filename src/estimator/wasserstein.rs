use super::Estimator;
use crate::base::{check, limits};
use crate::family::Classifier;
use crate::kernel::{Metric, TotalVariation};
use crate::numeric::transport::{least_cost, least_cost_on_ladder};
use crate::{Dataset, Result};

/// The 1-Wasserstein distance between the empirical laws of (P, Y) and (P, Z), for the cost
/// TV(p, p′) + 1{y ≠ y′}. It needs no bins and no bandwidth.
///
/// The plug-in estimate is biased upward, the more so with more classes: read it only beside its
/// [range under calibration](crate::hypothesis::ConsistencyTest::summary). The transport problem
/// is solved exactly: for two classes in O(n log n), and for more up to [`limits::TRANSPORT`] rows × classes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WassersteinError;

impl WassersteinError {
    /// With the cost above.
    pub fn new() -> Self {
        Self
    }
}

impl<D: Classifier> Estimator<D> for WassersteinError {
    fn estimate(&self, data: &Dataset<D>) -> Result<f64> {
        data.design().refuse("the Wasserstein error", "the ECE and the SKCE can")?;
        let (p, y, classes) = (data.predictions(), data.classes(), data.predictions()[0].classes());
        // Rounded pairs of probabilities lie a little off the line, which the general solver allows for.
        let is_on_line = |p: &D| (p.probability(0) + p.probability(1) - 1.0).abs() < 1e-12;
        if classes == 2 && (2 * data.len() > limits::TRANSPORT || p.iter().all(is_on_line)) {
            let chance = |p: &D| p.probability(1) / (p.probability(0) + p.probability(1));
            let rows = p.iter().map(chance).zip(y).map(|(p, y)| (p, y as f64 - p)).collect();
            return Ok(least_cost_on_ladder(rows) / data.len() as f64);
        }
        check::at_most(
            "the number of rows times classes",
            data.len().saturating_mul(classes),
            limits::TRANSPORT,
        )
        .map_err(|error| error.with_hint("use a sample of the rows, or the SKCE"))?;
        // Mass that the two laws share stays put, so only e_y − p moves.
        let (mut sources, mut supply, mut sinks, mut demand) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for row in 0..data.len() {
            let total: f64 = (0..classes).map(|class| p[row].probability(class)).sum();
            let first = demand.len();
            for class in (0..classes).filter(|&class| class != y[row] && p[row].probability(class) > 0.0) {
                sinks.push((row, class));
                demand.push(p[row].probability(class) / total);
            }
            if demand.len() > first {
                sources.push(row);
                supply.push(demand[first..].iter().sum());
            }
        }
        if sources.is_empty() {
            return Ok(0.0);
        }
        let (distances, mut from_source) = (TotalVariation.distances(p.clone()), vec![0.0; data.len()]);
        let mut costs = Vec::with_capacity(sources.len() * sinks.len());
        for &source in &sources {
            distances.fill(source..source + 1, 0..data.len(), &mut from_source);
            costs.extend(sinks.iter().map(|&(row, class)| from_source[row] + f64::from(class != y[source])));
        }
        Ok(least_cost(&supply, &demand, &costs)? * supply.iter().sum::<f64>() / data.len() as f64)
    }

    fn name(&self) -> String {
        "1-Wasserstein calibration error".into()
    }
}
