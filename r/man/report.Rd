\name{report}
\alias{report}
\alias{calibrant}
\title{Is It Calibrated, How Far Off, and Where?}
\description{
Tests whether the predictions are calibrated, bounds their error, and names their faults. The data must be held out.

Bad input raises a \code{calibrant_error}; where valid data leave something without a value, it is also a
\code{calibrant_degenerate}. Doubtful input gives a \code{calibrant_warning}. A missing value is an error that names its
row, unless \code{na.rm = TRUE}.
}
\usage{
report(predictions, y = newdata, ..., newdata = NULL)
}
\arguments{
  \item{predictions}{A vector of probabilities of one event; a matrix or data frame with a column for each class, or
    with the \code{.pred} columns of tidymodels; what \code{\link{predictions}} returns; or a \link[=fits]{fit}.}
  \item{y}{The outcomes: numbers, logicals, labels, a factor or a \code{Surv} object. Classes are matched
    with the columns' names, or else count from 1. A factor's levels name unnamed columns, and its second level is the
    event unless \code{positive} names another. For a fit, a data frame of held-out rows.}
  \item{newdata}{For a fit, another name for \code{y}.}
  \item{\dots}{Columns with a value for each row: \code{sample_weights}, \code{cluster}, \code{time}, \code{event},
    \code{entry}, \code{id}, and \code{by} and \code{features}, which can be data frames. Also any of the \code{\link{arguments}}, such
    as \code{tolerance}, \code{steps_ahead}, \code{horizon}, \code{lens}, \code{bins} or \code{na.rm}.}
}
\value{
A \link[=results]{result}, with \code{conclusion}, \code{p_value}, \code{findings}, \code{errors} and, given a \code{tolerance}, \code{decision}.
}
\examples{
set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
found <- report(risk, y, tolerance = 0.03)
found
plot(found, which = 2)
}
