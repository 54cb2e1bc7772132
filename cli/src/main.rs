//! The `calibrant` program: arguments in, the library's answer out.

mod arguments;
mod compare;
mod draft;
mod help;
mod memory;
mod output;
mod picture;
mod progress;
mod stored;

use std::error::Error;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use calibrant::Report;
use calibrant::analysis::{Analysis, Options};
use calibrant::diagram::NullDistribution;
use calibrant::io::Format;
use calibrant::report::Decision;
use calibrant::watch::Watch;
use clap::ArgMatches;
use draft::Draft;
use output::{Destination, print, tell};
use picture::{draw, subject};
use serde::Serialize;

type Failure = Box<dyn Error + Send + Sync>;

#[global_allocator]
static MEMORY: memory::Checked = memory::Checked;

const REJECTED: u8 = 1;
const BAD_INPUT: u8 = 2;
const UNDECIDED: u8 = 3;
const BUG: u8 = 101;

/// What a command has to say once its progress bar is gone.
struct Outcome {
    text: String,
    warnings: Vec<String>,
    p_value: Option<f64>,
    /// A subgroup is rejected, or an alarm has gone off.
    has_failed: bool,
    decision: Option<Decision>,
    /// A monitor's new state, and the lock on its old one. It is saved last, so that a run that fails can be repeated.
    state: (Option<Draft>, Option<std::fs::File>),
}

impl Outcome {
    fn new(
        result: &(impl Display + Serialize),
        warnings: &[String],
        p_value: Option<f64>,
        matches: &ArgMatches,
    ) -> Result<Self, Failure> {
        let text =
            if matches.get_flag("json") { serde_json::to_string_pretty(result)? } else { result.to_string() };
        Ok(Self {
            text,
            warnings: warnings.to_vec(),
            p_value,
            has_failed: false,
            decision: None,
            state: (None, None),
        })
    }
}

/// The value of an argument that only some commands have.
fn optional<'m, T: Clone + Send + Sync + 'static>(matches: &'m ArgMatches, name: &str) -> Option<&'m T> {
    matches.try_get_one(name).ok().flatten()
}

fn fails_in_subgroups(report: &Report, matches: &ArgMatches) -> Result<bool, Failure> {
    let Some(&alpha) = optional::<f64>(matches, "fail-groups-below") else { return Ok(false) };
    // Each p-value is multiplied by twice the number of subgroups.
    let (factor, draws) =
        (2.0 * report.groups.len() as f64, report.groups.iter().find_map(|group| group.draws).unwrap_or(0));
    if factor / (draws + 1) as f64 >= alpha {
        let needed = (2.0 * factor / alpha).ceil();
        return Err(format!("with {draws} draws no subgroup's p-value is below {alpha}, so this could never fail; give --draws {needed:.0}").into());
    }
    Ok(report.subgroup_p_value().is_some_and(|p| p < alpha))
}

fn execute(command: &str, matches: &ArgMatches, options: &Options) -> Result<Outcome, Failure> {
    let files: Vec<&Path> =
        matches.get_many::<PathBuf>("file").into_iter().flatten().map(PathBuf::as_path).collect();
    let file = *files.first().ok_or("a file is needed")?;
    let path = |name: &str| optional::<PathBuf>(matches, name).map(PathBuf::as_path);
    let others = ["targets-file", "locations"].iter().filter_map(|name| options.get(name)).map(Path::new);
    let inputs: Vec<&Path> = others.chain(files.iter().copied()).chain(path("map")).collect();
    // Checked first, so that a bad path does not cost the user a long computation.
    let stored = path("state").or(path("save"));
    let [destination, page, store] = [path("out"), path("html"), stored]
        .map(|path| path.map(|path| Destination::new(path, &inputs)).transpose());
    let (destination, page, store) = (destination?, page?, store?);
    let outputs: Vec<&Destination> = [&destination, &page, &store].into_iter().flatten().collect();
    if (0..outputs.len()).any(|k| outputs[..k].iter().any(|other| other.is_same(outputs[k]))) {
        return Err("two outputs cannot be one file".into());
    }
    if optional::<String>(matches, "title").is_some() && destination.is_none() && page.is_none() {
        return Err("--title needs --out or --html".into());
    }
    let name = optional::<String>(matches, "name").map_or("", String::as_str);
    if let (Some(map), Some(out), Some(to)) = (path("map"), path("out"), &destination) {
        let map = stored::load(map, "a saved map")?;
        let format = Format::of(out)?;
        let (answer, draft) = to.draft(|to| Ok(calibrant::io::apply_to(file, &map, format, options, to)?))?;
        draft.map_or(Ok(()), Draft::commit)?;
        return Outcome::new(&answer, &answer.warnings, None, matches);
    }
    if command == "report" {
        let report = calibrant::io::report(file, options)?;
        page.iter().try_for_each(|to| to.write(report.html_about(&subject(matches, options)).as_bytes()))?;
        let mut outcome = Outcome::new(&report, &report.warnings, Some(report.p_value), matches)?;
        if matches.get_flag("markdown") {
            outcome.text = report.markdown();
        } else if matches.get_flag("all-groups") && !matches.get_flag("json") {
            outcome.text += &format!("\n\n{}", report.group_table());
        }
        return Ok(Outcome {
            has_failed: fails_in_subgroups(&report, matches)?,
            decision: report.decision,
            ..outcome
        });
    }
    if command == "compare" {
        return compare::run(name, &files, [destination, page], matches, options);
    }
    if command == "monitor" {
        let input = calibrant::io::read_arrived(file, options)?;
        let lock = store.as_ref().map(stored::lock).transpose()?.flatten();
        let earlier = stored.filter(|path| path.exists()).map(|path| stored::load(path, "a monitor's state"));
        let mut watch: Watch = earlier.transpose()?.unwrap_or_default();
        let answer = match &input {
            Some(input) => watch.update(&Analysis::new(input, options)?, options)?,
            None => watch.idle(),
        };
        destination.iter().try_for_each(|to| draw(&answer.result.figure, to, matches))?;
        page.iter().try_for_each(|to| to.write(answer.html_about(&subject(matches, options)).as_bytes()))?;
        return Ok(Outcome {
            state: (store.map(|to| stored::draft(&watch, &to)).transpose()?.flatten(), lock),
            has_failed: answer.result.alarm.is_some(),
            ..Outcome::new(&answer, &answer.warnings, None, matches)?
        });
    }
    if command == "estimate" {
        let answer = calibrant::io::estimate(file, name, options)?;
        return Outcome::new(&answer, &answer.warnings, None, matches);
    }
    let input = calibrant::io::read_for(file, name, options)?;
    let analysis = Analysis::new(&input, options)?;
    match command {
        "recalibrate" => {
            let answer = analysis.recalibrate(options)?;
            store
                .iter()
                .try_for_each(|to| stored::draft(&answer.result.map, to)?.map_or(Ok(()), Draft::commit))?;
            Outcome::new(&answer, &answer.warnings, None, matches)
        }
        "test" => {
            let answer = analysis.test(name, options)?;
            destination
                .iter()
                .try_for_each(|to| draw(&NullDistribution::new(&answer.result)?.into(), to, matches))?;
            Outcome::new(&answer, &answer.warnings, Some(answer.result.p_value), matches)
        }
        _ => {
            let answer = analysis.diagram(options)?;
            destination.iter().try_for_each(|to| draw(&answer.picture(), to, matches))?;
            Outcome::new(&answer, &answer.warnings, None, matches)
        }
    }
}

fn run(command: &str, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    if let Some(&shell) = optional::<clap_complete::Shell>(matches, "shell") {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut help::arranged(arguments::command()), "calibrant", &mut script);
        return print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS);
    }
    // Threads beyond the cores gain nothing, and each reserves memory. With 0, rayon chooses.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = optional::<u16>(matches, "threads").map_or(0, |&threads| cores.min(threads.into()));
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global()
        .map_err(|error| format!("cannot start threads, as when memory is short: {error}"))?;
    let (options, alpha) =
        (arguments::options(command, matches)?, optional::<f64>(matches, "fail-below").copied());
    let resamples = command == "report"
        || optional::<String>(matches, "name")
            .is_some_and(|name| ["exact", "consistency", "bootstrap", "kccsd"].contains(&name.as_str()));
    // A search of features doubles the p-value.
    let least = if options.get("features").is_some() { 2.0 } else { 1.0 };
    let draws = options.get("draws").and_then(|draws| draws.trim().parse().ok()).unwrap_or(999.0);
    if let Some(alpha) = alpha.filter(|&alpha| resamples && least / (draws + 1.0) >= alpha) {
        return Err(format!(
            "with {draws} draws no p-value is below {alpha}, so this could never fail; give --draws {:.0}",
            (10.0 / alpha).ceil()
        )
        .into());
    }
    let outcome = progress::shown(|| execute(command, matches, &options))?;
    outcome.warnings.iter().for_each(|warning| tell(&format!("warning: {warning}")));
    print(&calibrant::printable(&outcome.text))?;
    outcome.state.0.map_or(Ok(()), Draft::commit)?;
    let is_rejected = outcome.has_failed || outcome.p_value.zip(alpha).is_some_and(|(p, alpha)| p < alpha);
    Ok(match outcome.decision {
        _ if is_rejected => ExitCode::from(REJECTED),
        Some(Decision::Beyond) => ExitCode::from(REJECTED),
        Some(Decision::Undecided) => ExitCode::from(UNDECIDED),
        _ => ExitCode::SUCCESS,
    })
}

fn main() -> ExitCode {
    let matches = match help::arranged(arguments::parser()).try_get_matches() {
        Ok(matches) => matches,
        // It may quote an argument, such as a file's name that the shell filled in.
        Err(error) if error.use_stderr() => {
            tell(error.render().to_string().trim_end());
            return ExitCode::from(BAD_INPUT);
        }
        Err(help) => help.exit(),
    };
    // The Parquet library panics on some damaged files, which the reader reports as bad input. So
    // a panic is told only if nothing caught it.
    static PANIC: Mutex<String> = Mutex::new(String::new());
    let last_panic = || PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    panic::set_hook(Box::new(move |info| *last_panic() = info.to_string()));
    let work = || {
        matches
            .subcommand()
            .map_or(Err("a command is needed".into()), |(command, matches)| run(command, matches))
    };
    let Ok(result) = panic::catch_unwind(AssertUnwindSafe(work)) else {
        tell(&format!("error: please report this bug: Calibrant {}", last_panic()));
        return ExitCode::from(BUG);
    };
    result.unwrap_or_else(|failure| {
        tell(&format!("error: {failure}"));
        ExitCode::from(BAD_INPUT)
    })
}
