//! Where a hub keeps its forecasts, its outcomes and the order of its classes.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::base::flag::flag;
use crate::io::fault::cannot_read;
use crate::io::format::Role;
use crate::io::table::{Table, folder};
use crate::options::Config;
use crate::{Error, Result};

pub(super) const MODEL: &str = "model_id";
const ENDINGS: [&str; 4] = [".csv", ".csv.gz", ".parquet", ".arrow"];
/// Below a hub's root, in the order in which they are preferred.
const OUTCOMES: [&str; 2] = ["target-data/oracle-output", "target-data/time-series"];

pub(super) struct Layout {
    root: PathBuf,
    forecasts: PathBuf,
    tasks: Json,
}

/// Null for a file that the hub does not have.
fn settings(root: &Path, name: &str) -> Result<Json> {
    let path = root.join("hub-config").join(name);
    if !path.is_file() {
        return Ok(Json::Null);
    }
    let bytes = std::fs::read(&path).map_err(|error| cannot_read(&path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| cannot_read(&path, error))
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

impl Layout {
    /// `path` is the folder of the forecasts, or the hub's root.
    pub(super) fn new(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Err(cannot_read(path, "a hub is a folder, with a folder for each model"));
        }
        let admin = settings(path, "admin.json")?;
        let inner = path.join(admin["model_output_dir"].as_str().unwrap_or("model-output"));
        let (root, forecasts) =
            if inner.is_dir() { (path.into(), inner) } else { (path.join(".."), path.into()) };
        Ok(Self { tasks: settings(&root, "tasks.json")?, root, forecasts })
    }

    /// All models' files, each under the name of its folder.
    pub(super) fn forecasts(&self, options: &Config) -> Result<Table> {
        let mut files = Vec::new();
        for (path, mut keys) in folder::files(&self.forecasts)? {
            let name = path.to_string_lossy().to_lowercase();
            if !ENDINGS.iter().any(|ending| name.ends_with(ending)) {
                continue;
            }
            let folders = path.strip_prefix(&self.forecasts).ok().and_then(Path::parent);
            let model = folders.and_then(|folders| folders.iter().next());
            let model = model.ok_or_else(|| cannot_read(&path, "it is in no model's folder"))?;
            if keys.iter().all(|(column, _)| column != MODEL) {
                keys.push((MODEL.into(), model.to_string_lossy().into()));
            }
            files.push((path, keys));
        }
        Table::of_files(&self.forecasts, files, Role::Predictions, options)
    }

    pub(super) fn outcomes(&self, options: &Config) -> Result<PathBuf> {
        let usual =
            OUTCOMES.iter().flat_map(|stem| ["", ".csv", ".parquet"].map(|end| format!("{stem}{end}")));
        let found = || usual.map(|name| self.root.join(name)).find(|path| path.exists());
        options.files.targets_file.clone().or_else(found).ok_or_else(|| {
            Error::input(format!("name the hub's oracle output with {}", flag("targets-file")))
        })
    }

    /// What the outcomes call their date, if the hub says so.
    pub(super) fn date_column(&self) -> Result<Option<String>> {
        Ok(settings(&self.root, "target-data.json")?["date_col"].as_str().map(Into::into))
    }

    /// The column that says when a forecast was made, if the hub says so.
    pub(super) fn round_column(&self) -> Option<&str> {
        let round = items(&self.tasks["rounds"]).find(|round| round["round_id_from_variable"] == true)?;
        round["round_id"].as_str()
    }

    /// Each list of classes or thresholds that the hub gives for an output type.
    pub(super) fn orders(&self, output_type: &str) -> Vec<Vec<String>> {
        let spelled = |id: &Json| id.as_str().map_or_else(|| id.to_string(), Into::into);
        let tasks = items(&self.tasks["rounds"]).flat_map(|round| items(&round["model_tasks"]));
        let of_task = |task: &Json| {
            let ids = &task["output_type"][output_type]["output_type_id"];
            items(&ids["required"]).chain(items(&ids["optional"])).map(spelled).collect()
        };
        tasks.map(of_task).collect()
    }
}
