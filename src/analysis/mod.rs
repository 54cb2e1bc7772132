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

mod accumulator;
mod answer;
mod array;
pub(crate) mod bare;
mod batch;

mod build;
pub(crate) mod builder;
mod catalogue;
mod context;
pub(crate) mod counting;
mod counts;
pub(crate) mod coverage;
pub(crate) mod data;
pub(crate) mod dependence;
mod diagrams;
pub(crate) mod estimators;
mod fair;
mod families;
mod finite;
mod grouping;
mod input;
pub(crate) mod jobs;
pub(crate) mod kept;
pub(crate) mod kernels;
mod label_reading;
pub(crate) mod labels;
mod lenses;
mod long;
mod measures;
pub(crate) mod methods;
pub(crate) mod numbered;
mod options;
mod origin;
mod overlay;
mod parameters;
mod sampling;
mod scores;
mod shapes;
mod strays;
mod structure;
mod view;

pub use accumulator::Accumulator;
pub use answer::{Answer, Diagram, Figure, Value};
pub use array::Array;
pub(crate) use batch::{Notes, Piece};
pub use catalogue::{ESTIMATES, OPTIONS, TESTS};
pub(crate) use context::Context;
use data::Data;
pub use families::{FAMILIES, FamilyInfo, ParameterInfo};
pub use grouping::Group;
pub(crate) use grouping::members;
pub use input::Input;
pub(crate) use input::Targets;
pub use options::Options;

#[cfg(feature = "io")]
pub(crate) use sampling::unknown_event;
pub(crate) use scores::Scoring;
pub(crate) use view::{AllRows, Marks, View};

use crate::Result;
use crate::base::monitor::interruptible;
use crate::hypothesis::TestResult;
pub use crate::options::{Command, OptionInfo, Section, ValueKind};
use crate::options::{Config, choose};

/// Checked predictions and outcomes, ready for any method.
///
/// It is built from an [`Input`], or converted from a reference to a [`Dataset`](crate::Dataset) of
/// a built-in family or of any [`Reportable`](crate::Reportable) one.
#[derive(Debug, Clone)]
pub struct Analysis<'a> {
    pub(crate) view: View<'a>,
    pub(crate) groups: Option<(String, Vec<String>)>,
    /// What it was built from, unless that was a data set.
    pub(crate) input: Option<&'a Input<'a>>,
    origin: origin::Origin<'a>,
    label_reading: Option<label_reading::LabelReading>,
    assumptions: Vec<String>,
    warnings: Vec<String>,
}

impl<'a> Analysis<'a> {
    fn of(data: Data<'a>) -> Self {
        Self::showing(View::new(data))
    }

    fn showing(view: View<'a>) -> Self {
        let (groups, origin, label_reading, assumptions, warnings) = Default::default();
        Self { view, groups, input: None, origin, label_reading, assumptions, warnings }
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
        let context = Context::new(options).after(&self.assumptions, &self.warnings);
        let result = interruptible(|| work(&self.view.through_option(&context)?, &context));
        Ok(context.finish(result.map_err(|error| self.origin.locate(error))?))
    }

    /// One of the [`ESTIMATES`].
    pub fn estimate(&self, name: &str, options: &Options) -> Result<Answer<Value>> {
        choose("the estimate", name, ESTIMATES)?;
        self.answer_by(Command::Estimate, options, |view, context| jobs::estimate(view, name, context))
    }

    /// One of the [`TESTS`].
    pub fn test(&self, name: &str, options: &Options) -> Result<Answer<TestResult>> {
        choose("the test", name, TESTS)?;
        self.answer(Command::Test, options, |view, context| methods::test(view, name, context))
    }

    /// The diagram that the option `kind` names, or else the one that suits the family.
    pub fn diagram(&self, options: &Options) -> Result<Answer<Figure>> {
        self.answer_by(Command::Diagram, options, |view, context| {
            view.figure(context.options.diagram.kind.as_deref(), context)
        })
    }
}
