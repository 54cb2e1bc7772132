//! The table of tests.

use super::{Context, View};
use crate::base::check;
use crate::base::flag::flag;
use crate::engine::Settings;
use crate::estimator::{Cumulative, Ucme};
use crate::family::Bernoulli;
use crate::hypothesis::LEVEL;
use crate::hypothesis::{
    BlockTest, BlockVariance, BootstrapTest, BoundTest, CmeTest, CumulativeTest, DRAWS, HosmerLemeshowTest,
    KccsdTest, SpiegelhalterTest, TestResult,
};
use crate::method::estimators::{OnKernel, skce};
use crate::method::jobs::{consistency, located, locations};
use crate::options::{BinningName, VarianceName};
use crate::view::dependence::warn_of_dependence;
use crate::view::kernels::{pairs, probe, refuse_hours};
use crate::view::numbered::Numbered;
use crate::{Dataset, Error, ErrorKind, Result};

type Test = fn(&View<'_>, &Context<'_>) -> Result<TestResult>;

pub(super) const TABLE: &[(&str, &str, Test)] = &[
    ("exact", "The default, for any family; it also says what is wrong", |view, context| {
        exact(view, draws(context)?, LEVEL, context)
    }),
    ("consistency", "Any --estimator against redrawn outcomes", by_estimator),
    ("bootstrap", "The papers' test of the unbiased SKCE", bootstrap),
    ("block", "The papers' test of the SKCE in blocks, in linear time", block),
    ("bound", "The papers' distribution-free bound; it finds only gross faults", bound),
    ("cme", "The papers' test at a few locations", cme),
    ("kccsd", "The kernel Stein test, on the gradient of the log density", kccsd),
    ("ks", "For one event: the largest running sum of the residuals", |view, c| {
        CumulativeTest::new(Cumulative::KolmogorovSmirnov).run(&event(view, c)?)
    }),
    ("kuiper", "The range of that running sum", |view, c| {
        CumulativeTest::new(Cumulative::Kuiper).run(&event(view, c)?)
    }),
    ("spiegelhalter", "For one event: the Brier score against its expectation", |view, c| {
        SpiegelhalterTest.run(&event(view, c)?)
    }),
    ("hosmer-lemeshow", "For one event: chi-squared on ten bins", |view, c| {
        let test = HosmerLemeshowTest::new(c.options.bins.binning_or(BinningName::EqualMass));
        test.draws(draws(c)?).seed(c.seed).run(&event(view, c)?)
    }),
    ("d-calibration", "For censored times: whether the PIT values are uniform", |view, _| {
        Err(view
            .refuse("D-calibration")
            .with_hint(format!("it is for censored times, which {} marks", flag("event"))))
    }),
];

pub(crate) fn draws(context: &Context<'_>) -> Result<usize> {
    check::draws(context.options.method.draws.get().unwrap_or(DRAWS))
}

pub(crate) fn exact(view: &View<'_>, draws: usize, level: f64, context: &Context<'_>) -> Result<TestResult> {
    view.default_test(Settings { draws, seed: context.seed, level }, context)
}

fn by_estimator(view: &View<'_>, context: &Context<'_>) -> Result<TestResult> {
    let name = context.options.test.estimator.get().as_deref().unwrap_or(if view.data.classes().is_some() {
        "ece"
    } else {
        "skce"
    });
    view.data.design().refuse_test("the consistency test")?;
    let resample = *context.options.test.resample_predictions.get();
    if resample {
        view.warn_if_finite(context);
    }
    consistency(view, name, draws(context)?, resample, context)
}

fn event(view: &View<'_>, context: &Context<'_>) -> Result<Dataset<Bernoulli>> {
    view.pooled(context)?.binary("this test", context)
}

/// What the papers' tests run on.
fn for_kernels<'a>(
    view: &View<'a>,
    name: &str,
    context: &Context<'_>,
) -> Result<(View<'a>, Dataset<Numbered>)> {
    view.data.design().refuse_test(&format!("the {name} test"))?;
    if view.classwise {
        return Err(view.refuse(&format!("the {name} test")).with_hint("use the consistency test"));
    }
    Ok((view.pooled(context)?, view.data.numbered()))
}

fn bootstrap(view: &View<'_>, context: &Context<'_>) -> Result<TestResult> {
    let (view, data) = for_kernels(view, "bootstrap", context)?;
    let (kernel, draws) = (view.kernel(context)?, draws(context)?);
    refuse_hours(
        (2.0 * kernel.terms(&probe(&data))?.cost() + 0.012 * draws as f64) * pairs(data.len(), None),
        context,
    )?;
    BootstrapTest::new(kernel).draws(draws).seed(context.seed).run(&data)
}

fn block(view: &View<'_>, context: &Context<'_>) -> Result<TestResult> {
    let (view, data) = for_kernels(view, "block", context)?;
    let kernel = view.kernel(context)?;
    if *context.options.kernel.biased.get() {
        let error =
            Error::unsupported("the block test needs unbiased blocks, or it would reject calibrated models");
        return Err(error.with_hint(format!("leave out {}", flag("biased"))));
    }
    let size = context.options.kernel.block_size.get().unwrap_or(data.len().isqrt().max(2));
    refuse_hours(kernel.terms(&probe(&data))?.cost() * pairs(data.len(), Some(size)), context)?;
    let variance = match context.options.test.block_variance.get() {
        Some(VarianceName::Pairs) => BlockVariance::Pairs,
        Some(VarianceName::Blocks) | None => BlockVariance::Blocks,
    };
    BlockTest::new(kernel, size).variance(variance).run(&data)
}

fn bound(view: &View<'_>, context: &Context<'_>) -> Result<TestResult> {
    let (view, data) = &for_kernels(view, "bound", context)?;
    let on =
        OnKernel { kernel: view.kernel(context)?, data, locations: locations(view), repeats: 1, context };
    BoundTest::new(skce(on)?).run(data)
}

fn cme(view: &View<'_>, context: &Context<'_>) -> Result<TestResult> {
    let (view, data) = for_kernels(view, "cme", context)?;
    let is_free = view.locations.is_none() && !context.options.kernel.location_count.is_given();
    let mut count = (data.len() / 4).clamp(1, 10);
    loop {
        let view = located(&view, count, context)?;
        match CmeTest::new(Ucme::new(view.kernel(context)?, locations(&view))).run(&data) {
            // Tied predictions repeat among the sampled locations.
            Err(error) if is_free && count > 1 && matches!(error.kind(), ErrorKind::Degenerate(_)) => {
                count /= 2
            }
            result => return result,
        }
    }
}

fn kccsd(view: &View<'_>, context: &Context<'_>) -> Result<TestResult> {
    view.data.design().refuse_test("the KCCSD test")?;
    let (rows, draws) = (view.data.rows(), draws(context)?);
    let refuse = || view.refuse("the KCCSD test").with_hint("it needs a smooth density on the whole space");
    let gradient = |row: usize, y: &[f64]| rows.gradient(row, y).unwrap_or_else(|| Err(refuse()));
    gradient(0, &rows.outcome(0))?;
    refuse_hours((20.0 * rows.dimension() as f64 + 0.012 * draws as f64) * pairs(rows.len(), None), context)?;
    let outcomes: Vec<Vec<f64>> = (0..rows.len()).map(|row| rows.outcome(row).into_owned()).collect();
    KccsdTest::new().draws(draws).seed(context.seed).test(&gradient, &outcomes)
}

pub(super) fn test(view: &View<'_>, name: &str, context: &Context<'_>) -> Result<TestResult> {
    let (.., run) = TABLE.iter().find(|row| row.0 == name).ok_or_else(|| view.refuse(name))?;
    let mut result = match view.kind().other_test(name, context)? {
        Some(own) => own,
        None if name == "exact" => run(view, context)?,
        None => view.check_whole(&format!("the {name} test")).and_then(|()| run(view, context))?,
    };
    warn_of_dependence(view, context)?;
    result.caution.take().into_iter().for_each(|caution| context.caution(caution));
    Ok(result)
}
