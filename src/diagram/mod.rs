//! Diagrams as plain data. The `plot` feature draws them.

mod chart;
mod charted;
mod curves;
mod fault;
pub(crate) mod figure;
mod groups;
mod null;
mod pit;
mod reliability;
mod rootogram;
mod simplex;
mod tallied;
mod timeline;

pub(crate) use chart::CALIBRATED;
#[cfg(feature = "plot")]
pub(crate) use chart::PREDICTED;
pub use chart::{Axis, Chart, Mark, Panel, Scale, Series};
pub(crate) use chart::{DAY, shortened};
pub(crate) use curves::{RARE, Risks, is_rare};
pub(crate) use fault::{Profile, measure_in_words};
pub(crate) use groups::in_order;
pub use null::NullDistribution;
pub use pit::{PitDiagram, PitPoint};
pub use reliability::{Reliability, ReliabilityBin};
pub use simplex::{Simplex, SimplexBin};
pub(crate) use tallied::{Tallied, wilson};

use crate::Result;
use crate::estimator::Span;
use crate::family::{Binomial, Univariate};

/// The central 95% of the share of successes in `count` trials.
fn binomial_band(count: usize, chance: f64) -> Result<Span> {
    let share = if count as f64 <= crate::limits::COUNT {
        let binomial = Binomial::new(count as u64, chance)?;
        [0.025, 0.975].map(|level| binomial.quantile(level) / count as f64)
    } else {
        [-1.96, 1.96].map(|z| (chance + z * (chance * (1.0 - chance) / count as f64).sqrt()).clamp(0.0, 1.0))
    };
    Ok(Span { low: share[0], high: share[1] })
}
