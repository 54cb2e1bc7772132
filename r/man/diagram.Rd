\name{diagram}
\alias{diagram}
\title{Diagrams}
\description{
Computes the diagram that suits the predictions, or the one that \code{kind} names.
}
\usage{
diagram(predictions, y, ...)
}
\arguments{
  \item{predictions}{A vector of probabilities of one event; a matrix or data frame with a column for each class, or
    with the \code{.pred} columns of tidymodels; what \code{\link{predictions}} returns; or a \link[=fits]{fit}.}
  \item{y}{The outcomes: numbers, logicals, labels, a factor or a \code{Surv} object. Classes are matched
    with the columns' names, or else count from 1. A factor's levels name unnamed columns, and its second level is the
    event unless \code{positive} names another. For a fit, a data frame of held-out rows.}
  \item{\dots}{Columns with a value for each row: \code{sample_weights}, \code{cluster}, \code{time}, \code{event},
    \code{entry}, \code{id}, and \code{by} and \code{features}, which can be data frames. Also any of the \code{\link{arguments}}, such
    as \code{tolerance}, \code{steps_ahead}, \code{horizon}, \code{lens}, \code{bins} or \code{na.rm}.}
}
\value{
A \link[=results]{result}, to \code{plot} or to make a data frame of.
}
\examples{
set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
plot(diagram(risk, y, kind = "spline"))
as.data.frame(diagram(risk, y, bins = 4))
}
