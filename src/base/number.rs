//! Numbers in messages and in JSON.

use std::fmt;

/// Prints a number to a few significant digits.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Short {
    value: f64,
    digits: usize,
}

impl Short {
    pub(crate) fn new(value: f64) -> Self {
        Self { value, digits: 3 }
    }

    /// With every digit of a number that was rounded to be read.
    pub(crate) fn whole(value: f64) -> Self {
        Self { value, digits: 15 }
    }

    /// Two numbers, with digits enough to tell them apart.
    pub(crate) fn apart(a: f64, b: f64) -> [Self; 2] {
        let digits = ((a.abs().max(b.abs()) / (a - b).abs()).log10().ceil() + 1.0).clamp(3.0, 7.0);
        [a, b].map(|value| Self { value, digits: if a == b { 3 } else { digits as usize } })
    }

    /// Another number, to as many digits.
    pub(crate) fn of(self, value: f64) -> Self {
        Self { value, ..self }
    }

    /// The number that it shows, to its digits.
    pub(crate) fn rounded(self) -> f64 {
        format!("{:.*e}", self.digits - 1, self.value).parse().unwrap_or(self.value)
    }

    pub(crate) fn precise(value: f64) -> Self {
        Self { value, digits: 9 }
    }
}

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = self.rounded();
        let text = match rounded.abs() {
            0.0 => "0".to_owned(),
            // Rounding away whole digits would show 12345 and 12346 as the same number.
            size if (100.0..1e7).contains(&size) && self.digits == 3 => format!("{:.0}", self.value),
            size if (1e-4..1e7).contains(&size) => format!("{rounded}"),
            _ => format!("{rounded:e}"),
        };
        f.pad(&text)
    }
}

/// Rounded up to a multiple of `unit`, or to two digits where that would be far more.
pub(crate) fn upward(value: f64, unit: f64) -> f64 {
    let unit = if value < 3.0 * unit { 10f64.powf(value.log10().floor() - 1.0) } else { unit };
    (value / unit).ceil() * unit
}

/// A share as a percentage, with digits enough to tell it from 0 and 100.
pub(crate) fn percent(share: f64) -> String {
    let margin = share.abs().min((1.0 - share).abs());
    let digits = if margin < 1e-9 { 0 } else { (-margin.log10()).ceil().clamp(2.0, 7.0) as usize };
    let decimals = digits.saturating_sub(1);
    format!("{:.decimals$}%", 100.0 * share)
}

/// "1 row", "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// JSON has no infinity, so it is written as the string `"inf"` or `"-inf"`.
pub(crate) mod extended {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub(crate) fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        if value.is_infinite() && serializer.is_human_readable() {
            serializer.serialize_str(if *value > 0.0 { "inf" } else { "-inf" })
        } else {
            serializer.serialize_f64(*value)
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Number(f64),
            Text(String),
        }
        if !deserializer.is_human_readable() {
            return f64::deserialize(deserializer);
        }
        match Stored::deserialize(deserializer)? {
            Stored::Number(value) => Ok(value),
            Stored::Text(text) if text == "inf" => Ok(f64::INFINITY),
            Stored::Text(text) if text == "-inf" => Ok(f64::NEG_INFINITY),
            Stored::Text(text) => Err(D::Error::custom(format!("{text:?} is not a number"))),
        }
    }
}

/// JSON's keys are text, so a map with other keys is written as a list of pairs.
pub(crate) mod entries {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &BTreeMap<K, V>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub(crate) fn deserialize<'de, K: Ord + Deserialize<'de>, V: Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<BTreeMap<K, V>, D::Error> {
        Ok(Vec::<(K, V)>::deserialize(deserializer)?.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_short() {
        let printed = [0.0, -0.0, 0.012345, 12345.6, 1e60, 3.1234e-7, f64::INFINITY, f64::NAN]
            .map(|value| Short::new(value).to_string());
        assert_eq!(printed, ["0", "0", "0.0123", "12346", "1e60", "3.12e-7", "inf", "NaN"]);
    }

    #[test]
    fn percentages_keep_their_distance_from_the_ends() {
        assert_eq!(
            [0.0, 0.5, 0.9995, 0.00002, 1.0].map(percent),
            ["0%", "50.0%", "99.950%", "0.0020%", "100%"]
        );
    }
}
