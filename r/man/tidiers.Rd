\name{tidiers}
\alias{tidiers}
\alias{tidy.calibrant_result}
\alias{glance.calibrant_result}
\alias{autoplot.calibrant_result}
\title{Results for broom and ggplot2}
\description{
Methods for \code{tidy} and \code{glance} of the packages generics and broom, and for \code{autoplot} of ggplot2.
}
\usage{
\method{tidy}{calibrant_result}(x, what = NULL, ...)
\method{glance}{calibrant_result}(x, ...)
\method{autoplot}{calibrant_result}(object, which = 1, ...)
}
\arguments{
  \item{x, object}{A \link[=results]{result}.}
  \item{what}{A field to make the table of, such as \code{"findings"} or \code{"groups"}.}
  \item{which}{Which of a report's diagrams to draw.}
  \item{\dots}{Not used.}
}
\value{
\code{tidy} gives the table of \code{as.data.frame}, and \code{glance} one row for the whole result, such as a report's
verdict. Where they apply, the first columns are \code{term}, \code{estimate}, \code{std.error}, \code{conf.low},
\code{conf.high}, \code{statistic} and \code{p.value}. Intervals hold 95\%. A ranking's \code{estimate} is the relative skill.

\code{autoplot} gives the diagram as a \code{ggplot}, without the strips below its main panel.
}
\examples{
set.seed(1)
odds <- rnorm(400)
found <- report(plogis(2 * odds), rbinom(400, 1, plogis(odds)))
if (requireNamespace("generics")) generics::tidy(found)[1:5]
if (requireNamespace("ggplot2")) ggplot2::autoplot(found) + ggplot2::theme_minimal()
}
