//! Runs a row of the table of estimators on a view, alone or beside its redraws.

use super::estimators::{OnClasses, OnKernel, Recipe, needed_scoring, recipe};
use super::scores::ByNumber;
use crate::ability::{Able, Classes, on_classes};
use crate::base::flag::flag;
use crate::base::random::{Purpose, subsample};
use crate::base::{check, limits, parallel};
use crate::context::{Context, Value};
use crate::estimator::{Classwise, Estimate, MeanScore};
use crate::family::Bernoulli;
use crate::hypothesis::{ConsistencyTest, TestResult};
use crate::options::{IntegrationName, ScoreName};
use crate::score::{Brier, Decomposition, LogLoss, Spherical};
use crate::view::View;
use crate::view::data::Data;
use crate::view::kernels::{self, Request};
use crate::view::numbered::Numbered;
use crate::{Dataset, Estimator, Generator, PredictiveDistribution, Result};

/// An estimator with its data.
pub(crate) trait Job {
    fn value(&self) -> Result<f64>;
    fn summary(&self) -> Result<Estimate>;
    fn ranged(&self, draws: usize, seed: u64) -> Result<Estimate>;
    fn test(&self, draws: usize, seed: u64, resample: bool) -> Result<TestResult>;
}

struct Pair<'e, D: PredictiveDistribution>(Dataset<D>, Box<dyn Estimator<D> + 'e>);

impl<D: PredictiveDistribution> Job for Pair<'_, D> {
    fn value(&self) -> Result<f64> {
        self.1.estimate(&self.0)
    }

    fn summary(&self) -> Result<Estimate> {
        self.1.summary(&self.0)
    }

    fn ranged(&self, draws: usize, seed: u64) -> Result<Estimate> {
        ConsistencyTest::new(&*self.1).draws(draws).seed(seed).summary(&self.0)
    }

    fn test(&self, draws: usize, seed: u64, resample: bool) -> Result<TestResult> {
        let test = ConsistencyTest::new(&*self.1).draws(draws).seed(seed);
        if resample { test.resample_predictions().run(&self.0) } else { test.run(&self.0) }
    }
}

type AnyJob<'a> = Box<dyn Job + 'a>;
/// Makes the job for a view, or for a redraw of it.
pub(crate) type Make<'m, 'a> = &'m (dyn Fn(&View<'a>, &Context<'_>) -> Result<AnyJob<'a>> + Sync);

fn classes<'a>(view: &View<'a>, what: &str) -> Result<Classes<'a>> {
    view.data.as_classes().ok_or_else(|| view.refuse(what))
}

fn classwise<'a>(view: &View<'a>, inner: Box<dyn Estimator<Bernoulli>>) -> Result<AnyJob<'a>> {
    Ok(
        on_classes!(classes(view, "the classwise lens")?, data => Box::new(Pair(data, Box::new(Classwise::new(inner))))),
    )
}

pub(crate) fn binned<'a>(view: &View<'a>, estimator: Box<dyn OnClasses>) -> Result<AnyJob<'a>> {
    if view.classwise {
        return classwise(view, Box::new(estimator));
    }
    Ok(on_classes!(classes(view, "a binned error")?, data => Box::new(Pair(data, Box::new(estimator)))))
}

/// With test locations: the given ones, or else `count` sampled ones.
pub(crate) fn located<'a>(view: &View<'a>, count: usize, context: &Context<'_>) -> Result<View<'a>> {
    context.options.files.locations.accept();
    if view.locations.is_some() {
        return Ok(view.clone());
    }
    let (n, seed) = (view.data.len(), context.seed);
    context.assume(format!("the locations are sampled from the predictions, with seed {seed}"));
    let count = check::count(
        "the number of locations",
        context.options.kernel.location_count.get().unwrap_or(count.min(n)),
        1,
        limits::LOCATIONS,
    )?;
    check::rows("sampling the locations", n, count)?;
    let picked = view.data.select(&subsample(n, count, seed))?;
    Ok(View {
        locations: Some(picked.drawn(&mut Generator::keyed(seed, Purpose::Locations, 0))),
        ..view.clone()
    })
}

/// The numbers of a view's locations, or of its first row if it has none.
pub(crate) fn locations(view: &View<'_>) -> Dataset<Numbered> {
    Numbered::rows(view.locations.as_ref().map_or(0..1, |at| view.data.len()..view.data.len() + at.len()))
}

/// Rows that take each class in turn, to choose one kernel for all classes.
fn mixed(classes: &Classes<'_>) -> Result<Dataset<Bernoulli>> {
    let rows = (0..classes.len()).zip((0..classes.count()).cycle());
    let predictions = rows.clone().map(|(row, class)| Bernoulli::clamped(classes.probability(row, class)));
    Dataset::new(predictions, rows.map(|(row, class)| classes.outcome(row) == class))
}

fn job<'a>(view: &View<'a>, name: &str, repeats: usize, context: &Context<'_>) -> Result<AnyJob<'a>> {
    let all = || view.data.numbered();
    match *recipe(name)? {
        Recipe::Binned { make, .. } => binned(view, make(&context.options.bins)),
        Recipe::Binary(make) if view.classwise => classwise(view, make(&context.options.bins)),
        Recipe::Binary(make) => Ok(Box::new(Pair(view.binary(name, context)?, make(&context.options.bins)))),
        Recipe::Score(_) => {
            let mut scoring = needed_scoring(view, name, context)?;
            match scoring.classes.take_if(|_| view.data.classes().is_some()) {
                Some(score) => binned(view, Box::new(MeanScore::new(score))),
                None => {
                    Ok(Box::new(Pair(all(), Box::new(MeanScore::new(ByNumber(scoring, view.data.clone()))))))
                }
            }
        }
        Recipe::Kernel { make: (make, _), is_located } if view.classwise => {
            if view.locations.is_some() {
                return Err(view.refuse(&flag("locations").to_string()));
            }
            let data = &mixed(&classes(view, name)?)?;
            let single = View::new(data.clone().into());
            let locations = match is_located
                .then(|| located(&single, 10, context))
                .transpose()?
                .and_then(|view| view.locations)
            {
                Some(Data::Binary(able)) => able.data,
                _ => data.clone(),
            };
            let request = Request {
                context,
                refuse: &|what| single.refuse(what),
                integration: IntegrationName::Auto,
                basis: None,
            };
            let kernel = Box::new(kernels::choose(&Able::new(data.clone()), &request)?);
            classwise(
                view,
                make(OnKernel {
                    kernel,
                    data,
                    locations,
                    repeats: repeats.saturating_mul(view.names.len()),
                    context,
                })?,
            )
        }
        Recipe::Kernel { make: (_, make), is_located } => {
            let (view, data) = (if is_located { &located(view, 10, context)? } else { view }, all());
            let estimator = make(OnKernel {
                kernel: view.kernel(context)?,
                data: &data,
                locations: locations(view),
                repeats,
                context,
            })?;
            Ok(Box::new(Pair(data, estimator)))
        }
        Recipe::Decomposition | Recipe::Learned | Recipe::Measure(_) => {
            Err(view.refuse(&format!("a test on the {name}")))
        }
    }
}

/// The consistency test. A redraw of an ensemble changes its predictions, so each is a job of its own.
pub(crate) fn tested<'a>(
    view: &View<'a>,
    make: Make<'_, 'a>,
    draws: usize,
    resample: bool,
    context: &Context<'_>,
) -> Result<TestResult> {
    let (job, draws, seed, options) =
        (make(view, context)?, check::draws(draws)?, context.seed, context.options);
    if !view.is_finite() || resample {
        return job.test(draws, seed, resample);
    }
    let null = parallel::map(draws, (500 * draws * view.data.len()) as f64, &|draw| {
        let redrawn = view.redrawn(&mut Generator::keyed(seed, Purpose::Consistency, draw as u64))?;
        make(&redrawn, &Context::new(options))?.value()
    })?;
    TestResult::consistency("exchanging outcomes with members", job.summary()?, null, view.data.len(), seed)
}

/// The estimate with its range under calibration.
pub(crate) fn ranged<'a>(
    view: &View<'a>,
    make: Make<'_, 'a>,
    draws: usize,
    context: &Context<'_>,
) -> Result<Estimate> {
    if view.is_finite() && view.data.design().is_plain() {
        return tested(view, make, draws, false, context)?.estimate.ok_or_else(|| view.refuse("a range"));
    }
    make(&view.pooled(context)?, context)?.ranged(check::draws(draws)?, context.seed)
}

/// Binned errors need classes, so real outcomes are sorted into cells first.
fn with_classes<'a>(view: &View<'a>, name: &str, context: &Context<'_>) -> Result<View<'a>> {
    if let Some(event) = view.of_votes(name, context)? {
        return Ok(event);
    }
    if !matches!(recipe(name)?, Recipe::Binned { .. } | Recipe::Decomposition)
        || view.data.classes().is_some()
    {
        return Ok(view.clone());
    }
    if view.data.vector_dimension().is_some() {
        return Err(view.refuse(name));
    }
    let cells = view.through("cells:4", context.seed)?;
    let words = cells.aspects.last().map_or("cells", String::as_str);
    context.assume(format!("outcomes are sorted into {words}; {} chooses others", flag("lens")));
    Ok(cells)
}

pub(crate) fn consistency(
    view: &View<'_>,
    name: &str,
    draws: usize,
    resample: bool,
    context: &Context<'_>,
) -> Result<TestResult> {
    let view = &with_classes(view, name, context)?;
    tested(view, &|view, context| job(view, name, draws, context), draws, resample, context)
}

pub(crate) fn decomposition(
    view: &View<'_>,
    score: Option<ScoreName>,
    context: &Context<'_>,
) -> Result<Decomposition> {
    let (bins, what) = (context.options.bins.binning(), "the decomposition");
    on_classes!(&classes(view, what)?, data => match score {
        _ if view.classwise => Err(view.refuse(what)),
        Some(ScoreName::Log) => Decomposition::new(data, LogLoss, bins),
        Some(ScoreName::Spherical) => Decomposition::new(data, Spherical, bins),
        Some(ScoreName::Brier) | None => Decomposition::new(data, Brier, bins),
    })
}

/// A mean score with its interval.
pub(crate) fn score(view: &View<'_>, name: &str, context: &Context<'_>) -> Result<Estimate> {
    Ok(needed_scoring(view, name, context)?.estimate(&view.data)?.keyed(name))
}

/// For a report, which stands without a score that these rows leave undefined.
pub(crate) fn if_defined(
    score: Result<Estimate>,
    name: &str,
    context: &Context<'_>,
) -> Result<Option<Estimate>> {
    match score {
        Err(error) if matches!(error.kind(), crate::ErrorKind::Degenerate(_)) => {
            context.warn(format!("the score {name} is left out: {error}"));
            Ok(None)
        }
        score => score.map(Some),
    }
}

/// A score, or another measure that is no calibration error.
pub(crate) fn named(view: &View<'_>, name: &str, context: &Context<'_>) -> Result<Estimate> {
    let estimate = match recipe(name)? {
        Recipe::Score(_) => score(view, name, context)?,
        recipe => {
            view.check_whole(&format!("the estimate {name}"))?;
            let Recipe::Measure(measure) = recipe else { return Err(view.refuse(name)) };
            measure(view, context)?
        }
    };
    Ok(estimate.keyed(name))
}

/// The only note of a finite binned error is that its bins are sparse.
pub(crate) fn warn_of_bins(value: f64, note: &mut Option<String>, context: &Context<'_>) {
    if let Some(note) = note.take_if(|_| value.is_finite()) {
        context.caution(format!(
            "{note}; use fewer bins, or for many classes {}",
            flag("lens").set("confidence")
        ));
    }
}

pub(crate) fn estimate(view: &View<'_>, name: &str, context: &Context<'_>) -> Result<Value> {
    if !view.is_whole() {
        return named(view, name, context).map(Value::Estimate);
    }
    let (recipe, view) = (recipe(name)?, &with_classes(view, name, context)?);
    if !matches!(recipe, Recipe::Score(_) | Recipe::Measure(_)) || name == "slope" {
        view.warn_if_finite(context);
    }
    if let Recipe::Measure(_) = recipe {
        return named(view, name, context).map(Value::Estimate);
    }
    if let Recipe::Decomposition = recipe {
        let mut parts = decomposition(view, *context.options.estimate.score.get(), context)?;
        warn_of_bins(parts.value, &mut parts.note, context);
        return Ok(Value::Decomposition(parts));
    }
    let usual = match recipe {
        Recipe::Binned { draws, .. } if view.data.design().is_plain() => *draws,
        _ => None,
    };
    let mut estimate = match context.options.method.draws.get().or(usual) {
        Some(draws) => ranged(view, &|view, context| job(view, name, draws, context), draws, context)?,
        None if matches!(recipe, Recipe::Score(_)) && !view.classwise => score(view, name, context)?,
        None => job(view, name, 1, context)?.summary()?,
    };
    if let Recipe::Binned { .. } | Recipe::Binary(_) = recipe {
        warn_of_bins(estimate.value, &mut estimate.note, context);
    }
    Ok(Value::Estimate(estimate.keyed(name)))
}
