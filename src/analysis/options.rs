use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::catalogue::OPTIONS;
use super::families::FAMILIES;
use crate::base::flag::flag;
use crate::options::{Command, Config, Section, ValueKind, choose};
use crate::{Error, Result};

/// Settings by name, as text. [`OPTIONS`] lists them; any that is not set has its default.
///
/// Each [`Command`] refuses those that it does not take.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>")]
pub struct Options(BTreeMap<String, String>);

impl TryFrom<BTreeMap<String, String>> for Options {
    type Error = Error;

    fn try_from(values: BTreeMap<String, String>) -> Result<Self> {
        values.iter().try_fold(Self::new(), |options, (name, value)| options.with(name, value))
    }
}

impl Options {
    /// All defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets an option. An unknown name or choice is an error; numbers are checked by the command.
    ///
    /// `where`, `missing` and `ignore-label` take several values, one on each line.
    pub fn with(mut self, name: &str, value: impl Display) -> Result<Self> {
        let info = OPTIONS.iter().find(|info| info.name == name);
        let info = info.ok_or_else(|| Error::unsupported(format!("there is no option {}", flag(name))))?;
        let value = value.to_string();
        let is_switch = info.kind == ValueKind::Switch;
        if is_switch || !info.choices.is_empty() {
            choose(
                &flag(name).to_string(),
                &value,
                if is_switch { &["true", "false"] } else { info.choices },
            )?;
        }
        if is_switch && value == "false" {
            self.0.remove(name);
        } else {
            self.0.insert(name.into(), value);
        }
        Ok(self)
    }

    /// The value of an option, if it is set.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The options for a second model of the same rows. `changes` name its family and parameters; whichever
    /// parameters they leave open are shared.
    pub fn versus(&self, changes: &[(&str, &str)]) -> Result<Self> {
        let mut all = changes.iter().try_fold(self.clone(), |all, (name, value)| all.with(name, value))?;
        let is_changed = |name: &str| changes.iter().any(|change| change.0 == name);
        let family = FAMILIES.iter().find(|family| family.name == all.get("family").unwrap_or("categorical"));
        let is_shared = |name: &str| {
            let own = family.and_then(|family| {
                family.choices().find(|choice| choice.iter().any(|each| each.name == name))
            });
            own.is_some_and(|choice| !choice.iter().any(|each| is_changed(each.name)))
        };
        for info in OPTIONS.iter().filter(|info| info.section == Section::Parameters) {
            if !is_changed(info.name) && !is_shared(info.name) {
                all.0.remove(info.name);
            }
        }
        Ok(all)
    }

    /// Fails unless the command takes each of them, and each is well formed. Every command begins so; a front end
    /// can do it before it reads any data.
    pub fn check(&self, command: Command) -> Result<()> {
        self.parsed_for(command).map(drop)
    }

    pub(crate) fn parsed_for(&self, command: Command) -> Result<Config> {
        OPTIONS
            .iter()
            .filter(|info| self.0.contains_key(info.name))
            .try_for_each(|info| info.check(command))?;
        if command != Command::Compare && self.get("key").is_some() && self.get("long").is_none() {
            return Err(Error::input(format!(
                "{} needs {}, the column of the levels",
                flag("key"),
                flag("long")
            )));
        }
        self.parsed()
    }

    /// For a step that all commands share, and for options that were checked before they were stored.
    pub(crate) fn parsed(&self) -> Result<Config> {
        let mut config = Config::default();
        self.0.iter().try_for_each(|(name, text)| config.set(name, text))?;
        Ok(config)
    }
}
