//! Estimates, tests and diagrams by name.

use super::{Analysis, Options, TESTS, methods};
use crate::base::error::{Error, ErrorKind, Result};
use crate::context::answer::Answer;
use crate::context::{Context, Group, Value};
use crate::diagram::figure::Figure;
use crate::hypothesis::TestResult;
use crate::input::Input;
use crate::input::grouping::members;
use crate::method::estimators::ESTIMATES;
use crate::options::{Command, choose};
use crate::view::View;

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
                    Err(error)
                        if matches!(
                            error.kind(),
                            ErrorKind::Degenerate(_) | ErrorKind::TooFewRows { .. }
                        ) =>
                    {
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
        choose("the estimate", name, ESTIMATES)?;
        self.answer_by(Command::Estimate, options, |view, context| view.estimate(name, context))
    }

    /// One of the [`TESTS`].
    pub fn test(&self, name: &str, options: &Options) -> Result<Answer<TestResult>> {
        choose("the test", name, TESTS)?;
        self.answer(Command::Test, options, |view, context| methods::test(view, name, context))
    }

    /// The diagram that the option `kind` names, or else the one that suits the family.
    pub fn diagram(&self, options: &Options) -> Result<Answer<Figure>> {
        self.answer_by(Command::Diagram, options, |view, context| {
            view.any_figure(context.options.diagram.kind.as_deref(), context)
        })
    }
}

impl Input<'_> {
    /// The estimate of [`Analysis::new`] on this input, without a copy of the rows where that can be done.
    pub fn estimate(&self, name: &str, options: &Options) -> Result<Answer<Value>> {
        let usual = |input: &Input<'_>| Analysis::new(input, options)?.estimate(name, options);
        let direct = crate::kind::shortcut(self, name, &options.parsed_for(Command::Estimate)?, &usual)?;
        direct.map_or_else(|| usual(self), Ok)
    }
}
