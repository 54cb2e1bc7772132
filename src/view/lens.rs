//! A built-in lens as a value, for data of any family.

use super::data::Data;
use crate::ability::on_classes;
use crate::base::error::Result;
use crate::dataset::Dataset;
use crate::family::Uniform;
use crate::lens::{
    Confidence, Groups, Interval, OneVsRest, Partition, Pit, Projection, Quantile, Rank, TopK,
};

#[derive(Debug, Clone)]
pub(crate) enum Lens {
    Confidence,
    TopK(usize),
    Class(usize),
    Groups(Groups),
    Interval(Interval),
    Quantile(Quantile),
    Pit,
    Partition(Partition),
    Projection(Projection),
}

pub(super) fn levels(data: &Data<'_>, seed: u64) -> Option<Result<Dataset<Uniform>>> {
    match data.rows().samples() {
        Some(ensembles) => Some(ensembles.through_seeded(Rank, seed)),
        None => Some(data.rows().on_the_line()?.through_seeded(Pit, seed)),
    }
}

impl Lens {
    /// `None` if the lens does not take this family.
    pub(super) fn apply<'a>(&self, data: &Data<'a>, seed: u64) -> Result<Option<Data<'a>>> {
        macro_rules! of_classes {
            ($lens:expr) => {
                data.as_classes().map(|classes| on_classes!(classes, data => data.through($lens).map(Data::from)))
            };
        }
        let line = || data.rows().on_the_line();
        let seen = match self {
            Self::Confidence => of_classes!(Confidence),
            Self::TopK(k) => of_classes!(TopK::new(*k)),
            Self::Class(class) => of_classes!(OneVsRest::new(*class)),
            Self::Groups(lens) => of_classes!(lens),
            Self::Pit => levels(data, seed).map(|levels| levels.map(Data::from)),
            Self::Quantile(lens) => levels(data, seed).map(|levels| levels?.through(lens).map(Data::from)),
            Self::Interval(lens) => line().map(|line| line.through(lens).map(Data::from)),
            Self::Partition(lens) => line().map(|line| line.through(lens).map(Data::from)),
            Self::Projection(lens) => data.rows().projected(lens).map(|seen| seen.map(Data::from)),
        };
        seen.transpose()
    }
}
