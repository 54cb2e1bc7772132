\name{test}
\alias{test}
\title{Tests of Calibration}
\description{
Tests the hypothesis that the predictions are calibrated. The default test is exact for independent rows
without weights or censoring. On large data, as above 50,000 rows, it is approximate unless \code{redraw_all = TRUE}.
}
\usage{
test(predictions, y, name = "exact", ...)
}
\arguments{
  \item{predictions}{A vector of probabilities of one event; a matrix or data frame with a column for each class, or
    with the \code{.pred} columns of tidymodels; what \code{\link{predictions}} returns; or a \link[=fits]{fit}.}
  \item{y}{The outcomes: numbers, logicals, labels, a factor or a \code{Surv} object. Classes are matched
    with the columns' names, or else count from 1. A factor's levels name unnamed columns, and its second level is the
    event unless \code{positive} names another. For a fit, a data frame of held-out rows.}
  \item{name}{Such as \code{"exact"}, \code{"bootstrap"}, \code{"spiegelhalter"}, \code{"hosmer_lemeshow"} or
    \code{"d_calibration"}.}
  \item{\dots}{Columns with a value for each row: \code{sample_weights}, \code{cluster}, \code{time}, \code{event},
    \code{entry}, \code{id}, and \code{by} and \code{features}, which can be data frames. Also any of the \code{\link{arguments}}, such
    as \code{tolerance}, \code{steps_ahead}, \code{horizon}, \code{lens}, \code{bins} or \code{na.rm}.}
}
\value{
A \link[=results]{result}, with \code{p_value} and \code{statistic}.
}
\examples{
set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
test(risk, y)$p_value
test(risk, y, "spiegelhalter")
}
