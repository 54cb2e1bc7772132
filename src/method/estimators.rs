//! The table of estimators. An estimator's name on the command line and in Python follows from its row.

pub(crate) trait OnClasses: Estimator<Bernoulli> + for<'a> Estimator<Categorical<'a>> {}
impl<E: Estimator<Bernoulli> + for<'a> Estimator<Categorical<'a>>> OnClasses for E {}

/// What a kernel estimator is made from.
pub(crate) struct OnKernel<'k, 'c, D: PredictiveDistribution> {
    pub(crate) kernel: Box<dyn PairKernel<D> + 'k>,
    pub(crate) data: &'c Dataset<D>,
    /// Only for estimators that are `located`.
    pub(crate) locations: Dataset<D>,
    /// How often it is going to be computed.
    pub(crate) repeats: usize,
    pub(crate) context: &'c Context<'c>,
}

type FromKernel<D> = for<'k> fn(OnKernel<'k, '_, D>) -> Result<Box<dyn Estimator<D> + 'k>>;

pub(crate) enum Recipe {
    /// Outcomes on the line are sorted into cells first. `draws` is the default for that option.
    Binned {
        make: fn(&BinOptions) -> Box<dyn OnClasses>,
        draws: Option<usize>,
    },
    /// An error of one event.
    Binary(fn(&BinOptions) -> Box<dyn Estimator<Bernoulli>>),
    /// A number that is not simply larger for worse calibration.
    Measure(fn(&View<'_>, &Context<'_>) -> Result<Estimate>),
    Score(fn(&View<'_>, &Context<'_>) -> Result<Scoring>),
    /// One generic function twice: for the classwise lens, and for all else.
    Kernel {
        make: (FromKernel<Bernoulli>, FromKernel<Numbered>),
        is_located: bool,
    },
    Decomposition,
    /// The rows' kind learns it.
    Learned,
}

use Recipe::{Binary, Binned, Kernel, Measure, Score};

use super::measures::{self, of_event};
use super::{Scoring, fair};
use crate::ability::Loss;
use crate::base::names::listed;
use crate::context::Context;
use crate::estimator::{
    Auc, Coefficient, Cumulative, Ece, Estimate, Ici, Mce, RmsEce, Skce, SmoothEce, TotalVariationError,
    Ucme, WassersteinError,
};
use crate::family::{Bernoulli, Categorical};
use crate::options::{BinOptions, choose, column};
use crate::pair::PairKernel;
use crate::score::{Crps, Energy, LogLoss, Pinball, Rps, Spherical};
use crate::view::View;
use crate::view::kernels::{pairs, probe, refuse_hours};
use crate::view::numbered::Numbered;
use crate::{Dataset, Estimator, PredictiveDistribution, Result};

const UNBOUNDED: [f64; 3] = [0.0, f64::INFINITY, f64::INFINITY];

#[rustfmt::skip]
pub(crate) const TABLE: &[(&str, Recipe, &str)] = &[
    ("skce", Kernel { make: (|on| Ok(Box::new(skce(on)?)), |on| Ok(Box::new(skce(on)?))), is_located: false },
        "The squared kernel calibration error, for any family"),
    ("ucme", Kernel { make: (ucme, ucme), is_located: true },
        "The kernel calibration error at a few test locations"),
    ("ece", Binned { make: |bins| Box::new(Ece::new(bins.binning()).divergence(bins.divergence())), draws: None },
        "The expected calibration error: the mean gap in bins of the prediction"),
    ("mce", Binned { make: |bins| Box::new(Mce::new(bins.binning()).divergence(bins.divergence())), draws: None },
        "The largest gap in any bin"),
    ("total-variation", Binned { make: |bins| Box::new(TotalVariationError::new(bins.binning())), draws: None },
        "The ECE as the distance of outcomes from their bin's predictions"),
    // It means nothing without its range; 39 draws are the fewest that give 95%.
    ("wasserstein", Binned { make: |_| Box::new(WassersteinError::new()), draws: Some(39) },
        "The cost of moving the outcomes to calibrated ones"),
    ("rms-ece", Binary(|bins| Box::new(RmsEce::new(bins.binning()))),
        "For one event: the root of the mean squared gap in bins"),
    ("debiased-ece", Binary(|bins| Box::new(RmsEce::new(bins.binning()).debiased())),
        "The same, less what chance adds"),
    ("smooth-ece", Binary(|_| Box::new(SmoothEce)),
        "For one event: the mean gap after smoothing, without bins"),
    ("ks", Binary(|_| Box::new(Cumulative::KolmogorovSmirnov)),
        "For one event: the largest running sum of the residuals"),
    ("kuiper", Binary(|_| Box::new(Cumulative::Kuiper)),
        "The range of that running sum"),
    ("ici", Binary(|_| Box::new(Ici)),
        "For one event: the mean gap from a spline curve"),
    ("brier", Score(brier),
        "The Brier score of classes or of an event"),
    ("log-loss", Score(|_, _| Ok(Scoring::of_classes(LogLoss, UNBOUNDED).or(Loss::Logarithmic))),
        "The mean of minus the log probability or density"),
    ("spherical", Score(|_, _| Ok(Scoring::of_classes(Spherical, [-1.0, 0.0, 0.0]))),
        "The spherical score of classes, as a loss"),
    ("crps", Score(|_, _| Ok(Scoring::on_the_line(Crps))),
        "The continuous ranked probability score, on the line"),
    ("energy", Score(|_, _| Ok(Scoring::on_the_line(Energy).or(Loss::Energy))),
        "The energy score, also for vectors"),
    ("pinball", Score(pinball),
        "The mean quantile loss at --levels"),
    // Only quantile forecasts have it.
    ("wis", Score(|_, _| Ok(Scoring::default())),
        "The weighted interval score of quantile forecasts"),
    // Only censored times have it.
    ("integrated-brier", Score(|_, _| Ok(Scoring::default())),
        "For censored times: the mean Brier score up to --horizon"),
    ("rps", Score(rps),
        "The ranked probability score of ordered classes"),
    ("fair-crps", Score(fair::crps),
        "The CRPS that an ensemble would have with unlimited members"),
    ("fair-brier", Score(fair::brier),
        "The same for the Brier score"),
    // The consistency test takes all before this row.
    ("decomposition", Recipe::Decomposition,
        "A --score as calibration, resolution and uncertainty"),
    ("variational-ece", Recipe::Learned,
        "A lower bound on the error of the whole prediction"),
    ("slope", Measure(|view, c| of_event(&Coefficient::Slope, view, c)),
        "For one event: the calibration slope; ideal: 1"),
    ("intercept", Measure(|view, c| of_event(&Coefficient::Intercept, view, c)),
        "For one event: the shift of the log odds; ideal: 0"),
    ("oe-ratio", Measure(measures::ratio),
        "Observed over expected events, counts or amounts"),
    ("tail-ratio", Measure(measures::tail_ratio),
        "The same for outcomes above --lens threshold:T"),
    ("auc", Measure(|view, c| of_event(&Auc, view, c)),
        "For one event: the area under the ROC curve"),
    ("concordance", Measure(|view, _| Err(view.refuse("the concordance").with_hint("it is for censored times; use auc"))),
        "For censored times: Uno's C up to --horizon"),
    ("coverage", Measure(super::coverage::of_line),
        "The share of outcomes in a central --interval"),
    ("set-coverage", Measure(super::tokens::set_coverage),
        "The same for the smallest sets of classes"),
    ("perplexity", Measure(perplexity),
        "The exponential of the log loss of classes"),
    ("skill", Measure(measures::skill),
        "The share of the base rate's score that the model saves"),
];

/// How many of the first rows the consistency test takes.
pub(crate) const TESTABLE: usize = {
    let mut count = 0;
    while !matches!(TABLE[count].1, Recipe::Decomposition) {
        count += 1;
    }
    count
};

fn brier(view: &View<'_>, context: &Context<'_>) -> Result<Scoring> {
    if let Some(classes) = view.data.as_classes() {
        let is_single = classes.row(0).len() == 1 || view.classwise;
        context.assume(if is_single {
            "the Brier score is the mean of (p − y)²"
        } else {
            "the Brier score is summed over the classes"
        });
    }
    Ok(Scoring::brier())
}

fn rps(view: &View<'_>, context: &Context<'_>) -> Result<Scoring> {
    context.assume(format!("the classes are ranked as {}", listed(&view.names)));
    Ok(Scoring::of_classes(Rps, [0.0, 1.0, view.names.len() as f64 - 1.0]))
}

fn pinball(_: &View<'_>, context: &Context<'_>) -> Result<Scoring> {
    let levels = context.options.input.levels.get().as_deref().map(Pinball::new);
    Ok(Scoring::on_the_line(levels.transpose()?.unwrap_or_default()))
}

pub(crate) fn skce<'k, D: PredictiveDistribution>(
    on: OnKernel<'k, '_, D>,
) -> Result<Skce<Box<dyn PairKernel<D> + 'k>>> {
    let block_size = *on.context.options.kernel.block_size.get();
    let (terms, design) = (on.kernel.terms(&probe(on.data))?, on.data.design());
    // Under a design the pairs are visited once, but one by one.
    let cost = match (design.is_dependent() || !design.is_plain() && on.repeats > 1, terms.is_chain()) {
        (true, _) => terms.cost() + 2.0,
        (_, true) => 0.0,
        _ => terms.cost() * on.repeats as f64,
    };
    drop(terms);
    refuse_hours(cost * pairs(on.data.len(), block_size), on.context)?;
    let estimator = block_size.into_iter().fold(Skce::new(on.kernel), Skce::block_size);
    Ok(if *on.context.options.kernel.biased.get() { estimator.biased() } else { estimator })
}

fn ucme<'k, D: PredictiveDistribution + 'static>(
    on: OnKernel<'k, '_, D>,
) -> Result<Box<dyn Estimator<D> + 'k>> {
    Ok(Box::new(Ucme::new(on.kernel, on.locations)))
}

pub(crate) fn recipe(name: &str) -> Result<&'static Recipe> {
    Ok(&TABLE[choose("the estimate", name, ESTIMATES)?].1)
}

/// The score of this name, if it is one that is defined for these predictions.
pub(crate) fn scoring(view: &View<'_>, name: &str, context: &Context<'_>) -> Result<Option<Scoring>> {
    let Score(make) = recipe(name)? else { return Ok(None) };
    if !view.is_whole() {
        return Ok(None);
    }
    Ok(Some(make(view, context)?).filter(|scoring| scoring.applies(&view.data)))
}

pub(crate) fn needed_scoring(view: &View<'_>, name: &str, context: &Context<'_>) -> Result<Scoring> {
    if let Some(event) = view.of_votes(name, context)? {
        let scoring = needed_scoring(&event, name, context)?;
        return Ok(Scoring::of_rows(scoring.words().0, scoring.losses(&event.data)?));
    }
    scoring(view, name, context)?.ok_or_else(|| {
        if let Err(error) = view.check_whole(&format!("the score {name}")) {
            return error;
        }
        let applies = |name: &&str| scoring(view, name, &context.silent()).is_ok_and(|found| found.is_some());
        let known: Vec<&str> = ESTIMATES.iter().copied().filter(applies).collect();
        let error = view.refuse(&format!("the score {name}"));
        if known.is_empty() { error } else { error.with_hint(format!("choose from {}", known.join(", "))) }
    })
}

/// What [`Analysis::estimate`](crate::analysis::Analysis::estimate) computes.
pub const ESTIMATES: &[&str] = column!(TABLE, 0);
/// A line on each of the [`ESTIMATES`].
pub const ESTIMATES_HELP: &[&str] = column!(TABLE, 2);

fn perplexity(view: &View<'_>, context: &Context<'_>) -> Result<crate::estimator::Estimate> {
    view.data.classes().ok_or_else(|| view.refuse("the perplexity"))?;
    Ok(super::tokens::of_log_loss(&needed_scoring(view, "log-loss", context)?.estimate(&view.data)?))
}
