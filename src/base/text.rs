//! Users' text: how it is compared, and how it is made safe to show.

use unicode_normalization::UnicodeNormalization;

/// Whether a character would steer a terminal, or reorder the text around it.
fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// [`printable`] for a name or a message, which must not start lines of its own.
pub(crate) fn one_line(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The text with escape codes, direction overrides and all other control characters but line feeds
/// written as JSON writes them. So JSON keeps its meaning.
///
/// Errors, warnings and printed results have been through it. Use it on names that you take from
/// a result's fields.
///
/// ```
/// assert_eq!(calibrant::printable("\x1b[2Jcat\u{202e}"), r"\u001b[2Jcat\u202e");
/// ```
pub fn printable(text: &str) -> String {
    text.split('\n').map(one_line).collect::<Vec<_>>().join("\n")
}

/// Columns of equal length, side by side.
pub(crate) fn aligned(columns: Vec<Vec<String>>) -> String {
    let mut lines = vec![String::new(); columns.first().map_or(0, Vec::len)];
    for column in columns {
        let cells: Vec<String> = column.iter().map(|cell| one_line(cell)).collect();
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        lines.iter_mut().zip(cells).for_each(|(line, cell)| *line += &format!("{cell:width$}  "));
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

/// Without spaces around it, and with accents composed: macOS and Windows write é differently.
pub(crate) fn normal(text: &str) -> String {
    if text.is_ascii() { text.trim().into() } else { text.trim().nfc().collect() }
}
