//! The built-in families and methods, chosen by name at run time.
//!
//! The command line and the Python package are thin layers over this module, and share its
//! [`Options`]. Messages name an option through a [`Flag`](crate::Flag), which each front end spells.
//!
//! ```
//! use calibrant::analysis::{Analysis, Array, Input, Options};
//!
//! let options = Options::new().with("bins", 2)?;
//! let input = Input::new("bernoulli")?
//!     .parameter("probs", Array::column(vec![0.25, 0.75]))
//!     .targets(Array::column(vec![0.0, 1.0]));
//! let answer = Analysis::new(&input, &options)?.estimate("ece", &options)?;
//! assert_eq!(answer.result.value(), 0.25);
//! # Ok::<(), calibrant::Error>(())
//! ```

pub(crate) mod bare;
mod build;
mod catalogue;
mod commands;
mod families;
pub(crate) mod methods;
mod options;
mod overlay;
mod parameters;

pub use catalogue::{OPTIONS, TESTS, TESTS_HELP};
pub use families::{FAMILIES, FamilyInfo, ParameterInfo};
pub use options::Options;
pub(crate) use overlay::Curves;

use crate::ability::Reportable;
use crate::base::error::Error;
use crate::base::monitor::interruptible;
pub use crate::batch::{Accumulator, EstimateTotals};
use crate::context::Context;
use crate::context::label_reading::LabelReading;
pub use crate::context::{Answer, Group, Value};
use crate::dataset::Dataset;
pub use crate::diagram::figure::{Diagram, Figure};
use crate::family::{Categorical, Ensemble, Mixture};
pub use crate::input::objects::Objects;
use crate::input::origin::Origin;
pub use crate::input::{Array, Input};
use crate::lens::Pushforward;
pub use crate::method::estimators::{ESTIMATES, ESTIMATES_HELP};
use crate::options::Config;
pub use crate::options::DIAGRAMS;
pub use crate::options::{Command, OptionInfo, Section, ValueKind};
use crate::view::{Data, View};
use crate::{Embed, PredictiveDistribution, Result};

/// Checked predictions and outcomes, ready for any method.
///
/// It is built from an [`Input`], or converted from a reference to a [`Dataset`] of
/// a built-in family or of any [`Reportable`] one.
#[derive(Debug, Clone)]
pub struct Analysis<'a> {
    pub(crate) view: View<'a>,
    pub(crate) groups: Option<(String, Vec<String>)>,
    /// What it was built from, unless that was a data set.
    pub(crate) input: Option<&'a Input<'a>>,
    pub(crate) origin: Origin<'a>,
    pub(crate) label_reading: Option<LabelReading>,
    /// The options that had their effect when it was built.
    pub(crate) spent: Vec<&'static str>,
    assumptions: Vec<String>,
    warnings: Vec<String>,
}

impl<'a> Analysis<'a> {
    fn of(data: Data<'a>) -> Self {
        Self::showing(View::new(data))
    }

    fn showing(view: View<'a>) -> Self {
        let (groups, origin, label_reading, spent, assumptions, warnings) = Default::default();
        Self { view, groups, input: None, origin, label_reading, spent, assumptions, warnings }
    }

    pub(crate) fn assumptions(&self) -> &[String] {
        &self.assumptions
    }

    pub(crate) fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Fails unless the command takes these options, and all that the input holds.
    pub(crate) fn options_for(&self, command: Command, options: &Options) -> Result<Config> {
        self.input.iter().try_for_each(|input| input.check_parts(command))?;
        options.parsed_for(command)
    }

    /// Runs `work` on the data as seen through the lens that the options name.
    pub(crate) fn answer<T>(
        &self,
        command: Command,
        options: &Options,
        work: impl FnOnce(&View<'a>, &Context<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        let options = self.options_for(command, options)?;
        self.view.data.design().check_units()?;
        self.answer_for_batch(&options, work)
    }

    /// As `answer`, for rows that need not be enough on their own.
    pub(crate) fn answer_for_batch<T>(
        &self,
        options: &Config,
        work: impl FnOnce(&View<'a>, &Context<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        let mut context = Context::new(options).after(&self.assumptions, &self.warnings);
        context.spent = &self.spent;
        let result = interruptible(|| work(&self.view.through_option(&context)?, &context));
        Ok(context.finish(result.map_err(|error| self.origin.locate(error))?))
    }
}

macro_rules! analysable {
    ($([$($generics:tt)*] $family:ty),+) => {$(
        impl<$($generics)*> From<&Dataset<$family>> for Analysis<'a> {
            fn from(data: &Dataset<$family>) -> Self {
                Self::of(data.clone().into())
            }
        }
    )+};
}

analysable!(['a, D: Reportable] D, ['a, D: Reportable] Mixture<D>, ['a] Categorical<'a>, ['a] Ensemble<f64>, ['a] Ensemble<Vec<f64>>);
analysable!(['a, D: PredictiveDistribution + 'static, T: Embed + Clone + 'static] Pushforward<'static, D, T>);

impl Analysis<'_> {
    /// What the user calls a row of the data set, or else its number from 1.
    pub(crate) fn id(&self, row: usize) -> String {
        self.origin.id(row).unwrap_or_else(|| format!("row {}", self.origin.entry(row) + 1))
    }

    pub(crate) fn given_id(&self, row: usize) -> Option<String> {
        self.origin.id(row)
    }

    /// The input's row that a row of the data set came from.
    pub(crate) fn source(&self, row: usize) -> usize {
        self.origin.row(row)
    }

    /// The number of the input's rows.
    pub(crate) fn given(&self) -> usize {
        self.origin.given.max(self.view.data.len())
    }

    pub(crate) fn has_ids(&self) -> bool {
        self.origin.ids.is_some()
    }

    /// Gives an error the row as the user counts it.
    pub(crate) fn locate(&self, error: Error) -> Error {
        self.origin.locate(error)
    }
}
