//! What all batches of a watch must share.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::marks::digest_of_text;
use crate::analysis::Analysis;
use crate::base::flag::flag;
use crate::base::names::{canonical, listed};
use crate::base::text::normal;
use crate::context::Context;
use crate::input::array::Array;
use crate::view::View;
use crate::{Error, Result};

const CLASSES: &str = "list of classes";
const COLUMNS: &str = "source of ";
/// These decide how the level is shared, so a state that is silent on one had none.
const DESIGN: [&str; 4] = ["by", "cluster", "sample-weights", "event"];
const ID: &str = "id";

/// Each setting in words. The first batch that has one fixes it, so older states gain those that they lack.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Settings(BTreeMap<String, String>);

/// Short for any number of names, and yet different for different ones.
fn summary(names: &[String]) -> String {
    let names: Vec<String> = names.iter().map(|name| normal(name)).collect();
    let shown = listed(&names);
    if shown == names.join(", ") {
        return shown;
    }
    format!("{shown} (fingerprint {:016x})", digest_of_text(&names.join("\n")))
}

/// The columns of a parameter, if they have names. A constant has none.
fn source(name: &str, array: &Array<'_>, context: &Context<'_>) -> Option<String> {
    if array.names.is_empty() {
        return context
            .options
            .parameters
            .get(name)
            .map(|columns| columns.0.as_str())
            .filter(|text| text.parse::<f64>().is_err())
            .map(normal);
    }
    if name == "members" {
        // An ensemble stays the same model when its members are reordered, or joined by more.
        return array.names.iter().min().map(|first| format!("{} and others", normal(first)));
    }
    Some(summary(&array.names))
}

fn classes(view: &View<'_>) -> Option<String> {
    match &view.names[..] {
        [] => None,
        [_, event] if view.data.as_classes().is_some_and(|classes| classes.row(0).len() == 1) => {
            Some(format!("{} or not", canonical(event)))
        }
        names => Some(summary(names)),
    }
}

impl Settings {
    /// `view` shows the batch through the lens.
    pub(super) fn of(
        batch: &Analysis<'_>,
        view: &View<'_>,
        tolerance: Option<f64>,
        context: &Context<'_>,
    ) -> Self {
        let design = view.data.design();
        let kind = view.kind();
        let levels = kind.levels();
        let outcome = match view.data.classes() {
            Some(count) => format!("{count} classes"),
            None => format!("dimension {}", view.data.rows().dimension()),
        };
        let always = [
            ("family", Some(view.data.family().into())),
            ("outcome", Some(outcome)),
            (
                "lens",
                context
                    .options
                    .method
                    .lens
                    .iter()
                    .map(|lens| lens.text.clone())
                    .reduce(|a, b| format!("{a}|{b}")),
            ),
            ("function", batch.input.and_then(|input| input.lens.as_ref()).map(|_| "a lens".into())),
            ("list of quantities", view.quantities.as_ref().map(|all| summary(&all.names))),
            ("tolerance", tolerance.map(|value| value.to_string())),
            ("levels", levels.map(|levels| format!("{} levels", levels.len()))),
            ("steps-ahead", Some(design.steps().to_string())),
            ("by", batch.groups.as_ref().map(|(name, _)| name.clone())),
            ("cluster", design.cluster_marks().map(|_| "a column".into())),
            ("sample-weights", design.all_weights().map(|_| "a column".into())),
            ("event", view.marks.as_ref().map(|_| "a column".into())),
            ("cause", context.options.input.cause.clone()),
            ("horizon", context.options.method.horizon.peek().map(|time| time.to_string())),
            ("time", design.given_times().map(|_| "a column".into())),
        ];
        let mut all: BTreeMap<String, String> =
            always.into_iter().map(|(name, value)| (name.into(), value.unwrap_or("none".into()))).collect();
        // Six decimals are the same in single and in double precision.
        let levels =
            levels.map(|levels| levels.iter().map(|level| format!("{level:.6}")).collect::<Vec<_>>());
        all.extend(levels.map(|levels| ("list of levels".into(), summary(&levels))));
        all.extend(classes(&batch.view).map(|classes| (CLASSES.into(), classes)));
        all.extend(batch.has_ids().then(|| (ID.into(), "a column".into())));
        for (name, array) in batch.input.iter().flat_map(|input| &input.parameters) {
            let role = if ["probs", "logits"].contains(&name.as_str()) { "predictions" } else { name };
            all.extend(source(name, array, context).map(|source| (format!("{COLUMNS}the {role}"), source)));
        }
        Self(all)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes a batch's settings, unless one differs. Columns without names may be anyone's.
    pub(super) fn join(&mut self, batch: Self) -> Result<()> {
        if !self.is_empty() {
            DESIGN.into_iter().for_each(|name| _ = self.0.entry(name.into()).or_insert("none".into()));
        }
        for (name, earlier) in &self.0 {
            let now = batch.0.get(name).map_or("none", String::as_str);
            if now == earlier || name.starts_with(COLUMNS) && !batch.0.contains_key(name) {
                continue;
            }
            let remedy = match name.as_str() {
                CLASSES => format!(
                    "give the same classes in one order, and numeric labels with {}; or ",
                    flag("first-label")
                ),
                ID => format!("give {} with every batch, or ", flag("id")),
                _ if name.starts_with(COLUMNS) => {
                    "if it is the same model, keep its columns' names; else ".into()
                }
                _ => String::new(),
            };
            let message = format!("the {name} was {earlier} in the earlier batches, but is {now} now");
            return Err(Error::input(message).with_hint(remedy + "start a new state"));
        }
        self.0.extend(batch.0);
        Ok(())
    }
}
