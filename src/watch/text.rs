//! A status in words.

use std::fmt;

use super::status::Status;
use crate::base::number::{Short, counted};
use crate::base::text::one_line;
use crate::report::{Level, paragraph};

/// More groups' alarms would not fit on one screen.
const SHOWN: usize = 5;
const SHOCK: &str = "a shock far larger than any so far can set it off";

impl Status {
    pub(crate) fn headline(&self) -> String {
        let rows = counted(self.n as usize, "row");
        let Some(alarm) = &self.alarm else { return format!("No alarm in {rows}.") };
        let group =
            self.by.as_ref().zip(alarm.group.as_ref()).map(|(by, group)| format!(" for {by} {group}"));
        let place = alarm
            .time
            .as_ref()
            .map_or(format!("row {}", alarm.row), |time| format!("{time} (row {})", alarm.row));
        one_line(&format!("Alarm{} at {place}, of {rows} so far.", group.unwrap_or_default()))
    }

    pub(crate) fn sentences(&self) -> Vec<String> {
        let promise = match (self.level, self.alarm.as_ref().map(|alarm| alarm.level)) {
            (Level::Exact, _) => "A calibrated model ever raises an alarm at most 5% of the time, however often you look.".into(),
            (_, Some(Level::Exact)) => {
                "This alarm has a guarantee: it holds however the rows of one period depend on each other.".into()
            }
            (_, Some(_)) => format!(
                "This alarm learned the noise from earlier periods. It assumes that periods do not depend on each other, and {SHOCK}."
            ),
            (_, None) => "A calibrated model ever raises an alarm about 5% of the time or less, however often you look.".into(),
        };
        let evidence = Short::new(self.evidence);
        match &self.alarm {
            Some(alarm) => vec![
                format!("The likeliest fault: {}", alarm.fault()),
                format!("The evidence is now {evidence}, and the alarm is at 20. {promise}"),
            ],
            None => {
                let slow = match self.is_learning {
                    true => "The noise is still being learned, so even a large fault may not show yet.",
                    false => "A slight fault can take long to show.",
                };
                vec![format!("The evidence is {evidence}, and the alarm is at 20. {promise} {slow}")]
            }
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.sentences().iter().try_for_each(|text| paragraph(f, "", &one_line(text)))?;
        let alarms = self.groups.iter().filter_map(|group| Some((&group.name, group.alarm.as_ref()?)));
        let later: Vec<_> = alarms.filter(|(_, alarm)| Some(*alarm) != self.alarm.as_ref()).collect();
        if !later.is_empty() {
            write!(f, "\n\nAlarms in groups")?;
        }
        for (name, alarm) in later.iter().take(SHOWN) {
            paragraph(f, "  - ", &one_line(&format!("{name}: {}", alarm.fault())))?;
        }
        if later.len() > SHOWN {
            write!(f, "\n  - and {} more, on the page and in the JSON", later.len() - SHOWN)?;
        }
        if !self.next.is_empty() {
            writeln!(f)?;
            paragraph(f, "", &one_line(&format!("Next: {}", self.next)))?;
        }
        write!(f, "\n\nRead and assumed")
    }
}
