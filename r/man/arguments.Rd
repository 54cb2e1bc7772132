\name{arguments}
\alias{arguments}
\alias{families}
\title{The Further Arguments, and the Families}
\description{
Lists what the compiled library takes, and the commands that take each argument. The command apply is
\code{predict} on a map.
}
\usage{
arguments()
families()
}
\value{
A data frame.
}
\examples{
families()
arguments()$name
}
