//! Names of classes and columns: how they are compared, and shown in a message.

use std::collections::HashMap;

use super::text::{normal, one_line};

/// A few of many names, for a message.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<String> = names
        .iter()
        .take(12)
        .map(|name| one_line(&name.as_ref().chars().take(40).collect::<String>()))
        .collect();
    let more = if names.len() > shown.len() {
        format!(" and {} more", names.len() - shown.len())
    } else {
        String::new()
    };
    shown.join(", ") + &more
}

/// The form in which labels are compared when they are not spelt alike: 1, 1.0 and TRUE are one.
pub(crate) fn canonical(label: &str) -> String {
    let label = one_line(&normal(&label.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()));
    match (label.as_str(), label.replace(',', ".").parse::<f64>()) {
        ("true", _) => "1".into(),
        ("false", _) => "0".into(),
        (_, Ok(number)) if number.abs() < 1e15 => (number + 0.0).to_string(),
        _ => label,
    }
}

/// The position of each label among the names; exact spelling wins, and an ambiguous match is none.
pub(crate) fn positions_by_name(labels: &[String], names: &[String]) -> Vec<Option<usize>> {
    let index = |form: fn(&str) -> String| {
        let mut positions = HashMap::new();
        for (position, name) in names.iter().enumerate() {
            positions.entry(form(name)).and_modify(|known| *known = None).or_insert(Some(position));
        }
        positions
    };
    let (exact, loose) = (index(normal), index(canonical));
    labels.iter().map(|label| *exact.get(&normal(label)).or_else(|| loose.get(&canonical(label)))?).collect()
}
