library(calibrant)

same <- function(a, b) stopifnot(isTRUE(all.equal(a, b)))
refused <- function(call, cause) stopifnot(grepl(cause, tryCatch(call, calibrant_error = conditionMessage)))

# Every form of the same classes.
probs <- rbind(c(0.7, 0.2, 0.1), c(0.1, 0.6, 0.3), c(0.2, 0.2, 0.6))
y <- factor(c("b", "b", "c"), levels = c("a", "b", "c"))
expected <- -mean(log(c(0.2, 0.6, 0.6)))
tidy <- data.frame(.pred_class = y, .pred_c = probs[, 3], .pred_a = probs[, 1], .pred_b = probs[, 2], other = 1)
same(log_loss(probs, y), expected)
same(log_loss(probs, c(2, 2, 3)), expected)
same(log_loss(tidy, y), expected)
same(log_loss(tidy, as.character(y)), expected)
same(log_loss(predictions("categorical", logits = log(probs)), y), expected)
same(brier(tidy[".pred_b"][1:2, , drop = FALSE], y[2:3]), (0.64 + 0.36) / 2)
same(brier(c(0.2, 0.6), factor(c("no", "yes"))), (0.04 + 0.16) / 2)
same(brier(c(0.2, 0.6), c(FALSE, TRUE), sample_weights = c(3, 1)), (0.12 + 0.16) / 4)
same(log_loss(0, 1), Inf)
refused(log_loss(probs, c(0, 1, 2)), "counted from 1")
refused(report(y, probs), "predictions come first")
refused(ece(probs, y, bin = 3), "no argument bin")

# Missing values.
same(brier(c(0.2, NA), c(0, 1)), NA_real_)
same(suppressWarnings(brier(c(0.2, NA), c(0, 1), na.rm = TRUE), classes = "calibrant_warning"), 0.04)
refused(report(c(0.2, NA), c(0, 1)), "row 2.*na.rm = TRUE")
same(tryCatch(estimate(c(0.2, 0.3), c(0, 0), "slope"), calibrant_degenerate = function(e) "caught"), "caught")

# Censored times.
if (requireNamespace("survival")) {
  weibull <- predictions("weibull", shape = 1, scale = 2)
  same(log_loss(weibull, survival::Surv(c(1, 3), c(1, 0))), (log(2) + 0.5 + 1.5) / 2)
  curves <- data.frame(row = 1:2)
  curves$.pred <- rep(list(data.frame(.eval_time = c(1, 3), .pred_survival = c(0.8, 0.4))), 2)
  same(log_loss(curves, survival::Surv(c(2, 1), c(1, 0))), -mean(log(c(0.8 * 0.5, 0.8))))
  refused(report(weibull, survival::Surv(1:3, factor(0:2))), "competing risks")
  same(log_loss(weibull, survival::Surv(c(0, 1), c(1, 3), c(1, 0))), (log(2) + 0.5 + 1) / 2)
  states <- factor(c("relapse", "death", "alive", "alive"), c("alive", "death", "relapse"))
  risks <- c(0.5, 0.4, 0.3, 0.2)
  same(brier(risks, survival::Surv(1:4, states), horizon = 3, cause = "relapse"), (0.25 + 0.16 + 0.09 + 0.04) / 4)
  same(brier(risks, 1:4, event = states, censored = "alive", horizon = 3, cause = "death"), (0.25 + 0.49) / 4)
  refused(report(weibull, survival::Surv(1:3, 2:4, type = "interval2")), "interval-censored")
}

# Positions count from 1, and results become tables, plots and files.
many <- matrix(c(0.6, 0.3, 0.1), 300, 3, byrow = TRUE)
found <- report(many, rep(c(1, 1, 2, 3, 3, 1, 1, 2, 3, 3), 30), time = as.Date("2024-01-01") + 1:300)
stopifnot(3 %in% as.data.frame(found, what = "findings")$index, "brier" %in% as.data.frame(found)$key)
same(summary(found)$overall$p_value, found$p_value)
plot(found, which = seq_along(found$figures))
plot(report(predictions("poisson", mean = 2), rep(0:4, 20)), which = 1:2)

path <- tempfile(fileext = ".json")
save_result(recalibrate(rep(0.95, 400), rep(c(0, 1, 1, 1), 100)), path)
same(predict(load_map(path), c(0.95, NA)), c(0.75, NA))
wider <- recalibrate(predictions("normal", mean = 0, sd = 1), rep(c(-2, 2), 50), "scale")
same(round(predict(wider, predictions("normal", mean = 1:2, sd = 3))$parameters$sd, 5), c(6, 6))
save_result(monitor(1:30 / 31, rep(0:1, 15)), path)
same(monitor(0.2, 1, load_monitor(path))$n, 31)
refused(monitor(1:30 / 31, rep(0:1, 15), load_monitor(path)), "already fed")

# A map keeps the layout, and no argument is ignored.
set.seed(1)
logits <- array(rnorm(40 * 5 * 3), c(40, 5, 3))
tokens <- apply(logits + rnorm(600), 1:2, which.max)
cooled <- recalibrate(predictions("categorical", logits = logits), tokens, "temperature")
powers <- exp(logits / cooled$parameters[[1]]$value)
same(predict(cooled, proportions(exp(logits), 1:2)), proportions(powers, 1:2))
levels <- c(0.25, 0.75)
wide <- predictions("quantiles", quantiles = outer(1:200, levels, `+`), levels = levels)
stacked <- c(wide$parameters$quantiles)
long <- predictions("quantiles", quantiles = stacked, long = rep(levels, each = 200), key = rep(1:200, 2))
amounts <- 1:200 + rnorm(200)
spread <- recalibrate(wide, amounts, "pit")
same(predict(spread, long)$parameters$quantiles, c(predict(spread, wide)$parameters$quantiles))
wis <- function(given, y) estimate(predict(spread, given), y, "wis")$value
same(wis(long, rep(amounts, 2)), wis(wide, amounts))
refused(predict(spread, wide, by = rep(1:2, 100)), "`by`")
refused(brier(c(0.2, 0.6), 0:1, by = 1:2), "`by`")
refused(test(c(0.2, 0.6), 0:1, tolerance = 0.1), "tolerance")
same(with(arguments(), commands[name == "fit_only"]), "recalibrate")

# Rows with classes of their own, and members with weights.
tokens <- rbind(c("the", "The"), c("b", "a"))
top <- predictions("categorical", log_probs = log(rbind(c(0.5, 0.25), c(0.5, 0.1))), top_labels = tokens)
same(log_loss(top, c("a", "b")), -mean(log(c(0.25, 0.5))))
weighted <- predictions("ensemble", members = rbind(0:1, c(2, -1)), member_weights = rbind(1:2, 2:1))
same(crps(weighted, c(0.5, 4)), crps(predictions("ensemble", members = rbind(c(0, 1, 1), c(2, 2, -1))), c(0.5, 4)))

# Sequences: from kitten it is 3 to sitting and 1 to mitten, and those are 3 apart.
words <- predictions("sequences", members = rbind(c("sitting", "mitten"), c("a", "a")))
same(estimate(words, c("kitten", "b"), "energy")$value, (2 - 3 / 4 + 1) / 2)

# Models as a list, and one below the other.
set.seed(2)
odds <- rnorm(300)
happened <- rbinom(300, 1, plogis(odds))
listed <- as.data.frame(compare(list(bold = plogis(3 * odds), true = plogis(odds)), happened, "brier"))
long <- data.frame(model = rep(c("bold", "true"), each = 300), case = 1:300, y = happened)
long$p <- plogis(c(3 * odds, odds))
ranking <- with(long, compare(p, y, "brier", model = model, key = long[c("model", "case")]))
same(as.data.frame(ranking), listed)
same(listed$name, c("true", "bold"))
same(listed$score[1], mean((plogis(odds) - happened)^2))
page <- tempfile(fileext = ".html")
save_result(ranking, page)
stopifnot(any(grepl("true is the best", readLines(page, warn = FALSE))))
save_result(monitor(plogis(odds), happened, by = rep(1:2, 150)), page)
stopifnot(any(grepl("Calibration monitor", readLines(page, warn = FALSE))))

# Classes one to a row, and ordered outcomes.
classes <- predictions("categorical", probs = c(t(probs)), long = rep(letters[1:3], 3), key = rep(1:3, each = 3))
same(log_loss(classes, rep(c("b", "b", "c"), each = 3)), expected)
named <- structure(probs, dimnames = list(NULL, c("a", "b", "c")))
refused(estimate(named, ordered(c("b", "b", "c"), c("b", "a", "c")), "rps"), "ordered as b, a, c")

# A map for each group, and a prior.
site <- data.frame(site = rep(c("north", "south"), 1000))
happened <- rbinom(2000, 1, c(0.2, 0.7))
grouped <- recalibrate(runif(2000, 0.4, 0.5), happened, by = site)
stopifnot(abs(predict(grouped, c(0.45, 0.45), by = site[1:2, , drop = FALSE]) - c(0.2, 0.7)) < 0.06)
same(predict(recalibrate(runif(2000), happened, "none"), mean(happened), prior = 0.1), 0.1)
