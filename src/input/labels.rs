//! From labels as people write them to class positions. One reading serves all rows.

use std::collections::{HashMap, HashSet};

use super::array::Array;
use super::{Input, Targets};
use crate::base::flag::flag;
use crate::base::names::{canonical, listed, positions_by_name};
use crate::base::text::one_line;
use crate::context::Context;
use crate::context::counting::{self, Doubt};
use crate::context::label_reading::LabelReading;
use crate::options::Config;
use crate::{Error, Result};

/// The distinct labels, each with the first row that has it, and each row's place among them.
struct Distinct {
    labels: Vec<String>,
    first_rows: Vec<usize>,
    places: Vec<usize>,
}

impl Distinct {
    fn new(targets: &Targets<'_>, rows: &mut dyn Iterator<Item = usize>) -> Result<Self> {
        fn gather<K: std::hash::Hash + Eq>(
            keys: impl Iterator<Item = K>,
            text: impl Fn(&K) -> String,
        ) -> Result<Distinct> {
            let (mut seen, mut distinct) =
                (HashMap::new(), Distinct { labels: Vec::new(), first_rows: Vec::new(), places: Vec::new() });
            for (row, key) in keys.enumerate() {
                let place = *seen.entry(key).or_insert_with_key(|key| {
                    distinct.labels.push(text(key));
                    distinct.first_rows.push(row);
                    distinct.labels.len() - 1
                });
                if distinct.labels[place].is_empty() {
                    return Err(Error::input("the label is missing").at_row(row));
                }
                distinct.places.push(place);
            }
            Ok(distinct)
        }
        match targets {
            Targets::Labels(labels, _) => {
                gather(rows.map(|row| labels[row].trim()), |label| (*label).to_owned())
            }
            Targets::Numbers(array) => gather(rows.map(|row| array.row(row)[0].to_bits()), |&bits| {
                Some(f64::from_bits(bits))
                    .filter(|number| !number.is_nan())
                    .map_or(String::new(), |number| number.to_string())
            }),
        }
    }

    fn spread<T: Copy>(&self, values: &[T]) -> Vec<T> {
        self.places.iter().map(|&place| values[place]).collect()
    }
}

/// The names as they are, then without each prefix that all share, then without each such suffix.
fn spellings(names: &[String]) -> impl Iterator<Item = Vec<String>> {
    let first = names.first().map_or("", String::as_str);
    let cuts = || first.char_indices().map(|(cut, _)| cut).skip(1).take(200);
    let strip = |strip: &dyn Fn(&str) -> Option<&str>| -> Option<Vec<String>> {
        names.iter().map(|name| strip(name).filter(|rest| !rest.is_empty()).map(str::to_owned)).collect()
    };
    let prefixes = cuts().filter_map(move |cut| strip(&|name| name.strip_prefix(&first[..cut])));
    let suffixes = cuts().filter_map(move |cut| strip(&|name| name.strip_suffix(&first[cut..])));
    std::iter::once(names.to_vec()).chain(prefixes).chain(suffixes)
}

fn positions_from(first: i64, labels: &[String], classes: usize) -> Vec<Option<usize>> {
    let position =
        |label: &String| usize::try_from(canonical(label).parse::<i64>().ok()?.checked_sub(first)?).ok();
    labels.iter().map(|label| position(label).filter(|&position| position < classes)).collect()
}

fn all(positions: &[Option<usize>]) -> Option<Vec<usize>> {
    positions.iter().copied().collect()
}

/// Where each of our columns is among theirs, if both have the same names but for a prefix or suffix.
pub(crate) fn order_by_name(ours: &[String], theirs: &[String]) -> Option<Vec<usize>> {
    if ours.is_empty() || ours.len() != theirs.len() {
        return None;
    }
    let is_permutation = |order: &Vec<usize>| order.iter().collect::<HashSet<_>>().len() == order.len();
    spellings(ours).find_map(|ours| {
        spellings(theirs).find_map(|theirs| all(&positions_by_name(&ours, &theirs)).filter(is_permutation))
    })
}

/// Where each of our columns is among theirs, if they have it, whatever each side puts before and after all its names.
pub(crate) fn shared_columns(ours: &[String], theirs: &[String]) -> Vec<Option<usize>> {
    if let Some(order) = order_by_name(ours, theirs) {
        return order.into_iter().map(Some).collect();
    }
    let [ours, theirs] = [ours, theirs].map(stems);
    // Columns that are only numbered, one side's from 0 and the other's from 1, have no class in common by name.
    let is_counted = |stems: &[String]| {
        (0..2)
            .any(|first| positions_from(first, stems, stems.len()).into_iter().eq((0..stems.len()).map(Some)))
    };
    if is_counted(&ours) && is_counted(&theirs) {
        return vec![None; ours.len()];
    }
    positions_by_name(&ours, &theirs)
}

/// The names without the longest prefix and suffix that all share.
fn stems(names: &[String]) -> Vec<String> {
    let mut stems: Vec<&str> = names.iter().map(String::as_str).collect();
    while let Some(start) = stems.first().and_then(|stem| stem.chars().next())
        && let Some(rest) = stems.iter().map(|stem| stem.strip_prefix(start)).collect()
    {
        stems = rest;
    }
    while let Some(end) = stems.first().and_then(|stem| stem.chars().next_back())
        && let Some(rest) = stems.iter().map(|stem| stem.strip_suffix(end)).collect()
    {
        stems = rest;
    }
    stems.into_iter().map(str::to_owned).collect()
}

/// With more classes than this, as in a vocabulary, it is the rule that the first and the last never occur.
const FEW_CLASSES: usize = 20;

/// What the predictions say of labels that fit both ways, if `taken` is one of the two.
fn doubt(
    taken: &[usize],
    distinct: &Distinct,
    rows: &[usize],
    array: &Array<'_>,
    are_logits: bool,
) -> Option<Doubt> {
    let [from_zero, from_one] =
        [0, 1].map(|first| all(&positions_from(first, &distinct.labels, array.width())));
    let readings = [from_zero?, from_one?];
    let tried = readings.iter().position(|reading| reading == taken)?;
    let logarithms = |(&row, &place): (&usize, &usize)| {
        let values = array.numbers(row);
        [0, 1]
            .map(|first| values[readings[first][place]])
            .map(|value| if are_logits { value } else { value.ln() })
    };
    Some(Doubt::new(tried, rows.iter().zip(&distinct.places).map(logarithms)))
}

/// Each row's class, and the classes' names as they are shown.
pub(super) fn classes(
    targets: &Targets<'_>,
    rows: &mut dyn Iterator<Item = usize>,
    probabilities: &Array<'_>,
    input: &Input<'_>,
    options: &Config,
    context: &Context<'_>,
) -> Result<(Vec<usize>, Vec<String>)> {
    let rows: Vec<usize> = rows.collect();
    let (classes, names) = read_classes(targets, &rows, probabilities, input, options, context)?;
    Ok((
        classes,
        names
            .into_iter()
            .map(|name| if name.bytes().all(|byte| byte.is_ascii_graphic()) { name } else { one_line(&name) })
            .collect(),
    ))
}

fn read_classes(
    targets: &Targets<'_>,
    rows: &[usize],
    probabilities: &Array<'_>,
    input: &Input<'_>,
    options: &Config,
    context: &Context<'_>,
) -> Result<(Vec<usize>, Vec<String>)> {
    let (names, count) = (&probabilities.names, probabilities.width());
    let named_or = |first: i64| {
        if names.is_empty() {
            (0..count as i64).map(|k| first.saturating_add(k).to_string()).collect()
        } else {
            names.clone()
        }
    };
    if let Targets::Numbers(array) = targets
        && array.width() > 1
    {
        let hinted =
            |error| multi_label_hint(targets, probabilities).into_iter().fold(error, Error::with_hint);
        return Ok((one_hot(array, rows, probabilities, context).map_err(hinted)?, named_or(0)));
    }
    let distinct = Distinct::new(targets, &mut rows.iter().copied())?;
    let labels = &distinct.labels;
    let counted_from = |first: usize| flag("first-label").set(first);
    let refuse = |attempt: &[Option<usize>], problem: &str| {
        let place = attempt.iter().position(Option::is_none).unwrap_or(0);
        Error::input(format!("the label {:?} {problem}", labels[place])).at_row(distinct.first_rows[place])
    };
    let counted = |first: i64| {
        let attempt = positions_from(first, labels, count);
        let positions = all(&attempt).ok_or_else(|| {
            refuse(&attempt, &format!("is not a position among {count} columns counted from {first}"))
        })?;
        context.read_labels(LabelReading::Positions(first));
        Ok((distinct.spread(&positions), named_or(first)))
    };
    if let Some(first) = options.input.first_label {
        return counted(first);
    }
    // The first label to count from in place of these positions, if any.
    let overrule = |positions: &[usize], reading: &str| {
        let Some(doubt) = doubt(positions, &distinct, rows, probabilities, input.get("probs").is_none())
        else {
            return Ok(None);
        };
        // Test locations are no draws, so only the data's own reading can settle theirs.
        match context.label_reading.get() {
            Some(LabelReading::Positions(first)) => return Ok(Some(*first)),
            Some(LabelReading::Names(_)) => return Ok(None),
            None => {}
        }
        let other = 1 - doubt.tried;
        let warning = format!(
            "labels are {reading}, but would also fit as positions from {other}; if they are, give {}",
            counted_from(other)
        );
        let stands = doubt.favoured() == Some(doubt.tried);
        if input.is_from_file && context.is_batch() {
            context.doubt.set(Some(doubt));
        } else if input.is_from_file && doubt.overruled()?.is_some() {
            context.warn(counting::chosen(other));
            return Ok(Some(other as i64));
        }
        let is_settled =
            if input.is_from_file { stands || doubt.tried == 0 } else { stands && count > FEW_CLASSES };
        if !is_settled {
            context.warn_of_all(warning);
        }
        Ok::<_, Error>(None)
    };
    let mut attempts = Vec::new();
    for spelling in spellings(names).filter(|spelling| !spelling.is_empty()) {
        let attempt = positions_by_name(labels, &spelling);
        if let Some(positions) = all(&attempt) {
            if let Some(first) = overrule(&positions, "matched by name")? {
                return counted(first);
            }
            context.read_labels(LabelReading::Names(one_line(&listed(&spelling))));
            return Ok((distinct.spread(&positions), spelling));
        }
        attempts.push(attempt);
    }
    let (from_zero, from_one) = (positions_from(0, labels, count), all(&positions_from(1, labels, count)));
    if let Some(positions) = all(&from_zero) {
        if let Some(first) = overrule(&positions, "read as positions from 0")? {
            return counted(first);
        }
        context.read_labels(LabelReading::Positions(0));
        return Ok((distinct.spread(&positions), named_or(0)));
    }
    attempts.push(from_zero);
    let closest =
        attempts.iter().min_by_key(|attempt| attempt.iter().filter(|position| position.is_none()).count());
    let known =
        if names.is_empty() { String::new() } else { format!("one of the columns ({}) or ", listed(names)) };
    let error = refuse(
        closest.map_or(&[], Vec::as_slice),
        &format!("is not {known}a position from 0 to {}", count - 1),
    );
    Err(if from_one.is_some() {
        error.with_hint(format!("if the labels count from 1, give {}", counted_from(1)))
    } else {
        error
    })
}

/// What to tell the user if there is an outcome for each probability, and they are not one-hot.
pub(super) fn multi_label_hint(targets: &Targets<'_>, probabilities: &Array<'_>) -> Option<String> {
    let Targets::Numbers(array) = targets else { return None };
    let has_several = |row: &[f64]| row.iter().filter(|&&value| value == 1.0).count() > 1;
    (array.width() == probabilities.width() && array.values().chunks(array.width()).any(has_several)).then(
        || {
            format!(
                "if each label or pixel has a probability of its own, give {}",
                flag("family").set("bernoulli")
            )
        },
    )
}

fn one_hot(
    targets: &Array<'_>,
    rows: &[usize],
    probabilities: &Array<'_>,
    context: &Context<'_>,
) -> Result<Vec<usize>> {
    crate::base::check::size(
        "the number of columns of one-hot outcomes",
        targets.width(),
        probabilities.width(),
    )?;
    let by_name = order_by_name(&targets.names, &probabilities.names);
    context.assume(format!(
        "outcomes are one-hot rows, matched with the classes by {}",
        if by_name.is_some() { "name" } else { "position" }
    ));
    let class = |(row, source): (usize, usize)| {
        let values = targets.row(source);
        let hot = values
            .iter()
            .position(|&value| value == 1.0)
            .filter(|_| values.iter().filter(|&&value| value != 0.0).count() == 1);
        let hot = hot.ok_or_else(|| {
            Error::input("the outcome has several columns, but is not one 1 among zeros").at_row(row)
        })?;
        Ok(by_name.as_ref().map_or(hot, |order| order[hot]))
    };
    rows.iter().copied().enumerate().map(class).collect()
}

/// Whether each row's event occurred, and the names of the two outcomes.
pub(super) fn events(
    targets: &Targets<'_>,
    mut rows: impl Iterator<Item = usize>,
    options: &Config,
    context: &Context<'_>,
) -> Result<(Vec<bool>, Vec<String>)> {
    if let Targets::Numbers(array) = targets {
        crate::base::check::size("the number of columns of outcomes", array.width(), 1)?;
        if options.input.positive.is_none()
            && array.values().iter().fold(true, |all, &y| all & ((y == 0.0) | (y == 1.0)))
        {
            let values = array.values();
            return Ok((rows.map(|row| values[row] == 1.0).collect(), vec!["0".into(), "1".into()]));
        }
    }
    let distinct = Distinct::new(targets, &mut rows)?;
    let forms: Vec<String> = distinct.labels.iter().map(|label| canonical(label)).collect();
    let positive = options.input.positive.as_deref().unwrap_or("1");
    let is_positive: Vec<bool> = forms.iter().map(|form| *form == canonical(positive)).collect();
    let others: HashSet<&String> =
        forms.iter().zip(&is_positive).filter(|pair| !pair.1).map(|pair| pair.0).collect();
    let seen = listed(&distinct.labels);
    if options.input.positive.is_none() {
        if let Some(place) = forms.iter().position(|form| form != "0" && form != "1") {
            let error =
                Error::input(format!("the outcome {:?} is not 0, 1, true or false", distinct.labels[place]));
            return Err(error.at_row(distinct.first_rows[place]).with_hint(format!(
                "name the label whose probability is given with {}; the labels are {seen}",
                flag("positive")
            )));
        }
        return Ok((distinct.spread(&is_positive), vec!["0".into(), "1".into()]));
    }
    match (is_positive.contains(&true), others.len()) {
        (false, 2..) => {
            return Err(Error::input(format!(
                "the positive label {positive:?} never occurs; the labels are {seen}"
            )));
        }
        (false, _) => {
            context.warn_of_all(format!("the positive label {positive:?} never occurs; the only label is {seen}"))
        }
        (true, 2..) => context
            .warn(format!("there are more than two labels ({seen}); all but {positive:?} count as negative, unless {} leaves them out", flag("ignore-label"))),
        (true, _) => {}
    }
    let positive = one_line(positive);
    context.assume(format!("the probabilities are those of the label {positive}"));
    Ok((distinct.spread(&is_positive), vec![format!("not {positive}"), positive]))
}
