//! Pictures and pages, as the arguments ask for them.

use std::path::PathBuf;

use calibrant::analysis::{Figure, OPTIONS, Options, Section};
use calibrant::plot::{Plot, Size};
use clap::ArgMatches;

use crate::output::Destination;
use crate::{Failure, optional};

pub fn draw(figure: &Figure, destination: &Destination, matches: &ArgMatches) -> Result<(), Failure> {
    let is_set = |name: &str| optional(matches, name) == Some(&true);
    let text = |name: &str| optional::<String>(matches, name).into_iter();
    let plot = Plot::figure(figure);
    let plot = if is_set("deviation") { plot.deviation() } else { plot };
    let plot = if is_set("stretch") { plot.stretch() } else { plot };
    let plot = text("title").fold(plot, Plot::title);
    let plot = text("x-label").fold(plot, Plot::x_label);
    let plot = text("y-label").fold(plot, Plot::y_label);
    let plot = optional::<Size>(matches, "out-size").copied().into_iter().fold(plot, Plot::size);
    plot.check()?;
    destination.write(&match destination.extension() {
        "png" => plot.png()?,
        "pdf" => plot.pdf()?,
        _ => plot.svg().into_bytes(),
    })
}

/// What a page is about: its title, its files, and the columns and rows that hold the model. A page is passed on, so
/// it does not tell the files' folders.
pub fn subject(matches: &ArgMatches, options: &Options) -> String {
    let name = |path: &PathBuf| match path.file_name() {
        Some(name) if name == "-" => "standard input".into(),
        name => name.unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
    };
    let files: Vec<String> = matches.get_many("file").into_iter().flatten().map(name).collect();
    let parameters = OPTIONS.iter().filter(|info| info.section == Section::Parameters).map(|info| info.name);
    let given = |name: &str| Some(format!("{name} = {}", options.get(name)?));
    let model: Vec<String> = parameters.chain(["target"]).filter_map(given).collect();
    let rows = options.get("where").map(|tests| format!("where {}", tests.replace('\n', " and ")));
    let title = optional::<String>(matches, "title").cloned();
    let parts = title.into_iter().chain([files.join(", "), model.join("; ")]).chain(rows);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}
