//! Which command takes which option, and that what it says of an option's effect is true.

use calibrant::analysis::{
    Accumulator, Analysis, Array, Command, Input, OPTIONS, Options, Section, ValueKind,
};
use calibrant::report::ReportTotals;
use calibrant::watch::Watch;
use calibrant::{Result, io};
use serde_json::{Value, json};

use crate::options;

const SEX: &str = include_str!("../../data/penguins/sex.csv");

fn events() -> Result<Input<'static>> {
    io::read_bytes(SEX.as_bytes(), &options("family=bernoulli probs=by_mass target=male"))
}

/// The result, with its `warnings`. `name` is that of the estimate or the test.
fn run(command: Command, name: &str, input: &Input<'_>, given: &Options) -> Result<Value> {
    let defaults = Options::new();
    let analysis = Analysis::new(input, &defaults)?;
    Ok(match command {
        Command::Report => json!(analysis.report(given)?),
        Command::Estimate => json!(analysis.estimate(name, given)?),
        Command::Test => json!(analysis.test(name, given)?),
        Command::Diagram => json!(analysis.diagram(given)?),
        Command::Recalibrate => json!(analysis.recalibrate(given)?),
        Command::Compare => json!(analysis.compare(&analysis, "brier", given)?),
        Command::Monitor => json!(Watch::new().update(&analysis, given)?),
        Command::Apply => {
            let map = Analysis::new(&events()?, &defaults)?.recalibrate(&options("method=none"))?.result.map;
            json!({"warnings": map.apply(input, given)?.warnings})
        }
        Command::Accumulate => {
            let mut totals = Accumulator::new(&[name], given)?;
            totals.update(input)?;
            json!(totals.estimate(name)?)
        }
        other => panic!("{other} is not tested"),
    })
}

fn usual_name(command: Command) -> &'static str {
    if command == Command::Test { "exact" } else { "ece" }
}

#[test]
fn every_command_refuses_each_option_that_it_does_not_take() -> Result<()> {
    let input = events()?;
    for info in OPTIONS {
        let value = match (info.kind, info.choices) {
            (ValueKind::Switch, _) => "true",
            (ValueKind::Lenses, _) => "confidence",
            (_, [first, ..]) => first,
            _ if info.name == "separator" => ";",
            _ => "1",
        };
        let given = Options::new().with(info.name, value)?;
        for &command in Command::ALL {
            if info.commands.contains(&command) {
                let needed =
                    if info.name == "key" { given.clone().with("long", "level")? } else { given.clone() };
                needed.check(command)?;
                continue;
            }
            let error = run(command, usual_name(command), &input, &given).unwrap_err().to_string();
            assert!(error.starts_with(&format!("{command} takes no --{}", info.name)), "{error}");
        }
        assert_eq!(!info.commands.contains(&Command::Report), {
            ReportTotals::new(&given).is_err_and(|error| error.to_string().starts_with("report takes no"))
        });
    }
    Ok(())
}

#[test]
fn an_input_holds_nothing_that_its_command_would_ignore() -> Result<()> {
    let plain = events()?;
    let n = SEX.lines().count() - 1;
    let numbers = || Array::column((0..n).map(|row| (1 + row % 30) as f64).collect::<Vec<_>>());
    let labels = || (0..n).map(|row| (row % 30).to_string());
    let inputs = [
        ("by", plain.clone().by("group", labels())),
        ("features", plain.clone().feature("x", numbers())),
        ("locations", plain.clone().locations(plain.clone())),
        ("sample-weights", plain.clone().sample_weights(numbers())),
        ("cluster", plain.clone().clusters(labels())),
        ("time", plain.clone().times(numbers())),
        ("steps-ahead", plain.clone().steps_ahead(2)),
    ];
    for (name, input) in inputs {
        let info = OPTIONS.iter().find(|info| info.name == name).unwrap();
        for &command in Command::ALL.iter().filter(|command| !info.commands.contains(command)) {
            let error = run(command, usual_name(command), &input, &Options::new()).unwrap_err().to_string();
            // A map knows whether it was fitted with groups or features.
            let subject = if command == Command::Apply && ["by", "features"].contains(&name) {
                "it"
            } else {
                &command.to_string()
            };
            assert!(error.contains(&format!("{subject} takes no --{name}")), "{error}");
        }
    }
    Ok(())
}

/// Each option on bins and kernels changes the result, unless the command says that it has no effect.
#[test]
fn an_option_acts_or_is_said_not_to() -> Result<()> {
    let input = events()?;
    let changes = "bins=3 binning=equal-mass distance=squared-euclidean min-size=40 kernel=gaussian length-scale=0.01 \
                   samples=3 block-size=4";
    let jobs = [
        (Command::Report, "", "draws=19"),
        (Command::Estimate, "ece", ""),
        (Command::Estimate, "skce", ""),
        (Command::Estimate, "brier", ""),
        (Command::Test, "exact", "draws=19"),
        (Command::Test, "block", ""),
        (Command::Diagram, "", ""),
        (Command::Recalibrate, "", "method=platt draws=19"),
        (Command::Recalibrate, "", "method=platt fit-only"),
        (Command::Compare, "", ""),
    ];
    for (command, name, words) in jobs {
        let before = run(command, name, &input, &options(words))?;
        for change in changes.split_whitespace() {
            let given = options(&format!("{words} {change}"));
            if given.check(command).is_err() {
                continue;
            }
            let mut after = run(command, name, &input, &given)?;
            let is_idle = after["warnings"].to_string().contains("has no effect");
            after["warnings"] = before["warnings"].clone();
            assert_eq!(after == before, is_idle, "{command} {name} {words} {change}");
        }
    }
    Ok(())
}

#[test]
fn a_malformed_value_is_refused_before_any_work() {
    for info in OPTIONS.iter().filter(|info| info.section != Section::Parameters) {
        use ValueKind::{Lenses, Number, Numbers, Scale, Whole};
        if matches!(info.kind, Whole | Number | Numbers | Scale | Lenses) {
            let error =
                options(&format!("{}=many", info.name)).check(info.commands[0]).unwrap_err().to_string();
            assert!(error.contains(info.name) && error.contains("\"many\""), "{error}");
        }
    }
}

#[test]
fn stored_totals_go_on_with_an_option_that_new_ones_refuse() -> Result<()> {
    let mut stored = json!(Accumulator::new(&["brier"], &Options::new())?);
    stored["options"] = json!({"tolerance": "0.1"});
    let mut totals: Accumulator = serde_json::from_value(stored).unwrap();
    totals.update(&events()?)?;
    assert_eq!(totals.rows(), SEX.lines().count() - 1);
    Ok(())
}
