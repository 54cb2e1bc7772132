library(calibrant)

same <- function(a, b) stopifnot(isTRUE(all.equal(a, b)))
refused <- function(call, cause) stopifnot(grepl(cause, tryCatch(call, calibrant_error = conditionMessage)))
quietly <- function(call) suppressWarnings(call, classes = "calibrant_warning")

probs <- rbind(c(0.7, 0.2, 0.1), c(0.1, 0.6, 0.3), c(0.2, 0.2, 0.6))
expected <- -mean(log(c(0.7, 0.3, 0.2)))
y <- c(1, 3, 2)
reversed <- function(names) stats::setNames(as.data.frame(probs[, 3:1]), rev(names))
groups <- function(by) sort(vapply(quietly(estimate(1:4 / 5, c(0, 1, 0, 1), "brier", by = by))$groups, `[[`, 1, "n"))

# Numbers in the columns' names are the classes, in any order.
for (first in c(0, 1, 1990)) same(log_loss(reversed(paste0("p_", first + 0:2)), y - 1 + first), expected)
refused(log_loss(reversed(c("p_10", "p_20", "p_30")), y), "another order")
refused(brier(data.frame(prob_no = c(0.2, 0.6)), factor(c("no", "yes"))), "positive")

# Labelled columns, as haven makes them.
spss <- function(codes, ...) structure(codes, ..., class = c("haven_labelled_spss", "haven_labelled"))
same(log_loss(reversed(c("ash", "elm", "oak")), spss(y, labels = c(ash = 1, elm = 2, oak = 3))), expected)
standard <- predictions("normal", mean = 0, sd = 1)
for (coded in list(spss(c(1, 98), na_values = 98), spss(c(1, 98), na_range = c(90, 99)))) {
  same(log_loss(standard, coded), NA_real_)
  same(quietly(log_loss(standard, coded, na.rm = TRUE)), -dnorm(1, log = TRUE))
}

if (requireNamespace("bit64")) {
  same(log_loss(standard, bit64::as.integer64(1:2)), -mean(dnorm(1:2, log = TRUE)))
  members <- data.frame(a = bit64::as.integer64(0), b = bit64::as.integer64(2))
  same(crps(predictions("ensemble", members = members), 1), 0.5)
  same(groups(bit64::as.integer64("9007199254740992") + c(0L, 0L, 1L, 1L)), c(2, 2))
}

# No digit is lost, and equal values are one group.
exponential <- predictions("weibull", shape = 1, scale = 1)
same(brier(exponential, c(1 / 3, 1), event = c(1, 1), horizon = 1 / 3), mean((pexp(1 / 3) - 1:0)^2))
noon <- as.POSIXct("2024-01-01 12:00", tz = "UTC")
same(groups(noon + c(0, 0, 1e-6, 1e-6)), c(2, 2))
same(groups(c(0, -0, 1, 1)), c(2, 2))
same(groups(c(0.3, 0.3, 0.1 + 0.2, 0.1 + 0.2)), c(2, 2))
# The hour that comes twice when the clocks go back.
same(groups(.POSIXct(as.POSIXct("2024-10-27 00:30", tz = "UTC") + c(0, 0, 3600, 3600), "Europe/Berlin")), c(2, 2))
days <- as.difftime(c(1, 3), units = "days")
same(brier(exponential, days, event = c(1, 1), horizon = as.difftime(48, units = "hours")), mean((pexp(2) - 1:0)^2))

watched <- monitor(c(0.2, 0.4, 0.6), c(0, 1, 1), id = 1:3)
same(quietly(monitor(c(0.4, 0.6, 0.8), c(1, 1, 0), watched, id = c(2, 3, 4)))$n, 4)
