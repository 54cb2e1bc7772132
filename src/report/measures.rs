//! The report's errors, scores and diagrams.

use rand::seq::SliceRandom;

use super::{Coverage, Report};
use crate::analysis::data::{Data, Family, on_any, on_classes, on_line};
use crate::analysis::{Context, View, kernels, methods};
use crate::base::random::Purpose;
use crate::binning::{Binning, EqualMass, Isotonic, MedianVariance, UniformBins};
use crate::estimator::{Ece, Estimate, MeanScore, Skce};
use crate::family::{Classifier, Univariate};
use crate::hypothesis::ConsistencyTest;
use crate::numeric::summary::arg_max;
use crate::pair::PairKernel;
use crate::score::Pinball;
use crate::{Dataset, ErrorKind, Estimator, Generator, Result};

/// Nanoseconds of one core that the SKCE may take. It is fixed, so that the report does not depend
/// on the machine.
const SKCE_BUDGET: f64 = 1e9;
/// Coordinates of a vector outcome that get an error and a diagram of their own.
const COORDINATES: usize = 3;

fn with_range(
    view: &View<'_>,
    name: &str,
    binning: Box<dyn Binning>,
    context: &Context<'_>,
) -> Result<Estimate> {
    let draws = if view.data.len() > 200_000 { 39 } else { 199 };
    let test = ConsistencyTest::new(Ece::new(binning).divergence(methods::divergence(context)))
        .draws(draws)
        .seed(context.seed);
    let estimate =
        on_classes!(&view.data, data => test.summary(data)?, else return Err(view.refuse("the ECE")));
    Ok(Estimate { name: estimate.name.replacen("ECE", name, 1), ..estimate })
}

/// Median-variance bins, few enough that chance does not swamp the error.
fn coarse_bins(n: usize) -> Box<dyn Binning> {
    Box::new(MedianVariance::new((n / 16).max(25).min(n)))
}

/// Bins of about 40 rows or more that share their likeliest class and a range of confidence. With
/// many classes these keep what tells predictions apart, which bins on single coordinates do not.
struct ByTopClass;

impl Binning for ByTopClass {
    fn assign(&self, points: &[&[f64]], classes: &[usize]) -> Result<Vec<usize>> {
        let tops: Vec<usize> = points.iter().map(|point| arg_max(point.iter().copied())).collect();
        let confidences: Vec<&[f64]> =
            points.iter().zip(&tops).map(|(point, &top)| &point[top..=top]).collect();
        let count = (points.len() / (40 * points[0].len())).clamp(1, 10);
        let ranges = EqualMass::new(count).assign(&confidences, classes)?;
        Ok(tops.into_iter().zip(ranges).map(|(top, range)| top * count + range).collect())
    }

    fn name(&self) -> String {
        "bins by likeliest class and confidence".into()
    }
}

/// How far the histogram of PIT values is from flat.
fn pit_error(view: &View<'_>, name: &str, context: &Context<'_>) -> Result<Estimate> {
    let deciles =
        view.through("pit", context.seed)?.through("partition:0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9", 0)?;
    let estimate = with_range(&deciles, name, Box::new(UniformBins::new(1)), context)?;
    Ok(Estimate {
        name: format!("{name} (ten equal cells, {})", methods::divergence(context).name()),
        ..estimate
    })
}

fn coordinate<'a>(view: &View<'a>, k: usize, context: &Context<'_>) -> Result<(View<'a>, Estimate)> {
    let line = view.through(&format!("coordinate:{k}"), 0)?;
    let error = pit_error(&line, &format!("PIT error of coordinate {k}"), context)?;
    Ok((line, error))
}

/// The one calibration error that best says how far off this family is.
pub(super) fn headline(view: &View<'_>, context: &Context<'_>) -> Result<Estimate> {
    match &view.data {
        Data::Bernoulli(_) => with_range(view, "ECE", methods::binning(context)?, context),
        Data::Categorical(_) => {
            with_range(&view.through("confidence", 0)?, "confidence ECE", methods::binning(context)?, context)
        }
        Data::MvNormal(_) | Data::VectorEnsemble(_) => Ok(coordinate(view, 0, context)?.1),
        Data::Ensemble(_) => pit_error(view, "rank histogram error", context),
        _ if view.is_pit => pit_error(view, "PIT error", context),
        _ => {
            let cells = view.through("cells:4", 0)?;
            let estimate = with_range(&cells, "ECE", coarse_bins(view.data.len()), context)?;
            Ok(Estimate {
                name: estimate.name.replacen(
                    '(',
                    &format!("({}, ", cells.aspects[cells.aspects.len() - 1]),
                    1,
                ),
                ..estimate
            })
        }
    }
}

/// The mean variance of whether the likeliest class occurs.
pub(super) fn confidence_variance(view: &View<'_>) -> Option<f64> {
    fn of<D: Classifier>(data: &Dataset<D>) -> f64 {
        data.predictions().iter().map(|p| p.probability(p.top_class())).map(|p| p * (1.0 - p)).sum::<f64>()
            / data.len() as f64
    }
    on_classes!(&view.data, data => Some(of(data)), else None)
}

/// Monte Carlo takes over where setting up the exact rule for every row would take too long.
fn integration(data: &Data<'_>) -> &'static str {
    let is_slow = match data {
        Data::StudentT(_) | Data::LogNormal(_) | Data::Gamma(_) | Data::Beta(_) | Data::Uniform(_) => {
            data.len() > 2000
        }
        _ if data.is_counts() || data.is_ensemble() => {
            let points = on_line!(data, data => data.predictions().iter().take(32).map(|p| p.nodes(0).len()).max().unwrap_or(0), else 100);
            points * data.len() > 3_000_000
        }
        _ => false,
    };
    if is_slow { "monte-carlo" } else { "auto" }
}

fn skce<'a, D: Family<'a>>(view: &View<'a>, data: &Dataset<D>, context: &Context<'_>) -> Result<Estimate> {
    let (kernel, n) = (kernels::choose(view, data, integration(&view.data), context)?, data.len());
    let terms = kernel.terms(&kernels::probe(data))?;
    let affordable =
        if terms.is_chain() { n } else { (2.0 * SKCE_BUDGET / (terms.cost() * n as f64)) as usize };
    drop(terms);
    // A power of two keeps blocks on whole vectors, and 32 blocks give a usable standard error.
    let automatic = (affordable < n).then(|| 1 << affordable.min(n / 32).max(2).ilog2());
    let Some(size) = context.count("block-size")?.or(automatic) else {
        return Skce::new(kernel).summary(data);
    };
    context.assume(format!("the SKCE is a linear-time estimate, on shuffled blocks of {size} rows"));
    let mut order: Vec<usize> = (0..n).collect();
    order.shuffle(&mut Generator::keyed(context.seed, Purpose::Subsample, 1));
    Skce::new(kernel).block_size(size).summary(&data.select(&order)?)
}

fn scores<'a, D: Family<'a>>(
    report: &mut Report,
    view: &View<'a>,
    data: &Dataset<D>,
    context: &Context<'_>,
) -> Result<()> {
    let has = |name: &&str| D::named_score(name, Pinball::default()).is_some();
    for name in
        ["brier", "crps", "energy"].into_iter().find(has).into_iter().chain(Some("log-loss").filter(has))
    {
        let score = methods::score::<D>(view, name, context)?;
        let summary = MeanScore::new(methods::score::<D>(view, name, context)?).summary(data);
        if name == "log-loss" && !summary.as_ref().is_ok_and(|estimate| estimate.value.is_finite()) {
            report.zero_probability = data.iter().filter(|(p, y)| score.loss(p, y) == f64::INFINITY).count();
        }
        match summary {
            Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {
                context.warn(format!("the {} is left out: {error}", score.name()))
            }
            summary => report.scores.push(summary?),
        }
    }
    Ok(())
}

fn for_classes(report: &mut Report, view: &View<'_>, context: &Context<'_>) -> Result<()> {
    let bins =
        if view.names.len() == 2 { Box::new(Isotonic) as Box<dyn Binning> } else { Box::new(ByTopClass) };
    report.decomposition = Some(methods::decomposition(view, None, bins)?);
    report.figures.push(view.figure(Some("reliability"), &context.silent())?);
    if view.names.len() > 2 {
        let defaults = crate::analysis::Options::new();
        report.figures.push(view.figure(Some("simplex"), &Context::new(&defaults, &[], &[])?)?);
    }
    // The classes that the findings name get a diagram each.
    let mut named: Vec<usize> = Vec::new();
    for class in report
        .findings
        .iter()
        .filter_map(|finding| finding.index)
        .filter(|_| matches!(view.data, Data::Categorical(_)))
    {
        if named.len() < 2 && !named.contains(&class) {
            named.push(class);
            report.figures.push(view.of_class(class)?.figure(Some("reliability"), context)?);
        }
    }
    Ok(())
}

fn for_the_line(report: &mut Report, view: &View<'_>, context: &Context<'_>) -> Result<()> {
    let levels = view.through("pit", context.seed)?;
    if !view.data.is_ensemble() && !view.is_pit {
        report.errors.push(pit_error(&levels, "PIT error", context)?);
    }
    if let Data::Uniform(data) = &levels.data {
        let share = |level: f64| {
            data.targets().iter().filter(|&&u| (u - 0.5).abs() <= level / 2.0).count() as f64
                / data.len() as f64
        };
        report.coverage = [0.5, 0.8, 0.95].map(|level| Coverage { level, frequency: share(level) }).into();
    }
    report.figures.push(levels.figure(Some("pit"), context)?);
    Ok(())
}

pub(super) fn fill(report: &mut Report, view: &View<'_>, context: &Context<'_>) -> Result<()> {
    report.errors.push(headline(view, context)?);
    if let Some(dimension) = view.data.vector_dimension() {
        for k in 0..dimension.min(COORDINATES) {
            let (line, error) = coordinate(view, k, context)?;
            report.errors.extend((k > 0).then_some(error));
            report.figures.push(line.figure(Some("pit"), context)?);
        }
        if dimension > COORDINATES {
            context.assume(format!("the test covers all {dimension} coordinates; errors and diagrams show the first {COORDINATES}"));
        }
    } else if view.data.classes().is_some() {
        for_classes(report, view, context)?;
    } else {
        for_the_line(report, view, context)?;
    }
    if report.n > 1 {
        report.errors.push(on_any!(&view.data, data => skce(view, data, context)?));
    }
    on_any!(&view.data, data => scores(report, view, data, context))
}
