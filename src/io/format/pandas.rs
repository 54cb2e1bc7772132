//! What pandas notes about a table that it saves: where its index is, and which types it had.

use arrow_schema::{Field, Schema};
use jiff::Span;
use serde_json::{Value, json};

use crate::base::moment::EPOCH;

const KEY: &str = "pandas";
/// What pandas calls an index that has no name.
pub(in crate::io) const UNNAMED: &str = "__index_level_0__";

/// An index that is only described, since it counts evenly.
#[derive(Clone)]
pub(in crate::io) struct Range {
    pub(in crate::io) name: String,
    pub(in crate::io) start: i64,
    pub(in crate::io) step: i64,
}

impl Range {
    /// Whether it says no more than the order of the rows does.
    pub(in crate::io) fn is_trivial(&self) -> bool {
        self.name == UNNAMED && self.start == 0 && self.step == 1
    }
}

/// Spells the periods of a column that holds them, as their numbers since 1970.
pub(in crate::io) fn periods(field: &Field) -> Option<impl Fn(i64) -> String + use<>> {
    field.extension_type_name().filter(|&name| name == "pandas.period")?;
    let notes: Value = serde_json::from_str(field.extension_type_metadata()?).ok()?;
    let step = notes["freq"].as_str()?.to_owned();
    let year = i64::from(EPOCH.year());
    Some(move |count: i64| {
        let day = || EPOCH.date().checked_add(Span::new().try_days(count).ok()?).ok();
        match step.as_str() {
            "Y-DEC" | "A-DEC" => year.saturating_add(count).to_string(),
            "Q-DEC" => format!("{}Q{}", year + count.div_euclid(4), count.rem_euclid(4) + 1),
            "M" => format!("{}-{:02}", year + count.div_euclid(12), count.rem_euclid(12) + 1),
            "D" if let Some(day) = day() => day.to_string(),
            _ => format!("period {count} of {step} from {year}"),
        }
    })
}

fn notes(schema: &Schema) -> Value {
    schema.metadata.get(KEY).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

fn levels(notes: &Value) -> impl Iterator<Item = &Value> {
    notes["index_columns"].as_array().into_iter().flatten()
}

/// The names of the columns that hold the index.
pub(in crate::io) fn index(schema: &Schema) -> Vec<String> {
    levels(&notes(schema)).filter_map(|level| Some(level.as_str()?.to_owned())).collect()
}

/// `rows` is the length of the table, if it is known.
pub(in crate::io) fn range(schema: &Schema, rows: Option<usize>) -> Option<Range> {
    levels(&notes(schema)).find_map(|level| {
        let start = level["start"].as_i64()?;
        let step = level["step"].as_i64()?;
        // Arrow keeps the note when it drops rows, and the range then no longer fits.
        let beyond =
            i128::from(start) + i128::from(step) * rows? as i128 - i128::from(level["stop"].as_i64()?);
        let name =
            level["name"].as_str().filter(|name| schema.field_with_name(name).is_err()).unwrap_or(UNNAMED);
        (beyond.abs() < i128::from(step).abs()).then(|| Range { name: name.into(), start, step })
    })
}

/// Brings the notes up to date for a table in which only the `unchanged` columns still have their name and type. A range
/// may have become the column `index`.
pub(in crate::io) fn amend(schema: &mut Schema, unchanged: &dyn Fn(&str) -> bool, index: Option<&str>) {
    let mut notes = notes(schema);
    let Some(columns) = notes.get_mut("columns").and_then(Value::as_array_mut) else { return };
    columns.retain(|column| column["field_name"].as_str().is_some_and(unchanged));
    if let Some(name) = index {
        let shown = Some(name).filter(|&name| name != UNNAMED);
        columns.push(
            json!({"name": shown, "field_name": name, "pandas_type": "int64", "numpy_type": "int64", "metadata": null}),
        );
        notes["index_columns"] = json!([name]);
    }
    schema.metadata.insert(KEY, notes.to_string());
}
