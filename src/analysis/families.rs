//! The table of families. A family's options, its keywords in Python and their help follow from its row.

use super::{Context, View};
use crate::family::{self, Laplace, Normal, StudentT, Uniform};
use crate::input::builder::Builder;
use crate::input::{Row, counts, objects};
use crate::kernel::{Gaussian, LocationSpread};
use crate::marginal::{Integrate, Marginaliser, Quadrature, Residuals};
use crate::pair::{DefaultKernel, gaussian};
use crate::{Abilities, Dataset, Kernel, Reportable, Result, kind};

/// The description of one built-in family.
#[derive(Debug, Clone, Copy)]
pub struct FamilyInfo {
    /// Its name, as the option `family` takes it.
    pub name: &'static str,
    /// Its parameters.
    pub parameters: &'static [ParameterInfo],
    pub(super) row: Row,
    pub(super) build: for<'a> fn(&Builder<'a, '_>, &Context<'_>) -> Result<View<'a>>,
}

impl FamilyInfo {
    /// Its parameters as flags, such as `--mean --size | --alpha [--zero-inflation]`.
    pub fn usage(&self) -> String {
        let words = self.parameters.iter().scan(false, |is_optional, each| {
            *is_optional = each.need == Need::Optional || each.need == Need::Instead && *is_optional;
            let sign = if each.need == Need::Instead { "| " } else { "" };
            Some(if *is_optional {
                format!("{sign}[--{}]", each.name)
            } else {
                format!("{sign}--{}", each.name)
            })
        });
        words.collect::<Vec<_>>().join(" ")
    }
}

/// The description of one parameter of a family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ParameterInfo {
    /// Its name, as an option.
    pub name: &'static str,
    /// What the name leaves open; may be empty.
    pub help: &'static str,
    pub(super) need: Need,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Required,
    /// In place of the one before it.
    Instead,
    Optional,
}

/// `plain` rows are for a family on the line that has `Univariate`, `Density`, `Embed`, a `new` that takes the listed
/// parameters, and a method of each one's name. It is integrated by quadrature, and measured by its location and
/// spread. The row ends with its further abilities, such as `.location_scale()` for its repair.
/// The other rows bring their own constructor and abilities.
macro_rules! families {
    (
        $($name:literal $($row:ident)? [$($($need:ident)? $parameter:literal $(: $help:literal)?),+] => $build:expr;)+
        plain: $($Plain:ident $plain:literal [$($own:ident $option:literal $(: $hint:literal)?),+] $(.$more:ident())*;)+
    ) => {
        /// The built-in families.
        pub const FAMILIES: &[FamilyInfo] = &[
            $(FamilyInfo { name: $name, row: families!(@row $($row)?), parameters: &[$(families!(@ $($need)? $parameter $($help)?)),+], build: $build },)+
            $(FamilyInfo {
                name: $plain,
                row: Row::Numbers,
                parameters: &[$(families!(@ $option $($hint)?)),+],
                build: |builder, _| builder.scalar([$($option),+], |[$($own),+]| family::$Plain::new($($own),+)),
            },)+
        ];

        $(
            impl Reportable for family::$Plain {
                fn abilities() -> Abilities<Self> {
                    Abilities::built_in($plain, "location and spread").cdf().density()$(.$more())*
                        .written(|p: &Self, out| { $(out($option, &[p.$own()]);)+ })
                }
            }

            impl DefaultKernel for family::$Plain {
                type Metric = LocationSpread;
                type TargetKernel = Gaussian;

                fn metric(_: &[Self]) -> Result<LocationSpread> {
                    Ok(LocationSpread)
                }

                fn target_kernel(predictions: &[Self]) -> Result<Gaussian> {
                    gaussian(predictions)
                }
            }

            impl Integrate for family::$Plain {
                fn residuals<'a, K: Kernel<f64>>(kernel: &'a K, data: &Dataset<Self>) -> Result<Residuals<'a, f64>>
                where
                    Self: 'a,
                {
                    Quadrature::new().residuals(kernel, data)
                }
            }
        )+
    };
    (@row) => { Row::Numbers };
    (@row $row:ident) => { Row::$row };
    (@ $name:literal $($help:literal)?) => { families!(@ Required $name $($help)?) };
    (@ $need:ident $name:literal $($help:literal)?) => {
        ParameterInfo { name: $name, help: concat!($($help)?), need: Need::$need }
    };
}

families! {
    "categorical" Classes ["probs": "default: all other numeric columns", Instead "logits": "or log probabilities",
        Instead "log-probs": "natural logarithms, which are not normalised again"] => |b, c| b.categorical(c);
    "bernoulli" Event ["probs", Instead "logits"] => |b, c| b.bernoulli(c);
    "normal" ["mean", "sd": "not the variance"] => |b, _| b.scalar(["mean", "sd"], |[mean, sd]| Normal::new(mean, sd));
    "laplace" ["loc", "scale"] => |b, _| b.scalar(["loc", "scale"], |[loc, scale]| Laplace::new(loc, scale));
    "student-t" ["loc", "scale", "df": "degrees of freedom"] =>
        |b, _| b.scalar(["loc", "scale", "df"], |[loc, scale, df]| StudentT::new(loc, scale, df));
    "uniform" ["low", "high"] => |b, _| b.scalar(["low", "high"], |[low, high]| Uniform::new(low, high));
    "poisson" ["mean", Optional "zero-inflation": "the probability of an extra 0",
        Instead "hurdle-zero": "the probability of 0, with positive counts otherwise"] => counts::poisson;
    "negative-binomial" ["mean", "size": "variance = mean + mean^2/size", Instead "alpha": "1/size",
        Optional "zero-inflation", Instead "hurdle-zero"] => counts::negative_binomial;
    "binomial" ["trials", "probs", Optional "zero-inflation", Instead "hurdle-zero"] => counts::binomial;
    "mvnormal" Vectors ["mean", "sd", Instead "cov": "the covariance, row after row"] => |b, _| b.mvnormal().map(View::new);
    "normal-mixture" Lists ["mean", "sd", Optional "weights": "default: equal"] => |b, _| b.mixture().map(View::new);
    "ensemble" Vectors ["members": "for vector outcomes, one whole member after another",
        Optional "member-weights": "as from importance sampling; default: equal"] => |b, c| b.ensemble(c).map(View::new);
    "sequences" Objects ["members": "text, under the edit distance"] => |b, _| b.pools();
    "quantiles" Levels ["quantiles": "a column for each of the levels"] => kind::quantiles;
    "survival-curve" Held ["survival": "a column for each of the times"] => kind::curves::<false>;
    "incidence-curve" Held ["incidence": "the risk so far, with a column for each of the times"] => kind::curves::<true>;
    plain:
    LogNormal "log-normal" [log_mean "log-mean": "the mean of the logarithm", log_sd "log-sd": "the standard deviation of the logarithm"].wasserstein();
    Gamma "gamma" [shape "shape", scale "scale"].wasserstein();
    Beta "beta" [a "a": "the first shape", b "b": "the second shape"].wasserstein();
    Weibull "weibull" [shape "shape", scale "scale"];
    Logistic "logistic" [loc "loc", scale "scale"].gradient().location_scale();
}

/// No file holds these, so the table lacks them.
pub(super) const OBJECTS: FamilyInfo = FamilyInfo {
    name: objects::FAMILY,
    parameters: &[families!(@ "members")],
    row: Row::Objects,
    build: |builder, _| builder.pools(),
};

impl FamilyInfo {
    /// Whether every job must hold all rows of the family of this name at once.
    pub(crate) fn is_held(name: &str) -> bool {
        matches!(Self::row_of(name), Some(Row::Held | Row::Objects))
    }

    pub(crate) fn row_of(name: &str) -> Option<Row> {
        FAMILIES.iter().find(|family| family.name == name).map(|family| family.row)
    }

    /// The parameters in sets of which one is given.
    pub(super) fn choices(&self) -> impl Iterator<Item = &'static [ParameterInfo]> {
        self.parameters.chunk_by(|_, next| next.need == Need::Instead)
    }

    pub(super) fn takes(&self, name: &str) -> bool {
        self.parameters.iter().any(|parameter| parameter.name == name)
    }
}
