\name{results}
\alias{results}
\alias{to_json}
\alias{save_result}
\alias{load_map}
\alias{load_monitor}
\alias{print.calibrant_result}
\alias{summary.calibrant_result}
\alias{plot.calibrant_result}
\alias{as.data.frame.calibrant_result}
\title{Results}
\description{
A result is a list with the fields of the program's JSON. Its \code{index} and \code{rows} count from 1, though the
JSON's count from 0.
}
\usage{
\method{summary}{calibrant_result}(object, ...)
\method{as.data.frame}{calibrant_result}(x, row.names = NULL, optional = FALSE, what = NULL, ...)
\method{plot}{calibrant_result}(x, which = 1, ...)
to_json(x)
save_result(x, path)
load_map(path)
load_monitor(path)
}
\arguments{
  \item{x, object}{A result.}
  \item{row.names, optional}{Not used.}
  \item{what}{A field to make the table of, such as \code{"findings"}, \code{"groups"} or \code{"coverage"}.}
  \item{which}{Which of a report's diagrams to draw.}
  \item{path}{A JSON file, which the program and Python read too. A report, a ranking or a monitor can also be saved
    as \code{.html}, and a report as \code{.md}.}
  \item{\dots}{For \code{plot}: graphical parameters.}
}
\value{
\code{summary} gives a list of data frames, \code{to_json} a string, and the \code{load} functions a result.
}
\seealso{\link{tidiers}, for \code{tidy} and \code{autoplot}.}
\examples{
set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
found <- report(risk, y)
summary(found)$measures
as.data.frame(found, what = "findings")
save_result(found, tempfile(fileext = ".html"))
}
