\name{compare}
\alias{compare}
\title{Compare Two Models}
\description{
Says which of two models scores better on the same rows, and whether by calibration or by resolution.
}
\usage{
compare(first, second, y, score, ...)
}
\arguments{
  \item{first, second}{Each model's predictions, as for \code{\link{report}}.}
  \item{y}{The outcomes.}
  \item{score}{Such as \code{"brier"}, \code{"log_loss"}, \code{"crps"} or \code{"wis"}.}
  \item{\dots}{Columns with a value for each row: \code{sample_weights}, \code{cluster}, \code{time}, \code{event},
    \code{entry}, \code{id}, and \code{by} and \code{features}, which can be data frames. Also any of the \code{\link{arguments}}, such
    as \code{tolerance}, \code{steps_ahead}, \code{horizon}, \code{lens}, \code{bins} or \code{na.rm}.}
}
\value{
A \link[=results]{result}, with \code{difference} (the first less the second), \code{interval} and \code{p_value}.
}
\examples{
set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
plot(print(compare(risk, plogis(odds), y, "brier")))
}
