//! Repairs and comparisons in words.

use std::fmt;

use super::{Comparison, Difference, Proof, Repair, Step};
use crate::base::number::{Short, counted};
use crate::estimator::Estimate;
use crate::recalibration::Parameter;
use crate::report::paragraph;

impl Difference {
    fn in_words(&self, sign: f64) -> String {
        let [value, a, b] =
            [self.difference, self.interval.low, self.interval.high].map(|value| sign * value);
        format!("{} (95% interval: {} to {})", Short::new(value), Short::new(a.min(b)), Short::new(a.max(b)))
    }
}

fn table(f: &mut fmt::Formatter<'_>, heads: [&str; 2], rows: &[(&str, [Short; 2])]) -> fmt::Result {
    let width = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
    write!(f, "\n\n  {:width$}  {:<10}  {}", "", heads[0], heads[1])?;
    rows.iter().try_for_each(|(name, [a, b])| write!(f, "\n  {name:width$}  {a:<10}  {b}"))
}

fn row<'e>(first: &'e Estimate, second: &Estimate) -> (&'e str, [Short; 2]) {
    (first.short_name(), Short::apart(first.value, second.value))
}

impl Proof {
    fn in_words(&self) -> String {
        let (score, rows) = (self.before.score.short_name(), counted(self.before.score.n, "row"));
        let gain = match self.gain {
            Some(gain) if gain.interval.low > 0.0 => format!(
                "It helps: on {rows} that the fit did not see, the {score} falls by {}.",
                gain.in_words(1.0)
            ),
            Some(gain) if gain.interval.high < 0.0 => format!(
                "It harms: on {rows} that the fit did not see, the {score} rises by {}.",
                gain.in_words(-1.0)
            ),
            Some(gain) => {
                let (verb, sign) = if gain.difference < 0.0 { ("rises", -1.0) } else { ("falls", 1.0) };
                format!(
                    "It is not clear that it helps: on {rows} that the fit did not see, the {score} {verb} by {}.",
                    gain.in_words(sign)
                )
            }
            None => format!("On {rows} that the fit did not see, the {score} is infinite before or after."),
        };
        let left = if self.after.p_value <= 0.05 {
            "The repaired predictions are still not calibrated."
        } else {
            "No miscalibration is found after it."
        };
        format!("{gain} {left}")
    }
}

/// More steps would not fit on one screen.
const SHOWN: usize = 8;

fn in_words(parameters: &[Parameter]) -> String {
    let one = |each: &Parameter| format!("{} = {}", each.name, Short::apart(each.value, 1.0)[0]);
    match parameters.len() {
        ..=4 => parameters.iter().map(one).collect::<Vec<_>>().join(", "),
        count => counted(count, "parameter"),
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<&Step> = self.map.steps.iter().filter(|step| step.method != "none").collect();
        let parameters =
            if steps.is_empty() { in_words(&self.parameters) } else { counted(steps.len(), "step") };
        match (self.method.as_str(), &self.proof) {
            ("none", None) => write!(f, "The map leaves the predictions as they are.")?,
            ("none", Some(proof)) => {
                write!(f, "No method clearly helps, so the map leaves the predictions as they are.")?;
                let p = Short::new(proof.before.p_value);
                let verdict = match proof.before.p_value <= 0.05 {
                    true => format!(
                        "They are not calibrated (p = {p}), but these rows show no gain from any map that was tried."
                    ),
                    false => format!("No miscalibration is found in them (p = {p})."),
                };
                paragraph(f, "", &verdict)?;
            }
            (method, proof) => {
                let lead =
                    if steps.is_empty() { format!("Repair by {method}") } else { "Stepwise repair".into() };
                write!(f, "{lead}, fitted to {}: {parameters}.", counted(self.n, "row"))?;
                if let Some(proof @ Proof { before, after, .. }) = proof {
                    paragraph(f, "", &proof.in_words())?;
                    let rows = [
                        row(&before.score, &after.score),
                        row(&before.error, &after.error),
                        ("p-value", [before.p_value, after.p_value].map(Short::new)),
                    ];
                    table(f, ["before", "after"], &rows)?;
                }
            }
        }
        if !steps.is_empty() {
            write!(f, "\n\nSteps, one after another")?;
        }
        for step in steps.iter().take(SHOWN) {
            paragraph(
                f,
                "  - ",
                &format!("For {step}: {}, {}", step.method, in_words(&step.fit.parameters)),
            )?;
        }
        if steps.len() > SHOWN {
            write!(f, "\n  - and {} more", steps.len() - SHOWN)?;
        }
        if !self.candidates.is_empty() {
            write!(f, "\n\nTried, from the simplest, with the gain on held-out rows")?;
        }
        let width = self.candidates.iter().map(|each| each.method.len()).max().unwrap_or(0);
        for each in &self.candidates {
            let text =
                each.gain.map_or(each.note.clone(), |gain| format!("{} {}", each.note, gain.in_words(1.0)));
            paragraph(f, &format!("  {:width$}  ", crate::printable(&each.method)), &text)?;
        }
        write!(f, "\n\nRead and assumed")
    }
}

impl Comparison {
    fn source(&self) -> Option<String> {
        let (left, sign) = (self.resolution?, self.paired.difference.signum());
        let mut methods = self.recalibrated_by.clone();
        methods.dedup();
        let lead = match (self.paired.p_value <= 0.05, left.difference / self.paired.difference) {
            (false, _) => "",
            (_, share) if share >= 0.5 && left.p_value <= 0.05 => {
                "The gain comes mostly from resolution: that model knows more. "
            }
            (_, share)
                if share < 0.5
                    && (sign * left.interval.low).max(sign * left.interval.high)
                        < self.paired.difference.abs() =>
            {
                "The gain seems to come mostly from calibration, which a repair could give the other model too. "
            }
            _ => "It is not clear whether the gain comes from calibration or from resolution. ",
        };
        Some(format!(
            "{lead}With both recalibrated by {}, the first less the second is {}.",
            methods.join(" and "),
            left.in_words(1.0)
        ))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (p, score, paired) = (Short::new(self.paired.p_value), self.scores[0].short_name(), self.paired);
        match (paired.p_value <= 0.05, paired.difference > 0.0) {
            (false, _) => write!(f, "Neither model is clearly better (p = {p})."),
            (_, is_second) => {
                write!(f, "The {} model is better (p = {p}).", if is_second { "second" } else { "first" })
            }
        }?;
        paragraph(
            f,
            "",
            &format!(
                "On {}, the first model's {score} less the second's is {}.",
                counted(self.n, "row"),
                paired.in_words(1.0)
            ),
        )?;
        self.source().iter().try_for_each(|text| paragraph(f, "", text))?;
        let errors = self.error_difference.as_ref().map(|_| row(&self.errors[0], &self.errors[1]));
        table(
            f,
            ["first", "second"],
            &[row(&self.scores[0], &self.scores[1])].into_iter().chain(errors).collect::<Vec<_>>(),
        )?;
        if let Some(Estimate { name, bounds: Some(bounds), .. }) = &self.error_difference {
            paragraph(f, "  ", &format!("The true {name} lies within {bounds}."))?;
        }
        write!(f, "\n\nRead and assumed")
    }
}
