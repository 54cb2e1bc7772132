//! Repairs by name, and comparisons of two models.
//!
//! ```
//! use calibrant::analysis::{Analysis, Array, Input, Options};
//!
//! let predictions = Input::new("bernoulli")?.parameter("probs", Array::column(vec![0.95; 400]));
//! let outcomes: Vec<f64> = (0..400).map(|i| f64::from(i % 4 > 0)).collect();
//! let (input, options) = (predictions.clone().targets(Array::column(outcomes)), Options::new());
//! let repair = Analysis::new(&input, &options)?.recalibrate(&options)?.result;
//! assert_eq!(repair.map.method, "temperature");
//!
//! let repaired = repair.map.apply(&predictions, &options)?.result;
//! assert!((repaired.parameters[0].1.values()[0] - 0.75).abs() < 1e-6);
//! # Ok::<(), calibrant::Error>(())
//! ```

mod alike;
mod choice;
mod comparison;
mod comparison_totals;
mod contest;
mod map;
mod methods;
mod own;
mod paired;
mod proof;
pub(crate) mod rare_losses;
mod scope;
mod steps;
mod text;
mod validity;

pub(crate) use alike::check_alike;
pub use comparison::Comparison;
pub(crate) use comparison::recalibrated;
pub use comparison_totals::ComparisonTotals;
pub use map::{Map, Repaired};
pub use own::recalibrate_with;
pub use paired::Difference;
pub use proof::{Proof, Standing};
pub use scope::{Range, Scope};
use serde::{Deserialize, Serialize};
pub use steps::Step;

use crate::recalibration::Parameter;

/// The result of [`Analysis::recalibrate`](crate::analysis::Analysis::recalibrate).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Repair {
    /// The method that was asked for or chosen, which can be `none`. It is `stepwise` if the map differs between rows.
    pub method: String,
    /// Those of the fit to all rows.
    pub parameters: Vec<Parameter>,
    /// The mean loss that this fit minimised, if it minimises one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fitted_loss: Option<f64>,
    /// What to save, and to apply to new predictions.
    pub map: Map,
    /// The number of rows.
    pub n: usize,
    /// What the method does for rows that its fit did not see, unless they are too few to tell.
    pub proof: Option<Proof>,
    /// If the method was chosen: all that were tried, from the simplest.
    pub candidates: Vec<Candidate>,
}

/// One method that was tried.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its name.
    pub method: String,
    /// By how much it lowered the loss of held-out rows, if it could be fitted.
    pub gain: Option<Difference>,
    /// The loss, or why it could not be fitted.
    pub note: String,
}
