//! The report's SKCE, within a fixed budget, and its range under calibration.

use rand::seq::SliceRandom;

use super::Subject;
use crate::base::random::Purpose;
use crate::context::Context;
use crate::estimator::{Estimate, Skce, Span};
use crate::family::Univariate;
use crate::finding::evidence::REACH;
use crate::hypothesis::ConsistencyTest;
use crate::numeric::summary::Moments;
use crate::options::IntegrationName::{self, Auto, ClosedForm, MonteCarlo};
use crate::options::Tracked;
use crate::view::numbered::{AnyKernel, Numbered};
use crate::view::{View, kernels};
use crate::{Dataset, ErrorKind, Estimator, Generator, Result};

/// Nanoseconds of one core that the SKCE may take, and its range. They are fixed, so that the
/// report does not depend on the machine.
const BUDGET: f64 = 5e8;
const RANGE_BUDGET: f64 = 3e7;
/// The first for a sample, whose report is to be quick.
const BUDGET_OF_SAMPLE: f64 = 1e8;
/// Two redraws then lie beyond each end of the range.
const DRAWS: usize = 79;
/// The rows that choose the kernel's length scales.
const BASIS: usize = 512;
/// The most rows, and the most listed outcomes, for which an exact rule is set up within the budget.
const QUADRATURE_ROWS: usize = 2000;
const LISTED_OUTCOMES: usize = 1_000_000;
/// Wide predictions need many nodes, and their pairs cost more in step. Rows × that cost may be so much.
const QUADRATURE_COST: f64 = 1e5;
/// With more outcomes in a row, the redraws of the range take Monte Carlo draws in their place.
const REDRAWN_OUTCOMES: usize = 100;
/// So many blocks give a usable standard error.
const BLOCKS: usize = 32;
/// The rows that are redrawn for the range: from the first to the second, or the third if their terms take linear time.
const RANGE_ROWS: [usize; 3] = [48, 1000, 4000];
/// Fewer rows give no range.
const FEWEST: usize = 12;
/// The most classes whose outcomes are redrawn for the range.
const CLASSES: usize = 4000;
/// Monte Carlo draws for each row: enough to come close to an exact rule, or fewer where the rows are `MANY`.
const SAMPLES: [usize; 2] = [32, 8];
const MANY: usize = 1_000_000;
/// One row in so many of the basis has its outcomes counted. One that is not on the line is taken to have the second number.
const COUNTED: usize = 16;
const UNCOUNTED: usize = 100;
/// Nanoseconds that a pair takes under a design, beside twice its own cost.
const VISIT: f64 = 6.0;

/// The kernel by another way of integration, whatever the options say.
fn by<'a>(
    view: &View<'a>,
    integration: IntegrationName,
    basis: &[usize],
    context: &Context<'_>,
) -> Result<AnyKernel<'a>> {
    let samples = SAMPLES[usize::from(view.data.len() > MANY)];
    let mut options = context.options.clone();
    options.kernel.integration = Tracked::new(Some(integration));
    options.kernel.samples = Tracked::new(Some(samples));
    view.kernel_with(Auto, Some(basis), &Context::new(&options))
}

fn needs_quadrature(view: &View<'_>, basis: &[usize], context: &Context<'_>) -> bool {
    let rows = view.data.rows();
    rows.line(0).is_some() && !rows.is_discrete() && by(view, ClosedForm, &basis[..2], context).is_err()
}

/// About the most outcomes that an exact rule would list for one row, beyond classes.
fn listed_outcomes(view: &View<'_>, basis: &[usize]) -> usize {
    let rows = view.data.rows();
    let points = |&row: &usize| rows.line(row).map_or(UNCOUNTED, |p| p.nodes(0).len());
    let is_listed = view.data.classes().is_none() && rows.is_discrete();
    basis.iter().step_by(COUNTED).filter(|_| is_listed).map(points).max().unwrap_or(0)
}

/// Under calibration the terms are uncorrelated, so the estimate shrinks with the root of the
/// number of pairs, and redraws of a few rows give its range.
fn range(
    kernel: &AnyKernel<'_>,
    few: &Dataset<Numbered>,
    n: usize,
    block_size: Option<usize>,
    seed: u64,
) -> Result<Option<Span>> {
    let test = ConsistencyTest::new(Skce::new(kernel)).draws(DRAWS).seed(seed).run(few)?;
    let pairs = |rows: usize, size: usize| (rows / size * size * (size - 1)) as f64;
    let shrink = (pairs(few.len(), few.len()) / pairs(n, block_size.unwrap_or(n))).sqrt();
    let reach = REACH * Moments::of(&test.null).variance().sqrt();
    let range =
        if block_size.is_some() { Some(Span { low: -reach, high: reach }) } else { test.null_range() };
    Ok(range.map(|range| Span { low: shrink * range.low, high: shrink * range.high }))
}

fn skce(view: &View<'_>, budget: f64, context: &Context<'_>) -> Result<Estimate> {
    let view = view.pooled(context)?;
    let (rows, n) = (view.data.rows(), view.data.len());
    let (basis, all) = (rows.representative(BASIS)?, view.data.numbered());
    // Monte Carlo takes over where setting up the exact rule for every row would take too long.
    let has_nodes = needs_quadrature(&view, &basis, context);
    let outcomes = listed_outcomes(&view, &basis);
    let is_wide = || {
        let cost =
            view.kernel_with(Auto, Some(&basis), &context.silent())?.terms(&kernels::probe(&all))?.cost();
        Ok::<_, crate::Error>(n as f64 * cost > QUADRATURE_COST)
    };
    let is_slow = has_nodes && (n > QUADRATURE_ROWS || is_wide()?) || outcomes * n > LISTED_OUTCOMES;
    let kernel = view.kernel_with(if is_slow { MonteCarlo } else { Auto }, Some(&basis), context)?;
    // Under a design the pairs are visited one by one.
    let is_plain = all.design().is_plain();
    // Each redraw would copy all probabilities, so the range then comes from the pairs' own scatter.
    let is_redrawn = is_plain && view.names.len() <= CLASSES;
    let costs = |kernel: &AnyKernel<'_>| {
        let terms = kernel.terms(&kernels::probe(&all));
        terms.map(|terms| {
            if is_plain { (terms.cost(), terms.is_chain()) } else { (2.0 * terms.cost() + VISIT, false) }
        })
    };
    let summary = |skce: Skce<_>, data: &Dataset<Numbered>| match is_redrawn {
        true => skce.summary(data),
        false => skce.summary_with_range(data, context.seed)?.map_or_else(|| skce.summary(data), Ok),
    };
    let (cost, is_chain) = costs(&kernel)?;
    let affordable = if is_chain { n } else { (2.0 * budget / (cost * n as f64)) as usize };
    // A power of two keeps blocks on whole vectors.
    let automatic = (affordable < n).then(|| 1 << affordable.min(n / BLOCKS).max(2).ilog2());
    let block_size = context.options.kernel.block_size.get().or(automatic);
    let (estimate, conventions) = match block_size {
        None => (summary(Skce::new(&kernel), &all)?, "unbiased".into()),
        Some(size) => {
            context.assume(format!("the SKCE is a linear-time estimate, on shuffled blocks of {size} rows"));
            let mut order = rows.representative(n)?;
            order.shuffle(&mut Generator::keyed(context.seed, Purpose::Subsample, 1));
            (
                summary(Skce::new(&kernel).block_size(size), &all.select(&order)?)?,
                format!("unbiased, blocks of {size}"),
            )
        }
    };
    if !is_redrawn {
        return Ok(estimate.called("skce", "SKCE", &conventions));
    }
    // Each redraw would set up the nodes again. Many draws for each row come close to them.
    let is_sampled = context.options.kernel.integration.get().map_or(is_slow, |name| name == MonteCarlo);
    let is_costly = has_nodes || outcomes > REDRAWN_OUTCOMES;
    let kernel = if is_costly && !is_sampled { by(&view, MonteCarlo, &basis, context)? } else { kernel };
    let (cost, _) = costs(&kernel)?;
    let within = |budget: f64| (2.0 * budget / (DRAWS as f64 * cost)).sqrt() as usize;
    let count = if is_chain {
        RANGE_ROWS[2]
    } else {
        within(RANGE_BUDGET).clamp(RANGE_ROWS[0], RANGE_ROWS[1]).min(within(BUDGET))
    };
    let few = all.select(&rows.representative(count.max(1))?)?;
    let calibrated_range =
        if count < FEWEST { None } else { range(&kernel, &few, n, block_size, context.seed)? };
    Ok(Estimate { calibrated_range, ..estimate }.called("skce", "SKCE", &conventions))
}

/// Nothing, if the rows are too few for it.
pub(super) fn if_enough(
    Subject { view, sums }: Subject<'_, '_>,
    context: &Context<'_>,
) -> Result<Option<Estimate>> {
    let budget = if sums.is_some() { BUDGET_OF_SAMPLE } else { BUDGET };
    match (view.data.len() > 1).then(|| skce(view, budget, context)) {
        Some(Err(error))
            if !view.data.design().is_plain() && matches!(error.kind(), ErrorKind::Degenerate(_)) =>
        {
            context.assume("the SKCE is left out, since too few pairs of rows are independent");
            Ok(None)
        }
        error => error.transpose(),
    }
}
