//! A command's help: examples, then the usual options by task. `--help-all` adds the others.

use calibrant::analysis::{
    Command as Job, DIAGRAMS, ESTIMATES, ESTIMATES_HELP, FAMILIES, OPTIONS, TESTS, TESTS_HELP,
};
use clap::{Arg, ArgAction, Command};

use crate::arguments::{OUTPUT, job};

const LAYOUT: &str = "{about}\n\n{usage-heading} {usage}\n\n{before-help}{all-args}{after-help}";

/// The usual options, beside those of the output and those that one command alone takes.
const TASKS: &[(&str, &[&str])] = &[
    (
        "What to read",
        &["family", "target", "targets-file", "join", "positive", "where", "drop-missing", "ignore-label"],
    ),
    ("If rows are weighted or depend on each other", &["sample-weights", "cluster", "time", "steps-ahead"]),
    ("If outcomes are censored times", &["event", "horizon", "cause"]),
    ("What to look at", &["kind", "by", "features", "id", "lens", "tolerance", "bins", "seed"]),
];

fn lines(heading: &str, rows: impl Iterator<Item = (&'static str, String)>) -> String {
    rows.fold(format!("{heading}:"), |text, (name, help)| format!("{text}\n  {name:<18} {help}"))
}

/// A line for each name that the command takes, and for each family.
fn names(job: Job) -> String {
    let paired = |names: &'static [&str], help: &'static [&str]| {
        lines("NAME is one of", names.iter().zip(help).map(|(&name, &help)| (name, help.into())))
    };
    let own = match job {
        Job::Estimate => Some(paired(ESTIMATES, ESTIMATES_HELP)),
        Job::Test => Some(paired(TESTS, TESTS_HELP)),
        Job::Diagram | Job::Compare => {
            Some(lines("--kind is one of", DIAGRAMS.iter().map(|&(name, help)| (name, help.into()))))
        }
        _ => None,
    };
    let families = FAMILIES.iter().map(|family| (family.name, family.usage()));
    let families = lines("--family is one of these, with the options that name its columns", families);
    own.into_iter().chain([families]).collect::<Vec<_>>().join("\n\n")
}

/// With its place among the headings.
fn placed(arg: Arg, job: Job) -> (usize, Arg) {
    let name = arg.get_id().as_str();
    let is_listed = ["family", "kind"].contains(&name) || name == "name" && job != Job::Compare;
    let is_own = OPTIONS.iter().any(|info| info.name == name && info.commands == [job]);
    let task = TASKS.iter().position(|task| task.1.contains(&name));
    let (place, arg) = match task {
        Some(task) => (task, arg.help_heading(TASKS[task].0)),
        None if is_own => (TASKS.len() - 1, arg.help_heading(TASKS[TASKS.len() - 1].0)),
        None if arg.is_positional() || arg.get_help_heading() == Some(OUTPUT) => (TASKS.len(), arg),
        None => (TASKS.len() + 1, arg.hide_short_help(true)),
    };
    (place, if is_listed { arg.hide_possible_values(true) } else { arg })
}

/// The same commands, whose headings come in the order of the tasks.
pub fn arranged(program: Command) -> Command {
    program.mut_subcommands(|command| {
        let Some(job) = job(command.get_name()) else { return command };
        let mut args: Vec<(usize, Arg)> =
            command.get_arguments().map(|arg| placed(arg.clone(), job)).collect();
        args.sort_by_key(|arg| arg.0);
        let flag = |name: &'static str, help: &'static str| {
            Arg::new(name).long(name).help(help).help_heading(OUTPUT)
        };
        Command::new(job.name())
            .about(command.get_about().cloned().unwrap_or_default())
            .before_help(command.get_before_help().cloned().unwrap_or_default())
            .after_help(names(job))
            .help_template(LAYOUT)
            .disable_help_flag(true)
            .args(args.into_iter().map(|arg| arg.1))
            .arg(flag("help", "Print the usual options").short('h').action(ArgAction::HelpShort))
            .arg(flag("help-all", "Print all options").action(ArgAction::HelpLong))
    })
}
