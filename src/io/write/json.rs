//! An object for each row. Values that came from JSON go out as they were written.

use std::borrow::Cow;

use arrow_array::Array;
use arrow_array::cast::AsArray;

use super::{Format, Heading, Out, Sink};
use crate::Result;
use crate::base::parallel;
use crate::io::fault::unwritable;
use crate::io::format::Spelling;
use crate::io::table::{Batch, Column, Told};

pub(super) struct Json<'w> {
    to: Out<'w>,
    /// Each in quotes.
    keys: Vec<String>,
    is_array: bool,
    is_begun: bool,
}

/// A row's value, or nothing where its object lacked the key.
type Values<'c> = Box<dyn Fn(usize) -> Option<Cow<'c, str>> + 'c>;

fn values(column: Option<&Column>) -> Result<Values<'_>> {
    Ok(match column {
        None => Box::new(|_| None),
        Some(column) if column.spelling == Spelling::Json => {
            let cells = column.array.as_string::<i32>();
            // A line break can only stand between the parts of a value.
            Box::new(|row| cells.is_valid(row).then(|| cells.value(row).replace(['\n', '\r'], "").into()))
        }
        Some(column) => {
            let json = column.json()?;
            Box::new(move |row| Some(json(row)))
        }
    })
}

/// Each object comes after a `joint`.
fn objects(batch: &Batch, keys: &[String], joint: &str) -> Result<String> {
    let columns: Vec<Values<'_>> =
        batch.columns.iter().map(|column| values(column.as_ref())).collect::<Result<_>>()?;
    let mut text = String::new();
    for row in 0..batch.rows {
        text.extend([joint, "{"]);
        for (k, (key, value)) in
            keys.iter().zip(&columns).filter_map(|(key, values)| Some((key, values(row)?))).enumerate()
        {
            text.extend([if k == 0 { "" } else { "," }, key, ":", &value]);
        }
        text.push('}');
    }
    Ok(text)
}

impl<'w> Json<'w> {
    pub(super) fn new(format: Format, heading: &Heading<'_>, to: Out<'w>) -> Self {
        let keys = heading
            .schema
            .fields()
            .iter()
            .map(|field| serde_json::Value::from(field.name().as_str()).to_string())
            .collect();
        Self { to, keys, is_array: format == Format::Json, is_begun: false }
    }
}

impl Sink for Json<'_> {
    fn write(&mut self, batches: Vec<Batch>) -> Result<()> {
        let [start, joint] = if self.is_array { ["[\n", ",\n"] } else { ["", "\n"] };
        let keys = &self.keys;
        for text in parallel::consume(batches, &|batch| objects(&batch, keys, joint))? {
            let Some(text) = text.strip_prefix(joint) else { continue };
            let before = if std::mem::replace(&mut self.is_begun, true) { joint } else { start };
            write!(self.to, "{before}{text}").map_err(unwritable)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _: &mut Told) -> Result<()> {
        writeln!(self.to, "{}", if self.is_array { "\n]" } else { "" }).map_err(unwritable)
    }
}
