//! The report's binned errors, each with its range under calibration.

use crate::ability::{Pits, histogram};
use crate::analysis::data::Data;
use crate::analysis::{Context, View, jobs};
use crate::binning::{Binning, Divergence, EqualEvents, EqualMass, MedianVariance, SquaredEuclidean};
use crate::diagram::is_rare;
use crate::estimator::{Aggregate, Ece, Estimate, Span};
use crate::family::{Bernoulli, Univariate};
use crate::hypothesis::Finding;
use crate::numeric::summary::{Moments, quantile, sorted};
use crate::options::BinOptions;
use crate::score::Decomposition;
use crate::{Dataset, Result};

type Bins<'b> = &'b (dyn Fn(&BinOptions) -> Box<dyn Binning> + Sync);

impl Estimate {
    /// How far it lies above what calibration allows; not positive if it is within.
    pub(super) fn excess(&self) -> f64 {
        self.calibrated_range
            .map(|range| self.value - range.high - 1e-12)
            .filter(|excess| !excess.is_nan())
            .unwrap_or(0.0)
    }
}

fn with_range(
    view: &View<'_>,
    bins: Bins<'_>,
    divergence: fn(&BinOptions) -> Box<dyn Divergence>,
    context: &Context<'_>,
) -> Result<Estimate> {
    let draws = if view.data.len() * view.names.len() > 400_000 { 39 } else { 199 };
    let make: jobs::Make<'_, '_> = &|view, context| {
        jobs::binned(
            view,
            Box::new(Ece::new(bins(&context.options.bins)).divergence(divergence(&context.options.bins))),
        )
    };
    let estimate = jobs::ranged(view, make, draws, context)?;
    let unrounded = |end: f64| if end < 1e-15 { 0.0 } else { end };
    let calibrated_range = estimate.calibrated_range.map(|range| Span { low: unrounded(range.low), ..range });
    // The range shows what sparse bins do.
    Ok(Estimate {
        calibrated_range,
        note: estimate.note.filter(|_| estimate.value.is_infinite()),
        ..estimate
    })
}

fn ece(
    view: &View<'_>,
    [key, label, cells]: [&str; 3],
    bins: Bins<'_>,
    context: &Context<'_>,
) -> Result<Estimate> {
    let conventions = format!(
        "{cells}{}, {}",
        bins(&context.options.bins).name(),
        context.options.bins.divergence().name()
    );
    Ok(with_range(view, bins, BinOptions::divergence, context)?.called(key, label, &conventions))
}

/// On four cells of the line, in bins few enough that chance does not swamp the error.
pub(super) fn of_cells(view: &View<'_>, context: &Context<'_>) -> Result<Estimate> {
    let (cells, n) = (view.in_cells(4)?, view.data.len());
    let words = format!("{}, ", cells.aspects[cells.aspects.len() - 1]);
    // Weights can make one row count as many toward a bin's size.
    let most = if view.data.design().all_weights().is_some() { (n / 25).clamp(1, 16) } else { usize::MAX };
    let bins = MedianVariance::new((n / 16).max(25).min(n)).max_bins(most);
    ece(&cells, ["ece", "ECE", &words], &|_| Box::new(bins), context)
}

/// The Brier score in its parts, as the estimate of that name gives it.
pub(super) fn decomposition(view: &View<'_>, context: &Context<'_>) -> Result<Decomposition> {
    let parts = jobs::decomposition(view, None, context)?;
    let most = if view.all_rows.is_some() { 1_000_000 } else { 10_000_000 };
    // Under a design the bins of many classes are too sparse to follow, and an ensemble's are those of its pools.
    let is_beyond = !view.data.design().is_plain()
        && (view.names.len() > 4 || view.is_finite() || context.options.bins.count.is_given());
    if is_beyond
        || context.options.bins.binning().uses_outcomes()
        || view.data.len() * view.names.len() > most
    {
        return Ok(parts);
    }
    // The calibration term is the ECE by this divergence.
    let term = with_range(view, &BinOptions::binning, |_| Box::new(SquaredEuclidean), context)?;
    Ok(Decomposition { calibrated_range: term.calibrated_range, ..parts })
}

/// How far the histogram of PIT values is from flat, on average over sets of rows.
fn unevenness(
    view: &View<'_>,
    pits: &Pits,
    sets: &[Vec<usize>],
    cells: usize,
    context: &Context<'_>,
) -> Result<Estimate> {
    let (n, flat, divergence) =
        (pits.observed().len(), vec![1.0 / cells as f64; cells], context.options.bins.divergence());
    let gaps = pits.gaps(view.data.design(), Some(sets), cells, false)?;
    let bounds = Aggregate::Mean.bounds(&gaps, &divergence)?;
    if !view.data.design().is_plain() {
        let value = (Aggregate::Mean.at(&gaps, &gaps.observed, &divergence)? * 1e12).round() / 1e12;
        let calibrated_range = Aggregate::Mean.range(&gaps, &divergence, context.seed)?;
        return Ok(Estimate { bounds, calibrated_range, ..Estimate::new("", value, n) });
    }
    let error = |intervals: &[[f64; 2]]| {
        let of_set = |rows: &Vec<usize>| {
            let counts = histogram(rows.iter().map(|&row| &intervals[row]), cells);
            let shares: Vec<f64> = counts.iter().map(|count| count / rows.len() as f64).collect();
            divergence.between(&shares, &flat) * rows.len() as f64 / n as f64
        };
        // Rounding must not put an error that cannot vary outside its range.
        vec![(sets.iter().map(of_set).sum::<f64>() * 1e12).round() / 1e12]
    };
    let calibrated_range = Span::central(&sorted(pits.of_redraws(context.seed, &error)?.concat()));
    Ok(Estimate { bounds, calibrated_range, ..Estimate::new("", error(pits.observed())[0], n) })
}

/// Sets of rows by the thirds of two numbers of their predictions, which no redraw changes.
fn thirds(view: &View<'_>) -> Vec<Vec<usize>> {
    let (rows, n) = (view.data.rows(), view.data.len());
    let numbers = |row: usize| match (rows.members(row), rows.line(row)) {
        (Some(members), _) => {
            let pool = Moments::of(&sorted([&members[..], &rows.outcome(row)].concat()));
            [pool.mean(), pool.variance()]
        }
        (_, Some(p)) => [p.location(), p.spread()],
        _ => [0, 1].map(|k| rows.prediction(row).get(k).copied().unwrap_or(0.0)),
    };
    let all: Vec<[f64; 2]> = (0..n).map(numbers).collect();
    let edges = [0, 1].map(|k| {
        let order = sorted(all.iter().map(|row| row[k]).collect());
        [1.0, 2.0].map(|third| quantile(&order, third / 3.0))
    });
    let mut sets = vec![Vec::new(); 9];
    for (row, numbers) in all.iter().enumerate() {
        let [a, b] = [0, 1].map(|k| edges[k].iter().filter(|&&edge| edge < numbers[k]).count());
        sets[3 * a + b].push(row);
    }
    sets.retain(|rows| !rows.is_empty());
    sets
}

/// One coordinate of the outcomes, or the only one.
pub(super) struct Margin {
    pub(super) k: Option<usize>,
    pub(super) pits: Pits,
}

impl Margin {
    /// Up to `most` of them, those that the findings name first.
    pub(super) fn all(
        view: &View<'_>,
        findings: &[Finding],
        most: usize,
        context: &Context<'_>,
    ) -> Result<Vec<Self>> {
        let (dimension, mut all) = (view.data.rows().dimension(), Vec::<Self>::new());
        for k in findings.iter().filter_map(|finding| finding.index).chain(0..dimension) {
            if view.data.classes().is_none()
                && all.len() < most
                && all.iter().all(|margin| margin.k != Some(k))
            {
                all.push(Self { k: (dimension > 1).then_some(k), pits: view.pits(k, context)? });
            }
        }
        Ok(all)
    }

    fn error(&self, view: &View<'_>, is_local: bool, context: &Context<'_>) -> Result<Estimate> {
        let name = if view.data.rows().is_ensemble() && self.k.is_none() {
            "rank histogram error"
        } else {
            "PIT error"
        };
        let name = self.k.map_or(name.into(), |k| format!("{name} of coordinate {k}"));
        let divergence = context.options.bins.divergence().name();
        if !is_local {
            let all = [(0..view.data.len()).collect()];
            return Ok(unevenness(view, &self.pits, &all, 10, context)?.called(
                "pit-error",
                &name,
                &format!("ten equal cells, {divergence}"),
            ));
        }
        let sets = thirds(&view.coordinate(self.k.unwrap_or(0))?);
        let conventions = format!("four equal cells within thirds of the predictions, {divergence}");
        Ok(unevenness(view, &self.pits, &sets, 4, context)?.called(
            "local-pit-error",
            &format!("local {name}"),
            &conventions,
        ))
    }
}

/// The rare event, if the predictions are of one.
pub(super) fn rare_event(view: &View<'_>, context: &Context<'_>) -> Option<Dataset<Bernoulli>> {
    view.binary("", &context.silent()).ok().filter(|data| !view.is_finite() && is_rare(data))
}

/// Unless the user chose others: bins that expect equally many events, at least five each.
pub(super) fn bins_for_rare(
    view: &View<'_>,
    context: &Context<'_>,
) -> Option<(Dataset<Bernoulli>, EqualEvents)> {
    let data = rare_event(view, context).filter(|_| !context.options.bins.has_edges())?;
    let events: f64 =
        data.predictions().iter().zip(0..).map(|(p, row)| p.p() * data.design().copies(row) as f64).sum();
    Some((data, EqualEvents::new(((events / 5.0) as usize).clamp(3, 10))))
}

fn usual(view: &View<'_>, margins: &[Margin], context: &Context<'_>) -> Result<Vec<Estimate>> {
    match view.data {
        Data::Binary(_) => {
            let rare = bins_for_rare(view, context).map(|rare| rare.1);
            let bins: Bins<'_> = &|options| rare.map_or_else(|| options.binning(), |bins| Box::new(bins));
            return Ok(vec![ece(view, ["ece", "ECE", ""], bins, context)?]);
        }
        Data::Listed(_) => {
            let names = ["confidence-ece", "confidence ECE", ""];
            return Ok(vec![ece(&view.through("confidence", 0)?, names, &BinOptions::binning, context)?]);
        }
        Data::Other(_) => {}
    }
    let mut errors =
        margins.iter().map(|margin| margin.error(view, false, context)).collect::<Result<Vec<_>>>()?;
    if view.data.vector_dimension().is_none() && !view.is_pit && !view.is_finite() {
        errors.push(of_cells(view, context)?);
    }
    Ok(errors)
}

/// An error that is aimed at the first finding.
fn aimed(view: &View<'_>, margins: &[Margin], finding: &Finding, context: &Context<'_>) -> Result<Estimate> {
    let count = if view.all_rows.is_some() { 10 } else { (view.data.len() / 100).clamp(2, 10) };
    let bins: Bins<'_> = &|_| Box::new(EqualMass::new(count));
    match (margins.first(), finding.index, &view.data) {
        (Some(margin), ..) => margin.error(view, true, context),
        (_, _, Data::Binary(_)) => ece(view, ["equal-mass-ece", "equal-mass ECE", ""], bins, context),
        (_, Some(class), _) => ece(
            &view.of_class(class)?,
            ["class-ece", &format!("ECE of class {}", view.names[class]), ""],
            bins,
            context,
        ),
        _ => ece(
            &view.through("confidence", 0)?,
            ["equal-mass-ece", "equal-mass confidence ECE", ""],
            bins,
            context,
        ),
    }
}

/// The errors that suit the family. If anything was found, the one that shows it best comes first.
pub(super) fn binned(
    view: &View<'_>,
    margins: &[Margin],
    findings: &[Finding],
    context: &Context<'_>,
) -> Result<Vec<Estimate>> {
    let mut errors = usual(view, margins, context)?;
    if let Some(finding) = findings.first() {
        let best = errors.iter().map(Estimate::excess).fold(0.0, f64::max);
        if errors.iter().all(|error| error.excess() <= 0.1 * error.value) {
            errors
                .extend(Some(aimed(view, margins, finding, context)?).filter(|error| error.excess() > best));
        }
        errors.sort_by(|a, b| b.excess().max(0.0).total_cmp(&a.excess().max(0.0)));
    }
    Ok(errors)
}

/// The one error that stands for a view.
pub(crate) fn headline(view: &View<'_>, findings: &[Finding], context: &Context<'_>) -> Result<Estimate> {
    Ok(match view.partial() {
        Some(partial) => partial.errors(context)?.remove(0).0,
        None => binned(view, &Margin::all(view, findings, 1, context)?, findings, context)?.remove(0),
    })
}
