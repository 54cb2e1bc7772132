//! The commands and their help. Options that the library knows come from its catalogue.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::str::FromStr;

use calibrant::analysis::{
    Command as Job, ESTIMATES, OPTIONS, OptionInfo, Options, Section, TESTS, ValueKind,
};
use calibrant::plot::Size;
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};

pub const OUTPUT: &str = "Output";

/// For an option that can be repeated: what the library wants between its values.
fn joint(info: &OptionInfo) -> Option<&'static str> {
    match info.kind {
        ValueKind::Lenses => Some("|"),
        ValueKind::Texts => Some("\n"),
        _ => None,
    }
}

fn from_catalogue(info: &OptionInfo) -> Arg {
    let heading = match info.section {
        Section::Files | Section::Input => "More on the input",
        Section::Parameters => "Columns that hold the family's parameters",
        Section::Kernels => "Kernels",
        Section::Bins => "Bins",
        _ => "Method",
    };
    let arg = Arg::new(info.name).long(info.name).help(info.help).help_heading(heading);
    let arg = if info.name == "normalise" { arg.alias("normalize") } else { arg };
    let arg = if joint(info).is_some() { arg.action(ArgAction::Append) } else { arg };
    match (info.kind, info.choices) {
        (ValueKind::Switch, _) => arg.action(ArgAction::SetTrue),
        (ValueKind::File, _) => arg.value_name(info.placeholder).value_hint(ValueHint::FilePath),
        (_, []) => arg.value_name(info.placeholder).allow_negative_numbers(true),
        (_, choices) => arg.value_name(info.placeholder).value_parser(PossibleValuesParser::new(choices)),
    }
}

fn output(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).help(help).help_heading(OUTPUT)
}

fn picture(help: &'static str) -> [Arg; 4] {
    let parse = |text: &str| {
        let path = PathBuf::from(text);
        let is_picture =
            |kind: &OsStr| ["svg", "png", "pdf"].iter().any(|known| kind.eq_ignore_ascii_case(known));
        if path.extension().is_some_and(is_picture) {
            Ok(path)
        } else {
            Err("the name must end in .svg, .png or .pdf")
        }
    };
    let size = output("out-size", "The picture's size on paper, such as 90x100mm or 3.5x4in");
    [
        output("out", help).value_name("OUT").value_parser(parse),
        size.value_name("SIZE").value_parser(Size::from_str).requires("out"),
        output("x-label", "The label of its horizontal axis").value_name("TEXT").requires("out"),
        output("y-label", "The label of its vertical axis").value_name("TEXT").requires("out"),
    ]
}

fn title(help: &'static str) -> Arg {
    output("title", help).value_name("TEXT")
}

fn gate() -> Arg {
    level(output("fail-below", "Exit with status 1 if the p-value on all rows is below ALPHA"))
}

fn subgroup_gate() -> Arg {
    level(output("fail-groups-below", "Exit with status 1 if any subgroup's adjusted p-value is below ALPHA"))
        .requires("by")
}

fn level(argument: Arg) -> Arg {
    let parse = |text: &str| {
        text.parse::<f64>()
            .ok()
            .filter(|&alpha| alpha > 0.0 && alpha < 1.0)
            .ok_or("it must be a number above 0 and below 1")
    };
    argument.value_name("ALPHA").value_parser(parse)
}

fn on_a_file(
    job: Job,
    about: &'static str,
    names: &'static [&'static str],
    examples: &'static str,
) -> Command {
    let which = (!names.is_empty()).then(|| {
        Arg::new("name").value_name("NAME").required(true).value_parser(PossibleValuesParser::new(names))
    });
    let file = Arg::new("file").value_name("FILE").required(true).value_parser(value_parser!(PathBuf));
    let threads =
        Arg::new("threads").long("threads").value_name("N").value_parser(value_parser!(u16).range(1..=1024));
    Command::new(job.name())
        .about(about)
        .before_help(examples)
        .args(which)
        .arg(file.help(
            "CSV, TSV, JSON, .npy, .npz, Parquet, Arrow, or a folder of such tables; - for standard input",
        ))
        .arg(output("json", "Print one JSON object").action(ArgAction::SetTrue))
        .args(OPTIONS.iter().filter(|info| info.commands.contains(&job)).map(from_catalogue))
        .arg(
            threads
                .help("The most threads to use, which no result depends on [default: all cores]")
                .help_heading("Method"),
        )
}

pub fn command() -> Command {
    let report = on_a_file(
        Job::Report,
        "Is it calibrated, how far off, and where",
        &[],
        "Examples:
  calibrant report predictions.csv --target species --html report.html
  calibrant report forecasts.csv --family normal --mean mu --sd sigma --target y --by region",
    );
    let estimate = on_a_file(
        Job::Estimate,
        "A calibration error or a mean score",
        ESTIMATES,
        "Examples:
  calibrant estimate ece predictions.csv --target species --lens confidence --bins 15
  calibrant estimate skce model.npz --logits logits --target labels --block-size 256",
    );
    let test = on_a_file(
        Job::Test,
        "A test of calibration; exact is the one to start with",
        TESTS,
        "Examples:
  calibrant test exact predictions.csv --target species --fail-below 0.05
  calibrant test bootstrap predictions.csv --target species --out null.svg",
    );
    let diagram = on_a_file(
        Job::Diagram,
        "A reliability diagram, a PIT histogram, or another --kind",
        &[],
        "Examples:
  calibrant diagram predictions.csv --target species --binning equal-mass --deviation --out diagram.svg
  calibrant diagram predictions.csv --target species --kind simplex --out simplex.png
  calibrant diagram risks.csv --family bernoulli --probs p --target y --kind spline --out fig.pdf",
    );
    let recalibrate = on_a_file(
        Job::Recalibrate,
        "Find a map that repairs the predictions, and check it on held-out rows",
        &[],
        "Examples:
  calibrant recalibrate predictions.csv --target species --save map.json
  calibrant recalibrate forecasts.csv --family normal --mean mu --sd sigma --target y --method scale",
    );
    let apply = on_a_file(
        Job::Apply,
        "Repair new predictions by a saved map",
        &[],
        "Example:
  calibrant apply map.json new.csv --probs 'prob_*' --out repaired.csv",
    );
    let compare = on_a_file(
        Job::Compare,
        "Rank models by a score, each with its calibration verdict",
        &[
            "brier",
            "log-loss",
            "spherical",
            "crps",
            "energy",
            "pinball",
            "wis",
            "rps",
            "fair-crps",
            "fair-brier",
            "integrated-brier",
        ],
        "Examples:
  calibrant compare wis model-output --hub --targets-file oracle-output.csv --html ranking.html
  calibrant compare crps all.csv --family normal --mean mu --sd sd --target y --model name --key week
  calibrant compare brier a.csv b.csv c.csv --family bernoulli --probs risk --target y --key patient
  calibrant compare brier risks.csv --family bernoulli --probs old --versus-probs new --target y

For two models side by side, put --versus- before --family or any parameter that differs.",
    );
    let monitor = on_a_file(
        Job::Monitor,
        "An alarm that stays valid however often you look",
        &[],
        "Examples:
  calibrant monitor today.csv --family bernoulli --probs risk --target y --state state.json --out evidence.svg
  calibrant monitor log.csv --family bernoulli --probs risk --time day --by app --id case \\
      --targets-file outcomes.csv --join case --target y --state state.json --html monitor.html",
    );
    let file = |name: &'static str, placeholder: &'static str, help: &'static str| {
        output(name, help).value_name(placeholder).value_parser(value_parser!(PathBuf))
    };
    let twin = |info: &OptionInfo| {
        let name = format!("versus-{}", info.name);
        Arg::new(name.clone()).long(name).value_name(info.placeholder).allow_negative_numbers(true).hide(true)
    };
    let map = Arg::new("map").value_name("MAP").required(true).index(1).value_parser(value_parser!(PathBuf));
    let completions = Command::new("completions")
        .about("Print a shell's completion script")
        .after_help(
            "Example:\n  calibrant completions bash > ~/.local/share/bash-completion/completions/calibrant",
        )
        .arg(
            Arg::new("shell")
                .value_name("SHELL")
                .required(true)
                .value_parser(value_parser!(clap_complete::Shell)),
        );
    let style =
        [("deviation", "Draw observed minus predicted"), ("stretch", "Spread out probabilities near 1")];
    Command::new("calibrant")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Tells whether a probabilistic model's predictions can be taken at face value, and where not")
        .after_help("Example:\n  calibrant report predictions.csv --target species\n\nExit status: 0 done, 1 rejected under --fail-below or --fail-groups-below, beyond --tolerance, or an alarm, 2 bad input or usage, 3 undecided at --tolerance.")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .max_term_width(110)
        .subcommand(report.arg(output("html", "Also write the report as one HTML page").value_name("OUT").value_parser(value_parser!(PathBuf))).arg(title("The model's name, for the page").requires("html")).arg(output("markdown", "Print the report as Markdown").action(ArgAction::SetTrue).conflicts_with("json")).arg(gate()).arg(subgroup_gate()).arg(output("all-groups", "End with a table of all subgroups").action(ArgAction::SetTrue).requires("by")))
        .subcommand(estimate)
        .subcommand(test.args(picture("Draw the null distribution, as OUT.svg, .png or .pdf")).arg(title("The picture's title").requires("out")).arg(gate()))
        .subcommand(diagram.args(picture("Draw it, as OUT.svg, .png or .pdf")).arg(title("The picture's title").requires("out")).args(style.map(|(name, help)| output(name, help).action(ArgAction::SetTrue))))
        .subcommand(recalibrate.arg(file("save", "MAP", "Write the map, as JSON")))
        .subcommand(apply.mut_arg("file", |file| file.index(2)).arg(map.help("What recalibrate saved")).arg(file("out", "NEW", "Write NEW.csv, .tsv, .jsonl, .json, .npz, .parquet or .arrow, with every other cell as it was").required(true)))
        .subcommand(compare.mut_arg("file", |file| file.num_args(1..).help("A table, a hub's folder, or one table for each model")).args(twinned().map(twin)).args(picture("Draw the calibration curves, as OUT.svg, .png or .pdf")).arg(title("The title of the picture and the page")).arg(file("html", "OUT", "Also write the ranking as one HTML page")))
        .subcommand(monitor.arg(file("state", "STATE", "Go on from this file, if it is there, and write it anew")).args(picture("Draw the evidence, as OUT.svg, .png or .pdf")).arg(title("The title of the picture and the page")).arg(file("html", "OUT", "Also write a page with the evidence and the error over time")))
        .subcommand(completions)
}

pub fn job(command: &str) -> Option<Job> {
    Job::ALL.iter().copied().find(|job| job.name() == command)
}

/// Each command also parses the options that it does not take, so that the library can say which commands do.
pub fn parser() -> Command {
    command().mut_subcommands(|command| {
        let Some(job) = job(command.get_name()) else { return command };
        let others = OPTIONS.iter().filter(|info| !info.commands.contains(&job));
        command.args(others.map(|info| from_catalogue(info).hide(true)))
    })
}

/// The options that a second model can have of its own.
fn twinned() -> impl Iterator<Item = &'static OptionInfo> {
    OPTIONS
        .iter()
        .filter(|info| info.section == Section::Parameters || ["family", "times"].contains(&info.name))
}

/// The options of the second model, if any are given.
pub fn versus(matches: &ArgMatches, first: &Options) -> calibrant::Result<Option<Options>> {
    let given = |info: &OptionInfo| {
        Some((info.name, matches.get_one::<String>(&format!("versus-{}", info.name))?.as_str()))
    };
    let changes: Vec<_> = twinned().filter_map(given).collect();
    (!changes.is_empty()).then(|| first.versus(&changes)).transpose()
}

/// The arguments that are the library's options, if the command takes them all.
pub fn options(command: &str, matches: &ArgMatches) -> calibrant::Result<Options> {
    let options = OPTIONS.iter().try_fold(Options::new(), |options, info| {
        if info.kind == ValueKind::Switch {
            return options.with(info.name, matches.get_flag(info.name));
        }
        match matches.get_many::<String>(info.name) {
            Some(values) => options.with(
                info.name,
                values.map(String::as_str).collect::<Vec<_>>().join(joint(info).unwrap_or_default()),
            ),
            None => Ok(options),
        }
    })?;
    job(command).map_or(Ok(()), |job| options.check(job))?;
    Ok(options)
}
