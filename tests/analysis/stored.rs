//! What a release stored opens in every later one. Never regenerate these fixtures: add new ones.

use calibrant::analysis::Accumulator;
use calibrant::hypothesis::FindingKind;
use calibrant::{Report, Result};
use serde_json::Value;

use crate::accumulator::{QUANTITIES, SETTINGS, batch};
use crate::{PENGUINS, estimate};

const REPORTS: [&str; 2] =
    [include_str!("../fixtures/report-v1.json"), include_str!("../fixtures/report-normal-v1.json")];
const ACCUMULATOR: &str = include_str!("../fixtures/accumulator-v1.json");

/// Whether `new` has everything that `old` has, apart from the version.
fn keeps(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => {
            old.iter().all(|(key, old)| key == "format_version" || keeps(old, &new[key]))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| keeps(old, new))
        }
        _ => old == new,
    }
}

#[test]
fn reports_of_version_1_open_whole() {
    let reports = REPORTS.map(|json| serde_json::from_str::<Report>(json).unwrap());
    assert_eq!(reports[0].findings[0].kind, FindingKind::Underconfident);
    assert_eq!(reports[1].groups.len(), 3);
    for (json, report) in REPORTS.iter().zip(&reports) {
        assert!(keeps(&serde_json::from_str(json).unwrap(), &serde_json::to_value(report).unwrap()));
        assert!(report.html().contains(&report.verdict));
    }
}

#[test]
fn an_accumulator_of_version_1_opens_and_goes_on() -> Result<()> {
    let mut totals: Accumulator = serde_json::from_str(ACCUMULATOR).unwrap();
    totals.update(&batch(0..100))?;
    assert_eq!(totals.rows(), 200);
    for name in QUANTITIES {
        assert!(
            (totals.estimate(name)?.result.value() - estimate(name, PENGUINS, SETTINGS)?).abs() < 1e-12,
            "{name}"
        );
    }
    Ok(())
}

#[test]
fn a_later_format_is_refused() {
    let mut later: Value = serde_json::from_str(REPORTS[0]).unwrap();
    later["format_version"] = (calibrant::FORMAT_VERSION + 1).into();
    assert!(serde_json::from_value::<Report>(later).unwrap_err().to_string().contains("format version"));
}
