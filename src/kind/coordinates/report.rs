//! What a report shows and says of outcomes that have coordinates.

use super::super::errors::{self, ece};
use super::super::{
    Contents, Remedy, Reported, Subject, Summary, Surprise, Unseen, Worded, kernel_error, scores,
};
use super::Coordinates;
use super::margin::{Margin, summed};
use super::means::Totals;
use super::sums::QUARTERS;
use super::{figures, pre_ranks};
use crate::Result;
use crate::ability::Rounding;
use crate::base::number::{Short, upward};
use crate::base::parallel;
use crate::binning::MedianVariance;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::estimator::Estimate;
use crate::family::Univariate;
use crate::finding::{Finding, FindingKind};
use crate::method::jobs;
use crate::numeric::special::normal_quantile;

/// Coordinates of a vector outcome that get an error and a diagram of their own.
const SHOWN: usize = 3;
/// The ECE has about so many bins, of at least so many rows, or chance would swamp it.
const BINS: usize = 16;
const BIN_ROWS: usize = 25;
/// Predictions count as normal if so many of them have these quantiles where a normal one does, to within so many sds.
const PROBED: usize = 8;
const PROBED_LEVELS: [f64; 3] = [0.01, 0.3, 0.95];
const NEARLY_NORMAL: f64 = 0.01;
/// An outcome further out counts as this far, so that its normal score is finite.
const FAR: f64 = 1e-6;

impl<'s, 'a> Coordinates<'s, 'a> {
    /// Up to `most` of them, those that the findings name first.
    fn margins(
        &self,
        findings: &[Finding],
        most: usize,
        context: &Context<'_>,
    ) -> Result<Vec<Margin<'s, 'a>>> {
        let mut chosen = Vec::new();
        for k in
            findings.iter().filter_map(|finding| finding.index).chain(0..self.0.view.data.rows().dimension())
        {
            if chosen.len() < most && !chosen.contains(&k) {
                chosen.push(k);
            }
        }
        chosen.into_iter().map(|k| Margin::new(self.0, k, context)).collect()
    }

    /// The ECE on four cells of the line.
    fn of_cells(&self, context: &Context<'_>) -> Result<Estimate> {
        let cells = self.0.view.in_cells(QUARTERS)?;
        let n = cells.data.len();
        let words = format!("{}, ", cells.aspects[cells.aspects.len() - 1]);
        // Weights can make one row count as many toward a bin's size.
        let most = if cells.data.design().all_weights().is_some() {
            (n / BIN_ROWS).clamp(1, BINS)
        } else {
            usize::MAX
        };
        let bins = MedianVariance::new((n / BINS).max(BIN_ROWS).min(n)).max_bins(most);
        ece(&cells, ["ece", "ECE", &words], &|_| Box::new(bins), context)
    }

    fn errors(
        &self,
        margins: &[Margin<'_, '_>],
        findings: &[Finding],
        context: &Context<'_>,
    ) -> Result<Vec<Estimate>> {
        let all = margins.iter().map(|margin| margin.error(context)).collect::<Result<Vec<_>>>()?;
        if !self.is_distribution() {
            return errors::in_order(all, findings, |_| margins[0].local_error(context).map(Some));
        }
        // The local error leads only where the plain one does not show the fault.
        let local = margins[0].local_error(context)?;
        let mut all = errors::in_order(all, findings, |_| Ok(Some(local.clone())))?;
        all.extend((all.len() == margins.len()).then_some(local));
        // The ECE needs the rows, so it may be of a sample, and then could not lead.
        all.push(self.of_cells(context)?);
        Ok(all)
    }

    fn has_counts(&self) -> bool {
        summed(self.0).map_or_else(|| self.0.view.has_counts(), |(sums, _)| sums.amounts.are_counts())
    }

    fn add_measures(&self, contents: &mut Contents, context: &Context<'_>) -> Result<()> {
        let view = self.0.view;
        let totals = match summed(self.0) {
            Some((sums, census)) => Some(sums.amounts.totals(census)),
            None => view.moments().map(|rows| Totals::of_rows(view, &rows?)),
        };
        let Some(totals) = totals.map(|totals| contents.if_possible(totals)).transpose()?.flatten() else {
            return Ok(());
        };
        totals.measures(self.0.rows()).into_iter().try_for_each(|measure| contents.add_measure(measure))?;
        contents.add_measure(jobs::named(view, "skill", &context.silent()))
    }

    fn is_normal(&self) -> bool {
        let rows = self.0.view.data.rows();
        let is_normal = |row: usize| {
            let p = rows.line(row)?;
            let (mean, sd) = p.mean_and_sd()?;
            let miss = |level: f64| (p.quantile(level) - mean - sd * normal_quantile(level)).abs();
            Some(PROBED_LEVELS.into_iter().all(|level| miss(level) < NEARLY_NORMAL * sd))
        };
        let probed = rows.representative(PROBED).unwrap_or_default();
        self.is_distribution() && probed.into_iter().all(|row| is_normal(row) == Some(true))
    }
}

impl Reported for Coordinates<'_, '_> {
    fn contents(&self, findings: &[Finding], context: &Context<'_>) -> Result<Contents> {
        let view = self.0.view;
        let dimension = view.data.rows().dimension();
        let sampled = vec!["the ECE", "the SKCE", "the skill", "the intervals' widths"];
        let mut contents = Contents { sampled, ..Contents::default() };
        if !view.is_pit && self.0.rows() > 1 {
            self.add_measures(&mut contents, context)?;
        }
        let unrounded = &view.unrounded(context)?;
        let judged = Coordinates(Subject { view: unrounded, ..self.0 });
        let margins = judged.margins(findings, SHOWN, context)?;
        contents.errors = judged.errors(&margins, findings, context)?;
        contents.figures = margins.iter().map(|margin| margin.figure(context)).collect::<Result<_>>()?;
        let dependence = findings.iter().find(|finding| finding.kind == FindingKind::Dependence);
        let ranks = dependence.map(|finding| pre_ranks::figure(view, finding, context)).transpose()?;
        let usual = &contents.figures[0];
        let own =
            findings.first().map(|first| figures::of_fault(judged.0, first, usual, context)).transpose()?;
        let place = usize::from(dependence != findings.first());
        contents.figures.splice(place..place, ranks.flatten());
        contents.figures.splice(0..0, own.flatten());
        if let [only] = &margins[..] {
            contents.coverage = only.coverage()?;
            if self.has_counts() {
                contents.figures.push(self.0.of_rows(view.figure(Some("rootogram"), context)?));
                contents.sampled.push("the rootogram");
            }
            if view.data.design().is_series() {
                contents.figures.push(view.figure(Some("timeline"), &context.silent())?);
            }
        }
        if self.0.sums.is_some() && view.is_finite() {
            context.assume(super::EXCHANGEABLE);
        }
        if dimension > SHOWN {
            context.assume(format!(
                "the test covers all {dimension} coordinates; errors and diagrams show {SHOWN}"
            ));
        }
        contents.errors.extend(kernel_error::if_enough(judged.0, context)?);
        (contents.scores, contents.zero_probability) = scores::scores(self.0, context)?;
        Ok(contents)
    }

    fn headline(&self, findings: &[Finding], context: &Context<'_>) -> Result<Estimate> {
        let view = &self.0.view.unrounded(context)?;
        let margin = Coordinates(Subject { view, ..self.0 }).margins(findings, 1, context)?.remove(0);
        let errors = errors::in_order(vec![margin.error(context)?], findings, |_| {
            margin.local_error(context).map(Some)
        });
        Ok(errors?.remove(0))
    }

    fn diagram(&self, context: &Context<'_>) -> Result<Option<Figure>> {
        Margin::new(self.0, 0, context)?.figure(context).map(Some)
    }

    fn summary(&self, context: &Context<'_>) -> Result<Summary> {
        let coverage = match self.0.view.data.vector_dimension() {
            None => Margin::new(self.0, 0, context)?.coverage()?,
            Some(_) => Vec::new(),
        };
        Ok(Summary { scores: scores::scores(self.0, context)?.0, coverage, events: None })
    }

    fn surprises(&self) -> Result<Option<Vec<Surprise>>> {
        let Some(data) = self.0.view.data.rows().on_the_line() else { return Ok(None) };
        let of_row = |row: usize| {
            let p = &data.predictions()[row];
            let y = data.targets()[row];
            let chance = p.cdf(y).min((-p.cumulative_hazard(y)).exp() + (p.cdf(y) - p.cdf_below(y))).max(0.0);
            // Chances tie at 0 beyond all members, and where they underflow.
            let distance =
                if chance > 0.0 { 0.0 } else { (y - p.location()).abs() / p.spread().max(f64::MIN_POSITIVE) };
            Ok(Surprise { chance, distance })
        };
        parallel::rows(data.len(), 200.0, of_row).map(Some)
    }
}

/// As [`Worded::unseen`], for any predictions of a number. `place` is where a row's outcome falls in its prediction.
pub(crate) fn unseen(
    subject: Subject<'_, '_>,
    [errors, worth]: [f64; 2],
    place: Option<&(dyn Fn(usize) -> f64 + Sync)>,
    is_normal: bool,
) -> Result<Unseen> {
    let bias = Short::new(upward(errors / worth.sqrt(), 0.01));
    // Rows can share the size of their errors, though not the sign.
    let of_squares =
        place.map(|place| subject.worth(&|row| normal_quantile(place(row).clamp(FAR, 1.0 - FAR)).powi(2)));
    let worth = of_squares.transpose()?.map_or(worth, |own| own.min(worth));
    let excess = upward(100.0 * (errors / (2.0 * worth).sqrt()).exp_m1(), 1.0);
    let spread = Short::new(excess);
    // The sizes are in normal scores, which the faults of other predictions can move less.
    let others = match is_normal {
        true => "larger faults if only some do",
        false => "for such predictions so could larger faults",
    };
    let text = format!(
        "a bias of about {bias} standard deviations, or spreads off by {spread}%, could go unseen even if all rows share it, and {others}"
    );
    Ok(Unseen { spread: Some(1.0 + excess / 100.0), text })
}

impl Worded for Coordinates<'_, '_> {
    fn unseen(&self, errors: f64, worth: f64, context: &Context<'_>) -> Result<Unseen> {
        let view = self.0.view;
        let pits = view.data.design().is_dependent().then(|| view.pits(0, context)).transpose()?;
        let place = pits.as_ref().map(|pits| |row: usize| pits.observed()[row].iter().sum::<f64>() / 2.0);
        let worth = worth * view.unrounded_at(&|row| row)?.1.map_or(1.0, Rounding::information);
        unseen(self.0, [errors, worth], place.as_ref().map(|place| place as _), self.is_normal())
    }

    fn blind(&self) -> Option<&'static str> {
        self.0.view.lone_member()
    }

    fn meaning(&self, key: &str) -> &'static str {
        match key {
            "ece" => {
                "It is the mean share of the predicted probability that lies in the wrong one of four ranges of the outcome."
            }
            _ => {
                "It is the share of the outcomes that fall in the wrong part of their predictions; no interval made of those \
                  parts has its coverage off by more, on average."
            }
        }
    }

    fn remedy(&self, fault: FindingKind) -> Option<Remedy> {
        use FindingKind::{BiasedDown, BiasedUp, TooNarrow, TooWide};
        // A map repairs whole predictions on the line, and not what a lens shows of others.
        let has_map = self.0.view.aspects.is_empty() && self.0.view.data.vector_dimension().is_none();
        Some(match fault {
            BiasedUp | BiasedDown if has_map => Remedy::Map("a change of level"),
            TooNarrow if has_map && self.has_counts() && self.0.view.data.has_map("factor") => {
                Remedy::Map("a negative binomial")
            }
            BiasedUp | BiasedDown | TooNarrow | TooWide | FindingKind::Dependence
                if self.0.view.aspects.is_empty() && self.0.view.data.has_map("covariance") =>
            {
                Remedy::Map("a linear map of the errors")
            }
            TooNarrow if self.has_counts() => {
                Remedy::Advice("use a family with more scatter, such as a negative binomial of smaller size.")
            }
            TooNarrow | TooWide if has_map && !self.has_counts() => Remedy::Map("a change of width"),
            _ => return None,
        })
    }
}
