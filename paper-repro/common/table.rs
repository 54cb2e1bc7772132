//! Rows on their way to a CSV file.

use std::fmt::Display;

use calibrant::diagram::Reliability;

use super::Result;

pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(header: &[&str]) -> Self {
        Self(vec![header.iter().map(ToString::to_string).collect()])
    }

    pub fn of_reliability(diagram: &Reliability) -> Self {
        let mut table = Self::new(&["predicted", "observed", "rows", "calibrated_low", "calibrated_high"]);
        for bin in &diagram.bins {
            let range = bin.calibrated_range;
            table.row(&[&bin.mean_prediction, &bin.frequency, &bin.count, &range.low, &range.high]);
        }
        table
    }

    /// For values that a figure shows and that no comparison holds. [`beside`](Self::beside) adds one.
    pub fn of_pictured() -> Self {
        Self::new(&["quantity", "published", "reproduced"])
    }

    pub fn beside(&mut self, quantity: &str, published: f64, reproduced: f64) {
        self.row(&[&quantity, &short(published, 3), &short(reproduced, 3)]);
    }

    pub fn row(&mut self, cells: &[&dyn Display]) {
        self.0.push(cells.iter().map(ToString::to_string).collect());
    }

    pub fn csv(&self) -> Result<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        self.0.iter().try_for_each(|row| writer.write_record(row))?;
        Ok(String::from_utf8(writer.into_inner()?)?)
    }
}

/// Rounded to significant digits, without trailing zeros.
pub fn short(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    format!("{rounded:?}")
}
