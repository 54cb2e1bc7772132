//! Censored times at a horizon, on a grid, with competing risks and with delayed entry.

use calibrant::analysis::{Analysis, Array, Input, Value};
use calibrant::estimator::Estimate;
use calibrant::hypothesis::FindingKind::{BiasedUp, Overconfident};
use calibrant::rand::RngExt;
use calibrant::{Result, prelude::*};

use crate::worlds::means;
use crate::{estimate, options, report};

const RISKS: &str = "family=bernoulli probs=r target=t event=e";
const HORIZON: f64 = 5.0;
const GRID: [f64; 3] = [1.0, 2.0, HORIZON];

#[derive(Clone, Copy)]
struct Row {
    /// The event's true cumulative hazard at the horizon.
    hazard: f64,
    time: f64,
    code: f64,
    entry: f64,
    weight: f64,
}

/// High risks are censored sooner.
#[derive(Clone, Copy, Default)]
struct Cohort {
    /// The cumulative hazard of the other cause, as a multiple of the event's.
    competing: f64,
    is_late: bool,
}

impl Cohort {
    /// Hazards grow with the root of time, so that no curve is straight between its points.
    fn rows(self, n: usize, rng: &mut Generator) -> Vec<Row> {
        let row = |_| {
            let hazard = rng.random_range(-2.3..0.5f64).exp();
            let mut wait = |rate: f64| -rng.random::<f64>().ln() / rate;
            let failure = HORIZON * wait(hazard * (1.0 + self.competing)).powi(2);
            let stay = wait(0.2 * hazard);
            let entry = if self.is_late { rng.random_range(-1.5..3.0f64).max(0.0) } else { 0.0 };
            let cause = if rng.random_bool(1.0 / (1.0 + self.competing)) { 1.0 } else { 2.0 };
            let code = if failure <= entry + stay { cause } else { 0.0 };
            (failure > entry).then_some(Row {
                hazard,
                time: failure.min(entry + stay),
                code,
                entry,
                weight: 1.0,
            })
        };
        (0..n).filter_map(row).collect()
    }

    fn risk(self, row: &Row, time: f64) -> f64 {
        let both = 1.0 + self.competing;
        -(-both * row.hazard * (time / HORIZON).sqrt()).exp_m1() / both
    }

    fn risks(self, rows: &[Row]) -> Result<Input<'static>> {
        Ok(followed(
            Input::new("bernoulli")?.parameter("probs", column(rows, |row| self.risk(row, HORIZON))),
            rows,
        ))
    }

    fn curves(self, rows: &[Row]) -> Result<Input<'static>> {
        let values: Vec<f64> = rows.iter().flat_map(|row| GRID.map(|time| self.risk(row, time))).collect();
        Ok(followed(
            Input::new("incidence-curve")?.parameter("incidence", Array::new(values, GRID.len())?),
            rows,
        ))
    }
}

fn column(rows: &[Row], of: impl Fn(&Row) -> f64) -> Array<'static> {
    Array::column(rows.iter().map(of).collect::<Vec<_>>())
}

fn followed(input: Input<'static>, rows: &[Row]) -> Input<'static> {
    let input = input.targets(column(rows, |row| row.time)).events(column(rows, |row| row.code));
    let input = input.entry_times(column(rows, |row| row.entry));
    match rows.iter().all(|row| row.weight == 1.0) {
        true => input,
        false => input.sample_weights(column(rows, |row| row.weight)),
    }
}

fn measured(input: &Input<'_>, name: &str, flags: &str) -> Result<Estimate> {
    match Analysis::new(input, &options(flags))?.estimate(name, &options(flags))?.result {
        Value::Estimate(estimate) => Ok(estimate),
        other => panic!("{other:?}"),
    }
}

/// The chance that none of these rows' censorings came before this time. Events leave first.
fn uncensored(group: &[Row], time: f64) -> f64 {
    let mut times: Vec<f64> =
        group.iter().filter(|row| row.code == 0.0 && row.time < time).map(|row| row.time).collect();
    times.sort_by(f64::total_cmp);
    times.dedup();
    let mass = |is_in: &dyn Fn(&Row) -> bool| {
        group.iter().filter(|row| is_in(row)).map(|row| row.weight).sum::<f64>()
    };
    let stay = |&at: &f64| {
        let later = mass(&|row| row.time > at);
        later / (later + mass(&|row| row.time == at && row.code == 0.0))
    };
    times.iter().map(stay).product()
}

#[test]
fn measures_at_a_horizon_are_their_slow_definitions() -> Result<()> {
    let cohort = Cohort { competing: 0.4, ..Cohort::default() };
    let mut rows = cohort.rows(150, &mut Generator::new(3));
    rows.sort_by(|a, b| a.hazard.total_cmp(&b.hazard));
    for k in 0..rows.len() {
        // Times tie, also at the horizon, and so do risks.
        rows[k] = Row {
            time: rows[k].time.ceil(),
            weight: (1 + k % 3) as f64,
            hazard: rows[k - k % 2].hazard,
            ..rows[k]
        };
    }
    for (censoring, size) in [("marginal", 150), ("prediction", 50)] {
        let chance = |k: usize, time: f64| uncensored(&rows[k / size * size..][..size], time);
        let is_case = |k: usize| rows[k].code == 1.0 && rows[k].time <= HORIZON;
        let weights: Vec<f64> = (rows.iter().enumerate())
            .map(|(k, row)| match row.code == 0.0 && row.time < HORIZON {
                true => 0.0,
                false => row.weight / chance(k, row.time.min(HORIZON)),
            })
            .collect();
        let risk = |k: usize| cohort.risk(&rows[k], HORIZON);
        let total = |of: &dyn Fn(usize) -> f64| (0..rows.len()).map(of).sum::<f64>();
        let share = |partner: &dyn Fn(usize, usize) -> f64| {
            let pairs = |score: &dyn Fn(usize, usize) -> f64| {
                total(&|i| {
                    if is_case(i) { weights[i] * total(&|j| partner(i, j) * score(i, j)) } else { 0.0 }
                })
            };
            pairs(&|i, j| f64::from(risk(i) > risk(j)) + 0.5 * f64::from(risk(i) == risk(j)))
                / pairs(&|_, _| 1.0)
        };
        let outlasting = |i: usize, j: usize| match rows[j] {
            other if other.time > rows[i].time || other.time == rows[i].time && other.code == 0.0 => {
                other.weight / chance(j, rows[i].time)
            }
            other => weights[j] * f64::from(other.code == 2.0),
        };
        let expected = [
            (
                "brier",
                total(&|k| weights[k] * (f64::from(is_case(k)) - risk(k)).powi(2))
                    / total(&|k| rows[k].weight),
            ),
            (
                "oe-ratio",
                total(&|k| weights[k] * f64::from(is_case(k))) / total(&|k| rows[k].weight * risk(k)),
            ),
            ("auc", share(&|_, j| weights[j] * f64::from(!is_case(j)))),
            ("concordance", share(&outlasting)),
        ];
        for (name, expected) in expected {
            let flags = format!("horizon=5 cause=1 censoring={censoring}");
            let found = measured(&cohort.risks(&rows)?, name, &flags)?.value;
            assert!((found - expected).abs() < 1e-12, "{name}, {censoring}: {found} for {expected}");
        }
    }
    Ok(())
}

#[test]
fn intervals_cover_where_high_risks_leave_sooner() -> Result<()> {
    const NAMES: [&str; 7] = ["oe-ratio", "slope", "intercept", "brier", "auc", "concordance", "skill"];
    const FLAGS: &str = "horizon=5 cause=1";
    for cohort in [Cohort { competing: 0.4, is_late: false }, Cohort { competing: 0.0, is_late: true }] {
        let many = cohort.risks(&cohort.rows(100_000, &mut Generator::new(1)))?;
        let truths =
            NAMES.iter().map(|name| Ok(measured(&many, name, FLAGS)?.value)).collect::<Result<Vec<_>>>()?;
        assert!(
            truths.iter().zip([1.0, 1.0, 0.0]).all(|(found, ideal)| (found - ideal).abs() < 0.03),
            "{truths:?}"
        );
        let covered: [f64; 7] = means(200, |rng| {
            let input = cohort.risks(&cohort.rows(800, rng))?;
            let mut covers = [0.0; 7];
            for (k, name) in NAMES.iter().enumerate() {
                let span = measured(&input, name, FLAGS)?.bounds.unwrap();
                covers[k] = f64::from((span.low..=span.high).contains(&truths[k]));
            }
            Ok(covers)
        })?;
        assert!(covered.iter().all(|share| (0.89..0.995).contains(share)), "{covered:?}");
    }
    Ok(())
}

#[test]
fn right_curves_on_a_coarse_grid_pass_and_wrong_ones_do_not() -> Result<()> {
    let options = options("times=1,2,5 cause=1 draws=199");
    for (competing, is_late) in [(0.0, false), (0.5, false), (0.0, true), (0.5, true)] {
        let cohort = Cohort { competing, is_late };
        let [level, power] = means(150, |rng| {
            let rows = cohort.rows(700, rng);
            let gloomy: Vec<Row> = rows.iter().map(|row| Row { hazard: 2.0 * row.hazard, ..*row }).collect();
            let rejects = |rows: &[Row]| {
                let test = Analysis::new(&cohort.curves(rows)?, &options)?.test("exact", &options)?;
                Ok::<_, calibrant::Error>(f64::from(test.result.p_value <= 0.05))
            };
            Ok([rejects(&rows)?, rejects(&gloomy)?])
        })?;
        assert!(level <= 0.09 && power >= 0.7, "{competing} {is_late}: {level} {power}");
    }
    Ok(())
}

#[test]
fn common_mistakes_are_named() -> Result<()> {
    let cohort = Cohort { competing: 0.8, is_late: false };
    let rows = cohort.rows(1500, &mut Generator::new(0));
    let options = options("horizon=5 cause=1");
    let of = |risk: &dyn Fn(&Row) -> f64| {
        followed(Input::new("bernoulli")?.parameter("probs", column(&rows, risk)), &rows).report(&options)
    };
    let naive = of(&|row| Cohort::default().risk(row, HORIZON))?;
    let finding = naive.findings.iter().find(|finding| finding.kind == BiasedUp).unwrap();
    assert!(finding.text.contains("competing events for censoring"), "{naive}");
    let gloomy = of(&|row| cohort.risk(row, HORIZON) + 0.4)?;
    assert!(gloomy.is_rejected() && !gloomy.to_string().contains("for censoring:"), "{gloomy}");
    let reversed = of(&|row| 1.0 - cohort.risk(row, HORIZON))?;
    let [finding] = &reversed.findings[..] else { panic!("{reversed}") };
    assert!(
        finding.kind == Overconfident
            && finding.text.contains("wrong way")
            && reversed.next.contains("1 − S(t)")
    );
    Ok(())
}

#[test]
fn by_hand() -> Result<()> {
    let near =
        |found: f64, expected: f64| assert!((found - expected).abs() < 1e-14, "{found} for {expected}");
    // Rows that are censored at the horizon are known to be free of the event.
    near(estimate("brier", "r,t,e\n.5,1,1\n.4,5,0\n.3,5,0", &format!("{RISKS} horizon=5"))?, 0.5 / 3.0);
    // Codes may be words, or as in R.
    let words = "r,t,e\n.5,1,relapse\n.4,2,death\n.3,5,alive";
    near(estimate("brier", words, &format!("{RISKS} horizon=5 cause=death censored=alive"))?, 0.7 / 3.0);
    near(estimate("brier", "r,t,e\n.5,1,2\n.4,5,1", &format!("{RISKS} horizon=5 censored=1"))?, 0.41 / 2.0);
    // The grid is in any order, and a horizon between its points moves back.
    let (curves, flags) =
        ("a,b,t,e\n.4,.8,.5,1\n.3,.9,9,0", "family=survival-curve survival=a,b times=3,1 target=t event=e");
    near(estimate("brier", curves, &format!("{flags} horizon=2.5"))?, 0.65 / 2.0);
    near(estimate("integrated-brier", curves, flags)?, (0.5 * 0.325 + 2.0 * 0.325) / 3.0);
    // Only the hazard after entry counts.
    let (late, flags) = ("t,e,s\n3,1,1\n2,0,0", "family=weibull shape=1 scale=2 target=t event=e entry=s");
    near(estimate("oe-ratio", late, flags)?, 0.5);
    near(estimate("log-loss", late, flags)?, (2f64.ln() + 2.0) / 2.0);
    Ok(())
}

#[test]
fn bad_input_names_its_cause() {
    let incidence = "family=incidence-curve incidence=a,b target=t";
    let cases = [
        ("r,t,e\n.5,1,1\n.5,2,2\n.5,2,3", format!("{RISKS} horizon=1 cause=2"), "code 0.*--censored"),
        ("r,t,e\n.5,1,1\n.5,2,2\n.5,2,3", format!("{RISKS} horizon=1 censored=1"), "line 4.*--cause"),
        ("r,t,e\n.5,1,1\n.5,2,0", format!("{RISKS} horizon=1 cause=7"), "no row has"),
        ("r,t,e\n.5,1,1\n.5,2,2", format!("{RISKS} horizon=1 cause=1 censored=9"), "--censored is 9"),
        ("r,t,e\n.5,1,1\n.5,2,0", format!("{RISKS} horizon=1 cause=0"), "code for censoring"),
        ("r,t,e\n.5,1,1\n.5,2,0\n.5,2,.3", format!("{RISKS} horizon=1 cause=1"), "line 4.*whole number"),
        ("r,t,e,s\n.5,1,1,0\n.5,2,0,3", format!("{RISKS} horizon=1 entry=s"), "line 3.*enters at 3"),
        ("r,t,e,s\n.5,1,1,0\n.5,2,0,", format!("{RISKS} horizon=1 entry=s"), "line 3.*missing.*entry"),
        ("r,t,e,s\n.5,1,1,.5\n.5,2,0,1", format!("{RISKS} horizon=1 entry=s"), "enter at time 0"),
        ("a,b,t\n.1,.2,1", format!("{incidence} times=1,2 cause=1"), "--cause needs --event"),
        ("a,b,t\n.3,.2,1", format!("{incidence} times=1,2"), "line 2.*falls"),
        ("a,b,t\n.1,.2,1", format!("{incidence} times=2,2"), "2 twice"),
        ("a,b,t\n.1,.2,3", format!("{incidence} times=1,2 horizon=0.5"), "0.5 is before"),
    ];
    for (file, flags, cause) in cases {
        let message = report(file, &flags).unwrap_err().to_string();
        assert!(cause.split(".*").all(|part| message.contains(part)), "{message}");
    }
}
