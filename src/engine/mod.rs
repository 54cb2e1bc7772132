//! The default test, for any kind of outcome, under any design and at any size.
//!
//! A kind gives residuals, and a table of [`Probe`]s that says what to look for. A basis turns each probe into sums
//! of feature × residual, and a null says what chance does to those. The rows choose the basis and the null:
//!
//! | Rows | Basis | Null |
//! |---|---|---|
//! | Independent, and can be redrawn | The kind's own fast loop, on [`landmarks`] or in cells | Redraws, perhaps [`recombined`] |
//! | Any others that are all at hand | Waves along [`ranks`] | [`normal`] scores |
//! | Summed in one pass | Waves along the [`cells`] of a [`grid`] | [`normal`] scores |
//!
//! Together they are a [`Battery`], from which [`judge`] makes one p-value and the [`Alarms`].

mod alarm;
mod battery;
pub(crate) mod cells;
mod combine;
pub(crate) mod grid;
pub(crate) mod landmarks;
pub(crate) mod normal;
mod probe;
pub(crate) mod ranks;
pub(crate) mod recombined;
mod run;
pub(crate) mod stretch;
mod waves;

pub(crate) use alarm::{Alarm, Alarms, largest};
pub(crate) use battery::{Battery, LANES, Lanes, tempered, tied};
pub(crate) use probe::{Aim, Part, Place, Pooling, Probe, Reading, Scale, Side, Slope};
pub(crate) use run::{Extras, Sample, Settings, judge};
pub(crate) use waves::{trend, trends_and_bends};

/// An outcome this far in a tail outweighs all else, which costs the level at most twice this per row.
pub(crate) const NO_CHANCE: f64 = 1e-12;
