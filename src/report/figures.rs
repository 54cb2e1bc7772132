//! Which picture comes first, and those of subgroups and labels.

use super::Report;
use crate::Result;
use crate::analysis::Figure;
use crate::context::Context;
use crate::finding::Finding;
use crate::input::grouping::members;
use crate::view::View;

/// The usual diagram of some rows, if their kind has one and they are enough for it.
fn of_rows(view: &View<'_>, rows: &[usize], context: &Context<'_>) -> Option<Figure> {
    view.select(rows).and_then(|part| part.any_figure(None, &context.silent())).ok()
}

/// The finding's own size, unless the figure shows its fault.
fn if_unseen(finding: &Finding, figure: Option<&Figure>) -> Option<Figure> {
    let is_shown = figure.is_some_and(|figure| figure.is_of_finding() || figure.stands_out());
    Figure::of_finding(finding).filter(|_| !is_shown)
}

impl Report {
    /// A label that the first finding names comes first.
    pub(super) fn add_parts(
        &mut self,
        view: &View<'_>,
        groups: Option<&[String]>,
        context: &Context<'_>,
    ) -> Result<()> {
        if let Some((label, all)) =
            self.findings.first().and_then(|first| first.element).zip(view.labels.as_ref())
        {
            let rows: Vec<usize> = (0..all.len()).filter(|&row| all[row] == label).collect();
            let titled =
                |figure: Figure| Figure { title: format!("{}, of label {label}", figure.title), ..figure };
            self.figures.splice(0..0, of_rows(view, &rows, context).map(titled));
        }
        let Some(groups) = groups else { return Ok(()) };
        let members = members(groups)?;
        let drawn = |name: &str| of_rows(view, &members.iter().find(|group| group.0 == name)?.1, context);
        self.add_groups(&drawn);
        Ok(())
    }

    /// `drawn` gives a subgroup's usual diagram. They come first if only they have a fault.
    pub(super) fn add_groups(&mut self, drawn: &dyn Fn(&str) -> Option<Figure>) {
        let Some(by) = &self.by else { return };
        // The worst come first.
        let shown = &self.groups[..self.groups.len().min(Figure::GROUPS)];
        let figures: Vec<_> = shown.iter().map(|group| drawn(&group.name)).collect();
        let panels: Vec<_> = shown
            .iter()
            .zip(&figures)
            .filter_map(|(group, figure)| Some((group.name.as_str(), figure.as_ref()?)))
            .collect();
        let grid = Figure::of_groups(by, &panels, self.groups.len());
        let worst = shown.first().filter(|_| self.findings.is_empty());
        match worst.and_then(|group| Some((&group.name, group.findings.first()?))) {
            Some((name, finding)) => {
                let own = if_unseen(finding, figures[0].as_ref().filter(|_| grid.is_some()));
                let own = own.map(|figure| Figure {
                    title: format!("{}, where {by} is {name}", figure.title),
                    ..figure
                });
                self.figures.splice(0..0, own.into_iter().chain(grid));
            }
            None => self.figures.extend(grid),
        }
    }

    /// Where no diagram of its kind shows the first finding, that finding's own size comes first.
    pub(super) fn lead_with_fault(&mut self) {
        let own = self.findings.first().and_then(|finding| if_unseen(finding, self.figures.first()));
        self.figures.splice(0..0, own);
    }
}
