//! From raw arrays to a checked data set.

use super::families::{FAMILIES, FamilyInfo, Need, OBJECTS, ParameterInfo};
use super::{Analysis, Context, Options, View};
use crate::base::check;
use crate::base::flag::flag;
use crate::base::number::counted;
use crate::input::builder::Builder;
use crate::input::origin::Origin;
use crate::input::{Input, Targets};
use crate::options::{Config, choose};
use crate::{Error, Result, kind};

impl FamilyInfo {
    /// The input's family, if it has that family's parameters.
    pub(super) fn of(input: &Input<'_>) -> Result<&'static Self> {
        let name = &input.family;
        let family = FAMILIES.iter().chain([&OBJECTS]).find(|family| family.name == name);
        let family = family.ok_or_else(|| Error::input(format!("there is no family {name:?}")))?;
        let either = |choice: &[ParameterInfo]| {
            choice.iter().map(|parameter| flag(parameter.name).to_string()).collect::<Vec<_>>().join(" or ")
        };
        let usage = |choice: &[ParameterInfo]| {
            either(choice) + if choice[0].need == Need::Optional { " (optional)" } else { "" }
        };
        if let Some((other, _)) = input.parameters.iter().find(|(given, _)| !family.takes(given)) {
            let fitting: Vec<String> = FAMILIES
                .iter()
                .filter(|family| input.parameters.iter().all(|(given, _)| family.takes(given)))
                .map(|family| flag("family").set(family.name).to_string())
                .collect();
            let takes = family.choices().map(usage).collect::<Vec<_>>().join(", ");
            let error = Error::input(format!("the {name} family takes {takes}, not {}", flag(other)));
            return Err(if fitting.is_empty() {
                error
            } else {
                error.with_hint(format!("give {}", fitting.join(" or ")))
            });
        }
        for choice in family.choices() {
            match choice.iter().filter(|parameter| input.get(parameter.name).is_some()).count() {
                0 if choice[0].need != Need::Optional => {
                    return Err(Error::input(format!("the {name} family needs {}", usage(choice))));
                }
                2.. => return Err(Error::input(format!("give {}, not both", either(choice)))),
                _ => {}
            }
        }
        Ok(family)
    }
}

/// Which of an input's rows are built.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Sample,
    /// The sample of one of its models.
    Model(u32),
    /// Test locations and bare predictions are no sample, and so have no design.
    Bare,
}

/// The rows of one model, or nothing for all rows.
fn of_model(given: &Input<'_>, part: Part, per_entry: usize, kept: Option<Vec<usize>>) -> Option<Vec<usize>> {
    let (Part::Model(model), Some(models)) = (part, &given.models) else { return kept };
    let is_own = |row: &usize| models.of[if per_entry > 1 { row / per_entry } else { *row }] == model;
    Some(match kept {
        Some(kept) => kept.into_iter().filter(is_own).collect(),
        None => (0..models.of.len() * per_entry).filter(is_own).collect(),
    })
}

pub(super) fn build<'a>(
    given: &'a Input<'a>,
    part: Part,
    options: &Config,
    context: &Context<'_>,
) -> Result<(View<'a>, Origin<'a>)> {
    let is_sample = part != Part::Bare;
    let family = FamilyInfo::of(given)?;
    given.check_transform(context)?;
    let input = &*given.flattened(options, context)?;
    let targets = input.targets.as_ref().ok_or_else(|| Error::input("the outcomes are missing"))?;
    let (rows, defaults) = (targets.rows(), Config::default());
    input.check_sampling(
        given.targets.as_ref().map_or(0, Targets::rows),
        if is_sample { options } else { &defaults },
    )?;
    let kept = input.kept(rows, options, context)?;
    let mut kept = of_model(given, part, input.elements.iter().product(), kept);
    check::rows("a model", kept.as_ref().map_or(rows, Vec::len), 1)?;
    let forecasts = given.long.as_ref().map(|long| {
        let all = kept.take().unwrap_or_else(|| (0..rows).collect());
        let missing = all.iter().find_map(|&row| Some(input.refuse_missing(row, options)?.at_row(row)));
        missing.map_or_else(|| given.forecasts(long, all, rows, options), Err)
    });
    let forecasts = forecasts
        .transpose()
        .map_err(|error| Origin::new(given, &input.elements, rows, None).locate(error))?;
    if let Some(forecasts) = &forecasts {
        if !forecasts.rows.is_empty() && !matches!(part, Part::Model(_)) {
            let count = counted(forecasts.firsts.len(), "forecast");
            context.assume(format!("the rows make {count}; results count these"));
        }
        kept = Some(forecasts.firsts.clone());
    }
    let n = kept.as_ref().map_or(rows, Vec::len);
    let mut origin = Origin::new(given, &input.elements, rows, kept);
    let gathered = forecasts.as_ref().map(|forecasts| &*forecasts.gathered);
    let builder = Builder { given, input, targets, origin: &origin, n, options, gathered };
    let predictions = |builder: &Builder<'a, '_>| {
        (family.build)(builder, context).map_err(|error| {
            // Every family refuses NaN, so only a failure needs the search for it.
            let missing =
                error.row().and_then(|row| Some(input.refuse_missing(origin.row(row), options)?.at_row(row)));
            missing.unwrap_or(error)
        })
    };
    let mut view = kind::read(&builder, &predictions).map_err(|error| origin.locate(error))?;
    view.quantities = builder.quantities(context).map_err(|error| origin.locate(error))?;
    if let Some(psi) = &given.lens {
        let parameters = |row: usize| {
            input.parameters.iter().map(|(name, array)| (name.as_str(), array.row(origin.row(row)))).collect()
        };
        view = view
            .through_function(&**psi.0, &parameters, context.seed)
            .map_err(|error| origin.locate(error))?;
    }
    view.has_dates = input.has_dates(&origin);
    view.labels = origin.labels(n);
    if is_sample {
        let design = input.design(&origin, n, options, context).map_err(|error| origin.locate(error))?;
        let design = given.with_features(design, &origin, n)?;
        if !design.is_plain() || !design.covariates().is_empty() {
            view.data = view.data.designed(design).map_err(|error| origin.locate(error))?;
        }
    }
    origin.forecasts = forecasts.map(|forecasts| forecasts.rows).unwrap_or_default();
    Ok((view, origin))
}

impl<'a> Analysis<'a> {
    /// Checks the arrays as the options `first-label`, `positive`, `normalise` and
    /// `drop-missing` describe them. Class probabilities are borrowed, not copied.
    pub fn new(input: &'a Input<'a>, options: &Options) -> Result<Self> {
        Self::read(input, &options.parsed()?)
    }

    pub(crate) fn read(input: &'a Input<'a>, options: &Config) -> Result<Self> {
        Self::within(input, options, &Context::new(options).after(&input.assumptions, &input.warnings))
    }

    /// One of the input's models, or all its rows if it names none. It has no subgroups.
    pub(crate) fn of_model(input: &'a Input<'a>, model: u32, options: &Config) -> Result<Self> {
        let context = Context::new(options).after(&input.assumptions, &input.warnings);
        Self::check_options(input, options)?;
        let (view, origin) = build(input, Part::Model(model), options, &context)?;
        let [assumptions, warnings] = context.told();
        Ok(Self { input: Some(input), origin, assumptions, warnings, ..Self::showing(view) })
    }

    /// Fails if the options are meant for another family.
    pub(super) fn check_options(input: &Input<'_>, options: &Config) -> Result<()> {
        let reading = &options.input;
        for (name, is_given, family) in [
            ("first-label", reading.first_label.is_some(), "categorical"),
            ("normalise", reading.normalise, "categorical"),
            ("skip-missing-classes", reading.skip_missing_classes, "categorical"),
            ("top-labels", input.has_rest, "categorical"),
            ("positive", reading.positive.is_some(), "bernoulli"),
        ] {
            if is_given && FamilyInfo::row_of(family) != Some(input.row) {
                return Err(Error::input(format!(
                    "{} is for {}, not {}",
                    flag(name),
                    flag("family").set(family),
                    input.family
                )));
            }
        }
        if let Some(family) = options.files.family.as_deref().filter(|&family| family != input.family) {
            return Err(Error::input(format!(
                "the predictions are {}, but the options say {}",
                input.family,
                flag("family").set(family)
            )));
        }
        Ok(())
    }

    /// Tells `context` what was assumed.
    pub(crate) fn within(input: &'a Input<'a>, options: &Config, context: &Context<'_>) -> Result<Self> {
        Self::check_options(input, options)?;
        let mut spent: Vec<&str> = options.idle().collect();
        let (mut view, origin) = build(input, Part::Sample, options, context)?;
        if let Some(locations) = &input.locations {
            let mut alike = context.silent();
            alike.label_reading = context.label_reading.clone();
            let built = build(locations, Part::Bare, options, &alike);
            view.locations =
                Some(built.map_err(|error| Error::input(format!("in the locations: {error}")))?.0.data);
        }
        // Those of batches get their names when all are known.
        let groups = if context.is_batch() {
            None
        } else {
            input.subgroups(&origin, view.data.len(), options, context)?
        };
        input.warn_of_models(&origin, view.data.len(), context);
        spent.retain(|&name| options.idle().all(|idle| idle != name));
        let (label_reading, [assumptions, warnings]) = (context.label_reading.get().cloned(), context.told());
        Ok(Self { view, groups, input: Some(input), origin, label_reading, spent, assumptions, warnings })
    }
}

impl Input<'_> {
    /// For predictions of a family, named as the option `family` names it.
    pub fn new(family: &str) -> Result<Self> {
        let names: Vec<&str> = FAMILIES.iter().map(|family| family.name).collect();
        let place = choose(&flag("family").to_string(), family, &names)?;
        Ok(Self::empty(family, FAMILIES[place].row))
    }
}

impl Analysis<'_> {
    /// Takes the outcomes as right-censored times: where `events` is false, the event came later than the
    /// outcome. The family needs a distribution function.
    ///
    /// ```
    /// use calibrant::analysis::{Analysis, Options};
    /// use calibrant::{family::Weibull, prelude::*};
    ///
    /// let data = Dataset::from_results([1.0; 2].map(|scale| Weibull::new(1.0, scale)), [0.5, 1.5])?;
    /// let analysis = Analysis::from(&data).censored([true, false])?;
    /// assert_eq!(analysis.estimate("log-loss", &Options::new())?.result.value(), 1.0);
    /// # Ok::<(), calibrant::Error>(())
    /// ```
    pub fn censored(mut self, events: impl IntoIterator<Item = bool>) -> Result<Self> {
        kind::censor(&mut self.view, events.into_iter()).map(|()| self)
    }
}
