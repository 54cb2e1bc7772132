\name{predictions}
\alias{predictions}
\alias{print.calibrant_predictions}
\title{Predictions of Any Family}
\description{
Holds a family's parameters, with a row for each prediction. A single number stands for all rows.
}
\usage{
predictions(family, ...)
}
\arguments{
  \item{family}{One of the \code{\link{families}}, or a \link[=fits]{fit}.}
  \item{\dots}{Its parameters, by name. Quantiles also need \code{levels}, or in the long layout the columns \code{long}
    and \code{key}. Survival and incidence curves need \code{times}. A fit takes \code{newdata}, and for
    \code{coxph} a \code{horizon}.}
}
\value{
An object for \code{\link{report}} and the other functions.
}
\examples{
forecast <- predictions("quantiles", quantiles = cbind(-1:1, 1:3), levels = c(0.1, 0.9))
estimate(forecast, c(0, 3, 2), "wis")
}
