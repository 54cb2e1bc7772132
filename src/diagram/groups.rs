//! The diagrams of subgroups in one picture.

use super::figure::Figure;
use crate::base::number::counted;

/// Words that come in an order of their own. A name can also be the first three letters of one.
#[rustfmt::skip]
const SCALES: [&[&str]; 5] = [
    &["none", "very low", "low", "mild", "medium", "mid", "middle", "moderate", "intermediate", "high", "severe", "very high"],
    &["tiny", "small", "light", "short", "medium", "large", "heavy", "long", "huge"],
    &["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"],
    &["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"],
    &["january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"],
];

/// Text, and the number that follows it.
type Piece = (String, f64);

/// Such that "week 2" comes before "week 10", and "< 18" before "18–29".
fn pieces(name: &str) -> Vec<Piece> {
    let mut all = Vec::new();
    let mut rest = name;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let length =
            rest[start..].find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len() - start);
        let number = rest[start..start + length].trim_end_matches('.').parse().unwrap_or(0.0);
        let before = rest[..start].to_lowercase();
        let is_negative = before.strip_suffix(['-', '−']).is_some_and(|before| {
            before.ends_with([' ', '(', '[', '<', '≤', '>', '≥']) || before.is_empty() && all.is_empty()
        });
        let words = before.trim_matches(|c: char| !c.is_alphabetic());
        let number = match () {
            () if before.contains(['<', '≤']) => f64::MIN,
            () if is_negative => -number,
            () => number,
        };
        all.push((words.into(), number));
        rest = &rest[start + length..];
    }
    all.push((rest.to_lowercase(), 0.0));
    all
}

/// The positions of the names, in the order that a reader expects.
pub(crate) fn in_order(names: &[&str]) -> Vec<usize> {
    let is_missing = |k: usize| names[k].starts_with("(missing)");
    let ranks = |scale: &[&str]| -> Option<Vec<usize>> {
        let rank = |k: usize| {
            let name = names[k].to_lowercase().replace(['_', '-'], " ");
            let is_named = |word: &&str| *word == name || name.len() == 3 && word.starts_with(&name);
            scale.iter().position(is_named).or(is_missing(k).then_some(0))
        };
        (0..names.len()).map(rank).collect()
    };
    let ranks = SCALES.into_iter().find_map(ranks).unwrap_or_default();
    let keys: Vec<_> = (0..names.len()).map(|k| (is_missing(k), ranks.get(k), pieces(names[k]))).collect();
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by(|&a, &b| keys[a].partial_cmp(&keys[b]).unwrap_or(std::cmp::Ordering::Equal));
    order
}

impl Figure {
    /// More panels would be too small to read.
    pub(crate) const GROUPS: usize = 12;

    /// A panel for each of these subgroups, which are some or all of `count`. `by` is what defines them.
    pub(crate) fn of_groups(by: &str, groups: &[(&str, &Self)], count: usize) -> Option<Self> {
        let names: Vec<&str> = groups.iter().map(|group| group.0).collect();
        let groups: Vec<_> = in_order(&names).into_iter().map(|k| groups[k]).collect();
        let some = match groups.len() < count {
            true => format!(" ({} of {})", groups.len(), counted(count, "subgroup")),
            false => String::new(),
        };
        let title = format!("{}, by {by}{some}", groups.first()?.1.title);
        Self::grid(title, &groups, "Each panel is one subgroup, with the band of its own rows.")
    }
}

#[cfg(test)]
mod tests {
    use super::in_order;

    #[test]
    fn ordered_groups_come_in_order() {
        let lists: [&[&str]; 8] = [
            &["low", "Medium", "high", "very_high", "(missing)"],
            &["week 2", "week 10", "week 11"],
            &["<18", "18-29", "30-64", "65+", "100+"],
            &["≤ -3", "-3 to -0.5", "-0.5 to 0.25", "0.25 to 10", "> 10"],
            &["a, ≤ 60", "a, > 60", "b, ≤ 60", "b, > 60"],
            &["Jan", "Feb", "Apr", "Dec"],
            &["I", "II", "IV", "V", "IX"],
            &["2024-02-03", "2024-10-01", "2025-01-01"],
        ];
        for names in lists {
            let reversed: Vec<&str> = names.iter().rev().copied().collect();
            assert_eq!(in_order(&reversed).into_iter().map(|k| reversed[k]).collect::<Vec<_>>(), names);
        }
    }
}
