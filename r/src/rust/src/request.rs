//! One call from R: JSON that says what is wanted, and the numbers that it points to.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Display;

use calibrant::Report;
use calibrant::analysis::{
    Analysis, Answer, Array, Command, FAMILIES, Input, OPTIONS, OptionInfo, Options, Section,
};
use calibrant::ranking::Ranking;
use calibrant::repair::Map;
use calibrant::watch::{Status, Watch};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub type Failure = Box<dyn Error + Send + Sync>;

/// Numbers by their position among the call's arrays, or else labels.
#[derive(Deserialize)]
struct Column {
    role: String,
    name: String,
    array: Option<usize>,
    axes: Vec<usize>,
    names: Vec<String>,
    labels: Vec<String>,
}

#[derive(Deserialize)]
struct Model {
    #[serde(default)]
    name: String,
    family: String,
    columns: Vec<Column>,
    options: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Request {
    command: String,
    name: String,
    models: Vec<Model>,
    /// A map, a state or a report.
    stored: Option<String>,
}

#[derive(Default)]
pub struct Reply {
    pub json: String,
    pub text: String,
    /// A state, a page, a table or a picture, by the command.
    pub more: String,
    pub arrays: Vec<Vec<f64>>,
}

fn reply(result: &(impl Serialize + Display)) -> Result<Reply, Failure> {
    Ok(Reply { json: serde_json::to_string(result)?, text: result.to_string(), ..Reply::default() })
}

impl Model {
    fn input<'a>(&self, arrays: &'a [Vec<f64>]) -> Result<(Input<'a>, Options), Failure> {
        let mut input = Input::new(&self.family)?;
        let keys = self.columns.iter().find(|column| column.role == "key");
        for Column { role, name, array, axes, names, labels } in &self.columns {
            let array = array
                .and_then(|k| arrays.get(k))
                .map(|values| Array::shaped(&values[..], axes))
                .transpose()?;
            let array = array
                .map(|array| if names.is_empty() { Ok(array) } else { array.named(names) })
                .transpose()?;
            input = match (role.as_str(), array) {
                ("parameter", Some(array)) => input.parameter(name, array),
                ("y", Some(array)) => input.targets(array),
                ("sequences", None) => {
                    let rows =
                        labels.chunks(axes.iter().product::<usize>().max(1)).map(<[_]>::to_vec).collect();
                    let outcomes = self.columns.iter().find(|column| column.role == "y");
                    input.sequences(rows, outcomes.ok_or("sequences need outcomes")?.labels.clone())?
                }
                ("y", None) => input.labels(labels),
                ("top_labels", None) => {
                    let rows: Vec<_> =
                        labels.chunks(axes.iter().product::<usize>().max(1)).map(<[_]>::to_vec).collect();
                    let outcomes = self.columns.iter().find(|column| column.role == "y");
                    input.top_labels(&rows, &outcomes.ok_or("top_labels need outcomes")?.labels)
                }
                ("sample_weights", Some(array)) => input.sample_weights(array),
                ("event", Some(array)) => input.events(array),
                ("event", None) => input.event_labels(labels),
                ("entry", Some(array)) => input.entry_times(array),
                ("long", Some(array)) => input.long(array, keys.into_iter().flat_map(|keys| &keys.labels)),
                ("time", Some(array)) => input.times(array),
                ("time", None) => input.dates(labels),
                ("features", Some(array)) => input.feature(name, array),
                ("features", None) => input.factor(name, labels),
                ("cluster", None) => input.clusters(labels),
                ("id", None) => input.ids(labels),
                ("by", None) => input.and_by(name, labels),
                ("long", None) => input.long_labels(labels, keys.into_iter().flat_map(|keys| &keys.labels)),
                ("key", None) => input.keys(labels),
                ("model", None) => input.models(labels),
                ("order", None) => input.ordered(labels),
                _ => return Err(format!("{name} must be numbers").into()),
            };
        }
        let set = |options: Options, (name, value): (&String, &String)| match OPTIONS
            .iter()
            .find(|info| info.name == name)
        {
            Some(info) if !matches!(info.section, Section::Files | Section::Parameters) => {
                Ok(options.with(name, value)?)
            }
            _ => Err(Failure::from(format!("there is no argument {}", name.replace('-', "_")))),
        };
        Ok((input, self.options.iter().try_fold(Options::new(), set)?))
    }
}

fn tables() -> Reply {
    let options = OPTIONS.iter().filter(|info| !matches!(info.section, Section::Files | Section::Parameters));
    let described = |info: &OptionInfo| {
        let commands = info.commands.iter().filter(|&&command| command != Command::Accumulate);
        let commands = commands.map(|command| command.name()).collect::<Vec<_>>().join(", ");
        let choices = info.choices.join(", ");
        json!({"name": info.name, "choices": choices, "commands": commands, "help": info.help})
    };
    let options: Vec<_> = options.map(described).collect();
    let parameters = |family: &calibrant::analysis::FamilyInfo| {
        family.parameters.iter().map(|each| each.name).collect::<Vec<_>>().join(", ")
    };
    let families: Vec<_> = FAMILIES
        .iter()
        .map(|family| json!({"family": family.name, "parameters": parameters(family)}))
        .collect();
    Reply { json: json!({"options": options, "families": families}).to_string(), ..Reply::default() }
}

pub fn answer(request: &str, arrays: &[Vec<f64>]) -> Result<Reply, Failure> {
    let Request { command, name, models, stored } = serde_json::from_str(request)?;
    let inputs = models.iter().map(|model| model.input(arrays)).collect::<Result<Vec<_>, _>>()?;
    let text = stored.as_deref().unwrap_or_default();
    let Some((input, options)) = inputs.first() else {
        return Ok(match command.as_str() {
            "page" => {
                let page = match name.as_str() {
                    "ranking" => serde_json::from_str::<Answer<Ranking>>(text)?.html(),
                    "monitor" => serde_json::from_str::<Answer<Status>>(text)?.html(),
                    _ => serde_json::from_str::<Report>(text)?.html(),
                };
                Reply { more: page, ..Reply::default() }
            }
            "markdown" => {
                Reply { more: serde_json::from_str::<Report>(text)?.markdown() + "\n", ..Reply::default() }
            }
            "map" => Reply {
                json: serde_json::to_string(&serde_json::from_str::<Map>(text)?)?,
                ..Reply::default()
            },
            "state" => Reply { more: text.into(), ..reply(&serde_json::from_str::<Watch>(text)?.status())? },
            _ => tables(),
        });
    };
    if command == "apply" {
        let answer = serde_json::from_str::<Map>(text)?.apply(input, options)?;
        let repaired = answer.result;
        let (names, arrays): (Vec<_>, _) =
            repaired.parameters.iter().map(|(name, array)| (name, array.values().to_vec())).unzip();
        let axes: Vec<_> = repaired.parameters.iter().map(|(_, array)| array.axes()).collect();
        let json = json!({"family": repaired.family, "names": names, "axes": axes, "levels": repaired.levels, "rows": repaired.rows, "warnings": answer.warnings});
        return Ok(Reply { json: json.to_string(), arrays, ..Reply::default() });
    }
    match command.as_str() {
        "report" => return reply(&input.report(options)?),
        "rank" => {
            let entries =
                models.iter().zip(&inputs).map(|(model, (input, own))| (model.name.as_str(), input, own));
            return reply(&Ranking::of(&entries.collect::<Vec<_>>(), &name)?);
        }
        "value" => return reply(&input.value(&name, options)?),
        "estimate" => return reply(&input.estimate(&name, options)?),
        _ => {}
    }
    let analysis = Analysis::new(input, options)?;
    match (command.as_str(), inputs.get(1)) {
        ("test", _) => reply(&analysis.test(&name, options)?),
        ("diagram", _) => {
            let answer = analysis.diagram(options)?;
            Ok(Reply { more: serde_json::to_string(&answer.picture())?, ..reply(&answer)? })
        }
        ("recalibrate", _) => {
            let answer = analysis.recalibrate(options)?;
            Ok(Reply { more: serde_json::to_string(&answer.result.map)?, ..reply(&answer)? })
        }
        ("compare", Some((second, its))) => {
            reply(&analysis.compare(&Analysis::new(second, its)?, &name, options)?)
        }
        ("monitor", _) => {
            let mut watch: Watch =
                stored.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
            let answer = watch.update(&analysis, options)?;
            Ok(Reply { more: serde_json::to_string(&watch)?, ..reply(&answer)? })
        }
        _ => Err(format!("there is no command {command:?}").into()),
    }
}
