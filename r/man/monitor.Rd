\name{monitor}
\alias{monitor}
\title{Watch a Model}
\description{
Takes rows in the order of time. A calibrated model ever raises the alarm at most 5\% of the time, however often one looks.
With \code{time}, \code{cluster} or \code{sample_weights} that level is approximate. \code{by} watches each group too.
}
\usage{
monitor(predictions, y, state = NULL, ...)
}
\arguments{
  \item{predictions}{A vector of probabilities of one event; a matrix or data frame with a column for each class, or
    with the \code{.pred} columns of tidymodels; what \code{\link{predictions}} returns; or a \link[=fits]{fit}.}
  \item{y}{The outcomes: numbers, logicals, labels, a factor or a \code{Surv} object. Classes are matched
    with the columns' names, or else count from 1. A factor's levels name unnamed columns, and its second level is the
    event unless \code{positive} names another. For a fit, a data frame of held-out rows.}
  \item{state}{What the last call returned, to go on from there.}
  \item{\dots}{Columns with a value for each row: \code{sample_weights}, \code{cluster}, \code{time}, \code{event},
    \code{entry}, \code{id}, and \code{by} and \code{features}, which can be data frames. Also any of the \code{\link{arguments}}, such
    as \code{tolerance}, \code{steps_ahead}, \code{horizon}, \code{lens}, \code{bins} or \code{na.rm}.}
}
\value{
A \link[=results]{result}, with \code{alarm_row}, which is \code{NULL} if there was no alarm.
}
\examples{
set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
state <- monitor(risk[1:100], y[1:100])
plot(print(monitor(risk[-(1:100)], y[-(1:100)], state)))
}
