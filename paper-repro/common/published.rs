//! The published values, from the JSON files in `paper-repro/published`.

use serde_json::Value;

use super::Result;

pub fn neurips() -> Result<Value> {
    Ok(serde_json::from_str(include_str!("../published/neurips2019.json"))?)
}

pub fn iclr() -> Result<Value> {
    Ok(serde_json::from_str(include_str!("../published/iclr2021.json"))?)
}

pub fn talk() -> Result<Value> {
    Ok(serde_json::from_str(include_str!("../published/talk2022.json"))?)
}

/// A wrong key gives JSON's null, which is an error here, so that no row is skipped in silence.
pub fn number(value: &Value) -> Result<f64> {
    Ok(value.as_f64().ok_or("a published value is missing")?)
}

pub fn count(value: &Value) -> Result<usize> {
    Ok(number(value)? as usize)
}

pub fn numbers(value: &Value) -> Result<Vec<f64>> {
    value.as_array().ok_or("a list of published values is missing")?.iter().map(number).collect()
}
