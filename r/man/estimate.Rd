\name{estimate}
\alias{estimate}
\alias{ece}
\alias{mce}
\alias{skce}
\alias{brier}
\alias{log_loss}
\alias{crps}
\title{Calibration Errors, Scores and Other Measures}
\description{
\code{estimate} gives any measure, with its interval where it has one. The other functions give one number, which is \code{NA} if a value is missing.
}
\usage{
estimate(predictions, y, name, ...)
ece(predictions, y, ..., na.rm = FALSE)
mce(predictions, y, ..., na.rm = FALSE)
skce(predictions, y, ..., na.rm = FALSE)
brier(predictions, y, ..., na.rm = FALSE)
log_loss(predictions, y, ..., na.rm = FALSE)
crps(predictions, y, ..., na.rm = FALSE)
}
\arguments{
  \item{predictions}{A vector of probabilities of one event; a matrix or data frame with a column for each class, or
    with the \code{.pred} columns of tidymodels; what \code{\link{predictions}} returns; or a \link[=fits]{fit}.}
  \item{y}{The outcomes: numbers, logicals, labels, a factor or a \code{Surv} object. Classes are matched
    with the columns' names, or else count from 1. A factor's levels name unnamed columns, and its second level is the
    event unless \code{positive} names another. For a fit, a data frame of held-out rows.}
  \item{name}{One of the functions here, or such as \code{"smooth_ece"}, \code{"ici"}, \code{"slope"}, \code{"intercept"},
    \code{"oe_ratio"}, \code{"auc"}, \code{"wis"}, \code{"rps"} or \code{"coverage"}. An unknown name gets the whole list.}
  \item{na.rm}{Whether to leave out rows with a missing value.}
  \item{\dots}{Columns with a value for each row: \code{sample_weights}, \code{cluster}, \code{time}, \code{event},
    \code{entry}, \code{id}, and \code{by} and \code{features}, which can be data frames. Also any of the \code{\link{arguments}}, such
    as \code{tolerance}, \code{steps_ahead}, \code{horizon}, \code{lens}, \code{bins} or \code{na.rm}.}
}
\value{
A \link[=results]{result}, with \code{value} and \code{bounds}; or a number.
}
\examples{
set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
estimate(risk, y, "slope")
ece(risk, y, bins = 5)
crps(predictions("normal", mean = odds, sd = 1), odds + rnorm(400))
}
