//! Estimates, tests and diagrams by name.

use super::{Analysis, Options, TESTS, methods};
use crate::base::error::{Error, Result};
use crate::base::names::{listed, positions_by_name};
use crate::context::answer::Answer;
use crate::context::{Context, Group, Value};
use crate::diagram::figure::Figure;
use crate::hypothesis::TestResult;
use crate::input::Input;
use crate::input::grouping::members;
use crate::method::estimators::{ESTIMATES, Recipe, recipe};
use crate::options::{Command, choose};
use crate::view::View;
use crate::view::dependence::warn_of_dependence;

impl<'a> Analysis<'a> {
    /// As `answer`, for all rows and then for each subgroup.
    fn answer_by<T>(
        &self,
        command: Command,
        options: &Options,
        work: impl Fn(&View<'a>, &Context<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        let mut groups = Vec::new();
        let answer = self.answer(command, options, |view, context| {
            let whole = work(view, context)?;
            let Some((_, labels)) = &self.groups else { return Ok(whole) };

            for (name, rows) in members(labels)? {
                let part = view.select(&rows)?;
                match part.data.design().check_units().and_then(|()| work(&part, &context.silent())) {
                    Err(error) if error.is_about_few_rows() => {
                        let error: Error = error
                            .row()
                            .and_then(|row| rows.get(row))
                            .into_iter()
                            .fold(error, |error, &row| error.at_row(row));
                        context.warn(format!("the subgroup {name} is left out: {}", self.locate(error)));
                    }
                    result => groups.push(Group { group: name.into(), rows: rows.len(), result: result? }),
                }
            }
            Ok(whole)
        })?;
        Ok(answer.with_groups(groups))
    }

    /// One of the [`ESTIMATES`].
    pub fn estimate(&self, name: &str, options: &Options) -> Result<Answer<Value>> {
        self.estimated(name, options, true)
    }

    /// Unless its interval `is_read`, it does not matter whether the rows depend on each other.
    pub(crate) fn estimated(&self, name: &str, options: &Options, is_read: bool) -> Result<Answer<Value>> {
        choose("the estimate", name, ESTIMATES)?;
        self.answer_by(Command::Estimate, options, |view, context| {
            view.check_order(name, self.input, context)?;
            let value = view.estimate(name, context)?;
            // Only a mean over the rows has an error that their dependence would hide.
            let is_mean = matches!(recipe(name)?, Recipe::Score(_)) || name == "coverage";
            if is_read && is_mean && view.data.len() == self.view.data.len() {
                warn_of_dependence(view, context)?;
            }
            Ok(value)
        })
    }

    /// One of the [`TESTS`].
    pub fn test(&self, name: &str, options: &Options) -> Result<Answer<TestResult>> {
        choose("the test", name, TESTS)?;
        self.answer(Command::Test, options, |view, context| methods::test(view, name, context))
    }

    /// The diagram that the option `kind` names, or else the one that suits the family.
    pub fn diagram(&self, options: &Options) -> Result<Answer<Figure>> {
        let mut answer = self.answer_by(Command::Diagram, options, |view, context| {
            view.any_figure(context.options.diagram.kind.as_deref(), context)
        })?;
        answer.by = self.groups.as_ref().map(|(name, _)| name.clone());
        Ok(answer)
    }
}

impl View<'_> {
    /// Fails if the score would rank the classes otherwise than the outcomes do.
    pub(crate) fn check_order(
        &self,
        score: &str,
        input: Option<&Input<'_>>,
        context: &Context<'_>,
    ) -> Result<()> {
        let (Some(input), names @ [_, _, _, ..]) = (input, &self.names[..]) else { return Ok(()) };
        if score != "rps" || !self.aspects.is_empty() {
            return Ok(());
        }
        if !positions_by_name(&input.order, names).into_iter().flatten().is_sorted() {
            let (order, names) = (listed(&input.order), listed(names));
            let message = format!("the outcomes are ordered as {order}, but the classes as {names}");
            return Err(Error::input(message).with_hint("give the probabilities in the outcomes' order"));
        }
        let are_words = names
            .iter()
            .all(|name| name.len() > 1 && name.chars().all(|c| c.is_alphabetic() || " _-".contains(c)));
        if input.order.is_empty() && are_words && names.is_sorted_by_key(|name| name.to_lowercase()) {
            context.warn("the classes are in the alphabet's order; if they have another, give them in that");
        }
        Ok(())
    }
}
