//! What referees ask for beside the errors, in sentences.

use super::Report;
use crate::base::number::{Short, counted, percent};
use crate::diagram::RARE;
use crate::estimator::Estimate;

/// A smaller share of zeros, observed and predicted, is not worth a sentence.
const FEW_ZEROS: f64 = 1e-4;

impl Report {
    /// The measure with this key, if the report has it.
    pub fn measure(&self, key: &str) -> Option<&Estimate> {
        self.measures.iter().find(|measure| measure.key.as_deref() == Some(key))
    }

    /// Then any absolute error looks small, so the summary gives the totals in its place.
    pub(super) fn is_of_rare_event(&self) -> bool {
        self.measure("predicted-rate").is_some_and(|rate| rate.value > 0.0 && rate.value < RARE)
    }

    /// Such as "1.05 (0.94 to 1.17)".
    pub(super) fn with_interval(&self, key: &str) -> Option<String> {
        let measure = self.measure(key)?;
        let interval = measure.bounds.map_or(String::new(), |bounds| format!(" ({bounds})"));
        Some(format!("{}{interval}", measure.shown()))
    }

    fn beside(&self, what: &str) -> Option<[f64; 2]> {
        Some([
            self.measure(&format!("observed-{what}"))?.value,
            self.measure(&format!("predicted-{what}"))?.value,
        ])
    }

    /// Observed against expected.
    pub(super) fn totals_in_words(&self) -> Option<String> {
        let ratio = self.with_interval("oe-ratio").map(|ratio| format!("; observed/expected {ratio}"));
        if let Some(events) = self.measure("events") {
            let mut events = counted(events.value as usize, "event");
            if let Some(censored) = self.measure("censored") {
                let by = self
                    .measure("horizon")
                    .map(|horizon| format!(" by time {}", Short::precise(horizon.value)));
                if let Some(competing) = self.measure("competing-events") {
                    events += &format!(", {}", counted(competing.value as usize, "competing event"));
                }
                events += &format!(
                    " and {} censored{}",
                    counted(censored.value as usize, "row"),
                    by.unwrap_or_default()
                );
            }
            let Some([observed, predicted]) = self.beside("rate") else {
                return Some(format!("{events}{}.", ratio.unwrap_or_default()));
            };
            let (observed, predicted) = (percent(observed), percent(predicted));
            return Some(format!(
                "{events}: observed {observed}, predicted {predicted}{}.",
                ratio.unwrap_or_default()
            ));
        }
        let [observed, predicted] = self.beside("mean")?;
        let contrast =
            ratio.or_else(|| Some(format!("; difference {}", self.with_interval("mean-difference")?)))?;
        let [observed, predicted] = Short::apart(observed, predicted);
        Some(format!("Mean outcome {observed}, predicted {predicted}{contrast}."))
    }

    fn set_coverage_in_words(&self) -> Option<String> {
        let sets = self.measure("set-coverage")?;
        Some(format!("the {} is {}, and {}", sets.name, percent(sets.value), sets.note.as_ref()?))
    }

    /// A sentence for each group of measures. Rare events have their totals in the summary.
    pub(crate) fn measures_in_words(&self) -> Vec<String> {
        let named = |key: &str, name: &str| Some(format!("{name} {}", self.with_interval(key)?));
        let sentence = |parts: &[Option<String>], ideal: &str| {
            let parts: Vec<String> = parts.iter().flatten().cloned().collect();
            (!parts.is_empty())
                .then(|| format!("{}{}.", parts.join("; "), if parts.len() == 2 { ideal } else { "" }))
        };
        let zeros = self.beside("zeros").filter(|shares| shares[0].max(shares[1]) > FEW_ZEROS);
        let zeros = zeros.map(|[observed, predicted]| {
            format!("Zeros {}, predicted {}", percent(observed), percent(predicted))
        });
        let dispersion = named("dispersion", "Pearson's dispersion");
        [
            self.scores
                .iter()
                .find_map(|score| Some(format!("The {} is {}.", score.name, score.parts_in_words()?))),
            self.totals_in_words().filter(|_| !self.is_of_rare_event()),
            sentence(
                &[
                    named("slope", "Slope"),
                    named(
                        "intercept",
                        if self.measure("slope").is_some() { "intercept" } else { "Intercept" },
                    ),
                ],
                "; ideal: 1 and 0",
            )
            .into_iter()
            .chain(sentence(&[named("ici", "ICI")], ""))
            .reduce(|a, b| format!("{a} {b}")),
            sentence(&[zeros], "")
                .into_iter()
                .chain(dispersion.map(|words| format!("{words}; ideal: 1.")))
                .reduce(|a, b| format!("{a} {b}")),
            sentence(&[named("perplexity", "Perplexity"), self.set_coverage_in_words()], ""),
            sentence(
                &[
                    named("auc", "AUC"),
                    named("concordance", "concordance"),
                    self.measure("skill").and_then(|skill| named("skill", &skill.name)),
                ],
                "",
            ),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
