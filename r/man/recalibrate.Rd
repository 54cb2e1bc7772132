\name{recalibrate}
\alias{recalibrate}
\alias{predict.calibrant_map}
\title{Repair Predictions}
\description{
Fits a map that repairs the predictions, and checks it on rows that the fit did not see.
}
\usage{
recalibrate(predictions, y, method = NULL, ...)
\method{predict}{calibrant_map}(object, newdata, ...)
}
\arguments{
  \item{predictions}{A vector of probabilities of one event; a matrix or data frame with a column for each class, or
    with the \code{.pred} columns of tidymodels; what \code{\link{predictions}} returns; or a \link[=fits]{fit}.}
  \item{y}{The outcomes: numbers, logicals, labels, a factor or a \code{Surv} object. Classes are matched
    with the columns' names, or else count from 1. A factor's levels name unnamed columns, and its second level is the
    event unless \code{positive} names another. For a fit, a data frame of held-out rows.}
  \item{method}{Such as \code{"temperature"}, \code{"platt"}, \code{"isotonic"}, \code{"scale"} or \code{"pit"}. Without it,
    cross-validation chooses the simplest that is about as good as the best, or \code{"none"}.}
  \item{object}{The map.}
  \item{newdata}{New predictions.}
  \item{\dots}{Columns with a value for each row: \code{sample_weights}, \code{cluster}, \code{time}, \code{event},
    \code{entry}, \code{id}, and \code{by} and \code{features}, which can be data frames. Also any of the \code{\link{arguments}}, such
    as \code{tolerance}, \code{steps_ahead}, \code{horizon}, \code{lens}, \code{bins} or \code{na.rm}.}
}
\value{
A \link[=results]{result}, with \code{method}, \code{parameters} and \code{proof}. \code{predict} gives probabilities for
probabilities, and else \code{\link{predictions}}. Rows with a missing value stay missing.
}
\examples{
set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
map <- recalibrate(risk, y)
map
predict(map, c(0.1, NA, 0.9))
}
