//! The command `compare`: two models side by side, or a ranking.

use std::path::Path;

use calibrant::analysis::{Analysis, Figure, Input, Options};
use calibrant::ranking::Ranking;
use clap::ArgMatches;

use crate::output::Destination;
use crate::{Failure, Outcome, arguments, draw, subject};

fn draw_curves(
    figure: Option<&Figure>,
    to: Option<Destination>,
    matches: &ArgMatches,
) -> Result<(), Failure> {
    to.iter().try_for_each(|to| {
        draw(figure.ok_or("these predictions have no calibration curve to draw")?, to, matches)
    })
}

fn of_two(
    score: &str,
    file: &Path,
    [options, rival]: [&Options; 2],
    picture: Option<Destination>,
    matches: &ArgMatches,
) -> Result<Outcome, Failure> {
    // Both are read from one file, which a pipe gives only once.
    let piped = match file {
        _ if file.is_file() || file.is_dir() => None,
        _ if file == Path::new("-") => {
            Some(std::io::Read::bytes(std::io::stdin().lock()).collect::<Result<Vec<u8>, _>>()?)
        }
        _ => Some(std::fs::read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?),
    };
    let read = |options: &Options| match &piped {
        Some(bytes) => calibrant::io::read_bytes(bytes, options),
        None => calibrant::io::read(file, options),
    };
    let second = |error| format!("for the second model, {error}");
    let input = read(options)?;
    let analysis = Analysis::new(&input, options)?;
    let other = read(rival).map_err(second)?;
    let answer = analysis.compare(&Analysis::new(&other, rival).map_err(second)?, score, options)?;
    draw_curves(answer.result.figure.as_ref(), picture, matches)?;
    Outcome::new(&answer, &answer.warnings, None, matches)
}

/// Each file's name without its ending, or its whole path if two would then share one.
fn names(files: &[&Path]) -> Vec<String> {
    let stem = |file: &Path| {
        let file = if file.extension().is_some_and(|end| end == "gz") {
            file.with_extension("")
        } else {
            file.into()
        };
        file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    };
    let stems: Vec<String> = files.iter().map(|file| stem(file)).collect();
    let are_distinct = (0..stems.len()).all(|k| !stems[..k].contains(&stems[k]));
    if are_distinct { stems } else { files.iter().map(|file| file.display().to_string()).collect() }
}

pub fn run(
    score: &str,
    files: &[&Path],
    [picture, page]: [Option<Destination>; 2],
    matches: &ArgMatches,
    options: &Options,
) -> Result<Outcome, Failure> {
    let is_ranking = files.len() > 1 || options.get("model").or(options.get("hub")).is_some();
    match (arguments::versus(matches, options)?, is_ranking) {
        (Some(_), true) => {
            return Err("--versus- is for two models in one file, without --model or --hub".into());
        }
        (Some(_), _) if page.is_some() => {
            return Err("--html is for a ranking, by --model, --hub or several files".into());
        }
        (Some(rival), _) => return of_two(score, files[0], [options, &rival], picture, matches),
        (None, false) => {
            return Err("name the models with --model, give a file for each, or name the second model's columns, as with \
                        --versus-probs or --versus-mean"
                .into());
        }
        (None, true) => {}
    }
    let read = |file: &&Path| {
        let named = |error| {
            if files.len() > 1 { format!("in {}, {error}", file.display()) } else { format!("{error}") }
        };
        calibrant::io::read_for(file, score, options).map_err(named)
    };
    let inputs: Vec<Input<'_>> = files.iter().map(read).collect::<Result<_, _>>()?;
    let names = names(files);
    let entries: Vec<_> =
        names.iter().zip(&inputs).map(|(name, input)| (name.as_str(), input, options)).collect();
    let answer = Ranking::of(&entries, score)?;
    draw_curves(answer.result.figures.first(), picture, matches)?;
    page.iter().try_for_each(|to| to.write(answer.html_about(&subject(matches, options)).as_bytes()))?;
    Outcome::new(&answer, &answer.warnings, None, matches)
}
