//! Faults as sentences and as data. Nothing here decides anything.

use super::evidence::{Evidence, Measure, Unit};
use super::fault::Fault;
use super::ranges::{Axis, Part};
use super::{Direction, Finding, FindingKind, Region};
use crate::ability::Band;
use crate::base::number::{Short, counted, percent};
use crate::engine::NO_CHANCE;
use crate::estimator::Span;

/// The most decimals of a percentage, and of a ratio. Shares that differ by less than the last are told as equal.
const PERCENT_DECIMALS: f64 = 9.0;
const RATIO_DECIMALS: f64 = 6.0;
const SAME_SHARE: f64 = 1e-10;
/// Other ratios are far enough from 1 for three digits.
const NEAR_ONE: std::ops::Range<f64> = 0.1..100.0;

const UNCLEAR: &str = "the outcomes do not fit the predictions, but no single fault is clear enough to name";

/// Too many outcomes in a tail of at most this chance are called outliers.
const FAR_TAIL: f64 = 0.01;
/// A slope with a wider interval diverges, as it does where the risks part the outcomes perfectly.
const DIVERGING: f64 = 100.0;

#[derive(Default)]
pub(crate) struct Names<'n> {
    pub(crate) classes: &'n [String],
    pub(crate) is_vector: bool,
    pub(crate) is_ensemble: bool,
}

/// Two shares, with digits enough to tell them apart.
fn shares(evidence: &Evidence) -> [String; 2] {
    let both = [evidence.size, evidence.expected];
    let decimals = (1.0 - (100.0 * (both[0] - both[1]).abs()).log10()).clamp(2.0, PERCENT_DECIMALS) as usize;
    match both.map(percent) {
        [a, b] if a == b && (both[0] - both[1]).abs() > SAME_SHARE => {
            both.map(|share| format!("{:.decimals$}%", 100.0 * share))
        }
        plain => plain,
    }
}

/// With digits enough to tell it from 1.
fn ratio(value: f64) -> String {
    let decimals = (1.0 - (value - 1.0).abs().log10()).clamp(2.0, RATIO_DECIMALS) as usize;
    if NEAR_ONE.contains(&value) { format!("{value:.decimals$}") } else { Short::new(value).to_string() }
}

fn level(level: f64) -> String {
    format!("{}%", Short::precise(100.0 * level))
}

impl Names<'_> {
    pub(crate) fn findings(&self, faults: &[Fault]) -> Vec<Finding> {
        faults.iter().map(|fault| finding(fault, self)).collect()
    }

    fn class(&self, class: usize) -> String {
        match self.classes.get(class) {
            Some(name) if name.contains(' ') => format!("“{name}”"),
            name => name.cloned().unwrap_or_else(|| class.to_string()),
        }
    }

    fn band(&self, band: Band) -> String {
        let whose = if self.is_ensemble { "the members'" } else { "the predicted" };
        let quantile = |at: f64| if at == 0.5 { "median".into() } else { format!("{} quantile", level(at)) };
        match band {
            Band::Below(at) => format!("below {whose} {}", quantile(at)),
            Band::Above(at) => format!("above {whose} {}", quantile(at)),
            Band::Outside(NO_CHANCE, _) => {
                format!("in a tail that was given a chance below {}", Short::new(NO_CHANCE))
            }
            Band::Outside(low, high) => format!("outside {whose} central {} interval", level(high - low)),
            Band::Within(low, high) => format!("from {whose} {} to the {}", quantile(low), quantile(high)),
        }
    }

    /// What was observed, as a clause.
    fn fact(&self, evidence: &Evidence) -> String {
        let (size, [observed, expected]) = (evidence.size, shares(evidence));
        let (gap, side) = (Short::new(size.abs()), if size > 0.0 { "above" } else { "below" });
        let count = counted(evidence.hits.round() as usize, "row");
        let mean = if self.is_ensemble { "the members' mean" } else { "the predicted mean" };
        match evidence.measure {
            Measure::Mean(Unit::Sds) => {
                format!("on average, outcomes lie {gap} predicted standard deviations {side} {mean}")
            }
            Measure::Mean(Unit::Outcome) => format!("on average, outcomes lie {gap} {side} {mean}"),
            Measure::Mean(Unit::Member) => format!("on average, outcomes lie {gap} {side} a member left out"),
            Measure::Scatter(Unit::Member) => {
                format!("outcomes scatter {} times as much as a member left out", ratio(size))
            }
            Measure::Scatter(_) => format!("outcomes scatter {} times as much as predicted", ratio(size)),
            Measure::JointScatter => {
                format!("taken together, the coordinates scatter {} times as much as predicted", ratio(size))
            }
            Measure::Mahalanobis => {
                format!("Mahalanobis distances are {} times as long as predicted", ratio(size))
            }
            Measure::Variogram => format!(
                "the errors in closely related coordinates differ {} times as much as predicted, so the predictions are too {}",
                ratio(size),
                if size > 1.0 { "smooth" } else { "rough" }
            ),
            Measure::Whitened => {
                format!(
                    "by the predicted correlations, the errors are {} times as far out as they should be",
                    ratio(size)
                )
            }
            Measure::Total => {
                format!("the sum of all coordinates' errors is {} times as large as predicted", ratio(size))
            }
            Measure::Band(band @ Band::Outside(NO_CHANCE, _)) => {
                format!("in {count} the outcome lies {}", self.band(band))
            }
            Measure::Band(band) => {
                format!("{observed} of outcomes lie {}, where {expected} should", self.band(band))
            }
            Measure::Impossible => format!("in {count} the outcome was given probability 0"),
            Measure::Correlation(j, k) => {
                format!(
                    "the errors in coordinates {j} and {k} have correlation {size:.3}, where {:.3} is predicted",
                    evidence.expected
                )
            }
            Measure::Class(class) => {
                format!("class {} is given {expected} on average and occurs in {observed}", self.class(class))
            }
            Measure::Likeliest => {
                format!(
                    "the likeliest class is given {expected} on average and is right {observed} of the time"
                )
            }
            Measure::Rare(limit) => {
                format!(
                    "a class that was given under {} occurs in {observed} of rows, where {expected} is predicted",
                    level(limit)
                )
            }
            Measure::LogLoss => format!(
                "the log loss is {}, where the predictions expect {}",
                Short::new(size),
                Short::new(evidence.expected)
            ),
            Measure::Slope => format!("the calibration slope is {}", ratio(size)),
            Measure::Nothing => UNCLEAR.into(),
        }
    }

    /// The second of two facts of one kind.
    fn short_fact(&self, evidence: &Evidence) -> String {
        match evidence.measure {
            Measure::Mean(_) => format!(
                "{} {}",
                Short::new(evidence.size.abs()),
                if evidence.size > 0.0 { "above" } else { "below" }
            ),
            Measure::Scatter(_) => format!("{} times", ratio(evidence.size)),
            _ => format!("{} do", percent(evidence.size)),
        }
    }

    fn axis(&self, axis: Axis) -> String {
        match axis {
            Axis::Mean => "the predicted mean".into(),
            Axis::Sd => "the predicted standard deviation".into(),
            Axis::Location => "the predicted location".into(),
            Axis::Spread => "the predicted spread".into(),
            Axis::OthersMean => "the other members' mean".into(),
            Axis::OthersSd => "the other members' standard deviation".into(),
            Axis::Parameter(k) => format!("parameter {k} of the prediction"),
            Axis::Probability(class) => format!("the probability of class {}", self.class(class)),
            Axis::Confidence => "the highest probability".into(),
            Axis::Likeliest(class) => format!("class {} is the likeliest", self.class(class)),
        }
    }

    /// "above 2 (40 rows)".
    fn range(part: &Part) -> String {
        let is_share = matches!(part.axis, Axis::Probability(_) | Axis::Confidence);
        let [low, high] = part.ends.map(|end| {
            if is_share { format!("{}%", Short::whole(100.0 * end)) } else { Short::whole(end).to_string() }
        });
        let range = match part.ends.map(f64::is_finite) {
            [true, true] => format!("above {low} and at most {high}"),
            [true, false] => format!("above {low}"),
            _ => format!("at most {high}"),
        };
        format!("{range} ({})", rows(part))
    }

    fn place(&self, part: &Part) -> String {
        match part.axis {
            Axis::Likeliest(_) => format!("where {} ({})", self.axis(part.axis), rows(part)),
            axis => format!("where {} is {}", self.axis(axis), Self::range(part)),
        }
    }

    fn headline(&self, fault: &Fault) -> String {
        let is_high = fault.evidence.z > 0.0;
        let words = match (fault.kind, fault.evidence.measure) {
            (FindingKind::BiasedUp | FindingKind::BiasedDown, Measure::Class(class)) => {
                return format!(
                    "Class {} is {}predicted",
                    self.class(class),
                    if is_high { "under" } else { "over" }
                );
            }
            (FindingKind::Overconfident, Measure::Slope) if fault.evidence.size < 0.0 => {
                "Risks point the wrong way"
            }
            (FindingKind::Overconfident, Measure::Slope) => "Overconfident, with risks that are too extreme",
            (FindingKind::Underconfident, Measure::Slope) => {
                "Underconfident, with risks that vary too little"
            }
            (FindingKind::Overconfident, _) => "Overconfident",
            (FindingKind::Underconfident, _) => "Underconfident",
            (FindingKind::BiasedUp, _) => "Biased up",
            (FindingKind::BiasedDown, _) => "Biased down",
            (FindingKind::TooNarrow, _) => "Too narrow",
            (FindingKind::TooWide, _) => "Too wide",
            (FindingKind::Trend, measure) => {
                let is_bias = matches!(measure, Measure::Mean(_) | Measure::Band(Band::Above(_)));
                match (is_bias, fault.parts[0].axis, is_high) {
                    (true, Axis::Parameter(_), _) => "The bias varies",
                    (true, _, false) => "Predicted locations vary too much",
                    (true, _, true) => "Predicted locations vary too little",
                    (false, Axis::Sd | Axis::Spread | Axis::OthersSd, false) => {
                        "Predicted spreads vary too much"
                    }
                    (false, Axis::Sd | Axis::Spread | Axis::OthersSd, true) => {
                        "Predicted spreads vary too little"
                    }
                    (false, ..) => "The error in the spread varies",
                }
            }
            (FindingKind::Shape, _) if self.is_ensemble => "Wrong shape",
            (FindingKind::Shape, Measure::Band(Band::Below(low) | Band::Outside(low, _)))
                if is_high && low <= FAR_TAIL =>
            {
                "Outliers"
            }
            (FindingKind::Shape, Measure::Band(Band::Above(high))) if is_high && high >= 1.0 - FAR_TAIL => {
                "Outliers"
            }
            (FindingKind::Shape, _) => "Wrong shape",
            (FindingKind::Dependence, _) => "Wrong dependence",
            (FindingKind::Region, _) => "Worst region",
            (FindingKind::Custom | FindingKind::Unclear | FindingKind::Subgroup, _) => "Unclear",
        };
        match fault.index.filter(|_| self.is_vector) {
            Some(k) => format!("{words} in coordinate {k}"),
            None => words.into(),
        }
    }

    fn detail(&self, fault: &Fault) -> String {
        match (&fault.parts[..], fault.evidence.measure) {
            (parts, Measure::Slope) => {
                let risks = |part: &Part| {
                    let ([observed, expected], class) = (shares(&part.evidence), self.class(1));
                    let end = if part.ends[0].is_finite() { "high risks" } else { "low risks" };
                    format!(
                        "{end} of class {class}, {}, average {expected} and come true in {observed}",
                        Self::range(part)
                    )
                };
                let slope =
                    (is_measured(&fault.evidence) || parts.is_empty()).then(|| self.fact(&fault.evidence));
                parts.iter().map(risks).chain(slope).collect::<Vec<_>>().join("; ")
            }
            ([low, high], _) => format!(
                "{}, {}; where it is {}, {}",
                self.place(low),
                self.fact(&low.evidence),
                Self::range(high),
                self.short_fact(&high.evidence)
            ),
            ([part], _) => format!("{}, {}", self.place(part), self.fact(&part.evidence)),
            (_, Measure::Class(_)) => {
                let [observed, expected] = shares(&fault.evidence);
                format!("it is given {expected} on average and occurs in {observed} of rows")
            }
            _ => self.fact(&fault.evidence),
        }
    }
}

fn rows(part: &Part) -> String {
    let about = if matches!(part.axis, Axis::OthersMean | Axis::OthersSd) { "about " } else { "" };
    format!("{about}{}", counted(part.evidence.rows.round() as usize, "row"))
}

fn is_measured(evidence: &Evidence) -> bool {
    let is_diverging =
        evidence.measure == Measure::Slope && evidence.interval[1] - evidence.interval[0] > DIVERGING;
    evidence.interval.iter().chain([&evidence.size, &evidence.expected]).all(|x| x.is_finite())
        && !is_diverging
}

pub(crate) fn key(measure: Measure) -> Option<String> {
    let unit = |unit: Unit| match unit {
        Unit::Sds => "-in-sds",
        Unit::Outcome => "",
        Unit::Member => "-against-member",
    };
    Some(match measure {
        Measure::Mean(each) => format!("mean{}", unit(each)),
        Measure::Scatter(each) => format!("scatter{}", unit(each)),
        Measure::JointScatter => "joint-scatter".into(),
        Measure::Mahalanobis => "mahalanobis".into(),
        Measure::Variogram => "variogram".into(),
        Measure::Whitened => "whitened-length".into(),
        Measure::Total => "total-scatter".into(),
        Measure::Band(Band::Below(at)) => format!("share-below-{at}"),
        Measure::Band(Band::Above(at)) => format!("share-above-{at}"),
        Measure::Band(Band::Outside(low, high)) => format!("share-outside-{low}-{high}"),
        Measure::Band(Band::Within(low, high)) => format!("share-within-{low}-{high}"),
        Measure::Correlation(j, k) => format!("correlation-{j}-{k}"),
        Measure::Class(_) => "frequency".into(),
        Measure::Likeliest => "hit-rate".into(),
        Measure::Rare(limit) => format!("share-given-under-{limit}"),
        Measure::Impossible => "share-impossible".into(),
        Measure::LogLoss => "log-loss".into(),
        Measure::Slope => "calibration-slope".into(),
        Measure::Nothing => return None,
    })
}

fn region(part: &Part) -> Option<Region> {
    let (axis, index) = match part.axis {
        Axis::Mean => ("mean", None),
        Axis::Sd => ("sd", None),
        Axis::Location => ("location", None),
        Axis::Spread => ("spread", None),
        Axis::OthersMean => ("mean-of-other-members", None),
        Axis::OthersSd => ("sd-of-other-members", None),
        Axis::Parameter(k) => ("parameter", Some(k)),
        Axis::Probability(class) => ("probability", Some(class)),
        Axis::Confidence => ("confidence", None),
        Axis::Likeliest(class) => ("is-likeliest", Some(class)),
    };
    let ([above, up_to], Evidence { rows, size, expected, .. }) =
        (part.ends.map(|end| end.is_finite().then_some(end)), part.evidence);
    size.is_finite().then(|| Region {
        axis: axis.into(),
        index,
        above,
        up_to,
        n: rows.round() as usize,
        size,
        expected,
    })
}

fn finding(fault: &Fault, names: &Names<'_>) -> Finding {
    let (evidence, text) = (&fault.evidence, format!("{}: {}.", names.headline(fault), names.detail(fault)));
    let measure = key(evidence.measure);
    let is_measured = measure.is_some() && is_measured(evidence);
    Finding {
        p_value: fault.p_value,
        index: fault.index,
        rows: if let ([part], FindingKind::Region) = (&fault.parts[..], fault.kind) {
            part.first_rows.clone()
        } else {
            Vec::new()
        },
        size: is_measured.then_some(evidence.size),
        expected: is_measured.then_some(evidence.expected),
        interval: is_measured.then_some(Span { low: evidence.interval[0], high: evidence.interval[1] }),
        direction: measure
            .as_ref()
            .map(|_| if evidence.z > 0.0 { Direction::Higher } else { Direction::Lower }),
        regions: fault.parts.iter().filter_map(region).collect(),
        measure,
        ..Finding::new(fault.kind, text)
    }
}

/// As seen through a lens that the user added.
pub(crate) fn through(lens: &str, finding: Finding) -> Finding {
    Finding { kind: FindingKind::Custom, text: format!("Through {lens}: {}", finding.text), ..finding }
}

/// For a statistic that the user added.
pub(crate) fn added(name: &str, value: f64) -> Finding {
    let finding = Finding::new(FindingKind::Custom, format!("{name} is larger than calibration allows."));
    Finding { size: value.is_finite().then_some(value), direction: Some(Direction::Higher), ..finding }
}

impl Finding {
    pub(crate) fn unclear() -> Self {
        Self::new(FindingKind::Unclear, format!("Unclear: {}.", UNCLEAR))
    }
}
