\name{fits}
\alias{fits}
\title{Fitted Models}
\description{
A \code{glm} or \code{coxph} fit can stand for the predictions, with a data frame of held-out rows for the outcomes, as in
\code{report(fit, newdata)}. That data frame needs the columns of the fit's formula. \code{predictions(fit, newdata)} gives
the predictions alone. The coefficients are taken as known, so their uncertainty does not widen a prediction.
}
\section{glm}{
\tabular{ll}{
  \code{binomial} \tab An event's probability; with trials, a binomial count \cr
  \code{quasibinomial} \tab An event's probability \cr
  \code{poisson}, \code{MASS::glm.nb} \tab A count \cr
  \code{gaussian}, \code{Gamma} \tab That distribution, with the dispersion of \code{summary(fit)}
}
Offsets count. So do the fit's \code{weights} where they are trials, or precisions of the last two families. Other weights
get a warning unless \code{sample_weights} are given. Of a factor, all levels but the fit's first are the event.
}
\section{coxph}{
Each row gets the curve of \code{survfit}, at the \code{horizon} and at about 50 more times, or fewer where the fit had
under ten events of a stratum between them. Strata and offsets count. In \code{Surv(start, stop, event)}, the start is a
delayed entry, so covariates must not change in time. Several states, \code{tt} and sparse \code{frailty} terms are refused.
The times differ between fits, so \code{\link{compare}} them by \code{"brier"} at a \code{horizon}.
}
\examples{
fit <- glm(case ~ spontaneous + induced, binomial, infert[infert$stratum \%\% 2 == 0, ])
report(fit, infert[infert$stratum \%\% 2 == 1, ])

if (requireNamespace("survival")) {
  cox <- survival::coxph(survival::Surv(time, status) ~ age + sex, survival::lung[c(TRUE, FALSE), ])
  estimate(cox, survival::lung[c(FALSE, TRUE), ], "oe_ratio", horizon = 365)
}
}
