\name{compare}
\alias{compare}
\title{Compare or Rank Models}
\description{
Says which of two models scores better on the same rows, and whether by calibration or by resolution.

With three arguments, \code{compare(models, y, score)} ranks any number of models. They are a named list, or the predictions
of a long data frame, with each row's \code{model} and the \code{key} that tells the tasks apart.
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
A ranking has \code{models}, which \code{as.data.frame} gives as a table.
}
\examples{
set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
plot(print(compare(risk, plogis(odds), y, "brier")))
long <- data.frame(model = rep(c("bold", "true"), each = 400), patient = 1:400, y = y)
long$risk <- c(risk, plogis(odds))
as.data.frame(with(long, compare(risk, y, "brier", model = model, key = patient)))
}
