//! The default test of one kind's rows, from its battery to its findings.

use crate::ability::Rows;
use crate::base::{check, limits};
use crate::engine::{Alarms, Battery, Extras, Settings, judge, recombined};
use crate::finding::{Finding, FindingKind, wording};
use crate::hypothesis::TestResult;
use crate::{Design, Result};

/// What is wrong, from at least one alarm.
pub(super) type Describe<'a> = Box<dyn Fn(&Alarms) -> Result<Vec<Finding>> + 'a>;

/// The default test of some rows, ready to run.
pub(super) struct Test<'a> {
    pub(super) battery: Box<dyn Battery + 'a>,
    pub(super) describe: Describe<'a>,
    pub(super) n: usize,
    pub(super) name: String,
    pub(super) effective_rows: Option<f64>,
    pub(super) caution: Option<String>,
}

impl<'a> Test<'a> {
    /// For rows that are all at hand.
    pub(super) fn new(
        battery: Box<dyn Battery + 'a>,
        describe: Describe<'a>,
        design: &Design,
        n: usize,
    ) -> Result<Self> {
        let exact =
            Self { battery, describe, n, name: "exact test".into(), effective_rows: None, caution: None };
        if design.is_plain() {
            return Ok(exact);
        }
        Ok(Self {
            name: format!("approximate test ({})", design.in_words()),
            effective_rows: exact.battery.effective_rows(),
            caution: design.units(n)?.caution(),
            ..exact
        })
    }
}

/// What the user added, with its names.
pub(super) struct Additions<'a, 's> {
    pub(super) lenses: Vec<&'a str>,
    pub(super) statistics: Vec<&'a str>,
    pub(super) extras: Extras<'a, 's>,
}

impl Test<'_> {
    pub(super) fn run(self, settings: Settings) -> Result<TestResult> {
        run_all(vec![self], recombined::ROWS, None, settings)
    }
}

/// The tests are those of the data as they are, and through each added lens.
pub(super) fn run_all(
    mut tests: Vec<Test<'_>>,
    recombined_from: usize,
    additions: Option<Additions<'_, '_>>,
    settings: Settings,
) -> Result<TestResult> {
    let batteries: Vec<_> = tests.iter().map(|test| &*test.battery).collect();
    let extras = additions.as_ref().map(|additions| additions.extras);
    let judged = judge(&batteries, [tests[0].n, recombined_from], extras, settings)?;
    let mut findings = Vec::new();
    let mut seen = Vec::new();
    for (view, alarms) in judged.alarms.iter().enumerate().filter(|(_, alarms)| !alarms.all.is_empty()) {
        let lens = additions.as_ref().and_then(|additions| additions.lenses.get(view.checked_sub(1)?));
        // A lens mostly shows the faults that were seen without it.
        let earlier = seen.len();
        for finding in (tests[view].describe)(alarms)? {
            let is_vague =
                matches!(finding.kind, FindingKind::Unclear | FindingKind::Shape | FindingKind::Region);
            if !seen[..earlier].contains(&finding.kind) && (earlier == 0 || !is_vague) {
                seen.push(finding.kind);
                findings.push(match lens {
                    Some(lens) => wording::through(lens, finding),
                    None => finding,
                });
            }
        }
    }
    if let Some(Additions { statistics, extras, .. }) = additions {
        for ((name, &value), p_value) in statistics.iter().zip(&extras.observed.values).zip(judged.added) {
            findings.extend(
                (p_value <= settings.level).then(|| Finding { p_value, ..wording::added(name, value) }),
            );
        }
    }
    let Test { name, n, effective_rows, caution, .. } = tests.swap_remove(0);
    let result = TestResult::resampled(name, judged.statistic, judged.null, 0.0, n, settings.seed);
    Ok(TestResult { findings, effective_rows, caution, ..result })
}

/// Fails if there are more than the test can hold.
pub(super) fn check_rows(rows: &dyn Rows) -> Result<()> {
    let checked = check::at_most("the number of rows of the exact test", rows.len(), limits::EXACT_TEST_ROWS);
    checked.map(drop).map_err(|error| error.with_hint("use a sample of the rows, or the block test"))
}
