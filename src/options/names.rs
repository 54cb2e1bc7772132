//! The values of options that choose by name.

use super::field::{Value, choose, parse};
use super::info::ValueKind;
use crate::base::flag::flag;
use crate::{Error, Result};

macro_rules! choices {
    ($($Enum:ident { $($Variant:ident $name:literal),+ })+) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum $Enum {
            $($Variant),+
        }

        impl Value for $Enum {
            const KIND: ValueKind = ValueKind::Text;
            const CHOICES: &[&str] = &[$($name),+];

            fn parse(name: &str, text: &str) -> Result<Self> {
                Ok([$(Self::$Variant),+][choose(&flag(name).to_string(), text, Self::CHOICES)?])
            }
        }

        impl std::fmt::Display for $Enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(Self::CHOICES[*self as usize])
            }
        }
    )+};
}

choices! {
    DecimalMark { Point "point", Comma "comma" }
    Transform { Log1p "log1p", Log "log", Sqrt "sqrt" }
    Channels { First "first", Last "last" }
    KernelName {
        Exponential "exponential", Gaussian "gaussian", Matern15 "matern-1.5", Matern25 "matern-2.5",
        InverseMultiquadric "inverse-multiquadric"
    }
    MetricName { Euclidean "euclidean", Parameters "parameters", TotalVariation "total-variation", Wasserstein "wasserstein" }
    IntegrationName {
        Auto "auto", ClosedForm "closed-form", Summation "summation", Quadrature "quadrature", MonteCarlo "monte-carlo"
    }
    VarianceName { Blocks "blocks", Pairs "pairs" }
    BinningName {
        Uniform "uniform", EqualMass "equal-mass", EqualEvents "equal-events", MedianVariance "median-variance",
        Isotonic "isotonic"
    }
    Edge { Right "right", Left "left" }
    DistanceName {
        TotalVariation "total-variation", Cityblock "cityblock", Euclidean "euclidean",
        SquaredEuclidean "squared-euclidean", KullbackLeibler "kl", Wasserstein "wasserstein"
    }
    CensoringName { Prediction "prediction", Marginal "marginal" }
    ScoreName { Brier "brier", Log "log", Spherical "spherical" }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TargetKernelName {
    White,
    Radial(KernelName),
}

impl Value for TargetKernelName {
    const KIND: ValueKind = ValueKind::Text;
    const CHOICES: &[&str] = &{
        let mut all = ["white"; 1 + KernelName::CHOICES.len()];
        all.split_at_mut(1).1.copy_from_slice(KernelName::CHOICES);
        all
    };

    fn parse(name: &str, text: &str) -> Result<Self> {
        if text == "white" { Ok(Self::White) } else { KernelName::parse(name, text).map(Self::Radial) }
    }
}

/// Of the kernel on predictions.
#[derive(Debug, Clone, Copy)]
pub(crate) enum LengthScale {
    Median,
    ExactMedian,
    Fixed(f64),
}

impl Value for LengthScale {
    const KIND: ValueKind = ValueKind::Scale;

    fn parse(name: &str, text: &str) -> Result<Self> {
        match text {
            "median" => Ok(Self::Median),
            "exact-median" => Ok(Self::ExactMedian),
            _ => parse(name, text, "a number, median or exact-median").map(Self::Fixed),
        }
    }
}

/// Of the kernel on outcomes.
#[derive(Debug, Clone)]
pub(crate) enum TargetScales {
    Median,
    Fixed(Vec<f64>),
}

impl Value for TargetScales {
    const KIND: ValueKind = ValueKind::Scale;

    fn parse(name: &str, text: &str) -> Result<Self> {
        if text == "median" { Ok(Self::Median) } else { Value::parse(name, text).map(Self::Fixed) }
    }
}

/// The sign between the cells of a text file.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(feature = "io"), allow(dead_code))]
pub(crate) struct Separator(pub(crate) u8);

impl Value for Separator {
    const KIND: ValueKind = ValueKind::Text;

    fn parse(name: &str, text: &str) -> Result<Self> {
        match (text, text.as_bytes()) {
            ("tab" | "\\t", _) => Ok(Self(b'\t')),
            ("space", _) => Ok(Self(b' ')),
            (_, &[byte]) if !byte.is_ascii_alphanumeric() && !b"\"\r\n\0".contains(&byte) => Ok(Self(byte)),
            _ => Err(Error::input(format!(
                "{} takes one sign such as ; or |, or tab, not {text:?}",
                flag(name)
            ))),
        }
    }
}
