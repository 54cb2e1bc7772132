//! The report as Markdown, for a pull request or a model card.

use super::Report;
use crate::base::number::{Short, counted};
use crate::base::text::one_line;

/// Every sentence can quote users' text, which must stay text. GitHub makes links of `@ann`, `#1` and bare addresses even
/// after a backslash, so those signs are followed by a character that has no width.
fn plain(text: &str) -> String {
    let text = one_line(text);
    let mut shown = String::with_capacity(text.len());
    let mut rest = text.chars().peekable();
    // A line's first word could start a list or a heading.
    let mut is_first_word = true;
    while let Some(sign) = rest.next() {
        let next = rest.peek().copied().unwrap_or(' ');
        if "\\`*_[]<>|&~$#!".contains(sign)
            || is_first_word && "-+.)=".contains(sign) && !next.is_alphanumeric()
        {
            shown.push('\\');
        }
        shown.push(sign);
        if "@#:".contains(sign) && next != ' ' || sign == '.' && next.is_alphabetic() {
            shown.push_str("&#8203;");
        }
        is_first_word &= sign.is_ascii_digit() || shown.trim().is_empty();
    }
    shown
}

fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| format!("| {} |", cells.map(|cell| plain(&cell)).join(" | "));
    let top = [line(heads.map(String::from)), "|---".repeat(N) + "|"];
    top.into_iter().chain(rows.map(line)).collect::<Vec<_>>().join("\n")
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {}", plain(&item))).collect::<Vec<_>>().join("\n")
}

impl Report {
    /// All that the page says, without its pictures.
    pub fn markdown(&self) -> String {
        let mut blocks = vec![format!("## {}", plain(&self.verdict)), plain(&self.summary)];
        blocks.extend(self.tolerance.iter().map(|tolerance| plain(&tolerance.text)));
        blocks.extend((!self.next.is_empty()).then(|| format!("**Next:** {}", plain(&self.next))));
        blocks.extend(self.warnings.iter().map(|warning| format!("> **Warning:** {}.", plain(warning))));

        let estimates = self.errors.iter().chain(&self.scores);
        let rows =
            estimates.map(|each| [each.short_name().into(), each.shown().to_string(), each.comparison()]);
        blocks.extend(["### How far off".into(), table(["Measure", "Value", "Beside it"], rows)]);
        let measures = self.measures_in_words().into_iter().chain(self.decomposition_in_words());
        blocks.push(list(measures.chain(self.coverage_in_words())));

        let findings = self.findings.iter().map(ToString::to_string).chain(self.zero_probability_in_words());
        let findings = list(findings.chain(self.worst_in_words(usize::MAX)));
        if !findings.is_empty() {
            blocks.extend(["### Where".into(), findings]);
        }
        if let Some(by) = &self.by {
            let rows = self.groups.iter().map(|group| {
                let error = &group.error;
                [
                    group.name.clone(),
                    counted(group.n, "row"),
                    Short::new(group.p_value).to_string(),
                    format!("{} {} ({})", error.short_name(), Short::new(error.value), error.comparison()),
                    group.in_words().into(),
                ]
            });
            blocks.push(format!("### By {}", plain(by)));
            blocks.push(table(["Subgroup", "Size", "Adjusted p", "Error", "Finding"], rows));
        }
        blocks.extend(["### Read and assumed".into(), list(self.provenance().into_iter())]);
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n")
    }
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn users_text_stays_text() {
        assert_eq!(plain("[a](b) <i>|*x*_"), r"\[a\](b) \<i\>\|\*x\*\_");
        assert_eq!(plain("@ann www.a.org"), "@&#8203;ann www.&#8203;a.&#8203;org");
        assert_eq!(plain("1. two\n# three"), r"1\. two\\u000a\# three");
        assert_eq!(plain("-0.5 to 0.25 (p = 0.01)."), "-0.5 to 0.25 (p = 0.01).");
    }
}
