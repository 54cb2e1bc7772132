//! The test of some pre-ranks, and its faults in words.

use super::super::test::Test;
use super::pre_ranks::{PreRank, PreRanks};
use super::probes::{Redraws, Scores};
use crate::ability::Band;
use crate::base::number::{Short, percent};
use crate::engine::{self, Aim, Alarm, Alarms, Battery, Settings};
use crate::family::Pool;
use crate::finding::evidence::{Evidence, Measure, Sums, Term, Unit};
use crate::finding::fault::{HINT, LOUDEST};
use crate::finding::{Finding, FindingKind};
use crate::hypothesis::TestResult;
use crate::numeric::summary::Moments;
use crate::{Dataset, Result};

/// One fault moves many of the pre-ranks that rows share, so only the loudest letters or pairs are named, or else
/// one landmark.
const TEXTS: usize = 2;
const MEAN: Measure = Measure::Mean(Unit::Outcome);

struct Faults<'s> {
    scores: &'s Scores<'s>,
    pre_ranks: &'s PreRanks,
    pools: Option<&'s Dataset<Pool>>,
}

/// `pools` are the rows, if the pre-ranks come from a distance.
pub(super) fn test(
    pre_ranks: &PreRanks,
    pools: Option<&Dataset<Pool>>,
    settings: Settings,
) -> Result<TestResult> {
    let scores = &Scores::new(pre_ranks)?;
    let design = &pre_ranks.design;
    let battery: Box<dyn Battery> = match design.is_plain() {
        true => Box::new(Redraws::new(scores)),
        false => {
            Box::new(engine::ranks::battery(scores, design, &scores.table, &|probe| scores.sources(probe))?)
        }
    };
    let describe = move |alarms: &Alarms| Faults { scores, pre_ranks, pools }.findings(alarms);
    Test::new(battery, Box::new(describe), design, pre_ranks.len())?.run(settings)
}

fn sized(kind: FindingKind, text: String, measure: &str, evidence: Evidence) -> Finding {
    Finding::new(kind, text).sized(measure.into(), evidence.size, evidence.expected, evidence.interval)
}

/// How far its size lies from its expectation, in lengths of its interval.
fn clarity(finding: &Finding) -> f64 {
    let gap = finding.size.zip(finding.expected).map_or(0.0, |(size, expected)| (size - expected).abs());
    finding.interval.map_or(0.0, |span| gap / (span.high - span.low).max(f64::MIN_POSITIVE))
}

impl Faults<'_> {
    fn evidence(&self, term: impl Fn(usize) -> Term) -> Evidence {
        Sums::over(&self.pre_ranks.design, MEAN, (0..self.pre_ranks.len()).map(term)).evidence(MEAN)
    }

    /// The share of its members that the outcome is above. A tie counts half.
    fn rank(&self, row: usize, k: usize) -> Term {
        let (members, outcome) = self.pre_ranks.split(row, k);
        let twice: usize =
            members.iter().map(|&x| usize::from(x < outcome) + usize::from(x <= outcome)).sum();
        Term::new(twice as f64 / (2 * members.len()) as f64, 0.5, 0.0)
    }

    fn mean(&self, row: usize, k: usize) -> Term {
        let (members, outcome) = self.pre_ranks.split(row, k);
        let expected = match (&self.pre_ranks.all[k], self.pools.map(|data| &data.predictions()[row])) {
            (PreRank::Energy, Some(pool)) if pool.members() > 1 => pool.between_members(),
            _ => Moments::of(members).mean(),
        };
        Term::new(outcome, expected, 0.0)
    }

    /// In the pre-rank's own units where those show it, and else by the ranks.
    fn bias(&self, k: usize) -> Finding {
        use FindingKind::{BiasedDown, BiasedUp, Shape, TooNarrow, TooWide};
        let pre_rank = &self.pre_ranks.all[k];
        let name = pre_rank.name();
        let ranks = self.evidence(|row| self.rank(row, k)).bounded(0.0, 1.0);
        let means = self.evidence(|row| self.mean(row, k));
        let is_high = ranks.size > ranks.expected;
        let (kind, lead) = match (pre_rank, is_high) {
            (PreRank::Energy, true) => (TooNarrow, "The members are too alike, or miss their outcome".into()),
            (PreRank::Energy, false) => (TooWide, "The members are too diverse".into()),
            (PreRank::Landmark(_, item), true) => {
                (Shape, format!("Members are more like {item} than outcomes are"))
            }
            (PreRank::Landmark(_, item), false) => {
                (Shape, format!("Outcomes are more like {item} than members are"))
            }
            (_, true) => (BiasedDown, format!("The members' {name} is too low")),
            (_, false) => (BiasedUp, format!("The members' {name} is too high")),
        };
        let is_shown = means.z * ranks.z.signum() >= LOUDEST.min(ranks.z.abs())
            && !matches!(pre_rank, PreRank::Landmark(..));
        if !is_shown {
            let share = percent(ranks.size);
            let name = if let PreRank::Landmark(..) = pre_rank { "distance to it" } else { &name };
            let text = format!(
                "{lead}: an outcome's {name} is above that of {share} of its members on average, not 50%."
            );
            return sized(kind, text, "mean-rank", ranks);
        }
        let [outcomes, members] = Short::apart(means.size, means.expected);
        let shares = [means.size, means.expected].map(percent);
        let (text, means) = match pre_rank {
            PreRank::Energy => (
                format!(
                    "{lead}: on average they lie {outcomes} from the outcome, and {members} from each other."
                ),
                means,
            ),
            PreRank::Pair(pair) => {
                let pair = String::from_iter(pair);
                (
                    format!(
                        "{pair:?} occurs in {} of the outcomes, and in {} of the members.",
                        shares[0], shares[1]
                    ),
                    means.bounded(0.0, 1.0),
                )
            }
            PreRank::Letter(_) => (
                format!("{lead}: {} on average, where the outcomes have {}.", shares[1], shares[0]),
                means.bounded(0.0, 1.0),
            ),
            _ => (format!("{lead}: {members} on average, where the outcomes have {outcomes}."), means),
        };
        sized(kind, text, "mean", means)
    }

    fn spread(&self, k: usize, is_high: bool) -> Result<Option<Finding>> {
        let pits = self.pre_ranks.pits(k)?;
        let held = |level: f64| {
            let band = Band::Within((1.0 - level) / 2.0, (1.0 + level) / 2.0);
            let terms = (0..self.pre_ranks.len()).map(|row| Term::event(pits.event(row, band)));
            Sums::over(&self.pre_ranks.design, Measure::Band(band), terms).evidence(Measure::Band(band))
        };
        let against = |evidence: &Evidence| if is_high { -evidence.z } else { evidence.z };
        let best = [0.5, 0.8].map(held).into_iter().max_by(|a, b| against(a).total_cmp(&against(b)));
        let pre_rank = &self.pre_ranks.all[k];
        Ok(best.filter(|best| against(best) >= HINT).map(|best| {
            let (kind, word) = if is_high { (FindingKind::TooNarrow, "little") } else { (FindingKind::TooWide, "much") };
            let [size, expected] = [best.size, best.expected].map(percent);
            let text = format!(
                "The members' {} varies too {word}: their middle range holds {size} of the outcomes, where it should hold {expected}.",
                pre_rank.name()
            );
            sized(if *pre_rank == PreRank::Energy { FindingKind::Shape } else { kind }, text, "coverage", best)
        }))
    }

    fn trend(&self, k: usize, is_bend: bool) -> Option<Finding> {
        let thirds = &self.scores.axes[k].1;
        let contrast = thirds.sides(is_bend);
        let [one, other] = contrast.sides.each_ref().map(|side| {
            self.evidence(
                |row| if side.contains(&thirds.of[row]) { self.rank(row, k) } else { Term::default() },
            )
        });
        let size = other.size - one.size;
        let reach = (one.interval[1] - one.size).hypot(other.interval[1] - other.size);
        let name = self.pre_ranks.all[k].name();
        let places = thirds.in_words(&contrast, "its mean in the row");
        let text = format!(
            "An outcome's {name} is above that of {} of its members {}, and of {} {}; both should be 50%.",
            percent(one.size),
            places[0],
            percent(other.size),
            places[1]
        );
        let finding = Finding::new(if is_bend { FindingKind::Region } else { FindingKind::Trend }, text);
        let regions = thirds.regions(&contrast, "mean", [one, other].map(|side| [side.size, side.expected]));
        (LOUDEST * size.abs() >= HINT * reach).then(|| Finding {
            regions,
            ..finding.sized("mean-rank".into(), size, 0.0, [size - reach, size + reach])
        })
    }

    /// One for each pre-rank, the clearest first. What rows share is named only if it is clearer than all else.
    fn findings(&self, alarms: &Alarms) -> Result<Vec<Finding>> {
        let all = &self.pre_ranks.all;
        let singles = || alarms.all.iter().filter(|alarm| !alarm.is_pooled);
        let of_text =
            singles().filter(|alarm| matches!(all[alarm.part], PreRank::Letter(_) | PreRank::Pair(_)));
        let mut shared: Vec<&Alarm> = of_text.take(TEXTS).collect();
        shared.extend(singles().find(|alarm| !all[alarm.part].is_own()).filter(|_| shared.is_empty()));
        let mut found = Vec::new();
        for alarm in singles().filter(|alarm| all[alarm.part].is_own()).chain(shared) {
            let k = alarm.part;
            let finding = match alarm.aim {
                Aim::Spread => self.spread(k, alarm.is_high)?,
                Aim::Trend(_) | Aim::LocalBias => self.trend(k, alarm.aim == Aim::LocalBias),
                _ => Some(self.bias(k)),
            };
            found.extend(finding.map(|finding| (k, Finding { p_value: alarm.p_value, ..finding })));
        }
        found.sort_by(|a, b| clarity(&b.1).total_cmp(&clarity(&a.1)));
        let mut named: Vec<(usize, Finding)> = Vec::new();
        for (k, finding) in found {
            if named.iter().all(|&(other, _)| other != k && (all[k].is_own() || !all[other].is_own())) {
                named.push((k, finding));
            }
        }
        if named.is_empty() {
            let loudest = alarms.all[0];
            let suspect = alarms.suspects(|aim| aim == loudest.aim, 1).first().copied();
            let k = suspect.filter(|_| loudest.is_pooled).unwrap_or(loudest.part);
            let text = format!(
                "Outcomes and members differ in many small ways, most of all in their {}.",
                all[k].name()
            );
            let ranks = self.evidence(|row| self.rank(row, k));
            named.push((
                k,
                Finding { p_value: loudest.p_value, ..sized(FindingKind::Unclear, text, "mean-rank", ranks) },
            ));
        }
        Ok(named
            .into_iter()
            .map(|(k, finding)| Finding { quantity: Some(all[k].name()), ..finding })
            .collect())
    }
}
