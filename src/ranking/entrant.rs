//! One model of a ranking, on its own tasks.

use std::collections::BTreeMap;

use super::model::Model;
use crate::analysis::{Analysis, Curves, Input, methods};
use crate::context::Context;
use crate::kind::Subject;
use crate::options::Config;
use crate::repair::recalibrated;
use crate::report::{Conclusion, Subgroup};
use crate::view::View;
use crate::view::dependence::warn_of_dependence;
use crate::{Error, ErrorKind, Result};

pub(super) struct Entrant<'a> {
    pub(super) name: String,
    /// Which of the inputs holds it.
    pub(super) source: usize,
    pub(super) analysis: Analysis<'a>,
    /// As it is scored.
    pub(super) view: View<'a>,
    pub(super) losses: Vec<f64>,
    pub(super) score_name: String,
    parts: BTreeMap<String, f64>,
    verdict: Option<Subgroup>,
    pub(super) curves: Curves,
    /// Its assumptions and its warnings.
    pub(super) told: [Vec<String>; 2],
}

/// Nothing, where a model has too few tasks or clusters for it.
pub(super) fn if_enough<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_) | ErrorKind::TooFewRows { .. }) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// The score's own parts, or else what a simple repair would remove and what it would leave.
fn parts(view: &View<'_>, score: &str, mean: f64, context: &Context<'_>) -> Result<BTreeMap<String, f64>> {
    if !mean.is_finite() {
        return Ok(BTreeMap::new());
    }
    if score == "wis" {
        return Ok(view.measure(score, context)?.parts.into_iter().collect());
    }
    let repaired = recalibrated(view, score, context)?;
    let left = repaired.map(|(_, all)| view.data.design().mean(all.len(), |row| all[row]).min(mean));
    Ok(left
        .into_iter()
        .flat_map(|left| [("repairable".into(), mean - left), ("rest".into(), left)])
        .collect())
}

impl<'a> Entrant<'a> {
    /// The `model` of this number in an input, or all its rows if it names no models.
    pub(super) fn new(
        name: &str,
        (source, input): (usize, &'a Input<'a>),
        model: u32,
        score: &str,
        options: &Config,
    ) -> Result<Self> {
        let analysis = Analysis::of_model(input, model, options)?;
        let context = Context::new(options).after(analysis.assumptions(), analysis.warnings());
        let quiet = context.silent();
        let work = || {
            let seen = analysis.view.through_option(&context)?;
            seen.check_order(score, analysis.input, &context)?;
            let view = seen.of_votes(score, &context)?.unwrap_or_else(|| seen.clone());
            let scoring = view.needed_scoring(score, &context)?;
            let losses = scoring.losses(&view.data)?;
            let design = view.data.design();
            let mean = design.mean(losses.len(), |row| losses[row]);
            let draws = methods::draws(&context)?;
            let verdict = design
                .check_units()
                .and_then(|()| Subgroup::new(name, Subject { view: &seen, sums: None }, draws, 1.0, &quiet));
            warn_of_dependence(&seen, &context)?;
            let curves = seen.curves(&quiet)?;
            let parts = if_enough(parts(&view, score, mean, &quiet))?.unwrap_or_default();
            Ok::<_, Error>((view, losses, scoring.words().0, parts, if_enough(verdict)?, curves))
        };
        let (view, losses, score_name, parts, verdict, curves) =
            work().map_err(|error| analysis.locate(error))?;
        let told = context.told();
        Ok(Self {
            name: name.into(),
            source,
            analysis,
            view,
            losses,
            score_name,
            parts,
            verdict,
            curves,
            told,
        })
    }

    /// Adds what it shows on its own to its place in the ranking.
    pub(super) fn described(&self, model: Model) -> Model {
        let verdict = self.verdict.as_ref();
        Model {
            parts: self.parts.clone(),
            p_value: verdict.map(|verdict| verdict.p_value),
            conclusion: verdict.map_or(Some(Conclusion::CannotTell), |verdict| verdict.conclusion),
            finding: verdict.and_then(|verdict| verdict.findings.first().cloned()).map(|mut finding| {
                finding.rows.iter_mut().for_each(|row| *row = self.analysis.source(*row));
                finding
            }),
            error: verdict.map(|verdict| verdict.error.clone()),
            coverage: verdict.map(|verdict| verdict.coverage.clone()).unwrap_or_default(),
            ..model
        }
    }
}
