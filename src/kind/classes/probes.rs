//! What the test looks for in class probabilities.

use crate::engine::Aim::{Bias, LocalBias, LocalShape, Spread};
use crate::engine::Place::{All, Groups, Regions, Stretch};
use crate::engine::Pooling::Sum;
use crate::engine::Pooling::{Largest, LargestSquare, SumOfSquares};
use crate::engine::Scale::{Fine, Middle, Wide};
use crate::engine::Side::{Both, High, Low};
use crate::engine::normal::Source;
use crate::engine::{Aim, Slope};
use crate::engine::{Place, Probe};

/// Up to so many classes, each is followed along its own probability and by the likeliest class. More would be too
/// rare there to show anything, and their pairs too many to keep.
pub(super) const FEW: usize = 32;
/// Up to so many, the likeliest class is still followed in the rows of each. More would take too much room under a design.
pub(super) const MANY: usize = 1024;
/// Up to so many, the classes' frequencies together are a strong probe. With more, a few rare ones drown it.
const SEVERAL: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Residual {
    /// Of two classes, the second one's occurring. Of more, the likeliest one's failing to.
    Main,
    /// Less its expectation.
    LogLoss,
    /// Each class's occurring.
    Class,
    /// The main event, and each of a few classes.
    Events,
}

/// The slope about the mean. An overfitted model is right on average, so the log loss hardly shows it.
pub(super) const OVERFIT: Aim = Aim::Trend(Slope::BiasAlongLocation);

/// Over- and underconfidence are the commonest faults of many classes, and a wrong base rate of two. The shares
/// were chosen on the manual's tables of power. The groups are the rows of each likeliest class.
pub(super) fn table(classes: usize) -> Vec<Probe<Residual>> {
    use Residual::{Class, Events, LogLoss, Main};
    // For two classes, for several, for a few more, for many, and for more still.
    let rows = [
        (Bias, Class, All, Largest(Both), [0.52, 0.18, 0.18, 0.18, 0.18]),
        (Bias, Class, All, SumOfSquares, [0.0, 0.22, 0.08, 0.08, 0.08]),
        (Spread, LogLoss, All, Largest(High), [0.13, 0.2, 0.21, 0.21, 0.21]),
        (Spread, LogLoss, All, Largest(Low), [0.13, 0.2, 0.21, 0.21, 0.21]),
        (Spread, Main, All, Largest(High), [0.0, 0.03, 0.04, 0.04, 0.04]),
        (Spread, Main, All, Largest(Low), [0.0, 0.03, 0.04, 0.04, 0.04]),
        (OVERFIT, Class, Place::Slope(0), Sum(High), [0.05, 0.04, 0.04, 0.0, 0.0]),
        (OVERFIT, Class, Place::Slope(0), Sum(Low), [0.08, 0.07, 0.07, 0.0, 0.0]),
        (LocalShape, Main, Regions(Middle), SumOfSquares, [0.06, 0.05, 0.06, 0.06, 0.06]),
        (LocalBias, Class, Regions(Fine), SumOfSquares, [0.08, 0.04, 0.05, 0.05, 0.05]),
        (LocalBias, Class, Regions(Middle), SumOfSquares, [0.08, 0.05, 0.05, 0.05, 0.05]),
        (LocalBias, Class, Regions(Wide), SumOfSquares, [0.04, 0.0, 0.0, 0.05, 0.05]),
        (LocalBias, Class, Regions(Middle), LargestSquare, [0.0, 0.04, 0.04, 0.0, 0.0]),
        (LocalBias, Class, Groups, Largest(Both), [0.0, 0.035, 0.035, 0.0, 0.0]),
        (LocalBias, Class, Groups, SumOfSquares, [0.0, 0.03, 0.03, 0.0, 0.0]),
        (LocalBias, Main, Groups, Largest(Both), [0.0, 0.0, 0.0, 0.035, 0.0]),
        (LocalBias, Events, Stretch, Largest(High), [0.015; 5]),
    ];
    let column = [2, SEVERAL, FEW, MANY].iter().filter(|&&most| classes > most).count();
    let probes = rows.map(|(aim, residual, place, pooling, shares)| {
        Probe::new(aim, residual, place, pooling, shares[column])
    });
    probes.into_iter().filter(|probe| probe.share > 0.0).collect()
}

/// The channels. The main event runs along axis 0, and each of a few classes along the axis after its number.
pub(super) const MAIN: usize = 0;
pub(super) const LOG_LOSS: usize = 1;
pub(super) const CLASSES: usize = 2;

/// The number of classes that are followed beside the main event.
pub(super) fn followed(classes: usize) -> usize {
    if (3..=FEW).contains(&classes) { classes } else { 0 }
}

/// The number of classes in whose rows, as the likeliest one, only the main event is followed.
pub(super) fn grouped(classes: usize) -> usize {
    if (FEW + 1..=MANY).contains(&classes) { classes } else { 0 }
}

/// The `watched` classes have a channel each.
pub(super) fn sources(residual: Residual, place: Place, classes: usize, watched: &[usize]) -> Vec<Source> {
    let main = Source::single(None, MAIN, [0]);
    let each = (0..).zip(watched).map(|(k, &class)| Source::single(Some(class), CLASSES + k, [1 + k]));
    match residual {
        Residual::LogLoss => vec![Source::single(None, LOG_LOSS, [])],
        Residual::Events => std::iter::once(main).chain(each.take(followed(classes))).collect(),
        Residual::Class if classes > 2 && (place == All || classes <= FEW) => each.collect(),
        Residual::Class | Residual::Main => vec![main],
    }
}
